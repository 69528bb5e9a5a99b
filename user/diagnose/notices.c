// SPDX-License-Identifier: GPL-2.0
#include "diagnose/notices.h"

#include "format/origin.h"

/* Each member of a directory may have been cut, and in a place of its own. */
static bool is_first_of_its_kind(const struct faults *faults, const struct fault *fault)
{
	for (const struct fault *other = faults->list.v; other < fault; other++) {
		if (other->rule == fault->rule &&
		    (fault->rule != RULE_CUT || other->path == fault->path))
			return false;
	}
	return true;
}

static void add_fault(struct notices *notices, const struct faults *faults,
		      const struct fault *fault)
{
	u64 more = fault->rule == RULE_CUT ? 0 : faults->by_rule[fault->rule] - 1;
	struct text line = {};

	if (!is_first_of_its_kind(faults, fault))
		return;
	text_printf(&line, "%s: ", strcmp(fault->path, "-") ? fault->path : "standard input");
	if (fault->offset != FAULT_NO_OFFSET)
		text_printf(&line, "offset %#llx: ", fault->offset);
	text_puts(&line, fault->text);
	if (more)
		text_printf(&line, " (and %llu more of this kind)", more);
	notices_add(notices, "%s", text_string(&line));
	text_free(&line);
}

void notices_of_damage(struct notices *notices, const struct recording *rec)
{
	vec_for_each(fault, &rec->faults.list) {
		if (rule_severity(fault->rule) == SEVERITY_ERROR)
			add_fault(notices, &rec->faults, fault);
	}
	if (rec->faults.by_rule[RULE_CUT] > FAULTS_KEPT)
		notices_add(notices, "%s: %llu more cuts are not listed", rec->path,
			    rec->faults.by_rule[RULE_CUT] - FAULTS_KEPT);
}

void notices_of_skipped(struct notices *notices, const struct recording *rec)
{
	struct text unknown = {};

	vec_for_each(fault, &rec->faults.list) {
		if (fault->rule == RULE_STRAY_TEXT || fault->rule == RULE_UNFLUSHED)
			add_fault(notices, &rec->faults, fault);
	}
	recording_describe_unknown(rec, &unknown);
	if (unknown.n)
		notices_add(notices, "skipped %s, from a newer or another recorder",
			    text_string(&unknown));
	text_free(&unknown);
	if (rec->counts[RECORD_AUXTRACE])
		notices_add(notices, "skipped %llu blocks of AUX trace, which is not decoded",
			    rec->counts[RECORD_AUXTRACE]);
}

void notices_of_stream(struct notices *notices, struct stream *stream)
{
	if (stream_lost(stream))
		notices_add(notices, "the recorder lost %llu records; %s", stream_lost(stream),
			    recording_is_by_module(&stream->rec) ?
				    "if its rings were full, raise ring_pages or lower freq" :
				    "record with a larger -m or a lower rate");
	vec_for_each(event, &stream->rec.events.list) {
		for (u32 kind = 0; kind < PERFX_NR_GAPS; kind++) {
			if (gap_is_notable(&(*event)->gaps, kind))
				notices_take(notices,
					     gap_line(&(*event)->gaps, kind, event_name(*event)));
		}
	}
	if (stream->timeline.late_records && !stream->rec.events.first->attr.write_backward)
		notices_add(notices, "%llu records arrived too late to be put in order",
			    stream->timeline.late_records);
	if (stream->options.stitches && !can_stitch(&stream->rec))
		notices_add(
			notices,
			"--stitch-lbr has no effect, as there are no LBR call stacks with their registers; record with --call-graph lbr");
	notices_of_skipped(notices, &stream->rec);
	symbols_notices(stream->symbols, notices);
}
