/* SPDX-License-Identifier: GPL-2.0 */
/* What --header shows. */
#ifndef PERFX_VIEWS_HEADER_HEADER_H
#define PERFX_VIEWS_HEADER_HEADER_H

#include "profile/session.h"

struct header_options {
	bool full; /* -I */
	bool only; /* --header-only: nothing is read after it */
};

/*
 * Call before the first record is read. A pipe's features follow by themselves as the session reads
 * them; with ->only, this reads that far.
 */
void print_header(struct session *session, const struct header_options *options);

#endif
