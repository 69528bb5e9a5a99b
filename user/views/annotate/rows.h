/* SPDX-License-Identifier: GPL-2.0 */
/* The text of an annotation's rows, for the printed forms and the browser. Names are not escaped. */
#ifndef PERFX_VIEWS_ANNOTATE_ROWS_H
#define PERFX_VIEWS_ANNOTATE_ROWS_H

#include "annotate/annotation.h"

enum offset_level {
	OFFSETS_OF_TARGETS = 1,
	OFFSETS_OF_CALLS,
	OFFSETS_OF_ALL,
};

struct annotate_style {
	enum {
		SHOWN_PERCENT,
		SHOWN_PERIOD,
		SHOWN_SAMPLES,
		SHOWN_KINDS,
	} amount;
	struct percent_type percent;
	bool by_line, with_source, with_bytes, full_paths;

	/* Of the short form. */
	bool uses_offsets; /* in place of addresses */
	bool in_memory; /* those are as the first sample had them, not the linker's */
	bool line_numbers, arrivals, arrows;
	bool is_ascii;
	enum offset_level offset_level;
};

/* Of one amount, without the blank beside it. */
int amount_width(const struct annotate_style *style);
const char *amount_title(const struct annotate_style *style);
const char *percent_type_name(struct percent_type type);
/* Returns its percentage. */
double text_amount(struct text *out, const struct scale *scale, const struct totals *amounts,
		   size_t column, const struct annotate_style *style);

/* The file of a row that has one. */
void text_row_file(struct text *out, const struct annotated_row *row,
		   const struct annotate_style *style);
/* A source line or heading among instructions. */
void text_interleaved(struct text *out, const struct annotated_row *row,
		      const struct annotate_style *style);
/* An instruction as objdump has it, after its address. */
void text_full_instruction(struct text *out, const struct annotated_row *row,
			   const struct annotate_style *style);
/* The two halves of any row in perf's short form: its offset or line number, and the rest. */
void text_short_label(struct text *out, const struct annotation *annotation,
		      const struct annotated_row *row, const struct annotate_style *style);
void text_short_row(struct text *out, const struct annotation *annotation,
		    const struct annotated_row *row, const struct annotate_style *style);
/* A row of the view by line, after its amounts. */
void text_line_row(struct text *out, const struct annotation *annotation,
		   const struct annotated_row *row, const struct annotate_style *style);

/* How far an instruction is from the start of its function. */
static inline u64 row_place(const struct annotation *annotation, const struct annotated_row *row)
{
	return row->instruction.address - annotation->code.address;
}

#endif
