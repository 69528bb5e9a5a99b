// SPDX-License-Identifier: GPL-2.0
/* The input is the argument of perfx-record's -e, and of its --call-graph. No event is opened. */
#include "capture/syntax.h"
#include "drive.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	char *text = xstrndup((const char *)data, size);
	struct capture_events events = {};
	struct stack_request stack = {};
	struct error err = {};

	/* A refusal must come with a reason. */
	if (syntax_parse_events(&events, text, &err) && !error_is_set(&err))
		abort();
	capture_events_free(&events);
	err = (struct error){};
	if (syntax_parse_stack(&stack, text, &err) && !error_is_set(&err))
		abort();
	free(text);
	return 0;
}
