/* SPDX-License-Identifier: GPL-2.0 */
/* jit-PID.dump: the log in which a runtime notes each function that it generates or moves. */
#ifndef PERFX_SYMBOLS_JIT_JITDUMP_H
#define PERFX_SYMBOLS_JIT_JITDUMP_H

#include "base/cursor.h"
#include "base/vec.h"

/* One function. Offsets count from the start of the dump's ->bytes. */
struct jit_code {
	u64 offset, size; /* of its instructions */
	u64 address; /* at which it was loaded */
	const char *name;
	struct cursor lines, unwinding; /* the bodies of those records; empty without one */
};

struct jit_event {
	u64 time;
	u64 address, size;
	bool is_move;
	u64 from; /* the offset of what is loaded, or the address of what is moved */
};

struct jitdump_header {
	u16 machine; /* EM_*; 0 until a header is read */
	bool swapped;
	bool counts_cycles; /* its times are not in ns */
	u8 line_shift; /* how far the addresses of its lines are beyond the code that they mean */
};

/* A jitdump, or what one has grown by. Any thread may use it once it is parsed. */
struct jitdump {
	struct jitdump_header header;
	const u8 *bytes;
	VEC(struct jit_code) codes; /* by offset */
	VEC(struct jit_event) events; /* in the file's order */
	size_t used; /* bytes up to the end of the last event, or of the header */
	bool is_cut, is_corrupt;
};

/*
 * Fills in a @dump that is zero but for the ->header of the part before, if there was one. @bytes
 * must last as long. What precedes a fault is kept, and so is what follows where it can be found.
 */
void jitdump_parse(struct jitdump *dump, const void *bytes, size_t size);
void jitdump_free(struct jitdump *dump);

const struct jit_code *jitdump_code_at(const struct jitdump *dump, u64 offset);
/* Returns the source file, or NULL. */
const char *jitdump_line_at(const struct jitdump *dump, u64 offset, u32 *line);

/* The .eh_frame of a function, which counts on lying at ->offset. */
struct jit_frames {
	const void *data;
	u64 size, offset;
};

/* Its ->size is 0 if there is none. */
struct jit_frames jitdump_frames_at(const struct jitdump *dump, u64 offset);

#endif
