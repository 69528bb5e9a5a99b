/* SPDX-License-Identifier: GPL-2.0 */
/* Compressed ELF files: kernel modules, and the MiniDebugInfo inside stripped binaries. */
#ifndef PERFX_SYMBOLS_UNPACK_H
#define PERFX_SYMBOLS_UNPACK_H

#include "base/text.h"

/* Appends the contents of gzip, xz or zstd data. Fails on anything else, and on damage. */
int unpack(const void *data, size_t size, struct text *into);

#endif
