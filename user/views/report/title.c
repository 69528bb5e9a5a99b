// SPDX-License-Identifier: GPL-2.0
#include "views/report/title.h"

#include "views/report/table.h"

#define GROUP_NAME_MAX 511

struct title title_of_hist(const struct view *view, const struct hist *hist)
{
	struct title title = { .leader = hist->event, .is_grouped = hist->members.n > 1 };

	title.is_plural = title.is_grouped || (hist->event->members > 1 && !view->group);
	vec_for_each(member, &hist->members) {
		totals_add(&title.sum, *hist_totals(*member, view));
		if (table_shows_member(view, *member))
			vec_push(&title.shown, (*member)->event);
	}
	return title;
}

void text_event_names(struct text *text, const struct title *title)
{
	const bool recorded = title->is_grouped && title->leader->members > 1;
	const size_t start = text->n;

	if (recorded)
		text_printf(text, "%s { ", title->leader->group_name ?: "anon group");
	vec_for_each(event, &title->shown)
		text_printf(text, "%s%s", event == title->shown.v ? "" : ", ", event_name(*event));
	text_puts(text, recorded ? " }" : "");
	if (title->is_grouped)
		text->n = min(text->n, start + GROUP_NAME_MAX);
}

void text_sample_count(struct text *text, const struct title *title)
{
	double value = (double)title->sum.count;
	const char *unit = " KMG";

	for (; value > 1000 && unit[1]; unit++)
		value /= 1000;
	text_printf(text, "Samples: %llu%c of event%s '", (u64)value, *unit,
		    title->is_plural ? "s" : "");
	text_event_names(text, title);
	text_putc(text, '\'');
}

void text_title(struct text *text, const struct title *title)
{
	text_sample_count(text, title);
	if (title->leader->attr.freq)
		text_printf(text, ", %llu Hz", title->leader->attr.sample_freq);
	text_printf(text, ", Event count (approx.): %llu", title->sum.period);
}
