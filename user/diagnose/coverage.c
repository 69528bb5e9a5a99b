// SPDX-License-Identifier: GPL-2.0
#include "diagnose/coverage.h"

#include "format/event-choice.h"

/* As many calls as a record has room for. */
#define WHOLE_STACK (UINT16_MAX / sizeof(u64))

static struct binary_counts *counts_of(struct coverage *coverage, const struct dso *dso)
{
	size_t index = dso ? dso->index + 1 : 0;

	vec_extend(&coverage->binaries, index + 1);
	coverage->binaries.v[index].dso = dso;
	return &coverage->binaries.v[index];
}

static void use_other_fields(struct coverage *coverage, const struct sample *sample)
{
	const struct dso *kernel = kernel_dso(&coverage->stream->machine.kernel);
	const struct record *record = sample->record;

	if (record->addr)
		counts_of(coverage, locate_anywhere(sample, record->addr).dso);
	for (u64 i = 0; i < record->tail.branch_count; i++) {
		counts_of(coverage, locate_anywhere(sample, record->tail.branches[i].from).dso);
		counts_of(coverage, locate_anywhere(sample, record->tail.branches[i].to).dso);
	}
	/* The text of a tracepoint may name kernel functions. */
	if (record->tail.raw && kernel)
		counts_of(coverage, kernel);
}

static bool is_chosen(struct coverage *coverage, const struct event *event)
{
	const struct events *events = &coverage->stream->rec.events;

	while (coverage->chosen.n <= event->index) {
		bool meant =
			event_is_meant(events, events->list.v[coverage->chosen.n], coverage->event);

		vec_push(&coverage->chosen, meant);
	}
	return coverage->chosen.v[event->index];
}

struct counting {
	struct coverage *coverage;
	struct tally tally;
};

static bool take_samples(void *context, const struct sample *samples, size_t count)
{
	struct counting *job = context;

	for (const struct sample *sample = samples; sample < samples + count; sample++) {
		if (!is_chosen(job->coverage, sample->record->event))
			continue;
		tally_add(&job->tally, sample, 1);
		use_other_fields(job->coverage, sample);
	}
	return true;
}

static const struct symbol *symbol_at(const struct tally *tally, const struct location *at)
{
	return describe(tally->stream->symbols, at, 0).symbol;
}

/* The C library calls main() and each thread's function; nothing is lost if the walk ends there. */
static bool starts_thread(const struct tally *tally, const struct location *at)
{
	const struct symbol *symbol = symbol_at(tally, at);

	if (!symbol)
		return starts_with(at->dso->short_name, "libc.") ||
		       starts_with(at->dso->short_name, "libc-");
	return starts_with(symbol->raw_name, "__libc_start") ||
	       !strcmp(symbol->raw_name, "start_thread");
}

/* The binary in which the walk of frame pointers first goes wrong, or NULL. */
static const struct dso *first_without_frame_pointer(const struct tally *tally, struct stack stack)
{
	const struct dso *leaf = NULL;
	size_t depth = 0;

	for (size_t i = 0; i < stack.depth; i++) {
		struct location at = *stacks_location(&tally->stacks, stack.locations[i]);

		if (at.cpumode != PERF_RECORD_MISC_USER)
			continue;
		if (!at.dso)
			break;
		if (depth++ && starts_thread(tally, &at))
			return NULL;
		at.offset -= !!leaf;
		if (omits_frame_pointer(tally->stream->symbols, &at))
			return at.dso;
		leaf = leaf ?: at.dso;
	}
	/* No function is without a caller, so the register held something else. */
	return depth == 1 ? leaf : NULL;
}

