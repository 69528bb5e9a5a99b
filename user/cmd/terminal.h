/* SPDX-License-Identifier: GPL-2.0 */
/* What only a terminal gets: colours and a pager. */
#ifndef PERFX_CMD_TERMINAL_H
#define PERFX_CMD_TERMINAL_H

#include <sys/types.h>

#include "base/types.h"

bool terminal_has_colour(void);
/* Starts $PERF_PAGER, $PAGER or less, and sets @fd to its input. Returns 0 if there is none. */
pid_t pager_start(int *fd);
void pager_finish(pid_t pager, int fd);

#endif
