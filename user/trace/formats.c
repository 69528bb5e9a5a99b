// SPDX-License-Identifier: GPL-2.0
/* From the text of a format to its fields. */
#include "trace/formats.h"

#include "trace/declarations.h"

static bool is_word_size(unsigned int size)
{
	return size == sizeof(u8) || size == sizeof(u16) || size == sizeof(u32) ||
	       size == sizeof(u64);
}

/* The kernel keeps many addresses in an unsigned long, and only their conversion tells. */
static enum trace_field_kind kind_of(const struct declaration *field,
				     const struct interner *pointers)
{
	const bool is_pointer = strchr(field->type, '*');

	if (!field->is_array && !field->is_dynamic && is_word_size(field->size))
		return is_pointer || intern_find(pointers, field->name, strlen(field->name)) !=
					       NOT_INTERNED ?
			       TRACE_FIELD_POINTER :
			       TRACE_FIELD_NUMBER;
	if (strstr(field->type, "char") && !strstr(field->type, "unsigned") && !is_pointer)
		return TRACE_FIELD_STRING;
	return TRACE_FIELD_ARRAY;
}

static u8 item_size_of(const struct declaration *array, int long_size)
{
	const struct {
		const char *word;
		int size;
	} types[] = {
		{ "*", long_size }, { "long long", 8 }, { "long", long_size },
		{ "64", 8 },	    { "32", 4 },	{ "16", 2 },
		{ "8", 1 },	    { "short", 2 },	{ "int", 4 },
	};

	if (array->count)
		return is_word_size(array->size / array->count) ? array->size / array->count : 1;
	for (size_t i = 0; i < ARRAY_SIZE(types) && !strstr(array->type, "struct"); i++) {
		if (strstr(array->type, types[i].word))
			return types[i].size;
	}
	return 1;
}

static void add_field(struct trace_format *format, const struct declaration *from,
		      const struct interner *pointers)
{
	struct trace_fields *list = from->is_common ? &format->common : &format->fields;
	struct tracepoints *tracepoints = format->owner;
	struct trace_field *field = vec_add(list);

	field->name = arena_strdup(&tracepoints->arena, from->name);
	field->kind = kind_of(from, pointers);
	field->offset = from->offset;
	field->size = from->size;
	field->item_size = field->kind < TRACE_FIELD_STRING ?
				   from->size :
				   item_size_of(from, tracepoints->long_size);
	field->is_signed = from->is_signed;
	field->dynamic = from->is_dynamic;
	field->relative = from->is_relative;
	field->swapped = tracepoints->swapped;
}

static void load(struct trace_format *format)
{
	struct declarations declarations = declarations_read(format->text, format->size);
	struct interner pointers = {};

	format->tried = true;
	format->is_usable = declarations.n && !declarations.is_damaged;
	if (format->is_usable) {
		print_format_pointers(format->text, &pointers);
		vec_for_each(field, &declarations)
			add_field(format, field, &pointers);
	} else {
		format_damaged(format);
	}
	interner_free(&pointers);
	declarations_free(&declarations);
}

struct trace_format *format_of(const struct event *event)
{
	struct trace_format *format = (struct trace_format *)event->trace_format;

	if (format && !format->tried)
		load(format);
	return format && format->is_usable ? format : NULL;
}
