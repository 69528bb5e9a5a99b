/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The instructions that ran, as bytes, and what the addresses in them stand for. They come from the
 * files that the symbols vouch for, from a jitdump, or from the running kernel.
 */
#ifndef PERFX_SYMBOLS_CODE_H
#define PERFX_SYMBOLS_CODE_H

#include "base/error.h"
#include "symbols/symbols.h"

#define CODE_MAX      (16 << 20)
#define CODE_MAX_TEXT "16 MiB"

/* Zero it before its first use, and free ->bytes after its last. */
struct code {
	struct text bytes;
	struct location start;
	u64 address; /* of that: the linker's, or the one in memory where there is no file */
	u16 machine; /* EM_* */
	enum {
		CODE_OF_PROGRAM,
		CODE_OF_VMLINUX, /* the kernel patches these two as it loads and runs them */
		CODE_OF_MODULE,
		CODE_OF_KCORE,
		CODE_OF_JITDUMP,
	} origin;
	bool is_unchecked; /* see struct provenance; symbols_notices() tells of it */
	const struct image *image; /* NULL for the last two */
};

/* What an instruction refers to. */
struct code_target {
	struct frame frame; /* without a symbol unless it is in the same binary, or the kernel */
	const char *name; /* or NULL; it lasts as long as the reader */
	s64 beyond; /* the start of that */
};

/* For a function that perfx.ko has named: the same place in its binary, if that has it too. */
struct location code_home(struct symbols *symbols, const struct location *at);

/* For one thread. */
struct code_reader;

struct code_reader *code_reader_new(struct symbols *symbols);
void code_reader_free(struct code_reader *reader);
/* Reads up to @size bytes at @at. A failure names the remedy, and holds for the whole binary. */
int code_read(struct code_reader *reader, const struct location *at, size_t size, struct code *code,
	      struct error *err);

/* @address is in the terms of the code's own. */
struct code_target code_target(struct code_reader *reader, const struct code *code, u64 address);
/* The same for a pointer at @address, if only the loader writes that. */
bool code_pointee(struct code_reader *reader, const struct code *code, u64 address,
		  struct code_target *target);
/* The same for what the loader puts into the instruction that starts @from bytes into the code. */
bool code_relocated(struct code_reader *reader, const struct code *code, size_t from, size_t size,
		    struct code_target *target);

/* When the binary had been built at the latest, in ns since the epoch; UINT64_MAX if none knows. */
u64 code_built_by(struct symbols *symbols, const struct dso *dso);

#endif
