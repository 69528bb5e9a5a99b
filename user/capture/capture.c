// SPDX-License-Identifier: GPL-2.0
#include "capture/capture.h"

#include <errno.h>
#include <linux/membarrier.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "capture/control.h"
#include "capture/doorbell.h"
#include "capture/job.h"
#include "capture/output.h"
#include "capture/rotation.h"
#include "capture/sampling.h"

/* A recorder that waits its turn behind the tasks it records loses their records. */
#define RECORDER_NICENESS (-20)

struct capture {
	struct capture_request *request;
	struct job job;
	struct destination destination;
	struct channel channel;
	struct doorbell doorbell;
	struct output output;
	struct sampling sampling;
	struct control control;
	struct rotation rotation;
	struct capture_outcome earlier; /* of the files that have ended */

	sigset_t signals;
	int signal_fd;
	/* The signals, the output, uevents, commands, the channel's wakers, the doorbell's. */
	VEC(struct pollfd) polled;
	size_t first_bell, live_wakers;
	bool bell_rests;
	u64 head_bytes; /* of the file, before its first samples */
	bool started, over, interrupted;
};

enum {
	POLLED_SIGNALS,
	POLLED_OUTPUT,
	POLLED_MODULES,
	POLLED_CONTROL,
	POLLED_WAKERS
};

static int check_scope(const struct capture_scope *scope, struct error *err)
{
	struct number_list possible = {};
	int ret = 0;

	vec_for_each(pid, &scope->pids) {
		if (!*pid || (!scope->is_found && kill((pid_t)*pid, 0) && errno == ESRCH))
			return fail(err, "there is no task %u; check the id with ps", *pid);
	}
	sysfs_cpus(&possible, "possible");
	vec_for_each(cpu, &scope->cpus) {
		if (!ret && !number_list_has(&possible, *cpu))
			ret = fail(err, "there is no CPU %u; the last is %u", *cpu,
				   possible.v[possible.n - 1]);
	}
	vec_free(&possible);
	return ret;
}

/* After the fork, so that the command inherits none of it. */
static int take_over_process(struct capture *capture, struct error *err)
{
	static const int handled[] = { SIGINT, SIGTERM, SIGHUP, SIGCHLD, SIGUSR2 };
	struct rlimit files;

	if (!getrlimit(RLIMIT_NOFILE, &files)) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
	signal(SIGUSR2, SIG_IGN); /* while it is blocked, it is still delivered */
	sigemptyset(&capture->signals);
	for (size_t i = 0; i < ARRAY_SIZE(handled); i++) {
		struct sigaction before;

		/* Under nohup, a hang-up is to be ignored. */
		if (handled[i] != SIGHUP || sigaction(SIGHUP, NULL, &before) ||
		    before.sa_handler != SIG_IGN)
			sigaddset(&capture->signals, handled[i]);
	}
	sigprocmask(SIG_BLOCK, &capture->signals, NULL);
	capture->signal_fd = signalfd(-1, &capture->signals, SFD_NONBLOCK | SFD_CLOEXEC);
	return capture->signal_fd < 0 ? fail_errno(err, "cannot wait for signals") : 0;
}

/* Side band must flow before /proc is read, or what happens in between is in neither. */
static int start_events(struct capture *capture, struct error *err)
{
	const struct capture_request *request = capture->request;
	bool starts_now = !request->follow_command && !request->delay_ms;
	bool tracking = attrs_track_early(&request->events);

	if (starts_now && !tracking && channel_run(&capture->channel, PERFX_ALL, true, err))
		return -1;
	if (starts_now && !tracking)
		sampling_mark(&capture->output, true);
	output_add_tasks(&capture->output, request->follow_command ? capture->job.pid : 0);
	if (writer_flush(&capture->output.writer, err))
		return -1;
	if (starts_now && tracking && channel_run(&capture->channel, PERFX_ALL, true, err))
		return -1;
	if (starts_now && tracking)
		sampling_mark(&capture->output, true);
	capture->head_bytes = capture->output.writer.written;
	sampling_begin(&capture->sampling, &capture->output);
	return 0;
}

