// SPDX-License-Identifier: GPL-2.0
#include "aggregate/charges.h"

#include "base/pool.h"

#define ENTRIES_AT_ONCE 1024
/* So that a share's accounts are small beside its work. */
#define CHARGES_FOR_AN_ACCOUNT 8

/* What one share of the walks has for a row. */
struct account {
	union {
		u64 period; /* while they are counted */
		struct walk_part *next; /* while they are handed out */
	};
	u32 parts, longest;
	u32 last_walk; /* plus one */
};

struct share {
	u32 first_walk, end;
	const u32 *rows;
	struct account *accounts;
};

struct settling {
	struct profile *profile;
	size_t first_entry, entries;
	VEC(struct share) shares;
	bool hands_out;
};

static __always_inline void charge(struct account *account, const struct walk *walk,
				   struct walk_part part, bool hands_out)
{
	/* A function that recurses is charged once, from where it first appears. */
	if (account->last_walk == part.walk + 1)
		return;
	account->last_walk = part.walk + 1;
	if (hands_out) {
		*account->next++ = part;
		return;
	}
	account->period += walk->period;
	account->parts++;
	account->longest = max(account->longest, walk->length - part.from);
}

static void go_through(size_t index, void *context)
{
	const struct settling job = *(const struct settling *)context;
	struct share *share = &job.shares.v[index];
	struct account *accounts = share->accounts ?: xcalloc(job.entries, sizeof(*accounts));
	const u32 *row = share->rows;

	share->accounts = accounts;
	for (u32 id = share->first_walk; id < share->end; id++) {
		const struct walk walk = job.profile->walks.v[id];

		for (u32 i = 0; i <= walk.length; i++)
			charge(&accounts[*row++ - job.first_entry], &walk,
			       (struct walk_part){ id, i - !!i }, job.hands_out);
	}
}

static void make_room(const struct settling *job, size_t index)
{
	struct entry *entry = job->profile->entries.v[job->first_entry + index];
	size_t parts = 0;

	vec_for_each(share, &job->shares)
		parts += share->accounts[index].parts;
	vec_reserve(&entry->parts, parts);
	vec_for_each(share, &job->shares) {
		struct account *account = &share->accounts[index];
		const struct account counted = *account;

		if (!counted.parts)
			continue;
		*account = (struct account){ .next = entry->parts.v + entry->parts.n };
		entry->parts.n += counted.parts;
		entry->longest_part = max(entry->longest_part, counted.longest);
		entry->amounts.with_children += counted.period;
	}
}

static void make_rooms(size_t part, void *context)
{
	const struct settling *job = context;
	const size_t end = min((part + 1) * ENTRIES_AT_ONCE, job->entries);

	for (size_t i = part * ENTRIES_AT_ONCE; i < end; i++)
		make_room(job, i);
}

static void divide(struct settling *job, const struct charges *charges)
{
	const struct profile *profile = job->profile;
	const size_t least = max(charges->rows.n / pool_threads(profile->pool),
				 CHARGES_FOR_AN_ACCOUNT * job->entries);

	for (size_t id = charges->first_walk, at = 0; id < profile->walks.n;) {
		const size_t first_walk = id, first = at;

		while (id < profile->walks.n && at - first <= least)
			at += 1 + profile->walks.v[id++].length;
		vec_push(&job->shares,
			 ((struct share){ first_walk, id, .rows = charges->rows.v + first }));
	}
}

void charges_settle(const struct charges *charges, struct profile *profile)
{
	struct settling job = { profile, charges->first_entry,
				.entries = profile->entries.n - charges->first_entry };

	divide(&job, charges);
	pool_for(profile->pool, job.shares.n, go_through, &job);
	pool_for(profile->pool, DIV_ROUND_UP(job.entries, ENTRIES_AT_ONCE), make_rooms, &job);
	job.hands_out = true;
	pool_for(profile->pool, job.shares.n, go_through, &job);
	vec_for_each(share, &job.shares)
		free(share->accounts);
	vec_free(&job.shares);
}
