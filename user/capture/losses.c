// SPDX-License-Identifier: GPL-2.0
#include "capture/losses.h"

static struct write_trailer final_trailer(const struct output *output,
					  const struct capture_event *event, u32 cpu)
{
	return (struct write_trailer){
		.attr = &event->attr,
		.id = event->ids.v[0],
		.time = output->summary.newest_time,
		.cpu = cpu,
	};
}

static void announce_loss(struct output *output, struct capture_ring *ring, u64 lost)
{
	const struct capture_event *first = output->request->events.v;
	struct write_trailer trailer = final_trailer(output, first, ring->cpu);
	struct lost_record record = { .header.type = PERF_RECORD_LOST,
				      .id = trailer.id,
				      .lost = lost };

	ring->announced += lost;
	ring->announced_early += lost;
	emit_record(&output->writer.records, &record, sizeof(record), NULL, &trailer);
}

static void announce_last_loss(struct output *output, struct capture_ring *own)
{
	const struct channel *channel = output->channel;
	struct channel_loss loss = channel->backend->loss(channel, PERFX_ALL, own->cpu);
	u64 announced = 0;

	vec_for_each(ring, &channel->rings)
		announced += ring->cpu == own->cpu ? ring->announced : 0;
	if (loss.samples + loss.sideband > announced)
		announce_loss(output, own, loss.samples + loss.sideband - announced);
}

/* Every CPU has exactly one ring that is not overwritten. */
void losses_announce_last(struct output *output)
{
	vec_for_each(ring, &output->channel->rings) {
		if (!ring->overwrite)
			announce_last_loss(output, ring);
	}
}

void losses_announce_side_band(struct output *output)
{
	const struct channel *channel = output->channel;

	vec_for_each(ring, &channel->rings) {
		u64 lost;

		if (ring->overwrite)
			continue;
		lost = channel->backend->loss(channel, PERFX_ALL, ring->cpu).sideband;
		if (lost > ring->announced)
			announce_loss(output, ring, lost - ring->announced);
	}
}

void losses_deduct_early(struct capture_ring *ring, char *records, size_t size)
{
	struct lost_record *record;

	for (size_t at = 0; ring->announced_early && at < size; at += record->header.size ?: size) {
		u64 repeated;

		record = (void *)(records + at);
		if (record->header.type != PERF_RECORD_LOST)
			continue;
		repeated = min(record->lost, ring->announced_early);
		record->lost -= repeated;
		ring->announced_early -= repeated;
	}
}

void losses_total(struct output *output, const struct perf_event_attr *tracker)
{
	const struct channel *channel = output->channel;

	/* The type is younger than any kernel that lacks MMAP2. */
	if (!tracker || !tracker->mmap2)
		return;
	for (u32 i = 0; i < output->request->events.n; i++) {
		struct capture_event *event = &output->request->events.v[i];
		const struct write_trailer trailer = final_trailer(output, event, 0);
		const u64 lost = max(channel->backend->loss(channel, i, PERFX_ALL).samples,
				     event->losses_told);
		struct lost_samples_record record = {
			.header.type = PERF_RECORD_LOST_SAMPLES,
			.lost = lost - event->losses_told,
		};

		event->losses_told = lost;
		if (record.lost)
			emit_record(&output->writer.records, &record, sizeof(record), NULL,
				    &trailer);
	}
}
