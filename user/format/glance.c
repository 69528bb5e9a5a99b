// SPDX-License-Identifier: GPL-2.0
#include "format/glance.h"

#include "format/decode.h"
#include "format/recording.h"

#define HEADERS_THAT_CONVINCE 4

_Static_assert(CHUNK_SIZE / sizeof(u64) < UINT16_MAX, "a glance has its place in words");
_Static_assert(LIMIT_EVENTS <= UINT16_MAX, "a glance has the index of its event");

static bool is_like_record(const struct perf_event_header *header)
{
	return record_type_known(header->type) && header->size && header->size % sizeof(u64) == 0;
}

/* A wrong guess does no harm: a glance counts only where the reader finds a record itself. */
static bool is_like_start(const u8 *at, const u8 *end)
{
	if (!window_has_sample(at, end))
		return false;
	for (int i = 0; i < HEADERS_THAT_CONVINCE; i++) {
		const struct perf_event_header *header = (const void *)at;

		if (!is_like_record(header))
			return false;
		if ((size_t)(end - at) < header->size + sizeof(*header))
			break;
		at += header->size;
	}
	return true;
}

struct kernel_span {
	u64 first, last;
};

/* Whether a sample is the kernel's cannot be predicted, so this makes no branch of it. */
static __always_inline bool widen_if(struct kernel_span *span, u64 address, bool wanted)
{
	span->first = min(span->first, address | ((u64)wanted - 1));
	span->last = max(span->last, address & -(u64)wanted);
	return wanted;
}

static bool glance_at_tail(struct glance *glance, struct kernel_span *span, struct record *sample,
			   struct event *event)
{
	const struct sample_tail *tail = &sample->tail;
	bool in_kernel;

	if (!record_decode(sample, event) || tail->read.words)
		return false;
	/* Branches have no mode. */
	in_kernel = widen_if(span, 0, tail->branch_count) && widen_if(span, UINT64_MAX, true);
	for (u64 i = 0; i < tail->chain_len && tail->chain[i] != PERF_CONTEXT_USER; i++)
		in_kernel |= widen_if(span, tail->chain[i], tail->chain[i] < PERF_CONTEXT_MAX);
	glance->calls = min_t(u64, tail->chain_len, UINT8_MAX);
	glance->may_be_in_kernel |= in_kernel;
	return true;
}

static __always_inline bool glance_at(struct glance *glance, struct kernel_span *span,
				      const struct perf_event_header *header, struct event *event)
{
	const u8 mode = header->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	/* No function sees it, so only the fields that are used here get loaded. */
	struct record fixed = { .event = event };

	record_decode_fixed(&fixed, (const u8 *)header, event->layout.in_sample, 1);
	glance->time = fixed.time;
	glance->pid = fixed.pid;
	glance->tid = fixed.tid;
	glance->size = header->size / sizeof(u64);
	glance->event = event->index;
	glance->calls = 0;
	glance->may_be_in_kernel = widen_if(span, fixed.ip, mode == PERF_RECORD_MISC_KERNEL);
	if (unlikely(fixed.addr))
		glance->may_be_in_kernel = widen_if(span, fixed.addr, true);
	return fixed.time && fixed.time != UINT64_MAX && !mode_is_guest(mode);
}

void glances_take(struct chunk *chunk, const struct events *events, const u8 *at, const u8 *end)
{
	struct glances *glances = &chunk->glances;
	struct kernel_span span = { .first = UINT64_MAX };
	struct record sample = {};
	size_t count = 0;

	while ((size_t)(end - at) >= sizeof(u64) && !is_like_start(at, end))
		at += sizeof(u64);
	for (size_t size; (size_t)(end - at) >= sizeof(u64); at += size) {
		const struct perf_event_header *header = (const void *)at;
		struct glance *glance;
		struct event *event;

		size = header->size;
		if (unlikely(!window_has_sample(at, end))) {
			if (!is_like_record(header) || (size_t)(end - at) < size)
				break;
			continue;
		}
		event = events_by_record(events, header);
		if (unlikely(!event))
			continue;
		vec_reserve(&glances->list, count + 1);
		glance = &glances->list.v[count];
		glance->at = chunk_place(chunk, at);
		sample.stored.header = header;
		count += glance_at(glance, &span, header, event) &&
			 (!event->layout.has_tail || glance_at_tail(glance, &span, &sample, event));
	}
	glances->list.n = count;
	vec_push(&glances->list, ((struct glance){ .at = UINT16_MAX }));
	glances->passed = 0;
	glances->revision = events->revision;
	glances->kernel_first = span.first;
	glances->kernel_last = span.last;
}

const struct glance *glances_from(struct chunk *chunk, const void *record)
{
	struct glances *glances = &chunk->glances;

	if (!glances->list.n)
		return NULL;
	while (glances->list.v[glances->passed].at < chunk_place(chunk, record))
		glances->passed++;
	return &glances->list.v[glances->passed];
}
