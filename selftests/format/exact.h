/* SPDX-License-Identifier: GPL-2.0 */
/* Records made to order through PERFX_IOC_INJECT. */
#ifndef FORMAT_EXACT_H
#define FORMAT_EXACT_H

#include "source.h"

/* Facts in which no two values, and no two halves of a value, are alike. */
struct facts exact_facts(const struct source *source, __u32 type);

/* More than RECORD_MAX bytes, none of them zero, aligned for use as words. */
const void *exact_filler(void);

/*
 * Inject @facts and read them back. NULL if exactly that record came out, or else what went wrong.
 */
const char *exact_mismatch(const struct source *source, const struct event *event,
			   const struct facts *facts);

#endif
