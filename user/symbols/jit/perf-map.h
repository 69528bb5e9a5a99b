/* SPDX-License-Identifier: GPL-2.0 */
/* /tmp/perf-PID.map: lines of "START SIZE NAME", read as listing.h says. */
#ifndef PERFX_SYMBOLS_JIT_PERF_MAP_H
#define PERFX_SYMBOLS_JIT_PERF_MAP_H

#include "base/text.h"
#include "symbols/table.h"

/* Leaves the table indexed. */
void perf_map_parse(struct symbol_table *table, struct text *text);

#endif
