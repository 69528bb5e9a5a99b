// SPDX-License-Identifier: GPL-2.0
/*
 * Accounts for each moment of each thread's life, once. The switches give the lengths. A sample on
 * the CPU only says where the time since the last one went.
 */
#include "sched/intervals.h"
#include "sched/window.h"

struct life {
	s32 pid, tid, cpu;
	enum {
		LIFE_UNSEEN, /* it was there before the recording, and has neither come nor gone */
		LIFE_BORN, /* and has not run yet */
		LIFE_RUNNING,
		LIFE_AWAY,
		LIFE_OVER, /* what it does after its EXIT record does not count */
	} state;
	u64 since; /* all before is accounted for; 0 is the start of the recording */
	u64 owed, owed_from; /* time on the CPU that no sample has taken yet */
	struct life *sibling; /* an earlier one of its process */
};

struct wall {
	struct off_cpu *off_cpu;
	struct event *clock;
	u64 tick; /* if that is blind to some code: the time that one sample stands for; or 0 */
	struct window time;
	struct table by_tid, by_pid; /* the latest of each */
	VEC(struct life *) lives;
	struct arena arena;
	u64 whole, unknown, unsampled, running;
	u64 blocks,
		unwoken; /* waits that have ended; the second with no wake-up in the recording */
	bool has_unfinished;
};

static struct life *new_life(struct wall *wall, s32 pid, s32 tid)
{
	struct life *life = arena_alloc(&wall->arena, sizeof(*life));
	struct life *earlier = table_put(&wall->by_tid, (u32)tid, life);

	if (earlier)
		earlier->state = LIFE_OVER;
	*life = (struct life){ pid, tid, .cpu = -1,
			       .sibling = table_put(&wall->by_pid, (u32)pid, life) };
	vec_push(&wall->lives, life);
	return life;
}

/* NULL for what is no thread, or is over. */
static struct life *life_of(struct wall *wall, s32 pid, s32 tid)
{
	struct life *life =
		tid > 0 ? table_get(&wall->by_tid, (u32)tid) ?: new_life(wall, pid, tid) : NULL;

	if (!life || life->state == LIFE_OVER)
		return NULL;
	life->pid = life->pid > 0 ? life->pid : pid;
	life->since = max(life->since, wall->time.first);
	return life;
}

static bool is_intact(const struct wall *wall, u64 from, u64 to)
{
	return from >= to || (window_is_whole(&wall->time, from, to) &&
			      sched_duration(&wall->off_cpu->engine, from, to) != NO_DURATION);
}

/* The time up to @end. */
static void account(struct wall *wall, struct life *life, u64 end, struct wait_cause cause,
		    const struct record *sample)
{
	struct interval interval = { life->pid,	  life->tid,	  life->cpu,
				     life->since, .cause = cause, .sample = sample };

	if (end <= life->since)
		return;
	interval.length = wanted_length(wall->off_cpu, &interval.start, end);
	wall->whole += interval.length;
	wall->unknown += cause.state == wait_unknown ? interval.length : 0;
	put_interval(wall->off_cpu, &interval);
	life->since = end;
}

static void account_unknown(struct wall *wall, struct life *life, u64 end)
{
	account(wall, life, end, (struct wait_cause){ .state = wait_unknown }, NULL);
}

static void pay(struct wall *wall, struct life *life, u64 length, const struct record *sample)
{
	put_interval(wall->off_cpu, &(struct interval){ life->pid,
							life->tid,
							life->cpu,
							life->owed_from,
							length,
							{ .state = wait_running },
							sample });
	life->owed -= length;
	wall->whole += length;
	wall->running += length;
	wall->unsampled += sample ? 0 : length;
}

static void run_until(struct wall *wall, struct life *life, u64 end)
{
	u64 start = life->since, length;

	if (end <= start)
		return;
	if (!is_intact(wall, start, end)) {
		account_unknown(wall, life, end);
		return;
	}
	length = wanted_length(wall->off_cpu, &start, end);
	/* Less than a tick is only jitter, and does not date what follows. */
	if (length && life->owed <= wall->tick / 8)
		life->owed_from = start;
	life->owed += length;
	life->since = end;
}

