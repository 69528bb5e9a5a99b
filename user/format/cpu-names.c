// SPDX-License-Identifier: GPL-2.0
#include "format/cpu-names.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>

#define X86_MACHINES "@(x86|x86_64|i?86*)"

/*
 * The registers of each architecture in bit order. "r{0-7}" stands for r0 to r7, and "?" for a bit
 * without a name. An XMM register takes two bits.
 */
static const struct architecture {
	const char *machines, *registers;
} architectures[] = {
	{ X86_MACHINES,
	  "AX BX CX DX SI DI BP SP IP FLAGS CS SS DS ES FS GS R{8-15} ?{24-31} "
	  "XMM0 XMM0 XMM1 XMM1 XMM2 XMM2 XMM3 XMM3 XMM4 XMM4 XMM5 XMM5 XMM6 XMM6 XMM7 XMM7 "
	  "XMM8 XMM8 XMM9 XMM9 XMM10 XMM10 XMM11 XMM11 XMM12 XMM12 XMM13 XMM13 XMM14 XMM14 "
	  "XMM15 XMM15" },
	{ "@(aarch64*|arm64*)", "x{0-29} lr sp pc ?{33-45} vg" },
	{ "@(arm*|sa110)", "r{0-10} fp ip sp lr pc" },
	{ "@(powerpc*|ppc*)",
	  "r{0-31} nip msr orig_r3 ctr link xer ccr softe trap dar dsisr sier mmcra mmcr{0-3} "
	  "sier{2-3} pmc{1-6} sdar siar" },
	{ "s390*", "R{0-15} FP{0-15} MASK PC" },
	{ "riscv*", "pc ra sp gp tp t{0-2} s{0-1} a{0-7} s{2-11} t{3-6}" },
	{ "mips*", "PC ${1-25} ? ? ${28-31}" },
	{ "loongarch*", "PC %r{1-31}" },
	{ "csky", "tls lr pc ? sp ? a{0-3} regs{0-9} exregs{0-14} hi lo" },
};

static bool machine_matches(const char *machines, const char *arch)
{
	struct utsname host;

	if (!arch)
		arch = uname(&host) ? "" : host.machine;
	return !fnmatch(machines, arch, FNM_EXTMATCH);
}

static void expand_list(struct register_names *names, const char *list)
{
	for (size_t bit = 0; *list; list += strspn(list, " ")) {
		int stem = (int)strcspn(list, " {");
		bool numbered = list[stem] == '{';
		long first = 0, last = 0;

		if (numbered) {
			char *dash;

			first = strtol(list + stem + 1, &dash, 10);
			last = strtol(dash + 1, NULL, 10);
		}
		for (long number = first; number <= last; number++, bit++)
			if (*list != '?')
				snprintf(names->of[bit], sizeof(names->of[bit]),
					 numbered ? "%.*s%u" : "%.*s", stem, list, (u8)number);
		list += strcspn(list, " ");
	}
}

void register_names_init(struct register_names *names, const char *arch)
{
	for (size_t bit = 0; bit < REGISTER_COUNT; bit++)
		snprintf(names->of[bit], sizeof(names->of[bit]), "unknown");
	for (size_t i = 0; i < ARRAY_SIZE(architectures); i++) {
		if (machine_matches(architectures[i].machines, arch)) {
			expand_list(names, architectures[i].registers);
			return;
		}
	}
}

const char *branch_kind_name(u64 flags)
{
	static const char *const kinds[] = {
		"",	  "COND",      "UNCOND",   "IND",  "CALL", "IND_CALL", "RET",	"SYSCALL",
		"SYSRET", "COND_CALL", "COND_RET", "ERET", "IRQ",  "SERROR",   "NO_TX",
	};
	/* The last value of the first field says that a second one holds the kind. */
	static const char *const further_kinds[] = {
		"FAULT_ALGN", "FAULT_DATA", "FAULT_INST", "ARCH_1",
		"ARCH_2",     "ARCH_3",	    "ARCH_4",	  "ARCH_5",
	};
	unsigned int kind = flags >> 20 & 0xf, further = flags >> 26 & 0xf;

	if (kind < ARRAY_SIZE(kinds))
		return kinds[kind];
	return further < ARRAY_SIZE(further_kinds) ? further_kinds[further] : "(null)";
}

const char *branch_speculation_name(u64 flags)
{
	static const char *const outcomes[] = { "", "SPEC_WRONG_PATH", "NON_SPEC_CORRECT_PATH",
						"SPEC_CORRECT_PATH" };

	return outcomes[flags >> 24 & 0x3];
}

void text_byte_size(struct text *out, u64 bytes)
{
	const char *unit = "BKMG";

	for (; bytes >> 10 > 1 && unit[1]; unit++)
		bytes >>= 10;
	text_u64(out, bytes, 0);
	text_putc(out, *unit);
}

void text_page_size(struct text *out, u64 bytes)
{
	if (bytes)
		text_byte_size(out, bytes);
	else
		text_puts(out, "N/A");
}
