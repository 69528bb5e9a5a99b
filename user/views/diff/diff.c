// SPDX-License-Identifier: GPL-2.0
#include "views/diff/diff.h"

#include <math.h>

#include "base/json.h"
#include "views/diff/cycles.h"

#define DELTA_WIDTH   7
#define NUMBER_WIDTH  14
#define FORMULA_WIDTH 70

struct diff {
	const struct diff_options *options;
	const struct view *view;
	size_t count;
	u64 *totals; /* of the event in each recording */
	u64 baseline_total; /* of the rows that are shown */
	struct block_rows block_rows;
};

static double share(u64 period, u64 total)
{
	return total ? period * 100.0 / total : 0;
}

static s64 weighted(const struct diff *diff, const struct entry *base, u32 member)
{
	const s64 *weights = diff->options->weights;

	return (s64)(entry_member(base, member)->period * weights[1] -
		     base->amounts.period * weights[0]);
}

static double compared(const struct diff *diff, const struct entry *base, u32 member)
{
	const struct amounts *other = entry_member(base, member);

	if (diff->options->comparison == COMPARE_CYCLES)
		return 0;
	if (diff->options->comparison == COMPARE_WEIGHTED)
		return (double)weighted(diff, base, member);
	if (diff->options->comparison == COMPARE_RATIO)
		return (double)other->period / (double)(base->amounts.period ?: 1);
	return share(other->period, diff->totals[member]) -
	       share(base->amounts.period, diff->totals[0]);
}

static void put_coloured(struct sink *out, const char *format, int width, double value)
{
	bool coloured = cell_colour(out, value);

	text_printf(&out->text, format, width, value);
	if (coloured)
		sink_colour(out, COLOUR_RESET);
}

static void put_baseline(struct sink *out, const struct extra_column *column,
			 const struct entry *entry)
{
	const struct diff *diff = column->context;
	double percent = share(entry->amounts.period, diff->baseline_total);

	if (entry->stand_in)
		return;
	if (diff->view->separator)
		cell_decimal(&out->text, percent, 0);
	else
		put_coloured(out, "%*.2f%%", column->width - 1, percent);
}

static bool needs_baseline(const struct diff *diff)
{
	return diff->options->comparison == COMPARE_RATIO ||
	       diff->options->comparison == COMPARE_WEIGHTED;
}

static void put_weighted(struct sink *out, const struct diff *diff, s64 value)
{
	bool coloured = !diff->view->separator && cell_colour(out, (double)value);

	if (value || !diff->view->separator)
		text_s64(&out->text, value, NUMBER_WIDTH);
	if (coloured)
		sink_colour(out, COLOUR_RESET);
}

static void put_formula(struct sink *out, const struct extra_column *column,
			const struct entry *entry)
{
	const struct amounts *member = entry_member(entry, column->member);
	const struct diff *diff = column->context;
	const s64 *weights = diff->options->weights;
	u64 old = entry->amounts.period;
	struct text cell = {};

	if (!member)
		return;
	if (diff->options->comparison == COMPARE_RATIO)
		text_printf(&cell, "%llu / %llu", member->period, old);
	else if (diff->options->comparison == COMPARE_WEIGHTED)
		text_printf(&cell, "(%llu * %lld) - (%llu * %lld)", member->period, weights[1], old,
			    weights[0]);
	else
		text_printf(&cell, "(%llu * 100 / %llu) - (%llu * 100 / %llu)", member->period,
			    diff->totals[column->member], old, diff->totals[0]);
	text_pad(&out->text, text_string(&cell), diff->view->separator ? 0 : column->width);
	text_free(&cell);
}

static void put_comparison(struct sink *out, const struct extra_column *column,
			   const struct entry *entry)
{
	const struct diff *diff = column->context;

	bool ratio = diff->options->comparison == COMPARE_RATIO;
	int width = diff->view->separator ? 0 : column->width;

	if (!entry_member(entry, column->member))
		return;
	if (needs_baseline(diff) && entry->stand_in)
		text_pad(&out->text, "N/A", width);
	else if (diff->options->comparison == COMPARE_WEIGHTED)
		put_weighted(out, diff, weighted(diff, entry, column->member));
	else if (ratio)
		put_coloured(out, "%*.6f", column->width, compared(diff, entry, column->member));
	else
		put_coloured(out, "%+*.2f%%", max(width - 1, 0),
			     compared(diff, entry, column->member));
}

static void put_period(struct sink *out, const struct extra_column *column,
		       const struct entry *entry)
{
	const struct diff *diff = column->context;
	const struct amounts *member = entry_member(entry, column->member);

	if (member)
		text_u64(&out->text, member->period, diff->view->separator ? 0 : column->width);
}

