// SPDX-License-Identifier: GPL-2.0
/* From the rows of a tally to the rows of histograms. */
#include "aggregate/call-paths.h"
#include "aggregate/charges.h"
#include "base/parallel.h"

#define ROWS_AT_ONCE 512
#define AHEAD	     8

/* The row that a frame last stood for. */
struct caller {
	u32 row;
	u32 context; /* plus one */
};

struct filling {
	struct call_paths paths;
	struct profile *profile;
	const struct view *view;
	const struct tally *tally;
	struct interner contexts; /* what a caller's row depends on besides its frame */
	VEC(struct caller) callers; /* by frame */
	struct charges charges;
	struct described_branch *branches; /* by the tally's number */
	bool has_stacks;
	struct hist *hists;
};

/* All that any thread can work out about a row of the tally. */
struct named_row {
	struct tally_row row;
	struct hit hit;
	struct call_path path;
	u8 filtered;
};

struct named_rows {
	struct arena paths;
	size_t count;
	struct named_row v[ROWS_AT_ONCE];
};

static struct frame describe_for(const struct filling *fill, const struct location *at)
{
	return describe(fill->tally->stream->symbols, at,
			needs_all(fill->view->needs, NEEDS_LINE) ? DESCRIBE_LINE : 0);
}

static void describe_branch(size_t id, void *context)
{
	const struct filling *fill = context;
	const struct branch *taken = fill->tally->branches.items.v[id].key;

	fill->branches[id] = (struct described_branch){ taken, describe_for(fill, &taken->from),
							describe_for(fill, &taken->to) };
}

static u8 filtered_by_view(const struct view *view, const struct hit *hit)
{
	if (view->exclude_other && !hit->parent)
		return FILTERED_OTHERWISE;
	if (view->symbol_filter &&
	    !(hit->frame.name && strstr(hit->frame.name, view->symbol_filter)))
		return FILTERED_OTHERWISE;
	return 0;
}

static struct entry *entry_for(struct filling *fill, struct hist *hist, const struct tally_row *row,
			       const struct hit *hit, u8 filtered)
{
	union value values[TALLY_KEYS_MAX];

	for (size_t i = 0; i < fill->view->keys.n; i++)
		values[i] = tally_value(fill->tally, row, fill->view->keys.v[i].field, hit);
	return entry_of(fill->profile, hist->root, hit, values, &fill->view->keys,
			filtered | filtered_by_view(fill->view, hit));
}

static void add_part(struct entry *entry, const struct walk *walk, u32 id)
{
	vec_push(&entry->parts, ((struct walk_part){ id, 0 }));
	entry->longest_part = max(entry->longest_part, walk->length);
	entry->amounts.with_children += walk->period;
}

/* perf shows a caller by its address in memory, though a sampled address by its offset. */
static void move_to_caller(struct hit *hit, const struct frame *caller)
{
	hit->frame = *caller;
	hit->address = caller->at.ip;
}

static void charge_callers(struct filling *fill, const struct named_row *named, u8 filtered)
{
	const struct tally_row *row = &named->row;
	const u64 words[] = { row->key.event, row->key.word, row->key.words,
			      (uintptr_t)named->hit.parent };
	const u32 context = intern(&fill->contexts, words, sizeof(words)) + 1;
	const struct call_path path = named->path;
	u32 cpumode = named->hit.frame.at.cpumode, *rows;

	vec_reserve(&fill->charges.rows, fill->charges.rows.n + path.length);
	rows = fill->charges.rows.v + fill->charges.rows.n;
	fill->charges.rows.n += path.length;
	for (u32 i = 0, seen = 0; i < path.length; i++) {
		struct caller *caller = &fill->callers.v[path.frames[i]];

		if (unlikely(caller->context != context)) {
			const struct graph_frame *frames = fill->profile->frames.v;
			struct hist *hist = &fill->hists[row->key.event];
			struct hit hit = named->hit;

			/* An address in no map shows the mode of the one before it. */
			for (; seen <= i; seen++) {
				const struct location *at = &frames[path.frames[seen]].frame.at;

				cpumode = at->dso ? at->cpumode : cpumode;
			}
			move_to_caller(&hit, &frames[path.frames[i]].frame);
			hit.frame.at.cpumode = cpumode;
			caller->row = entry_for(fill, hist, row, &hit, filtered)->number;
			caller->context = context;
		}
		rows[i] = caller->row;
	}
}

