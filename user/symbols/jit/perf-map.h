/* SPDX-License-Identifier: GPL-2.0 */
/* /tmp/perf-PID.map: lines of "START SIZE NAME", read as listing.h says. */
#ifndef PERFX_SYMBOLS_JIT_PERF_MAP_H
#define PERFX_SYMBOLS_JIT_PERF_MAP_H

#include "base/text.h"
#include "symbols/provenance.h"
#include "symbols/table.h"

struct binary;
struct symbols;

/* Leaves the table indexed. Returns how many lines made no sense. */
size_t perf_map_parse(struct symbol_table *table, struct text *text);
/* Finds the map of a DSO_JIT, and fills in the binary. */
void perf_map_load(struct binary *binary);
/* Whether there is a map for @pid, in any place where that would look. */
bool perf_map_exists(const struct symbols *symbols, s32 pid);

/* For maps and jitdumps alike. Appends a file from @offset on; EFBIG beyond LIMIT_JIT_FILE. */
int read_jit_file(const char *path, u64 offset, struct text *into);
/* What the user should hear of one that is there but was not read, allocated; or NULL. */
char *jit_file_notice(const struct provenance *found);

#endif
