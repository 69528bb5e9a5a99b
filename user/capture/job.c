// SPDX-License-Identifier: GPL-2.0
#include "capture/job.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define STATUS_NOT_RUN	   127
#define STATUS_SIGNAL_BASE 128

/* If the recorder dies or gives up, the gate closes and the command never runs. */
static __noreturn void run_child(int gate, char *const *words, bool spare_stdout)
{
	char go;

	prctl(PR_SET_NAME, JOB_WAITING_NAME);
	if (spare_stdout)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	if (read(gate, &go, sizeof(go)) == sizeof(go)) {
		int errnum;

		execvp(words[0], words);
		errnum = errno;
		send(gate, &errnum, sizeof(errnum), MSG_NOSIGNAL);
	}
	_exit(STATUS_NOT_RUN);
}

int job_fork(struct job *job, char *const *words, bool spare_stdout, struct error *err)
{
	int ends[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return fail_errno(err, "cannot start '%s'", words[0]);
	pid = fork();
	if (!pid) {
		close(ends[0]);
		run_child(ends[1], words, spare_stdout);
	}
	if (pid < 0) {
		error_set_errno(err, "cannot start '%s'", words[0]);
		close(ends[0]);
	} else {
		*job = (struct job){ .name = words[0], .pid = pid, .gate = ends[0] };
	}
	close(ends[1]);
	return pid < 0 ? -1 : 0;
}

static void close_gate(struct job *job)
{
	if (job->gate >= 0)
		close(job->gate);
	job->gate = -1;
}

int job_release(struct job *job, struct error *err)
{
	int errnum = 0;

	/* A successful exec closes the other end, with nothing to read. */
	if (send(job->gate, "", 1, MSG_NOSIGNAL) < 0 ||
	    TEMP_FAILURE_RETRY(read(job->gate, &errnum, sizeof(errnum))) < 0)
		errnum = errno;
	close_gate(job);
	if (!errnum)
		return 0;
	return fail(err, "cannot run '%s': %s; check %s", job->name, strerror(errnum),
		    errnum == ENOENT ? "its name and PATH" : "that it is a program you may run");
}

static bool wait_for(struct job *job, int flags)
{
	int status = 0;

	if (!job->pid)
		return true;
	if (!TEMP_FAILURE_RETRY(waitpid(job->pid, &status, flags)))
		return false;
	job->status =
		WIFSIGNALED(status) ? STATUS_SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
	job->pid = 0;
	return true;
}

bool job_reap(struct job *job)
{
	return wait_for(job, WNOHANG);
}

void job_end(struct job *job)
{
	if (job_reap(job))
		return;
	close_gate(job);
	kill(job->pid, SIGTERM);
	kill(job->pid, SIGCONT);
	wait_for(job, 0);
	if (job->status == STATUS_SIGNAL_BASE + SIGTERM)
		job->status = 0;
}
