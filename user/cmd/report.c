// SPDX-License-Identifier: GPL-2.0
/* perfx-read report and dump. */
#include "cmd/report.h"

#include "cmd/commands.h"
#include "cmd/message.h"
#include "cmd/settings.h"
#include "format/event-choice.h"
#include "format/features.h"
#include "trace/fields.h"
#include "views/report/report.h"
#include "views/report/table.h"

#define HEADER_HINT \
	"# To display the perf.data header info, please use --header/--header-only options.\n#\n"

static bool only_tracepoints(const struct events *events)
{
	vec_for_each(event, &events->list) {
		if ((*event)->attr.type != PERF_TYPE_TRACEPOINT)
			return false;
	}
	return events->list.n;
}

/* Whether there are any, with room to spare for the other columns. */
static bool fields_fit(const struct events *events)
{
	size_t total = 0, count;

	vec_for_each(event, &events->list) {
		trace_fields(*event, &count);
		total += count;
	}
	return total && total <= COLUMNS_MAX / 2;
}

/* perf settles this from the header. A pipe has told nothing by then, and gets the plain view. */
static int fit_view(struct report_command *cmd, const struct recording *rec, struct error *err)
{
	bool has_stacks = events_have(&rec->events, PERF_SAMPLE_CALLCHAIN);
	bool off_cpu = cmd->input.off_cpu, wants_history = cmd->view.branch_history;
	struct view *view = &cmd->view;

	if (!cmd->branches_given && !off_cpu)
		view->branches = feature_present(rec, FEATURE_BRANCH_STACK) &&
				 !events_have(&rec->events, PERF_SAMPLE_STACK_USER);
	view->branches &= !view->branch_history;
	if (view->memory && view->branches)
		return fail(err, "--mem-mode cannot count branches; add --no-branch-stack");
	if (cmd->total_cycles && !view->branches && !view->quiet)
		notice("--total-cycles has no effect without branch stacks; record with -b");
	cmd->total_cycles &= view->branches;
	if (cmd->total_cycles && (view->sort || view->fields || view->hierarchy) && !view->quiet)
		notice("--total-cycles has a table of its own, on which -s, -F and -H have no effect");
	if (view->children && cmd->children_given && rec->is_pipe && !view->quiet)
		notice("a pipe gets no Children column, as in perf; 'perfx-read repair' makes a file of it");
	view->children &= has_stacks && !view->branches && !view->hierarchy && !view->memory;
	if (cmd->input.time_view == TIME_WALL)
		view->default_sort = "comm,state,dso,symbol";
	else if (off_cpu)
		view->default_sort = "comm,state,preemptor,dso,symbol";
	else if (view->branches)
		view->default_sort = "comm,dso_from,symbol_from,symbol_to,cycles";
	else if (view->memory)
		view->default_sort = MEMORY_SORT;
	else if (only_tracepoints(&rec->events))
		view->default_sort = view->style.raw_trace && fields_fit(&rec->events) ?
					     "trace_fields" :
					     "trace";
	else
		view->default_sort = setting_text("report.sort_order") ?: "comm,dso,symbol";
	if (view_build(view, &cmd->fields, &rec->events, err))
		(err->is_lacking && !rec->is_pipe ? lacking : usage_error)("%s", err->text);
	if ((view->needs & NEEDS_WAIT) && !off_cpu)
		usage_error("the keys state, preemptor and waker need --off-cpu or --wall");
	if (cmd->input.time_view == TIME_WALL && columns_find(&view->keys, field_named("time")))
		usage_error(WALL_HAS_NO_STEPS);
	if (needs_all(view->needs, NEEDS_WAKER))
		off_cpu_name_wakers(cmd->input.waits);
	/* For a row of lines, perf goes by one of its addresses, and not by its first sample. */
	view->filters_exactly |= needs_all(view->needs, NEEDS_LINE) && !view->children &&
				 !view->hierarchy && !view->branches;
	if (rec->is_pipe)
		return 0;
	if (view->branches && !events_have(&rec->events, PERF_SAMPLE_BRANCH_STACK))
		return fail(err, "-b: %s has no branch stacks; record with perf record -b",
			    rec->path);
	if (view->memory && !events_have(&rec->events, PERF_SAMPLE_DATA_SRC))
		return fail(err, "--mem-mode: %s has no memory accesses; record with -d",
			    rec->path);
	view->graph.with_branches &= events_have(&rec->events, PERF_SAMPLE_BRANCH_STACK);
	view->branch_history &= events_have(&rec->events, PERF_SAMPLE_BRANCH_STACK);
	if (has_stacks || view->branch_history)
		return 0;
	if (needs_all(view->needs, NEEDS_PARENT) || view->ignore_callees || wants_history ||
	    (cmd->graph_given && view->graph.mode != GRAPH_NONE))
		return fail(err, "%s has no call graphs to show or sort by; record with -g",
			    rec->path);
	view->graph.mode = GRAPH_NONE;
	view->needs &= ~NEEDS_STACK;
	return 0;
}