/* Whether a thread that turns out to be on a CPU has been there since it was last accounted for. */
static bool has_been_running(const struct wall *wall, const struct life *life)
{
	const struct sched_engine *engine = &wall->off_cpu->engine;

	return life->state == LIFE_RUNNING ||
	       (life->state == LIFE_UNSEEN &&
		(engine->follows_tasks || !sched_cpu_has_switched(engine, life->cpu)));
}

void wall_turn(struct wall *wall, const struct sched_turn *turn)
{
	struct life *life =
		turn->task->is_idle ? NULL : life_of(wall, turn->end->pid, turn->task->tid);

	if (!life)
		return;
	life->cpu = turn->end->cpu;
	if (life->state == LIFE_RUNNING || (life->state == LIFE_UNSEEN && !turn->start))
		run_until(wall, life, turn->end->time);
	else
		account_unknown(wall, life, turn->end->time);
	if (!wall->clock)
		pay(wall, life, life->owed, NULL);
	life->state = LIFE_AWAY;
}

static void wait_until(struct wall *wall, struct life *life, const struct sched_wait *wait)
{
	const struct wait_cause runnable = { .state = wait_runnable };
	struct wait_cause cause;

	if (life->state == LIFE_BORN && is_intact(wall, life->since, wait->end)) {
		account(wall, life, wait->end, runnable, NULL);
		return;
	}
	if (life->state != LIFE_AWAY || !wait->start || !is_intact(wall, life->since, wait->end)) {
		account_unknown(wall, life,
				wait->ready_at && is_intact(wall, wait->ready_at, wait->end) &&
						life->state == LIFE_UNSEEN ?
					wait->ready_at :
					wait->end);
		account(wall, life, wait->end, runnable, NULL);
		return;
	}
	cause = cause_of_wait(wall->off_cpu, wait);
	if (wait->start->state == STATE_RUNNABLE)
		cause.state = wait_runnable;
	else if (wait->ready_at)
		cause.state = wait_blocked;
	if (cause.state == wait_blocked && wait->ready_at) {
		account(wall, life, min(wait->ready_at, wait->end), cause, wait->sample);
		cause = runnable;
	}
	account(wall, life, wait->end, cause, wait->sample);
	wall->off_cpu->waits++;
	wall->off_cpu->without_stack += !wait->sample || !wait->sample->tail.chain;
}

void wall_wait(struct wall *wall, const struct sched_wait *wait)
{
	struct life *life =
		wait->task->is_idle ? NULL : life_of(wall, wait->task->pid, wait->task->tid);

	/* Where arrivals are inferred, the engine may tell of one twice. */
	if (!life || (life->state == LIFE_RUNNING && wait->end <= life->since))
		return;
	if (wait->start && wait->start->state != STATE_RUNNABLE) {
		wall->blocks++;
		wall->unwoken += !wait->ready_at;
	}
	wait_until(wall, life, wait);
	life->state = LIFE_RUNNING;
}

static void take_clock_sample(struct wall *wall, const struct record *sample)
{
	struct life *life = life_of(wall, sample->pid, sample->tid);

	if (!life)
		return;
	sched_note_running(&wall->off_cpu->engine, sample);
	life->cpu = sched_cpu(sample);
	/* One may be taken in the middle of a switch. After a loss, it shows that the thread is back. */
	if (!has_been_running(wall, life) && is_intact(wall, life->since, sample->time))
		return;
	run_until(wall, life, sample->time);
	life->state = LIFE_RUNNING;
	/* The time of a sample that was not taken must not go to the next one's function. */
	if (wall->tick && life->owed > wall->tick + wall->tick / 2) {
		pay(wall, life, life->owed - wall->tick, NULL);
		life->owed_from = max(life->owed_from, sample->time - wall->tick);
	}
	pay(wall, life, life->owed, sample);
}

