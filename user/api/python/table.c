// SPDX-License-Identifier: GPL-2.0
#include "api/python/table.h"

#include "api/python/names.h"

#define NO_FIELD (SIZE_MAX - 1)

static const struct table_column of_frames[] = {
	{ { "stack", ARROW_U32 }, .source = FROM_STACK },
	{ { "ip", ARROW_U64 }, .source = FROM_ADDRESS },
	{ { "symbol", ARROW_TEXT }, .source = FROM_SYMBOL },
	{ { "symoff", ARROW_U64 }, .source = FROM_SYMBOL_OFFSET },
	{ { "dso", ARROW_TEXT }, .source = FROM_BINARY },
	{ { "dsoff", ARROW_U64 }, .source = FROM_BINARY_OFFSET },
	{ { "kernel", ARROW_BOOL }, FROM_FLAG, .which = PERFX_FRAME_KERNEL },
	{ { "file", ARROW_TEXT }, .source = FROM_FILE },
	{ { "line", ARROW_U32 }, .source = FROM_LINE },
	{ { "host", ARROW_TEXT }, FROM_FEATURE, .key = "HOSTNAME" },
};

static const struct table_column of_stacks_alone[] = {
	{ { "depth", ARROW_U32 }, .source = FROM_DEPTH },
	{ { "inlined", ARROW_BOOL }, FROM_FLAG, .which = PERFX_FRAME_INLINED },
};

static bool sample_column_at(size_t index, struct table_column *column)
{
	const int number = (int)index - 1, text = number - (int)ARRAY_SIZE(number_names);

	if (!index)
		*column = (struct table_column){ { "event", ARROW_TEXT }, .source = FROM_EVENT };
	else if (text < 0)
		*column = (struct table_column){
			{ number_names[number], number_is_signed(number) ? ARROW_S32 : ARROW_U64 },
			FROM_NUMBER, .which = number
		};
	else if (text < (int)ARRAY_SIZE(text_names))
		*column = (struct table_column){ { text_names[text], ARROW_TEXT }, FROM_TEXT, .which = text };
	return text < (int)ARRAY_SIZE(text_names);
}

bool table_column_at(size_t index, bool of_stacks, struct table_column *column)
{
	if (index < ARRAY_SIZE(of_frames)) {
		*column = of_frames[index];
		return true;
	}
	index -= ARRAY_SIZE(of_frames);
	if (!of_stacks)
		return sample_column_at(index, column);
	if (index < ARRAY_SIZE(of_stacks_alone))
		*column = of_stacks_alone[index];
	return index < ARRAY_SIZE(of_stacks_alone);
}

struct table_column table_column_of_field(const char *name, const char *field, enum perfx_kind kind)
{
	static const enum arrow_type types[] = {
		[PERFX_KIND_UNSIGNED] = ARROW_U64,
		[PERFX_KIND_SIGNED] = ARROW_S64,
		[PERFX_KIND_STRING] = ARROW_TEXT,
		[PERFX_KIND_UNSIGNED_ARRAY] = ARROW_U64_LIST,
		[PERFX_KIND_SIGNED_ARRAY] = ARROW_S64_LIST,
	};

	return (struct table_column){ { name, types[kind] }, FROM_FIELD, kind, field };
}

struct job {
	struct data_table *table;
	void *out;
	struct arrow_column *columns;
	VEC(size_t) fields; /* by event, then by column: one more than the field's index */
};

static void make_schema(struct arrow_work *work, void *context)
{
	const struct job *job = context;
	struct arrow_field *fields = xcalloc(job->table->count, sizeof(*fields));

	for (size_t i = 0; i < job->table->count; i++)
		fields[i] = job->table->columns[i].field;
	arrow_put_schema(work, fields, job->table->count, job->out);
}

int table_schema(const struct data_table *table, struct arrow_schema *out)
{
	return arrow_make(make_schema, &(struct job){ (struct data_table *)table, .out = out });
}

/* Signed and unsigned ones can share a column. */
static int shape_of(enum perfx_kind kind)
{
	return kind == PERFX_KIND_SIGNED       ? PERFX_KIND_UNSIGNED :
	       kind == PERFX_KIND_SIGNED_ARRAY ? PERFX_KIND_UNSIGNED_ARRAY :
						 kind;
}

/* The column's key is "FIELD", or "EVENT.FIELD". */
static size_t find_field(const struct perfx_event *event, const struct table_column *column)
{
	const char *event_name = perfx_event_name(event), *wanted = column->key, *name;
	enum perfx_kind kind;

	if (starts_with(wanted, event_name) && wanted[strlen(event_name)] == '.')
		wanted += strlen(event_name) + 1;
	for (size_t i = 0; (name = perfx_event_field(event, i, &kind)); i++) {
		if (!strcmp(name, wanted) && shape_of(kind) == shape_of(column->which))
			return i;
	}
	return NO_FIELD;
}

