// SPDX-License-Identifier: GPL-2.0
#include "base/json.h"
#include "symbols/srcline.h"
#include "views/annotate/parts.h"

#define DECIMALS 4

struct writer {
	const struct annotate_printer *p;
	struct text *text;
	const struct scale *scale;
	struct text scratch;
};

/* Writes ->scratch, and empties it. */
static void put_scratch(struct writer *w, const char *key)
{
	json_string(w->text, key, text_string(&w->scratch));
	w->scratch.n = 0;
}

/* Each is an array, with an item for each event. */
static void put_amounts(const struct writer *w, const struct totals *amounts)
{
	const size_t count = scale_columns(w->scale);

	json_open(w->text, "samples", '[');
	for (size_t i = 0; i < count; i++)
		json_u64(w->text, NULL, amounts ? amounts[i].count : 0);
	json_close(w->text, ']');
	json_open(w->text, "period", '[');
	for (size_t i = 0; i < count; i++)
		json_u64(w->text, NULL, amounts ? amounts[i].period : 0);
	json_close(w->text, ']');
	json_open(w->text, "percent", '[');
	for (size_t i = 0; i < count; i++)
		json_double(w->text, NULL,
			    scale_percent(w->scale, amounts, i, w->p->options->style.percent),
			    DECIMALS);
	json_close(w->text, ']');
}

static void put_source(struct writer *w, const struct source_line *source)
{
	if (source->file) {
		text_source_path(&w->scratch, source);
		put_scratch(w, "file");
	}
	if (source->line)
		json_u64(w->text, "line", source->line);
	if (source->function)
		json_string(w->text, "inlined", source->function);
}

static void put_target(const struct writer *w, const struct instruction *instruction)
{
	json_open(w->text, "target", '{');
	if (instruction->target_address)
		json_address(w->text, "address", instruction->target_address);
	json_string(w->text, "symbol", instruction->target.name);
	if (instruction->target.name)
		json_s64(w->text, "offset", instruction->target.beyond);
	json_close(w->text, '}');
}

static void put_instruction(struct writer *w, const struct annotation *annotation,
			    const struct annotated_row *row)
{
	const struct instruction *instruction = &row->instruction;

	json_address(w->text, "address", instruction->address);
	json_u64(w->text, "offset", row_place(annotation, row));
	for (u8 i = 0; i < instruction->size; i++)
		text_printf(&w->scratch, "%02x", instruction->bytes[i]);
	put_scratch(w, "bytes");
	text_assembly(&w->scratch, instruction, 0);
	put_scratch(w, "text");
	if (!instruction->is_known)
		json_bool(w->text, "unknown", true);
	if (row->was_patched)
		json_bool(w->text, "patched", true);
	if (instruction->aim)
		put_target(w, instruction);
	put_source(w, &row->source);
	put_amounts(w, row->amounts);
}

static void put_line(struct writer *w, const struct annotated_row *row)
{
	put_source(w, &row->source);
	if (row->text) {
		text_source_line(&w->scratch, row->text, true);
		put_scratch(w, "text");
	}
	json_open(w->text, "self", '{');
	put_amounts(w, row->amounts);
	json_close(w->text, '}');
	json_open(w->text, "total", '{');
	put_amounts(w, row->with_inlined);
	json_close(w->text, '}');
}

/* The instructions, or the sampled lines. */
static void put_rows(struct writer *w, const char *key, const struct annotation *annotation)
{
	json_open(w->text, key, '[');
	vec_for_each(row, &annotation->rows) {
		if (row->kind != ROW_INSTRUCTION && !row->with_inlined)
			continue;
		json_open(w->text, NULL, '{');
		if (row->kind == ROW_INSTRUCTION)
			put_instruction(w, annotation, row);
		else
			put_line(w, row);
		/* A comma follows from the last byte of the text, so drain before that. */
		sink_drain(w->p->out);
		json_close(w->text, '}');
	}
	json_close(w->text, ']');
}

void json_annotation(const struct annotate_printer *p, const struct annotation *instructions,
		     const char *problem, const struct annotation *lines)
{
	const struct frame *frame = &lines->function->frame;
	struct writer w = { p, p->text, .scale = &lines->scale };

	json_open(w.text, NULL, '{');
	json_string(w.text, "symbol", frame->name);
	json_string(w.text, "dso", frame->at.dso->short_name);
	json_string(w.text, "path", frame->at.dso->name);
	json_open(w.text, "events", '[');
	for (size_t i = 0; i < scale_columns(w.scale); i++) {
		json_open(w.text, NULL, '{');
		json_string(w.text, "name", event_name(w.scale->columns->events.v[i]));
		json_u64(w.text, "samples", w.scale->local[i].count);
		json_u64(w.text, "period", w.scale->local[i].period);
		json_u64(w.text, "total_samples", w.scale->global[i].count);
		json_u64(w.text, "total_period", w.scale->global[i].period);
		json_close(w.text, '}');
	}
	json_close(w.text, ']');
	if (problem)
		json_string(w.text, "error", problem);
	if (instructions)
		put_rows(&w, "instructions", instructions);
	put_rows(&w, "lines", lines);
	json_close(w.text, '}');
	text_free(&w.scratch);
}
