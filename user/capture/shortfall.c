// SPDX-License-Identifier: GPL-2.0
#include "capture/shortfall.h"

void shortfall_watch(struct shortfall *shortfall, const struct channel *channel)
{
	const struct capture_scope *scope = channel->scope;
	struct number_list online = {};

	if (channel->backend != &kernel_backend)
		return;
	sysfs_cpus(&online, "online");
	/* A task's counters outlive their CPU. */
	vec_for_each(cpu, &channel->online) {
		if (scope->kind == PERFX_SCOPE_SYSTEM && !number_list_has(&online, *cpu))
			vec_push(&shortfall->stopped_cpus, *cpu);
	}
	number_list_tidy(&shortfall->stopped_cpus);
	vec_for_each(cpu, &online) {
		if ((!scope->cpus.n || number_list_has(&scope->cpus, *cpu)) &&
		    (!number_list_has(&channel->online, *cpu) ||
		     number_list_has(&shortfall->stopped_cpus, *cpu)))
			vec_push(&shortfall->late_cpus, *cpu);
	}
	number_list_tidy(&shortfall->late_cpus);
	vec_free(&online);
}

static u64 count_recorded_cpus(const struct channel *channel)
{
	struct number_list online = {};
	u64 count;

	sysfs_cpus(&online, "online");
	count = channel->scope->cpus.n ?: online.n;
	vec_free(&online);
	return count;
}

/* Whether the two are named like cpu_core/cycles/ and cpu_atom/cycles/. */
static bool differ_only_in_pmu(const struct capture_event *a, const struct capture_event *b)
{
	const char *a_terms = strchr(a->name, '/'), *b_terms = strchr(b->name, '/');

	return a_terms && b_terms && !strcasecmp(a_terms, b_terms) && strcmp(a->name, b->name) != 0;
}

/* What the same event of the other PMUs records is not missing. */
static void credit_other_pmus(const struct channel *channel, u32 index, struct channel_loss *loss)
{
	const struct capture_events *events = &channel->request->events;
	u64 nr_cpus = count_recorded_cpus(channel);

	for (u32 i = 0; i < events->n && loss->absent_cpus; i++) {
		struct channel_loss other;

		if (!differ_only_in_pmu(&events->v[index], &events->v[i]))
			continue;
		other = channel->backend->loss(channel, i, PERFX_ALL);
		if (!other.absent_cpus)
			continue;
		loss->absent_cpus -= min(loss->absent_cpus, nr_cpus - other.absent_cpus);
		if (channel->scope->kind != PERFX_SCOPE_SYSTEM)
			loss->time_enabled -=
				min(other.time_running, loss->time_enabled - loss->time_running);
	}
}

static u64 count_open_records(const struct channel *channel)
{
	u64 count = 0;

	vec_for_each(ring, &channel->rings)
		count += ring->unfinished + ring->skipped;
	return count;
}

static struct gaps measure(const struct shortfall *shortfall, const struct channel *channel,
			   u32 index)
{
	struct channel_loss loss = channel->backend->loss(channel, index, PERFX_ALL);
	struct gaps gaps = { {
		[PERFX_GAP_PROBES_OFF] = { !!loss.probe_outages },
		[PERFX_GAP_MISSED_MMAPS] = { loss.missed_mmaps },
		[PERFX_GAP_UNTRACKED_TASKS] = { loss.untracked_tasks },
		[PERFX_GAP_FAILED_COUNTERS] = { loss.failed_counters },
		[PERFX_GAP_FAILED_RINGS] = { loss.failed_rings },
		[PERFX_GAP_MISSED_EVENTS] = { loss.missed_events },
		[PERFX_GAP_OPEN_RECORDS] = { index ? 0 : count_open_records(channel) },
		[PERFX_GAP_UNPINNED] = { loss.unpinned },
		[PERFX_GAP_LATE_CPUS] = { index ? 0 : shortfall->late_cpus.n },
	} };

	if (loss.absent_cpus)
		credit_other_pmus(channel, index, &loss);
	/* Over a shorter time, the share says only in which order the counters were started. */
	if (loss.time_enabled >= NSEC_PER_MSEC)
		gaps.of[PERFX_GAP_UNCOUNTED] =
			(struct gap){ loss.time_enabled - loss.time_running, loss.time_enabled };
	if (loss.absent_cpus)
		gaps.of[PERFX_GAP_ABSENT_CPUS] =
			(struct gap){ loss.absent_cpus, count_recorded_cpus(channel) };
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

	shortfall_watch(shortfall, channel);
	for (u32 i = 0; i < events->n; i++) {
		struct gaps now = measure(shortfall, channel, i);

		if (i == shortfall->events.n)
			vec_add(&shortfall->events);
		if (channel->is_wary && !now.of[PERFX_GAP_UNCOUNTED].whole)
			now.of[PERFX_GAP_UNCOUNTED] =
				shortfall->events.v[i].written.of[PERFX_GAP_UNCOUNTED];
		now.of[PERFX_GAP_UNPINNED].count =
			max(now.of[PERFX_GAP_UNPINNED].count,
			    shortfall->events.v[i].written.of[PERFX_GAP_UNPINNED].count);
		/* A CPU that came online outdates what was said at the start. */
		if (now.of[PERFX_GAP_ABSENT_CPUS].whole !=
		    shortfall->events.v[i].written.of[PERFX_GAP_ABSENT_CPUS].whole)
			shortfall->events.v[i].told &= ~BIT_ULL(PERFX_GAP_ABSENT_CPUS);
		write_changes(&shortfall->events.v[i].written, &now, events->v[i].ids.v[0], out);
	}
}

void shortfall_tell(struct shortfall *shortfall, const struct capture_request *request)
{
	for (size_t i = 0; i < shortfall->events.n; i++) {
		struct event_shortfall *event = &shortfall->events.v[i];

		for (u32 kind = 0; kind < PERFX_NR_GAPS; kind++) {
			char *line =
				event->told & BIT_ULL(kind) ?
					NULL :
					gap_line(&event->written, kind, request->events.v[i].name);

			if (line) {
				request->note("%s", line);
				event->told |= BIT_ULL(kind);
			}
			free(line);
		}
	}
}

void shortfall_free(struct shortfall *shortfall)
{
	vec_free(&shortfall->events);
	vec_free(&shortfall->stopped_cpus);
	vec_free(&shortfall->late_cpus);
}
