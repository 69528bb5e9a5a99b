/* SPDX-License-Identifier: GPL-2.0 */
/* The views of "report" that are not histograms. Each reads the stream. */
#ifndef PERFX_VIEWS_DUMP_DUMP_H
#define PERFX_VIEWS_DUMP_DUMP_H

#include "format/cpu-names.h"
#include "views/header/header.h"

struct dump_options {
	bool skip_empty; /* in the closing counts */
	bool count_branches; /* as "report -b" does, and not samples */
};

/* The line with which -D starts, even before a header, if the recording cannot be ordered. */
void print_order_warning(const struct stream *stream, struct sink *out);
/* -D */
void print_dump(struct stream *stream, struct sink *out, const struct dump_options *options);
/* --stats */
void print_stats(struct stream *stream, struct sink *out, bool skip_empty);
/* --tasks, and with @maps, --mmaps. The stream must keep what it lists of threads that exit. */
void print_tasks(struct stream *stream, struct sink *out, bool maps);

/* The steps of -D, for a command that is a consumer of the stream itself. */
struct dumper {
	struct stream *stream;
	struct sink *out;
	/* Which columns come before a record's offset. An attr changes them after its own dump. */
	bool has_trailers, shows_cpu, shows_time;
	struct register_names registers;
	u32 counter_width, counter_count; /* of a branch stack's counters */
	const char *path;
	size_t path_len;
};

void dumper_init(struct dumper *dumper, struct stream *stream, struct sink *out);
/* A record's bytes and fields. For a consumer's ->before. */
void dump_record(struct dumper *dumper, const struct record *record);
/* The two lines that say in which thread and binary a sample fell. */
void dump_place(struct dumper *dumper, const struct sample *sample);
/* The place that a TEXT_POKE record patches, as "name+0x10", allocated; or NULL. */
char *poked_symbol(struct stream *stream, const struct record *record);
/* "Aggregated stats", for the records read so far. */
void print_record_counts(const struct recording *rec, struct text *out, bool skip_empty);

#endif
