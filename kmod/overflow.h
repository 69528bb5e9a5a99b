/* SPDX-License-Identifier: GPL-2.0 */
/* From a kernel counter's overflow to records. */
#ifndef PERFX_OVERFLOW_H
#define PERFX_OVERFLOW_H

#include "event.h"

/* The handler for @event's counters, whose context must be @event. */
perf_overflow_handler_t perfx_overflow_handler(const struct perfx_event *event);

#endif /* PERFX_OVERFLOW_H */
