// SPDX-License-Identifier: GPL-2.0
/* Streams with chosen values, through the module's real encoder and rings. */
#include <limits.h>
#include <sched.h>
#include <sys/ioctl.h>

#include "check.h"
#include "exact.h"

#define WORD	  sizeof(__u64)
#define COMM_SIZE 16

FIXTURE(exact)
{
	struct source source;
	struct event event;
	struct facts facts;
	cpu_set_t online;
};

FIXTURE_SETUP(exact)
{
	const struct source_options options = { .pages = LARGE_RING_PAGES };

	SKIP_IF_UNAVAILABLE(false);
	if (_metadata->exit_code)
		return;
	ASSERT_EQ(0, sched_getaffinity(0, sizeof(self->online), &self->online));
	ASSERT_EQ(0, source_open(&self->source, &options));
}

FIXTURE_TEARDOWN(exact)
{
}

static void add(struct __test_metadata *_metadata, FIXTURE_DATA(exact) * self, __u32 type,
		__u64 fields, __u32 stack)
{
	struct perf_event_attr *attr = &self->event.attr;

	self->event = source_event(&self->source, SILENT_EVENT, fields);
	attr->sample_id_all = 1;
	attr->sample_regs_user = fields & PERF_SAMPLE_REGS_USER ? self->source.info.regs_user : 0;
	attr->sample_stack_user = fields & PERF_SAMPLE_STACK_USER ? stack : 0;
	ASSERT_EQ(0, source_add(&self->source, &self->event));
	self->facts = exact_facts(&self->source, type);
}

static const char *mismatch(FIXTURE_DATA(exact) * self)
{
	return exact_mismatch(&self->source, &self->event, &self->facts);
}

static int inject(FIXTURE_DATA(exact) * self)
{
	return source_inject(&self->source, &self->event, &self->facts);
}

/* Write and consume @bytes of samples that are nearly all nonzero. */
static void advance(struct __test_metadata *_metadata, FIXTURE_DATA(exact) * self,
		    const struct event *raw, size_t bytes)
{
	struct facts facts = exact_facts(&self->source, PERF_RECORD_SAMPLE);

	while (bytes) {
		const size_t size = bytes > RECORD_MAX ? RECORD_MAX / 2 / WORD * WORD : bytes;

		facts.data_size = size - sizeof(struct perf_event_header) - sizeof(__u32);
		ASSERT_EQ(0, source_inject(&self->source, raw, &facts));
		ASSERT_NE(NULL, ring_next(&self->source.ring));
		bytes -= size;
	}
}

/* In a fresh ring, padding that is never written would pass for zeros. */
static void soil_ring(struct __test_metadata *_metadata, FIXTURE_DATA(exact) * self)
{
	add(_metadata, self, PERF_RECORD_SAMPLE, PERF_SAMPLE_RAW, 0);
	advance(_metadata, self, &self->event, self->source.ring.size);
}

TEST_F(exact, every_set_of_variable_fields)
{
	soil_ring(_metadata, self);
	for_each_subset(fields, VARIABLE_FIELDS | PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_PERIOD) {
		add(_metadata, self, PERF_RECORD_SAMPLE, fields, 32);
		ASSERT_MATCH(mismatch(self));
		/* As for a kernel thread. */
		self->facts.regs = NULL;
		ASSERT_MATCH(mismatch(self));
	}
}

TEST_F(exact, raw_data_of_every_alignment)
{
	soil_ring(_metadata, self);
	add(_metadata, self, PERF_RECORD_SAMPLE, FIXED_FIELDS | VARIABLE_FIELDS, 32);
	for (self->facts.data_size = 0; self->facts.data_size <= 3 * WORD; self->facts.data_size++)
		ASSERT_MATCH(mismatch(self));
}

TEST_F(exact, largest_raw_data)
{
	add(_metadata, self, PERF_RECORD_SAMPLE, PERF_SAMPLE_RAW, 0);
	self->facts.data_size = RECORD_MAX - sizeof(struct perf_event_header) - sizeof(__u32);
	ASSERT_MATCH(mismatch(self));
	self->facts.data_size++;
	EXPECT_EQ(-EMSGSIZE, inject(self));
	ASSERT_EMPTY(&self->source.ring);
}

