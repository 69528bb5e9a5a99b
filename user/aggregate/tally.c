// SPDX-License-Identifier: GPL-2.0
#include "aggregate/tally.h"

#include "aggregate/functions.h"
#include "base/radix.h"
#include "fields/table.h"
#include "symbols/history.h"

#define BRANCHES_MAX (UINT16_MAX / sizeof(struct perf_branch_entry)) /* in one record */

/*
 * One thread's part. Few rows have no stack, and they are hit again and again, so it counts those
 * by itself until the tally settles. Rows with stacks are many, and go to the shards at once.
 */
struct tally_lane {
	struct tally *tally;
	struct stack_walker walker;
	struct function_cache functions;
	struct row_table table;
	struct row_queue queue;
	size_t count;
	struct tally_row batch[LOOKUP_BATCH]; /* for that table */
};

static void *open_lane(void *context)
{
	struct tally_lane *lane = xcalloc(1, sizeof(*lane));

	lane->tally = context;
	lane->walker.stacks = &lane->tally->stacks;
	vec_push(&lane->tally->lanes, lane);
	return lane;
}

static void lane_free(struct tally_lane *lane)
{
	stack_walker_free(&lane->walker);
	function_cache_free(&lane->functions);
	row_table_free(&lane->table);
	row_queue_free(&lane->queue);
	free(lane);
}

static void join_functions(struct function_cache *cache, struct tally_row *rows, size_t count)
{
	struct function_set *sets[LOOKUP_BATCH];

	for (size_t i = 0; i < count; i++) {
		sets[i] = function_set_of(cache, rows[i].key.dso, rows[i].offset);
		__builtin_prefetch(sets[i]);
	}
	for (size_t i = 0; i < count; i++) {
		struct tally_key *key = &rows[i].key;

		if (likely(key->dso))
			key->offset = function_offset(cache, sets[i], key->dso, key->offset);
	}
}

static void count_batch(struct tally_lane *lane)
{
	/* A branch tells the addresses apart anyway. */
	if (lane->count && !(lane->tally->options.needs & (NEEDS_OFFSET | NEEDS_BRANCH))) {
		if (unlikely(!lane->functions.sets))
			function_cache_init(&lane->functions, lane->tally->stream->symbols, false);
		join_functions(&lane->functions, lane->batch, lane->count);
	}
	row_table_count(&lane->table, lane->batch, lane->count);
	lane->count = 0;
}

/* The place for the next row without a stack. */
static inline struct tally_row *next_row(struct tally_lane *lane)
{
	if (unlikely(lane->count == LOOKUP_BATCH))
		count_batch(lane);
	return &lane->batch[lane->count++];
}

static void queue_row(struct tally_lane *lane, const struct tally_row *row,
		      const struct stack *stack)
{
	if (row_queue_add(&lane->queue, row, stack))
		row_queue_flush(&lane->queue, &lane->tally->shards, &lane->tally->stacks);
}

static inline u64 extract(struct tally *tally, size_t index, const struct sample *sample)
{
	const struct field *field = tally->sampled[index];

	return field->of_sample(tally->extractor, field, sample).word;
}

static u32 number_words(struct tally *tally, const struct sample *sample)
{
	u64 words[ARRAY_SIZE(tally->sampled)];

	for (size_t i = 1; i < tally->sampled_count; i++)
		words[i - 1] = extract(tally, i, sample);
	return intern_shared(&tally->words, words, (tally->sampled_count - 1) * sizeof(*words))->id;
}

/* All but the stack. */
static __always_inline void fill_row(struct tally *tally, const struct sample *sample,
				     struct tally_row *row)
{
	struct location at = locate_sample(sample);

	symbols_prefetch(tally->stream->symbols, at.dso);
	row->key.offset = at.offset;
	row->key.dso = at.dso;
	row->key.stack = NO_STACK;
	row->key.event = sample->record->event->index;
	row->key.cpumode = at.cpumode;
	row->key.verdict = sample->verdict;
	row->key.chain_end = CHAIN_AS_RECORDED;
	row->period = sample->record->period;
	row->count = 1;
	row->number = sample->number;
	row->thread = sample->thread;
	row->ip = at.ip;
	row->offset = at.offset;
	if (unlikely(tally->options.needs & NEEDS_MEMORY))
		row->period = weights_of(sample->record).total ?: 1;
	row->key.word = tally->sampled_count ? extract(tally, 0, sample) : 0;
	row->key.words = tally->sampled_count > 1 ? number_words(tally, sample) : 0;
}

static bool borrow_stack(struct tally_lane *lane, const struct sample *sample, struct stack *stack)
{
	struct table *last_stacks = &lane->tally->last_stacks;
	struct text *last = table_get(last_stacks, (u32)sample->thread->tid);

	if (sample->record->tail.chain) {
		struct stack own = stacks_walk(&lane->walker, sample);

		last = last ?: xcalloc(1, sizeof(*last));
		table_put(last_stacks, (u32)sample->thread->tid, last);
		last->n = 0;
		text_put(last, own.locations, own.depth * sizeof(u32));
	}
	if (last)
		*stack = (struct stack){ (const void *)last->v, last->n / sizeof(u32) };
	return last;
}