static void notice_misfiltered(const struct profile *profile)
{
	if (profile->misfiltered_samples)
		notice("as in perf, a row passes a filter if its first sample does, which is wrong for %llu samples here; use --json or, unless that is an address, sort by what you filter by",
		       profile->misfiltered_samples);
}

/* perf shows nothing of such a group, and says nothing either. */
static void notice_skipped_groups(const struct view *view, const struct hists *hists)
{
	vec_for_each(hist, hists) {
		u64 samples = 0;

		vec_for_each(member, &hist->members)
			samples += (*member)->all.count;
		if (samples && !report_shows_hist(view, hist))
			notice("left out a group with %llu samples, since its leader %s has none; add --no-skip-empty or --no-group",
			       samples, event_name(hist->event));
	}
}

/* perf forces a group where a pipe's features end, and the oldest pipes have none. */
static void fit_group(struct view *view, const struct recording *rec)
{
	if (!view->force_group || !rec->is_pipe || rec->counts[RECORD_FEATURE] ||
	    view->group_sort_index)
		return;
	view->force_group = false;
	if (!view->quiet)
		notice("a pipe without header features is not grouped, as in perf; 'perfx-read repair' makes a file of it");
}

static void keep_event(const struct hists *hists, const struct events *events, const char *name)
{
	vec_for_each(hist, hists) {
		bool meant = false;

		vec_for_each(member, &hist->members)
			meant |= event_is_meant(events, (*member)->event, name);
		if (!meant)
			hist->members.n = 0;
	}
}

static void show(struct report_command *cmd, struct profile *profile, const struct hists *hists,
		 const struct tally *tally, const struct report_extras *extras)
{
	struct stream *stream = &cmd->input.stream;

	fit_group(&cmd->view, &stream->rec);
	profile_arrange(profile, hists);
	keep_event(hists, &stream->rec.events, cmd->event);
	if (cmd->json)
		print_report_json(&cmd->input.out, profile, hists, stream);
	else if (profile->samples)
		print_report(&cmd->input.out, profile, hists, tally, extras);
	sink_flush(&cmd->input.out);
	if (cmd->view.quiet || cmd->input.out.errnum)
		return;
	if (!profile->samples)
		notice("%s has no samples%s", stream->rec.path,
		       stream->rec.counts[PERF_RECORD_SAMPLE] ? " that the options select" : "");
	notice_skipped_groups(&cmd->view, hists);
	notice_misfiltered(profile);
	message_unnamed(profile->unnamed_samples, profile->samples);
}

/* What is gathered beside the tally. */
struct watched {
	struct blocks blocks;
	struct readings readings;
};

static bool watch_samples(void *watched, const struct sample *samples, size_t count)
{
	return blocks_add(&((struct watched *)watched)->blocks, samples, count);
}

static bool watch_record(void *watched, const struct record *record)
{
	return readings_take(&((struct watched *)watched)->readings, record);
}

static void report_histogram(struct report_command *cmd, struct error *err)
{
	struct stream *stream = &cmd->input.stream;
	struct profile profile = { .view = &cmd->view };
	struct watched watched = { .blocks.stream = stream };
	const struct consumer watcher = { &watched,
					  .samples = cmd->total_cycles ? watch_samples : NULL,
					  .before = cmd->threads ? watch_record : NULL };
	const struct report_extras extras = { cmd->total_cycles ? &watched.blocks : NULL,
					      cmd->threads ? &watched.readings : NULL,
					      cmd->raw_threads };
	struct tally_options options = { .max_stack = cmd->max_stack, .watcher = &watcher };
	struct extractor extractor = { .style = &cmd->view.style };
	struct hists hists;
	struct tally tally;

	table_hide_columns(&cmd->view, &stream->options.filters,
			   cmd->json ? NULL : &cmd->input.out);
	view_choose_keys(&cmd->view, &options);
	tally_init(&tally, stream, &extractor, &options);
	tally_read(&tally);
	if (!profile_add(&profile, &tally, &hists, err) && !stream_has_failed(stream)) {
		if (cmd->view.group_sort_index &&
		    !(cmd->view.group && (cmd->view.force_group || hists_have_groups(&hists))))
			error_set(err, "--group-sort-idx needs a group; add --group");
		else if (!require_event(&stream->rec, cmd->event, err))
			show(cmd, &profile, &hists, &tally, &extras);
	}
	profile_free(&profile);
	tally_free(&tally);
	extractor_free(&extractor);
	blocks_free(&watched.blocks);
	readings_free(&watched.readings);
}

