/* SPDX-License-Identifier: GPL-2.0 */
/* The words for why a binary's addresses have no symbols. */
#ifndef PERFX_DIAGNOSE_CAUSES_H
#define PERFX_DIAGNOSE_CAUSES_H

#include "base/text.h"
#include "symbols/provenance.h"
#include "symbols/symbols.h"

/*
 * Appends "LABEL: details" to @cause, and returns the remedy. @dso is NULL for addresses in no
 * map.
 */
const char *describe_cause(struct symbols *symbols, const struct dso *dso, struct text *cause);
/* The same for missing lines and inlined frames. */
const char *describe_gap(const struct debug_gap *gap, struct text *cause);

#endif
