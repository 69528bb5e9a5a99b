/* SPDX-License-Identifier: GPL-2.0 */
/* The fields of a tracepoint's payload. What lies outside a payload reads as zero, or as empty. */
#ifndef PERFX_TRACE_FIELDS_H
#define PERFX_TRACE_FIELDS_H

#include "base/text.h"
#include "format/decode.h"
#include "trace/print-format.h"

enum trace_field_kind {
	TRACE_FIELD_NUMBER,
	TRACE_FIELD_POINTER,
	TRACE_FIELD_STRING,
	TRACE_FIELD_ARRAY,
};

struct trace_field {
	const char *name;
	enum trace_field_kind kind;
	u16 offset, size;
	u8 item_size; /* 1, 2, 4 or 8 */
	bool is_signed, swapped;
	bool dynamic; /* it holds the place and length of its data */
	bool relative; /* and that place counts from the field's end */
};

/* Appends its system and its name, with @between. Returns false if it has no format. */
bool text_tracepoint_name(struct text *out, const struct event *event, const char *between);
/* The event's own fields, without the common ones. They last as long as the tracepoints. */
const struct trace_field *trace_fields(const struct event *event, size_t *count);
/* A common field too. NULL if there is none. The functions below accept that. */
const struct trace_field *trace_field_find(const struct event *event, const char *name);

/* A string's bytes stop before its NUL, which it need not have. */
const char *trace_field_bytes_in(const struct trace_field *field, const char *payload, size_t end,
				 size_t *size);

static inline const char *trace_field_bytes(const struct trace_field *field,
					    const struct record *sample, size_t *size)
{
	return trace_field_bytes_in(field, (const char *)sample->tail.raw, sample->tail.raw_size,
				    size);
}

/* The item at @at, which lies within those bytes; sign-extended if it is signed. */
u64 trace_field_item(const struct trace_field *field, const char *at);
u64 trace_field_number(const struct trace_field *field, const struct record *sample);

/* Appends what trace_field_bytes() gave as a member of a JSON object. */
void trace_field_json(struct text *out, const char *key, const struct trace_field *field,
		      const char *bytes, size_t size);

/*
 * The first letter of the name that the print format gives to each bit of a field, as a string that
 * starts with bit 0. Returns false if the field is not printed as flags.
 */
bool trace_flag_letters(const struct event *event, const char *field,
			char letters[static TRACE_FLAG_BITS + 1]);

#endif
