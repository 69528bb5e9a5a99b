// SPDX-License-Identifier: GPL-2.0
/* Finding, nesting and pairing rows. */
#include "aggregate/hist.h"

static struct entry *entry_new(struct profile *profile)
{
	return arena_alloc(&profile->arena, sizeof(struct entry));
}

static bool has_identity(const struct entry *entry, const struct columns *columns, const u64 *words,
			 size_t count)
{
	u64 own[SUBJECT_WORDS_MAX];

	return subject_identify(&entry->subject, columns, entry->parent->by_name, own) == count &&
	       !memcmp(own, words, count * sizeof(*words));
}

struct entry *entry_of(struct profile *profile, struct entry *parent, const struct subject *subject,
		       const struct columns *columns, u8 filtered)
{
	u64 words[SUBJECT_WORDS_MAX];
	size_t count = subject_identify(subject, columns, parent->by_name, words);
	u32 hash = hash_mix(hash_bytes(words, count * sizeof(*words)), (uintptr_t)parent);
	struct index_slot *slot;
	struct entry *entry;

	index_make_room(&profile->index, profile->entries.n);
	for (slot = index_first(&profile->index, hash); slot->id_plus_one;
	     slot = index_next(&profile->index, slot)) {
		if (slot->hash != hash)
			continue;
		entry = profile->entries.v[slot->id_plus_one - 1];
		if (entry->parent == parent && has_identity(entry, columns, words, count))
			return entry;
	}
	entry = entry_new(profile);
	entry->subject = *subject;
	entry->filtered = filtered;
	entry->parent = parent;
	vec_push(&parent->children, entry);
	vec_push(&profile->entries, entry);
	*slot = (struct index_slot){ hash, profile->entries.n };
	return entry;
}

bool view_level(const struct view *view, u32 depth, struct columns *columns)
{
	int level = -1;

	columns->n = 0;
	for (size_t i = 0; i < view->order.n; i++) {
		const struct column *column = &view->order.v[i];

		if (!column_is_key(column->id))
			continue;
		if (view->hierarchy && level >= 0 && column->level != level && !depth--)
			return true;
		if (view->hierarchy && column->level != level)
			columns->n = 0;
		level = column->level;
		columns->v[columns->n++] = *column;
	}
	return !depth;
}

static void add_amounts(struct entry *to, const struct entry *from)
{
	to->period += from->period;
	to->count += from->count;
	to->sys += from->sys;
	to->user += from->user;
	to->with_children += from->with_children;
}

/* Gives the histogram a new root and returns the old one, with its rows sorted by subject. */
static struct entry *uproot(struct profile *profile, struct hist *hist)
{
	struct entry *old = hist->root;

	rows_sort_by_subject(old, profile->view);
	hist->root = entry_new(profile);
	return old;
}

static void sum_periods(struct hist *hist)
{
	hist->all.period = hist->rowless_period;
	hist->unfiltered.period = 0;
	for (size_t i = 0; i < hist->root->children.n; i++) {
		const struct entry *row = entry_child(hist->root, i);

		hist->all.period += row->period;
		hist->unfiltered.period += row->filtered ? 0 : row->period;
	}
}

void hist_merge_by_name(struct profile *profile, struct hist *hist)
{
	struct entry *old = uproot(profile, hist);

	hist->root->by_name = true;
	vec_for_each(row, &old->children)
		add_amounts(entry_of(profile, hist->root, &(*row)->subject, &profile->view->order,
				     (*row)->filtered),
			    *row);
	vec_free(&old->children);
	sum_periods(hist);
}

static u8 filters_of(const struct columns *columns)
{
	return (columns_find(columns, COLUMN_PID) || columns_find(columns, COLUMN_COMM) ?
			FILTERED_THREAD :
			0) |
	       (columns_find(columns, COLUMN_DSO) ? FILTERED_DSO : 0) |
	       (columns_find(columns, COLUMN_SYMBOL) ? FILTERED_SYMBOL : 0);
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

static void nest(struct profile *profile, struct hist *hist)
{
	struct entry *old = uproot(profile, hist);
	/* A filter whose column is not shown at all goes by the row's first sample. */
	u8 active = profile->view->filters & filters_of(&profile->view->order);
	struct columns level;

	vec_for_each(row, &old->children) {
		struct entry *entry = hist->root;

		for (u32 depth = 0; view_level(profile->view, depth, &level); depth++) {
			entry = entry_of(profile, entry, &(*row)->subject, &level,
					 (*row)->filtered);
			if (!entry->count)
				filter_nested(entry, &level, active);
			add_amounts(entry, *row);
		}
		vec_for_each(part, &(*row)->parts)
			vec_push(&entry->parts, *part);
	}
	vec_free(&old->children);
	sum_periods(hist);
}

static void pair_rows(struct profile *profile, struct entry *leader, struct entry *member,
		      u32 index, u32 depth)
{
	struct columns level;

	view_level(profile->view, depth, &level);
	vec_for_each(row, &member->children) {
		size_t known = profile->entries.n;
		struct entry *entry =
			entry_of(profile, leader, &(*row)->subject, &level, (*row)->filtered);
		struct entry *last = entry;

		entry->stand_in |= profile->entries.n != known;
		while (last->pair)
			last = last->pair;
		/* A copy, since one histogram may be paired with several. */
		last->pair = entry_new(profile);
		add_amounts(last->pair, *row);
		last->pair->member = index;
		pair_rows(profile, entry, *row, index, depth + 1);
	}
}

void hist_pair(struct profile *profile, struct hist *leader, struct hist *member, u32 index)
{
	pair_rows(profile, leader->root, member->root, index, 0);
}

const struct entry *entry_member(const struct entry *entry, u32 member)
{
	while (entry && entry->member != member)
		entry = entry->pair;
	return entry;
}

u64 entry_amount(const struct entry *entry, enum column_id id)
{
	if (!entry)
		return 0;
	switch (id) {
	case COLUMN_SYS:
		return entry->sys;
	case COLUMN_USER:
		return entry->user;
	case COLUMN_CHILDREN:
		return entry->with_children;
	case COLUMN_SAMPLES:
		return entry->count;
	default:
		return entry->period;
	}
}

bool entry_is_shown(const struct entry *entry, const struct hist *hist, const struct view *view)
{
	u64 total = hist_totals(hist, view)->period;
	u64 period = view->children ? entry->with_children : entry->period;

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
			nest(profile, hist);
		else
			sum_periods(hist);
		if (leader != hist)
			hist_pair(profile, leader, hist, leader->members.n);
		vec_push(&leader->members, hist);
	}
	vec_for_each(hist, hists) {
		if (hist->members.n)
			rows_sort(hist->root, view, hist->members.n);
	}
}

void profile_free(struct profile *profile)
{
	vec_for_each(hists, &profile->recordings) {
		vec_for_each(hist, hists) {
			vec_free(&hist->root->children);
			vec_free(&hist->members);
		}
	}
	/* The rows of a flat table own nothing, and visiting them all takes a while. */
	for (size_t i = 0; i < profile->entries.n && (profile->walks.n || profile->view->hierarchy);
	     i++) {
		vec_free(&profile->entries.v[i]->children);
		vec_free(&profile->entries.v[i]->parts);
	}
	vec_free(&profile->recordings);
	vec_free(&profile->entries);
	vec_free(&profile->sites);
	vec_free(&profile->walks);
	interner_free(&profile->nodes);
	interner_free(&profile->names);
	free(profile->index.slots);
	arena_free(&profile->arena);
}
