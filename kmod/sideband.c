// SPDX-License-Identifier: GPL-2.0
/*
 * The probes are shared by all channels. Each walks the lists below with preemption off, which
 * newer kernels' tracepoints no longer see to.
 */
#include <linux/mm.h>
#include <linux/rculist.h>
#include <trace/events/sched.h>
#include <trace/events/task.h>

#include "attr.h"
#include "canary.h"
#include "compat.h"
#include "encode.h"
#include "hook.h"
#include "ksymbol.h"
#include "mmap.h"
#include "namer.h"
#include "scratch.h"
#include "sideband.h"

enum kind {
	FORKS,
	EXITS,
	NAMES,
	EXECS,
	SWITCHES,
	KSYMBOLS,
	MAPPINGS,
	CANARY,
	NR_KINDS
};

/* What it takes to keep a task set. */
#define TASK_SET_KINDS (BIT(FORKS) | BIT(EXITS) | BIT(NAMES) | BIT(EXECS))

static DEFINE_MUTEX(sideband_lock); /* changes to the lists and the probes */
static LIST_HEAD(listeners);
static LIST_HEAD(task_sets);

#define for_each_listener(event) \
	list_for_each_entry_rcu(event, &listeners, sideband_link, rcu_read_lock_sched_held())
#define for_each_task_set(tasks) \
	list_for_each_entry_rcu(tasks, &task_sets, link, rcu_read_lock_sched_held())

static bool wants(const struct perfx_event *event, enum kind kind, const struct task_struct *task)
{
	return event->sideband & BIT(kind) && perfx_event_is_running(event) &&
	       perfx_event_covers_task(event, task);
}

/* Writes, as the current task, a record about @subject. */
static void write_about(const struct perfx_event *event, struct perfx_note *note,
			struct task_struct *subject)
{
	struct perfx_origin origin;

	perfx_channel_pids(event->channel, subject, &note->pid, &note->tid);
	perfx_origin_init(&origin, event, current, perfx_channel_time(event->channel));
	perfx_write_note(event, &origin, note);
}

static void on_newtask(void *data, PERFX_NEWTASK_ARGS(child))
{
	struct perfx_note note = { .type = PERF_RECORD_FORK };
	const struct perfx_event *event;
	struct perfx_tasks *tasks;

	rcu_read_lock_sched();
	for_each_task_set(tasks)
		perfx_tasks_fork(tasks, child);
	for_each_listener(event) {
		if (!wants(event, FORKS, current))
			continue;
		perfx_channel_pids(event->channel, current, &note.other_pid, &note.other_tid);
		write_about(event, &note, child);
	}
	rcu_read_unlock_sched();
}

/* With @followed_only, for the channels that follow tasks alone. */
static void end_current(bool followed_only)
{
	struct perfx_note note = { .type = PERF_RECORD_EXIT };
	const struct perfx_event *event;
	struct perfx_tasks *tasks;

	for_each_listener(event) {
		if (!wants(event, EXITS, current) || (followed_only && !event->channel->tasks))
			continue;
		perfx_channel_pids(event->channel, rcu_dereference_sched(current->real_parent),
				   &note.other_pid, &note.other_tid);
		/* perf gives the parent's process in both places. */
		note.other_tid = note.other_pid;
		write_about(event, &note, current);
	}
	for_each_task_set(tasks)
		perfx_tasks_leave(tasks);
}

static void on_exit(void *data, PERFX_EXIT_ARGS(task))
{
	rcu_read_lock_sched();
	end_current(false);
	rcu_read_unlock_sched();
}

/*
 * No tracepoint fires where an exec commits its credentials. So this is called for each mapping of
 * the new program, and once more before its first instruction.
 */
static void end_if_setid(void)
{
	if (current->in_execve && perfx_exec_is_setid())
		end_current(true);
}

/* An exec has mapped a program, so if kprobes do not fire, that at least was missed. */
static void check_probes(void)
{
	const struct perfx_event *event;

	for_each_listener(event) {
		if (!wants(event, MAPPINGS, current))
			continue;
		if (!perfx_kprobes_fire())
			perfx_mmap_count_miss();
		return;
	}
}

static void on_exec(void *data, struct task_struct *task, pid_t old_pid, struct linux_binprm *bprm)
{
	rcu_read_lock_sched();
	check_probes();
	end_if_setid();
	rcu_read_unlock_sched();
}

static void begin_exec(void)
{
	struct perfx_tasks *tasks;

	for_each_task_set(tasks)
		perfx_tasks_exec(tasks);
}

