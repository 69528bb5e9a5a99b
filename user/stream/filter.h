/* SPDX-License-Identifier: GPL-2.0 */
/* The filters that report, script and the exports share. */
#ifndef PERFX_STREAM_FILTER_H
#define PERFX_STREAM_FILTER_H

#include "stream/time-ranges.h"
#include "symbols/resolver.h"

/* Each is as the user typed it, or NULL. */
struct filter_options {
	const char *time, *cpus, *pids, *tids, *comms, *dsos, *symbols;
	u64 address_range; /* how many bytes an address among the symbols stands for */
	bool relative_time; /* seconds count from the first sample */
};

struct filter;

/* Why a sample is filtered out. */
enum filtered {
	FILTERED_THREAD = 1,
	FILTERED_DSO = 2,
	FILTERED_SYMBOL = 4,
};

/* Fails for bad syntax, and for a filter that @rec has no data for. */
struct filter *filter_new(const struct filter_options *options, const struct recording *rec,
			  struct error *err);
void filter_free(struct filter *filter);
/* Whether the events have the data; a pipe can tell only once its attrs have come. */
int filter_check_events(const struct filter *filter, const struct events *events,
			struct error *err);

/* Whether filter_skips_sample() or filter_rejects_thread() can ever be true. */
bool filter_looks_at_samples(const struct filter *filter);
/* --time and -C: perf acts as if the other samples had not been recorded. */
bool filter_skips_sample(const struct filter *filter, const struct record *sample);
bool filter_skips_time(const struct filter *filter, u64 time);
bool filter_skips_cpu(const struct filter *filter, s32 cpu);
/* Empty without --time. */
const struct time_ranges *filter_times(const struct filter *filter);
/* --pid, --tid and --comms, by the thread's name at this moment. */
bool filter_rejects_thread(const struct filter *filter, const struct thread *thread);
/*
 * --dsos and -S, as enum filtered bits. @dso and @symbol may be NULL; @ip is the sampled address.
 */
unsigned int filter_rejects_place(const struct filter *filter, struct resolver *resolver,
				  const struct dso *dso, struct symbol *symbol, u64 ip);

struct numbers {
	struct number_range {
		s64 first, last;
	} * v;
	size_t n, cap;
};

/* Adds those in "0,2,4-7", if @list is not NULL. @option is for the message. */
int numbers_parse(struct numbers *numbers, const char *option, const char *list, struct error *err);
/* An empty set rejects nothing. */
bool numbers_reject(const struct numbers *numbers, s64 number);

/* Adds the names in "a,b,file://PATH" to a set; a file has one on each line. */
int names_parse(struct interner *names, const char *list, struct error *err);

static inline bool names_have(const struct interner *names, const char *name)
{
	return intern_find(names, name, strlen(name)) != NOT_INTERNED;
}

#endif
