// SPDX-License-Identifier: GPL-2.0
/* The order of rows. */
#include "profile/hist.h"

#include "base/tree-sort.h"

#define RANK_BITS 21
#define RANKS	  3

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
	u64 amount, ranks, address;
	struct entry *entry;
};

static int order_digests(const void *left, const void *right, void *context)
{
	const struct digest *a = left, *b = right;

	return compare(b->amount, a->amount)	       ?:
		       compare(a->ranks, b->ranks)     ?:
		       compare(a->address, b->address) ?:
							 order_rows(&a->entry, &b->entry, context);
}

static int order_strings(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Appends the rank of each row's name in a column to its ->ranks. False if they do not fit. */
static bool rank_names(struct digest *digests, size_t count, enum column_id id)
{
	const u64 nameless = BIT_ULL(RANK_BITS) - 1;
	VEC(const char *) names = {};
	struct table ranks = {};
	bool fits;

	for (size_t i = 0; i < count; i++) {
		const char *name = subject_name(id, &digests[i].entry->subject);

		digests[i].address = (uintptr_t)name;
		if (name && !table_put(&ranks, (uintptr_t)name, (void *)name))
			vec_push(&names, name);
	}
	vec_sort(&names, order_strings);
	/* Each name now leads to the first of those that are spelled alike. */
	for (size_t i = 0, first = 0; i < names.n; i++) {
		first = strcmp(names.v[i], names.v[first]) ? i : first;
		table_put(&ranks, (uintptr_t)names.v[i], &names.v[first]);
	}
	fits = names.n < nameless;
	for (size_t i = 0; i < count; i++) {
		const char **first = table_get(&ranks, digests[i].address);

		if (fits)
			digests[i].ranks = digests[i].ranks << RANK_BITS |
					   (first ? (u64)(first - names.v) : nameless);
		digests[i].address = 0;
	}
	vec_free(&names);
	table_free(&ranks);
	return fits;
}

static void digest_rows(struct digest *digests, size_t count, const struct sorting *by)
{
	const struct columns *order = &by->view->order;
	size_t next = 1;

	if (!order->n || column_is_key(order->v->id) || by->view->group_sort_index ||
	    (order->v->id == COLUMN_CHILDREN && !by->view->children))
		return;
	for (size_t i = 0; i < count; i++)
		digests[i].amount = entry_amount(digests[i].entry, order->v->id);
	while (by->members == 1 && next < order->n && next <= RANKS &&
	       column_is_name(order->v[next].id) && rank_names(digests, count, order->v[next].id))
		next++;
	if (next < order->n || !columns_find(order, COLUMN_SYMBOL))
		return;
	/* Rows that agree in every name and have no symbol go by their addresses, as signed. */
	for (size_t i = 0; i < count; i++) {
		const struct place *place = &digests[i].entry->subject.place;

		digests[i].address = place->symbol ? 0 : place->addr ^ BIT_ULL(63);
	}
}

static void sort_by_digest(struct entry *parent, struct sorting *by)
{
	size_t count = parent->children.n;
	struct digest *digests = xcalloc(count, sizeof(*digests));

	for (size_t i = 0; i < count; i++)
		digests[i].entry = parent->children.v[i];
	digest_rows(digests, count, by);
	qsort_r(digests, count, sizeof(*digests), order_digests, by);
	for (size_t i = 0; i < count; i++)
		parent->children.v[i] = digests[i].entry;
	free(digests);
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
	} else {
		sort_by_digest(parent, &by);
	}
}
