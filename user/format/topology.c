// SPDX-License-Identifier: GPL-2.0
#include "format/topology.h"

#include "format/features.h"

#define STRING_PADDING	 64
#define CACHE_LINE_USUAL 64

/* Steps over a counted list of strings, and returns the room that it takes as perf pads it. */
static u64 skip_list(struct cursor *c)
{
	u64 size = sizeof(u32);

	for (u32 left = cursor_u32(c); left && !c->failed; left--)
		size += sizeof(u32) + ALIGN(strlen(feature_string(c)) + 1, STRING_PADDING);
	return size;
}

/* They follow the lists of sockets and threads. In a pipe, up to 7 bytes of padding may instead. */
struct cursor topology_cores(const struct recording *rec)
{
	struct cursor c = feature_cursor(rec, FEATURE_CPU_TOPOLOGY);
	u64 lists = skip_list(&c);

	lists += skip_list(&c);
	c.failed |= c.size < lists + 2 * sizeof(u32);
	return c;
}

void topology_take(struct recording *rec)
{
	struct cursor c = topology_cores(rec);

	rec->sockets.n = 0;
	while (rec->sockets.n < rec->cpus_available) {
		s32 socket;

		cursor_u32(&c);
		socket = (s32)cursor_u32(&c);
		if (c.failed)
			break;
		vec_push(&rec->sockets, socket);
	}
}

u32 recorded_cache_line(const struct recording *rec)
{
	struct cursor c = feature_cursor(rec, FEATURE_CACHE);
	u32 size;

	cursor_array(&c, 3, sizeof(u32)); /* the version, the count, and the first cache's level */
	size = cursor_u32(&c);
	return __builtin_popcount(size) == 1 ? size : CACHE_LINE_USUAL;
}
