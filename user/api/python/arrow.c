// SPDX-License-Identifier: GPL-2.0
#include "api/python/arrow.h"

#include <errno.h>
#include <stdatomic.h>

#include "base/ledger.h"
#include "base/utf8.h"

struct arrow_work {
	struct ledger *ledger;
	atomic_size_t parts; /* a consumer may move any part out, and release it on any thread */
	struct arena arena;
	void (*make)(struct arrow_work *work, void *context);
	void *context;
};

static const struct {
	const char *format, *inner;
	size_t bits;
} types[] = {
	[ARROW_BOOL] = { "b", NULL, 1 },      [ARROW_S32] = { "i", NULL, 32 },
	[ARROW_U32] = { "I", NULL, 32 },      [ARROW_S64] = { "l", NULL, 64 },
	[ARROW_U64] = { "L", NULL, 64 },      [ARROW_TEXT] = { "i", "u", 32 },
	[ARROW_S64_LIST] = { "+L", "l", 64 }, [ARROW_U64_LIST] = { "+L", "L", 64 },
};

static void end_work(struct arrow_work *work)
{
	ledger_free(work->ledger);
	free(work);
}

static void drop_part(struct arrow_work *work)
{
	if (atomic_fetch_sub(&work->parts, 1) == 1)
		end_work(work);
}

static void do_work(void *context)
{
	struct arrow_work *work = context;

	work->make(work, work->context);
}

int arrow_make(void (*make)(struct arrow_work *work, void *context), void *context)
{
	struct arrow_work *work = calloc(1, sizeof(*work));

	if (work)
		*work = (struct arrow_work){ ledger_new(), 1, .make = make, .context = context };
	if (!work || !work->ledger) {
		free(work);
		return ENOMEM;
	}
	if (!ledger_run(work->ledger, do_work, work)) {
		end_work(work);
		return ENOMEM;
	}
	drop_part(work);
	return 0;
}

#define DEFINE_RELEASE(name, type)                                             \
	static void name(type *part)                                           \
	{                                                                      \
		for (s64 i = 0; i < part->child_count; i++) {                  \
			if (part->children[i]->release)                        \
				part->children[i]->release(part->children[i]); \
		}                                                              \
		if (part->dictionary && part->dictionary->release)             \
			part->dictionary->release(part->dictionary);           \
		part->release = NULL;                                          \
		drop_part(part->owner);                                        \
	}

/* NOLINTBEGIN(bugprone-macro-parentheses): it takes a type */
DEFINE_RELEASE(release_schema, struct arrow_schema)
DEFINE_RELEASE(release_array, struct arrow_array)
/* NOLINTEND(bugprone-macro-parentheses) */

static struct arrow_schema *new_schema(struct arrow_work *work, const char *format,
				       const char *name, size_t children)
{
	struct arrow_schema *schema = arena_alloc(&work->arena, sizeof(*schema));

	*schema = (struct arrow_schema){ .format = format,
					 .name = arena_strdup(&work->arena, name),
					 .flags = ARROW_NULLABLE,
					 .child_count = (s64)children,
					 .children = arena_alloc(&work->arena,
								 children * sizeof(void *)),
					 .release = release_schema,
					 .owner = work };
	work->parts++;
	return schema;
}

static bool is_list(enum arrow_type type)
{
	return type == ARROW_S64_LIST || type == ARROW_U64_LIST;
}

void arrow_put_schema(struct arrow_work *work, const struct arrow_field *fields, size_t count,
		      struct arrow_schema *out)
{
	struct arrow_schema *table = new_schema(work, "+s", "", count);

	for (size_t i = 0; i < count; i++) {
		const enum arrow_type type = fields[i].type;
		struct arrow_schema *column =
			new_schema(work, types[type].format, fields[i].name, is_list(type));

		if (is_list(type))
			column->children[0] = new_schema(work, types[type].inner, "item", 0);
		else if (type == ARROW_TEXT)
			column->dictionary = new_schema(work, types[type].inner, "", 0);
		table->children[i] = column;
	}
	table->flags = 0;
	*out = *table;
}

