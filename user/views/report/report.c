// SPDX-License-Identifier: GPL-2.0
#include "views/report/report.h"

#include "aggregate/branch-counts.h"
#include "views/report/table.h"
#include "views/report/title.h"

#define TIP "Tip: perfx-read flamegraph -o profile.html draws this profile"

bool report_shows_hist(const struct view *view, const struct hist *hist)
{
	return hist->members.n && table_shows_member(view, hist);
}

static void put_sort_order(struct text *text, const struct view *view)
{
	bool adds = view->sort && view->sort[0] == '+';

	text_puts(text, "# Sort order   : ");
	if (!view->sort || adds)
		text_puts(text, view->default_sort);
	if (view->sort)
		text_printf(text, "%s%s%s", adds ? "," : "", view->sort + adds,
			    strstr(view->sort, "symbol") ? ",ipc_null" : "");
	text_putc(text, '\n');
}

static void put_summary(struct text *text, const struct stream *stream, const struct view *view,
			const struct hist *hist)
{
	struct title title = title_of_hist(view, hist);

	text_puts(text, "# ");
	text_sample_count(text, &title);
	vec_free(&title.shown);
	if (stream->options.filters.time)
		text_printf(text, " (time slices: %s)", stream->options.filters.time);
	if (view->borrows_stacks && strstr(event_name(hist->event), "call-graph=no"))
		text_puts(text, ", show reference callgraph");
	text_printf(text, "\n# %s: %llu\n",
		    view->memory ? "Total weight " : "Event count (approx.)", title.sum.period);
	if (view->memory)
		put_sort_order(text, view);
	if (stream->options.filters.has_socket)
		text_printf(text, "# Processor Socket: %d\n", stream->options.filters.socket);
	text_puts(text, "#\n");
}

static void put_branch_statistics(struct text *text, const struct tally *tally)
{
	u64 counts[BRANCH_KINDS] = {}, total = 0;

	vec_for_each(row, &tally->rows) {
		const struct branch *branch = tally_branch(tally, *row);
		u64 kinds = branch_kinds(branch->from.ip, branch->to.ip, branch->type,
					 branch->new_type);

		for (; kinds; kinds &= kinds - 1)
			counts[__builtin_ctzll(kinds)] += (*row)->count;
	}
	for (u32 kind = BY_TYPE; kind < BY_NEW_TYPE; kind++)
		total += counts[kind];
	if (!total)
		return;
	text_puts(text, "\n#\n# Branch Statistics:\n#");
	for (u32 kind = 0; kind < BRANCH_KINDS; kind++) {
		if (counts[kind])
			text_printf(text, "\n%8s: %5.1f%%", branch_statistic_name(kind),
				    100.0 * counts[kind] / total);
	}
}

void print_report(struct sink *out, const struct profile *profile, const struct hists *hists,
		  const struct tally *tally, const struct report_extras *extras)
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
		if (extras->blocks) {
			print_blocks(out, view, extras->blocks, hist->event);
			continue;
		}
		print_table(out, profile, hist, NULL);
		text_puts(text, "\n\n");
	}
	if (!view->quiet)
		text_puts(text, "#\n# (" TIP ")\n#\n");
	if (extras->readings)
		print_readings(out, extras->readings, extras->raw_readings);
	if (view->branches)
		put_branch_statistics(text, tally);
}
