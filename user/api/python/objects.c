// SPDX-License-Identifier: GPL-2.0
/* Samples, frames and events as Python's objects, which outlast the reader. */
#include "api/python/module.h"

#include <linux/perf_event.h>

#include "api/python/names.h"

static PyObject *decode(const char *text, size_t size)
{
	return PyUnicode_DecodeUTF8(text, (Py_ssize_t)size, "replace");
}

PyObject *python_text(const char *text)
{
	return text ? decode(text, strlen(text)) : Py_NewRef(Py_None);
}

PyObject *python_number(u64 number)
{
	return number == PERFX_ABSENT ? Py_NewRef(Py_None) : PyLong_FromUnsignedLongLong(number);
}

void python_append(PyObject **list, PyObject *item)
{
	if (!item || PyList_Append(*list, item))
		Py_CLEAR(*list);
	Py_XDECREF(item);
}

/* As python_append(). */
static void put(PyObject **dict, PyObject *key, PyObject *value)
{
	if (!key || !value || PyDict_SetItem(*dict, key, value))
		Py_CLEAR(*dict);
	Py_XDECREF(key);
	Py_XDECREF(value);
}

/* Takes over @list, which may be NULL. */
static PyObject *tuple_of(PyObject *list)
{
	PyObject *tuple = list ? PyList_AsTuple(list) : NULL;

	Py_XDECREF(list);
	return tuple;
}

/* A named tuple, without the Python code that would make it. Takes over @items. */
static PyObject *named(PyObject *type, PyObject *items)
{
	const newfunc make = PyType_GetSlot(&PyTuple_Type, Py_tp_new);
	PyObject *arguments = items ? Py_BuildValue("(N)", items) : NULL;
	PyObject *made = arguments ? make((PyTypeObject *)type, arguments, NULL) : NULL;

	Py_XDECREF(arguments);
	return made;
}

/* What @cache has for @key, or else what @make gives, which is then kept there. */
static PyObject *cached(struct python_reader *self, PyObject *cache, u64 key,
			PyObject *(*make)(struct python_reader *self, const void *from),
			const void *from)
{
	PyObject *number = PyLong_FromUnsignedLongLong(key);
	PyObject *value = number ? Py_XNewRef(PyDict_GetItem(cache, number)) : NULL;

	if (number && !value) {
		value = make(self, from);
		if (value && PyDict_SetItem(cache, number, value))
			Py_CLEAR(value);
	}
	Py_XDECREF(number);
	return value;
}

static PyObject *make_text(struct python_reader *self __maybe_unused, const void *text)
{
	return python_text(text);
}

/* Of a string that lasts as long as the reader. */
static PyObject *shared_text(struct python_reader *self, const char *text)
{
	return cached(self, self->strings, (uintptr_t)text, make_text, text);
}

static PyObject *make_frame(struct python_reader *self, const struct perfx_frame *frame)
{
	const unsigned int flags = perfx_frame_flags(frame);
	uint64_t in_symbol, in_binary;
	const char *symbol = perfx_frame_symbol(frame, &in_symbol);
	const char *binary = perfx_frame_binary(frame, &in_binary);
	uint32_t line = 0;
	const char *file = self->wants_lines ? perfx_source_line(self->reader, frame, &line) : NULL;

	if (self->wants_lines && perfx_error_kind(self->reader))
		return NULL;
	return named(self->frame_type,
		     Py_BuildValue("KNNNNNNNN", (u64)perfx_frame_address(frame),
				   shared_text(self, symbol), shared_text(self, binary),
				   python_number(in_symbol), python_number(in_binary),
				   PyBool_FromLong(flags & PERFX_FRAME_KERNEL),
				   PyBool_FromLong(flags & PERFX_FRAME_INLINED),
				   shared_text(self, file), python_number(line ?: PERFX_ABSENT)));
}

static PyObject *make_any_frame(struct python_reader *self, const void *frame)
{
	return make_frame(self, frame);
}

/* Of a stack or a branch: those last, so their addresses are no string's. */
static PyObject *shared_frame(struct python_reader *self, const struct perfx_frame *frame)
{
	return cached(self, self->strings, (uintptr_t)frame, make_any_frame, frame);
}

