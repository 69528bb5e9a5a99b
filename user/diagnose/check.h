/* SPDX-License-Identifier: GPL-2.0 */
/* Holding a recording to the rules of the format, beyond those that reading it depends on. */
#ifndef PERFX_DIAGNOSE_CHECK_H
#define PERFX_DIAGNOSE_CHECK_H

#include "format/recording.h"

/* Reads all of a recording that has just been opened, and adds what it finds to ->faults. */
void check_recording(struct recording *rec);
/* One line for each fault that was kept, in the order of the file, and then the verdict. */
void check_put_report(struct text *out, struct recording *rec);

/* For check*.c alone. */
void check_file_header(struct recording *rec);
void check_events(struct recording *rec);

#endif
