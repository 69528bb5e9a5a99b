// SPDX-License-Identifier: GPL-2.0
/* Finding the files of a recording, and letting go of them. */
#include "format/recording.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "format/bounds.h"
#include "format/features.h"
#include "format/header.h"

#define HEADER_MEMBER "data"
#define MEMBER_PREFIX HEADER_MEMBER "."

static int open_failed(const char *path, struct error *err)
{
	error_set_errno(err, "cannot read %s", path);
	if (err->errnum == ENOENT)
		error_append(err,
			     "; record with perfx-record first, or name the recording with -i");
	else if (err->errnum == EACCES)
		error_append(err, "; run as its owner, or have its mode changed");
	return -1;
}

/* There may be a member for each CPU. */
static void allow_many_files(void)
{
	struct rlimit files;

	if (getrlimit(RLIMIT_NOFILE, &files))
		return;
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);
}

static const char *const copy_suffixes[] = { "", ".gz", ".xz", ".zst" };

/* Opens @name, or else a compressed copy of it. */
static int open_member(struct recording *rec, const char *name)
{
	int fd = -1, errnum = ENOENT;

	for (size_t i = 0; i < ARRAY_SIZE(copy_suffixes) && fd < 0 && errnum == ENOENT; i++) {
		char *path = xasprintf("%s/%s%s", rec->path, name, copy_suffixes[i]);

		fd = open_regular(path);
		errnum = errno;
		if (fd >= 0)
			member_unwrap(member_add(rec, path, fd));
		free(path);
	}
	errno = errnum;
	return fd < 0 ? -1 : 0;
}

static bool is_copy_suffix(const char *suffix)
{
	for (size_t i = 0; i < ARRAY_SIZE(copy_suffixes); i++) {
		if (!strcmp(suffix, copy_suffixes[i]))
			return true;
	}
	return false;
}

long member_number(const char *name)
{
	const char *digits = name + strlen(MEMBER_PREFIX);
	char *suffix;
	long number;

	if (!starts_with(name, MEMBER_PREFIX) || !isdigit(*digits))
		return -1;
	number = strtol(digits, &suffix, 10);
	return is_copy_suffix(suffix) ? number : -1;
}

bool member_is_header(const char *name)
{
	return starts_with(name, HEADER_MEMBER) && is_copy_suffix(name + strlen(HEADER_MEMBER));
}

/* A member and its compressed copies count once. Returns whether @name is the first of them. */
static bool open_numbered_member(struct recording *rec, struct interner *seen, const char *name)
{
	size_t known = seen->items.n;
	u32 id = intern(seen, name,
			strlen(MEMBER_PREFIX) + strcspn(name + strlen(MEMBER_PREFIX), "."));

	if (id != known)
		return false;
	if (!open_member(rec, seen->items.v[id].key))
		return true;
	if (is_shortage(errno))
		recording_fail_errno(rec, "cannot open all its members");
	else
		recording_fault(rec, RULE_MEMBER, FAULT_NO_OFFSET,
				"the records of %s are missing: %s", name,
				errno == EINVAL ? "it is no regular file" : strerror(errno));
	return true;
}

/* perf takes the members in the order of the directory, which decides ties. */
static int open_numbered_members(struct recording *rec, struct error *err)
{
	DIR *dir = opendir(rec->path);
	const struct dirent *entry;
	struct interner seen = {};
	long count = 0, last = -1;

	if (!dir)
		return open_failed(rec->path, err);
	allow_many_files();
	while ((entry = readdir(dir)) && count <= LIMIT_MEMBERS) {
		long number = member_number(entry->d_name);

		if (number < 0)
			continue;
		count += open_numbered_member(rec, &seen, entry->d_name);
		last = max(last, number);
	}
	closedir(dir);
	interner_free(&seen);
	if (error_is_set(&rec->failure))
		return fail(err, "%s: %s", rec->path, rec->failure.text);
	if (count > LIMIT_MEMBERS)
		return fail(err, "%s has more than %d members, which is beyond the limit",
			    rec->path, LIMIT_MEMBERS);
	if (last >= count)
		recording_fault(
			rec, RULE_MEMBER, FAULT_NO_OFFSET,
			"%ld of the members data.0 to data.%ld are missing, with their records",
			last - count + 1, last);
	return 0;
}

static int is_pstore_piece(const struct dirent *entry)
{
	return starts_with(entry->d_name, "dmesg") || starts_with(entry->d_name, "console-");
}

