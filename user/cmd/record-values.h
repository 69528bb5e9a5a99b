/* SPDX-License-Identifier: GPL-2.0 */
/* The values of perfx-record's options. Each is an OPT_CALL() on a struct capture_request. */
#ifndef PERFX_CMD_RECORD_VALUES_H
#define PERFX_CMD_RECORD_VALUES_H

#include "base/error.h"

int record_set_events(void *request, const char *value, bool negated, struct error *err);
int record_set_filter(void *request, const char *value, bool negated, struct error *err);
int record_set_call_graph(void *request, const char *value, bool negated, struct error *err);
int record_set_ring_size(void *request, const char *value, bool negated, struct error *err);
int record_set_compression(void *request, const char *value, bool negated, struct error *err);
int record_set_clock(void *request, const char *value, bool negated, struct error *err);
int record_set_backend(void *request, const char *value, bool negated, struct error *err);
int record_set_abi(void *request, const char *value, bool negated, struct error *err);
int record_set_branches(void *request, const char *value, bool negated, struct error *err);
int record_set_most_bytes(void *request, const char *value, bool negated, struct error *err);
int record_set_rotation(void *request, const char *value, bool negated, struct error *err);
int record_set_rotating_events(void *request, const char *value, bool negated, struct error *err);
int record_set_synthesis(void *request, const char *value, bool negated, struct error *err);
int record_set_delay(void *request, const char *value, bool negated, struct error *err);
int record_set_cgroups(void *request, const char *value, bool negated, struct error *err);
int record_exclude_self(void *request, const char *value, bool negated, struct error *err);
/* This one is on a mask of registers, a u64. */
int record_set_registers(void *mask, const char *value, bool negated, struct error *err);

#endif
