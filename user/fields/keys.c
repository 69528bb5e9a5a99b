// SPDX-License-Identifier: GPL-2.0
/* The keys that any sample has. */
#include "base/json.h"
#include "fields/frame.h"
#include "fields/table.h"
#include "symbols/srcline.h"

#define PID_WIDTH      8 /* "%7d:" */
#define NO_SIZE	       (-1)
#define UNNAMED_THREAD 1 /* in the address of a thread, or of an interned name, this bit is free */

static union value tid_of_sample(struct extractor *with __maybe_unused,
				 const struct field *field __maybe_unused,
				 const struct sample *sample)
{
	return (union value){ .number = sample->thread->tid };
}

/* perf goes by the thread's last name, which may not be the row's. */
static size_t comm_measure(struct cell cell)
{
	return strlen(cell.hit->thread->comm);
}

static size_t pid_measure(struct cell cell)
{
	return PID_WIDTH + comm_measure(cell);
}

static void pid_text(struct text *out, struct cell cell, int width)
{
	text_s64(out, cell.value.number, PID_WIDTH - 1);
	text_putc(out, ':');
	text_fit(out, cell.hit->thread->comm, -max(width - PID_WIDTH, 0));
}

static void pid_json(struct text *out, struct cell cell)
{
	json_s64(out, "pid", cell.hit->thread->pid);
	json_s64(out, "tid", cell.value.number);
}

/* perf calls a thread's early samples by the name that it gets later, so they stand for it. */
static union value comm_of_sample(struct extractor *with __maybe_unused,
				  const struct field *field __maybe_unused,
				  const struct sample *sample)
{
	if (likely(sample->comm != sample->thread->placeholder))
		return (union value){ .name = sample->comm };
	return (union value){ .word = (uintptr_t)sample->thread | UNNAMED_THREAD };
}

static union value comm_of_hit(struct extractor *with, struct cell cell)
{
	bool unnamed = cell.value.word & UNNAMED_THREAD;

	return (union value){ .name = extractor_share(with, unnamed ? cell.hit->thread->first_comm :
								      cell.value.name) };
}

static union value parent_of_hit(struct extractor *with, struct cell cell)
{
	return (union value){ .name = extractor_share(with, cell.hit->parent) };
}

static union value cpu_of_sample(struct extractor *with __maybe_unused,
				 const struct field *field __maybe_unused,
				 const struct sample *sample)
{
	return (union value){ .number = sample->record->cpu };
}

static void cpu_text(struct text *out, struct cell cell, int width)
{
	text_printf(out, "%*.*lld", width, width, cell.value.number);
}

static union value srcfile_of_hit(struct extractor *with, struct cell cell)
{
	const struct frame *frame = &cell.hit->frame;

	if (frame->source && frame->source->file)
		text_source_file(&with->scratch, frame);
	else if (frame->source)
		text_puts(&with->scratch, "??");
	return (union value){ .name = extractor_keep(with) };
}

static void unpadded_text(struct text *out, struct cell cell, int width)
{
	const char *name = cell.value.name ?: cell.field->absent;

	text_put(out, name, strnlen(name, width));
}

static union value trace_of_sample(struct extractor *with, const struct field *field __maybe_unused,
				   const struct sample *sample)
{
	if (sample->record->event->attr.type != PERF_TYPE_TRACEPOINT)
		return (union value){};
	tracepoint_text(sample->record, with->style->raw_trace, &with->scratch);
	return (union value){ .name = extractor_keep(with) };
}

static union value time_of_sample(struct extractor *with, const struct field *field __maybe_unused,
				  const struct sample *sample)
{
	u64 time = sample->record->time;

	return (union value){ .word = time - time % with->style->time_quantum };
}

static size_t time_measure(struct cell cell)
{
	return cell.style->nanoseconds ? 16 : 12;
}

static void time_text(struct text *out, struct cell cell, int width)
{
	u64 seconds = cell.value.word / NSEC_PER_SEC, rest = cell.value.word % NSEC_PER_SEC;
	size_t start = out->n;

	if (cell.style->nanoseconds)
		text_printf(out, "%llu.%09llu", seconds, rest);
	else
		text_printf(out, "%llu.%06llu", seconds, rest / NSEC_PER_USEC);
	out->n = min(out->n, start + width);
}

/* An inlined function has the size of the one that it lies in. */
static union value symbol_size_of_hit(struct extractor *with __maybe_unused, struct cell cell)
{
	const struct symbol *symbol = cell.hit->frame.symbol;

	return (union value){ .number = symbol ? (s64)(symbol->end - symbol->start) : NO_SIZE };
}

