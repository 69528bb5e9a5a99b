/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFX_FORMAT_EVENT_NAME_H
#define PERFX_FORMAT_EVENT_NAME_H

#include "format/abi.h"

/* What perf calls an event that the recording does not name, such as "cycles:u". Free it. */
char *event_default_name(const struct perf_event_attr *attr);

#endif
