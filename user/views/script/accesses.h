/* SPDX-License-Identifier: GPL-2.0 */
/* mem report -D: a line for each memory access. */
#ifndef PERFX_VIEWS_SCRIPT_ACCESSES_H
#define PERFX_VIEWS_SCRIPT_ACCESSES_H

#include "base/sink.h"
#include "stream/stream.h"

struct access_options {
	const char *separator;
	bool physical, page_size, hide_unresolved;
};

void print_accesses(struct stream *stream, struct sink *out, const struct access_options *options);

#endif
