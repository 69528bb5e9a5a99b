// SPDX-License-Identifier: GPL-2.0
#include "sched/tasks.h"

#include <stdio.h>

static struct sched_task *learn_names(const struct sched_engine *engine, struct sched_task *task)
{
	const struct thread *thread = machine_find_thread(&engine->stream->machine, task->tid);

	if (!thread || (thread->exited && sched_tasks_end_at_exit(engine)))
		return task;
	if (thread->pid != -1)
		task->pid = thread->pid;
	if (thread->named)
		task->comm = thread->comm;
	task->ppid = thread->ppid;
	return task;
}

static struct sched_task *task_by_key(struct sched_engine *engine, u64 key, s32 tid)
{
	struct sched_task *task = table_get(&engine->tasks, key);

	if (!task) {
		task = xcalloc(1, sizeof(*task));
		task->tid = tid;
		task->ppid = -1;
		task->priority = NO_PRIORITY;
		task->is_idle = key > UINT32_MAX;
		snprintf(task->placeholder, sizeof(task->placeholder), ":%d", tid);
		task->comm = task->placeholder;
		table_put(&engine->tasks, key, task);
	}
	return learn_names(engine, task);
}

struct sched_task *sched_task(struct sched_engine *engine, s32 tid)
{
	return task_by_key(engine, (u32)tid, tid);
}

struct sched_task *sched_task_on(struct sched_engine *engine, s32 tid, s32 cpu)
{
	return task_by_key(engine, tid ? (u32)tid : (u64)(cpu + 2) << 32, tid);
}

struct sched_task *sched_task_of_sample(struct sched_engine *engine, const struct record *sample)
{
	struct sched_task *task = sched_task(engine, sample->tid ?: sample->pid);

	if (task->pid <= 0)
		task->pid = sample->pid;
	return task;
}

static void task_free(struct sched_task *task)
{
	text_free(&task->stack.bytes);
	free(task);
}

void sched_end_task(struct sched_engine *engine, s32 tid)
{
	struct sched_task *task = table_remove(&engine->tasks, (u32)tid);

	if (task && task->data) {
		learn_names(engine, task)->has_ended = true;
		text_free(&task->stack.bytes);
		vec_push(&engine->ended, task);
	} else if (task) {
		task_free(task);
	}
}

void sched_name_tasks(struct sched_engine *engine)
{
	table_for_each(slot, &engine->tasks)
		learn_names(engine, slot->value);
}

u64 sched_unfinished(const struct sched_engine *engine)
{
	u64 count = 0;

	table_for_each(slot, &engine->tasks) {
		const struct sched_task *task = slot->value;
		const struct thread *thread =
			machine_find_thread(&engine->stream->machine, task->tid);

		count += task->is_away && task->tid > 0 && thread && thread->named &&
			 !thread->exited;
	}
	return count;
}

void sched_free_tasks(struct sched_engine *engine)
{
	table_for_each(slot, &engine->tasks)
		task_free(slot->value);
	vec_for_each(task, &engine->ended)
		task_free(*task);
	table_free(&engine->tasks);
	vec_free(&engine->ended);
}
