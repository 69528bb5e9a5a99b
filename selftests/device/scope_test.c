// SPDX-License-Identifier: GPL-2.0
/* Whose records a channel gets: CPUs, threads, processes, commands, namespaces and hotplug. */
#include <pthread.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "check.h"
#include "progs/job.h"

#define CALLS	     25
#define SETID_JOB    "/tmp/perfx-setid-job"
#define SCRIPT_JOB   "/tmp/perfx-script-job"
#define HOTPLUG_CPU  1
#define HOTPLUG_FILE "/sys/devices/system/cpu/cpu1/online"

static char *job_argv[] = { "./job", NULL };
static pthread_barrier_t both;

static int mark(void *unused)
{
	call_marker(CALLS);
	return 0;
}

static int mark_in_child(void)
{
	struct child child = child_start(mark, NULL);

	return child_finish(&child);
}

static void *mark_in_thread(void *unused)
{
	pthread_barrier_wait(&both);
	call_marker(CALLS);
	return NULL;
}

/* As a recorder asks for a command. */
static struct perf_event_attr command_attr(void)
{
	struct perf_event_attr attr = marker_attr();

	attr.disabled = 1;
	attr.enable_on_exec = 1;
	attr.inherit = 1;
	attr.mmap = 1;
	attr.mmap2 = 1;
	attr.comm = 1;
	attr.comm_exec = 1;
	attr.task = 1;
	return attr;
}

TEST(system_scope_has_every_task)
{
	struct perf_event_attr attr = marker_attr();
	struct child child = child_start(mark, NULL);

	OPEN_CHANNEL(ROOMY_RING, 0);
	ASSERT_EQ(0, channel_add(&channel, &attr));
	call_marker(CALLS);
	ASSERT_EQ(0, child_finish(&child));
	ASSERT_EQ(0, channel_collect(&channel));

	EXPECT_EQ(CALLS, count_samples(&channel, 0, gettid()));
	EXPECT_EQ(CALLS, count_samples(&channel, 0, child.pid));
}

TEST(cpus_limit_samples_but_not_side_band)
{
	struct perf_event_attr attr = marker_attr();
	__u32 cpu = 1, tid = gettid();

	NEEDS_CPUS(2);
	attr.task = 1;
	for (__u32 nr_pids = 0; nr_pids <= 1; nr_pids++) {
		OPEN_CHANNEL(ROOMY_RING, 0);
		ASSERT_EQ(0, REQUEST(channel.fd, SET_SCOPE, perfx_scope, .nr_cpus = 1,
				     .cpus = (unsigned long)&cpu, .nr_pids = nr_pids,
				     .pids = (unsigned long)&tid,
				     .kind = nr_pids ? PERFX_SCOPE_THREADS : PERFX_SCOPE_SYSTEM));
		ASSERT_EQ(0, channel_add(&channel, &attr));
		pin_to(1);
		call_marker(CALLS);
		pin_to(0);
		call_marker(1);
		ASSERT_EQ(0, mark_in_child());
		ASSERT_EQ(0, channel_collect(&channel));

		EXPECT_EQ(CALLS, count_samples(&channel, 0, ANY));
		EXPECT_EQ(1, count_records(&channel, PERF_RECORD_FORK, 0, gettid()));
	}
}

FIXTURE(running){};

FIXTURE_VARIANT(running)
{
	enum perfx_scope_kind kind;
	bool inherit;
	size_t tasks;
};

FIXTURE_VARIANT_ADD(running, thread){ PERFX_SCOPE_THREADS, false, 1 };
FIXTURE_VARIANT_ADD(running, thread_and_children){ PERFX_SCOPE_THREADS, true, 2 };
FIXTURE_VARIANT_ADD(running, process){ PERFX_SCOPE_PROCESSES, false, 2 };
FIXTURE_VARIANT_ADD(running, process_and_children){ PERFX_SCOPE_PROCESSES, true, 3 };

FIXTURE_SETUP(running)
{
	OPEN_CHANNEL(ROOMY_RING, 0);
}

FIXTURE_TEARDOWN(running)
{
}

