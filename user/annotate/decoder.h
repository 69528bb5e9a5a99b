/* SPDX-License-Identifier: GPL-2.0 */
/* Machine instructions, by capstone. That is loaded when first needed. Use from one thread. */
#ifndef PERFX_ANNOTATE_DECODER_H
#define PERFX_ANNOTATE_DECODER_H

#include "base/alloc.h"
#include "symbols/code.h"

#define INSTRUCTION_MAX 16

enum flow {
	FLOW_ON,
	FLOW_JUMP,
	FLOW_CALL,
	FLOW_RETURN,
};

struct instruction {
	u64 address;
	const u8 *bytes; /* in the code */
	u8 size;
	bool is_known; /* otherwise the words only spell the bytes */
	bool is_measured; /* otherwise it is one byte of some longer instruction, or of none */
	enum flow flow;
	const char *mnemonic, *operands; /* a direct target is not among those */
	enum {
		AIM_NONE,
		AIM_DIRECT, /* it goes there */
		AIM_OPERAND, /* it uses that address, or goes where that points to */
	} aim;
	u64 target_address; /* 0 if only the loader knows it */
	struct code_target target;
};

struct decoder;

/* Fails if the library is not installed. */
struct decoder *decoder_new(struct symbols *symbols, bool intel_syntax, struct error *err);
void decoder_free(struct decoder *decoder);
/* As code_read(), and fails for the code of a machine that it cannot decode. */
int decoder_read(struct decoder *decoder, const struct location *at, size_t size, struct code *code,
		 struct error *err);
/* The one that starts @from bytes into @code. Its words are put in @arena. */
struct instruction decoder_decode(struct decoder *decoder, const struct code *code, size_t from,
				  struct arena *arena);
/* The same for @size bytes that are none, fewer than INSTRUCTION_MAX. */
struct instruction decoder_spell(struct decoder *decoder, const struct code *code, size_t from,
				 u8 size, struct arena *arena);

/* As objdump: "call   401030 <puts@plt>". @width is the mnemonic's. */
void text_assembly(struct text *out, const struct instruction *instruction, int width);
/* "name+0x1f"; it must have a name. */
void text_target(struct text *out, const struct code_target *target);

struct sampled_instruction {
	u8 size; /* 0 if the code cannot be read or measured */
	u8 bytes[INSTRUCTION_MAX];
	const char *assembly; /* NULL if it cannot be read */
};

/* The one at @at. It lasts until the next call. */
const struct sampled_instruction *decoder_fetch(struct decoder *decoder, const struct location *at);

#endif
