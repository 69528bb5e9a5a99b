// SPDX-License-Identifier: GPL-2.0
#include "arch.h"
#include "compat.h"
#include "encode.h"
#include "ring.h"

#define TRAILER_FIELDS                                                                 \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)
#define STACK_FIELDS (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)

#define WORD	  sizeof(u64)
#define LOST_SIZE (3 * WORD) /* header, id, count */

static const u64 slot_bits[PERFX_NR_SLOTS] = {
	[PERFX_SLOT_IDENTIFIER] = PERF_SAMPLE_IDENTIFIER,
	[PERFX_SLOT_IP] = PERF_SAMPLE_IP,
	[PERFX_SLOT_TID] = PERF_SAMPLE_TID,
	[PERFX_SLOT_TIME] = PERF_SAMPLE_TIME,
	[PERFX_SLOT_ADDR] = PERF_SAMPLE_ADDR,
	[PERFX_SLOT_ID] = PERF_SAMPLE_ID,
	[PERFX_SLOT_STREAM_ID] = PERF_SAMPLE_STREAM_ID,
	[PERFX_SLOT_CPU] = PERF_SAMPLE_CPU,
	[PERFX_SLOT_PERIOD] = PERF_SAMPLE_PERIOD,
};

void perfx_encode_plan(struct perfx_event *event)
{
	u64 fields = event->attr.sample_type;
	unsigned int slot;

	event->fixed_words = 1;
	for (slot = 0; slot < PERFX_NR_SLOTS; slot++)
		event->slots[slot] = fields & slot_bits[slot] ? event->fixed_words++ : 0;

	/* The header, and a word for each field: its value, or else its length. RAW is apart. */
	event->fixed_size = WORD * (1 + hweight64(fields & ~(u64)PERF_SAMPLE_RAW));
	if (event->names_task)
		event->fixed_size += sizeof(struct perfx_flight_task);
	event->trailer_size =
		event->attr.sample_id_all ? WORD * hweight64(fields & TRAILER_FIELDS) : 0;
	event->has_rare_slots =
		fields & (PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID);
	event->plain = !(fields & STACK_FIELDS);
}

/* Each put_*() returns the address after what it stored. */
static __always_inline u64 *put_word(u64 *to, u64 value)
{
	*to = value;
	return to + 1;
}

static u64 *put_words(u64 *to, const u64 *from, size_t count)
{
	while (count--)
		*to++ = *from++;
	return to;
}

static u64 *put_string(u64 *to, const char *string, size_t len)
{
	to[len / WORD] = 0;
	memcpy(to, string, len);
	return to + len / WORD + 1;
}

static void put_trailer(u64 *to, const struct perfx_event *event, const struct perfx_origin *origin)
{
	u64 fields = event->attr.sample_id_all ? event->attr.sample_type : 0;

	if (fields & PERF_SAMPLE_TID)
		to = perfx_put_pair(to, origin->pid, origin->tid);
	if (fields & PERF_SAMPLE_TIME)
		to = put_word(to, origin->time);
	if (fields & PERF_SAMPLE_ID)
		to = put_word(to, origin->id);
	if (fields & PERF_SAMPLE_STREAM_ID)
		to = put_word(to, origin->id);
	if (fields & PERF_SAMPLE_CPU)
		to = perfx_put_pair(to, origin->cpu, 0);
	if (fields & PERF_SAMPLE_IDENTIFIER)
		put_word(to, origin->id);
}

size_t perfx_encode_lost(void *to, const struct perfx_event *event,
			 const struct perfx_origin *origin, u64 count)
{
	size_t size = LOST_SIZE + event->trailer_size;

	to = perfx_put_header(to, PERF_RECORD_LOST, 0, size);
	to = put_word(to, origin->id);
	to = put_word(to, count);
	put_trailer(to, event, origin);
	return size;
}

/* The LOST record and the one behind it share a reservation: both fit, or neither does. */
static noinline void *reserve_after_loss(struct perfx_ring *ring, const struct perfx_event *event,
					 const struct perfx_origin *origin, size_t size)
{
	long count = atomic_long_xchg(&ring->unannounced, 0);
	void *to;

	/* A nested writer has just announced it. */
	if (!count)
		return perfx_ring_reserve(ring, size);

	to = perfx_ring_reserve(ring, LOST_SIZE + event->trailer_size + size);
	if (to)
		return to + perfx_encode_lost(to, event, origin, count);
	atomic_long_add(count, &ring->unannounced);
	return NULL;
}

