/* SPDX-License-Identifier: GPL-2.0 */
/* Call paths in the formats of other tools. */
#ifndef PERFX_VIEWS_EXPORT_EXPORT_H
#define PERFX_VIEWS_EXPORT_EXPORT_H

#include "aggregate/paths.h"
#include "base/sink.h"

/* One line for each stack: "task;outer;inner WEIGHT". */
void export_folded(struct sink *sink, struct paths *paths);
void export_pprof(struct sink *sink, struct paths *paths);

#endif
