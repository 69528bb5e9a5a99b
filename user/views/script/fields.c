// SPDX-License-Identifier: GPL-2.0
#include "views/script/fields.h"

#include <ctype.h>
#include <strings.h>

#include "base/list.h"
#include "format/features.h"

#define SHOW_BASICS (SHOW_COMM | SHOW_TID | SHOW_CPU | SHOW_TIME | SHOW_EVENT)
#define SHOW_PLACE  (SHOW_IP | SHOW_SYM | SHOW_SYMOFF | SHOW_DSO)
#define SHOW_MEMORY                                                                 \
	(SHOW_ADDR | SHOW_DATA_SRC | SHOW_WEIGHT | SHOW_INS_LAT | SHOW_RETIRE_LAT | \
	 SHOW_PHYS_ADDR | SHOW_DATA_PAGE_SIZE | SHOW_CODE_PAGE_SIZE)
#define ANY_ADDRESS (PERF_SAMPLE_IP | PERF_SAMPLE_ADDR)
#define ALL_CLASSES (-1)

static const struct field_kind {
	const char *name;
	u64 bit; /* 0 if it is refused */
	u64 needs; /* any of these sample bits */
	const char *remedy; /* an option of record */
} kinds[] = {
	{ "comm", SHOW_COMM, 0, NULL },
	{ "pid", SHOW_PID, PERF_SAMPLE_TID, NULL },
	{ "tid", SHOW_TID, PERF_SAMPLE_TID, NULL },
	{ "cpu", SHOW_CPU, PERF_SAMPLE_CPU, "--sample-cpu" },
	{ "misc", SHOW_MISC, 0, NULL },
	{ "tod", SHOW_TOD, 0, NULL },
	{ "time", SHOW_TIME, PERF_SAMPLE_TIME, "-T" },
	{ "period", SHOW_PERIOD, 0, NULL },
	{ "event", SHOW_EVENT, 0, NULL },
	{ "trace", SHOW_TRACE, 0, NULL },
	{ "addr", SHOW_ADDR, PERF_SAMPLE_ADDR, "-d" },
	{ "data_src", SHOW_DATA_SRC, PERF_SAMPLE_DATA_SRC, "-d" },
	{ "weight", SHOW_WEIGHT, PERF_SAMPLE_WEIGHT_TYPE, "-W" },
	{ "ins_lat", SHOW_INS_LAT, PERF_SAMPLE_WEIGHT_STRUCT, "-W" },
	{ "retire_lat", SHOW_RETIRE_LAT, PERF_SAMPLE_WEIGHT_STRUCT, "-W" },
	{ "cgroup", SHOW_CGROUP, PERF_SAMPLE_CGROUP, "--all-cgroups" },
	{ "ip", SHOW_IP, PERF_SAMPLE_IP, NULL },
	{ "sym", SHOW_SYM, ANY_ADDRESS, NULL },
	{ "symoff", SHOW_SYMOFF, ANY_ADDRESS, NULL },
	{ "dso", SHOW_DSO, ANY_ADDRESS, NULL },
	{ "dsoff", SHOW_DSOFF, 0, NULL },
	{ "srcline", SHOW_SRCLINE, 0, NULL },
	{ "srccode", SHOW_SRCCODE, 0, NULL },
	{ "iregs", SHOW_IREGS, PERF_SAMPLE_REGS_INTR, "-I" },
	{ "uregs", SHOW_UREGS, PERF_SAMPLE_REGS_USER, "--user-regs" },
	{ "brstack", SHOW_BRSTACK, 0, NULL },
	{ "brstacksym", SHOW_BRSTACKSYM, 0, NULL },
	{ "brstackoff", SHOW_BRSTACKOFF, 0, NULL },
	{ "bpf-output", SHOW_BPF_OUTPUT, 0, NULL },
	{ "phys_addr", SHOW_PHYS_ADDR, PERF_SAMPLE_PHYS_ADDR, "--phys-data" },
	{ "data_page_size", SHOW_DATA_PAGE_SIZE, PERF_SAMPLE_DATA_PAGE_SIZE, "--data-page-size" },
	{ "code_page_size", SHOW_CODE_PAGE_SIZE, PERF_SAMPLE_CODE_PAGE_SIZE, "--code-page-size" },
	{ "insn", SHOW_INSN, 0, NULL },
	{ "insnlen", SHOW_INSNLEN, 0, NULL },
	{ "disasm", SHOW_DISASM, 0, NULL },
	{ .name = "ipc", .bit = SHOW_BLANK },
	{ .name = "synth", .bit = SHOW_BLANK },
	{ .name = "machine_pid", .bit = SHOW_BLANK },
	{ .name = "vcpu", .bit = SHOW_BLANK },
	{ .name = "callindent" },
	{ .name = "brstackinsn" },
	{ .name = "brstackinsnlen" },
	{ .name = "brstackdisasm" },
	{ .name = "brcntr" },
	{ .name = "metric" },
};

