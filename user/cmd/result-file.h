/* SPDX-License-Identifier: GPL-2.0 */
/* The file that -o names. It replaces an older one only once it is whole. */
#ifndef PERFX_CMD_RESULT_FILE_H
#define PERFX_CMD_RESULT_FILE_H

#include "base/error.h"
#include "base/sink.h"

struct result_file {
	struct sink sink;
	const char *name;
	char *target, *draft; /* NULL when writing to standard output or a device */
};

/* Exits with a usage error if @output is the file @recording; NULL means the default one. */
void result_check_name(const char *output, const char *recording);
/* "-" is standard output. */
int result_open(struct result_file *file, const char *name, struct error *err);
int result_close(struct result_file *file, struct error *err);

#endif
