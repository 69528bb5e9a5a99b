// SPDX-License-Identifier: GPL-2.0
#include "aggregate/tally.h"

#include "fields/table.h"
#include "symbols/history.h"

#define BATCH_SAMPLES 4096

_Static_assert(sizeof(struct tally_key) == 5 * sizeof(u64), "keys are hashed as five words");

/*
 * Samples wait in a batch, which another thread counts while the next one fills. That thread owns
 * the rows, their index, the functions and the table of whole stacks; the adding thread, the rest.
 */
struct tally_batch {
	struct task task;
	struct tally *tally;
	VEC(u32)
	stacks; /* each is its depth, then its locations; a row's key.stack is its place here */
	size_t count;
	struct tally_row rows[BATCH_SAMPLES];
};

static inline u32 hash_key(const struct tally_key *key)
{
	const u8 *bytes = (const u8 *)key;

	return hash_mix(hash_mix(load_u64(bytes), load_u64(bytes + 8)) + load_u64(bytes + 24),
			hash_mix(load_u64(bytes + 16), load_u64(bytes + 32)));
}

/* Adds the amounts of @part to the row with its key, which starts as @part if it is new. */
static inline struct tally_row *count_row(struct tally *tally, u32 hash,
					  const struct tally_row *part)
{
	struct index_slot *slot;

	index_make_room(&tally->index, tally->rows.n);
	for (slot = index_first(&tally->index, hash); slot->id_plus_one;
	     slot = index_next(&tally->index, slot)) {
		struct tally_row *row = &tally->rows.v[slot->id_plus_one - 1];

		if (slot->hash == hash &&
		    !memcmp((const u8 *)&row->key, (const u8 *)&part->key, sizeof(row->key))) {
			row->period += part->period;
			row->count += part->count;
			return row;
		}
	}
	vec_push(&tally->rows, *part);
	*slot = (struct index_slot){ hash, tally->rows.n };
	return &tally->rows.v[tally->rows.n - 1];
}

static void number_stacks(struct tally_batch *batch, struct tally_row *rows, size_t count)
{
	struct interned stacks[LOOKUP_BATCH];
	u32 ids[LOOKUP_BATCH];
	size_t n = 0;

	for (size_t i = 0; i < count; i++) {
		if (rows[i].key.stack != NO_STACK) {
			const u32 *stack = batch->stacks.v + rows[i].key.stack;

			stacks[n++] = (struct interned){ stack + 1, *stack * sizeof(u32) };
		}
	}
	intern_batch(&batch->tally->stacks.stacks, stacks, n, ids);
	for (size_t i = count; i-- && n;) {
		if (rows[i].key.stack != NO_STACK)
			rows[i].key.stack = ids[--n];
	}
}

/* A stack or a branch tells the addresses apart anyway. */
static void join_functions(struct function_cache *cache, struct tally_row *rows, size_t count)
{
	struct function_set *sets[LOOKUP_BATCH];

	for (size_t i = 0; i < count; i++) {
		sets[i] = function_set_of(cache, rows[i].key.dso, rows[i].offset);
		__builtin_prefetch(sets[i]);
	}
	for (size_t i = 0; i < count; i++) {
		struct tally_key *key = &rows[i].key;

		if (likely(key->dso) && key->stack == NO_STACK)
			key->offset = function_offset(cache, sets[i], key->dso, key->offset);
	}
}

/* A row is two cache misses away, so fetch those of several samples at once. */
static void count_rows(struct tally *tally, const struct tally_row *rows, size_t count)
{
	u32 hashes[LOOKUP_BATCH];

	index_make_room(&tally->index, tally->rows.n);
	for (size_t i = 0; i < count; i++) {
		hashes[i] = hash_key(&rows[i].key);
		__builtin_prefetch(index_first(&tally->index, hashes[i]));
	}
	for (size_t i = 0; i < count; i++) {
		u32 id = index_guess(&tally->index, hashes[i]);

		if (id != NOT_INTERNED) {
			__builtin_prefetch(&tally->rows.v[id].key);
			__builtin_prefetch(&tally->rows.v[id].count);
		}
	}
	for (size_t i = 0; i < count; i++)
		count_row(tally, hashes[i], &rows[i]);
}

