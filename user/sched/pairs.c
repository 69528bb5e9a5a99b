// SPDX-License-Identifier: GPL-2.0
#include "sched/pairs.h"

#include <strings.h>

#include "format/event-choice.h"
#include "trace/fields.h"

enum key_source {
	KEY_TID,
	KEY_PID,
	KEY_CPU,
	KEY_COMM,
	KEY_NONE,
	KEY_FIELD,
};

static const struct {
	const char *name;
	u64 needs;
} own_keys[KEY_FIELD] = {
	[KEY_TID] = { "tid", PERF_SAMPLE_TID },	   [KEY_PID] = { "pid", PERF_SAMPLE_TID },
	[KEY_CPU] = { "cpu", PERF_SAMPLE_CPU },	   [KEY_COMM] = { "comm", PERF_SAMPLE_TID },
	[KEY_NONE] = { "none", PERF_SAMPLE_TIME },
};

struct key_part {
	enum key_source source;
	const struct trace_field *field;
};

/* It has no parts for an end that it is not. */
struct pair_event {
	VEC(struct key_part) parts[PAIR_ENDS];
};

static int refuse_key(struct event *event, const char *name, struct error *err)
{
	size_t count;
	const struct trace_field *fields = trace_fields(event, &count);

	error_set(
		err,
		"--by: %s has no '%s'; where the two events call it differently, give A=B. It has",
		event_name(event), name);
	for (size_t i = 0; i < count; i++)
		error_append(err, " %s", fields[i].name);
	for (size_t i = 0; i < ARRAY_SIZE(own_keys); i++) {
		if (event_has(event, own_keys[i].needs) &&
		    !trace_field_find(event, own_keys[i].name))
			error_append(err, " %s", own_keys[i].name);
	}
	return -1;
}

/* An event's own field hides ours, unless that is the default. */
static int find_part(const struct pairs *pairs, struct event *event, const char *name,
		     struct key_part *part)
{
	*part = (struct key_part){ KEY_FIELD,
				   pairs->options.by && event_has(event, PERF_SAMPLE_RAW) ?
					   trace_field_find(event, name) :
					   NULL };
	for (enum key_source i = 0; !part->field && i < KEY_FIELD; i++) {
		if (!strcasecmp(name, own_keys[i].name) && event_has(event, own_keys[i].needs))
			part->source = i;
	}
	return part->field || part->source != KEY_FIELD ? 0 : refuse_key(event, name, pairs->err);
}

static int plan_end(struct pairs *pairs, struct event *event, enum pair_end end,
		    struct pair_event *plan)
{
	int failed = 0;

	if (!event_is_meant(&pairs->stream->rec.events, event, pairs->options.events[end]))
		return 0;
	if (!event_has(event, PERF_SAMPLE_TIME))
		return fail(pairs->err, "%s was recorded without times; record with -T",
			    event_name(event));
	vec_for_each(item, &pairs->by) {
		const char *second = strchr(item->text, '=');
		char *name = second && end == PAIR_TO ?
				     xstrdup(second + 1) :
				     xstrndup(item->text, strcspn(item->text, "="));

		failed = failed ?: find_part(pairs, event, name, vec_add(&plan->parts[end]));
		free(name);
	}
	return failed;
}

/* NULL if it is one of the two, but cannot be used. */
static const struct pair_event *plan_of(struct pairs *pairs, struct event *event)
{
	struct pair_event **plan;

	vec_extend(&pairs->events, (size_t)event->index + 1);
	plan = &pairs->events.v[event->index];
	if (!*plan) {
		*plan = xcalloc(1, sizeof(**plan));
		if (plan_end(pairs, event, PAIR_FROM, *plan) ||
		    plan_end(pairs, event, PAIR_TO, *plan))
			return NULL;
	}
	return *plan;
}

