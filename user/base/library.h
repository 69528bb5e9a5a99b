/* SPDX-License-Identifier: GPL-2.0 */
/* Shared libraries that only some commands need, so that the others start without them. */
#ifndef PERFX_BASE_LIBRARY_H
#define PERFX_BASE_LIBRARY_H

#include "base/error.h"

struct import {
	const char *name;
	void *to; /* the address of a pointer to a function */
};

/* For a member of @table that is named after its function. */
#define IMPORT(table, function)               \
	{                                     \
#function, &(table)->function \
	}

/* The library stays loaded. */
int library_load(const char *name, const struct import *imports, size_t count, struct error *err);

#endif
