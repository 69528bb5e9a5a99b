// SPDX-License-Identifier: GPL-2.0
#include "capture/spool.h"

#include "base/clock.h"
#include "capture/job.h"

/* Small enough that the rings do not fill during the write. */
#define FLUSH_BYTES (128 << 10)
/* Readers hold two rounds in memory. */
#define ROUND_BYTES_MAX (16 << 20)
/* A flight recorder holds this much side band before it writes unasked. */
#define HELD_BYTES_MAX (32 << 20)

static struct synth synth_for(struct spool *spool)
{
	const struct capture_events *events = &spool->channel->request->events;
	struct synth synth = { .out = &spool->writer.records, .first = &events->v[0].attr };

	vec_for_each(event, events) {
		if (event->attr.task)
			synth.tracker = &event->attr;
	}
	return synth;
}

static void read_kernel(struct spool *spool, const struct capture_request *request)
{
	bool sampled = false;

	vec_for_each(event, &request->events)
		sampled |= !event->attr.exclude_kernel;
	if (!sampled)
		return;
	running_kernel_read(&spool->kernel);
	if (!spool->kernel.len)
		request->note("kernel addresses are hidden, so kernel samples will have no "
			      "names; run as root, with kernel.kptr_restrict below 2");
}

int spool_start(struct spool *spool, struct channel *channel, const struct destination *to,
		struct error *err)
{
	const struct capture_request *request = channel->request;
	struct write_plan plan = {
		.fd = to->fd,
		.pipe = to->is_stream,
		.zstd_level = request->zstd_level,
		.always_valid = true,
		.attr_size = request->events.v[0].attr.size,
		.nr_events = request->events.n,
	};
	struct synth synth;

	spool->channel = channel;
	census_init(&spool->census, &request->events, !plan.pipe && !request->no_build_ids);
	vec_for_each(event, &request->events) {
		*vec_add(&spool->events) = (struct write_event){
			.attr = &event->attr,
			.name = event->name,
			.ids = event->ids.v,
			.nr_ids = event->ids.n,
		};
	}
	plan.events = spool->events.v;
	read_kernel(spool, request);
	describe_host(&spool->features);
	describe_request(&spool->features, request, &plan);
	if (writer_start(&spool->writer, &plan, &spool->features, err))
		return -1;
	synth = synth_for(spool);
	synth_kernel(&synth, &spool->kernel);
	return writer_flush(&spool->writer, err);
}

void spool_add_tasks(struct spool *spool, u32 command_pid)
{
	const struct capture_request *request = spool->channel->request;
	struct synth synth = synth_for(spool);
	size_t start = synth.out->n;

	if (command_pid)
		synth_comm(&synth, command_pid, command_pid, JOB_WAITING_NAME);
	else if (!synth_tasks(&synth, &request->scope))
		request->note("running tasks will have no names or maps; mount this pid "
			      "namespace's /proc");
	if (synth.out->n > start)
		census_records(&spool->census, synth.out->v + start, synth.out->n - start);
}

/* All rings are emptied before any record is looked at, to give their space back soonest. */
static void take_records(struct spool *spool, bool overwritten_too)
{
	struct text *records = &spool->writer.records;
	struct channel *channel = spool->channel;
	size_t start = records->n, at = start;

	spool->ring_ends.n = 0;
	vec_for_each(ring, &channel->rings) {
		if (!ring->overwrite || overwritten_too)
			capture_ring_take(ring, records);
		vec_push(&spool->ring_ends, records->n);
	}
	for (size_t i = 0; i < channel->rings.n && at < records->n; i++) {
		channel->rings.v[i].announced +=
			census_records(&spool->census, records->v + at, spool->ring_ends.v[i] - at);
		at = spool->ring_ends.v[i];
	}
	if (!channel->request->events.v[0].attr.sample_id_all)
		interleave_untimed(&spool->census.events, records, start, spool->ring_ends.v,
				   spool->ring_ends.n);
	spool->round_bytes += records->n - start;
}

/*
 * A reader releases a record two rounds after it, so one empty round follows the last records
 * before a lull. Spacing rounds in time keeps a CPU that stalls in mid-record from being late.
 */
