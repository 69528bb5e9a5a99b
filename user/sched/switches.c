// SPDX-License-Identifier: GPL-2.0
#include "sched/switches.h"

#include "format/features.h"

#define KERNEL_RELEASE(major, minor) ((major) << 16 | (minor))
#define FIRST_WITH_PREEMPT_FLAG	     KERNEL_RELEASE(4, 17)

struct tracked_task {
	struct departure left;
	bool away;
	u64 arrival;
	struct kept_sample stack;
};

static bool flags_preemption(const struct recording *rec)
{
	struct cursor c = feature_cursor(rec, FEATURE_OSRELEASE);
	char *end;
	unsigned long major = strtoul(feature_string(&c), &end, 10);

	return *end != '.' ||
	       KERNEL_RELEASE(major, strtoul(end + 1, NULL, 10)) >= FIRST_WITH_PREEMPT_FLAG;
}

/* Whether consecutive samples on a CPU are consecutive switches. */
static bool sees_every_switch(const struct switches *switches, const struct event *event)
{
	/* With a period in the sample, the kernel takes one at each hit. */
	return event && !event->attr.freq &&
	       (event->attr.sample_period == 1 || event_has(event, PERF_SAMPLE_PERIOD)) &&
	       event_has(event, PERF_SAMPLE_CPU) && !event->attr.enable_on_exec &&
	       !event->attr.exclude_idle && !switches->follows_tasks;
}

static void choose_source(struct switches *switches)
{
	const struct sched_events *events = &switches->events;

	if (sees_every_switch(switches, events->tracepoint))
		switches->source = SWITCHES_TRACEPOINT;
	else if (events->with_switch_records)
		switches->source = SWITCHES_RECORDS;
	else if (sees_every_switch(switches, events->counted))
		switches->source = SWITCHES_SAMPLES;
	else
		switches->source = switches->sampled ? SWITCHES_DEPARTURES : SWITCHES_NONE;
	switches->tells_states =
		switches->source == SWITCHES_TRACEPOINT ||
		(switches->source == SWITCHES_RECORDS && flags_preemption(switches->machine->rec));
}

void switches_start(struct switches *switches)
{
	const struct sched_events *events = &switches->events;

	if (switches->started)
		return;
	switches->started = true;
	sched_events_init(&switches->events, switches->machine->rec);
	switches->sampled = events->tracepoint ?: events->counted;
	if (events->counted && event_has(events->counted, PERF_SAMPLE_CALLCHAIN) &&
	    !event_has(switches->sampled, PERF_SAMPLE_CALLCHAIN))
		switches->sampled = events->counted;
	choose_source(switches);
}

/* The index lists each descriptor that the recorder opened, with its thread or -1. */
static void read_id_index(struct switches *switches, const struct perf_event_header *header)
{
	struct cursor c = cursor_over(header + 1, header->size - sizeof(*header), false);
	u64 count = cursor_u64(&c);
	const struct id_index_entry *entries = cursor_array(&c, count, sizeof(*entries));

	for (u64 i = 0; entries && i < count; i++)
		switches->follows_tasks |= (s32)entries[i].tid != NO_TASK;
	if (switches->started && !switches->tasks.count)
		choose_source(switches);
}

/* Every CPU has an idle task, and all have tid 0. */
static u64 task_key(s32 tid, s32 cpu)
{
	return tid ? (u32)tid : (u64)(cpu + 2) << 32;
}

static struct tracked_task *task_of(struct switches *switches, s32 tid, s32 cpu)
{
	struct tracked_task *task = table_get(&switches->tasks, task_key(tid, cpu));

	if (!task) {
		task = xcalloc(1, sizeof(*task));
		table_put(&switches->tasks, task_key(tid, cpu), task);
	}
	return task;
}

