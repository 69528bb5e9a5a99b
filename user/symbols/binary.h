/* SPDX-License-Identifier: GPL-2.0 */
/* The resolver's insides, for the files of this folder. */
#ifndef PERFX_SYMBOLS_BINARY_H
#define PERFX_SYMBOLS_BINARY_H

#include "symbols/kallsyms-file.h"
#include "symbols/resolver.h"
#include "symbols/search.h"

#define KCORE "/proc/kcore"

/*
 * What is known of a dso's files. A task on the pool fills it in from copies of the dso's fields;
 * the resolver's thread looks at the results only through binary_loaded().
 */
struct binary {
	struct task load;
	const struct resolver *resolver;
	const char *name;
	enum dso_kind kind;
	struct dso_identity identity;
	bool ready;

	struct provenance provenance;
	struct symbol_table table;
	struct text listing; /* a JIT map */
	struct image *debugdata;
	u64 module_start; /* where a module was in memory */
	struct kernel_symbols *kernel; /* of the kernel's image */
	u64 shift; /* a kernel's addresses less those in its vmlinux */

	struct cfi *cfi;

	struct task open_lines;
	bool lines_started, lines_ready;
	struct image *remote_debug; /* fetched for its lines alone */
	struct lines *lines; /* NULL without debug data */
	struct table positions; /* from an address to its source lines */
};

/* The kernel's image and modules share kallsyms. */
struct kernel_symbols {
	struct binary *image; /* NULL until something needs it */
	/* The maps may change so much with the symbols that no look-up can go ahead of them. */
	bool maps_unsettled;
	bool maps_adjusted;

	/* The rest is the load task's until that is done. */
	char *anchor_name, *release;
	u64 anchor_address;
	struct build_id cache_id; /* the recording's, or else the running kernel's */
	struct kallsyms_ahead ahead;
	struct text text;
	struct kallsyms kallsyms;
	bool expected; /* resolver_expect_kernel() has made its guess */
	bool is_running; /* the recording is taken to be of the running kernel */
	bool is_stand_in; /* kallsyms is a cached copy, whose modules may be of another boot */
	bool is_guess; /* the running kernel's, for a recording with another release */
	bool may_use_kcore, uses_kcore;
	struct text live_text; /* read only if a module needs more than the stand-in */
	struct kallsyms live;
};

struct resolver {
	struct machine *machine;
	struct pool *pool;
	struct symbol_options options;
	struct places places;
	time_t recorded_by; /* when the recording was last written; 0 if that is not known */

	VEC(struct binary *) binaries;
	struct interner files; /* a path and build id; dsos of one file share a binary */
	VEC(struct binary *) by_file;
	struct kernel_symbols kernel;
	struct table announced; /* from a dso to the symbols that KSYMBOL records gave it */
	size_t ksymbols_seen;
	struct interner inlined; /* a symbol and a name */
	VEC(struct symbol *) by_inlined;
	struct table demangled; /* from the address of a name in DWARF */
	struct interner strings;
	struct text scratch;
	struct arena arena;
	bool cannot_unwind; /* it met stack dumps of an architecture that it does not know */
};

/* Gives @dso its binary, if it has none, and starts loading that. @map may be NULL. */
struct binary *binary_start(struct resolver *resolver, struct dso *dso, const struct map *map);
struct binary *binary_finish(struct resolver *resolver, struct dso *dso);
void binary_free(struct resolver *resolver, struct binary *binary);

static inline struct binary *binary_loaded(struct resolver *resolver, struct dso *dso)
{
	return likely(dso->binary && dso->binary->ready) ? dso->binary :
							   binary_finish(resolver, dso);
}

/* Begins to open the debug data of a loaded binary on the pool. */
void source_start(struct resolver *resolver, struct binary *binary);
void source_free(struct resolver *resolver, struct binary *binary);

/* Loads the kernel's symbols into ->kernel.image; the first call sets up for the second, a task. */
void kernel_symbols_prepare(struct resolver *resolver, struct binary *image);
void kernel_symbols_load(struct kernel_symbols *kernel);
/*
 * Waits for the kernel's symbols and fits its maps to them. Returns false if that is already done.
 */
bool kernel_maps_adjust(struct resolver *resolver);
/* Gives a module without a file its symbols from kallsyms. */
void kernel_symbols_for_module(struct resolver *resolver, struct binary *module, const char *name);
void kernel_symbols_notices(const struct resolver *resolver, void (*notice)(const char *line));
void kernel_symbols_free(struct kernel_symbols *kernel);

#endif
