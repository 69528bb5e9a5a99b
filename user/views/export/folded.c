// SPDX-License-Identifier: GPL-2.0
#include "base/utf8.h"
#include "views/export/export.h"

/* The format has no escapes, so what would split a frame or a line has to go. */
static const char *clean_name(struct arena *arena, struct text *scratch, const char *name)
{
	scratch->n = 0;
	text_put_utf8(scratch, *name ? name : "[unnamed]");
	vec_for_each(c, scratch) {
		if (*c == ';')
			*c = ':';
		else if ((u8)*c < ' ' || *c == 0x7f)
			*c = '?';
	}
	return arena_strdup(arena, text_string(scratch));
}

void export_folded(struct sink *sink, struct paths *paths)
{
	struct text *out = &sink->text, scratch = {};
	struct arena names = {};
	struct fold fold = {};

	paths_fold(paths, &fold, FOLD_NEW, FOLDING_BY_NAME);
	fold_finish(&fold);
	vec_for_each(frame, &fold.frames)
		frame->name = clean_name(&names, &scratch, frame->name);
	vec_for_each(stack, &fold.stacks) {
		for (u32 i = 0; i < stack->depth; i++) {
			text_puts(out, fold.frames.v[stack->frames[i]].name);
			text_putc(out, i + 1 < stack->depth ? ';' : ' ');
		}
		text_u64(out, stack->weight[FOLD_NEW], 0);
		text_putc(out, '\n');
		if (!sink_drain(sink))
			break;
	}
	text_free(&scratch);
	arena_free(&names);
	fold_free(&fold);
}
