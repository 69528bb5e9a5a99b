// SPDX-License-Identifier: GPL-2.0
/* Actors that end channels at awkward moments, or treat them badly while they run. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <sys/wait.h>
#include <unistd.h>

#include "stress.h"

#define FAIL_NTH "/proc/thread-self/fail-nth"

static int open_busy(struct channel *channel, bool own_thread)
{
	return channel_open(channel, own_thread, 2) ?: channel_add_busy_events(channel);
}

bool open_and_close(void)
{
	struct channel channel;
	const int err = open_busy(&channel, random_below(2));

	/* The module may be gone, or on its way out. */
	require(!err || (channel.fd < 0 && (err == -ENOENT || err == -ENODEV || err == -ENXIO)));
	random_pause(20);
	channel_close(&channel);
	random_pause(200);
	return !err;
}

static void read_forever(int started)
{
	static char buffer[8192];
	const int fd = open(PERFX_DEVICE, O_RDONLY);

	require(fd >= 0);
	for (;;) {
		require(read(fd, buffer, 1 + random_below(sizeof(buffer))) > 0);
		if (started >= 0)
			close(started);
		started = -1;
	}
}

bool kill_reader(void)
{
	int ends[2], status;
	pid_t reader;
	char byte;

	require(!pipe(ends));
	reader = fork();
	require(reader >= 0);
	if (!reader)
		read_forever(ends[1]);
	close(ends[1]);
	/* Otherwise the signal may come while the first read() is still setting up. */
	if (random_below(2))
		require(!read(ends[0], &byte, 1));
	close(ends[0]);
	random_pause(500);
	kill(reader, SIGKILL);
	require(waitpid(reader, &status, 0) == reader && WIFSIGNALED(status));
	require(WTERMSIG(status) == SIGKILL);
	return true;
}

/* Returns whether there was any record. */
static bool drain(const struct channel *channel)
{
	bool any = false;

	for (unsigned int i = 0; i < channel->nr_rings; i++) {
		const __u64 head = ring_head(&channel->rings[i]);

		for (; channel->rings[i].control->data_tail < head; any = true)
			require(ring_next(&channel->rings[i]));
	}
	return any;
}

/* Only the mappings keep the channel alive, while it records a fork. */
bool keep_mappings(void)
{
	struct channel channel;
	pid_t child;
	int status;

	require(!open_busy(&channel, random_below(2)));
	channel_close_descriptors(&channel);
	random_pause(100);
	drain(&channel);
	child = fork();
	if (!child) {
		random_pause(100);
		_exit(0);
	}
	channel_close(&channel);
	require(waitpid(child, &status, 0) == child && !status);
	return true;
}

static unsigned long free_memory(void)
{
	struct sysinfo info;

	require(!sysinfo(&info));
	return info.freeram * info.mem_unit;
}

/* kmemleak does not watch whole pages. This must run alone. */
bool free_ring_pages(void)
{
	const unsigned int pages = 1024, rounds = 16;
	const unsigned long before = free_memory();
	unsigned long used = 0;
	struct channel channel;

	for (unsigned int i = 0; i < rounds; i++) {
		require(!channel_open(&channel, false, pages));
		used += (unsigned long)channel.nr_rings * pages * getpagesize();
		channel_close(&channel);
	}
	require(free_memory() + used / 2 > before);
	return true;
}

/* Another actor loads and unloads the driver, so this often finds none. */
bool emit_driver_events(void)
{
	random_pause(300);
	return write_file(DRIVER_EMIT, "100");
}

bool listen_to_driver(void)
{
	struct perf_event_attr attr = event_attr(PERF_TYPE_TRACEPOINT, driver_event_id("rx"));
	struct channel channel;
	bool heard;

	random_pause(100);
	if (attr.config == NO_DRIVER_EVENT)
		return false;
	attr.sample_type |= PERF_SAMPLE_RAW | (random_below(2) ? PERF_SAMPLE_CALLCHAIN : 0);
	require(!channel_open(&channel, false, 2));
	heard = !channel_add(&channel, &attr, PERFX_EVENT_DRIVER);
	random_pause(1000);
	heard &= drain(&channel);
	channel_close(&channel);
	return heard;
}

static void poll_rings(const struct channel *channel)
{
	struct pollfd requests[MAX_CPUS];

	for (unsigned int i = 0; i < channel->nr_rings; i++)
		requests[i] = (struct pollfd){ .fd = channel->rings[i].fd, .events = POLLIN };
	require(poll(requests, channel->nr_rings, 10) >= 0);
}

