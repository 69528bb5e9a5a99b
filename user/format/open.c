// SPDX-License-Identifier: GPL-2.0
/* Finding the files of a recording, and letting go of them. */
#include "format/recording.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/ledger.h"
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
			     "; record with perfx-record first, or name the recording" WITH_OPTION);
	else if (err->errnum == EACCES)
		error_append(err, "; run as its owner, or have its mode changed");
	return -1;
}

static void (*before_members)(void);

void recording_before_members(void (*prepare)(void))
{
	before_members = prepare;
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
	struct interner names = {}, seen = {};
	long count = 0, last = -1;

	if (read_folder(rec->path, &names))
		return open_failed(rec->path, err);
	if (before_members)
		before_members();
	vec_for_each(name, &names.items) {
		long number = member_number(name->key);

		if (number < 0 || count > LIMIT_MEMBERS)
			continue;
		count += open_numbered_member(rec, &seen, name->key);
		last = max(last, number);
	}
	interner_free(&names);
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

static int by_version(const void *a, const void *b)
{
	return strverscmp(((const struct interned *)a)->key, ((const struct interned *)b)->key);
}

/* pstore keeps a kernel log in pieces. Returns 1 with all of them as one member, 0 for none, or -1. */
static int open_pstore(struct recording *rec)
{
	struct interner names = {};
	struct text log = {};
	int ret = 0, fd;

	if (read_folder(rec->path, &names))
		return is_shortage(errno) ? -1 : 0;
	vec_sort(&names.items, by_version);
	vec_for_each(name, &names.items) {
		char *path;

		if (!starts_with(name->key, "dmesg") && !starts_with(name->key, "console-"))
			continue;
		path = xasprintf("%s/%s", rec->path, (const char *)name->key);
		if (!ret && read_file(path, &log) && errno != EINVAL)
			ret = -1;
		text_putc(&log, '\n');
		free(path);
	}
	interner_free(&names);
	if (!ret && log.n) {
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
	return fail(err,
		    "%s is a folder with no recording in it; name the perf.data file" WITH_OPTION,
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

static int open_first_member(struct recording *rec, int given, struct error *err)
{
	struct stat st;
	int fd;

	if (given == STDIN_FILENO && isatty(given))
		return fail(err, "standard input is a terminal; pipe a recording into it");
	fd = given >= 0 ? duplicate_fd(given) :
			  ledger_own_fd(open(rec->path, O_RDONLY | O_CLOEXEC | O_NOCTTY));
	if (fd < 0)
		return open_failed(rec->path, err);
	if (!fstat(fd, &st) && S_ISDIR(st.st_mode)) {
		close(fd);
		return given < 0 ? open_directory(rec, err) :
				   fail(err, "%s is a folder, which must be opened by its path",
					rec->path);
	}
	member_unwrap(member_add(rec, rec->path, fd));
	return 0;
}

/* @fd is -1 for the file at ->path. */
static int open_members(struct recording *rec, int fd, struct error *err)
{
	events_init(&rec->events);
	if (open_first_member(rec, fd, err))
		return -1;
	rec->current = rec->members.v[0];
	rec->times = file_times(rec->current->fd);
	if (header_read(rec, rec->current, err)) {
		if (member_number(basename(rec->path)) >= 0)
			error_append(err, "; for a --threads recording, name its folder");
		return -1;
	}
	if (rec->is_directory && open_numbered_members(rec, err))
		return -1;
	if (feature_present(rec, FEATURE_DIR_FORMAT) && rec->members.n == 1)
		recording_fault(
			rec, RULE_MEMBER, FAULT_NO_OFFSET,
			"the samples of this --threads recording are in data.0 and so on; name the folder that holds them all" WITH_OPTION);
	rec->turn_end = rec->current->buffer.offset + MEMBER_TURN;
	return 0;
}

int recording_open(struct recording *rec, const char *path, struct error *err)
{
	*rec = (struct recording){ .path = path };
	take_dump_number(rec);
	return open_members(rec, strcmp(rec->path, "-") ? -1 : STDIN_FILENO, err);
}

int recording_open_fd(struct recording *rec, int fd, const char *name, struct error *err)
{
	*rec = (struct recording){ .path = name };
	return open_members(rec, fd, err);
}

int recording_reopen(struct recording *copy, const struct recording *rec, struct error *err)
{
	*copy = (struct recording){ .path = rec->path, .dump_number = rec->dump_number };
	return open_members(copy, rec->is_directory ? -1 : rec->members.v[0]->fd, err);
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
