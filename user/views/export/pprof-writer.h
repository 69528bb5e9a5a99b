/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Writing pprof's format: a gzipped profile.proto. Parts may come in any order, and are compressed
 * as they come. Ids start at 1.
 */
#ifndef PERFX_VIEWS_EXPORT_PPROF_WRITER_H
#define PERFX_VIEWS_EXPORT_PPROF_WRITER_H

#include "base/sink.h"

struct pprof;

struct pprof_mapping {
	u64 start, end, offset;
	const char *path, *build_id;
	bool has_functions, has_lines;
};

struct pprof_line {
	const char *function, *linkage_name, *file;
	u32 line;
};

struct pprof_label {
	const char *key;
	const char *string; /* NULL if the label is a number */
	s64 number;
};

struct pprof_sample {
	const u32 *locations; /* the innermost first */
	size_t depth;
	u64 count, weight;
	const struct pprof_label *labels;
	size_t label_count;
};

/* Every sample has two values: a count of samples, and a weight of this @type and @unit. */
struct pprof *pprof_begin(struct sink *sink, const char *type, const char *unit);
u32 pprof_mapping(struct pprof *pprof, const struct pprof_mapping *mapping);
/* @mapping may be 0. @lines start with the innermost inlined function. */
u32 pprof_location(struct pprof *pprof, u32 mapping, u64 address, const struct pprof_line *lines,
		   size_t line_count);
void pprof_sample(struct pprof *pprof, const struct pprof_sample *sample);
/* Each may be 0 for "not known". @start is in nanoseconds since 1970. */
void pprof_timing(struct pprof *pprof, u64 start, u64 duration, u64 period);
/* Completes the profile in the sink's buffer, and frees @pprof. */
void pprof_end(struct pprof *pprof);

#endif
