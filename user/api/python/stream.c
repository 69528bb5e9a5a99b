// SPDX-License-Identifier: GPL-2.0
/*
 * A table as an Arrow stream in a capsule. Its consumer calls it from any thread, and may ask only
 * for the schema. So the pass begins with the first batch, and Python is entered only at both ends.
 */
#include "api/python/module.h"
#include "api/python/table.h"

#define CAPSULE_NAME "arrow_array_stream"

struct stream_state {
	struct data_table table;
	PyObject *columns; /* has the strings of ->table */
	PyObject *begin, *finish;
	struct python_reader *reader; /* during the pass */
	bool is_over;
	int errnum;
	char message[1024];
	struct table_column own_columns[];
};

/* With the exception that is set. */
static void fail_stream(struct stream_state *state)
{
	PyObject *type, *value, *traceback, *text;
	const char *message;

	state->errnum = PyErr_ExceptionMatches(PyExc_MemoryError) ? ENOMEM : EIO;
	PyErr_Fetch(&type, &value, &traceback);
	text = value ? PyObject_Str(value) : NULL;
	message = text ? PyUnicode_AsUTF8AndSize(text, NULL) : NULL;
	snprintf(state->message, sizeof(state->message), "%s",
		 message && *message ? message : "the reading was interrupted");
	PyErr_Clear();
	Py_XDECREF(text);
	Py_XDECREF(type);
	Py_XDECREF(value);
	Py_XDECREF(traceback);
}

static void begin_pass(struct stream_state *state)
{
	const PyGILState_STATE lock = PyGILState_Ensure();
	PyObject *reader = PyObject_CallNoArgs(state->begin);

	if (reader && !PyObject_TypeCheck(reader, python_reader_type)) {
		Py_CLEAR(reader);
		PyErr_BadArgument();
	}
	if (reader) {
		state->reader = (struct python_reader *)reader;
		state->reader->is_busy = true;
		state->table.reader = state->reader->reader;
	} else {
		fail_stream(state);
	}
	PyGILState_Release(lock);
}

static void finish_pass(struct stream_state *state)
{
	const PyGILState_STATE lock = PyGILState_Ensure();
	PyObject *result;

	state->is_over = true;
	state->reader->is_busy = false;
	result = PyObject_CallFunctionObjArgs(state->finish, state->reader, NULL);
	if (!result)
		fail_stream(state);
	Py_XDECREF(result);
	PyGILState_Release(lock);
}

static int note_shortage(struct stream_state *state, int errnum)
{
	if (errnum) {
		state->errnum = errnum;
		snprintf(state->message, sizeof(state->message), "out of memory");
	}
	return errnum;
}

static int get_schema(struct arrow_stream *stream, struct arrow_schema *out)
{
	struct stream_state *state = stream->owner;

	return note_shortage(state, table_schema(&state->table, out));
}

/* Some consumers hold the interpreter's lock, and one of its threads may be filling the pipe. */
static int read_batch(struct stream_state *state, struct arrow_array *out)
{
	const PyGILState_STATE lock = PyGILState_Ensure();
	PyThreadState *released = PyEval_SaveThread();
	const int errnum = table_next_batch(&state->table, out);

	state->reader->errnum = errno;
	PyEval_RestoreThread(released);
	PyGILState_Release(lock);
	return errnum;
}

static int get_next(struct arrow_stream *stream, struct arrow_array *out)
{
	struct stream_state *state = stream->owner;

	out->release = NULL;
	if (!state->reader && !state->errnum)
		begin_pass(state);
	if (state->errnum || state->is_over || note_shortage(state, read_batch(state, out)))
		return state->errnum;
	if (!out->release)
		finish_pass(state);
	return state->errnum;
}

static const char *get_last_error(struct arrow_stream *stream)
{
	return ((struct stream_state *)stream->owner)->message;
}

static void release_stream(struct arrow_stream *stream)
{
	struct stream_state *state = stream->owner;

	if (Py_IsInitialized()) {
		const PyGILState_STATE lock = PyGILState_Ensure();

		if (state->reader)
			state->reader->is_busy = false;
		Py_XDECREF((PyObject *)state->reader);
		Py_DECREF(state->columns);
		Py_DECREF(state->begin);
		Py_DECREF(state->finish);
		PyGILState_Release(lock);
	}
	free(state);
	stream->release = NULL;
}

static void free_capsule(PyObject *capsule)
{
	struct arrow_stream *stream = PyCapsule_GetPointer(capsule, CAPSULE_NAME);

	if (stream->release)
		stream->release(stream);
	free(stream);
}

/* (NAME,) for a built-in column, or (NAME, FIELD, KIND). */
static bool take_column(PyObject *given, bool of_stacks, struct table_column *column)
{
	const char *name, *field = NULL;
	unsigned int kind = 0;

	if (!PyArg_ParseTuple(given, "s|sI", &name, &field, &kind))
		return false;
	if (field && !of_stacks && kind <= PERFX_KIND_SIGNED_ARRAY) {
		*column = table_column_of_field(name, field, kind);
		return true;
	}
	for (size_t i = 0; table_column_at(i, of_stacks, column); i++) {
		if (!strcmp(column->field.name, name))
			return true;
	}
	return PyErr_BadArgument();
}

static struct stream_state *new_state(PyObject *columns, bool of_stacks, size_t batch_rows)
{
	const Py_ssize_t count = PyTuple_Size(columns);
	struct stream_state *state =
		calloc(1, sizeof(*state) + count * sizeof(*state->own_columns));

	if (!state)
		return (void *)PyErr_NoMemory();
	state->table = (struct data_table){ .of_stacks = of_stacks,
					    .batch_rows = batch_rows,
					    .count = count,
					    .columns = state->own_columns };
	for (Py_ssize_t i = 0; i < count; i++) {
		if (!take_column(PyTuple_GetItem(columns, i), of_stacks, &state->own_columns[i])) {
			free(state);
			return NULL;
		}
	}
	return state;
}

PyObject *python_stream(PyObject *module __maybe_unused, PyObject *arguments)
{
	PyObject *columns, *begin, *finish, *capsule;
	struct stream_state *state;
	struct arrow_stream *stream;
	unsigned int batch_rows;
	int of_stacks;

	if (!PyArg_ParseTuple(arguments, "O!pIOO", &PyTuple_Type, &columns, &of_stacks, &batch_rows,
			      &begin, &finish))
		return NULL;
	state = new_state(columns, of_stacks, batch_rows);
	if (!state)
		return NULL;
	stream = malloc(sizeof(*stream));
	capsule = stream ? PyCapsule_New(stream, CAPSULE_NAME, free_capsule) : PyErr_NoMemory();
	if (!stream || !capsule) {
		free(stream);
		free(state);
		return NULL;
	}
	state->columns = Py_NewRef(columns);
	state->begin = Py_NewRef(begin);
	state->finish = Py_NewRef(finish);
	*stream = (struct arrow_stream){ get_schema, get_next, get_last_error, release_stream,
					 state };
	return capsule;
}

PyObject *python_columns(PyObject *module __maybe_unused, PyObject *of_stacks)
{
	PyObject *names = PyList_New(0);
	struct table_column column;

	for (size_t i = 0; names && table_column_at(i, of_stacks == Py_True, &column); i++)
		python_append(&names, python_text(column.field.name));
	return names;
}
