// SPDX-License-Identifier: GPL-2.0
#include "views/annotate/rows.h"

#include "symbols/srcline.h"
#include "views/report/cell.h"

#define MNEMONIC_WIDTH 6
#define BYTES_WIDTH    24
#define NUMBER_WIDTH   6
#define ARRIVALS_WIDTH 3

int amount_width(const struct annotate_style *style)
{
	return style->amount == SHOWN_PERIOD ? 11 : 7;
}

const char *amount_title(const struct annotate_style *style)
{
	static const char *const titles[] = { "Percent", "Period", "Samples" };

	return titles[style->amount];
}

const char *percent_type_name(struct percent_type type)
{
	if (type.global)
		return type.by_hits ? "global hits" : "global period";
	return type.by_hits ? "local hits" : "local period";
}

double text_amount(struct text *out, const struct scale *scale, const struct totals *amounts,
		   size_t column, const struct annotate_style *style)
{
	const double percent = scale_percent(scale, amounts, column, style->percent);
	const struct totals amount = amounts ? amounts[column] : (struct totals){};

	if (style->amount == SHOWN_PERCENT)
		cell_decimal(out, percent, amount_width(style));
	else
		text_u64(out, style->amount == SHOWN_PERIOD ? amount.period : amount.count,
			 amount_width(style));
	return percent;
}

void text_row_file(struct text *out, const struct annotated_row *row,
		   const struct annotate_style *style)
{
	if (style->full_paths)
		text_source_path(out, &row->source);
	else
		text_puts(out, basename(row->source.file));
}

void text_interleaved(struct text *out, const struct annotated_row *row,
		      const struct annotate_style *style)
{
	if (row->kind == ROW_SOURCE && row->text) {
		text_source_line(out, row->text, false);
		return;
	}
	text_puts(out, "/* ");
	text_row_file(out, row, style);
	if (row->kind == ROW_SOURCE)
		text_printf(out, ":%u", row->source.line);
	text_puts(out, " */");
}

static void put_bytes_of(struct text *out, const struct instruction *instruction)
{
	const size_t start = out->n;

	for (u8 i = 0; i < instruction->size; i++)
		text_printf(out, "%02x ", instruction->bytes[i]);
	text_repeat(out, ' ', BYTES_WIDTH - (int)(out->n - start));
}

static void put_patch_mark(struct text *out, const struct annotated_row *row)
{
	if (row->was_patched)
		text_puts(out, "  # the kernel had patched this");
}

void text_full_instruction(struct text *out, const struct annotated_row *row,
			   const struct annotate_style *style)
{
	if (style->with_bytes)
		put_bytes_of(out, &row->instruction);
	text_assembly(out, &row->instruction, MNEMONIC_WIDTH);
	put_patch_mark(out, row);
}

static u64 shown_start(const struct annotation *annotation, const struct annotate_style *style)
{
	if (style->in_memory)
		return annotation->function->frame.at.ip;
	return style->uses_offsets ? 0 : annotation->code.address;
}

static bool shows_label(const struct annotated_row *row, const struct annotate_style *style)
{
	if (!style->uses_offsets || style->in_memory || style->offset_level >= OFFSETS_OF_ALL)
		return true;
	return row->arrivals ||
	       (style->offset_level == OFFSETS_OF_CALLS && row->instruction.flow == FLOW_CALL);
}

void text_short_label(struct text *out, const struct annotation *annotation,
		      const struct annotated_row *row, const struct annotate_style *style)
{
	const u64 start = shown_start(annotation, style);
	const int width = hex_length(start + annotation->code.bytes.n);

	if (style->arrivals && row->arrivals)
		text_printf(out, "%*u ", ARRIVALS_WIDTH, row->arrivals);
	else if (style->arrivals)
		text_repeat(out, ' ', ARRIVALS_WIDTH + 1);
	if (row->kind == ROW_INSTRUCTION && shows_label(row, style)) {
		text_hex(out, start + row_place(annotation, row), width);
		text_puts(out, ": ");
	} else if (row->kind == ROW_SOURCE && style->line_numbers) {
		text_printf(out, "%-*u ", width + 1, row->source.line);
	} else {
		text_repeat(out, ' ', width + 2);
	}
}

static const char *flow_mark(const struct annotation *annotation, const struct annotated_row *row,
			     bool is_ascii)
{
	if (row->jumps_to != NO_ROW && &annotation->rows.v[row->jumps_to] > row)
		return is_ascii ? "v" : "↓";
	if (row->jumps_to != NO_ROW)
		return is_ascii ? "^" : "↑";
	if (row->instruction.flow == FLOW_RETURN)
		return is_ascii ? "<" : "←";
	if (row->instruction.flow == FLOW_ON)
		return " ";
	return is_ascii ? ">" : "→";
}

void text_short_row(struct text *out, const struct annotation *annotation,
		    const struct annotated_row *row, const struct annotate_style *style)
{
	const struct instruction *instruction = &row->instruction;

	if (row->kind != ROW_INSTRUCTION) {
		text_interleaved(out, row, style);
		return;
	}
	text_puts(out, flow_mark(annotation, row, style->is_ascii));
	text_putc(out, ' ');
	if (style->with_bytes)
		put_bytes_of(out, instruction);
	if (!style->uses_offsets || instruction->aim != AIM_DIRECT || !instruction->target.name) {
		text_assembly(out, instruction, annotation->mnemonic_width);
	} else {
		text_printf(out, "%-*s %s", annotation->mnemonic_width, instruction->mnemonic,
			    instruction->operands);
		if (row->jumps_to == NO_ROW)
			text_target(out, &instruction->target);
		else
			text_hex(out,
				 shown_start(annotation, style) +
					 row_place(annotation, &annotation->rows.v[row->jumps_to]),
				 0);
	}
	put_patch_mark(out, row);
}

void text_line_row(struct text *out, const struct annotation *annotation,
		   const struct annotated_row *row, const struct annotate_style *style)
{
	if (row->kind == ROW_HEADING) {
		if (row->source.file)
			text_row_file(out, row, style);
		else
			text_puts(out, "??");
		text_printf(out, ": %s%s", row->source.function ?: annotation->function->frame.name,
			    row->source.function ? " (inlined)" : "");
	} else if (row->source.line) {
		text_u64(out, row->source.line, NUMBER_WIDTH);
		text_puts(out, row->text && row->text[strspn(row->text, "\r")] ? "  " : "");
		text_source_line(out, row->text ?: "", true);
	} else {
		text_printf(out, "%*s  (no line)", NUMBER_WIDTH, "?");
	}
}
