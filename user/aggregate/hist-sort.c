// SPDX-License-Identifier: GPL-2.0
/* The order of rows. */
#include "aggregate/hist.h"

#include "aggregate/tree-sort.h"
#include "base/parallel.h"
#include "base/radix.h"

#define RANK_BITS 21
#define NAMES	  3
#define FEW_ROWS  64

static int compare_keys_fully(const struct view *view, const struct entry *a, const struct entry *b)
{
	int order = 0;

	for (size_t i = 0; i < view->keys.n && !order; i++)
		order = cell_compare_fully(entry_cell(a, &view->keys.v[i]),
					   entry_cell(b, &view->keys.v[i]));
	return order;
}

static int order_by_keys(const void *a, const void *b, void *view)
{
	return compare_keys_fully(view, *(const struct entry *const *)a,
				  *(const struct entry *const *)b);
}

void rows_sort_by_keys(struct entry *parent, const struct profile *profile)
{
	sort_in_parallel(profile->pool, (void **)parent->children.v, parent->children.n,
			 order_by_keys, (void *)profile->view);
}

struct sorting {
	const struct view *view;
	u32 members;
	bool ignores_paths; /* so that the order is transitive */
};

static int order_member(const struct field *field, const struct entry *a, const struct entry *b,
			u32 member)
{
	return compare(field_amount(field, entry_member(b, member)),
		       field_amount(field, entry_member(a, member)));
}

/* By each member after the leader in turn, of those that have either row. */
static int order_paired(const struct field *field, const struct entry *a, const struct entry *b)
{
	int order = 0;

	for (size_t i = 0, k = 0; !order && (i < a->paired.n || k < b->paired.n);) {
		u32 left = i < a->paired.n ? a->paired.v[i].member : UINT32_MAX;
		u32 right = k < b->paired.n ? b->paired.v[k].member : UINT32_MAX;
		u64 x = left <= right ? field_amount(field, &a->paired.v[i++].amounts) : 0;
		u64 y = right <= left ? field_amount(field, &b->paired.v[k++].amounts) : 0;

		order = compare(y, x);
	}
	return order;
}

static int order_amounts(const struct sorting *by, const struct field *field, const struct entry *a,
			 const struct entry *b)
{
	u32 asked = by->view->group ? by->view->group_sort_index : 0;

	/* A group that lacks the member asked for sorts by its leader alone. */
	if (asked >= by->members)
		return order_member(field, a, b, 0);
	return order_member(field, a, b, asked) ?: order_paired(field, a, b);
}

static bool shows_totals_with_graphs(const struct view *view)
{
	return view->children && view->graph.mode != GRAPH_NONE;
}

/*
 * A thread's rows with one total mostly lie on one call path, and are listed as the graphs run: the
 * further a row's graph reaches, the nearer it is to the start. Callee order lists them backwards.
 */
static s64 place_on_path(const struct view *view, const struct entry *row)
{
	return view->graph.callers_first ? -(s64)row->longest_part : row->longest_part;
}

static int order_column(const struct sorting *by, const struct column *column,
			const struct entry *a, const struct entry *b)
{
	const struct view *view = by->view;
	bool on_one_path = !by->ignores_paths && shows_totals_with_graphs(view) &&
			   a->hit.thread == b->hit.thread;

	if (field_is_key(column->field))
		return cell_compare(entry_cell(a, column), entry_cell(b, column));
	if (column->field != &amount_fields[AMOUNT_CHILDREN])
		return order_amounts(by, column->field, a, b);
	if (!view->children)
		return 0;
	if (a->amounts.with_children == b->amounts.with_children && on_one_path)
		return compare(place_on_path(view, a), place_on_path(view, b));
	return order_member(column->field, a, b, 0);
}

static int order_rows(const void *left, const void *right, void *context)
{
	const struct entry *a = *(const struct entry *const *)left,
			   *b = *(const struct entry *const *)right;
	const struct sorting *by = context;
	int order = 0;

	for (size_t i = 0; i < by->view->order.n && !order; i++)
		order = order_column(by, &by->view->order.v[i], a, b);
	return order ?: compare_keys_fully(by->view, a, b);
}

/*
 * A large report has many rows of one or two samples, and comparing them where they lie costs a
 * cache miss each time. So the leading columns are boiled down to words that order as they do.
 */
struct digest {
	u64 words[3]; /* by enum digest_word */
	const char *names[NAMES];
};

enum digest_word {
	BY_AMOUNT,
	BY_RANKS,
	BY_ADDRESS
};