static PyObject *make_stack(struct python_reader *self, const void *sample)
{
	size_t depth;
	const struct perfx_frame *const *frames = perfx_stack(self->reader, sample, &depth);
	PyObject *list = frames ? PyList_New(0) : NULL;

	for (size_t i = 0; list && i < depth; i++)
		python_append(&list, shared_frame(self, frames[i]));
	return tuple_of(list);
}

static PyObject *stack_of(struct python_reader *self, const struct perfx_sample *sample)
{
	const u64 id = perfx_stack_id(self->reader, sample);

	return id == PERFX_ABSENT ? make_stack(self, sample) :
				    cached(self, self->stacks, id, make_stack, sample);
}

static PyObject *field_item(const struct perfx_sample *sample, size_t field, size_t item,
			    bool is_signed)
{
	const u64 value = perfx_field_number(sample, field, item);

	return is_signed ? PyLong_FromLongLong((s64)value) : PyLong_FromUnsignedLongLong(value);
}

static PyObject *field_value(const struct perfx_sample *sample, size_t field, enum perfx_kind kind)
{
	size_t length;
	const char *string = perfx_field_string(sample, field, &length);
	PyObject *list;

	if (string)
		return decode(string, length);
	length = perfx_field_length(sample, field);
	if (kind == PERFX_KIND_SIGNED || kind == PERFX_KIND_UNSIGNED)
		return length ? field_item(sample, field, 0, kind == PERFX_KIND_SIGNED) :
				Py_NewRef(Py_None);
	list = PyList_New(0);
	for (size_t i = 0; list && i < length; i++)
		python_append(&list, field_item(sample, field, i, kind == PERFX_KIND_SIGNED_ARRAY));
	return tuple_of(list);
}

static PyObject *fields_of(struct python_reader *self, const struct perfx_sample *sample)
{
	const struct perfx_event *event = perfx_sample_event(sample);
	PyObject *fields = PyDict_New();
	enum perfx_kind kind;
	const char *name;
	size_t size;

	if (!perfx_sample_payload(sample, &size))
		return fields;
	for (size_t i = 0; fields && (name = perfx_event_field(event, i, &kind)); i++)
		put(&fields, shared_text(self, name), field_value(sample, i, kind));
	return fields;
}

static PyObject *make_branch(struct python_reader *self, const struct perfx_sample *sample,
			     size_t index)
{
	const struct perfx_frame *from, *to;
	const struct perf_branch_entry *entry =
		perfx_branch(self->reader, sample, index, &from, &to);
	PyObject *source = entry ? shared_frame(self, from) : NULL;
	PyObject *target = source ? shared_frame(self, to) : NULL;

	if (!target) {
		Py_XDECREF(source);
		return NULL;
	}
	return named(self->branch_type, Py_BuildValue("NNNI", source, target,
						      entry->predicted || entry->mispred ?
							      PyBool_FromLong(entry->predicted) :
							      Py_NewRef(Py_None),
						      (unsigned int)entry->cycles));
}

static PyObject *branches_of(struct python_reader *self, const struct perfx_sample *sample)
{
	PyObject *list = PyList_New(0);

	for (size_t i = 0; list && i < perfx_sample_number(sample, PERFX_BRANCHES); i++)
		python_append(&list, make_branch(self, sample, i));
	return tuple_of(list);
}

static PyObject *registers_of(const struct perfx_sample *sample, enum perfx_registers which)
{
	uint64_t mask;
	const uint64_t *value = perfx_sample_registers(sample, which, &mask);
	PyObject *registers = PyDict_New();

	for (; registers && mask; mask &= mask - 1)
		put(&registers, PyLong_FromLong(__builtin_ctzll(mask)),
		    PyLong_FromUnsignedLongLong(*value++));
	return registers;
}

/* As python_append(), for an attribute. */
static void set(PyObject **object, const char *name, PyObject *value)
{
	if (!value || PyObject_SetAttrString(*object, name, value))
		Py_CLEAR(*object);
	Py_XDECREF(value);
}

