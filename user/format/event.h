/* SPDX-License-Identifier: GPL-2.0 */
/* The events of a recording, and finding the one that a record belongs to. */
#ifndef PERFX_FORMAT_EVENT_H
#define PERFX_FORMAT_EVENT_H

#include "base/hash.h"
#include "format/abi.h"
#include "format/gaps.h"

#define ATTR_SIZE_KEPT	256
#define QUICK_IDS	1024
#define ATTR_SIZE_KNOWN 136
#define ATTR_FLAGS_AT	40
#define ATTR_CONFIG3_AT 128

/* The fields of fixed size. */
enum fixed_field {
	FIELD_ID,
	FIELD_IP,
	FIELD_TID,
	FIELD_TIME,
	FIELD_ADDR,
	FIELD_STREAM_ID,
	FIELD_CPU,
	FIELD_PERIOD,
	FIELD_COUNT,
};

/*
 * Where an event's fields lie, worked out once. An offset of 0 means that there is no such field.
 */
struct layout {
	u8 in_sample[FIELD_COUNT]; /* from the start of the record */
	u8 in_trailer[FIELD_COUNT]; /* back from its end */
	u8 fixed_size; /* of a sample, with the header */
	u8 trailer_size;
	bool has_tail; /* samples have more fields after the fixed ones */
};

struct event {
	struct layout layout;
	u32 index;
	u64 offset; /* of its attr in the recording */
	union { /* in this machine's byte order, with zeros after what the file holds */
		struct perf_event_attr attr;
		u8 attr_bytes[ATTR_SIZE_KEPT];
	};
	VEC(u64) ids;
	char *name; /* from the recording, or NULL: use event_name() */
	char *default_name;
	struct event *leader; /* itself, outside a group */
	u32 members; /* of the group that it leads, itself included; otherwise 0 */
	char *group_name;
	bool group_counts_branches; /* a member of its group asks for branch counters */
	struct gaps gaps; /* as far as the recording has been read */
	const void *trace_format; /* owned by trace/ */
};

struct event_id {
	struct event *event;
	u64 last_value; /* the count in this id's previous READ sample */
};

struct events {
	VEC(struct event *) list;
	struct table by_id; /* of struct event_id */
	/* Kernels hand out ids in sequence, so this finds nearly all of them in one step. */
	struct quick_id {
		u64 id;
		struct event *event;
	} quick[QUICK_IDS];
	struct arena arena;
	/* Stands in where there is none yet; it has no fields. */
	struct event nothing;
	struct event *first;
	u64 revision; /* grows before each record that may change them */
	/*
	 * The events disagree on where the id is, or have none: their samples cannot be told apart.
	 */
	bool ambiguous;
	/* The kernel may have deferred the user's calls in some of their samples. */
	bool defer_callchains;
};

void events_init(struct events *events);
/* @attr is @size bytes in this machine's byte order. */
struct event *events_add(struct events *events, const void *attr, size_t size);
void events_add_id(struct events *events, struct event *event, u64 id);
void events_free(struct events *events);

/* NULL for an id that the recording does not declare. */
static inline struct event *events_by_id(const struct events *events, u64 id)
{
	const struct event_id *entry;

	if (events->list.n <= 1 || !id)
		return events->first;
	if (likely(events->quick[id % QUICK_IDS].id == id))
		return events->quick[id % QUICK_IDS].event;
	entry = table_get(&events->by_id, id);
	return entry ? entry->event : NULL;
}

/*
 * Where in a kernel record its id is: 0 if none is needed, and beyond its end if it is too short.
 */
static inline size_t events_id_offset(const struct events *events,
				      const struct perf_event_header *header)
{
	const struct layout *layout = &events->first->layout;
	size_t back = layout->in_trailer[FIELD_ID];

	if (events->list.n <= 1)
		return 0;
	if (header->type == PERF_RECORD_SAMPLE)
		return layout->in_sample[FIELD_ID];
	if (!back)
		return 0;
	return back + sizeof(*header) <= header->size ? header->size - back : header->size;
}

/* The event of a kernel record; NULL if its id is unknown, or it is too short for that event. */
static inline struct event *events_by_record(const struct events *events,
					     const struct perf_event_header *header)
{
	size_t at = events_id_offset(events, header);
	struct event *event = events->first;

	if (at) {
		if (unlikely(at + sizeof(u64) > header->size))
			return NULL;
		event = events_by_id(events, load_u64((const u8 *)header + at));
		if (unlikely(!event))
			return NULL;
	}
	if (header->type == PERF_RECORD_SAMPLE)
		return header->size >= event->layout.fixed_size ? event : NULL;
	return header->size >= sizeof(*header) + event->layout.trailer_size ? event : NULL;
}

/* The time of a record that events_by_record() accepted, or 0. */
static inline u64 event_record_time(const struct event *event,
				    const struct perf_event_header *header)
{
	const u8 *bytes = (const u8 *)header;
	u32 at;

	if (header->type == PERF_RECORD_SAMPLE) {
		at = event->layout.in_sample[FIELD_TIME];
		return at ? load_u64(bytes + at) : 0;
	}
	at = event->layout.in_trailer[FIELD_TIME];
	return at ? load_u64(bytes + header->size - at) : 0;
}

static inline bool event_has(const struct event *event, u64 sample_bits)
{
	return event->attr.sample_type & sample_bits;
}

/* One member's asking for branch counters puts them in the samples of its whole group. */
static inline bool event_has_branch_counters(const struct event *event)
{
	return (event->attr.branch_sample_type & BRANCH_SAMPLE_COUNTERS) ||
	       event->leader->group_counts_branches;
}

/* Whether both have an id, and in the same place. */
bool event_ids_agree(const struct event *first, const struct event *second);
/* Whether any event has any of these PERF_SAMPLE_* bits. */
bool events_have(const struct events *events, u64 sample_bits);
/*
 * The bits of its attr that perf 6.12 does not know, and whether any of them changes its records.
 */
u32 event_unknown_bits(const struct event *event);
/* A flag that is newer than the system's headers may be. */
bool event_defers_callchains(const struct event *event);
bool event_has_unknown_fields(const struct event *event);
/* Whether its periods are nanoseconds on a CPU. */
static inline bool event_is_timer(const struct event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE &&
	       (event->attr.config == PERF_COUNT_SW_CPU_CLOCK ||
		event->attr.config == PERF_COUNT_SW_TASK_CLOCK);
}

/* The dummy event only carries side band. */
bool event_is_dummy(const struct event *event);
const char *event_name(struct event *event);

#endif
