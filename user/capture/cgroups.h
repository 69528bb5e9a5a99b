/* SPDX-License-Identifier: GPL-2.0 */
/* The hierarchy of cgroups that perf events go by. */
#ifndef PERFX_CAPTURE_CGROUPS_H
#define PERFX_CAPTURE_CGROUPS_H

#include "capture/synth.h"

/* @name lies below the mount. Returns a descriptor of its folder, or -1. */
int cgroup_open(const char *name, struct error *err);
/* A CGROUP record for each that exists. Returns false if none is mounted. */
bool synth_cgroups(const struct synth *synth);

#endif
