/* SPDX-License-Identifier: GPL-2.0 */
/* Records for what was there before the recording began: the kernel, its modules, and tasks. */
#ifndef PERFX_CAPTURE_SYNTH_H
#define PERFX_CAPTURE_SYNTH_H

#include "capture/request.h"
#include "format/write.h"
#include "format/recording.h"

#define KERNEL_FILE_NAME "[kernel.kallsyms]"
#define TASK_NAME_SIZE	 16

struct running_module {
	char *name;
	char *path; /* "[name]" if no file is installed */
	u64 start, len;
	struct build_id id;
	u64 since; /* the time of its map; 0 if it was there at the start */
	bool is_loading, is_unloading; /* when it was read */
	bool is_gone;
};

struct running_kernel {
	u64 start, len; /* 0 if addresses are hidden from this user */
	const char *anchor; /* the symbol at ->start */
	VEC(struct running_module) modules;
};

/* This is slow, so it is apart from writing the records. */
void running_kernel_read(struct running_kernel *kernel);
/* Two parts of that: the modules' names and places, and then their files and build ids. */
void running_modules_read(struct running_kernel *kernel);
void running_modules_identify(struct running_kernel *kernel);
void running_kernel_free(struct running_kernel *kernel);

struct synth {
	struct text *out;
	const struct perf_event_attr *first; /* gives the trailers their size */
	const struct perf_event_attr *tracker; /* says which maps, and in which form */
	bool no_maps; /* of tasks */
};

void synth_kernel(const struct synth *synth, const struct running_kernel *kernel);
void synth_module(const struct synth *synth, const struct running_module *module);
/* The BPF programs and trampolines that are loaded, as far as this user may see them. */
void synth_generated_code(const struct synth *synth);
/* Tells readers that the events are on these tasks, and so do not see the others. */
void synth_scope(const struct synth *synth, const struct capture_scope *scope);
void synth_comm(const struct synth *synth, u32 pid, u32 tid, const char *name);
/* For the task of @trailer; nothing if that is gone. */
void synth_namespaces(const struct synth *synth, const struct write_trailer *trailer);
/* Adds the processes of a user, other than this one. */
void find_processes_of(struct number_list *pids, u32 uid);
/* FORK, COMM and maps of the scope's tasks. Returns false if /proc is of another pid namespace. */
bool synth_tasks(const struct synth *synth, const struct capture_scope *scope);

#endif
