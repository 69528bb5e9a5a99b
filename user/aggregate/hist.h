/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Histograms: one for each event, with rows that may nest, and may be paired with other events'
 * rows.
 */
#ifndef PERFX_AGGREGATE_HIST_H
#define PERFX_AGGREGATE_HIST_H

#include "profile/subject.h"

/* Joins enum filtered. */
#define FILTERED_OTHERWISE 8

/* A frame of a call path, after inlining. */
struct site {
	struct place place;
	u64 ip;
	const char *srcline; /* if the call graph goes by lines or addresses */
	u32 node; /* equal for the sites that a call graph does not tell apart */
	bool unwound;
};

/* The samples of one row of the tally, which all took one call path. */
struct walk {
	const u32 *sites; /* in the order that the graph shows them */
	u32 length;
	u64 period, count;
};

/* A walk, from one of its sites on. */
struct walk_part {
	u32 walk, from;
};

struct entry {
	struct subject subject; /* of its first sample */
	u64 period, count, sys, user;
	u64 with_children; /* its period and that of all it called */
	VEC(struct walk_part) parts;
	u32 longest_part, last_walk;
	u32 member; /* the place of its histogram among those shown side by side */
	u8 filtered;
	bool stand_in; /* an empty row, there because another member has this subject */
	bool by_name; /* of a root: see subject_identify() */
	struct entry *pair; /* the next member's row for the subject */
	struct entry *parent;
	VEC(struct entry *) children;
};

struct totals {
	u64 period, count;
};

struct hist {
	struct event *event;
	struct entry *root; /* its children are the rows */
	struct totals all, unfiltered;
	u64 rowless_period; /* of the samples that exact filters kept out of the rows */
	VEC(struct hist *)
	members; /* shown side by side, itself first; empty if it is shown in another */
};

/* The histograms of one recording. */
struct hists {
	struct hist *v;
	size_t n;
};

/* Holds the rows of one or more recordings. Zero it and set ->view. */
struct profile {
	const struct view *view;
	struct pool *pool; /* of the last tally's session */
	VEC(struct site) sites;
	VEC(struct walk) walks;
	struct interner nodes, names;
	VEC(struct entry *) entries;
	struct index index; /* of those, by their parents and subject_identify() */
	VEC(struct hists) recordings;
	u64 samples, unnamed_samples;
	u64 misfiltered_samples; /* which the filters treat otherwise than their row */
	struct arena arena;
};

/* Names the rows of a tally that has been read. Its session must outlast the profile's use. */
int profile_add(struct profile *profile, struct tally *tally, struct hists *hists,
		struct error *err);
/* Nests, groups and sorts the rows as the view says. */
void profile_arrange(struct profile *profile, const struct hists *hists);
bool hists_have_groups(const struct hists *hists);
void profile_free(struct profile *profile);

/* Finds or adds the row of @parent for a subject. */
struct entry *entry_of(struct profile *profile, struct entry *parent, const struct subject *subject,
		       const struct columns *columns, u8 filtered);
void rows_sort_by_subject(struct entry *parent, const struct view *view);
/* Into the order that they are shown in, with @members histograms side by side. */
void rows_sort(struct entry *parent, const struct view *view, u32 members);
/* Replaces the rows by ones for the symbols' names alone. */
void hist_merge_by_name(struct profile *profile, struct hist *hist);
/* Pairs the rows of @member with those of @leader, as member number @index. */
void hist_pair(struct profile *profile, struct hist *leader, struct hist *member, u32 index);
/* The row's counterpart in a member, or NULL. */
const struct entry *entry_member(const struct entry *entry, u32 member);
/* Its value in a column of amounts; 0 for NULL. */
u64 entry_amount(const struct entry *entry, enum column_id id);
/* The columns of one level of a hierarchy, counted from 0; false if there is no such level. */
bool view_level(const struct view *view, u32 depth, struct columns *columns);

/* Sorted rows lie all over memory, so this also fetches one that is further on. */
static inline const struct entry *entry_child(const struct entry *parent, size_t index)
{
	const char *ahead =
		(const char *)parent->children.v[min(index + 8, parent->children.n - 1)];

	for (size_t at = 0; at < sizeof(struct entry); at += CACHE_LINE)
		__builtin_prefetch(ahead + at);
	return parent->children.v[index];
}

/* What percentages are of. */
static inline const struct totals *hist_totals(const struct hist *hist, const struct view *view)
{
	return view->relative ? &hist->unfiltered : &hist->all;
}

/* Whether the row passes the filters and the percent limit. */
bool entry_is_shown(const struct entry *entry, const struct hist *hist, const struct view *view);

#endif
