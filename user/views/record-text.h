/* SPDX-License-Identifier: GPL-2.0 */
/* perf's words for records other than samples. A record must be whole and in host byte order. */
#ifndef PERFX_VIEWS_RECORD_TEXT_H
#define PERFX_VIEWS_RECORD_TEXT_H

#include "base/cursor.h"
#include "base/text.h"
#include "format/record.h"

/*
 * The whole line of "script --show-*-events", from "PERF_RECORD_" to the newline. @symbol matters
 * for TEXT_POKE only: the patched place as "name+0x10", or NULL.
 */
void record_text(struct text *out, const struct perf_event_header *record, const char *symbol);
/* The part of that line after the type's name. */
void record_details(struct text *out, const struct perf_event_header *record, const char *symbol);

/* As "%#llx". Needs PUT_NUMBER_MAX bytes of room. */
static inline char *put_alt_hex(char *at, u64 value)
{
	return put_hex(value ? put_literal(at, "0x") : at, value, 0);
}

/* What follows the record's header. */
static inline struct cursor record_body(const struct perf_event_header *record)
{
	return cursor_over(record + 1, record->size - sizeof(*record), false);
}

/* Appends the string at the cursor, which the end of the data may cut short, and a newline. */
void text_rest_line(struct text *out, struct cursor *body);
/* Appends a mapping's permissions, as "r-xp". */
void text_permissions(struct text *out, u32 prot, u32 flags);
/* Appends two hex digits for each byte. */
void text_hex_bytes(struct text *out, const u8 *bytes, size_t size);

#endif
