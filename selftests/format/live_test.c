// SPDX-License-Identifier: GPL-2.0
/*
 * Real records from real activity, from /dev/perfx and from the stock kernel's perf_event_open().
 * The stock variant shows that the expectations are right.
 */
#include <poll.h>

#include "activity.h"
#include "check.h"

#define POLL_TIMEOUT_MS 60000

/* With these, a sample takes 72 bytes, which do not divide a page; with only ADDR, 16 do. */
#define ODD_FIELDS (FIXED_FIELDS & ~PERF_SAMPLE_PERIOD)
#define ODD_SIZE   72U
#define EVEN_SIZE  16U

FIXTURE(live)
{
	struct source_options options;
	struct source source;
	struct event event;
	struct facts facts;
};

FIXTURE_VARIANT(live)
{
	bool stock;
};

FIXTURE_VARIANT_ADD(live, perfx){ .stock = false };
FIXTURE_VARIANT_ADD(live, stock){ .stock = true };

FIXTURE_SETUP(live)
{
	self->options = (struct source_options){ .stock = variant->stock, .pages = 1 };
	SKIP_IF_UNAVAILABLE(variant->stock);
}

FIXTURE_TEARDOWN(live)
{
}

static void open_source(struct __test_metadata *_metadata, FIXTURE_DATA(live) * self)
{
	ASSERT_EQ(0, source_open(&self->source, &self->options));
	ASSERT_EQ(0, prepare_faults());
}

static void describe_faults(FIXTURE_DATA(live) * self, __u64 fields)
{
	self->event = source_event(&self->source, PERF_COUNT_SW_PAGE_FAULTS, fields);
	self->event.attr.sample_id_all = 1;
}

static void start(struct __test_metadata *_metadata, FIXTURE_DATA(live) * self)
{
	ASSERT_EQ(0, source_add(&self->source, &self->event));
	ASSERT_EQ(0, source_start(&self->source, &self->event));
}

static void start_faults(struct __test_metadata *_metadata, FIXTURE_DATA(live) * self, __u64 fields)
{
	open_source(_metadata, self);
	describe_faults(self, fields);
	start(_metadata, self);
}

/* The facts then fit each of the faults. */
static void fault(struct __test_metadata *_metadata, FIXTURE_DATA(live) * self, size_t times)
{
	__u64 first = 0;

	while (times--) {
		ASSERT_EQ(0, cause_fault(&self->facts));
		first = first ?: self->facts.time;
	}
	self->facts.time_slack += self->facts.time - first;
	self->facts.time = first;
}

static void record(struct __test_metadata *_metadata, FIXTURE_DATA(live) * self,
		   activity_fn *activity)
{
	start(_metadata, self);
	ASSERT_EQ(0, activity(&self->facts));
	ASSERT_EQ(0, source_stop(&self->source, &self->event));
}

static void expect_samples(struct __test_metadata *_metadata, FIXTURE_DATA(live) * self,
			   size_t count)
{
	while (count--)
		ASSERT_MATCH(next_mismatch(&self->source, &self->event, &self->facts));
	ASSERT_EMPTY(&self->source.ring);
}

/* A loss is announced ahead of the next record, and by that record's event and task. */
static void expect_loss(struct __test_metadata *_metadata, FIXTURE_DATA(live) * self, __u64 count)
{
	struct facts lost;

	fault(_metadata, self, 1);
	lost = self->facts;
	lost.type = PERF_RECORD_LOST;
	lost.misc = 0;
	lost.lost = count;
	ASSERT_MATCH(next_mismatch(&self->source, &self->event, &lost));
	expect_samples(_metadata, self, 1);
}

TEST_F(live, sample_with_every_set_of_fixed_fields)
{
	open_source(_metadata, self);
	for_each_subset(fields, FIXED_FIELDS) {
		describe_faults(self, fields);
		self->event.attr.sample_id_all = __builtin_parityll(fields);
		record(_metadata, self, cause_fault);
		expect_samples(_metadata, self, 1);
	}
}

