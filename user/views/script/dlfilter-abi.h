/* SPDX-License-Identifier: GPL-2.0 */
/* The layouts that a filter has been compiled for, as perf-dlfilter(1) gives them. */
#ifndef PERFX_VIEWS_SCRIPT_DLFILTER_ABI_H
#define PERFX_VIEWS_SCRIPT_DLFILTER_ABI_H

#include "format/abi.h"

struct dlfilter;

struct dlfilter_sample {
	u32 size;
	u16 ins_lat, p_stage_cyc;
	u64 ip;
	s32 pid, tid;
	u64 time, addr, id, stream_id, period, weight, transaction;
	u64 insn_cnt, cyc_cnt; /* like ->flags, only from AUX trace */
	s32 cpu;
	u32 flags;
	u64 data_src, phys_addr, data_page_size, code_page_size, cgroup;
	u8 cpumode, addr_correlates_sym;
	u16 misc;
	u32 raw_size;
	const void *raw_data;
	u64 brstack_nr;
	const struct perf_branch_entry *brstack;
	u64 raw_callchain_nr;
	const u64 *raw_callchain;
	const char *event;
	s32 machine_pid, vcpu;
};

/* A filter that was built for an earlier perf has a smaller ->size. */
struct dlfilter_place {
	u32 size, symoff;
	const char *sym;
	u64 addr, sym_start, sym_end;
	const char *dso;
	u8 sym_binding, is_64_bit, is_kernel_ip;
	u32 buildid_size;
	const u8 *buildid;
	u8 filtered;
	const char *comm;
	void *priv;
};

/* The start of the filter's variable perf_dlfilter_fns. */
struct dlfilter_services {
	const struct dlfilter_place *(*resolve_ip)(struct dlfilter *filter);
	const struct dlfilter_place *(*resolve_addr)(struct dlfilter *filter);
	char *const *(*args)(struct dlfilter *filter, int *count);
	s32 (*resolve_address)(struct dlfilter *filter, u64 address, struct dlfilter_place *place);
	const u8 *(*insn)(struct dlfilter *filter, u32 *size);
	const char *(*srcline)(struct dlfilter *filter, u32 *line);
	struct perf_event_attr *(*attr)(struct dlfilter *filter);
	s32 (*object_code)(struct dlfilter *filter, u64 address, void *to, u32 size);
	void (*al_cleanup)(struct dlfilter *filter, struct dlfilter_place *place);
};

/* What it defines. Each may be missing, and returns a negative number to fail. */
struct dlfilter_entries {
	int (*start)(void **state, struct dlfilter *filter);
	int (*stop)(void *state, struct dlfilter *filter);
	int (*filter_event)(void *state, const struct dlfilter_sample *sample,
			    struct dlfilter *filter);
	int (*filter_event_early)(void *state, const struct dlfilter_sample *sample,
				  struct dlfilter *filter);
	const char *(*filter_description)(const char **details);
};

#endif
