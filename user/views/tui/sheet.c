// SPDX-License-Identifier: GPL-2.0
#include "views/tui/sheet.h"

#include "fields/table.h"

/* These change what is counted, not only how finely. */
#define NEEDS_OF_COUNTING (NEEDS_STACK | NEEDS_BRANCH | NEEDS_WAIT | NEEDS_MEMORY | NEEDS_WEIGHTS)

void sheet_add_keys(struct tally_options *options)
{
	static const char *const names[] = { "comm", "pid", "cpu" };

	options->needs |= NEEDS_OFFSET;
	for (size_t i = 0; i < ARRAY_SIZE(names) && options->key_count < TALLY_KEYS_MAX; i++) {
		if (!tally_counts_by(options, field_named(names[i])))
			options->keys[options->key_count++] = field_named(names[i]);
	}
}

int sheet_check(const struct view *view, const struct tally *tally, struct error *err)
{
	for (size_t i = 0; i < view->order.n; i++) {
		const struct field *field = view->order.v[i].field;

		if ((field->of_sample && !tally_counts_by(&tally->options, field)) ||
		    (field->needs & NEEDS_OF_COUNTING & ~tally->options.needs))
			return fail(
				err,
				"the samples were not counted by %s; start again with --sort %s",
				field->name, field->name);
	}
	return 0;
}

bool sheet_zooms_by_row(const struct sheet *sheet, const struct field *field)
{
	return !sheet->zooms_by_sample && !sheet->view.hierarchy &&
	       columns_find(&sheet->view.keys, field);
}

bool focus_admits(const struct focus *focus, enum filtered kind, const struct tally *tally,
		  const struct tally_row *row)
{
	vec_for_each(zoom, &focus->zooms) {
		const struct hit hit = { .frame.at = tally_location(row), .thread = row->thread };

		if (zoom->field->filter == kind)
			return tally_value(tally, row, zoom->field, &hit).word == zoom->value.word;
	}
	return true;
}

static bool admits(const struct sheet *sheet, const struct tally *tally,
		   const struct tally_row *row)
{
	const struct focus *focus = sheet->focus;

	vec_for_each(zoom, &focus->zooms) {
		if (!sheet_zooms_by_row(sheet, zoom->field) &&
		    !focus_admits(focus, zoom->field->filter, tally, row))
			return false;
	}
	if (focus->hides_kernel || focus->hides_user)
		return row->key.cpumode == PERF_RECORD_MISC_KERNEL ? !focus->hides_kernel :
								     !focus->hides_user;
	return true;
}

static bool has_text(const struct sheet *sheet, const struct tally *tally,
		     const struct tally_row *row)
{
	const struct location at = tally_location(row);

	return strstr(describe(tally->stream->symbols, &at, 0).name ?: "", sheet->focus->text);
}

static bool filters_text_by_row(const struct sheet *sheet)
{
	return sheet_zooms_by_row(sheet,
				  field_named(sheet->view.branches ? "symbol_to" : "symbol"));
}

int sheet_build(struct sheet *sheet, const struct tally *tally, struct error *err)
{
	const bool needs_text =
		sheet->focus->text && !sheet->zooms_by_sample && !filters_text_by_row(sheet);
	bool *left_out = xcalloc(tally->rows.n, sizeof(*left_out));
	int ret;

	for (size_t i = 0; i < tally->rows.n; i++)
		left_out[i] = !admits(sheet, tally, tally->rows.v[i]) ||
			      (needs_text && !has_text(sheet, tally, tally->rows.v[i]));
	sheet->profile = (struct profile){ .view = &sheet->view, .left_out = left_out };
	ret = profile_add(&sheet->profile, tally, &sheet->hists, err);
	sheet->profile.left_out = NULL;
	free(left_out);
	profile_arrange(&sheet->profile, &sheet->hists);
	sheet->is_built = true;
	return ret;
}

void sheet_clear(struct sheet *sheet)
{
	if (sheet->is_built)
		profile_free(&sheet->profile);
	sheet->hists = (struct hists){};
	sheet->is_built = false;
}

bool sheet_passes(const struct sheet *sheet, const struct entry *entry)
{
	const struct focus *focus = sheet->focus;

	vec_for_each(zoom, &focus->zooms) {
		if (sheet_zooms_by_row(sheet, zoom->field) &&
		    entry->values[columns_find(&sheet->view.keys, zoom->field)->slot].word !=
			    zoom->value.word)
			return false;
	}
	if (entry->filtered || !focus->text || strstr(entry->hit.frame.name ?: "", focus->text))
		return !entry->filtered;
	if (entry->hit.branch && strstr(entry->hit.branch->from.name ?: "", focus->text))
		return true;
	return !filters_text_by_row(sheet);
}

void sheet_total(const struct sheet *sheet, struct hist *hist)
{
	vec_for_each(member, &hist->members)
		(*member)->unfiltered = (struct totals){};
	vec_for_each(row, &hist->root->children) {
		if (!sheet_passes(sheet, *row))
			continue;
		for (u32 i = 0; i < hist->members.n; i++) {
			const struct amounts *amounts = entry_member(*row, i);

			if (amounts)
				totals_add(&hist->members.v[i]->unfiltered,
					   (struct totals){ amounts->period, amounts->count });
		}
	}
}

const struct field *focus_leave(struct focus *focus, enum filtered kind)
{
	for (size_t i = focus->zooms.n; i--;) {
		struct zoom *zoom = &focus->zooms.v[i];
		const struct field *field = zoom->field;

		if (kind && field->filter != kind)
			continue;
		free(zoom->label);
		memmove(zoom, zoom + 1, (--focus->zooms.n - i) * sizeof(*zoom));
		return field;
	}
	return NULL;
}

void focus_free(struct focus *focus)
{
	while (focus_leave(focus, 0))
		;
	vec_free(&focus->zooms);
	free(focus->text);
}
