/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFX_FORMAT_SNIFF_H
#define PERFX_FORMAT_SNIFF_H

#include "base/types.h"

/* Enough of a file to tell what it is. */
#define SNIFF_SIZE 4096

/* For a file that is no recording: what it is and what to do, as words to follow "FILE is ". */
const char *sniff(const u8 *start, size_t size);

/* Whether it is known by its magic, and so is no kernel log either. */
bool sniff_knows(const u8 *start, size_t size);

#endif
