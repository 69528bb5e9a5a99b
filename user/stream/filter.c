// SPDX-License-Identifier: GPL-2.0
#include "stream/filter.h"

#include <ctype.h>

#include "base/list.h"
#include "format/topology.h"

#define FILE_PREFIX "file://"

struct filter {
	struct filter_options options;
	const struct recording *rec;
	struct event_switch event_switch;
	struct time_ranges times;
	struct numbers cpus, pids, tids;
	struct interner comms, dsos, symbols;
	VEC(u64) addresses;
	struct field_filter fields;
};

static void add_name(struct interner *names, const struct list_item *item)
{
	intern_string(names, item->text);
	intern_string(names, item->with_blanks);
}

int names_parse(struct interner *names, const char *text, struct error *err)
{
	struct list typed = {}, saved = {};
	int failed = 0;

	list_split(&typed, text, LIST_OF_NAMES);
	vec_for_each(item, &typed) {
		if (starts_with(item->text, FILE_PREFIX))
			failed = failed ?: list_read(&saved, item->text + strlen(FILE_PREFIX), err);
		else
			add_name(names, item);
	}
	vec_for_each(item, &saved)
		add_name(names, item);
	list_free(&typed);
	list_free(&saved);
	return failed;
}

char *names_only_one(const char *text)
{
	struct list list = {};
	char *name = NULL;

	list_split(&list, text, LIST_OF_NAMES);
	if (list.n == 1 && !starts_with(list.v->text, FILE_PREFIX))
		name = xstrdup(list.v->with_blanks);
	list_free(&list);
	return name;
}

static bool parse_range(struct number_range *range, const char *text)
{
	char *end;

	range->first = strtoll(text, &end, 10);
	range->last = range->first;
	if (end != text && *end == '-' && isdigit(end[1]))
		range->last = strtoll(end + 1, &end, 10);
	return end != text && !*end && range->last >= range->first;
}

int numbers_parse(struct numbers *numbers, const char *option, const char *text, struct error *err)
{
	struct list list = {};
	bool good;

	list_split(&list, text, LIST_OF_WORDS);
	good = list.n || !text;
	vec_for_each(item, &list)
		good &= parse_range(vec_add(numbers), item->text);
	list_free(&list);
	return good ? 0 : fail(err, "bad %s '%s'; give numbers, as in 0,2,4-7", option, text);
}

bool numbers_reject(const struct numbers *numbers, s64 number)
{
	vec_for_each(range, numbers) {
		if (number >= range->first && number <= range->last)
			return false;
	}
	return numbers->n;
}

/* A name such as "add" is an address too, and matches as either. */
static void find_addresses(struct filter *filter)
{
	vec_for_each(name, &filter->symbols.items) {
		char *end;
		u64 address = strtoull(name->key, &end, 16);

		if (end != name->key && !end[strspn(end, " \t")])
			vec_push(&filter->addresses, address);
	}
}

int filter_check_events(const struct filter *filter, const struct events *events, struct error *err)
{
	if (!filter->cpus.n)
		return 0;
	vec_for_each(event, &events->list) {
		if (!event_is_dummy(*event) && !event_has(*event, PERF_SAMPLE_CPU))
			return fail(
				err,
				"-C cannot be used: the samples of %s have no CPU; record with --sample-cpu",
				event_name(*event));
	}
	return 0;
}

static int check_cpus(const struct filter *filter, const struct recording *rec, struct error *err)
{
	vec_for_each(range, &filter->cpus) {
		if (rec->cpus_available && (range->first < 0 || range->last >= rec->cpus_available))
			return fail(err, "bad -C '%s'; the recorded machine had CPUs 0 to %u",
				    filter->options.cpus, rec->cpus_available - 1);
	}
	return filter_check_events(filter, &rec->events, err);
}

int filter_fit_events(struct filter *filter, const struct recording *rec, struct error *err)
{
	return field_filter_fit(&filter->fields, rec, err) ?:
		       switch_check(&filter->options.switching, rec, err);
}

static int check_fields(struct filter *filter, const struct recording *rec, struct error *err)
{
	filter->fields.expressions = &filter->options.fields;
	return rec->is_pipe ? field_filter_check_syntax(&filter->fields, err) :
			      filter_fit_events(filter, rec, err);
}

struct filter *filter_new(const struct filter_options *options, const struct recording *rec,
			  struct error *err)
{
	struct filter *filter = xcalloc(1, sizeof(*filter));

