// SPDX-License-Identifier: GPL-2.0
/* What a key does where its entry has no function of its own. */
#include "fields/field.h"

#include "base/json.h"
#include "format/cpu-names.h"

int compare_names(const char *a, const char *b)
{
	if (a == b)
		return 0;
	return a && b ? strcmp(a, b) : compare(!a, !b);
}

int compare_words(struct cell a, struct cell b)
{
	return compare(a.value.word, b.value.word);
}

void text_number_on_left(struct text *out, struct cell cell, int width)
{
	text_u64(out, cell.value.word, -width);
}

void page_size_text(struct text *out, struct cell cell, int width)
{
	size_t start = out->n;

	text_page_size(out, cell.value.word);
	text_repeat(out, ' ', width - (int)(out->n - start));
}

void word_json(struct text *out, struct cell cell)
{
	json_u64(out, cell.field->name, cell.value.word);
}

void address_json(struct text *out, struct cell cell)
{
	json_address(out, cell.field->name, cell.value.word);
}

int cell_compare(struct cell a, struct cell b)
{
	if (a.field->descending)
		swap(a, b);
	if (a.field->order)
		return a.field->order(a, b);
	if (a.field->kind == FIELD_NAME)
		return compare_names(a.value.name, b.value.name);
	return compare(a.value.number, b.value.number);
}

int cell_compare_fully(struct cell a, struct cell b)
{
	return a.field->identify ? a.field->identify(a, b) : cell_compare(a, b);
}

size_t cell_measure(struct cell cell)
{
	if (cell.field->measure)
		return cell.field->measure(cell);
	return cell.field->kind == FIELD_NAME && cell.value.name ? strlen(cell.value.name) : 0;
}

void cell_text(struct text *out, struct cell cell, int width)
{
	if (cell.field->text)
		cell.field->text(out, cell, width);
	else if (cell.field->kind == FIELD_NAME)
		text_fit(out, cell.value.name ?: cell.field->absent, -width);
	else
		text_s64(out, cell.value.number, width);
}

void cell_json(struct text *out, struct cell cell)
{
	if (cell.field->json)
		cell.field->json(out, cell);
	else if (cell.field->kind == FIELD_NAME)
		json_string(out, cell.field->name, cell.value.name);
	else
		json_s64(out, cell.field->name, cell.value.number);
}

const char *extractor_share(struct extractor *with, const char *string)
{
	const char *copy = string ? table_get(&with->shared, (uintptr_t)string) : NULL;

	if (string && !copy) {
		copy = intern_string(&with->names, string);
		table_put(&with->shared, (uintptr_t)string, (void *)copy);
	}
	return copy;
}

const char *extractor_keep(struct extractor *with)
{
	const char *copy = intern_string(&with->names, text_string(&with->scratch));

	with->scratch.n = 0;
	return copy;
}

union value extractor_intern(struct extractor *with, const void *bytes, size_t size)
{
	u32 id = intern(&with->names, bytes, size);

	return (union value){ .pointer = with->names.items.v[id].key };
}

void extractor_free(struct extractor *with)
{
	interner_free(&with->names);
	table_free(&with->shared);
	text_free(&with->scratch);
}
