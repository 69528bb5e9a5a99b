// SPDX-License-Identifier: GPL-2.0
/* Each amount is an array, with an item for each recording. */
#include "base/json.h"
#include "views/diff/diff.h"

static void json_amounts(struct text *out, const struct gate *gate, const struct totals *amounts,
			 const struct totals *wholes, size_t count)
{
	bool fails = false;

	json_open(out, "samples", '[');
	for (size_t i = 0; i < count; i++)
		json_u64(out, NULL, amounts[i].count);
	json_close(out, ']');
	json_open(out, "period", '[');
	for (size_t i = 0; i < count; i++)
		json_u64(out, NULL, amounts[i].period);
	json_close(out, ']');
	json_open(out, "overhead", '[');
	for (size_t i = 0; i < count; i++)
		json_double(out, NULL, 100.0 * (double)amounts[i].period / (double)wholes[i].period,
			    4);
	json_close(out, ']');
	json_open(out, "growth", '[');
	for (size_t i = 0; i < count; i++)
		json_double(out, NULL, growth_of(amounts[0], amounts[i], wholes->period).grown, 4);
	json_close(out, ']');
	json_open(out, "noise", '[');
	for (size_t i = 0; i < count; i++) {
		const struct growth growth = growth_of(amounts[0], amounts[i], wholes->period);

		json_double(out, NULL, i ? growth.noise : 0, 4);
		fails |= gate_fails(gate, growth);
	}
	json_close(out, ']');
	if (gate->limit >= 0)
		json_bool(out, "fails", fails);
}

void json_diff_table(struct text *out, const struct profile *profile, const struct hist *base,
		     const struct gate *gate)
{
	const size_t count = profile->recordings.n;
	struct totals *wholes = xcalloc(2 * count, sizeof(*wholes)), *amounts = wholes + count;

	wholes[0] = base->unfiltered;
	for (size_t i = 1; i < count; i++) {
		const struct hist *hist = hist_like(&profile->recordings.v[i], base->event);

		if (hist)
			wholes[i] = hist->unfiltered;
	}
	json_open(out, NULL, '{');
	json_string(out, "event", event_name(base->event));
	json_open(out, "total", '{');
	json_amounts(out, gate, wholes, wholes, count);
	json_close(out, '}');
	json_open(out, "rows", '[');
	vec_for_each(row, &base->root->children) {
		if ((*row)->filtered)
			continue;
		json_open(out, NULL, '{');
		vec_for_each(key, &profile->view->keys)
			cell_json(out, entry_cell(*row, key));
		for (size_t i = 0; i < count; i++)
			amounts[i] = row_totals(*row, i);
		json_amounts(out, gate, amounts, wholes, count);
		json_close(out, '}');
	}
	text_puts(out, "]}");
	free(wholes);
}