static int raise_priority(const struct capture_request *request, struct error *err)
{
	const struct sched_param real_time = { .sched_priority = request->priority };

	if (request->priority && sched_setscheduler(0, SCHED_FIFO, &real_time))
		return fail_errno(err, "cannot run at the real-time priority %d",
				  request->priority);
	/* A priority that the user chose stands, as does one that we have no right to raise. */
	if (!getpriority(PRIO_PROCESS, 0))
		setpriority(PRIO_PROCESS, 0, RECORDER_NICENESS);
	return 0;
}

static int start(struct capture *capture, struct error *err)
{
	struct capture_request *request = capture->request;

	/* The output comes first, as opening a FIFO may wait for long and should heed Ctrl-C. */
	if (control_open(&capture->control, request->control, err) ||
	    check_scope(&request->scope, err) ||
	    destination_open(&capture->destination, request->output, err))
		return -1;
	if (request->stamps_name && capture->destination.is_stream)
		return fail(err, ONLY_FILES_ROTATE);
	if (request->command &&
	    job_fork(&capture->job, request->command, !strcmp(request->output, "-"), err))
		return -1;
	if (request->follow_command)
		vec_push(&request->scope.pids, capture->job.pid);
	if (take_over_process(capture, err) || channel_open(&capture->channel, request, err) ||
	    output_start(&capture->output, &capture->channel, request, &capture->destination, err))
		return -1;
	if (!request->no_build_ids)
		doorbell_open(&capture->doorbell, &capture->channel);
	if (rotation_start(&capture->rotation, request, err) || raise_priority(request, err) ||
	    start_events(capture, err) || (request->command && job_release(&capture->job, err)) ||
	    destination_claim(&capture->destination, err))
		return -1;
	capture->started = true;
	return 0;
}

static int save_snapshot(struct capture *capture, struct error *err)
{
	if (output_snapshot(&capture->output, err) || destination_sync(&capture->destination, err))
		return -1;
	capture->request->note("saved the newest records: %llu samples in all",
			       capture->output.summary.samples);
	shortfall_tell(&capture->output.shortfall, capture->request);
	return 0;
}

/*
 * Stopping the events waits for every CPU, and the reason for Ctrl-C may be that one is stuck. The
 * kernel's own events cannot be halted, so there the file is only made complete, without delay.
 */
static int save_before_stopping(struct capture *capture, struct error *err)
{
	struct channel *channel = &capture->channel;
	struct output *output = &capture->output;

	if (!capture->interrupted && !capture->request->overwrite)
		return 0;
	if (channel->backend->halt && channel->backend->halt(channel))
		return output_save_halted(output, err) ?:
							 destination_sync(&capture->destination, err);
	if (capture->request->overwrite ?
		    output_snapshot(output, err) || destination_sync(&capture->destination, err) :
		    output_make_whole(output, err))
		return -1;
	/* This sleeps until every CPU has run. Stopping would spin, and so cost the machine another. */
	if (capture->interrupted)
		syscall(SYS_membarrier, MEMBARRIER_CMD_GLOBAL, 0, 0);
	return 0;
}

static int save_as_asked(struct capture *capture, const char *how, struct error *err)
{
	if (capture->request->rotation.on_signal) {
		capture->rotation.is_asked = true;
		return 0;
	}
	if (capture->request->overwrite)
		return save_snapshot(capture, err);
	capture->request->note("%s does nothing without --overwrite or --switch-output", how);
	return 0;
}

static void tell_names(const struct capture_request *request)
{
	vec_for_each(event, &request->events)
		request->note("%s", event->name);
}

static int obey(void *context, const struct control_command *command, struct error *err)
{
	struct capture *capture = context;
	const struct capture_request *request = capture->request;

	switch (command->verb) {
	case CONTROL_ENABLE:
	case CONTROL_DISABLE:
		if (!command->argument)
			request->note("Events %s",
				      command->verb == CONTROL_ENABLE ? "enabled" : "disabled");
		return sampling_set(&capture->sampling, command->argument,
				    command->verb == CONTROL_ENABLE, err);
	case CONTROL_SNAPSHOT:
		return save_as_asked(capture, "snapshot", err);
	case CONTROL_LIST:
		if (command->argument)
			channel_tell_events(&capture->channel);
		else
			tell_names(request);
		return 0;
	case CONTROL_STOP:
		capture->over = true;
		return 0;
	case CONTROL_PING:
		return 0;
	default:
		request->note(
			"--control: '%s' is none of enable, disable, snapshot, evlist, stop and ping",
			command->line);
		return 0;
	}
}

