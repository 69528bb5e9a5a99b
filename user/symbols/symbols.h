/* SPDX-License-Identifier: GPL-2.0 */
/*
 * From locations to functions and source lines. Any thread may ask, and no answer depends on what
 * was asked before. Every string is as the files have it: views do the escaping.
 */
#ifndef PERFX_SYMBOLS_SYMBOLS_H
#define PERFX_SYMBOLS_SYMBOLS_H

#include "base/notices.h"
#include "base/pool.h"
#include "symbols/location.h"
#include "symbols/symbol.h"

struct image;
struct provenance;
struct symbols;

/* Any of these makes the samples of guests count. */
struct guest_options {
	const char *mount; /* a folder with each guest's files, under the pid that runs it */
	const char *kallsyms, *vmlinux, *modules; /* of the guests that have no folder there */
	bool code; /* a guest runs code that its host process has at the same address */
};

static inline bool guests_are_wanted(const struct guest_options *options)
{
	return options->mount || options->kallsyms || options->vmlinux || options->modules ||
	       options->code;
}

struct symbol_options {
	struct guest_options guest;
	const char *symfs, *kallsyms, *vmlinux;
	const char *cache; /* by build id; NULL for ~/.debug */
	bool no_demangle, demangle_kernel, ignore_vmlinux, full_source_path;
};

#define SOURCE_CHECKSUM_SIZE 16

/* Where one function is, in its source. It lasts as long as the symbols. */
struct source_line {
	const char *file; /* may be NULL */
	const char *folder; /* what a relative ->file is relative to; may be NULL */
	const u8 *checksum; /* the file's MD5, where the compiler has noted that; or NULL */
	u32 line; /* 0 if it is not known */
	/* These three are NULL unless the function is inlined. */
	const char *function, *linkage_name;
	const struct source_line *caller;
};

/* One function that was running at a location. */
struct frame {
	struct location at;
	const struct symbol
		*symbol; /* around the code, so not an inlined function's own; or NULL */
	const char *name; /* NULL without a symbol */
	const struct source_line
		*source; /* NULL unless it was asked for, and there is debug data */
	bool inlined; /* into another function: a copy of one inside itself counts as itself */
	bool has_outer;
};

enum describing {
	DESCRIBE_LINE = 1 << 0,
	DESCRIBE_INLINES = 1 << 1, /* with their lines */
};

/* Fails if a file that the options name cannot be read. @rec and @pool must outlast the result. */
struct symbols *symbols_new(const struct recording *rec, struct pool *pool,
			    const struct symbol_options *options, struct error *err);
void symbols_free(struct symbols *symbols);

/* The innermost frame at a location. It waits for the binary's files, if they are not read yet. */
struct frame describe(struct symbols *symbols, const struct location *at, unsigned int wanted);

/* Turns a frame into the one that it is inlined into. Returns false if there is none. */
bool frame_step_out(struct frame *frame);

static inline u64 frame_symbol_offset(const struct frame *frame)
{
	return frame->at.offset - frame->symbol->start;
}

/* Narrows @span to offsets around the location that have its symbol. Returns whether it has one. */
bool symbol_span(struct symbols *symbols, const struct location *at, struct span *span);
/* Whether a look-up in @dso need not wait for another thread. It may read the files itself. */
bool symbols_at_hand(struct symbols *symbols, const struct dso *dso);

void symbols_start_reading(struct symbols *symbols, const struct dso *dso);

/* A hint that @dso, which may be NULL, will be described: the pool reads its files meanwhile. */
static inline void symbols_prefetch(struct symbols *symbols, const struct dso *dso)
{
	if (dso && unlikely(!__atomic_load_n(&dso->binary, __ATOMIC_RELAXED)))
		symbols_start_reading(symbols, dso);
}

enum binary_parts {
	PART_SYMBOLS = 1 << 0,
	PART_FRAMES = 1 << 1, /* for unwinding */
	PART_LINES = 1 << 2,
};

/* What will be needed of most binaries that are met, so that it can be read side by side. */
void symbols_expect(struct symbols *symbols, unsigned int parts);
/* As symbols_prefetch(), for a binary that may not be needed after all. For the stream's thread. */
void symbols_guess(struct symbols *symbols, const struct dso *dso);

/* Frees what is known of a perf map. No other thread may be looking anything up. */
void symbols_forget(struct symbols *symbols, const struct dso *dso);

/* The files that a binary's symbols came from, or why there are none. */
const struct provenance *symbols_provenance(struct symbols *symbols, const struct dso *dso);
/* The letter by which "perf report -v" says so. */
char frame_origin(const struct frame *frame);
/* What "perf report -D" calls a binary. For the kernel, that depends on its symbols' origin. */
const char *symbols_long_name(struct symbols *symbols, const struct dso *dso);

/* The files that a binary's source lines come from. Either may be NULL. */
struct debug_files {
	const struct image *own, *shared;
	/* Those of split DWARF that have been needed so far. */
	const struct split_use {
		char *path;
		char *built_as; /* NULL for a package */
	} * split;
	size_t split_count;
};

struct debug_files symbols_debug_files(struct symbols *symbols, const struct dso *dso);

/* Debug data that a binary should have, but that cannot be used. */
struct debug_gap {
	enum {
		GAP_NONE,
		GAP_DAMAGED, /* ->path is cut, corrupt or beyond a limit */
		GAP_SPLIT_MISSING, /* no .dwo or .dwp file has the unit that was in ->path */
		GAP_SHARED_MISSING, /* dwz moved a part to ->path, which is absent or another build's */
	} kind;
	char *path;
};

/* Why lines or inlined frames are missing at a location; NULL if none are known to be. */
const struct debug_gap *symbols_debug_gap(struct symbols *symbols, const struct location *at);
/* Appends the cause in words. */
void text_debug_gap(struct text *out, const struct debug_gap *gap);

#define BAD_SYMFS "is not a folder; --symfs takes one, so unpack an archive first"
bool symbols_symfs_is_bad(const struct symbols *symbols);

/* The errno of a limit of this machine that has kept a file from being read, or 0. */
int symbols_shortage(struct symbols *symbols);
/* Adds what the user should hear, such as that kallsyms was all zeros. */
void symbols_notices(struct symbols *symbols, struct notices *notices);

#endif