static void count_batch(struct task *task)
{
	struct tally_batch *batch = container_of(task, struct tally_batch, task);
	struct tally *tally = batch->tally;

	for (size_t at = 0; at < batch->count; at += LOOKUP_BATCH) {
		size_t count = min_t(size_t, batch->count - at, LOOKUP_BATCH);

		if (!(tally->options.needs & NEEDS_OFFSET))
			join_functions(&tally->functions, batch->rows + at, count);
		if (batch->stacks.n)
			number_stacks(batch, batch->rows + at, count);
		count_rows(tally, batch->rows + at, count);
	}
	batch->count = 0;
	batch->stacks.n = 0;
}

/* The place for the next row. */
static inline struct tally_row *next_row(struct tally *tally)
{
	if (unlikely(tally->filling->count == BATCH_SAMPLES)) {
		pool_wait(tally->stream->pool, &tally->counting->task);
		swap(tally->filling, tally->counting);
		pool_submit(tally->stream->pool, &tally->counting->task, count_batch);
	}
	return &tally->filling->rows[tally->filling->count++];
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
	return intern(&tally->words, words, (tally->sampled_count - 1) * sizeof(*words));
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
	row->key.word = tally->sampled_count ? extract(tally, 0, sample) : 0;
	row->key.words = tally->sampled_count > 1 ? number_words(tally, sample) : 0;
}

static void add_stack(struct tally *tally, struct stack stack, struct tally_row *row)
{
	struct tally_batch *batch = tally->filling;

	row->key.stack = batch->stacks.n;
	row->key.chain_end = tally->stacks.chain.end;
	vec_reserve(&batch->stacks, batch->stacks.n + 1 + stack.depth);
	batch->stacks.v[batch->stacks.n++] = stack.depth;
	if (stack.depth)
		memcpy(batch->stacks.v + batch->stacks.n, stack.locations,
		       stack.depth * sizeof(u32));
	batch->stacks.n += stack.depth;
}

static void add_or_borrow_stack(struct tally *tally, const struct sample *sample,
				struct tally_row *row)
{
	struct text *last = table_get(&tally->last_stacks, (u32)sample->thread->tid);

	if (sample->record->tail.chain) {
		struct stack own = stacks_walk(&tally->stacks, sample);

		last = last ?: xcalloc(1, sizeof(*last));
		table_put(&tally->last_stacks, (u32)sample->thread->tid, last);
		last->n = 0;
		text_put(last, own.locations, own.depth * sizeof(u32));
	}
	if (last)
		add_stack(tally, (struct stack){ (const void *)last->v, last->n / sizeof(u32) },
			  row);
}

static void add_branches(struct tally *tally, const struct sample *sample)
{
	const struct sample_tail *tail = &sample->record->tail;
	struct tally_row row;

	fill_row(tally, sample, &row);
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

		row.key.branch = intern(&tally->branches, &branch, sizeof(branch));
		*next_row(tally) = row;
	}
}

void tally_add(struct tally *tally, const struct sample *samples, size_t count)
{
	const unsigned int needs = tally->options.needs;

	for (const struct sample *sample = samples; sample < samples + count; sample++) {
		struct tally_row *row;

		if (unlikely(needs & NEEDS_BRANCH)) {
			add_branches(tally, sample);
			continue;
		}
		row = next_row(tally);
		fill_row(tally, sample, row);
		if (unlikely(needs & NEEDS_MEMORY))
			row->period = weights_of(sample->record).total ?: 1;
		if (!(needs & NEEDS_STACK))
			continue;
		if (unlikely(tally->options.branch_history))
			add_stack(tally, stacks_walk_history(&tally->stacks, sample), row);
		else if (unlikely(tally->options.borrows_stacks))
			add_or_borrow_stack(tally, sample, row);
		else if (sample->record->tail.chain)
			add_stack(tally, stacks_walk(&tally->stacks, sample), row);
	}
}

