// SPDX-License-Identifier: GPL-2.0
/* Lines of source files, for the field "srccode". */
#include "symbols/srcline.h"
#include "views/script/parts.h"

const char *source_text(struct script *script, const struct line *line, u32 *number, bool *repeated)
{
	struct location at = locate_sample(line->sample);
	const struct source_line *source =
		describe(script->stream->symbols, &at, DESCRIBE_LINE).source;
	const char *text;

	if (!source || !source->file || !source->line)
		return NULL;
	*number = source->line;
	script->scratch.n = 0;
	text_source_path(&script->scratch, source);
	text = source_file_line(source_files_get(&script->sources, text_string(&script->scratch)),
				*number);
	if (text)
		*repeated = table_put(&script->last_lines, (u32)line->sample->thread->tid,
				      (void *)text) == text;
	return text;
}
