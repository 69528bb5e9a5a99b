/* SPDX-License-Identifier: GPL-2.0 */
/* The file that -o names. Every command that writes one does so through this. */
#ifndef PERFX_CMD_RESULT_FILE_H
#define PERFX_CMD_RESULT_FILE_H

#include "base/draft.h"
#include "base/error.h"
#include "base/sink.h"
#include "symbols/symbols.h"

struct result_file {
	/* Set by the caller. */
	const char *name; /* "-" is standard output */
	bool is_private; /* a new file is for its owner alone */
	const char *backup; /* if set, where a file that is replaced goes */

	struct sink sink;
	struct draft draft; /* without a ->target for a descriptor, a device or a FIFO */
	bool is_open;
};

/*
 * Fails if the result would change a file that @symbols names, or @recording: a file, a folder, or
 * "-" for standard input.
 */
int result_spare(const struct result_file *file, const char *recording,
		 const struct symbol_options *symbols, struct error *err);

int result_open(struct result_file *file, struct error *err);
/*
 * Call it last, with the command's exit status so far, and use the one that it returns. An older
 * file is replaced only if the command has not failed.
 */
int result_close(struct result_file *file, int status);

#endif
