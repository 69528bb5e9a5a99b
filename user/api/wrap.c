// SPDX-License-Identifier: GPL-2.0
/* The library is linked with --wrap, so that what its own code lets go of leaves the ledger. */
#include "base/ledger.h"

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
void __real_free(void *memory);
void __wrap_free(void *memory);
int __real_close(int fd);
int __wrap_close(int fd);

void __wrap_free(void *memory)
{
	ledger_forget(memory);
	__real_free(memory);
}

int __wrap_close(int fd)
{
	ledger_forget_fd(fd);
	return __real_close(fd);
}

/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
