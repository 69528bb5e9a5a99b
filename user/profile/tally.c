// SPDX-License-Identifier: GPL-2.0
#include "profile/tally.h"

#define TALLY_DETAILS (TALLY_THREAD | TALLY_CPU | TALLY_TIME | TALLY_TRACE | TALLY_CAUSE)

_Static_assert(sizeof(struct tally_key) == 5 * sizeof(u64), "keys are hashed as five words");

static u32 hash_key(const struct tally_key *key)
{
	const u8 *bytes = (const u8 *)key;

	return hash_mix(hash_mix(load_u64(bytes), load_u64(bytes + 8)) + load_u64(bytes + 24),
			hash_mix(load_u64(bytes + 16), load_u64(bytes + 32)));
}

struct tally_row *tally_row_of(struct tally *tally, const struct tally_key *key,
			       const struct thread *thread, u64 ip)
{
	u32 hash = hash_key(key);
	struct index_slot *slot;

	index_make_room(&tally->index, tally->rows.n);
	for (slot = index_first(&tally->index, hash); slot->id_plus_one;
	     slot = index_next(&tally->index, slot)) {
		struct tally_row *row = &tally->rows.v[slot->id_plus_one - 1];

		if (slot->hash == hash &&
		    !memcmp((const u8 *)&row->key, (const u8 *)key, sizeof(*key)))
			return row;
	}
	vec_push(&tally->rows, ((struct tally_row){ .key = *key, .thread = thread, .ip = ip }));
	*slot = (struct index_slot){ hash, tally->rows.n };
	return &tally->rows.v[tally->rows.n - 1];
}

static const char *trace_of(struct tally *tally, const struct sample *sample)
{
	if (sample->event->attr.type != PERF_TYPE_TRACEPOINT)
		return NULL;
	tally->scratch.n = 0;
	if (tally->session->tracepoints)
		tracepoint_text(tally->session->tracepoints, sample, false, &tally->scratch);
	return intern_string(&tally->texts, text_string(&tally->scratch));
}

static u32 detail_of(struct tally *tally, const struct sample *sample, const struct thread *thread)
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

struct tally_key tally_key_of(struct tally *tally, const struct sample *sample,
			      const struct thread *thread)
{
	struct session *session = tally->session;
	unsigned int by = tally->options.by;
	struct tally_key key = { .event = sample->event->index,
				 .stack = NO_STACK,
				 .cpumode = sample->cpumode };
	struct location location;

	resolver_locate(session->resolver, thread, sample->cpumode, sample->ip, &location);
	key.addr = location.addr;
	key.dso = location.dso;
	key.level = location.level;
	key.thread_filtered = filter_rejects_thread(session->filter, thread);
	if (by & TALLY_COMM) {
		key.unnamed = !thread->named;
		key.name = thread->named ? (const void *)thread->comm : thread;
	}
	if (by & TALLY_DETAILS)
		key.detail = detail_of(tally, sample, thread);
	if ((by & TALLY_STACK) && sample->tail.chain)
		key.stack = stacks_add(&tally->stacks, &session->machine, thread, sample);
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

static void count_branches(struct tally *tally, const struct sample *sample,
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

void tally_read(struct tally *tally)
{
	struct session *session = tally->session;
	const struct sample *sample;

	while ((sample = session_next_sample(session))) {
		const struct thread *thread;
		struct tally_key key;
		struct tally_row *row;

		if (filter_skips_sample(session->filter, sample))
			continue;
		thread = machine_thread(&session->machine, sample->pid, sample->tid);
		key = tally_key_of(tally, sample, thread);
		if (unlikely(tally->options.by & TALLY_BRANCH)) {
			count_branches(tally, sample, thread, key);
			continue;
		}
		row = tally_row_of(tally, &key, thread, sample->ip);
		row->period += sample->period;
		row->count++;
	}
}

unsigned int tally_filtered(const struct tally *tally, const struct tally_row *row,
			    struct symbol *symbol)
{
	const struct session *session = tally->session;

	return (row->key.thread_filtered ? FILTERED_THREAD : 0) |
	       filter_rejects_place(session->filter, session->resolver, row->key.dso, symbol,
				    row->key.addr, row->ip);
}

void tally_init(struct tally *tally, struct session *session, const struct tally_options *options)
{
	static const struct tally_detail none;

	*tally = (struct tally){ .session = session, .options = *options };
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
