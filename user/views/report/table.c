// SPDX-License-Identifier: GPL-2.0
#include "views/report/table.h"

#include "base/parallel.h"
#include "views/report/callgraph.h"

#define INDENT		3
#define TITLE_MAX	1023 /* perf pads a title no further */
#define NESTED_RULE_MAX 207 /* perf's rule of dots ends here */
#define SLICE_ROWS	512
#define WALKS_FOR_A_ROW 4 /* take about as long to draw as it takes to print */
#define SLICE_BYTES	(1 << 20) /* a slice leaves the rows beyond this to the writer */

struct printer {
	struct sink *out;
	struct text *text;
	const struct view *view;
	const struct hist *hist;
	const struct extra_columns *extra;
	const char *gap;
	bool pads_last; /* column */
	struct widths widths;
	struct columns columns; /* those that start a row: in a hierarchy, the amounts */
	int members, levels;
	struct calltree tree;
};

/* The filter's list for a column that shows nothing but what is filtered by, or NULL. */
static const char *list_for(const struct field *field, const struct filter_options *filters)
{
	if (field->kind != FIELD_NAME || field == field_named("symoff"))
		return NULL;
	if (field->filter == FILTERED_THREAD)
		return filters->comms;
	if (field->filter == FILTERED_DSO)
		return filters->dsos;
	return field->filter == FILTERED_SYMBOL ? filters->symbols : NULL;
}

void table_hide_columns(struct view *view, const struct filter_options *filters, struct sink *out)
{
	bool any_left = false;

	for (size_t i = 0; i < view->shown.n; i++) {
		struct column *column = &view->shown.v[i];
		char *name = names_only_one(list_for(column->field, filters));

		column->hidden = name;
		if (name && out)
			text_printf(&out->text, "# %s: %s\n", column->field->name, name);
		free(name);
		any_left |= field_is_key(column->field) && !column->hidden;
	}
	for (size_t i = 0; i < view->shown.n; i++)
		view->shown.v[i].hidden &= any_left;
}

bool table_shows_member(const struct view *view, const struct hist *member)
{
	return member->all.count || !view->skip_empty;
}

static int width_of(const struct printer *p, const struct column *column)
{
	int each = column->field->width;
	int together = p->view->group ? p->members * each : 0;

	if (field_is_key(column->field))
		return column->width ?: p->widths.of[column->slot];
	together = max(together, column->width ?: each);
	return max_t(int, together, strlen(cell_title(p->view, column->field)));
}

static void put_amount(const struct printer *p, const struct column *column,
		       const struct entry *entry, u32 member)
{
	cell_amount(p->out, p->view, column, entry_member(entry, member),
		    hist_totals(p->hist->members.v[member], p->view)->period);
}

static void put_cell(const struct printer *p, const struct column *column,
		     const struct entry *entry)
{
	if (field_is_key(column->field)) {
		cell_key(p->out, p->view, entry_cell(entry, column), width_of(p, column));
		return;
	}
	if (column->field == &amount_fields[AMOUNT_CHILDREN] && !p->view->children) {
		text_putc(p->text, ' ');
		text_pad(p->text, "N/A", (column->width ?: column->field->width) - 1);
		return;
	}
	for (u32 i = 0; i < p->hist->members.n; i++) {
		if (table_shows_member(p->view, p->hist->members.v[i]))
			put_amount(p, column, entry, i);
	}
}

static void pad_from(const struct printer *p, size_t start, int width)
{
	text_repeat(p->text, ' ', width - (int)sink_shown_since(p->out, start));
}

static void put_cells(const struct printer *p, const struct entry *entry)
{
	const char *gap = p->view->separator ? "" : p->gap;

	vec_for_each(column, p->extra) {
		size_t start;

		text_puts(p->text, gap);
		start = p->text->n;
		column->put(p->out, column, entry);
		pad_from(p, start, column->width);
		gap = p->gap;
	}
	for (size_t i = 0; i < p->columns.n; i++) {
		const struct column *column = &p->columns.v[i];
		size_t start;

		if (column->hidden)
			continue;
		text_puts(p->text, gap);
		start = p->text->n;
		put_cell(p, column, entry);
		if (i + 1 < p->columns.n || p->pads_last)
			pad_from(p, start, width_of(p, column));
		gap = p->gap;
	}
}

