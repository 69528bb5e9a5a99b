/* SPDX-License-Identifier: GPL-2.0 */
/* What a script or a filter may ask about a sample. Nothing is loaded until one does. */
#ifndef PERFX_VIEWS_SCRIPT_DETAILS_H
#define PERFX_VIEWS_SCRIPT_DETAILS_H

#include <elf.h>

#include "annotate/decoder.h"
#include "annotate/source-files.h"
#include "format/cpu-names.h"

#define NO_DATA_SOURCE	0x1e05080021ULL /* N/A in every part */
#define DATA_SOURCE_MAX 99 /* where perf cuts its text */

/* Zero it and set ->symbols. */
struct details {
	struct symbols *symbols;
	struct decoder *decoder;
	struct error no_decoder;
	struct source_files sources;
	struct interner paths;
};

/* NULL if it is not known. It lasts until the next call. */
const struct sampled_instruction *details_instruction(struct details *details,
						      const struct sample *sample);
/* The path of the sampled line's file, or NULL. It lasts as long as @details. */
const char *details_source(struct details *details, const struct sample *sample, u32 *line);
const struct build_id *details_build_id(const struct details *details, const struct dso *dso);
const char *details_binary(const struct details *details, const struct dso *dso, bool kernel_path);
void details_free(struct details *details);

static inline u64 data_source_of(const struct record *sample)
{
	return sample->tail.data_src ?:
		       (event_has(sample->event, PERF_SAMPLE_DATA_SRC) ? 0 : NO_DATA_SOURCE);
}

/* perf takes the symbols that no symbol table has for global ones. */
static inline u8 frame_binding(const struct frame *frame)
{
	return frame->symbol->is_plt || dso_is_generated(frame->at.dso) ? STB_GLOBAL :
									  frame->symbol->binding;
}

bool event_is_branch_trace(const struct event *event);
/* Whether perf gives a symbol to the data addresses of its samples. */
bool event_has_code_address(const struct event *event);

static inline bool event_samples_code_address(const struct event *event)
{
	return event_has(event, PERF_SAMPLE_ADDR) && event_has_code_address(event);
}

/* "   AX:0x1f    BX:0x0 ". There must be ->values. */
void text_register_values(struct text *out, const struct register_names *names,
			  const struct sample_regs *regs);

#endif