/* pstore keeps a kernel log in pieces. Returns 1 with all of them as one member, 0 for none, or -1. */
static int open_pstore(struct recording *rec)
{
	struct dirent **entries;
	const int count = scandir(rec->path, &entries, is_pstore_piece, versionsort);
	struct text log = {};
	int ret = 0, fd;

	for (int i = 0; i < count; i++) {
		char *path = xasprintf("%s/%s", rec->path, entries[i]->d_name);

		if (!ret && read_file(path, &log) && errno != EINVAL)
			ret = -1;
		text_putc(&log, '\n');
		free(path);
		free(entries[i]);
	}
	if (count >= 0)
		free(entries);
	if (!ret && count > 0) {
		fd = open_scratch();
		ret = fd < 0 || write_all(fd, log.v, log.n) ? -1 : 1;
		if (fd >= 0)
			member_add(rec, rec->path, fd);
	}
	text_free(&log);
	return ret;
}

/*
 * "perf record --threads" writes the header to DIR/data, and each thread's records to DIR/data.N.
 */
static int open_directory(struct recording *rec, struct error *err)
{
	int pieces;

	rec->is_directory = !open_member(rec, HEADER_MEMBER);
	if (rec->is_directory)
		return 0;
	pieces = errno == ENOENT || errno == EINVAL ? open_pstore(rec) : -1;
	if (pieces)
		return pieces < 0 ? open_failed(rec->path, err) : 0;
	return fail(err, "%s is a folder with no recording in it; name the perf.data file with -i",
		    rec->path);
}

/* "console.log@2" is the second dump in console.log, unless a file has that very name. */
static void take_dump_number(struct recording *rec)
{
	const char *at = strrchr(rec->path, '@');
	unsigned long number;
	const char *path;
	char *end;

	if (!at || !isdigit(at[1]) || !access(rec->path, F_OK))
		return;
	number = strtoul(at + 1, &end, 10);
	path = arena_copy(&rec->arena, rec->path, at - rec->path);
	if (*end || !number || number > UINT32_MAX || (strcmp(path, "-") && access(path, F_OK)))
		return;
	rec->path = path;
	rec->dump_number = number;
}

static int open_first_member(struct recording *rec, struct error *err)
{
	bool is_stdin = !strcmp(rec->path, "-");
	struct stat st;
	int fd;

	if (is_stdin && isatty(STDIN_FILENO))
		return fail(err, "standard input is a terminal; pipe a recording into it");
	fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) :
			open(rec->path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	if (fd < 0)
		return open_failed(rec->path, err);
	if (!fstat(fd, &st) && S_ISDIR(st.st_mode)) {
		close(fd);
		return open_directory(rec, err);
	}
	member_unwrap(member_add(rec, rec->path, fd));
	return 0;
}

int recording_open(struct recording *rec, const char *path, struct error *err)
{
	*rec = (struct recording){ .path = path };
	events_init(&rec->events);
	take_dump_number(rec);
	if (open_first_member(rec, err))
		return -1;
	rec->current = rec->members.v[0];
	rec->times = file_times(rec->current->fd);
	if (header_read(rec, rec->current, err)) {
		if (member_number(basename(path)) >= 0)
			error_append(err, "; for a --threads recording, name its folder");
		return -1;
	}
	if (rec->is_directory && open_numbered_members(rec, err))
		return -1;
	if (feature_present(rec, FEATURE_DIR_FORMAT) && rec->members.n == 1)
		recording_fault(
			rec, RULE_MEMBER, FAULT_NO_OFFSET,
			"the samples of this --threads recording are in data.0 and so on; name the folder that holds them all with -i");
	rec->turn_end = rec->current->buffer.offset + MEMBER_TURN;
	return 0;
}

void recording_close(struct recording *rec)
{
	vec_for_each(member, &rec->members)
		member_close(*member);
	vec_free(&rec->members);
	chunk_put(rec->spill);
	chunk_put(rec->held);
	chunks_free(&rec->chunks);
	for (size_t i = 0; i < ARRAY_SIZE(rec->features); i++)
		text_free(&rec->features[i].bytes);
	text_free(&rec->joined);
	vec_free(&rec->build_ids);
	vec_free(&rec->notes);
	vec_free(&rec->sockets);
	interner_free(&rec->note_keys);
	faults_free(&rec->faults);
	events_free(&rec->events);
	arena_free(&rec->arena);
}
