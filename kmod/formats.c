// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include <linux/string.h>

#include "formats.h"

struct output {
	char *to;
	size_t room;
	size_t size;
};

static void put(struct output *out, const void *data, size_t size)
{
	if (size && out->size + size <= out->room)
		memcpy(out->to + out->size, data, size);
	out->size += size;
}

static __printf(2, 3) void print(struct output *out, const char *format, ...)
{
	const size_t left = out->room - min(out->room, out->size);
	va_list args;

	va_start(args, format);
	out->size += vsnprintf(left ? out->to + out->size : NULL, left, format, args);
	va_end(args);
}

static bool is_array(const struct perfx_driver_field *field)
{
	return field->count > 1 && field->type != PERFX_FIELD_STRING;
}

static void print_layout(struct output *out, const struct perfx_driver_field *field)
{
	const bool is_signed = field->type == PERFX_FIELD_SIGNED;

	if (field->type == PERFX_FIELD_STRING)
		print(out, "\tfield:char %s[%u]", field->name, field->count);
	else
		print(out, "\tfield:%c%u %s", is_signed ? 's' : 'u', field->size * 8, field->name);
	if (is_array(field))
		print(out, "[%u]", field->count);
	print(out, ";\toffset:%u;\tsize:%u;\tsigned:%d;\n", field->offset,
	      field->size * field->count, is_signed);
}

/* Readers load a field without its sign, so it is the conversion's length that restores it. */
static void print_conversions(struct output *out, const struct perfx_driver_field *field)
{
	static const char *const lengths[] = { [1] = "hh", [2] = "h", [4] = "", [8] = "ll" };
	static const char letters[] = {
		[PERFX_FIELD_UNSIGNED] = 'u', [PERFX_FIELD_SIGNED] = 'd', [PERFX_FIELD_HEX] = 'x'
	};
	unsigned int i;

	if (field->type == PERFX_FIELD_STRING) {
		print(out, "%s=%%s", field->name);
		return;
	}
	print(out, "%s=%s", field->name, is_array(field) ? "{" : "");
	for (i = 0; i < field->count; i++)
		print(out, "%s%s%%%s%c", i ? "," : "", field->type == PERFX_FIELD_HEX ? "0x" : "",
		      lengths[field->size], letters[field->type]);
	print(out, "%s", is_array(field) ? "}" : "");
}

static void print_arguments(struct output *out, const struct perfx_driver_field *field)
{
	unsigned int i;

	if (!is_array(field))
		print(out, ", REC->%s", field->name);
	for (i = 0; is_array(field) && i < field->count; i++)
		print(out, ", REC->%s[%u]", field->name, i);
}

size_t perfx_format_text(char *to, size_t room, const struct perfx_driver_schema *schema)
{
	struct output out = { to, room };
	unsigned int i;

	print(&out, "name: %s\nID: %u\nformat:\n%s\n", schema->name, schema->id,
	      PERFX_COMMON_FIELDS);
	for (i = 0; i < schema->nr_fields; i++)
		print_layout(&out, &schema->fields[i]);
	print(&out, "\nprint fmt: \"");
	for (i = 0; i < schema->nr_fields; i++) {
		print(&out, "%s", i ? " " : "");
		print_conversions(&out, &schema->fields[i]);
	}
	print(&out, "\"");
	for (i = 0; i < schema->nr_fields; i++)
		print_arguments(&out, &schema->fields[i]);
	print(&out, "\n");
	return out.size;
}

static void put_u32(struct output *out, u32 value)
{
	put(out, &value, sizeof(value));
}

static void put_block(struct output *out, const char *text)
{
	const u64 size = strlen(text);

	put(out, &size, sizeof(size));
	put(out, text, size);
}

/* The format of a record on the shelf, or NULL. */
static const char *format_of(const struct perfx_flight_event *event)
{
	const struct perf_event_attr *attr = (const void *)event->attr;

	if (event->header.type != PERFX_RECORD_EVENT || attr->type != PERF_TYPE_TRACEPOINT)
		return NULL;
	return event->text + strlen(event->text) + 1;
}

size_t perfx_format_tracing_data(void *to, size_t room, const struct perfx_shelf *shelf)
{
	const u8 machine[] = { IS_ENABLED(CONFIG_CPU_BIG_ENDIAN), sizeof(long) };
	const struct perfx_flight_event *event;
	struct output out = { to, room };
	u32 offset, count = 0;

	perfx_shelf_for_each(event, shelf, offset)
		count += !!format_of(event);
	if (!count)
		return 0;

	put(&out, PERFX_TRACING_MAGIC, sizeof(PERFX_TRACING_MAGIC));
	put(&out, machine, sizeof(machine));
	put_u32(&out, PAGE_SIZE);
	put(&out, "header_page", sizeof("header_page"));
	put_block(&out, PERFX_HEADER_PAGE);
	put(&out, "header_event", sizeof("header_event"));
	put_block(&out, PERFX_HEADER_EVENT);
	put_u32(&out, 0); /* ftrace's own formats */

	/* Each as a system with one event; a system may recur. */
	put_u32(&out, count);
	perfx_shelf_for_each(event, shelf, offset) {
		if (!format_of(event))
			continue;
		put(&out, event->text, strcspn(event->text, ":"));
		put(&out, "", 1);
		put_u32(&out, 1);
		put_block(&out, format_of(event));
	}
	put_u32(&out, 0); /* kallsyms */
	put_u32(&out, 0); /* constant strings */
	put_block(&out, ""); /* command lines */
	return out.size;
}
