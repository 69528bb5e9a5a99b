/* SPDX-License-Identifier: GPL-2.0 */
/* A kallsyms file, which may have been read on the pool before anything needed it. */
#ifndef PERFX_SYMBOLS_KALLSYMS_FILE_H
#define PERFX_SYMBOLS_KALLSYMS_FILE_H

#include "base/pool.h"
#include "symbols/listing.h"

/* A zeroed one expects no file. */
struct kallsyms_ahead {
	struct task task;
	struct pool *pool;
	char *path, *anchor_name;
	struct text text;
	struct kallsyms kallsyms;
	bool parsed;
};

/* Starts on the file that will probably be asked for. A wrong guess changes no result. */
void kallsyms_read_ahead(struct kallsyms_ahead *ahead, struct pool *pool, const char *path,
			 const char *anchor_name);
/* Replaces @text and @kallsyms. On failure, returns -1 with errno set. */
int kallsyms_read(struct kallsyms_ahead *ahead, const char *path, const char *anchor_name,
		  struct text *text, struct kallsyms *kallsyms);
void kallsyms_ahead_free(struct kallsyms_ahead *ahead);

#endif
