// SPDX-License-Identifier: GPL-2.0
/* The input is read as a jitdump, whole and as it grows. Every function must then be found again. */
#include "drive.h"
#include "symbols/jit/jitdump.h"

static void look_up_all(const struct jitdump *dump, size_t size)
{
	vec_for_each(code, &dump->codes) {
		u64 last = code->offset + code->size - 1;
		struct jit_frames frames = jitdump_frames_at(dump, last);
		const char *file;
		u32 line;

		file = jitdump_line_at(dump, last, &line);
		if (last >= size || jitdump_code_at(dump, last) != code ||
		    strlen(code->name) >= size || (file && strlen(file) >= size))
			abort();
		if (frames.size)
			free(xmemdup(frames.data, frames.size));
	}
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct jitdump whole = {}, first = {}, rest = {};

	jitdump_parse(&whole, data, size);
	look_up_all(&whole, size);
	jitdump_parse(&first, data, size / 2);
	rest.header = first.header;
	jitdump_parse(&rest, data + first.used, size - first.used);
	look_up_all(&rest, size - first.used);
	if (first.events.n + rest.events.n != whole.events.n)
		abort();
	jitdump_free(&whole);
	jitdump_free(&first);
	jitdump_free(&rest);
	return 0;
}
