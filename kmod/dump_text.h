/* SPDX-License-Identifier: GPL-2.0 */
/* The lines of a dump, as perfx_flight.h lays them out. Any context. */
#ifndef PERFX_DUMP_TEXT_H
#define PERFX_DUMP_TEXT_H

#include <linux/sizes.h>
#include <linux/types.h>

#define PERFX_MAX_DUMP SZ_1M

/* Blocks of packed records, each behind its length. They are filled in from the end. */
struct perfx_blocks {
	size_t start;
	u8 bytes[PERFX_MAX_DUMP * 3 / 4];
};

struct perfx_dump_text {
	size_t budget; /* the bytes of log that are left */
	/* Printed before the others and again after them, since any line may be lost. */
	struct perfx_blocks vital;
	struct perfx_blocks others;
	char line[256];
};

/* @budget is at most PERFX_MAX_DUMP. */
void perfx_dump_text_begin(struct perfx_dump_text *text, size_t budget);
/* Puts a record ahead of those added so far. Returns false if it is beyond the budget. */
bool perfx_dump_text_add(struct perfx_dump_text *text, const void *record, size_t size, bool vital);
void perfx_dump_text_print(struct perfx_dump_text *text, u32 id);

#endif /* PERFX_DUMP_TEXT_H */
