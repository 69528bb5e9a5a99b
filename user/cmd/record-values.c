// SPDX-License-Identifier: GPL-2.0
#include "cmd/record-values.h"

#include <ctype.h>
#include <strings.h>
#include <time.h>
#include <unistd.h>
#include <zstd.h>

#include "base/list.h"
#include "capture/arch.h"
#include "capture/event-filter.h"
#include "capture/syntax.h"
#include "format/cpu-names.h"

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
		stack->mode = stack->mode > STACK_MODE_NONE ? stack->mode : STACK_MODE_FP;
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

	value = value && *value == '=' ? value + 1 : value; /* as in -z=3 */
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

/* The flags that the words of @text name, together. */
static int choose_all(const struct named_value *names, const char *text, u64 *flags,
		      struct error *err)
{
	struct list words = {};
	int ret, flag = 0;

	list_split(&words, text, LIST_OF_WORDS);
	ret = words.n ? 0 : choose(names, text, &flag, err);
	for (size_t i = 0; i < words.n && !ret; i++) {
		ret = choose(names, words.v[i].text, &flag, err);
		*flags |= flag;
	}
	list_free(&words);
	return ret;
}

int record_set_branches(void *request, const char *value, bool negated, struct error *err)
{
#define BRANCH(name) PERF_SAMPLE_BRANCH_##name
	static const struct named_value filters[] = {
		{ "any", BRANCH(ANY) },
		{ "any_call", BRANCH(ANY_CALL) },
		{ "any_ret", BRANCH(ANY_RETURN) },
		{ "call", BRANCH(CALL) },
		{ "ind_call", BRANCH(IND_CALL) },
		{ "ind_jmp", BRANCH(IND_JUMP) },
		{ "cond", BRANCH(COND) },
		{ "stack", BRANCH(CALL_STACK) },
		{ "in_tx", BRANCH(IN_TX) },
		{ "no_tx", BRANCH(NO_TX) },
		{ "abort_tx", BRANCH(ABORT_TX) },
		{ "u", BRANCH(USER) },
		{ "k", BRANCH(KERNEL) },
		{ "hv", BRANCH(HV) },
		{ "no_flags", BRANCH(NO_FLAGS) },
		{ "no_cycles", BRANCH(NO_CYCLES) },
		{ "save_type", BRANCH(TYPE_SAVE) },
		{ "hw_index", BRANCH(HW_INDEX) },
		{ "priv", BRANCH(PRIV_SAVE) },
		{ "counter", BRANCH_SAMPLE_COUNTERS },
		{},
	};
	u64 *filter = &((struct capture_request *)request)->branch_filter;

	if (*filter && !negated)
		return fail(err, "give one of -b and -j, once");
	*filter = 0;
	if (value && choose_all(filters, value, filter, err))
		return -1;
	if (!negated && !(*filter & ~BRANCH(PLM_ALL)))
		*filter |= BRANCH(ANY);
	return 0;
#undef BRANCH
}

static void list_registers(const struct register_names *names, struct error *err)
{
	error_append(err, "available registers:");
	for (u64 bits = ARCH_UNWIND_REGISTERS; bits; bits &= bits - 1)
		error_append(err, " %s", names->of[__builtin_ctzll(bits)]);
}

int record_set_registers(void *target, const char *value, bool negated, struct error *err)
{
	struct register_names names;
	struct list words = {};
	u64 *mask = target;
	int ret = 0;

	register_names_init(&names, NULL);
	list_split(&words, value && *value == '=' ? value + 1 : value, LIST_OF_WORDS);
	*mask = words.n || negated ? 0 : ARCH_UNWIND_REGISTERS;
	for (size_t i = 0; i < words.n && !ret; i++) {
		u64 bits = 0;

		for (size_t bit = 0; bit < REGISTER_COUNT; bit++)
			bits |= strcasecmp(words.v[i].text, names.of[bit]) ? 0 : BIT_ULL(bit);
		*mask |= bits;
		if (bits)
			continue;
		ret = fail(err, "'%s' is no register; ", words.v[i].text);
		list_registers(&names, err);
	}
	list_free(&words);
	return ret			?:
		       *mask || negated ? 0 :
					  fail(err, "this architecture's registers are not known");
}

/* A number above 0, and one of @letters, each of which stands for the factor in its place. */
static bool parse_scaled(const char *text, const char *letters, const u64 *factors, u64 *value)
{
	char *end;
	u64 number = strtoull(text, &end, 10);
	const char *letter = *end && !end[1] ? strchr(letters, *end) : NULL;

	return isdigit((unsigned char)*text) && number && letter &&
	       !__builtin_mul_overflow(number, factors[letter - letters], value) &&
	       *value <= INT64_MAX;
}

static bool parse_bytes(const char *text, u64 *bytes)
{
	static const u64 factors[] = { 1, 1 << 10, 1 << 20, 1 << 30 };

	return parse_scaled(text, "BKMG", factors, bytes);
}

