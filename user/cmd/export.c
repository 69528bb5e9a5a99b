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

static bool wants_pprof(const char *format, const char *output)
{
	if (!format)
		return has_extension(output, ".pb.gz") || has_extension(output, ".pb") ||
		       has_extension(output, ".pprof");
	if (strcasecmp(format, "pprof") != 0 && strcasecmp(format, "folded") != 0)
		usage_error("unknown format '%s'; --format takes folded or pprof", format);
	return !strcasecmp(format, "pprof");
}

int cmd_export(int argc, char **argv)
{
	static const struct usage usage = {
		.synopsis = "perfx-read export [--format=folded|pprof] [OPTION]...",
		.summary = "Writes the stacks of one event for other tools.",
		.examples =
			"  perfx-read export --format=folded | grep malloc\n"
			"  perfx-read export --format=pprof -o cpu.pb.gz && go tool pprof -top cpu.pb.gz\n",
	};
	const char *format = NULL, *output = NULL;
	struct path_input in = {};
	const struct opt options[] = {
		OPT_STRING(0, "format", &format, "FORMAT",
			   "folded or pprof (default: pprof for *.pb.gz, *.pb and *.pprof)"),
		OPT_STRING('o', "output", &output, "FILE",
			   "where to write (default: standard output)"),
		PATH_OPTIONS(&in),
		OPT_END(),
	};
	struct result_file file = {};
	bool pprof;
	int status;

	options_parse(argc, argv, options, &usage);
	output = output ?: "-";
	pprof = wants_pprof(format, output);
	if (pprof && !strcmp(output, "-") && isatty(STDOUT_FILENO))
		usage_error("pprof's format is binary; name a file with -o");
	if (pprof && in.options.count_samples)
		usage_error(
			"a pprof profile holds both counts and periods; choose with pprof's -sample_index");
	file.name = output;
	if (result_spare(&file, input_path(&in.input), &in.input.options.symbols, &in.err))
		usage_error("%s", in.err.text);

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
