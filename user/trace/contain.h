/* SPDX-License-Identifier: GPL-2.0 */
/*
 * libtraceevent trusts its input: a bad format can corrupt its parser's heap or keep it looping,
 * and a bad record can make it divide by zero or read far away. These keep that from ending the
 * process.
 */
#ifndef PERFX_TRACE_CONTAIN_H
#define PERFX_TRACE_CONTAIN_H

#include "base/types.h"

/*
 * Calls @run in a child process. The result is 1 if it returned true there within a CPU second,
 * and otherwise 0; or -1 with errno set if this machine has no room for the attempt.
 */
int contain_rehearse(bool (*run)(void *context), void *context);
/*
 * Calls @run, and returns false if it was cut short by a fault. It may only read what it has no
 * right to: nothing is undone.
 */
bool contain_faults(void (*run)(void *context), void *context);

/* Room for one payload, with zeros as far as 16-bit offsets and lengths reach, and then a fault. */
struct padded_payload {
	u8 *data;
	size_t used;
};

void *padded_payload_set(struct padded_payload *payload, const void *data, u16 size);
void padded_payload_free(struct padded_payload *payload);

#endif
