/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Driver events as tracefs would describe them, for recordings that no recorder completes. Each
 * function stores at most @room bytes, and returns how many there are in all.
 */
#ifndef PERFX_FORMATS_H
#define PERFX_FORMATS_H

#include "shelf.h"

size_t perfx_format_text(char *to, size_t room, const struct perfx_driver_schema *schema);
/* perf's container for the formats of the struct perfx_flight_event on a shelf. 0 for none. */
size_t perfx_format_tracing_data(void *to, size_t room, const struct perfx_shelf *shelf);

#endif /* PERFX_FORMATS_H */
