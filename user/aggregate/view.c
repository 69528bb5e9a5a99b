// SPDX-License-Identifier: GPL-2.0
#include "aggregate/view.h"

#include <strings.h>

#include "base/list.h"

struct building {
	struct view *view;
	struct field_table *table;
	const struct events *events;
	struct error *err;
	bool overflowed;
};

struct column *columns_find(const struct columns *columns, const struct field *field)
{
	for (size_t i = 0; i < columns->n; i++) {
		if (columns->v[i].field == field)
			return (struct column *)&columns->v[i];
	}
	return NULL;
}

static void add(struct building *build, struct columns *columns, const struct field *field,
		int level)
{
	if (columns_find(columns, field))
		return;
	if (columns->n == COLUMNS_MAX)
		build->overflowed = true;
	else
		columns->v[columns->n++] =
			(struct column){ field, &build->view->style, .level = level };
}

static bool is_offered(const struct view *view, const struct field *field)
{
	return !view->keys_only || field_is_key(field);
}

static bool abbreviates(const char *word, const struct field *field)
{
	for (size_t i = 0; i < ARRAY_SIZE(field->other_names) && field->other_names[i]; i++) {
		if (!strncasecmp(word, field->other_names[i], strlen(word)))
			return true;
	}
	return !strncasecmp(word, field->name, strlen(word));
}

static const struct field *find_abbreviated(const struct building *build, const char *name,
					    bool keys)
{
	vec_for_each(field, build->table) {
		if (field_is_key(*field) == keys && is_offered(build->view, *field) &&
		    !(*field)->event && abbreviates(name, *field))
			return *field;
	}
	return NULL;
}

static int refuse(const struct building *build, const char *option, const char *name)
{
	error_set(build->err, "%s: '%s' is not supported; the keys are", option, name);
	vec_for_each(field, build->table) {
		if ((*field)->help && is_offered(build->view, *field))
			error_append(build->err, " %s", (*field)->name);
	}
	if (build->events)
		error_append(build->err, ", and the fields of a file's tracepoints");
	build->err->is_lacking = !strncasecmp(name, "type", strlen("type"));
	return -1;
}

/* Each event that has such a field gets a column. Returns whether any does. */
static bool add_of_events(struct building *build, struct columns *columns, const char *name,
			  int level)
{
	struct field_list keys = {};
	bool found;

	if (build->events)
		field_table_of_events(build->table, build->events, name, COLUMNS_MAX, &keys);
	vec_for_each(key, &keys)
		add(build, columns, *key, level);
	found = keys.n;
	vec_free(&keys);
	return found;
}

/* Whether an event's field called @word is meant, if there is one. Many have one called "state". */
static bool gives_way(const struct view *view, const struct field *field, const char *word)
{
	return strcasecmp(word, field->name) != 0 ||
	       ((field->needs & NEEDS_WAIT) && !view->waits) ||
	       ((field->needs & NEEDS_MEMORY) && !view->memory);
}

/* A name may be abbreviated. Then --sort tries keys first, and --fields amounts. */
static int add_named(struct building *build, struct columns *columns, const char *name, int level)
{
	bool is_sort = columns == &build->view->order;
	const struct field *field =
		find_abbreviated(build, name, is_sort) ?: find_abbreviated(build, name, !is_sort);

	if ((!field || gives_way(build->view, field, name)) &&
	    add_of_events(build, columns, name, is_sort ? level : 0))
		return 0;
	if (!field)
		return refuse(build, is_sort ? "--sort" : "--fields", name);
	if ((field->needs & NEEDS_BRANCH) && !build->view->branches)
		return fail(build->err, "the key %s needs a recording with branch stacks",
			    field->name);
	if ((field->needs & NEEDS_MEMORY) && !build->view->memory)
		return fail(build->err, "the key %s needs --mem-mode", field->name);
	add(build, columns, field, is_sort ? level : 0);
	return 0;
}

/* Up to the next separator that is outside braces. */
static size_t measure_level(const char *item)
{
	size_t len = 0;

	for (bool in_braces = false; item[len]; len++) {
		in_braces = item[len] == '{' || (in_braces && item[len] != '}');
		if (!in_braces && strchr(LIST_OF_WORDS LINE_ENDS, item[len]))
			break;
	}
	return len;
}

