// SPDX-License-Identifier: GPL-2.0
/* What can be read off a sample. */
#include "api/samples.h"

const struct perfx_event *perfx_sample_event(const struct perfx_sample *sample)
{
	return sample->event;
}

static u64 extra_number(const struct event *event, const struct sample_extras *extras,
			enum perfx_number which)
{
	const struct weights weights = weights_in(event, extras->weight);

#define IF_SAMPLED(bits, value) (event_has(event, bits) ? (u64)(value) : PERFX_ABSENT)
	switch (which) {
	case PERFX_STREAM_ID:
		return extras->stream_id;
	case PERFX_ADDR:
		return IF_SAMPLED(PERF_SAMPLE_ADDR, extras->addr);
	case PERFX_PHYS_ADDR:
		return IF_SAMPLED(PERF_SAMPLE_PHYS_ADDR, extras->phys_addr);
	case PERFX_DATA_SRC:
		return IF_SAMPLED(PERF_SAMPLE_DATA_SRC, extras->data_src);
	case PERFX_WEIGHT:
		return IF_SAMPLED(PERF_SAMPLE_WEIGHT_TYPE, weights.total);
	case PERFX_INS_LAT:
		return IF_SAMPLED(PERF_SAMPLE_WEIGHT_STRUCT, weights.instruction);
	case PERFX_RETIRE_LAT:
		return IF_SAMPLED(PERF_SAMPLE_WEIGHT_STRUCT, weights.retirement);
	case PERFX_TRANSACTION:
		return IF_SAMPLED(PERF_SAMPLE_TRANSACTION, extras->transaction);
	case PERFX_DATA_PAGE_SIZE:
		return IF_SAMPLED(PERF_SAMPLE_DATA_PAGE_SIZE, extras->data_page_size);
	case PERFX_CODE_PAGE_SIZE:
		return IF_SAMPLED(PERF_SAMPLE_CODE_PAGE_SIZE, extras->code_page_size);
	case PERFX_CGROUP_ID:
		return IF_SAMPLED(PERF_SAMPLE_CGROUP, extras->cgroup_id);
	case PERFX_BRANCHES:
		return extras->branch_count;
	default:
		return PERFX_ABSENT;
	}
#undef IF_SAMPLED
}

uint64_t perfx_sample_number(const struct perfx_sample *sample, enum perfx_number which)
{
	if (which <= PERFX_ID)
		return sample_usual_number(sample, which);
	if (sample->has_extras)
		return extra_number(sample->event->event, sample_extras(sample), which);
	return which == PERFX_BRANCHES ? 0 : PERFX_ABSENT;
}

const char *perfx_sample_text(const struct perfx_sample *sample, enum perfx_text which)
{
	const struct sample_extras *extras;

	if (likely(which == PERFX_COMM))
		return sample->comm;
	extras = sample_extras(sample);
	if (!extras)
		return NULL;
	if (which == PERFX_CGROUP)
		return extras->cgroup;
	if (which == PERFX_STATE)
		return extras->wait.state;
	return which == PERFX_PREEMPTOR ? extras->wait.preemptor : NULL;
}

/* What follows the first @sets of registers. */
static const uint64_t *after_registers(const struct sample_extras *extras, size_t sets)
{
	const uint64_t *at = (const void *)(extras->branches + extras->branch_count);

	for (size_t i = 0; i < sets; i++)
		at += __builtin_popcountll(extras->register_masks[i]);
	return at;
}

const uint64_t *perfx_sample_registers(const struct perfx_sample *sample,
				       enum perfx_registers which, uint64_t *mask)
{
	const struct sample_extras *extras = sample_extras(sample);

	*mask = extras && which < ARRAY_SIZE(extras->register_masks) ?
			extras->register_masks[which] :
			0;
	return *mask ? after_registers(extras, which) : NULL;
}

const void *perfx_sample_payload(const struct perfx_sample *sample, size_t *size)
{
	const struct sample_extras *extras = sample_extras(sample);

	*size = extras ? extras->payload_size : 0;
	return *size ? after_registers(extras, ARRAY_SIZE(extras->register_masks)) : NULL;
}

struct field_bytes {
	const struct trace_field *field; /* NULL if there is no such */
	const char *at;
	size_t size;
};

static struct field_bytes bytes_of(const struct perfx_sample *sample, size_t field)
{
	struct field_bytes bytes = {};
	const void *payload;
	size_t size;

	if (field >= sample->event->field_count)
		return bytes;
	payload = perfx_sample_payload(sample, &size);
	bytes.field = &sample->event->fields[field];
	bytes.at = trace_field_bytes_in(bytes.field, payload, size, &bytes.size);
	return bytes;
}

static size_t length_of(struct field_bytes bytes)
{
	if (!bytes.field || bytes.field->kind == TRACE_FIELD_STRING)
		return bytes.size;
	return bytes.size / bytes.field->item_size;
}

size_t perfx_field_length(const struct perfx_sample *sample, size_t field)
{
	return length_of(bytes_of(sample, field));
}

uint64_t perfx_field_number(const struct perfx_sample *sample, size_t field, size_t item)
{
	const struct field_bytes bytes = bytes_of(sample, field);

	if (item >= length_of(bytes) || bytes.field->kind == TRACE_FIELD_STRING)
		return 0;
	return trace_field_item(bytes.field, bytes.at + item * bytes.field->item_size);
}

const char *perfx_field_string(const struct perfx_sample *sample, size_t field, size_t *length)
{
	const struct field_bytes bytes = bytes_of(sample, field);
	const bool is_string = bytes.field && bytes.field->kind == TRACE_FIELD_STRING;

	*length = is_string ? bytes.size : 0;
	return is_string ? bytes.at : NULL;
}
