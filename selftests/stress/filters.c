// SPDX-License-Identifier: GPL-2.0
/* Random programs for PERFX_IOC_SET_FILTER, on events that are firing. */
#include <stdint.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "stress.h"

#define NR_TESTS   8
#define NR_EVENTS  4
#define ATTEMPTS   40
#define RAW_AROUND 48 /* bytes; some offsets fall outside the data */

static __u8 random_target(__u32 from, __u32 nr_tests)
{
	const __u32 target = from + 1 + random_below(3);

	return target < nr_tests ? target : PERFX_FILTER_KEEP + random_below(2);
}

static void random_test(struct perfx_filter_test *test)
{
	test->source = random_below(PERFX_FILTER_REL_LOC + 1);
	if (test->source != PERFX_FILTER_CPU && test->source != PERFX_FILTER_COMM) {
		test->offset = random_below(RAW_AROUND);
		test->size = test->source == PERFX_FILTER_CHARS ? random_below(RAW_AROUND) :
			     test->source > PERFX_FILTER_CHARS	? sizeof(__u32) :
								  1U << random_below(4);
	}
	if (test->source <= PERFX_FILTER_CPU) {
		test->op = random_below(PERFX_FILTER_ANY_BIT + 1);
		test->value = mrand48();
	} else {
		test->op = random_below(2) ? PERFX_FILTER_EQUAL : PERFX_FILTER_GLOB;
		test->length = random_below(1U << random_below(9));
		test->value = random_below(PERFX_MAX_FILTER_WORDS);
	}
}

void random_program(struct perfx_set_filter *request)
{
	static struct perfx_filter_test tests[PERFX_MAX_FILTER_TESTS];
	static __u64 data[PERFX_MAX_FILTER_WORDS];

	request->nr_tests = 1 + random_below(NR_TESTS);
	request->nr_words = ARRAY_SIZE(data);
	request->tests = (uintptr_t)tests;
	request->data = (uintptr_t)data;
	for (__u32 i = 0; i < request->nr_tests; i++) {
		tests[i] = (struct perfx_filter_test){
			.if_true = random_target(i, request->nr_tests),
			.if_false = random_target(i, request->nr_tests),
		};
		random_test(&tests[i]);
	}
	for (size_t i = random_below(8); i < ARRAY_SIZE(data); i += 8)
		data[i] = mrand48();
	mutate(tests, request->nr_tests * sizeof(*tests));
}

static bool add_event(const struct channel *channel)
{
	const bool from_driver = !random_below(4);
	struct perf_event_attr attr = event_attr(
		PERF_TYPE_TRACEPOINT,
		from_driver ? driver_event_id("rx") : tracepoint_id("syscalls/sys_enter_getpgid"));

	attr.sample_period = 1 + random_below(3);
	attr.sample_type |= random_below(4) ? PERF_SAMPLE_RAW : 0;
	attr.inherit = random_below(2);
	return !channel_add(channel, &attr, from_driver ? PERFX_EVENT_DRIVER : 0);
}

bool random_filters(void)
{
	struct channel channel;
	bool accepted = false;
	__u32 nr_events = 0;

	require(!channel_open(&channel, random_below(2), 1));
	for (int i = 0; i < NR_EVENTS; i++)
		nr_events += add_event(&channel);
	for (int i = 0; i < ATTEMPTS && nr_events; i++) {
		struct perfx_set_filter request = { .size = sizeof(request),
						    .handle = random_below(nr_events) };

		random_program(&request);
		accepted |= !ioctl(channel.fd, PERFX_IOC_SET_FILTER, &request);
		/* The argument may be taken for the place of a string. */
		syscall(SYS_getpgid, random_below(RAW_AROUND) << 16 | random_below(RAW_AROUND));
	}
	channel_close(&channel);
	return accepted;
}
