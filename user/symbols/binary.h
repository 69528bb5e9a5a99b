/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The insides of struct symbols, for the files of this folder and those below it.
 *
 * Each part of a binary is read by a task that runs once, on the pool or on whichever thread needs
 * it first. What it leaves is constant, apart from memos. A task waits only
 * for parts that it is made from, so none waits for itself.
 */
#ifndef PERFX_SYMBOLS_BINARY_H
#define PERFX_SYMBOLS_BINARY_H

#include <pthread.h>
#include <stdatomic.h>

#include "base/memo.h"
#include "format/origin.h"
#include "symbols/go/pclntab.h"
#include "symbols/search.h"
#include "symbols/symbols.h"
#include "symbols/table.h"
#include "symbols/trust.h"

/* What is known of a dso's files. */
struct binary {
	struct symbols *symbols;
	const struct dso *dso;
	size_t place; /* in ->symbols->binaries */
	enum trust trust;
	atomic_bool used; /* loaded, and something has looked at it */

	atomic_bool gave_contested_name, gave_unchecked_code;

	struct task load;
	struct provenance provenance;
	struct symbol_table table;
	struct text listing; /* a perf map */
	/* That map as it is now, for what the recording's copy of it lacks. */
	struct symbol_table later_table;
	struct text later_listing;
	struct go_table go; /* of a Go program without a symbol table */
	struct image *debugdata;
	struct kernel_symbols *kernel; /* of the kernel's image */
	u64 shift; /* a kernel's addresses less those in its vmlinux */

	struct task open_lines;
	atomic_bool lines_open;
	struct image *separate_debug; /* found for its lines alone */
	struct debug_gap gap; /* why there is none */
	struct lines *lines; /* NULL without debug data */

	struct memo source_lines, inlined_lines; /* by offset */
	struct memo
		demangled; /* from the address of a name in DWARF; it holds symbols' names too */

	struct task open_frames;
	struct cfi *_Atomic cfi;
};

struct symbols {
	const struct recording *rec;
	struct pool *pool;
	struct symbol_options options;
	struct places places;
	bool is_original; /* see recording_is_original() */
	struct task find_sample_times; /* only if the header lacks them, and a file needs them */
	struct sample_times sample_times, found_sample_times;
	const struct dso *_Atomic kernel; /* the image, whose kallsyms also serves modules */
	atomic_uint expected; /* enum binary_parts */
	atomic_int shortage;
	atomic_uint fetched_tables; /* unwind tables that are read by entry */
	atomic_bool cannot_unwind; /* it met stack dumps of an architecture that it does not know */

	/* For the stream's thread alone. */
	VEC(struct dump_file *) dumps;
	struct table dumps_by_pid;
	unsigned int guesses;

	pthread_mutex_t lock; /* guards the rest */
	VEC(struct binary *) binaries;
	struct interner files; /* see shared_binary(); dsos of one file share a binary */
	VEC(struct binary *) by_file;
};

/* Finds or adds the binary of @dso, and reads nothing. */
struct binary *binary_of(struct symbols *symbols, const struct dso *dso);
struct binary *binary_load(struct symbols *symbols, const struct dso *dso);
void binary_free(struct binary *binary);

static inline struct binary *binary_loaded(struct symbols *symbols, const struct dso *dso)
{
	struct binary *binary = __atomic_load_n(&dso->binary, __ATOMIC_ACQUIRE);

	if (likely(binary && atomic_load_explicit(&binary->used, memory_order_acquire)))
		return binary;
	return binary_load(symbols, dso);
}

/* Ends any step that may have opened files: passes on this thread's shortage_take(). */
void binary_note_shortage(struct binary *binary);

/* Begins to open the debug data of a loaded binary on the pool. */
void source_start(struct binary *binary);
/* The innermost function at @offset, which lies in @symbol if that is not NULL; or NULL. */
const struct source_line *source_at(struct binary *binary, u64 offset, const struct symbol *symbol,
				    bool inlines);
/* From an offset to the address that the linker and DWARF know. */
u64 source_link_address(const struct binary *binary, u64 offset);
/* The first gap that has cost lines so far, or NULL. */
const struct debug_gap *source_gap_met(struct binary *binary);
void source_free(struct binary *binary);

#endif
