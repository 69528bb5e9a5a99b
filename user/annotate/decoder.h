/* SPDX-License-Identifier: GPL-2.0 */
/* Machine instructions, by capstone. That is loaded when first needed. Use from one thread. */
#ifndef PERFX_ANNOTATE_DECODER_H
#define PERFX_ANNOTATE_DECODER_H

#include "base/error.h"
#include "symbols/symbols.h"

#define INSTRUCTION_MAX 16

struct instruction {
	u8 size; /* 0 if the code cannot be read or decoded */
	u8 bytes[INSTRUCTION_MAX];
};

struct decoder;

/* Fails if the library is not installed. */
struct decoder *decoder_new(struct symbols *symbols, struct error *err);
void decoder_free(struct decoder *decoder);
/* The one at @at, as the binary's file has it. It lasts until the next call. */
const struct instruction *decoder_fetch(struct decoder *decoder, const struct location *at);

#endif
