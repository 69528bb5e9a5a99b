// SPDX-License-Identifier: GPL-2.0
#include "views/export/firefox-tables.h"

#include "sched/off-cpu.h"
#include "symbols/srcline.h"

#define ADD_ROW(table, ...) intern(table, &(__VA_ARGS__), sizeof(__VA_ARGS__))

void firefox_next_thread(struct firefox_tables *tables)
{
	struct interner *own[] = { &tables->strings, &tables->resources, &tables->functions,
				   &tables->symbols, &tables->frames,	 &tables->stacks };

	for (size_t i = 0; i < ARRAY_SIZE(own); i++) {
		interner_free(own[i]);
		*own[i] = (struct interner){};
	}
	tables->call_frames.n = 0;
	tables->thread++;
}

void firefox_tables_free(struct firefox_tables *tables)
{
	firefox_next_thread(tables);
	interner_free(&tables->libraries);
	vec_free(&tables->paths);
	vec_free(&tables->calls);
	vec_free(&tables->call_frames);
	text_free(&tables->scratch);
}

u32 firefox_string(struct firefox_tables *tables, const char *string)
{
	return intern(&tables->strings, string, strlen(string));
}

enum category category_of_state(const char *state)
{
	if (state == wait_blocked)
		return CATEGORY_BLOCKED;
	return state == wait_runnable || state == wait_preempted ? CATEGORY_RUNNABLE :
								   CATEGORY_OTHER;
}

static enum category category_of(const struct location *at)
{
	if (at->cpumode == PERF_RECORD_MISC_KERNEL || at->cpumode == PERF_RECORD_MISC_GUEST_KERNEL)
		return CATEGORY_KERNEL;
	return at->dso && dso_is_generated(at->dso) ? CATEGORY_GENERATED : CATEGORY_USER;
}

static u32 function_of(struct firefox_tables *tables, const struct frame *frame, u32 library)
{
	struct function_row row = { firefox_string(tables, frame_label(frame, &tables->scratch)),
				    NO_INDEX, NO_INDEX };

	if (frame->at.dso)
		row.resource = ADD_ROW(
			&tables->resources,
			(struct resource_row){ library,
					       firefox_string(tables, frame->at.dso->short_name) });
	if (frame->source && frame->source->file) {
		tables->scratch.n = 0;
		text_source_path(&tables->scratch, frame->source);
		row.file = firefox_string(tables, text_string(&tables->scratch));
	}
	return ADD_ROW(&tables->functions, row);
}

/* The format's addresses have 31 bits, so those of the kernel and of generated code are left out. */
static u32 small_address(u64 offset)
{
	return offset <= INT32_MAX ? (u32)offset : NO_INDEX;
}

static void describe_call(struct firefox_tables *tables, const struct location *at)
{
	struct symbols *symbols = tables->tracks->stream->symbols;
	struct frame frame = describe(symbols, at, tables->inlines ? DESCRIBE_INLINES : 0),
		     outer = frame;
	struct frame_row row = { at->dso ? small_address(at->offset) : NO_INDEX,
				 .category = category_of(at), .symbol = NO_INDEX };
	const u32 library =
		at->dso ? intern(&tables->libraries, &at->dso, sizeof(void *)) : NO_INDEX;

	while (frame_step_out(&outer))
		row.depth++;
	if (frame.symbol && small_address(frame.symbol->end) != NO_INDEX)
		row.symbol =
			ADD_ROW(&tables->symbols,
				(struct symbol_row){ library, frame.symbol->start,
						     firefox_string(tables, outer.name),
						     frame.symbol->end - frame.symbol->start });
	do {
		row.function = function_of(tables, &frame, library);
		row.line = frame.source && frame.source->line ? frame.source->line : NO_INDEX;
		vec_push(&tables->call_frames, ADD_ROW(&tables->frames, row));
		row.depth--;
	} while (frame_step_out(&frame));
}

static u32 push_frame(struct firefox_tables *tables, u32 prefix, u32 frame)
{
	const struct frame_row *row = tables->frames.items.v[frame].key;

	return ADD_ROW(&tables->stacks, (struct stack_row){ frame, prefix, row->category });
}

static u32 push_call(struct firefox_tables *tables, u32 prefix, struct stack stack, size_t index)
{
	const struct stacks *stacks = &tables->tracks->stacks;
	struct location at = *stacks_location(stacks, stack.locations[index]);
	const bool returns = is_return_address(
		&at, index ? stacks_location(stacks, stack.locations[index - 1]) : NULL);
	const size_t number = 2 * (size_t)stack.locations[index] + returns;
	struct known_frames *known;

	vec_extend(&tables->calls, number + 1);
	known = &tables->calls.v[number];
	if (known->thread != tables->thread) {
		*known = (struct known_frames){ tables->thread, .first = tables->call_frames.n };
		at.offset -= returns;
		describe_call(tables, &at);
		known->count = tables->call_frames.n - known->first;
	}
	for (u32 i = known->count; i--;)
		prefix = push_frame(tables, prefix, tables->call_frames.v[known->first + i]);
	return prefix;
}

static u32 push_state(struct firefox_tables *tables, u32 prefix, const char *state)
{
	struct frame_row row = { NO_INDEX, 0, category_of_state(state), .symbol = NO_INDEX,
				 .line = NO_INDEX };

	tables->scratch.n = 0;
	text_printf(&tables->scratch, "[%s]", state);
	row.function = ADD_ROW(
		&tables->functions,
		(struct function_row){ firefox_string(tables, text_string(&tables->scratch)),
				       NO_INDEX, NO_INDEX });
	return push_frame(tables, prefix, ADD_ROW(&tables->frames, row));
}

u32 firefox_stack(struct firefox_tables *tables, const struct moment *moment, bool with_state)
{
	const struct stack stack = tracks_stack(tables->tracks, moment);
	struct known_path *known;

	vec_extend(&tables->paths, (size_t)moment->stack + 1);
	known = &tables->paths.v[moment->stack];
	if (known->thread != tables->thread) {
		*known = (struct known_path){ tables->thread, NO_INDEX };
		for (size_t i = stack.depth; i--;)
			known->stack = push_call(tables, known->stack, stack, i);
	}
	/* The profiler does not count a sample that has no stack. */
	if (with_state && (!stack.depth || (moment->state && moment->state != wait_running)))
		return push_state(tables, known->stack, moment->state ?: wait_unknown);
	return known->stack;
}