static int order_strings(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Appends the rank of each row's name in a column to its ranks. False if they do not fit. */
static bool rank_names(struct digest *digests, size_t count, size_t column)
{
	VEC(const char *) names = {};
	struct table ranks = {};
	bool fits;

	for (size_t i = 0; i < count; i++) {
		const char *name = digests[i].names[column];

		if (name && !table_get(&ranks, (uintptr_t)name)) {
			table_put(&ranks, (uintptr_t)name, (void *)name);
			vec_push(&names, name);
		}
	}
	vec_sort(&names, order_strings);
	/* Each name now leads to the first of those that are spelled alike. */
	for (size_t i = 0, first = 0; i < names.n; i++) {
		first = strcmp(names.v[i], names.v[first]) ? i : first;
		table_put(&ranks, (uintptr_t)names.v[i], &names.v[first]);
	}
	fits = names.n < BIT_ULL(RANK_BITS);
	for (size_t i = 0; fits && i < count; i++) {
		const char **first = table_get(&ranks, (uintptr_t)digests[i].names[column]);
		u64 *word = &digests[i].words[BY_RANKS];

		*word = *word << RANK_BITS | (first ? (u64)(first - names.v) : names.n);
	}
	vec_free(&names);
	table_free(&ranks);
	return fits;
}

static bool sorts_as_name(const struct field *field)
{
	return field->kind == FIELD_NAME && !field->order && !field->descending;
}

static void digest_rows(struct digest *digests, const struct entry *parent,
			const struct sorting *by)
{
	const struct columns *order = &by->view->order;
	size_t count = parent->children.n, names = 0, ranked = 0;
	bool is_total = order->n && order->v->field == &amount_fields[AMOUNT_CHILDREN];

	if (!order->n || field_is_key(order->v->field) || by->view->group_sort_index ||
	    (is_total && !by->view->children))
		return;
	while (by->members == 1 && !is_total && names + 1 < order->n && names < NAMES &&
	       sorts_as_name(order->v[names + 1].field))
		names++;
	for (size_t i = 0; i < count; i++) {
		const struct entry *row = entry_child(parent, i);

		digests[i].words[BY_AMOUNT] = ~field_amount(order->v->field, &row->amounts);
		digests[i].words[BY_ADDRESS] =
			row->hit.frame.symbol ? 0 : row->hit.address ^ BIT_ULL(63);
		for (size_t k = 0; k < names; k++)
			digests[i].names[k] = row->values[order->v[k + 1].slot].name;
	}
	while (ranked < names && rank_names(digests, count, ranked))
		ranked++;
	/* Rows that agree in every name and have no symbol go by their addresses, as signed. */
	if (ranked + 1 == order->n && columns_find(order, field_named("symbol")))
		return;
	for (size_t i = 0; i < count; i++)
		digests[i].words[BY_ADDRESS] = 0;
}

static void sort_by_digest(struct entry *parent, struct sorting *by)
{
	size_t count = parent->children.n, first = 0;
	struct entry **rows = parent->children.v, **old = xmemdup(rows, count * sizeof(*rows));
	struct digest *digests = xcalloc(count, sizeof(*digests));
	struct keyed *order = xcalloc(count, sizeof(*order));

	digest_rows(digests, parent, by);
	for (size_t i = 0; i < count; i++)
		order[i].index = i;
	for (int word = BY_ADDRESS; word >= BY_AMOUNT; word--) {
		for (size_t i = 0; i < count; i++)
			order[i].key = digests[order[i].index].words[word];
		sort_by_key(order, count);
	}
	for (size_t i = 0; i < count; i++) {
		const u64 *words = digests[order[i].index].words;

		rows[i] = old[order[i].index];
		if (i + 1 < count &&
		    !memcmp(words, digests[order[i + 1].index].words, sizeof(digests->words)))
			continue;
		if (first < i)
			qsort_r(rows + first, i + 1 - first, sizeof(*rows), order_rows, by);
		first = i + 1;
	}
	free(order);
	free(digests);
	free(old);
}

/* All that order_rows() needs of a row when the totals come first. */
struct placed_row {
	u64 total;
	const struct thread *thread;
	s64 place;
	struct entry *row;
};

/* They lie in the order that holds apart from their places on a path. */
static int order_placed(const void *left, const void *right, void *context __maybe_unused)
{
	const struct placed_row *a = *(const struct placed_row *const *)left,
				*b = *(const struct placed_row *const *)right;

	if (a->total == b->total && a->thread == b->thread && a->place != b->place)
		return compare(a->place, b->place);
	return compare(a, b);
}

static int order_placed_by_keys(const void *a, const void *b, void *view)
{
	return compare_keys_fully(view, (*(const struct placed_row *const *)a)->row,
				  (*(const struct placed_row *const *)b)->row);
}

/* Only one thread can grow the tree, so all the others first make its comparisons cheap. */
static void sort_by_totals(struct entry *parent, const struct profile *profile, struct sorting *by)
{
	const size_t count = parent->children.n;
	struct placed_row *placed = xcalloc(count, sizeof(*placed));
	void **order = xcalloc(count, sizeof(*order));

	by->ignores_paths = true;
	sort_in_parallel(profile->pool, (void **)parent->children.v, count, order_rows, by);
	for (size_t i = 0; i < count; i++) {
		struct entry *row = parent->children.v[i];

		placed[i] = (struct placed_row){ row->amounts.with_children, row->hit.thread,
						 place_on_path(by->view, row), row };
		order[i] = &placed[i];
	}
	sort_in_parallel(profile->pool, order, count, order_placed_by_keys, (void *)by->view);
	sort_by_tree(order, count, order_placed, NULL);
	for (size_t i = 0; i < count; i++)
		parent->children.v[i] = ((struct placed_row *)order[i])->row;
	free(order);
	free(placed);
}

void rows_sort(struct entry *parent, const struct profile *profile, u32 members)
{
	const struct view *view = profile->view;
	struct sorting by = { .view = view, .members = members };

	if (!parent->children.n)
		return;
	for (size_t i = 0; view->hierarchy && i < parent->children.n; i++)
		rows_sort(parent->children.v[i], profile, members);
	if (shows_totals_with_graphs(view) && view->order.n &&
	    view->order.v->field == &amount_fields[AMOUNT_CHILDREN]) {
		sort_by_totals(parent, profile, &by);
	} else if (shows_totals_with_graphs(view)) {
		rows_sort_by_keys(parent, profile);
		sort_by_tree((void **)parent->children.v, parent->children.n, order_rows, &by);
	} else if (parent->children.n <= FEW_ROWS) {
		qsort_r(parent->children.v, parent->children.n, sizeof(*parent->children.v),
			order_rows, &by);
	} else {
		sort_by_digest(parent, &by);
	}
}
