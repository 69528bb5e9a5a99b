/* SPDX-License-Identifier: GPL-2.0 */
/* Leaving to the real perf what we lack. */
#ifndef PERFX_CMD_HAND_OVER_H
#define PERFX_CMD_HAND_OVER_H

#include "base/types.h"

/* The commands that only perf has, with blanks between them. */
extern const char perfs_commands[];

bool is_perfs_alone(const char *command);
/* Notes the command line and the signals, before anything changes them. */
void hand_over_prepare(char *const *argv);
void hand_over_restore_signals(void);
/*
 * Becomes the perf that PERFX_PERF names, or else the first on PATH that is not perfx. Returns if
 * there is none, and exits if the one that was named cannot be run.
 */
void hand_over(void);

#endif