/* An exec renames its task before it maps the program, which is where perf's record stands too. */
static void on_rename(void *data, struct task_struct *task, const char *name)
{
	const bool exec = task == current && current->in_execve;
	const struct perfx_event *event;
	struct perfx_note note = {
		.type = PERF_RECORD_COMM,
		.name = name,
		.name_len = strnlen(name, TASK_COMM_LEN - 1),
	};

	rcu_read_lock_sched();
	if (exec)
		begin_exec();
	for_each_listener(event) {
		if (!wants(event, NAMES, current))
			continue;
		note.misc = exec && event->channel->abi == PERFX_ABI_CURRENT ?
				    PERF_RECORD_MISC_COMM_EXEC :
				    0;
		write_about(event, &note, task);
	}
	rcu_read_unlock_sched();
}

static bool wants_mapping(const struct perfx_event *event, bool code)
{
	return (code ? event->attr.mmap || event->attr.mmap2 : event->attr.mmap_data) &&
	       wants(event, MAPPINGS, current);
}

static void defer_mapping(const struct perfx_event *event, struct perfx_note *note,
			  struct file *file)
{
	struct perfx_origin origin;

	perfx_origin_init(&origin, event, current, perfx_channel_time(event->channel));
	note->pid = origin.pid;
	note->tid = origin.tid;
	if (!perfx_namer_defer(event, &origin, note, file))
		perfx_lose_note(event);
}

void perfx_sideband_mapped(struct vm_area_struct *vma)
{
	const bool code = vma->vm_flags & VM_EXEC;
	const struct perfx_event *event;
	struct perfx_note note = {};
	char *path = NULL;

	rcu_read_lock_sched();
	/* Before it commits, an exec grows the stack of an mm that is not the task's yet. */
	if (vma->vm_mm == current->mm)
		end_if_setid();
	for_each_listener(event) {
		if (!wants_mapping(event, code))
			continue;
		if (!note.type)
			perfx_mmap_describe(&note, vma);
		note.type = perfx_mmap_record_type(event);
		note.misc = PERF_RECORD_MISC_USER;
		if (!code && event->channel->abi != PERFX_ABI_2_6_37)
			note.misc |= PERF_RECORD_MISC_MMAP_DATA;

		if (!note.name && IS_ENABLED(CONFIG_PREEMPT_RT)) {
			defer_mapping(event, &note, vma->vm_file);
			continue;
		}
		if (!note.name) {
			path = perfx_scratch_get(PATH_MAX);
			if (!path) {
				perfx_lose_note(event);
				continue;
			}
			perfx_mmap_name_file(&note, vma->vm_file, path);
		}
		write_about(event, &note, current);
	}
	if (path)
		perfx_scratch_put(PATH_MAX);
	rcu_read_unlock_sched();
}

/* The kernel's code runs in every task, so this is for every listener, whoever loaded it. */
void perfx_sideband_ksymbol(struct perfx_note *note)
{
	const struct perfx_event *event;

	rcu_read_lock_sched();
	for_each_listener(event) {
		if (event->sideband & BIT(KSYMBOLS) && perfx_event_is_running(event))
			write_about(event, note, current);
	}
	rcu_read_unlock_sched();
}

static unsigned long switch_count(const struct task_struct *task)
{
	return task->nvcsw + task->nivcsw;
}

/* The time of the current task's switch, if SWITCH records were written for it. */
static const u64 *recorded_switch(const struct perfx_channel *channel)
{
	const struct perfx_last_switch *last = this_cpu_ptr(channel->last_switch);

	return last->task == current && last->count == switch_count(current) ? &last->time : NULL;
}

/*
 * perf takes the sample of a switch before it writes the SWITCH records. Our records come from a
 * tracepoint that fires earlier, so the sample is dated just ahead of them.
 */
u64 perfx_sideband_switch_time(const struct perfx_channel *channel)
{
	const u64 *time = recorded_switch(channel);

	return time ? *time - 1 : perfx_channel_time(channel);
}

static void write_switch(const struct perfx_event *event, struct task_struct *task,
			 struct task_struct *other, u16 misc)
{
	const struct perfx_channel *channel = event->channel;
	struct perfx_last_switch *last = this_cpu_ptr(channel->last_switch);
	struct perfx_origin origin;
	struct perfx_note note = {
		.type = channel->tasks ? PERF_RECORD_SWITCH : PERF_RECORD_SWITCH_CPU_WIDE,
		.misc = misc,
	};

	perfx_origin_init(&origin, event, task, perfx_channel_time(channel));
	if (!recorded_switch(channel))
		*last = (struct perfx_last_switch){ current, switch_count(current), origin.time };
	perfx_channel_pids(channel, other, &note.other_pid, &note.other_tid);
	perfx_write_note(event, &origin, &note);
}

/* Runs under the runqueue's lock, with interrupts off. */
static void on_switch(void *data, bool preempt, PERFX_SWITCH_ARGS(prev, next))
{
	u16 out = PERF_RECORD_MISC_SWITCH_OUT;
	const struct perfx_event *event;

	if (preempt || task_is_running(prev))
		out |= PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;

	for_each_listener(event) {
		if (!perfx_event_covers_cpu(event))
			continue;
		if (wants(event, SWITCHES, prev))
			write_switch(event, prev, next, out);
		if (wants(event, SWITCHES, next))
			write_switch(event, next, prev, 0);
	}
}

