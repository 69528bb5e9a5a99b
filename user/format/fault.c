// SPDX-License-Identifier: GPL-2.0
#include "format/fault.h"

#include <stdarg.h>
#include <stdio.h>

#define FAULT_TEXT_MAX 512

static const struct {
	const char *name;
	enum severity severity;
} rules[RULE_END] = {
	[RULE_HEADER] = { "header", SEVERITY_ERROR },
	[RULE_UNFINISHED] = { "unfinished", SEVERITY_ERROR },
	[RULE_CUT] = { "cut", SEVERITY_ERROR },
	[RULE_FEATURE] = { "feature", SEVERITY_ERROR },
	[RULE_MEMBER] = { "member", SEVERITY_ERROR },
	[RULE_LIMIT] = { "limit", SEVERITY_ERROR },
	[RULE_FRAMING] = { "framing", SEVERITY_ERROR },
	[RULE_RECORD_SIZE] = { "record-size", SEVERITY_ERROR },
	[RULE_COMPRESSION] = { "compression", SEVERITY_ERROR },
	[RULE_ATTR_FIRST] = { "attr-first", SEVERITY_ERROR },
	[RULE_ID_POSITION] = { "id-position", SEVERITY_ERROR },
	[RULE_KNOWN_ID] = { "known-id", SEVERITY_ERROR },
	[RULE_SAMPLE_SIZE] = { "sample-size", SEVERITY_ERROR },
	[RULE_TRAILER] = { "trailer", SEVERITY_ERROR },
	[RULE_CONTENT] = { "content", SEVERITY_ERROR },
	[RULE_ALIGNMENT] = { "alignment", SEVERITY_ERROR },
	[RULE_ATTR] = { "attr", SEVERITY_ERROR },
	[RULE_UNIQUE_ID] = { "unique-id", SEVERITY_ERROR },
	[RULE_ROUND] = { "round", SEVERITY_WARNING },
	[RULE_UNFLUSHED] = { "unflushed", SEVERITY_WARNING },
	[RULE_UNKNOWN] = { "unknown", SEVERITY_WARNING },
	[RULE_STRAY_TEXT] = { "stray-text", SEVERITY_WARNING },
	[RULE_DIALECT] = { "dialect", SEVERITY_WARNING },
	[RULE_OLD] = { "old", SEVERITY_NOTE },
};

const char *rule_name(enum rule rule)
{
	return rules[rule].name;
}

enum severity rule_severity(enum rule rule)
{
	return rules[rule].severity;
}

static bool lies_after(const struct fault *kept, enum rule rule, u64 offset)
{
	return kept->rule == rule && kept->offset > offset;
}

static bool any_lies_after(const struct faults *faults, enum rule rule, u64 offset)
{
	vec_for_each(kept, &faults->list) {
		if (lies_after(kept, rule, offset))
			return true;
	}
	return false;
}

/* Records are decoded in the order of their times, so a fault may be found after later ones. */
void fault_add(struct faults *faults, enum rule rule, const char *path, u64 offset,
	       const char *format, ...)
{
	bool is_full = faults->by_rule[rule]++ >= FAULTS_KEPT;
	char text[FAULT_TEXT_MAX];
	struct fault fault;
	va_list args;

	faults->by_severity[rule_severity(rule)]++;
	if (is_full && !any_lies_after(faults, rule, offset))
		return;
	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	fault = (struct fault){ rule, path, offset, xstrdup(text) };
	vec_for_each(kept, &faults->list) {
		if (lies_after(kept, rule, offset))
			swap(*kept, fault);
	}
	if (is_full)
		free(fault.text);
	else
		vec_push(&faults->list, fault);
}

void faults_free(struct faults *faults)
{
	vec_for_each(fault, &faults->list)
		free(fault->text);
	vec_free(&faults->list);
}