static const char *const class_names[EVENT_CLASSES] = {
	[PERF_TYPE_HARDWARE] = "hw",	  [PERF_TYPE_SOFTWARE] = "sw",
	[PERF_TYPE_TRACEPOINT] = "trace", [PERF_TYPE_RAW] = "raw",
	[PERF_TYPE_BREAKPOINT] = "break",
};

static u64 foreign_fields(int class)
{
	return (class == PERF_TYPE_TRACEPOINT ? 0 : SHOW_TRACE) |
	       (class == PERF_TYPE_TRACEPOINT || class == PERF_TYPE_SOFTWARE ? 0 : SHOW_BPF_OUTPUT);
}

void fields_init(struct field_choice *choice, bool everything)
{
	u64 usual = SHOW_BASICS | SHOW_PLACE | SHOW_PERIOD | SHOW_TRACE | SHOW_BPF_OUTPUT;

	*choice = (struct field_choice){ .by_event = everything };
	if (everything)
		usual |= SHOW_PID | SHOW_MISC | SHOW_MEMORY | SHOW_DSOFF | SHOW_CGROUP |
			 SHOW_BRSTACK;
	for (int i = 0; i < EVENT_CLASSES; i++)
		choice->of[i].shown = usual & ~foreign_fields(i);
	choice->of[PERF_TYPE_RAW].shown |= SHOW_MEMORY;
	if (!everything)
		choice->of[PERF_TYPE_TRACEPOINT].shown = SHOW_BASICS | SHOW_TRACE;
}

static void edit_class(struct class_fields *class, u64 bit, bool remove, bool for_all)
{
	class->shown = remove ? class->shown & ~bit : class->shown | bit;
	class->edited = true;
	class->required = false;
	if (!for_all)
		return;
	class->demanded = remove ? class->demanded & ~bit : class->demanded | bit;
	class->declined = remove ? class->declined | bit : class->declined & ~bit;
}

static int edit_field(struct field_choice *choice, int class, const char *name, bool remove,
		      struct error *err)
{
	const struct field_kind *kind = kinds;

	if (!strcasecmp(name, "flags")) {
		choice->flags = !remove;
		return 0;
	}
	while (strcasecmp(kind->name, name) != 0) {
		if (++kind == kinds + ARRAY_SIZE(kinds))
			return fail(err, "unknown field '%s'; --help lists the fields", name);
	}
	if (!kind->bit && !remove)
		return fail_lacking(err, "perf's field '%s' is not supported", name);
	if (class != ALL_CLASSES && (kind->bit & foreign_fields(class)))
		return fail(err, "%s events have no field '%s'", class_names[class], name);
	for (int i = 0; i < EVENT_CLASSES; i++) {
		if ((class == ALL_CLASSES || class == i) && !(kind->bit & foreign_fields(i)))
			edit_class(&choice->of[i], kind->bit, remove, class == ALL_CLASSES);
	}
	return 0;
}

static int take_class(const char **spec, int *class, struct error *err)
{
	size_t len = strcspn(*spec, ":");

	*class = ALL_CLASSES;
	if (!(*spec)[len])
		return len ? 0 : fail(err, "-F needs at least one field");
	for (int i = 0; i < EVENT_CLASSES; i++) {
		if (class_names[i] && strlen(class_names[i]) == len &&
		    starts_with(*spec, class_names[i])) {
			*class = i;
			*spec += len + 1;
			return 0;
		}
	}
	return fail(err, "bad -F '%s'; the event types are hw, sw, trace, raw and break", *spec);
}

static void clear_classes(struct field_choice *choice, int class)
{
	for (int i = 0; i < EVENT_CLASSES; i++) {
		if (class != ALL_CLASSES && class != i)
			continue;
		choice->of[i].shown = 0;
		choice->of[i].edited = true;
		choice->of[i].required = class == i;
	}
}

