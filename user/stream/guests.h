/* SPDX-License-Identifier: GPL-2.0 */
/* The step of the stream that gives the records of guests to machines of their own. */
#ifndef PERFX_STREAM_GUESTS_H
#define PERFX_STREAM_GUESTS_H

#include "symbols/symbols.h"

/* Set the first three, and zero the rest. */
struct guests {
	const struct guest_options *options;
	struct machine *host;
	struct symbols *symbols;

	struct table by_pid; /* several pids may lead to one */
	VEC(struct guest_state *) list;
};

/* Takes in an MMAP or MMAP2 record of a guest's kernel. */
void guests_add_map(struct guests *guests, const struct record *record);
/* As sample_init(), for a sample of a guest. */
void guests_init_sample(struct guests *guests, struct sample *sample, const struct record *record);
void guests_free(struct guests *guests);

#endif