/* Each key is a level of a hierarchy, except that keys in braces share one. */
static int add_list(struct building *build, struct columns *columns, const char *text, int *level)
{
	struct list levels = {}, keys = {};
	int ret = 0;

	list_split_by(&levels, text, measure_level);
	vec_for_each(item, &levels) {
		keys.n = 0;
		list_split(&keys, item->text, LIST_OF_WORDS "{}");
		vec_for_each(key, &keys)
			ret = ret ?: add_named(build, columns, key->text, *level);
		++*level;
	}
	list_free(&levels);
	list_free(&keys);
	return ret;
}

static bool replaces_default(const char *list)
{
	return list && list[0] != '+';
}

static int build_order(struct building *build)
{
	struct view *view = build->view;
	const char *given = view->sort ? view->sort + (view->sort[0] == '+') : "";
	bool own_amounts = replaces_default(view->fields) || view->keys_only;
	int level = 0;

	if (view->sort && !*given)
		return fail(build->err, "--sort needs at least one key");
	if (!own_amounts && view->children && !strstr(given, "overhead_children"))
		add(build, &view->order, &amount_fields[AMOUNT_CHILDREN], 0);
	if (!own_amounts && !strstr(given, "overhead"))
		add(build, &view->order, &amount_fields[AMOUNT_OVERHEAD], level++);
	if (view->sort ? !replaces_default(view->sort) : !replaces_default(view->fields)) {
		if (add_list(build, &view->order, view->default_sort, &level))
			return -1;
	}
	if (add_list(build, &view->order, given, &level))
		return -1;
	/* perf adds this column whenever the word is spelled out. */
	if (strstr(given, "symbol") && !view->exact_keys)
		add(build, &view->order, field_named(view->branches ? "ipc_lbr" : "ipc_null"),
		    level++);
	if (view->parent)
		add(build, &view->order, field_named("parent"), level);
	view->starts_with_symbol = !view->fields && view->sort && starts_with(view->sort, "sym");
	return 0;
}

static int build_shown(struct building *build)
{
	struct view *view = build->view;
	const struct {
		enum amount id;
		bool wanted;
	} usual[] = {
		{ AMOUNT_CHILDREN, view->children },	{ AMOUNT_OVERHEAD, true },
		{ AMOUNT_SYS, view->show_modes },	{ AMOUNT_USER, view->show_modes },
		{ AMOUNT_SAMPLES, view->show_samples }, { AMOUNT_PERIOD, view->show_period },
	};
	const char *given = view->fields ? view->fields + (view->fields[0] == '+') : "";
	int level = 0;

	if (view->fields && !given[strspn(given, LIST_OF_WORDS LINE_ENDS "{}")])
		return fail(build->err, "--fields needs at least one key");
	for (size_t i = 0; i < ARRAY_SIZE(usual); i++) {
		if (usual[i].wanted && !replaces_default(view->fields) && !view->keys_only)
			add(build, &view->shown, &amount_fields[usual[i].id], 0);
	}
	return add_list(build, &view->shown, given, &level);
}

static int set_widths(struct view *view, struct error *err)
{
	const char *at = view->widths;

	for (size_t i = 0; at && i < view->shown.n; i++) {
		char *end;
		long width = strtol(at, &end, 10);

		if (width < 0 || width > UINT16_MAX || (*end && *end != ','))
			return fail(err, "-w: '%s' is not a list of widths, such as 8,20,0",
				    view->widths);
		view->shown.v[i].width = (int)width;
		at = *end ? end + 1 : NULL;
	}
	return 0;
}

static void list_keys(struct view *view)
{
	view->needs = (view->branches ? NEEDS_BRANCH : 0) | (view->memory ? NEEDS_MEMORY : 0);
	if (view->children || (view->graph.mode != GRAPH_NONE && !view->branches))
		view->needs |= NEEDS_STACK;
	for (struct column *column = view->order.v; column < view->order.v + view->order.n;
	     column++) {
		view->needs |= column->field->needs;
		if (!field_is_key(column->field))
			continue;
		column->slot = view->keys.n;
		columns_find(&view->shown, column->field)->slot = column->slot;
		view->keys.v[view->keys.n++] = *column;
		view->style.keyed_by_binary |= column->field->filter == FILTERED_DSO;
	}
}

int view_build(struct view *view, struct field_table *table, const struct events *events,
	       struct error *err)
{
	struct building build = { .view = view, .table = table, .events = events, .err = err };