#if defined(__x86_64__) || defined(__aarch64__)
#include <asm/perf_regs.h>

#ifdef __x86_64__
#define IP_REGISTER PERF_REG_X86_IP
#else
#define IP_REGISTER PERF_REG_ARM64_PC
#endif

/* Only the faulting instruction is known, so it is the one frame and the one register. */
static void check_variable_fields(struct __test_metadata *_metadata, FIXTURE_DATA(live) * self,
				  __u64 fields, __u32 stack, bool frames)
{
	struct perf_event_attr *attr = &self->event.attr;
	__u64 callchain[] = { PERF_CONTEXT_USER, 0 };

	describe_faults(self, fields);
	attr->sample_max_stack = 1;
	attr->exclude_callchain_user = !frames;
	if (fields & PERF_SAMPLE_REGS_USER)
		attr->sample_regs_user = 1ULL << IP_REGISTER;
	if (fields & PERF_SAMPLE_STACK_USER)
		attr->sample_stack_user = stack;
	record(_metadata, self, cause_fault);

	callchain[1] = self->facts.ip;
	self->facts.callchain = callchain;
	self->facts.nr_callchain = frames ? ARRAY_SIZE(callchain) : 0;
	self->facts.regs = &self->facts.ip;
	self->facts.unknown = UNKNOWN_STACK;
	expect_samples(_metadata, self, 1);
}

TEST_F(live, sample_with_every_set_of_variable_fields)
{
	open_source(_metadata, self);
	for_each_subset(fields, VARIABLE_FIELDS) {
		check_variable_fields(_metadata, self, fields, 64, true);
		check_variable_fields(_metadata, self, fields | FIXED_FIELDS, 8, false);
	}
}

TEST_F(live, largest_stack_is_trimmed_to_fit)
{
	self->options.pages = LARGE_RING_PAGES;
	open_source(_metadata, self);
	check_variable_fields(_metadata, self, FIXED_FIELDS | VARIABLE_FIELDS, RECORD_MAX, true);
	ASSERT_EQ(RECORD_MAX, ring_head(&self->source.ring));
}
#endif

static void check_trailer(struct __test_metadata *_metadata, FIXTURE_DATA(live) * self,
			  activity_fn *activity, __u64 fields, bool sample_id_all)
{
	struct perf_event_attr *attr = &self->event.attr;
	const __u32 type = self->facts.type;

	self->event = source_event(&self->source, PERF_COUNT_SW_DUMMY, fields);
	attr->sample_id_all = sample_id_all;
	attr->comm = type == PERF_RECORD_COMM;
	attr->comm_exec = attr->comm;
	attr->mmap2 = type == PERF_RECORD_MMAP2;
	attr->mmap = type == PERF_RECORD_MMAP || attr->mmap2;
	attr->task = type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT;
	attr->context_switch = type == PERF_RECORD_SWITCH || type == PERF_RECORD_SWITCH_CPU_WIDE;
	attr->inherit = activity == cause_exit || activity == cause_exec;
	record(_metadata, self, activity);
	ASSERT_MATCH(search_mismatch(&self->source, &self->event, &self->facts));
}

/* Each set of the @varied fields beside all the others, then no trailer at all. */
static void check_trailers(struct __test_metadata *_metadata, FIXTURE_DATA(live) * self,
			   activity_fn *activity, __u64 varied)
{
	self->options.pages = LARGE_RING_PAGES;
	ASSERT_EQ(0, source_open(&self->source, &self->options));
	/* A run with nothing recording tells which type of record to ask for. */
	ASSERT_EQ(0, activity(&self->facts));
	for_each_subset(fields, varied)
		check_trailer(_metadata, self, activity, fields | (FIXED_FIELDS & ~varied), true);
	check_trailer(_metadata, self, activity, FIXED_FIELDS, false);
}

TEST_F(live, comm)
{
	check_trailers(_metadata, self, cause_comm, TRAILER_FIELDS);
}

