// SPDX-License-Identifier: GPL-2.0
#include "cmd/faults.h"

#include "cmd/message.h"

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

static void message_fault(const struct faults *faults, const struct fault *fault)
{
	u64 more = fault->rule == RULE_CUT ? 0 : faults->by_rule[fault->rule] - 1;
	struct error err = {};

	if (!is_first_of_its_kind(faults, fault))
		return;
	error_set_at(&err, fault->offset, "%s", fault->text);
	err.has_offset = fault->offset != FAULT_NO_OFFSET;
	if (more)
		error_append(&err, " (and %llu more of this kind)", more);
	message_error(strcmp(fault->path, "-") ? fault->path : "standard input", &err);
}

void message_damage(const struct recording *rec)
{
	vec_for_each(fault, &rec->faults.list) {
		if (rule_severity(fault->rule) == SEVERITY_ERROR)
			message_fault(&rec->faults, fault);
	}
}

void message_skipped(const struct recording *rec)
{
	struct text unknown = {};

	vec_for_each(fault, &rec->faults.list) {
		if (fault->rule == RULE_STRAY_TEXT || fault->rule == RULE_UNFLUSHED)
			message_fault(&rec->faults, fault);
	}
	recording_describe_unknown(rec, &unknown);
	if (unknown.n)
		notice("skipped %s, from a newer or another recorder", text_string(&unknown));
	text_free(&unknown);
	if (rec->counts[RECORD_AUXTRACE])
		notice("skipped %llu blocks of AUX trace, which is not decoded",
		       rec->counts[RECORD_AUXTRACE]);
}
