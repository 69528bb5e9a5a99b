// SPDX-License-Identifier: GPL-2.0
/* The columns that nearly every line has. */
#include <time.h>

#include "format/features.h"
#include "views/script/parts.h"

#define COMM_WIDTH	   16
#define LATENCY_COMM_WIDTH 8
#define MISC_WIDTH	   6
#define FLAGS_WIDTH	   24

#define SHOW_WHO (SHOW_COMM | SHOW_PID | SHOW_TID | SHOW_CPU | SHOW_MISC)
#define SHOW_BEFORE_PLACE                                                                        \
	(SHOW_TRACE | SHOW_ADDR | SHOW_DATA_SRC | SHOW_WEIGHT | SHOW_INS_LAT | SHOW_RETIRE_LAT | \
	 SHOW_CGROUP)
#define SHOW_AFTER_PLACE                                                                  \
	(SHOW_IREGS | SHOW_UREGS | SHOW_BRANCHES | SHOW_PHYS_ADDR | SHOW_DATA_PAGE_SIZE | \
	 SHOW_CODE_PAGE_SIZE | SHOW_INSTRUCTION)

static void text_comm(struct script *script, const struct line *line)
{
	const char *comm = line->comm ?: ":-1";
	size_t start = script->out->n;

	if (script->options.latency)
		text_fit(script->out, comm, LATENCY_COMM_WIDTH);
	else
		text_pad(script->out, comm, line->plan->stacked ? 0 : COMM_WIDTH);
	sink_escape(script->sink, script->out, start);
	text_putc(script->out, ' ');
}

static char *put_ids(char *at, const struct line *line)
{
	const struct record *sample = line->record;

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

static const char *misc_letters(const struct record *sample)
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

static char *put_misc(char *at, const struct record *sample)
{
	/* perf tests the mode's number as if it were a set of bits. */
	static const char *const modes[] = { "", "K", "U", "KUH", "G", "KGg", "UG", "KUHGg" };
	char *end = stpcpy(stpcpy(at, modes[sample->cpumode]), misc_letters(sample));

	return put_repeat(end, ' ', max(MISC_WIDTH - (int)(end - at), 1));
}

void text_time_of_day(struct script *script, struct text *out, u64 time)
{
	struct cursor clock = feature_cursor(&script->stream->rec, FEATURE_CLOCK_DATA);
	char *at = text_room(out, LINE_ROOM);
	struct tm local = {};
	time_t seconds;

	cursor_u64(&clock); /* the version, and which clock */
	time += cursor_u64(&clock);
	time -= cursor_u64(&clock);
	seconds = (time_t)(time / NSEC_PER_SEC);
	localtime_r(&seconds, &local);
	at += strftime(at, LINE_ROOM / 2, "%F %T.", &local);
	at = put_u64_zeros(at, time % NSEC_PER_SEC, 9);
	text_end(out, script->options.nanoseconds ? at : at - 3);
}

static void text_who(struct script *script, const struct line *line)
{
	struct text *out = script->out;
	char *at;

	if (line->fields & SHOW_COMM)
		text_comm(script, line);
	at = text_room(out, LINE_ROOM);
	if (line->fields & (SHOW_PID | SHOW_TID))
		at = put_ids(at, line);
	if (line->fields & SHOW_CPU)
		at = put_cpu(at, line->record->cpu, script->options.latency);
	if (line->fields & SHOW_MISC)
		at = put_misc(at, line->record);
	text_end(out, at);
}

static inline void text_opening(struct script *script, const struct line *line)
{
	const struct record *sample = line->record;
	struct opening *known = &script->openings[((u32)sample->tid + sample->cpu) % OPENINGS];
	u32 style = (line->fields & SHOW_WHO) << 4 | line->plan->stacked << 3 |
		    (line->fields & SHOW_MISC ? sample->cpumode : 0);
	struct text *out = script->out;
	size_t start = out->n;

	if (likely(known->comm == line->comm && known->tid == sample->tid &&
		   known->pid == sample->pid && known->cpu == sample->cpu &&
		   known->style == style)) {
		text_end(out, put_known(text_room(out, known->text.n + COPY_SLACK), known->text.v,
					known->text.n));
		return;
	}
	text_who(script, line);
	*known = (struct opening){ line->comm,	sample->pid, sample->tid,
				   sample->cpu, style,	     known->text };
	known->text.n = 0;
	text_put(&known->text, out->v + start, out->n - start);
	text_room(&known->text, COPY_SLACK);
}

static inline char *put_three_digits(char *at, u32 value)
{
	*at++ = (char)('0' + value / 100);
	*at++ = (char)('0' + value / 10 % 10);
	*at++ = (char)('0' + value % 10);
	return at;
}

static inline char *put_time(char *at, struct script *script, u64 time)
{
	struct known_number *known = &script->millisecond;
	u32 rest = time % NSEC_PER_MSEC;

	if (unlikely(known->value != time / NSEC_PER_MSEC || !known->size)) {
		char *end = put_literal(put_u64(known->text, time / NSEC_PER_SEC, 5), ".");

		known->value = time / NSEC_PER_MSEC;
		known->size = put_three_digits(end, known->value % 1000) - known->text;
	}
	at = put_three_digits(put_known(at, known->text, known->size), rest / NSEC_PER_USEC);
	if (script->options.nanoseconds)
		at = put_three_digits(at, rest % NSEC_PER_USEC);
	return put_literal(at, ": ");
}

static inline char *put_period(char *at, struct known_number *known, u64 period)
{
	if (known->value != period || !known->size) {
		known->value = period;
		known->size = put_literal(put_u64(known->text, period, 10), " ") - known->text;
	}
	return put_known(at, known->text, known->size);
}

static inline void text_when(struct script *script, const struct line *line)
{
	struct text *out = script->out;

	if (unlikely(line->fields & SHOW_TOD)) {
		text_time_of_day(script, out, line->record->time);
		text_putc(out, ' ');
	}
	if (line->fields & SHOW_TIME)
		text_end(out, put_time(text_room(out, LINE_ROOM), script,
				       script_time(script, line->record->time)));
}

void text_line_start(struct script *script, const struct line *line)
{
	text_who(script, line);
	text_when(script, line);
}

static inline void text_place(struct script *script, const struct line *line)
{
	if (line_has_stack(script, line)) {
		text_putc(script->out, '\n');
		text_stack(script, line);
	} else {
		text_sampled_place(script, line);
	}
}

/* A sample for every branch reads "FROM => TO". */
static void text_branch(struct script *script, const struct line *line)
{
	if (line->fields & SHOW_IP)
		text_place(script, line);
	if ((line->fields & SHOW_ADDR) || (event_has(line->record->event, PERF_SAMPLE_ADDR) &&
					   !script->options.fields.of[line->plan->class].edited)) {
		text_puts(script->out, " => ");
		text_data_address(script, line);
	}
	if (line->fields & SHOW_INSTRUCTION)
		text_instruction(script, line);
}

static void text_source(struct script *script, const struct line *line)
{
	bool repeated;
	u32 number;
	const char *source = source_text(script, line, &number, &repeated);

	if (source && !repeated)
		text_printf(script->out, "|%-8u %s\n", number, source);
}

void text_sample(struct script *script, const struct line *line)
{
	const struct event_plan *plan = line->plan;
	struct text *out = script->out;
	char *at;

	text_opening(script, line);
	text_when(script, line);
	at = text_room(out, LINE_ROOM + plan->name.n);
	if (line->fields & SHOW_PERIOD)
		at = put_period(at, &line->plan->period, line->record->period);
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
