// SPDX-License-Identifier: GPL-2.0
/* The bytes of records and features. */
#include <limits.h>
#include <unistd.h>

#include "format/write.h"
#include "uapi/perfx_flight.h"

#define FEATURE_STRING_ALIGN 64

void emit_u32(struct text *out, u32 value)
{
	text_put(out, &value, sizeof(value));
}

void emit_u64(struct text *out, u64 value)
{
	text_put(out, &value, sizeof(value));
}

static void emit_padded(struct text *out, const void *data, size_t size, size_t padded_size)
{
	text_put(out, data, size);
	text_repeat(out, '\0', (int)(padded_size - size));
}

void emit_string(struct text *out, const char *string)
{
	size_t len = strlen(string), size = ALIGN(len + 1, FEATURE_STRING_ALIGN);

	emit_u32(out, size);
	emit_padded(out, string, len, size);
}

void emit_attr(struct text *out, const struct write_event *event, u32 have, u32 size)
{
	size_t start = out->n;

	emit_padded(out, event->attr, min(have, size), size);
	memcpy(out->v + start + offsetof(struct perf_event_attr, size), &size, sizeof(size));
}

void emit_event_desc(struct text *out, const struct write_plan *plan)
{
	emit_u32(out, plan->nr_events);
	emit_u32(out, plan->attr_size);
	for (size_t i = 0; i < plan->nr_events; i++) {
		const struct write_event *event = &plan->events[i];

		emit_attr(out, event, plan->attr_size, plan->attr_size);
		emit_u32(out, event->nr_ids);
		emit_string(out, event->name ?: "");
		text_put(out, event->ids, event->nr_ids * sizeof(u64));
	}
}

void emit_build_id(struct text *out, u16 cpumode, const u8 *id, size_t size, const char *path)
{
	size_t len = strnlen(path, PATH_MAX - 1), padded = ALIGN(len + 1, FEATURE_STRING_ALIGN);
	struct build_id_record entry = {
		.header.misc = cpumode | RECORD_MISC_BUILD_ID_SIZE,
		.header.size = sizeof(entry) + padded,
		.pid = HOST_KERNEL_PID,
		.size = size,
	};

	memcpy(entry.id, id, size);
	text_put(out, &entry, sizeof(entry));
	emit_padded(out, path, len, padded);
}

void emit_block(struct text *out, const char *text)
{
	emit_u64(out, strlen(text));
	text_puts(out, text);
}

void emit_tracing_start(struct text *out, const char *header_page, const char *header_event)
{
	text_put(out, PERFX_TRACING_MAGIC, sizeof(PERFX_TRACING_MAGIC));
	text_putc(out, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
	text_putc(out, sizeof(long));
	emit_u32(out, getpagesize());
	text_put(out, "header_page", sizeof("header_page"));
	emit_block(out, header_page);
	text_put(out, "header_event", sizeof("header_event"));
	emit_block(out, header_event);
}

void emit_tracing_end(struct text *out, const char *strings)
{
	emit_u32(out, 0); /* kallsyms: readers use the kernel's map instead */
	emit_u32(out, strlen(strings));
	text_puts(out, strings);
	emit_u64(out, 0); /* saved command lines: readers use COMM records instead */
}

void write_features_free(struct write_features *features)
{
	for (size_t i = 0; i < FEATURE_BITS; i++)
		text_free(&features->body[i]);
}

static void emit_trailer(struct text *out, const struct write_trailer *trailer)
{
	u64 fields = trailer->attr->sample_id_all ? trailer->attr->sample_type : 0;

	if (fields & PERF_SAMPLE_TID) {
		emit_u32(out, trailer->pid);
		emit_u32(out, trailer->tid);
	}
	if (fields & PERF_SAMPLE_TIME)
		emit_u64(out, trailer->time);
	if (fields & PERF_SAMPLE_ID)
		emit_u64(out, trailer->id);
	if (fields & PERF_SAMPLE_STREAM_ID)
		emit_u64(out, trailer->id);
	if (fields & PERF_SAMPLE_CPU) {
		emit_u32(out, trailer->cpu);
		emit_u32(out, 0);
	}
	if (fields & PERF_SAMPLE_IDENTIFIER)
		emit_u64(out, trailer->id);
}

void emit_record(struct text *out, const void *fixed, size_t size, const char *name,
		 const struct write_trailer *trailer)
{
	size_t start = out->n;
	u16 total;

	text_put(out, fixed, size);
	if (name) {
		size_t len = strnlen(name, PATH_MAX - 1);

		emit_padded(out, name, len, ALIGN(len + 1, sizeof(u64)));
	}
	if (trailer)
		emit_trailer(out, trailer);
	total = out->n - start;
	memcpy(out->v + start + offsetof(struct perf_event_header, size), &total, sizeof(total));
}
