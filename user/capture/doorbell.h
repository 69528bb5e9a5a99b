/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Wakes the recorder as soon as a task maps code, while the file can still be reached. The rings
 * that hold the records wake it only as they fill, so this is a second channel with side band alone.
 */
#ifndef PERFX_CAPTURE_DOORBELL_H
#define PERFX_CAPTURE_DOORBELL_H

#include "capture/channel.h"

/* After a ring it is left alone for this long, which bounds the cost of a storm of mappings. */
#define DOORBELL_REST_MS 1

struct doorbell {
	struct capture_request request;
	struct channel channel;
	struct text discarded;
};

/* It is a convenience: if it cannot be had, its channel has no wakers. @main is open. */
void doorbell_open(struct doorbell *doorbell, const struct channel *main);
/* Throws away the records that made it ring. */
void doorbell_reset(struct doorbell *doorbell);
void doorbell_close(struct doorbell *doorbell);

#endif
