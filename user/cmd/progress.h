/* SPDX-License-Identifier: GPL-2.0 */
/* A line on standard error that shows how far a long run has come, if that is a terminal. */
#ifndef PERFX_CMD_PROGRESS_H
#define PERFX_CMD_PROGRESS_H

struct recording;

void progress_start(struct recording *rec);
/* Wipes the line, and keeps it away until progress_resume(). */
void progress_pause(void);
void progress_resume(void);
/* Wipes it for good. */
void progress_stop(void);

#endif
