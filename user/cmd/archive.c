// SPDX-License-Identifier: GPL-2.0
#include "diagnose/archive.h"

#include <errno.h>
#include <glob.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "cmd/bundle.h"
#include "cmd/commands.h"
#include "cmd/input.h"
#include "cmd/message.h"
#include "cmd/result-file.h"
#include "cmd/settings.h"
#include "symbols/search.h"

#define SUFFIX ".tar.gz"

struct archive_command {
	struct input input;
	struct coverage coverage;
	struct result_file file;
	bool as_cache, with_recording, unpacks;
	struct archive_summary summary;
	struct shelved shelved;
};

static void report_nameless(const struct shelved *shelved, const char *remedy)
{
	if (shelved->nameless)
		message("left out %zu files that have no build id, such as JIT maps; %s",
			shelved->nameless, remedy);
}

static void report_summary(const struct archive_command *cmd)
{
	if (cmd->as_cache)
		message("wrote %s: %zu files; 'perf archive --unpack' puts them into another machine's cache",
			cmd->file.name, cmd->shelved.files);
	else
		message("wrote %s: %zu files, %.1f MB unpacked; unpack it into a folder and pass that with --symfs",
			cmd->file.name, cmd->summary.files, (double)cmd->summary.bytes / 1e6);
	report_nameless(&cmd->shelved, "--no-cache-layout keeps them");
	if (cmd->summary.incomplete)
		message("it lacks %zu of the sampled binaries; 'perfx-read explain' says why",
			cmd->summary.incomplete);
}

/* tar writes to a file of ours, so that a failure to write the result is met as everywhere else. */
static void write_bundle(struct archive_command *cmd, int archive, const char *recording,
			 struct error *err)
{
	int bundle = open_scratch();

	if (bundle < 0) {
		error_set_errno(err, "cannot make a temporary file");
		return;
	}
	if (!bundle_pack(archive, recording, bundle, &cmd->shelved, err) &&
	    copy_file(cmd->file.sink.fd, bundle))
		cmd->file.sink.errnum = errno;
	close(bundle);
}

static void write_archive(struct archive_command *cmd, struct error *err)
{
	const struct recording *rec = &cmd->input.stream.rec;
	const char *recording = cmd->with_recording ? rec->path : NULL;
	int fd = cmd->as_cache ? open_scratch() : cmd->file.sink.fd;
	struct tar tar;

	tar_start(&tar, fd);
	cmd->summary = archive_pack(&cmd->coverage, &tar);
	if (recording && !cmd->as_cache && tar_add_file(&tar, basename(recording), recording))
		error_set_errno(err, "--all cannot pack %s", recording);
	if (tar_finish(&tar))
		cmd->file.sink.errnum = errno;
	else if (cmd->as_cache)
		write_bundle(cmd, fd, recording, err);
	if (cmd->as_cache && fd >= 0)
		close(fd);
}

static char *name_for_all(void)
{
	char date[sizeof("20240101-000000")];
	time_t now = time(NULL);
	struct utsname system;

	uname(&system);
	strftime(date, sizeof(date), "%Y%m%d-%H%M%S", localtime(&now));
	return xasprintf(BUNDLE_ALL "-%s-%s" BUNDLE_SUFFIX, system.nodename, date);
}

/*
 * "run.data.tar.gz" for "runs/run.data": in the current folder, since the recording's may be
 * read-only. In perf's layout it is where perf's callers look.
 */
