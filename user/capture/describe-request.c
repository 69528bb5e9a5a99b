// SPDX-License-Identifier: GPL-2.0
#include <time.h>

#include "base/clock.h"
#include "capture/describe.h"
#include "capture/tracepoints.h"
#include "format/origin.h"

#define CLOCK_DATA_VERSION 1
#define UNNAMED_GROUP	   "{anon_group}"

static void describe_command_line(struct text *out, char *const *words)
{
	u32 count = 0;

	while (words[count])
		count++;
	emit_u32(out, count);
	while (*words)
		emit_string(out, *words++);
}

static void describe_groups(struct text *out, const struct capture_events *events)
{
	u32 count = 0;

	vec_for_each(event, events)
		count += event->group_size > 1;
	if (count)
		emit_u32(out, count);
	vec_for_each(event, events) {
		if (event->group_size <= 1)
			continue;
		emit_string(out, event->group_name ?: UNNAMED_GROUP);
		emit_u32(out, event->leader);
		emit_u32(out, event->group_size);
	}
}

/* With the two clocks read side by side, a reader can print the time of day. */
static void describe_clock(struct write_features *features, clockid_t clock)
{
	struct text *data = &features->body[FEATURE_CLOCK_DATA];
	struct timespec resolution;

	if (clock_getres(clock, &resolution))
		return;
	emit_u64(&features->body[FEATURE_CLOCKID], timespec_ns(&resolution));
	emit_u32(data, CLOCK_DATA_VERSION);
	emit_u32(data, clock);
	emit_u64(data, clock_ns(CLOCK_REALTIME));
	emit_u64(data, clock_ns(clock));
}

void describe_events(struct write_features *features, const struct capture_request *request,
		     const struct write_plan *plan)
{
	features->body[FEATURE_EVENT_DESC].n = 0;
	features->body[FEATURE_TRACING_DATA].n = 0;
	emit_event_desc(&features->body[FEATURE_EVENT_DESC], plan);
	tracing_data_describe(&features->body[FEATURE_TRACING_DATA], &request->events);
}

void describe_request(struct write_features *features, const struct capture_request *request,
		      const struct write_plan *plan)
{
	emit_string(&features->body[FEATURE_VERSION], RECORDER_PREFIX PERFX_VERSION);
	describe_command_line(&features->body[FEATURE_CMDLINE], request->command_line);
	describe_events(features, request, plan);
	describe_groups(&features->body[FEATURE_GROUP_DESC], &request->events);
	if (request->use_clock)
		describe_clock(features, request->clock);
}

void describe_sample_times(struct write_features *features, const struct summary *summary)
{
	struct text *out = &features->body[FEATURE_SAMPLE_TIME];

	out->n = 0;
	emit_u64(out, summary->first_time);
	emit_u64(out, summary->last_time);
}
