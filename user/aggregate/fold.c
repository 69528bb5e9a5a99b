// SPDX-License-Identifier: GPL-2.0
#include "aggregate/fold.h"

u32 fold_frame(struct fold *fold, enum fold_kind kind, const char *name, const char *binary)
{
	size_t name_size = strlen(name) + 1;
	const char *copy;
	u32 id;

	fold->key.n = 0;
	text_putc(&fold->key, (char)kind);
	text_put(&fold->key, name, name_size);
	text_puts(&fold->key, binary);
	id = intern(&fold->frame_keys, fold->key.v, fold->key.n);
	copy = (const char *)fold->frame_keys.items.v[id].key + 1;
	if (id == fold->frames.n)
		vec_push(&fold->frames, ((struct fold_frame){ copy, copy + name_size, kind }));
	return id;
}

u32 fold_add(struct fold *fold, const u32 *frames, u32 depth, enum fold_side side, u64 weight)
{
	u32 id = intern(&fold->stack_keys, frames, depth * sizeof(*frames));

	/* The key is rewritten by fold_finish(), when nothing is looked up any more. */
	if (id == fold->stacks.n)
		vec_push(&fold->stacks,
			 ((struct fold_stack){
				 (u32 *)fold->stack_keys.items.v[id].key, depth, id, {} }));
	fold->stacks.v[id].weight[side] += weight;
	fold->total[side] += weight;
	return id;
}

u32 fold_shared_depth(const struct fold_stack *a, const struct fold_stack *b)
{
	u32 limit = min(a->depth, b->depth), depth = 0;

	while (depth < limit && a->frames[depth] == b->frames[depth])
		depth++;
	return depth;
}

struct placed_frame {
	struct fold_frame frame;
	u32 old_id;
};

static int order_frames(const void *left, const void *right)
{
	const struct fold_frame *a = left, *b = right;

	return strcmp(a->name, b->name)		    ?:
		       strcmp(a->binary, b->binary) ?:
						      compare(a->kind, b->kind);
}

/* Afterwards, comparing two ids compares their names. */
static void renumber_frames(struct fold *fold)
{
	u32 *new_ids = xcalloc(fold->frames.n, sizeof(*new_ids));
	VEC(struct placed_frame) sorted = {};

	for (u32 id = 0; id < fold->frames.n; id++)
		vec_push(&sorted, ((struct placed_frame){ fold->frames.v[id], id }));
	vec_sort(&sorted, order_frames);
	for (u32 id = 0; id < sorted.n; id++) {
		fold->frames.v[id] = sorted.v[id].frame;
		new_ids[sorted.v[id].old_id] = id;
	}
	vec_for_each(stack, &fold->stacks)
		for (u32 i = 0; i < stack->depth; i++)
			stack->frames[i] = new_ids[stack->frames[i]];
	vec_free(&sorted);
	free(new_ids);
}

static int order_stacks(const void *left, const void *right)
{
	const struct fold_stack *a = left, *b = right;
	u32 shared = fold_shared_depth(a, b);

	if (shared == a->depth || shared == b->depth)
		return compare(a->depth, b->depth);
	return compare(a->frames[shared], b->frames[shared]);
}

void fold_finish(struct fold *fold)
{
	renumber_frames(fold);
	vec_sort(&fold->stacks, order_stacks);
}

void fold_free(struct fold *fold)
{
	vec_free(&fold->frames);
	vec_free(&fold->stacks);
	interner_free(&fold->frame_keys);
	interner_free(&fold->stack_keys);
	text_free(&fold->key);
}
