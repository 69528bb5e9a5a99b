/* SPDX-License-Identifier: GPL-2.0 */
/* Gives the terminal back as it was, however the process ends. */
#ifndef PERFX_CMD_GUARD_H
#define PERFX_CMD_GUARD_H

/*
 * If standard error is a terminal, keeps what is written there, by children too, until the release.
 * It would only garble the screen, and vanish with it.
 */
void guard_messages(void);
/*
 * Notes the modes of the terminal @fd, which may be -1. @farewell, if it is not NULL,
 * is written to standard output if a signal ends the process. SIGINT ends it with status 0.
 */
void guard_terminal(int fd, const char *farewell);
/* For when the screen has been left in an orderly way. Any of these may be called again. */
void guard_release(void);
/* The same for when it has not. It is safe in a signal handler. */
void guard_rescue(void);

#endif
