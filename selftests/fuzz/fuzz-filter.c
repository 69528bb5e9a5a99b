// SPDX-License-Identifier: GPL-2.0
/* The input is a filter's expression, a NUL, the text of a format, a NUL, and RAW data. */
#include "drive.h"
#include "trace/filter.h"

static char *take_string(const u8 **data, size_t *size)
{
	char *string = xstrndup((const char *)*data, *size);
	size_t used = min(strlen(string) + 1, *size);

	*data += used;
	*size -= used;
	return string;
}

/* What the kernel is given must compile too, and mean the same. */
static void check_rewording(struct trace_filter *filter, const struct operands *operands,
			    const struct perfx_filter_hit *hit)
{
	const char *reworded = text_string(&filter->for_kernel);
	struct trace_filter again;
	struct error err = {};

	/* A pattern of the greatest length has no room for a backslash. */
	if (trace_filter_compile(&again, reworded, operands, "it", &err)) {
		if (strlen(reworded) <= PERFX_MAX_FILTER_STRING)
			abort();
		return;
	}
	if (trace_filter_keeps(filter, hit) != trace_filter_keeps(&again, hit))
		abort();
	trace_filter_free(&again);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	char *expression = take_string(&data, &size), *format = take_string(&data, &size);
	struct perfx_filter_hit hit = { .raw = data, .raw_size = size, .comm = "bash", .cpu = 1 };
	struct operands operands = {};
	struct trace_filter filter;
	struct error err = {};

	operands_add_format(&operands, format, strlen(format));
	operands_add_context(&operands, true);
	if (trace_filter_compile(&filter, expression, &operands, "it", &err)) {
		if (!starts_with(err.text, "column "))
			abort();
	} else if (!filter.needs_kernel) {
		check_rewording(&filter, &operands, &hit);
	}
	trace_filter_free(&filter);

	hit.swapped = true;
	if (!trace_filter_compile_loosely(&filter, expression, &operands, "it", &err) &&
	    !filter.needs_kernel)
		trace_filter_keeps(&filter, &hit);
	trace_filter_free(&filter);
	operands_free(&operands);
	free(expression);
	free(format);
	return 0;
}
