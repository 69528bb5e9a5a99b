// SPDX-License-Identifier: GPL-2.0
#include "capture/doorbell.h"

#include "capture/syntax.h"

#define DOORBELL_PAGES 1

void doorbell_open(struct doorbell *doorbell, const struct channel *main)
{
	struct capture_request *request = &doorbell->request;
	const struct perf_event_attr *first = &main->request->events.v[0].attr;
	struct capture_event *event;
	struct error ignored;

	*request = *main->request;
	request->overwrite = false;
	request->events = (struct capture_events){};
	event = capture_events_add(&request->events, xstrdup("doorbell"), 0, 0);
	event->attr = (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.size = first->size,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_period = 1,
		.disabled = request->follow_command,
		.enable_on_exec = request->follow_command,
		.inherit = first->inherit,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.mmap = 1,
		.task = 1,
		.watermark = 1,
		.wakeup_watermark = 1,
	};
	doorbell->channel = (struct channel){ .backend = main->backend,
					      .request = request,
					      .scope = main->scope,
					      .ring_pages = DOORBELL_PAGES };
	if (main->backend->open(&doorbell->channel, &ignored) ||
	    main->backend->add(&doorbell->channel, &request->events, 0, &ignored))
		channel_close(&doorbell->channel);
}

void doorbell_reset(struct doorbell *doorbell)
{
	vec_for_each(ring, &doorbell->channel.rings) {
		capture_ring_take(ring, &doorbell->discarded);
		doorbell->discarded.n = 0;
	}
}

void doorbell_close(struct doorbell *doorbell)
{
	channel_close(&doorbell->channel);
	capture_events_free(&doorbell->request.events);
	text_free(&doorbell->discarded);
}
