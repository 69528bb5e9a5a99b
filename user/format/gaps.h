/* SPDX-License-Identifier: GPL-2.0 */
/* What a recording says that it lacks, in struct perfx_gap_record, and the words for that. */
#ifndef PERFX_FORMAT_GAPS_H
#define PERFX_FORMAT_GAPS_H

#include "base/text.h"
#include "uapi/perfx.h"

/* An event's latest totals. A kind whose count is 0 is no gap. */
struct gaps {
	struct gap {
		u64 count, whole;
	} of[PERFX_NR_GAPS];
};

struct gap_words {
	struct text fact; /* the caller frees it */
	const char *cause, *remedy;
};

/* Takes in an EVENT_UPDATE record of @size bytes. Kinds from a later release are skipped. */
void gaps_take(struct gaps *gaps, const void *record, size_t size);
bool gap_is_notable(const struct gaps *gaps, enum perfx_gap_kind kind);
/* For the event called @name. Returns false, and fills in nothing, unless the gap is notable. */
bool gap_describe(const struct gaps *gaps, enum perfx_gap_kind kind, const char *name,
		  struct gap_words *words);
/* The same in one line, for the caller to free; or NULL. */
char *gap_line(const struct gaps *gaps, enum perfx_gap_kind kind, const char *name);

#endif
