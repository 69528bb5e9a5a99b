// SPDX-License-Identifier: GPL-2.0
#include "trace/printer.h"

#include <ctype.h>

#include "trace/contain.h"
#include "trace/formats.h"

/* After ours: it defines __maybe_unused unless that is defined. */
#include <event-parse.h>

#define WIDEST_CONVERSION 4096
/* A rehearsal can take a second, so a file gets only so many that fail. */
#define REJECTIONS_MAX	     4
#define SHORTEST_STRING_LINE 4 /* the library looks this far back from a string's end */
#define EXPRESSION_DEPTH_MAX 32

struct printer {
	struct tep_handle *tep;
	struct tep_plugin_list *plugins;
	unsigned int rejected;
	struct padded_payload payload;
	struct trace_seq line;
};

static char *name_address(void *context, unsigned long long *address, char **module)
{
	const struct tracepoints *tracepoints = context;
	struct kernel_symbol symbol;

	if (!tracepoints->find_symbol(tracepoints->symbol_context, *address, &symbol))
		return NULL;
	*address = symbol.start;
	*module = (char *)symbol.module;
	return (char *)symbol.name;
}

static void start(struct tracepoints *tracepoints)
{
	struct printer *printer = xcalloc(1, sizeof(*printer));
	struct tep_handle *tep = tep_alloc();

	if (!tep)
		out_of_memory();
	tep_set_flag(tep, TEP_NSEC_OUTPUT);
	tep_set_page_size(tep, tracepoints->page_size);
	tep_set_long_size(tep, tracepoints->long_size);
	tep_set_file_bigendian(tep, tracepoints->swapped ^ tep_is_bigendian());
	tep_set_local_bigendian(tep, tep_is_bigendian());
	if (tracepoints->find_symbol)
		tep_set_function_resolver(tep, name_address, tracepoints);
	printer->tep = tep;
	/* perf's text for some events depends on the plugins that are installed, so ours does too. */
	printer->plugins = tep_load_plugins(tep);
	trace_seq_init(&printer->line);
	tracepoints->printer = printer;
}

static void free_printer(struct printer *printer)
{
	tep_unload_plugins(printer->plugins, printer->tep);
	tep_free(printer->tep);
	trace_seq_destroy(&printer->line);
	padded_payload_free(&printer->payload);
	free(printer);
}

/* Each is a line such as '0xffffffff82a4b1c0 : "Start context switch"'. */
static void take_strings(struct tracepoints *tracepoints)
{
	char *rest = (char *)text_string(&tracepoints->strings), *line;

	while ((line = strsep(&rest, "\n"))) {
		const char *string = strstr(line, ": ");

		if (string && strlen(string + strlen(": ")) >= SHORTEST_STRING_LINE)
			tep_register_print_string(tracepoints->printer->tep, string + strlen(": "),
						  strtoull(line, NULL, 16));
	}
	text_free(&tracepoints->strings);
}

static bool fields_are_in_reach(const struct tep_format_field *field)
{
	for (; field; field = field->next) {
		if ((u32)field->offset > UINT16_MAX || (u32)field->size > UINT16_MAX ||
		    !field->name || !field->type)
			return false;
	}
	return true;
}

static bool parse(void *context)
{
	struct trace_format *format = context;
	struct tep_event *event = NULL;

	if (tep_parse_format(format->owner->printer->tep, &event, format->text, format->size,
			     format->system) ||
	    !event || !fields_are_in_reach(event->format.common_fields) ||
	    !fields_are_in_reach(event->format.fields))
		return false;
	format->parsed = event;
	return true;
}

static void parse_for_real(void *context)
{
	parse(context);
}

static bool is_modest(const char *number)
{
	return strtoull(number, NULL, number[0] == '0' && number[1] == 'x' ? 16 : 10) <=
	       WIDEST_CONVERSION;
}

/* Steps over one conversion and its arguments. Returns NULL if it could pad without limit. */
static const char *skip_conversion(const char *at, const struct tep_print_arg **arg)
{
	const char *end = at + strspn(at, "0123456789#+- .*hlLzZjt");

	for (; at < end; at++) {
		if (isdigit(*at) && !isdigit(at[-1]) && !is_modest(at))
			return NULL;
		if (*at != '*' || !*arg)
			continue;
		/* These two give the length of data, which the payload bounds. */
		if (*end != 'p' && !(*end == 's' && at[-1] == '.') &&
		    ((*arg)->type != TEP_PRINT_ATOM || !is_modest((*arg)->atom.atom)))
			return NULL;
		*arg = (*arg)->next;
	}
	if (*arg && *end != '%')
		*arg = (*arg)->next;
	return *end ? end + 1 : end;
}

static bool output_is_bounded(const struct tep_event *event)
{
	const struct tep_print_arg *arg = event->print_fmt.args;
	const char *at = event->print_fmt.format ?: "";

	/* This one takes its format from the payload. */
	if (event->flags & TEP_EVENT_FL_ISBPRINT)
		return false;
	while ((at = strchr(at, '%'))) {
		at = skip_conversion(at + 1, &arg);
		if (!at)
			return false;
	}
	return true;
}