static void set_field(struct job *job, size_t index, size_t row, const struct perfx_sample *sample)
{
	const struct perfx_event *event = perfx_sample_event(sample);
	const size_t place = perfx_event_index(event) * job->table->count + index;
	struct arrow_column *column = &job->columns[index];
	size_t field, length, size;
	bool has_value;

	vec_extend(&job->fields, place + 1);
	if (!job->fields.v[place])
		job->fields.v[place] = find_field(event, &job->table->columns[index]) + 1;
	field = job->fields.v[place] - 1;
	length = perfx_field_length(sample, field);
	has_value = field != NO_FIELD && perfx_sample_payload(sample, &size);
	if (column->type == ARROW_S64_LIST || column->type == ARROW_U64_LIST) {
		for (size_t i = 0; i < length; i++)
			vec_push(&column->items, perfx_field_number(sample, field, i));
		arrow_end_list(column, row);
	} else if (column->type != ARROW_TEXT) {
		has_value = length;
		arrow_set_number(column, row, perfx_field_number(sample, field, 0));
	} else if (has_value) {
		size_t chars;
		const char *string = perfx_field_string(sample, field, &chars);

		arrow_set_chars(column, row, string, chars);
	}
	if (!has_value)
		arrow_set_null(column, row);
}

static inline void set_if_present(struct arrow_column *column, size_t row, u64 value)
{
	if (value == PERFX_ABSENT)
		arrow_set_null(column, row);
	else
		arrow_set_number(column, row, value);
}

/* In the table of stacks, there is no @sample. */
static void set_cell(struct job *job, size_t index, size_t row, const struct perfx_sample *sample,
		     const struct perfx_frame *frame)
{
	const struct data_table *table = job->table;
	const struct table_column *from = &table->columns[index];
	struct arrow_column *column = &job->columns[index];
	uint64_t offset;
	uint32_t line;

	switch (from->source) {
	case FROM_NUMBER:
		return set_if_present(column, row, perfx_sample_number(sample, from->which));
	case FROM_TEXT:
		return arrow_set_text(column, row, perfx_sample_text(sample, from->which));
	case FROM_EVENT:
		return arrow_set_text(column, row, perfx_event_name(perfx_sample_event(sample)));
	case FROM_STACK:
		return set_if_present(column, row,
				      sample ? perfx_stack_id(table->reader, sample) : table->stacks - 1);
	case FROM_DEPTH:
		return arrow_set_number(column, row, table->next_frame - 1);
	case FROM_ADDRESS:
		return arrow_set_number(column, row, perfx_frame_address(frame));
	case FROM_SYMBOL:
		return arrow_set_text(column, row, perfx_frame_symbol(frame, NULL));
	case FROM_BINARY:
		return arrow_set_text(column, row, perfx_frame_binary(frame, NULL));
	case FROM_SYMBOL_OFFSET:
	case FROM_BINARY_OFFSET:
		(from->source == FROM_SYMBOL_OFFSET ? perfx_frame_symbol : perfx_frame_binary)(frame, &offset);
		return set_if_present(column, row, offset);
	case FROM_FLAG:
		return arrow_set_number(column, row, perfx_frame_flags(frame) & from->which);
	case FROM_FILE:
		return arrow_set_text(column, row, perfx_source_line(table->reader, frame, &line));
	case FROM_LINE:
		perfx_source_line(table->reader, frame, &line);
		return set_if_present(column, row, line ?: PERFX_ABSENT);
	case FROM_FEATURE:
		return arrow_set_text(column, row, column->last ?: perfx_feature_text(table->reader, from->key));
	case FROM_FIELD:
		return set_field(job, index, row, sample);
	}
}

/* Each stack comes when the first sample that has it does. */
static const struct perfx_frame *next_frame(struct data_table *table)
{
	while (table->next_frame == table->depth) {
		const struct perfx_sample *sample = perfx_next_sample(table->reader);

		if (!sample)
			return NULL;
		if (perfx_stack_id(table->reader, sample) != table->stacks)
			continue;
		table->frames = perfx_stack(table->reader, sample, &table->depth);
		table->next_frame = 0;
		table->stacks++;
	}
	return table->frames[table->next_frame++];
}

static void make_batch(struct arrow_work *work, void *context)
{
	struct job *job = context;
	struct data_table *table = job->table;
	size_t rows;

	job->columns = xcalloc(table->count, sizeof(*job->columns));
	for (size_t i = 0; i < table->count; i++)
		arrow_column_init(&job->columns[i], table->columns[i].field.type, table->batch_rows);
	for (rows = 0; rows < table->batch_rows; rows++) {
		const struct perfx_sample *sample = table->of_stacks ? NULL : perfx_next_sample(table->reader);
		const struct perfx_frame *frame = table->of_stacks ? next_frame(table) :
						  sample	   ? perfx_sample_frame(sample) :
								     NULL;

		table->has_ended = !frame;
		if (!frame)
			break;
		for (size_t i = 0; i < table->count; i++)
			set_cell(job, i, rows, sample, frame);
	}
	if (rows && perfx_error_kind(table->reader) != PERFX_ERROR_MEMORY)
		arrow_put_batch(work, job->columns, table->count, rows, job->out);
}

int table_next_batch(struct data_table *table, struct arrow_array *out)
{
	out->release = NULL;
	return table->has_ended ? 0 : arrow_make(make_batch, &(struct job){ table, .out = out });
}
