/* SPDX-License-Identifier: GPL-2.0 */
/* A pass that asks libperfx for all that it has, and writes that as lines of JSON. */
#ifndef PERFX_SELFTESTS_WALK_H
#define PERFX_SELFTESTS_WALK_H

#include <perfx/libperfx.h>
#include <stdio.h>

/*
 * @words are "samples", "records" or "rows=KEYS"; then "path=FILE", "fd=FILE" or "memory=FILE"; then
 * any number of "OPTION=VALUE", "lines=yes" or "stop=COUNT". The last line tells how it ended.
 */
enum perfx_error walk(FILE *out, char *const *words);

#endif
