// SPDX-License-Identifier: GPL-2.0
#include "diagnose/explain.h"

#include "diagnose/causes.h"
#include "format/origin.h"

#define INDENT "           "

static double percent(u64 part, u64 whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

static void put_heading(struct text *out, u64 part, u64 whole, const char *subject)
{
	text_printf(out, "\n  %6.2f%%  %s", percent(part, whole), subject);
}

static void put_advice(struct text *out, const char *cause, const char *remedy)
{
	text_printf(out, INDENT "cause:  %s\n" INDENT "remedy: %s\n", cause, remedy);
}

static const char *name_of(const struct binary_counts *counts)
{
	return counts->dso ? counts->dso->name : "[unknown]";
}

/* For a finding that says no more of the binary than its share. */
static void put_finding(struct text *out, u64 part, u64 whole, const struct binary_counts *counts,
			const char *cause, const char *remedy)
{
	put_heading(out, part, whole, name_of(counts));
	text_putc(out, '\n');
	put_advice(out, cause, remedy);
}

static bool is_notable(const struct coverage *coverage, u64 stacks, bool all)
{
	return stacks && (all || percent(stacks, coverage->stacks) >= EXPLAIN_STACK_PERCENT);
}

static void put_files(struct text *out, const struct provenance *found)
{
	const struct image *image = found->debug ?: found->code;
	const char *path = image ? image->path : found->problem ? NULL : found->path;

	if (path)
		text_printf(out, INDENT "read:   %s%s\n", path,
			    found->is_saved ? ", as saved in the recording" : "");
}

static void explain_binary(const struct coverage *coverage, const struct binary_counts *counts,
			   bool all, struct text *out)
{
	struct symbols *symbols = coverage->stream->symbols;
	struct text cause = {};

	put_heading(out, counts->unnamed, coverage->samples, name_of(counts));
	text_printf(out, ": %llu of its %llu samples", counts->unnamed, counts->samples);
	if (counts->unnamed_callers)
		text_printf(out, ", and callers in %llu stacks", counts->unnamed_callers);
	text_putc(out, '\n');
	if (counts->unnamed || counts->unnamed_callers) {
		const char *remedy = describe_cause(symbols, counts->dso, &cause);

		put_advice(out, text_string(&cause), remedy);
	}
	if (all && counts->dso)
		put_files(out, symbols_provenance(symbols, counts->dso));
	text_free(&cause);
}

static void explain_unchecked(const struct coverage *coverage, const struct binary_counts *counts,
			      struct text *out)
{
	if (!counts->dso || counts->samples == counts->unnamed ||
	    !symbols_provenance(coverage->stream->symbols, counts->dso)->is_unchecked)
		return;
	put_finding(
		out, counts->samples, coverage->samples, counts,
		"unchecked: the recording has no build id for it, and no inode to go by, so its names are right only if the same build is here",
		"record with perfx-record, or with perf to a file and without -B");
}

static void explain_contested(const struct coverage *coverage, const struct binary_counts *counts,
			      struct text *out)
{
	if (!counts->contested)
		return;
	put_finding(
		out, counts->contested, coverage->samples, counts,
		"reused addresses: the map gives them to several functions and has no times, so the last name is shown, and may be wrong",
		"have the runtime write a jitdump, as with node --perf-prof, and record with -k monotonic");
}

static void explain_lines(const struct coverage *coverage, struct text *out)
{
	bool headed = false;

	vec_for_each(counts, &coverage->binaries) {
		struct text cause = {};
		const char *remedy;

		if (!counts->gap)
			continue;
		if (!headed)
			text_puts(out,
				  "\nLines: some source lines and inlined frames are missing.\n");
		headed = true;
		remedy = describe_gap(counts->gap, &cause);
		put_finding(out, counts->without_lines, coverage->samples, counts,
			    text_string(&cause), remedy);
		text_free(&cause);
	}
}

static void explain_symbols(const struct coverage *coverage, bool all, struct text *out)
{
	text_printf(out, "Symbols: %llu of %llu samples (%.2f%%) have none.\n", coverage->unnamed,
		    coverage->samples, percent(coverage->unnamed, coverage->samples));
	if (symbols_symfs_is_bad(coverage->stream->symbols))
		text_printf(out, "%s " BAD_SYMFS ".\n", coverage->stream->options.symbols.symfs);
	vec_for_each(counts, &coverage->binaries) {
		explain_unchecked(coverage, counts, out);
		explain_contested(coverage, counts, out);
		if (counts->unnamed || is_notable(coverage, counts->unnamed_callers, all) ||
		    (all && counts->dso))
			explain_binary(coverage, counts, all, out);
	}
	if (!coverage->outside)
		return;
	put_heading(out, coverage->outside, coverage->samples, "[hypervisor]\n");
	put_advice(
		out, "another machine: these samples were taken in a guest or a hypervisor",
		"record inside the guest; for its kernel alone, record through perf_event_open and pass its /proc/kallsyms with --guestkallsyms");
}

static void explain_walks(const struct coverage *coverage, const struct binary_counts *counts,
			  bool all, struct text *out)
{
	if (is_notable(coverage, counts->no_frame_pointer, all))
		put_finding(
			out, counts->no_frame_pointer, coverage->stacks, counts,
			"no frame pointers: callers of this code are skipped or wrong",
			"build it with -fno-omit-frame-pointer, or record with --call-graph dwarf");
	if (is_notable(coverage, counts->no_unwind_data, all))
		put_finding(
			out, counts->no_unwind_data, coverage->stacks, counts,
			"cut off: there is no unwind data for this code",
			counts->dso && dso_is_generated(counts->dso) ?
				"have the runtime keep frame pointers, as with java -XX:+PreserveFramePointer" :
				"provide the recorded file; build C with -fasynchronous-unwind-tables; record Go, which changes stacks, with -g");
}

static void explain_limits(const struct coverage *coverage, bool all, struct text *out)
{
	if (is_notable(coverage, coverage->too_deep, all)) {
		put_heading(out, coverage->too_deep, coverage->stacks, "");
		text_printf(out, "deeper than %u frames\n", coverage->depth_limit);
		put_advice(
			out, "cut off: the kernel stops there, so the outer callers are absent",
			coverage->depth_limit < DEFAULT_MAX_STACK ?
				"record with a larger depth, as in --call-graph fp,127" :
				"raise kernel.perf_event_max_stack, record again, and report with a larger --max-stack");
	}
	if (is_notable(coverage, coverage->never_completed, all)) {
		put_heading(out, coverage->never_completed, coverage->stacks, "");
		text_puts(out, "without their user half\n");
		put_advice(
			out,
			"deferred: the task did not return to user space while it was recorded, or that record was lost",
			"record with --call-graph fp, without defer");
	}
	if (is_notable(coverage, coverage->dump_too_small, all)) {
		put_heading(out, coverage->dump_too_small, coverage->stacks, "");
		text_printf(out, "larger than the %u bytes that were saved\n", coverage->dump_size);
		put_advice(out, "cut off: the outer callers are beyond the stack dump",
			   "record with --call-graph dwarf,65528");
	}
}

static void explain_stacks(const struct coverage *coverage, bool all, struct text *out)
{
	u64 faulty = coverage->too_deep + coverage->dump_too_small + coverage->never_completed;
	size_t listed;

	if (!coverage->stacks) {
		text_puts(out, "\nStacks: none were recorded; -g records them.\n");
		return;
	}
	vec_for_each(counts, &coverage->binaries)
		faulty += counts->no_frame_pointer + counts->no_unwind_data;
	text_printf(out, "\nStacks: %llu of %llu (%.2f%%) are incomplete.\n", faulty,
		    coverage->stacks, percent(faulty, coverage->stacks));
	listed = out->n;
	explain_limits(coverage, all, out);
	vec_for_each(counts, &coverage->binaries)
		explain_walks(coverage, counts, all, out);
	if (faulty && out->n == listed)
		text_puts(out, "No one cause is common; -v lists them.\n");
}

static void put_count(struct text *out, u64 count, const char *what, const char *cause,
		      const char *remedy)
{
	if (!count)
		return;
	text_printf(out, "\n  %7llu  %s\n", count, what);
	put_advice(out, cause, remedy);
}

static void explain_gaps(const struct recording *rec, struct text *out)
{
	vec_for_each(event, &rec->events.list) {
		for (u32 kind = 0; kind < PERFX_NR_GAPS; kind++) {
			struct gap_words words;

			if (!gap_describe(&(*event)->gaps, kind, event_name(*event), &words))
				continue;
			text_printf(out, "\n  %7s  %s\n", "gap:", text_string(&words.fact));
			put_advice(out, words.cause, words.remedy);
			text_free(&words.fact);
		}
	}
}

static void explain_records(const struct stream *stream, struct text *out)
{
	const struct recording *rec = &stream->rec;
	/*
	 * perf record counts the same losses twice: as they happen, and for each event at the end.
	 */
	u64 lost = max(stream->lost_records, stream->lost_samples);
	u64 damaged = rec->faults.by_severity[SEVERITY_ERROR];
	u64 throttled = rec->counts[PERF_RECORD_THROTTLE];
	u64 late = rec->events.first->attr.write_backward ? 0 : stream->timeline.late_records;
	u64 unflushed = rec->faults.by_rule[RULE_UNFLUSHED];
	struct text gaps = {};

	explain_gaps(rec, &gaps);
	text_printf(out, "\nRecords: %llu were read%s.\n", rec->counts[0],
		    lost || throttled || late || damaged || unflushed || gaps.n ?
			    "" :
			    ", with no gaps and in order");
	text_put(out, gaps.v, gaps.n);
	text_free(&gaps);
	put_count(out, damaged, "damaged places",
		  "part of the file is missing or cannot be decoded",
		  "'perfx-read check' lists them; record again if the rest is not enough");
	put_count(
		out, unflushed, "unfinished blocks",
		"perf record -z did not write the end of its last block, so the last records are lost",
		"record with a smaller -m, or without -z");
	if (rec->events.first->gaps.of[PERFX_GAP_FAILED_RINGS].count)
		put_count(out, lost, "lost", "a CPU had no ring", "record with a smaller -m");
	else if (recording_is_by_module(rec))
		put_count(out, lost, "lost", "a ring was full or being saved, or a writer died",
			  "if the rings were full, raise ring_pages or lower freq");
	else
		put_count(
			out, lost, "lost",
			"a ring filled up before the recorder emptied it, so busy moments count for too little",
			"record with a larger -m, a lower -F or smaller stack dumps, or to a faster disk");
	put_count(
		out, throttled, "times throttled",
		"the kernel paused an event that fired too often, so busy moments count for too little",
		"record with a lower -F or a larger -c, or raise kernel.perf_event_max_sample_rate");
	put_count(
		out, late, "late",
		"they were written after newer ones had been passed on, and may have the wrong name or map",
		"record with a larger -m; if the CPUs' clocks disagree, with -k monotonic");
}

static int worst_first(const void *a, const void *b, void *context __maybe_unused)
{
	const struct binary_counts *x = a, *y = b;

	return compare(y->unnamed, x->unnamed) ?: compare(y->samples, x->samples);
}

void explain(struct coverage *coverage, bool all, struct text *out)
{
	sort_stable(coverage->binaries.v, coverage->binaries.n, sizeof(*coverage->binaries.v),
		    worst_first, NULL);
	if (coverage->samples) {
		explain_symbols(coverage, all, out);
		explain_stacks(coverage, all, out);
		explain_lines(coverage, out);
	} else {
		text_printf(out, "Samples: none %s.\n",
			    coverage->stream->rec.counts[PERF_RECORD_SAMPLE] ? "pass the filters" :
									       "were recorded");
	}
	explain_records(coverage->stream, out);
}
