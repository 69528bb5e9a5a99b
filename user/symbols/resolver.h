/* SPDX-License-Identifier: GPL-2.0 */
/*
 * From addresses to binaries, symbols, source lines and stacks. Locating an address is cheap and
 * does not wait for symbols, which load on the pool meanwhile; naming it waits. Call from one
 * thread at a time.
 */
#ifndef PERFX_SYMBOLS_RESOLVER_H
#define PERFX_SYMBOLS_RESOLVER_H

#include "base/pool.h"
#include "machine/machine.h"
#include "symbols/symbol.h"

struct image;
struct provenance;
struct resolver;

struct symbol_options {
	const char *symfs, *kallsyms, *vmlinux;
	bool no_demangle, demangle_kernel, ignore_vmlinux, full_source_path;
};

struct location {
	/* lasts until the next call or record; NULL if the address is in none */
	const struct map *map;
	struct dso *dso; /* the map's */
	u64 addr; /* in the binary; without a map, the address itself */
	char level; /* '.' user, 'k' kernel, 'H' anything else */
};

/* One return address. */
struct link {
	u64 ip;
	u8 cpumode;
	bool unwound; /* from a stack dump; perf shows inlined frames for these alone */
};

/* Why a chain has no further links. */
enum chain_end {
	CHAIN_AS_RECORDED, /* it was not unwound here */
	CHAIN_COMPLETE, /* at the thread's first function */
	CHAIN_DEPTH_LIMIT,
	CHAIN_DUMP_TOO_SMALL,
	CHAIN_NO_UNWIND_DATA, /* for its last link */
};

struct chain {
	struct link *v;
	size_t n, cap;
	enum chain_end end;
};

struct inline_frame {
	struct symbol *symbol; /* one object for each distinct function, so compare addresses */
	const char *srcline; /* "file.c:12", or NULL */
};

enum srcline_flags {
	SRCLINE_ELSE_SYMBOL = 1, /* without line data, "name+12" */
	SRCLINE_ELSE_ADDRESS = 2, /* without that, "dso[1f40]"; alone, "+12" in a symbol */
	SRCLINE_FULL_PATH = 4, /* whatever the options say */
};

/* "??:0". Code without lines in a binary that has them gets the same text, at another address. */
extern const char *const no_srcline;

/* Either may be NULL. */
struct debug_files {
	const struct image *own, *shared;
};

struct resolver *resolver_new(struct machine *machine, struct pool *pool,
			      const struct symbol_options *options, struct error *err);
void resolver_free(struct resolver *resolver);
/* Once the kernel is mapped, starts reading its symbols if samples are likely to need them. */
void resolver_expect_kernel(struct resolver *resolver);

/*
 * As resolver_locate(), but changes nothing. If it returns true, the location can be named on
 * another thread while this one goes on calling it. Otherwise call resolver_locate().
 */
bool resolver_try_locate(const struct resolver *resolver, const struct thread *thread, u8 cpumode,
			 u64 ip, struct location *location);
/*
 * Finds the map of @ip. The first hit in a binary starts loading its symbols. The answer holds for
 * as long as the version of the thread's space (or the kernel's, for a kernel @cpumode) stays the
 * same.
 */
void resolver_locate(struct resolver *resolver, const struct thread *thread, u8 cpumode, u64 ip,
		     struct location *location);
/* For branch targets, which have no mode: tries user space, then the kernel. */
void resolver_locate_any(struct resolver *resolver, const struct thread *thread, u64 ip,
			 struct location *location);
/* NULL if there is none, or if @dso is NULL. */
struct symbol *resolver_symbol(struct resolver *resolver, struct dso *dso, u64 addr);
/* The same, with a range around @addr in which the answer holds until the next KSYMBOL record. */
struct symbol *resolver_symbol_span(struct resolver *resolver, struct dso *dso, u64 addr,
				    struct span *span);
/*
 * Narrows @span to addresses around @addr that all have one function (true), or of which that is
 * not known (false). It does not wait for symbols that another thread is loading: @span is then
 * @addr alone. Unlike the rest, this may be called on any thread, for a @dso from a location.
 */
bool resolver_function_span(const struct resolver *resolver, const struct dso *dso, u64 addr,
			    struct span *span);
/* The name of a binary or symbol, escaped if the machine says so. */
const char *resolver_shown(struct resolver *resolver, const char *name);
/* Demangles on first use. */
const char *symbol_name(struct resolver *resolver, struct symbol *symbol);

/*
 * The sample's stack, innermost first: its callchain, LBR call stack or unwound stack dump. Of a
 * chain with more than @max_stack links it keeps the innermost, or with @keep_outer the outermost.
 */
void resolver_chain(struct resolver *resolver, const struct thread *thread,
		    const struct record *sample, u32 max_stack, bool keep_outer,
		    struct chain *chain);
/*
 * The functions at @addr in @symbol, innermost first and ending with the real one; 0 without debug
 * data.
 */
size_t resolver_inlines(struct resolver *resolver, struct dso *dso, u64 addr, struct symbol *symbol,
			const struct inline_frame **frames);
/* "file.c:12", or what @flags ask for, or no_srcline. The text lasts as long as the resolver. */
const char *resolver_srcline(struct resolver *resolver, struct dso *dso, u64 addr,
			     struct symbol *symbol, unsigned int flags);
/* The one letter by which "perf report -v" says where a binary's symbols came from. */
char resolver_origin(struct resolver *resolver, struct dso *dso);
/*
 * What "perf report -D" calls a binary: for the kernel, that depends on where its symbols came
 * from.
 */
const char *resolver_long_name(struct resolver *resolver, struct dso *dso);
/* The files that a binary's symbols came from, or why there are none. */
const struct provenance *resolver_provenance(struct resolver *resolver, struct dso *dso);
/* The files that its source lines come from. */
struct debug_files resolver_debug_files(struct resolver *resolver, struct dso *dso);
/* Whether the unwind data shows that the function has a stack frame here, but no frame pointer. */
bool resolver_omits_frame_pointer(struct resolver *resolver, struct dso *dso, u64 addr);
#define BAD_SYMFS "is not a folder; --symfs takes one, so unpack an archive first"
bool resolver_symfs_is_bad(const struct resolver *resolver);
/* Calls @notice with each line that the user should hear, such as that kallsyms was all zeros. */
void resolver_notices(struct resolver *resolver, void (*notice)(const char *line));

#endif