int record_set_most_bytes(void *request, const char *value, bool negated __maybe_unused,
			  struct error *err)
{
	char *size = xstrdup(value);
	bool good;

	for (char *at = size; *at; at++)
		*at = (char)toupper((unsigned char)*at);
	good = parse_bytes(size, &((struct capture_request *)request)->most_bytes);
	free(size);
	return good ? 0 : fail(err, "'%s' is not a size such as 100M", value);
}

/* M is for megabytes, and m for minutes. */
int record_set_rotation(void *request, const char *value, bool negated, struct error *err)
{
	static const u64 seconds[] = { 1, 60, 3600, 86400 };
	struct rotation_request *rotation = &((struct capture_request *)request)->rotation;
	struct list words = {};
	bool good = true;

	list_split(&words, value, LIST_OF_WORDS);
	rotation->on_signal = !words.n && !negated;
	rotation->bytes = 0;
	rotation->seconds = 0;
	vec_for_each(word, &words) {
		if (!strcasecmp(word->text, "signal"))
			rotation->on_signal = true;
		else
			good &= parse_bytes(word->text, &rotation->bytes) ||
				(parse_scaled(word->text, "smhd", seconds, &rotation->seconds) &&
				 rotation->seconds <= UINT32_MAX);
	}
	list_free(&words);
	return good ? 0 :
		      fail(err,
			   "'%s' is not signal, a size in B, K, M or G, or a time in s, m, h or d",
			   value);
}

int record_set_rotating_events(void *request, const char *value, bool negated __maybe_unused,
			       struct error *err)
{
	return syntax_parse_events(&((struct capture_request *)request)->rotation.events, value,
				   err);
}

int record_set_synthesis(void *request, const char *value, bool negated __maybe_unused,
			 struct error *err)
{
	static const struct named_value kinds[] = {
		{ "no", 0 },
		{ "none", 0 },
		{ "all", SYNTH_ALL },
		{ "task", SYNTH_TASKS },
		{ "mmap", SYNTH_TASKS | SYNTH_MAPS },
		{ "cgroup", SYNTH_CGROUPS },
		{},
	};
	u64 wanted = 0;

	if (choose_all(kinds, value, &wanted, err))
		return -1;
	((struct capture_request *)request)->unsynthesized = SYNTH_ALL & ~wanted;
	return 0;
}

/* "START-STOP", after the times so far. */
static bool add_window(struct capture_request *request, char *text, bool is_first)
{
	const char *start_text = strsep(&text, "-");
	u64 start, stop;

	if (!text || !number_parse(start_text, &start) || !number_parse(text, &stop) ||
	    stop <= start || stop > UINT32_MAX ||
	    (!is_first && start < request->toggles_ms.v[request->toggles_ms.n - 1]))
		return false;
	if (is_first)
		request->delay_ms = start;
	else
		vec_push(&request->toggles_ms, start);
	vec_push(&request->toggles_ms, stop);
	return true;
}

int record_set_delay(void *target, const char *value, bool negated __maybe_unused,
		     struct error *err)
{
	struct capture_request *request = target;
	struct list windows = {};
	bool good;

	request->toggles_ms.n = 0;
	request->delay_ms = DELAY_ENDLESS;
	if (!strcmp(value, "-1"))
		return 0;
	if (number_parse(value, &request->delay_ms))
		return request->delay_ms > UINT32_MAX ?
			       fail(err, "it must be at most %u", UINT32_MAX) :
			       0;
	list_split(&windows, value, LIST_OF_WORDS);
	good = windows.n;
	vec_for_each(window, &windows)
		good = good && add_window(request, window->text, window == windows.v);
	list_free(&windows);
	return good ? 0 :
		      fail(err,
			   "'%s' is not a number of milliseconds, rising ranges such as 10-20,30-40, or -1",
			   value);
}

/* The names go with the events so far by their places, so an empty one counts. One stands for all. */
int record_set_cgroups(void *request, const char *value, bool negated __maybe_unused,
		       struct error *err)
{
	struct capture_events *events = &((struct capture_request *)request)->events;
	const bool is_for_all = !strchr(value, ',');
	char *copy, *rest;
	size_t at = 0;

	if (!events->n)
		return fail(err, "it must follow the -e whose events it is for");
	while (at < events->n && events->v[at].cgroup)
		at++;
	copy = xstrdup(value);
	for (rest = copy; at < events->n && rest; at++) {
		const char *name = is_for_all ? rest : strsep(&rest, ",");

		events->v[at].cgroup = *name ? xstrdup(name) : NULL;
	}
	at = !is_for_all && rest ? strlen(rest) : 0;
	free(copy);
	return at ? fail(err, "'%s' has more cgroups than there are events", value) : 0;
}

int record_exclude_self(void *request, const char *value __maybe_unused, bool negated,
			struct error *err)
{
	char *others = xasprintf("common_pid != %d", getpid());
	int ret = negated ? 0 : record_set_filter(request, others, false, err);

	free(others);
	return ret;
}
