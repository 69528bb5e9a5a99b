// SPDX-License-Identifier: GPL-2.0
/* Finding, nesting and pairing rows. */
#include "aggregate/hist.h"

/* Between two builds, functions match by name, and addresses without one all match. */
static bool goes_by_name(const struct entry *parent, const struct field *field)
{
	return unlikely(parent->by_name) && field->identify;
}

static u32 hash_keys(const struct entry *parent, const struct hit *hit, const union value *values,
		     const struct columns *keys)
{
	u64 hash = (uintptr_t)parent;

	for (const struct column *key = keys->v; key < keys->v + keys->n; key++) {
		struct cell cell = { key->field, key->style, hit, .value = values[key->slot] };
		const char *name = cell.value.name;

		if (goes_by_name(parent, key->field))
			hash = hash_mix(hash, name ? hash_bytes(name, strlen(name)) : 0);
		else
			hash = hash_mix(hash, cell_hash(cell));
	}
	return hash;
}

static bool has_keys(const struct entry *entry, const struct hit *hit, const union value *values,
		     const struct columns *keys)
{
	for (const struct column *key = keys->v; key < keys->v + keys->n; key++) {
		struct cell own = entry_cell(entry, key),
			    cell = { key->field, key->style, hit, .value = values[key->slot] };

		if (goes_by_name(entry->parent, key->field) ?
			    compare_names(own.value.name, cell.value.name) :
			    !cells_are_one(own, cell))
			return false;
	}
	return true;
}

struct entry *entry_of(struct profile *profile, struct entry *parent, const struct hit *hit,
		       const union value *values, const struct columns *columns, u8 filtered)
{
	size_t size = profile->view->keys.n * sizeof(*values);
	u32 hash = hash_keys(parent, hit, values, columns);
	struct index_slot *slot;
	struct entry *entry;

	index_make_room(&profile->index, profile->entries.n);
	for (slot = index_first(&profile->index, hash); slot->id_plus_one;
	     slot = index_next(&profile->index, slot)) {
		if (slot->hash != hash)
			continue;
		entry = profile->entries.v[slot->id_plus_one - 1];
		if (entry->parent == parent && has_keys(entry, hit, values, columns))
			return entry;
	}
	entry = arena_alloc(&profile->arena, sizeof(*entry) + size);
	entry->hit = *hit;
	memcpy(entry->values, values, size);
	entry->filtered = filtered;
	entry->parent = parent;
	entry->number = profile->entries.n;
	vec_push(&parent->children, entry);
	vec_push(&profile->entries, entry);
	*slot = (struct index_slot){ hash, profile->entries.n };
	return entry;
}

/* The row of @parent that corresponds to @row, which belongs to another. */
static struct entry *entry_like(struct profile *profile, struct entry *parent,
				const struct entry *row, const struct columns *columns)
{
	return entry_of(profile, parent, &row->hit, row->values, columns, row->filtered);
}

static void add_amounts(struct amounts *to, const struct amounts *from)
{
	to->period += from->period;
	to->count += from->count;
	to->sys += from->sys;
	to->user += from->user;
	to->guest_sys += from->guest_sys;
	to->guest_user += from->guest_user;
	for (size_t i = 0; i < ARRAY_SIZE(to->weights); i++)
		to->weights[i] += from->weights[i];
	to->with_children += from->with_children;
}

/* Gives the histogram a new root and returns the old one, with its rows sorted by their keys. */
static struct entry *uproot(struct profile *profile, struct hist *hist)
{
	struct entry *old = hist->root;

	rows_sort_by_keys(old, profile);
	hist->root = arena_alloc(&profile->arena, sizeof(*hist->root));
	return old;
}

static void sum_periods(struct hist *hist)
{
	hist->all.period = hist->rowless_period;
	hist->unfiltered.period = 0;
	for (size_t i = 0; i < hist->root->children.n; i++) {
		const struct entry *row = entry_child(hist->root, i);

		hist->all.period += row->amounts.period;
		hist->unfiltered.period += row->filtered ? 0 : row->amounts.period;
	}
}

void hist_merge_by_name(struct profile *profile, struct hist *hist)
{
	struct entry *old = uproot(profile, hist);

	hist->root->by_name = true;
	vec_for_each(row, &old->children)
		add_amounts(&entry_like(profile, hist->root, *row, &profile->view->keys)->amounts,
			    &(*row)->amounts);
	vec_free(&old->children);
	sum_periods(hist);
}

static u8 filters_of(const struct columns *keys)
{
	u8 filters = 0;

	for (size_t i = 0; i < keys->n; i++)
		filters |= keys->v[i].field->filter;
	return filters;
}

/*
 * A filter is decided at the level that shows its column. The rows above stay hidden until a row
 * at that level passes, and those below it follow their parent.
 */
static void filter_nested(struct entry *entry, const struct columns *level, u8 active)
{
	u8 decided = filters_of(level) & active, passed = decided & ~entry->filtered;

	entry->filtered |=
		active & ~decided & (entry->parent->parent ? entry->parent->filtered : active);
	for (struct entry *above = entry->parent; above; above = above->parent)
		above->filtered &= ~passed;
}

