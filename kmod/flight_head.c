// SPDX-License-Identifier: GPL-2.0
/* Turns the flight recorder's shelves into the start of a pipe-mode stream. */
#include <linux/mm.h>

#include "flight.h"
#include "formats.h"
#include "pipe.h"

/* A first pass has no @to, and only adds up the sizes. */
struct output {
	void *to;
	size_t size;
	void *record; /* where each is built */
};

static void put(struct output *out, const void *data, size_t size)
{
	if (out->to)
		memcpy(out->to + out->size, data, size);
	out->size += size;
}

static void put_record(struct output *out, size_t size)
{
	put(out, out->record, size);
}

static void put_tracing_data(struct output *out, const struct perfx_shelf *about)
{
	const size_t size = round_up(perfx_format_tracing_data(NULL, 0, about), sizeof(u64));

	if (!size)
		return;
	put_record(out, perfx_pipe_tracing_data(out->record, size));
	if (out->to)
		perfx_format_tracing_data(out->to + out->size, size, about);
	out->size += size;
}

static void put_events(struct output *out, const struct perfx_shelf *about)
{
	const struct perfx_flight_event *event;
	u32 offset;

	perfx_shelf_for_each(event, about, offset) {
		if (event->header.type == PERFX_RECORD_EVENT)
			put_record(out, perfx_pipe_attr(out->record, event->attr, event->first_id));
	}
	put_tracing_data(out, about);
}

static void put_about(struct output *out, const struct perfx_shelf *about)
{
	const unsigned int cpu = cpumask_first(cpu_possible_mask);
	const struct perf_event_header *header;
	const struct perfx_flight_event *event;
	u32 offset;

	perfx_shelf_for_each(header, about, offset) {
		event = (const void *)header;
		if (header->type == PERFX_RECORD_MACHINE)
			put_record(out, perfx_pipe_machine(out->record, (const void *)header));
		else if (header->type == PERFX_RECORD_EVENT)
			put_record(out, perfx_pipe_event_name(out->record, event->first_id + cpu,
							      event->text));
		else
			put(out, header, header->size);
	}
}

static void put_head(struct output *out, const struct perfx_flight_head *head)
{
	const struct perfx_gap_record gap =
		perfx_flight_gap(PERFX_GAP_OPEN_RECORDS, head->open_records);
	const struct perfx_code_record *code;
	u32 offset;

	put_record(out, perfx_pipe_header(out->record));
	put_events(out, head->about);
	put_about(out, head->about);
	if (gap.count)
		put(out, &gap, sizeof(gap));

	put_record(out, perfx_pipe_kernel_map(out->record, head->layout));
	perfx_shelf_for_each(code, head->modules, offset) {
		if (code->kind != PERFX_CODE_FUNCTION || code->until)
			put_record(out, perfx_pipe_code(out->record, head->layout, code));
	}
	put(out, head->functions->records, head->functions->used);
}

void *perfx_flight_head(const struct perfx_flight_head *head, void *scratch, size_t *size)
{
	struct output out = { .record = scratch };

	put_head(&out, head);
	*size = out.size;

	out.size = 0;
	out.to = perfx_alloc_alone(*size);
	if (out.to)
		put_head(&out, head);
	return out.to;
}
