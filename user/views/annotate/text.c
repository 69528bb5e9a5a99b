// SPDX-License-Identifier: GPL-2.0
/* perf's two layouts, and the one by line. */
#include "symbols/srcline.h"
#include "views/annotate/parts.h"
#include "views/report/cell.h"

#define NOTABLE_ABOVE 0.5 /* percent */
#define RULE_MAX      207 /* perf's rule ends here */
#define HITS_WIDTH    32

/* A source line of -l. */
struct summed_line {
	const char *place;
	struct totals *amounts;
};

struct summary {
	const struct scale *scale;
	struct interner places;
	VEC(struct summed_line) lines;
	struct table by_row; /* to its place */
	struct arena arena;
};

/* Source is laid out with tabs, so those stay. */
static void end_row(const struct annotate_printer *p, const struct annotated_row *row, size_t start)
{
	if (row->kind != ROW_SOURCE || !row->text)
		sink_escape(p->out, p->text, start);
	text_putc(p->text, '\n');
}

static void put_amounts(const struct annotate_printer *p, const struct scale *scale,
			const struct totals *amounts, const struct annotate_style *style)
{
	for (size_t i = 0; i < scale_columns(scale); i++) {
		const bool coloured =
			cell_colour(p->out, scale_percent(scale, amounts, i, style->percent));

		text_puts(p->text, i ? " " : "");
		text_amount(p->text, scale, amounts, i, style);
		if (coloured)
			sink_colour(p->out, COLOUR_RESET);
	}
}

/* Of all the columns, each with a blank. */
static int amounts_width(const struct annotate_printer *p, const struct annotation *annotation)
{
	return (int)scale_columns(&annotation->scale) * (amount_width(&p->options->style) + 1);
}

static const char *binary_name(const struct annotate_printer *p,
			       const struct annotation *annotation, bool whole)
{
	const struct dso *dso = annotation->function->frame.at.dso;
	const char *name = symbols_long_name(p->annotator->sources.symbols, dso);

	if (!*name || (!whole && dso_is_generated(dso)))
		return dso->short_name;
	return whole ? name : basename(name);
}

static void sum_row(const struct annotate_printer *p, struct summary *summary,
		    const struct annotation *annotation, const struct annotated_row *row)
{
	const size_t columns = scale_columns(summary->scale);
	struct location at = annotation->code.start;
	struct text place = {};
	struct frame frame;
	u32 id;

	at.offset += row_place(annotation, row);
	frame = describe(p->annotator->sources.symbols, &at, DESCRIBE_LINE);
	text_srcline(&place, &frame, SRCLINE_OR_ADDRESS);
	id = intern(&summary->places, place.v, place.n);
	text_free(&place);
	if (id == summary->lines.n)
		vec_push(&summary->lines,
			 ((struct summed_line){
				 summary->places.items.v[id].key,
				 arena_alloc(&summary->arena, columns * sizeof(struct totals)) }));
	for (size_t i = 0; i < columns; i++)
		totals_add(&summary->lines.v[id].amounts[i], row->amounts[i]);
	table_put(&summary->by_row, (uintptr_t)row, (void *)summary->lines.v[id].place);
}

static int by_share(const void *left, const void *right, void *context)
{
	const struct summed_line *a = left, *b = right;
	const struct summary *summary = context;
	int order = 0;

	for (size_t i = 0; i < scale_columns(summary->scale) && !order; i++)
		order = compare(b->amounts[i].period, a->amounts[i].period);
	return order ?: strcmp(b->place, a->place);
}

static void put_summary(const struct annotate_printer *p, struct summary *summary,
			const struct annotation *annotation)
{
	const struct annotate_style style = { .percent = p->options->style.percent };

	vec_for_each(row, &annotation->rows) {
		if (scale_peak(summary->scale, row->amounts, style.percent) > NOTABLE_ABOVE)
			sum_row(p, summary, annotation, row);
	}
	sort_stable(summary->lines.v, summary->lines.n, sizeof(*summary->lines.v), by_share,
		    summary);
	text_puts(p->text, "\nSorted summary for file ");
	sink_put_name(p->out, p->text, binary_name(p, annotation, true));
	text_puts(p->text, "\n----------------------------------------------\n\n");
	if (!summary->lines.n)
		text_printf(p->text, " Nothing higher than %.1f%%\n", NOTABLE_ABOVE);
	vec_for_each(line, &summary->lines) {
		text_putc(p->text, ' ');
		put_amounts(p, summary->scale, line->amounts, &style);
		text_putc(p->text, ' ');
		sink_put_name(p->out, p->text, line->place);
		text_putc(p->text, '\n');
	}
}

/* Ends the line that began at @start, and draws a rule under it. */
static void put_subject(const struct annotate_printer *p, const struct annotation *annotation,
			size_t start)
{
	const struct annotate_style *style = &p->options->style;
	const size_t names = p->text->n;

	text_puts(p->text, binary_name(p, annotation, style->full_paths));
	text_puts(p->text, " for ");
	text_event_names(p->text, &p->title);
	sink_escape(p->out, p->text, names);
	text_printf(p->text, " (%llu samples, percent: %s)\n", annotation->scale.local->count,
		    percent_type_name(style->percent));
	text_repeat(p->text, '-', min_t(int, p->text->n - start, RULE_MAX) + 4);
	text_putc(p->text, '\n');
}

