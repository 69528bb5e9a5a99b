// SPDX-License-Identifier: GPL-2.0
#include "diagnose/coverage.h"

#include "format/event-choice.h"

/* As many links as a record has room for. */
#define WHOLE_STACK (UINT16_MAX / sizeof(u64))

static struct binary_counts *counts_of(struct coverage *coverage, struct dso *dso)
{
	size_t index = dso ? dso->index + 1 : 0;

	vec_extend(&coverage->binaries, index + 1);
	coverage->binaries.v[index].dso = dso;
	return &coverage->binaries.v[index];
}

static void use_address(struct coverage *coverage, const struct thread *thread, u64 address)
{
	struct location location;

	resolver_locate_any(coverage->session->resolver, thread, address, &location);
	counts_of(coverage, location.dso);
}

static void use_other_fields(struct coverage *coverage, const struct record *sample,
			     const struct thread *thread)
{
	if (sample->addr)
		use_address(coverage, thread, sample->addr);
	for (u64 i = 0; i < sample->tail.branch_count; i++) {
		use_address(coverage, thread, sample->tail.branches[i].from);
		use_address(coverage, thread, sample->tail.branches[i].to);
	}
	/* The text of a tracepoint may name kernel functions. */
	if (sample->tail.raw && coverage->session->machine.kernel.dso)
		counts_of(coverage, coverage->session->machine.kernel.dso);
}

static bool is_chosen(struct coverage *coverage, const struct event *event)
{
	const struct events *events = &coverage->session->rec.events;

	while (coverage->chosen.n <= event->index) {
		bool meant =
			event_is_meant(events, events->list.v[coverage->chosen.n], coverage->event);

		vec_push(&coverage->chosen, meant);
	}
	return coverage->chosen.v[event->index];
}

static void count_samples(struct coverage *coverage, struct tally *tally)
{
	struct session *session = coverage->session;
	const struct record *sample;

	while ((sample = session_next_sample(session))) {
		const struct thread *thread;
		struct tally_key key;

		if (filter_skips_sample(session->filter, sample) ||
		    !is_chosen(coverage, sample->event))
			continue;
		thread = machine_thread(&session->machine, sample->pid, sample->tid);
		key = tally_key_of(tally, sample, thread);
		if (key.stack != NO_STACK)
			key.kind = tally->stacks.chain.end;
		tally_row_of(tally, &key, thread, sample->ip)->count++;
		if (!key.thread_filtered)
			use_other_fields(coverage, sample, thread);
	}
}

/* The C library calls main() and each thread's function; nothing is lost if the walk ends there. */
static bool starts_thread(struct resolver *resolver, const struct frame *frame)
{
	const struct symbol *symbol = resolver_symbol(resolver, frame->dso, frame->addr);

	if (!symbol)
		return starts_with(frame->dso->short_name, "libc.") ||
		       starts_with(frame->dso->short_name, "libc-");
	return starts_with(symbol->raw_name, "__libc_start") ||
	       !strcmp(symbol->raw_name, "start_thread");
}

/* The binary in which the walk of frame pointers first goes wrong, or NULL. */
static struct dso *first_without_frame_pointer(struct tally *tally, struct stack stack)
{
	struct resolver *resolver = tally->session->resolver;
	const struct frame *leaf = NULL;
	size_t depth = 0;

	for (size_t i = 0; i < stack.depth; i++) {
		const struct frame *frame = stacks_frame(&tally->stacks, stack.frames[i]);

		if (frame->level != '.')
			continue;
		if (!frame->dso)
			break;
		if (depth++ && starts_thread(resolver, frame))
			return NULL;
		if (resolver_omits_frame_pointer(resolver, frame->dso, frame->addr - !!leaf))
			return frame->dso;
		leaf = leaf ?: frame;
	}
	/* No function is without a caller, so the register held something else. */
	return depth == 1 ? leaf->dso : NULL;
}

static void judge_stack_end(struct coverage *coverage, struct tally *tally,
			    const struct tally_row *row)
{
	const struct event *event = coverage->session->rec.events.list.v[row->key.event];
	struct stack stack = stacks_get(&tally->stacks, row->key.stack);
	u32 limit = event->attr.sample_max_stack ?: DEFAULT_MAX_STACK;
	struct dso *culprit;

	if (row->key.kind == CHAIN_DUMP_TOO_SMALL) {
		coverage->dump_too_small += row->count;
		coverage->dump_size = event->attr.sample_stack_user;
	} else if (row->key.kind == CHAIN_NO_UNWIND_DATA) {
		culprit = stacks_frame(&tally->stacks, stack.frames[stack.depth - 1])->dso;
		counts_of(coverage, culprit)->no_unwind_data += row->count;
	} else if (row->key.kind != CHAIN_AS_RECORDED ||
		   event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK) {
		return;
	} else if (stack.depth >= limit) {
		coverage->too_deep += row->count;
		coverage->depth_limit = limit;
	} else {
		culprit = first_without_frame_pointer(tally, stack);
		if (culprit)
			counts_of(coverage, culprit)->no_frame_pointer += row->count;
	}
}

static void judge_callers(struct coverage *coverage, struct tally *tally,
			  const struct tally_row *row)
{
	struct stack stack = stacks_get(&tally->stacks, row->key.stack);

	for (size_t i = 0; i < stack.depth; i++) {
		const struct frame *frame = stacks_frame(&tally->stacks, stack.frames[i]);
		struct binary_counts *counts = counts_of(coverage, frame->dso);

		if (i && frame->dso && counts->last_row != row &&
		    !resolver_symbol(coverage->session->resolver, frame->dso, frame->addr)) {
			counts->unnamed_callers += row->count;
			counts->last_row = row;
		}
	}
}

static void judge_row(struct coverage *coverage, struct tally *tally, const struct tally_row *row)
{
	struct symbol *symbol =
		resolver_symbol(coverage->session->resolver, row->key.dso, row->key.addr);
	u64 unnamed = symbol ? 0 : row->count;

	if (tally_filtered(tally, row, symbol))
		return;
	coverage->samples += row->count;
	coverage->unnamed += unnamed;
	if (row->key.level == 'H') {
		coverage->outside += row->count;
	} else {
		counts_of(coverage, row->key.dso)->samples += row->count;
		counts_of(coverage, row->key.dso)->unnamed += unnamed;
	}
	if (row->key.stack == NO_STACK)
		return;
	coverage->stacks += row->count;
	judge_callers(coverage, tally, row);
	judge_stack_end(coverage, tally, row);
}

int coverage_read(struct coverage *coverage, struct error *err)
{
	static const struct tally_options options = { .by = TALLY_STACK, .max_stack = WHOLE_STACK };
	struct tally tally;

	tally_init(&tally, coverage->session, &options);
	count_samples(coverage, &tally);
	vec_for_each(row, &tally.rows)
		judge_row(coverage, &tally, row);
	tally_free(&tally);
	return require_event(&coverage->session->rec, coverage->event, err);
}

void coverage_free(struct coverage *coverage)
{
	vec_free(&coverage->binaries);
	vec_free(&coverage->chosen);
}
