/* SPDX-License-Identifier: GPL-2.0 */
/* Records that other recorders write where perf has a header. */
#ifndef PERFX_FORMAT_DIALECT_H
#define PERFX_FORMAT_DIALECT_H

#include "format/recording.h"

/* Returns true if the record was one of those, and has been taken into @rec. */
bool dialect_take(struct recording *rec, const struct record *record);

#endif
