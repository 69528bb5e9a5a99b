// SPDX-License-Identifier: GPL-2.0
#include "views/handlers/python.h"

#include <dlfcn.h>
#include <signal.h>

#include "base/file.h"
#include "base/library.h"

#define SYSTEM_PYTHON "/usr/bin/python3"
#define FILE_INPUT    257

struct python python;

#define TAKE(function) IMPORT(&python, function)

static const struct import imports[] = {
	TAKE(Py_SetProgramName),
	TAKE(Py_InitializeEx),
	TAKE(Py_FinalizeEx),
	TAKE(PyEval_SaveThread),
	TAKE(PyEval_RestoreThread),
	TAKE(Py_IncRef),
	TAKE(Py_DecRef),
	TAKE(Py_CompileString),
	TAKE(PyImport_ExecCodeModule),
	TAKE(PyImport_AddModule),
	TAKE(PyModule_GetDict),
	TAKE(PyModule_AddFunctions),
	TAKE(PyObject_CallObject),
	TAKE(PyObject_CallMethod),
	TAKE(PyObject_IsTrue),
	TAKE(PyCallable_Check),
	TAKE(PyErr_Fetch),
	TAKE(PyErr_NormalizeException),
	TAKE(PyErr_Print),
	TAKE(Py_BuildValue),
	TAKE(PyBool_FromLong),
	TAKE(PyLong_FromLongLong),
	TAKE(PyLong_FromUnsignedLongLong),
	TAKE(PyLong_AsLong),
	TAKE(PyBytes_FromStringAndSize),
	TAKE(PyBytes_AsString),
	TAKE(PyByteArray_FromStringAndSize),
	TAKE(PyUnicode_DecodeUTF8),
	TAKE(PyUnicode_InternFromString),
	TAKE(PyList_New),
	TAKE(PyList_Append),
	TAKE(PyTuple_New),
	TAKE(PyTuple_SetItem),
	TAKE(PyDict_New),
	TAKE(PyDict_Copy),
	TAKE(PyDict_GetItem),
	TAKE(PyDict_GetItemString),
	TAKE(PyDict_SetItem),
	TAKE(PyDict_DelItem),
	TAKE(_Py_NoneStruct),
};

static const char *chosen_library(void)
{
	const char *chosen = getenv("PERFX_LIBPYTHON");

	return chosen && *chosen ? chosen : NULL;
}

/* That of the system's Python, since the modules that scripts import are installed for that. */
static char *library_name(void)
{
	char *program, *name;

	if (chosen_library())
		return xstrdup(chosen_library());
	program = real_path(SYSTEM_PYTHON);
	name = xasprintf("lib%s.so.1.0", basename(program ?: SYSTEM_PYTHON));
	free(program);
	return name;
}

int python_load(struct error *err)
{
	char *name = library_name();
	struct error cause = {};

	/* Its extension modules look for its symbols in the program. */
	if (!dlopen(name, RTLD_LAZY | RTLD_GLOBAL))
		error_set(&cause, "%s", dlerror());
	else
		library_load(name, imports, ARRAY_SIZE(imports), &cause);
	free(name);
	if (error_is_set(&cause))
		return fail(
			err,
			"scripts need Python's shared library: %s; install it (on Debian, python3 and libpython3-dev), or name it in PERFX_LIBPYTHON",
			cause.text);
	return 0;
}

struct object *python_start(const char *name, const char *source, struct error *err)
{
	struct object *code, *module;
	struct sigaction own;

	/* Or it would take its modules from whichever Python is first on PATH. */
	if (!chosen_library())
		python.Py_SetProgramName(L"" SYSTEM_PYTHON);
	sigaction(SIGINT, NULL, &own);
	python.Py_InitializeEx(false);
	code = python.Py_CompileString(source, "<perfx>", FILE_INPUT);
	module = code ? python.PyImport_ExecCodeModule(name, code) : NULL;
	sigaction(SIGINT, &own, NULL);
	py_drop(code);
	if (!module) {
		python.PyErr_Print();
		error_set(err, "this Python cannot run scripts");
	}
	return module;
}
