// SPDX-License-Identifier: GPL-2.0
#include "aggregate/tally.h"

#include "aggregate/functions.h"

#define TALLY_DETAILS (TALLY_THREAD | TALLY_CPU | TALLY_TIME | TALLY_TRACE | TALLY_CAUSE)
#define BATCH_SAMPLES 4096

_Static_assert(sizeof(struct tally_key) == 5 * sizeof(u64), "keys are hashed as five words");

static inline u32 hash_key(const struct tally_key *key)
{
	const u8 *bytes = (const u8 *)key;

	return hash_mix(hash_mix(load_u64(bytes), load_u64(bytes + 8)) + load_u64(bytes + 24),
			hash_mix(load_u64(bytes + 16), load_u64(bytes + 32)));
}

/* @first is what the row starts as, if it is new. */
static inline struct tally_row *row_of(struct tally *tally, u32 hash, const struct tally_row *first)
{
	struct index_slot *slot;

	index_make_room(&tally->index, tally->rows.n);
	for (slot = index_first(&tally->index, hash); slot->id_plus_one;
	     slot = index_next(&tally->index, slot)) {
		struct tally_row *row = &tally->rows.v[slot->id_plus_one - 1];

		if (slot->hash == hash &&
		    !memcmp((const u8 *)&row->key, (const u8 *)&first->key, sizeof(row->key)))
			return row;
	}
	vec_push(&tally->rows, *first);
	tally->rows.v[tally->rows.n - 1].period = 0;
	tally->rows.v[tally->rows.n - 1].count = 0;
	*slot = (struct index_slot){ hash, tally->rows.n };
	return &tally->rows.v[tally->rows.n - 1];
}

struct tally_row *tally_row_of(struct tally *tally, const struct tally_key *key,
			       const struct thread *thread, u64 ip)
{
	const struct tally_row row = { .key = *key, .thread = thread, .ip = ip, .addr = key->addr };

	return row_of(tally, hash_key(key), &row);
}

static const char *trace_of(struct tally *tally, const struct record *sample)
{
	if (sample->event->attr.type != PERF_TYPE_TRACEPOINT)
		return NULL;
	tally->scratch.n = 0;
	if (tally->session->tracepoints)
		tracepoint_text(tally->session->tracepoints, sample, false, &tally->scratch);
	return intern_string(&tally->texts, text_string(&tally->scratch));
}

static u32 detail_of(struct tally *tally, const struct record *sample, const struct thread *thread)
{
	unsigned int by = tally->options.by;
	struct tally_detail detail = {};

	if (by & TALLY_THREAD)
		detail.tid = thread->tid;
	if (by & TALLY_CPU)
		detail.cpu = sample->cpu;
	if (by & TALLY_TIME)
		detail.time = sample->time - sample->time % tally->options.time_quantum;
	if (by & TALLY_TRACE)
		detail.trace = trace_of(tally, sample);
	if ((by & TALLY_CAUSE) && tally->session->off_cpu)
		detail.cause = off_cpu_cause(tally->session->off_cpu);
	return intern(&tally->details, &detail, sizeof(detail));
}

/* All but the stack. */
static __always_inline void fill_key(struct tally *tally, const struct record *sample,
				     const struct thread *thread, struct tally_key *key)
{
	struct session *session = tally->session;
	unsigned int by = tally->options.by;
	struct location location;

	resolver_locate(session->resolver, thread, sample->cpumode, sample->ip, &location);
	*key = (struct tally_key){
		.addr = location.addr,
		.dso = location.dso,
		.event = sample->event->index,
		.stack = NO_STACK,
		.cpumode = sample->cpumode,
		.level = location.level,
		.thread_filtered = unlikely(tally->filters_samples) &&
				   filter_rejects_thread(session->filter, thread),
	};
	if (by & TALLY_COMM) {
		key->unnamed = !thread->named;
		key->name = thread->named ? (const void *)thread->comm : thread;
	}
	if (by & TALLY_DETAILS)
		key->detail = detail_of(tally, sample, thread);
}

static bool wants_stack(const struct tally *tally, const struct record *sample)
{
	return (tally->options.by & TALLY_STACK) && sample->tail.chain;
}

