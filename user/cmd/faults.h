/* SPDX-License-Identifier: GPL-2.0 */
/* Saying on standard error what could not be read. */
#ifndef PERFX_CMD_FAULTS_H
#define PERFX_CMD_FAULTS_H

#include "format/recording.h"

/* One line for each kind of damage, with the first place where it was found. */
void message_damage(const struct recording *rec);
/* What was skipped without being damage. */
void message_skipped(const struct recording *rec);

#endif