bool spoil_control_page(void)
{
	struct channel channel;

	require(!open_busy(&channel, false));
	for (int round = 0; round < 20; round++) {
		const struct ring *ring = &channel.rings[random_below(channel.nr_rings)];
		const __u64 head = ring_head(ring);
		__u32 *words = (void *)ring->control;

		for (size_t i = 0; i < sizeof(*ring->control) / sizeof(*words); i++)
			words[i] = mrand48();
		/* A tail near the head is likelier to be believed than a wild one. */
		if (random_below(2))
			ring->control->data_tail =
				head - 2 * ring->size + random_below(4 * ring->size);
		poll_rings(&channel);
	}
	channel_close(&channel);
	return true;
}

/* Each sample wakes the reader, and waking the reader hits the tracepoint. */
bool trigger_self(void)
{
	static const char *const names[] = {
		"irq_vectors/irq_work_entry", "sched/sched_waking", "sched/sched_wakeup",
		"sched/sched_switch",	      "ipi/ipi_send_cpu",
	};
	const __u64 id = tracepoint_id(names[random_below(ARRAY_SIZE(names))]);
	struct perf_event_attr attr = event_attr(PERF_TYPE_TRACEPOINT, id);
	struct channel channel;
	bool fired = false;

	if (!id)
		return false;
	attr.sample_type |= PERF_SAMPLE_RAW;
	attr.wakeup_events = 1;
	require(!channel_open(&channel, false, 4));
	require(!channel_add(&channel, &attr, 0));
	for (int round = 0; round < 20; round++) {
		poll_rings(&channel);
		fired |= drain(&channel);
	}
	channel_close(&channel);
	return fired;
}

enum setup {
	SETUP_SYSTEM,
	SETUP_THREAD,
	SETUP_READ,
	SETUP_TRACEPOINT,
	SETUP_FLIGHT,
	NR_SETUPS
};

static void try_again(int signal)
{
}

/* Reading an offline CPU's ring allocates it. If that fails, a second try must work. */
static void survive_one_bus_error(void)
{
	const struct sigaction once = { .sa_handler = try_again, .sa_flags = SA_RESETHAND };

	require(!sigaction(SIGBUS, &once, NULL));
}

/* Set a channel up while the @nth allocation fails. Returns false if there were fewer. */
/* Another actor may switch it off at once. */
static int start_and_read_flight(int parameter)
{
	static const char events[] = "faults,*:*";
	static char buffer[8192];
	ssize_t size;
	int fd, err;

	if (write(parameter, events, sizeof(events) - 1) < 0)
		return -errno;
	fd = open("/dev/perfx-flight", O_RDONLY);
	if (fd < 0)
		return errno == ENODATA ? 0 : -errno;
	do {
		size = read(fd, buffer, sizeof(buffer));
	} while (size > 0);
	err = size ? -errno : 0;
	close(fd);
	return err;
}

static bool set_up_failing(enum setup setup, unsigned int nth)
{
	const struct perf_event_attr traced =
		event_attr(PERF_TYPE_TRACEPOINT, tracepoint_id("sched/sched_process_exit"));
	const int control = open(FAIL_NTH, O_RDWR);
	struct channel channel = { 0 };
	char text[16] = "", byte;
	int err;

	require(control >= 0);
	survive_one_bus_error();
	/* A page fault that fails would end in the out-of-memory killer. */
	require(!mlockall(MCL_CURRENT));
	require(write(control, text, snprintf(text, sizeof(text), "%u", nth)) > 0);
	if (setup == SETUP_READ) {
		channel.fd = open(PERFX_DEVICE, O_RDONLY);
		err = channel.fd < 0 || read(channel.fd, &byte, 1) < 0 ? -errno : 0;
	} else if (setup == SETUP_FLIGHT) {
		channel.fd = open(FLIGHT_PARAMETER, O_WRONLY);
		err = channel.fd < 0 ? -errno : start_and_read_flight(channel.fd);
	} else if (setup == SETUP_TRACEPOINT) {
		err = channel_open(&channel, false, 1) ?: channel_add(&channel, &traced, 0);
	} else {
		err = open_busy(&channel, setup == SETUP_THREAD);
	}
	/* Copies from and to user space can be the one that fails, so try these twice. */
	require(pread(control, text, 1, 0) == 1 || pread(control, text, 1, 0) == 1);
	require(write(control, "0", 1) == 1 || write(control, "0", 1) == 1);
	close(control);
	channel_close(&channel);

	errno = -err;
	require(!err || (text[0] == '0' && (err == -ENOMEM || err == -EFAULT)));
	return text[0] == '0';
}

bool fail_one_allocation(void)
{
	return set_up_failing(random_below(NR_SETUPS), 1 + random_below(150));
}

bool fail_each_allocation(void)
{
	for (enum setup setup = 0; setup < NR_SETUPS; setup++) {
		unsigned int nth = 1;

		while (set_up_failing(setup, nth))
			nth++;
		printf("# set-up %d has %u points of failure\n", setup, nth - 1);
		require(nth > 1);
	}
	return true;
}
