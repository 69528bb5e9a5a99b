// SPDX-License-Identifier: GPL-2.0
/* From the rows of a tally to the rows of histograms. */
#include "aggregate/call-paths.h"

/* The row that a frame last stood for. */
struct caller {
	struct entry *entry;
	u32 context;
};

struct filling {
	struct call_paths paths;
	struct profile *profile;
	const struct view *view;
	const struct tally *tally;
	u8 places[TALLY_KEYS_MAX]; /* of the view's keys among the tally's */
	struct interner contexts; /* what a caller's row depends on besides its frame */
	VEC(struct caller) callers; /* by frame */
	VEC(const struct described_branch *) branches; /* by the tally's number */
};

static struct frame describe_for(const struct filling *fill, const struct location *at)
{
	return describe(fill->tally->stream->symbols, at,
			needs_all(fill->view->needs, NEEDS_LINE) ? DESCRIBE_LINE : 0);
}

static const struct described_branch *branch_of(struct filling *fill, const struct tally_row *row)
{
	const struct described_branch **known = &fill->branches.v[row->key.branch];
	const struct branch *taken = tally_branch(fill->tally, row);

	if (!*known) {
		const struct described_branch branch = { taken, describe_for(fill, &taken->from),
							 describe_for(fill, &taken->to) };

		*known = arena_copy(&fill->profile->arena, &branch, sizeof(branch));
	}
	return *known;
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
		values[i] = tally_value(fill->tally, row, fill->places[i], hit);
	return entry_of(fill->profile, hist->root, hit, values, &fill->view->keys,
			filtered | filtered_by_view(fill->view, hit));
}

static void add_part(struct entry *entry, const struct walk *walk, struct walk_part part)
{
	/* A function that recurses is charged once, from where it first appears. */
	if (entry->parts.n && entry->last_walk == part.walk)
		return;
	vec_push(&entry->parts, part);
	entry->last_walk = part.walk;
	entry->longest_part = max(entry->longest_part, walk->length - part.from);
	entry->amounts.with_children += walk->period;
}

/* perf shows a caller by its address in memory, though a sampled address by its offset. */
static void move_to_caller(struct hit *hit, const struct frame *caller)
{
	hit->frame = *caller;
	hit->address = caller->at.ip;
}

static void charge_callers(struct filling *fill, struct hist *hist, const struct tally_row *row,
			   struct hit hit, u8 filtered)
{
	const u64 words[] = { row->key.event, row->key.word, row->key.words,
			      (uintptr_t)hit.parent };
	u32 context = intern(&fill->contexts, words, sizeof(words)), cpumode = hit.frame.at.cpumode;
	struct profile *profile = fill->profile;
	u32 id = profile->walks.n - 1;
	const struct walk *walk = &profile->walks.v[id];

	vec_extend(&fill->callers, profile->frames.n);
	for (u32 i = 0; i < walk->length; i++) {
		const struct frame *frame = &profile->frames.v[walk->frames[i]].frame;
		struct caller *caller = &fill->callers.v[walk->frames[i]];

		/* An address in no map shows the mode of the one before it. */
		if (frame->at.dso)
			cpumode = frame->at.cpumode;
		if (!caller->entry || caller->context != context) {
			move_to_caller(&hit, frame);
			hit.frame.at.cpumode = cpumode;
			*caller = (struct caller){ entry_for(fill, hist, row, &hit, filtered),
						   context };
		}
		add_part(caller->entry, walk, (struct walk_part){ id, i });
	}
}

/* Returns false for a row that is to be left out altogether. */
static bool describe_row(struct filling *fill, const struct tally_row *row, struct hit *hit)
{
	struct location at = tally_location(row);
	bool any = !fill->view->hide_unresolved;

	*hit = (struct hit){ describe_for(fill, &at), at.offset, .thread = row->thread };
	if (!any && !hit->frame.symbol)
		return false;
	if (!(fill->tally->options.needs & NEEDS_BRANCH))
		return true;
	hit->branch = branch_of(fill, row);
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

static void add_row(struct filling *fill, struct hist *hist, const struct tally_row *row)
{
	const struct view *view = fill->view;
	bool has_stacks = (view->needs & (NEEDS_STACK | NEEDS_BRANCH)) == NEEDS_STACK;
	struct profile *profile = fill->profile;
	struct call_path path = {};
	struct entry *entry;
	struct hit hit;
	u8 filtered;

	if (!describe_row(fill, row, &hit))
		return;
	filtered = tally_filtered(fill->tally, row);
	profile->samples += row->count;
	hist->all.count += row->count;
	if (view->filters_exactly && (filtered & view->filters)) {
		hist->rowless_period += row->period;
		return;
	}
	if (has_stacks)
		path = call_path_of(&fill->paths, tally_stack(fill->tally, row));
	hit.parent = path.parent;
	if (path.top) {
		move_to_caller(&hit, path.top);
		filtered = 0;
	}
	entry = entry_for(fill, hist, row, &hit, filtered);
	add_amounts(&entry->amounts, fill->tally, row);
	profile->unnamed_samples += hit.frame.symbol ? 0 : row->count;
	if (!(entry->filtered & view->filters) != !(filtered & view->filters))
		profile->misfiltered_samples += row->count;
	hist->unfiltered.count += entry->filtered ? 0 : row->count;
	if (has_stacks) {
		const struct walk walk = { path.frames, path.length, row->period, row->count };

		add_part(entry, &walk, (struct walk_part){ profile->walks.n, 0 });
		vec_push(&profile->walks, walk);
		if (view->children)
			charge_callers(fill, hist, row, hit, filtered);
	}
}

static int find_keys(struct filling *fill, struct error *err)
{
	const struct tally_options *counted = &fill->tally->options;

	for (size_t i = 0; i < fill->view->keys.n; i++) {
		const struct field *field = fill->view->keys.v[i].field;
		u8 place = 0;

		while (place < counted->key_count && counted->keys[place] != field)
			place++;
		if (place == counted->key_count)
			return fail(err, "the samples were not counted by %s", field->name);
		fill->places[i] = place;
	}
	return 0;
}

int profile_add(struct profile *profile, const struct tally *tally, struct hists *hists,
		struct error *err)
{
	const struct events *events = &tally->stream->rec.events;
	struct filling fill = { .profile = profile, .view = profile->view, .tally = tally };
	int ret = call_paths_init(&fill.paths, profile, tally, err) ?: find_keys(&fill, err);

	profile->pool = tally->stream->pool;
	hists->n = events->list.n;
	hists->v = arena_alloc(&profile->arena, hists->n * sizeof(*hists->v));
	for (size_t i = 0; i < hists->n; i++) {
		hists->v[i].event = events->list.v[i];
		hists->v[i].root = arena_alloc(&profile->arena, sizeof(struct entry));
	}
	vec_push(&profile->recordings, *hists);
	vec_extend(&fill.branches, tally->branches.items.n);
	for (size_t i = 0; !ret && i < tally->rows.n; i++)
		add_row(&fill, &hists->v[tally->rows.v[i].key.event], &tally->rows.v[i]);
	call_paths_free(&fill.paths);
	interner_free(&fill.contexts);
	vec_free(&fill.callers);
	vec_free(&fill.branches);
	return ret;
}
