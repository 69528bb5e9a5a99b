/* SPDX-License-Identifier: GPL-2.0 */
/* Call paths in the formats of other tools. */
#ifndef PERFX_OUTPUT_EXPORT_H
#define PERFX_OUTPUT_EXPORT_H

#include "profile/paths.h"

/* One line for each stack: "task;outer;inner WEIGHT". */
void export_folded(struct sink *sink, struct paths *paths);
void export_pprof(struct sink *sink, struct paths *paths);

#endif
