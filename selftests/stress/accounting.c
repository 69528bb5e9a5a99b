// SPDX-License-Identifier: GPL-2.0
/* Actors that know how many records they cause, and demand that each is delivered or reported. */
#include <sched.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "stress.h"

/* In words: the header, then the id or the LOST record's id, then the task or the count. */
#define AFTER_ID 2

struct ledger {
	struct channel channel;
	__u64 caused, delivered, lost;
};

static void drain(struct ledger *ledger)
{
	for (unsigned int i = 0; i < ledger->channel.nr_rings; i++) {
		const struct ring *ring = &ledger->channel.rings[i];
		const union record *record;

		while ((record = ring_next(ring))) {
			const __u32 type = record->header.type;

			require(type == PERF_RECORD_SAMPLE || type == PERF_RECORD_LOST ||
				type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT);
			if (type == PERF_RECORD_LOST)
				ledger->lost += record->words[AFTER_ID];
			else
				ledger->delivered++;
		}
	}
}

/* One page for each CPU, so that some records are lost. */
static void open_ledger(struct ledger *ledger, const struct perf_event_attr *attr, __u32 flags,
			bool own_thread)
{
	*ledger = (struct ledger){ 0 };
	require(!channel_open(&ledger->channel, own_thread, 1));
	require(!channel_add(&ledger->channel, attr, flags));
}

static bool settle(struct ledger *ledger)
{
	struct perfx_loss loss = { .size = sizeof(loss), .handle = PERFX_ALL, .cpu = PERFX_ALL };

	channel_stop(&ledger->channel);
	drain(ledger);
	require(!ioctl(ledger->channel.fd, PERFX_IOC_GET_LOSS, &loss));
	if (ledger->delivered + ledger->lost + loss.unannounced != ledger->caused)
		printf("# caused %llu, delivered %llu, lost %llu, lost at the end %llu\n",
		       ledger->caused, ledger->delivered, ledger->lost, loss.unannounced);
	require(ledger->delivered + ledger->lost + loss.unannounced == ledger->caused);
	require(ledger->lost + loss.unannounced == loss.samples + loss.sideband);
	channel_close(&ledger->channel);
	return true;
}

/* Returns the CPU, or -1 if the one picked is offline just now. */
static int hop_cpu(const struct ledger *ledger)
{
	const int cpu = (int)random_below(ledger->channel.nr_rings);
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	return sched_setaffinity(0, sizeof(cpus), &cpus) ? -1 : cpu;
}

/* A CPU that has come online gets its counter a moment later. Causes one record. */
static void await_counter(struct ledger *ledger, int cpu, long number)
{
	const struct ring *ring = &ledger->channel.rings[cpu];
	const __u64 head = ring_head(ring);

	for (int tries = 600; syscall(number, 0), ring_head(ring) == head; usleep(100000))
		require(tries--);
	ledger->caused++;
}

static bool count_calls(const char *tracepoint, long number, bool own_thread)
{
	struct perf_event_attr attr = event_attr(PERF_TYPE_TRACEPOINT, tracepoint_id(tracepoint));
	struct ledger ledger;

	attr.sample_type |= PERF_SAMPLE_RAW;
	open_ledger(&ledger, &attr, 0, own_thread);
	for (int burst = 0; burst < 20; burst++) {
		const int hold = own_thread ? -1 : hold_off_hotplug();
		const int cpu = hop_cpu(&ledger);

		drain(&ledger);
		if (!own_thread && cpu >= 0)
			await_counter(&ledger, cpu, number);
		for (unsigned int calls = own_thread || cpu >= 0 ? random_below(150) : 0; calls;
		     calls--, ledger.caused++)
			syscall(number, 0);
		if (!own_thread) {
			close(hold);
			random_pause(500);
		}
	}
	return settle(&ledger);
}

bool count_syscalls(void)
{
	return count_calls("syscalls/sys_enter_getpgid", SYS_getpgid, true);
}

/* No other task makes this call. CPUs go and come back between its bursts. */
bool count_syscalls_by_cpu(void)
{
	return count_calls("syscalls/sys_enter_sched_getscheduler", SYS_sched_getscheduler, false);
}

/* Also the storm of forks and execs that all other channels have to follow. */
bool count_tasks(void)
{
	struct perf_event_attr attr = event_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
	struct ledger ledger;
	int status;

	attr.inherit = 1;
	attr.task = 1;
	open_ledger(&ledger, &attr, 0, true);
	for (unsigned int children = 1 + random_below(40); children; children--) {
		const bool exec = random_below(4) == 0;
		const pid_t child = fork();

		require(child >= 0);
		if (!child) {
			hop_cpu(&ledger);
			_exit(exec ? execl("/bin/true", "true", NULL) : 0);
		}
		ledger.caused += 2;
	}
	while (wait(&status) > 0)
		require(!status);
	return settle(&ledger);
}

static void load_driver(void)
{
	require(run_shell("insmod /" DRIVER_MODULE ".ko", true));
}

/* The driver leaves and comes back while its event is being recorded. */
bool count_driver_events(void)
{
	struct perf_event_attr attr;
	struct ledger ledger;

	load_driver();
	attr = event_attr(PERF_TYPE_TRACEPOINT, driver_event_id("rx"));
	require(attr.config != NO_DRIVER_EVENT);
	attr.sample_type |= PERF_SAMPLE_RAW;
	open_ledger(&ledger, &attr, PERFX_EVENT_DRIVER, true);
	for (int life = 0; life < 2; life++) {
		const unsigned int count = 1 + random_below(200);
		char text[16];

		if (life)
			load_driver();
		snprintf(text, sizeof(text), "%u", count);
		require(write_file(DRIVER_EMIT, text));
		ledger.caused += count;
		require(!syscall(SYS_delete_module, DRIVER_MODULE, 0));
		drain(&ledger);
	}
	return settle(&ledger);
}
