// SPDX-License-Identifier: GPL-2.0
#include "api/samples.h"

#include "api/python/names.h"
#include "api/python/table.h"

#define NO_FIELD (SIZE_MAX - 1)
#define RUN_ROWS 128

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
		*column =
			(struct table_column){ { number_names[number],
						 number_is_signed(number) ? ARROW_S32 : ARROW_U64 },
					       FROM_NUMBER,
					       .which = number };
	else if (text < (int)ARRAY_SIZE(text_names))
		*column = (struct table_column){ { text_names[text], ARROW_TEXT },
						 FROM_TEXT,
						 .which = text };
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

	return (struct table_column){ { name, types[kind] }, FROM_FIELD, kind, .key = field };
}

struct row {
	const struct perfx_sample *sample; /* an empty one in the table of stacks */
	const struct perfx_frame *frame;
	u32 stack, depth; /* only there */
};

struct job {
	/* The rows that are being set, one column after the other. */
	struct row run[RUN_ROWS];
	size_t first_row, run_rows;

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
	return arrow_make(make_schema,
			  &(struct job){ .table = (struct data_table *)table, .out = out });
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

static u64 stack_of(const struct job *job, const struct row *at)
{
	if (job->table->of_stacks)
		return at->stack;
	return at->sample->depth ? perfx_stack_id(job->table->reader, at->sample) : PERFX_ABSENT;
}

static u64 offset_of(const struct perfx_frame *frame, bool in_symbol)
{
	uint64_t offset;

	(in_symbol ? perfx_frame_symbol : perfx_frame_binary)(frame, &offset);
	return offset;
}

static u64 line_of(const struct job *job, const struct perfx_frame *frame)
{
	uint32_t line;

	perfx_source_line(job->table->reader, frame, &line);
	return line ?: PERFX_ABSENT;
}

/* Calls @set for the column and each row of the run, with the @value of the row "at". */
#define SET_ALL(set, value)                                           \
	do {                                                          \
		size_t row = job->first_row;                          \
		for (const struct row *at = job->run; at < end; at++) \
			set(column, row++, value);                    \
	} while (0)

static void set_numbers(const struct job *job, struct arrow_column *column, enum perfx_number which)
{
	const struct row *end = job->run + job->run_rows;

	switch (which) {
	case PERFX_TIME:
		SET_ALL(set_if_present, sample_usual_number(at->sample, PERFX_TIME));
		break;
	case PERFX_PERIOD:
		SET_ALL(set_if_present, sample_usual_number(at->sample, PERFX_PERIOD));
		break;
	default:
		SET_ALL(set_if_present, which <= PERFX_ID ? sample_usual_number(at->sample, which) :
							    perfx_sample_number(at->sample, which));
	}
}

static void set_texts(const struct job *job, struct arrow_column *column,
		      const struct table_column *from)
{
	const struct row *end = job->run + job->run_rows;
	struct perfx_reader *reader = job->table->reader;

	if (from->source == FROM_EVENT)
		SET_ALL(arrow_set_text, at->sample->event->name);
	else if (from->source == FROM_SYMBOL)
		SET_ALL(arrow_set_text, at->frame->frame.name);
	else if (from->source == FROM_BINARY)
		SET_ALL(arrow_set_text,
			at->frame->frame.at.dso ? dso_script_name(at->frame->frame.at.dso) : NULL);
	else if (from->source == FROM_FILE)
		SET_ALL(arrow_set_text, perfx_source_line(reader, at->frame, &(uint32_t){ 0 }));
	else if (from->source == FROM_FEATURE)
		SET_ALL(arrow_set_text, column->last ?: perfx_feature_text(reader, from->key));
	else
		SET_ALL(arrow_set_text, from->which == PERFX_COMM ?
						at->sample->comm :
						perfx_sample_text(at->sample, from->which));
}

static void set_run(struct job *job, size_t index)
{
	const struct table_column *from = &job->table->columns[index];
	const struct row *end = job->run + job->run_rows;
	struct arrow_column *column = &job->columns[index];

	switch (from->source) {
	case FROM_NUMBER:
		set_numbers(job, column, from->which);
		break;
	case FROM_STACK:
		SET_ALL(set_if_present, stack_of(job, at));
		break;
	case FROM_DEPTH:
		SET_ALL(arrow_set_number, at->depth);
		break;
	case FROM_ADDRESS:
		SET_ALL(arrow_set_number, at->frame->frame.at.ip);
		break;
	case FROM_SYMBOL_OFFSET:
	case FROM_BINARY_OFFSET:
		SET_ALL(set_if_present, offset_of(at->frame, from->source == FROM_SYMBOL_OFFSET));
		break;
	case FROM_FLAG:
		SET_ALL(arrow_set_number, frame_flags(&at->frame->frame) & from->which);
		break;
	case FROM_LINE:
		SET_ALL(set_if_present, line_of(job, at->frame));
		break;
	case FROM_FIELD:
		for (size_t i = 0; i < job->run_rows; i++)
			set_field(job, index, job->first_row + i, job->run[i].sample);
		break;
	default:
		set_texts(job, column, from);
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

/* Returns false if it is the last of a run. The samples that are ready all last until then. */
static bool take_row(struct data_table *table, struct job *job)
{
	static const struct perfx_event no_event;
	static const struct perfx_sample no_sample = { .event = &no_event };
	struct row row = { .sample = &no_sample };

	if (table->of_stacks) {
		row.frame = next_frame(table);
		row.stack = table->stacks - 1;
		row.depth = table->next_frame - 1;
	} else {
		row.sample = perfx_next_sample(table->reader);
		row.frame = row.sample ? &row.sample->place : NULL;
	}
	table->has_ended = !row.frame;
	if (!row.frame)
		return false;
	job->run[job->run_rows++] = row;
	return table->of_stacks || table->reader->next != table->reader->end;
}

static void make_batch(struct arrow_work *work, void *context)
{
	struct job *job = context;
	struct data_table *table = job->table;

	job->columns = xcalloc(table->count, sizeof(*job->columns));
	for (size_t i = 0; i < table->count; i++) {
		arrow_column_init(&job->columns[i], table->columns[i].field.type,
				  table->batch_rows);
		if (table->columns[i].was_full)
			arrow_column_populate(&job->columns[i], table->batch_rows);
	}
	while (job->first_row < table->batch_rows && !table->has_ended) {
		const size_t room = min_t(size_t, RUN_ROWS, table->batch_rows - job->first_row);

		job->run_rows = 0;
		while (job->run_rows < room && take_row(table, job))
			continue;
		for (size_t i = 0; i < table->count; i++)
			set_run(job, i);
		job->first_row += job->run_rows;
	}
	for (size_t i = 0; i < table->count; i++)
		table->columns[i].was_full =
			!job->columns[i].nulls && job->columns[i].texts.items.n != 1;
	if (job->first_row && table->reader->state != READER_BROKEN)
		arrow_put_batch(work, job->columns, table->count, job->first_row, job->out);
}

int table_next_batch(struct data_table *table, struct arrow_array *out)
{
	out->release = NULL;
	return table->has_ended ?
		       0 :
		       arrow_make(make_batch, &(struct job){ .table = table, .out = out });
}
