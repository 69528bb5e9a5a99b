// SPDX-License-Identifier: GPL-2.0
/* The report as one JSON document. */
#include "views/report/report.h"

#include "views/report/callgraph.h"
#include "base/json.h"

struct writer {
	struct sink *out;
	struct text *text;
	const struct view *view;
	const struct hist *hist;
	struct calltree tree;
};

static void put_place(struct text *text, const struct place *place)
{
	json_string(text, "symbol", place->name);
	if (!place->name)
		json_address(text, "address", place->addr);
	else if (place->symbol->inlined)
		json_bool(text, "inlined", true);
	json_bool(text, "kernel", place->level == 'k');
}

static void put_branch_end(struct text *text, const char *key, const struct place *place)
{
	json_open(text, key, '{');
	put_place(text, place);
	json_close(text, '}');
}

static void put_branch_key(struct text *text, enum column_id id, const struct branch *branch)
{
	const char *key = column_kinds[id].name;

	if (id == COLUMN_DSO_FROM || id == COLUMN_DSO_TO)
		json_string(text, key,
			    id == COLUMN_DSO_FROM ? branch->from.dso_name : branch->to.dso_name);
	else if (id == COLUMN_SYMBOL_FROM || id == COLUMN_SYMBOL_TO)
		put_branch_end(text, key, id == COLUMN_SYMBOL_FROM ? &branch->from : &branch->to);
	else if (id == COLUMN_SRCLINE_FROM || id == COLUMN_SRCLINE_TO)
		json_string(text, key,
			    id == COLUMN_SRCLINE_FROM ? branch->from.srcline : branch->to.srcline);
	else if (id == COLUMN_CYCLES)
		json_u64(text, key, branch->raw->cycles);
	else if (id == COLUMN_MISPREDICT)
		json_bool(text, key, branch->raw->mispredicted);
	else if (id == COLUMN_IN_TX || id == COLUMN_ABORT)
		json_bool(text, key,
			  id == COLUMN_IN_TX ? branch->raw->in_transaction : branch->raw->aborted);
}

static void put_key(struct text *text, enum column_id id, const struct subject *subject)
{
	const char *key = column_kinds[id].name;

	if (id == COLUMN_PID) {
		json_s64(text, "pid", subject->thread->pid);
		json_s64(text, "tid", subject->thread->tid);
	} else if (id == COLUMN_SYMBOL) {
		put_place(text, &subject->place);
	} else if (id == COLUMN_CPU) {
		json_s64(text, key, subject->cpu);
	} else if (id == COLUMN_TIME) {
		json_u64(text, key, subject->time);
	} else if (column_kinds[id].needs & TALLY_BRANCH) {
		put_branch_key(text, id, subject->branch);
	} else if (id != COLUMN_IPC_NULL) {
		json_string(text, key, subject_name(id, subject));
	}
}

/* Each amount is an array, with an item for each event of the group. */
static void put_amounts(const struct writer *w, const struct entry *entry, const char *key,
			enum column_id id, bool as_percent)
{
	json_open(w->text, key, '[');
	for (u32 i = 0; i < w->hist->members.n; i++) {
		u64 amount = entry_amount(entry_member(entry, i), id);
		u64 total = hist_totals(w->hist->members.v[i], w->view)->period;

		if (as_percent)
			json_double(w->text, NULL, total ? 100.0 * amount / total : 0, 4);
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
			const struct site *site = &w->tree.profile->sites.v[node->sites[k]];

			json_open(w->text, NULL, '{');
			put_place(w->text, &site->place);
			json_string(w->text, "dso", site->place.dso_name);
			if (w->view->graph.key != GRAPH_BY_FUNCTION)
				json_string(w->text, "srcline", site->srcline);
			json_close(w->text, '}');
		}
		json_close(w->text, ']');
		put_graph(w, node);
		json_close(w->text, '}');
	}
	json_close(w->text, ']');
}

static void put_rows(struct writer *w, const struct entry *parent, u32 depth)
{
	struct columns level;

	view_level(w->view, depth, &level);
	json_open(w->text, "rows", '[');
	vec_for_each(row, &parent->children) {
		const struct entry *entry = *row;

		if (!entry_is_shown(entry, w->hist, w->view))
			continue;
		json_open(w->text, NULL, '{');
		for (size_t i = 0; i < level.n; i++)
			put_key(w->text, level.v[i].id, &entry->subject);
		put_amounts(w, entry, "samples", COLUMN_SAMPLES, false);
		put_amounts(w, entry, "period", COLUMN_PERIOD, false);
		for (enum column_id id = COLUMN_OVERHEAD; id <= COLUMN_CHILDREN; id++) {
			if (id == COLUMN_OVERHEAD || (columns_find(&w->view->shown, id) &&
						      (id != COLUMN_CHILDREN || w->view->children)))
				put_amounts(w, entry, column_kinds[id].name, id, true);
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

void print_report_json(struct session *session, const struct profile *profile,
		       const struct hists *hists)
{
	struct text *text = &session->out.text;
	struct writer w = { &session->out, text, profile->view, NULL, { .profile = profile } };

	json_open(text, NULL, '{');
	json_u64(text, "lost_samples", session->lost_samples);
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