static bool find_stack(struct tally_lane *lane, const struct sample *sample, struct stack *stack)
{
	const struct tally_options *options = &lane->tally->options;

	if (unlikely(options->branch_history))
		*stack = stacks_walk_history(&lane->walker, sample);
	else if (unlikely(options->borrows_stacks))
		return borrow_stack(lane, sample, stack);
	else if (sample->record->tail.chain)
		*stack = stacks_walk(&lane->walker, sample);
	else
		return false;
	return true;
}

static void add_branches(struct tally_lane *lane, const struct sample *sample)
{
	const struct sample_tail *tail = &sample->record->tail;
	struct tally_row row;

	fill_row(lane->tally, sample, &row);
	row.period = 1;
	for (u64 i = 0; i < tail->branch_count; i++) {
		const struct perf_branch_entry *entry = &tail->branches[i];
		const struct branch branch = {
			.from = locate_anywhere(sample, entry->from),
			.to = locate_anywhere(sample, entry->to),
			.cycles = entry->cycles,
			.type = entry->type,
			.new_type = entry->new_type,
			.mispredicted = entry->mispred,
			.predicted = entry->predicted,
			.in_transaction = entry->in_tx,
			.aborted = entry->abort,
		};

		row.key.branch = intern_shared(&lane->tally->branches, &branch, sizeof(branch))->id;
		row.number = sample->number * BRANCHES_MAX + i;
		*next_row(lane) = row;
	}
}

static size_t add_samples(void *context, const struct sample *samples, size_t count,
			  struct text *out __maybe_unused)
{
	struct tally_lane *lane = context;
	struct tally *tally = lane->tally;
	const unsigned int needs = tally->options.needs;

	for (const struct sample *sample = samples; sample < samples + count; sample++) {
		struct tally_row row;
		struct stack stack;

		if (unlikely(needs & NEEDS_BRANCH)) {
			add_branches(lane, sample);
		} else if ((needs & NEEDS_STACK) && find_stack(lane, sample, &stack)) {
			fill_row(tally, sample, &row);
			row.key.chain_end = lane->walker.chain.end;
			queue_row(lane, &row, &stack);
		} else {
			fill_row(tally, sample, next_row(lane));
		}
	}
	return count;
}

void tally_add(struct tally *tally, const struct sample *samples, size_t count)
{
	add_samples(tally->own, samples, count, NULL);
}

static void empty_lane(size_t index, void *context)
{
	struct tally *tally = context;
	struct tally_lane *lane = tally->lanes.v[index];

	count_batch(lane);
	for (size_t i = 0; i < lane->table.count; i++)
		queue_row(lane, row_table_at(&lane->table, i), NULL);
	row_queue_flush(&lane->queue, &tally->shards, &tally->stacks);
	row_table_free(&lane->table);
}

static void list_rows(struct tally *tally)
{
	struct keyed *order;
	size_t count = 0;

	for (size_t i = 0; i < STACK_SHARDS; i++)
		count += tally->shards.of[i].table.count;
	order = xreallocarray(NULL, count, sizeof(*order));
	count = 0;
	for (size_t i = 0; i < STACK_SHARDS; i++) {
		const struct row_table *table = &tally->shards.of[i].table;

		for (size_t k = 0; k < table->count; k++)
			order[count++] =
				(struct keyed){ row_table_at(table, k)->number, stack_id(i, k) };
	}
	sort_by_key(order, count);
	vec_reserve(&tally->rows, count);
	tally->rows.n = count;
	for (size_t i = 0; i < count; i++)
		tally->rows.v[i] =
			row_table_at(&tally->shards.of[order[i].index % STACK_SHARDS].table,
				     order[i].index / STACK_SHARDS);
	free(order);
}

void tally_catch_up(struct tally *tally)
{
	stream_settle(tally->stream);
	pool_for(tally->stream->pool, tally->lanes.n, empty_lane, tally);
	list_rows(tally);
}

void tally_settle(struct tally *tally)
{
	pool_for(tally->stream->pool, tally->lanes.n, empty_lane, tally);
	while (tally->lanes.n > 1)
		lane_free(tally->lanes.v[--tally->lanes.n]);
	list_rows(tally);
}

static bool take_samples(void *context, const struct sample *samples, size_t count)
{
	struct tally *tally = context;
	const struct consumer *watcher = tally->options.watcher;

	tally_add(tally, samples, count);
	return !watcher || !watcher->samples || watcher->samples(watcher->context, samples, count);
}

static bool take_record(void *context, const struct record *record)
{
	const struct consumer *watcher = ((struct tally *)context)->options.watcher;

	return !watcher || !watcher->before || watcher->before(watcher->context, record);
}

static size_t list_threads(const struct row_table *table, struct table *threads)
{
	for (size_t i = 0; i < table->count; i++) {
		struct tally_row *row = row_table_at(table, i);

		table_put(threads, (uintptr_t)row->thread, row);
	}
	return table->count;
}

