// SPDX-License-Identifier: GPL-2.0
#include "diagnose/archive.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "cmd/input.h"
#include "cmd/message.h"

#define SUFFIX ".tar.gz"

static bool is_same_file(const char *a, const char *b)
{
	struct stat x, y;

	return !stat(a, &x) && !stat(b, &y) && x.st_dev == y.st_dev && x.st_ino == y.st_ino;
}

/*
 * A file is written beside its place and then renamed, so that a failure leaves an older one whole.
 */
static int open_output(const char *path, char **draft)
{
	struct stat st;

	if (!strcmp(path, "-"))
		return dup(STDOUT_FILENO);
	if (!stat(path, &st) && !S_ISREG(st.st_mode))
		return open(path, O_WRONLY | O_CLOEXEC);
	*draft = xasprintf("%s.XXXXXX", path);
	return mkostemp(*draft, O_CLOEXEC);
}

static void report_summary(const char *path, struct archive_summary summary)
{
	message("wrote %s: %zu files, %.1f MB unpacked; unpack it into a folder and pass that with --symfs",
		path, summary.files, (double)summary.bytes / 1e6);
	if (summary.incomplete)
		message("it lacks %zu of the sampled binaries; 'perfx-read explain' says why",
			summary.incomplete);
}

static void write_archive(const struct coverage *coverage, const char *path, bool quiet,
			  struct error *err)
{
	struct archive_summary summary = {};
	char *draft = NULL;
	int fd = open_output(path, &draft);
	struct tar tar;

	if (fd >= 0) {
		tar_start(&tar, fd);
		summary = archive_pack(coverage, &tar);
	}
	if (fd < 0 || tar_finish(&tar) || (draft && rename(draft, path))) {
		error_set_errno(err, "cannot write %s", path);
		error_append(err, "; name another place with -o");
		if (fd >= 0 && draft)
			unlink(draft);
	} else if (!quiet) {
		report_summary(path, summary);
	}
	free(draft);
}

/*
 * "run.data.tar.gz" for "runs/run.data": in the current folder, since the recording's may be
 * read-only.
 */
static char *default_output(const char *input)
{
	char *real = strcmp(input, "-") != 0 ? realpath(input, NULL) : NULL;
	char *path = xasprintf("%s" SUFFIX, real ? strrchr(real, '/') + 1 : "perf.data");

	free(real);
	return path;
}

static int require_samples(const struct coverage *coverage, struct error *err)
{
	const struct recording *rec = &coverage->session->rec;

	if (coverage->samples || !rec->counts[PERF_RECORD_SAMPLE])
		return 0;
	return fail(err, "%s has no samples that pass the filters", rec->path);
}

static void run(struct input *input, struct coverage *coverage, const char *output,
		struct error *err)
{
	char *path = output ? xstrdup(output) : default_output(input->options.path);

	if (is_same_file(path, input->options.path))
		error_set(err, "%s is the recording itself; name another file with -o", path);
	else if (!coverage_read(coverage, err) && !error_is_set(&input->session.rec.failure) &&
		 !require_samples(coverage, err))
		write_archive(coverage, path, input->quiet, err);
	free(path);
}

int cmd_archive(int argc, char **argv)
{
	static const struct usage usage = {
		.synopsis = "perfx-read archive [OPTION]...",
		.summary =
			"Packs the binaries, debug files, JIT maps and kernel symbols that a recording\n"
			"needs, so that another machine gives the same report.",
		.examples = "  perfx-read archive -i run.data          writes run.data" SUFFIX "\n"
			    "  mkdir syms && tar -C syms -xf run.data" SUFFIX "\n"
			    "  perfx-read report -i run.data --symfs syms\n",
	};
	struct input input = { .options.keep_threads = true, .no_pager = true };
	struct coverage coverage = { .session = &input.session };
	const char *output = NULL;
	struct error err = {};
	const struct opt options[] = {
		INPUT_OPTIONS(&input),
		OPT_STRING('o', "output", &output, "FILE",
			   "the archive; - is standard output (default: the recording's name" SUFFIX
			   ")"),
		OPT_STRING('e', "event", &coverage.event, "NAME", "only this event (default: all)"),
		OPT_BOOL('q', "quiet", &input.quiet, "print nothing but errors"),
		FILTER_OPTIONS(&input, 'd'),
		SYMBOL_OPTIONS(&input),
		OPT_END(),
	};
	int status;

	options_parse(argc, argv, options, &usage);
	if (output && !strcmp(output, "-") && isatty(STDOUT_FILENO))
		usage_error(
			"an archive is not for a terminal; redirect the output, or name a file with -o");
	status = input_open(&input);
	if (status)
		return status;
	run(&input, &coverage, output, &err);
	coverage_free(&coverage);
	return input_close(&input, &err);
}
