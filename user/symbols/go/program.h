/* SPDX-License-Identifier: GPL-2.0 */
/* The functions of a Go program that has no symbol table. */
#ifndef PERFX_SYMBOLS_GO_PROGRAM_H
#define PERFX_SYMBOLS_GO_PROGRAM_H

#include "symbols/elf/image.h"
#include "symbols/go/pclntab.h"
#include "symbols/table.h"

bool image_is_go(const struct image *code);
/*
 * Fills in @go, and adds its functions to @table at their file offsets. @code is not detached yet,
 * and outlasts both. Fails if the table is absent, damaged or of an unknown layout.
 */
bool go_read_program(struct go_table *go, struct symbol_table *table, const struct image *code);

#endif
