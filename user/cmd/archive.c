// SPDX-License-Identifier: GPL-2.0
#include "diagnose/archive.h"

#include <errno.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "cmd/input.h"
#include "cmd/message.h"
#include "cmd/result-file.h"

#define SUFFIX ".tar.gz"

static void report_summary(const char *path, struct archive_summary summary)
{
	message("wrote %s: %zu files, %.1f MB unpacked; unpack it into a folder and pass that with --symfs",
		path, summary.files, (double)summary.bytes / 1e6);
	if (summary.incomplete)
		message("it lacks %zu of the sampled binaries; 'perfx-read explain' says why",
			summary.incomplete);
}

static struct archive_summary write_archive(const struct coverage *coverage,
					    struct result_file *file)
{
	struct archive_summary summary;
	struct tar tar;

	tar_start(&tar, file->sink.fd);
	summary = archive_pack(coverage, &tar);
	if (tar_finish(&tar))
		file->sink.errnum = errno;
	return summary;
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
	const struct recording *rec = &coverage->stream->rec;

	if (coverage->samples || !rec->counts[PERF_RECORD_SAMPLE])
		return 0;
	return fail(err, "%s has no samples that pass the filters", rec->path);
}

static int run(struct input *input, struct coverage *coverage, struct result_file *file)
{
	struct archive_summary summary = {};
	struct error err = {};
	int status;

	status = input_open(input);
	if (status)
		return status;
	if (!result_spare(file, input->options.path, &input->options.symbols, &err) &&
	    !coverage_read(coverage, &err) && !stream_has_failed(&input->stream) &&
	    !require_samples(coverage, &err) && !result_open(file, &err))
		summary = write_archive(coverage, file);
	coverage_free(coverage);
	status = result_close(file, input_close(input, &err));
	if (status != EXIT_UNUSABLE && !input->quiet && !file->sink.errnum)
		report_summary(file->name, summary);
	return status;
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
	struct input input = { .options.exited = EXITED_KEPT, .no_pager = true };
	struct coverage coverage = { .stream = &input.stream };
	struct result_file file = { .is_private = true };
	const char *output = NULL;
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
	char *name;
	int status;

	options_parse(argc, argv, options, &usage);
	if (output && !strcmp(output, "-") && isatty(STDOUT_FILENO))
		usage_error(
			"an archive is not for a terminal; redirect the output, or name a file with -o");
	name = output ? xstrdup(output) : default_output(input_path(&input));
	file.name = name;
	status = run(&input, &coverage, &file);
	free(name);
	return status;
}