static void report_in_browser(struct report_command *cmd, struct error *err)
{
	const struct browser_options options = {
		.view = &cmd->view,
		.fields = &cmd->fields,
		.max_stack = cmd->max_stack,
		.event = cmd->event,
		.feed.first = FIRST_ROWS_AFTER,
		.annotator = code_options_annotator(&cmd->code, &cmd->input),
		.style = cmd->code.style,
	};

	run_browser(&cmd->input, &options, err);
	annotator_free(options.annotator);
}

static void report(struct report_command *cmd, struct error *err)
{
	struct stream *stream = &cmd->input.stream;
	const struct view *view = &cmd->view;

	if (fit_view(cmd, &stream->rec, err))
		return;
	if (cmd->input.has_screen) {
		report_in_browser(cmd, err);
		return;
	}
	if (cmd->dump)
		print_order_warning(stream, &cmd->input.out);
	if (cmd->header.only || (cmd->show_header && !view->quiet))
		print_header(stream, &cmd->input.out, &cmd->header);
	else if (!cmd->stats && !cmd->tasks && !cmd->mmaps && !cmd->json && !view->quiet)
		text_puts(&cmd->input.out.text, HEADER_HINT);
	if (cmd->header.only)
		return;
	if (cmd->tasks || cmd->mmaps)
		print_tasks(stream, &cmd->input.out, cmd->mmaps);
	else if (cmd->stats)
		print_stats(stream, &cmd->input.out, view->skip_empty);
	else if (cmd->dump)
		print_dump(stream, &cmd->input.out,
			   &(struct dump_options){ view->skip_empty, view->branches });
	else
		report_histogram(cmd, err);
}

/* Only a plain table needs no threads but those of its rows. */
static enum exited exited_for(const struct report_command *cmd)
{
	if (cmd->mmaps)
		return EXITED_KEPT_WITH_MAPS;
	return cmd->tasks || cmd->threads || cmd->dump ? EXITED_KEPT : EXITED_SET_ASIDE;
}

/* The first of the options that only print text, or NULL. */
static const char *text_option(const struct report_command *cmd)
{
	const struct {
		const char *name;
		bool given;
	} options[] = {
		{ "--json", cmd->json },
		{ "-D", cmd->dump },
		{ "--stats", cmd->stats },
		{ "--tasks", cmd->tasks },
		{ "--mmaps", cmd->mmaps },
		{ "--header", cmd->show_header || cmd->header.only },
		{ "-T", cmd->threads },
		{ "--total-cycles", cmd->total_cycles },
		{ "--branch-history", cmd->view.branch_history },
		{ "a field separator", cmd->view.separator },
	};

	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		if (options[i].given)
			return options[i].name;
	}
	return graph_text_option(cmd->view.graph.mode);
}

int report_run(struct report_command *cmd)
{
	struct error err = {};
	int status;

	cmd->input.options.exited = exited_for(cmd);
	cmd->input.has_screen = wants_browser(&cmd->interface, "report", text_option(cmd));
	if (cmd->code.any_given && !cmd->input.has_screen && !cmd->view.quiet)
		notice(CODE_OPTIONS_IDLE);
	status = input_open(&cmd->input);
	if (status)
		return status;
	field_table_init(&cmd->fields);
	report(cmd, &err);
	field_table_free(&cmd->fields);
	return input_close(&cmd->input, &err);
}

int cmd_report(int argc, char **argv)
{
	struct report_command cmd = {};

	report_parse(&cmd, argc, argv);
	return report_run(&cmd);
}

int cmd_dump(int argc, char **argv)
{
	struct report_command cmd = { .dump = true };

	report_parse(&cmd, argc, argv);
	return report_run(&cmd);
}
