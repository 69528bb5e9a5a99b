/* SPDX-License-Identifier: GPL-2.0 */
/* What the fuzz targets share. */
#ifndef PERFX_FUZZ_DRIVE_H
#define PERFX_FUZZ_DRIVE_H

#include "base/text.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

/* The main() of perfx-read, which the build renames. */
int perfx_read_main(int argc, char **argv);

/* Runs the one of fuzz_commands that @choice picks, on a regular file that holds @recording. */
void drive_file(u8 choice, const void *recording, size_t size);
/* The same through a real pipe, if the recording fits one. */
void drive_pipe(u8 choice, const void *recording, size_t size);

#endif
