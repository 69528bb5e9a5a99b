/* SPDX-License-Identifier: GPL-2.0 */
/* Writing a gzip stream to a sink. */
#ifndef PERFX_BASE_GZIP_H
#define PERFX_BASE_GZIP_H

#include "base/sink.h"

struct gzip;

struct gzip *gzip_begin(struct sink *sink);
/* Empties @plain. */
void gzip_write(struct gzip *gzip, struct text *plain);
/* The same for the last of it. The stream is then whole in the sink's buffer, and @gzip is freed. */
void gzip_end(struct gzip *gzip, struct text *plain);

#endif
