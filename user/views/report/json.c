// SPDX-License-Identifier: GPL-2.0
/* The report as one JSON document. */
#include "views/report/report.h"

#include "views/report/callgraph.h"
#include "base/json.h"
#include "fields/frame.h"

struct writer {
	struct sink *out;
	struct text *text;
	const struct view *view;
	const struct hist *hist;
	struct calltree tree;
};

/* Each amount is an array, with an item for each event of the group. */
static void put_amounts(const struct writer *w, const struct entry *entry, const char *key,
			enum amount id)
{
	const struct field *field = &amount_fields[id];

	json_open(w->text, key, '[');
	for (u32 i = 0; i < w->hist->members.n; i++) {
		u64 amount = field_amount(field, entry_member(entry, i));
		u64 total = hist_totals(w->hist->members.v[i], w->view)->period;

		if (field->is_share)
			json_double(w->text, NULL, total ? 100.0 * amount / total : 0, 4);
		else if (field->is_mean)
			json_double(w->text, NULL, field_mean(field, entry_member(entry, i)), 4);
		else
			json_u64(w->text, NULL, amount);
	}
	json_close(w->text, ']');
}

static void put_graph(const struct writer *w, const struct call_node *parent)
{
	json_open(w->text, "graph", '[');
	for (size_t i = 0; i < parent->child_count; i++) {
		const struct call_node *node = &parent->children[i];

		json_open(w->text, NULL, '{');
		json_u64(w->text, "samples", node->all.count);
		json_u64(w->text, "period", node->all.period);
		json_open(w->text, "frames", '[');
		for (u32 k = 0; k < node->length; k++) {
			const struct graph_frame *shown =
				&w->tree.profile->frames.v[node->frames[k]];

			json_open(w->text, NULL, '{');
			frame_json(w->text, &shown->frame, shown->frame.at.ip);
			json_string(w->text, "dso", frame_dso_name(&shown->frame, &w->view->style));
			if (w->view->graph.key != GRAPH_BY_FUNCTION)
				json_string(w->text, "srcline", shown->srcline);
			json_close(w->text, '}');
		}
		json_close(w->text, ']');
		put_graph(w, node);
		json_close(w->text, '}');
	}
	json_close(w->text, ']');
}

static bool shows_amount(const struct view *view, enum amount id)
{
	const struct field *field = &amount_fields[id];

	return id == AMOUNT_OVERHEAD ||
	       ((field->is_share || field->is_mean) && columns_find(&view->shown, field) &&
		(id != AMOUNT_CHILDREN || view->children));
}

static void put_rows(struct writer *w, const struct entry *parent, u32 depth)
{
	struct columns level;

	view_level(w->view, w->hist->event, depth, &level);
	json_open(w->text, "rows", '[');
	vec_for_each(row, &parent->children) {
		const struct entry *entry = *row;

		if (!entry_is_shown(entry, w->hist, w->view))
			continue;
		json_open(w->text, NULL, '{');
		for (size_t i = 0; i < level.n; i++) {
			if (field_applies(level.v[i].field, w->hist->event))
				cell_json(w->text, entry_cell(entry, &level.v[i]));
		}
		put_amounts(w, entry, "samples", AMOUNT_SAMPLES);
		put_amounts(w, entry, "period", AMOUNT_PERIOD);
		for (enum amount id = 0; id < AMOUNTS; id++) {
			if (shows_amount(w->view, id))
				put_amounts(w, entry, amount_fields[id].name, id);
		}
		if (entry->children.n)
			put_rows(w, entry, depth + 1);
		else if (w->view->graph.mode != GRAPH_NONE)
			put_graph(w, callgraph_tree(&w->tree, w->hist, entry));
		/* A comma follows from the last byte of the text, so drain before that. */
		sink_drain(w->out);
		json_close(w->text, '}');
	}
	json_close(w->text, ']');
}

void print_report_json(struct sink *out, const struct profile *profile, const struct hists *hists,
		       const struct stream *stream)
{
	struct text *text = &out->text;
	struct writer w = { out, text, profile->view, NULL, { .profile = profile } };

	json_open(text, NULL, '{');
	json_u64(text, "lost_samples", stream->lost_samples);
	json_open(text, "tables", '[');
	vec_for_each(hist, hists) {
		if (!report_shows_hist(profile->view, hist))
			continue;
		json_open(text, NULL, '{');
		json_open(text, "events", '[');
		vec_for_each(member, &hist->members) {
			json_open(text, NULL, '{');
			json_string(text, "name", event_name((*member)->event));
			json_u64(text, "samples", hist_totals(*member, profile->view)->count);
			json_u64(text, "period", hist_totals(*member, profile->view)->period);
			json_close(text, '}');
		}
		json_close(text, ']');
		w.hist = hist;
		put_rows(&w, hist->root, 0);
		json_close(text, '}');
	}
	text_puts(text, "]}\n");
	calltree_free(&w.tree);
}
