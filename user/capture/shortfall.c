// SPDX-License-Identifier: GPL-2.0
#include "capture/shortfall.h"

static struct gaps measure(const struct channel *channel, u32 index)
{
	struct channel_loss loss = channel->backend->loss(channel, index, PERFX_ALL);
	struct gaps gaps = { {
		[PERFX_GAP_PROBES_OFF] = { !!loss.probe_outages },
		[PERFX_GAP_MISSED_MMAPS] = { loss.missed_mmaps },
		[PERFX_GAP_UNTRACKED_TASKS] = { loss.untracked_tasks },
		[PERFX_GAP_FAILED_COUNTERS] = { loss.failed_counters },
	} };
	struct number_list online = {};

	/* Over a shorter time, the share says only in which order the counters were started. */
	if (loss.time_enabled >= NSEC_PER_MSEC)
		gaps.of[PERFX_GAP_UNCOUNTED] =
			(struct gap){ loss.time_enabled - loss.time_running, loss.time_enabled };
	if (loss.absent_cpus) {
		sysfs_cpus(&online, "online");
		gaps.of[PERFX_GAP_ABSENT_CPUS] =
			(struct gap){ loss.absent_cpus, channel->scope->cpus.n ?: online.n };
		vec_free(&online);
	}
	return gaps;
}

static void write_changes(struct gaps *written, const struct gaps *now, u64 id, struct text *out)
{
	for (u32 kind = 0; kind < PERFX_NR_GAPS; kind++) {
		const struct perfx_gap_record record = {
			.type = PERFX_RECORD_EVENT_UPDATE,
			.size = sizeof(record),
			.update = PERFX_UPDATE_GAP,
			.id = id,
			.kind = kind,
			.count = now->of[kind].count,
			.whole = now->of[kind].whole,
		};

		if (!memcmp(&written->of[kind], &now->of[kind], sizeof(now->of[kind])) ||
		    (!written->of[kind].count && !gap_is_notable(now, kind)))
			continue;
		text_put(out, &record, sizeof(record));
		written->of[kind] = now->of[kind];
	}
}

void shortfall_write(struct shortfall *shortfall, const struct channel *channel, struct text *out)
{
	const struct capture_events *events = &channel->request->events;

	for (u32 i = 0; i < events->n; i++) {
		struct gaps now = measure(channel, i);

		if (i == shortfall->events.n)
			vec_add(&shortfall->events);
		write_changes(&shortfall->events.v[i].written, &now, events->v[i].ids.v[0], out);
	}
}

void shortfall_tell(struct shortfall *shortfall, const struct capture_request *request)
{
	for (size_t i = 0; i < shortfall->events.n; i++) {
		struct event_shortfall *event = &shortfall->events.v[i];

		for (u32 kind = 0; kind < PERFX_NR_GAPS; kind++) {
			if (!(event->told & BIT_ULL(kind)) &&
			    gap_tell(&event->written, kind, request->events.v[i].name,
				     request->note))
				event->told |= BIT_ULL(kind);
		}
	}
}

void shortfall_free(struct shortfall *shortfall)
{
	vec_free(&shortfall->events);
}
