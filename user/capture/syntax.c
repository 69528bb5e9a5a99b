// SPDX-License-Identifier: GPL-2.0
/*
 *	list   = item ["," item]...
 *	item   = event | [NAME] "{" event ["," event]... "}" [":" MODIFIERS]
 *	event  = what [":" MODIFIERS] | what "/" [term ["," term]...] "/" [[":"] MODIFIERS]
 *	what   = COUNTER | SYSTEM ":" TRACEPOINT | PMU | BREAKPOINT
 *	term   = NAME ["=" VALUE]
 */
#include "capture/syntax.h"

#include <ctype.h>

#include "base/list.h"
#include "capture/tracepoints.h"

#define STACK_DUMP_MAX 65528

struct event_words {
	char *what;
	char *terms; /* NULL without slashes */
	char *modifiers; /* may be NULL */
	const char *pmu; /* @what, if that is a PMU */
};

struct capture_event *capture_events_add(struct capture_events *events, char *name, u32 type,
					 u64 config)
{
	struct capture_event *event = vec_add(events);

	event->name = name;
	event->spec.type = type;
	event->spec.config = config;
	event->leader = events->n - 1;
	return event;
}

void capture_events_free(struct capture_events *events)
{
	vec_for_each(event, events) {
		free(event->name);
		free(event->system);
		free(event->pattern);
		free(event->cgroup);
		free(event->group_name);
		text_free(&event->format);
		free(event->filter);
		trace_filter_free(&event->program);
		vec_free(&event->ids);
	}
	vec_free(events);
}

static int parse_bounded(const char *what, const char *text, u64 limit, u64 *value,
			 struct error *err)
{
	if (!text || !number_parse(text, value) || !*value || *value > limit)
		return fail(err, "%s must be a number from 1 to %llu", what, limit);
	return 0;
}

static int set_dump_size(struct stack_request *stack, const char *text, struct error *err)
{
	u64 size;

	if (parse_bounded("the stack dump's size", text, STACK_DUMP_MAX, &size, err))
		return -1;
	stack->dump_size = ALIGN(size, sizeof(u64));
	return 0;
}

static int set_max_depth(struct stack_request *stack, const char *text, struct error *err)
{
	u64 depth;

	if (parse_bounded("the stack's depth", text, UINT16_MAX, &depth, err))
		return -1;
	stack->max_depth = depth;
	return 0;
}

int syntax_parse_stack(struct stack_request *stack, const char *text, struct error *err)
{
	if (!strcmp(text, "fp") || starts_with(text, "fp,")) {
		stack->mode = STACK_MODE_FP;
		return strchr(text, ',') ? set_max_depth(stack, strchr(text, ',') + 1, err) : 0;
	}
	if (!strcmp(text, "dwarf") || starts_with(text, "dwarf,")) {
		stack->mode = STACK_MODE_DWARF;
		return strchr(text, ',') ? set_dump_size(stack, strchr(text, ',') + 1, err) : 0;
	}
	if (strcmp(text, "no") != 0 && strcmp(text, "lbr") != 0)
		return fail(err, "'%s' call graphs are not supported; use fp, dwarf or lbr", text);
	stack->mode = *text == 'n' ? STACK_MODE_NONE : STACK_MODE_LBR;
	return 0;
}

/* Naming any of a set of places excludes the others of that set. */
static void apply_places(struct perf_event_attr *spec, const char *letters)
{
	if (strpbrk(letters, "ukh")) {
		bool all = !spec->exclude_user && !spec->exclude_kernel && !spec->exclude_hv;

		spec->exclude_user = (all || spec->exclude_user) && !strchr(letters, 'u');
		spec->exclude_kernel = (all || spec->exclude_kernel) && !strchr(letters, 'k');
		spec->exclude_hv = (all || spec->exclude_hv) && !strchr(letters, 'h');
	}
	if (strpbrk(letters, "GH")) {
		spec->exclude_guest = !strchr(letters, 'G');
		spec->exclude_host = !strchr(letters, 'H');
	}
}

