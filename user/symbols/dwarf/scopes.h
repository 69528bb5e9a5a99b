/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The functions of a unit, and the calls that are inlined into them. Most of a unit is types, and
 * most functions are never sampled: so functions are first only found, and then each is read when
 * it is asked for. Any thread may ask.
 */
#ifndef PERFX_SYMBOLS_DWARF_SCOPES_H
#define PERFX_SYMBOLS_DWARF_SCOPES_H

#include "symbols/dwarf/units.h"

/* A function's body, or one inlined copy of another in it. */
struct scope {
	u64 place; /* of its entry */
	u32 to_caller; /* how many scopes before it its caller's lies; 0 for a body */
	u32 call_file, call_line;
	const char *_Atomic name; /* NULL until it is asked for */
};

/* Zero it and set ->unit. */
struct scopes {
	const struct unit *unit;
	pthread_mutex_t lock; /* for making the next two */
	struct function_index {
		atomic_bool is_made;
		struct pc_ranges ranges; /* owned by the places of entries */
	} outer, all; /* the first lacks those inside types and other functions */
	struct memo functions; /* by place */
	atomic_bool is_damaged;
};

/* The innermost at @address, or NULL. */
const struct scope *scope_at(struct scopes *scopes, u64 address);
/* The linkage name, where there is one. */
const char *scope_name(const struct scopes *scopes, const struct scope *scope);
void scopes_free(struct scopes *scopes);

#endif