TEST_F(exact, callchains_from_empty_to_largest)
{
	const __u32 most = RECORD_MAX / WORD - 2;
	const __u32 lengths[] = { 0, 1, 2, PERF_MAX_STACK_DEPTH, PERFX_MAX_STACK + 1, most };

	add(_metadata, self, PERF_RECORD_SAMPLE, PERF_SAMPLE_CALLCHAIN, 0);
	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		self->facts.nr_callchain = lengths[i];
		ASSERT_MATCH(mismatch(self));
	}
	self->facts.nr_callchain = most + 1;
	EXPECT_EQ(-EMSGSIZE, inject(self));
	ASSERT_EMPTY(&self->source.ring);
}

TEST_F(exact, stacks_shorter_and_longer_than_the_dump)
{
	const __u32 dumps[] = { 8, 64, 8192, RECORD_MAX };

	for (size_t i = 0; i < ARRAY_SIZE(dumps); i++) {
		const __u32 sizes[] = { 0, 1, dumps[i] - 1, dumps[i], RECORD_MAX };

		add(_metadata, self, PERF_RECORD_SAMPLE, FIXED_FIELDS | VARIABLE_FIELDS, dumps[i]);
		for (size_t j = 0; j < ARRAY_SIZE(sizes); j++) {
			self->facts.stack_size = sizes[j];
			ASSERT_MATCH(mismatch(self));
		}
	}
}

TEST_F(exact, each_register_alone)
{
	const __u64 all = self->source.info.regs_user;

	if (!all)
		SKIP(return, "no user registers on this architecture");
	self->facts = exact_facts(&self->source, PERF_RECORD_SAMPLE);
	for (__u64 left = all; left; left &= left - 1) {
		self->event = source_event(&self->source, SILENT_EVENT, PERF_SAMPLE_REGS_USER);
		self->event.attr.sample_regs_user = left & -left;
		ASSERT_EQ(0, source_add(&self->source, &self->event));
		ASSERT_MATCH(mismatch(self));
	}
}

/* The shortest and the longest names, with every amount of padding. */
static void check_names(struct __test_metadata *_metadata, FIXTURE_DATA(exact) * self, __u32 type,
			__u32 limit)
{
	soil_ring(_metadata, self);
	add(_metadata, self, type, FIXED_FIELDS, 0);
	for (__u32 i = 0; i <= WORD; i++) {
		self->facts.data_size = i;
		ASSERT_MATCH(mismatch(self));
		self->facts.data_size = limit - 1 - i;
		ASSERT_MATCH(mismatch(self));
	}
	self->facts.data_size = limit;
	EXPECT_GT(0, inject(self));
	ASSERT_EMPTY(&self->source.ring);
}

TEST_F(exact, comm_names)
{
	check_names(_metadata, self, PERF_RECORD_COMM, COMM_SIZE);
}

TEST_F(exact, mmap_paths)
{
	check_names(_metadata, self, PERF_RECORD_MMAP, PATH_MAX);
}

TEST_F(exact, mmap2_paths)
{
	check_names(_metadata, self, PERF_RECORD_MMAP2, PATH_MAX);
}

static void check_every_split(struct __test_metadata *_metadata, FIXTURE_DATA(exact) * self,
			      __u32 type)
{
	const struct ring *ring = &self->source.ring;
	struct event raw;
	size_t size;

	soil_ring(_metadata, self);
	raw = self->event;
	add(_metadata, self, type, FIXED_FIELDS | VARIABLE_FIELDS, 32);
	ASSERT_MATCH(mismatch(self));
	size = ring_head(ring) - ring->size;

	for (size_t before_end = 0; before_end <= size; before_end += WORD) {
		advance(_metadata, self, &raw,
			ring->size - (ring_head(ring) + before_end) % ring->size);
		ASSERT_EQ(0, (ring_head(ring) + before_end) % ring->size);
		ASSERT_MATCH(mismatch(self));
	}
}

TEST_F(exact, sample_wraps_at_every_word)
{
	check_every_split(_metadata, self, PERF_RECORD_SAMPLE);
}

TEST_F(exact, side_band_wraps_at_every_word)
{
	check_every_split(_metadata, self, PERF_RECORD_MMAP2);
}

