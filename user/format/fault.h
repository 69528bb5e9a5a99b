/* SPDX-License-Identifier: GPL-2.0 */
/* What is wrong with a recording, or worth a remark, by the rule that it breaks. */
#ifndef PERFX_FORMAT_FAULT_H
#define PERFX_FORMAT_FAULT_H

#include "base/vec.h"

/* Of each rule, this many are kept: those that lie first. The rest are only counted. */
#define FAULTS_KEPT	20
#define FAULT_NO_OFFSET UINT64_MAX

enum severity {
	SEVERITY_ERROR,
	SEVERITY_WARNING, /* the file is as its recorder left it, and real recorders do it */
	SEVERITY_NOTE, /* valid, but old */
	SEVERITY_END,
};

enum rule {
	RULE_HEADER,
	RULE_UNFINISHED,
	RULE_CUT,
	RULE_FEATURE,
	RULE_MEMBER,
	RULE_LIMIT,
	RULE_FRAMING,
	RULE_RECORD_SIZE,
	RULE_COMPRESSION,
	RULE_ATTR_FIRST,
	RULE_ID_POSITION,
	RULE_KNOWN_ID,
	RULE_SAMPLE_SIZE,
	RULE_TRAILER,
	RULE_CONTENT,
	RULE_ALIGNMENT,
	RULE_ATTR,
	RULE_UNIQUE_ID,
	RULE_ROUND,
	RULE_UNFLUSHED,
	RULE_UNKNOWN,
	RULE_STRAY_TEXT,
	RULE_DIALECT,
	RULE_OLD,
	RULE_END,
};

struct fault {
	enum rule rule;
	const char *path; /* belongs to the recording */
	u64 offset;
	char *text;
};

struct faults {
	VEC(struct fault) list; /* rules in the order they were found, each by place */
	u64 by_rule[RULE_END], by_severity[SEVERITY_END];
};

const char *rule_name(enum rule rule);
enum severity rule_severity(enum rule rule);

/* By place: by member of a directory, then by offset. Those without an offset come last. */
int fault_compare(const struct fault *a, const struct fault *b);

__printf(5, 6) void fault_add(struct faults *faults, enum rule rule, const char *path, u64 offset,
			      const char *format, ...);
void faults_free(struct faults *faults);

#endif
