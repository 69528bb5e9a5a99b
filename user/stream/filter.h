/* SPDX-License-Identifier: GPL-2.0 */
/* The filters that report, script and the exports share. */
#ifndef PERFX_STREAM_FILTER_H
#define PERFX_STREAM_FILTER_H

#include "stream/event-switch.h"
#include "stream/field-filter.h"
#include "stream/time-ranges.h"
#include "symbols/symbols.h"

/* Each is as the user typed it, or NULL. */
struct filter_options {
	const char *time, *cpus, *pids, *tids, *comms, *dsos, *symbols;
	struct field_expressions fields;
	struct switch_options switching;
	int socket;
	bool has_socket;
	u64 address_range; /* how many bytes an address among the symbols stands for */
	bool relative_time; /* seconds count from the first sample */
};

struct filter;

/* The bits of a verdict: why a sample is filtered out. */
enum filtered {
	FILTERED_THREAD = 1 << 0,
	FILTERED_DSO = 1 << 1,
	FILTERED_SYMBOL = 1 << 2,
	FILTERED_SOCKET = 1 << 3,
	FILTERED_CPU = 1 << 4,
	FILTERED_OTHERWISE = 1 << 5, /* for a consumer's own reasons */
	/* No reason, but a fact that filter_judge_place() needs: -S names the sample's address. */
	AT_WANTED_ADDRESS = 1 << 6,
	FILTERED_GUEST = 1 << 7, /* no option asks for guests */
	FILTERED_FIELDS = 1 << 8,
	FILTERED_TIME = 1 << 9, /* or switched off then */

	FILTERED_PLACE = FILTERED_DSO | FILTERED_SYMBOL,
	/* perf acts as if these samples had not been recorded. */
	FILTERED_UNSEEN = FILTERED_TIME | FILTERED_CPU | FILTERED_FIELDS,
	FILTERED_ANYHOW = FILTERED_THREAD | FILTERED_SOCKET | FILTERED_PLACE | FILTERED_UNSEEN |
			  FILTERED_GUEST,
};

/* Those of the reasons that go by a row of a report. */
unsigned int filters_given(const struct filter_options *filters);

/* Fails for bad syntax, and for a filter that @rec has no data for. */
struct filter *filter_new(const struct filter_options *options, const struct recording *rec,
			  struct error *err);
void filter_free(struct filter *filter);
/* Whether the events have the data; a pipe can tell only once its attrs have come. */
int filter_check_events(const struct filter *filter, const struct events *events,
			struct error *err);
/* Makes --filter apply to the events that have come since. A file's are known from the start. */
int filter_fit_events(struct filter *filter, const struct recording *rec, struct error *err);

bool filter_is_active(const struct filter *filter);

/* All of a verdict that needs no symbols. Call it for each sample in turn. */
unsigned int filter_judge_sample(struct filter *filter, const struct sample *sample);
/* The rest, added to that. Any location in the sample's function will do. */
unsigned int filter_judge_place(const struct filter *filter, struct symbols *symbols,
				const struct location *at, unsigned int verdict);

/* For what is no sample. */
bool filter_skips_cpu(const struct filter *filter, s32 cpu);
bool filter_rejects_task(const struct filter *filter, s32 pid, s32 tid, const char *comm);
/* Empty without --time. */
const struct time_ranges *filter_times(const struct filter *filter);

struct numbers {
	struct number_range {
		s64 first, last;
	} * v;
	size_t n, cap;
};

/* Adds those in "0,2,4-7", if @text is not NULL. @option is for the message. */
int numbers_parse(struct numbers *numbers, const char *option, const char *text, struct error *err);
/* An empty set rejects nothing. */
bool numbers_reject(const struct numbers *numbers, s64 number);

/* Adds the names in "a,b,file://PATH" to a set; a file has one on each line. */
int names_parse(struct interner *names, const char *text, struct error *err);
/* The name in such a list if it spells out just one, for the caller to free; or NULL. */
char *names_only_one(const char *text);

static inline bool names_have(const struct interner *names, const char *name)
{
	return intern_find(names, name, strlen(name)) != NOT_INTERNED;
}

#endif
