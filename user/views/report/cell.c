// SPDX-License-Identifier: GPL-2.0
#include "views/report/cell.h"

#include <math.h>

#define ROWS_PER_SHARE 4096
#define RED_FROM       5.0
#define GREEN_ABOVE    0.5

static void widen(struct widths *widths, size_t slot, size_t width)
{
	widths->of[slot] = max_t(int, widths->of[slot], min_t(size_t, width, UINT16_MAX));
}

static void widen_for_rows(struct widths *widths, const struct view *view,
			   const struct entry *parent, size_t first, size_t end)
{
	for (size_t i = first; i < end; i++) {
		const struct entry *row = entry_child(parent, i);

		for (size_t k = 0; !row->filtered && k < view->keys.n; k++)
			widen(widths, k, cell_measure(entry_cell(row, &view->keys.v[k])));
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
	for (size_t slot = 0; slot < job.view->keys.n; slot++) {
		widen(&widths, slot, strlen(job.view->keys.v[slot].field->title));
		widen(&widths, slot, job.view->keys.v[slot].field->least_width);
		for (size_t i = 0; i < count; i++)
			widen(&widths, slot, job.shares[i].of[slot]);
	}
	free(job.shares);
	return widths;
}

void cell_key(struct sink *out, const struct view *view, struct cell cell, int width)
{
	struct text *text = &out->text;
	size_t start = text->n;

	cell_text(text, cell, width);
	for (size_t i = start; view->separator && i < text->n; i++) {
		if (text->v[i] == view->separator[0])
			text->v[i] = '.';
	}
	sink_escape(out, text, start);
}

double cell_amount(struct sink *out, const struct view *view, const struct column *column,
		   const struct amounts *amounts, u64 total)
{
	const u64 amount = field_amount(column->field, amounts);
	const int width = view->separator ? 0 : column->width ?: column->field->width;
	const double percent = total ? 100.0 * amount / total : 0;
	struct text *text = &out->text;
	bool coloured;

	if (column->field->is_mean) {
		text_printf(text, " %*.1f", max(width - 1, 0), field_mean(column->field, amounts));
		return 0;
	}
	if (!column->field->is_share) {
		text_putc(text, ' ');
		text_u64(text, amount, max(width - 1, 0));
		return 0;
	}
	coloured = !view->separator && cell_colour(out, percent);
	text_putc(text, ' ');
	cell_decimal(text, percent, max(width - 2, 0));
	text_putc(text, '%');
	if (coloured)
		sink_colour(out, COLOUR_RESET);
	return percent;
}

const char *cell_title(const struct view *view, const struct field *field)
{
	if (field == &amount_fields[AMOUNT_OVERHEAD] && view->children &&
	    !(view->fields && view->fields[0] != '+'))
		return "Self";
	return field->title;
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
