/* SPDX-License-Identifier: GPL-2.0 */
/* Fixed-width types and the small macros that every file uses. */
#ifndef PERFX_BASE_TYPES_H
#define PERFX_BASE_TYPES_H

#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef __s8 s8;
typedef __s16 s16;
typedef __s32 s32;
typedef __s64 s64;

#define __printf(format_at, args_at) __attribute__((__format__(__printf__, format_at, args_at)))
#define __packed		     __attribute__((__packed__))
#define __aligned(bytes)	     __attribute__((__aligned__(bytes)))
#define __maybe_unused		     __attribute__((__unused__))
#define __noreturn		     __attribute__((__noreturn__))
#define fallthrough		     __attribute__((__fallthrough__))
#define likely(x)		     __builtin_expect(!!(x), 1)
#define unlikely(x)		     __builtin_expect(!!(x), 0)

#define ARRAY_SIZE(array)		(sizeof(array) / sizeof(*(array)))
#define BIT_ULL(n)			(1ULL << (n))
#define ALIGN(x, to)			(((x) + ((to)-1)) & ~((typeof(x))(to)-1))
#define DIV_ROUND_UP(x, by)		(((x) + (by)-1) / (by))
#define container_of(ptr, type, member) ((type *)((char *)(ptr)-offsetof(type, member)))

#define CACHE_LINE 64

#define NSEC_PER_USEC 1000ULL
#define NSEC_PER_MSEC 1000000ULL
#define NSEC_PER_SEC  1000000000ULL

#define min(a, b)                              \
	({                                     \
		__auto_type min_a = (a);       \
		__auto_type min_b = (b);       \
		min_a < min_b ? min_a : min_b; \
	})
#define max(a, b)                              \
	({                                     \
		__auto_type max_a = (a);       \
		__auto_type max_b = (b);       \
		max_a > max_b ? max_a : max_b; \
	})
#define min_t(type, a, b) min((type)(a), (type)(b))
#define max_t(type, a, b) max((type)(a), (type)(b))
#define swap(a, b)                        \
	do {                              \
		__auto_type swap_a = (a); \
		(a) = (b);                \
		(b) = swap_a;             \
	} while (0)
/* -1, 0 or 1, for comparison functions. */
#define compare(a, b) (((a) > (b)) - ((a) < (b)))

/* A function that may be NULL, with its argument. */
struct hook {
	void (*call)(void *context);
	void *context;
};

static inline void hook_call(struct hook hook)
{
	if (hook.call)
		hook.call(hook.context);
}

static inline u16 load_u16(const void *at)
{
	u16 value;

	memcpy(&value, at, sizeof(value));
	return value;
}

static inline u32 load_u32(const void *at)
{
	u32 value;

	memcpy(&value, at, sizeof(value));
	return value;
}

static inline u64 load_u64(const void *at)
{
	u64 value;

	memcpy(&value, at, sizeof(value));
	return value;
}

static inline bool starts_with(const char *string, const char *prefix)
{
	return !strncmp(string, prefix, strlen(prefix));
}

static inline bool ends_with(const char *string, const char *suffix)
{
	size_t len = strlen(string), tail = strlen(suffix);

	return len >= tail && !memcmp(string + len - tail, suffix, tail);
}

#endif
