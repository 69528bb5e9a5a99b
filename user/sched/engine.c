// SPDX-License-Identifier: GPL-2.0
#include "sched/engine.h"

#include "format/features.h"
#include "format/origin.h"
#include "sched/tasks.h"

#define KERNEL_RELEASE(major, minor) ((major) << 16 | (minor))
#define FIRST_WITH_PREEMPT_FLAG	     KERNEL_RELEASE(4, 17)

#define tell(engine, what, ...)                                                             \
	do {                                                                                \
		if ((engine)->observer.what && !(engine)->stop)                             \
			(engine)->observer.what((engine)->observer.context, ##__VA_ARGS__); \
	} while (0)

static bool flags_preemption(const struct recording *rec)
{
	struct cursor c = feature_cursor(rec, FEATURE_OSRELEASE);
	char *end;
	unsigned long major = strtoul(feature_string(&c), &end, 10);

	return *end != '.' ||
	       KERNEL_RELEASE(major, strtoul(end + 1, NULL, 10)) >= FIRST_WITH_PREEMPT_FLAG;
}

/* Whether consecutive samples on a CPU are consecutive switches. */
static bool sees_every_switch(const struct sched_engine *engine, const struct event *event)
{
	/* With a period in the sample, the kernel takes one at each hit. */
	return event && !event->attr.freq &&
	       (event->attr.sample_period == 1 || event_has(event, PERF_SAMPLE_PERIOD)) &&
	       event_has(event, PERF_SAMPLE_CPU) && !event->attr.enable_on_exec &&
	       !event->attr.exclude_idle && !engine->follows_tasks;
}

/* On chosen tasks, it shows them leave but not come back. */
static bool trusts_tracepoint(const struct sched_engine *engine)
{
	return engine->options.trusts_tracepoint && engine->events.tracepoint &&
	       !(engine->follows_tasks && engine->options.needs_arrivals);
}

/* For recordings that do not list their tasks. perf sets inherit on whole CPUs too. */
static bool is_on_tasks(const struct recording *rec, const struct event *event)
{
	return event && (event->attr.enable_on_exec ||
			 (event->attr.inherit && recording_is_by_recorder(rec)));
}

static void choose_source(struct sched_engine *engine)
{
	const struct sched_events *events = &engine->events;

	if (trusts_tracepoint(engine) || sees_every_switch(engine, events->tracepoint))
		engine->source = SWITCHES_TRACEPOINT;
	else if (events->with_switch_records)
		engine->source = SWITCHES_RECORDS;
	else if (sees_every_switch(engine, events->counted))
		engine->source = SWITCHES_SAMPLES;
	else
		engine->source = engine->sampled ? SWITCHES_DEPARTURES : SWITCHES_NONE;
	engine->tells_states =
		engine->source == SWITCHES_TRACEPOINT ||
		(engine->source == SWITCHES_RECORDS && flags_preemption(&engine->stream->rec));
}

static bool minds_losses(const struct sched_engine *engine)
{
	return !engine->options.trusts_tracepoint || engine->source != SWITCHES_TRACEPOINT;
}

void sched_start(struct sched_engine *engine)
{
	const struct sched_events *events = &engine->events;

	if (engine->started)
		return;
	engine->started = true;
	sched_events_init(&engine->events, &engine->stream->rec);
	engine->sampled = events->tracepoint ?: events->counted;
	if (events->counted && event_has(events->counted, PERF_SAMPLE_CALLCHAIN) &&
	    !event_has(engine->sampled, PERF_SAMPLE_CALLCHAIN))
		engine->sampled = events->counted;
	engine->follows_tasks |= is_on_tasks(&engine->stream->rec, engine->sampled);
	choose_source(engine);
	if (!minds_losses(engine))
		losses_stop_watching(&engine->stream->timeline);
	tell(engine, start);
}

static void learn_scope(struct sched_engine *engine, s32 tid)
{
	engine->follows_tasks |= tid != NO_TASK;
	if (engine->started && !engine->tasks.count)
		choose_source(engine);
}

static void read_thread_map(struct sched_engine *engine, const struct thread_map_record *map)
{
	if (map->count)
		learn_scope(engine, (s32)map->entries->tid);
}

/* The index lists each descriptor that the recorder opened, with its thread or -1. */
static void read_id_index(struct sched_engine *engine, const struct perf_event_header *header)
{
	struct cursor c = cursor_over(header + 1, header->size - sizeof(*header), false);
	u64 count = cursor_u64(&c);
	const struct id_index_entry *entries = cursor_array(&c, count, sizeof(*entries));

	for (u64 i = 0; entries && i < count; i++)
		learn_scope(engine, (s32)entries[i].tid);
}

u64 sched_duration(const struct sched_engine *engine, u64 from, u64 to)
{
	if (!from || from > to || (minds_losses(engine) && losses_touch(&engine->losses, from, to)))
		return NO_DURATION;
	return to - from;
}

static struct sched_cpu *cpu_of(struct sched_engine *engine, s32 cpu)
{
	vec_extend(&engine->cpus, (size_t)cpu + 2);
	return &engine->cpus.v[cpu + 1];
}

static void keep_sample(struct kept_sample *kept, const struct record *sample)
{
	kept->event = sample->event;
	kept->bytes.n = 0;
	text_put(&kept->bytes, sample->stored.header, sample->stored.header->size);
}

static struct record *revive(const struct kept_sample *kept, struct record *into)
{
	if (!kept->event)
		return NULL;
	*into = (struct record){ .stored.header = (const void *)kept->bytes.v };
	return record_decode(into, kept->event) ? into : NULL;
}

static void meet_running(const struct sched_engine *engine, struct sched_task *task, u64 time)
{
	if (!task->is_met && engine->options.ready_when_met)
		task->ready_at = time;
	task->is_met = true;
}

static struct sched_wait wait_of(struct sched_engine *engine, struct sched_task *task, u64 time)
{
	struct sched_wait wait = { .task = task, .end = time };

	if (task->is_away)
		wait.start = &task->left;
	if (!task->is_served)
		wait.ready_at = task->ready_at;
	swap(task->stack, engine->waited_stack);
	task->stack.event = NULL;
	wait.sample = revive(&engine->waited_stack, &engine->wait_sample);
	return wait;
}

void sched_wait_so_far(struct sched_engine *engine, s32 tid, u64 time, struct sched_wait *wait)
{
	*wait = wait_of(engine, sched_task(engine, tid), time);
}

static void arrive(struct sched_engine *engine, struct sched_task *task, u64 time)
{
	const struct sched_wait wait = wait_of(engine, task, time);

	task->is_away = false;
	task->is_served = task->ready_at;
	task->arrival = time;
	tell(engine, wait, &wait);
}

static void depart(struct sched_engine *engine, struct sched_turn turn)
{
	struct sched_task *task = turn.task;

	turn.previous = &task->left;
	turn.ready_at = task->ready_at;
	engine->missed_returns += task->is_away && task->tid > 0;
	tell(engine, turn, &turn);
	task->left = *turn.end;
	task->ready_at = turn.end->state == STATE_RUNNABLE ? turn.end->time : 0;
	task->is_met = true;
	task->is_away = true;
	task->is_served = false;
}

static struct departure departure_at(const struct record *record)
{
	return (struct departure){ .time = record->time,
				   .pid = record->pid,
				   .cpu = sched_cpu(record),
				   .priority = NO_PRIORITY,
				   .state = STATE_UNKNOWN,
				   .next_tid = NO_TASK };
}

static struct departure traced_departure(struct sched_engine *engine,
					 const struct sched_event *event,
					 const struct record *sample)
{
	struct departure end = departure_at(sample);
	size_t size;
	const char *comm = trace_field_bytes(event->fields[SCHED_NEXT_COMM], sample, &size);
	u32 comm_id = intern(&engine->comms, comm, size);

	end.priority = sched_number(event, sample, SCHED_PREV_PRIO);
	end.state = sched_state(event, sample);
	end.next_tid = sched_number(event, sample, SCHED_NEXT_PID);
	end.next_comm = engine->comms.items.v[comm_id].key;
	return end;
}

static struct sched_task *own_task(struct sched_engine *engine, const struct record *record)
{
	return record->tid ? sched_task_of_sample(engine, record) :
			     sched_task_on(engine, 0, sched_cpu(record));
}

/* For the sources in which a record is of the task that leaves. */
static void depart_own(struct sched_engine *engine, struct sched_task *task, struct departure *end)
{
	bool saw_arrival =
		!task->is_away && sched_duration(engine, task->arrival, end->time) != NO_DURATION;

	if (task->traced.time &&
	    sched_duration(engine, task->traced.time, end->time) != NO_DURATION) {
		end->priority = task->traced.priority;
		end->state = task->traced.state == STATE_UNKNOWN ? end->state : task->traced.state;
		end->next_tid = task->traced.next_tid;
		end->next_comm = task->traced.next_comm;
	}
	task->traced.time = 0;
	depart(engine, (struct sched_turn){ .task = task,
					    .start = saw_arrival ? task->arrival : 0,
					    .end = end,
					    .sample = revive(&task->stack, &engine->turn_sample) });
}

static void take_switch_record(struct sched_engine *engine, const struct record *record)
{
	const struct switch_cpu_wide_record *wide = (const void *)record->stored.header;
	struct departure departure = departure_at(record);

	if (!(record->misc & PERF_RECORD_MISC_SWITCH_OUT)) {
		arrive(engine, own_task(engine, record), record->time);
		return;
	}
	if (engine->tells_states)
		departure.state = record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ?
					  STATE_RUNNABLE :
					  STATE_BLOCKED;
	if (record->type == PERF_RECORD_SWITCH_CPU_WIDE && (s32)wide->next_prev_tid != NO_TASK) {
		departure.next_tid = (s32)wide->next_prev_tid;
		departure.next_comm =
			intern_string(&engine->comms, sched_task(engine, departure.next_tid)->comm);
	}
	depart_own(engine, own_task(engine, record), &departure);
}

/* The tids in the payload are those of the first namespace, and outlast a task's being reaped. */
static void take_tracepoint(struct sched_engine *engine, const struct sched_event *event,
			    const struct record *sample)
{
	struct departure end = traced_departure(engine, event, sample);
	struct sched_cpu *cpu = cpu_of(engine, end.cpu);
	s32 tid = sched_number(event, sample, SCHED_PREV_PID);
	struct sched_turn turn = { .start = cpu->switched_at, .end = &end, .sample = sample };
	struct sched_task *next;

	engine->missed_switches += cpu->switched_at && cpu->tid != tid;
	*cpu = (struct sched_cpu){ sample->time, end.next_tid };

	turn.task = tid && engine->options.tasks_as_sampled ? sched_task_of_sample(engine, sample) :
							      sched_task_on(engine, tid, end.cpu);
	if (engine->options.wait_stacks && sample->event == engine->sampled)
		keep_sample(&turn.task->stack, sample);
	depart(engine, turn);
	if (end.next_tid == tid)
		return;
	next = sched_task_on(engine, end.next_tid, end.cpu);
	next->priority = sched_number(event, sample, SCHED_NEXT_PRIO);
	meet_running(engine, next, sample->time);
	arrive(engine, next, sample->time);
}

/* Only now does it turn out who has been running. */
static void infer_arrival(struct sched_engine *engine, struct sched_task *task,
			  const struct record *sample)
{
	struct sched_cpu *cpu = cpu_of(engine, sched_cpu(sample));

	if (sched_cpu(sample) >= 0 &&
	    sched_duration(engine, cpu->switched_at, sample->time) != NO_DURATION)
		arrive(engine, task, cpu->switched_at);
	cpu->switched_at = sample->time;
}

void sched_note_running(struct sched_engine *engine, const struct record *record)
{
	struct sched_task *task;
	u64 since;

	if (engine->source != SWITCHES_SAMPLES || sched_cpu(record) < 0)
		return;
	task = own_task(engine, record);
	since = cpu_of(engine, sched_cpu(record))->switched_at;
	if (task->arrival != since && sched_duration(engine, since, record->time) != NO_DURATION)
		arrive(engine, task, since);
}

bool sched_cpu_has_switched(const struct sched_engine *engine, s32 cpu)
{
	return cpu >= 0 && (size_t)cpu + 1 < engine->cpus.n && engine->cpus.v[cpu + 1].switched_at;
}

/* A sample that is taken as its task leaves, and says no more than that. */
static void take_leaving_sample(struct sched_engine *engine, const struct record *sample)
{
	struct departure departure = departure_at(sample);
	struct sched_task *task = own_task(engine, sample);

	if (engine->source == SWITCHES_SAMPLES)
		infer_arrival(engine, task, sample);
	keep_sample(&task->stack, sample);
	if (engine->source == SWITCHES_SAMPLES || engine->source == SWITCHES_DEPARTURES)
		depart_own(engine, task, &departure);
}

/* The first wake-up after a task has left makes it ready. It may get others, even while it runs. */
static void wake(struct sched_engine *engine, struct sched_task *task, u64 time)
{
	bool was_asleep = !task->ready_at || engine->options.one_cpu;
	bool is_late = time < task->left.time;

	engine->wakeups += was_asleep;
	engine->late_wakeups += was_asleep && is_late;
	task->is_met = true;
	if (was_asleep && !is_late) {
		task->ready_at = time;
		task->is_served = false;
	}
}

static void take_task_event(struct sched_engine *engine, const struct sched_event *event,
			    const struct record *sample)
{
	struct sched_task *task = sched_task(engine, sched_number(event, sample, SCHED_PID));

	if (event->kind == SCHED_WAKEUP) {
		wake(engine, task, sample->time);
	} else if (event->kind == SCHED_RUNTIME) {
		meet_running(engine, task, sample->time);
	} else if (engine->options.one_cpu) {
		meet_running(engine, task, sample->time);
		task->ready_at = task->ready_at ? sample->time : 0;
		engine->wakeups++;
	}
	tell(engine, event, event, sample, task);
}

static void take_sample(struct sched_engine *engine, const struct record *sample)
{
	const struct sched_event *event = sched_event_of(&engine->events, sample);
	const struct event *leaving =
		engine->source == SWITCHES_SAMPLES ? engine->events.counted : engine->sampled;

	if (!event)
		return;
	if (engine->source != SWITCHES_TRACEPOINT && sample->event == engine->events.tracepoint)
		own_task(engine, sample)->traced = traced_departure(engine, event, sample);
	if (engine->source == SWITCHES_TRACEPOINT && sample->event == engine->events.tracepoint)
		take_tracepoint(engine, event, sample);
	else if (sample->event == leaving)
		take_leaving_sample(engine, sample);
	else if (event->kind != SCHED_SWITCH && event->kind != SCHED_COUNTED_SWITCH)
		take_task_event(engine, event, sample);
}

void sched_feed(struct sched_engine *engine, const struct record *record)
{
	const struct task_record *task = (const void *)record->stored.header;

	switch (record->type) {
	case PERF_RECORD_SAMPLE:
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		sched_start(engine);
		engine->last_cpu = max(engine->last_cpu, sched_cpu(record));
		if (record->type == PERF_RECORD_SAMPLE)
			take_sample(engine, record);
		else if (engine->source == SWITCHES_RECORDS)
			take_switch_record(engine, record);
		break;
	case PERF_RECORD_LOST:
		sched_start(engine);
		tell(engine, loss, record);
		break;
	case PERF_RECORD_FORK:
		sched_end_task(engine, (s32)task->tid);
		break;
	case PERF_RECORD_EXIT:
		if (sched_tasks_end_at_exit(engine))
			sched_end_task(engine, (s32)task->tid);
		break;
	case RECORD_THREAD_MAP:
		read_thread_map(engine, (const void *)record->stored.header);
		break;
	case RECORD_ID_INDEX:
		read_id_index(engine, record->stored.header);
		break;
	default:
		break;
	}
}

static bool feed_record(void *context, const struct record *record)
{
	struct sched_engine *engine = context;

	sched_feed(engine, record);
	return !engine->stop;
}

static bool feed_samples(void *engine, const struct sample *samples, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (!feed_record(engine, samples[i].record))
			return false;
	}
	return true;
}

void sched_run(struct sched_engine *engine, bool names_stacks)
{
	const struct consumer consumer = {
		.needs_time_order = true,
		.context = engine,
		.samples = feed_samples,
		.before = feed_record,
		.kernel = names_stacks ? KERNEL_FITTED_ON_DEMAND : KERNEL_AS_RECORDED,
	};

	stream_run(engine->stream, &consumer);
	sched_start(engine);
	sched_name_tasks(engine);
}

void sched_init(struct sched_engine *engine, struct stream *stream,
		const struct sched_options *options, const struct sched_observer *observer)
{
	*engine = (struct sched_engine){ .stream = stream,
					 .options = *options,
					 .observer = *observer };
	losses_watch(&engine->losses, &stream->timeline);
}

void sched_free(struct sched_engine *engine)
{
	losses_stop_watching(&engine->stream->timeline);
	losses_free(&engine->losses);
	sched_free_tasks(engine);
	vec_free(&engine->cpus);
	vec_free(&engine->events.list);
	interner_free(&engine->comms);
	text_free(&engine->waited_stack.bytes);
}
