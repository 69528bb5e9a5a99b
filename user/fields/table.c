// SPDX-License-Identifier: GPL-2.0
#include "fields/table.h"

#define SHARE(member)                                                                       \
	.kind = FIELD_AMOUNT, .offset = offsetof(struct amounts, member), .is_share = true, \
	.width = 8
#define SUM(member) .kind = FIELD_AMOUNT, .offset = offsetof(struct amounts, member), .width = 12

const struct field amount_fields[AMOUNTS + 1] = {
	[AMOUNT_OVERHEAD] = { "overhead", "Overhead", "the row's share of the period",
			      SHARE(period) },
	[AMOUNT_SYS] = { "overhead_sys", "sys", "the part of that in the kernel", SHARE(sys) },
	[AMOUNT_USER] = { "overhead_us", "usr", "the part of that in user space", SHARE(user) },
	[AMOUNT_CHILDREN] = { "overhead_children", "Children", "the share with all that was called",
			      SHARE(with_children) },
	[AMOUNT_SAMPLES] = { "sample", "Samples", "the number of samples", SUM(count) },
	[AMOUNT_PERIOD] = { "period", "Period", "the sum of their periods", SUM(period) },
};

static const struct field *const parts[] = { sample_keys, branch_keys, wait_keys, amount_fields };

void field_table_init(struct field_table *table)
{
	*table = (struct field_table){};
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		for (const struct field *field = parts[i]; field->name; field++)
			vec_push(table, field);
	}
}

void field_table_free(struct field_table *table)
{
	arena_free(&table->arena);
	vec_free(table);
}

const struct field *field_named(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		for (const struct field *field = parts[i]; field->name; field++) {
			if (!strcmp(field->name, name))
				return field;
		}
	}
	abort();
}
