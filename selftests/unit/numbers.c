// SPDX-License-Identifier: GPL-2.0
/* Numbers that are formatted by hand, against printf(), around every change in their length. */
#include "base/text.h"
#include "unit.h"

static void expect_text(char *(*put)(char *at, u64 value, int width), const char *format, u64 value,
			int width)
{
	char ours[64] = "", theirs[64] = "";
	int length = snprintf(theirs, sizeof(theirs), format, width, value);

	EXPECT(put(ours, value, width) == ours + length && !memcmp(ours, theirs, length));
	EXPECT(!ours[abs(width) + PUT_NUMBER_MAX]);
}

static void check(u64 value)
{
	for (int width = 0; width < 24; width++) {
		expect_text(put_u64, "%*llu", value, width);
		expect_text(put_hex, "%*llx", value, -width);
		expect_text(put_u64_zeros, "%0*llu", value, width);
		expect_text(put_hex_zeros, "%0*llx", value, width);
	}
}

int main(void)
{
	u64 seed = 1, count = 0;

	for (u64 power = 1, bit = 0; bit < 64; bit++, power *= 10) {
		check(power - 1);
		check(power);
		check(BIT_ULL(bit) - 1);
		check(BIT_ULL(bit));
	}
	for (; count < 10000; count++) {
		u32 shift = random_below(&seed, 64);

		check(seed >> shift);
		check(count * 10001);
	}
	printf("%llu rounds\n", count);
	return 0;
}
