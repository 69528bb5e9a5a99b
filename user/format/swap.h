/* SPDX-License-Identifier: GPL-2.0 */
/* Rewriting, in place, what a machine of the other byte order recorded. */
#ifndef PERFX_FORMAT_SWAP_H
#define PERFX_FORMAT_SWAP_H

#include "format/event.h"

void swap_attr(void *attr, size_t size);
/*
 * The header is in this machine's order already, and the record is aligned but not yet checked.
 * RAW data, stack dumps, AUX data and the contents of features stay in the recorder's order.
 */
void swap_record(struct perf_event_header *header, const struct events *events);

#endif
