// SPDX-License-Identifier: GPL-2.0
/* Naming call paths. Each site is named once. */
#include "aggregate/paths.h"

struct site_names {
	u32 first, count;
};

struct folder {
	struct paths *paths;
	struct fold *fold;
	unsigned int flags;
	VEC(struct site_names) sites; /* by number, into ->site_frames */
	VEC(u32) site_frames; /* innermost first */
	VEC(u32) stack;
	struct text name;
};

static u32 frame_of(struct folder *folder, enum fold_kind kind, const char *name,
		    const char *binary)
{
	if (folder->flags & FOLDING_BY_NAME)
		return fold_frame(folder->fold, FOLD_USER, name, "");
	return fold_frame(folder->fold, kind, name, binary);
}

/* Addresses without a symbol share a frame for each binary, or they would shred the graph. */
static const char *function_at(struct folder *folder, const struct site *site)
{
	const char *binary = site->dso ? site->dso->short_name : "unknown";

	if (site->symbol)
		return symbol_name(folder->paths->tally.session->resolver, site->symbol);
	if (binary[0] == '[')
		return binary;
	folder->name.n = 0;
	text_printf(&folder->name, "[%s]", binary);
	return text_string(&folder->name);
}

static struct site_names name_site(struct folder *folder, u32 number)
{
	struct resolver *resolver = folder->paths->tally.session->resolver;
	struct site site = paths_site(folder->paths, number);
	const char *binary = site.dso ? site.dso->short_name : "";
	u32 first = folder->site_frames.n;

	for (size_t i = 0; i + 1 < site.inline_count; i++)
		vec_push(&folder->site_frames,
			 frame_of(folder, FOLD_INLINED,
				  symbol_name(resolver, site.inlines[i].symbol), binary));
	vec_push(&folder->site_frames, frame_of(folder, site.in_kernel ? FOLD_KERNEL : FOLD_USER,
						function_at(folder, &site), binary));
	return (struct site_names){ first, folder->site_frames.n - first };
}

static void push_site(struct folder *folder, u32 number)
{
	struct site_names *names;

	vec_extend(&folder->sites, (size_t)number + 1);
	names = &folder->sites.v[number];
	if (!names->count)
		*names = name_site(folder, number);
	for (u32 i = 0; i < names->count; i++)
		vec_push(&folder->stack, folder->site_frames.v[names->first + i]);
}

static void push_task(struct folder *folder, const struct tally_row *row)
{
	enum path_split split = folder->paths->options.split;

	if (split == SPLIT_NONE)
		return;
	folder->name.n = 0;
	text_puts(&folder->name, tally_comm(row));
	if (split != SPLIT_COMM)
		text_printf(&folder->name, "-%d", row->thread->pid);
	if (split == SPLIT_TID)
		text_printf(&folder->name, "/%d", row->thread->tid);
	vec_push(&folder->stack, frame_of(folder, FOLD_TASK, text_string(&folder->name), ""));
}

void paths_fold(struct paths *paths, struct fold *fold, enum fold_side side, unsigned int flags)
{
	struct folder folder = { .paths = paths, .fold = fold, .flags = flags };
	struct path path = {};

	while (paths_next(paths, &path)) {
		size_t depth;

		folder.stack.n = 0;
		for (size_t i = 0; i < path.depth; i++)
			push_site(&folder, path.sites[i]);
		if (path.wait)
			vec_push(&folder.stack, frame_of(&folder, FOLD_TASK, path.wait, ""));
		push_task(&folder, path.row);
		depth = folder.stack.n;
		for (size_t i = 0; !(flags & FOLDING_INVERTED) && i < depth / 2; i++)
			swap(folder.stack.v[i], folder.stack.v[depth - 1 - i]);
		fold_add(fold, folder.stack.v, depth, side,
			 paths->options.count_samples ? path.row->count : path.row->period);
	}
	vec_free(&folder.sites);
	vec_free(&folder.site_frames);
	vec_free(&folder.stack);
	text_free(&folder.name);
}
