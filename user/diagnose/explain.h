/* SPDX-License-Identifier: GPL-2.0 */
/* Says why a profile looks wrong, and what to do about it. */
#ifndef PERFX_DIAGNOSE_EXPLAIN_H
#define PERFX_DIAGNOSE_EXPLAIN_H

#include "diagnose/coverage.h"

/* Stack faults rarer than this many in 100 are left out, unless all is asked for. */
#define EXPLAIN_STACK_PERCENT 5

/*
 * With @all, also lists the binaries that are in order, and the files that each one's symbols are
 * from.
 */
void explain(struct coverage *coverage, bool all, struct text *out);

#endif
