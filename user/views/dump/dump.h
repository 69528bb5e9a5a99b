/* SPDX-License-Identifier: GPL-2.0 */
/* The views of "report" that are not histograms. Each reads the session and prints to its sink. */
#ifndef PERFX_VIEWS_DUMP_DUMP_H
#define PERFX_VIEWS_DUMP_DUMP_H

#include "views/cpu-names.h"
#include "views/header/header.h"

struct dump_options {
	bool skip_empty; /* in the closing counts */
	bool count_branches; /* as "report -b" does, and not samples */
};

/* The line with which -D starts, even before a header, if the recording cannot be ordered. */
void print_order_warning(struct session *session);
/* -D */
void print_dump(struct session *session, const struct dump_options *options);
/* --stats */
void print_stats(struct session *session, bool skip_empty);
/* --tasks, and with @maps, --mmaps. */
void print_tasks(struct session *session, bool maps);

/* The steps of -D, for a command that has its own loop over the records. */
struct dumper {
	struct session *session;
	/* Which columns come before a record's offset. An attr changes them after its own dump. */
	bool has_trailers, shows_cpu, shows_time;
	struct register_names registers;
	u32 counter_width, counter_count; /* of a branch stack's counters */
	const char *path;
	size_t path_len;
	void (*on_feature)(struct session *session, u64 feature);
};

/* Call after print_header(), if that is called at all. */
void dumper_init(struct dumper *dumper, struct session *session);
/* A record's bytes and fields. Call it before machine_apply() or sample_for_each_value(). */
void dump_record(struct dumper *dumper, const struct record *record);
/* The two lines that say in which thread and binary a sample fell. */
void dump_place(struct dumper *dumper, const struct thread *thread, const struct record *sample);
/* "Aggregated stats", for the records read so far. */
void print_record_counts(struct session *session, bool skip_empty);

#endif
