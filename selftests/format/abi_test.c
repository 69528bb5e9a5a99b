// SPDX-License-Identifier: GPL-2.0
/* What the device accepts and writes when it acts like each era of the kernel. */
#include <fcntl.h>
#include <sys/ioctl.h>

#include "activity.h"
#include "check.h"
#include "exact.h"

#define ABI_PARAMETER "/sys/module/perfx/parameters/abi"

/* Kernel versions in an order that compares. */
#define LINUX(major, minor, patch) ((major) << 16 | (minor) << 8 | (patch))
#define ALWAYS			   0

/* The bit fields of an attr are one word, after read_format. */
#define ATTR_FLAGS_OFFSET (offsetof(struct perf_event_attr, read_format) + sizeof(__u64))

static const struct {
	const char *name;
	int since;
	struct perf_event_attr bits;
} features[] = {
	{ "sample_id_all", LINUX(2, 6, 38), { .sample_id_all = 1 } },
	{ "exclude_guest", LINUX(3, 2, 0), { .exclude_guest = 1 } },
	{ "exclude_callchain_user", LINUX(3, 7, 0), { .exclude_callchain_user = 1 } },
	{ "STACK_USER", LINUX(3, 7, 0), { .sample_type = PERF_SAMPLE_STACK_USER } },
	{ "IDENTIFIER", LINUX(3, 12, 0), { .sample_type = PERF_SAMPLE_IDENTIFIER } },
	{ "mmap2", LINUX(3, 12, 0), { .mmap2 = 1 } },
	{ "comm_exec", LINUX(3, 16, 0), { .comm_exec = 1 } },
	{ "use_clockid", LINUX(4, 1, 0), { .use_clockid = 1 } },
	{ "context_switch", LINUX(4, 3, 0), { .context_switch = 1 } },
	{ "write_backward", LINUX(4, 7, 0), { .write_backward = 1 } },
	{ "mmap_data", LINUX(2, 6, 36), { .mmap_data = 1 } },
};

static const struct {
	__u32 type;
	int since;
} record_types[] = {
	{ PERF_RECORD_SAMPLE, ALWAYS },		{ PERF_RECORD_MMAP, ALWAYS },
	{ PERF_RECORD_COMM, ALWAYS },		{ PERF_RECORD_FORK, ALWAYS },
	{ PERF_RECORD_EXIT, ALWAYS },		{ PERF_RECORD_MMAP2, LINUX(3, 12, 0) },
	{ PERF_RECORD_SWITCH, LINUX(4, 3, 0) }, { PERF_RECORD_SWITCH_CPU_WIDE, LINUX(4, 3, 0) },
};

FIXTURE(abi)
{
	struct source source;
	char parameter[32]; /* its first value, once a test has changed it */
};

FIXTURE_VARIANT(abi)
{
	const char *name;
	enum perfx_abi abi;
	int version;
	__u32 attr_size; /* 0 if it grows with the kernel */
	__u64 fields;
};

FIXTURE_VARIANT_ADD(abi, v2_6_37){
	.name = "2.6.37",
	.abi = PERFX_ABI_2_6_37,
	.version = LINUX(2, 6, 37),
	.attr_size = PERF_ATTR_SIZE_VER1,
	.fields = (FIXED_FIELDS & ~PERF_SAMPLE_IDENTIFIER) | PERF_SAMPLE_CALLCHAIN |
		  PERF_SAMPLE_RAW,
};

FIXTURE_VARIANT_ADD(abi, v3_11){
	.name = "3.11",
	.abi = PERFX_ABI_3_11,
	.version = LINUX(3, 11, 0),
	.attr_size = PERF_ATTR_SIZE_VER3,
	.fields = (FIXED_FIELDS & ~PERF_SAMPLE_IDENTIFIER) | VARIABLE_FIELDS,
};

FIXTURE_VARIANT_ADD(abi, current){
	.name = "current",
	.abi = PERFX_ABI_CURRENT,
	.version = LINUX(5, 10, 0),
	.fields = FIXED_FIELDS | VARIABLE_FIELDS,
};

