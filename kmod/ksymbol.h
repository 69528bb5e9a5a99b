/* SPDX-License-Identifier: GPL-2.0 */
/* Where KSYMBOL records come from. */
#ifndef PERFX_KSYMBOL_H
#define PERFX_KSYMBOL_H

#include "compat.h"

/* On a 32-bit machine the address, a u64, takes the places of two arguments. */
#define PERFX_HAS_KSYMBOLS (PERFX_HAS_KPROBES && IS_ENABLED(CONFIG_64BIT))

/*
 * Calls perfx_sideband_ksymbol() for each BPF program or trampoline that comes or goes, while it
 * has users. The caller serializes get and put. -EOPNOTSUPP if the kernel cannot be probed.
 */
int perfx_ksymbol_probe_get(void);
void perfx_ksymbol_probe_put(void);

#endif /* PERFX_KSYMBOL_H */
