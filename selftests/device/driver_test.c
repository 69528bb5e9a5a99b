// SPDX-License-Identifier: GPL-2.0
/* The driver interface, through the example driver. */
#include "check.h"

#define EXAMPLE "perfx_example"

struct rx {
	struct perfx_driver_header header;
	__u64 seq;
	__u32 len;
	__u16 queue;
	__u8 flags;
	__u8 padding[5];
} __attribute__((packed));

static int burst(void *count)
{
	return !set_parameter(EXAMPLE, "emit", count);
}

FIXTURE(driver)
{
	struct perfx_driver_schema schema;
	struct perf_event_attr rx;
};

FIXTURE_SETUP(driver)
{
	OPEN_CHANNEL(ROOMY_RING, 0);
	load_module(EXAMPLE);
	self->rx = driver_attr(&channel, "example", "rx", &self->schema);
	ASSERT_LE(PERFX_DRIVER_ID_MIN, self->rx.config);
}

FIXTURE_TEARDOWN(driver)
{
	unload_module(EXAMPLE);
}

TEST_F(driver, schema_has_typed_fields)
{
	static const struct perfx_driver_field expected[] = {
		{ "device", PERFX_FIELD_STRING, 8, 1, 8 },
		{ "budget", PERFX_FIELD_SIGNED, 16, 4, 1 },
		{ "packets", PERFX_FIELD_UNSIGNED, 20, 4, 4 },
	};
	struct perfx_driver_schema tick;

	EXPECT_EQ(16, self->schema.payload_size);
	EXPECT_EQ(PERFX_FIELD_HEX, self->schema.fields[3].type);
	ASSERT_NE(0, driver_attr(&channel, "example", "tick", &tick).config);
	EXPECT_EQ(28, tick.payload_size);
	ASSERT_EQ(ARRAY_SIZE(expected), tick.nr_fields);
	EXPECT_EQ(0, memcmp(expected, tick.fields, sizeof(expected)));
}

TEST_F(driver, payload_lies_between_samples_on_one_timeline)
{
	struct perf_event_attr marker = marker_attr();

	ASSERT_EQ(0, channel_watch_self(&channel, &self->rx));
	ASSERT_EQ(1, channel_add(&channel, &marker));
	call_marker(1);
	ASSERT_EQ(0, burst("10"));
	call_marker(1);
	ASSERT_EQ(0, channel_collect(&channel));

	ASSERT_EQ(12, channel.nr_records);
	for (int i = 0; i < 10; i++) {
		const struct record *record = &channel.records[1 + i];
		const struct rx expected = {
			.header = { .common_type = self->schema.id, .common_pid = gettid() },
			.seq = i,
			.len = 64 + i,
			.queue = i % 4,
			.flags = i == 9 ? 0x80 : 0,
		};

		ASSERT_EQ(0, record->event);
		ASSERT_EQ(sizeof(expected), record->raw_size);
		ASSERT_EQ(0, memcmp(&expected, record->raw, sizeof(expected)));
	}
}

TEST_F(driver, callchain_starts_in_the_driver)
{
	const struct record *record;

	self->rx.sample_type |= PERF_SAMPLE_CALLCHAIN;
	ASSERT_EQ(0, channel_watch_self(&channel, &self->rx));
	ASSERT_EQ(0, burst("1"));
	ASSERT_EQ(0, channel_collect(&channel));

	ASSERT_EQ(1, channel.nr_records);
	record = channel.records;
	ASSERT_LT(6, record->nr_callchain);
	EXPECT_EQ(PERF_CONTEXT_KERNEL, record->callchain[0]);
	EXPECT_EQ(record->ip, record->callchain[1]);
}

TEST_F(driver, period_and_scope_apply)
{
	struct child neighbour = child_start(burst, "100");

	pin_to(0);
	self->rx.sample_period = 10;
	ASSERT_EQ(0, channel_watch_self(&channel, &self->rx));
	ASSERT_EQ(0, child_finish(&neighbour));
	ASSERT_EQ(0, burst("55"));
	ASSERT_EQ(0, channel_collect(&channel));
	EXPECT_EQ(5, channel.nr_records);
}

TEST_F(driver, unloads_and_returns_during_a_recording)
{
	struct perfx_driver_schema schema;

	ASSERT_EQ(0, channel_add(&channel, &self->rx));
	ASSERT_EQ(0, burst("3"));
	ASSERT_EQ(0, unload_module(EXAMPLE));
	EXPECT_EQ(0, driver_attr(&channel, "example", "rx", &schema).config);
	EXPECT_EQ(-ENOENT, channel_add(&channel, &self->rx));

	load_module(EXAMPLE);
	EXPECT_EQ(self->rx.config, driver_attr(&channel, "example", "rx", &schema).config);
	ASSERT_EQ(0, burst("4"));
	ASSERT_EQ(0, channel_collect(&channel));
	EXPECT_EQ(7, count_samples(&channel, 0, gettid()));
}

TEST_F(driver, what_cannot_apply_is_refused)
{
	struct perf_event_attr attr = self->rx;

	attr.freq = 1;
	EXPECT_EQ(-EOPNOTSUPP, channel_add(&channel, &attr));
	attr.freq = 0;
	attr.exclude_kernel = 1;
	EXPECT_EQ(-EINVAL, channel_add(&channel, &attr));
	ASSERT_EQ(0, channel_add(&channel, &self->rx));
	EXPECT_EQ(-EEXIST, channel_add_as(&channel, &self->rx, 0, 0));
}

TEST_HARNESS_MAIN
