// SPDX-License-Identifier: GPL-2.0
/* The columns that nearly every line has. */
#include <time.h>

#include "format/features.h"
#include "output/script-parts.h"

#define COMM_WIDTH	   16
#define LATENCY_COMM_WIDTH 8
#define MISC_WIDTH	   6
#define FLAGS_WIDTH	   24
#define COLUMNS_ROOM	   160 /* for the numbers between the command and the event's name */

#define SHOW_BEFORE_PLACE                                                                        \
	(SHOW_TRACE | SHOW_ADDR | SHOW_DATA_SRC | SHOW_WEIGHT | SHOW_INS_LAT | SHOW_RETIRE_LAT | \
	 SHOW_CGROUP)
#define SHOW_AFTER_PLACE                                                                  \
	(SHOW_IREGS | SHOW_UREGS | SHOW_BRANCHES | SHOW_PHYS_ADDR | SHOW_DATA_PAGE_SIZE | \
	 SHOW_CODE_PAGE_SIZE)

static void text_comm(struct script *script, const struct line *line)
{
	const char *comm = line->thread ? line->thread->comm : ":-1";

	if (script->options.latency)
		text_fit(script->out, comm, LATENCY_COMM_WIDTH);
	else
		text_pad(script->out, comm, line->plan->stacked ? 0 : COMM_WIDTH);
	text_putc(script->out, ' ');
}

static char *put_ids(char *at, const struct line *line)
{
	const struct sample *sample = line->sample;

	at = put_s64(at, line->fields & SHOW_PID ? sample->pid : sample->tid, 7);
	if ((line->fields & SHOW_PID) && (line->fields & SHOW_TID))
		at = put_s64(put_literal(at, "/"), sample->tid, -7);
	return put_literal(at, " ");
}

static char *put_cpu(char *at, s32 cpu, bool latency)
{
	if (latency)
		return put_literal(put_s64(at, cpu, 3), " ");
	if (cpu < 0)
		at = put_u64_zeros(put_literal(at, "[-"), -(s64)cpu, 2);
	else
		at = put_u64_zeros(put_literal(at, "["), cpu, 3);
	return put_literal(at, "] ");
}

static const char *misc_letters(const struct sample *sample)
{
	switch (sample->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return sample->misc & PERF_RECORD_MISC_MMAP_DATA ? "M" : "";
	case PERF_RECORD_COMM:
		return sample->misc & PERF_RECORD_MISC_COMM_EXEC ? "E" : "";
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		if (!(sample->misc & PERF_RECORD_MISC_SWITCH_OUT))
			return "";
		return sample->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? "Sp" : "S";
	default:
		return "";
	}
}

static char *put_misc(char *at, const struct sample *sample)
{
	/* perf tests the mode's number as if it were a set of bits. */
	static const char *const modes[] = { "", "K", "U", "KUH", "G", "KGg", "UG", "KUHGg" };
	char *end = stpcpy(stpcpy(at, modes[sample->cpumode]), misc_letters(sample));

	return put_repeat(end, ' ', max(MISC_WIDTH - (int)(end - at), 1));
}

static char *put_fraction(char *at, u64 time, bool nanoseconds)
{
	u64 fraction = time % NSEC_PER_SEC;

	*at++ = '.';
	return nanoseconds ? put_u64_zeros(at, fraction, 9) :
			     put_u64_zeros(at, fraction / NSEC_PER_USEC, 6);
}

void text_time_of_day(struct script *script, struct text *out, u64 time)
{
	struct cursor clock = feature_cursor(&script->session->rec, FEATURE_CLOCK_DATA);
	char *at = text_room(out, COLUMNS_ROOM);
	struct tm local = {};
	time_t seconds;

	cursor_u64(&clock); /* the version, and which clock */
	time += cursor_u64(&clock);
	time -= cursor_u64(&clock);
	seconds = (time_t)(time / NSEC_PER_SEC);
	localtime_r(&seconds, &local);
	at += strftime(at, COLUMNS_ROOM / 2, "%F %T", &local);
	text_end(out, put_fraction(at, time, script->options.nanoseconds));
}

static void text_who(struct script *script, const struct line *line)
{
	struct text *out = script->out;
	char *at;

	if (line->fields & SHOW_COMM)
		text_comm(script, line);
	at = text_room(out, COLUMNS_ROOM);
	if (line->fields & (SHOW_PID | SHOW_TID))
		at = put_ids(at, line);
	if (line->fields & SHOW_CPU)
		at = put_cpu(at, line->sample->cpu, script->options.latency);
	if (line->fields & SHOW_MISC)
		at = put_misc(at, line->sample);
	text_end(out, at);
}

void text_line_start(struct script *script, const struct line *line)
{
	struct text *out = script->out;

	text_who(script, line);
	if (unlikely(line->fields & SHOW_TOD)) {
		text_time_of_day(script, out, line->sample->time);
		text_putc(out, ' ');
	}
	if (line->fields & SHOW_TIME) {
		u64 time = script_time(script, line->sample->time);
		char *at = put_u64(text_room(out, COLUMNS_ROOM), time / NSEC_PER_SEC, 5);

		text_end(out,
			 put_literal(put_fraction(at, time, script->options.nanoseconds), ": "));
	}
}

static void text_place(struct script *script, const struct line *line)
{
	const struct frame_text *frame;
	struct text *out = script->out;

	if (line_has_stack(script, line)) {
		text_putc(out, '\n');
		text_stack(script, line);
		return;
	}
	frame = frame_of_sample(script, line);
	text_end(out,
		 put_known(text_room(out, frame->size + COPY_SLACK), frame->text, frame->size));
}

/* A sample for every branch reads "FROM => TO". */
static void text_branch(struct script *script, const struct line *line)
{
	if (line->fields & SHOW_IP)
		text_place(script, line);
	if ((line->fields & SHOW_ADDR) || (event_has(line->sample->event, PERF_SAMPLE_ADDR) &&
					   !script->options.fields.of[line->plan->class].edited)) {
		text_puts(script->out, " => ");
		text_data_address(script, line);
	}
}

static void text_source(struct script *script, const struct line *line)
{
	bool repeated;
	u32 number;
	const char *source = source_line(script, line, &number, &repeated);

	if (source && !repeated)
		text_printf(script->out, "|%-8u %s\n", number, source);
}

void text_sample(struct script *script, const struct line *line)
{
	const struct event_plan *plan = line->plan;
	struct text *out = script->out;
	char *at;

	text_line_start(script, line);
	at = text_room(out, COLUMNS_ROOM + plan->name.n);
	if (line->fields & SHOW_PERIOD)
		at = put_literal(put_u64(at, line->sample->period, 10), " ");
	if (line->fields & SHOW_EVENT)
		at = put_known(at, plan->name.v, plan->name.n);
	if (script->options.fields.flags)
		at = put_repeat(at, ' ', FLAGS_WIDTH);
	text_end(out, at);

	if (unlikely(plan->is_branch_trace)) {
		text_branch(script, line);
	} else {
		if (line->fields & SHOW_BEFORE_PLACE)
			text_before_place(script, line);
		if (line->fields & SHOW_IP)
			text_place(script, line);
		if ((line->fields & SHOW_AFTER_PLACE) || plan->is_bpf_output)
			text_after_place(script, line);
	}
	text_putc(out, '\n');
	if (unlikely(line->fields & SHOW_SRCCODE))
		text_source(script, line);
}
