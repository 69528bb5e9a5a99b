/* SPDX-License-Identifier: GPL-2.0 */
/* One function with its samples: by instruction, or by source line. */
#ifndef PERFX_ANNOTATE_ANNOTATION_H
#define PERFX_ANNOTATE_ANNOTATION_H

#include "annotate/decoder.h"
#include "annotate/hot.h"
#include "annotate/sources.h"

/* What annotations are made with. Set the first, and those of ->sources; zero the rest. */
struct annotator {
	bool intel_syntax;
	struct sources sources;
	struct decoder *decoder; /* from the first instruction on */
};

#define NO_ROW SIZE_MAX

struct annotated_row {
	enum {
		ROW_INSTRUCTION,
		ROW_SOURCE,
		ROW_HEADING, /* the lines that follow are of another file, or another function */
	} kind;
	struct source_line source; /* of an instruction, the innermost; zeros if it is not known */
	const char *text; /* of a source line; NULL if that is not to be shown */
	struct totals *amounts;
	struct totals *with_inlined; /* by line: also of the code that was inlined there */

	struct instruction instruction;
	size_t jumps_to; /* a row of the same function, or NO_ROW */
	u32 arrivals; /* how many jump to it */
	bool was_patched; /* a sample lies inside it, so the kernel had put other code there */
};

struct annotation {
	const struct hot_function *function;
	struct scale scale;
	struct code code;
	VEC(struct annotated_row) rows;
	const char *problem; /* the first with its source, or NULL */
	int mnemonic_width;
	struct arena arena;
};

/*
 * Each fills in an annotation that is zeroed but for its first two members. Free that even if this
 * fails. With @with_source, the lines of source stand between the instructions.
 */
int annotate_instructions(struct annotator *annotator, struct annotation *annotation,
			  bool with_source, struct error *err);
/* The function's own sampled lines among their neighbours, and then each inlined function's. */
void annotate_lines(struct annotator *annotator, struct annotation *annotation, bool with_source);
void annotation_free(struct annotation *annotation);
void annotator_free(struct annotator *annotator);

/* With its inlined calls; NULL if it is not known. */
const struct source_line *annotation_source_at(struct annotator *annotator,
					       const struct annotation *annotation, u64 offset);
/* The text of that line, or NULL. */
const char *annotation_text_of(struct annotator *annotator, struct annotation *annotation,
			       const struct source_line *source);
/* By path. One that is not known comes last. */
int compare_source_files(const struct source_line *a, const struct source_line *b);

#endif
