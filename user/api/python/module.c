// SPDX-License-Identifier: GPL-2.0
/* The type Reader. Where the library fails, a method returns None, and outcome() says why. */
#include "api/python/module.h"

#include <linux/perf_event.h>

PyTypeObject *python_reader_type;

static bool is_usable(const struct python_reader *self)
{
	if (!self->reader)
		PyErr_SetString(PyExc_ValueError, "the recording is closed");
	else if (self->is_busy)
		PyErr_SetString(PyExc_RuntimeError, "another thread is reading the recording");
	return self->reader && !self->is_busy;
}

/* For a call that may take long, or wait for another of Python's threads. */
#define RELEASED(self, call)                    \
	({                                      \
		PyThreadState *released;        \
		(self)->is_busy = true;         \
		released = PyEval_SaveThread(); \
		__auto_type result = (call);    \
		(self)->errnum = errno;         \
		PyEval_RestoreThread(released); \
		(self)->is_busy = false;        \
		result;                         \
	})

static PyObject *reader_new(PyTypeObject *type, PyObject *arguments,
			    PyObject *keywords __maybe_unused)
{
	PyObject *sample, *frame, *branch;
	struct python_reader *self;
	int wants_lines;

	if (!PyArg_ParseTuple(arguments, "O!O!O!p", &PyType_Type, &sample, &PyType_Type, &frame,
			      &PyType_Type, &branch, &wants_lines))
		return NULL;
	self = (struct python_reader *)PyType_GenericAlloc(type, 0);
	if (!self)
		return NULL;
	self->sample_type = Py_NewRef(sample);
	self->frame_type = Py_NewRef(frame);
	self->branch_type = Py_NewRef(branch);
	self->wants_lines = wants_lines;
	self->strings = PyDict_New();
	self->stacks = PyDict_New();
	self->reader = perfx_new();
	if (self->strings && self->stacks && self->reader)
		return &self->head;
	Py_DECREF(&self->head);
	return PyErr_NoMemory();
}

static void reader_free(struct python_reader *self)
{
	PyTypeObject *type = Py_TYPE(&self->head);

	perfx_free(self->reader);
	Py_XDECREF(self->sample_type);
	Py_XDECREF(self->frame_type);
	Py_XDECREF(self->branch_type);
	Py_XDECREF(self->strings);
	Py_XDECREF(self->stacks);
	PyObject_Free(self);
	Py_DECREF((PyObject *)type);
}

static PyObject *reader_close(struct python_reader *self, PyObject *nothing __maybe_unused)
{
	if (self->reader && !is_usable(self))
		return NULL;
	perfx_free(self->reader);
	self->reader = NULL;
	Py_RETURN_NONE;
}

static PyObject *reader_set(struct python_reader *self, PyObject *arguments)
{
	const char *option, *value;

	if (!PyArg_ParseTuple(arguments, "sy", &option, &value) || !is_usable(self))
		return NULL;
	return PyBool_FromLong(!perfx_set(self->reader, option, value));
}

static PyObject *reader_open_path(struct python_reader *self, PyObject *arguments)
{
	const char *path;

	if (!PyArg_ParseTuple(arguments, "y", &path) || !is_usable(self))
		return NULL;
	return PyBool_FromLong(!RELEASED(self, perfx_open_path(self->reader, path)));
}

static PyObject *reader_open_fd(struct python_reader *self, PyObject *arguments)
{
	int fd;

	if (!PyArg_ParseTuple(arguments, "i", &fd) || !is_usable(self))
		return NULL;
	return PyBool_FromLong(!RELEASED(self, perfx_open_fd(self->reader, fd)));
}

static PyObject *reader_open_memory(struct python_reader *self, PyObject *bytes)
{
	Py_ssize_t size;
	char *data;

	if (PyBytes_AsStringAndSize(bytes, &data, &size) || !is_usable(self))
		return NULL;
	return PyBool_FromLong(!RELEASED(self, perfx_open_memory(self->reader, data, size)));
}

static PyObject *reader_header(struct python_reader *self, PyObject *nothing __maybe_unused)
{
	PyObject *events = is_usable(self) ? python_events(self) : NULL;

	return events ? Py_BuildValue("NN", events, python_features(self)) : NULL;
}

