// SPDX-License-Identifier: GPL-2.0
/* perfx-read repair: saving what is intact as a file that stock perf reads. */
#include <sys/stat.h>

#include "base/file.h"
#include "cmd/commands.h"
#include "cmd/faults.h"
#include "cmd/input.h"
#include "cmd/message.h"
#include "cmd/progress.h"
#include "cmd/result-file.h"
#include "diagnose/repair.h"

static int run(struct recording *rec, const char *path, struct result_file *file)
{
	struct repair_result result = {};
	struct error err = {};

	if (!recording_open(rec, path, &err) && !result_open(file, &err)) {
		progress_start(rec);
		repair_recording(rec, file->sink.fd, file->name, &result, &err);
		progress_stop();
	}
	if (error_is_set(&err))
		message_error(NULL, &err);
	if (result_close(file, error_is_set(&err) ? EXIT_UNUSABLE : EXIT_COMPLETE))
		return EXIT_UNUSABLE;
	message_damage(rec);
	message_skipped(rec);
	if (result.formats_made_up)
		message("the formats of %u tracepoints were lost, so perf will not show their fields",
			result.formats_made_up);
	message("wrote %llu samples and %llu other records to %s", result.samples,
		result.records - result.samples, file->name);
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
	struct result_file file = { .is_private = true };
	struct input input = {};
	const struct opt options[] = {
		INPUT_OPTIONS(&input),
		OPT_STRING('o', "output", &file.name, "FILE",
			   "the file to write; one that exists is kept as FILE.old"),
		OPT_END(),
	};
	struct error err = {};
	struct stat st;
	char *target, *backup;
	int status;

	options_parse(argc, argv, options, &usage);
	if (!file.name || !*file.name || !strcmp(file.name, "-") || descriptor_at(file.name) >= 0)
		usage_error("repair writes a file; name it with -o");
	if (!stat(file.name, &st) && !S_ISREG(st.st_mode))
		usage_error("%s is not a regular file; give -o the name of one", file.name);
	target = follow_links(file.name);
	backup = xasprintf("%s.old", target);
	free(target);
	file.backup = backup;
	if (result_spare(&file, input_path(&input), &input.options.symbols, &err))
		usage_error("%s", err.text);
	status = run(&input.stream.rec, input_path(&input), &file);
	recording_close(&input.stream.rec);
	free(backup);
	return status;
}