static void symbol_size_text(struct text *out, struct cell cell, int width)
{
	if (cell.value.number == NO_SIZE)
		text_pad(out, "unknown", width);
	else
		text_u64(out, cell.value.word, width);
}

static void symbol_size_json(struct text *out, struct cell cell)
{
	if (cell.value.number == NO_SIZE)
		json_string(out, cell.field->name, NULL);
	else
		json_u64(out, cell.field->name, cell.value.word);
}

/* The field's ->offset is that of a name in struct wait_cause. */
static union value wait_of_sample(struct extractor *with, const struct field *field,
				  const struct sample *sample)
{
	const char *name = NULL;

	if (sample->wait)
		memcpy(&name, (const char *)sample->wait + field->offset, sizeof(name));
	return (union value){ .name = extractor_share(with, name) };
}

const struct field sample_keys[] = {
	{
		.name = "pid",
		.title = "    Pid:Command",
		.help = "the thread, by its id",
		.kind = FIELD_NUMBER,
		.filter = FILTERED_THREAD,
		.of_sample = tid_of_sample,
		.fits_lanes = true,
		.measure = pid_measure,
		.text = pid_text,
		.json = pid_json,
	},
	{
		.name = "comm",
		.title = "Command",
		.help = "the name of the thread",
		.filter = FILTERED_THREAD,
		.of_sample = comm_of_sample,
		.fits_lanes = true,
		.of_hit = comm_of_hit,
		.measure = comm_measure,
	},
	{
		.name = "dso",
		.title = "Shared Object",
		.help = "the binary",
		.filter = FILTERED_DSO,
		DSO_KEY,
	},
	{
		.name = "symbol",
		.title = "Symbol",
		.help = "the function, or else the address",
		.filter = FILTERED_SYMBOL,
		SYMBOL_KEY,
	},
	{
		.name = "parent",
		.title = "Parent symbol",
		.help = "the first caller that --parent matches",
		.needs = NEEDS_PARENT | NEEDS_ONE_RECORDING,
		.of_hit = parent_of_hit,
		.absent = "[other]",
	},
	{
		.name = "cpu",
		.title = "CPU",
		.help = "the CPU that took the sample",
		.kind = FIELD_NUMBER,
		.of_sample = cpu_of_sample,
		.fits_lanes = true,
		.text = cpu_text,
	},
	{
		.name = "srcline",
		.title = "Source:Line",
		.help = "the source file and line",
		.needs = NEEDS_LINE,
		.of_hit = srcline_of_hit,
		.text = unpadded_text,
	},
	{
		.name = "srcfile",
		.title = "Source File",
		.help = "the source file",
		.needs = NEEDS_LINE,
		.of_hit = srcfile_of_hit,
		.text = unpadded_text,
	},
	{
		.name = "trace",
		.title = "Trace output",
		.help = "the text of a tracepoint",
		.of_sample = trace_of_sample,
		.text = unpadded_text,
		.absent = "N/A",
	},
	{
		.name = "symbol_size",
		.title = "Symbol size",
		.help = "the size of the function, in bytes",
		.kind = FIELD_NUMBER,
		.of_hit = symbol_size_of_hit,
		.text = symbol_size_text,
		.json = symbol_size_json,
	},
	{
		.name = "time",
		.title = "Time",
		.help = "the time, in steps of --time-quantum",
		.kind = FIELD_NUMBER,
		.needs = NEEDS_ONE_RECORDING,
		.of_sample = time_of_sample,
		.fits_lanes = true,
		.order = compare_words,
		.measure = time_measure,
		.text = time_text,
		.json = word_json,
	},
	{},
};

const struct field wait_keys[] = {
	{
		.name = "state",
		.title = "State",
		.help = "with --wall or --off-cpu: running, runnable, blocked or preempted",
		.needs = NEEDS_WAIT,
		.of_sample = wait_of_sample,
		.offset = offsetof(struct wait_cause, state),
		.absent = "-",
	},
	{
		.name = "preemptor",
		.title = "Preempted by",
		.help = "with those: the command that took the CPU",
		.needs = NEEDS_WAIT,
		.of_sample = wait_of_sample,
		.offset = offsetof(struct wait_cause, preemptor),
		.absent = "-",
	},
	{
		.name = "waker",
		.title = "Woken by",
		.help = "with those: the command that ended the wait, and its calls",
		.needs = NEEDS_WAKER,
		.of_sample = wait_of_sample,
		.offset = offsetof(struct wait_cause, waker),
		.absent = "-",
	},
	{
		.name = "waker_comm",
		.title = "Waker",
		.help = "with those: that command alone",
		.needs = NEEDS_WAKER,
		.of_sample = wait_of_sample,
		.offset = offsetof(struct wait_cause, waker_comm),
		.absent = "-",
	},
	{},
};
