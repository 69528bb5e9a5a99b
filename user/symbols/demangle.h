/* SPDX-License-Identifier: GPL-2.0 */
/* From the linker's names to the programmer's: C++, Rust (legacy and v0), OCaml and Java. */
#ifndef PERFX_SYMBOLS_DEMANGLE_H
#define PERFX_SYMBOLS_DEMANGLE_H

#include "base/types.h"

/* A cheap test: if it fails, demangle() would return NULL. */
bool may_be_mangled(const char *name);
/* Returns an allocated name, or NULL if @name is not mangled. Any thread may call it. */
char *demangle(const char *name);
/* The same for a C++ or Rust name, within bounds on its length, and on time and stack. */
char *demangle_cxx(const char *name);

#endif
