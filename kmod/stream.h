/* SPDX-License-Identifier: GPL-2.0 */
/* read() on the device: a complete pipe-mode perf.data stream. */
#ifndef PERFX_STREAM_H
#define PERFX_STREAM_H

#include "channel.h"
#include "params.h"

/*
 * Sets the channel up from @params, and starts recording. Needs the channel's
 * lock. Returns an ERR_PTR, after which the channel is of no further use.
 */
struct perfx_stream *perfx_stream_create(struct perfx_channel *channel,
					 const struct perfx_stream_params *params);
/* Before the channel ends. */
void perfx_stream_destroy(struct perfx_stream *stream);

ssize_t perfx_stream_read(struct perfx_stream *stream, char __user *to, size_t count, bool block);
/* Whether a read would not block. The channel's stream_wait is woken when that becomes true. */
bool perfx_stream_is_readable(const struct perfx_stream *stream);

#endif /* PERFX_STREAM_H */