/* The class has a default for each of these. */
static void set_rarities(struct python_reader *self, const struct perfx_sample *sample,
			 PyObject **made)
{
	size_t size;
	const void *payload = perfx_sample_payload(sample, &size);
	uint64_t mask;

	for (enum perfx_number i = PERFX_STREAM_ID; *made && i < ARRAY_SIZE(number_names); i++) {
		if (perfx_sample_number(sample, i) != PERFX_ABSENT)
			set(made, number_names[i], python_number(perfx_sample_number(sample, i)));
	}
	for (enum perfx_text i = PERFX_CGROUP; *made && i < ARRAY_SIZE(text_names); i++) {
		if (perfx_sample_text(sample, i))
			set(made, text_names[i], shared_text(self, perfx_sample_text(sample, i)));
	}
	if (*made && payload)
		set(made, "payload", PyBytes_FromStringAndSize(payload, (Py_ssize_t)size));
	if (*made && perfx_sample_number(sample, PERFX_BRANCHES))
		set(made, "branches", branches_of(self, sample));
	if (*made && perfx_sample_registers(sample, PERFX_USER_REGISTERS, &mask))
		set(made, "uregs", registers_of(sample, PERFX_USER_REGISTERS));
	if (*made && perfx_sample_registers(sample, PERFX_INTERRUPT_REGISTERS, &mask))
		set(made, "iregs", registers_of(sample, PERFX_INTERRUPT_REGISTERS));
}

static PyObject *number_of(const struct perfx_sample *sample, enum perfx_number which)
{
	const u64 number = perfx_sample_number(sample, which);

	return number_is_signed(which) && number != PERFX_ABSENT ?
		       PyLong_FromLongLong((s64)number) :
		       python_number(number);
}

PyObject *python_sample(struct python_reader *self, const struct perfx_sample *sample)
{
	PyObject *frame = make_frame(self, perfx_sample_frame(sample));
	PyObject *stack = frame ? stack_of(self, sample) : NULL, *made;

	if (!stack) {
		Py_XDECREF(frame);
		return NULL;
	}
	made = PyObject_CallFunction(
		self->sample_type, "NNNNNNNNNNN",
		shared_text(self, perfx_event_name(perfx_sample_event(sample))),
		number_of(sample, PERFX_TIME), number_of(sample, PERFX_PERIOD),
		number_of(sample, PERFX_PID), number_of(sample, PERFX_TID),
		number_of(sample, PERFX_CPU),
		shared_text(self, perfx_sample_text(sample, PERFX_COMM)), frame, stack,
		fields_of(self, sample), number_of(sample, PERFX_ID));
	set_rarities(self, sample, &made);
	return made;
}

static PyObject *make_event(const struct perfx_event *event)
{
	const struct perf_event_attr *attr = perfx_event_attr(event);
	PyObject *fields = PyDict_New();
	enum perfx_kind kind;
	const char *name;

	for (size_t i = 0; fields && (name = perfx_event_field(event, i, &kind)); i++)
		put(&fields, python_text(name), PyLong_FromLong(kind));
	if (!fields)
		return NULL;
	return Py_BuildValue("NIKKN", python_text(perfx_event_name(event)), attr->type,
			     attr->config, attr->sample_type, fields);
}

PyObject *python_events(struct python_reader *self)
{
	PyObject *events = PyList_New(0);

	for (size_t i = 0; events && perfx_event_at(self->reader, i); i++)
		python_append(&events, make_event(perfx_event_at(self->reader, i)));
	return events;
}

static PyObject *make_feature(const struct perfx_reader *reader, const char *name)
{
	const char *text = perfx_feature_text(reader, name);
	size_t size;
	const void *bytes = perfx_feature_bytes(reader, name, &size);

	return text ? python_text(text) : PyBytes_FromStringAndSize(bytes ?: "", (Py_ssize_t)size);
}

PyObject *python_features(struct python_reader *self)
{
	PyObject *features = PyDict_New();
	const char *name;

	for (size_t i = 0; features && (name = perfx_feature_name(self->reader, i)); i++)
		put(&features, python_text(name), make_feature(self->reader, name));
	return features;
}
