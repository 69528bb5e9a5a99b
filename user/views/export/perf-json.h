/* SPDX-License-Identifier: GPL-2.0 */
/* The document of "perf data convert --to-json". */
#ifndef PERFX_VIEWS_EXPORT_PERF_JSON_H
#define PERFX_VIEWS_EXPORT_PERF_JSON_H

#include "base/sink.h"
#include "stream/stream.h"

/* Returns the number of samples. */
u64 export_perf_json(struct stream *stream, struct sink *out);

#endif
