/* SPDX-License-Identifier: GPL-2.0 */
/* Rewriting any recording as a plain file that perf 6.12 reads. */
#ifndef PERFX_DIAGNOSE_REPAIR_H
#define PERFX_DIAGNOSE_REPAIR_H

#include "format/recording.h"
#include "format/write.h"

struct repair_result {
	u64 records, samples; /* that were written */
	u32 formats_made_up; /* for tracepoints whose own were lost */
};

/* Reads all of @rec, which has just been opened, and writes to @fd, an empty regular file. */
int repair_recording(struct recording *rec, int fd, const char *name, struct repair_result *result,
		     struct error *err);

/* For repair*.c alone. It names events, so it comes before their description is written. */
void repair_features(struct recording *rec, struct write_features *features,
		     struct repair_result *result);

#endif