struct tally_key tally_key_of(struct tally *tally, const struct record *sample,
			      const struct thread *thread)
{
	struct tally_key key;

	fill_key(tally, sample, thread, &key);
	if (wants_stack(tally, sample))
		key.stack = stacks_add(&tally->stacks, &tally->session->machine, thread, sample);
	return key;
}

static struct frame branch_end(struct tally *tally, const struct thread *thread, u64 ip)
{
	struct location location;

	resolver_locate_any(tally->session->resolver, thread, ip, &location);
	return (struct frame){
		.dso = location.dso, .addr = location.addr, .ip = ip, .level = (u8)location.level
	};
}

static void count_branches(struct tally *tally, const struct record *sample,
			   const struct thread *thread, struct tally_key key)
{
	struct tally_detail detail =
		*(const struct tally_detail *)tally->details.items.v[key.detail].key;

	for (u64 i = 0; i < sample->tail.branch_count; i++) {
		const struct perf_branch_entry *entry = &sample->tail.branches[i];
		struct tally_branch branch = {
			.from = branch_end(tally, thread, entry->from),
			.to = branch_end(tally, thread, entry->to),
			.cycles = entry->cycles,
			.type = entry->type,
			.new_type = entry->new_type,
			.mispredicted = entry->mispred,
			.predicted = entry->predicted,
			.in_transaction = entry->in_tx,
			.aborted = entry->abort,
		};
		u32 id = intern(&tally->branches, &branch, sizeof(branch));
		struct tally_row *row;

		detail.branch = tally->branches.items.v[id].key;
		key.detail = intern(&tally->details, &detail, sizeof(detail));
		row = tally_row_of(tally, &key, thread, sample->ip);
		row->period++;
		row->count++;
	}
}

/*
 * Samples wait in a batch, which another thread counts while the next one fills. That thread owns
 * the rows, their index, the anchors and the table of whole stacks; the reading thread, the rest.
 */
struct batch {
	struct task task;
	struct tally *tally;
	struct anchors *anchors; /* NULL without TALLY_FUNCTION */
	VEC(u32) frames;
	size_t count;
	struct waiting {
		struct tally_row row; /* with a stack, key.stack is its place in ->frames */
		u32 depth;
	} samples[BATCH_SAMPLES];
};

static void number_stacks(struct batch *batch, struct waiting *samples, size_t count)
{
	struct interned stacks[LOOKUP_BATCH];
	u32 ids[LOOKUP_BATCH];
	size_t n = 0;

	for (size_t i = 0; i < count; i++) {
		if (samples[i].row.key.stack != NO_STACK)
			stacks[n++] = (struct interned){ batch->frames.v + samples[i].row.key.stack,
							 samples[i].depth * sizeof(u32) };
	}
	intern_batch(&batch->tally->stacks.stacks, stacks, n, ids);
	for (size_t i = count; i-- && n;) {
		if (samples[i].row.key.stack != NO_STACK)
			samples[i].row.key.stack = ids[--n];
	}
}

/* A stack tells the addresses apart anyway. */
static void anchor_samples(struct anchors *anchors, struct waiting *samples, size_t count)
{
	struct anchor_set *sets[LOOKUP_BATCH];

	for (size_t i = 0; i < count; i++) {
		sets[i] = anchor_set_of(anchors, samples[i].row.key.dso, samples[i].row.addr);
		__builtin_prefetch(sets[i]);
	}
	for (size_t i = 0; i < count; i++) {
		struct tally_key *key = &samples[i].row.key;

		if (likely(key->dso) && key->stack == NO_STACK)
			key->addr = anchor_of(anchors, sets[i], key->dso, key->addr);
	}
}

/* A row is two cache misses away, so fetch those of several samples at once. */
static void count_samples(struct tally *tally, const struct waiting *samples, size_t count)
{
	u32 hashes[LOOKUP_BATCH];

	index_make_room(&tally->index, tally->rows.n);
	for (size_t i = 0; i < count; i++) {
		hashes[i] = hash_key(&samples[i].row.key);
		__builtin_prefetch(index_first(&tally->index, hashes[i]));
	}
	for (size_t i = 0; i < count; i++) {
		u32 id = index_guess(&tally->index, hashes[i]);

		if (id != NOT_INTERNED) {
			__builtin_prefetch(&tally->rows.v[id].key);
			__builtin_prefetch(&tally->rows.v[id].count);
		}
	}
	for (size_t i = 0; i < count; i++) {
		const struct tally_row *sample = &samples[i].row;
		struct tally_row *row = row_of(tally, hashes[i], sample);

		row->period += sample->period;
		row->count++;
	}
}

