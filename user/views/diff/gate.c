// SPDX-License-Identifier: GPL-2.0
#include "views/diff/gate.h"

#include <math.h>

/* Chance exceeds this once in 740 comparisons. */
#define DEVIATIONS 3

/*
 * N samples that fall by chance vary by the root of N, if each weighs about the same. Where each
 * stands for itself alone, nothing was left to chance.
 */
static double variance_of(struct totals amount)
{
	if (!amount.count || amount.count == amount.period)
		return 0;
	return (double)amount.period * (double)amount.period / (double)amount.count;
}

struct growth growth_of(struct totals old, struct totals new, u64 old_total)
{
	const double percent = 100.0 / (double)old_total;
	const double grown = (double)new.period - (double)old.period;
	const double noise = DEVIATIONS * sqrt(variance_of(old) + variance_of(new));

	return (struct growth){ grown * percent, noise * percent, grown > noise };
}

bool gate_passes(const struct gate *gate)
{
	vec_for_each(side, &gate->sides) {
		if (!side->is_judged || side->is_damaged || gate_side_is_lossy(side))
			return false;
	}
	return !gate->findings.lines.items.n;
}

struct totals row_totals(const struct entry *row, u32 member)
{
	const struct amounts *amounts = entry_member(row, member);

	return amounts ? (struct totals){ amounts->period, amounts->count } : (struct totals){};
}

static void text_keys(struct text *out, const struct view *view, const struct entry *row)
{
	vec_for_each(key, &view->keys) {
		const struct cell cell = entry_cell(row, key);

		text_puts(out, out->n ? "  " : "");
		cell_text(out, cell,
			  (int)max_t(size_t, cell_measure(cell), cell.field->least_width));
		while (out->n && out->v[out->n - 1] == ' ')
			out->n--;
	}
}

static void add_finding(struct gate *gate, const char *path, struct event *event, const char *what,
			struct growth growth)
{
	if (isinf(growth.grown))
		notices_add(&gate->findings, "%s: %s: grown from nothing: %s", path,
			    event_name(event), what);
	else
		notices_add(&gate->findings,
			    "%s: %s: grown by %.2f%% of the old total (noise: %.2f%%): %s", path,
			    event_name(event), growth.grown, growth.noise, what);
}

void gate_judge(struct gate *gate, const struct view *view, const struct hist *base,
		const struct hist *other, u32 member, const char *path)
{
	const u64 total = base->unfiltered.period;
	struct text keys = {};
	struct growth growth;

	if (!other || !other->unfiltered.count) {
		if (total)
			notices_add(
				&gate->doubts,
				"%s: %s is not judged, since only one of the recordings has samples of it",
				path, event_name(base->event));
		return;
	}
	gate->sides.v[0].is_judged = true;
	gate->sides.v[member].is_judged = true;
	growth = growth_of(base->unfiltered, other->unfiltered, total);
	if (gate_fails(gate, growth))
		add_finding(gate, path, base->event, "the total", growth);
	else if (total && growth.noise > gate->limit)
		notices_add(
			&gate->doubts,
			"%s: %s has so few samples that growth of up to %.1f%% passes as noise; record for longer, or with a higher -F",
			path, event_name(base->event), growth.noise);
	vec_for_each(row, &base->root->children) {
		growth = growth_of(row_totals(*row, 0), row_totals(*row, member), total);
		if ((*row)->filtered || !gate_fails(gate, growth))
			continue;
		keys.n = 0;
		text_keys(&keys, view, *row);
		add_finding(gate, path, base->event, text_string(&keys), growth);
	}
	text_free(&keys);
}
