// SPDX-License-Identifier: GPL-2.0
/* The input is what arrives through a pipe, and then a byte that picks the command. */
#include "drive.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	if (size)
		drive_pipe(data[size - 1], data, size - 1);
	return 0;
}
