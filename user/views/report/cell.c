// SPDX-License-Identifier: GPL-2.0
#include "views/report/cell.h"

#include <math.h>

#define ADDRESS_DIGITS 16
#define LEVEL_WIDTH    4 /* "[k] " */
#define ADDRESS_WIDTH  (2 + ADDRESS_DIGITS)
#define PID_WIDTH      8 /* "%7d:" */
#define ROWS_PER_SHARE 4096
#define RED_FROM       5.0
#define GREEN_ABOVE    0.5

static void widen(struct widths *widths, enum column_id id, size_t width)
{
	widths->of[id] = max_t(int, widths->of[id], min_t(size_t, width, UINT16_MAX));
}

static void widen_for_text(struct widths *widths, enum column_id id, const char *text)
{
	if (text)
		widen(widths, id, strlen(text));
}

static void widen_for_place(struct widths *widths, const struct view *view,
			    const struct place *place, enum column_id dso, enum column_id symbol)
{
	if (place->name)
		widen(widths, symbol,
		      LEVEL_WIDTH + strlen(place->name) + place->symbol->tag_width +
			      (view->verbose ? ADDRESS_WIDTH + 3 : 0));
	else
		widen(widths, symbol, LEVEL_WIDTH + ADDRESS_WIDTH);
	if (!place->name && !view->widths && !view->separator && !(view->filters & FILTERED_DSO))
		widen(widths, dso, ADDRESS_DIGITS);
	if (place->name || dso == COLUMN_DSO)
		widen_for_text(widths, dso, place->dso_name);
}

static void widen_for_subject(struct widths *widths, const struct view *view,
			      const struct subject *subject)
{
	const struct branch *branch = subject->branch;
	/* perf goes by the thread's last name, which may not be the row's. */
	size_t comm = strlen(subject->thread->comm);

	widen(widths, COLUMN_COMM, comm);
	widen(widths, COLUMN_PID, PID_WIDTH + comm);
	widen(widths, COLUMN_TIME, view->nanoseconds ? 16 : 12);
	widen_for_place(widths, view, &subject->place, COLUMN_DSO, COLUMN_SYMBOL);
	widen_for_text(widths, COLUMN_PARENT, subject->parent);
	widen_for_text(widths, COLUMN_SRCLINE, subject->place.srcline);
	widen_for_text(widths, COLUMN_SRCFILE, subject->place.srcfile);
	widen_for_text(widths, COLUMN_TRACE, subject->trace);
	widen_for_text(widths, COLUMN_STATE, subject->cause.state);
	widen_for_text(widths, COLUMN_PREEMPTOR, subject->cause.preemptor);
	if (!branch)
		return;
	widen_for_place(widths, view, &branch->from, COLUMN_DSO_FROM, COLUMN_SYMBOL_FROM);
	widen_for_place(widths, view, &branch->to, COLUMN_DSO_TO, COLUMN_SYMBOL_TO);
	widen_for_text(widths, COLUMN_SRCLINE_FROM, branch->from.srcline);
	widen_for_text(widths, COLUMN_SRCLINE_TO, branch->to.srcline);
}

static void widen_for_rows(struct widths *widths, const struct view *view,
			   const struct entry *parent, size_t first, size_t end)
{
	for (size_t i = first; i < end; i++) {
		const struct entry *row = entry_child(parent, i);

		if (!row->filtered)
			widen_for_subject(widths, view, &row->subject);
		widen_for_rows(widths, view, row, 0, row->children.n);
	}
}

struct measuring {
	const struct view *view;
	const struct entry *root;
	struct widths *shares;
};

static void measure_share(size_t index, void *context)
{
	const struct measuring *job = context;
	size_t first = index * ROWS_PER_SHARE;
	struct widths widths = {};

	widen_for_rows(&widths, job->view, job->root, first,
		       min(first + ROWS_PER_SHARE, job->root->children.n));
	job->shares[index] = widths;
}

struct widths cell_widths(const struct profile *profile, const struct hist *hist)
{
	size_t count = (hist->root->children.n + ROWS_PER_SHARE - 1) / ROWS_PER_SHARE;
	struct measuring job = { profile->view, hist->root, xcalloc(count, sizeof(*job.shares)) };
	struct widths widths = {};

	pool_for(profile->pool, count, measure_share, &job);
	for (enum column_id id = 0; column_is_key(id); id++) {
		widen_for_text(&widths, id, column_kinds[id].title);
		for (size_t i = 0; i < count; i++)
			widen(&widths, id, job.shares[i].of[id]);
	}
	free(job.shares);
	return widths;
}

/* A negative width does not cut. */
static void put_cut(struct text *out, const char *text, int width)
{
	text_put(out, text, width < 0 ? strlen(text) : strnlen(text, width));
}

static void put_symbol(struct text *out, const struct view *view, const struct place *place,
		       int width)
{
	size_t start = out->n;
	char *at;

	if (view->verbose)
		text_printf(out, "%-#*llx %c ", ADDRESS_WIDTH, place->addr, place->origin);
	at = text_room(out, LEVEL_WIDTH + ADDRESS_WIDTH);
	at = put_bytes(at, (char[]){ '[', place->level, ']', ' ' }, LEVEL_WIDTH);
	if (!place->name)
		at = put_hex_zeros(place->addr ? put_literal(at, "0x") : at, place->addr,
				   ADDRESS_DIGITS);
	text_end(out, at);
	if (!place->name)
		return;
	if (place->symbol->is_variable)
		text_printf(out, "%s+0x%llx", place->name, place->symbol_offset);
	else
		put_cut(out, place->name, width - (int)(out->n - start));
	if (place->symbol->inlined)
		text_puts(out, " (inlined)");
}