	filter->options = *options;
	filter->rec = rec;
	if (numbers_parse(&filter->cpus, "-C", options->cpus, err) ||
	    numbers_parse(&filter->pids, "--pid", options->pids, err) ||
	    numbers_parse(&filter->tids, "--tid", options->tids, err) ||
	    names_parse(&filter->comms, options->comms, err) ||
	    names_parse(&filter->dsos, options->dsos, err) ||
	    names_parse(&filter->symbols, options->symbols, err) || check_cpus(filter, rec, err) ||
	    check_fields(filter, rec, err) ||
	    (options->time &&
	     time_ranges_parse(&filter->times, options->time, options->relative_time, rec, err))) {
		filter_free(filter);
		return NULL;
	}
	find_addresses(filter);
	return filter;
}

void filter_free(struct filter *filter)
{
	vec_free(&filter->times);
	vec_free(&filter->event_switch.roles);
	vec_free(&filter->cpus);
	vec_free(&filter->pids);
	vec_free(&filter->tids);
	vec_free(&filter->addresses);
	field_filter_free(&filter->fields);
	interner_free(&filter->comms);
	interner_free(&filter->dsos);
	interner_free(&filter->symbols);
	free(filter);
}

const struct time_ranges *filter_times(const struct filter *filter)
{
	return &filter->times;
}

unsigned int filters_given(const struct filter_options *filters)
{
	return (filters->comms || filters->pids || filters->tids ? FILTERED_THREAD : 0) |
	       (filters->has_socket ? FILTERED_SOCKET : 0) | (filters->dsos ? FILTERED_DSO : 0) |
	       (filters->symbols ? FILTERED_SYMBOL : 0);
}

bool filter_is_active(const struct filter *filter)
{
	const struct filter_options *options = &filter->options;

	return options->time || options->cpus || options->pids || options->tids || options->comms ||
	       options->dsos || options->symbols || options->fields.n || options->has_socket ||
	       switch_is_given(&options->switching);
}

static bool skips_time(const struct filter *filter, u64 time)
{
	vec_for_each(range, &filter->times) {
		if (time_range_holds(range, time))
			return false;
	}
	return filter->times.n && time;
}

static bool is_switched_off(struct filter *filter, const struct record *sample)
{
	return switch_is_given(&filter->options.switching) &&
	       switch_discards(&filter->event_switch, &filter->options.switching,
			       &filter->rec->events, sample->event);
}

bool filter_skips_cpu(const struct filter *filter, s32 cpu)
{
	return cpu != -1 && numbers_reject(&filter->cpus, cpu);
}

bool filter_rejects_task(const struct filter *filter, s32 pid, s32 tid, const char *comm)
{
	return numbers_reject(&filter->pids, pid) || numbers_reject(&filter->tids, tid) ||
	       (filter->options.comms && !names_have(&filter->comms, comm));
}

static bool wants_address(const struct filter *filter, u64 ip)
{
	vec_for_each(address, &filter->addresses) {
		if (ip - *address < (filter->options.address_range ?: 1))
			return true;
	}
	return false;
}

unsigned int filter_judge_sample(struct filter *filter, const struct sample *sample)
{
	const struct record *record = sample->record;
	unsigned int verdict = 0;

	if (skips_time(filter, record->time) || is_switched_off(filter, record))
		verdict |= FILTERED_TIME;
	if (filter_skips_cpu(filter, record->cpu))
		verdict |= FILTERED_CPU;
	if (filter->options.has_socket &&
	    recorded_socket(filter->rec, record->cpu) != filter->options.socket)
		verdict |= FILTERED_SOCKET;
	if (filter_rejects_task(filter, sample->thread->pid, sample->thread->tid, sample->comm))
		verdict |= FILTERED_THREAD;
	if (filter->options.fields.n && field_filter_rejects(&filter->fields, sample))
		verdict |= FILTERED_FIELDS;
	if (wants_address(filter, record->ip))
		verdict |= AT_WANTED_ADDRESS;
	return verdict;
}

static bool wants_symbol(const struct filter *filter, struct symbols *symbols,
			 const struct location *at)
{
	const char *name = describe(symbols, at, 0).name;

	return name && names_have(&filter->symbols, name);
}

unsigned int filter_judge_place(const struct filter *filter, struct symbols *symbols,
				const struct location *at, unsigned int verdict)
{
	const struct dso *dso = at->dso;

	if (filter->options.dsos && !(dso && (names_have(&filter->dsos, dso->short_name) ||
					      names_have(&filter->dsos, dso->name))))
		verdict |= FILTERED_DSO;
	if (filter->options.symbols && !(dso && (verdict & AT_WANTED_ADDRESS)) &&
	    !wants_symbol(filter, symbols, at))
		verdict |= FILTERED_SYMBOL;
	return verdict & ~AT_WANTED_ADDRESS;
}
