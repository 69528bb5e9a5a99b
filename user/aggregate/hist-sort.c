// SPDX-License-Identifier: GPL-2.0
/* The order of rows. */
#include "aggregate/hist.h"

#include "base/radix.h"
#include "base/tree-sort.h"

#define RANK_BITS 21
#define RANKS	  3
#define FEW_ROWS  64

static int order_fully(const void *a, const void *b, void *context)
{
	const struct view *view = context;

	return subject_order_fully(&view->order, &(*(const struct entry *const *)a)->subject,
				   &(*(const struct entry *const *)b)->subject);
}

void rows_sort_by_subject(struct entry *parent, const struct view *view)
{
	sort_stable(parent->children.v, parent->children.n, sizeof(*parent->children.v),
		    order_fully, (void *)view);
}

struct sorting {
	const struct view *view;
	u32 members;
};

static int order_member(enum column_id id, const struct entry *a, const struct entry *b, u32 member)
{
	u64 left = entry_amount(entry_member(a, member), id),
	    right = entry_amount(entry_member(b, member), id);

	return compare(right, left);
}

static int order_amounts(const struct sorting *by, enum column_id id, const struct entry *a,
			 const struct entry *b)
{
	u32 asked = by->view->group ? by->view->group_sort_index : 0;
	u32 first = asked < by->members ? asked : 0;
	int order = order_member(id, a, b, first);

	/* A group that lacks the member asked for sorts by its leader alone. */
	for (u32 member = 1; !order && first == asked && member < by->members; member++)
		order = order_member(id, a, b, member);
	return order;
}

/* Of a thread's two rows with one total, one usually calls the other: keep the graph's order. */
static int order_with_children(const struct view *view, const struct entry *a,
			       const struct entry *b)
{
	int order = compare(b->with_children, a->with_children);

	if (order || view->graph.mode == GRAPH_NONE || a->subject.thread != b->subject.thread)
		return order;
	order = compare(a->longest_part, b->longest_part);
	return view->graph.callers_first ? -order : order;
}

static int order_rows(const void *left, const void *right, void *context)
{
	const struct entry *a = *(const struct entry *const *)left,
			   *b = *(const struct entry *const *)right;
	const struct sorting *by = context;
	const struct view *view = by->view;
	int order = 0;

	for (size_t i = 0; i < view->order.n && !order; i++) {
		enum column_id id = view->order.v[i].id;

		if (id == COLUMN_CHILDREN)
			order = view->children ? order_with_children(view, a, b) : 0;
		else if (column_is_key(id))
			order = subject_order(id, &a->subject, &b->subject);
		else
			order = order_amounts(by, id, a, b);
	}
	return order ?: subject_order_fully(&view->order, &a->subject, &b->subject);
}

/*
 * A large report has many rows of one or two samples, and comparing them where they lie costs a
 * cache miss each time. So the leading columns are boiled down to words that order as they do.
 */
struct digest {
	u64 words[3]; /* by enum digest_word */
	const char *names[RANKS];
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

static void digest_rows(struct digest *digests, const struct entry *parent,
			const struct sorting *by)
{
	const struct columns *order = &by->view->order;
	size_t count = parent->children.n, names = 0, ranked = 0;

	if (!order->n || column_is_key(order->v->id) || by->view->group_sort_index ||
	    (order->v->id == COLUMN_CHILDREN && !by->view->children))
		return;
	while (by->members == 1 && names + 1 < order->n && names < RANKS &&
	       column_is_name(order->v[names + 1].id))
		names++;
	for (size_t i = 0; i < count; i++) {
		const struct entry *row = entry_child(parent, i);
		const struct place *place = &row->subject.place;

		digests[i].words[BY_AMOUNT] = ~entry_amount(row, order->v->id);
		digests[i].words[BY_ADDRESS] = place->symbol ? 0 : place->addr ^ BIT_ULL(63);
		for (size_t k = 0; k < names; k++)
			digests[i].names[k] = subject_name(order->v[k + 1].id, &row->subject);
	}
	while (ranked < names && rank_names(digests, count, ranked))
		ranked++;
	/* Rows that agree in every name and have no symbol go by their addresses, as signed. */
	if (ranked + 1 == order->n && columns_find(order, COLUMN_SYMBOL))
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

void rows_sort(struct entry *parent, const struct view *view, u32 members)
{
	struct sorting by = { view, members };

	if (!parent->children.n)
		return;
	for (size_t i = 0; view->hierarchy && i < parent->children.n; i++)
		rows_sort(parent->children.v[i], view, members);
	/* Comparing rows only where they share a thread is not transitive. */
	if (view->children && view->graph.mode != GRAPH_NONE) {
		rows_sort_by_subject(parent, view);
		sort_by_tree((void **)parent->children.v, parent->children.n, order_rows, &by);
	} else if (parent->children.n <= FEW_ROWS) {
		qsort_r(parent->children.v, parent->children.n, sizeof(*parent->children.v),
			order_rows, &by);
	} else {
		sort_by_digest(parent, &by);
	}
}
