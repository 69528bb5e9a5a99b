// SPDX-License-Identifier: GPL-2.0
/*
 * Tasks that queue behind a slow one wake each other, and all but the first have only passed the
 * lock on. So if a waker was itself waiting in the same place for most of the wait that it ends, the
 * blame goes to whoever had the blame for that.
 */
#include "sched/wakers.h"

#include "sched/plumbing.h"

#define WAKER_FRAMES 12
#define IN_INTERRUPT 0x18 /* of common_flags: hard or soft */
#define INTERRUPT    "[interrupt]"

struct blame {
	const char *comm, *text;
};

struct sleeper {
	/* The wake-up that has made it ready. */
	u64 woken_at;
	struct blame waker;
	/* What that waker had last waited for, by then. */
	struct past_wait {
		u64 from, to, place;
		struct blame blame;
	} wakers_wait, own_wait;
};

static struct sleeper *sleeper_of(struct wakers *wakers, s32 tid)
{
	struct sleeper *sleeper = table_get(&wakers->sleepers, (u32)tid);

	if (!sleeper) {
		sleeper = arena_alloc(&wakers->arena, sizeof(*sleeper));
		table_put(&wakers->sleepers, (u32)tid, sleeper);
	}
	return sleeper;
}

/* Appends ": inner < outer". The kernel's part only says how, unless there is no other. */
static void text_calls(struct wakers *wakers, const struct sample *sample, bool of_kernel)
{
	struct symbols *symbols = wakers->stream->symbols;
	struct text *out = &wakers->scratch;
	size_t count = 0;

	vec_for_each(call, &wakers->chain) {
		const struct location at = locate_call(sample, call);
		const char *name;

		if ((at.cpumode == PERF_RECORD_MISC_KERNEL) != of_kernel)
			continue;
		name = describe(symbols, &at, 0).name;
		if (of_kernel && name && is_plumbing(name))
			continue;
		text_puts(out, count ? " < " : ": ");
		text_puts(out, count == WAKER_FRAMES ? "..." : name ?: "[unknown]");
		if (count++ == WAKER_FRAMES)
			return;
	}
}

static struct blame blame_of(struct wakers *wakers, const struct record *record, bool in_interrupt)
{
	struct machine *machine = &wakers->stream->machine;
	struct sample sample = {};
	struct blame blame;

	sample_init(&sample, machine, machine_thread(machine, record->pid, record->tid), record);
	blame.comm = intern_string(&wakers->names, in_interrupt ? INTERRUPT : sample.comm);
	wakers->scratch.n = 0;
	text_puts(&wakers->scratch, blame.comm);
	callchain_of(wakers->stream->symbols, &sample, UINT16_MAX, false, &wakers->chain);
	if (!in_interrupt)
		text_calls(wakers, &sample, false);
	if (wakers->scratch.n == strlen(blame.comm))
		text_calls(wakers, &sample, true);
	blame.text = intern_string(&wakers->names, text_string(&wakers->scratch));
	return blame;
}

void wakers_note(struct wakers *wakers, const struct record *sample, const struct sched_task *task)
{
	const bool in_interrupt =
		trace_field_number(trace_field_find(sample->event, "common_flags"), sample) &
		IN_INTERRUPT;
	struct sleeper *sleeper;

	/* Only the first counts. The kernel may write it twice: for the waker, and for the task. */
	if (task->ready_at != sample->time)
		return;
	sleeper = sleeper_of(wakers, task->tid);
	if (sleeper->woken_at == sample->time)
		return;
	sleeper->woken_at = sample->time;
	sleeper->waker = blame_of(wakers, sample, in_interrupt);
	sleeper->wakers_wait =
		in_interrupt ? (struct past_wait){} : sleeper_of(wakers, sample->tid)->own_wait;
}

/* The way through the kernel, and the user's call into it. 0 if that is not known. */
static u64 place_of(const struct record *sample)
{
	u64 place = 0, context = 0;

	for (size_t i = 0; sample && i < sample->tail.chain_len; i++) {
		const u64 address = sample->tail.chain[i];

		place = hash_mix(place, address);
		if (address >= PERF_CONTEXT_MAX)
			context = address;
		else if (context == PERF_CONTEXT_USER)
			break;
	}
	return place;
}

void wakers_blame(struct wakers *wakers, const struct sched_wait *wait, struct wait_cause *cause)
{
	struct sleeper *sleeper = table_get(&wakers->sleepers, (u32)wait->task->tid);
	struct past_wait own = { wait->start->time, wait->ready_at,
				 .place = place_of(wait->sample) };
	const struct past_wait *other;
	u64 from;

	if (!sleeper || !wait->ready_at || sleeper->woken_at != wait->ready_at ||
	    wait->start->state == STATE_RUNNABLE)
		return;
	other = &sleeper->wakers_wait;
	from = max(own.from, other->from);
	own.blame = sleeper->waker;
	if (own.place && own.place == other->place && other->to > from &&
	    other->to - from > (own.to - own.from) / 2)
		own.blame = other->blame;
	sleeper->own_wait = own;
	cause->waker = own.blame.text;
	cause->waker_comm = own.blame.comm;
}

void wakers_free(struct wakers *wakers)
{
	table_free(&wakers->sleepers);
	interner_free(&wakers->names);
	vec_free(&wakers->chain);
	text_free(&wakers->scratch);
	arena_free(&wakers->arena);
}
