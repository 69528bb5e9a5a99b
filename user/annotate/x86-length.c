// SPDX-License-Identifier: GPL-2.0
#include "annotate/x86-length.h"

#include "base/cursor.h"

#define LENGTH_MAX   15
#define ADDRESS_SIZE 0x67
#define ESCAPE	     0x0f
#define VEX_SHORT    0xc5
#define VEX_LONG     0xc4
#define EVEX	     0x62
#define ZERO_UPPER   0x77 /* the one VEX opcode without operands */

enum opcode_map {
	MAP_IRREGULAR,
	MAP_0F,
	MAP_0F38,
	MAP_0F3A,
	MAP_HALF = 5, /* these two are for 16-bit floats */
	MAP_HALF_MORE,
};

static bool is_one_of(u8 byte, const char *set)
{
	return byte && strchr(set, byte);
}

static u8 peek(struct cursor c)
{
	return cursor_u8(&c);
}

/* After 0F, only the groups that have an operand byte and no immediate. */
static enum opcode_map take_escape(struct cursor *c)
{
	const u8 next = peek(*c);

	if (next != 0x38 && next != 0x3a)
		return is_one_of(next, "\x01\x0d\x18\x19\x1a\x1b\x1c\x1d\x1e\x1f\xae\xb9\xc7") ?
			       MAP_0F :
			       MAP_IRREGULAR;
	cursor_u8(c);
	return next == 0x38 ? MAP_0F38 : MAP_0F3A;
}

/* In 32-bit code these bytes are older instructions, unless two set bits follow. */
static enum opcode_map take_vector_prefix(struct cursor *c, u8 first, bool is_64_bit)
{
	const u8 second = cursor_u8(c), map = second & (first == EVEX ? 0x07 : 0x1f);

	if (!is_64_bit && second < 0xc0)
		return MAP_IRREGULAR;
	if (first == VEX_SHORT)
		return MAP_0F;
	cursor_bytes(c, first == EVEX ? 2 : 1);
	if (map <= MAP_0F3A || (first == EVEX && (map == MAP_HALF || map == MAP_HALF_MORE)))
		return map;
	return MAP_IRREGULAR;
}

/* The ModRM byte, and the index and displacement that it asks for. */
static void skip_operands(struct cursor *c)
{
	const u8 modrm = cursor_u8(c), mode = modrm >> 6;
	const u8 base = mode != 3 && modrm % 8 == 4 ? cursor_u8(c) % 8 : modrm % 8;

	if (mode == 1)
		cursor_u8(c);
	else if (mode == 2 || (mode == 0 && base == 5))
		cursor_u32(c);
}

u8 x86_regular_length(const u8 *code, size_t size, bool is_64_bit)
{
	struct cursor c = cursor_over(code, min_t(size_t, size, LENGTH_MAX), false);
	enum opcode_map map = MAP_IRREGULAR;
	u8 first = cursor_u8(&c), opcode;

	while (is_one_of(first, "\x26\x2e\x36\x3e\x64\x65\x66\xf0\xf2\xf3") ||
	       (is_64_bit && (first == ADDRESS_SIZE || first >> 4 == 4)))
		first = cursor_u8(&c);
	if (first == ESCAPE)
		map = take_escape(&c);
	else if (first == VEX_SHORT || first == VEX_LONG || first == EVEX)
		map = take_vector_prefix(&c, first, is_64_bit);
	if (map == MAP_IRREGULAR)
		return 0;
	opcode = cursor_u8(&c);
	if (map != MAP_0F || opcode != ZERO_UPPER)
		skip_operands(&c);
	if (map == MAP_0F3A ||
	    (map == MAP_0F && is_one_of(opcode, "\x70\x71\x72\x73\xc2\xc4\xc5\xc6")))
		cursor_u8(&c);
	return c.failed ? 0 : c.at;
}
