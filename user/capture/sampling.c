// SPDX-License-Identifier: GPL-2.0
#include "capture/sampling.h"

#include "base/clock.h"

void sampling_begin(struct sampling *sampling, struct channel *channel)
{
	*sampling = (struct sampling){ channel, clock_ns(CLOCK_MONOTONIC),
				       !channel->request->delay_ms };
}

static bool carries_side_band(const struct capture_event *event)
{
	return event->attr.task && is_software_event(&event->attr, PERF_COUNT_SW_DUMMY);
}

int sampling_set(const struct sampling *sampling, const char *name, bool running, struct error *err)
{
	const struct capture_request *request = sampling->channel->request;
	bool is_found = false;

	/* This also tells the module how the driver events that are still to come begin. */
	if (running && !name)
		return channel_run(sampling->channel, PERFX_ALL, true, err);
	vec_for_each(event, &request->events) {
		if (carries_side_band(event) || (name && strcmp(event->name, name) != 0))
			continue;
		is_found = true;
		if (channel_run(sampling->channel, event->leader, running, err))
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
	const struct capture_request *request = sampling->channel->request;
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
