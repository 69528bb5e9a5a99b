/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The keys that tell a report's rows apart, and the amounts that are summed for them. All that any
 * command knows of one is its entry here.
 *
 * A key's value comes in two steps. ->of_sample runs for each sample, and multiplies what is
 * counted, so most keys do without. ->of_hit runs once for each distinct count, when names are known.
 */
#ifndef PERFX_FIELDS_FIELD_H
#define PERFX_FIELDS_FIELD_H

#include "stream/stream.h"

/* What a key needs, besides a sample and the function that it fell in. */
enum field_needs {
	NEEDS_OFFSET = 1 << 0, /* the place within that function */
	NEEDS_LINE = 1 << 1 | NEEDS_OFFSET,
	NEEDS_STACK = 1 << 2,
	NEEDS_PARENT = 1 << 3 | NEEDS_STACK,
	NEEDS_BRANCH = 1 << 4, /* each branch of a sample is counted, in place of the sample */
	NEEDS_WAIT = 1 << 5,
	NEEDS_ONE_RECORDING = 1 << 6, /* its values mean nothing in another */
	NEEDS_MEMORY = 1 << 7, /* a sample's weight is counted, in place of its period */
	NEEDS_WEIGHTS = 1 << 8, /* for an amount */
	NEEDS_WAKER = 1 << 9 | NEEDS_WAIT,
};

/* It has no padding, so that it can be hashed. */
struct branch {
	struct location from, to;
	u16 cycles;
	u8 type, new_type;
	bool mispredicted, predicted, in_transaction, aborted;
};

/* The first of the samples that share a row. */
struct hit {
	struct frame frame;
	u64 address; /* what stands for the frame if it has no name */
	const struct thread *thread;
	const char *parent; /* the first caller that --parent matches, or NULL */
	const struct described_branch {
		const struct branch *taken;
		struct frame from, to;
	} * branch;
};

struct amounts {
	u64 period, count, sys, user, guest_sys, guest_user;
	u64 weights[3];
	u64 with_children; /* the period, and that of all that was called */
};

union value {
	u64 word;
	s64 number;
	const char *name; /* may be NULL */
	const void *pointer;
};

#define DEFAULT_TIME_QUANTUM (100 * NSEC_PER_MSEC)

/* The options that keys depend on. */
struct field_style {
	bool verbose, nanoseconds;
	bool pads_unnamed; /* a binary's column leaves room for an address */
	bool keyed_by_binary; /* so functions need not be told apart by theirs */
	bool raw_trace; /* a tracepoint's fields are shown without its own wording */
	bool of_intervals; /* so a sample without an address is time of which no stack is known */
	u64 time_quantum;
};

/* One key of one row. */
struct cell {
	const struct field *field;
	const struct field_style *style;
	const struct hit *hit;
	union value value;
	u64 samples; /* of the row, once it has been counted */
};

/* What values are made with. Set the first two, and zero the rest; ->stream may change later. */
struct extractor {
	const struct field_style *style;
	struct stream *stream;
	struct interner names;
	struct table shared; /* from the address of a lasting string to its copy in ->names */
	struct text scratch;
};

enum field_kind {
	FIELD_NAME, /* sorts by strcmp(), with NULL last; text is cut or padded to the width */
	FIELD_NUMBER, /* sorts as signed; text is on the right */
	FIELD_AMOUNT,
};

/* A function that is NULL does what the kind says. */
struct field {
	const char *name, *title;
	const char *help; /* NULL for one that only perf's habits add */
	enum field_kind kind;
	unsigned int needs;

	/* Keys. Rows are one if their values' words are equal, so names come from the extractor. */
	union value (*of_sample)(struct extractor *with, const struct field *field,
				 const struct sample *sample);
	union value (*of_hit)(struct extractor *with, struct cell cell);
	/* For a key whose word is not what makes rows one. The second orders them, and 0 is equal. */
	u64 (*hash)(struct cell cell);
	int (*identify)(struct cell a, struct cell b);
	int (*order)(struct cell a, struct cell b); /* as shown */
	size_t (*measure)(struct cell cell);
	void (*text)(struct text *out, struct cell cell, int width);
	void (*json)(struct text *out, struct cell cell);
	bool fits_lanes; /* ->of_sample changes nothing, and keeps the rules of struct lane_ops */
	int least_width;
	const char *absent; /* the text for a NULL name */
	bool descending, title_on_right;
	enum filtered filter; /* the kind that selects by this key */
	enum branch_end {
		END_NONE,
		END_FROM,
		END_TO
	} end;
	const struct event *event; /* if set, only this event's table has the column */
	const void *data; /* for its own functions */

	/* Amounts. */
	size_t offset; /* in struct amounts; a key may have a use of its own for it */
	bool is_share; /* of the table's period */
	bool is_mean; /* shown for each sample */
	const char *other_names[2];
	int width;
};

static inline bool field_is_key(const struct field *field)
{
	return field->kind != FIELD_AMOUNT;
}

/* Whether rows of two recordings can be paired by it. */
static inline bool field_is_comparable(const struct field *field)
{
	return field_is_key(field) &&
	       !(field->needs & (NEEDS_ONE_RECORDING | NEEDS_BRANCH | NEEDS_WAIT | NEEDS_MEMORY));
}

static inline bool field_applies(const struct field *field, const struct event *event)
{
	return !field->event || field->event == event;
}

static inline bool needs_all(unsigned int needs, enum field_needs what)
{
	return (needs & what) == what;
}

/* @amounts may be NULL, for none. */
static inline u64 field_amount(const struct field *field, const struct amounts *amounts)
{
	return amounts ? load_u64((const u8 *)amounts + field->offset) : 0;
}

static inline double field_mean(const struct field *field, const struct amounts *amounts)
{
	return amounts && amounts->count ?
		       (double)field_amount(field, amounts) / (double)amounts->count :
		       0;
}

static inline u64 cell_hash(struct cell cell)
{
	return cell.field->hash ? cell.field->hash(cell) : cell.value.word;
}

static inline bool cells_are_one(struct cell a, struct cell b)
{
	return a.field->identify ? !a.field->identify(a, b) : a.value.word == b.value.word;
}

int cell_compare(struct cell a, struct cell b);
/* An order in which only cells that are one are equal. */
int cell_compare_fully(struct cell a, struct cell b);
/* The least width that the cell asks for. */
size_t cell_measure(struct cell cell);
void cell_text(struct text *out, struct cell cell, int width);
/* Appends members to an open object. */
void cell_json(struct text *out, struct cell cell);

/* The extractor's copy of a string that lasts as long as it does; NULL for NULL. */
const char *extractor_share(struct extractor *with, const char *string);
/* The extractor's copy of ->scratch, which is emptied. */
const char *extractor_keep(struct extractor *with);
/* The extractor's copy of @size bytes, so that equal ones have equal addresses. */
union value extractor_intern(struct extractor *with, const void *bytes, size_t size);
void extractor_free(struct extractor *with);

/* For ->order: numbers as unsigned. */
int compare_words(struct cell a, struct cell b);
/* For ->text: a number on the left, and the size of a page. */
void text_number_on_left(struct text *out, struct cell cell, int width);
void page_size_text(struct text *out, struct cell cell, int width);
/* For ->json. */
void word_json(struct text *out, struct cell cell);
void address_json(struct text *out, struct cell cell);

/* NULL comes last. */
int compare_names(const char *a, const char *b);

#endif