static void put_title(const struct printer *p, const struct column *column)
{
	int width = min(width_of(p, column), TITLE_MAX);

	text_fit(p->text, cell_title(p->view, column->field),
		 field_is_key(column->field) && !column->field->title_on_right ? -width : width);
}

/* The line of titles, or with @rule the dots under it. */
static void put_heading(const struct printer *p, const char *between, bool rule)
{
	const char *gap = "";

	vec_for_each(column, p->extra) {
		text_puts(p->text, gap);
		if (rule)
			text_repeat(p->text, '.', column->width);
		else
			text_pad(p->text, column->title, column->width);
		gap = between;
	}
	for (size_t i = 0; i < p->columns.n; i++) {
		if (p->columns.v[i].hidden)
			continue;
		text_puts(p->text, gap);
		if (rule)
			text_repeat(p->text, '.', width_of(p, &p->columns.v[i]));
		else
			put_title(p, &p->columns.v[i]);
		gap = between;
	}
}

static void put_flat_headings(const struct printer *p)
{
	text_puts(p->text, "# ");
	put_heading(p, p->gap, false);
	text_putc(p->text, '\n');
	if (p->view->separator)
		return;
	text_puts(p->text, "# ");
	put_heading(p, p->gap, true);
	text_puts(p->text, "\n#\n");
}

static int nested_indent(const struct printer *p, int levels)
{
	return p->view->separator ? 0 : (levels - 1) * INDENT;
}

/* Returns the width of the rule that goes under them. */
static int put_level_titles(const struct printer *p)
{
	size_t start = p->text->n;
	struct columns level;
	int widest = 0;

	for (u32 depth = 0; view_level(p->view, p->hist->event, depth, &level); depth++) {
		int width = (int)depth * INDENT - 1;

		for (size_t i = 0; i < level.n; i++) {
			const char *title = level.v[i].field->title;

			text_puts(p->text, i ? "+" : depth ? " / " : "");
			text_puts(p->text, title + strspn(title, " "));
			width += 1 + width_of(p, &level.v[i]);
		}
		widest = max(widest, width);
	}
	return max(widest, (int)(p->text->n - start));
}

static void put_nested_headings(const struct printer *p)
{
	int rule;

	text_puts(p->text, "# ");
	text_repeat(p->text, ' ', nested_indent(p, p->levels));
	put_heading(p, p->gap, false);
	text_puts(p->text, p->gap);
	rule = put_level_titles(p);
	text_puts(p->text, "\n# ");
	text_repeat(p->text, '.', nested_indent(p, p->levels));
	put_heading(p, p->view->separator ?: "..", true);
	text_puts(p->text, p->gap);
	text_repeat(p->text, '.', min(rule, NESTED_RULE_MAX));
	text_puts(p->text, "\n#\n");
}

static void put_nested_cells(const struct printer *p, const struct entry *entry, u32 depth)
{
	struct columns level;

	text_repeat(p->text, ' ', (int)depth * INDENT);
	put_cells(p, entry);
	text_repeat(p->text, ' ', nested_indent(p, p->levels));
	view_level(p->view, p->hist->event, depth, &level);
	for (size_t i = 0; i < level.n; i++) {
		size_t start, blanks;

		text_puts(p->text, p->gap);
		start = p->text->n;
		put_cell(p, &level.v[i], entry);
		blanks = strspn(text_string(p->text) + start, " ");
		p->text->n -= blanks;
		memmove(p->text->v + start, p->text->v + start + blanks, p->text->n - start);
	}
}

static void note_hidden_children(const struct printer *p, const struct entry *entry, u32 depth)
{
	int indent = nested_indent(p, p->levels + (int)depth + 1) + 2;

	vec_for_each(child, &entry->children) {
		if (entry_is_shown(*child, p->hist, p->view))
			return;
	}
	for (size_t i = 0; i < p->columns.n; i++)
		indent += 2 + width_of(p, &p->columns.v[i]);
	text_printf(p->text, "%*sno entry >= %.2f%%\n", indent, "", p->view->percent_limit);
}

static void put_row(struct printer *p, const struct entry *entry, u32 depth)
{
	if (entry_is_shown(entry, p->hist, p->view)) {
		if (p->view->hierarchy)
			put_nested_cells(p, entry, depth);
		else
			put_cells(p, entry);
		text_putc(p->text, '\n');
		print_callgraph(p->out, &p->tree, p->hist, entry);
		if (entry->children.n)
			note_hidden_children(p, entry, depth);
	}
	for (size_t i = 0; i < entry->children.n && sink_drain(p->out); i++)
		put_row(p, entry_child(entry, i), depth + 1);
}

