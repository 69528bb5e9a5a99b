// SPDX-License-Identifier: GPL-2.0
#include "cmd/record-values.h"

#include <ctype.h>
#include <strings.h>
#include <time.h>
#include <unistd.h>
#include <zstd.h>

#include "capture/event-filter.h"
#include "capture/syntax.h"

#define ZSTD_LEVEL_USUAL 1
#define BITS_PER_SUFFIX	 10

struct named_value {
	const char *name;
	int value;
};

/* @names ends with a NULL name. */
static int choose(const struct named_value *names, const char *text, int *value, struct error *err)
{
	for (const struct named_value *known = names; known->name; known++) {
		if (!strcasecmp(known->name, text)) {
			*value = known->value;
			return 0;
		}
	}
	error_set(err, "'%s' is not one of %s", text, names->name);
	while ((++names)->name)
		error_append(err, ", %s", names->name);
	return -1;
}

int record_set_events(void *request, const char *value, bool negated __maybe_unused,
		      struct error *err)
{
	struct capture_request *to = request;

	to->latest_events = to->events.n;
	return syntax_parse_events(&to->events, value, err);
}

int record_set_filter(void *request, const char *value, bool negated __maybe_unused,
		      struct error *err)
{
	struct capture_request *to = request;

	if (!to->events.n)
		return fail(err, "it must follow the -e whose events it is for");
	for (size_t i = to->latest_events; i < to->events.n; i++) {
		if (event_filter_add(&to->events.v[i], value, err))
			return -1;
	}
	return 0;
}

/* Also -g, which has no value and does not undo --call-graph. */
int record_set_call_graph(void *request, const char *value, bool negated __maybe_unused,
			  struct error *err)
{
	struct stack_request *stack = &((struct capture_request *)request)->stack;

	if (!value) {
		stack->mode = stack->mode == STACK_MODE_DWARF ? stack->mode : STACK_MODE_FP;
		return 0;
	}
	*stack = (struct stack_request){};
	return syntax_parse_stack(stack, value, err);
}

int record_set_ring_size(void *request, const char *value, bool negated __maybe_unused,
			 struct error *err)
{
	static const char suffixes[] = "BKMG";
	char *end;
	u64 wanted = strtoull(value, &end, 10), page = getpagesize();
	const char *suffix = *end ? strchr(suffixes, toupper((unsigned char)*end)) : NULL;
	u32 pages = 1;

	if (!isdigit((unsigned char)*value) || !wanted || (*end && (!suffix || end[1])))
		return fail(err, "'%s' is neither a number of pages nor a size such as 4M", value);
	if (suffix && wanted <= UINT32_MAX)
		wanted = ((wanted << (suffix - suffixes) * BITS_PER_SUFFIX) + page - 1) / page;
	if (wanted > PERFX_MAX_RING_PAGES)
		return fail(err, "a ring has at most %d pages", PERFX_MAX_RING_PAGES);
	while (pages < wanted)
		pages *= 2;
	((struct capture_request *)request)->ring_pages = pages;
	return 0;
}

int record_set_compression(void *request, const char *value, bool negated, struct error *err)
{
	u64 level = negated ? 0 : ZSTD_LEVEL_USUAL;

	if (value && (!number_parse(value, &level) || level > (u64)ZSTD_maxCLevel()))
		return fail(err, "the level must be a number up to %d", ZSTD_maxCLevel());
	((struct capture_request *)request)->zstd_level = (int)level;
	return 0;
}

int record_set_clock(void *target, const char *value, bool negated __maybe_unused,
		     struct error *err)
{
	static const struct named_value clocks[] = {
		{ "monotonic", CLOCK_MONOTONIC },
		{ "mono", CLOCK_MONOTONIC },
		{ "monotonic_raw", CLOCK_MONOTONIC_RAW },
		{ "raw", CLOCK_MONOTONIC_RAW },
		{ "realtime", CLOCK_REALTIME },
		{ "real", CLOCK_REALTIME },
		{ "boottime", CLOCK_BOOTTIME },
		{ "boot", CLOCK_BOOTTIME },
		{ "tai", CLOCK_TAI },
		{},
	};
	struct capture_request *request = target;
	u64 number;

	request->use_clock = true;
	if (number_parse(value, &number) && number <= INT32_MAX) {
		request->clock = (s32)number;
		return 0;
	}
	if (!strncasecmp(value, "CLOCK_", strlen("CLOCK_")))
		value += strlen("CLOCK_");
	return choose(clocks, value, &request->clock, err);
}

int record_set_backend(void *target, const char *value, bool negated __maybe_unused,
		       struct error *err)
{
	static const struct named_value backends[] = {
		{ "module", BACKEND_MODULE },
		{ "kernel", BACKEND_KERNEL },
		{},
	};
	struct capture_request *request = target;
	int backend;

	if (choose(backends, value, &backend, err))
		return -1;
	request->backend = backend;
	return 0;
}

int record_set_abi(void *target, const char *value, bool negated __maybe_unused, struct error *err)
{
	static const struct named_value abis[] = {
		{ "2.6.37", PERFX_ABI_2_6_37 },
		{ "3.11", PERFX_ABI_3_11 },
		{ "current", PERFX_ABI_CURRENT },
		{},
	};
	struct capture_request *request = target;
	int abi;

	if (choose(abis, value, &abi, err))
		return -1;
	request->abi = abi;
	request->abi_given = true;
	return 0;
}
