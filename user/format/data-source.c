// SPDX-License-Identifier: GPL-2.0
#include "format/data-source.h"

#include <linux/perf_event.h>

#define PART(source, name, bits) ((source) >> PERF_MEM_##name##_SHIFT & (BIT_ULL(bits) - 1))

#define SNOOP_BITS 5

/* Appends the names of the bits that are set; a NULL name hides its bit. */
static bool alternatives(struct text *out, u64 bits, const char *const *names, size_t count)
{
	bool any = false;

	for (size_t i = 0; i < count; i++) {
		if (!(bits & BIT_ULL(i)) || !names[i])
			continue;
		text_puts(out, any ? " or " : "");
		text_puts(out, names[i]);
		any = true;
	}
	return any;
}

static void operation(struct text *out, u64 source)
{
	static const char *const names[] = { "N/A", "LOAD", "STORE", "PFETCH", "EXEC" };
	u64 bits = PART(source, OP, ARRAY_SIZE(names));

	text_puts(out, bits ? names[__builtin_ctzll(bits)] : "No");
}

static void numbered_level(struct text *out, u64 source)
{
	static const char *const names[16] = {
		[1] = "L1",	  "L2",	 "L3",	"L4",	     "L2 MHB",	"Memory-side Cache",
		[8] = "Uncached", "CXL", "I/O", "Any cache", "LFB/MAB", "RAM",
		"PMEM",
	};
	static const char *const hops[8] = {
		[1] = "core, same node ",
		"node, same socket ",
		"socket, same board ",
		"board ",
	};
	u64 number = PART(source, LVLNUM, 4);

	text_puts(out, PART(source, REMOTE, 1) ? "Remote " : "");
	text_puts(out, hops[PART(source, HOPS, 3)] ?: "");
	if (names[number])
		text_puts(out, names[number]);
	else
		text_printf(out, "Unknown level %llu", number);
}

static void level(struct text *out, u64 source)
{
	static const char *const names[] = {
		[3] = "L1",
		"LFB/MAB",
		"L2",
		"L3",
		"Local RAM",
		"Remote RAM (1 hop)",
		"Remote RAM (2 hops)",
		"Remote Cache (1 hop)",
		"Remote Cache (2 hops)",
		"I/O",
		"Uncached",
	};
	u64 bits = PART(source, LVL, ARRAY_SIZE(names)), number = PART(source, LVLNUM, 4);

	if (number && number != PERF_MEM_LVLNUM_NA) {
		numbered_level(out, source);
	} else if (!alternatives(out, bits, names, ARRAY_SIZE(names))) {
		text_puts(out, "N/A");
		return;
	}
	text_putc(out, ' ');
	if (bits & (PERF_MEM_LVL_HIT | PERF_MEM_LVL_MISS))
		text_puts(out, bits & PERF_MEM_LVL_HIT ? "hit" : "miss");
}

static void snoop(struct text *out, u64 source)
{
	static const char *const names[] = { "N/A", "None", "Hit", "Miss", "HitM", "Fwd", "Peer" };
	u64 bits = PART(source, SNOOP, SNOOP_BITS) | PART(source, SNOOPX, 2) << SNOOP_BITS;

	if (!alternatives(out, bits, names, ARRAY_SIZE(names)))
		text_puts(out, "N/A");
}

static void translation(struct text *out, u64 source)
{
	static const char *const names[] = { "N/A", [3] = "L1", "L2", "Walker", "Fault" };
	u64 bits = PART(source, TLB, ARRAY_SIZE(names));

	if (!alternatives(out, bits, names, ARRAY_SIZE(names)))
		text_puts(out, "N/A");
	text_puts(out, bits & PERF_MEM_TLB_HIT ? " hit" : "");
	text_puts(out, bits & PERF_MEM_TLB_MISS ? " miss" : "");
}

static void lock(struct text *out, u64 source)
{
	u64 bits = PART(source, LOCK, 2);

	if (bits & PERF_MEM_LOCK_NA)
		text_puts(out, "N/A");
	else
		text_puts(out, bits ? "Yes" : "No");
}

static void blocking(struct text *out, u64 source)
{
	u64 bits = PART(source, BLK, 3);

	if (!bits || bits & PERF_MEM_BLK_NA) {
		text_puts(out, " N/A");
		return;
	}
	text_puts(out, bits & PERF_MEM_BLK_DATA ? " Data" : "");
	text_puts(out, bits & PERF_MEM_BLK_ADDR ? " Addr" : "");
}

#define BITS(name, bits) ((BIT_ULL(bits) - 1) << PERF_MEM_##name##_SHIFT)

static const struct {
	const char *label;
	void (*describe)(struct text *out, u64 source);
	u64 bits;
} parts[] = {
	[SOURCE_OPERATION] = { "|OP ", operation, BITS(OP, 5) },
	[SOURCE_LEVEL] = { "|LVL ", level,
			   BITS(LVL, 14) | BITS(LVLNUM, 4) | BITS(REMOTE, 1) | BITS(HOPS, 3) },
	[SOURCE_SNOOP] = { "|SNP ", snoop, BITS(SNOOP, SNOOP_BITS) | BITS(SNOOPX, 2) },
	[SOURCE_TRANSLATION] = { "|TLB ", translation, BITS(TLB, 7) },
	[SOURCE_LOCK] = { "|LCK ", lock, BITS(LOCK, 2) },
	[SOURCE_BLOCKING] = { "|BLK ", blocking, BITS(BLK, 3) },
};

u64 source_part_bits(u64 source, enum source_part part)
{
	return source & parts[part].bits;
}

void text_source_part(struct text *out, u64 source, enum source_part part)
{
	parts[part].describe(out, source);
}

void text_data_source(struct text *out, u64 source)
{
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		text_puts(out, parts[i].label);
		parts[i].describe(out, source);
	}
}
