// SPDX-License-Identifier: GPL-2.0
#include "aggregate/tracks.h"

#include "base/json.h"
#include "format/event-choice.h"
#include "trace/fields.h"

/* Samples without a time are laid out this far apart. */
#define UNTIMED_STEP NSEC_PER_MSEC

static struct track *add_track(struct tracks *tracks, const struct thread *thread,
			       struct event *event)
{
	struct track *track = xcalloc(1, sizeof(*track));

	*track = (struct track){ thread, .event = event };
	vec_push(&tracks->list, track);
	return track;
}

/* @event is NULL for the track that has the markers. */
static struct track *track_of(struct tracks *tracks, const struct thread *thread,
			      struct event *event)
{
	struct track *track = table_get(&tracks->by_thread, (uintptr_t)thread);

	if (!track) {
		track = add_track(tracks, thread, NULL);
		table_put(&tracks->by_thread, (uintptr_t)thread, track);
	}
	if (event == tracks->main_event)
		return track;
	while (event && track->event != event)
		track = track->next = track->next ?: add_track(tracks, thread, event);
	return track;
}

static u32 number_stack(struct tracks *tracks, const struct sample *sample)
{
	const struct location at = locate_sample(sample);
	struct stack stack = {};
	u32 own;

	if (sample->record->tail.chain)
		stack = stacks_walk(&tracks->walker, sample);
	if (!stack.depth && at.ip) {
		own = stacks_number_location(&tracks->stacks, &at);
		stack = (struct stack){ &own, 1 };
	}
	return stack.depth ? intern(&tracks->paths, stack.locations, stack.depth * sizeof(u32)) : 0;
}

/* The format has uses of its own for these two. */
char *marker_key(const char *field)
{
	return xasprintf("%s%s", field,
			 !strcmp(field, "type") || !strcmp(field, "cause") ? "_" : "");
}

static void put_fields(struct text *out, const struct record *sample)
{
	size_t count;
	const struct trace_field *fields = trace_fields(sample->event, &count);

	for (size_t i = 0; i < count; i++) {
		const struct trace_field *field = &fields[i];
		size_t size;
		const char *bytes = trace_field_bytes(field, sample, &size);
		char *key = marker_key(field->name);

		trace_field_json(out, key, field, bytes, size);
		free(key);
	}
}

static u32 put_details(struct tracks *tracks, const struct sample *sample)
{
	struct text *out = &tracks->details;
	const size_t start = out->n;

	json_open(out, NULL, '{');
	if (sample->wait && sample->wait->preemptor)
		json_string(out, "preemptor", sample->wait->preemptor);
	if (sample->wait && sample->wait->waker)
		json_string(out, "waker", sample->wait->waker);
	if (!sample->wait)
		put_fields(out, sample->record);
	text_putc(out, 0);
	if (out->n > UINT32_MAX)
		out_of_memory();
	return (u32)(strchr(out->v + start, '{') + 1 - out->v);
}

static bool is_wanted(struct tracks *tracks, struct event *event)
{
	vec_extend(&tracks->wanted, (size_t)event->index + 1);
	if (!tracks->wanted.v[event->index])
		tracks->wanted.v[event->index] =
			event_is_meant(&tracks->stream->rec.events, event, tracks->options.event) ?
				1 :
				2;
	return tracks->wanted.v[event->index] == 1;
}

static void take_sample(struct tracks *tracks, const struct sample *sample)
{
	const struct record *record = sample->record;
	struct moment moment = { record->time, record->period, number_stack(tracks, sample),
				 .state = sample->wait ? sample->wait->state : NULL,
				 .event = record->event };

	if (record->time == UINT64_MAX)
		moment.time = tracks->untimed++ * UNTIMED_STEP;
	if (sample->wait ? tracks->options.weighs_time :
			   record->event->attr.type != PERF_TYPE_TRACEPOINT) {
		vec_push(&track_of(tracks, sample->thread, sample->wait ? NULL : record->event)
				  ->samples,
			 moment);
		tracks->samples++;
	} else {
		moment.detail = put_details(tracks, sample);
		vec_push(&track_of(tracks, sample->thread, NULL)->markers, moment);
		tracks->markers++;
	}
}

static bool take_samples(void *tracks, const struct sample *samples, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (samples[i].wait || is_wanted(tracks, samples[i].record->event))
			take_sample(tracks, &samples[i]);
	}
	return true;
}

/* Switches are mostly recorded for the stacks of waits, so any other event is preferred. */
static bool choose_main_event(void *context)
{
	struct tracks *tracks = context;
	struct event *switches = NULL;

	vec_for_each(event, &tracks->stream->rec.events.list) {
		const struct perf_event_attr *attr = &(*event)->attr;

		if (attr->type == PERF_TYPE_TRACEPOINT || event_is_dummy(*event) ||
		    !is_wanted(tracks, *event))
			continue;
		if (attr->type == PERF_TYPE_SOFTWARE &&
		    attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES)
			switches = switches ?: *event;
		else
			tracks->main_event = tracks->main_event ?: *event;
	}
	tracks->main_event = tracks->main_event ?: switches;
	return true;
}

/* A ring's loss is of no one thread, so it is shown in the first. */
static bool take_record(void *context, const struct record *record)
{
	const struct lost_record *lost = (const void *)record->stored.header;
	struct tracks *tracks = context;

	if (record->type == PERF_RECORD_LOST && record->time && record->time != UINT64_MAX &&
	    tracks->list.n)
		vec_push(&tracks->list.v[0]->markers,
			 ((struct moment){ record->time, .period = lost->lost }));
	return true;
}

static int by_time(const void *left, const void *right, void *context __maybe_unused)
{
	return compare(((const struct moment *)left)->time, ((const struct moment *)right)->time);
}

/* A stretch of time comes as it ends, and nothing orders records that have no time themselves. */
static void order_moments(struct moments *moments)
{
	for (size_t i = 1; i < moments->n; i++) {
		if (moments->v[i].time < moments->v[i - 1].time) {
			sort_stable(moments->v, moments->n, sizeof(*moments->v), by_time, NULL);
			return;
		}
	}
}

int tracks_read(struct tracks *tracks, struct stream *stream, const struct track_options *options,
		struct error *err)
{
	const struct recording *rec = &stream->rec;

	*tracks = (struct tracks){ stream, *options,
				   .stacks = { stream->symbols, .max_stack = options->max_stack } };
	tracks->walker.stacks = &tracks->stacks;
	intern(&tracks->paths, "", 0);
	text_putc(&tracks->details, 0);
	symbols_expect(stream->symbols, callchain_parts(rec, false));
	stream_run(stream, &(struct consumer){ tracks, choose_main_event, take_samples,
					       .before = take_record, .drops = FILTERED_ANYHOW });
	vec_for_each(track, &tracks->list) {
		order_moments(&(*track)->samples);
		order_moments(&(*track)->markers);
	}
	if (require_event(rec, options->event, err))
		return -1;
	if (!tracks->list.n)
		return fail(err, "%s has no samples%s", rec->path,
			    rec->counts[PERF_RECORD_SAMPLE] ? " that pass the filters" : "");
	return 0;
}

void tracks_free(struct tracks *tracks)
{
	vec_for_each(track, &tracks->list) {
		vec_free(&(*track)->samples);
		vec_free(&(*track)->markers);
		free(*track);
	}
	vec_free(&tracks->list);
	stack_walker_free(&tracks->walker);
	stacks_free(&tracks->stacks);
	interner_free(&tracks->paths);
	text_free(&tracks->details);
	table_free(&tracks->by_thread);
	vec_free(&tracks->wanted);
}
