// SPDX-License-Identifier: GPL-2.0
/* Folding call paths. Each call is described once. */
#include "aggregate/paths.h"

#include "symbols/srcline.h"

struct call_frames {
	u32 first, count;
};

struct folder {
	struct paths *paths;
	struct fold *fold;
	unsigned int flags;
	VEC(struct call_frames) calls; /* by number, into ->frames */
	VEC(u32) frames; /* innermost first */
	VEC(u32) stack;
	struct text name;
};

static u32 frame_of(struct folder *folder, enum fold_kind kind, const char *name,
		    const char *binary)
{
	if (folder->flags & FOLDING_BY_NAME)
		return fold_frame(folder->fold, FOLD_USER, name, "");
	return fold_frame(folder->fold, kind, *name ? name : FOLD_UNNAMED, binary);
}

static const char *function_at(struct folder *folder, const struct frame *frame)
{
	return paths_frame_is_stackless(folder->paths, frame) ? STACKLESS :
								frame_label(frame, &folder->name);
}

static struct call_frames describe_call(struct folder *folder, u32 number)
{
	struct frame frame = paths_frame(folder->paths, number);
	enum fold_kind kind = frame.at.cpumode == PERF_RECORD_MISC_KERNEL ? FOLD_KERNEL : FOLD_USER;
	const char *binary = frame.at.dso ? frame.at.dso->short_name : "";
	u32 first = folder->frames.n;

	do {
		bool inlined =
			folder->flags & FOLDING_MARKS_COPIES ? frame.has_outer : frame.inlined;

		vec_push(&folder->frames, frame_of(folder, inlined ? FOLD_INLINED : kind,
						   function_at(folder, &frame), binary));
	} while (frame_step_out(&frame));
	return (struct call_frames){ first, folder->frames.n - first };
}

static void push_call(struct folder *folder, u32 number)
{
	struct call_frames *names;

	vec_extend(&folder->calls, (size_t)number + 1);
	names = &folder->calls.v[number];
	if (!names->count)
		*names = describe_call(folder, number);
	for (u32 i = 0; i < names->count; i++)
		vec_push(&folder->stack, folder->frames.v[names->first + i]);
}

static void push_task(struct folder *folder, const struct path *path)
{
	const struct tally_row *row = path->row;
	enum path_split split = folder->paths->options.split;

	if (split == SPLIT_NONE)
		return;
	folder->name.n = 0;
	text_puts(&folder->name, path->comm);
	if (split != SPLIT_COMM)
		text_printf(&folder->name, "-%d", row->thread->pid);
	if (split == SPLIT_TID)
		text_printf(&folder->name, "/%d", row->thread->tid);
	vec_push(&folder->stack, frame_of(folder, FOLD_TASK, text_string(&folder->name), ""));
}

void paths_fold_each(struct paths *paths, struct fold *fold, enum fold_side side,
		     unsigned int flags, const struct path_visitor *visitor)
{
	struct folder folder = { .paths = paths, .fold = fold, .flags = flags };
	struct path path = {};

	while (paths_next(paths, &path)) {
		u64 weight = paths->options.count_samples ? path.row->count : path.row->period;
		size_t depth;
		u32 id;

		if (!weight)
			continue;
		folder.stack.n = 0;
		for (size_t i = 0; i < path.depth; i++)
			push_call(&folder, path.calls[i]);
		if (path.wait)
			vec_push(&folder.stack, frame_of(&folder, FOLD_TASK, path.wait, ""));
		push_task(&folder, &path);
		depth = folder.stack.n;
		for (size_t i = 0; !(flags & FOLDING_INVERTED) && i < depth / 2; i++)
			swap(folder.stack.v[i], folder.stack.v[depth - 1 - i]);
		id = fold_add(fold, folder.stack.v, depth, side, weight);
		if (visitor)
			visitor->visit(visitor->context, &path, id, weight);
	}
	vec_free(&folder.calls);
	vec_free(&folder.frames);
	vec_free(&folder.stack);
	text_free(&folder.name);
}
