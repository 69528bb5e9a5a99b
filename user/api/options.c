// SPDX-License-Identifier: GPL-2.0
/* perfx_set(): the long options of "script" and "report" that choose and name samples. */
#include <strings.h>

#include "api/reader.h"
#include "fields/field.h"

enum option_kind {
	OPTION_TEXT,
	OPTION_FILTER,
	OPTION_NUMBER,
	OPTION_FLAG,
	OPTION_NEGATED_FLAG,
};

#define AT(member) offsetof(struct reader_options, member)

static const struct reader_option {
	const char *name;
	enum option_kind kind;
	size_t offset;
	u64 least, most;
} known[] = {
	{ "event", OPTION_TEXT, .offset = AT(event) },
	{ "time", OPTION_TEXT, .offset = AT(stream.filters.time) },
	{ "cpu", OPTION_TEXT, .offset = AT(stream.filters.cpus) },
	{ "pid", OPTION_TEXT, .offset = AT(stream.filters.pids) },
	{ "tid", OPTION_TEXT, .offset = AT(stream.filters.tids) },
	{ "comms", OPTION_TEXT, .offset = AT(stream.filters.comms) },
	{ "dsos", OPTION_TEXT, .offset = AT(stream.filters.dsos) },
	{ "symbols", OPTION_TEXT, .offset = AT(stream.filters.symbols) },
	{ "filter", OPTION_FILTER, .offset = AT(stream.filters.fields) },
	{ "off-cpu", OPTION_FLAG, .offset = AT(off_cpu) },
	{ "wall", OPTION_FLAG, .offset = AT(wall) },
	{ "symfs", OPTION_TEXT, .offset = AT(stream.symbols.symfs) },
	{ "kallsyms", OPTION_TEXT, .offset = AT(stream.symbols.kallsyms) },
	{ "vmlinux", OPTION_TEXT, .offset = AT(stream.symbols.vmlinux) },
	{ "buildid-dir", OPTION_TEXT, .offset = AT(stream.symbols.cache) },
	{ "guestmount", OPTION_TEXT, .offset = AT(stream.symbols.guest.mount) },
	{ "guestkallsyms", OPTION_TEXT, .offset = AT(stream.symbols.guest.kallsyms) },
	{ "demangle", OPTION_NEGATED_FLAG, .offset = AT(stream.symbols.no_demangle) },
	{ "inline", OPTION_FLAG, .offset = AT(inlines) },
	{ "max-stack", OPTION_NUMBER, AT(max_stack), 0, INT32_MAX },
	{ "time-quantum", OPTION_NUMBER, AT(time_quantum), 1, INT64_MAX },
	{ "threads", OPTION_NUMBER, AT(threads), 1, POOL_MAX_THREADS },
};

struct setting {
	const char *option, *value;
};

void reader_options_init(struct reader_options *options)
{
	*options = (struct reader_options){ .max_stack = DEFAULT_MAX_STACK,
					    .time_quantum = DEFAULT_TIME_QUANTUM,
					    .inlines = true };
}

static void set_number(struct perfx_reader *reader, const struct reader_option *option,
		       const char *value, u64 *to)
{
	char *end;
	const u64 number = strtoull(value, &end, 10);

	if (end == value || *end || number < option->least || number > option->most)
		reader_refuse(reader, "%s: '%s' is not a number from %llu to %llu", option->name,
			      value, option->least, option->most);
	else
		*to = number;
}

static void set_flag(struct perfx_reader *reader, const struct reader_option *option,
		     const char *value, bool *to)
{
	const bool yes = !strcasecmp(value, "yes");

	if (yes || !strcasecmp(value, "no"))
		*to = yes == (option->kind == OPTION_FLAG);
	else
		reader_refuse(reader, "%s: '%s' is neither yes nor no", option->name, value);
}

static void add_filter(struct perfx_reader *reader, const char *value, struct field_expressions *to)
{
	if (to->n == ARRAY_SIZE(to->v))
		reader_refuse(reader, "filter can be set %zu times; join the rest with &&", to->n);
	else
		to->v[to->n++] = arena_strdup(&reader->arena, value);
}

static void refuse_name(struct perfx_reader *reader, const char *name)
{
	reader_refuse(reader, "there is no option '%s'; the options are", name);
	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		error_append(&reader->error.cause, " %s", known[i].name);
}

static void set(struct perfx_reader *reader, void *context)
{
	const struct setting *setting = context;
	const struct reader_option *option = NULL;
	void *to;

	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		if (!strcasecmp(setting->option, known[i].name))
			option = &known[i];
	}
	to = option ? (char *)&reader->options + option->offset : NULL;
	if (!option)
		refuse_name(reader, setting->option);
	else if (reader->state != READER_NEW)
		reader_refuse(reader, "%s must be set before the recording is opened",
			      option->name);
	else if (!setting->value)
		reader_refuse(reader, "%s needs a value", option->name);
	else if (option->kind == OPTION_TEXT)
		*(const char **)to = arena_strdup(&reader->arena, setting->value);
	else if (option->kind == OPTION_FILTER)
		add_filter(reader, setting->value, to);
	else if (option->kind == OPTION_NUMBER)
		set_number(reader, option, setting->value, to);
	else
		set_flag(reader, option, setting->value, to);
}

int perfx_set(struct perfx_reader *reader, const char *option, const char *value)
{
	return reader_run(reader, set, &(struct setting){ option, value });
}