static void add_totals(struct capture_outcome *outcome, const struct output *output)
{
	outcome->samples += output->summary.samples;
	outcome->throttles += output->summary.throttles;
	outcome->bytes += output->writer.written;
	outcome->plain_bytes += output->writer.plain_bytes;
	outcome->packed_bytes += output->writer.packed_bytes;
}

static int file_away(struct capture *capture, struct error *err)
{
	return rotation_file_away(&capture->rotation, capture->destination.draft.target, err);
}

static int switch_output(struct capture *capture, struct error *err)
{
	struct capture_request *request = capture->request;
	struct output *output = &capture->output;
	struct bequest bequest = {};
	int ret = output_hand_on(output, &bequest, err) ?: file_away(capture, err);

	add_totals(&capture->earlier, output);
	output_free(output);
	*output = (struct output){};
	ret = ret || destination_close(&capture->destination, err) ||
	      destination_open(&capture->destination, request->output, err) ||
	      output_start(output, &capture->channel, request, &capture->destination, err);
	if (!ret)
		output_inherit(output, &bequest);
	text_free(&bequest.records);
	vec_free(&bequest.children);
	capture->polled.v[POLLED_MODULES].fd =
		output->modules.kernel ? output->modules.uevents : -1;
	if (ret || writer_flush(&output->writer, err))
		return -1;
	capture->head_bytes = output->writer.written;
	return destination_claim(&capture->destination, err);
}

/* What each file starts with does not count towards a switch, or a small size would never be left. */
static int heed_sizes(struct capture *capture, struct error *err)
{
	const struct capture_request *request = capture->request;
	const u64 written = capture->output.writer.written;

	if (request->most_bytes && capture->earlier.bytes + written >= request->most_bytes) {
		request->note("stopping, as the recording has reached its --max-size");
		capture->over = true;
	}
	if (!capture->over && rotation_is_due(&capture->rotation, written - capture->head_bytes))
		return switch_output(capture, err);
	return 0;
}

static int handle_signals(struct capture *capture, struct error *err)
{
	struct signalfd_siginfo info;

	while (read(capture->signal_fd, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo == SIGCHLD)
			capture->over |= capture->request->command && job_reap(&capture->job);
		else if (info.ssi_signo != SIGUSR2)
			capture->over = capture->interrupted = true;
		else if (save_as_asked(capture, "SIGUSR2", err))
			return -1;
	}
	return 0;
}

static void handle_hangups(struct capture *capture)
{
	for (size_t i = POLLED_WAKERS; i < capture->first_bell; i++) {
		struct pollfd *waker = &capture->polled.v[i];

		if (!(waker->revents & (POLLHUP | POLLERR)))
			continue;
		waker->fd = -1;
		/* A command that has dropped out by a set-id exec is still waited for. */
		if (!--capture->live_wakers && !capture->request->follow_command)
			capture->over = true;
	}
	if (capture->polled.v[POLLED_OUTPUT].revents)
		capture->over = true;
}

/* The wait after a ring also catches a record that reached the doorbell ahead of the channel. */
static void answer_doorbell(struct capture *capture)
{
	bool rested = capture->bell_rests;

	capture->bell_rests = false;
	for (size_t i = capture->first_bell; i < capture->polled.n && !rested; i++) {
		struct pollfd *bell = &capture->polled.v[i];

		capture->bell_rests |= bell->revents & POLLIN;
		if (bell->revents & (POLLHUP | POLLERR))
			bell->fd = -1;
	}
	if (capture->bell_rests || rested)
		doorbell_reset(&capture->doorbell);
}

