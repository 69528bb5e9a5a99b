// SPDX-License-Identifier: GPL-2.0
/* perfx-read repair: saving what is intact as a file that stock perf reads. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "cmd/faults.h"
#include "cmd/input.h"
#include "cmd/message.h"
#include "diagnose/repair.h"

struct destination {
	const char *path;
	char *draft; /* takes the place of ->path once it is complete */
	char *backup; /* where a file that was at ->path goes */
};

static bool is_part_of(const struct recording *rec, const char *path)
{
	struct stat st;

	if (stat(path, &st))
		return false;
	vec_for_each(member, &rec->members) {
		if ((*member)->device == st.st_dev && (*member)->inode == st.st_ino)
			return true;
	}
	return false;
}

/* Whether a file at @path would be read as one more member. */
static bool would_join(const struct recording *rec, const char *path)
{
	const char *name = basename(path);
	char *folder = xasprintf("%.*s.", (int)(name - path), path);
	struct stat input, output;
	bool joins = rec->is_directory && (member_number(name) >= 0 || !strcmp(name, "data")) &&
		     !stat(rec->path, &input) && !stat(folder, &output) &&
		     input.st_dev == output.st_dev && input.st_ino == output.st_ino;

	free(folder);
	return joins;
}

static void refuse_harmful(const struct recording *rec, const struct destination *to)
{
	struct stat st;

	if (would_join(rec, to->path))
		usage_error(
			"%s would be part of the input, which is never changed; give -o another name",
			to->path);
	if (stat(to->path, &st))
		return;
	if (is_part_of(rec, to->path))
		usage_error("%s is the input, which is never changed; give -o another name",
			    to->path);
	if (!S_ISREG(st.st_mode))
		usage_error("%s is not a regular file; give -o the name of one", to->path);
	if (is_part_of(rec, to->backup))
		usage_error(
			"%s exists and would be kept as %s, which is the input; give -o another name",
			to->path, to->backup);
}

static int install(const struct destination *to, struct error *err)
{
	struct stat st;

	if (!stat(to->path, &st) && st.st_size) {
		if (rename(to->path, to->backup))
			return fail_errno(err, "cannot keep the existing %s as %s", to->path,
					  to->backup);
		message("kept the existing %s as %s", to->path, to->backup);
	}
	return rename(to->draft, to->path) ? fail_errno(err, "cannot write %s", to->path) : 0;
}

static int save(struct recording *rec, const struct destination *to, struct repair_result *result,
		struct error *err)
{
	int fd = mkostemp(to->draft, O_CLOEXEC), ret;

	if (fd < 0)
		return fail_errno(err, "cannot write %s", to->path);
	ret = repair_recording(rec, fd, result, err);
	if (close(fd) && !ret)
		ret = fail_errno(err, "cannot write %s", to->path);
	ret = ret ?: install(to, err);
	if (ret)
		unlink(to->draft);
	return ret;
}

static int run(struct recording *rec, const char *path, const struct destination *to)
{
	struct repair_result result = {};
	struct error err = {};

	if (!recording_open(rec, path, &err)) {
		refuse_harmful(rec, to);
		progress_start(rec);
		save(rec, to, &result, &err);
	}
	if (error_is_set(&err)) {
		message_error(NULL, &err);
		return EXIT_UNUSABLE;
	}
	message_damage(rec);
	message_skipped(rec);
	if (result.formats_made_up)
		message("the formats of %u tracepoints were lost, so perf will not show their fields",
			result.formats_made_up);
	message("wrote %llu samples and %llu other records to %s", result.samples,
		result.records - result.samples, to->path);
	return recording_is_damaged(rec) ? EXIT_DAMAGED : EXIT_COMPLETE;
}

int cmd_repair(int argc, char **argv)
{
	static const struct usage usage = {
		.synopsis = "perfx-read repair [-i IN] -o OUT",
		.summary =
			"Saves every intact record as a plain file that stock perf reads. IN is never changed.\n"
			"Exits with 0 if IN was whole, 3 if it was damaged, and 1 if OUT was not written.",
		.examples = "  perfx-read repair -i killed.data -o perf.data\n",
	};
	struct destination to = {};
	struct input input = {};
	const struct opt options[] = {
		INPUT_OPTIONS(&input),
		OPT_STRING('o', "output", &to.path, "FILE",
			   "the file to write; one that exists is kept as FILE.old"),
		OPT_END(),
	};
	int status;

	options_parse(argc, argv, options, &usage);
	if (!to.path || !*to.path || !strcmp(to.path, "-"))
		usage_error("repair writes a file; name it with -o");
	to.draft = xasprintf("%s.XXXXXX", to.path);
	to.backup = xasprintf("%s.old", to.path);
	status = run(&input.session.rec, input_path(&input), &to);
	recording_close(&input.session.rec);
	free(to.draft);
	free(to.backup);
	return status;
}
