/* SPDX-License-Identifier: GPL-2.0 */
/* One recording, from start to end. */
#ifndef PERFX_CAPTURE_CAPTURE_H
#define PERFX_CAPTURE_CAPTURE_H

#include "capture/channel.h"

struct capture_outcome {
	int command_status;
	u64 samples, throttles, wakeups;
	u64 bytes, plain_bytes, packed_bytes; /* the last two are 0 without compression */
	u32 ring_pages;
	struct channel_loss loss;
};

/*
 * Records until the command ends, the chosen tasks have exited, the output's reader goes away, or
 * SIGINT, SIGTERM or SIGHUP arrives. A command that is still running then gets SIGTERM.
 * This takes over the process's signals, priority and limit on open files.
 */
int capture_run(struct capture_request *request, struct capture_outcome *outcome,
		struct error *err);

#endif