/* Rows do not depend on each other, so all threads format them. */
struct slicing {
	struct printer *writer;
	struct printer model; /* the writer's as it was, for the others */
	struct sink style;
	VEC(size_t) starts; /* of each slice, and then the end */
};

struct slice {
	size_t next, end; /* the rows that are still to print */
	struct text text;
	struct calltree tree;
};

static void fill_slice(void *context, void *slot, size_t index)
{
	const struct slicing *job = context;
	struct printer p = job->model;
	struct slice *slice = slot;
	struct sink out = job->style;

	out.text = slice->text;
	p.out = &out;
	p.text = &out.text;
	slice->tree.profile = p.tree.profile;
	p.tree = slice->tree;
	slice->end = job->starts.v[index + 1];
	for (slice->next = job->starts.v[index]; slice->next < slice->end; slice->next++) {
		const size_t before = out.text.n;

		put_row(&p, entry_child(p.hist->root, slice->next), 0);
		if (!sink_drain(&out)) {
			out.text.n = before;
			break;
		}
	}
	slice->text = out.text;
	slice->tree = p.tree;
}

static bool write_slice(void *context, void *slot)
{
	struct printer *p = ((struct slicing *)context)->writer;
	struct slice *slice = slot;

	text_put(p->text, slice->text.v, slice->text.n);
	slice->text.n = 0;
	while (sink_drain(p->out) && slice->next < slice->end)
		put_row(p, entry_child(p->hist->root, slice->next++), 0);
	return !p->out->errnum;
}

static void release_slice(void *context __maybe_unused, void *slot)
{
	struct slice *slice = slot;

	text_free(&slice->text);
	calltree_free(&slice->tree);
}

static void put_rows(struct printer *p, const struct profile *profile)
{
	const bool is_plain =
		!p->view->hierarchy && (!profile->walks.n || p->view->graph.mode == GRAPH_NONE);
	const struct entry *root = p->hist->root;
	struct slicing job = { p, *p,
			       .style = { .terminal = p->out->terminal,
					  .colour = p->out->colour,
					  .holds = SLICE_BYTES } };

	for (size_t i = 0, work = SLICE_ROWS; i < root->children.n; i++, work++) {
		const struct entry *row = is_plain ? NULL : entry_child(root, i);

		if (work >= SLICE_ROWS) {
			vec_push(&job.starts, i);
			work = 0;
		}
		if (row)
			work += row->children.n + row->parts.n / WALKS_FOR_A_ROW;
	}
	vec_push(&job.starts, root->children.n);
	pipeline_run(profile->pool,
		     &(struct pipeline){ &job, job.starts.n - 1, sizeof(struct slice), fill_slice,
					 write_slice, release_slice });
	vec_free(&job.starts);
}

void print_table(struct sink *out, const struct profile *profile, const struct hist *hist,
		 const struct extra_columns *extra)
{
	static const struct extra_columns none;
	const struct view *view = profile->view;
	struct printer p = {
		.out = out,
		.text = &out->text,
		.view = view,
		.hist = hist,
		.extra = extra ?: &none,
		.gap = view->separator ?: "  ",
		.widths = cell_widths(profile, hist),
		.tree.profile = profile,
	};
	struct columns level;

	for (size_t i = 0; i < view->shown.n; i++) {
		const struct field *field = view->shown.v[i].field;

		if ((!view->hierarchy || !field_is_key(field)) && field_applies(field, hist->event))
			p.columns.v[p.columns.n++] = view->shown.v[i];
	}
	/* perf counts the columns of other events' fields too. */
	p.pads_last = view->hierarchy ||
		      (view->shown.n &&
		       !field_applies(view->shown.v[view->shown.n - 1].field, hist->event));
	vec_for_each(member, &hist->members)
		p.members += table_shows_member(view, *member);
	while (view_level(view, hist->event, p.levels, &level))
		p.levels++;
	if (!view->quiet && view->hierarchy)
		put_nested_headings(&p);
	else if (!view->quiet)
		put_flat_headings(&p);
	put_rows(&p, profile);
	calltree_free(&p.tree);
}
