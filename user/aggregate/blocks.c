// SPDX-License-Identifier: GPL-2.0
#include "aggregate/blocks.h"

#include "symbols/srcline.h"

static struct block *block_at(struct blocks *blocks, const struct sample *sample, u64 ip)
{
	const struct location at = locate_anywhere(sample, ip);
	const u64 key[] = { (uintptr_t)at.dso, at.offset, sample->record->event->index };
	u32 id = intern(&blocks->keys, key, sizeof(key));

	if (id == blocks->list.n)
		vec_push(&blocks->list,
			 ((struct block){ .end = describe(blocks->stream->symbols, &at, 0),
					  .event = sample->record->event->index }));
	return &blocks->list.v[id];
}

/* The run began @distance bytes before the block's end, or with 0 who knows where. */
static void add_run(struct block *block, u64 distance, u16 cycles)
{
	const bool is_known = distance && distance <= block_end(block);
	const u64 start = is_known ? block_end(block) - distance : 0;

	block->cycles += cycles;
	block->runs++;
	if (is_known && (!block->has_start || start < block->start)) {
		block->has_start = true;
		block->start = start;
		block->whole_runs = 0;
	}
	if (is_known != block->has_start || start != block->start)
		return;
	if (block->whole_runs < BLOCK_RUNS_KEPT)
		block->first_runs[block->whole_runs] = cycles;
	block->whole_runs++;
}

/* Unless every branch is recorded, the one before says nothing of where a block began. */
static void add_sample(struct blocks *blocks, const struct sample *sample)
{
	const struct sample_tail *tail = &sample->record->tail;
	bool has_all = sample->record->event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_ANY;

	for (size_t i = tail->branch_count; i--;) {
		const struct perf_branch_entry *branch = &tail->branches[i];
		bool follows = has_all && i + 1 < tail->branch_count;
		struct block *block;

		if (!branch->cycles)
			continue;
		blocks->cycles += branch->cycles;
		block = block_at(blocks, sample, branch->from);
		if (block->end.symbol)
			add_run(block, follows ? branch->from - branch[1].to : 0, branch->cycles);
	}
}

bool blocks_add(void *context, const struct sample *samples, size_t count)
{
	for (size_t i = 0; i < count; i++)
		add_sample(context, &samples[i]);
	return true;
}

static void text_line(struct text *out, const struct blocks *blocks, const struct block *block,
		      u64 offset)
{
	struct location at = block->end.at;
	struct frame frame;

	at.offset = block->end.symbol->start + offset;
	frame = describe(blocks->stream->symbols, &at, DESCRIBE_LINE);
	text_srcline(out, &frame, SRCLINE_OR_SYMBOL);
}

void text_block_range(struct text *out, const struct blocks *blocks, const struct block *block)
{
	size_t start = out->n;

	text_putc(out, '[');
	text_line(out, blocks, block, block->start);
	text_puts(out, " -> ");
	text_line(out, blocks, block, block_end(block));
	text_putc(out, ']');
	if (!strstr(text_string(out) + start, NO_SRCLINE))
		return;
	out->n = start;
	text_printf(out, "[%7llx -> %7llx]", block->start, block_end(block));
}

void blocks_free(struct blocks *blocks)
{
	vec_free(&blocks->list);
	interner_free(&blocks->keys);
}
