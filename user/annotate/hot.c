// SPDX-License-Identifier: GPL-2.0
#include "annotate/hot.h"

struct hot_function *hot_code_function(struct hot_code *hot, struct symbols *symbols,
				       const struct frame *frame)
{
	struct hot_function *function = table_get(&hot->by_symbol, (uintptr_t)frame->symbol);

	if (function)
		return function;
	function = xcalloc(1, sizeof(*function));
	/* Another symbol may lie over its start. */
	function->frame = describe(symbols, &frame->at, 0);
	function->frame.at.ip -= frame_symbol_offset(frame);
	function->frame.at.offset = frame->symbol->start;
	table_put(&hot->by_symbol, (uintptr_t)frame->symbol, function);
	vec_push(&hot->functions, function);
	return function;
}

static void count_in_binary(struct hot_code *hot, const struct frame *frame, u64 count)
{
	const uintptr_t key = (uintptr_t)frame->at.dso;
	const u32 id = intern(&hot->dsos, &key, sizeof(key));

	if (id == hot->binaries.n)
		vec_add(&hot->binaries)->dso = frame->at.dso;
	hot->binaries.v[id].all += count;
	hot->binaries.v[id].unnamed += frame->symbol ? 0 : count;
}

void hot_code_add(struct hot_code *hot, const struct tally *tally, const struct tally_row *row)
{
	const struct spot spot = { row->offset, row->key.event, { row->period, row->count } };
	struct symbols *symbols = tally->stream->symbols;
	const struct location at = tally_location(row);
	struct hot_function *function;
	struct frame frame;

	if (tally_filtered(tally, row) & FILTERED_ANYHOW)
		return;
	vec_extend(&hot->totals, spot.event + 1);
	totals_add(&hot->totals.v[spot.event], spot.amount);
	frame = describe(symbols, &at, 0);
	count_in_binary(hot, &frame, row->count);
	if (!frame.symbol)
		return;
	function = hot_code_function(hot, symbols, &frame);
	vec_push(&function->spots, spot);
}

static int by_offset(const void *a, const void *b)
{
	return compare(((const struct spot *)a)->offset, ((const struct spot *)b)->offset);
}

void hot_code_sort(struct hot_code *hot)
{
	vec_for_each(function, &hot->functions)
		vec_sort(&(*function)->spots, by_offset);
}

void hot_code_free(struct hot_code *hot)
{
	vec_for_each(function, &hot->functions) {
		vec_free(&(*function)->spots);
		free(*function);
	}
	vec_free(&hot->functions);
	table_free(&hot->by_symbol);
	vec_free(&hot->totals);
	vec_free(&hot->binaries);
	interner_free(&hot->dsos);
}

void event_columns_add(struct event_columns *columns, struct event *event)
{
	vec_push(&columns->events, event);
	table_put(&columns->by_index, event->index, (void *)columns->events.n);
}

void event_columns_free(struct event_columns *columns)
{
	vec_free(&columns->events);
	table_free(&columns->by_index);
}

void scale_add(const struct scale *scale, struct totals **amounts, const struct spot *spot,
	       struct arena *arena)
{
	const size_t number = (size_t)table_get(&scale->columns->by_index, spot->event);

	if (!number)
		return;
	*amounts = *amounts ?: arena_alloc(arena, scale_columns(scale) * sizeof(**amounts));
	totals_add(&(*amounts)[number - 1], spot->amount);
}

static struct totals *global_totals(const struct hot_code *hot, const struct event_columns *columns,
				    struct arena *arena)
{
	struct totals *totals = arena_alloc(arena, columns->events.n * sizeof(*totals));

	for (size_t i = 0; i < columns->events.n; i++) {
		if (columns->events.v[i]->index < hot->totals.n)
			totals[i] = hot->totals.v[columns->events.v[i]->index];
	}
	return totals;
}

static struct scale local_scale(const struct hot_function *function, struct scale scale,
				struct arena *arena)
{
	vec_for_each(spot, &function->spots)
		scale_add(&scale, &scale.local, spot, arena);
	return scale;
}

struct scale scale_of(const struct hot_code *hot, const struct hot_function *function,
		      const struct event_columns *columns, struct arena *arena)
{
	const struct scale empty = { columns,
				     arena_alloc(arena, columns->events.n * sizeof(struct totals)),
				     global_totals(hot, columns, arena) };

	return local_scale(function, empty, arena);
}

double scale_percent(const struct scale *scale, const struct totals *amounts, size_t column,
		     struct percent_type type)
{
	const struct totals *all = &(type.global ? scale->global : scale->local)[column];
	const u64 whole = type.by_hits ? all->count : all->period;

	if (!amounts || !whole)
		return 0;
	return 100.0 * (type.by_hits ? amounts[column].count : amounts[column].period) / whole;
}

double scale_peak(const struct scale *scale, const struct totals *amounts, struct percent_type type)
{
	double peak = 0;

	for (size_t i = 0; amounts && i < scale_columns(scale); i++)
		peak = max(peak, scale_percent(scale, amounts, i, type));
	return peak;
}

static int by_heat(const void *left, const void *right, void *context __maybe_unused)
{
	const struct ranked_function *a = left, *b = right;
	const struct frame *x = &a->function->frame, *y = &b->function->frame;
	int order = 0;

	for (size_t i = 0; i < scale_columns(&a->scale) && !order; i++)
		order = compare(b->scale.local[i].period, a->scale.local[i].period);
	order = order ?: strcmp(x->at.dso->short_name, y->at.dso->short_name);
	return order ?: strcmp(x->name, y->name);
}

void hot_code_rank(const struct hot_code *hot, const struct event_columns *columns,
		   struct ranking *ranking, struct arena *arena)
{
	const struct scale empty = { columns, NULL, global_totals(hot, columns, arena) };

	vec_for_each(function, &hot->functions) {
		const struct scale scale = local_scale(*function, empty, arena);

		if (scale.local)
			vec_push(ranking, ((struct ranked_function){ *function, scale }));
	}
	sort_stable(ranking->v, ranking->n, sizeof(*ranking->v), by_heat, NULL);
}