/* Returns false for a row that is to be left out altogether. */
static bool describe_row(const struct filling *fill, const struct tally_row *row, struct hit *hit)
{
	struct location at = tally_location(row);
	bool any = !fill->view->hide_unresolved;

	*hit = (struct hit){ describe_for(fill, &at), at.offset, .thread = row->thread };
	if (!any && !hit->frame.symbol)
		return false;
	if (!(fill->tally->options.needs & NEEDS_BRANCH))
		return true;
	hit->branch = &fill->branches[row->key.branch];
	move_to_caller(hit, &hit->branch->to);
	hit->frame.at.cpumode = at.cpumode;
	return any || (hit->branch->from.symbol && hit->branch->to.symbol);
}

static void add_amounts(struct amounts *to, const struct tally *tally, const struct tally_row *row)
{
	const struct weights weights = tally_weights(tally, row);
	const u8 mode = row->key.cpumode;

	to->period += row->period;
	to->count += row->count;
	to->sys += mode == PERF_RECORD_MISC_KERNEL ? row->period : 0;
	to->user += mode == PERF_RECORD_MISC_USER ? row->period : 0;
	to->guest_sys += mode == PERF_RECORD_MISC_GUEST_KERNEL ? row->period : 0;
	to->guest_user += mode == PERF_RECORD_MISC_GUEST_USER ? row->period : 0;
	to->weights[0] += weights.total * row->count;
	to->weights[1] += weights.instruction * row->count;
	to->weights[2] += weights.retirement * row->count;
}

/* Rows and their stacks lie all over memory, so this also fetches some that are further on. */
static const struct tally_row *row_at(const struct filling *fill, size_t index)
{
	const struct tally *tally = fill->tally;
	const size_t last = tally->rows.n - 1;

	__builtin_prefetch(tally->rows.v[min(index + 3 * AHEAD, last)]);
	__builtin_prefetch(&tally->rows.v[min(index + 3 * AHEAD, last)]->offset);
	if (fill->has_stacks) {
		const struct tally_row *far = tally->rows.v[min(index + 2 * AHEAD, last)];
		const struct stack near =
			tally_stack(tally, tally->rows.v[min(index + AHEAD, last)]);

		if (tally_has_stack(tally, far))
			__builtin_prefetch(stacks_item(&tally->stacks, far->key.stack));
		for (size_t i = 0; i < near.depth; i += CACHE_LINE / sizeof(u32))
			__builtin_prefetch(near.locations + i);
	}
	return tally->rows.v[index];
}

static bool is_left_out(const struct filling *fill, size_t index)
{
	return fill->profile->left_out && fill->profile->left_out[index];
}

static bool is_rowless(const struct view *view, u8 filtered)
{
	return filtered & (FILTERED_OTHERWISE | (view->filters_exactly ? view->filters : 0));
}

static void meet_stacks(size_t part, void *context)
{
	struct filling *fill = context;
	const size_t end = min((part + 1) * ROWS_AT_ONCE, fill->tally->rows.n);

	for (size_t i = part * ROWS_AT_ONCE; i < end; i++) {
		const struct tally_row *row = row_at(fill, i);
		struct hit hit;

		if ((!fill->view->hide_unresolved || describe_row(fill, row, &hit)) &&
		    !is_left_out(fill, i) &&
		    !(fill->view->filters_exactly &&
		      is_rowless(fill->view, tally_filtered(fill->tally, row))))
			call_paths_meet(&fill->paths, tally_stack(fill->tally, row), i);
	}
}

static void name_rows(void *context, void *slot, size_t part)
{
	const struct filling *fill = context;
	const size_t end = min((part + 1) * ROWS_AT_ONCE, fill->tally->rows.n);
	struct named_rows *rows = slot;

	rows->count = 0;
	for (size_t i = part * ROWS_AT_ONCE; i < end; i++) {
		struct named_row *named = &rows->v[rows->count];

		named->row = *row_at(fill, i);
		if (!describe_row(fill, &named->row, &named->hit))
			continue;
		named->filtered = is_left_out(fill, i) ? FILTERED_OTHERWISE :
							 tally_filtered(fill->tally, &named->row);
		if (fill->has_stacks && !is_rowless(fill->view, named->filtered))
			named->path = call_path_of(
				&fill->paths, tally_stack(fill->tally, &named->row), &rows->paths);
		rows->count++;
	}
}

