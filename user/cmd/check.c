// SPDX-License-Identifier: GPL-2.0
/* perfx-read check: whether a recording keeps the rules of the format. */
#include <errno.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "cmd/input.h"
#include "cmd/message.h"
#include "cmd/progress.h"
#include "diagnose/check.h"

static int report(struct recording *rec, bool strict)
{
	struct text out = {};

	check_put_report(&out, rec);
	if (print_whole(&out))
		return EXIT_UNUSABLE;
	if (recording_is_damaged(rec) || (strict && rec->faults.by_severity[SEVERITY_WARNING]))
		return EXIT_DAMAGED;
	return EXIT_COMPLETE;
}

int cmd_check(int argc, char **argv)
{
	static const struct usage usage = {
		.synopsis = "perfx-read check [OPTION]...",
		.summary =
			"Validates a recording from any producer, and names each violation with its offset.\n"
			"Exits with 0 if it is valid, 3 if it is not, and 1 if it is no recording.",
		.examples = "  perfx-read check -i run.data\n"
			    "  my-recorder | perfx-read check --strict\n",
		.takes_words = true,
		.stops_at_word = true,
	};
	struct input input = {};
	bool strict = false;
	const struct opt options[] = {
		INPUT_OPTIONS(&input),
		OPT_BOOL(0, "strict", &strict, "fail on warnings too, such as late records"),
		OPT_REFUSED("q:quiet"),
		OPT_END(),
	};
	struct recording *rec = &input.stream.rec;
	struct error err = {};
	int status = EXIT_UNUSABLE;

	if (options_parse(argc, argv, options, &usage))
		lacking("unexpected argument '%s'; -i names a recording", argv[0]);
	if (!recording_open(rec, input_path(&input), &err)) {
		progress_start(rec);
		check_recording(rec);
		progress_stop();
	}
	if (error_is_set(&err) && !recording_is_damaged(rec))
		message_error(NULL, &err);
	else if (rec->failure.errnum)
		message_error(rec->path, &rec->failure);
	else
		status = report(rec, strict);
	recording_close(rec);
	return status;
}
