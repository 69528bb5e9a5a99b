// SPDX-License-Identifier: GPL-2.0
#include "diagnose/explain.h"

#include "cmd/commands.h"
#include "cmd/input.h"

int cmd_explain(int argc, char **argv)
{
	static const struct usage usage = {
		.synopsis = "perfx-read explain [OPTION]...",
		.summary =
			"Says why samples have no symbol, stacks are incomplete or records are absent,\n"
			"and what to do about each.",
		.examples = "  perfx-read explain\n"
			    "  perfx-read explain -i run.data --comms server -v\n",
	};
	struct input input = { .options.exited = EXITED_KEPT, .tells_losses = true };
	struct coverage coverage = { .stream = &input.stream };
	struct error err = {};
	bool verbose = false;
	const struct opt options[] = {
		INPUT_OPTIONS(&input),
		OPT_STRING('e', "event", &coverage.event, "NAME", "only this event (default: all)"),
		OPT_BOOL('v', "verbose", &verbose,
			 "list every binary with the file that was read, and rare stack faults"),
		FILTER_OPTIONS(&input, 'd'),
		SYMBOL_OPTIONS(&input),
		GUEST_OPTIONS(&input),
		OPT_END(),
	};
	int status;

	options_parse(argc, argv, options, &usage);
	status = input_open(&input);
	if (status)
		return status;
	if (!coverage_read(&coverage, &err) && !stream_has_failed(&input.stream))
		explain(&coverage, verbose, &input.out.text);
	coverage_free(&coverage);
	return input_close(&input, &err);
}
