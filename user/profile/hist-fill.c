// SPDX-License-Identifier: GPL-2.0
/* From the rows of a tally to the rows of histograms. */
#include "profile/naming.h"

struct filling {
	struct naming naming;
	struct profile *profile;
	const struct view *view;
	struct interner walks; /* the keys of the profile's, from ->first_walk on */
	u32 first_walk;
	struct table branches; /* from a struct tally_branch's address to its struct branch */
};

static const struct branch *branch_of(struct filling *fill, const struct tally_branch *raw)
{
	struct branch *branch = table_get(&fill->branches, (uintptr_t)raw);

	if (branch)
		return branch;
	branch = arena_alloc(&fill->profile->arena, sizeof(*branch));
	branch->from =
		naming_place(&fill->naming, raw->from.dso, raw->from.addr, (char)raw->from.level);
	branch->to = naming_place(&fill->naming, raw->to.dso, raw->to.addr, (char)raw->to.level);
	branch->raw = raw;
	table_put(&fill->branches, (uintptr_t)raw, branch);
	return branch;
}

static u8 filtered_by_view(const struct view *view, const struct subject *subject)
{
	if (view->exclude_other && !subject->parent)
		return FILTERED_OTHERWISE;
	if (view->symbol_filter &&
	    !(subject->place.name && strstr(subject->place.name, view->symbol_filter)))
		return FILTERED_OTHERWISE;
	return 0;
}

static void add_part(struct entry *entry, u32 walk, u32 from, u32 length)
{
	/* A function that recurses is charged once, from where it first appears. */
	if (entry->parts.n && entry->parts.v[entry->parts.n - 1].walk == walk)
		return;
	vec_push(&entry->parts, ((struct walk_part){ walk, from }));
	entry->longest_part = max(entry->longest_part, length - from);
}

/* The first sample to take a path from a row charges the walk to that row, and to all its callers. */
static struct walk *walk_of(struct filling *fill, struct entry *self, struct subject subject,
			    const struct call_path *path, u8 filtered)
{
	struct profile *profile = fill->profile;
	u64 key[] = { (uintptr_t)self, path->id };
	u32 id = fill->first_walk + intern(&fill->walks, key, sizeof(key));

	if (id < profile->walks.n)
		return &profile->walks.v[id];
	vec_push(&profile->walks, ((struct walk){ .sites = path->sites, .length = path->length }));
	add_part(self, id, 0, path->length);
	for (u32 i = 0; fill->view->children && i < path->length; i++) {
		char level = subject.place.level;

		subject.place = profile->sites.v[path->sites[i]].place;
		/* An address in no map shows the mode of the one before it. */
		if (!subject.place.dso)
			subject.place.level = level;
		add_part(entry_of(profile, self->parent, &subject, &fill->view->order,
				  filtered | filtered_by_view(fill->view, &subject)),
			 id, i, path->length);
	}
	return &profile->walks.v[id];
}

/* Returns false for a row that is to be left out altogether. */
static bool name_row(struct filling *fill, const struct tally_row *row, struct subject *subject,
		     u8 *filtered)
{
	const struct tally *tally = fill->naming.tally;
	const struct tally_detail *detail = tally_detail(tally, row);
	u8 mode = row->key.cpumode;

	*subject = (struct subject){
		.place = naming_place(&fill->naming, row->key.dso, row->key.addr, row->key.level),
		.thread = row->thread,
		.comm = naming_share(&fill->naming, tally_comm(row)),
		.trace = naming_share(&fill->naming, detail->trace),
		.time = detail->time,
		.cpu = detail->cpu,
		.cause = { naming_share(&fill->naming, detail->cause.state),
			   naming_share(&fill->naming, detail->cause.preemptor) },
	};
	*filtered = tally_filtered(tally, row, subject->place.symbol);
	if (mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER)
		*filtered |= FILTERED_OTHERWISE;
	if (fill->view->hide_unresolved && !subject->place.symbol)
		return false;
	if (!detail->branch)
		return true;
	subject->branch = branch_of(fill, detail->branch);
	subject->place = subject->branch->to;
	subject->place.addr = detail->branch->to.ip;
	subject->place.level = row->key.level;
	return !fill->view->hide_unresolved ||
	       (subject->branch->from.symbol && subject->branch->to.symbol);
}

static void add_row(struct filling *fill, struct hist *hist, const struct tally_row *row)
{
	bool has_stacks = fill->naming.tally->options.by & TALLY_STACK;
	struct call_path path = {};
	struct subject subject;
	struct entry *entry;
	u8 filtered;

	if (!row->count || !name_row(fill, row, &subject, &filtered))
		return;
	if (has_stacks)
		path = naming_path(&fill->naming, row->key.stack);
	subject.parent = path.parent;
	if (path.top) {
		subject.place = path.top->place;
		filtered = 0;
	}
	entry = entry_of(fill->profile, hist->root, &subject, &fill->view->order,
			 filtered | filtered_by_view(fill->view, &subject));
	entry->period += row->period;
	entry->count += row->count;
	entry->sys += row->key.cpumode == PERF_RECORD_MISC_KERNEL ? row->period : 0;
	entry->user += row->key.cpumode == PERF_RECORD_MISC_USER ? row->period : 0;
	fill->profile->samples += row->count;
	fill->profile->unnamed_samples += subject.place.symbol ? 0 : row->count;
	hist->all.count += row->count;
	hist->unfiltered.count += entry->filtered ? 0 : row->count;
	if (has_stacks && !subject.branch) {
		struct walk *walk = walk_of(fill, entry, subject, &path, filtered);

		walk->period += row->period;
		walk->count += row->count;
	}
}

static void sum_walks(const struct profile *profile, const struct hist *hist)
{
	vec_for_each(row, &hist->root->children) {
		vec_for_each(part, &(*row)->parts)
			(*row)->with_children += profile->walks.v[part->walk].period;
	}
}

int profile_add(struct profile *profile, struct tally *tally, struct hists *hists,
		struct error *err)
{
	const struct events *events = &tally->session->rec.events;
	struct filling fill = { .profile = profile,
				.view = profile->view,
				.first_walk = profile->walks.n };
	int ret = naming_init(&fill.naming, profile, tally, err);

	hists->n = events->list.n;
	hists->v = arena_alloc(&profile->arena, hists->n * sizeof(*hists->v));
	for (size_t i = 0; i < hists->n; i++) {
		hists->v[i].event = events->list.v[i];
		hists->v[i].root = arena_alloc(&profile->arena, sizeof(struct entry));
	}
	vec_push(&profile->recordings, *hists);
	for (size_t i = 0; !ret && i < tally->rows.n; i++)
		add_row(&fill, &hists->v[tally->rows.v[i].key.event], &tally->rows.v[i]);
	vec_for_each(hist, hists)
		sum_walks(profile, hist);
	naming_free(&fill.naming);
	interner_free(&fill.walks);
	table_free(&fill.branches);
	return ret;
}
