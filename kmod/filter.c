// SPDX-License-Identifier: GPL-2.0
/* Checks a filter's program, so that perfx_filter.h can trust it, and gives it to its event. */
#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "counter.h"
#include "filter.h"
#include "perfx_filter.h"

/* It never changes once it is published, and is freed with its event. */
struct perfx_filter {
	u64 *data; /* after the tests */
	struct perfx_filter_test tests[];
};

static bool leads_on(u8 target, u32 from, u32 nr_tests)
{
	return target == PERFX_FILTER_KEEP || target == PERFX_FILTER_DROP ||
	       (target > from && target < nr_tests);
}

static bool source_is_valid(const struct perfx_filter_test *test)
{
	switch (test->source) {
	case PERFX_FILTER_UNSIGNED:
	case PERFX_FILTER_SIGNED:
		return is_power_of_2(test->size) && test->size <= sizeof(u64);
	case PERFX_FILTER_CPU:
	case PERFX_FILTER_COMM:
		return !test->offset && !test->size;
	case PERFX_FILTER_CHARS:
		return true;
	case PERFX_FILTER_DATA_LOC:
	case PERFX_FILTER_REL_LOC:
		return test->size == sizeof(u32);
	default:
		return false;
	}
}

/* The words of data that @test uses, or -EINVAL. */
static int operand_words(const struct perfx_filter_test *test, u32 nr_words)
{
	u32 words;

	if (test->source <= PERFX_FILTER_CPU)
		return test->op <= PERFX_FILTER_ANY_BIT && !test->length ? 0 : -EINVAL;

	if (test->op == PERFX_FILTER_EQUAL)
		words = DIV_ROUND_UP(test->length, sizeof(u64));
	else if (test->op == PERFX_FILTER_GLOB)
		words = PERFX_GLOB_ROWS * PERFX_GLOB_WORDS(test->length);
	else
		return -EINVAL;
	if (test->length > PERFX_MAX_FILTER_STRING || test->value > nr_words ||
	    words > nr_words - test->value)
		return -EINVAL;
	return words;
}

static int check_program(const struct perfx_filter *filter, const struct perfx_set_filter *request)
{
	u32 i, used = 0;

	for (i = 0; i < request->nr_tests; i++) {
		const struct perfx_filter_test *test = &filter->tests[i];
		int words = operand_words(test, request->nr_words);

		if (words < 0 || !source_is_valid(test) ||
		    memchr_inv(test->reserved, 0, sizeof(test->reserved)) ||
		    !leads_on(test->if_true, i, request->nr_tests) ||
		    !leads_on(test->if_false, i, request->nr_tests))
			return -EINVAL;
		used += words;
	}
	/* Tests may share data, so it is this sum that bounds the time of a run. */
	return used > PERFX_MAX_FILTER_WORDS ? -ENOSPC : 0;
}

static struct perfx_filter *load(const struct perfx_set_filter *request)
{
	const size_t tests_size = request->nr_tests * sizeof(struct perfx_filter_test);
	const size_t data_size = request->nr_words * sizeof(u64);
	struct perfx_filter *filter;
	int err = -EFAULT;

	filter = kvmalloc(sizeof(*filter) + tests_size + data_size, GFP_KERNEL_ACCOUNT);
	if (!filter)
		return ERR_PTR(-ENOMEM);
	filter->data = (u64 *)(filter->tests + request->nr_tests);

	if (!copy_from_user(filter->tests, u64_to_user_ptr(request->tests), tests_size) &&
	    !copy_from_user(filter->data, u64_to_user_ptr(request->data), data_size))
		err = check_program(filter, request);
	if (err) {
		kvfree(filter);
		return ERR_PTR(err);
	}
	return filter;
}

/* Whether the event's handler gets every hit as it is, with its RAW data. */
static bool sees_every_hit(const struct perfx_event *event)
{
	return event->from_driver ||
	       (event->attr.sample_period == 1 && event->attr.sample_type & PERF_SAMPLE_RAW);
}

int perfx_filter_set(struct perfx_channel *channel, const struct perfx_set_filter *request)
{
	struct perfx_event *event = xa_load(&channel->events, request->handle);
	struct perfx_filter *filter;
	int err = 0;

	lockdep_assert_held(&channel->lock);
	if (!event || event->attr.type != PERF_TYPE_TRACEPOINT || !request->nr_tests)
		return -EINVAL;
	if (request->nr_tests > PERFX_MAX_FILTER_TESTS ||
	    request->nr_words > PERFX_MAX_FILTER_WORDS)
		return -ENOSPC;
	/* The kernel would fit the period to all hits, and so pass over the rare ones. */
	if (event->attr.freq)
		return -EOPNOTSUPP;
	if (event->filter)
		return -EEXIST;

	filter = load(request);
	if (IS_ERR(filter))
		return PTR_ERR(filter);
	if (sees_every_hit(event))
		perfx_filter_publish(event, filter);
	else
		err = perfx_counters_hand_over(event, filter);
	if (err)
		kvfree(filter);
	return err;
}

void perfx_filter_free(struct perfx_filter *filter)
{
	kvfree(filter);
}

bool perfx_filter_keeps(const struct perfx_filter *filter, const void *raw, u32 raw_size)
{
	const struct perfx_filter_hit hit = {
		.raw = raw,
		.raw_size = raw_size,
		.comm = current->comm,
		.cpu = smp_processor_id(),
	};

	BUILD_BUG_ON(sizeof(current->comm) < PERFX_COMM_SIZE);
	return perfx_filter_run(filter->tests, filter->data, &hit);
}