static void judge_stack_end(struct coverage *coverage, const struct tally *tally,
			    const struct tally_row *row)
{
	const struct event *event = coverage->stream->rec.events.list.v[row->key.event];
	struct stack stack = tally_stack(tally, row);
	u32 limit = event->attr.sample_max_stack ?: DEFAULT_MAX_STACK;
	const struct dso *culprit;

	if (row->key.chain_end == CHAIN_STILL_DEFERRED) {
		coverage->never_completed += row->count;
	} else if (row->key.chain_end == CHAIN_DUMP_TOO_SMALL) {
		coverage->dump_too_small += row->count;
		coverage->dump_size = event->attr.sample_stack_user;
	} else if (row->key.chain_end == CHAIN_NO_UNWIND_DATA) {
		culprit = stacks_location(&tally->stacks, stack.locations[stack.depth - 1])->dso;
		counts_of(coverage, culprit)->no_unwind_data += row->count;
	} else if (row->key.chain_end != CHAIN_AS_RECORDED ||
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

static void judge_lines(struct coverage *coverage, const struct tally_row *row,
			const struct location *at)
{
	struct binary_counts *counts = counts_of(coverage, at->dso);
	const struct debug_gap *gap;

	if (!at->dso || at->dso->kind != DSO_USER || counts->last_gap_row == row)
		return;
	gap = symbols_debug_gap(coverage->stream->symbols, at);
	if (!gap)
		return;
	counts->gap = counts->gap ?: gap;
	counts->without_lines += row->count;
	counts->last_gap_row = row;
}

static void judge_callers(struct coverage *coverage, const struct tally *tally,
			  const struct tally_row *row)
{
	struct stack stack = tally_stack(tally, row);

	for (size_t i = 0; i < stack.depth; i++) {
		const struct location *at = stacks_location(&tally->stacks, stack.locations[i]);
		struct binary_counts *counts = counts_of(coverage, at->dso);

		judge_lines(coverage, row, at);
		if (i && at->dso && counts->last_row != row && !symbol_at(tally, at)) {
			counts->unnamed_callers += row->count;
			counts->last_row = row;
		}
	}
}

static void judge_row(struct coverage *coverage, const struct tally *tally,
		      const struct tally_row *row)
{
	struct location at = tally_location(row);
	const struct symbol *symbol = symbol_at(tally, &at);
	u64 unnamed = symbol ? 0 : row->count;
	unsigned int filtered = tally_filtered(tally, row);

	if (filtered & ~FILTERED_GUEST)
		return;
	coverage->samples += row->count;
	coverage->unnamed += unnamed;
	if (filtered || location_level(&at) == 'H' || (!at.dso && mode_is_guest(at.cpumode))) {
		coverage->outside += row->count;
	} else {
		counts_of(coverage, row->key.dso)->samples += row->count;
		counts_of(coverage, row->key.dso)->unnamed += unnamed;
		counts_of(coverage, row->key.dso)->contested +=
			symbol && symbol->is_contested ? row->count : 0;
	}
	judge_lines(coverage, row, &at);
	if (!tally_has_stack(tally, row))
		return;
	coverage->stacks += row->count;
	judge_callers(coverage, tally, row);
	judge_stack_end(coverage, tally, row);
}

int coverage_read(struct coverage *coverage, struct error *err)
{
	static const struct tally_options options = { .needs = NEEDS_STACK,
						      .max_stack = WHOLE_STACK };
	struct counting job = { .coverage = coverage };
	const struct consumer consumer = { &job, .samples = take_samples,
					   .drops = FILTERED_UNSEEN | FILTERED_THREAD };
	struct extractor no_keys = {};

	tally_init(&job.tally, coverage->stream, &no_keys, &options);
	stream_run(coverage->stream, &consumer);
	tally_settle(&job.tally);
	vec_for_each(row, &job.tally.rows)
		judge_row(coverage, &job.tally, *row);
	tally_free(&job.tally);
	return require_event(&coverage->stream->rec, coverage->event, err);
}

void coverage_free(struct coverage *coverage)
{
	vec_free(&coverage->binaries);
	vec_free(&coverage->chosen);
}