static void task_free(struct tracked_task *task)
{
	if (task)
		text_free(&task->stack.bytes);
	free(task);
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

static void arrive(struct switches *switches, s32 tid, s32 cpu, u64 time, struct switch_step *step)
{
	struct tracked_task *task = task_of(switches, tid, cpu);
	bool was_away = task->away && tid && tid != NO_TASK;

	task->away = false;
	task->arrival = time;
	swap(task->stack, switches->ended_stack);
	task->stack.event = NULL;
	if (!was_away)
		return;
	if (time < task->left.time || losses_touch(&switches->losses, task->left.time, time)) {
		switches->dropped++;
		return;
	}
	switches->ended = task->left;
	step->wait.from = &switches->ended;
	step->wait.time = time;
	step->wait.sample = revive(&switches->ended_stack, &switches->wait_sample);
}

static void depart(struct switches *switches, const struct departure *departure,
		   struct switch_step *step)
{
	struct tracked_task *task = task_of(switches, departure->tid, departure->cpu);
	bool trusted = !task->away && task->arrival <= departure->time &&
		       !losses_touch(&switches->losses, task->arrival, departure->time);

	/* Its return is missing. */
	if (task->away && departure->tid > 0)
		switches->dropped++;
	task->away = true;
	task->left = *departure;
	task->left.arrival = trusted ? task->arrival : 0;
	step->left.at = &task->left;
	step->left.sample = revive(&task->stack, &switches->left_sample);
}

static struct departure departure_at(const struct record *record)
{
	return (struct departure){ .pid = record->pid,
				   .tid = record->tid,
				   .cpu = sched_cpu(record),
				   .time = record->time,
				   .state = STATE_UNKNOWN,
				   .next_tid = NO_TASK };
}

static void feed_record(struct switches *switches, const struct record *record,
			struct switch_step *step)
{
	const struct switch_cpu_wide_record *wide = (const void *)record->stored.header;
	struct departure departure = departure_at(record);
	struct machine *machine = switches->machine;

	if (!(record->misc & PERF_RECORD_MISC_SWITCH_OUT)) {
		arrive(switches, record->tid, departure.cpu, record->time, step);
		return;
	}
	if (switches->tells_states)
		departure.state = record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ?
					  STATE_RUNNABLE :
					  STATE_BLOCKED;
	if (record->type == PERF_RECORD_SWITCH_CPU_WIDE && (s32)wide->next_prev_tid != NO_TASK) {
		departure.next_tid = (s32)wide->next_prev_tid;
		departure.next_comm = intern_string(
			&machine->comms,
			machine_thread(machine, (s32)wide->next_prev_pid, departure.next_tid)
				->comm);
	}
	depart(switches, &departure, step);
}

struct departure departure_of_switch(struct machine *machine, const struct sched_event *event,
				     const struct record *sample)
{
	struct departure departure = departure_at(sample);
	size_t size;
	const char *comm = trace_field_bytes(event->fields[SCHED_NEXT_COMM], sample, &size);
	u32 comm_id = intern(&machine->comms, comm, size);

	departure.tid = sched_number(event, sample, SCHED_PREV_PID);
	departure.state = sched_state(event, sample);
	departure.next_tid = sched_number(event, sample, SCHED_NEXT_PID);
	departure.next_comm = machine->comms.items.v[comm_id].key;
	return departure;
}

static void feed_tracepoint(struct switches *switches, const struct record *sample,
			    struct switch_step *step)
{
	const struct sched_event *event = sched_event_of(&switches->events, sample);
	struct departure departure = departure_of_switch(switches->machine, event, sample);

	if (sample->event == switches->sampled)
		keep_sample(&task_of(switches, departure.tid, departure.cpu)->stack, sample);
	depart(switches, &departure, step);
	if (departure.next_tid != departure.tid)
		arrive(switches, departure.next_tid, departure.cpu, sample->time, step);
}

/* Only now does it turn out who has been running. */
static void infer_arrival(struct switches *switches, const struct record *sample,
			  struct switch_step *step)
{
	s32 cpu = sched_cpu(sample);
	u64 time;

	if (cpu < 0)
		return;
	vec_extend(&switches->cpu_switched_at, (size_t)cpu + 1);
	time = switches->cpu_switched_at.v[cpu];
	switches->cpu_switched_at.v[cpu] = sample->time;
	if (time && !losses_touch(&switches->losses, time, sample->time))
		arrive(switches, sample->tid, cpu, time, step);
}

static void feed_sample(struct switches *switches, const struct record *sample,
			struct switch_step *step)
{
	enum switch_source source = switches->source;
	const struct event *leaving =
		source == SWITCHES_SAMPLES ? switches->events.counted : switches->sampled;
	struct departure departure = departure_at(sample);

	if (source == SWITCHES_TRACEPOINT && sample->event == switches->events.tracepoint) {
		feed_tracepoint(switches, sample, step);
		return;
	}
	if (sample->event != leaving)
		return;
	if (source == SWITCHES_SAMPLES)
		infer_arrival(switches, sample, step);
	keep_sample(&task_of(switches, sample->tid, departure.cpu)->stack, sample);
	if (source == SWITCHES_SAMPLES || source == SWITCHES_DEPARTURES)
		depart(switches, &departure, step);
}

struct switch_step switches_feed(struct switches *switches, const struct record *record)
{
	const struct task_record *task = (const void *)record->stored.header;
	struct switch_step step = {};

	if (record->type == PERF_RECORD_SAMPLE || is_switch_record(record))
		switches_start(switches);
	if (record->type == PERF_RECORD_SAMPLE)
		feed_sample(switches, record, &step);
	else if (is_switch_record(record) && switches->source == SWITCHES_RECORDS)
		feed_record(switches, record, &step);
	else if (record->type == RECORD_ID_INDEX)
		read_id_index(switches, record->stored.header);
	/* The last departure of a task that had this tid is not the start of a wait. */
	else if (record->type == PERF_RECORD_FORK)
		task_free(table_remove(&switches->tasks, (u32)task->tid));
	return step;
}

u64 switches_unfinished(const struct switches *switches)
{
	u64 count = 0;

	table_for_each(slot, &switches->tasks) {
		const struct tracked_task *task = slot->value;
		const struct thread *thread =
			machine_find_thread(switches->machine, -1, task->left.tid);

		count += task->away && task->left.tid > 0 && thread && thread->named &&
			 !thread->exited;
	}
	return count;
}

void switches_init(struct switches *switches, struct machine *machine, struct timeline *timeline)
{
	*switches = (struct switches){ .machine = machine };
	losses_watch(&switches->losses, timeline);
}

void switches_free(struct switches *switches)
{
	table_for_each(slot, &switches->tasks)
		task_free(slot->value);
	table_free(&switches->tasks);
	vec_free(&switches->cpu_switched_at);
	vec_free(&switches->events.list);
	text_free(&switches->ended_stack.bytes);
	losses_free(&switches->losses);
}
