/* SPDX-License-Identifier: GPL-2.0 */
/* What a row of a report is about, and how each key column tells rows apart and orders them. */
#ifndef PERFX_PROFILE_SUBJECT_H
#define PERFX_PROFILE_SUBJECT_H

#include "aggregate/tally.h"
#include "profile/view.h"

/* An address with its names. Equal strings other than ->name have equal addresses. */
struct place {
	struct dso *dso;
	struct symbol *symbol;
	const char *dso_name; /* NULL without a dso */
	const char *name; /* NULL without a symbol */
	const char *srcline, *srcfile; /* if a column needs them */
	u64 addr; /* what stands for it where it has no symbol */
	u64 symbol_offset;
	char level, origin;
};

struct branch {
	struct place from, to;
	const struct tally_branch *raw;
};

/* Fields that no column needs are zero. Equal strings have equal addresses. */
struct subject {
	struct place place;
	const struct thread *thread;
	const char *comm, *parent, *trace;
	const struct branch *branch;
	u64 time;
	s32 cpu;
	struct wait_cause cause;
};

#define SUBJECT_WORDS_MAX (4 * COLUMN_COUNT)

/*
 * Writes words that are equal exactly for the subjects that share a row of @columns, and returns
 * their number. @by_name is for comparing two builds: symbols match by name, and unnamed addresses
 * all match.
 */
size_t subject_identify(const struct subject *subject, const struct columns *columns, bool by_name,
			u64 *words);
/* The value of a column that is just a name, or NULL. */
const char *subject_name(enum column_id id, const struct subject *subject);
/* The order of one column as shown. It leaves unnamed addresses and namesakes equal. */
int subject_order(enum column_id id, const struct subject *a, const struct subject *b);
/* The order of all key columns, in which only subjects that share a row are equal. */
int subject_order_fully(const struct columns *columns, const struct subject *a,
			const struct subject *b);

#endif