/* On success the caller fills @size bytes, then leaves the ring. */
static __always_inline u64 *begin(struct perfx_ring *ring, const struct perfx_event *event,
				  const struct perfx_origin *origin, size_t size)
{
	u64 *to;

	if (unlikely(!ring))
		return NULL;

	perfx_ring_enter(ring);
	if (unlikely(atomic_long_read(&ring->unannounced)))
		to = reserve_after_loss(ring, event, origin, size);
	else
		to = perfx_ring_reserve(ring, size);
	if (unlikely(!to))
		perfx_ring_leave(ring);
	return to;
}

static void announce_later(const struct perfx_event *event)
{
	struct perfx_ring *ring = READ_ONCE(event->rings[smp_processor_id()]);

	if (ring)
		atomic_long_inc(&ring->unannounced);
}

void perfx_lose_sample(const struct perfx_event *event)
{
	this_cpu_inc(event->cpu->lost_samples);
	announce_later(event);
}

void perfx_lose_note(const struct perfx_event *event)
{
	this_cpu_inc(event->cpu->lost_sideband);
	announce_later(event);
}

static u64 *put_regs(u64 *to, const struct perfx_event *event, const struct perfx_sample *sample)
{
	to = put_word(to, sample->regs_abi);
	if (sample->regs_abi == PERF_SAMPLE_REGS_ABI_NONE)
		return to;
	return put_words(to, sample->regs, hweight64(event->attr.sample_regs_user));
}

/* The bytes that a sample's user stack gets, when all else takes @size. */
static size_t stack_room(const struct perfx_event *event, const struct perfx_sample *sample,
			 size_t size)
{
	if (!(event->attr.sample_type & PERF_SAMPLE_STACK_USER) ||
	    sample->regs_abi == PERF_SAMPLE_REGS_ABI_NONE || size + WORD >= PERFX_MAX_RECORD)
		return 0;
	return min_t(size_t, event->attr.sample_stack_user, PERFX_MAX_RECORD - size - WORD);
}

static void put_stack(u64 *to, const struct perfx_sample *sample, size_t room)
{
	size_t filled;

	to = put_word(to, room);
	if (!room)
		return;

	if (sample->stack) {
		filled = min_t(size_t, room, sample->stack_size);
		memcpy(to, sample->stack, filled);
	} else {
		filled = perfx_arch_copy_stack(to, sample->user_sp, room);
	}
	memset((void *)to + filled, 0, room - filled);
	put_word(to + room / WORD, filled);
}

static __always_inline size_t sample_size(const struct perfx_event *event,
					  const struct perfx_sample *sample, u64 fields)
{
	size_t size = event->fixed_size;

	if (fields & PERF_SAMPLE_CALLCHAIN)
		size += WORD * sample->nr_callchain;
	if (fields & PERF_SAMPLE_RAW)
		size += perfx_raw_field_size(sample);
	if (fields & PERF_SAMPLE_REGS_USER && sample->regs_abi != PERF_SAMPLE_REGS_ABI_NONE)
		size += WORD * hweight64(event->attr.sample_regs_user);
	return size;
}

size_t perfx_sample_size(const struct perfx_event *event, const struct perfx_sample *sample)
{
	return sample_size(event, sample, event->attr.sample_type);
}

static noinline void count_toward_wakeup(const struct perfx_event *event, struct perfx_ring *ring)
{
	if (this_cpu_inc_return(event->cpu->until_wakeup) < event->wakeup_events)
		return;
	this_cpu_write(event->cpu->until_wakeup, 0);
	perfx_ring_wake(ring);
}

static __always_inline bool write_sample(const struct perfx_event *event,
					 const struct perfx_origin *origin,
					 const struct perfx_sample *sample, u64 fields)
{
	struct perfx_ring *ring = READ_ONCE(event->rings[origin->cpu]);
	size_t size = sample_size(event, sample, fields);
	size_t stack = fields & PERF_SAMPLE_STACK_USER ? stack_room(event, sample, size) : 0;
	u64 *to;

	if (stack)
		size += stack + WORD;
	to = begin(ring, event, origin, size);
	if (unlikely(!to)) {
		perfx_lose_sample(event);
		return false;
	}

	perfx_put_task(to, event, size);
	to = perfx_put_fixed_fields(to, event, origin, sample, size);
	if (fields & PERF_SAMPLE_CALLCHAIN) {
		to = put_word(to, sample->nr_callchain);
		to = put_words(to, sample->callchain, sample->nr_callchain);
	}
	if (fields & PERF_SAMPLE_RAW)
		to = perfx_put_raw(to, sample);
	if (fields & PERF_SAMPLE_REGS_USER)
		to = put_regs(to, event, sample);
	if (fields & PERF_SAMPLE_STACK_USER)
		put_stack(to, sample, stack);
	perfx_ring_leave(ring);

	if (unlikely(event->wakeup_events))
		count_toward_wakeup(event, ring);
	return true;
}