static void offer(struct trace_format *format)
{
	struct tracepoints *tracepoints = format->owner;
	int verdict;

	format->is_offered = true;
	if (!tracepoints->printer)
		start(tracepoints);
	verdict = tracepoints->printer->rejected < REJECTIONS_MAX ?
			  contain_rehearse(parse, format) :
			  0;
	if (verdict < 0) {
		recording_fail_errno(tracepoints->rec, "cannot parse its tracepoint formats");
		return;
	}
	if (verdict)
		contain_faults(parse_for_real, format);
	if (!format->parsed) {
		tracepoints->printer->rejected++;
		format_damaged(format);
	} else if (!output_is_bounded(format->parsed)) {
		/* Only this keeps the library from using the conversions, even for a list of fields. */
		format->parsed->flags |= TEP_EVENT_FL_FAILED;
	}
}

static struct tep_event *parsed(struct trace_format *format)
{
	if (unlikely(!format->is_offered))
		offer(format);
	return format->parsed;
}

struct printing {
	struct printer *printer;
	struct tep_event *event;
	struct tep_record record;
	bool as_fields;
	const char *field;
};

static void print_contained(void *context)
{
	struct printing *job = context;
	struct trace_seq *line = &job->printer->line;

	if (job->field)
		tep_print_field_content(line, job->record.data, job->record.size,
					tep_find_any_field(job->event, job->field));
	else if (job->as_fields)
		tep_print_fields(line, job->record.data, job->record.size, job->event);
	else
		tep_print_event(job->printer->tep, line, &job->record, "%s", TEP_PRINT_INFO);
}

static void print(struct trace_format *format, const struct record *sample, bool as_fields,
		  const char *field, struct text *out)
{
	struct printing job = { .event = parsed(format), .as_fields = as_fields, .field = field };
	struct printer *printer = format->owner->printer;

	if (unlikely(format->owner->strings.n))
		take_strings(format->owner);
	trace_seq_reset(&printer->line);
	job.printer = printer;
	job.record.cpu = sample->cpu;
	job.record.size = (u16)sample->tail.raw_size;
	job.record.data = padded_payload_set(&printer->payload, sample->tail.raw, job.record.size);
	if (job.event && contain_faults(print_contained, &job))
		text_put(out, printer->line.buffer,
			 strnlen(printer->line.buffer, printer->line.len));
	else
		text_puts(out, UNREADABLE);
}

void tracepoints_use_libtraceevent(void)
{
	static const struct printer_ops ops = { print, free_printer };

	tracepoints_set_printer(&ops);
}

struct names_search {
	void (*take)(void *context, const struct trace_names *names);
	void *context;
	const char *field; /* the last that was met */
};

static void take_names(const struct names_search *search, const char *delimiter,
		       const struct tep_print_flag_sym *each)
{
	VEC(struct trace_name) names = {};

	/* A constant that the kernel has left as a word has no value that we could know. */
	for (; each; each = each->next) {
		if (each->value && each->str && (isdigit(*each->value) || *each->value == '-'))
			vec_push(&names, ((struct trace_name){ strtoull(each->value, NULL, 0),
							       each->str }));
	}
	if (search->field)
		search->take(search->context, &(struct trace_names){ search->field, delimiter,
								     delimiter, names.n, names.v });
	vec_free(&names);
}

/* NOLINTNEXTLINE(misc-no-recursion): the depth is bounded */
static void find_names(struct names_search *search, const struct tep_print_arg *arg, int depth)
{
	if (!arg || depth++ > EXPRESSION_DEPTH_MAX)
		return;
	if (arg->type == TEP_PRINT_FIELD) {
		search->field = arg->field.name;
	} else if (arg->type == TEP_PRINT_TYPE) {
		find_names(search, arg->typecast.item, depth);
	} else if (arg->type == TEP_PRINT_OP) {
		find_names(search, arg->op.left, depth);
		find_names(search, arg->op.right, depth);
	} else if (arg->type == TEP_PRINT_FLAGS) {
		find_names(search, arg->flags.field, depth);
		take_names(search, arg->flags.delim ?: "", arg->flags.flags);
	} else if (arg->type == TEP_PRINT_SYMBOL) {
		find_names(search, arg->symbol.field, depth);
		take_names(search, NULL, arg->symbol.symbols);
	} else if (arg->type == TEP_PRINT_ATOM && search->field && arg->atom.atom) {
		/* As in 'REC->state ? __print_flags(...) : "R"', where it stands for no flag. */
		search->take(search->context,
			     &(struct trace_names){ search->field, true, NULL, 1,
						    &(struct trace_name){ 0, arg->atom.atom } });
	}
}

void trace_for_each_names(const struct event *event,
			  void (*take)(void *context, const struct trace_names *names),
			  void *context)
{
	struct trace_format *format = format_of(event);
	struct names_search search = { take, context, NULL };

	if (!format || !parsed(format) || (format->parsed->flags & TEP_EVENT_FL_FAILED))
		return;
	for (const struct tep_print_arg *arg = format->parsed->print_fmt.args; arg; arg = arg->next)
		find_names(&search, arg, 0);
}