	view->shown.n = 0;
	view->order.n = 0;
	view->keys.n = 0;
	view->style.keyed_by_binary = false;
	if (build_order(&build) || build_shown(&build))
		return -1;
	for (size_t i = 0; i < view->order.n; i++)
		add(&build, &view->shown, view->order.v[i].field, 0);
	for (size_t i = 0; i < view->shown.n; i++)
		add(&build, &view->order, view->shown.v[i].field, 0);
	if (build.overflowed)
		return fail(err, "a table can have %d columns at most", COLUMNS_MAX);
	list_keys(view);
	view->style.pads_unnamed =
		!view->widths && !view->separator && !(view->filters & FILTERED_DSO);
	return set_widths(view, err);
}

bool view_level(const struct view *view, const struct event *event, u32 depth,
		struct columns *columns)
{
	const struct column *previous = NULL;
	u32 at = 0;

	columns->n = 0;
	for (size_t i = 0; i < view->keys.n; i++) {
		const struct column *key = &view->keys.v[i];

		if (view->hierarchy && !field_applies(key->field, event))
			continue;
		at += view->hierarchy && previous && key->level != previous->level;
		if (at == depth)
			columns->v[columns->n++] = *key;
		previous = key;
	}
	return depth <= at;
}

void view_choose_keys(const struct view *view, struct tally_options *options)
{
	options->needs = view->needs;
	options->inlines = view->inlines;
	options->keep_outer = view->graph.callers_first;
	options->borrows_stacks = view->borrows_stacks;
	options->branch_history =
		view->branch_history || (view->graph.with_branches && !view->branches);
	options->key_count = view->keys.n;
	for (size_t i = 0; i < view->keys.n; i++)
		options->keys[i] = view->keys.v[i].field;
}

int view_set_percent_limit(struct view *view, const char *text, struct error *err)
{
	char *end;
	const float limit = strtof(text, &end);

	if (end == text || (*end && strcmp(end, "%") != 0) || !(limit >= 0))
		return fail(err, "'%s' is not a percentage", text);
	view->percent_limit = limit;
	view->graph.threshold = limit;
	return 0;
}

/* The index of the first of @choices that @word abbreviates, or -1. */
static int choose(const char *word, const char *const *choices)
{
	for (int i = 0; choices[i]; i++) {
		if (!strncasecmp(word, choices[i], strlen(word)))
			return i;
	}
	return -1;
}

static bool take_graph_word(struct graph_options *graph, const char *word)
{
	static const char *const modes[] = { "graph", "flat", "fractal", "folded", "none", NULL };
	static const char *const orders[] = { "caller", "callee", NULL };
	static const char *const keys[] = { "function", "address", "srcline", NULL };
	static const char *const values[] = { "percent", "period", "count", NULL };
	int mode = choose(word, modes), order = choose(word, orders);
	int key = choose(word, keys), value = choose(word, values);

	if (mode >= 0) {
		graph->mode = mode;
	} else if (order >= 0) {
		graph->callers_first = !order;
		graph->order_given = true;
	} else if (key >= 0) {
		graph->key = key;
	} else if (value >= 0) {
		graph->value = value;
	} else if (!strncasecmp(word, "branch", strlen(word))) {
		graph->with_branches = true;
	} else {
		return false;
	}
	return true;
}

static int take_graph_number(struct graph_options *graph, const char *word, int earlier,
			     struct error *err)
{
	char *end;
	double number = strtod(word, &end);

	if (*end || !(number >= 0 && number <= UINT32_MAX) || earlier == 2)
		return fail(
			err,
			"'%s' is not supported; give graph|fractal|flat|folded|none, a threshold, a limit, caller|callee, function|address|srcline, branch, percent|period|count",
			word);
	if (earlier)
		graph->limit = (unsigned long)number;
	else
		graph->threshold = number;
	return 0;
}

int graph_options_parse(struct graph_options *graph, const char *text, struct error *err)
{
	struct list words = {};
	int numbers = 0, ret = 0;

	if (graph->mode == GRAPH_NONE)
		graph->mode = GRAPH_ABSOLUTE;
	list_split(&words, text, LIST_OF_WORDS);
	vec_for_each(word, &words) {
		if (!ret && !take_graph_word(graph, word->text))
			ret = take_graph_number(graph, word->text, numbers++, err);
	}
	list_free(&words);
	return ret;
}
