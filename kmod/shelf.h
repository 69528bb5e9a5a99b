/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A struct perfx_shelf holds records in memory that is set aside in advance. One writer at a time
 * appends. Readers need no lock, so a panic and a dump of the machine's memory can read it too.
 */
#ifndef PERFX_SHELF_H
#define PERFX_SHELF_H

#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "perfx_flight.h"

/* For kvfree(). kvmalloc() may make a huge mapping, for which it waits for every CPU's TLB. */
static inline void *perfx_alloc_alone(size_t size)
{
	const gfp_t gfp = GFP_KERNEL_ACCOUNT | __GFP_ZERO;

	return size < PMD_SIZE / 2 ? kvmalloc(size, gfp) : __vmalloc(size, gfp);
}

/* @size includes the head. Returns NULL without memory. Free it with vfree(). */
static inline struct perfx_shelf *perfx_shelf_create(size_t size)
{
	struct perfx_shelf *shelf = __vmalloc(size, GFP_KERNEL_ACCOUNT | __GFP_ZERO);

	if (shelf)
		shelf->room = size - sizeof(*shelf);
	return shelf;
}

static inline size_t perfx_shelf_left(const struct perfx_shelf *shelf)
{
	return shelf->room - shelf->used;
}

/* Where the next record is built. */
static inline void *perfx_shelf_end(struct perfx_shelf *shelf)
{
	return shelf->records + shelf->used;
}

static inline void perfx_shelf_commit(struct perfx_shelf *shelf, size_t size)
{
	/* Pairs with the acquire below. */
	smp_store_release(&shelf->used, shelf->used + size);
}

/* The record at *@offset, which moves past it; or NULL. It stays in bounds if the shelf is reset. */
static inline const void *perfx_shelf_next(const struct perfx_shelf *shelf, u32 *offset)
{
	/* Pairs with the release above. */
	const u32 used = smp_load_acquire(&shelf->used);
	const struct perf_event_header *header = (const void *)shelf->records + *offset;
	size_t size;

	if (*offset >= used)
		return NULL;
	size = READ_ONCE(header->size);
	if (!size || size % sizeof(u64) || size > used - *offset)
		return NULL;
	*offset += size;
	return header;
}

/* Returns what is on @shelf now, for kvfree(); or NULL. */
static inline struct perfx_shelf *perfx_shelf_copy(const struct perfx_shelf *shelf)
{
	/* Pairs with the release above. */
	const u32 used = smp_load_acquire(&shelf->used);
	struct perfx_shelf *copy = perfx_alloc_alone(struct_size(copy, records, used));

	if (!copy)
		return NULL;
	copy->used = used;
	copy->room = used;
	memcpy(copy->records, shelf->records, used);
	return copy;
}

/* @offset is a u32. */
#define perfx_shelf_for_each(record, shelf, offset) \
	for ((offset) = 0; ((record) = perfx_shelf_next(shelf, &(offset)));)

#endif /* PERFX_SHELF_H */
