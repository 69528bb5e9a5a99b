/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Things a thread does to cause one record. Each fills in what that record must say, without the
 * id, and returns 0 or a negative errno. Strings in the facts are good until the next call.
 */
#ifndef FORMAT_ACTIVITY_H
#define FORMAT_ACTIVITY_H

#include "layout.h"

typedef int activity_fn(struct facts *facts);

/* From here until a fork, the only page faults are those of cause_fault(). */
int prepare_faults(void);
int cause_fault(struct facts *facts);

/* Each call takes a name of another length, to meet every amount of padding. */
int cause_comm(struct facts *facts);
int cause_mmap(struct facts *facts);
int cause_mmap2(struct facts *facts);

int cause_fork(struct facts *facts);
int cause_new_thread(struct facts *facts);
int cause_exit(struct facts *facts);
/* A child runs this program again, as "exe", and that ends at once. */
int cause_exec(struct facts *facts);
int cause_switch_out(struct facts *facts);
int cause_switch_in(struct facts *facts);
int cause_cpu_wide_switch(struct facts *facts);

#endif