static void close_life(struct wall *wall, struct life *life, u64 time, bool is_running)
{
	struct sched_wait wait;

	if (is_running ? has_been_running(wall, life) : life->state == LIFE_RUNNING) {
		run_until(wall, life, time);
	} else if (is_running) {
		account_unknown(wall, life, time);
	} else {
		sched_wait_so_far(&wall->off_cpu->engine, life->tid, time, &wait);
		wait_until(wall, life, &wait);
	}
	pay(wall, life, life->owed, NULL);
	life->state = LIFE_OVER;
}

static const struct events *events_of(const struct wall *wall)
{
	return &wall->off_cpu->engine.stream->rec.events;
}

/* A recorded task's FORK is there even if its child is not followed. */
static bool follows_children(struct wall *wall)
{
	struct sched_engine *engine = &wall->off_cpu->engine;

	sched_start(engine);
	vec_for_each(event, &events_of(wall)->list) {
		if ((*event)->attr.inherit)
			return true;
	}
	return !engine->follows_tasks;
}

static void take_task_record(struct wall *wall, const struct record *record, u64 time)
{
	const struct task_record *task = (const void *)record->stored.header;
	struct life *life = table_get(&wall->by_tid, task->tid) ?
				    life_of(wall, (s32)task->pid, (s32)task->tid) :
				    NULL;

	if (life && wall->time.first && record->type == PERF_RECORD_EXIT) {
		sched_note_running(&wall->off_cpu->engine, record);
		life->cpu = sched_cpu(record);
		close_life(wall, life, time, true);
	} else if (life && wall->time.first && time) {
		/* Its tid is in use again, and it is not known when that became free. */
		pay(wall, life, life->owed, NULL);
	}
	if (life && record->type == PERF_RECORD_EXIT)
		life->state = LIFE_OVER;
	if (record->type != PERF_RECORD_FORK || (s32)task->tid <= 0)
		return;
	life = new_life(wall, (s32)task->pid, (s32)task->tid);
	life->state = wall->time.first && time ? LIFE_BORN : LIFE_UNSEEN;
	if (time && !follows_children(wall))
		life->state = LIFE_OVER;
	life->since = time;
}

/* A thread that execs takes the tid of its leader, which has ended. Its own gets no EXIT. */
static void succeed_leader(struct wall *wall, s32 pid, u64 time)
{
	struct life *heir;

	for (heir = table_get(&wall->by_pid, (u32)pid); heir; heir = heir->sibling) {
		if (heir->state != LIFE_OVER)
			close_life(wall, heir, time, true);
	}
	heir = new_life(wall, pid, pid);
	heir->sibling = NULL;
	heir->state = LIFE_RUNNING;
	heir->since = time;
}

/* What it has run so far belongs to its old name. */
static void take_name(struct wall *wall, const struct record *record, u64 time)
{
	const struct comm_record *named = (const void *)record->stored.header;
	struct life *life = life_of(wall, (s32)named->pid, (s32)named->tid);

	if (!(record->misc & PERF_RECORD_MISC_COMM_EXEC))
		return;
	if (!life && (s32)named->tid > 0 && named->tid == named->pid && wall->time.first && time)
		succeed_leader(wall, (s32)named->pid, time);
	if (!life || life->state != LIFE_RUNNING)
		return;
	run_until(wall, life, time);
	pay(wall, life, life->owed, NULL);
}

static void close_all(struct wall *wall)
{
	vec_for_each(life, &wall->lives) {
		if ((*life)->state == LIFE_OVER || !wall->time.first)
			continue;
		(*life)->since = max((*life)->since, wall->time.first);
		wall->has_unfinished = true;
		close_life(wall, *life, wall->time.last, false);
	}
}

void wall_feed(struct wall *wall, const struct record *record)
{
	const u64 time = window_feed(&wall->time, events_of(wall), record);

	if (!record) {
		close_all(wall);
		return;
	}
	if (record->type == PERF_RECORD_SAMPLE)
		sched_start(&wall->off_cpu->engine);
	if (record->type == PERF_RECORD_SAMPLE && record->event == wall->clock)
		take_clock_sample(wall, record);
	else if (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT)
		take_task_record(wall, record, time);
	else if (record->type == PERF_RECORD_COMM)
		take_name(wall, record, time);
}

