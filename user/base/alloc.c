// SPDX-License-Identifier: GPL-2.0
#include "base/alloc.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/ledger.h"

#define ARENA_FIRST_BLOCK   1024
#define ARENA_LARGEST_BLOCK (240 << 10) /* fits where a chunk of input was */
#define HUGE_PAGES_FROM	    OWN_MAPPING_FROM

struct arena_block {
	struct arena_block *next;
	u64 data[];
};

static void (*exhausted)(void) = abort;

void on_out_of_memory(void (*handler)(void))
{
	exhausted = handler;
}

void out_of_memory(void)
{
	ledger_stop();
	exhausted();
	abort();
}

static void *checked(void *memory)
{
	if (unlikely(!memory))
		out_of_memory();
	ledger_own(memory, NULL);
	return memory;
}

/*
 * Large tables are read at random, and with small pages most of that time goes to TLB misses.
 * Smaller ones lose by huge pages in a virtual machine that hands free ones back to its host: the
 * first touch of each then takes milliseconds.
 */
static void *prefer_huge_pages(void *memory, size_t size)
{
	size_t skew = (uintptr_t)memory % (size_t)getpagesize();

	if (unlikely(size >= HUGE_PAGES_FROM))
		madvise((char *)memory - skew, size + skew, MADV_HUGEPAGE);
	return memory;
}

/* In steps, since no thread can map memory meanwhile. */
void memory_populate(void *memory, size_t size)
{
	const size_t skew = (uintptr_t)memory % (size_t)getpagesize();

	for (size_t at = 0; at < size + skew; at += HEAP_STEP)
		madvise((char *)memory - skew + at, min_t(size_t, HEAP_STEP, size + skew - at),
			MADV_POPULATE_WRITE);
}

void *xmalloc(size_t size)
{
	return checked(malloc(size ?: 1));
}

void *xcalloc(size_t count, size_t size)
{
	return prefer_huge_pages(checked(calloc(count ?: 1, size ?: 1)), count * size);
}

void *xreallocarray(void *old, size_t count, size_t size)
{
	void *memory;

	ledger_forget(old);
	memory = reallocarray(old, count ?: 1, size ?: 1);
	if (unlikely(!memory))
		ledger_own(old, NULL);
	return prefer_huge_pages(checked(memory), count * size);
}

void *xmemdup(const void *data, size_t size)
{
	void *copy = xmalloc(size);

	return size ? memcpy(copy, data, size) : copy;
}

char *xstrdup(const char *string)
{
	return checked(strdup(string));
}

char *xstrndup(const char *string, size_t limit)
{
	return checked(strndup(string, limit));
}

char *xasprintf(const char *format, ...)
{
	va_list args;
	char *string;

	va_start(args, format);
	if (vasprintf(&string, format, args) < 0)
		string = NULL;
	va_end(args);
	return checked(string);
}

void *arena_alloc(struct arena *arena, size_t size)
{
	void *object;

	size = ALIGN(size ?: 1, sizeof(u64));
	if (size > arena->left) {
		size_t usual = min_t(size_t, arena->total + ARENA_FIRST_BLOCK, ARENA_LARGEST_BLOCK);
		size_t room = max(size, usual);
		struct arena_block *block = xcalloc(1, sizeof(*block) + room);

		block->next = arena->blocks;
		arena->blocks = block;
		arena->next = (char *)block->data;
		arena->left = room;
		arena->total += room;
	}
	object = arena->next;
	arena->next += size;
	arena->left -= size;
	return object;
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
	void *copy = arena_alloc(arena, size + 1);

	return size ? memcpy(copy, data, size) : copy;
}

char *arena_strdup(struct arena *arena, const char *string)
{
	return arena_copy(arena, string, strlen(string));
}

void arena_absorb(struct arena *arena, struct arena *other)
{
	while (other->blocks) {
		struct arena_block *block = other->blocks;

		other->blocks = block->next;
		block->next = arena->blocks;
		arena->blocks = block;
	}
	*other = (struct arena){};
}

void arena_free(struct arena *arena)
{
	while (arena->blocks) {
		struct arena_block *block = arena->blocks;

		arena->blocks = block->next;
		free(block);
	}
	*arena = (struct arena){};
}
