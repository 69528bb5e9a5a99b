/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The few calls of Python's stable ABI that perf's scripts take. They are declared here, so that
 * perfx builds without Python and runs with whichever release is installed.
 */
#ifndef PERFX_VIEWS_HANDLERS_PYTHON_H
#define PERFX_VIEWS_HANDLERS_PYTHON_H

#include <sys/types.h>

#include "base/alloc.h"
#include "base/error.h"

#define PY_METHOD_WITHOUT_ARGUMENTS 4
#define PY_METHOD_OF_ONE_ARGUMENT   8

struct object;

struct python_method {
	const char *name;
	struct object *(*call)(struct object *module, struct object *argument);
	int flags;
	const char *doc;
};

/* How a dict starts where the prelude finds HAS_VERSIONS. Any change raises ->version (PEP 509). */
struct dict_head {
	ssize_t references;
	struct object *type;
	ssize_t size;
	u64 version;
};

static inline const struct dict_head *py_dict_head(const struct object *dict)
{
	return (const void *)dict;
}

extern struct python {
	void (*Py_SetProgramName)(const wchar_t *name);
	void (*Py_InitializeEx)(int takes_signals);
	int (*Py_FinalizeEx)(void);
	void *(*PyEval_SaveThread)(void);
	void (*PyEval_RestoreThread)(void *thread);
	void (*Py_IncRef)(struct object *object);
	void (*Py_DecRef)(struct object *object);

	struct object *(*Py_CompileString)(const char *source, const char *name, int start);
	struct object *(*PyImport_ExecCodeModule)(const char *name, struct object *code);
	struct object *(*PyImport_AddModule)(const char *name);
	struct object *(*PyModule_GetDict)(struct object *module);
	int (*PyModule_AddFunctions)(struct object *module, const struct python_method *methods);
	struct object *(*PyObject_CallObject)(struct object *function, struct object *arguments);
	struct object *(*PyObject_CallMethod)(struct object *object, const char *name,
					      const char *format, ...);
	int (*PyObject_IsTrue)(struct object *object);
	int (*PyCallable_Check)(struct object *object);
	void (*PyErr_Fetch)(struct object **type, struct object **value, struct object **trace);
	void (*PyErr_NormalizeException)(struct object **type, struct object **value,
					 struct object **trace);
	void (*PyErr_Print)(void);

	struct object *(*Py_BuildValue)(const char *format, ...);
	struct object *(*PyBool_FromLong)(long value);
	struct object *(*PyLong_FromLongLong)(long long value);
	struct object *(*PyLong_FromUnsignedLongLong)(unsigned long long value);
	long (*PyLong_AsLong)(struct object *number);
	struct object *(*PyBytes_FromStringAndSize)(const void *bytes, ssize_t size);
	char *(*PyBytes_AsString)(struct object *bytes);
	struct object *(*PyByteArray_FromStringAndSize)(const void *bytes, ssize_t size);
	struct object *(*PyUnicode_DecodeUTF8)(const char *bytes, ssize_t size, const char *errors);
	struct object *(*PyUnicode_InternFromString)(const char *text);
	struct object *(*PyList_New)(ssize_t size);
	int (*PyList_Append)(struct object *list, struct object *item);
	struct object *(*PyTuple_New)(ssize_t size);
	int (*PyTuple_SetItem)(struct object *tuple, ssize_t index, struct object *item);
	struct object *(*PyDict_New)(void);
	struct object *(*PyDict_Copy)(struct object *dict);
	struct object *(*PyDict_GetItem)(struct object *dict, struct object *key);
	struct object *(*PyDict_GetItemString)(struct object *dict, const char *key);
	int (*PyDict_SetItem)(struct object *dict, struct object *key, struct object *value);
	int (*PyDict_DelItem)(struct object *dict, struct object *key);

	struct object *_Py_NoneStruct;
} python;

/* Loads the library, which all else needs. */
int python_load(struct error *err);
/* Starts the interpreter, once in a process, and runs @source as a module. NULL if that raises. */
struct object *python_start(const char *name, const char *source, struct error *err);

/* All below give a reference, and take over that of a @value. They fail only for want of memory. */

static inline struct object *py_made(struct object *object)
{
	if (unlikely(!object))
		out_of_memory();
	return object;
}

#define py_build(...) py_made(python.Py_BuildValue(__VA_ARGS__))

/* For these two, @object may be NULL. */
static inline struct object *py_hold(struct object *object)
{
	python.Py_IncRef(object);
	return object;
}

static inline void py_drop(struct object *object)
{
	python.Py_DecRef(object);
}

static inline struct object *py_none(void)
{
	return py_hold(python._Py_NoneStruct);
}

static inline struct object *py_bool(bool value)
{
	return python.PyBool_FromLong(value);
}

static inline struct object *py_u64(u64 value)
{
	return py_made(python.PyLong_FromUnsignedLongLong(value));
}

static inline struct object *py_s64(s64 value)
{
	return py_made(python.PyLong_FromLongLong(value));
}

static inline struct object *py_bytes(const void *bytes, size_t size)
{
	return py_made(python.PyBytes_FromStringAndSize(bytes, (ssize_t)size));
}

/* A byte that is no UTF-8 becomes "\xff", so that it can be printed. */
static inline struct object *py_text(const char *bytes, size_t size)
{
	return py_made(python.PyUnicode_DecodeUTF8(bytes, (ssize_t)size, "backslashreplace"));
}

static inline struct object *py_list(void)
{
	return py_made(python.PyList_New(0));
}

static inline struct object *py_dict(void)
{
	return py_made(python.PyDict_New());
}

static inline struct object *py_copy(struct object *dict)
{
	return py_made(python.PyDict_Copy(dict));
}

static inline void py_append(struct object *list, struct object *value)
{
	if (unlikely(python.PyList_Append(list, value)))
		out_of_memory();
	py_drop(value);
}

static inline void py_set(struct object *dict, struct object *key, struct object *value)
{
	if (unlikely(python.PyDict_SetItem(dict, key, value)))
		out_of_memory();
	py_drop(value);
}

/* A literal as a key. It is made at the first use of each place, and is only lent. */
#define KEY(literal)                                                                   \
	({                                                                             \
		static struct object *key_;                                            \
		key_ = key_ ?: py_made(python.PyUnicode_InternFromString("" literal)); \
	})

#endif
