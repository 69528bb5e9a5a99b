// SPDX-License-Identifier: GPL-2.0
#include "cmd/input.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/faults.h"
#include "cmd/message.h"
#include "cmd/progress.h"
#include "cmd/settings.h"
#include "diagnose/notices.h"
#include "format/features.h"

int input_add_filter(void *expressions, const char *value, bool negated __maybe_unused,
		     struct error *err)
{
	struct field_expressions *to = expressions;

	if (to->n == ARRAY_SIZE(to->v))
		return fail(err, "it can be given %zu times; join the rest with &&", to->n);
	to->v[to->n++] = value;
	return 0;
}

static int choose_time(struct input *input, enum time_view view, bool negated, struct error *err)
{
	if (input->off_cpu && input->time_view != view)
		return negated ? 0 :
				 fail(err, "give one of --off-cpu and --wall, which includes it");
	input->off_cpu = !negated;
	input->time_view = negated ? TIME_AS_SAMPLED : view;
	return 0;
}

int input_choose_off_cpu(void *input, const char *value __maybe_unused, bool negated,
			 struct error *err)
{
	return choose_time(input, TIME_OFF_CPU, negated, err);
}

int input_choose_wall(void *input, const char *value __maybe_unused, bool negated,
		      struct error *err)
{
	return choose_time(input, TIME_WALL, negated, err);
}

int input_set_itrace(void *input, const char *value, bool negated, struct error *err)
{
	static const char known[] = "iybcrxwpoeIdgGlLsfmMtaqAZTnu0123456789+-, ";

	((struct input *)input)->wants_trace = !negated;
	if (value && value[strspn(value, known)])
		return fail(err, "'%c' is not one of perf's letters", value[strspn(value, known)]);
	return 0;
}

static int refuse_trace(const struct input *input, struct error *err)
{
	const struct recording *rec = &input->stream.rec;

	if (input->wants_trace &&
	    (feature_present(rec, FEATURE_AUXTRACE) || rec->counts[RECORD_AUXTRACE_INFO]))
		return fail(err, "--itrace: %s has AUX trace, which only perf decodes", rec->path);
	return 0;
}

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

static void flush_output(void *out)
{
	sink_flush(out);
}

static bool dump_one(void *dumper, const struct record *record)
{
	dump_record(dumper, record);
	return sink_drain(((struct dumper *)dumper)->out);
}

static bool dump_places(void *dumper, const struct sample *samples, size_t count)
{
	for (size_t i = 0; i < count; i++)
		dump_place(dumper, &samples[i]);
	return true;
}

static void start_dump(struct input *input)
{
	print_order_warning(&input->stream, &input->out);
	dumper_init(&input->dumper, &input->stream, &input->out);
	input->tap = (struct consumer){ &input->dumper,
					.samples = input->dumps_places ? dump_places : NULL,
					.before = dump_one };
	input->stream.tap = &input->tap;
}

static int open_stream(struct input *input, struct error *err)
{
	if (stream_open(&input->stream, &input->options, err) || refuse_trace(input, err))
		return -1;
	if (input->time_view)
		input->waits = off_cpu_new(&input->stream, input->time_view, err);
	return input->time_view && !input->waits ? -1 : 0;
}

int input_open(struct input *input)
{
	struct stream *stream = &input->stream;
	struct error err = {};

	if (input->off_cpu && input->options.filters.fields.n)
		usage_error("--filter cannot be used with %s, whose waits have no fields",
			    time_view_option(input->time_view));
	if (input->off_cpu && input->options.exited == EXITED_SET_ASIDE)
		input->options.exited = EXITED_KEPT;
	input->options.path = input_path(input);
	input->options.threads = thread_count();
	input->options.symbols.cache = setting_text("buildid.dir");
	if (open_stream(input, &err)) {
		message_error(NULL, &err);
		stream_close(stream);
		return EXIT_UNUSABLE;
	}
	stream->rec.before_wait = (struct hook){ flush_output, &input->out };
	input->out.fd = STDOUT_FILENO;
	input->out.terminal = isatty(STDOUT_FILENO);
	input->out.colour = input->colour == COLOUR_AUTO ? terminal_has_colour() :
							   input->colour == COLOUR_ALWAYS;
	if (input->out.terminal && !input->no_pager && !input->runs_programs &&
	    !input->has_screen && setting_is_on("pager", true) && !stream->rec.is_live)
		input->pager = pager_start(&input->out.fd);
	/* Once text may be on its way to the terminal, a bar would only garble it. */
	if (input->out.terminal || lseek(STDOUT_FILENO, 0, SEEK_CUR) < 0)
		input->out.before_output = progress_stop;
	if (input->dumps)
		start_dump(input);
	if (!input->quiet && !input->has_screen && !input->runs_programs &&
	    !input->options.is_endless)
		progress_start(&stream->rec);
	return 0;
}

static void report_losses(struct input *input)
{
	struct notices lines = {};

	notices_of_stream(&lines, &input->stream);
	if (input->waits)
		off_cpu_notices(input->waits, &lines);
	notices_tell(&lines, notice_line);
}

static int verdict(struct input *input, const struct error *err)
{
	const struct recording *rec = &input->stream.rec;
	int errnum = input->out.errnum;

	if (errnum == EPIPE)
		return EXIT_COMPLETE;
	if (errnum) {
		message_unwritten("the output", errnum);
		return EXIT_UNUSABLE;
	}
	if (stream_has_failed(&input->stream)) {
		message_error(rec->path, &rec->failure);
		return EXIT_UNUSABLE;
	}
	message_damage(rec);
	if (recording_is_damaged(rec))
		notice("the output covers what is intact; 'perfx-read repair' saves that as a file for other tools");
	if (err && error_is_set(err)) {
		message_error(NULL, err);
		return EXIT_UNUSABLE;
	}
	if (!input->quiet && !input->tells_losses)
		report_losses(input);
	return recording_is_damaged(rec) ? EXIT_DAMAGED : EXIT_COMPLETE;
}

void input_abandon(struct input *input, const struct error *err)
{
	stream_settle(&input->stream);
	_exit(verdict(input, err));
}

int input_close(struct input *input, const struct error *err)
{
	int status;

	progress_stop();
	sink_flush(&input->out);
	if (input->pager)
		pager_finish(input->pager, input->out.fd);
	refuse_trace(input, &input->stream.rec.failure);
	status = verdict(input, err);
	if (input->waits)
		off_cpu_free(input->waits);
	stream_close(&input->stream);
	text_free(&input->out.text);
	return status;
}
