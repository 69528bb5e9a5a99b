// SPDX-License-Identifier: GPL-2.0
#include "cmd/top.h"

#include <ctype.h>

#include "cmd/message.h"
#include "cmd/settings.h"
#include "symbols/stacks.h"

#define USUAL_DELAY (2 * NSEC_PER_SEC)
#define DELAY_LEAST 0.1
#define DELAY_MOST  86400

/* An option that is the recorder's. */
struct passed {
	struct top_command *cmd;
	const char *option;
	const char *scope; /* if it chooses tasks or CPUs: perf's word for that */
};

#define OPT_PASSED(letter, name, takes, what, help, scope)                                        \
	OPT_CALL(letter, name, takes, pass_on, (&(struct passed){ cmd, "--" name, scope }), what, \
		 help)

static void add_word(struct top_command *cmd, const char *word)
{
	vec_push(&cmd->recorder, arena_strdup(&cmd->arena, word));
}

static int pass_on(void *target, const char *value, bool negated, struct error *err)
{
	const struct passed *passed = target;
	struct top_command *cmd = passed->cmd;
	char *old = cmd->scope;

	if (negated)
		return fail(err, "it cannot be turned off");
	add_word(cmd, passed->option);
	if (value)
		add_word(cmd, value);
	if (passed->scope) {
		cmd->scope = xasprintf("%s%s%s%s", old ?: "", old ? ", " : "", passed->scope,
				       value ?: "");
		free(old);
	}
	return 0;
}

/* "dwarf,4096,caller": how stacks are recorded, and then how they are shown. */
static int set_call_graph(void *target, const char *value, bool negated, struct error *err)
{
	struct top_command *cmd = target;
	size_t recorded = 0;

	if (negated)
		return fail(err, "it cannot be turned off");
	value = value ?: "";
	if (starts_with(value, "fp") || starts_with(value, "dwarf") || starts_with(value, "lbr"))
		recorded = strcspn(value, ",");
	if (recorded && value[recorded] && isdigit(value[recorded + 1]))
		recorded += 1 + strcspn(value + recorded + 1, ",");
	add_word(cmd, recorded ? "--call-graph" : "-g");
	if (recorded)
		vec_push(&cmd->recorder, arena_copy(&cmd->arena, value, recorded));
	cmd->view.needs = NEEDS_STACK;
	return graph_options_parse(&cmd->view.graph, value + recorded, err);
}

static int set_delay(void *interval, const char *value, bool negated __maybe_unused,
		     struct error *err)
{
	char *end;
	const double seconds = strtod(value, &end);

	if (*end || !(seconds >= DELAY_LEAST && seconds <= DELAY_MOST))
		return fail(err, "'%s' is not a number of seconds from %.1f to %d", value,
			    DELAY_LEAST, DELAY_MOST);
	*(u64 *)interval = (u64)(seconds * NSEC_PER_SEC);
	return 0;
}

static const struct usage usage = {
	.synopsis = "perfx top [OPTION]...",
	.summary = "Shows where the samples fall right now, in the browser or as text.",
	.examples = "  perfx top                    the whole system\n"
		    "  perfx top -g -p 1234         one process, with call chains\n"
		    "  perfx top --stdio -z -d 5    a table of each five seconds\n",
	.print_more = print_fields,
};

static void settle_view(struct top_command *cmd, bool children_given, int max_stack)
{
	struct view *view = &cmd->view;
	const bool has_stacks = view->needs & NEEDS_STACK;

	if (!has_stacks && ((children_given && view->children) || view->ignore_callees ||
			    max_stack != DEFAULT_MAX_STACK))
		usage_error("--children, --ignore-callees and --max-stack need -g");
	if (view->hierarchy && view->fields)
		usage_error("--hierarchy and --fields cannot be used together");
	if (max_stack < 0 || cmd->rows < 0)
		usage_error("%s cannot be negative", max_stack < 0 ? "--max-stack" : "-E");
	if (cmd->shown.hides_kernel && cmd->shown.hides_user)
		usage_error("-K and -U together leave nothing to show");
	view->children &= has_stacks && !view->hierarchy;
	view->graph.callers_first |= view->children && !view->graph.order_given;
	view->filters = filters_given(&cmd->input.options.filters);
	view->filters_exactly = true;
	cmd->shown.max_stack = max_stack;
}

