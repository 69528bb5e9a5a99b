// SPDX-License-Identifier: GPL-2.0
#include "symbols/history.h"

#define HISTORY_MAX   127 /* perf takes more for damage */
#define CALL_SIZE_MAX 8

struct marked_location {
	struct location at;
	struct branch_mark mark;
};

struct history {
	struct step {
		const struct perf_branch_entry *branch;
		u64 loop_cycles;
		u16 loops;
		bool begins_runs;
	} v[HISTORY_MAX];
	size_t n;
};

/* The length of the run before @at that goes round again from there, or up to the end; or 0. */
static size_t repeat_at(const struct history *history, size_t at)
{
	const struct step *steps = history->v;
	size_t first = 0, length;

	while (first < at &&
	       !(steps[first].begins_runs && steps[first].branch->from == steps[at].branch->from))
		first++;
	length = min(at - first, history->n - at);
	for (size_t i = 0; i < length; i++) {
		if (steps[first + i].branch->from != steps[at + i].branch->from)
			return 0;
	}
	return length;
}

/* As in perf, the branch that follows a repeat accounts for it, and is itself always kept. */
static void fold_loops(struct history *history)
{
	for (size_t at = 0; at < history->n; at++) {
		struct step *repeat = &history->v[at];
		size_t length = repeat_at(history, at);
		u64 cycles = 0;

		repeat->begins_runs = !length;
		if (!length)
			continue;
		for (size_t i = 0; i < length; i++)
			cycles += repeat[i].branch->cycles;
		history->n -= length;
		memmove(repeat, repeat + length, (history->n - at) * sizeof(*repeat));
		repeat->loops++;
		repeat->loop_cycles = cycles;
	}
}

static void add_end(struct stack_walker *walker, const struct sample *sample, u64 ip,
		    struct branch_mark mark)
{
	const struct marked_location end = { locate_anywhere(sample, ip), mark };

	symbols_prefetch(walker->stacks->symbols, end.at.dso);
	vec_push(&walker->scratch,
		 intern_shared(&walker->stacks->locations, &end, sizeof(end))->id);
}

static void add_step(struct stack_walker *walker, const struct sample *sample,
		     const struct step *step)
{
	const struct perf_branch_entry *branch = step->branch;

	add_end(walker, sample, branch->to,
		(struct branch_mark){ .source = branch->from,
				      .type = branch->type,
				      .new_type = branch->new_type,
				      .predicted = branch->predicted,
				      .aborted = branch->abort });
	add_end(walker, sample, branch->from,
		(struct branch_mark){ .loop_cycles = step->loop_cycles,
				      .loops = step->loops,
				      .cycles = branch->cycles });
}

/* How many words at the start of the callchain the newest branches show already. */
static size_t count_overlap(const struct sample_tail *tail, const struct history *history)
{
	size_t words = 0;

	for (size_t i = 0; i < history->n && words < tail->chain_len; i++) {
		u64 word = load_u64(&tail->chain[words]);

		words += word >= PERF_CONTEXT_MAX ||
			 word - history->v[i].branch->from - 1 < CALL_SIZE_MAX;
	}
	return words;
}

static size_t count_calls(const struct sample_tail *tail, size_t words)
{
	size_t calls = 0;

	for (size_t i = 0; i < words; i++)
		calls += load_u64(&tail->chain[i]) < PERF_CONTEXT_MAX;
	return calls;
}

/* As in perf, each branch takes the place of one word at the far end of the callchain. */
static void add_calls(struct stack_walker *walker, const struct sample *sample, size_t overlap,
		      size_t branches)
{
	const struct sample_tail *tail = &sample->record->tail;
	const size_t taken = min_t(size_t, branches, tail->chain_len);
	size_t first = count_calls(tail, walker->stacks->keep_outer ? taken : overlap);
	size_t end = count_calls(tail, walker->stacks->keep_outer ? tail->chain_len :
								    tail->chain_len - taken);

	callchain_of(walker->stacks->symbols, sample, UINT32_MAX, false, &walker->chain);
	end = min(end, walker->chain.n);
	for (size_t i = 0; first + i < end && i < walker->stacks->max_stack; i++) {
		struct location at = locate_call(
			sample,
			&walker->chain.v[walker->stacks->keep_outer ? end - 1 - i : first + i]);

		vec_push(&walker->scratch, stacks_number_location(walker->stacks, &at));
	}
}

struct stack stacks_walk_history(struct stack_walker *walker, const struct sample *sample)
{
	const struct sample_tail *tail = &sample->record->tail;
	struct history history = { .n = min_t(u64, tail->branch_count, HISTORY_MAX) };
	size_t overlap, depth;

	if (!tail->branch_count || has_lbr_stack(sample->record->event))
		return stacks_walk(walker, sample);
	history.n = min_t(size_t, history.n, walker->stacks->max_stack);
	for (size_t i = 0; i < history.n; i++)
		history.v[i].branch =
			&tail->branches[walker->stacks->keep_outer ? tail->branch_count - 1 - i :
								     i];
	overlap = count_overlap(tail, &history);
	fold_loops(&history);

	walker->scratch.n = 0;
	for (size_t i = 0; i < history.n; i++)
		add_step(walker, sample, &history.v[i]);
	add_calls(walker, sample, overlap, history.n);
	depth = walker->scratch.n;
	for (size_t i = 0; walker->stacks->keep_outer && i < depth / 2; i++)
		swap(walker->scratch.v[i], walker->scratch.v[depth - 1 - i]);
	return (struct stack){ walker->scratch.v, depth };
}

const struct branch_mark *stacks_mark(const struct stacks *stacks, u32 id)
{
	const struct interned *item = &stacks->locations.items.v[id];
	const struct marked_location *end = item->key;

	return item->len == sizeof(*end) ? &end->mark : NULL;
}
