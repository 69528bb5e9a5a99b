// SPDX-License-Identifier: GPL-2.0
/* The container in which perf stores copies of tracefs files. */
#include <limits.h>

#include "trace/formats.h"

#define TRACING_MAGIC	     "\027\010\104tracing"
#define SHORTEST_STRING_LINE 4 /* the library looks this far back from a string's end */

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
	bool big_endian;
	int long_size;

	expect(c, TRACING_MAGIC, strlen(TRACING_MAGIC));
	cursor_string(c); /* the version */
	big_endian = cursor_u8(c);
	c->swapped = big_endian != tep_is_bigendian();
	long_size = cursor_u8(c);
	tep_set_page_size(tracepoints->tep, (int)cursor_u32(c));
	expect(c, "header_page", sizeof("header_page"));
	long_size = kernel_long_size(take_block(c, cursor_u64(c)), long_size);
	expect(c, "header_event", sizeof("header_event"));
	take_block(c, cursor_u64(c));

	tracepoints->swapped = c->swapped;
	tep_set_long_size(tracepoints->tep, long_size);
	tep_set_file_bigendian(tracepoints->tep, big_endian ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	tep_set_local_bigendian(tracepoints->tep, tep_is_bigendian());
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

/*
 * Lines such as '0xffffffff82a4b1c0 : "Start context switch"' name the kernel's constant strings.
 */
static void add_strings(struct tracepoints *tracepoints, struct block block)
{
	char *text = xstrndup(block.data, block.size), *rest = text, *line;

	while ((line = strsep(&rest, "\n"))) {
		const char *string = strstr(line, ": ");

		if (string && strlen(string + strlen(": ")) >= SHORTEST_STRING_LINE)
			tep_register_print_string(tracepoints->tep, string + strlen(": "),
						  strtoull(line, NULL, 16));
	}
	free(text);
}

bool tracing_data_read(struct tracepoints *tracepoints, const void *data, size_t size)
{
	struct cursor c = cursor_over(data, size, false);
	bool intact;

	read_preamble(tracepoints, &c);
	intact = read_system(tracepoints, &c, "ftrace");
	for (u32 systems = cursor_u32(&c); systems && !c.failed; systems--)
		intact &= read_system(tracepoints, &c, cursor_string(&c) ?: "");
	take_block(&c, cursor_u32(&c)); /* kallsyms, which perf does not use either */
	add_strings(tracepoints, take_block(&c, cursor_u32(&c)));
	return intact && !c.failed;
}