/* A thread that has gone is needed only if it had the first sample of a row. */
static bool sweep_threads(void *context, const struct record *record __maybe_unused)
{
	struct tally *tally = context;
	struct machine *machine = &tally->stream->machine;
	struct table wanted = {};
	size_t rows = 0;

	if (likely(machine->replaced.n < tally->next_sweep + LINGERING_THREADS) ||
	    machine->exited != EXITED_SET_ASIDE)
		return true;
	stream_settle(tally->stream);
	vec_for_each(lane, &tally->lanes) {
		count_batch(*lane);
		row_queue_flush(&(*lane)->queue, &tally->shards, &tally->stacks);
		rows += list_threads(&(*lane)->table, &wanted);
	}
	for (const struct tally *owner = tally; owner; owner = owner->heir) {
		for (size_t i = 0; i < STACK_SHARDS; i++)
			rows += list_threads(&owner->shards.of[i].table, &wanted);
	}
	machine_sweep(machine, &wanted);
	table_free(&wanted);
	/* So that the sweeps take no longer than the exits between them. */
	tally->next_sweep = machine->replaced.n + rows / 4;
	return true;
}

static bool fits_lanes(void *context)
{
	const struct tally *tally = context;
	const struct consumer *watcher = tally->options.watcher;

	for (size_t i = 0; i < tally->sampled_count; i++) {
		if (!tally->sampled[i]->fits_lanes)
			return false;
	}
	return !tally->options.borrows_stacks && !(watcher && watcher->samples);
}

void tally_read(struct tally *tally)
{
	static const struct lane_ops lanes = { fits_lanes, open_lane, .samples = add_samples };
	const struct tally_options *options = &tally->options;
	unsigned int parts = PART_SYMBOLS;

	if (options->needs & NEEDS_STACK)
		parts = callchain_parts(&tally->stream->rec, options->inlines);
	symbols_expect(tally->stream->symbols,
		       parts | (needs_all(options->needs, NEEDS_LINE) ? PART_LINES : 0));
	stream_run(tally->stream, &(struct consumer){ .context = tally,
						      .samples = take_samples,
						      .before = take_record,
						      .after = sweep_threads,
						      .lanes = &lanes,
						      .drops = FILTERED_UNSEEN });
	tally_settle(tally);
}

static u64 sampled_word(const struct tally *tally, const struct tally_row *row, size_t place)
{
	return place ? ((const u64 *)tally->words.items.v[row->key.words].key)[place - 1] :
		       row->key.word;
}

struct weights tally_weights(const struct tally *tally, const struct tally_row *row)
{
	if (!(tally->options.needs & NEEDS_WEIGHTS))
		return (struct weights){};
	return weights_in(tally->stream->rec.events.list.v[row->key.event],
			  sampled_word(tally, row, tally->sampled_count - 1));
}

bool tally_counts_by(const struct tally_options *options, const struct field *key)
{
	for (size_t i = 0; i < options->key_count; i++) {
		if (options->keys[i] == key)
			return true;
	}
	return false;
}

union value tally_value(const struct tally *tally, const struct tally_row *row,
			const struct field *key, const struct hit *hit)
{
	struct cell cell = { key, tally->extractor->style, .hit = hit };

	for (size_t place = 0; key->of_sample && place < tally->sampled_count; place++) {
		if (tally->sampled[place] == key)
			cell.value.word = sampled_word(tally, row, place);
	}
	return key->of_hit ? key->of_hit(tally->extractor, cell) : cell.value;
}

unsigned int tally_filtered(const struct tally *tally, const struct tally_row *row)
{
	struct location at = tally_location(row);

	return filter_judge_place(tally->stream->filter, tally->stream->symbols, &at,
				  row->key.verdict);
}

void tally_init(struct tally *tally, struct stream *stream, struct extractor *extractor,
		const struct tally_options *options)
{
	*tally = (struct tally){
		.stream = stream,
		.extractor = extractor,
		.options = *options,
		.stacks = { stream->symbols, options->max_stack, options->keep_outer },
	};
	extractor->stream = stream;
	for (size_t i = 0; i < options->key_count; i++) {
		tally->options.needs |= options->keys[i]->needs;
		if (options->keys[i]->of_sample)
			tally->sampled[tally->sampled_count++] = options->keys[i];
	}
	if (tally->options.needs & NEEDS_WEIGHTS)
		tally->sampled[tally->sampled_count++] = &weights_key;
	tally->own = open_lane(tally);
}

void tally_free(struct tally *tally)
{
	vec_for_each(lane, &tally->lanes)
		lane_free(*lane);
	vec_free(&tally->lanes);
	for (size_t i = 0; i < STACK_SHARDS; i++)
		row_table_free(&tally->shards.of[i].table);
	vec_free(&tally->rows);
	stacks_free(&tally->stacks);
	table_for_each(slot, &tally->last_stacks) {
		text_free(slot->value);
		free(slot->value);
	}
	table_free(&tally->last_stacks);
	shared_interner_free(&tally->words);
	shared_interner_free(&tally->branches);
}