static int order_compared(const struct diff *diff, const struct entry *a, const struct entry *b,
			  u32 member)
{
	const struct amounts *left = entry_member(a, member), *right = entry_member(b, member);
	double x, y;

	if (!left || !right)
		return compare(!left, !right);
	x = compared(diff, a, member);
	y = compared(diff, b, member);
	return diff->options->comparison == COMPARE_DELTA_ABS ? compare(fabs(y), fabs(x)) :
								compare(y, x);
}

static int order_rows(const void *left, const void *right, void *context)
{
	const struct entry *a = *(const struct entry *const *)left,
			   *b = *(const struct entry *const *)right;
	const struct diff *diff = context;
	const struct columns *keys = &diff->view->keys;
	u32 chosen = diff->options->order;
	int order = chosen && diff->options->comparison != COMPARE_CYCLES ?
			    order_compared(diff, a, b, chosen) :
			    0;

	/* A row that is new has no ratio: those come after the ones that have. */
	if (chosen && diff->options->comparison == COMPARE_RATIO && entry_member(a, chosen) &&
	    entry_member(b, chosen) && (a->stand_in || b->stand_in))
		order = compare(a->stand_in, b->stand_in);
	order = order ?: compare(b->amounts.period, a->amounts.period);
	for (u32 member = 1; !order && member < diff->count; member++)
		order = compare(!a->paired.n, !b->paired.n) ?: order_compared(diff, a, b, member);
	for (size_t i = 0; !order && i < keys->n; i++)
		order = cell_compare(entry_cell(a, &keys->v[i]), entry_cell(b, &keys->v[i]));
	return order;
}

static void add_column(struct extra_columns *columns, struct profile *profile,
		       struct extra_column column)
{
	if (profile->recordings.n > 2) {
		char *title = xasprintf("%s/%u", column.title, column.member);

		column.title = arena_strdup(&profile->arena, title);
		free(title);
	}
	column.width = max(column.width, (int)strlen(column.title));
	vec_push(columns, column);
}

static struct extra_column comparison_column(const struct diff *diff, u32 member)
{
	static const char *const titles[] = { "Delta", "Delta Abs", "Ratio", "Weighted diff" };
	enum comparison comparison = diff->options->comparison;

	if (!member)
		return (struct extra_column){ "Baseline", 0, put_baseline, diff, member };
	if (comparison == COMPARE_CYCLES)
		return (struct extra_column){ "[Program Block Range] Cycles Diff", CYCLES_WIDTH,
					      put_block_cycles, &diff->block_rows, member };
	return (struct extra_column){ titles[comparison],
				      needs_baseline(diff) ? NUMBER_WIDTH : DELTA_WIDTH,
				      put_comparison, diff, member };
}

static void add_columns(struct extra_columns *columns, struct profile *profile,
			const struct diff *diff)
{
	for (u32 i = 0; i < diff->count; i++) {
		struct extra_column spread = { "stddev/Hist", SPREAD_WIDTH, put_block_spread,
					       &diff->block_rows, i };
		struct extra_column formula = { "Formula", FORMULA_WIDTH, put_formula, diff, i };
		struct extra_column period = { i ? "Period" : "Base period", NUMBER_WIDTH,
					       put_period, diff, i };

		add_column(columns, profile, comparison_column(diff, i));
		if (i && diff->options->show_spread)
			add_column(columns, profile, spread);
		if (i && diff->options->show_formula)
			add_column(columns, profile, formula);
		if (diff->options->show_period)
			add_column(columns, profile, period);
	}
}

struct hist *hist_like(const struct hists *hists, const struct event *event)
{
	vec_for_each(hist, hists) {
		if (hist->event->attr.type == event->attr.type &&
		    hist->event->attr.config == event->attr.config)
			return hist;
	}
	return NULL;
}

static void pair_recordings(struct diff *diff, struct profile *profile, struct hist *base)
{
	struct entry *root = base->root;
	size_t kept = 0;

	for (u32 i = 0; i < diff->count; i++) {
		struct hist *hist = i ? hist_like(&profile->recordings.v[i], base->event) : base;

		diff->totals[i] = hist ? hist_totals(hist, diff->view)->period : 0;
		if (i && hist)
			hist_pair(profile, base, hist, i);
		if (i && diff->options->gate->limit >= 0)
			gate_judge(diff->options->gate, diff->view, base, hist, i,
				   diff->options->paths[i]);
	}
	diff->baseline_total = 0;
	vec_for_each(row, &root->children) {
		if (diff->options->baseline_only && ((*row)->stand_in || !(*row)->paired.n))
			continue;
		diff->baseline_total +=
			diff->view->relative && (*row)->filtered ? 0 : (*row)->amounts.period;
		root->children.v[kept++] = *row;
	}
	root->children.n = kept;
	sort_stable(root->children.v, kept, sizeof(*root->children.v), order_rows, diff);
}

