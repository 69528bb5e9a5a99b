// SPDX-License-Identifier: GPL-2.0
/*
 * A writer that is interrupted for good never publishes, neither its own record nor those of the
 * writers above it. Those are the last words of a stuck CPU, so they are taken all the same:
 *
 *	head | whole records | an open one | published records ... | oldest, cut
 */
#include <linux/delay.h>
#include <linux/sched/clock.h>

#include "peek.h"

#define PATIENCE_US 100 /* a writer that takes longer counts as stuck */
#define HEADER_SIZE sizeof(struct perf_event_header)

static const void *data_at(const struct perfx_ring *ring, unsigned long position)
{
	return ring->data + (position & (READ_ONCE(ring->size) - 1));
}

static size_t size_at(const struct perfx_ring *ring, unsigned long position)
{
	const struct perf_event_header *header = data_at(ring, position);
	const size_t size = READ_ONCE(header->size);

	return size % HEADER_SIZE ? 0 : size;
}

static void add_part(struct perfx_peek *peek, unsigned long start, unsigned long end)
{
	if (start != end)
		peek->parts[peek->nr_parts++] = (struct perfx_part){ start, end - start };
}

/* Returns the size of the claim on @position, which it uses up; or 0. */
static size_t take_claim(u64 *claims, unsigned long position)
{
	size_t size = 0;
	unsigned int i;

	/* If two are there, the outer writer is about to try again. Either ends at a record. */
	for (i = 0; i < PERFX_NR_CLAIMS; i++) {
		if (claims[i] && lower_32_bits(claims[i]) == (u32)position) {
			size = max_t(size_t, size, upper_32_bits(claims[i]));
			claims[i] = 0;
		}
	}
	return size;
}

/* Splits the @span bytes from the head at the open records, which are in the first @unpublished. */
static void find_parts(const struct perfx_ring *ring, struct perfx_peek *peek, u64 *claims,
		       unsigned long unpublished, unsigned long span)
{
	const unsigned long head = peek->head;
	unsigned long at = 0, start = 0;
	size_t open, size;

	while (at < unpublished) {
		open = take_claim(claims, head + at);
		size = open ?: size_at(ring, head + at);
		/* The writer has gone on, and lapped us. */
		if (!size || size > span - at)
			return;
		if (open) {
			add_part(peek, head + start, head + at);
			start = at + size;
		}
		if (open && peek->nr_parts) {
			peek->skipped++;
		} else if (open) {
			peek->unfinished++;
			peek->position = head + start;
		}
		at += size;
	}
	add_part(peek, head + start, head + span);
}

static void look(const struct perfx_ring *ring, unsigned long since, struct perfx_peek *peek)
{
	/* Pairs with the release in perfx_ring_populate(). */
	const unsigned long size = smp_load_acquire(&ring->size);
	const unsigned long head = local_read(&ring->head);
	const unsigned long span = round_down(min(since - head, size), HEADER_SIZE);
	u64 claims[PERFX_NR_CLAIMS] = {};
	unsigned int nest, depth;
	long unpublished;

	smp_rmb(); /* (H) in ring.h */
	nest = min_t(unsigned int, READ_ONCE(ring->nest), PERFX_NR_CLAIMS);
	for (depth = 1; depth <= nest; depth++)
		claims[depth - 1] = atomic64_read(&ring->claims[depth % PERFX_NR_CLAIMS]);
	unpublished = READ_ONCE(ring->published) - head;
	smp_rmb(); /* (I) */

	*peek = (struct perfx_peek){ .head = head, .position = head };
	find_parts(ring, peek, claims, clamp_t(long, unpublished, 0, span), span);
}

void perfx_ring_peek(const struct perfx_ring *ring, unsigned long since, struct perfx_peek *peek)
{
	const u64 deadline = local_clock() + PATIENCE_US * NSEC_PER_USEC;
	unsigned int tries = PATIENCE_US;

	look(ring, since, peek);
	while ((peek->unfinished || peek->skipped) && tries-- && local_clock() < deadline) {
		udelay(1);
		look(ring, since, peek);
	}
}

const void *perfx_peek_next(const struct perfx_ring *ring, const struct perfx_peek *peek,
			    struct perfx_peek_cursor *cursor, size_t *size)
{
	const struct perfx_part *part;
	unsigned long position;

	for (; cursor->part < peek->nr_parts; cursor->part++, cursor->offset = 0) {
		part = &peek->parts[cursor->part];
		position = part->start + cursor->offset;
		*size = size_at(ring, position);
		if (*size && *size <= part->len - cursor->offset) {
			cursor->offset += *size;
			return data_at(ring, position);
		}
	}
	return NULL;
}

/* How many of the bytes before @end have been overwritten by now. */
static unsigned long overrun(const struct perfx_ring *ring, unsigned long end)
{
	unsigned long age;

	smp_rmb(); /* (J) */
	age = end - local_read(&ring->head);
	return age - min(age, READ_ONCE(ring->size));
}

bool perfx_peek_is_intact(const struct perfx_ring *ring, const struct perfx_peek *peek,
			  const struct perfx_peek_cursor *cursor)
{
	return !overrun(ring, peek->parts[cursor->part].start + cursor->offset);
}

/* Sets *@spoilt to the bytes at the end of the copy that cannot be trusted. */
static ssize_t copy_parts(const struct perfx_ring *ring, const struct perfx_peek *peek,
			  sockptr_t to, size_t *spoilt)
{
	const struct perfx_part *part;
	size_t done = 0;

	*spoilt = 0;
	for (part = peek->parts; part < peek->parts + peek->nr_parts; part++) {
		if (copy_to_sockptr_offset(to, done, data_at(ring, part->start), part->len))
			return -EFAULT;
		done += part->len;
	}
	if (done)
		*spoilt = min_t(size_t, overrun(ring, part[-1].start + part[-1].len), done);
	return done;
}

ssize_t perfx_ring_copy(struct perfx_ring *ring, unsigned long since, struct perfx_peek *peek,
			sockptr_t to)
{
	size_t spoilt;
	ssize_t size;

	perfx_ring_peek(ring, since, peek);
	size = copy_parts(ring, peek, to, &spoilt);
	if (size > 0 && spoilt > size / 4) {
		atomic_inc(&ring->frozen);
		perfx_ring_peek(ring, since, peek);
		size = copy_parts(ring, peek, to, &spoilt);
		atomic_dec(&ring->frozen);
	}
	return size < 0 ? size : size - spoilt;
}
