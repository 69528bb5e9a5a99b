/* SPDX-License-Identifier: GPL-2.0 */
/* The two tables of a recording, samples and stacks, as batches of columns. It needs no Python. */
#ifndef PERFX_API_PYTHON_TABLE_H
#define PERFX_API_PYTHON_TABLE_H

#include "api/libperfx.h"
#include "api/python/arrow.h"

enum column_source {
	FROM_NUMBER,
	FROM_TEXT,
	FROM_EVENT,
	FROM_STACK,
	FROM_DEPTH,
	FROM_ADDRESS,
	FROM_SYMBOL,
	FROM_SYMBOL_OFFSET,
	FROM_BINARY,
	FROM_BINARY_OFFSET,
	FROM_FLAG,
	FROM_FILE,
	FROM_LINE,
	FROM_FEATURE,
	FROM_FIELD,
};

struct table_column {
	struct arrow_field field;
	enum column_source source;
	int which; /* the number, text or flag; for a field, its enum perfx_kind */
	const char *key; /* the name of the feature or the field */
	bool was_full; /* the last batch wrote to all of its pages, so the next is likely to */
};

struct data_table {
	struct perfx_reader *reader;
	bool of_stacks, has_ended;
	size_t batch_rows, count;
	struct table_column *columns;

	/* Of the table of stacks. */
	const struct perfx_frame *const *frames;
	size_t depth, next_frame;
	u64 stacks;
};

/* The built-in columns of a table, in turn. Returns false after the last. */
bool table_column_at(size_t index, bool of_stacks, struct table_column *column);
struct table_column table_column_of_field(const char *name, const char *field,
					  enum perfx_kind kind);

/* Each returns an errno. After the last batch, ->has_ended is set and @out is left released. */
int table_schema(const struct data_table *table, struct arrow_schema *out);
int table_next_batch(struct data_table *table, struct arrow_array *out);

#endif
