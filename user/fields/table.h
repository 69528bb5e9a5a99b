/* SPDX-License-Identifier: GPL-2.0 */
/* The one table of fields: those that are built in, then those that a recording brings. */
#ifndef PERFX_FIELDS_TABLE_H
#define PERFX_FIELDS_TABLE_H

#include "fields/field.h"

enum amount {
	AMOUNT_OVERHEAD,
	AMOUNT_SYS,
	AMOUNT_USER,
	AMOUNT_CHILDREN,
	AMOUNT_SAMPLES,
	AMOUNT_PERIOD,
	AMOUNTS,
};

/* The parts of the table. Each ends with an entry that has no name. */
extern const struct field sample_keys[], branch_keys[], wait_keys[], amount_fields[AMOUNTS + 1];

/* In the order in which abbreviations match. */
struct field_table {
	const struct field **v;
	size_t n, cap;
	struct arena arena;
};

/* With the built-in fields. */
void field_table_init(struct field_table *table);
void field_table_free(struct field_table *table);

/* Finds or adds the key for "FIELD" or "EVENT.FIELD", if @event has such a field; or NULL. */
const struct field *field_table_of_event(struct field_table *table, struct event *event,
					 const char *name);

/* A built-in field by its whole name, which must exist. */
const struct field *field_named(const char *name);

#endif
