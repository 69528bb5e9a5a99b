/* SPDX-License-Identifier: GPL-2.0 */
/* ftrace's filter expressions, compiled for one event into a program of PERFX_IOC_SET_FILTER. */
#ifndef PERFX_TRACE_FILTER_H
#define PERFX_TRACE_FILTER_H

#include "trace/operands.h"
#include "uapi/perfx_filter.h"

/* A zeroed one is empty, and keeps everything. */
struct trace_filter {
	VEC(struct perfx_filter_test) tests;
	VEC(u64) data;
	/* The expression, reworded where the kernel would not take it to mean the same. */
	struct text for_kernel;
	/* If not NULL, what it uses that only the kernel can do. The program is then of no use. */
	const char *needs_kernel;
};

/*
 * A failure gives the column and the names of @operands, and leaves @filter empty. @owner says
 * whose they are, for that message.
 */
int trace_filter_compile(struct trace_filter *filter, const char *expression,
			 const struct operands *operands, const char *owner, struct error *err);
/* The same, but a comparison of a field that @operands lack is false. */
int trace_filter_compile_loosely(struct trace_filter *filter, const char *expression,
				 const struct operands *operands, const char *owner,
				 struct error *err);
/* Checks only the syntax and, unless @operands is NULL, that it has each name. */
int trace_filter_check(const char *expression, const struct operands *operands, const char *owner,
		       struct error *err);
void trace_filter_free(struct trace_filter *filter);

/* Replaces *@expression, which is NULL or allocated, by one that also requires @more. */
void trace_filter_join(char **expression, const char *more);

static inline bool trace_filter_keeps(const struct trace_filter *filter,
				      const struct perfx_filter_hit *hit)
{
	return !filter->tests.n || perfx_filter_run(filter->tests.v, filter->data.v, hit);
}

#endif