/* On a machine with two kinds of core, the upper half names the PMU. */
static bool is_cycles(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE && (u32)attr->config == PERF_COUNT_HW_CPU_CYCLES;
}

struct event *wall_start(struct wall *wall)
{
	const struct perf_event_attr *attr;

	vec_for_each(event, &events_of(wall)->list) {
		attr = &(*event)->attr;
		if (!event_has(*event, PERF_SAMPLE_TIME) || !event_has(*event, PERF_SAMPLE_TID) ||
		    !attr->sample_period)
			continue;
		if (wall->clock ? event_is_timer(*event) && !event_is_timer(wall->clock) :
				  event_is_timer(*event) || is_cycles(attr))
			wall->clock = *event;
	}
	attr = wall->clock ? &wall->clock->attr : NULL;
	if (attr && (attr->exclude_kernel || attr->exclude_user) &&
	    (attr->freq || event_is_timer(wall->clock)))
		wall->tick = attr->freq ? NSEC_PER_SEC / attr->sample_freq : attr->sample_period;
	return wall->clock;
}

static void notice_window(const struct wall *wall, struct notices *notices)
{
	const struct sched_engine *engine = &wall->off_cpu->engine;
	const struct event *event = wall->off_cpu->event;
	const struct recording *rec = &engine->stream->rec;

	/* On a whole CPU, something happens all the time. */
	if (engine->follows_tasks &&
	    (!wall->time.knows_first || (!wall->time.knows_last && wall->has_unfinished)))
		notices_add(
			notices,
			"the recording does not say when it began or ended, so waits before its first and after its last activity are missing; " WALL_REMEDY);
	if (!engine->follows_tasks && event && event->ids.n && event->ids.n < rec->cpus_online)
		notices_add(
			notices,
			"only %zu of %u CPUs were recorded, so time on the others counts as waiting; record with -a",
			event->ids.n, rec->cpus_online);
}

void wall_notices(const struct wall *wall, struct notices *notices)
{
	const struct sched_engine *engine = &wall->off_cpu->engine;

	if (!wall->clock)
		notices_add(
			notices,
			"time on the CPU has no functions, for want of cpu-clock or cycles; " WALL_REMEDY);
	else if (wall->unsampled > wall->running / 10 && wall->unsampled > wall->whole / 100)
		notices_add(
			notices, "%llu%% of the time on the CPU has no function: %s",
			(u64)(100.0 * (double)wall->unsampled / (double)wall->running),
			wall->tick ?
				"the recording leaves out the kernel or user space" :
				"threads ended before their next sample; record with a higher -F");
	if (!engine->events.has_wakeups && wall->off_cpu->waits)
		notices_add(
			notices,
			"without wake-ups, blocked time includes the wait for a CPU that follows; as root, " WALL_REMEDY);
	else if (wall->unwoken > wall->blocks / 10)
		notices_add(
			notices,
			"%llu of %llu blocked waits have no wake-up, and so include the wait for a CPU that follows; -a records those by timers and other tasks too",
			wall->unwoken, wall->blocks);
	if (wall->unknown >= NSEC_PER_MSEC)
		notices_add(
			notices,
			"%.3f s are unknown: before a thread's first switch, or where records are lost or missing",
			(double)wall->unknown / NSEC_PER_SEC);
	notice_window(wall, notices);
}

struct wall *wall_new(struct off_cpu *off_cpu)
{
	struct wall *wall = xcalloc(1, sizeof(*wall));

	wall->off_cpu = off_cpu;
	return wall;
}

void wall_free(struct wall *wall)
{
	window_free(&wall->time);
	table_free(&wall->by_tid);
	table_free(&wall->by_pid);
	vec_free(&wall->lives);
	arena_free(&wall->arena);
	free(wall);
}
