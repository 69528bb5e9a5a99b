// SPDX-License-Identifier: GPL-2.0
#include "symbols/srcline.h"

#include "symbols/binary.h"

void text_source_path(struct text *out, const struct source_line *source)
{
	if (source->file[0] != '/' && source->folder)
		text_printf(out, "%s/", source->folder);
	text_puts(out, source->file);
}

const char *intern_source_path(struct interner *paths, const struct source_line *source, u32 *line)
{
	struct text path = {};
	const char *kept;

	*line = 0;
	if (!source || !source->file)
		return NULL;
	*line = source->line;
	text_source_path(&path, source);
	kept = intern_string(paths, text_string(&path));
	text_free(&path);
	return kept;
}

void text_source_file(struct text *out, const struct frame *frame)
{
	if (frame->at.dso->binary->symbols->options.full_source_path)
		text_source_path(out, frame->source);
	else
		text_puts(out, basename(frame->source->file));
}

void text_srcline(struct text *out, const struct frame *frame, enum srcline_fallback fallback)
{
	const struct dso *dso = frame->at.dso;

	if (frame->source && frame->source->file) {
		text_source_file(out, frame);
		text_putc(out, ':');
		text_u64(out, frame->source->line, 0);
	} else if (frame->source || !dso || fallback == SRCLINE_OR_NOTHING) {
		text_puts(out, NO_SRCLINE);
	} else if (frame->symbol && fallback != SRCLINE_OR_ADDRESS) {
		text_printf(out, "%s+%llu", fallback == SRCLINE_OR_SYMBOL ? frame->name : "",
			    frame_symbol_offset(frame));
	} else {
		text_printf(out, "%s[%llx]", dso->short_name,
			    source_link_address(dso->binary, frame->at.offset));
	}
}

const char *frame_label(const struct frame *frame, struct text *scratch)
{
	const char *binary = frame->at.dso ? frame->at.dso->short_name : "unknown";

	if (frame->name || binary[0] == '[')
		return frame->name ?: binary;
	scratch->n = 0;
	text_printf(scratch, "[%s]", binary);
	return text_string(scratch);
}
