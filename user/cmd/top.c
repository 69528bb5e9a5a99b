// SPDX-License-Identifier: GPL-2.0
/*
 * perfx top. The recorder runs as a child and writes to a pipe, so that it keeps its own priority
 * and signals, and the rings are emptied while the reader waits for a binary. It ends with the pipe.
 */
#include "cmd/top.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include "capture/capture.h"
#include "cmd/commands.h"
#include "cmd/guard.h"
#include "cmd/message.h"
#include "cmd/record.h"
#include "views/top/top.h"

#define PIPE_BYTES	   (1 << 20)
#define FIRST_SCREEN_AFTER (500 * NSEC_PER_MSEC)

static int keyboard; /* what standard input was at the start, or -1 */

static __noreturn void record(struct capture_request *request, const int *ends)
{
	struct capture_outcome outcome;
	struct error err = {};

	close(ends[0]);
	dup2(ends[1], STDOUT_FILENO);
	close(ends[1]);
	if (!capture_run(request, &outcome, &err) || err.errnum == EPIPE)
		_exit(EXIT_COMPLETE);
	message_error(NULL, &err);
	_exit(EXIT_UNUSABLE);
}

/* Its records become standard input. Returns its pid, or -1. */
static pid_t start_recorder(struct top_command *cmd)
{
	static const struct record_manner manner = { .as_perf = true };
	struct record_options options;
	pid_t pid = -1;
	int ends[2];

	record_options_parse(&options, &manner, (int)cmd->recorder.n - 1, cmd->recorder.v);
	if (cmd->input.has_screen)
		guard_messages();
	if (!pipe(ends))
		pid = fork();
	if (!pid)
		record(&options.request, ends);
	record_options_free(&options);
	if (pid < 0) {
		message("cannot start the recorder: %m");
		return -1;
	}
	fcntl(ends[0], F_SETPIPE_SZ, PIPE_BYTES);
	close(ends[1]);
	dup2(ends[0], STDIN_FILENO);
	close(ends[0]);
	return pid;
}

static bool recorder_writes(void)
{
	struct pollfd records = { STDIN_FILENO, .events = POLLIN };

	while (poll(&records, 1, -1) < 0 && errno == EINTR)
		;
	return records.revents & POLLIN;
}

static int end_recorder(pid_t pid)
{
	int status = 0;

	close(STDIN_FILENO);
	while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
		;
	if (WIFSIGNALED(status))
		message("the recorder was killed: %s", strsignal(WTERMSIG(status)));
	return status ? EXIT_UNUSABLE : EXIT_COMPLETE;
}

struct text_run {
	struct input *input;
	struct error *err;
};

static void leave_text(void *context)
{
	const struct text_run *run = context;

	guard_release();
	input_abandon(run->input, run->err);
}

/* So that q needs no Enter; again after Ctrl-Z. A job in the background must leave the modes alone. */
static void take_keys_at_once(int signal __maybe_unused)
{
	const int errnum = errno;
	struct termios modes;

	if (tcgetpgrp(keyboard) == getpgrp() && !tcgetattr(keyboard, &modes)) {
		modes.c_lflag &= ~(ICANON | ECHO);
		tcsetattr(keyboard, TCSANOW, &modes);
	}
	errno = errnum;
}

static void print(struct top_command *cmd, struct error *err)
{
	struct text_run run = { &cmd->input, err };

	if (isatty(keyboard) && tcgetpgrp(keyboard) != getpgrp())
		keyboard = -1;
	guard_terminal(keyboard, NULL);
	take_keys_at_once(SIGCONT);
	sigaction(SIGCONT,
		  &(struct sigaction){ .sa_handler = take_keys_at_once, .sa_flags = SA_RESTART },
		  NULL);
	cmd->shown.leave = (struct hook){ leave_text, &run };
	print_top(&cmd->input.out, &cmd->input.stream,
		  &(struct top_options){ &cmd->shown, cmd->scope, cmd->rows, keyboard }, err);
	guard_release();
}

static int show(struct top_command *cmd)
{
	struct browser_options *shown = &cmd->shown;
	struct input *input = &cmd->input;
	struct error err = {};
	int status;

	input->options.path = "-";
	input->options.exited = EXITED_SET_ASIDE;
	input->options.is_endless = true;
	status = input_open(input);
	if (status)
		return status;
	shown->annotator = code_options_annotator(&cmd->code, input);
	shown->style = cmd->code.style;
	shown->feed.first = shown->feed.interval;
	if (input->has_screen) {
		shown->feed.first = min(shown->feed.interval, FIRST_SCREEN_AFTER);
		run_browser(input, shown, &err);
	} else {
		print(cmd, &err);
	}
	annotator_free(&cmd->code.annotator);
	return input_close(input, &err);
}

static void choose_interface(struct top_command *cmd, struct field_table *fields)
{
	const enum graph_mode mode = cmd->view.graph.mode;
	struct error err;

	cmd->input.has_screen = wants_browser(&cmd->interface, "top", graph_text_option(mode));
	if (cmd->input.has_screen && cmd->rows)
		usage_error("-E is for --stdio; the browser has all rows");
	if (!cmd->input.has_screen && cmd->code.any_given)
		notice(CODE_OPTIONS_IDLE);
	if (view_build(&cmd->view, fields, NULL, &err))
		usage_error("%s", err.text);
	if (cmd->view.needs & NEEDS_WAIT)
		usage_error("the keys state, preemptor and waker need report --off-cpu or --wall");
	if (needs_all(cmd->view.needs, NEEDS_PARENT) && mode == GRAPH_NONE)
		usage_error("the key parent needs -g");
	cmd->shown.view = &cmd->view;
	cmd->shown.fields = fields;
}

int cmd_top(int argc, char **argv)
{
	struct top_command cmd = {};
	struct field_table fields;
	int status = EXIT_UNUSABLE;
	pid_t recorder;

	keyboard = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	/* The pipe must not get the number that it is moved to. */
	if (keyboard < 0)
		open("/dev/null", O_RDONLY);
	top_parse(&cmd, argc, argv);
	field_table_init(&fields);
	choose_interface(&cmd, &fields);
	signal(SIGCHLD, SIG_DFL);
	recorder = start_recorder(&cmd);
	if (recorder > 0) {
		status = recorder_writes() ? show(&cmd) : EXIT_UNUSABLE;
		status = end_recorder(recorder) ?: status;
	}
	field_table_free(&fields);
	free(cmd.scope);
	vec_free(&cmd.recorder);
	arena_free(&cmd.arena);
	return status;
}