static struct perfx_hook hooks[] = {
	[FORKS] = { "task_newtask", on_newtask },   [EXITS] = { "sched_process_exit", on_exit },
	[NAMES] = { "task_rename", on_rename },	    [EXECS] = { "sched_process_exec", on_exec },
	[SWITCHES] = { "sched_switch", on_switch },
};

/* The kinds that have no tracepoint. */
static const struct {
	int (*get)(void);
	void (*put)(void);
} kprobes[NR_KINDS] = {
	[KSYMBOLS] = { perfx_ksymbol_probe_get, perfx_ksymbol_probe_put },
	[MAPPINGS] = { perfx_mmap_probe_get, perfx_mmap_probe_put },
	[CANARY] = { perfx_canary_get, perfx_canary_put },
};

/* Probes are registered as void pointers, so have the compiler check their signatures here. */
static void __maybe_unused check_signatures(void)
{
	check_trace_callback_type_task_newtask(on_newtask);
	check_trace_callback_type_sched_process_exit(on_exit);
	check_trace_callback_type_task_rename(on_rename);
	check_trace_callback_type_sched_process_exec(on_exec);
	check_trace_callback_type_sched_switch(on_switch);
}

static void put_probes(unsigned long kinds)
{
	unsigned int kind;

	lockdep_assert_held(&sideband_lock);
	for_each_set_bit(kind, &kinds, NR_KINDS) {
		if (kprobes[kind].put)
			kprobes[kind].put();
		else
			perfx_hook_put(&hooks[kind]);
	}
}

static int get_probes(unsigned long kinds)
{
	unsigned int kind;
	int err;

	lockdep_assert_held(&sideband_lock);
	for_each_set_bit(kind, &kinds, NR_KINDS) {
		err = kprobes[kind].get ? kprobes[kind].get() : perfx_hook_get(&hooks[kind]);
		if (err) {
			put_probes(kinds & (BIT(kind) - 1));
			return err;
		}
	}
	return 0;
}

static int subscribe(struct list_head *link, struct list_head *list, unsigned long kinds)
{
	int err;

	mutex_lock(&sideband_lock);
	err = get_probes(kinds);
	if (!err)
		list_add_tail_rcu(link, list);
	mutex_unlock(&sideband_lock);
	return err;
}

static void unsubscribe(struct list_head *link, unsigned long kinds)
{
	mutex_lock(&sideband_lock);
	list_del_rcu(link);
	put_probes(kinds);
	mutex_unlock(&sideband_lock);
}

static unsigned int wanted_kinds(const struct perf_event_attr *attr)
{
	unsigned int kinds = 0;

	if (attr->comm)
		kinds |= BIT(NAMES);
	if (perfx_attr_wants_mmap(attr))
		kinds |= BIT(MAPPINGS) | BIT(EXECS);
	/* As in perf: names and maps are of no use without the forks that hand them down. */
	if (attr->task || kinds)
		kinds |= BIT(FORKS) | BIT(EXITS);
	if (attr->context_switch)
		kinds |= BIT(SWITCHES);
	if (attr->ksymbol)
		kinds |= BIT(KSYMBOLS);
	if (perfx_attr_needs_kprobes(attr))
		kinds |= BIT(CANARY);
	return kinds;
}

int perfx_sideband_connect(struct perfx_event *event, char *reason)
{
	int err;

	event->sideband = wanted_kinds(&event->attr);
	if (!event->sideband)
		return 0;

	event->missed_before = perfx_mmap_missed();
	event->outages_before = perfx_kprobe_outages();
	err = subscribe(&event->sideband_link, &listeners, event->sideband);
	if (!err)
		return 0;

	event->sideband = 0;
	if (err == -EOPNOTSUPP && perfx_attr_wants_mmap(&event->attr))
		return perfx_refuse(reason, err, "mmap: needs a kernel with CONFIG_KRETPROBES");
	if (err == -EOPNOTSUPP && event->attr.ksymbol)
		return perfx_refuse(reason, err, "ksymbol: needs a 64-bit kernel with kprobes");
	return perfx_refuse(reason, err, "task: cannot attach to the tracepoints (error %d)", err);
}

void perfx_sideband_disconnect(struct perfx_event *event)
{
	if (event->sideband)
		unsubscribe(&event->sideband_link, event->sideband);
}

int perfx_sideband_follow(struct perfx_tasks *tasks)
{
	return subscribe(&tasks->link, &task_sets, TASK_SET_KINDS);
}

void perfx_sideband_unfollow(struct perfx_tasks *tasks)
{
	unsubscribe(&tasks->link, TASK_SET_KINDS);
}
