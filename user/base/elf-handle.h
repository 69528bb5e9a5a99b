/* SPDX-License-Identifier: GPL-2.0 */
/* libelf's handles in a ledger. */
#ifndef PERFX_BASE_ELF_HANDLE_H
#define PERFX_BASE_ELF_HANDLE_H

#include <libelf.h>

#include "base/ledger.h"

/* For ledger_own(), and to end a handle that was given to that. */
static inline void end_elf(void *elf)
{
	ledger_forget(elf);
	elf_end(elf);
}

#endif
