// SPDX-License-Identifier: GPL-2.0
#include "trace/glob.h"

#include "uapi/perfx.h"

struct byte_set {
	bool has[PERFX_GLOB_ROWS];
	bool inverted;
};

/* The "]" of the class that @at opens, or NULL. One in the first place is a member. */
static const u8 *class_end(const u8 *at)
{
	const u8 *first = at + 1 + (at[1] == '!');

	return *first ? (const u8 *)strchr((const char *)first + 1, ']') : NULL;
}

static void read_class(struct byte_set *set, const u8 *at, const u8 *end)
{
	set->inverted = *at == '!';
	for (at += set->inverted; at < end;) {
		bool is_range = end - at > 2 && at[1] == '-';

		for (unsigned int byte = *at; byte <= at[is_range ? 2 : 0]; byte++)
			set->has[byte] = true;
		at += is_range ? 3 : 1;
	}
}

/* Returns what follows the item. */
static const u8 *read_item(struct byte_set *set, const u8 *at)
{
	const u8 *end = *at == '[' ? class_end(at) : NULL;

	*set = (struct byte_set){ .inverted = *at == '?' };
	if (end) {
		read_class(set, at + 1, end);
		return end + 1;
	}
	if (set->inverted)
		return at + 1;
	at += *at == '\\';
	set->has[*at] = true;
	return at + 1;
}

u32 glob_compile(const char *pattern, u64 *rows, u32 words)
{
	const u8 *at = (const u8 *)pattern;
	struct byte_set set;
	u32 items = 0;

	/* A backslash at the end escapes nothing. */
	while (*at && (*at != '\\' || at[1])) {
		if (*at == '*') {
			if (rows)
				rows[items / 64] |= BIT_ULL(items % 64);
			at++;
			continue;
		}
		at = read_item(&set, at);
		items++;
		for (size_t byte = 1; rows && byte < PERFX_GLOB_ROWS; byte++) {
			if (set.has[byte] != set.inverted)
				rows[byte * words + items / 64] |= BIT_ULL(items % 64);
		}
	}
	return items;
}
