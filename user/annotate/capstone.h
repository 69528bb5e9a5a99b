/* SPDX-License-Identifier: GPL-2.0 */
/* The one user of that library, for decoder.c. */
#ifndef PERFX_ANNOTATE_CAPSTONE_H
#define PERFX_ANNOTATE_CAPSTONE_H

#include "annotate/decoder.h"

struct capstone;

struct capstone *capstone_load(bool intel_syntax, struct error *err);
void capstone_free(struct capstone *capstone);
bool capstone_knows(u16 machine);
/*
 * Fills in an instruction that has its address and bytes, of which there are @size, but for its
 * ->target. Returns false if it is none that the library knows.
 */
bool capstone_decode(struct capstone *capstone, u16 machine, size_t size, struct instruction *to,
		     struct arena *arena);

#endif
