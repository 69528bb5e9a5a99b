/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFX_ANNOTATE_X86_LENGTH_H
#define PERFX_ANNOTATE_X86_LENGTH_H

#include "base/types.h"

/*
 * The length of an instruction in one of the regular encodings to which new ones are added, so that
 * decoding keeps in step after one that capstone does not know. 0 for any other.
 */
u8 x86_regular_length(const u8 *code, size_t size, bool is_64_bit);

#endif