static void put_heading(struct text *text, const struct diff *diff, struct event *event)
{
	if (!diff->view->quiet)
		text_printf(text, "%s# Event '%s'\n#\n", event->index ? "\n" : "",
			    event_name(event));
	if (!diff->view->style.verbose && (diff->count == 2 || diff->view->quiet))
		return;
	text_puts(text, "# Data files:\n");
	for (size_t i = 0; i < diff->count; i++)
		text_printf(text, "#  [%zu] %s %s\n", i, diff->options->paths[i],
			    i ? "" : "(Baseline)");
	text_puts(text, "#\n");
}

/* Generated code goes by its process's pid, also in the files of "perf inject -j". */
static bool is_generated(const struct entry *row)
{
	const struct dso *dso = row->hit.frame.at.dso;

	return dso && (dso_is_generated(dso) || starts_with(dso->short_name, "jitted-"));
}

/* Whether every recording has the same names for its generated code, in the column at @slot. */
static bool have_same_generators(const struct profile *profile, u32 slot)
{
	struct table all = {};
	size_t fewest = SIZE_MAX;
	bool same;

	vec_for_each(hists, &profile->recordings) {
		struct table own = {};

		vec_for_each(hist, hists) {
			vec_for_each(row, &hist->root->children) {
				if (!is_generated(*row))
					continue;
				table_put(&own, (*row)->values[slot].word, *row);
				table_put(&all, (*row)->values[slot].word, *row);
			}
		}
		fewest = own.count ? min(fewest, own.count) : fewest;
		table_free(&own);
	}
	same = fewest >= all.count;
	table_free(&all);
	return same;
}

static void drop_pids_of_generated_code(struct profile *profile)
{
	static const char any_process[] = "[JIT]";

	vec_for_each(key, &profile->view->keys) {
		if (key->field->filter != FILTERED_DSO || have_same_generators(profile, key->slot))
			continue;
		vec_for_each(row, &profile->entries) {
			if (is_generated(*row))
				(*row)->values[key->slot].name = any_process;
		}
	}
}

static void json_head(struct text *out, const struct diff *diff)
{
	json_open(out, NULL, '{');
	json_open(out, "recordings", '[');
	for (size_t i = 0; i < diff->count; i++) {
		json_open(out, NULL, '{');
		json_string(out, "path", diff->options->paths[i]);
		json_u64(out, "lost_records", diff->options->gate->sides.v[i].lost);
		json_bool(out, "damaged", diff->options->gate->sides.v[i].is_damaged);
		json_close(out, '}');
	}
	json_close(out, ']');
	json_open(out, "tables", '[');
}

static void json_foot(struct text *out, const struct gate *gate)
{
	json_close(out, ']');
	if (gate->limit >= 0) {
		json_double(out, "fail_above", gate->limit, 4);
		json_bool(out, "fails", !gate_passes(gate));
	}
	text_puts(out, "}\n");
}

void print_diff(struct sink *out, struct profile *profile, const struct diff_options *options)
{
	struct diff diff = { .options = options,
			     .view = profile->view,
			     .count = profile->recordings.n,
			     .block_rows = { options->blocks, .count = profile->recordings.n } };
	const struct hists baseline = profile->recordings.v[0];
	struct extra_columns columns = {};

	diff.totals = xcalloc(diff.count, sizeof(*diff.totals));
	add_columns(&columns, profile, &diff);
	drop_pids_of_generated_code(profile);
	vec_for_each(hists, &profile->recordings) {
		vec_for_each(hist, hists)
			hist_merge_by_name(profile, hist);
	}
	if (options->json)
		json_head(&out->text, &diff);
	vec_for_each(base, &baseline) {
		pair_recordings(&diff, profile, base);
		if (options->json) {
			json_diff_table(&out->text, profile, base, options->gate);
			continue;
		}
		if (options->comparison == COMPARE_CYCLES)
			block_rows_expand(&diff.block_rows, profile, base);
		put_heading(&out->text, &diff, base->event);
		print_table(out, profile, base, &columns);
	}
	if (options->json)
		json_foot(&out->text, options->gate);
	vec_free(&columns);
	table_free(&diff.block_rows.by_row);
	free(diff.totals);
}
