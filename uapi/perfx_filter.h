/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * What a program of PERFX_IOC_SET_FILTER means. The module runs this code on each hit, in any
 * context, and the tools on recorded samples. It calls nothing, and trusts the program, which must
 * be one that the ioctl accepts, but not the hit.
 */
#ifndef _UAPI_PERFX_FILTER_H
#define _UAPI_PERFX_FILTER_H

#include "perfx.h"

#define PERFX_COMM_SIZE 16

struct perfx_filter_hit {
	const __u8 *raw;
	const char *comm; /* it ends at a NUL, or after PERFX_COMM_SIZE bytes */
	__u32 raw_size;
	__u32 cpu;
	int swapped; /* @raw is in the other byte order */
};

/* The outcome of a test is 1, 0 or this. */
#define PERFX_FILTER_OUTSIDE (-1)

static inline __u64 perfx_filter_load(const struct perfx_filter_hit *hit, __u32 offset, __u32 size)
{
	const int big_endian = (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__) != !!hit->swapped;
	__u64 value = 0;
	__u32 i;

	for (i = 0; i < size; i++)
		value = value << 8 | hit->raw[offset + (big_endian ? i : size - 1 - i)];
	return value;
}

static inline int perfx_filter_test_number(const struct perfx_filter_test *test, __u64 number)
{
	/* Flipping the sign bit turns the order of signed numbers into that of unsigned ones. */
	const __u64 sign =
		test->source == PERFX_FILTER_SIGNED ? 1ULL << (8U * test->size - 1) % 64 : 0;

	switch (test->op) {
	case PERFX_FILTER_EQUAL:
		return number == test->value;
	case PERFX_FILTER_LESS:
		return (number ^ sign) < (test->value ^ sign);
	case PERFX_FILTER_GREATER:
		return (number ^ sign) > (test->value ^ sign);
	default:
		return !!(number & test->value);
	}
}

/* Every way to match is followed at once, so each byte is looked at once. */
static inline int perfx_filter_glob(const __u64 *rows, __u32 items, const __u8 *text, __u32 size)
{
	const __u32 words = PERFX_GLOB_WORDS(items);
	__u64 states[PERFX_GLOB_WORDS(PERFX_MAX_FILTER_STRING)] = { 1 };
	__u64 alive = 1;
	__u32 at, i;

	for (at = 0; at < size && text[at] && alive; at++) {
		const __u64 *row = rows + (unsigned long)text[at] * words;
		__u64 carry = 0;

		alive = 0;
		for (i = 0; i < words; i++) {
			const __u64 before = states[i];

			states[i] = ((before << 1 | carry) & row[i]) | (before & rows[i]);
			carry = before >> 63;
			alive |= states[i];
		}
	}
	return !!(states[items / 64] & 1ULL << items % 64);
}

static inline int perfx_filter_test_string(const struct perfx_filter_test *test, const __u64 *data,
					   const __u8 *text, __u32 size)
{
	const __u8 *wanted = (const __u8 *)(data + test->value);
	__u32 at;

	if (test->op == PERFX_FILTER_GLOB)
		return perfx_filter_glob(data + test->value, test->length, text, size);
	for (at = 0; at < size && text[at]; at++) {
		if (at == test->length || text[at] != wanted[at])
			return 0;
	}
	return at == test->length;
}

static inline int perfx_filter_test(const struct perfx_filter_test *test, const __u64 *data,
				    const struct perfx_filter_hit *hit)
{
	__u32 offset = test->offset, size = test->size, place;

	if (offset + size > hit->raw_size)
		return PERFX_FILTER_OUTSIDE;

	switch (test->source) {
	case PERFX_FILTER_UNSIGNED:
	case PERFX_FILTER_SIGNED:
		return perfx_filter_test_number(test, perfx_filter_load(hit, offset, size));
	case PERFX_FILTER_CPU:
		return perfx_filter_test_number(test, hit->cpu);
	case PERFX_FILTER_COMM:
		return perfx_filter_test_string(test, data, (const __u8 *)hit->comm,
						PERFX_COMM_SIZE);
	case PERFX_FILTER_CHARS:
		size = size ? size : hit->raw_size - offset;
		break;
	default:
		place = (__u32)perfx_filter_load(hit, offset, size);
		offset = (place & 0xffff) +
			 (test->source == PERFX_FILTER_REL_LOC ? offset + size : 0);
		size = place >> 16;
		if (!size)
			offset = 0;
		if (offset + size > hit->raw_size)
			return PERFX_FILTER_OUTSIDE;
	}
	return perfx_filter_test_string(test, data, hit->raw + offset, size);
}

/* Returns whether the hit is kept. */
static inline int perfx_filter_run(const struct perfx_filter_test *tests, const __u64 *data,
				   const struct perfx_filter_hit *hit)
{
	__u32 next = 0;

	while (next < PERFX_MAX_FILTER_TESTS) {
		const int outcome = perfx_filter_test(&tests[next], data, hit);

		if (outcome == PERFX_FILTER_OUTSIDE)
			return 0;
		next = outcome ? tests[next].if_true : tests[next].if_false;
	}
	return next == PERFX_FILTER_KEEP;
}

#endif /* _UAPI_PERFX_FILTER_H */
