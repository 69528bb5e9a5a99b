/* SPDX-License-Identifier: GPL-2.0 */
/* What the recorder learns from records on their way out, so that it never reads its output. */
#ifndef PERFX_CAPTURE_CENSUS_H
#define PERFX_CAPTURE_CENSUS_H

#include "capture/request.h"
#include "format/event.h"

struct census_map {
	u64 start, len;
	const char *path;
};

struct census {
	struct events events;
	u64 samples;
	u64 first_time, last_time; /* of samples; 0 if there were none */
	u64 newest_time; /* of any record */

	bool wants_hits; /* the rest is kept only for build ids */
	struct table pages; /* that hold a sampled address, in whichever process */
	u64 last_page;
	struct interner paths;
	struct interner maps; /* of struct census_map: code in user space */
	VEC(u64) sorted_pages;
};

/* The events must be open. */
void census_init(struct census *census, const struct capture_events *events, bool wants_hits);
/* Takes note of whole records, and returns the sum of the LOST ones. */
u64 census_records(struct census *census, const char *records, size_t size);
/* Whether a sample or its stack fell in the range. Processes are not told apart. */
bool census_was_hit(struct census *census, u64 start, u64 len);
void census_free(struct census *census);

/*
 * Without trailers a reader has only file order to go by, and a task's samples on one CPU may
 * need its maps from another. This reorders the rings' records that follow one another in
 * @records from @start on, and end at each of @ends, into one stream, as near to time order as
 * can be told.
 */
void interleave_untimed(const struct events *events, struct text *records, size_t start,
			const size_t *ends, size_t nr_ends);

#endif
