// SPDX-License-Identifier: GPL-2.0
/* perfx-read latency. */
#include "views/latency/latency.h"

#include "cmd/commands.h"
#include "cmd/input.h"
#include "cmd/message.h"
#include "format/event-choice.h"

#define USUALLY_SHOWN 5

/* An end may then be paired with an earlier start than its own. */
static void notice_sampled(const struct pairs *pairs)
{
	const struct events *events = &pairs->stream->rec.events;

	vec_for_each(event, &events->list) {
		const struct perf_event_attr *attr = &(*event)->attr;

		if ((event_is_meant(events, *event, pairs->options.events[PAIR_FROM]) ||
		     event_is_meant(events, *event, pairs->options.events[PAIR_TO])) &&
		    (attr->freq || attr->sample_period > 1))
			notice("%s was only sampled, so pairs may be wrong; record it with -c 1",
			       event_name(*event));
	}
}

static void notice_filter(const struct pairs *pairs)
{
	if (!pairs->lengths.n && pairs->stream->options.filters.fields.n)
		notice("--filter must let both events pass, and drops one that lacks its fields; to choose by a field of one alone, give that event the filter when recording");
}

int cmd_latency(int argc, char **argv)
{
	static const struct usage usage = {
		.synopsis = "perfx-read latency --from EVENT --to EVENT [OPTION]...",
		.summary =
			"Pairs each sample of one event with the next of another, and shows how long they took.",
		.examples =
			"  perfx-read latency --from syscalls:sys_enter_read --to syscalls:sys_exit_read\n"
			"  perfx-read latency --from mydrv:submit --to mydrv:complete --by tag\n"
			"  perfx-read latency --from sched:sched_waking --to sched:sched_switch --by pid=next_pid\n",
	};
	struct input input = { .options.order = ORDER_OF_TIME };
	struct pair_options pairing = {};
	int shown = USUALLY_SHOWN, status;
	bool json = false;
	const struct opt options[] = {
		INPUT_OPTIONS(&input),
		OPT_STRING(0, "from", &pairing.events[PAIR_FROM], "EVENT", "what starts a pair"),
		OPT_STRING(0, "to", &pairing.events[PAIR_TO], "EVENT", "what ends it"),
		OPT_STRING(
			0, "by", &pairing.by, "FIELDS",
			"what the two share: fields, or tid (the default), pid, cpu, comm or none"),
		OPT_INT('n', "slowest", &shown, "N",
			"list so many pairs, and unpaired events of each kind (5)"),
		OPT_BOOL(0, "json", &json, "for another program, with times in nanoseconds"),
		OPT_BOOL('q', "quiet", &input.quiet, "no notices"),
		SAMPLE_FILTER_OPTIONS(&input, 'd'),
		SYMBOL_OPTIONS(&input),
		OPT_END(),
	};
	struct error err = {};
	struct pairs pairs;

	options_parse(argc, argv, options, &usage);
	if (!pairing.events[PAIR_FROM] || !pairing.events[PAIR_TO])
		usage_error(
			"latency needs --from and --to; evlist names the events, and 'sched latency' shows the waits for a CPU");
	if (shown < 0)
		usage_error("--slowest cannot be negative");
	pairing.kept = shown;
	status = input_open(&input);
	if (status)
		return status;
	if (!pairs_read(&pairs, &input.stream, &pairing, &err) &&
	    !stream_has_failed(&input.stream)) {
		(json ? print_pairs_json : print_pairs)(&input.out, &pairs);
		if (!input.quiet) {
			notice_sampled(&pairs);
			notice_filter(&pairs);
		}
	}
	pairs_free(&pairs);
	return input_close(&input, &err);
}
