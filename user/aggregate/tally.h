/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Counts samples by a key of small integers, and names nothing: symbols, lines and call trees are
 * worked out afterwards, once for each distinct key. The session must keep its threads.
 */
#ifndef PERFX_AGGREGATE_TALLY_H
#define PERFX_AGGREGATE_TALLY_H

#include "profile/session.h"
#include "profile/stacks.h"

/*
 * What tells samples apart, besides their event, mode and address. Ask for no more than is shown.
 */
enum tally_by {
	TALLY_COMM = 1 << 0,
	TALLY_THREAD = 1 << 1,
	TALLY_CPU = 1 << 2,
	TALLY_TIME = 1 << 3,
	TALLY_TRACE = 1 << 4,
	TALLY_STACK = 1 << 5,
	TALLY_BRANCH = 1 << 6, /* count each branch of a sample once, in place of the sample */
	TALLY_CAUSE = 1 << 7, /* of a wait, in an off-CPU session */
	TALLY_FUNCTION = 1 << 8, /* lets addresses share a row if they share a symbol */
};

#define NO_STACK UINT32_MAX

struct tally_options {
	unsigned int by;
	u32 max_stack;
	bool keep_outer; /* see resolver_chain() */
	u64 time_quantum;
};

struct tally_branch {
	struct frame from, to;
	u16 cycles;
	u8 type, new_type;
	bool mispredicted, predicted, in_transaction, aborted;
};

/* The parts of a key that few reports need; zero unless asked for. */
struct tally_detail {
	s32 tid, cpu;
	u64 time;
	const char *trace;
	struct wait_cause cause;
	const struct tally_branch *branch;
};

struct tally_key {
	u64 addr; /* as in struct location; with TALLY_FUNCTION, any of its symbol */
	struct dso *dso;
	const void *name; /* see tally_comm() */
	u32 event, stack, detail;
	u8 cpumode;
	char level;
	u8 unnamed : 1, thread_filtered : 7;
	u8 kind; /* free for the caller to tell kinds of sample apart by */
};

struct tally_row {
	struct tally_key key;
	u64 period, count; /* pass over a row whose count is 0 */
	/* Of its first sample. */
	const struct thread *thread;
	u64 ip, addr;
};

struct tally {
	struct session *session;
	struct tally_options options;
	bool filters_samples;
	VEC(struct tally_row) rows; /* in the order they were first seen */
	struct stacks stacks;
	struct interner details, texts, branches;
	struct index index;
	struct text scratch;
};

void tally_init(struct tally *tally, struct session *session, const struct tally_options *options);
/* Counts the rest of the session's samples, leaving out those that --time and -C exclude. */
void tally_read(struct tally *tally);
void tally_free(struct tally *tally);

/* The two steps of counting one sample, for a caller that has its own weights. */
struct tally_key tally_key_of(struct tally *tally, const struct record *sample,
			      const struct thread *thread);
/* Finds or adds the row. Its address lasts until the next call; its index in ->rows, for good. */
struct tally_row *tally_row_of(struct tally *tally, const struct tally_key *key,
			       const struct thread *thread, u64 ip);

/*
 * With TALLY_COMM, once all is read: perf calls a thread's early samples by the name it gets later.
 */
static inline const char *tally_comm(const struct tally_row *row)
{
	return row->key.unnamed ? ((const struct thread *)row->key.name)->first_comm :
				  row->key.name;
}

static inline const struct tally_detail *tally_detail(const struct tally *tally,
						      const struct tally_row *row)
{
	return tally->details.items.v[row->key.detail].key;
}

/*
 * Why the session's filters reject the row, as enum filtered bits. @symbol is the one at its
 * address.
 */
unsigned int tally_filtered(const struct tally *tally, const struct tally_row *row,
			    struct symbol *symbol);

#endif
