// SPDX-License-Identifier: GPL-2.0
#include "format/gaps.h"

static const struct {
	const char *cause, *remedy;
} advice[PERFX_NR_GAPS] = {
	[PERFX_GAP_UNCOUNTED] = { "there were more events than free counters, so it has too few samples",
				  "record fewer hardware events at once" },
	[PERFX_GAP_ABSENT_CPUS] = { "their PMU lacks it or its group's leader, so what ran there is missing",
				    "add the other PMU's event, or one that all have, such as cycles" },
	[PERFX_GAP_PROBES_OFF] = { "programs that started meanwhile have no maps, and so no symbols",
				   "set kernel.ftrace_enabled and /sys/kernel/debug/kprobes/enabled to 1, or record with --backend=kernel" },
	[PERFX_GAP_MISSED_MMAPS] = { "its probe did not fire or its thread was stuck, so some samples may have no symbol",
				     "record with --backend=kernel" },
	[PERFX_GAP_UNTRACKED_TASKS] = { "they were beyond the module's limit",
					"record with -a, or with --backend=kernel" },
	[PERFX_GAP_FAILED_COUNTERS] = { "the kernel refused them on a CPU that came online, so samples are missing",
					"bring CPUs online before recording" },
	[PERFX_GAP_FAILED_RINGS] = { "memory ran out, so the records of their CPUs are lost",
				     "ask for smaller rings, or bring CPUs online before recording" },
	[PERFX_GAP_UNPINNED] = { "the kernel stopped them for good, so samples are missing",
				 "pin fewer events" },
	[PERFX_GAP_LATE_CPUS] = { "perf_event_open does not follow them, so what ran there is missing",
				  "bring CPUs online before recording, or record with --backend=module" },
	[PERFX_GAP_OPEN_RECORDS] = { "a CPU was interrupted, or crashed, in the middle of writing",
				     "look at the last records of each CPU to see which" },
	[PERFX_GAP_MISSED_EVENTS] = { "they matched a pattern, but were beyond the limit or found no memory",
				      "use a narrower pattern, or load the driver first" },
	[PERFX_GAP_LEFT_OUT] = { "the dump had no room for them", "raise dump_bytes" },
};

void gaps_take(struct gaps *gaps, const void *record, size_t size)
{
	struct perfx_gap_record gap;

	if (size < sizeof(gap))
		return;
	memcpy(&gap, record, sizeof(gap));
	if (gap.update == PERFX_UPDATE_GAP && gap.kind < PERFX_NR_GAPS)
		gaps->of[gap.kind] = (struct gap){ gap.count, gap.whole };
}

bool gap_is_notable(const struct gaps *gaps, enum perfx_gap_kind kind)
{
	const struct gap *gap = &gaps->of[kind];

	/* Starting and switching always leave a little time uncounted. */
	return gap->count && (kind != PERFX_GAP_UNCOUNTED || gap->count >= gap->whole / 100);
}

static void describe_uncounted(const struct gaps *gaps, const char *name, struct gap_words *words)
{
	const struct gap *gap = &gaps->of[PERFX_GAP_UNCOUNTED];
	bool elsewhere = gaps->of[PERFX_GAP_ABSENT_CPUS].count;

	if (gap->count >= gap->whole)
		text_printf(&words->fact, "'%s' was starved: it had a counter for 0%% of the time",
			    name);
	else
		text_printf(&words->fact, "'%s' %shad a counter for %.1f%% of the time", name,
			    elsewhere ? "" : "was multiplexed: it ",
			    100.0 * (double)(gap->whole - gap->count) / (double)gap->whole);
	if (!elsewhere)
		return;
	words->cause = "tasks ran on CPUs that lack it, or other events took the counters";
	words->remedy = advice[PERFX_GAP_ABSENT_CPUS].remedy;
}

bool gap_describe(const struct gaps *gaps, enum perfx_gap_kind kind, const char *name,
		  struct gap_words *words)
{
	const struct gap *gap = &gaps->of[kind];
	struct text *fact = &words->fact;

	if (!gap_is_notable(gaps, kind))
		return false;
	*words = (struct gap_words){ .cause = advice[kind].cause, .remedy = advice[kind].remedy };
	switch (kind) {
	case PERFX_GAP_UNCOUNTED:
		describe_uncounted(gaps, name, words);
		break;
	case PERFX_GAP_ABSENT_CPUS:
		text_printf(fact, "'%s' is not recorded on %llu of %llu CPUs", name, gap->count,
			    gap->whole);
		break;
	case PERFX_GAP_PROBES_OFF:
		text_puts(fact, "kprobes were switched off");
		break;
	case PERFX_GAP_MISSED_MMAPS:
		text_printf(fact, "the module missed at least %llu mappings", gap->count);
		break;
	case PERFX_GAP_UNTRACKED_TASKS:
		text_printf(fact, "%llu tasks have no names or maps", gap->count);
		break;
	case PERFX_GAP_FAILED_RINGS:
		text_printf(fact, "%llu rings could not be made for CPUs that came online",
			    gap->count);
		break;
	case PERFX_GAP_UNPINNED:
		text_printf(fact, "%llu pinned counters of '%s' found no room", gap->count, name);
		break;
	case PERFX_GAP_LATE_CPUS:
		text_printf(fact, "%llu CPUs came online during the recording", gap->count);
		break;
	case PERFX_GAP_OPEN_RECORDS:
		text_printf(fact, "%llu records were left unfinished", gap->count);
		break;
	case PERFX_GAP_MISSED_EVENTS:
		text_printf(fact, "%llu driver events are not recorded", gap->count);
		break;
	case PERFX_GAP_LEFT_OUT:
		text_printf(fact, "in %llu cases, all of an event's records on a CPU are missing",
			    gap->count);
		break;
	default:
		text_printf(fact, "%llu counters failed", gap->count);
	}
	return true;
}

char *gap_line(const struct gaps *gaps, enum perfx_gap_kind kind, const char *name)
{
	struct gap_words words;

	if (!gap_describe(gaps, kind, name, &words))
		return NULL;
	text_printf(&words.fact, ": %s; %s", words.cause, words.remedy);
	text_string(&words.fact);
	return words.fact.v;
}