static int write_parameter(const char *value)
{
	const int fd = open(ABI_PARAMETER, O_WRONLY);
	const int err = fd < 0 || write(fd, value, strlen(value)) < 0 ? -errno : 0;

	close(fd);
	return err;
}

static void read_parameter(char *value, int size)
{
	FILE *file = fopen(ABI_PARAMETER, "r");

	if (!file || !fgets(value, size, file))
		value[0] = '\0';
	value[strcspn(value, "\n")] = '\0';
	if (file)
		fclose(file);
}

FIXTURE_SETUP(abi)
{
	const struct source_options options = { .abi = variant->abi, .pages = LARGE_RING_PAGES };

	SKIP_IF_UNAVAILABLE(false);
	if (!_metadata->exit_code)
		ASSERT_EQ(0, source_open(&self->source, &options));
}

FIXTURE_TEARDOWN(abi)
{
	if (self->parameter[0])
		EXPECT_EQ(0, write_parameter(self->parameter));
}

static bool has_trailers(const FIXTURE_VARIANT(abi) * variant)
{
	return variant->version >= LINUX(2, 6, 38);
}

TEST_F(abi, describes_itself)
{
	EXPECT_EQ(variant->abi, self->source.info.abi);
	EXPECT_EQ(variant->fields, self->source.info.sample_type);
	if (variant->attr_size)
		EXPECT_EQ(variant->attr_size, self->source.info.attr_size);
	if (!variant->attr_size)
		EXPECT_LE(PERF_ATTR_SIZE_VER5, self->source.info.attr_size);
}

TEST_F(abi, every_record_type_with_every_set_of_fixed_fields)
{
	for (int trailers = 0; trailers <= has_trailers(variant); trailers++) {
		for_each_subset(fields, variant->fields & FIXED_FIELDS) {
			struct event event = source_event(&self->source, SILENT_EVENT, fields);

			event.attr.sample_id_all = trailers;
			ASSERT_EQ(0, source_add(&self->source, &event));
			for (size_t i = 0; i < ARRAY_SIZE(record_types); i++) {
				struct facts facts =
					exact_facts(&self->source, record_types[i].type);

				if (record_types[i].since <= variant->version)
					ASSERT_MATCH(exact_mismatch(&self->source, &event, &facts));
				else
					ASSERT_EQ(-EINVAL,
						  source_inject(&self->source, &event, &facts));
			}
		}
	}
}

TEST_F(abi, later_attr_bits_are_invalid)
{
	for (size_t i = 0; i < ARRAY_SIZE(features); i++) {
		const __u8 *bits = (const void *)&features[i].bits;
		struct event event = source_event(&self->source, SILENT_EVENT, 0);
		__u8 *attr = (void *)&event.attr;

		for (size_t byte = 0; byte < ATTR_FLAGS_OFFSET + sizeof(__u64); byte++)
			attr[byte] |= bits[byte];
		if (event.attr.sample_type & PERF_SAMPLE_STACK_USER)
			event.attr.sample_stack_user = sizeof(__u64);
		EXPECT_EQ(features[i].since <= variant->version ? 0 : -EINVAL,
			  source_add(&self->source, &event))
		TH_LOG("with %s", features[i].name);
	}
}

TEST_F(abi, dummy_event_came_in_3_12)
{
	struct event event = source_event(&self->source, PERF_COUNT_SW_DUMMY, 0);

	EXPECT_EQ(variant->version >= LINUX(3, 12, 0) ? 0 : -ENOENT,
		  source_add(&self->source, &event));
}

