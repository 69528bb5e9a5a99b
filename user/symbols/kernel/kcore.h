/* SPDX-License-Identifier: GPL-2.0 */
/* The running kernel's memory, for a recording of this very boot. */
#ifndef PERFX_SYMBOLS_KERNEL_KCORE_H
#define PERFX_SYMBOLS_KERNEL_KCORE_H

#include "symbols/elf/image.h"
#include "symbols/symbols.h"

/* NULL if that boot has ended, or its memory cannot be read. The caller closes it. */
struct image *kcore_open(struct symbols *symbols);
/* Whether the function of @frame, which has a symbol, is still where it was. */
bool kcore_has(struct symbols *symbols, const struct frame *frame);
bool kcore_read(const struct image *kcore, u64 address, void *to, size_t size);

#endif
