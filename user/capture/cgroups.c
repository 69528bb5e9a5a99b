// SPDX-License-Identifier: GPL-2.0
#include "capture/cgroups.h"

#include <dirent.h>
#include <fcntl.h>
#include <mntent.h>
#include <sys/stat.h>

/* The controller is in version 2 unless version 1 has it. The caller frees the result. */
static char *find_mount(void)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	const struct mntent *mount;
	char *found = NULL;

	while (mounts && (mount = getmntent(mounts))) {
		bool is_own = !strcmp(mount->mnt_type, "cgroup") && hasmntopt(mount, "perf_event");

		if (is_own || (!found && !strcmp(mount->mnt_type, "cgroup2"))) {
			free(found);
			found = xstrdup(mount->mnt_dir);
		}
	}
	if (mounts)
		endmntent(mounts);
	return found;
}

int cgroup_open(const char *name, struct error *err)
{
	char *mount = find_mount(), *path;
	int fd;

	if (!mount)
		return fail(err, "-G needs cgroups, and none are mounted");
	path = xasprintf("%s/%s", mount, name);
	fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0)
		error_set(err, "cannot open the cgroup %s: %m", path);
	free(path);
	free(mount);
	return fd;
}

/* A cgroup's id is its folder's inode. @skip is the length of the mount's path. */
static void synth_below(const struct synth *synth, struct text *path, size_t skip)
{
	struct cgroup_record record = { .header.type = PERF_RECORD_CGROUP };
	DIR *folder = opendir(text_string(path));
	const size_t length = path->n;
	const struct dirent *entry;
	struct stat st;

	if (!folder)
		return;
	if (!fstat(dirfd(folder), &st)) {
		record.id = st.st_ino;
		emit_record(synth->out, &record, sizeof(record),
			    length > skip ? path->v + skip : "/",
			    &(struct write_trailer){ .attr = synth->first });
	}
	while ((entry = readdir(folder))) {
		if (entry->d_type != DT_DIR || !strcmp(entry->d_name, ".") ||
		    !strcmp(entry->d_name, ".."))
			continue;
		text_printf(path, "/%s", entry->d_name);
		synth_below(synth, path, skip);
		path->n = length;
	}
	closedir(folder);
}

bool synth_cgroups(const struct synth *synth)
{
	char *mount = find_mount();
	struct text path = {};

	if (!mount)
		return false;
	text_puts(&path, mount);
	synth_below(synth, &path, path.n);
	text_free(&path);
	free(mount);
	return true;
}
