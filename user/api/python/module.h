/* SPDX-License-Identifier: GPL-2.0 */
/* perfx._native: what is too slow in Python. perfx/_native.pyi describes it. */
#ifndef PERFX_API_PYTHON_MODULE_H
#define PERFX_API_PYTHON_MODULE_H

#define Py_LIMITED_API 0x030a0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "api/libperfx.h"
#include "base/types.h"

struct python_reader {
	PyObject head;
	struct perfx_reader *reader; /* NULL once it is closed */
	bool is_busy; /* on a thread that has let go of the interpreter */
	bool wants_lines;
	int errnum; /* after the last such call */
	PyObject *sample_type, *frame_type, *branch_type;
	PyObject *strings; /* by their lasting addresses */
	PyObject *stacks; /* by their ids */
};

extern PyTypeObject *python_reader_type;

/* objects.c. Each gives NULL with an exception set, or without one if the reader has failed. */
PyObject *python_text(const char *text); /* None for NULL */
PyObject *python_number(u64 number); /* None for PERFX_ABSENT */
/* Takes over @item. If that is NULL, or cannot be added, the list is dropped and becomes NULL. */
void python_append(PyObject **list, PyObject *item);
PyObject *python_sample(struct python_reader *self, const struct perfx_sample *sample);
PyObject *python_events(struct python_reader *self);
PyObject *python_features(struct python_reader *self);

/* stream.c */
PyObject *python_stream(PyObject *module, PyObject *arguments);
PyObject *python_columns(PyObject *module, PyObject *of_stacks);

#endif