static int apply_modifiers(struct capture_event *event, const char *letters, struct error *err)
{
	struct perf_event_attr *spec = &event->spec;

	for (const char *letter = letters; *letter; letter++) {
		if (*letter == 'S')
			return fail_lacking(err,
					    "leader sampling (:S) is not supported; without it, "
					    "each member of the group takes its own samples");
		if (!strchr("ukhGHIpPDe", *letter))
			return fail_lacking(err,
					    "the modifier '%c' is not supported; use "
					    "u, k, h, G, H, I, p, P, D or e",
					    *letter);
		if (*letter == 'p' && spec->precise_ip++ == PRECISION_MAX)
			return fail(err, "the modifier 'p' can be given at most three times");
		spec->exclude_idle |= *letter == 'I';
		spec->pinned |= *letter == 'D';
		spec->exclusive |= *letter == 'e';
		event->wants_best_precision |= *letter == 'P';
		event->names_guests |= *letter == 'G' || *letter == 'H';
	}
	apply_places(spec, letters);
	return 0;
}

static void rename_event(struct capture_event *event, char *name)
{
	free(event->name);
	event->name = name;
}

static int apply_config_term(struct capture_event *event, const char *pmu, const char *term,
			     const char *text, struct error *err)
{
	u64 value = 1, *word = pmu_config_word(&event->spec, term);

	if (!pmu && (!word || event->system || event->spec.type == PERF_TYPE_BREAKPOINT))
		return fail_lacking(err,
				    "the term '%s' is not supported; use "
				    "period, freq, name, call-graph, stack-size or max-stack",
				    term);
	if (text && !number_parse(text, &value))
		return fail(err, "the term '%s' takes a number, not '%s'", term, text);
	if (word) {
		*word = value;
	} else if (pmu_apply_term(pmu, term, value, &event->spec, err)) {
		err->is_lacking = true; /* it may be a vendor's event */
		return -1;
	}
	return 0;
}

static int apply_term(struct capture_event *event, const char *pmu, char *value, struct error *err)
{
	const char *term = strsep(&value, "=");

	if (!strcmp(term, "period") || !strcmp(term, "freq")) {
		event->spec.freq = !strcmp(term, "freq");
		return parse_bounded(term, value, INT64_MAX, &event->spec.sample_period, err);
	}
	if (!strcmp(term, "call-graph"))
		return syntax_parse_stack(&event->stack, value ?: "", err);
	if (!strcmp(term, "stack-size"))
		return set_dump_size(&event->stack, value, err);
	if (!strcmp(term, "max-stack"))
		return set_max_depth(&event->stack, value, err);
	if (strcmp(term, "name") != 0)
		return apply_config_term(event, pmu, term, value, err);
	if (!value || !*value)
		return fail(err, "the term 'name' needs a value");
	if (strlen(value) > 2 && value[0] == '\'' && ends_with(value, "'"))
		rename_event(event, xstrndup(value + 1, strlen(value) - 2));
	else
		rename_event(event, xstrdup(value));
	return 0;
}

static int apply_terms(struct capture_event *event, const struct event_words *words,
		       struct error *err)
{
	struct list terms = {};
	int ret = 0;

	list_split(&terms, words->terms, LIST_OF_NAMES);
	vec_for_each(term, &terms)
		ret = ret ?: apply_term(event, words->pmu, term->text, err);
	list_free(&terms);
	return ret;
}

static int split_event(char *text, struct event_words *words, struct error *err)
{
	*words = (struct event_words){ .what = strsep(&text, "/") };
	if (!text)
		return 0;
	words->terms = strsep(&text, "/");
	if (!text)
		return fail(err, "the terms after '%s/' lack their closing '/'", words->what);
	words->modifiers = text + (*text == ':');
	return 0;
}

/* Appends the events that words->what stands for, and takes the modifiers off its end. */
static int add_named(struct capture_events *events, struct event_words *words, const char *spelling,
		     struct error *err)
{
	char *rest = words->what;
	const char *first = strsep(&rest, ":");
	struct perf_event_attr attr = {};
	s64 pmu_type;

	if (counter_find(first, &attr)) {
		capture_events_add(events, xstrdup(spelling), attr.type, attr.config);
	} else if (rest) {
		if (tracepoints_find(events, first, strsep(&rest, ":"), err)) {
			/* Only a vendor's event, here with its modifiers, has a dot in that place. */
			err->is_lacking = strchr(first, '.');
			return -1;
		}
	} else {
		pmu_type = words->terms ? sysfs_number(-1, PMU_DIRECTORY "/%s/type", first) : -1;
		if (pmu_type < 0)
			return fail_lacking(err, "unknown event '%s'; --list shows the events",
					    spelling);
		words->pmu = first;
		capture_events_add(events, xstrdup(spelling), pmu_type, 0);
	}
	if (rest && words->terms)
		return fail(err, "in '%s', the modifiers belong after the terms", spelling);
	words->modifiers = rest ?: words->modifiers;
	return 0;
}

