/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFX_MACHINE_H
#define PERFX_MACHINE_H

#include "perfx_flight.h"

/* Reads the kernel's build id from sysfs, unless that is known. The caller holds no lock. */
void perfx_machine_identify(void);
/* Says which kernel is running, and on what. */
void perfx_machine_describe(struct perfx_flight_machine *machine);

#endif /* PERFX_MACHINE_H */
