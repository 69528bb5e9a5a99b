/* SPDX-License-Identifier: GPL-2.0 */
/* Arrow's C data and stream interfaces, whose layout its specification fixes, and batches in them. */
#ifndef PERFX_API_PYTHON_ARROW_H
#define PERFX_API_PYTHON_ARROW_H

#include "base/hash.h"
#include "base/text.h"

#define ARROW_NULLABLE 2

struct arrow_schema {
	const char *format, *name, *metadata;
	s64 flags, child_count;
	struct arrow_schema **children, *dictionary;
	void (*release)(struct arrow_schema *schema);
	void *owner;
};

struct arrow_array {
	s64 length, null_count, offset, buffer_count, child_count;
	const void **buffers;
	struct arrow_array **children, *dictionary;
	void (*release)(struct arrow_array *array);
	void *owner;
};

struct arrow_stream {
	int (*get_schema)(struct arrow_stream *stream, struct arrow_schema *out);
	int (*get_next)(struct arrow_stream *stream, struct arrow_array *out);
	const char *(*get_last_error)(struct arrow_stream *stream);
	void (*release)(struct arrow_stream *stream);
	void *owner;
};

enum arrow_type {
	ARROW_BOOL,
	ARROW_S32,
	ARROW_U32,
	ARROW_S64,
	ARROW_U64,
	ARROW_TEXT, /* numbers in a dictionary */
	ARROW_S64_LIST,
	ARROW_U64_LIST,
};

struct arrow_field {
	const char *name;
	enum arrow_type type;
};

/* The values of one column so far. */
struct arrow_column {
	enum arrow_type type;
	size_t nulls;
	u8 *valid; /* a bit for each row */
	void *values; /* for a list, where each row's items end */
	VEC(u64) items;
	struct interner texts;
	struct table by_address; /* one more than the number of a lasting text */
	const char *last;
	u32 last_number;
	struct text scratch;
};

/*
 * A schema or a batch is made in a ledger of its own, which goes when the consumer has released all
 * of its parts. @make runs in that, and the other functions only from there. Returns an errno.
 */
struct arrow_work;
int arrow_make(void (*make)(struct arrow_work *work, void *context), void *context);
void arrow_put_schema(struct arrow_work *work, const struct arrow_field *fields, size_t count,
		      struct arrow_schema *out);
/* Each row of each column must be set, in order. */
void arrow_column_init(struct arrow_column *column, enum arrow_type type, size_t room);
/* One call for all of its pages costs less than a fault for each. */
void arrow_column_populate(struct arrow_column *column, size_t rows);
void arrow_put_batch(struct arrow_work *work, struct arrow_column *columns, size_t count,
		     size_t rows, struct arrow_array *out);

static inline void arrow_set_null(struct arrow_column *column, size_t row)
{
	column->valid[row / 8] &= ~(1 << row % 8);
	column->nulls++;
}

static inline void arrow_set_number(struct arrow_column *column, size_t row, u64 value)
{
	if (column->type == ARROW_U64 || column->type == ARROW_S64)
		((u64 *)column->values)[row] = value;
	else if (column->type != ARROW_BOOL)
		((u32 *)column->values)[row] = value;
	else if (value)
		((u8 *)column->values)[row / 8] |= 1 << row % 8;
}

/* Also for a null. */
static inline void arrow_end_list(struct arrow_column *column, size_t row)
{
	((u64 *)column->values)[row + 1] = column->items.n;
}

void arrow_set_chars(struct arrow_column *column, size_t row, const char *text, size_t size);
u32 arrow_number_text(struct arrow_column *column, const char *text);

/* @text is NULL, or keeps its address for as long as the batch is being made. */
static inline void arrow_set_text(struct arrow_column *column, size_t row, const char *text)
{
	if (!text) {
		arrow_set_null(column, row);
		return;
	}
	if (text != column->last) {
		column->last_number = arrow_number_text(column, text);
		column->last = text;
	}
	/* A column of one value then takes no pages, which cost more than all the rest. */
	if (column->last_number)
		((u32 *)column->values)[row] = column->last_number;
}

#endif