static void count_batch(struct task *task)
{
	struct batch *batch = container_of(task, struct batch, task);

	for (size_t at = 0; at < batch->count; at += LOOKUP_BATCH) {
		size_t count = min_t(size_t, batch->count - at, LOOKUP_BATCH);

		if (batch->anchors)
			anchor_samples(batch->anchors, batch->samples + at, count);
		if (batch->frames.v)
			number_stacks(batch, batch->samples + at, count);
		count_samples(batch->tally, batch->samples + at, count);
	}
	batch->count = 0;
	batch->frames.n = 0;
}

static void add_to_batch(struct batch *batch, const struct record *sample,
			 const struct thread *thread)
{
	struct waiting *waiting = &batch->samples[batch->count++];
	struct tally *tally = batch->tally;
	struct stack stack;

	fill_key(tally, sample, thread, &waiting->row.key);
	waiting->row.period = sample->period;
	waiting->row.thread = thread;
	waiting->row.ip = sample->ip;
	waiting->row.addr = waiting->row.key.addr;
	if (!wants_stack(tally, sample))
		return;
	stack = stacks_walk(&tally->stacks, &tally->session->machine, thread, sample);
	waiting->row.key.stack = batch->frames.n;
	waiting->depth = stack.depth;
	vec_reserve(&batch->frames, batch->frames.n + stack.depth + 1);
	if (stack.depth)
		memcpy(batch->frames.v + batch->frames.n, stack.frames, stack.depth * sizeof(u32));
	batch->frames.n += stack.depth;
}

void tally_read(struct tally *tally)
{
	struct batch *batches = xcalloc(2, sizeof(*batches)), *filling = batches,
		     *counted = batches + 1;
	struct session *session = tally->session;
	const struct record *sample;
	struct anchors anchors;

	anchors_init(&anchors, session->resolver);
	for (int i = 0; i < 2; i++) {
		batches[i].tally = tally;
		batches[i].anchors = tally->options.by & TALLY_FUNCTION ? &anchors : NULL;
	}
	while ((sample = session_next_sample(session))) {
		const struct thread *thread;

		if (unlikely(tally->filters_samples) &&
		    filter_skips_sample(session->filter, sample))
			continue;
		thread = machine_thread(&session->machine, sample->pid, sample->tid);
		if (unlikely(tally->options.by & TALLY_BRANCH)) {
			count_branches(tally, sample, thread, tally_key_of(tally, sample, thread));
			continue;
		}
		add_to_batch(filling, sample, thread);
		if (filling->count == BATCH_SAMPLES) {
			pool_wait(session->pool, &counted->task);
			swap(filling, counted);
			pool_submit(session->pool, &counted->task, count_batch);
		}
	}
	pool_wait(session->pool, &counted->task);
	count_batch(&filling->task);
	vec_free(&filling->frames);
	vec_free(&counted->frames);
	free(batches);
	anchors_free(&anchors);
}

unsigned int tally_filtered(const struct tally *tally, const struct tally_row *row,
			    struct symbol *symbol)
{
	const struct session *session = tally->session;

	return (row->key.thread_filtered ? FILTERED_THREAD : 0) |
	       filter_rejects_place(session->filter, session->resolver, row->key.dso, symbol,
				    row->ip);
}

void tally_init(struct tally *tally, struct session *session, const struct tally_options *options)
{
	static const struct tally_detail none;

	*tally = (struct tally){ .session = session, .options = *options };
	tally->filters_samples = filter_looks_at_samples(session->filter);
	tally->stacks = (struct stacks){ .resolver = session->resolver,
					 .max_stack = options->max_stack,
					 .keep_outer = options->keep_outer };
	intern(&tally->details, &none, sizeof(none));
}

void tally_free(struct tally *tally)
{
	vec_free(&tally->rows);
	stacks_free(&tally->stacks);
	interner_free(&tally->details);
	interner_free(&tally->texts);
	interner_free(&tally->branches);
	free(tally->index.slots);
	text_free(&tally->scratch);
}