static int wait_and_drain(struct capture *capture, struct error *err)
{
	u64 timeout = capture->bell_rests ? DOORBELL_REST_MS : OUTPUT_ROUND_MS;
	size_t polled = capture->bell_rests ? capture->first_bell : capture->polled.n;

	if (sampling_follow_times(&capture->sampling, &timeout, err))
		return -1;
	if (poll(capture->polled.v, polled, (int)timeout) < 0 && errno != EINTR)
		return fail_errno(err, "cannot wait for records");
	capture->earlier.wakeups++;
	answer_doorbell(capture);
	if (output_drain(&capture->output, err))
		return -1;
	handle_hangups(capture);
	if (capture->polled.v[POLLED_CONTROL].revents &&
	    control_serve(&capture->control, obey, capture, err))
		return -1;
	capture->polled.v[POLLED_CONTROL].fd = capture->control.fd;
	if (capture->polled.v[POLLED_SIGNALS].revents && handle_signals(capture, err))
		return -1;
	return heed_sizes(capture, err);
}

static void watch(struct capture *capture, int fd, short events)
{
	*vec_add(&capture->polled) = (struct pollfd){ .fd = fd, .events = events };
}

static int record(struct capture *capture, struct error *err)
{
	watch(capture, capture->signal_fd, POLLIN);
	/* A pipe whose reader has gone reports an error, asked or not. */
	watch(capture, capture->destination.is_stream ? capture->destination.fd : -1, 0);
	watch(capture, capture->output.modules.kernel ? capture->output.modules.uevents : -1,
	      POLLIN);
	watch(capture, capture->control.fd, POLLIN);
	vec_for_each(fd, &capture->channel.wakers)
		watch(capture, *fd, POLLIN);
	capture->live_wakers = capture->channel.wakers.n;
	capture->first_bell = capture->polled.n;
	vec_for_each(fd, &capture->doorbell.channel.wakers)
		watch(capture, *fd, POLLIN);
	while (!capture->over) {
		if (wait_and_drain(capture, err))
			return -1;
	}
	sampling_mark(&capture->output, false);
	if (save_before_stopping(capture, err) ||
	    channel_run(&capture->channel, PERFX_ALL, false, err) ||
	    output_finish(&capture->output, err))
		return -1;
	if (capture->request->overwrite && destination_sync(&capture->destination, err))
		return -1;
	return capture->request->stamps_name ? file_away(capture, err) : 0;
}

static void sum_up(const struct capture *capture, struct capture_outcome *outcome)
{
	*outcome = capture->earlier;
	add_totals(outcome, &capture->output);
	outcome->ring_pages = capture->channel.ring_pages;
	outcome->loss = capture->channel.backend->loss(&capture->channel, PERFX_ALL, PERFX_ALL);
}

static void advise(const struct capture *capture, struct error *err)
{
	if (err->errnum == EPIPE)
		error_append(err, "; its reader left before recording began");
	if (err->errnum != ENOSPC && err->errnum != EDQUOT && err->errnum != EFBIG)
		return;
	error_append(err, "; make room, choose another place with -o, or compress with -z");
	if (capture->started && !capture->destination.is_stream)
		error_append(err, " (%s is readable up to here)", capture->request->output);
}

int capture_run(struct capture_request *request, struct capture_outcome *outcome, struct error *err)
{
	struct capture capture = { .request = request, .destination.fd = -1, .signal_fd = -1 };
	int ret = start(&capture, err) ?: record(&capture, err);
	struct error closing;

	/* A reader that has seen enough is no failure. */
	if (ret && capture.started && err->errnum == EPIPE)
		ret = 0;
	if (ret && capture.output.channel)
		advise(&capture, err);
	if (!ret)
		sum_up(&capture, outcome);
	output_free(&capture.output);
	rotation_free(&capture.rotation);
	control_close(&capture.control);
	doorbell_close(&capture.doorbell);
	channel_close(&capture.channel);
	vec_free(&capture.polled);
	if (destination_close(&capture.destination, ret ? &closing : err))
		ret = -1;
	if (capture.signal_fd >= 0) {
		/* The output is safe. From here, another Ctrl-C ends the wait for the command. */
		struct signalfd_siginfo stale;

		while (read(capture.signal_fd, &stale, sizeof(stale)) > 0)
			continue;
		close(capture.signal_fd);
		sigprocmask(SIG_UNBLOCK, &capture.signals, NULL);
	}
	job_end(&capture.job);
	outcome->command_status = capture.job.status;
	return ret;
}
