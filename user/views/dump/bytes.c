// SPDX-License-Identifier: GPL-2.0
/* Two thirds of a dump are these lines, so each is made from a table and one vector operation. */
#include "views/dump/parts.h"

#define BYTES_PER_LINE 16
#define OFFSET_AT      3
#define HEX_AT	       9
#define HEX_WIDTH      3
#define CHARACTERS_AT  (HEX_AT + BYTES_PER_LINE * HEX_WIDTH + 2)
#define LINE_SIZE      (CHARACTERS_AT + BYTES_PER_LINE + 1)

typedef u8 line_bytes __attribute__((__vector_size__(BYTES_PER_LINE)));

#define CELLS(high)                                                                             \
	" " high "0  " high "1  " high "2  " high "3  " high "4  " high "5  " high "6  " high   \
	"7  " high "8  " high "9  " high "a  " high "b  " high "c  " high "d  " high "e  " high \
	"f "

/* " xx " for each byte. The next cell overwrites the last space. */
#define CELL_SIZE 4
static const char cells[] = CELLS("0") CELLS("1") CELLS("2") CELLS("3") CELLS("4") CELLS("5")
	CELLS("6") CELLS("7") CELLS("8") CELLS("9") CELLS("a") CELLS("b") CELLS("c") CELLS("d")
		CELLS("e") CELLS("f");

static inline const char *cell_of(u8 byte)
{
	return &cells[(size_t)byte * CELL_SIZE];
}

static inline void put_line(char *at, size_t offset, const u8 *bytes)
{
	line_bytes characters, printable;

	put_literal(at, ".  0000: ");
	put_bytes(at + OFFSET_AT, cell_of(offset >> 8) + 1, 2);
	put_bytes(at + OFFSET_AT + 2, cell_of(offset) + 1, 2);
#pragma GCC unroll 16
	for (size_t i = 0; i < BYTES_PER_LINE; i++)
		put_bytes(at + HEX_AT + i * HEX_WIDTH, cell_of(bytes[i]), CELL_SIZE);
	at[CHARACTERS_AT - 1] = ' ';
	memcpy(&characters, bytes, sizeof(characters));
	printable = (line_bytes)((line_bytes)(characters - ' ') <= '~' - ' ');
	characters = (characters & printable) | ('.' & ~printable);
	put_bytes(at + CHARACTERS_AT, &characters, sizeof(characters));
	at[LINE_SIZE - 1] = '\n';
}

static inline void put_short_line(char *at, size_t offset, const u8 *bytes, size_t count)
{
	u8 padded[BYTES_PER_LINE];

	memset(padded, ' ', sizeof(padded));
	memcpy(padded, bytes, count);
	put_line(at, offset, padded);
	memset(at + HEX_AT + count * HEX_WIDTH, ' ', (BYTES_PER_LINE - count) * HEX_WIDTH);
}

void dump_bytes(struct text *out, const void *record, size_t size)
{
	char *at = text_room(out, (size / BYTES_PER_LINE + 2) * LINE_SIZE);
	const u8 *bytes = record;
	size_t offset = 0;

	at = put_literal(at, ".\n. ... raw event: size ");
	at = put_literal(put_u64(at, size, 0), " bytes\n");
	for (; offset + BYTES_PER_LINE <= size; offset += BYTES_PER_LINE, at += LINE_SIZE)
		put_line(at, offset, bytes + offset);
	/* The usual remainder gets a copy of the code with its sizes known. */
	if (size - offset == sizeof(u64))
		put_short_line(at, offset, bytes + offset, sizeof(u64));
	else if (offset < size)
		put_short_line(at, offset, bytes + offset, size - offset);
	text_end(out, put_literal(offset < size ? at + LINE_SIZE : at, "\n"));
}
