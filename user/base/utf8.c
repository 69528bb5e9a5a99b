// SPDX-License-Identifier: GPL-2.0
#include "base/utf8.h"

size_t utf8_length(const u8 *at, size_t left)
{
	static const u32 smallest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	size_t len = __builtin_clz(~((u32)*at << 24));
	u32 code;

	if (len < 2 || len > 4 || len > left)
		return 0;
	code = *at & (0x7f >> len);
	for (size_t i = 1; i < len; i++) {
		if ((at[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (at[i] & 0x3f);
	}
	if (code < smallest[len] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
		return 0;
	return len;
}

void text_put_utf8(struct text *out, const char *string)
{
	const u8 *at = (const u8 *)string, *end = at + strlen(string);

	while (at < end) {
		size_t len = *at < 0x80 ? 1 : utf8_length(at, end - at);

		if (len)
			text_put(out, at, len);
		else
			text_puts(out, "\xef\xbf\xbd");
		at += len ?: 1;
	}
}
