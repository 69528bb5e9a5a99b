/* SPDX-License-Identifier: GPL-2.0 */
/* The command to record: forked first, so that events can be put on it before it runs. */
#ifndef PERFX_CAPTURE_JOB_H
#define PERFX_CAPTURE_JOB_H

#include <sys/types.h>

#include "base/error.h"

/* The child's name until exec. It is perf's, which scripts know to filter out. */
#define JOB_WAITING_NAME "perf-exec"

struct job {
	const char *name;
	pid_t pid; /* 0 if there is none, or once it is reaped */
	int gate; /* a socket to the child while it waits, else -1 */
	int status; /* as a shell gives it */
};

/* With @spare_stdout, the command's standard output goes to standard error. */
int job_fork(struct job *job, char *const *words, bool spare_stdout, struct error *err);
/* Returns once exec has succeeded or failed. */
int job_release(struct job *job, struct error *err);
/* Whether it has ended. Does not wait. */
bool job_reap(struct job *job);
/* Asks it to end, and so makes the outcome 0 if that is what it dies of. Waits for it. */
void job_end(struct job *job);

#endif