/* Ordering is the reader's job: ties, late records and the times that mean "none" stay put. */
TEST_F(exact, each_cpu_keeps_its_records_in_order_of_arrival)
{
	static const __u64 times[] = { 300, 100, 100, 0, 200, ~0ULL, 1 };
	static struct ring rings[CPU_SETSIZE];
	const __u32 last = self->source.cpu;

	add(_metadata, self, PERF_RECORD_SAMPLE, FIXED_FIELDS, 0);
	rings[last] = self->source.ring;
	for (__u32 cpu = 0; cpu < last; cpu++)
		ASSERT_EQ(0, source_open_ring(&self->source, cpu, &rings[cpu]));

	for (int reading = 0; reading <= 1; reading++) {
		for (size_t i = 0; i < ARRAY_SIZE(times) * (last + 1); i++) {
			const __u32 cpu = i % (last + 1);

			if (!CPU_ISSET(cpu, &self->online))
				continue;
			self->facts.cpu = cpu;
			self->facts.id = self->event.id - last + cpu;
			self->facts.time = times[i / (last + 1)];
			self->facts.addr = i;
			if (reading)
				ASSERT_MATCH(layout_mismatch(ring_next(&rings[cpu]),
							     &self->event.attr, &self->facts));
			else
				ASSERT_EQ(0, inject(self));
		}
	}
	for (__u32 cpu = 0; cpu <= last; cpu++)
		ASSERT_EMPTY(&rings[cpu]);
}

static struct perfx_loss loss_of(struct __test_metadata *_metadata, FIXTURE_DATA(exact) * self)
{
	struct perfx_loss loss = { .size = sizeof(loss), .handle = PERFX_ALL, .cpu = PERFX_ALL };

	ASSERT_EQ(0, ioctl(self->source.channel, PERFX_IOC_GET_LOSS, &loss));
	return loss;
}

TEST_F(exact, lost_counts_any_type_and_belongs_to_the_next_writer)
{
	struct facts lost;

	add(_metadata, self, PERF_RECORD_SAMPLE, PERF_SAMPLE_RAW, 0);
	self->facts.data_size = RECORD_MAX / 2;
	while (!inject(self))
		ASSERT_LT(ring_head(&self->source.ring), self->source.ring.size);
	ASSERT_EQ(0, ring_pause(&self->source.ring, true));
	self->facts = exact_facts(&self->source, PERF_RECORD_COMM);
	ASSERT_EQ(-ENOSPC, inject(self));
	ASSERT_EQ(-ENOSPC, inject(self));
	ASSERT_EQ(0, ring_pause(&self->source.ring, false));
	EXPECT_EQ(1, loss_of(_metadata, self).samples);
	EXPECT_EQ(2, loss_of(_metadata, self).sideband);
	EXPECT_EQ(3, loss_of(_metadata, self).unannounced);
	self->source.ring.control->data_tail = ring_head(&self->source.ring);

	add(_metadata, self, PERF_RECORD_FORK, TRAILER_FIELDS, 0);
	ASSERT_EQ(0, inject(self));
	lost = self->facts;
	lost.type = PERF_RECORD_LOST;
	lost.misc = 0;
	lost.lost = 3;
	ASSERT_MATCH(next_mismatch(&self->source, &self->event, &lost));
	ASSERT_MATCH(next_mismatch(&self->source, &self->event, &self->facts));
	EXPECT_EQ(0, loss_of(_metadata, self).unannounced);
}

TEST_F(exact, wrong_requests_write_nothing)
{
	const __u32 types[] = { 0, PERF_RECORD_LOST, PERF_RECORD_READ, PERF_RECORD_MAX, ~0U };

	add(_metadata, self, PERF_RECORD_SAMPLE, FIXED_FIELDS | PERF_SAMPLE_RAW, 0);
	self->facts.data = NULL;
	EXPECT_EQ(-EFAULT, inject(self));
	self->facts = exact_facts(&self->source, PERF_RECORD_SAMPLE);
	self->facts.cpu = self->source.info.nr_cpus;
	EXPECT_GT(0, inject(self));
	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		self->facts = exact_facts(&self->source, types[i]);
		EXPECT_EQ(-EINVAL, inject(self));
	}
	self->facts = exact_facts(&self->source, PERF_RECORD_SAMPLE);
	self->event.handle++;
	EXPECT_GT(0, inject(self));
	ASSERT_EMPTY(&self->source.ring);
	EXPECT_EQ(0, loss_of(_metadata, self).unannounced);
}

TEST_HARNESS_MAIN