static int refine(struct capture_event *event, const struct event_words *words, struct error *err)
{
	if (event->system && words->modifiers && *words->modifiers)
		rename_event(event, xasprintf("%s:%s", event->name, words->modifiers));
	if (words->terms && apply_terms(event, words, err))
		return -1;
	return words->modifiers ? apply_modifiers(event, words->modifiers, err) : 0;
}

static bool is_breakpoint(const char *spelling)
{
	return starts_with(spelling, "mem:") && isdigit((unsigned char)spelling[strlen("mem:")]);
}

/* What follows a breakpoint is split like any other event, with an empty name. */
static int add_breakpoint(struct capture_events *events, char *text, struct event_words *words,
			  const char *spelling, struct error *err)
{
	struct capture_event *event = capture_events_add(events, xstrdup(spelling), 0, 0);
	const char *rest = breakpoint_parse(text + strlen("mem:"), &event->spec, err);

	if (!rest || split_event(text + (rest - text), words, err))
		return -1;
	if (*words->what && words->terms)
		return fail(err, "in '%s', the modifiers belong after the terms", spelling);
	if (*words->what)
		words->modifiers = words->what + 1;
	return 0;
}

static int parse_event(struct capture_events *events, const char *spelling, struct error *err)
{
	size_t first = events->n;
	struct event_words words;
	char *copy;
	int ret;

	if (strpbrk(spelling, "{}"))
		return fail(err, "expected an event, not '%s'; check the commas and braces",
			    spelling);
	copy = xstrdup(spelling);
	if (is_breakpoint(spelling))
		ret = add_breakpoint(events, copy, &words, spelling, err);
	else
		ret = split_event(copy, &words, err) ?: add_named(events, &words, spelling, err);
	for (size_t i = first; !ret && i < events->n; i++)
		ret = refine(&events->v[i], &words, err);
	free(copy);
	return ret;
}

/* Up to the next comma or line end that is outside braces and slashes. */
static size_t measure_item(const char *item)
{
	bool in_terms = false, in_group = false;
	const char *end = item;

	for (; *end && (!strchr("," LINE_ENDS, *end) || in_terms || in_group); end++) {
		/* No term starts with a digit; a breakpoint's length does. */
		in_terms ^= *end == '/' && !isdigit((unsigned char)end[1]);
		in_group = *end == '{' || (in_group && *end != '}');
	}
	return end - item;
}

static int join_group(struct capture_event *event, size_t leader, const char *modifiers,
		      struct error *err)
{
	event->leader = leader;
	if (!*modifiers)
		return 0;
	if (apply_modifiers(event, modifiers, err))
		return -1;
	rename_event(event, xasprintf("%s:%s", event->name, modifiers));
	return 0;
}

static int parse_group(struct capture_events *events, char *text, struct error *err)
{
	const char *name = strsep(&text, "{");
	const char *inside = strsep(&text, "}");
	struct list members = {};
	size_t leader = events->n;
	int ret = 0;

	if (!text || (*text && *text != ':'))
		return fail(err, "a group is written {a,b} or {a,b}:MODIFIERS, and holds no group");
	list_split_by(&members, inside, measure_item);
	vec_for_each(member, &members)
		ret = ret ?: parse_event(events, member->text, err);
	list_free(&members);
	if (ret || events->n == leader)
		return ret ?: fail(err, "a group needs at least one event");
	for (size_t i = leader; i < events->n; i++) {
		if (join_group(&events->v[i], leader, text + (*text == ':'), err))
			return -1;
	}
	events->v[leader].group_size = events->n - leader;
	events->v[leader].group_name = *name ? xstrdup(name) : NULL;
	return 0;
}

int syntax_parse_events(struct capture_events *events, const char *text, struct error *err)
{
	struct list list = {};
	int ret;

	list_split_by(&list, text, measure_item);
	ret = list.n ? 0 : fail(err, "expected an event, not '%s'", text);
	for (size_t i = 0; i < list.n && !ret; i++) {
		char *item = list.v[i].text;

		ret = strchr(item, '{') ? parse_group(events, item, err) :
					  parse_event(events, item, err);
		if (!ret && events->n > PERFX_MAX_EVENTS)
			ret = fail(err, "more than %d events; record fewer", PERFX_MAX_EVENTS);
	}
	list_free(&list);
	return ret;
}