TEST_F(abi, longer_attr_must_end_in_zeros)
{
	const __u32 known = self->source.info.attr_size;
	union {
		struct perf_event_attr attr;
		__u8 bytes[512];
	} longer = { .bytes = { 0 } };
	const size_t spots[] = { known, sizeof(longer) - 1 };
	struct perfx_add_event request = { .size = sizeof(request), .attr = (uintptr_t)&longer };

	longer.attr = source_event(&self->source, SILENT_EVENT, 0).attr;
	for (size_t i = 0; i < ARRAY_SIZE(spots); i++) {
		longer.attr.size = sizeof(longer);
		longer.bytes[spots[i]] = 1;
		ASSERT_EQ(-1, ioctl(self->source.channel, PERFX_IOC_ADD_EVENT, &request));
		EXPECT_EQ(E2BIG, errno);
		EXPECT_EQ(known, longer.attr.size);
		longer.bytes[spots[i]] = 0;
	}
	longer.attr.size = sizeof(longer);
	EXPECT_EQ(0, ioctl(self->source.channel, PERFX_IOC_ADD_EVENT, &request));
}

/* What perf of that era asked for, and got. */
TEST_F(abi, real_records_are_those_of_the_era)
{
	activity_fn *const activities[] = { cause_fault, cause_comm, cause_mmap,
					    cause_fork,	 cause_exit, cause_exec };
	struct event event = source_event(&self->source, PERF_COUNT_SW_PAGE_FAULTS,
					  variant->fields & FIXED_FIELDS);

	event.attr.sample_id_all = has_trailers(variant);
	event.attr.inherit = 1;
	event.attr.comm = 1;
	event.attr.mmap = 1;
	event.attr.task = 1;
	ASSERT_EQ(0, prepare_faults());
	ASSERT_EQ(0, source_add(&self->source, &event));
	for (size_t i = 0; i < ARRAY_SIZE(activities); i++) {
		struct facts facts;

		ASSERT_EQ(0, source_start(&self->source, &event));
		ASSERT_EQ(0, activities[i](&facts));
		ASSERT_EQ(0, source_stop(&self->source, &event));
		if (variant->version < LINUX(3, 16, 0))
			facts.misc &= ~PERF_RECORD_MISC_COMM_EXEC;
		if (!event.attr.use_clockid) {
			/* Any time but 0: user space cannot read that clock. */
			facts.time = 1;
			facts.time_slack = INT64_MAX;
		}
		ASSERT_MATCH(search_mismatch(&self->source, &event, &facts));
	}
}

TEST_F(abi, parameter_sets_the_default_of_later_channels)
{
	struct source_options options = { .default_abi = true, .pages = 1 };
	const enum perfx_abi other = variant->abi ? PERFX_ABI_CURRENT : PERFX_ABI_3_11;
	struct source first, second;
	char shown[sizeof(self->parameter)];

	read_parameter(self->parameter, sizeof(self->parameter));
	ASSERT_EQ(0, write_parameter(variant->name));
	EXPECT_EQ(-EINVAL, write_parameter("2.6.38"));
	read_parameter(shown, sizeof(shown));
	EXPECT_STREQ(variant->name, shown);
	ASSERT_EQ(0, source_open(&first, &options));
	EXPECT_EQ(variant->abi, first.info.abi);

	options.default_abi = false;
	options.abi = other;
	ASSERT_EQ(0, source_open(&second, &options));
	EXPECT_EQ(other, second.info.abi);

	ASSERT_EQ(0, write_parameter(variant->abi ? "current" : "3.11"));
	ASSERT_EQ(0, ioctl(first.channel, PERFX_IOC_GET_INFO, &first.info));
	EXPECT_EQ(variant->abi, first.info.abi);
}

TEST_F(abi, is_fixed_by_the_first_event)
{
	struct perfx_set_abi request = { .size = sizeof(request), .abi = PERFX_ABI_2_6_37 + 1 };
	struct event event = source_event(&self->source, SILENT_EVENT, 0);

	ASSERT_EQ(-1, ioctl(self->source.channel, PERFX_IOC_SET_ABI, &request));
	EXPECT_EQ(EINVAL, errno);
	ASSERT_EQ(0, source_add(&self->source, &event));
	request.abi = PERFX_ABI_3_11;
	ASSERT_EQ(-1, ioctl(self->source.channel, PERFX_IOC_SET_ABI, &request));
	EXPECT_EQ(EBUSY, errno);
}

TEST_HARNESS_MAIN
