/* SPDX-License-Identifier: GPL-2.0 */
/* What only a terminal gets: colours, a pager and a progress bar. */
#ifndef PERFX_CMD_TERMINAL_H
#define PERFX_CMD_TERMINAL_H

#include <sys/types.h>

#include "base/types.h"

struct recording;

bool terminal_has_colour(void);
/* Starts $PERF_PAGER, $PAGER or less, and sets @fd to its input. Returns 0 if there is none. */
pid_t pager_start(int *fd);
void pager_finish(pid_t pager, int fd);
/* Draws a bar while @rec is read, if standard error is a terminal and the read is long. */
void progress_start(struct recording *rec);
/* Both wipe the bar; after the first it comes back. */
void progress_clear(void);
void progress_stop(void);

#endif
