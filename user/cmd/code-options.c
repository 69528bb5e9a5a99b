// SPDX-License-Identifier: GPL-2.0
#include "cmd/code-options.h"

#include <strings.h>
#include <sys/stat.h>

#include "cmd/message.h"
#include "cmd/settings.h"

int code_set_syntax(void *intel, const char *value, bool negated __maybe_unused, struct error *err)
{
	*(bool *)intel = !strcasecmp(value, "intel");
	if (!*(bool *)intel && strcasecmp(value, "att") != 0)
		return fail(err, "'%s' is neither att nor intel", value);
	return 0;
}

int code_set_percent_type(void *type, const char *value, bool negated __maybe_unused,
			  struct error *err)
{
	static const char *const names[] = { "local-period", "local-hits", "global-period",
					     "global-hits" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!strcasecmp(value, names[i])) {
			*(struct percent_type *)type = (struct percent_type){ i / 2, i % 2 };
			return 0;
		}
	}
	return fail(err, "'%s' is none of local-period, local-hits, global-period and global-hits",
		    value);
}

void code_options_init(struct code_options *code)
{
	const long level = strtol(setting_text("annotate.offset_level") ?: "", NULL, 10);

	code->style = (struct annotate_style){
		.with_source = !setting_is_on("annotate.hide_src_code", false),
		.uses_offsets = setting_is_on("annotate.use_offset", true),
		.arrows = setting_is_on("annotate.jump_arrows", true),
		.line_numbers = setting_is_on("annotate.show_linenr", false),
		.arrivals = setting_is_on("annotate.show_nr_jumps", false),
		.offset_level = min_t(long, max_t(long, level, OFFSETS_OF_TARGETS), OFFSETS_OF_ALL),
	};
	if (setting_is_on("annotate.show_total_period", false))
		code->style.amount = SHOWN_PERIOD;
	else if (setting_is_on("annotate.show_nr_samples", false))
		code->style.amount = SHOWN_SAMPLES;
}

void code_options_check(const struct code_options *code)
{
	const struct source_options *sources = &code->annotator.sources.options;
	struct stat st;

	if (sources->strip < 0)
		usage_error("--prefix-strip cannot be negative");
	if (sources->strip && !sources->prefix)
		usage_error("--prefix-strip needs --prefix");
	if (sources->prefix && (stat(sources->prefix, &st) || !S_ISDIR(st.st_mode)))
		usage_error("--prefix: '%s' is not a folder", sources->prefix);
}

struct annotator *code_options_annotator(struct code_options *code, const struct input *input)
{
	code->annotator.sources.symbols = input->stream.symbols;
	code->annotator.sources.symfs = input->options.symbols.symfs;
	return &code->annotator;
}