TEST_F(live, comm_of_exec)
{
	check_trailers(_metadata, self, cause_exec, PERF_SAMPLE_IDENTIFIER);
}

TEST_F(live, mmap)
{
	check_trailers(_metadata, self, cause_mmap, TRAILER_FIELDS);
}

TEST_F(live, mmap2)
{
	check_trailers(_metadata, self, cause_mmap2, TRAILER_FIELDS);
}

TEST_F(live, fork)
{
	check_trailers(_metadata, self, cause_fork, TRAILER_FIELDS);
}

TEST_F(live, fork_of_thread)
{
	check_trailers(_metadata, self, cause_new_thread, PERF_SAMPLE_IDENTIFIER);
}

TEST_F(live, exit)
{
	check_trailers(_metadata, self, cause_exit, TRAILER_FIELDS);
}

TEST_F(live, switch_out)
{
	check_trailers(_metadata, self, cause_switch_out, TRAILER_FIELDS);
}

TEST_F(live, switch_in)
{
	check_trailers(_metadata, self, cause_switch_in, PERF_SAMPLE_IDENTIFIER);
}

TEST_F(live, switch_cpu_wide)
{
	self->options.whole_cpu = true;
	check_trailers(_metadata, self, cause_cpu_wide_switch, TRAILER_FIELDS);
}

TEST_F(live, lost_with_every_trailer)
{
	open_source(_metadata, self);
	for_each_subset(fields, TRAILER_FIELDS | PERF_SAMPLE_ADDR) {
		const size_t count = 1 + fields % 3;

		describe_faults(self, fields);
		self->event.attr.sample_id_all = !!(fields & PERF_SAMPLE_ADDR);
		start(_metadata, self);
		ASSERT_EQ(0, ring_pause(&self->source.ring, true));
		fault(_metadata, self, count);
		ASSERT_EQ(0, ring_pause(&self->source.ring, false));
		ASSERT_EMPTY(&self->source.ring);
		expect_loss(_metadata, self, count);
		ASSERT_EQ(0, source_stop(&self->source, &self->event));
	}
}

/* This is all that a reader has to go on before it knows a record's event. */
TEST_F(live, identifier_is_first_in_samples_and_last_in_trailers)
{
	struct event names;
	const union record *found;

	start_faults(_metadata, self, FIXED_FIELDS);
	names = source_event(&self->source, PERF_COUNT_SW_DUMMY, TRAILER_FIELDS & ~PERF_SAMPLE_ID);
	names.attr.comm = 1;
	names.attr.sample_id_all = 1;
	ASSERT_EQ(0, source_add(&self->source, &names));
	ASSERT_EQ(0, source_start(&self->source, &names));
	ASSERT_NE(self->event.id, names.id);
	fault(_metadata, self, 1);
	ASSERT_EQ(0, cause_comm(&self->facts));

	found = ring_next(&self->source.ring);
	ASSERT_NE(NULL, found);
	EXPECT_EQ(self->event.id, found->words[1]);
	found = ring_next(&self->source.ring);
	ASSERT_NE(NULL, found);
	EXPECT_EQ(names.id, found->words[found->header.size / sizeof(__u64) - 1]);
}

TEST_F(live, control_page_describes_the_ring)
{
	self->options.pages = 4;
	open_source(_metadata, self);
	EXPECT_EQ((__u64)getpagesize(), self->source.ring.control->data_offset);
	EXPECT_EQ(4ULL * getpagesize(), self->source.ring.control->data_size);
	EXPECT_EQ(0, ring_head(&self->source.ring));
}

/* Nine laps split a sample of nine words at each of its words. */
TEST_F(live, records_wrap_and_head_runs_freely)
{
	start_faults(_metadata, self, ODD_FIELDS);
	for (__u64 total = ODD_SIZE; total < 10 * self->source.ring.size; total += ODD_SIZE) {
		fault(_metadata, self, 1);
		ASSERT_EQ(total, ring_head(&self->source.ring));
		expect_samples(_metadata, self, 1);
	}
}

