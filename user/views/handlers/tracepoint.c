// SPDX-License-Identifier: GPL-2.0
/* Calling SYSTEM__EVENT(), or else trace_unhandled(). */
#include <ctype.h>

#include "trace/fields.h"
#include "trace/printer.h"
#include "views/handlers/parts.h"

#define COMMON_ARGUMENTS    8
#define UNHANDLED_ARGUMENTS 3

struct definition {
	struct handlers *h;
	struct object *event;
};

/* Through these, flag_str() and symbol_str() of perf's module Core learn the names. */
static void define_names(void *context, const struct trace_names *names)
{
	const struct definition *to = context;
	struct handlers *h = to->h;
	struct object *field = py_name(h, names->field, strlen(names->field));
	struct object *define =
		names->are_flags ? KEY("define_flag_value") : KEY("define_symbolic_value");

	if (!names->are_flags)
		call_handler(h, "define_symbolic_field", "(OO)", to->event, field);
	else if (names->delimiter)
		call_handler(h, "define_flag_field", "(OON)", to->event, field,
			     py_name(h, names->delimiter, strlen(names->delimiter)));
	for (const struct trace_name *at = names->names; at < names->names + names->count; at++)
		handler_call(h, handler_named(h, define),
			     py_build("(OOLN)", to->event, field, (s64)at->value,
				      py_name(h, at->name, strlen(at->name))));
	py_drop(field);
}

static bool is_plain_text(const char *bytes, size_t size)
{
	if (!size || bytes[size - 1])
		return false;
	while (isascii(*bytes) && (isprint(*bytes) || isspace(*bytes)))
		bytes++;
	return !*bytes;
}

/* As in perf, only a number of 64 bits can be negative. */
static struct object *py_field(struct handlers *h, const struct trace_field *field,
			       const struct record *record)
{
	struct trace_field raw = *field;
	const char *bytes;
	size_t size;

	raw.is_signed = false;
	if (field->kind == TRACE_FIELD_NUMBER || field->kind == TRACE_FIELD_POINTER) {
		const u64 value = trace_field_number(&raw, record);

		return field->is_signed ? py_s64((s64)value) : py_u64(value);
	}
	raw.kind = TRACE_FIELD_ARRAY;
	bytes = trace_field_bytes(&raw, record, &size);
	if (field->kind == TRACE_FIELD_STRING && is_plain_text(bytes, size))
		return py_name(h, bytes, strlen(bytes));
	return py_made(python.PyByteArray_FromStringAndSize(bytes, (ssize_t)size));
}

static void list_common(struct handlers *h, const struct sample *sample, struct object **values)
{
	const struct record *record = sample->record;

	*values++ = py_s64(record->cpu);
	*values++ = py_u64(record->time / NSEC_PER_SEC);
	*values++ = py_u64(record->time % NSEC_PER_SEC);
	*values++ = py_s64(
		(s32)trace_field_number(trace_field_find(record->event, "common_pid"), record));
	*values = py_comm(h, sample);
}

static struct object *py_all_fields(struct handlers *h, const struct sample *sample,
				    struct object *callchain)
{
	struct object *const keys[] = { KEY("common_cpu"), KEY("common_s"), KEY("common_ns"),
					KEY("common_pid"), KEY("common_comm") };
	struct object *dict = py_dict(), *common[ARRAY_SIZE(keys)];
	size_t count;
	const struct trace_field *fields = trace_fields(sample->record->event, &count);

	list_common(h, sample, common);
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		py_set(dict, keys[i], common[i]);
	py_set(dict, KEY("common_callchain"), py_hold(callchain));
	for (size_t i = 0; i < count; i++) {
		struct object *key = py_lasting_name(h, fields[i].name);

		py_set(dict, key, py_field(h, &fields[i], sample->record));
		py_drop(key);
	}
	return dict;
}

static void fill_arguments(struct handlers *h, const struct sample *sample,
			   struct object *callchain, struct object *arguments, ssize_t at)
{
	struct object *common[5];
	size_t count;
	const struct trace_field *fields = trace_fields(sample->record->event, &count);

	list_common(h, sample, common);
	for (size_t i = 0; i < ARRAY_SIZE(common); i++)
		python.PyTuple_SetItem(arguments, at++, common[i]);
	python.PyTuple_SetItem(arguments, at++, py_hold(callchain));
	for (size_t i = 0; i < count; i++)
		python.PyTuple_SetItem(arguments, at++, py_field(h, &fields[i], sample->record));
}

static void meet_handler(struct handlers *h, struct event_objects *objects, struct object *handler)
{
	struct object *count;

	py_drop(objects->handler);
	objects->handler = py_hold(handler);
	count = py_made(python.PyObject_CallMethod(h->prelude, "argument_count", "(O)", handler));
	objects->argument_count = python.PyLong_AsLong(count);
	py_drop(count);
}

/* A handler that declares one argument more gets the dict of the sample too. */
static void call(struct handlers *h, const struct sample *sample,
		 const struct event_objects *objects, bool is_own)
{
	struct object *arguments, *callchain = py_callchain(h, sample);
	ssize_t count = UNHANDLED_ARGUMENTS;
	size_t fields;

	trace_fields(sample->record->event, &fields);
	if (is_own)
		count = COMMON_ARGUMENTS + (ssize_t)fields;
	arguments = py_made(python.PyTuple_New(count + (objects->argument_count == count + 1)));
	python.PyTuple_SetItem(arguments, 0, py_hold(objects->handler_name));
	python.PyTuple_SetItem(arguments, 1, py_hold(h->context));
	if (is_own)
		fill_arguments(h, sample, callchain, arguments, 2);
	else
		python.PyTuple_SetItem(arguments, 2, py_all_fields(h, sample, callchain));
	if (objects->argument_count == count + 1)
		python.PyTuple_SetItem(arguments, count, py_sample(h, sample, py_hold(callchain)));
	py_drop(callchain);
	handler_call(h, objects->handler, arguments);
}

void handle_tracepoint(struct handlers *h, const struct sample *sample)
{
	struct event_objects *objects = objects_of(h, sample->record->event);
	struct object *own, *handler;

	if (unlikely(!objects->has_defined_names))
		trace_for_each_names(sample->record->event, define_names,
				     &(struct definition){ h, objects->handler_name });
	objects->has_defined_names = true;
	own = handler_named(h, objects->handler_name);
	handler = own ?: handler_named(h, KEY("trace_unhandled"));
	if (!handler)
		return;
	if (unlikely(handler != objects->handler))
		meet_handler(h, objects, handler);
	call(h, sample, objects, own);
}
