/* SPDX-License-Identifier: GPL-2.0 */
/* The views of "report" that are not histograms. Each reads the session and prints to its sink. */
#ifndef PERFX_OUTPUT_DUMP_H
#define PERFX_OUTPUT_DUMP_H

#include "profile/session.h"

struct header_options {
	bool full; /* -I */
	bool only; /* --header-only: nothing is read after it */
};

/* --header and --header-only. */
void print_header(struct session *session, const struct header_options *options);
/* -D */
void print_dump(struct session *session);
/* --stats */
void print_stats(struct session *session, bool skip_empty);
/* --tasks, and with @maps, --mmaps. */
void print_tasks(struct session *session, bool maps);

#endif
