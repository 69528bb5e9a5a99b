/* SPDX-License-Identifier: GPL-2.0 */
/* Everything that reading one recording takes. */
#ifndef PERFX_PROFILE_SESSION_H
#define PERFX_PROFILE_SESSION_H

#include "base/sink.h"
#include "order/timeline.h"
#include "stream/filter.h"
#include "sched/off-cpu.h"
#include "trace/tracepoints.h"

struct session_options {
	const char *path;
	bool file_order;
	bool off_cpu; /* yield waits in place of the samples: see off-cpu.h */
	bool keep_threads; /* see struct machine */
	unsigned int threads; /* 0: one for each CPU */
	struct symbol_options symbols;
	struct filter_options filters;
};

struct session {
	struct session_options options;
	struct recording rec;
	struct timeline timeline;
	struct machine machine;
	struct pool *pool;
	struct resolver *resolver;
	struct tracepoints *tracepoints; /* NULL without tracing data */
	struct filter *filter;
	struct off_cpu *off_cpu; /* NULL unless it was asked for */
	struct sink out;
	u64 lost_records, lost_samples; /* as LOST and LOST_SAMPLES records report them */
	/* If set, called for each header feature that a pipe brings. */
	void (*on_feature)(struct session *session, u64 feature);
	struct record *splitting;
};

/* @session must not move, and is closed by the caller even if this fails. */
int session_open(struct session *session, const struct session_options *options, struct error *err);
void session_close(struct session *session);
bool session_kernel_symbol(struct session *session, u64 address, struct kernel_symbol *found);
void session_note(struct session *session, const struct record *record);

/*
 * The next record in delivery order, or NULL. The caller passes those that are not samples to
 * machine_apply(), and visits samples with sample_for_each_value().
 */
static inline struct record *session_next(struct session *session)
{
	struct record *sample = unlikely(session->off_cpu) ? off_cpu_next(session->off_cpu) :
							     timeline_next(&session->timeline);

	if (unlikely(sample && sample->type != PERF_RECORD_SAMPLE))
		session_note(session, sample);
	return sample;
}

/* Does both of those, for callers that want samples alone. Filters are not applied. */
static inline struct record *session_next_sample(struct session *session)
{
	struct record *sample = session->splitting;

	while (!sample || !sample_next_value(sample, &session->rec.events)) {
		while ((sample = session_next(session)) && sample->type != PERF_RECORD_SAMPLE) {
			machine_apply(&session->machine, sample);
			resolver_expect_kernel(session->resolver);
		}
		session->splitting = sample;
		if (!sample)
			return NULL;
		sample->next_value = 0;
	}
	return sample;
}

#endif