void top_parse(struct top_command *cmd, int argc, char **argv)
{
	struct filter_options *filters = &cmd->input.options.filters;
	struct browser_options *shown = &cmd->shown;
	int max_stack = DEFAULT_MAX_STACK;
	struct view *view = &cmd->view;
	bool children_given = false;
	const struct opt options[] = {
		OPT_PASSED('a', "all-cpus", NONE, NULL, "every task (the default)", "all"),
		OPT_PASSED('p', "pid", REQUIRED, "LIST", "these processes", "target_pid: "),
		OPT_PASSED('t', "tid", REQUIRED, "LIST", "these threads", "target_tid: "),
		OPT_PASSED('u', "uid", REQUIRED, "USER", "this user's processes", "uid: "),
		OPT_PASSED('C', "cpu", REQUIRED, "LIST", "only on these CPUs", "CPU: "),
		OPT_PASSED('G', "cgroup", REQUIRED, "LIST", "only in these cgroups", NULL),
		OPT_PASSED('i', "no-inherit", NONE, NULL, "leave out new threads and children",
			   NULL),
		OPT_PASSED('e', "event", REQUIRED, "EVENTS",
			   "what to sample (cycles, or cpu-clock)", NULL),
		OPT_PASSED(0, "filter", REQUIRED, "EXPR", "only such hits of the last -e", NULL),
		OPT_PASSED('F', "freq", REQUIRED, "HZ", "samples a second (4000)", NULL),
		OPT_PASSED('c', "count", REQUIRED, "N", "sample every Nth event instead", NULL),
		OPT_PASSED('m', "mmap-pages", REQUIRED, "SIZE", "each CPU's ring", NULL),
		OPT_PASSED('r', "realtime", REQUIRED, "N", "the recorder's real-time priority",
			   NULL),
		OPT_PASSED(0, "namespaces", NONE, NULL, "for the key cgroup_id", NULL),
		OPT_PASSED(0, "all-cgroups", NONE, NULL, "for the key cgroup", NULL),
		OPT_PASSED(0, "backend", REQUIRED, "NAME",
			   "module, or kernel (the module if loaded)", NULL),
		OPT_CALL('g', NULL, NONE, set_call_graph, cmd, NULL, "record and show call chains"),
		OPT_CALL(0, "call-graph", REQUIRED, set_call_graph, cmd, "MODE",
			 "fp, dwarf[,BYTES] or lbr, and then as report's -g"),
		OPT_CALL('d', "delay", REQUIRED, set_delay, &shown->feed.interval, "SECONDS",
			 "between updates (2)"),
		OPT_BOOL('z', "zero", &shown->feed.zeroes,
			 "forget all at each update, not an eighth"),
		INTERFACE_OPTIONS(&cmd->interface),
		OPT_INT('E', "entries", &cmd->rows, "N", "with --stdio: show this many rows"),
		OPT_STRING('s', "sort", &view->sort, "KEYS", "what tells rows apart (dso,symbol)"),
		OPT_STRING(0, "fields", &view->fields, "KEYS", "the columns, of the same keys"),
		OPT_BOOL('n', "show-nr-samples", &view->show_samples, "add the number of samples"),
		OPT_BOOL(0, "show-total-period", &view->show_period, "add the sum of periods"),
		OPT_STRING('w', "column-widths", &view->widths, "LIST", "fixed widths"),
		OPT_BOOL('H', "hierarchy", &view->hierarchy, "nest the sort keys"),
		OPT_BOOL('v', "verbose", &view->style.verbose, "show addresses and whole paths"),
		OPT_BOOL(0, "raw-trace", &view->style.raw_trace, "show tracepoints as fields"),
		OPT_BOOL(0, "children", &view->children,
			 "add callees' samples to their callers (the default with -g)",
			 .given = &children_given, .setting = "top.children"),
		OPT_INT(0, "max-stack", &max_stack, "N", "use at most N frames (127)"),
		OPT_STRING(0, "ignore-callees", &view->ignore_callees, "REGEX",
			   "charge what these functions call to themselves"),
		OPT_CALL(0, "percent-limit", REQUIRED, parse_percent_limit, view, "PERCENT",
			 "leave out smaller rows and branches"),
		OPT_CALL(0, "percentage", REQUIRED, parse_percentage, &view->relative, "KIND",
			 "absolute, or relative to what the filters leave",
			 .setting = "hist.percentage"),
		OPT_BOOL('K', "hide_kernel_symbols", &shown->hides_kernel,
			 "hide the kernel's rows"),
		OPT_BOOL('U', "hide_user_symbols", &shown->hides_user, "hide those of user space"),
		OPT_STRING(0, "comms", &filters->comms, "LIST", "only these commands"),
		OPT_STRING(0, "dsos", &filters->dsos, "LIST", "only these binaries"),
		OPT_STRING(0, "symbols", &filters->symbols, "LIST", "only these symbols"),
		SYMBOL_OPTIONS(&cmd->input),
		CODE_OPTIONS(&cmd->code),
		OPT_IDLE(0, "addr2line", REQUIRED, "PATH", "lines are read without that program"),
		OPT_IDLE(0, "force", NONE, NULL, "files of any owner are read"),
		OPT_IDLE(0, "no-bpf-event", NONE, NULL, "the code of BPF programs is never saved"),
		OPT_IDLE(0, "proc-map-timeout", REQUIRED, "MS", "all maps are read"),
		OPT_IDLE(0, "num-thread-synthesize", REQUIRED, "N",
			 "it tunes how perf reads /proc"),
		OPT_REFUSED(
			"D:dump-symtab f:count-filter sym-annotate b:branch-any j:branch-filter branch-history overwrite group-sort-idx stitch-lbr pfm-events switch-on switch-off show-on-off-events"),
		OPT_END(),
	};

	*view = (struct view){ .default_sort = "dso,symbol",
			       .style.time_quantum = DEFAULT_TIME_QUANTUM,
			       .graph = { GRAPH_NONE, .threshold = 0.5 },
			       .children = true,
			       .inlines = true,
			       .group = true,
			       .skip_empty = true };
	shown->feed.interval = USUAL_DELAY;
	code_options_init(&cmd->code);
	add_word(cmd, "record");
	options_parse(argc, argv, options, &usage);
	code_options_check(&cmd->code);
	settle_view(cmd, children_given, max_stack);
	if (!cmd->scope)
		pass_on(&(struct passed){ cmd, "-a", "all" }, NULL, false, NULL);
	/* The reader looks at each binary while its process runs, so none need be saved. */
	add_word(cmd, "--no-buildid");
	add_word(cmd, "--sample-cpu");
	add_word(cmd, "--output=-");
	vec_push(&cmd->recorder, NULL);
}