bool perfx_write_sample(const struct perfx_event *event, const struct perfx_origin *origin,
			const struct perfx_sample *sample)
{
	u64 fields = event->attr.sample_type;

	/* The mask changes nothing, but lets the compiler drop those fields from this copy. */
	if (likely(event->plain))
		return write_sample(event, origin, sample, fields & ~(u64)STACK_FIELDS);
	return write_sample(event, origin, sample, fields);
}

static size_t note_size(const struct perfx_event *event, const struct perfx_note *note)
{
	size_t name_words = note->name_len / WORD + 1;
	size_t words = 1;

	switch (note->type) {
	case PERF_RECORD_MMAP:
		words += 4 + name_words;
		break;
	case PERF_RECORD_MMAP2:
		words += 8 + name_words;
		break;
	case PERF_RECORD_COMM:
		words += 1 + name_words;
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
		words += 3;
		break;
	case PERF_RECORD_KSYMBOL:
		words += 2 + name_words;
		break;
	case PERF_RECORD_SWITCH_CPU_WIDE:
		words += 1;
		break;
	}
	return WORD * words + event->trailer_size;
}

static u64 *put_mapping(u64 *to, const struct perfx_note *note)
{
	const struct perfx_mapping *mapping = &note->mapping;

	to = perfx_put_pair(to, note->pid, note->tid);
	to = put_word(to, mapping->start);
	to = put_word(to, mapping->len);
	to = put_word(to, mapping->pgoff);
	if (note->type == PERF_RECORD_MMAP2) {
		to = perfx_put_pair(to, mapping->maj, mapping->min);
		to = put_word(to, mapping->ino);
		to = put_word(to, mapping->ino_generation);
		to = perfx_put_pair(to, mapping->prot, mapping->flags);
	}
	return put_string(to, note->name, note->name_len);
}

static u64 *put_ksymbol(u64 *to, const struct perfx_note *note)
{
	const struct {
		u64 address;
		u32 len;
		u16 type;
		u16 flags;
	} body = { note->mapping.start, note->mapping.len, note->symbol_type, note->mapping.flags };

	memcpy(to, &body, sizeof(body));
	return put_string(to + sizeof(body) / WORD, note->name, note->name_len);
}

size_t perfx_encode_note(void *to, const struct perfx_event *event,
			 const struct perfx_origin *origin, const struct perfx_note *note)
{
	size_t size = note_size(event, note);

	to = perfx_put_header(to, note->type, note->misc, size);
	switch (note->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		to = put_mapping(to, note);
		break;
	case PERF_RECORD_COMM:
		to = perfx_put_pair(to, note->pid, note->tid);
		to = put_string(to, note->name, note->name_len);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		to = perfx_put_pair(to, note->pid, note->other_pid);
		to = perfx_put_pair(to, note->tid, note->other_tid);
		to = put_word(to, origin->time);
		break;
	case PERF_RECORD_SWITCH_CPU_WIDE:
		to = perfx_put_pair(to, note->other_pid, note->other_tid);
		break;
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
		to = put_word(to, origin->time);
		to = put_word(to, origin->id);
		to = put_word(to, origin->id);
		break;
	case PERF_RECORD_KSYMBOL:
		to = put_ksymbol(to, note);
		break;
	}
	put_trailer(to, event, origin);
	return size;
}

bool perfx_write_note(const struct perfx_event *event, const struct perfx_origin *origin,
		      const struct perfx_note *note)
{
	struct perfx_ring *ring = READ_ONCE(event->rings[origin->cpu]);
	u64 *to = begin(ring, event, origin, note_size(event, note));

	if (!to) {
		perfx_lose_note(event);
		return false;
	}
	perfx_encode_note(to, event, origin, note);
	perfx_ring_leave(ring);
	return true;
}