void tally_settle(struct tally *tally)
{
	pool_wait(tally->stream->pool, &tally->counting->task);
	count_batch(&tally->filling->task);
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

void tally_read(struct tally *tally)
{
	stream_run(tally->stream, &(struct consumer){ .context = tally,
						      .samples = take_samples,
						      .before = take_record,
						      .drops = FILTERED_UNSEEN });
	tally_settle(tally);
}

/* The branches of one sample share its number, and keep their order. */
static int order_rows(const void *a, const void *b, void *context __maybe_unused)
{
	return compare(((const struct tally_row *)a)->number,
		       ((const struct tally_row *)b)->number);
}

/* For when the rows have moved. Those without samples are left out. */
static void index_again(struct tally *tally)
{
	typeof(tally->rows) old = tally->rows;

	memset(&tally->rows, 0, sizeof(tally->rows));
	free(tally->index.slots);
	tally->index = (struct index){};
	vec_for_each(row, &old) {
		if (row->count)
			count_row(tally, hash_key(&row->key), row);
	}
	vec_free(&old);
}

static u32 copy_interned(struct interner *to, const struct interner *from, u32 id)
{
	return intern(to, from->items.v[id].key, from->items.v[id].len);
}

static u32 copy_stack(struct stacks *to, const struct stacks *from, u32 id)
{
	struct stack stack = stacks_get(from, id);

	vec_reserve(&to->scratch, stack.depth);
	for (size_t i = 0; i < stack.depth; i++)
		to->scratch.v[i] =
			copy_interned(&to->locations, &from->locations, stack.locations[i]);
	return stacks_number(to, (struct stack){ to->scratch.v, stack.depth });
}

void tally_merge(struct tally *tally, const struct tally *other)
{
	vec_for_each(theirs, &other->rows) {
		struct tally_row row = *theirs;

		if (tally->sampled_count > 1)
			row.key.words = copy_interned(&tally->words, &other->words, row.key.words);
		if (tally->options.needs & NEEDS_BRANCH)
			row.key.branch =
				copy_interned(&tally->branches, &other->branches, row.key.branch);
		else if (row.key.stack != NO_STACK)
			row.key.stack = copy_stack(&tally->stacks, &other->stacks, row.key.stack);
		vec_push(&tally->rows, row);
	}
	/* Of two rows with one key, the earlier then takes in the later. */
	sort_stable(tally->rows.v, tally->rows.n, sizeof(*tally->rows.v), order_rows, NULL);
	index_again(tally);
}

static u64 scale(u64 amount, u32 kept, u32 whole)
{
	return amount / whole * kept + amount % whole * kept / whole;
}

void tally_decay(struct tally *tally, u32 kept, u32 whole)
{
	vec_for_each(row, &tally->rows) {
		row->period = scale(row->period, kept, whole);
		row->count = scale(row->count, kept, whole);
	}
	index_again(tally);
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

union value tally_value(const struct tally *tally, const struct tally_row *row, size_t index,
			const struct hit *hit)
{
	struct cell cell = { tally->options.keys[index], tally->extractor->style, .hit = hit };

	if (cell.field->of_sample)
		cell.value.word = sampled_word(tally, row, tally->place[index]);
	return cell.field->of_hit ? cell.field->of_hit(tally->extractor, cell) : cell.value;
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
		.batches = xcalloc(2, sizeof(*tally->batches)),
	};
	extractor->stream = stream;
	for (size_t i = 0; i < options->key_count; i++) {
		tally->options.needs |= options->keys[i]->needs;
		tally->place[i] = tally->sampled_count;
		if (options->keys[i]->of_sample)
			tally->sampled[tally->sampled_count++] = options->keys[i];
	}
	if (tally->options.needs & NEEDS_WEIGHTS)
		tally->sampled[tally->sampled_count++] = &weights_key;
	function_cache_init(&tally->functions, stream->symbols);
	tally->filling = &tally->batches[0];
	tally->counting = &tally->batches[1];
	tally->filling->tally = tally;
	tally->counting->tally = tally;
}

void tally_free(struct tally *tally)
{
	if (!tally->batches)
		return;
	pool_cancel(tally->stream->pool, &tally->counting->task);
	vec_free(&tally->filling->stacks);
	vec_free(&tally->counting->stacks);
	free(tally->batches);
	function_cache_free(&tally->functions);
	vec_free(&tally->rows);
	stacks_free(&tally->stacks);
	table_for_each(slot, &tally->last_stacks) {
		text_free(slot->value);
		free(slot->value);
	}
	table_free(&tally->last_stacks);
	interner_free(&tally->words);
	interner_free(&tally->branches);
	free(tally->index.slots);
}
