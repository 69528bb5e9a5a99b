// SPDX-License-Identifier: GPL-2.0
/* The tally: the rows of a report, by any keys of the table of fields. */
#include "aggregate/hist.h"
#include "api/reader.h"
#include "base/json.h"
#include "fields/frame.h"

struct perfx_row {
	const struct perfx_event *event;
	const struct entry *entry; /* NULL after the last */
	const char *keys[COLUMNS_MAX];
	size_t key_count;
	struct text texts[COLUMNS_MAX], json;
};

struct row_pass {
	struct field_table fields;
	struct view view;
	struct extractor extractor;
	struct tally tally;
	struct profile profile;
	struct hists hists;
	size_t hist, entry; /* the next */
	struct perfx_row row;
};

/* The keys decide whether branches or memory accesses are counted, so it is built twice. */
static int build_view(struct perfx_reader *reader, struct row_pass *pass, const char *keys)
{
	const struct events *events = &reader->stream.rec.events;
	struct error *err = &reader->error.cause;
	struct view *view = &pass->view;
	unsigned int needs = 0;

	*view = (struct view){
		.sort = arena_strdup(&reader->arena, keys),
		.default_sort = "comm,dso,symbol",
		.style.time_quantum = reader->options.time_quantum,
		.graph.mode = GRAPH_NONE,
		.filters = filters_given(&reader->options.stream.filters),
		.filters_exactly = true,
		.exact_keys = true,
		.inlines = reader->options.inlines,
		.waits = reader->waits,
		.branches = events_have(events, PERF_SAMPLE_BRANCH_STACK),
		.memory = events_have(events, PERF_SAMPLE_DATA_SRC),
	};
	if (view_build(view, &pass->fields, events, err))
		return -1;
	for (size_t i = 0; i < view->order.n; i++) {
		const struct field *field = view->order.v[i].field;

		if (!field_is_key(field) && field != &amount_fields[AMOUNT_OVERHEAD])
			return fail(err, "%s is an amount, not a key", field->name);
		needs |= field->needs;
	}
	if (!view->keys.n)
		return fail(err, "a tally needs at least one key");
	if ((needs & NEEDS_WAIT) && !reader->waits)
		return fail(err,
			    "the keys state, preemptor and waker need the option off-cpu or wall");
	if (reader->options.wall && columns_find(&view->keys, field_named("time")))
		return fail(err, WALL_HAS_NO_STEPS);
	if (needs_all(needs, NEEDS_WAKER))
		off_cpu_name_wakers(reader->waits);
	if ((needs & NEEDS_BRANCH) && (needs & NEEDS_MEMORY))
		return fail(err, "keys of branches and of memory accesses exclude each other");
	view->branches = needs & NEEDS_BRANCH;
	view->memory = needs & NEEDS_MEMORY;
	return view_build(view, &pass->fields, events, err);
}

static void count(struct perfx_reader *reader, void *keys)
{
	struct tally_options options = { .max_stack = reader->options.max_stack };
	struct stream *stream = &reader->stream;
	struct row_pass *pass;

	if (!reader_may_read(reader, READER_OPEN))
		return;
	pass = xcalloc(1, sizeof(*pass));
	field_table_init(&pass->fields);
	if (build_view(reader, pass, keys)) {
		reader_fail(reader, PERFX_ERROR_USAGE);
		return;
	}
	reader->rows = pass;
	reader->state = READER_AT_ROWS;
	stream->machine.exited = reader->waits ? EXITED_KEPT : EXITED_SET_ASIDE;
	pass->extractor.style = &pass->view.style;
	pass->profile.view = &pass->view;
	view_choose_keys(&pass->view, &options);
	tally_init(&pass->tally, stream, &pass->extractor, &options);
	tally_read(&pass->tally);
	if (!profile_add(&pass->profile, &pass->tally, &pass->hists, &stream->rec.failure))
		profile_arrange(&pass->profile, &pass->hists);
	reader_conclude(reader);
	if (reader->verdict.kind && reader->verdict.kind != PERFX_ERROR_DAMAGED) {
		pass->hists.n = 0;
		reader_tell_verdict(reader);
	}
}

int perfx_tally(struct perfx_reader *reader, const char *keys)
{
	return reader_run(reader, count, (char *)keys);
}

/* A report's cell, but without its padding and its marks. NULL for a name that is not known. */
static const char *key_text(struct text *out, struct cell cell)
{
	const char *text;

	out->n = 0;
	if (cell.field->of_hit == symbol_of_hit ||
	    (cell.field->kind == FIELD_NAME && !cell.field->text))
		return cell.value.name;
	cell_text(out, cell, (int)max_t(size_t, cell_measure(cell), cell.field->least_width));
	while (out->n && out->v[out->n - 1] == ' ')
		out->n--;
	text = text_string(out);
	return text + strspn(text, " ");
}

static void describe_row(struct row_pass *pass, const struct entry *entry)
{
	struct perfx_row *row = &pass->row;

	row->key_count = pass->view.keys.n;
	row->json.n = 0;
	json_open(&row->json, NULL, '{');
	json_string(&row->json, "event", row->event->name);
	for (size_t i = 0; i < row->key_count; i++) {
		const struct cell cell = entry_cell(entry, &pass->view.keys.v[i]);

		row->keys[i] = NULL;
		if (!field_applies(cell.field, row->event->event))
			continue;
		row->keys[i] = key_text(&row->texts[i], cell);
		cell_json(&row->json, cell);
	}
	json_u64(&row->json, "samples", entry->amounts.count);
	json_u64(&row->json, "period", entry->amounts.period);
	json_close(&row->json, '}');
	text_string(&row->json);
	row->entry = entry;
}

static void take_row(struct perfx_reader *reader, void *context __maybe_unused)
{
	struct row_pass *pass = reader->rows;

	if (!pass) {
		reader_refuse(reader, "there are no rows before a tally");
		return;
	}
	pass->row.entry = NULL;
	for (; pass->hist < pass->hists.n; pass->hist++, pass->entry = 0) {
		const struct hist *hist = &pass->hists.v[pass->hist];

		pass->row.event = reader->events.v[hist->event->index];
		while (pass->row.event->is_wanted && pass->entry < hist->root->children.n) {
			const struct entry *entry = entry_child(hist->root, pass->entry++);

			if (entry_is_shown(entry, hist, &pass->view)) {
				describe_row(pass, entry);
				return;
			}
		}
	}
	reader_tell_verdict(reader);
}

const struct perfx_row *perfx_next_row(struct perfx_reader *reader)
{
	if (reader_run(reader, take_row, NULL) || !reader->rows->row.entry)
		return NULL;
	return &reader->rows->row;
}

const struct perfx_event *perfx_row_event(const struct perfx_row *row)
{
	return row->event;
}

const char *perfx_row_key(const struct perfx_row *row, size_t index)
{
	return index < row->key_count ? row->keys[index] : NULL;
}

uint64_t perfx_row_samples(const struct perfx_row *row)
{
	return row->entry->amounts.count;
}

uint64_t perfx_row_period(const struct perfx_row *row)
{
	return row->entry->amounts.period;
}

const char *perfx_row_json(const struct perfx_row *row)
{
	return row->json.v;
}
