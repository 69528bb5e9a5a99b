/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's symbols, from a vmlinux or from kallsyms. */
#ifndef PERFX_SYMBOLS_KERNEL_KERNEL_H
#define PERFX_SYMBOLS_KERNEL_KERNEL_H

#include "symbols/symbols.h"

#define KCORE "/proc/kcore"

struct binary;

/* Where the symbols put the kernel's image, which is more than its recorded map covers. */
struct kernel_extent {
	const struct image *vmlinux; /* if it is set, its sections say so */
	u64 shift; /* to add to their addresses */
	u64 start, end; /* otherwise: of the kernel's own symbols; equal if there are none */
	/* The recorded boot is still running and its memory can be read; then, of all symbols. */
	bool is_live;
	u64 live_start, live_end;
};

/* Says which dso is the image. With @prefetch, the pool starts on its symbols. */
void kernel_symbols_use(struct symbols *symbols, const struct dso *image, bool prefetch);
/* Whether the extent can only be the recorded map and more. It does not wait for the symbols. */
bool kernel_extent_is_plain(struct symbols *symbols, const struct dso *image);
struct kernel_extent kernel_extent(struct symbols *symbols, const struct dso *image);
/* Whether the image has symbols that are known to be, or were given as, the recorded kernel's. */
bool kernel_symbols_are_sure(struct symbols *symbols, const struct dso *image);
/* Calls @visit for each BPF program and trampoline in the recorded boot's kallsyms. */
void kernel_generated_code(struct symbols *symbols, const struct dso *image,
			   void (*visit)(u64 start, u64 end, const char *name, void *context),
			   void *context);
/* The same for each function of a module. */
void kernel_module_code(struct symbols *symbols, const struct dso *image,
			void (*visit)(u64 start, u64 end, const char *owner, void *context),
			void *context);

/* For binary.c and symbols.c. */
struct kernel_symbols *kernel_symbols_new(struct binary *image);
void kernel_symbols_load(struct kernel_symbols *kernel);
/* Gives a module without a file its symbols from kallsyms. */
void kernel_symbols_for_module(struct binary *module);
/* What the user should hear, allocated; or NULL. */
char *kernel_symbols_notice(const struct kernel_symbols *kernel);
void kernel_symbols_free(struct kernel_symbols *kernel);

#endif
