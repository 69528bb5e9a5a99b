/* SPDX-License-Identifier: GPL-2.0 */
/* The patterns of filters, turned into the tables that uapi/perfx.h describes. */
#ifndef PERFX_TRACE_GLOB_H
#define PERFX_TRACE_GLOB_H

#include "base/types.h"

/*
 * Returns the number of items in @pattern, which has *, ?, [a-z], [!a-z] and backslashes. Unless
 * @rows is NULL, it also sets their bits in those zeroed rows of @words words.
 */
u32 glob_compile(const char *pattern, u64 *rows, u32 words);

#endif