static void put_hits(const struct annotate_printer *p, const struct annotation *annotation)
{
	vec_for_each(row, &annotation->rows) {
		if (row->amounts && row->amounts->count)
			text_printf(p->text, "%*llx: %llu\n", HITS_WIDTH,
				    annotation->code.start.offset + row_place(annotation, row),
				    row->amounts->count);
	}
	text_printf(p->text, "%*s: %llu\n", HITS_WIDTH, "h->nr_samples",
		    annotation->scale.local->count);
}

static void put_label_line(const struct annotate_printer *p, const struct annotation *annotation)
{
	text_printf(p->text, "%016llx <", annotation->code.address);
	sink_put_name(p->out, p->text, annotation->function->frame.name);
	text_puts(p->text, ">:\n");
}

static void put_full_form(const struct annotate_printer *p, const struct annotation *annotation,
			  const struct summary *summary)
{
	const struct annotate_style *style = &p->options->style;
	const int digits =
		hex_length(annotation->rows.v[annotation->rows.n - 1].instruction.address);
	const int width = amounts_width(p, annotation);
	const char *last_place = NULL;
	size_t start = p->text->n;

	text_printf(p->text, " %-*s|\tSource code & Disassembly of ", width, amount_title(style));
	put_subject(p, annotation, start);
	if (p->options->verbose)
		put_hits(p, annotation);
	text_printf(p->text, " %*s:\n %*s: %*s ", width, "", width, "", digits, "");
	put_label_line(p, annotation);
	vec_for_each(row, &annotation->rows) {
		const char *place = table_get(&summary->by_row, (uintptr_t)row);

		if (!sink_drain(p->out))
			return;
		text_putc(p->text, ' ');
		if (row->kind == ROW_INSTRUCTION) {
			put_amounts(p, &annotation->scale, row->amounts, style);
			text_puts(p->text, " :   ");
			text_hex(p->text, row->instruction.address, digits);
			text_puts(p->text, ": ");
			start = p->text->n;
			text_full_instruction(p->text, row, style);
		} else {
			text_printf(p->text, "%*s: %-*.0u ", width, "", digits,
				    row->kind == ROW_SOURCE ? row->source.line : 0);
			start = p->text->n;
			text_interleaved(p->text, row, style);
		}
		if (place && place != last_place)
			text_printf(p->text, " // %s", place);
		last_place = place ?: last_place;
		end_row(p, row, start);
	}
}

/* Or blanks, if there are none. Each is followed by a blank. */
static void put_any_amounts(const struct annotate_printer *p, const struct annotation *annotation,
			    const struct totals *amounts)
{
	if (amounts)
		put_amounts(p, &annotation->scale, amounts, &p->options->style);
	text_repeat(p->text, ' ', amounts ? 1 : amounts_width(p, annotation));
}

static void put_short_form(const struct annotate_printer *p, const struct annotation *annotation)
{
	const struct annotate_style *style = &p->options->style;
	size_t start = p->text->n;

	text_title(p->text, &p->title);
	sink_escape(p->out, p->text, start);
	text_printf(p->text, ", [percent: %s]\n", percent_type_name(style->percent));
	start = p->text->n;
	text_printf(p->text, "%s() %s", annotation->function->frame.name,
		    binary_name(p, annotation, true));
	sink_escape(p->out, p->text, start);
	text_printf(p->text, "\n%s\n", amount_title(style));
	text_repeat(p->text, ' ', amounts_width(p, annotation) + 1);
	text_short_label(p->text, annotation, &(struct annotated_row){ .kind = ROW_HEADING },
			 style);
	put_label_line(p, annotation);
	vec_for_each(row, &annotation->rows) {
		if (!sink_drain(p->out))
			return;
		put_any_amounts(p, annotation, row->amounts);
		text_putc(p->text, ' ');
		start = p->text->n;
		text_short_label(p->text, annotation, row, style);
		text_short_row(p->text, annotation, row, style);
		end_row(p, row, start);
	}
}

void print_instructions(const struct annotate_printer *p, const struct annotation *annotation)
{
	struct summary summary = { .scale = &annotation->scale };

	if (p->options->summarises_lines)
		put_summary(p, &summary, annotation);
	if (p->options->form == FORM_SHORT)
		put_short_form(p, annotation);
	else
		put_full_form(p, annotation, &summary);
	interner_free(&summary.places);
	vec_free(&summary.lines);
	table_free(&summary.by_row);
	arena_free(&summary.arena);
}

void print_lines(const struct annotate_printer *p, const struct annotation *annotation)
{
	const int width = amounts_width(p, annotation);
	size_t start = p->text->n;

	text_printf(p->text, "%*s%*s |\tSource lines of ", width, "Total", width, "Self");
	sink_put_name(p->out, p->text, annotation->function->frame.name);
	text_puts(p->text, " in ");
	put_subject(p, annotation, start);
	vec_for_each(row, &annotation->rows) {
		if (!sink_drain(p->out))
			return;
		text_putc(p->text, ' ');
		put_any_amounts(p, annotation, row->with_inlined);
		put_any_amounts(p, annotation, row->amounts);
		text_puts(p->text, ": ");
		start = p->text->n;
		text_line_row(p->text, annotation, row, &p->options->style);
		end_row(p, row, start);
	}
	text_putc(p->text, '\n');
}
