/* SPDX-License-Identifier: GPL-2.0 */
/* Names that keep up with the modules that come and go. All of it may sleep. */
#ifndef PERFX_CODE_H
#define PERFX_CODE_H

#include <linux/mutex.h>
#include <linux/notifier.h>
#include <linux/sizes.h>

#include "names.h"

#define PERFX_CODE_SIZE SZ_2M /* of its shelf: about 25,000 functions */

struct perfx_code {
	struct mutex lock; /* @names */
	struct perfx_names names;
	/* Learns the names that unread records need. It is called, locked, before code is freed. */
	void (*sweep)(struct perfx_code *code);
	struct notifier_block watcher;
};

/* @code is zeroed but for @sweep and @names.generated. It lists the modules that are loaded. */
int perfx_code_init(struct perfx_code *code);
/* Accepts one that is zeroed, or whose init has failed. */
void perfx_code_exit(struct perfx_code *code);
/* Learns every function of the module that @address is in, unless it is huge. Needs the lock. */
void perfx_code_learn_module(struct perfx_code *code, unsigned long address);
/* Returns a copy of the shelf for kvfree(), or NULL. It does not take the lock. */
struct perfx_shelf *perfx_code_copy(const struct perfx_code *code);

#endif /* PERFX_CODE_H */
