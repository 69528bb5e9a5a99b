// SPDX-License-Identifier: GPL-2.0
#include "capture/watched.h"

#include <errno.h>
#include <fnmatch.h>
#include <sys/ioctl.h>

#include "capture/event-filter.h"
#include "capture/tracepoints.h"

static int watch(const struct channel *channel, const struct capture_event *event,
		 struct error *err)
{
	struct perfx_watch arg = {
		.size = sizeof(arg),
		.leader = event->leader,
		.attr = (uintptr_t)&event->watched_attr,
	};

	memcpy(arg.pattern, event->pattern, strlen(event->pattern));
	if (!ioctl(channel->device, PERFX_IOC_WATCH, &arg))
		return 0;
	return channel_refusal(
		event, errno == ENOTTY ? "this perfx.ko is too old to wait" : arg.reason, err);
}

int watched_start(struct channel *channel, struct capture_request *request, struct error *err)
{
	vec_for_each(event, &request->events) {
		if (!event->pattern)
			continue;
		if (!watch(channel, event, err))
			vec_push(&channel->watches, event - request->events.v);
		else if (event->is_awaited || err->errnum != ENOTTY)
			return -1;
		if (event->is_awaited)
			request->note(
				"no driver has registered '%s' yet; waiting for it while recording",
				event->pattern);
	}
	return 0;
}

/* Like the other matches of its pattern, it keeps the modifiers, or takes the name that was given. */
static void name_like(struct capture_event *event, const char *model)
{
	const char *colon = strchr(model, ':');
	char *name =
		colon ? xasprintf("%s%s", event->name, strchrnul(colon + 1, ':')) : xstrdup(model);

	free(event->name);
	event->name = name;
}

static void give_filter(struct channel *channel, struct capture_request *request,
			const char *filter)
{
	struct capture_event *event = &request->events.v[request->events.n - 1];
	struct error err;

	event->filter = xstrdup(filter);
	if (event_filter_set(channel, &request->events, request->events.n - 1, &err)) {
		request->note("'%s' is recorded without the filter: %s", event->name, err.text);
		return;
	}
	event->needs_sifting = true;
	vec_for_each(test, &event->program.tests)
		event->needs_sifting &= test->source != PERFX_FILTER_COMM;
	if (!event->needs_sifting)
		request->note(
			"the first samples of '%s' are unfiltered, since the filter tests comm",
			event->name);
}

/* The module gives an event to the first pattern that matches it, and to no other. */
static void tell_passed_over(const struct channel *channel, const struct capture_request *request,
			     u32 first, const char *name)
{
	for (size_t i = first + 1; i < channel->watches.n; i++) {
		const char *pattern = request->events.v[channel->watches.v[i]].pattern;

		if (!fnmatch(pattern, name, 0))
			request->note(
				"%s is recorded only once, with the filter and settings of '%s' and not of '%s'; load the driver first to have both",
				name, request->events.v[channel->watches.v[first]].pattern,
				pattern);
	}
}

static void add_event(struct channel *channel, struct capture_request *request,
		      const struct perfx_watched *watched)
{
	struct capture_event *event = driver_event_add(&request->events, &watched->schema);
	const struct capture_event *model = &request->events.v[channel->watches.v[watched->watch]];

	vec_for_each(other, &request->events)
		other->has_matched |= other->is_awaited && !fnmatch(other->pattern, event->name, 0);
	event->attr = model->watched_attr;
	event->attr.config = watched->schema.id;
	for (u32 cpu = 0; cpu < channel->nr_cpus; cpu++)
		vec_push(&event->ids, watched->first_id + cpu);
	request->note("%s has been registered, and is being recorded", event->name);
	tell_passed_over(channel, request, watched->watch, event->name);
	name_like(event, model->name);
	if (model->filter)
		give_filter(channel, request, model->filter);
}

size_t watched_collect(struct channel *channel, struct capture_request *request)
{
	const size_t before = request->events.n;

	while (channel->watches.n) {
		struct perfx_watched arg = { .size = sizeof(arg), .handle = request->events.n };

		if (ioctl(channel->device, PERFX_IOC_GET_WATCHED, &arg))
			break;
		add_event(channel, request, &arg);
	}
	return request->events.n - before;
}

/* The recorder never asks for READ, so RAW follows the fixed fields and the callchain. */
static bool keeps(const struct capture_event *asked, const struct event *event, const char *sample)
{
	const u8 cpu_at = event->layout.in_sample[FIELD_CPU];
	const char *raw = sample + event->layout.fixed_size;

	if (event_has(event, PERF_SAMPLE_CALLCHAIN))
		raw += (load_u64(raw) + 1) * sizeof(u64);
	return event_filter_keeps(asked, raw + sizeof(u32), load_u32(raw),
				  load_u32(sample + cpu_at), "");
}

size_t watched_sift(const struct capture_request *request, const struct events *events,
		    char *records, size_t size)
{
	size_t kept = 0, step;

	for (size_t at = 0; at < size; at += step) {
		const struct perf_event_header *header = (const void *)(records + at);
		const struct event *event = header->type == PERF_RECORD_SAMPLE ?
						    events_by_record(events, header) :
						    NULL;
		const struct capture_event *asked = event ? &request->events.v[event->index] : NULL;

		step = header->size ?: size - at;
		if (asked && asked->needs_sifting && !keeps(asked, event, records + at))
			continue;
		memmove(records + kept, header, step);
		kept += step;
	}
	return kept;
}

void watched_tell_unmatched(const struct capture_request *request)
{
	vec_for_each(event, &request->events) {
		if (event->is_awaited && !event->has_matched)
			request->note(
				"no driver registered '%s' during the recording; --list shows the events",
				event->pattern);
	}
}
