/* SPDX-License-Identifier: GPL-2.0 */
/* How long it took from one event to another. */
#ifndef PERFX_VIEWS_LATENCY_LATENCY_H
#define PERFX_VIEWS_LATENCY_LATENCY_H

#include "base/sink.h"
#include "sched/pairs.h"

void print_pairs(struct sink *out, const struct pairs *pairs);
void print_pairs_json(struct sink *out, const struct pairs *pairs);

#endif
