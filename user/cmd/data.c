// SPDX-License-Identifier: GPL-2.0
/* perfx-read data convert. */
#include <sys/stat.h>

#include "cmd/commands.h"
#include "cmd/input.h"
#include "cmd/message.h"
#include "cmd/result-file.h"
#include "views/export/perf-json.h"

static int refuse_existing(const char *path, struct error *err)
{
	struct stat st;

	if (strcmp(path, "-") != 0 && !stat(path, &st) && S_ISREG(st.st_mode))
		return fail(err, "%s exists; add --force to replace it", path);
	return 0;
}

static int convert(struct input *input, struct result_file *file)
{
	struct error err = {};
	int status = input_open(input);
	u64 samples = 0;

	if (status)
		return status;
	if (!result_spare(file, input->options.path, &input->options.symbols, &err) &&
	    (input->force || !refuse_existing(file->name, &err)) && !result_open(file, &err))
		samples = export_perf_json(&input->stream, &file->sink);
	status = result_close(file, input_close(input, &err));
	if (status != EXIT_UNUSABLE && strcmp(file->name, "-") != 0)
		message("wrote %llu samples to %s", samples, file->name);
	return status;
}

int cmd_data(int argc, char **argv)
{
	static const struct usage usage = {
		.synopsis = "perfx-read data convert --to-json FILE [OPTION]...",
		.summary = "Writes the header and every sample as perf's JSON document.",
		.examples = "  perfx-read data convert --to-json run.json -i run.data\n",
		.takes_words = true,
	};
	struct input input = { .no_pager = true };
	struct result_file file = {};
	const struct opt options[] = {
		OPT_STRING(0, "to-json", &file.name, "FILE", "the document; - is standard output"),
		OPT_BOOL('f', "force", &input.force, "replace that file if it exists"),
		INPUT_OPTIONS(&input),
		SYMBOL_OPTIONS(&input),
		OPT_IDLE('v', "verbose", NONE, NULL, "perf only logs more"),
		OPT_REFUSED("to-ctf tod all"),
		OPT_END(),
	};

	if (options_parse(argc, argv, options, &usage) != 1 || strcmp(argv[0], "convert") != 0 ||
	    !file.name)
		usage_error("usage: %s", usage.synopsis);
	return convert(&input, &file);
}
