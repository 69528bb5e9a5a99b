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

int print_timehist(struct stream *stream, struct sink *out, const struct timehist_options *options,
		   struct error *err);

/* @list is as "avg,max,switch,runtime". */
int latency_parse_keys(struct latency_options *options, const char *list, struct error *err);

int print_latency(struct stream *stream, struct sink *out, const struct latency_options *options,
		  struct error *err);

#endif
