// SPDX-License-Identifier: GPL-2.0
/* From the rows of a tally to the rows of histograms. */
#include "profile/naming.h"

/* The row that a site last stood for. */
struct caller {
	struct entry *entry;
	u32 context;
};

struct filling {
	struct naming naming;
	struct profile *profile;
	const struct view *view;
	/* What a row's subject holds besides its place, numbered from 0. */
	struct interner contexts;
	VEC(struct caller) callers; /* by site */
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

static void add_part(struct entry *entry, const struct walk *walk, struct walk_part part)
{
	/* A function that recurses is charged once, from where it first appears. */
	if (entry->parts.n && entry->last_walk == part.walk)
		return;
	vec_push(&entry->parts, part);
	entry->last_walk = part.walk;
	entry->longest_part = max(entry->longest_part, walk->length - part.from);
	entry->with_children += walk->period;
}

static u32 context_of(struct filling *fill, const struct entry *root, struct subject subject)
{
	u64 words[1 + SUBJECT_WORDS_MAX];

	subject.place = (struct place){};
	words[0] = (uintptr_t)root;
	return intern(&fill->contexts, words,
		      (1 + subject_identify(&subject, &fill->view->order, false, words + 1)) *
			      sizeof(*words));
}

static void charge_callers(struct filling *fill, struct entry *root, struct subject subject, u32 id,
			   u8 filtered)
{
	struct profile *profile = fill->profile;
	const struct walk *walk = &profile->walks.v[id];
	u32 context = context_of(fill, root, subject);
	char level = subject.place.level;

	vec_extend(&fill->callers, profile->sites.n);
	for (u32 i = 0; i < walk->length; i++) {
		const struct place *place = &profile->sites.v[walk->sites[i]].place;
		struct caller *caller = &fill->callers.v[walk->sites[i]];

		/* An address in no map shows the mode of the one before it. */
		if (place->dso)
			level = place->level;
		if (!caller->entry || caller->context != context) {
			subject.place = *place;
			subject.place.level = level;
			caller->entry = entry_of(profile, root, &subject, &fill->view->order,
						 filtered | filtered_by_view(fill->view, &subject));
			caller->context = context;
		}
		add_part(caller->entry, walk, (struct walk_part){ id, i });
	}
}

/* Returns false for a row that is to be left out altogether. */
static bool name_row(struct filling *fill, const struct tally_row *row, struct subject *subject,
		     u8 *filtered)
{
	const struct tally *tally = fill->naming.tally;
	const struct tally_detail *detail = tally_detail(tally, row);
	u8 mode = row->key.cpumode;

	*subject = (struct subject){
		.place = naming_place(&fill->naming, row->key.dso, row->addr, row->key.level),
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
	fill->profile->samples += row->count;
	hist->all.count += row->count;
	if (fill->view->filters_exactly && (filtered & fill->view->filters)) {
		hist->rowless_period += row->period;
		return;
	}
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
	fill->profile->unnamed_samples += subject.place.symbol ? 0 : row->count;
	if (!(entry->filtered & fill->view->filters) != !(filtered & fill->view->filters))
		fill->profile->misfiltered_samples += row->count;
	hist->unfiltered.count += entry->filtered ? 0 : row->count;
	if (has_stacks && !subject.branch) {
		struct walk walk = { path.sites, path.length, row->period, row->count };
		u32 id = fill->profile->walks.n;

		vec_push(&fill->profile->walks, walk);
		add_part(entry, &walk, (struct walk_part){ id, 0 });
		if (fill->view->children)
			charge_callers(fill, hist->root, subject, id, filtered);
	}
}

int profile_add(struct profile *profile, struct tally *tally, struct hists *hists,
		struct error *err)
{
	const struct events *events = &tally->session->rec.events;
	struct filling fill = { .profile = profile, .view = profile->view };
	int ret = naming_init(&fill.naming, profile, tally, err);

	profile->pool = tally->session->pool;
	hists->n = events->list.n;
	hists->v = arena_alloc(&profile->arena, hists->n * sizeof(*hists->v));
	for (size_t i = 0; i < hists->n; i++) {
		hists->v[i].event = events->list.v[i];
		hists->v[i].root = arena_alloc(&profile->arena, sizeof(struct entry));
	}
	vec_push(&profile->recordings, *hists);
	for (size_t i = 0; !ret && i < tally->rows.n; i++)
		add_row(&fill, &hists->v[tally->rows.v[i].key.event], &tally->rows.v[i]);
	naming_free(&fill.naming);
	interner_free(&fill.contexts);
	vec_free(&fill.callers);
	table_free(&fill.branches);
	return ret;
}
