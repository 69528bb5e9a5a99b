/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Memory. Running out of it stops the thread's ledger or else ends the process, through a handler that
 * cmd/ sets. So none of these returns NULL. Check a size that comes from a file before asking for it.
 */
#ifndef PERFX_BASE_ALLOC_H
#define PERFX_BASE_ALLOC_H

#include <stdlib.h>

#include "base/types.h"

#define HEAP_STEP	 (2 << 20)
#define OWN_MAPPING_FROM (16 << 20) /* so that it can grow without being copied */

#define __allocates __attribute__((__returns_nonnull__, __warn_unused_result__))

__allocates void *xmalloc(size_t size);
__allocates void *xcalloc(size_t count, size_t size);
__allocates void *xreallocarray(void *old, size_t count, size_t size);
__allocates void *xmemdup(const void *data, size_t size);
__allocates char *xstrdup(const char *string);
__allocates char *xstrndup(const char *string, size_t limit);
__allocates __printf(1, 2) char *xasprintf(const char *format, ...);

/* Also for when a library runs out. The handler must not return; without one, it aborts. */
__noreturn void out_of_memory(void);
void on_out_of_memory(void (*handler)(void));

/* Has the kernel provide these pages now, so that another thread need not wait for each. */
void memory_populate(void *memory, size_t size);

/* Many small objects that die together. A zeroed arena is ready for use. */
struct arena {
	struct arena_block *blocks;
	char *next;
	size_t left;
	size_t total;
};

/* Zeroed, aligned to 8 bytes, and never moved. */
__allocates void *arena_alloc(struct arena *arena, size_t size);
/* Copies @size bytes and adds a NUL. */
__allocates void *arena_copy(struct arena *arena, const void *data, size_t size);
__allocates char *arena_strdup(struct arena *arena, const char *string);
/* Takes over the objects of @other, and leaves that empty. */
void arena_absorb(struct arena *arena, struct arena *other);
void arena_free(struct arena *arena);

#endif
