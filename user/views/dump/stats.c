// SPDX-License-Identifier: GPL-2.0
/* Counts of records by type, and of samples by event. */
#include "format/features.h"
#include "views/dump/parts.h"

static void put_count(struct text *out, const char *label, u64 count)
{
	text_printf(out, "%20s events: %10llu", label, count);
}

void print_record_counts(const struct recording *rec, struct text *out, bool skip_empty)
{
	const u64 *counts = rec->counts;

	text_printf(
		out, "\nAggregated stats:%s\n",
		feature_present(rec, FEATURE_AUXTRACE) ?
			" (excludes AUX area (e.g. instruction trace) decoded / synthesized events)" :
			"");
	for (u32 type = 0; type < RECORD_TOOL_END; type++) {
		/* perf 6.12 has no line for the types that came later. */
		bool is_newer = type == RECORD_COMPRESSED2 || type == RECORD_CALLCHAIN_DEFERRED;
		bool shown = counts[type] || (!skip_empty && !is_newer);

		if (!shown || (type && !record_type_known(type)))
			continue;
		put_count(out, type ? record_type_name(type) : "TOTAL", counts[type]);
		if (type && counts[0])
			text_printf(out, "  (%4.1f%%)",
				    100.0 * (double)counts[type] / (double)counts[0]);
		text_putc(out, '\n');
	}
}

static void put_unless_zero(struct text *out, const char *label, u64 count)
{
	if (!count)
		return;
	put_count(out, label, count);
	text_putc(out, '\n');
}

void print_event_counts(const struct recording *rec, struct text *out, struct event_counts *counts,
			bool skip_empty)
{
	vec_for_each(event, &rec->events.list) {
		const struct event_count *count = count_of(counts, *event);

		if (skip_empty && !count->samples && !count->lost && !count->dropped)
			continue;
		text_printf(out, "%s stats:\n", event_name(*event));
		put_unless_zero(out, "SAMPLE", count->samples);
		put_unless_zero(out, "LOST_SAMPLES", count->lost);
		put_unless_zero(out, "LOST_SAMPLES (BPF)", count->dropped);
	}
	vec_free(counts);
}

/* perf's --stats skips a pipe's features, and knows only the names in EVENT_UPDATE records. */
static void forget_feature_names(const struct recording *rec, struct event_counts *counts)
{
	vec_for_each(event, &rec->events.list) {
		if (count_of(counts, *event)->renamed ||
		    (*event)->attr.type == PERF_TYPE_TRACEPOINT)
			continue;
		free((*event)->name);
		(*event)->name = NULL;
	}
}

struct counting {
	const struct recording *rec;
	struct event_counts counts;
};

static bool count_other(void *context, const struct record *record)
{
	const struct recording *rec = ((struct counting *)context)->rec;
	struct event_counts *counts = &((struct counting *)context)->counts;
	const struct lost_samples_record *lost = (const void *)record->stored.header;
	const struct event_update_record *update = (const void *)record->stored.header;

	if (record->type == PERF_RECORD_LOST_SAMPLES) {
		struct event_count *count = count_of(counts, record->event);

		*(record->misc & RECORD_MISC_LOST_SAMPLES_BPF ? &count->dropped : &count->lost) +=
			lost->lost;
	} else if (record->type == RECORD_EVENT_UPDATE && update->type == EVENT_UPDATE_NAME) {
		const struct event *event = events_by_id(&rec->events, update->id);

		if (event)
			count_of(counts, event)->renamed = true;
	}
	return true;
}

static bool count_samples(void *context, const struct sample *samples, size_t count)
{
	struct counting *job = context;

	for (size_t i = 0; i < count; i++)
		count_of(&job->counts, samples[i].record->event)->samples++;
	return true;
}

void print_stats(struct stream *stream, struct sink *out, bool skip_empty)
{
	struct counting job = { .rec = &stream->rec };
	const struct consumer consumer = {
		.context = &job,
		.samples = count_samples,
		.before = count_other,
		.ignores = ALL_RECORD_TYPES,
		.kernel = KERNEL_AS_RECORDED,
	};

	stream_run(stream, &consumer);
	if (stream->rec.is_pipe)
		forget_feature_names(job.rec, &job.counts);
	print_record_counts(job.rec, &out->text, skip_empty);
	print_event_counts(job.rec, &out->text, &job.counts, skip_empty);
}
