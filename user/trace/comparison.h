/* SPDX-License-Identifier: GPL-2.0 */
/* One comparison of a filter, between filter.c, which reads it, and comparison.c. */
#ifndef PERFX_TRACE_COMPARISON_H
#define PERFX_TRACE_COMPARISON_H

#include "trace/filter.h"

struct relation {
	const char *spelling;
	enum perfx_filter_op op;
	bool negated;
};

/* The pointers lead into the expression. */
struct comparison {
	const char *name, *suffix, *relation_at, *value;
	int name_len, suffix_len, value_len; /* the value's includes its quotes */
	const struct relation *relation;
};

static inline bool is_quote(char c)
{
	return c == '"' || c == '\'';
}

/*
 * Appends one test, which leads to a verdict either way, and its words for the kernel. After a
 * failure *@fault is the place in the expression.
 */
int comparison_compile(struct trace_filter *filter, const struct comparison *comparison,
		       const struct operand *operand, const char **fault, struct error *err);

#endif
