// SPDX-License-Identifier: GPL-2.0
#include "views/report/report.h"

#include "views/cpu-names.h"
#include "views/report/table.h"

#define GROUP_NAME_MAX 511
#define TIP	       "Tip: perfx-read flamegraph -o profile.html draws this profile"

bool report_shows_hist(const struct view *view, const struct hist *hist)
{
	return hist->members.n && table_shows_member(view, hist);
}

static void put_rough_count(struct text *text, u64 count)
{
	const char *unit = " KMG";
	double value = (double)count;

	for (; value > 1000 && unit[1]; unit++)
		value /= 1000;
	text_printf(text, "%llu%c", (u64)value, *unit);
}

static void put_event_names(struct text *text, const struct view *view, const struct hist *hist)
{
	bool grouped = hist->members.n > 1, recorded = grouped && hist->event->members > 1;
	const char *gap = "";
	size_t start;

	text_printf(text, " of event%s '",
		    grouped || (hist->event->members > 1 && !view->group) ? "s" : "");
	start = text->n;
	if (recorded)
		text_printf(text, "%s { ", hist->event->group_name ?: "anon group");
	vec_for_each(member, &hist->members) {
		if (!table_shows_member(view, *member))
			continue;
		text_printf(text, "%s%s", gap, event_name((*member)->event));
		gap = ", ";
	}
	text_puts(text, recorded ? " }" : "");
	if (grouped)
		text->n = min(text->n, start + GROUP_NAME_MAX);
	text_putc(text, '\'');
}

static void put_summary(struct text *text, const struct stream *stream, const struct view *view,
			const struct hist *hist)
{
	struct totals sum = {};

	vec_for_each(member, &hist->members) {
		sum.count += hist_totals(*member, view)->count;
		sum.period += hist_totals(*member, view)->period;
	}
	text_puts(text, "# Samples: ");
	put_rough_count(text, sum.count);
	put_event_names(text, view, hist);
	if (stream->options.filters.time)
		text_printf(text, " (time slices: %s)", stream->options.filters.time);
	text_printf(text, "\n# Event count (approx.): %llu\n#\n", sum.period);
}

enum {
	COND_FORWARD,
	COND_BACKWARD,
	CROSS_4K,
	CROSS_2M,
	BY_TYPE,
	BY_NEW_TYPE = BY_TYPE + 16,
	BRANCH_KINDS = BY_NEW_TYPE + 16
};

static void count_branch(u64 *counts, const struct branch *branch, u64 count)
{
	u64 from = branch->from.ip, to = branch->to.ip;

	if (branch->type == PERF_BR_UNKNOWN || !from)
		return;
	counts[branch->type == PERF_BR_EXTEND_ABI ? BY_NEW_TYPE + branch->new_type :
						    BY_TYPE + branch->type] += count;
	if (branch->type == PERF_BR_COND)
		counts[to > from ? COND_FORWARD : COND_BACKWARD] += count;
	if ((from ^ to) >> 12)
		counts[(from ^ to) >> 21 ? CROSS_2M : CROSS_4K] += count;
}

static const char *statistic_name(u32 kind)
{
	static const char *const names[] = { "COND_FWD", "COND_BWD", "CROSS_4K", "CROSS_2M" };
	struct perf_branch_entry entry = { .type = min_t(u32, kind - BY_TYPE, PERF_BR_EXTEND_ABI),
					   .new_type = kind - BY_NEW_TYPE };

	return kind < BY_TYPE ? names[kind] : branch_kind_name(load_u64(&entry.to + 1));
}

static void put_branch_statistics(struct text *text, const struct tally *tally)
{
	u64 counts[BRANCH_KINDS] = {}, total = 0;

	vec_for_each(row, &tally->rows)
		count_branch(counts, tally_branch(tally, row), row->count);
	for (u32 kind = BY_TYPE; kind < BY_NEW_TYPE; kind++)
		total += counts[kind];
	if (!total)
		return;
	text_puts(text, "\n#\n# Branch Statistics:\n#");
	for (u32 kind = 0; kind < BRANCH_KINDS; kind++) {
		if (counts[kind])
			text_printf(text, "\n%8s: %5.1f%%", statistic_name(kind),
				    100.0 * counts[kind] / total);
	}
}

void print_report(struct sink *out, const struct profile *profile, const struct hists *hists,
		  const struct tally *tally)
{
	const struct view *view = profile->view;
	struct text *text = &out->text;

	if (!view->quiet)
		text_printf(text, "#\n# Total Lost Samples: %llu\n#\n",
			    tally->stream->lost_samples);
	vec_for_each(hist, hists) {
		if (!report_shows_hist(view, hist))
			continue;
		if (!view->quiet)
			put_summary(text, tally->stream, view, hist);
		print_table(out, profile, hist, NULL);
		text_puts(text, "\n\n");
	}
	if (!view->quiet)
		text_puts(text, "#\n# (" TIP ")\n#\n");
	if (view->branches)
		put_branch_statistics(text, tally);
}