static void add_row(struct filling *fill, struct named_row *named)
{
	const struct tally_row *row = &named->row;
	const struct call_path *path = &named->path;
	struct hist *hist = &fill->hists[row->key.event];
	struct profile *profile = fill->profile;
	const struct view *view = fill->view;
	struct hit *hit = &named->hit;
	u8 filtered = named->filtered;
	struct entry *entry;

	profile->samples += row->count;
	profile->unnamed_samples += hit->frame.symbol || (view->waits && !row->ip) ? 0 : row->count;
	hist->all.count += row->count;
	if (is_rowless(view, filtered)) {
		hist->rowless_period += row->period;
		return;
	}
	hit->parent = path->parent;
	if (path->top) {
		move_to_caller(hit, path->top);
		filtered = 0;
	}
	entry = entry_for(fill, hist, row, hit, filtered);
	add_amounts(&entry->amounts, fill->tally, row);
	if (!(entry->filtered & view->filters) != !(filtered & view->filters))
		profile->misfiltered_samples += row->count;
	hist->unfiltered.count += entry->filtered ? 0 : row->count;
	if (fill->has_stacks) {
		const struct walk walk = { path->frames, path->length, row->period, row->count };

		if (view->children) {
			vec_push(&fill->charges.rows, entry->number);
			charge_callers(fill, named, filtered);
		} else {
			add_part(entry, &walk, profile->walks.n);
		}
		vec_push(&profile->walks, walk);
	}
}

static bool add_rows(void *fill, void *slot)
{
	struct named_rows *rows = slot;

	for (size_t i = 0; i < rows->count; i++)
		add_row(fill, &rows->v[i]);
	return true;
}

static void keep_paths(void *fill, void *slot)
{
	arena_absorb(&((struct filling *)fill)->profile->arena,
		     &((struct named_rows *)slot)->paths);
}

static void fill_rows(struct filling *fill)
{
	const size_t parts = DIV_ROUND_UP(fill->tally->rows.n, ROWS_AT_ONCE);
	const size_t branches = fill->tally->branches.items.n;
	struct profile *profile = fill->profile;

	fill->has_stacks = (fill->view->needs & (NEEDS_STACK | NEEDS_BRANCH)) == NEEDS_STACK;
	fill->branches = arena_alloc(&profile->arena, branches * sizeof(*fill->branches));
	pool_for(profile->pool, branches, describe_branch, fill);
	if (fill->has_stacks) {
		pool_for(profile->pool, parts, meet_stacks, fill);
		call_paths_name(&fill->paths);
		vec_reserve(&profile->walks, profile->walks.n + fill->tally->rows.n);
		vec_extend(&fill->callers, fill->view->children ? profile->frames.n : 0);
		fill->charges =
			(struct charges){ profile->walks.n, .first_entry = profile->entries.n };
	}
	pipeline_run(profile->pool, &(struct pipeline){ fill, parts, sizeof(struct named_rows),
							name_rows, add_rows, keep_paths });
	if (fill->charges.rows.n)
		charges_settle(&fill->charges, profile);
}

static int check_keys(const struct filling *fill, struct error *err)
{
	for (size_t i = 0; i < fill->view->keys.n; i++) {
		const struct field *field = fill->view->keys.v[i].field;

		if (field->of_sample && !tally_counts_by(&fill->tally->options, field))
			return fail(err, "the samples were not counted by %s", field->name);
	}
	return 0;
}

int profile_add(struct profile *profile, const struct tally *tally, struct hists *hists,
		struct error *err)
{
	const struct events *events = &tally->stream->rec.events;
	struct filling fill = { .profile = profile, .view = profile->view, .tally = tally };
	int ret = call_paths_init(&fill.paths, profile, tally, err) ?: check_keys(&fill, err);

	profile->pool = tally->stream->pool;
	hists->n = events->list.n;
	hists->v = arena_alloc(&profile->arena, hists->n * sizeof(*hists->v));
	for (size_t i = 0; i < hists->n; i++) {
		hists->v[i].event = events->list.v[i];
		hists->v[i].root = arena_alloc(&profile->arena, sizeof(struct entry));
	}
	vec_push(&profile->recordings, *hists);
	fill.hists = hists->v;
	if (!ret)
		fill_rows(&fill);
	call_paths_free(&fill.paths);
	interner_free(&fill.contexts);
	vec_free(&fill.callers);
	vec_free(&fill.charges.rows);
	return ret;
}