TEST_F(live, full_ring_keeps_old_records_and_counts_the_rest)
{
	const size_t fit = getpagesize() / ODD_SIZE;

	start_faults(_metadata, self, ODD_FIELDS);
	/* The second time, the count must have started again from 0. */
	for (size_t extra = 7; extra <= 8; extra++) {
		struct facts kept;

		fault(_metadata, self, fit);
		kept = self->facts;
		fault(_metadata, self, extra);
		self->facts = kept;
		expect_samples(_metadata, self, fit);
		expect_loss(_metadata, self, extra);
	}
}

TEST_F(live, ring_never_fills_completely)
{
	const size_t slots = getpagesize() / EVEN_SIZE;

	start_faults(_metadata, self, PERF_SAMPLE_ADDR);
	fault(_metadata, self, slots);
	expect_samples(_metadata, self, slots - 1);
	expect_loss(_metadata, self, 1);
}

TEST_F(live, lost_and_next_record_fit_together_or_not_at_all)
{
	const size_t fit = getpagesize() / ODD_SIZE;

	start_faults(_metadata, self, ODD_FIELDS);
	fault(_metadata, self, fit + 1);
	/* Now there is room for a sample or for a LOST record, but not for both. */
	ASSERT_NE(NULL, ring_next(&self->source.ring));
	ASSERT_EQ(0, cause_fault(&(struct facts){ 0 }));
	expect_samples(_metadata, self, fit - 1);
	expect_loss(_metadata, self, 2);
}

static bool readable(const struct ring *ring, int timeout_ms)
{
	struct pollfd request = { .fd = ring->fd, .events = POLLIN };

	return poll(&request, 1, timeout_ms) == 1 && request.revents == POLLIN;
}

static void check_wakeup(struct __test_metadata *_metadata, FIXTURE_DATA(live) * self, size_t quiet)
{
	fault(_metadata, self, quiet);
	EXPECT_FALSE(readable(&self->source.ring, 10));
	fault(_metadata, self, 1);
	EXPECT_TRUE(readable(&self->source.ring, POLL_TIMEOUT_MS));
	/* Polling clears readiness, though the data is still there. */
	EXPECT_FALSE(readable(&self->source.ring, 0));
}

TEST_F(live, poll_wakes_at_half_the_ring)
{
	start_faults(_metadata, self, ODD_FIELDS);
	check_wakeup(_metadata, self, self->source.ring.size / 2 / ODD_SIZE);
}

TEST_F(live, poll_wakes_at_the_watermark)
{
	self->options.watermark = 3 * ODD_SIZE + 1;
	start_faults(_metadata, self, ODD_FIELDS);
	check_wakeup(_metadata, self, 3);
}

TEST_F(live, poll_wakes_after_a_number_of_samples)
{
	open_source(_metadata, self);
	describe_faults(self, ODD_FIELDS);
	self->event.attr.wakeup_events = 5;
	start(_metadata, self);
	check_wakeup(_metadata, self, 4);
}

TEST_F(live, overwrite_ring_holds_the_newest_first)
{
	const size_t fit = getpagesize() / ODD_SIZE, total = 3 * fit + 5;
	struct facts *history = calloc(total, sizeof(*history));
	const struct ring *ring = &self->source.ring;

	ASSERT_NE(NULL, history);
	self->options.overwrite = true;
	start_faults(_metadata, self, ODD_FIELDS);
	for (size_t i = 0; i < total; i++) {
		ASSERT_EQ(0, cause_fault(&history[i]));
		history[i].id = self->event.id;
	}
	ASSERT_EQ(0, ring_pause(ring, true));
	fault(_metadata, self, 1);

	ASSERT_EQ(-(__u64)(total * ODD_SIZE), ring_head(ring));
	for (size_t age = 0; age < fit; age++)
		ASSERT_MATCH(layout_mismatch(ring_record_at(ring, ring_head(ring) + age * ODD_SIZE),
					     &self->event.attr, &history[total - 1 - age]));
	free(history);
}

TEST_HARNESS_MAIN
