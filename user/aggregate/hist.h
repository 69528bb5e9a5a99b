/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Histograms: one for each event, with rows that may nest, and may be paired with other events'
 * rows.
 */
#ifndef PERFX_AGGREGATE_HIST_H
#define PERFX_AGGREGATE_HIST_H

#include "aggregate/view.h"

/* A frame of a call path. */
struct graph_frame {
	struct frame frame;
	const char *srcline; /* if the call graph goes by lines or addresses */
	const struct branch_mark *mark; /* in a branch history; NULL for a call */
	u32 node; /* equal for the frames that a call graph does not tell apart */
};

/* The samples of one row of the tally, which all took one call path. */
struct walk {
	const u32 *frames; /* in the order that the graph shows them */
	u32 length;
	u64 period, count;
};

/* A walk, from one of its frames on. */
struct walk_part {
	u32 walk, from;
};

/* What another of the histograms that are shown side by side has for a row. */
struct paired_amounts {
	u32 member;
	struct amounts amounts;
};

struct entry {
	struct amounts amounts;
	VEC(struct walk_part) parts;
	u32 longest_part;
	u32 number; /* among the profile's entries */
	u8 filtered;
	bool stand_in; /* an empty row, there because another member has these keys */
	bool by_name; /* of a root: functions match by name, as between two builds */
	struct entry *parent;
	VEC(struct entry *) children;
	VEC(struct paired_amounts) paired; /* by member */
	struct hit hit;
	union value values[]; /* of each key of the view */
};

struct totals {
	u64 period, count;
};

static inline void totals_add(struct totals *to, struct totals amount)
{
	to->period += amount.period;
	to->count += amount.count;
}

struct hist {
	struct event *event;
	struct entry *root; /* its children are the rows */
	struct totals all, unfiltered;
	u64 rowless_period; /* of the samples that exact filters kept out of the rows */
	/* Shown side by side, itself first; empty if it is shown in another. */
	VEC(struct hist *) members;
};

/* The histograms of one recording. */
struct hists {
	struct hist *v;
	size_t n;
};

/* Holds the rows of one or more recordings. Zero it and set ->view. */
struct profile {
	const struct view *view;
	/* If set: by number, the rows of the next tally that count in the totals alone. */
	const bool *left_out;
	struct pool *pool; /* of the last tally's stream */
	VEC(struct graph_frame) frames;
	VEC(struct walk) walks;
	struct interner nodes;
	VEC(struct entry *) entries;
	struct index index; /* of those, by their parents and keys */
	VEC(struct hists) recordings;
	bool has_pairs;
	u64 samples, unnamed_samples;
	u64 misfiltered_samples; /* which the filters treat otherwise than their row */
	struct arena arena;
};

/*
 * Names the rows of a settled tally, which has what the view needs. Its stream and extractor
 * must outlast the profile's use, and all tallies of one profile share the extractor.
 */
int profile_add(struct profile *profile, const struct tally *tally, struct hists *hists,
		struct error *err);
/* Nests, groups and sorts the rows as the view says. */
void profile_arrange(struct profile *profile, const struct hists *hists);
bool hists_have_groups(const struct hists *hists);
void profile_free(struct profile *profile);

/* Finds or adds the row of @parent that agrees with @values in the keys of @columns. */
struct entry *entry_of(struct profile *profile, struct entry *parent, const struct hit *hit,
		       const union value *values, const struct columns *columns, u8 filtered);
void rows_sort_by_keys(struct entry *parent, const struct profile *profile);
/* Into the order that they are shown in, with @members histograms side by side. */
void rows_sort(struct entry *parent, const struct profile *profile, u32 members);
/* Replaces the rows by ones for the symbols' names alone. */
void hist_merge_by_name(struct profile *profile, struct hist *hist);
/* Pairs the rows of @member with those of @leader, as member number @index. Those must rise. */
void hist_pair(struct profile *profile, struct hist *leader, struct hist *member, u32 index);
/* What a member has for the row, or NULL. */
const struct amounts *entry_member(const struct entry *entry, u32 member);

static inline struct cell entry_cell(const struct entry *entry, const struct column *key)
{
	return (struct cell){ key->field, key->style, &entry->hit, entry->values[key->slot],
			      entry->amounts.count };
}

/* Sorted rows lie all over memory, so this also fetches one that is further on. */
static inline const struct entry *entry_child(const struct entry *parent, size_t index)
{
	const char *ahead =
		(const char *)parent->children.v[min(index + 8, parent->children.n - 1)];

	for (size_t at = 0; at < sizeof(struct entry) + CACHE_LINE; at += CACHE_LINE)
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
