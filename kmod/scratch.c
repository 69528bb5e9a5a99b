// SPDX-License-Identifier: GPL-2.0
#include <linux/cache.h>

#include "scratch.h"

struct perfx_scratch __percpu *perfx_scratch __read_mostly;

int perfx_scratch_init(void)
{
	perfx_scratch = alloc_percpu(struct perfx_scratch);
	return perfx_scratch ? 0 : -ENOMEM;
}

void perfx_scratch_exit(void)
{
	free_percpu(perfx_scratch);
}
