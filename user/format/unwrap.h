/* SPDX-License-Identifier: GPL-2.0 */
/* A recording that was compressed as a whole, with gzip, xz or zstd. */
#ifndef PERFX_FORMAT_UNWRAP_H
#define PERFX_FORMAT_UNWRAP_H

#include "format/bounds.h"
#include "format/buffer.h"

struct unwrapper;

/* NULL if the bytes at @packed->at do not start such a copy. @packed must outlive the result. */
struct unwrapper *unwrapper_new(struct buffer *packed, struct expansion *expansion);
/* Supplies up to @size bytes, and 0 at the end or once something is wrong. */
size_t unwrapper_read(struct unwrapper *unwrapper, void *to, size_t size);
/* "gzip" and so on. */
const char *unwrapper_name(const struct unwrapper *unwrapper);
/* Why the output ended early, or NULL. */
const char *unwrapper_problem(const struct unwrapper *unwrapper);
void unwrapper_free(struct unwrapper *unwrapper);

#endif
