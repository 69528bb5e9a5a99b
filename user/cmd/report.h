/* SPDX-License-Identifier: GPL-2.0 */
/* perfx-read report: what its options say. */
#ifndef PERFX_CMD_REPORT_H
#define PERFX_CMD_REPORT_H

#include "cmd/browse.h"
#include "cmd/code-options.h"
#include "views/dump/dump.h"
#include "aggregate/view.h"

#define MEMORY_SORT \
	"local_weight,mem,sym,dso,symbol_daddr,dso_daddr,snoop,tlb,locked,blocked,local_ins_lat,local_p_stage_cyc"

struct report_command {
	struct input input;
	struct interface interface;
	struct code_options code;
	struct field_table fields;
	struct view view;
	struct header_view header;
	bool show_header, dump, stats, tasks, mmaps, json;
	bool threads, raw_threads, total_cycles;
	bool graph_given, children_given, branches_given;
	const char *event;
	int max_stack;
	/* For a command that is built on this one. Its options come first. */
	const struct opt *own_options;
	const struct usage *own_usage;
};

/* Exits if the options are wrong. */
void report_parse(struct report_command *cmd, int argc, char **argv);

/* Then this does the rest, and returns the exit status. */
int report_run(struct report_command *cmd);

int parse_percent_limit(void *view, const char *value, bool negated, struct error *err);
int parse_colour(void *input, const char *value, bool negated, struct error *err);
int parse_percentage(void *relative, const char *value, bool negated, struct error *err);

/* For --help: every field, or those that can be compared between recordings. */
void print_fields(void);
void print_comparable_keys(void);

/* For the commands that print perf's tables. */
#define TABLE_OPTIONS(view)                                                                      \
	OPT_STRING('s', "sort", &(view)->sort, "KEYS",                                           \
		   "what tells rows apart, and orders them; see below"),                         \
		OPT_STRING('t', "field-separator", &(view)->separator, "TEXT",                   \
			   "put TEXT between columns"),                                          \
		OPT_BOOL('q', "quiet", &(view)->quiet, "no headings and no notices"),            \
		OPT_BOOL('v', "verbose", &(view)->style.verbose,                                 \
			 "show addresses and whole paths"),                                      \
		OPT_CALL(0, "percentage", REQUIRED, parse_percentage, &(view)->relative, "KIND", \
			 "absolute, or relative to what the filters leave",                      \
			 .setting = "hist.percentage")

#endif
