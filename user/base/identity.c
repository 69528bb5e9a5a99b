// SPDX-License-Identifier: GPL-2.0
#include "base/identity.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"

/* An overlay may show the number of the layer above these bits. */
#define LAYER_INODE (BIT_ULL(48) - 1)
/* In /proc/PID/stat, counted from the field after the name. */
#define START_TIME_FIELD 20

static u32 file_system_of(int fd)
{
	struct statfs fs;

	return fstatfs(fd, &fs) ? 0 : fs.f_type;
}

bool file_is_on_overlay(int fd)
{
	return file_system_of(fd) == OVERLAYFS_SUPER_MAGIC;
}

static bool is_other_generation(int fd, u64 wanted)
{
	long generation = 0;

	return wanted > GENERATION_INJECTED && !ioctl(fd, FS_IOC_GETVERSION, &generation) &&
	       (u32)generation != (u32)wanted;
}

/* For a file in an overlay or a subvolume, stat() shows another device than a mapping does. */
enum file_match file_match(int fd, const struct file_identity *id)
{
	struct stat st;
	u32 system;

	if (fstat(fd, &st) || (st.st_ino ^ id->ino) & LAYER_INODE)
		return FILE_OTHER;
	system = file_system_of(fd);
	if ((st.st_ino != id->ino && system != OVERLAYFS_SUPER_MAGIC) ||
	    is_other_generation(fd, id->generation))
		return FILE_OTHER;
	if (st.st_dev == makedev(id->maj, id->min) || system == OVERLAYFS_SUPER_MAGIC ||
	    system == BTRFS_SUPER_MAGIC)
		return FILE_SAME;
	return FILE_SAME_NUMBER;
}

static u64 statx_ns(struct statx_timestamp time)
{
	return time.tv_sec < 0 ? 0 : time.tv_sec * NSEC_PER_SEC + time.tv_nsec;
}

struct file_times file_times(int fd)
{
	struct statx st = {};

	statx(fd, "", AT_EMPTY_PATH, STATX_BTIME | STATX_BASIC_STATS, &st);
	return (struct file_times){ st.stx_mask & STATX_BTIME ? statx_ns(st.stx_btime) : 0,
				    statx_ns(st.stx_mtime), statx_ns(st.stx_ctime), st.stx_nlink };
}

/*
 * The time of modification can be set back. That of the status cannot, but a new mode or link, as
 * into the build-id cache, changes it too.
 */
bool file_is_unwritten(const struct stat *then, const struct stat *now)
{
	return now->st_size == then->st_size &&
	       timespec_ns(&now->st_mtim) == timespec_ns(&then->st_mtim) &&
	       (timespec_ns(&now->st_ctim) == timespec_ns(&then->st_ctim) ||
		now->st_nlink != then->st_nlink || now->st_mode != then->st_mode);
}

char *route_path(enum route route, s32 pid, const char *name, u64 start, u64 end)
{
	if (route == ROUTE_MAPPING)
		return xasprintf("/proc/%d/map_files/%llx-%llx", pid, start, end);
	if (route == ROUTE_PROGRAM)
		return xasprintf("/proc/%d/exe", pid);
	return xasprintf("/proc/%d/root%s%s", pid, *name == '/' ? "" : "/", name);
}

static const char *read_of_process(s32 pid, const char *file, struct text *into)
{
	char *path = xasprintf("/proc/%d/%s", pid, file);

	if (read_file(path, into))
		into->n = 0;
	free(path);
	return text_string(into);
}

char *perf_map_of_process(s32 pid)
{
	struct text status = {};
	const char *line = strstr(read_of_process(pid, "status", &status), "\nNStgid:");
	/* The innermost namespace comes last. */
	const char *own = line ? memrchr(line, '\t', strchrnul(line + 1, '\n') - line) : NULL;
	char *path = own ? xasprintf("/proc/%d/root/tmp/perf-%ld.map", pid, strtol(own, NULL, 10)) :
			   NULL;

	text_free(&status);
	return path;
}

u64 process_start_time(s32 pid)
{
	struct text stat = {};
	const char *field = strrchr(read_of_process(pid, "stat", &stat), ')');
	u64 time = 0;

	for (int i = 0; field && i < START_TIME_FIELD; i++)
		field = strchr(field + 1, ' ');
	if (field)
		time = clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME) +
		       strtoull(field, NULL, 10) * (NSEC_PER_SEC / sysconf(_SC_CLK_TCK));
	text_free(&stat);
	return time;
}
