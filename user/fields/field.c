// SPDX-License-Identifier: GPL-2.0
/* What a key does where its entry has no function of its own. */
#include "fields/field.h"

#include "base/json.h"

int compare_names(const char *a, const char *b)
{
	if (a == b)
		return 0;
	return a && b ? strcmp(a, b) : compare(!a, !b);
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

void extractor_free(struct extractor *with)
{
	interner_free(&with->names);
	table_free(&with->shared);
	text_free(&with->scratch);
}