/* Four tasks make the same calls: this one, its older thread, an older child and a newer one. */
TEST_F(running, tasks)
{
	struct perf_event_attr attr = marker_attr();
	struct child older = child_start(mark, NULL);
	pthread_t thread;

	pthread_barrier_init(&both, NULL, 2);
	ASSERT_EQ(0, pthread_create(&thread, NULL, mark_in_thread, NULL));
	attr.inherit = variant->inherit;
	attr.task = 1;
	ASSERT_EQ(0, channel_follow(&channel, variant->kind, getpid()));
	ASSERT_EQ(0, channel_add(&channel, &attr));

	mark_in_thread(NULL);
	ASSERT_EQ(0, pthread_join(thread, NULL));
	ASSERT_EQ(0, child_finish(&older));
	ASSERT_EQ(0, mark_in_child());
	ASSERT_EQ(0, channel_collect(&channel));

	EXPECT_EQ(variant->tasks * CALLS, count_samples(&channel, 0, ANY));
	EXPECT_EQ(variant->tasks - 1, count_records(&channel, PERF_RECORD_EXIT, 0, ANY));
	EXPECT_EQ(0, count_samples(&channel, 0, older.pid));
}

TEST(child_born_while_stopped_is_recorded_after_the_start)
{
	struct perf_event_attr attr = marker_attr();
	struct child child;

	OPEN_CHANNEL(ROOMY_RING, 0);
	attr.disabled = 1;
	attr.inherit = 1;
	ASSERT_EQ(0, channel_watch_self(&channel, &attr));
	child = child_start(mark, NULL);
	ASSERT_EQ(1, channel_add(&channel, &attr));
	ASSERT_EQ(0, channel_start(&channel, PERFX_ALL));
	ASSERT_EQ(0, child_finish(&child));
	ASSERT_EQ(0, channel_collect(&channel));

	EXPECT_EQ(CALLS, count_samples(&channel, 0, child.pid));
	EXPECT_EQ(CALLS, count_samples(&channel, 1, child.pid));
}

static int mark_then_exec(void *argv)
{
	call_marker(CALLS);
	return run_program(argv);
}

TEST(command_from_exec_on_without_its_neighbour)
{
	struct perf_event_attr attr = command_attr();
	struct child command = child_start(mark_then_exec, job_argv);
	struct child neighbour = child_start(run_program, job_argv);
	struct pollfd ring;

	OPEN_CHANNEL(ROOMY_RING, 0);
	ring = (struct pollfd){ .fd = channel.rings[0].fd };
	ASSERT_EQ(0, channel_follow(&channel, PERFX_SCOPE_PROCESSES, command.pid));
	ASSERT_EQ(0, channel_add(&channel, &attr));
	ASSERT_EQ(0, child_finish(&neighbour));
	EXPECT_EQ(0, poll(&ring, 1, 0));
	ASSERT_EQ(0, child_finish(&command));
	EXPECT_EQ(1, poll(&ring, 1, 0));
	EXPECT_EQ(POLLHUP, ring.revents);
	ASSERT_EQ(0, channel_collect(&channel));

	EXPECT_EQ(JOB_MARKERS, count_samples(&channel, 0, ANY));
	EXPECT_EQ(PERF_RECORD_COMM, channel.records->header.type);
	EXPECT_EQ(PERF_RECORD_MISC_COMM_EXEC, channel.records->header.misc);
	EXPECT_EQ(3, count_records(&channel, PERF_RECORD_COMM, 0, ANY));
	EXPECT_EQ(2, count_records(&channel, PERF_RECORD_FORK, 0, ANY));
	EXPECT_EQ(3, count_records(&channel, PERF_RECORD_EXIT, 0, ANY));
	for_each_record(&channel, record)
		ASSERT_NE((__u32)neighbour.pid, record->pid);
}

/* Past the marker, and past the repeat of the first frame that older stock kernels write. */
static const __u64 *first_frame(const struct record *sample)
{
	return sample->callchain + 1 + (sample->callchain[1] == sample->callchain[2]);
}

static bool same_frames(const struct record *a, const struct record *b)
{
	size_t count = a->callchain + a->nr_callchain - first_frame(a);

	/* In a chain that is cut short, the repeat has taken the last frame's place. */
	if (a->nr_callchain > PERF_MAX_STACK_DEPTH && b->nr_callchain == a->nr_callchain)
		count = a->nr_callchain - 2;
	else if (first_frame(b) + count != b->callchain + b->nr_callchain)
		return false;
	return !memcmp(first_frame(a), first_frame(b), count * sizeof(__u64));
}

/* In all that does not depend on the moment. */
static bool are_equal(const struct record *a, const struct record *b)
{
	size_t size = a->header.size - sizeof(a->header) - TRAILER_SIZE;

	if (a->header.type != b->header.type || a->header.misc != b->header.misc ||
	    a->pid != b->pid || a->tid != b->tid)
		return false;
	if (a->header.type == PERF_RECORD_SAMPLE)
		return a->ip == b->ip && same_frames(a, b);
	if (a->header.type == PERF_RECORD_FORK || a->header.type == PERF_RECORD_EXIT)
		size -= sizeof(a->time);
	return a->header.size == b->header.size && !memcmp(a->body, b->body, size);
}