int spool_drain(struct spool *spool, struct error *err)
{
	u64 now = clock_ns(CLOCK_MONOTONIC);
	struct writer *writer = &spool->writer;
	bool wanted;

	take_records(spool, false);
	/* A round would declare the samples that wait in the overwrite rings late. */
	if (spool->channel->request->overwrite)
		return writer->records.n >= HELD_BYTES_MAX ? writer_flush(writer, err) : 0;
	if (now - spool->round_time < SPOOL_ROUND_MS * NSEC_PER_MSEC &&
	    spool->round_bytes < ROUND_BYTES_MAX) {
		wanted = writer->records.n >= FLUSH_BYTES || spool->channel->request->no_buffering;
		return wanted ? writer_flush(writer, err) : 0;
	}
	wanted = spool->round_bytes || spool->previous_round_had_records;
	spool->previous_round_had_records = spool->round_bytes;
	spool->round_bytes = 0;
	spool->round_time = now;
	return wanted ? writer_end_round(writer, err) : writer_flush(writer, err);
}

static int take_everything(struct spool *spool, struct error *err)
{
	struct channel *channel = spool->channel;
	bool pauses = channel->request->overwrite;

	if (pauses && channel->backend->pause(channel, true))
		return fail_errno(err, "cannot pause the rings");
	take_records(spool, true);
	if (pauses && channel->backend->pause(channel, false))
		return fail_errno(err, "cannot resume the rings");
	return 0;
}

static int complete(struct spool *spool, struct error *err)
{
	if (writer_end_round(&spool->writer, err))
		return -1;
	describe_sample_times(&spool->features, &spool->census);
	if (spool->census.wants_hits)
		describe_build_ids(&spool->features, spool->channel->request, &spool->census,
				   &spool->kernel);
	return writer_finish(&spool->writer, &spool->features, err);
}

int spool_snapshot(struct spool *spool, struct error *err)
{
	return take_everything(spool, err) ?: complete(spool, err);
}

static struct write_trailer final_trailer(const struct spool *spool,
					  const struct capture_event *event, u32 cpu)
{
	return (struct write_trailer){
		.attr = &event->attr,
		.id = event->ids.v[0],
		.time = spool->census.newest_time,
		.cpu = cpu,
	};
}

/* A ring announces a loss only ahead of its next record, and there may have been none. */
static void announce_last_loss(struct spool *spool, u32 cpu)
{
	const struct channel *channel = spool->channel;
	struct write_trailer trailer = final_trailer(spool, channel->request->events.v, cpu);
	struct channel_loss loss = channel->backend->loss(channel, PERFX_ALL, cpu);
	struct lost_record record = { .header.type = PERF_RECORD_LOST, .id = trailer.id };
	u64 announced = 0;

	vec_for_each(ring, &channel->rings)
		announced += ring->cpu == cpu ? ring->announced : 0;
	if (loss.samples + loss.sideband <= announced)
		return;
	record.lost = loss.samples + loss.sideband - announced;
	emit_record(&spool->writer.records, &record, sizeof(record), NULL, &trailer);
}

/* As in perf, these repeat what the LOST records say, but for each event. */
static void total_lost_samples(struct spool *spool, u32 index)
{
	const struct channel *channel = spool->channel;
	const struct capture_event *event = &channel->request->events.v[index];
	const struct perf_event_attr *tracker = synth_for(spool).tracker;
	struct write_trailer trailer = final_trailer(spool, event, 0);
	struct lost_samples_record record = {
		.header.type = PERF_RECORD_LOST_SAMPLES,
		.lost = channel->backend->loss(channel, index, PERFX_ALL).samples,
	};

	/* The type is younger than any kernel that lacks MMAP2. */
	if (record.lost && tracker && tracker->mmap2)
		emit_record(&spool->writer.records, &record, sizeof(record), NULL, &trailer);
}

int spool_finish(struct spool *spool, struct error *err)
{
	const struct channel *channel = spool->channel;

	if (take_everything(spool, err))
		return -1;
	/* Every CPU has exactly one ring that is not overwritten. */
	vec_for_each(ring, &channel->rings) {
		if (!ring->overwrite)
			announce_last_loss(spool, ring->cpu);
	}
	for (u32 i = 0; i < channel->request->events.n; i++)
		total_lost_samples(spool, i);
	return complete(spool, err);
}

void spool_free(struct spool *spool)
{
	if (!spool->channel)
		return;
	writer_free(&spool->writer);
	write_features_free(&spool->features);
	census_free(&spool->census);
	running_kernel_free(&spool->kernel);
	vec_free(&spool->events);
	vec_free(&spool->ring_ends);
}
