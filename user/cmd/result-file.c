// SPDX-License-Identifier: GPL-2.0
#include "cmd/result-file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "cmd/message.h"
#include "cmd/options.h"
#include "cmd/signals.h"
#include "format/abi.h"
#include "format/member.h"

static bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool is_member_name(const char *name)
{
	return member_number(name) >= 0 || member_is_header(name);
}

/* Whether @path, which need not exist, is named as a member of the recording in @folder. */
static bool would_join(const char *path, const char *folder)
{
	char *end = follow_links(path), *parent = folder_of(end);
	bool joins = is_member_name(basename(end)) && paths_are_one(parent, folder);

	free(parent);
	free(end);
	return joins;
}

/* A member may be a link to a file of any name. Without a @file, any numbered member will do. */
static bool has_member(const char *folder, const struct stat *file)
{
	DIR *dir = opendir(folder);
	const struct dirent *entry;
	bool found = false;
	struct stat st;

	while (dir && !found && (entry = readdir(dir))) {
		if (!file)
			found = member_number(entry->d_name) >= 0;
		else if (is_member_name(entry->d_name) &&
			 !fstatat(dirfd(dir), entry->d_name, &st, 0))
			found = is_same_file(&st, file);
	}
	if (dir)
		closedir(dir);
	return found;
}

static int stat_recording(const char *recording, struct stat *st)
{
	return strcmp(recording, "-") ? stat(recording, st) : fstat(STDIN_FILENO, st);
}

static bool would_change(const char *path, const char *recording)
{
	struct stat in, out;
	bool exists = !stat(path, &out) && !S_ISCHR(out.st_mode), changes;
	char *folder;

	if (stat_recording(recording, &in))
		return false;
	if (exists && is_same_file(&in, &out))
		return true;
	/* Naming one member does not make the others less a part of the recording. */
	if (!S_ISDIR(in.st_mode) && !is_member_name(basename(recording)))
		return false;
	folder = S_ISDIR(in.st_mode) ? xstrdup(recording) : folder_of(recording);
	changes = ((S_ISDIR(in.st_mode) || has_member(folder, NULL)) && would_join(path, folder)) ||
		  (exists && has_member(folder, &out));
	free(folder);
	return changes;
}

/* Nothing tells which file a pipe is fed from, so it could be any recording. */
static bool may_feed(const char *path, const char *recording)
{
	struct stat in;
	u64 magic = 0;
	bool has_magic;
	int fd;

	if (stat_recording(recording, &in) || !S_ISFIFO(in.st_mode))
		return false;
	fd = open_regular(path);
	if (fd < 0)
		return false;
	has_magic = read(fd, &magic, sizeof(magic)) == sizeof(magic) &&
		    (magic == FILE_MAGIC || magic == __builtin_bswap64(FILE_MAGIC));
	close(fd);
	return has_magic;
}

int result_spare(const struct result_file *file, const char *recording,
		 const struct symbol_options *symbols, struct error *err)
{
	if (!strcmp(file->name, "-"))
		return 0;
	if (would_change(file->name, recording))
		return fail(
			err,
			"%s is a recording that is being read; give -o a name outside the recording itself",
			file->name);
	if (!file->backup && may_feed(file->name, recording))
		return fail(err,
			    "%s is a recording, and may be what is piped in; give -o another name",
			    file->name);
	if (file->backup && !access(file->name, F_OK) && would_change(file->backup, recording))
		return fail(
			err,
			"%s exists and would be kept as %s, which is the input; give -o another name",
			file->name, file->backup);
	if ((symbols->kallsyms && paths_are_one(file->name, symbols->kallsyms)) ||
	    (symbols->vmlinux && paths_are_one(file->name, symbols->vmlinux)))
		return fail(err, "%s is being read for the kernel's symbols; give -o another name",
			    file->name);
	return 0;
}

static void die_tidily(int signal)
{
	draft_abandon();
	raise(signal);
}

static void watch_for_death(void)
{
	static const int signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU };

	catch_once(signals, ARRAY_SIZE(signals), die_tidily);
}

int result_open(struct result_file *file, struct error *err)
{
	struct stat old = { .st_mode = S_IFREG | (file->is_private ? 0600 : DEFFILEMODE) };
	int fd = descriptor_at(file->name);

	if (!strcmp(file->name, "-")) {
		fd = STDOUT_FILENO;
	} else if (fd >= 0) {
		fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	} else if (!stat(file->name, &old) && !S_ISREG(old.st_mode)) {
		fd = open(file->name, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	} else {
		watch_for_death();
		draft_open(&file->draft, file->name,
			   old.st_mode & (file->is_private ? 0600 : ACCESSPERMS));
		fd = file->draft.fd;
	}
	file->is_open = fd >= 0;
	file->sink = (struct sink){ .fd = fd, .terminal = file->is_open && isatty(fd) };
	if (file->is_open)
		return 0;
	error_set_errno(err, "cannot write %s", file->name);
	error_append(err, "; give -o another name");
	if (file->draft.target)
		draft_close(&file->draft);
	return -1;
}

/* Returns an errno, or 0. */
static int deliver(struct result_file *file)
{
	int kept;

	if (!sink_flush(&file->sink))
		return file->sink.errnum;
	kept = file->draft.target ? draft_commit(&file->draft, file->backup) : 0;
	if (kept > 0)
		message("kept the existing %s as %s", file->name, file->backup);
	return kept < 0 ? errno : 0;
}

int result_close(struct result_file *file, int status)
{
	int errnum;

	if (!file->is_open)
		return status;
	errnum = status == EXIT_UNUSABLE ? 0 : deliver(file);
	if (file->draft.target)
		draft_close(&file->draft);
	else if (file->sink.fd != STDOUT_FILENO)
		close(file->sink.fd);
	text_free(&file->sink.text);
	file->is_open = false;
	if (!errnum || errnum == EPIPE)
		return status;
	message_unwritten(strcmp(file->name, "-") ? file->name : "the output", errnum);
	return EXIT_UNUSABLE;
}