static bool is_edit(const char *word)
{
	return *word == '+' || *word == '-';
}

int fields_parse(struct field_choice *choice, const char *spec, struct error *err)
{
	struct list words = {};
	int class, failed = 0;
	bool edits;

	if (take_class(&spec, &class, err))
		return -1;
	list_split(&words, spec, LIST_OF_WORDS);
	edits = words.n && is_edit(words.v->text);
	if (!edits)
		clear_classes(choice, class);
	for (size_t i = 0; i < words.n && !failed; i++) {
		const char *word = words.v[i].text;

		if (is_edit(word) != edits)
			failed = fail(err, "bad -F '%s'; give every field a + or -, or none", spec);
		else
			failed = edit_field(choice, class, word + edits, *word == '-', err);
	}
	list_free(&words);
	return failed;
}

u64 fields_possible(const struct event *event)
{
	u64 possible = 0;

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (!kinds[i].needs || event_has(event, kinds[i].needs))
			possible |= kinds[i].bit;
	}
	return possible;
}

static int refuse_missing(struct event *event, u64 missing, struct error *err)
{
	const struct field_kind *kind = kinds;

	while (!(kind->bit & missing))
		kind++;
	/* These are perf's words, by which BOLT tells that it may go on. */
	error_set(err, "Samples for '%s' event do not have ", event_name(event));
	for (const char *letter = kind->name; *letter; letter++)
		error_append(err, "%c", toupper(*letter));
	error_append(err, " attribute set. Cannot print '%s' field. Leave it out of -F",
		     kind->name);
	if (kind->remedy)
		error_append(err, ", or record with %s", kind->remedy);
	return -1;
}

int fields_meet_event(struct field_choice *choice, struct event *event, struct error *err)
{
	struct class_fields *class = &choice->of[event_class(event)];
	u64 missing = class->shown & ~fields_possible(event);

	if (class->settled || event_is_dummy(event))
		return 0;
	class->settled = true;
	if (missing & class->demanded)
		return refuse_missing(event, missing & class->demanded, err);
	class->shown &= ~missing;
	if ((class->shown & class->demanded & SHOW_SYMOFF) && !(class->shown & SHOW_SYM))
		return fail(err, "the field 'symoff' needs 'sym' beside it");
	if ((class->shown & (SHOW_SRCLINE | SHOW_SRCCODE)) && !(class->shown & SHOW_IP))
		return fail(err, "the fields 'srcline' and 'srccode' need 'ip' beside them");
	if (class->shown & SHOW_DSOFF)
		class->shown |= SHOW_DSO;
	if (choice->by_event)
		class->shown |= missing;
	return 0;
}

/* perf has two rules. In a pipe it adds less, but does so to a list from -F too. */
void fields_meet_stacks(struct field_choice *choice, const struct event *event, bool in_pipe)
{
	const u64 dump = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	struct class_fields *class = &choice->of[event_class(event)];
	bool first = !(choice->types_seen & BIT_ULL(event_class(event)));
	u64 seen = choice->sample_bits_seen | event->attr.sample_type;

	choice->types_seen |= BIT_ULL(event_class(event));
	choice->sample_bits_seen = seen;
	if (!in_pipe) {
		if (event->attr.type == PERF_TYPE_TRACEPOINT && !class->edited &&
		    event_has(event, PERF_SAMPLE_CALLCHAIN))
			class->shown |= SHOW_PLACE;
	} else if (first && ((seen & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_BRANCH_STACK)) ||
			     (seen & dump) == dump)) {
		class->shown |= (SHOW_IP | SHOW_SYM) & ~class->declined;
	}
}

int fields_check(const struct field_choice *choice, const struct recording *rec, struct error *err)
{
	for (int i = 0; i < EVENT_CLASSES; i++) {
		const struct class_fields *class = &choice->of[i];

		if (class->required && !class->settled)
			return fail(err, "the recording has no %s events; leave out that -F",
				    class_names[i]);
		if (class->settled && (class->shown & SHOW_TOD) &&
		    !feature_present(rec, FEATURE_CLOCK_DATA))
			return fail(
				err,
				"the field 'tod' needs the clock's origin; record with -k monotonic");
	}
	return 0;
}
