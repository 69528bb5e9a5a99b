// SPDX-License-Identifier: GPL-2.0
/* Pairs announcements with dumps. A file may hold several copies of one log, each incomplete. */
#include "format/flight-dumps.h"

#define MAX_SEARCHES 4096 /* for an announcement's dump; each goes through all dumps */

/* Among copies, one that is next to its dump comes first, and one without its number last. */
static int by_prefix(const void *a, const void *b)
{
	const struct announcement *x = a, *y = b;

	if (x->prefix.form != y->prefix.form)
		return compare(x->prefix.form, y->prefix.form);
	return compare(x->prefix.digits, y->prefix.digits) ?:
		       compare(x->count, y->count)	   ?:
							     compare(!x->dump, !y->dump);
}

static bool repeats(const struct announcement *it, const struct announcement *previous)
{
	return it->prefix.digits == previous->prefix.digits &&
	       (it->count == previous->count || it->count == UNKNOWN_COUNT);
}

/* Takes, for the form that starts at @first, the free dump that fits @count most closely. */
static bool claim_dump(const struct dumps *dumps, const struct announcement *first, u32 count)
{
	struct dump *best = NULL;

	vec_for_each(each, dumps) {
		struct dump *dump = *each;
		const bool fits =
			count == UNKNOWN_COUNT || (count >= dump->fewest && count <= dump->most);

		if (fits && dump->claimed_by != first && (!best || dump->most < best->most))
			best = dump;
	}
	if (best)
		best->claimed_by = first;
	return best;
}

/*
 * Each form of prefix is one copy of the log. In it, each announcement that is no repetition needs a
 * dump of its own: the one that it is next to, or else one with that many records.
 */
bool dumps_lack_announced(const struct dumps *dumps, struct announcements *announcements)
{
	const struct announcement *all = announcements->v;
	const size_t count = announcements->n;
	size_t searches = 0;

	vec_sort(announcements, by_prefix);
	vec_for_each(it, announcements) {
		if (it->dump && !dump_is_whole(it->dump) && it->count != UNKNOWN_COUNT)
			it->dump->fewest = it->dump->most = it->count;
	}
	for (size_t first = 0, end; first < count; first = end) {
		for (end = first; end < count && all[end].prefix.form == all[first].prefix.form;
		     end++) {
			if (all[end].dump)
				all[end].dump->claimed_by = &all[first];
		}
		for (size_t i = first; i < end; i++) {
			if (all[i].dump || (i > first && repeats(&all[i], &all[i - 1])))
				continue;
			if (++searches > MAX_SEARCHES ||
			    !claim_dump(dumps, &all[first], all[i].count))
				return true;
		}
	}
	return false;
}