static void text_field(struct text *out, const struct trace_field *field,
		       const struct record *record)
{
	size_t size;
	const char *bytes = trace_field_bytes(field, record, &size);

	if (field->kind == TRACE_FIELD_STRING)
		text_put(out, bytes, size);
	else if (field->kind == TRACE_FIELD_ARRAY)
		for (size_t i = 0; i < size; i++)
			text_printf(out, "%02x", (u8)bytes[i]);
	/* One event may have as a pointer what the other has as a number, so that goes by the value. */
	else if (trace_field_number(field, record) + BIT_ULL(40) >= BIT_ULL(41))
		text_printf(out, "%#llx", trace_field_number(field, record));
	else
		text_s64(out, (s64)trace_field_number(field, record), 0);
}

static void text_part(struct text *out, const struct key_part *part, const struct sample *sample)
{
	const struct record *record = sample->record;

	if (part->source == KEY_FIELD)
		text_field(out, part->field, record);
	else if (part->source == KEY_COMM)
		text_puts(out, sample->comm);
	else if (part->source != KEY_NONE)
		text_s64(out,
			 part->source == KEY_CPU ? record->cpu :
			 part->source == KEY_PID ? record->pid :
						   record->tid,
			 0);
	/* Each CPU has an idle task. */
	if (part->source == KEY_TID && !record->tid && record->cpu >= 0)
		text_printf(out, "/%d", record->cpu);
}

static u32 number_key(struct pairs *pairs, const struct pair_event *plan, enum pair_end end,
		      const struct sample *sample)
{
	u32 number;

	pairs->key.n = 0;
	for (size_t i = 0; i < plan->parts[end].n; i++) {
		text_puts(&pairs->key, i ? " " : "");
		text_part(&pairs->key, &plan->parts[end].v[i], sample);
	}
	number = intern(&pairs->keys, text_string(&pairs->key), pairs->key.n);
	vec_extend(&pairs->open, (size_t)number + 1);
	return number;
}

static int by_length(const void *left, const void *right)
{
	const struct pair *a = left, *b = right;

	return compare(b->length, a->length)	   ?:
		       compare(a->start, b->start) ?:
						     strcmp(a->key, b->key);
}

static void keep_best(struct pair_list *list, size_t kept)
{
	vec_sort(list, by_length);
	list->n = min(list->n, kept);
}

/* Sorting only now and then keeps the cost of each to that of a heap. */
static void offer(struct pair_list *list, const struct pair *pair, size_t kept)
{
	vec_push(list, *pair);
	if (list->n > 2 * kept + 64)
		keep_best(list, kept);
}

static void leave_unpaired(struct pairs *pairs, enum unpaired kind, struct pair *pair)
{
	pairs->unpaired[kind].count++;
	offer(&pairs->unpaired[kind].first, pair, pairs->options.kept);
	pair->key = NULL;
}

static struct pair pair_at(struct pairs *pairs, u32 key, const struct sample *sample)
{
	return (struct pair){ sample->record->time, 0, pairs->keys.items.v[key].key,
			      intern_string(&pairs->comms, sample->comm), sample->record->tid };
}

static void take_end(struct pairs *pairs, u32 key, const struct sample *sample, bool starts_too)
{
	struct pair *open = &pairs->open.v[key];
	const u64 time = sample->record->time;

	if (open->key && open->start <= time && losses_touch(&pairs->losses, open->start, time)) {
		leave_unpaired(pairs, UNPAIRED_LOSS, open);
	} else if (open->key && open->start <= time) {
		open->length = time - open->start;
		vec_push(&pairs->lengths, open->length);
		offer(&pairs->slowest, open, pairs->options.kept);
		open->key = NULL;
	} else if (!starts_too) {
		struct pair alone = pair_at(pairs, key, sample);

		leave_unpaired(pairs, UNPAIRED_START, &alone);
	}
}

static void take_start(struct pairs *pairs, u32 key, const struct sample *sample)
{
	struct pair *open = &pairs->open.v[key];

	if (open->key)
		leave_unpaired(pairs, UNPAIRED_RESTARTED, open);
	*open = pair_at(pairs, key, sample);
}

