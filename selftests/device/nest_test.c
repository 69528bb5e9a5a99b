// SPDX-License-Identifier: GPL-2.0
/* A million numbered records from task, softirq, IRQ and NMI context at once, on four CPUs. */
#include <sys/utsname.h>

#include "check.h"
#include "selftests/modules/nest.h"

#define WRITERS	    4
#define PER_WRITER  "250000"
#define RING_PAGES  2048
#define CONTROL	    "/sys/kernel/debug/perfx_nest"
#define PADDING	    (offsetof(struct nest_record, interrupted) + 1)
#define PADDING_END offsetof(struct nest_record, fill)

struct tally {
	__u64 next[WRITERS][NEST_CONTEXTS];
	__u64 latest[WRITERS];
	__u64 delivered[NEST_CONTEXTS];
	__u64 nested[NEST_CONTEXTS]; /* written while another context was inside perfx_emit() */
	__u64 overtaken; /* by a nested record, between taking the time and reserving */
	__u64 announced, torn, repeated;
};

static bool is_whole(const struct record *record, const struct nest_record *payload)
{
	static const __u8 zeros[PADDING_END - PADDING];

	for (unsigned int i = 0; i < NEST_FILL_WORDS; i++) {
		if (payload->fill[i] != nest_fill(payload, i))
			return false;
	}
	return payload->cpu == record->cpu && payload->cpu < WRITERS &&
	       payload->context < NEST_CONTEXTS &&
	       !memcmp((const __u8 *)payload + PADDING, zeros, sizeof(zeros));
}

static void check(const struct record *record, void *data)
{
	struct nest_record payload = {};
	struct tally *tally = data;

	if (record->header.type == PERF_RECORD_LOST) {
		tally->announced += ((const __u64 *)record->body)[1];
		return;
	}
	if (record->raw_size >= sizeof(struct perfx_driver_header) + sizeof(payload))
		memcpy(&payload, record->raw + sizeof(struct perfx_driver_header), sizeof(payload));
	if (!record->raw || !is_whole(record, &payload)) {
		tally->torn++;
		return;
	}

	tally->repeated += payload.seq < tally->next[payload.cpu][payload.context];
	tally->next[payload.cpu][payload.context] = payload.seq + 1;
	tally->delivered[payload.context]++;
	tally->nested[payload.context] += !!payload.interrupted;
	tally->overtaken += record->time < tally->latest[payload.cpu];
	tally->latest[payload.cpu] = record->time;
}

static int write_records(void *cpu)
{
	pin_to(*(int *)cpu);
	return !write_text(CONTROL, PER_WRITER);
}

/* Returns whether all the writers succeeded. */
static bool run_writers(struct tally *tally)
{
	struct pollfd rings[WRITERS];
	int running = WRITERS, failed = 0, status;

	for (int cpu = 0; cpu < WRITERS; cpu++) {
		rings[cpu] = (struct pollfd){ .fd = channel.rings[cpu].fd, .events = POLLIN };
		failed += write(child_start(write_records, &cpu).gate, "", 1) != 1;
	}
	while (running) {
		poll(rings, WRITERS, 100);
		channel_drain(&channel, check, tally);
		if (waitpid(-1, &status, WNOHANG) > 0) {
			failed += !!status;
			running--;
		}
	}
	return !failed;
}

static __u64 read_total(void)
{
	char text[128] = "", *at = text;
	__u64 total = 0;

	read_text(CONTROL, text, sizeof(text));
	for (int context = 0; context < NEST_CONTEXTS; context++)
		total += strtoull(at, &at, 10);
	return total;
}

/* Whether this kernel lets @context break into a writer, which has preemption off. */
static bool can_nest(enum nest_context context)
{
	struct utsname kernel;

	if (uname(&kernel))
		die("uname");
	if (context == NEST_NMI)
		return !strcmp(kernel.machine, "x86_64");
	if (context == NEST_SOFTIRQ)
		return !strstr(kernel.version, "PREEMPT_RT");
	return context == NEST_IRQ;
}

TEST(none_is_torn_repeated_or_unaccounted_for)
{
	struct perfx_driver_schema schema;
	struct perf_event_attr attr;
	struct tally tally = {};
	__u64 written, delivered = 0;
	struct perfx_loss loss;

	NEEDS_CPUS(4);
	OPEN_CHANNEL(RING_PAGES, 0);
	load_module("perfx_nest");
	attr = driver_attr(&channel, "nest", "record", &schema);
	attr.use_clockid = 0;
	EXPECT_EQ(0, channel_add(&channel, &attr));
	EXPECT_TRUE(run_writers(&tally));
	EXPECT_EQ(0, channel_stop(&channel, PERFX_ALL));
	channel_drain(&channel, check, &tally);
	written = read_total();
	EXPECT_EQ(0, unload_module("perfx_nest"));
	loss = channel_loss(&channel, PERFX_ALL, PERFX_ALL);

	for (int context = 0; context < NEST_CONTEXTS; context++) {
		TH_LOG("context %d: %llu delivered, %llu of them nested", context,
		       tally.delivered[context], tally.nested[context]);
		delivered += tally.delivered[context];
		if (can_nest(context))
			EXPECT_LT(0, tally.nested[context]);
		if (context != NEST_NMI)
			EXPECT_LT(0, tally.delivered[context]);
	}
	TH_LOG("%llu written, %llu lost, %llu overtaken", written, loss.samples, tally.overtaken);
	EXPECT_LE(1000000, written);
	EXPECT_LT(0, tally.overtaken);
	EXPECT_EQ(0, tally.torn);
	EXPECT_EQ(0, tally.repeated);
	EXPECT_EQ(written, delivered + tally.announced + loss.unannounced);
	EXPECT_EQ(written, delivered + loss.samples);
}

TEST_HARNESS_MAIN
