/* SPDX-License-Identifier: GPL-2.0 */
/* Reads an overwrite ring from any CPU, without waiting for its writers. See ring.h for the order. */
#ifndef PERFX_PEEK_H
#define PERFX_PEEK_H

#include <linux/sockptr.h>

#include "ring.h"

/* The whole records of a ring at one moment, the newest first. The last one may be cut short. */
struct perfx_peek {
	unsigned long head;
	unsigned long position; /* from which a later look finds what is new */
	unsigned int unfinished; /* as in struct perfx_ring_copy */
	unsigned int skipped;
	unsigned int nr_parts;
	struct perfx_part {
		unsigned long start;
		unsigned long len;
	} parts[PERFX_NR_CLAIMS + 1];
};

/* Zeroed before the first record. */
struct perfx_peek_cursor {
	unsigned int part;
	unsigned long offset;
};

/* Any context. @since is 0 or an earlier @peek->position. An open record gets 100 microseconds. */
void perfx_ring_peek(const struct perfx_ring *ring, unsigned long since, struct perfx_peek *peek);
/*
 * The next record in the ring itself, and its size; or NULL. Writers may overwrite it at any time,
 * so trust nothing in it. Any context.
 */
const void *perfx_peek_next(const struct perfx_ring *ring, const struct perfx_peek *peek,
			    struct perfx_peek_cursor *cursor, size_t *size);
/* Whether no writer has begun to overwrite the record that @cursor has just passed. */
bool perfx_peek_is_intact(const struct perfx_ring *ring, const struct perfx_peek *peek,
			  const struct perfx_peek_cursor *cursor);
/* Stores up to a ring's size at @to, and returns how much of that is sound, or -EFAULT. May sleep. */
ssize_t perfx_ring_copy(struct perfx_ring *ring, unsigned long since, struct perfx_peek *peek,
			sockptr_t to);

#endif /* PERFX_PEEK_H */
