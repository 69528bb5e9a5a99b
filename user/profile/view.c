// SPDX-License-Identifier: GPL-2.0
#include "profile/view.h"

#include <strings.h>

#include "aggregate/tally.h"

#define PERCENT_WIDTH 8
#define NUMBER_WIDTH  12

const struct column_kind column_kinds[COLUMN_COUNT] = {
	[COLUMN_PID] = { "pid", "    Pid:Command", TALLY_THREAD, 0 },
	[COLUMN_COMM] = { "comm", "Command", TALLY_COMM, 0 },
	[COLUMN_DSO] = { "dso", "Shared Object", 0, 0 },
	[COLUMN_SYMBOL] = { "symbol", "Symbol", 0, 0 },
	[COLUMN_PARENT] = { "parent", "Parent symbol", TALLY_STACK, 0 },
	[COLUMN_CPU] = { "cpu", "CPU", TALLY_CPU, 0 },
	[COLUMN_SRCLINE] = { "srcline", "Source:Line", 0, 0 },
	[COLUMN_SRCFILE] = { "srcfile", "Source File", 0, 0 },
	[COLUMN_TRACE] = { "trace", "Trace output", TALLY_TRACE, 0 },
	[COLUMN_TIME] = { "time", "Time", TALLY_TIME, 0 },
	[COLUMN_IPC_NULL] = { "ipc_null", "IPC   [IPC Coverage]", 0, 0 },
	[COLUMN_DSO_FROM] = { "dso_from", "Source Shared Object", TALLY_BRANCH, 0 },
	[COLUMN_DSO_TO] = { "dso_to", "Target Shared Object", TALLY_BRANCH, 0 },
	[COLUMN_SYMBOL_FROM] = { "symbol_from", "Source Symbol", TALLY_BRANCH, 0 },
	[COLUMN_SYMBOL_TO] = { "symbol_to", "Target Symbol", TALLY_BRANCH, 0 },
	[COLUMN_MISPREDICT] = { "mispredict", "Branch Mispredicted", TALLY_BRANCH, 0 },
	[COLUMN_IN_TX] = { "in_tx", "Branch in transaction", TALLY_BRANCH, 0 },
	[COLUMN_ABORT] = { "abort", "Transaction abort", TALLY_BRANCH, 0 },
	[COLUMN_CYCLES] = { "cycles", "Basic Block Cycles", TALLY_BRANCH, 0 },
	[COLUMN_SRCLINE_FROM] = { "srcline_from", "From Source:Line", TALLY_BRANCH, 0 },
	[COLUMN_SRCLINE_TO] = { "srcline_to", "To Source:Line", TALLY_BRANCH, 0 },
	[COLUMN_IPC] = { "ipc_lbr", "IPC   [IPC Coverage]", TALLY_BRANCH, 0 },
	[COLUMN_STATE] = { "state", "State", TALLY_CAUSE, 0 },
	[COLUMN_PREEMPTOR] = { "preemptor", "Preempted by", TALLY_CAUSE, 0 },
	[COLUMN_OVERHEAD] = { "overhead", "Overhead", 0, PERCENT_WIDTH },
	[COLUMN_SYS] = { "overhead_sys", "sys", 0, PERCENT_WIDTH },
	[COLUMN_USER] = { "overhead_us", "usr", 0, PERCENT_WIDTH },
	[COLUMN_CHILDREN] = { "overhead_children", "Children", 0, PERCENT_WIDTH },
	[COLUMN_SAMPLES] = { "sample", "Samples", 0, NUMBER_WIDTH },
	[COLUMN_PERIOD] = { "period", "Period", 0, NUMBER_WIDTH },
};

struct column *columns_find(const struct columns *columns, enum column_id id)
{
	for (size_t i = 0; i < columns->n; i++) {
		if (columns->v[i].id == id)
			return (struct column *)&columns->v[i];
	}
	return NULL;
}

static void add(struct columns *columns, enum column_id id, int level)
{
	if (!columns_find(columns, id))
		columns->v[columns->n++] = (struct column){ .id = id, .level = level };
}

/* A name may be abbreviated. Then --sort tries keys first, and --fields amounts. */
static int add_named(struct view *view, struct columns *columns, const char *name, size_t len,
		     int level, struct error *err)
{
	bool is_sort = columns == &view->order;

	for (int i = 0; i < COLUMN_COUNT; i++) {
		enum column_id id = (i + (is_sort ? 0 : COLUMN_OVERHEAD)) % COLUMN_COUNT;

		if (strncasecmp(name, column_kinds[id].name, len))
			continue;
		if ((column_kinds[id].needs & TALLY_BRANCH) && !view->branches)
			return fail(err, "the key %s needs a recording with branch stacks",
				    column_kinds[id].name);
		if (view->keys_only && !column_is_key(id))
			continue;
		add(columns, id, level);
		return 0;
	}
	error_set(err, "%s: '%.*s' is not supported; the keys are", is_sort ? "--sort" : "--fields",
		  (int)len, name);
	for (int id = 0; id < COLUMN_COUNT; id++) {
		if (id != COLUMN_IPC && id != COLUMN_IPC_NULL &&
		    (!view->keys_only || column_is_key(id)))
			error_append(err, " %s", column_kinds[id].name);
	}
	return -1;
}

/* Each key is a level of a hierarchy, except that keys in braces share one. */
static int add_list(struct view *view, struct columns *columns, const char *list, int *level,
		    struct error *err)
{
	bool in_braces = false;

