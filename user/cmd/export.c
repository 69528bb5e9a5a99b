// SPDX-License-Identifier: GPL-2.0
/* perfx-read export: call paths for other tools. */
#include <strings.h>
#include <unistd.h>

#include "base/file.h"
#include "cmd/commands.h"
#include "cmd/message.h"
#include "cmd/path-input.h"
#include "cmd/result-file.h"
#include "views/export/export.h"
#include "views/export/firefox.h"

enum format {
	FORMAT_FOLDED,
	FORMAT_PPROF,
	FORMAT_FIREFOX,
};

static enum format choose_format(const char *format, const char *output)
{
	static const char *const names[] = { "folded", "pprof", "firefox" };

	if (!format && has_extension(output, ".json.gz"))
		return FORMAT_FIREFOX;
	if (!format)
		return has_extension(output, ".pb.gz") || has_extension(output, ".pb") ||
				       has_extension(output, ".pprof") ?
			       FORMAT_PPROF :
			       FORMAT_FOLDED;
	for (enum format i = 0; i < ARRAY_SIZE(names); i++) {
		if (!strcasecmp(format, names[i]))
			return i;
	}
	usage_error("unknown format '%s'; --format takes folded, pprof or firefox", format);
}

static int write_timeline(struct path_input *in, struct result_file *file)
{
	const struct track_options tracking = { in->options.event,
						in->options.max_stack ?: UINT16_MAX,
						in->input.off_cpu };
	const struct firefox_options writing = { has_extension(file->name, ".gz"),
						 !in->options.no_inline };
	struct input *input = &in->input;
	struct tracks tracks;
	int status;

	if (in->options.count_samples || in->options.split != SPLIT_COMM)
		usage_error(
			"a timeline has each sample and each thread, and so no use for -n or --split");
	if (input->off_cpu && tracking.event)
		usage_error("%s finds its events itself; leave out -e",
			    time_view_option(input->time_view));
	input->time_view = input->time_view ?: TIME_WITH_WAITS;
	input->options.exited = EXITED_KEPT;
	input->no_pager = true;
	status = input_open(input);
	if (status)
		return status;
	if (!input->off_cpu)
		off_cpu_name_wakers(input->waits);
	if (!tracks_read(&tracks, &input->stream, &tracking, &in->err) &&
	    !stream_has_failed(&input->stream) && !result_open(file, &in->err))
		export_firefox(&file->sink, &tracks, &writing);
	if (tracks.untimed && !input->quiet)
		notice("%llu samples have no time, and are laid out in their order; record with -T",
		       tracks.untimed);
	tracks_free(&tracks);
	return result_close(file, input_close(input, &in->err));
}

int cmd_export(int argc, char **argv)
{
	static const struct usage usage = {
		.synopsis = "perfx-read export [--format=folded|pprof|firefox] [OPTION]...",
		.summary = "Writes the stacks of one event, or a timeline of all, for other tools.",
		.examples =
			"  perfx-read export --format=folded | grep malloc\n"
			"  perfx-read export --format=pprof -o cpu.pb.gz && go tool pprof -top cpu.pb.gz\n"
			"  perfx-read export --format=firefox -o timeline.json.gz\n",
	};
	const char *format = NULL, *output = NULL;
	struct path_input in = {};
	const struct opt options[] = {
		OPT_STRING(
			0, "format", &format, "FORMAT",
			"folded, pprof or firefox (default: pprof for *.pb.gz, *.pb and *.pprof; firefox for *.json.gz)"),
		OPT_STRING('o', "output", &output, "FILE",
			   "where to write (default: standard output)"),
		PATH_OPTIONS(&in),
		OPT_END(),
	};
	struct result_file file = {};
	enum format chosen;
	bool pprof;
	int status;

	options_parse(argc, argv, options, &usage);
	output = output ?: "-";
	chosen = choose_format(format, output);
	pprof = chosen == FORMAT_PPROF;
	if (pprof && !strcmp(output, "-") && isatty(STDOUT_FILENO))
		usage_error("pprof's format is binary; name a file with -o");
	if (pprof && in.options.count_samples)
		usage_error(
			"a pprof profile holds both counts and periods; choose with pprof's -sample_index");
	file.name = output;
	if (result_spare(&file, input_path(&in.input), &in.input.options.symbols, &in.err))
		usage_error("%s", in.err.text);
	if (chosen == FORMAT_FIREFOX)
		return write_timeline(&in, &file);

	status = path_input_open(&in);
	if (status)
		return status;
	if (!result_open(&file, &in.err)) {
		if (pprof)
			export_pprof(&file.sink, &in.paths);
		else
			export_folded(&file.sink, &in.paths);
	}
	return result_close(&file, path_input_close(&in));
}
