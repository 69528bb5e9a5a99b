// SPDX-License-Identifier: GPL-2.0
#include "trace/fields.h"

#include "base/json.h"
#include "trace/formats.h"

bool text_tracepoint_name(struct text *out, const struct event *event, const char *between)
{
	const struct trace_format *format = format_of(event);

	if (format)
		text_printf(out, "%s%s%s", format->system, between, format->name);
	return format;
}

const struct trace_field *trace_fields(const struct event *event, size_t *count)
{
	const struct trace_format *format = format_of(event);

	*count = format ? format->fields.n : 0;
	return format ? format->fields.v : NULL;
}

static const struct trace_field *find_among(const struct trace_fields *fields, const char *name)
{
	vec_for_each(field, fields) {
		if (!strcmp(field->name, name))
			return field;
	}
	return NULL;
}

const struct trace_field *trace_field_find(const struct event *event, const char *name)
{
	const struct trace_format *format = format_of(event);

	return format ? find_among(&format->fields, name) ?: find_among(&format->common, name) :
			NULL;
}

const char *trace_field_bytes_in(const struct trace_field *field, const char *payload, size_t end,
				 size_t *size)
{
	size_t at, len;

	*size = 0;
	if (!field || field->offset >= end)
		return "";
	at = field->offset;
	len = field->size ?: end; /* a flexible array takes the rest */
	if (field->dynamic) {
		struct cursor c = cursor_over(payload + at, end - at, field->swapped);
		u32 place = cursor_u32(&c);

		at = (u16)place + (field->relative ? at + field->size : 0);
		len = place >> 16;
		if (at >= end)
			return "";
	}
	*size = min(len, end - at);
	if (field->kind == TRACE_FIELD_STRING)
		*size = strnlen(payload + at, *size);
	return payload + at;
}

u64 trace_field_item(const struct trace_field *field, const char *at)
{
	struct cursor c = cursor_over(at, field->item_size, field->swapped);

	switch (field->item_size) {
	case sizeof(u8):
		return field->is_signed ? (u64)(s8)cursor_u8(&c) : cursor_u8(&c);
	case sizeof(u16):
		return field->is_signed ? (u64)(s16)cursor_u16(&c) : cursor_u16(&c);
	case sizeof(u32):
		return field->is_signed ? (u64)(s32)cursor_u32(&c) : cursor_u32(&c);
	default:
		return cursor_u64(&c);
	}
}

u64 trace_field_number(const struct trace_field *field, const struct record *sample)
{
	size_t size;
	const char *at = trace_field_bytes(field, sample, &size);

	return field && size >= field->item_size ? trace_field_item(field, at) : 0;
}

static void json_trace_item(struct text *out, const char *key, const struct trace_field *field,
			    u64 value)
{
	if (field->kind == TRACE_FIELD_POINTER)
		json_address(out, key, value);
	else if (field->is_signed)
		json_s64(out, key, (s64)value);
	else
		json_u64(out, key, value);
}

void trace_field_json(struct text *out, const char *key, const struct trace_field *field,
		      const char *bytes, size_t size)
{
	if (field->kind == TRACE_FIELD_STRING) {
		json_chars(out, key, bytes, size);
	} else if (field->kind == TRACE_FIELD_ARRAY) {
		json_open(out, key, '[');
		for (size_t at = 0; at + field->item_size <= size; at += field->item_size)
			json_trace_item(out, NULL, field, trace_field_item(field, bytes + at));
		json_close(out, ']');
	} else if (size == field->item_size) {
		json_trace_item(out, key, field, trace_field_item(field, bytes));
	} else {
		json_string(out, key, NULL);
	}
}

bool trace_flag_letters(const struct event *event, const char *field,
			char letters[static TRACE_FLAG_BITS + 1])
{
	const struct trace_format *format = format_of(event);

	return print_format_flags(format ? format->text : "", field, letters);
}
