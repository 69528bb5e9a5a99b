/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The step of the stream that fits the kernel's maps to its symbols, which reach further than the
 * recorded map of the main text.
 *
 * Waiting for the symbols would hold up a short run. So where fitting can only add to the maps, it
 * waits until an address lies outside them. No address is then located differently before and
 * after, and it does not matter which records a filter lets through.
 */
#ifndef PERFX_STREAM_KERNEL_FIT_H
#define PERFX_STREAM_KERNEL_FIT_H

#include "symbols/symbols.h"

/* A zeroed one has seen no kernel. */
struct kernel_fit {
	const struct dso *image; /* that the state is about */
	enum {
		FIT_DONE,
		FIT_UNTRIED, /* no record has had a kernel address */
		FIT_DEFERRED,
	} state;
	bool is_eager; /* for a consumer that shows where the maps end */
};

/* After each record that the machine has applied. */
void kernel_fit_follow(struct kernel_fit *fit, const struct machine *machine,
		       struct symbols *symbols, bool prefetch);
void kernel_fit_slowly(struct kernel_fit *fit, struct machine *machine, struct symbols *symbols,
		       const struct record *record);

/* For a step that needs the maps as they will be. */
void kernel_fit_now(struct kernel_fit *fit, struct machine *machine, struct symbols *symbols);

/* A guest's kernel, which has been mapped, is fitted at once. */
void kernel_fit_guest(struct kernel *kernel, struct dsos *dsos, struct symbols *symbols);

/* The kernel's addresses for which kernel_fit_step() has nothing to do. There may be none. */
void kernel_fit_bounds(const struct kernel_fit *fit, const struct machine *machine, u64 *first,
		       u64 *last);

/* Before a sample or a TEXT_POKE record is passed on. */
static inline void kernel_fit_step(struct kernel_fit *fit, struct machine *machine,
				   struct symbols *symbols, const struct record *record)
{
	const struct map *image = &machine->kernel.image;

	if (fit->state == FIT_DONE)
		return;
	/* Most have one address, which is the user's or known. */
	if (likely(!record->has_tail && !record->addr && record->type == PERF_RECORD_SAMPLE) &&
	    ((record->cpumode != PERF_RECORD_MISC_KERNEL) |
	     ((fit->state == FIT_DEFERRED) &
	      (record->ip - image->start < image->end - image->start))))
		return;
	kernel_fit_slowly(fit, machine, symbols, record);
}

#endif
