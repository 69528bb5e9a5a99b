/* SPDX-License-Identifier: GPL-2.0 */
/* What only a terminal gets: colours, a pager and a progress bar. */
#ifndef PERFX_CMD_TERMINAL_H
#define PERFX_CMD_TERMINAL_H

#include <sys/types.h>

#include "base/types.h"

struct progress {
	u64 next_ms;
	bool shown;
};

bool terminal_has_colour(void);
/* Starts $PERF_PAGER, $PAGER or less, and sets @fd to its input. Returns 0 if there is none. */
pid_t pager_start(int *fd);
void pager_finish(pid_t pager, int fd);
/* Returns whether standard error is a terminal. Nothing is drawn for a short read. */
bool progress_start(struct progress *progress);
void progress_show(struct progress *progress, u64 done, u64 total);
void progress_clear(struct progress *progress);

#endif
