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

int fault_compare(const struct fault *a, const struct fault *b)
{
	int order = compare(a->offset == FAULT_NO_OFFSET, b->offset == FAULT_NO_OFFSET);

	if (!order && a->path != b->path)
		order = strverscmp(a->path, b->path);
	return order ?: compare(a->offset, b->offset);
}

/* Of the kept faults of its rule, the first that lies after @fault, or NULL. */
static struct fault *first_after(const struct faults *faults, const struct fault *fault)
{
	vec_for_each(kept, &faults->list) {
		if (kept->rule == fault->rule && fault_compare(kept, fault) > 0)
			return kept;
	}
	return NULL;
}

/* Records are decoded in the order of their times, so a fault may be found after later ones. */
void fault_add(struct faults *faults, enum rule rule, const char *path, u64 offset,
	       const char *format, ...)
{
	bool is_full = faults->by_rule[rule]++ >= FAULTS_KEPT;
	struct fault fault = { .rule = rule, .path = path, .offset = offset };
	struct fault *place = first_after(faults, &fault);
	char text[FAULT_TEXT_MAX];
	va_list args;

	faults->by_severity[rule_severity(rule)]++;
	if (is_full && !place)
		return;
	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	fault.text = xstrdup(text);
	for (; place && place < faults->list.v + faults->list.n; place++) {
		if (place->rule == rule)
			swap(*place, fault);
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
