/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The names of the kernel's functions that samples have been in, as struct perfx_code_record. The
 * caller serializes the calls. But for the first two, none locks, allocates or sleeps.
 */
#ifndef PERFX_NAMES_H
#define PERFX_NAMES_H

#include <linux/kallsyms.h>

#include "shelf.h"

struct perfx_names {
	struct perfx_shelf *shelf;
	const struct perfx_shelf *modules; /* which says when they came; often the same shelf */
	bool generated; /* whether to name BPF programs, whose addresses are reused unseen */
	u32 *index; /* offsets of the functions that are still there, by address */
	unsigned int nr_indexed;
	unsigned int resets; /* lets a reader of the shelf tell that it was rewritten */
	char text[KSYM_SYMBOL_LEN];
};

/* @names is zeroed. After a failure too, it must be freed. */
int perfx_names_init(struct perfx_names *names, size_t size);
void perfx_names_free(struct perfx_names *names);

/* Returns the function at @address, whose record this may add; or NULL. */
const struct perfx_code_record *perfx_names_learn(struct perfx_names *names, u64 address);
/* Does so for each kernel address in a record of a stream or the flight recorder. */
void perfx_names_learn_record(struct perfx_names *names, const void *record, size_t size,
			      bool callchain);
/* Adds the range of a module that has come at @since, unless it is known. */
void perfx_names_add_range(struct perfx_names *names, enum perfx_code_kind kind, const char *name,
			   unsigned long start, u32 len, u64 since);
/* Notes that the code in a range has been freed. */
void perfx_names_end_range(struct perfx_names *names, unsigned long start, u32 len, u64 until);
/* Makes room, by forgetting all but the ranges that are still there. */
void perfx_names_forget(struct perfx_names *names);

static inline bool perfx_code_covers(const struct perfx_code_record *code, u64 address)
{
	return address - code->start < code->len;
}

/*
 * The kernel's addresses in a record of @size bytes, which need not be sound: returns how many
 * there are at *@addresses.
 */
unsigned int perfx_kernel_addresses(const void *record, size_t size, bool callchain,
				    const u64 **addresses);

#endif /* PERFX_NAMES_H */
