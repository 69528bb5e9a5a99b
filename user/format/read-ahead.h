/* SPDX-License-Identifier: GPL-2.0 */
/* Reading a file's next chunks on the pool, so that the thread that orders records need not. */
#ifndef PERFX_FORMAT_READ_AHEAD_H
#define PERFX_FORMAT_READ_AHEAD_H

#include "base/pool.h"
#include "format/buffer.h"

struct read_ahead;

struct read_ahead *read_ahead_new(struct pool *pool, struct chunks *chunks, int fd, u64 offset,
				  u64 end);
/* From now on, the chunks come with glances. */
void read_ahead_glance(struct read_ahead *ahead, const struct events *events);
/* After this, and until the next take, those events may be changed. */
void read_ahead_settle(struct read_ahead *ahead);
void read_ahead_free(struct read_ahead *ahead);
/*
 * Has @buffer go on in the next chunk, if that starts at @offset in the file. Returns how many
 * bytes it has added. After 0, the caller frees @ahead and reads for itself.
 */
size_t read_ahead_take(struct read_ahead *ahead, struct buffer *buffer, u64 offset);

#endif