/* By the keys of the table that it is shown in, which is @leader's. */
static void nest(struct profile *profile, struct hist *hist, const struct event *leader)
{
	struct entry *old = uproot(profile, hist);
	/* A filter whose column is not shown at all goes by the row's first sample. */
	u8 active = profile->view->filters & filters_of(&profile->view->keys);
	struct columns level;

	vec_for_each(row, &old->children) {
		struct entry *entry = hist->root;

		for (u32 depth = 0; view_level(profile->view, leader, depth, &level); depth++) {
			entry = entry_like(profile, entry, *row, &level);
			if (!entry->amounts.count)
				filter_nested(entry, &level, active);
			add_amounts(&entry->amounts, &(*row)->amounts);
		}
		vec_for_each(part, &(*row)->parts)
			vec_push(&entry->parts, *part);
	}
	vec_free(&old->children);
	sum_periods(hist);
}

static void pair_rows(struct profile *profile, const struct event *event, struct entry *leader,
		      struct entry *member, u32 index, u32 depth)
{
	struct columns level;

	view_level(profile->view, event, depth, &level);
	vec_for_each(row, &member->children) {
		size_t known = profile->entries.n;
		struct entry *entry = entry_like(profile, leader, *row, &level);

		entry->stand_in |= profile->entries.n != known;
		vec_push(&entry->paired, ((struct paired_amounts){ index, (*row)->amounts }));
		if ((*row)->children.n)
			pair_rows(profile, event, entry, *row, index, depth + 1);
	}
}

void hist_pair(struct profile *profile, struct hist *leader, struct hist *member, u32 index)
{
	profile->has_pairs = true;
	pair_rows(profile, leader->event, leader->root, member->root, index, 0);
}

const struct amounts *entry_member(const struct entry *entry, u32 member)
{
	const struct paired_amounts *paired = entry->paired.v;
	/* The members rise from 1, so this one is no further on than its own number. */
	size_t low = 0, high = min_t(size_t, entry->paired.n, member);

	if (!member)
		return &entry->amounts;
	if (high && paired[high - 1].member == member)
		return &paired[high - 1].amounts;
	while (low < high) {
		size_t middle = (low + high) / 2;

		if (paired[middle].member == member)
			return &paired[middle].amounts;
		if (paired[middle].member < member)
			low = middle + 1;
		else
			high = middle;
	}
	return NULL;
}

bool entry_is_shown(const struct entry *entry, const struct hist *hist, const struct view *view)
{
	u64 total = hist_totals(hist, view)->period;
	u64 period = view->children ? entry->amounts.with_children : entry->amounts.period;

	return !entry->filtered &&
	       (total ? (float)(period * 100.0 / total) : 0) >= view->percent_limit;
}

static struct hist *leader_of(const struct hists *hists, struct hist *hist, const struct view *view,
			      bool forced)
{
	const struct event *leader = hist->event->leader;

	if (forced)
		return hists->v;
	/* That event is there only because some CPUs cannot count loads without it. */
	if (!view->group || (leader->name && strstr(leader->name, "mem-loads-aux")))
		return hist;
	return &hists->v[leader->index];
}

bool hists_have_groups(const struct hists *hists)
{
	vec_for_each(hist, hists) {
		if (hist->event->members > 1)
			return true;
	}
	return false;
}

void profile_arrange(struct profile *profile, const struct hists *hists)
{
	const struct view *view = profile->view;
	bool forced = view->force_group && !hists_have_groups(hists);

	vec_for_each(hist, hists) {
		struct hist *leader = leader_of(hists, hist, view, forced);

		if (view->hierarchy)
			nest(profile, hist, leader->event);
		else
			sum_periods(hist);
		if (leader != hist)
			hist_pair(profile, leader, hist, leader->members.n);
		vec_push(&leader->members, hist);
	}
	vec_for_each(hist, hists) {
		if (hist->members.n)
			rows_sort(hist->root, profile, hist->members.n);
	}
}

void profile_free(struct profile *profile)
{
	bool owns = profile->walks.n || profile->view->hierarchy || profile->has_pairs;

	vec_for_each(hists, &profile->recordings) {
		vec_for_each(hist, hists) {
			vec_free(&hist->root->children);
			vec_free(&hist->members);
		}
	}
	/* The rows of a flat table own nothing, and visiting them all takes a while. */
	for (size_t i = 0; i < profile->entries.n && owns; i++) {
		vec_free(&profile->entries.v[i]->paired);
		vec_free(&profile->entries.v[i]->children);
		vec_free(&profile->entries.v[i]->parts);
	}
	vec_free(&profile->recordings);
	vec_free(&profile->entries);
	vec_free(&profile->frames);
	vec_free(&profile->walks);
	interner_free(&profile->nodes);

	free(profile->index.slots);
	arena_free(&profile->arena);
}
