// SPDX-License-Identifier: GPL-2.0
/* perfx-read mem report: report --mem-mode, with the options of perf mem. */
#include <strings.h>

#include "base/list.h"
#include "cmd/commands.h"
#include "cmd/message.h"
#include "cmd/report.h"
#include "views/script/accesses.h"

#define LOAD_SORT  "local_weight,mem,sym,dso,symbol_daddr,dso_daddr,snoop,tlb,locked,blocked"
#define STORE_SORT "mem,sym,dso,symbol_daddr,dso_daddr,tlb,locked"

struct mem_command {
	struct report_command report;
	struct access_options accesses;
	bool only_stores, lists;
};

static int parse_operations(void *only_stores, const char *value, bool negated __maybe_unused,
			    struct error *err)
{
	struct list words = {};
	size_t loads = 0, stores = 0;
	bool good;

	list_split(&words, value, LIST_OF_WORDS);
	vec_for_each(word, &words) {
		loads += !strcasecmp(word->text, "load");
		stores += !strcasecmp(word->text, "store");
	}
	good = words.n && loads + stores == words.n;
	list_free(&words);
	*(bool *)only_stores = !loads;
	return good ? 0 : fail(err, "'%s' is not load, store or both", value);
}

#define SHARED_OPTIONS(cmd)                                                                      \
	OPT_CALL('t', "type", REQUIRED, parse_operations, &(cmd)->only_stores, "LIST",           \
		 "what was recorded, which picks the keys: load, store or both"),                \
		OPT_STRING('C', "cpu", &(cmd)->report.input.options.filters.cpus, "LIST",        \
			   "only these CPUs"),                                                   \
		OPT_BOOL('p', "phys-data", &(cmd)->accesses.physical, "add physical addresses"), \
		OPT_BOOL(0, "data-page-size", &(cmd)->accesses.page_size,                        \
			 "add the sizes of their pages"),                                        \
		OPT_IDLE('v', "verbose", NONE, NULL, "perf only logs more"),                     \
		INPUT_OPTIONS(&(cmd)->report.input)

static int list_accesses(struct mem_command *cmd)
{
	struct input *input = &cmd->report.input;
	int status = input_open(input);

	if (status)
		return status;
	cmd->accesses.separator = cmd->report.view.separator ?: " ";
	cmd->accesses.hide_unresolved = cmd->report.view.hide_unresolved;
	print_accesses(&input->stream, &input->out, &cmd->accesses);
	return input_close(input, NULL);
}

/* NULL for the keys of --mem-mode. */
static char *choose_keys(const struct mem_command *cmd)
{
	const struct access_options *more = &cmd->accesses;
	const char *keys = cmd->report.view.sort;

	if (!keys && !cmd->only_stores && !more->physical && !more->page_size)
		return NULL;
	return xasprintf("%s%s%s",
			 keys			  ?:
				 cmd->only_stores ? STORE_SORT :
						    LOAD_SORT,
			 more->physical ? ",phys_daddr" : "",
			 more->page_size ? ",data_page_size" : "");
}

static int run_report(struct mem_command *cmd, int argc, char **argv)
{
	static const struct usage usage = {
		.synopsis = "perfx-read mem report [OPTION]... [SYMBOL-FILTER]",
		.summary =
			"Shows which memory accesses cost the most, and where their data came from.",
		.examples = "  perfx-read mem report -s mem,sym\n",
		.print_more = print_fields,
		.takes_words = true,
	};
	struct view *view = &cmd->report.view;
	const struct opt options[] = {
		SHARED_OPTIONS(cmd),
		OPT_BOOL('D', "dump-raw-samples", &cmd->lists, "a line for each access instead"),
		OPT_STRING('x', "field-separator", &view->separator, "TEXT",
			   "put TEXT between columns"),
		OPT_REFUSED("T:type-profile"),
		OPT_END(),
	};
	char *keys;
	int status;

	cmd->report.own_options = options;
	cmd->report.own_usage = &usage;
	report_parse(&cmd->report, argc, argv);
	if (cmd->lists && (cmd->report.json || view->sort || view->fields))
		usage_error(
			"-D lists the accesses as they are; leave out --json, -s and -F, or use script");
	if (cmd->lists)
		return list_accesses(cmd);
	keys = choose_keys(cmd);
	view->sort = keys;
	view->memory = true;
	view->show_samples = true;
	status = report_run(&cmd->report);
	free(keys);
	return status;
}

int cmd_mem(int argc, char **argv)
{
	static const struct usage usage = {
		.synopsis = "perfx-read mem [OPTION]... report [OPTION]...",
		.summary = "Reports on a recording of perf mem record.",
		.examples = "  perfx-read mem report --help\n",
		.takes_words = true,
		.stops_at_word = true,
	};
	struct mem_command cmd = {};
	const struct opt options[] = { SHARED_OPTIONS(&cmd), OPT_END() };
	int words = options_parse(argc, argv, options, &usage);

	if (!words)
		usage_error("mem needs the word report");
	if (!word_abbreviates(argv[0], "report"))
		lacking("'mem %s' is not supported; only mem report is", argv[0]);
	return run_report(&cmd, words, argv);
}
