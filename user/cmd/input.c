// SPDX-License-Identifier: GPL-2.0
#include "cmd/input.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/faults.h"
#include "cmd/message.h"

const char *input_path(const struct input *input)
{
	struct stat st;

	if (input->options.path)
		return input->options.path;
	return !fstat(STDIN_FILENO, &st) && S_ISFIFO(st.st_mode) ? "-" : "perf.data";
}

static unsigned int thread_count(void)
{
	const char *setting = getenv("PERFX_THREADS");
	unsigned long count;
	char *end;

	if (!setting || !*setting)
		return 0;
	count = strtoul(setting, &end, 10);
	if (*end || !count || count > POOL_MAX_THREADS)
		usage_error("PERFX_THREADS is '%s'; it must be a number from 1 to %d", setting,
			    POOL_MAX_THREADS);
	return count;
}

int input_open(struct input *input)
{
	struct session *session = &input->session;
	struct error err = {};

	input->options.path = input_path(input);
	input->options.threads = thread_count();
	if (session_open(session, &input->options, &err)) {
		message_error(NULL, &err);
		session_close(session);
		return EXIT_UNUSABLE;
	}
	session->out.terminal = isatty(STDOUT_FILENO);
	session->out.colour = input->colour == COLOUR_AUTO ? terminal_has_colour() :
							     input->colour == COLOUR_ALWAYS;
	session->machine.escapes_names = session->out.terminal && input->prints_names;
	if (session->out.terminal && !input->no_pager && !session->rec.is_live)
		input->pager = pager_start(&session->out.fd);
	/* Once text is on its way to the terminal, a bar would only garble it. */
	if (session->out.terminal)
		session->out.before_output = progress_stop;
	if (!input->quiet)
		progress_start(&session->rec);
	return 0;
}

static void notice(const char *line)
{
	message("%s", line);
}

static void report_losses(struct session *session)
{
	if (session->lost_records || session->lost_samples)
		message("the recorder lost %llu records; record with a larger -m or a lower rate",
			max(session->lost_records, session->lost_samples));
	if (session->timeline.late_records && !session->rec.events.first->attr.write_backward)
		message("%llu records arrived too late to be put in order",
			session->timeline.late_records);
	message_skipped(&session->rec);
	resolver_notices(session->resolver, notice);
	if (session->off_cpu)
		off_cpu_notices(session->off_cpu, notice);
}

static int verdict(struct input *input, const struct error *err)
{
	const struct recording *rec = &input->session.rec;
	int errnum = input->session.out.errnum;

	if (errnum == EPIPE)
		return EXIT_COMPLETE;
	if (errnum) {
		message_unwritten("the output", errnum);
		return EXIT_UNUSABLE;
	}
	if (error_is_set(&rec->failure)) {
		message_error(rec->path, &rec->failure);
		return EXIT_UNUSABLE;
	}
	message_damage(rec);
	if (recording_is_damaged(rec))
		message("the output covers what is intact; 'perfx-read repair' saves that as a file for other tools");
	if (err && error_is_set(err)) {
		message_error(NULL, err);
		return EXIT_UNUSABLE;
	}
	if (!input->quiet && !input->tells_losses)
		report_losses(&input->session);
	return recording_is_damaged(rec) ? EXIT_DAMAGED : EXIT_COMPLETE;
}

int input_close(struct input *input, const struct error *err)
{
	int status;

	progress_stop();
	sink_flush(&input->session.out);
	if (input->pager)
		pager_finish(input->pager, input->session.out.fd);
	status = verdict(input, err);
	session_close(&input->session);
	return status;
}