static size_t count_unmatched(const struct channel *one, const struct channel *other)
{
	size_t unmatched = 0;

	for_each_record(one, a) {
		bool found = false;

		for_each_record(other, b)
			found = found || are_equal(a, b);
		if (!found && !unmatched++)
			printf("# first unmatched: type %u, tid %u, size %u\n", a->header.type,
			       a->tid, a->header.size);
	}
	return unmatched;
}

TEST(side_band_samples_and_frames_equal_the_stock_kernels)
{
	struct perf_event_attr attr = command_attr();
	struct child command = child_start(run_program, job_argv);
	static struct channel stock;
	__u64 deepest = 0;

	OPEN_CHANNEL(ROOMY_RING, 0);
	attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	attr.mmap_data = 1;
	/* Unlike the marker, this has kernel frames too. */
	attr.config = tracepoint_attr("raw_syscalls/sys_enter").config;
	ASSERT_EQ(0, channel_follow(&channel, PERFX_SCOPE_PROCESSES, command.pid));
	ASSERT_EQ(0, channel_add(&channel, &attr));
	ASSERT_EQ(0, channel_open_stock(&stock, &attr, command.pid, ROOMY_RING));
	ASSERT_EQ(0, child_finish(&command));
	ASSERT_EQ(0, channel_collect(&channel));
	ASSERT_EQ(0, channel_collect(&stock));

	EXPECT_LT(JOB_MARKERS, count_samples(&stock, 0, ANY));
	EXPECT_EQ(stock.nr_records, channel.nr_records);
	EXPECT_EQ(0, count_unmatched(&stock, &channel));
	EXPECT_EQ(0, count_unmatched(&channel, &stock));
	for_each_record(&channel, record)
		deepest = record->nr_callchain > deepest ? record->nr_callchain : deepest;
	EXPECT_LT(JOB_DEPTH, deepest);
}

TEST(set_id_exec_ends_the_recording_of_a_task)
{
	struct perf_event_attr attr = command_attr();
	int to = open(SETID_JOB, O_WRONLY | O_CREAT | O_TRUNC, 0700);
	struct child command;

	OPEN_CHANNEL(ROOMY_RING, 0);
	ASSERT_LT(0, sendfile(to, open("job", O_RDONLY), NULL, 1 << 30));
	ASSERT_EQ(0, fchown(to, NOBODY, NOBODY) || fchmod(to, 04755) || close(to));
	command = child_start(mark_then_exec, (char *[]){ SETID_JOB, "second", NULL });
	attr.disabled = 0;
	ASSERT_EQ(0, channel_follow(&channel, PERFX_SCOPE_PROCESSES, command.pid));
	ASSERT_EQ(0, channel_add(&channel, &attr));
	EXPECT_EQ(0, child_finish(&command));
	unlink(SETID_JOB);
	ASSERT_EQ(0, channel_collect(&channel));

	EXPECT_EQ(CALLS, count_samples(&channel, 0, ANY));
	ASSERT_EQ(CALLS + 2, channel.nr_records);
	EXPECT_EQ(PERF_RECORD_COMM, channel.records[CALLS].header.type);
	EXPECT_EQ(PERF_RECORD_EXIT, channel.records[CALLS + 1].header.type);
}

/* The arguments end just short of a page, and the script's first line adds enough to cross it. */
static int exec_script_undumpable(void *unused)
{
	static char filler[3950];

	memset(filler, 'x', sizeof(filler) - 1);
	prctl(PR_SET_DUMPABLE, 0);
	return execve(SCRIPT_JOB, (char *[]){ SCRIPT_JOB, filler, NULL }, (char *[]){ NULL });
}

TEST(stack_growth_before_an_exec_commits_is_no_set_id_exec)
{
	struct perf_event_attr attr = command_attr();
	int to = open(SCRIPT_JOB, O_WRONLY | O_CREAT | O_TRUNC, 0700);
	char options[200] = {};
	struct child command;

	OPEN_CHANNEL(ROOMY_RING, 0);
	memset(options, 'e', sizeof(options) - 1);
	ASSERT_LT(0, dprintf(to, "#!/bin/sh -%s\n", options));
	ASSERT_EQ(0, close(to));
	command = child_start(exec_script_undumpable, NULL);
	attr.disabled = 0;
	ASSERT_EQ(0, channel_follow(&channel, PERFX_SCOPE_PROCESSES, command.pid));
	ASSERT_EQ(0, channel_add(&channel, &attr));
	EXPECT_EQ(0, child_finish(&command));
	unlink(SCRIPT_JOB);
	ASSERT_EQ(0, channel_collect(&channel));

	ASSERT_LT(1, count_records(&channel, PERF_RECORD_MMAP2, ANY, ANY));
	EXPECT_EQ(PERF_RECORD_EXIT, channel.records[channel.nr_records - 1].header.type);
}

