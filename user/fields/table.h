/* SPDX-License-Identifier: GPL-2.0 */
/* The one table of fields: those that are built in, then those that a recording brings. */
#ifndef PERFX_FIELDS_TABLE_H
#define PERFX_FIELDS_TABLE_H

#include "fields/field.h"

enum amount {
	AMOUNT_OVERHEAD,
	AMOUNT_SYS,
	AMOUNT_USER,
	AMOUNT_GUEST_SYS,
	AMOUNT_GUEST_USER,
	AMOUNT_CHILDREN,
	AMOUNT_SAMPLES,
	AMOUNT_PERIOD,
	AMOUNT_WEIGHT,
	AMOUNT_INSTRUCTION_LATENCY,
	AMOUNT_RETIRE_LATENCY,
	AMOUNTS,
};

/* The parts of the table. Each ends with an entry that has no name. */
extern const struct field sample_keys[], detail_keys[], branch_keys[], memory_keys[], wait_keys[];
extern const struct field amount_fields[AMOUNTS + 1];
/* In no table: a sample's whole word of weights, from which those amounts are summed. */
extern const struct field weights_key;

/* In the order in which abbreviations match. */
struct field_table {
	const struct field **v;
	size_t n, cap;
	struct arena arena;
};

/* With the built-in fields. */
void field_table_init(struct field_table *table);
void field_table_free(struct field_table *table);

struct field_list {
	const struct field **v;
	size_t n, cap;
};

/*
 * Appends to @keys those that @word stands for, and stops after the event that takes them beyond
 * @limit. It is FIELD, EVENT.FIELD, EVENT.* or trace_fields, perhaps with "/raw".
 */
void field_table_of_events(struct field_table *table, const struct events *events, const char *word,
			   size_t limit, struct field_list *keys);

/* A built-in field by its whole name, which must exist. */
const struct field *field_named(const char *name);

#endif
