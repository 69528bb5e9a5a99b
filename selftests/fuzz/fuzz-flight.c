// SPDX-License-Identifier: GPL-2.0
/*
 * The input is the text of a kernel log, in which each line of a dump lacks its checksum, and then
 * a byte that picks the command. Here the checksums are made right, so that mutations get past them.
 */
#include <zlib.h>

#include "drive.h"
#include "uapi/perfx_flight.h"

#define MARK PERFX_LOG_MARK " "

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	const u8 *last = data + size - 1;
	struct text log = {};

	if (!size)
		return 0;
	for (const u8 *line = data, *end; line < last; line = end + 1) {
		const u8 *mark;

		end = memchr(line, '\n', last - line) ?: last;
		mark = memmem(line, end - line, MARK, strlen(MARK));
		text_put(&log, line, end - line);
		if (mark)
			text_printf(&log, " %08lx",
				    crc32(0, mark + strlen(MARK), end - mark - strlen(MARK)));
		text_putc(&log, '\n');
	}
	drive_file(*last, log.v, log.n);
	text_free(&log);
	return 0;
}