/* Returns the number of the step that failed. */
static int record_as_init(void *unused)
{
	struct perf_event_attr attr = marker_attr();

	attr.inherit = 1;
	attr.task = 1;
	if (channel_open(&channel, ROOMY_RING, 0) || getpid() != 1 ||
	    channel_watch_self(&channel, &attr) || mark(NULL) || mark_in_child() ||
	    channel_collect(&channel))
		return 1;
	if (count_samples(&channel, 0, 1) != CALLS || count_samples(&channel, 0, 2) != CALLS)
		return 2;
	return count_records(&channel, PERF_RECORD_EXIT, 0, 2) == 1 ? 0 : 3;
}

TEST(pids_are_those_of_the_openers_namespace)
{
	struct child init;

	NEEDS_DEVICE();
	ASSERT_EQ(0, unshare(CLONE_NEWPID));
	init = child_start(record_as_init, NULL);
	EXPECT_EQ(0, child_finish(&init));
}

TEST(wrong_scopes_are_refused)
{
	struct child gone = child_start(mark, NULL);
	__u32 cpu = MAX_CPUS * MAX_CPUS;

	OPEN_CHANNEL(0, 0);
	ASSERT_EQ(0, child_finish(&gone));
	EXPECT_EQ(-ESRCH, channel_follow(&channel, PERFX_SCOPE_PROCESSES, gone.pid));
	EXPECT_EQ(-ESRCH, channel_follow(&channel, PERFX_SCOPE_THREADS, 0));
	EXPECT_EQ(-EINVAL, channel_follow(&channel, PERFX_SCOPE_SYSTEM, getpid()));
	EXPECT_EQ(-EINVAL,
		  REQUEST(channel.fd, SET_SCOPE, perfx_scope, .kind = PERFX_SCOPE_THREADS));
	EXPECT_EQ(-EINVAL, REQUEST(channel.fd, SET_SCOPE, perfx_scope, .nr_cpus = 1,
				   .cpus = (unsigned long)&cpu));
	EXPECT_EQ(-EFAULT, REQUEST(channel.fd, SET_SCOPE, perfx_scope, .nr_cpus = 1));
	EXPECT_EQ(0, channel_follow(&channel, PERFX_SCOPE_THREADS, getpid()));
	EXPECT_EQ(-EBUSY, channel_follow(&channel, PERFX_SCOPE_THREADS, getpid()));
}

static void count_on_hotplug_cpu(const struct record *record, void *count)
{
	*(size_t *)count += record->cpu == HOTPLUG_CPU;
}

/* The counter is made by a work, so wait for the first sample. Then the count must be exact. */
static size_t count_calls_once_online(void)
{
	size_t count = 0;

	pin_to(HOTPLUG_CPU);
	for (int waited = 0; !count && waited < PATIENCE_MS; waited++) {
		usleep(1000);
		call_marker(1);
		channel_drain(&channel, count_on_hotplug_cpu, &count);
	}
	count = 0;
	call_marker(CALLS);
	channel_drain(&channel, count_on_hotplug_cpu, &count);
	pin_to(0);
	return count;
}

TEST(cpu_that_was_offline_at_the_start_comes_and_goes)
{
	struct perf_event_attr attr = marker_attr();

	OPEN_CHANNEL(ROOMY_RING, 0);
	SKIP_UNLESS(write_text(HOTPLUG_FILE, "0"), "cannot take CPU 1 offline");
	EXPECT_EQ(0, channel_add(&channel, &attr));
	ASSERT_TRUE(write_text(HOTPLUG_FILE, "1"));
	EXPECT_EQ(CALLS, count_calls_once_online());

	ASSERT_TRUE(write_text(HOTPLUG_FILE, "0"));
	ASSERT_TRUE(write_text(HOTPLUG_FILE, "1"));
	EXPECT_EQ(CALLS, count_calls_once_online());
	EXPECT_EQ(0, channel_loss(&channel, PERFX_ALL, PERFX_ALL).failed_counters);
}

TEST_HARNESS_MAIN
