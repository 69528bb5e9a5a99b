// SPDX-License-Identifier: GPL-2.0
/* A block is as many records as fit one line, or else one record. So a line costs only its own. */
#include <linux/crc32.h>
#include <linux/nmi.h>
#include <linux/printk.h>

#include "compat.h"
#include "dump_text.h"
#include "perfx_flight.h"

#define LINE_BYTES 144 /* of a block; a multiple of 3 */
/* All of a line but its data, with room for the time and the caller that printk() puts in front. */
#define LINE_OVERHEAD 80
#define LENGTH_SIZE   sizeof(u32)

struct numbering {
	u32 id;
	unsigned int line;
	unsigned int lines;
};

void perfx_dump_text_begin(struct perfx_dump_text *text, size_t budget)
{
	text->budget = budget;
	text->vital.start = sizeof(text->vital.bytes);
	text->others.start = sizeof(text->others.bytes);
}

static size_t length_at(const struct perfx_blocks *blocks, size_t at)
{
	return at < sizeof(blocks->bytes) ? get_unaligned((const u32 *)(blocks->bytes + at)) : 0;
}

static size_t cost_of(size_t length)
{
	return DIV_ROUND_UP(length, LINE_BYTES) * LINE_OVERHEAD + DIV_ROUND_UP(length * 4, 3);
}

static size_t packed_size(const u8 *record, size_t size)
{
	size_t packed = size / sizeof(u64);

	while (size--)
		packed += !!*record++;
	return packed;
}

/* It stays within @room even if the record has changed since it was measured. */
static void pack(u8 *to, size_t room, const u8 *record, size_t size)
{
	size_t at = 0, mask = 0, i;
	u8 byte;

	memset(to, 0, room);
	for (i = 0; i < size && at < room; i++) {
		if (i % sizeof(u64) == 0)
			mask = at++;
		byte = READ_ONCE(record[i]);
		if (byte && at < room) {
			to[mask] |= BIT(i % sizeof(u64));
			to[at++] = byte;
		}
	}
}

/* The cost of a block exceeds 4/3 of the memory that it takes, so the budget bounds that too. */
bool perfx_dump_text_add(struct perfx_dump_text *text, const void *record, size_t size, bool vital)
{
	struct perfx_blocks *blocks = vital ? &text->vital : &text->others;
	const size_t packed = packed_size(record, size);
	size_t shared = length_at(blocks, blocks->start);
	size_t cost;

	if (shared + packed > LINE_BYTES)
		shared = 0;
	cost = (cost_of(shared + packed) - cost_of(shared)) * (vital ? 2 : 1);
	if (cost > text->budget)
		return false;
	text->budget -= cost;

	blocks->start -= packed + (shared ? 0 : LENGTH_SIZE);
	put_unaligned(shared + packed, (u32 *)(blocks->bytes + blocks->start));
	pack(blocks->bytes + blocks->start + LENGTH_SIZE, packed, record, size);
	return true;
}

/* The kernel's encoder is not in every version, and has had two signatures. */
static char *put_base64(char *to, const u8 *data, size_t size)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	size_t bit, byte;
	u16 pair;

	for (bit = 0; bit < size * 8; bit += 6) {
		byte = bit / 8;
		pair = data[byte] << 8 | (byte + 1 < size ? data[byte + 1] : 0);
		*to++ = digits[pair >> (10 - bit % 8) & 0x3f];
	}
	return to;
}

static void print_block(char *line, size_t room, struct numbering *numbering, const u8 *data,
			size_t length)
{
	const unsigned int parts = DIV_ROUND_UP(length, LINE_BYTES);
	unsigned int part;
	char *end;

	for (part = 0; part < parts; part++, data += LINE_BYTES, length -= LINE_BYTES) {
		end = line + scnprintf(line, room - LINE_BYTES * 4 / 3, "%08x %u/%u %u/%u ",
				       numbering->id, ++numbering->line, numbering->lines, part + 1,
				       parts);
		end = put_base64(end, data, min_t(size_t, length, LINE_BYTES));
		pr_crit(PERFX_LOG_MARK " %.*s %08x\n", (int)(end - line), line,
			~crc32_le(~0, line, end - line));
		touch_nmi_watchdog();
	}
}

void perfx_dump_text_print(struct perfx_dump_text *text, u32 id)
{
	const struct perfx_blocks *const order[] = { &text->vital, &text->others, &text->vital };
	struct numbering numbering = { .id = id };
	size_t at, length, i;

	for (i = 0; i < ARRAY_SIZE(order); i++) {
		for (at = order[i]->start; (length = length_at(order[i], at));
		     at += LENGTH_SIZE + length)
			numbering.lines += DIV_ROUND_UP(length, LINE_BYTES);
	}
	for (i = 0; i < ARRAY_SIZE(order); i++) {
		for (at = order[i]->start; (length = length_at(order[i], at));
		     at += LENGTH_SIZE + length)
			print_block(text->line, sizeof(text->line), &numbering,
				    order[i]->bytes + at + LENGTH_SIZE, length);
	}
}
