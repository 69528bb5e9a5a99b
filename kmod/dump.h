/* SPDX-License-Identifier: GPL-2.0 */
/* Writes the flight recorder's newest records to the kernel log, on a panic or an oops. */
#ifndef PERFX_DUMP_H
#define PERFX_DUMP_H

#include "flight.h"

int perfx_dump_init(void);
void perfx_dump_exit(void);

/* All the memory that a dump needs, or NULL. */
struct perfx_dump *perfx_dump_create(void);
/* Accepts NULL. */
void perfx_dump_destroy(struct perfx_dump *dump);
/* Where it keeps the functions that it has named. */
const struct perfx_shelf *perfx_dump_names(const struct perfx_dump *dump);

#endif /* PERFX_DUMP_H */
