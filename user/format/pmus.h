/* SPDX-License-Identifier: GPL-2.0 */
/* What the header says of the recording machine's PMUs. Each gives NULL where it says nothing. */
#ifndef PERFX_FORMAT_PMUS_H
#define PERFX_FORMAT_PMUS_H

#include "format/recording.h"

/* The name of the PMU that an attr's type selects. */
const char *recorded_pmu_name(const struct recording *rec, u32 type);
bool recorded_pmu_exists(const struct recording *rec, const char *name);
/* A capability of the core PMU, such as "max_precise"; on a hybrid machine, of the first PMU. */
const char *recorded_cpu_capability(const struct recording *rec, const char *name);

#endif
