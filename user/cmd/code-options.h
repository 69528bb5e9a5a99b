/* SPDX-License-Identifier: GPL-2.0 */
/* How code is shown: the options that annotate shares with the browser of report and top. */
#ifndef PERFX_CMD_CODE_OPTIONS_H
#define PERFX_CMD_CODE_OPTIONS_H

#include "cmd/input.h"
#include "views/annotate/rows.h"

struct code_options {
	struct annotate_style style;
	struct annotator annotator;
	bool any_given;
};

#define CODE_OPTIONS(code)                                                                         \
	OPT_BOOL(0, "source", &(code)->style.with_source,                                          \
		 "show source lines among the instructions (the default)",                         \
		 .given = &(code)->any_given),                                                     \
		OPT_BOOL(0, "asm-raw", &(code)->style.with_bytes, "show each instruction's bytes", \
			 .given = &(code)->any_given),                                             \
		OPT_CALL('M', "disassembler-style", REQUIRED, code_set_syntax,                     \
			 &(code)->annotator.intel_syntax, "STYLE", "on x86: att or intel",         \
			 .given = &(code)->any_given, .setting = "annotate.disassembler_style"),   \
		OPT_STRING(0, "prefix", &(code)->annotator.sources.options.prefix, "DIR",          \
			   "look for source files under DIR", .given = &(code)->any_given),        \
		OPT_INT(0, "prefix-strip", &(code)->annotator.sources.options.strip, "N",          \
			"without the first N folders of their paths"),                             \
		OPT_CALL(0, "percent-type", REQUIRED, code_set_percent_type,                       \
			 &(code)->style.percent, "TYPE",                                           \
			 "local-period (the default), local-hits, global-period or global-hits",   \
			 .given = &(code)->any_given),                                             \
		OPT_IDLE(0, "objdump", REQUIRED, "PATH", "code is decoded without that program")

#define CODE_OPTIONS_IDLE \
	"the options for code and source have no effect without the browser; annotate prints those"

int code_set_syntax(void *intel, const char *value, bool negated, struct error *err);
int code_set_percent_type(void *type, const char *value, bool negated, struct error *err);

/* Before the options are read, and after. The second exits if they are wrong. */
void code_options_init(struct code_options *code);
void code_options_check(const struct code_options *code);
/* For an open @input. Free ->annotator before that is closed. */
struct annotator *code_options_annotator(struct code_options *code, const struct input *input);

#endif
