// SPDX-License-Identifier: GPL-2.0
/* The container in which perf stores copies of tracefs files. */
#include <limits.h>

#include "trace/formats.h"

#define TRACING_MAGIC "\027\010\104tracing"

struct block {
	const char *data;
	size_t size;
};

static void expect(struct cursor *c, const char *bytes, size_t size)
{
	const void *found = cursor_bytes(c, size);

	if (found && memcmp(found, bytes, size) != 0)
		c->failed = true;
}

static struct block take_block(struct cursor *c, u64 size)
{
	const char *data = cursor_bytes(c, size);

	return (struct block){ data ?: "", data ? size : 0 };
}

/*
 * A 32-bit perf may record a 64-bit kernel; the ring's commit field is as wide as the kernel's
 * long.
 */
static int kernel_long_size(struct block page_format, int fallback)
{
	char *text = xstrndup(page_format.data, page_format.size);
	const char *field = strstr(text, " commit;");
	const char *size = field ? strstr(field, "size:") : NULL;
	long bytes = size ? strtol(size + strlen("size:"), NULL, 10) : fallback;

	free(text);
	return bytes == sizeof(u32) ? sizeof(u32) : sizeof(u64);
}

static void read_preamble(struct tracepoints *tracepoints, struct cursor *c)
{
	int long_size;

	expect(c, TRACING_MAGIC, strlen(TRACING_MAGIC));
	cursor_string(c); /* the version */
	c->swapped = !!cursor_u8(c) != (BYTE_ORDER == BIG_ENDIAN);
	long_size = cursor_u8(c);
	tracepoints->page_size = (int)cursor_u32(c);
	expect(c, "header_page", sizeof("header_page"));
	tracepoints->long_size = kernel_long_size(take_block(c, cursor_u64(c)), long_size);
	expect(c, "header_event", sizeof("header_event"));
	take_block(c, cursor_u64(c));
	tracepoints->swapped = c->swapped;
}

/* A format starts with "name: sched_switch\nID: 316\n". */
static bool add_format(struct tracepoints *tracepoints, const char *system, struct block block)
{
	const char *text = arena_copy(&tracepoints->arena, block.data, block.size);
	const char *name, *name_end = strchr(text, '\n');
	struct trace_format *format;
	u64 id;

	if (!starts_with(text, "name:") || !name_end || !starts_with(name_end, "\nID:"))
		return false;
	id = strtoull(name_end + strlen("\nID:"), NULL, 0);
	if (table_get(&tracepoints->formats, id))
		return true;
	name = text + strlen("name:");
	name += strspn(name, " \t");
	format = arena_alloc(&tracepoints->arena, sizeof(*format));
	format->owner = tracepoints;
	format->system = system;
	format->name = arena_copy(&tracepoints->arena, name, name_end - name);
	format->text = text;
	format->size = block.size;
	table_put(&tracepoints->formats, id, format);
	return true;
}

static bool read_system(struct tracepoints *tracepoints, struct cursor *c, const char *name)
{
	/* It goes into the name of each event, so a long one would be multiplied. */
	const char *system = arena_copy(&tracepoints->arena, name, strnlen(name, NAME_MAX));
	bool intact = true;

	for (u32 count = cursor_u32(c); count && !c->failed; count--) {
		struct block block = take_block(c, cursor_u64(c));

		intact &= !c->failed && add_format(tracepoints, system, block);
	}
	return intact;
}

bool tracing_data_read(struct tracepoints *tracepoints, const void *data, size_t size)
{
	struct cursor c = cursor_over(data, size, false);
	struct block strings;
	bool intact;

	read_preamble(tracepoints, &c);
	intact = read_system(tracepoints, &c, "ftrace");
	for (u32 systems = cursor_u32(&c); systems && !c.failed; systems--)
		intact &= read_system(tracepoints, &c, cursor_string(&c) ?: "");
	take_block(&c, cursor_u32(&c)); /* kallsyms, which perf does not use either */
	strings = take_block(&c, cursor_u32(&c));
	text_put(&tracepoints->strings, strings.data, strnlen(strings.data, strings.size));
	text_putc(&tracepoints->strings, '\n');
	return intact && !c.failed;
}