	while (*list) {
		size_t len = strcspn(list, "{}, ");

		if (len &&
		    add_named(view, columns, list, len, columns == &view->order ? *level : 0, err))
			return -1;
		list += len;
		*level += !in_braces;
		if (*list == '{' || *list == '}')
			in_braces = *list == '{';
		list += !!*list;
	}
	return 0;
}

static bool replaces_default(const char *list)
{
	return list && list[0] != '+';
}

static int build_order(struct view *view, struct error *err)
{
	const char *given = view->sort ? view->sort + (view->sort[0] == '+') : "";
	bool own_amounts = replaces_default(view->fields) || view->keys_only;
	int level = 0;

	if (view->sort && !*given)
		return fail(err, "--sort needs at least one key");
	if (!own_amounts && view->children && !strstr(given, "overhead_children"))
		add(&view->order, COLUMN_CHILDREN, 0);
	if (!own_amounts && !strstr(given, "overhead"))
		add(&view->order, COLUMN_OVERHEAD, level++);
	if (view->sort ? !replaces_default(view->sort) : !replaces_default(view->fields)) {
		if (add_list(view, &view->order, view->default_sort, &level, err))
			return -1;
	}
	if (add_list(view, &view->order, given, &level, err))
		return -1;
	/* perf adds this column whenever the word is spelled out. */
	if (strstr(given, "symbol") && !view->keys_only)
		add(&view->order, view->branches ? COLUMN_IPC : COLUMN_IPC_NULL, level++);
	if (view->parent)
		add(&view->order, COLUMN_PARENT, level);
	view->starts_with_symbol = !view->fields && view->sort && starts_with(view->sort, "sym");
	return 0;
}

static int build_shown(struct view *view, struct error *err)
{
	const struct {
		enum column_id id;
		bool wanted;
	} usual[] = {
		{ COLUMN_CHILDREN, view->children },	{ COLUMN_OVERHEAD, true },
		{ COLUMN_SYS, view->show_modes },	{ COLUMN_USER, view->show_modes },
		{ COLUMN_SAMPLES, view->show_samples }, { COLUMN_PERIOD, view->show_period },
	};
	const char *given = view->fields ? view->fields + (view->fields[0] == '+') : "";
	int level = 0;

	if (view->fields && !given[strspn(given, "{}, ")])
		return fail(err, "--fields needs at least one key");
	for (size_t i = 0; i < ARRAY_SIZE(usual); i++) {
		if (usual[i].wanted && !replaces_default(view->fields) && !view->keys_only)
			add(&view->shown, usual[i].id, 0);
	}
	return add_list(view, &view->shown, given, &level, err);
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

int view_build(struct view *view, struct error *err)
{
	if (build_order(view, err) || build_shown(view, err))
		return -1;
	for (size_t i = 0; i < view->order.n; i++)
		add(&view->shown, view->order.v[i].id, 0);
	for (size_t i = 0; i < view->shown.n; i++)
		add(&view->order, view->shown.v[i].id, 0);
	return set_widths(view, err);
}

unsigned int view_needs(const struct view *view)
{
	unsigned int needs = view->branches ? TALLY_BRANCH : 0;

	for (size_t i = 0; i < view->order.n; i++)
		needs |= column_kinds[view->order.v[i].id].needs;
	if (view->children || (view->graph.mode != GRAPH_NONE && !view->branches))
		needs |= TALLY_STACK;
	if (!columns_find(&view->order, COLUMN_SRCLINE) &&
	    !columns_find(&view->order, COLUMN_SRCFILE))
		needs |= TALLY_FUNCTION;
	return needs;
}

/* The index of the first of @choices that @word abbreviates, or -1. */
static int choose(const char *word, size_t len, const char *const *choices)
{
	for (int i = 0; choices[i]; i++) {
		if (!strncmp(word, choices[i], len))
			return i;
	}
	return -1;
}

static bool take_graph_word(struct graph_options *graph, const char *word, size_t len)
{
	static const char *const modes[] = { "graph", "flat", "fractal", "folded", "none", NULL };
	static const char *const orders[] = { "caller", "callee", NULL };
	static const char *const keys[] = { "function", "address", "srcline", NULL };
	static const char *const values[] = { "percent", "period", "count", NULL };
	int mode = choose(word, len, modes), order = choose(word, len, orders);
	int key = choose(word, len, keys), value = choose(word, len, values);

	if (mode >= 0) {
		graph->mode = mode;
	} else if (order >= 0) {
		graph->callers_first = !order;
		graph->order_given = true;
	} else if (key >= 0) {
		graph->key = key;
	} else if (value >= 0) {
		graph->value = value;
	} else {
		return false;
	}
	return true;
}

int graph_options_parse(struct graph_options *graph, const char *text, struct error *err)
{
	int numbers = 0;

	if (graph->mode == GRAPH_NONE)
		graph->mode = GRAPH_ABSOLUTE;
	for (size_t len; (len = strcspn(text += strspn(text, ","), ",")); text += len) {
		char *end;
		double number;

		if (take_graph_word(graph, text, len))
			continue;
		number = strtod(text, &end);
		if (end != text + len || !(number >= 0 && number <= UINT32_MAX) || numbers == 2)
			return fail(
				err,
				"'%.*s' is not supported; give graph|fractal|flat|folded|none, a threshold, a limit, caller|callee, function|address|srcline, percent|period|count",
				(int)len, text);
		if (numbers++)
			graph->limit = (unsigned long)number;
		else
			graph->threshold = number;
	}
	return 0;
}
