/* SPDX-License-Identifier: GPL-2.0 */
/* Records that recorders write where perf has a header. */
#ifndef PERFX_FORMAT_DIALECT_H
#define PERFX_FORMAT_DIALECT_H

#include "format/recording.h"

enum dialect {
	DIALECT_NONE,
	DIALECT_TAKEN,
	DIALECT_TRACING_DATA,
};

/* If the record is one of those, takes it into @rec. */
enum dialect dialect_take(struct recording *rec, const struct stored_record *record);

#endif
