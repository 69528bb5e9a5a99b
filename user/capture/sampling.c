// SPDX-License-Identifier: GPL-2.0
#include "capture/sampling.h"

#include "base/clock.h"
#include "base/file.h"

void sampling_begin(struct sampling *sampling, struct output *output)
{
	*sampling =
		(struct sampling){ output, clock_ns(CLOCK_MONOTONIC), !output->request->delay_ms };
}

/* Records have the times of the first namespace. */
static bool clocks_are_shifted(void)
{
	struct text offsets = {};
	bool shifted = !read_file("/proc/self/timens_offsets", &offsets) &&
		       strpbrk(text_string(&offsets), "123456789");

	text_free(&offsets);
	return shifted;
}

void sampling_mark(struct output *output, bool running)
{
	const struct capture_request *request = output->request;
	struct sampling_record mark = { { RECORD_EVENT_UPDATE, .size = sizeof(mark) },
					EVENT_UPDATE_SAMPLING,
					.is_on = running };

	if (!request->marks_sampling || clocks_are_shifted())
		return;
	mark.id = request->events.v->ids.v[0];
	mark.time = clock_ns(request->clock);
	text_put(&output->writer.records, &mark, sizeof(mark));
}

static bool carries_side_band(const struct capture_event *event)
{
	return event->attr.task && is_software_event(&event->attr, PERF_COUNT_SW_DUMMY);
}

int sampling_set(const struct sampling *sampling, const char *name, bool running, struct error *err)
{
	const struct capture_request *request = sampling->output->request;
	struct channel *channel = sampling->output->channel;
	bool is_found = false;

	/* This also tells the module how the driver events that are still to come begin. */
	if (running && !name) {
		if (channel_run(channel, PERFX_ALL, true, err))
			return -1;
		sampling_mark(sampling->output, true);
		return 0;
	}
	if (!name)
		sampling_mark(sampling->output, false);
	vec_for_each(event, &request->events) {
		if (carries_side_band(event) || (name && strcmp(event->name, name) != 0))
			continue;
		is_found = true;
		if (channel_run(channel, event->leader, running, err))
			return -1;
	}
	if (name && !is_found)
		request->note("--control: there is no event '%s'", name);
	else if (name)
		request->note("Event %s %s", name, running ? "enabled" : "disabled");
	return 0;
}

int sampling_follow_times(struct sampling *sampling, u64 *timeout_ms, struct error *err)
{
	const struct capture_request *request = sampling->output->request;
	const u64 now = (clock_ns(CLOCK_MONOTONIC) - sampling->origin) / NSEC_PER_MSEC;

	for (; sampling->toggles <= request->toggles_ms.n; sampling->toggles++) {
		u64 due = sampling->toggles ? request->toggles_ms.v[sampling->toggles - 1] :
					      request->delay_ms;

		if (due > now) {
			*timeout_ms = min(*timeout_ms, due - now);
			break;
		}
		if (sampling_set(sampling, NULL, sampling->toggles % 2 == 0, err))
			return -1;
	}
	return 0;
}