void arrow_column_init(struct arrow_column *column, enum arrow_type type, size_t room)
{
	const size_t words = room / 64 + 1;

	*column = (struct arrow_column){ .type = type };
	column->valid = memset(xmalloc(words * sizeof(u64)), 0xff, words * sizeof(u64));
	column->values = xcalloc(words * types[type].bits, sizeof(u64));
}

void arrow_column_populate(struct arrow_column *column, size_t rows)
{
	memory_populate(column->values, rows * types[column->type].bits / 8);
}

static u32 number_clean(struct arrow_column *column, const char *text)
{
	column->scratch.n = 0;
	text_put_utf8(&column->scratch, text);
	return intern(&column->texts, text_string(&column->scratch), column->scratch.n);
}

u32 arrow_number_text(struct arrow_column *column, const char *text)
{
	uintptr_t known = (uintptr_t)table_get(&column->by_address, (uintptr_t)text);

	if (unlikely(!known)) {
		known = (uintptr_t)number_clean(column, text) + 1;
		/* NOLINTNEXTLINE(performance-no-int-to-ptr): it only passes through the table */
		table_put(&column->by_address, (uintptr_t)text, (void *)known);
	}
	return known - 1;
}

void arrow_set_chars(struct arrow_column *column, size_t row, const char *text, size_t size)
{
	u32 number = intern_find(&column->texts, text, size);

	if (number == NOT_INTERNED) {
		char *copy = xstrndup(text, size);

		number = number_clean(column, copy);
		free(copy);
	}
	((u32 *)column->values)[row] = number;
}

/* The last of the three buffers may be NULL, for none. */
static struct arrow_array *new_array(struct arrow_work *work, size_t length, const void *buffers[3],
				     size_t children)
{
	struct arrow_array *array = arena_alloc(&work->arena, sizeof(*array));

	*array = (struct arrow_array){
		.length = (s64)length,
		.buffer_count = 1 + !!buffers[1] + !!buffers[2],
		.buffers = arena_copy(&work->arena, buffers, 3 * sizeof(*buffers)),
		.child_count = (s64)children,
		.children = arena_alloc(&work->arena, children * sizeof(void *)),
		.release = release_array,
		.owner = work,
	};
	work->parts++;
	return array;
}

static struct arrow_array *dictionary_of(struct arrow_work *work, const struct interner *texts)
{
	s32 *ends = xcalloc(texts->items.n + 1, sizeof(*ends));
	struct text chars = {};

	for (size_t i = 0; i < texts->items.n; i++) {
		text_put(&chars, texts->items.v[i].key, texts->items.v[i].len);
		if (chars.n > INT32_MAX)
			out_of_memory();
		ends[i + 1] = (s32)chars.n;
	}
	return new_array(work, texts->items.n, (const void *[]){ NULL, ends, text_string(&chars) },
			 0);
}

static struct arrow_array *array_of(struct arrow_work *work, struct arrow_column *column,
				    size_t rows)
{
	struct arrow_array *array = new_array(
		work, rows,
		(const void *[]){ column->nulls ? column->valid : NULL, column->values, NULL },
		is_list(column->type));

	array->null_count = (s64)column->nulls;
	if (column->type == ARROW_TEXT)
		array->dictionary = dictionary_of(work, &column->texts);
	if (is_list(column->type)) {
		vec_reserve(&column->items, 1);
		array->children[0] = new_array(work, column->items.n,
					       (const void *[]){ NULL, column->items.v, NULL }, 0);
	}
	interner_free(&column->texts);
	table_free(&column->by_address);
	return array;
}

void arrow_put_batch(struct arrow_work *work, struct arrow_column *columns, size_t count,
		     size_t rows, struct arrow_array *out)
{
	struct arrow_array *table = new_array(work, rows, (const void *[3]){}, count);

	for (size_t i = 0; i < count; i++)
		table->children[i] = array_of(work, &columns[i], rows);
	*out = *table;
}
