// SPDX-License-Identifier: GPL-2.0
#include "fields/table.h"

#define SHARE(member, columns)                                                              \
	.kind = FIELD_AMOUNT, .offset = offsetof(struct amounts, member), .is_share = true, \
	.width = (columns)
#define MEAN(index)                                   \
	.kind = FIELD_AMOUNT, .needs = NEEDS_WEIGHTS, \
	.offset = offsetof(struct amounts, weights[index]), .is_mean = true, .width = 8
#define SUM(member) .kind = FIELD_AMOUNT, .offset = offsetof(struct amounts, member), .width = 12

const struct field amount_fields[AMOUNTS + 1] = {
	[AMOUNT_OVERHEAD] = { "overhead", "Overhead", "the row's share of the period",
			      SHARE(period, 8) },
	[AMOUNT_SYS] = { "overhead_sys", "sys", "the part of that in the kernel", SHARE(sys, 8) },
	[AMOUNT_USER] = { "overhead_us", "usr", "the part of that in user space", SHARE(user, 8) },
	[AMOUNT_GUEST_SYS] = { "overhead_guest_sys", "guest sys", "the part in a guest's kernel",
			       SHARE(guest_sys, 9) },
	[AMOUNT_GUEST_USER] = { "overhead_guest_us", "guest usr",
				"the part in a guest's user space", SHARE(guest_user, 9) },
	[AMOUNT_CHILDREN] = { "overhead_children", "Children", "the share with all that was called",
			      SHARE(with_children, 8) },
	[AMOUNT_SAMPLES] = { "sample", "Samples", "the number of samples", SUM(count) },
	[AMOUNT_PERIOD] = { "period", "Period", "the sum of their periods", SUM(period) },
	[AMOUNT_WEIGHT] = { "weight1", "Weight1", "their mean weight", MEAN(0) },
	[AMOUNT_INSTRUCTION_LATENCY] = { "weight2", "Weight2", "their mean instruction latency",
					 MEAN(1), .other_names = { "ins_lat" } },
	[AMOUNT_RETIRE_LATENCY] = { "weight3", "Weight3", "their mean retire latency", MEAN(2),
				    .other_names = { "retire_lat", "p_stage_cyc" } },
};

static const struct field *const parts[] = { sample_keys, detail_keys, branch_keys,
					     memory_keys, wait_keys,   amount_fields };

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
