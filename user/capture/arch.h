/* SPDX-License-Identifier: GPL-2.0 */
/* All that the recorder knows about architectures. */
#ifndef PERFX_CAPTURE_ARCH_H
#define PERFX_CAPTURE_ARCH_H

#include "base/types.h"

/*
 * ARCH_UNWIND_REGISTERS is attr.sample_regs_user for DWARF unwinding, or 0 if that is unknown.
 * ARCH_LINK_REGISTER is the same for frame pointers, whose chain can lack a leaf's caller.
 * ARCH_CODE_BREAKPOINT_LEN is attr.bp_len for a breakpoint on an instruction.
 * ARCH_IOMEM_SPANS_TEXT says that "Kernel code" in /proc/iomem is as long as _text to _etext.
 */
#if defined(__x86_64__) || defined(__i386__)
#include <asm/perf_regs.h>

#define ARCH_IOMEM_SPANS_TEXT true
#ifdef __x86_64__
/* A 64-bit kernel does not save the data segments. */
#define ARCH_UNWIND_REGISTERS                                                               \
	((BIT_ULL(PERF_REG_X86_64_MAX) - 1) &                                               \
	 ~(BIT_ULL(PERF_REG_X86_DS) | BIT_ULL(PERF_REG_X86_ES) | BIT_ULL(PERF_REG_X86_FS) | \
	   BIT_ULL(PERF_REG_X86_GS)))
#else
#define ARCH_UNWIND_REGISTERS (BIT_ULL(PERF_REG_X86_DS) - 1)
#endif

#elif defined(__aarch64__)
#include <asm/perf_regs.h>

#define ARCH_IOMEM_SPANS_TEXT false
#define ARCH_UNWIND_REGISTERS (BIT_ULL(PERF_REG_ARM64_PC + 1) - 1)

#else
#define ARCH_IOMEM_SPANS_TEXT false
#define ARCH_UNWIND_REGISTERS 0
#endif

#ifdef __aarch64__
#define ARCH_LINK_REGISTER	 BIT_ULL(PERF_REG_ARM64_LR)
#define ARCH_CODE_BREAKPOINT_LEN 4
#else
#define ARCH_LINK_REGISTER	 0
#define ARCH_CODE_BREAKPOINT_LEN sizeof(long)
#endif

#endif
