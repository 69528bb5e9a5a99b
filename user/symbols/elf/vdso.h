/* SPDX-License-Identifier: GPL-2.0 */
/* The code that the running kernel maps into every process. */
#ifndef PERFX_SYMBOLS_ELF_VDSO_H
#define PERFX_SYMBOLS_ELF_VDSO_H

#include "symbols/elf/image.h"

/* @name is VDSO_NAME or VDSO32_NAME. NULL for any other, or if this kernel has no such vdso. */
struct image *image_of_running_vdso(const char *name);

/* The second is only had by a program that passes this function to the next. It forks. */
struct image *image_of_vdso32(void);
void vdso_read_32_with(struct image *(*read)(void));

#endif