static PyObject *reader_next_sample(struct python_reader *self, PyObject *nothing __maybe_unused)
{
	const struct perfx_sample *sample;
	PyObject *made = NULL;

	if (!is_usable(self))
		return NULL;
	/* Getting the interpreter back can take milliseconds, so not for each sample. */
	sample = perfx_sample_is_ready(self->reader) ?
			 perfx_next_sample(self->reader) :
			 RELEASED(self, perfx_next_sample(self->reader));
	if (sample) {
		/* Making it runs Python code, and so perhaps another thread. */
		self->is_busy = true;
		made = python_sample(self, sample);
		self->is_busy = false;
	}
	return made || PyErr_Occurred() ? made : Py_NewRef(Py_None);
}

static PyObject *reader_next_record(struct python_reader *self, PyObject *arguments)
{
	const struct perf_event_header *header;
	const struct perfx_record *record;
	const struct perfx_event *event;
	int may_wait;

	if (!PyArg_ParseTuple(arguments, "p", &may_wait) || !is_usable(self))
		return NULL;
	record = may_wait ? RELEASED(self, perfx_next_record(self->reader)) :
			    perfx_next_record(self->reader);
	if (!record)
		Py_RETURN_NONE;
	header = perfx_record_header(record);
	event = perfx_record_event(record);
	return Py_BuildValue("IsKNy#", header->type, perfx_record_name(record),
			     (u64)perfx_record_offset(record),
			     python_text(event ? perfx_event_name(event) : NULL), header,
			     (Py_ssize_t)header->size);
}

static PyObject *reader_tally(struct python_reader *self, PyObject *arguments)
{
	const char *keys;

	if (!PyArg_ParseTuple(arguments, "s", &keys) || !is_usable(self))
		return NULL;
	return PyBool_FromLong(!RELEASED(self, perfx_tally(self->reader, keys)));
}

static PyObject *reader_next_row(struct python_reader *self, PyObject *nothing __maybe_unused)
{
	const struct perfx_row *row;

	if (!is_usable(self))
		return NULL;
	row = perfx_next_row(self->reader);
	return python_text(row ? perfx_row_json(row) : NULL);
}

static PyObject *notices_of(const struct perfx_reader *reader)
{
	PyObject *lines = PyList_New(0);

	for (size_t i = 0; lines && perfx_notice(reader, i); i++)
		python_append(&lines, python_text(perfx_notice(reader, i)));
	return lines;
}

static PyObject *reader_outcome(struct python_reader *self, PyObject *nothing __maybe_unused)
{
	if (!is_usable(self))
		return NULL;
	return Py_BuildValue("iNNiKN", perfx_error_kind(self->reader),
			     python_text(perfx_error_message(self->reader)),
			     python_number(perfx_error_offset(self->reader)), self->errnum,
			     (u64)perfx_lost(self->reader), notices_of(self->reader));
}

#define METHOD(name, flags)                                    \
	{                                                      \
#name, (PyCFunction)reader_##name, flags, NULL \
	}

static PyMethodDef reader_methods[] = {
	METHOD(close, METH_NOARGS),	  METHOD(set, METH_VARARGS),
	METHOD(open_path, METH_VARARGS),  METHOD(open_fd, METH_VARARGS),
	METHOD(open_memory, METH_O),	  METHOD(header, METH_NOARGS),
	METHOD(next_sample, METH_NOARGS), METHOD(next_record, METH_VARARGS),
	METHOD(tally, METH_VARARGS),	  METHOD(next_row, METH_NOARGS),
	METHOD(outcome, METH_NOARGS),	  {},
};

static PyType_Slot reader_slots[] = {
	{ Py_tp_new, reader_new },
	{ Py_tp_dealloc, reader_free },
	{ Py_tp_methods, reader_methods },
	{},
};

static PyType_Spec reader_spec = { .name = "perfx._native.Reader",
				   .basicsize = sizeof(struct python_reader),
				   .flags = Py_TPFLAGS_DEFAULT,
				   .slots = reader_slots };

static PyMethodDef functions[] = {
	{ "stream", python_stream, METH_VARARGS, NULL },
	{ "columns", python_columns, METH_O, NULL },
	{},
};

static PyModuleDef definition = { PyModuleDef_HEAD_INIT, .m_name = "perfx._native", .m_size = -1,
				  .m_methods = functions };

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void)
{
	PyObject *module = PyModule_Create(&definition);

	python_reader_type = module ? (PyTypeObject *)PyType_FromSpec(&reader_spec) : NULL;
	if (python_reader_type && !PyModule_AddType(module, python_reader_type) &&
	    !PyModule_AddStringConstant(module, "version", perfx_version()))
		return module;
	Py_XDECREF(module);
	return NULL;
}