/* An event that is both ends one pair, and starts the next. */
static bool take_samples(void *context, const struct sample *samples, size_t count)
{
	struct pairs *pairs = context;

	for (const struct sample *sample = samples; sample < samples + count; sample++) {
		const struct pair_event *plan = plan_of(pairs, sample->record->event);

		if (!plan)
			return false;
		if (plan->parts[PAIR_TO].n)
			take_end(pairs, number_key(pairs, plan, PAIR_TO, sample), sample,
				 plan->parts[PAIR_FROM].n);
		if (plan->parts[PAIR_FROM].n)
			take_start(pairs, number_key(pairs, plan, PAIR_FROM, sample), sample);
	}
	return true;
}

/* A thread's last system call never returns, and the next thread with its tid starts with a return. */
static bool take_record(void *context, const struct record *record)
{
	const struct task_record *task = (const void *)record->stored.header;
	struct pairs *pairs = context;
	u32 key;

	if (record->type != PERF_RECORD_FORK || !pairs->is_by_thread)
		return true;
	pairs->key.n = 0;
	text_s64(&pairs->key, (s32)task->tid, 0);
	key = intern_find(&pairs->keys, pairs->key.v, pairs->key.n);
	if (key != NOT_INTERNED && pairs->open.v[key].key)
		leave_unpaired(pairs, UNPAIRED_END, &pairs->open.v[key]);
	return true;
}

static bool check_events(void *context)
{
	struct pairs *pairs = context;
	const struct recording *rec = &pairs->stream->rec;

	if (require_event(rec, pairs->options.events[PAIR_FROM], pairs->err) ||
	    require_event(rec, pairs->options.events[PAIR_TO], pairs->err))
		return false;
	vec_for_each(event, &rec->events.list) {
		if (!plan_of(pairs, *event))
			return false;
	}
	return true;
}

static int by_value(const void *left, const void *right)
{
	return compare(*(const u64 *)left, *(const u64 *)right);
}

int pairs_read(struct pairs *pairs, struct stream *stream, const struct pair_options *options,
	       struct error *err)
{
	const struct consumer consumer = { pairs,
					   check_events,
					   take_samples,
					   take_record,
					   .needs_time_order = true,
					   .drops = FILTERED_ANYHOW,
					   .kernel = KERNEL_FITTED_ON_DEMAND };

	*pairs = (struct pairs){ stream, *options, .err = err };
	list_split(&pairs->by, options->by ?: "tid", LIST_OF_WORDS);
	if (!pairs->by.n)
		return fail(err, "--by needs a field; 'none' pairs without one");
	pairs->is_by_thread = pairs->by.n == 1 && !strcasecmp(pairs->by.v->text, "tid");
	losses_watch(&pairs->losses, &stream->timeline);
	stream_run(stream, &consumer);
	losses_stop_watching(&stream->timeline);
	if (error_is_set(err) || !check_events(pairs))
		return -1;
	vec_for_each(open, &pairs->open) {
		if (open->key)
			leave_unpaired(pairs, UNPAIRED_END, open);
	}
	vec_sort(&pairs->lengths, by_value);
	keep_best(&pairs->slowest, options->kept);
	for (size_t i = 0; i < UNPAIRED_KINDS; i++)
		keep_best(&pairs->unpaired[i].first, options->kept);
	return 0;
}

void pairs_free(struct pairs *pairs)
{
	vec_for_each(plan, &pairs->events) {
		for (size_t i = 0; *plan && i < PAIR_ENDS; i++)
			vec_free(&(*plan)->parts[i]);
		free(*plan);
	}
	for (size_t i = 0; i < UNPAIRED_KINDS; i++)
		vec_free(&pairs->unpaired[i].first);
	vec_free(&pairs->events);
	vec_free(&pairs->lengths);
	vec_free(&pairs->slowest);
	vec_free(&pairs->open);
	list_free(&pairs->by);
	interner_free(&pairs->keys);
	interner_free(&pairs->comms);
	losses_free(&pairs->losses);
	text_free(&pairs->key);
}
