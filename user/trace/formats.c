// SPDX-License-Identifier: GPL-2.0
/* Parsing one format, and deciding how far to trust it. */
#include "trace/formats.h"

#include <ctype.h>

#define WIDEST_CONVERSION 4096
/* A rehearsal can take a second, so a file gets only so many that fail. */
#define REJECTIONS_MAX 4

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

	if (tep_parse_format(format->owner->tep, &event, format->text, format->size,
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

static bool is_word_size(unsigned int size)
{
	return size == sizeof(u8) || size == sizeof(u16) || size == sizeof(u32) ||
	       size == sizeof(u64);
}

static bool is_field(const struct tep_print_arg *arg, const char *name)
{
	while (arg && arg->type == TEP_PRINT_TYPE)
		arg = arg->typecast.item;
	return arg && arg->type == TEP_PRINT_FIELD && arg->field.name &&
	       !strcmp(arg->field.name, name);
}

/* The kernel keeps many addresses in an unsigned long, and only their conversion tells. */
static bool is_printed_as_pointer(const struct tep_event *event, const char *name)
{
	const struct tep_print_arg *arg = event->print_fmt.args;
	const char *at = event->flags & TEP_EVENT_FL_FAILED ? NULL : event->print_fmt.format;

	while (at && (at = strchr(at, '%'))) {
		if (at[1] == 'p' && is_field(arg, name))
			return true;
		at = skip_conversion(at + 1, &arg);
	}
	return false;
}

static enum trace_field_kind kind_of(const struct tep_event *event,
				     const struct tep_format_field *field)
{
	if (!(field->flags & TEP_FIELD_IS_ARRAY) && is_word_size(field->size))
		return (field->flags & TEP_FIELD_IS_POINTER) ||
				       is_printed_as_pointer(event, field->name) ?
			       TRACE_FIELD_POINTER :
			       TRACE_FIELD_NUMBER;
	/* The library also takes arrays of u8 for strings. */
	if (strstr(field->type, "char") && !strstr(field->type, "unsigned") &&
	    !(field->flags & TEP_FIELD_IS_POINTER))
		return TRACE_FIELD_STRING;
	return TRACE_FIELD_ARRAY;
}

static void list_fields(const struct trace_format *format, const struct tep_format_field *from,
			struct trace_fields *to)
{
	for (; from; from = from->next) {
		struct trace_field *field = vec_add(to);

		field->name = from->name;
		field->kind = kind_of(format->parsed, from);
		field->offset = from->offset;
		field->size = from->size;
		field->item_size = is_word_size(from->elementsize) ? from->elementsize : 1;
		if (field->kind < TRACE_FIELD_STRING)
			field->item_size = from->size;
		field->is_signed = from->flags & TEP_FIELD_IS_SIGNED;
		field->dynamic =
			field->kind >= TRACE_FIELD_STRING && (from->flags & TEP_FIELD_IS_DYNAMIC);
		field->relative = from->flags & TEP_FIELD_IS_RELATIVE;
		field->swapped = format->owner->swapped;
	}
}

static void load(struct trace_format *format)
{
	struct tracepoints *tracepoints = format->owner;
	int verdict;

	format->tried = true;
	/*
	 * perf's text for some events depends on the plugins that are installed, so ours does too.
	 */
	if (!tracepoints->plugins_loaded)
		tracepoints->plugins = tep_load_plugins(tracepoints->tep);
	tracepoints->plugins_loaded = true;
	verdict = tracepoints->rejected < REJECTIONS_MAX ? contain_rehearse(parse, format) : 0;
	if (verdict < 0) {
		recording_fail_errno(tracepoints->rec, "cannot parse its tracepoint formats");
		return;
	}
	if (verdict)
		contain_faults(parse_for_real, format);
	if (!format->parsed) {
		tracepoints->rejected++;
		tracepoints_damaged(tracepoints, "the format of %s:%s cannot be parsed",
				    format->system, format->name);
		return;
	}
	/*
	 * Only this flag keeps the library from using the conversions, even for a list of fields.
	 */
	if (!output_is_bounded(format->parsed))
		format->parsed->flags |= TEP_EVENT_FL_FAILED;
	list_fields(format, format->parsed->format.fields, &format->fields);
	list_fields(format, format->parsed->format.common_fields, &format->common);
}

struct trace_format *format_of(const struct event *event)
{
	struct trace_format *format = (struct trace_format *)event->trace_format;

	if (format && !format->tried)
		load(format);
	return format && format->parsed ? format : NULL;
}
