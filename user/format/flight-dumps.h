/* SPDX-License-Identifier: GPL-2.0 */
/* The dumps that have been found in a kernel log, and the kernel's announcements of them. */
#ifndef PERFX_FORMAT_FLIGHT_DUMPS_H
#define PERFX_FORMAT_FLIGHT_DUMPS_H

#include "format/flight.h"

#define UNKNOWN_COUNT UINT32_MAX

struct line {
	u32 number, part, parts;
	u32 size;
	size_t data; /* in the log's */
};

struct dump {
	u32 nr_lines; /* that it should have */
	VEC(struct line) lines;
	u32 intact, malformed; /* lines */
	bool has_stamp;
	u64 clock, time; /* times compare only on one clock: WALL_CLOCK, or a recording's own */
	size_t place; /* in the order of appearance */
	u64 fewest, most; /* records that its announcement can have counted */
	const struct announcement *claimed_by; /* the first of a form, if one of that form has it */
};

/* Hashes of what precedes a message on its line. */
struct prefix {
	u64 form; /* its punctuation, which tells a console's copy from a journal's */
	u64 digits; /* which are mostly a time */
};

struct announcement {
	struct prefix prefix;
	u32 count; /* of records, or UNKNOWN_COUNT */
	struct dump *dump; /* whose first line is next to it, or NULL */
};

struct dumps {
	VEC(struct dump *);
};

struct announcements {
	VEC(struct announcement);
};

static inline bool dump_is_whole(const struct dump *dump)
{
	return dump->intact == dump->nr_lines && !dump->malformed;
}

/* Whether a dump is announced of which no line is left. It sorts @announcements. */
bool dumps_lack_announced(const struct dumps *dumps, struct announcements *announcements);

#endif
