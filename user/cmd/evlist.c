// SPDX-License-Identifier: GPL-2.0
/* perfx-read evlist: the events of a recording. */
#include "cmd/commands.h"
#include "cmd/input.h"
#include "cmd/message.h"
#include "format/pmus.h"
#include "views/header/attr-text.h"
#include "trace/fields.h"

struct evlist_command {
	struct input input;
	bool frequency, verbose, groups, trace_fields;
};

/*
 * As perf does, stops before the features, so a pipe's events go by the names of their attrs.
 * The formats of tracepoints come later, but before any record of the kernel's.
 */
static bool attrs_go_on(void *context, const struct record *record)
{
	const struct evlist_command *cmd = context;

	return record->type == RECORD_ATTR ||
	       (cmd->trace_fields && record->type >= RECORD_TOOL_START &&
		record->type != RECORD_TRACING_DATA);
}

static void put_trace_fields(struct text *out, const struct event *event)
{
	size_t count;
	const struct trace_field *fields = trace_fields(event, &count);

	if (event->attr.type != PERF_TYPE_TRACEPOINT)
		text_puts(out, "(not a tracepoint)");
	else if (!count)
		text_puts(out, "(no trace field)");
	for (size_t i = 0; i < count; i++)
		text_printf(out, "%s%s", i ? "," : "trace_fields: ", fields[i].name);
}

static void put_event(struct evlist_command *cmd, struct event *event)
{
	struct stream *stream = &cmd->input.stream;
	const struct attr_style style = { ": ", recorded_pmu_name(&stream->rec, event->attr.type),
					  event->name };
	struct text *out = &cmd->input.out.text;

	text_puts(out, event_name(event));
	if (cmd->verbose) {
		text_puts(out, ": ");
		attr_text(out, &event->attr, &style);
	} else if (cmd->frequency) {
		text_printf(out, ": sample_%s=%llu", event->attr.freq ? "freq" : "period",
			    event->attr.sample_period);
	}
	if (cmd->trace_fields) {
		text_puts(out, cmd->verbose || cmd->frequency ? ", " : ": ");
		put_trace_fields(out, event);
	}
}

static void put_events(struct evlist_command *cmd)
{
	const struct events *events = &cmd->input.stream.rec.events;
	struct text *out = &cmd->input.out.text;
	bool has_tracepoint = false, has_group = false;

	vec_for_each(event, &events->list) {
		has_tracepoint |= (*event)->attr.type == PERF_TYPE_TRACEPOINT;
		has_group |= (*event)->leader != *event;
		if (cmd->groups && (*event)->leader != *event)
			continue;
		if (cmd->groups && (*event)->members > 1)
			group_text(out, events, *event);
		else
			put_event(cmd, *event);
		text_putc(out, '\n');
	}
	if (has_tracepoint && !cmd->trace_fields)
		text_puts(
			out,
			"# Tip: use 'perf evlist --trace-fields' to show fields for tracepoint events\n");
	if (has_group && !cmd->groups)
		text_puts(out, "# Tip: use 'perf evlist -g' to show group information\n");
}

int cmd_evlist(int argc, char **argv)
{
	static const struct usage usage = {
		.synopsis = "perfx-read evlist [OPTION]...",
		.summary = "Lists the events of a recording.",
		.examples =
			"  perfx-read evlist -v -i run.data    each event with all of its settings\n",
	};
	struct evlist_command cmd = { .input.no_pager = true,
				      .input.options.order = ORDER_OF_FILE };
	const struct opt options[] = {
		INPUT_OPTIONS(&cmd.input),
		OPT_BOOL('F', "freq", &cmd.frequency, "show the sampling frequency or period"),
		OPT_BOOL('v', "verbose", &cmd.verbose, "show every field of the attr that is set"),
		OPT_BOOL('g', "group", &cmd.groups, "show each group on one line"),
		OPT_BOOL(0, "trace-fields", &cmd.trace_fields, "show the fields of tracepoints"),
		OPT_END(),
	};
	int status;

	options_parse(argc, argv, options, &usage);
	if (cmd.groups && (cmd.verbose || cmd.frequency || cmd.trace_fields))
		usage_error("--group cannot be combined with --verbose, --freq or --trace-fields");
	status = input_open(&cmd.input);
	if (status)
		return status;
	if (cmd.input.stream.rec.is_pipe)
		stream_run(&cmd.input.stream, &(struct consumer){ &cmd, .before = attrs_go_on,
								  .sees_sample_records = true,
								  .kernel = KERNEL_AS_RECORDED });
	put_events(&cmd);
	return input_close(&cmd.input, NULL);
}
