/* SPDX-License-Identifier: GPL-2.0 */
/* What a file without a build id goes by. Recordings hold these ids, so the sum must not change. */
#ifndef PERFX_SYMBOLS_ELF_CONTENTS_H
#define PERFX_SYMBOLS_ELF_CONTENTS_H

#include "symbols/elf/image.h"

/* @checksum is a debuglink's. */
bool image_has_checksum(const struct image *image, u32 checksum);
/* Its size is 0 if the file cannot be read. */
struct build_id image_contents_id(const struct image *image);

#endif
