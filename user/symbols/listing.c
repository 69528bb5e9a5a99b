// SPDX-License-Identifier: GPL-2.0
#include "symbols/listing.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Each digit's value plus one. */
static const u8 hex_digits[256] = {
	['0'] = 1,  ['1'] = 2,	['2'] = 3,  ['3'] = 4,	['4'] = 5,  ['5'] = 6,
	['6'] = 7,  ['7'] = 8,	['8'] = 9,  ['9'] = 10, ['a'] = 11, ['b'] = 12,
	['c'] = 13, ['d'] = 14, ['e'] = 15, ['f'] = 16, ['A'] = 11, ['B'] = 12,
	['C'] = 13, ['D'] = 14, ['E'] = 15, ['F'] = 16,
};

void listing_trim_blanks(struct listing *line)
{
	while (line->end > line->at && is_blank(line->end[-1]))
		*--line->end = '\0';
}

struct listing listing_of(struct text *text)
{
	const char *start = text_string(text);

	return (struct listing){
		text->v + (starts_with(start, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0),
		text->v + text->n,
	};
}

bool listing_take_line(struct listing *rest, struct listing *line)
{
	if (rest->at >= rest->end)
		return false;
	line->at = rest->at;
	line->end = memchr(rest->at, '\n', rest->end - rest->at) ?: rest->end;
	rest->at = line->end + (line->end < rest->end);
	while (line->end > line->at && line->end[-1] == '\r')
		line->end--;
	*line->end = '\0';
	listing_skip_blanks(line);
	return true;
}

bool listing_take_hex(struct listing *line, u64 *number)
{
	char *first = line->at, *at;
	u64 value = 0, lost = 0;
	u8 digit;

	if (first[0] == '0' && (first[1] == 'x' || first[1] == 'X'))
		first += 2;
	for (at = first; (digit = hex_digits[(u8)*at]); at++) {
		lost |= value >> 60;
		value = value << 4 | (digit - 1);
	}
	if (at == first || lost || !is_blank(*at))
		return false;
	*number = value;
	line->at = at;
	listing_skip_blanks(line);
	return true;
}