static void put_time(struct text *out, const struct view *view, u64 time, int width)
{
	size_t start = out->n;

	if (view->nanoseconds)
		text_printf(out, "%llu.%09llu", time / NSEC_PER_SEC, time % NSEC_PER_SEC);
	else
		text_printf(out, "%llu.%06llu", time / NSEC_PER_SEC,
			    time % NSEC_PER_SEC / NSEC_PER_USEC);
	out->n = min(out->n, start + width);
}

static void put_branch(struct text *out, const struct view *view, enum column_id id,
		       const struct branch *branch, int width)
{
	const struct tally_branch *raw = branch->raw;
	bool from = id == COLUMN_DSO_FROM || id == COLUMN_SYMBOL_FROM || id == COLUMN_SRCLINE_FROM;
	const struct place *place = from ? &branch->from : &branch->to;

	switch (id) {
	case COLUMN_DSO_FROM:
	case COLUMN_DSO_TO:
		text_fit(out, place->dso_name ?: "[unknown]", -width);
		break;
	case COLUMN_SYMBOL_FROM:
	case COLUMN_SYMBOL_TO:
		put_symbol(out, view, place, width);
		break;
	case COLUMN_SRCLINE_FROM:
	case COLUMN_SRCLINE_TO:
		text_fit(out, place->srcline, -width);
		break;
	case COLUMN_MISPREDICT:
		text_fit(out, raw->predicted ? "N" : raw->mispredicted ? "Y" : "N/A", -width);
		break;
	case COLUMN_IN_TX:
		text_pad(out, raw->in_transaction ? "T" : ".", -width);
		break;
	case COLUMN_ABORT:
		text_pad(out, raw->aborted ? "A" : ".", -width);
		break;
	case COLUMN_IPC:
		/*
		 * With cycle counts perf works this out from a disassembly, which we do not make.
		 */
		text_pad(out, place->name && !raw->cycles ? "0.00  [  0.0%]" : "-", -width);
		break;
	default:
		if (raw->cycles)
			text_s64(out, (s16)raw->cycles, -width);
		else
			text_pad(out, "-", -width);
	}
}

static void put_key(struct text *out, const struct view *view, enum column_id id,
		    const struct subject *subject, int width)
{
	switch (id) {
	case COLUMN_PID:
		text_s64(out, subject->thread->tid, PID_WIDTH - 1);
		text_putc(out, ':');
		text_fit(out, subject->thread->comm, -max(width - PID_WIDTH, 0));
		break;
	case COLUMN_COMM:
		text_fit(out, subject->comm, -width);
		break;
	case COLUMN_DSO:
		text_fit(out, subject->place.dso_name ?: "[unknown]", -width);
		break;
	case COLUMN_SYMBOL:
		put_symbol(out, view, &subject->place, width);
		break;
	case COLUMN_PARENT:
		text_fit(out, subject->parent ?: "[other]", -width);
		break;
	case COLUMN_CPU:
		text_printf(out, "%*.*d", width, width, subject->cpu);
		break;
	case COLUMN_SRCLINE:
		put_cut(out, subject->place.srcline, width);
		break;
	case COLUMN_SRCFILE:
		put_cut(out, subject->place.srcfile, width);
		break;
	case COLUMN_TRACE:
		put_cut(out, subject->trace ?: "N/A", width);
		break;
	case COLUMN_STATE:
	case COLUMN_PREEMPTOR:
		text_fit(out, subject_name(id, subject) ?: "-", -width);
		break;
	case COLUMN_TIME:
		put_time(out, view, subject->time, width);
		break;
	case COLUMN_IPC_NULL:
		text_pad(out, "-      -", -width);
		break;
	default:
		put_branch(out, view, id, subject->branch, width);
	}
}

void cell_key(struct text *out, const struct view *view, enum column_id id,
	      const struct subject *subject, int width)
{
	size_t start = out->n;

	put_key(out, view, id, subject, width);
	for (size_t i = start; view->separator && i < out->n; i++) {
		if (out->v[i] == view->separator[0])
			out->v[i] = '.';
	}
}

void cell_decimal(struct text *out, double value, int width)
{
	double scaled = value * 100, rounded = floor(scaled + 0.5);
	char *at;

	/* Only printf knows which way a value that looks like a tie falls. */
	if (!(value >= 0 && value < 1e6) || fabs(scaled - rounded) > 0.499) {
		text_printf(out, "%*.2f", width, value);
		return;
	}
	at = text_room(out, abs(width) + PUT_NUMBER_MAX);
	at = put_literal(put_u64(at, (u64)rounded / 100, max(width - 3, 0)), ".");
	text_end(out, put_u64_zeros(at, (u64)rounded % 100, 2));
}

bool cell_colour(struct sink *out, double percent)
{
	if (!out->colour || !(fabs(percent) > GREEN_ABOVE))
		return false;
	sink_colour(out, fabs(percent) >= RED_FROM ? COLOUR_RED : COLOUR_GREEN);
	return true;
}
