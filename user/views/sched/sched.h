/* SPDX-License-Identifier: GPL-2.0 */
/* The views of "sched". Each reads the stream, which must keep the threads that exit. */
#ifndef PERFX_VIEWS_SCHED_SCHED_H
#define PERFX_VIEWS_SCHED_SCHED_H

#include "base/sink.h"
#include "stream/stream.h"

#define SCHED_PRIORITIES 140
#define LATENCY_KEYS_MAX 8

struct timehist_options {
	bool lines, summary;
	bool idle; /* the idle turns alone, charged to the task that left before each */
	bool stacks, wakeups, migrations, next, state, cpu_map, priority;
	bool filters_priorities, priorities[SCHED_PRIORITIES];
	u32 max_stack;
};

struct latency_options {
	bool by_thread; /* and not by command */
	bool one_cpu; /* the recording misses what happened on the others */
	u8 keys[LATENCY_KEYS_MAX];
	size_t key_count;
};

/* The lists are as the user typed them, or NULL. */
struct map_options {
	const char *cpus, *coloured_cpus, *coloured_tids, *names;
	bool compact; /* a column only for each CPU that has switched so far */
	bool fuzzy; /* a name need only be a part of the task's */
	bool verbose; /* name the task on every line */
};

int print_map(struct stream *stream, struct sink *out, const struct map_options *options,
	      struct error *err);
int print_timehist(struct stream *stream, struct sink *out, const struct timehist_options *options,
		   struct error *err);

/* @list is as "avg,max,switch,runtime". */
int latency_parse_keys(struct latency_options *options, const char *list, struct error *err);

/* A line, if records were lost. */
void print_lost_share(struct text *out, const struct stream *stream);
int print_latency(struct stream *stream, struct sink *out, const struct latency_options *options,
		  struct error *err);

#endif
