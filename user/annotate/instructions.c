// SPDX-License-Identifier: GPL-2.0
/* A function's instructions, in step with its samples. */
#include "annotate/annotation.h"

#define LOCK_PREFIX	   0xf0
#define MNEMONIC_WIDTH_MAX 10

struct walking {
	struct annotator *annotator;
	struct annotation *annotation;
	bool with_source;
	const struct spot *spot, *end; /* those that no row has yet */
	struct source_line shown; /* the last line of source */
	bool is_lost; /* after bytes whose length is not known, until the next sample */
};

static size_t spot_place(const struct walking *walk, const struct spot *spot)
{
	return spot->offset - walk->annotation->function->frame.at.offset;
}

/* The first sampled place after @from, or the end of the code. */
static size_t next_sampled(const struct walking *walk, size_t from)
{
	const size_t size = walk->annotation->code.bytes.n;

	for (const struct spot *spot = walk->spot; spot < walk->end; spot++) {
		if (spot_place(walk, spot) > from)
			return min(spot_place(walk, spot), size);
	}
	return size;
}

/*
 * A sample shows where an instruction starts, so one that would reach over it was decoded from data,
 * or out of step. There are two exceptions: code may jump over a lock prefix, and the kernel replaces
 * some of the instructions that its files have with several shorter ones.
 */
static size_t decode_row(struct walking *walk, size_t from, struct annotated_row *row)
{
	struct annotation *annotation = walk->annotation;
	const struct code *code = &annotation->code;
	struct decoder *decoder = walk->annotator->decoder;
	const bool is_sampled = walk->spot < walk->end && spot_place(walk, walk->spot) == from;
	const size_t sampled = next_sampled(walk, from);
	struct instruction *instruction = &row->instruction;

	walk->is_lost &= !is_sampled;
	*instruction = decoder_decode(decoder, code, from, &annotation->arena);
	walk->is_lost |= !instruction->is_measured;
	if (from + instruction->size <= sampled)
		return from + instruction->size;
	row->was_patched = !walk->is_lost &&
			   (code->origin == CODE_OF_VMLINUX || code->origin == CODE_OF_MODULE);
	if (row->was_patched ||
	    (!walk->is_lost && sampled == from + 1 && *instruction->bytes == LOCK_PREFIX))
		return from + instruction->size;
	if (!is_sampled)
		*instruction =
			decoder_spell(decoder, code, from, sampled - from, &annotation->arena);
	return sampled;
}

static void add_source(struct walking *walk, const struct source_line *source)
{
	struct annotation *annotation = walk->annotation;
	struct annotated_row row = { .kind = ROW_HEADING, .source = *source, .jumps_to = NO_ROW };
	const bool is_same_file = !compare_source_files(source, &walk->shown);

	if (!source->file || !source->line || (is_same_file && source->line == walk->shown.line))
		return;
	row.text = annotation_text_of(walk->annotator, annotation, source);
	if (row.text && !is_same_file)
		vec_push(&annotation->rows, row);
	row.kind = ROW_SOURCE;
	vec_push(&annotation->rows, row);
	walk->shown = *source;
}

static size_t add_instruction(struct walking *walk, size_t from)
{
	struct annotation *annotation = walk->annotation;
	struct annotated_row row = { .kind = ROW_INSTRUCTION, .jumps_to = NO_ROW };
	const size_t next = decode_row(walk, from, &row);
	const struct source_line *source =
		walk->with_source ?
			annotation_source_at(walk->annotator, annotation,
					     annotation->function->frame.at.offset + from) :
			NULL;

	if (source) {
		row.source = *source;
		add_source(walk, source);
	}
	for (; walk->spot < walk->end && spot_place(walk, walk->spot) < next; walk->spot++)
		scale_add(&annotation->scale, &row.amounts, walk->spot, &annotation->arena);
	annotation->mnemonic_width = max_t(int, annotation->mnemonic_width,
					   strnlen(row.instruction.mnemonic, MNEMONIC_WIDTH_MAX));
	vec_push(&annotation->rows, row);
	return next;
}

static void link_jumps(struct annotation *annotation)
{
	const struct code *code = &annotation->code;
	struct table by_offset = {};

	vec_for_each(row, &annotation->rows) {
		if (row->kind == ROW_INSTRUCTION)
			table_put(&by_offset,
				  code->start.offset + (row->instruction.address - code->address),
				  row);
	}
	vec_for_each(row, &annotation->rows) {
		const struct location *at = &row->instruction.target.frame.at;
		struct annotated_row *target = table_get(&by_offset, at->offset);

		if (row->instruction.flow != FLOW_JUMP || row->instruction.aim != AIM_DIRECT ||
		    at->dso != code->start.dso || !target)
			continue;
		row->jumps_to = target - annotation->rows.v;
		target->arrivals++;
	}
	table_free(&by_offset);
}

int annotate_instructions(struct annotator *annotator, struct annotation *annotation,
			  bool with_source, struct error *err)
{
	const struct hot_function *function = annotation->function;
	const struct symbol *symbol = function->frame.symbol;
	struct walking walk = { .annotator = annotator,
				.annotation = annotation,
				.with_source = with_source };

	if (function->spots.n) {
		walk.spot = function->spots.v;
		walk.end = walk.spot + function->spots.n;
	}
	if (symbol->end - symbol->start > CODE_MAX)
		return fail(err, "a function of it is beyond the limit of " CODE_MAX_TEXT
				 "; use --by-line");
	annotator->decoder =
		annotator->decoder ?:
			decoder_new(annotator->sources.symbols, annotator->intel_syntax, err);
	if (!annotator->decoder ||
	    decoder_read(annotator->decoder, &function->frame.at, symbol->end - symbol->start ?: 1,
			 &annotation->code, err))
		return -1;
	for (size_t from = 0; from < annotation->code.bytes.n;)
		from = add_instruction(&walk, from);
	link_jumps(annotation);
	if (with_source && !walk.shown.file && !symbol->is_plt)
		annotation->problem =
			sources_lack_lines(&annotator->sources, function->frame.at.dso);
	return 0;
}
