/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFX_INJECT_H
#define PERFX_INJECT_H

#include "channel.h"

/* PERFX_IOC_INJECT. Needs the channel's lock. */
int perfx_inject(struct perfx_channel *channel, const struct perfx_inject *request);

#endif /* PERFX_INJECT_H */