static char *default_output(const struct archive_command *cmd, const char *input)
{
	char *real, *path;

	if (cmd->as_cache && cmd->with_recording)
		return name_for_all();
	if (cmd->as_cache)
		return xasprintf("%s" BUNDLE_SUFFIX, strcmp(input, "-") != 0 ? input : "perf.data");
	real = strcmp(input, "-") != 0 ? realpath(input, NULL) : NULL;
	path = xasprintf("%s" SUFFIX, real ? strrchr(real, '/') + 1 : "perf.data");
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

static int pack(struct archive_command *cmd)
{
	struct input *input = &cmd->input;
	struct error err = {};
	int status;

	status = input_open(input);
	if (status)
		return status;
	if (!result_spare(&cmd->file, input->options.path, &input->options.symbols, &err) &&
	    !coverage_read(&cmd->coverage, &err) && !stream_has_failed(&input->stream) &&
	    !require_samples(&cmd->coverage, &err) && !result_open(&cmd->file, &err))
		write_archive(cmd, &err);
	coverage_free(&cmd->coverage);
	status = result_close(&cmd->file, input_close(input, &err));
	if (status != EXIT_UNUSABLE && !input->quiet && !cmd->file.sink.errnum)
		report_summary(cmd);
	return status;
}

static char *find_archive(void)
{
	glob_t found = {};
	char *path;

	glob("perf*{" BUNDLE_SUFFIX "," SUFFIX "}", GLOB_BRACE, NULL, &found);
	if (found.gl_pathc != 1)
		usage_error(
			"this folder has %zu archives whose names start with perf; name the one to unpack",
			found.gl_pathc);
	path = xstrdup(found.gl_pathv[0]);
	globfree(&found);
	return path;
}

static int unpack(struct archive_command *cmd)
{
	char *path = cmd->input.options.path ? xstrdup(cmd->input.options.path) : find_archive();
	struct places places;
	struct error err = {};

	places_init(&places, NULL, setting_text("buildid.dir"));
	if (bundle_unpack(path, places.cache, &cmd->shelved, &err)) {
		message_error(NULL, &err);
	} else if (!cmd->shelved.files) {
		error_set(
			&err,
			"%s has no file with a build id; if it is an archive of ours, unpack it with tar and use --symfs",
			path);
		message_error(NULL, &err);
	} else if (!cmd->input.quiet) {
		message("put %zu files into %s", cmd->shelved.files, places.cache);
		report_nameless(
			&cmd->shelved,
			"for those, unpack it into a folder with tar, and pass that with --symfs");
	}
	places_free(&places);
	free(path);
	return error_is_set(&err) ? EXIT_UNUSABLE : EXIT_COMPLETE;
}

/* Sets the input from perf's way to name it. */
static void take_file(struct input *input, int words, char **argv)
{
	if (words > 1 || (words && input->options.path))
		usage_error("archive takes one file; '%s' is one too many", argv[words - 1]);
	if (words)
		input->options.path = argv[0];
}

static bool asks_to_unpack(char *const *argv)
{
	while (*argv && strcmp(*argv, "--unpack") != 0)
		argv++;
	return *argv;
}

static int run_unpack(int argc, char **argv)
{
	static const struct usage usage = {
		.synopsis = "perfx-read archive --unpack [ARCHIVE]",
		.summary =
			"Puts an archive's binaries into the cache, and its recording into this folder.",
		.examples = "  perfx-read archive --unpack run.data" SUFFIX "\n",
		.takes_words = true,
	};
	struct archive_command cmd = {};
	const struct opt options[] = {
		OPT_ALWAYS(0, "unpack", "unpack an archive of perf's or ours"),
		OPT_BOOL('q', "quiet", &cmd.input.quiet, "print nothing but errors"),
		OPT_END(),
	};

	take_file(&cmd.input, options_parse(argc, argv, options, &usage), argv);
	return unpack(&cmd);
}

int cmd_archive(int argc, char **argv)
{
	static const struct usage usage = {
		.synopsis = "perfx-read archive [OPTION]... [FILE]",
		.summary =
			"Packs the binaries, debug files, JIT maps and kernel symbols that a recording\n"
			"needs, so that another machine gives the same report.",
		.examples = "  perfx-read archive -i run.data          writes run.data" SUFFIX "\n"
			    "  mkdir syms && tar -C syms -xf run.data" SUFFIX "\n"
			    "  perfx-read report -i run.data --symfs syms\n",
		.takes_words = true,
	};
	struct archive_command cmd = {
		.input = { .options.exited = EXITED_KEPT, .no_pager = true },
		.coverage.stream = &cmd.input.stream,
		.file.is_private = true,
	};
	const char *output = NULL;
	const struct opt options[] = {
		INPUT_OPTIONS(&cmd.input),
		OPT_STRING('o', "output", &output, "FILE",
			   "the archive; - is standard output (default: the recording's name" SUFFIX
			   ")"),
		OPT_BOOL(0, "all", &cmd.with_recording, "pack the recording too"),
		OPT_BOOL(0, "cache-layout", &cmd.as_cache,
			 "write a " BUNDLE_SUFFIX " for ~/.debug, as perf does",
			 .setting = "archive.cache-layout"),
		OPT_BOOL(0, "unpack", &cmd.unpacks,
			 "put the archive FILE into this machine's cache"),
		OPT_STRING('e', "event", &cmd.coverage.event, "NAME",
			   "only this event (default: all)"),
		OPT_BOOL('q', "quiet", &cmd.input.quiet, "print nothing but errors"),
		FILTER_OPTIONS(&cmd.input, 'd'),
		SYMBOL_OPTIONS(&cmd.input),
		OPT_END(),
	};
	char *name;
	int status;

	if (asks_to_unpack(argv))
		return run_unpack(argc, argv);
	take_file(&cmd.input, options_parse(argc, argv, options, &usage), argv);
	if (cmd.as_cache && !cmd.input.options.path)
		cmd.input.options.path =
			"perf.data"; /* and not standard input, as for perf's callers */
	if (cmd.unpacks)
		usage_error("--unpack cannot be abbreviated");
	if (cmd.with_recording && !strcmp(input_path(&cmd.input), "-"))
		usage_error("--all cannot pack a pipe; 'perfx-read repair' makes a file of it");
	if (output && !strcmp(output, "-") && isatty(STDOUT_FILENO))
		usage_error(
			"an archive is not for a terminal; redirect the output, or name a file with -o");
	name = output ? xstrdup(output) : default_output(&cmd, input_path(&cmd.input));
	cmd.file.name = name;
	status = pack(&cmd);
	free(name);
	return status;
}
