// SPDX-License-Identifier: GPL-2.0
/*
 * stress SECONDS SEED ACTOR...: run the actors at once, and print a TAP line for each. An actor
 * passes if nothing that it requires fails, and it got to do its thing at least once.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "stress.h"

/* Turns that an actor may take after the time is up, if it has not yet had any luck. */
#define SPARE_TURNS 200

void give_up(const char *file, int line, const char *what)
{
	printf("# %s:%d: failed: %s (errno: %s)\n", file, line, what, strerror(errno));
	_exit(1);
}

unsigned int random_below(unsigned int limit)
{
	return lrand48() % limit;
}

void random_pause(unsigned int most_ms)
{
	usleep(random_below(most_ms * 1000));
}

bool write_file(const char *path, const char *text)
{
	const int fd = open(path, O_WRONLY);
	const bool written = fd >= 0 && write(fd, text, strlen(text)) == (ssize_t)strlen(text);

	if (fd >= 0)
		close(fd);
	return written;
}

bool run_shell(const char *command, bool must_work)
{
	const char *script = must_work ? "out=$(eval \"$0\" 2>&1) || ! echo \"# $0: $out\"" :
					 "eval \"$0\" >/dev/null 2>&1";
	const pid_t shell = fork();
	int status;

	if (!shell)
		_exit(execl("/bin/sh", "sh", "-c", script, command, NULL));
	return shell > 0 && waitpid(shell, &status, 0) == shell && !status;
}

int hold_off_hotplug(void)
{
	const int fd = open("/tmp/hotplug.lock", O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	require(fd >= 0 && !flock(fd, LOCK_EX));
	return fd;
}

static bool set_online(const char *path, const char *state)
{
	const int hold = hold_off_hotplug();
	const bool done = write_file(path, state);

	close(hold);
	return done;
}

static bool unplug_cpu(void)
{
	char path[64];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%u/online",
		 1 + random_below(sysconf(_SC_NPROCESSORS_CONF) - 1));
	if (!set_online(path, "0"))
		return false;
	random_pause(1000);
	require(set_online(path, "1"));
	random_pause(3000);
	return true;
}

/* Among busy actors, the module is in use and has to stay. */
static bool refuse_unload(void)
{
	const int fd = open(PERFX_DEVICE, O_RDONLY);

	require(fd >= 0);
	require(syscall(SYS_delete_module, "perfx", O_NONBLOCK) && errno == EWOULDBLOCK);
	close(fd);
	random_pause(200);
	return true;
}

static bool reload_module(void)
{
	random_pause(100);
	if (syscall(SYS_delete_module, "perfx", O_NONBLOCK)) {
		require(errno == EWOULDBLOCK);
		return false;
	}
	require(run_shell(random_below(2) ? "insmod /perfx.ko" :
					    "insmod /perfx.ko flight=cs,*:* ring_pages=1",
			  true));
	return true;
}

/* perf gives up if a CPU goes away while it starts. */
static bool run_stock_perf(void)
{
	if (!run_shell("perf record -a -g -F 49 -N -B --synth=no -o /tmp/stock.data sleep 3",
		       false))
		return false;
	require(run_shell("perfx-read check -i /tmp/stock.data", true));
	return true;
}

static bool run_recorder(void)
{
	require(run_shell("perfx-record --backend=module -a -g -F 49 -o /tmp/own.data -- sleep 3",
			  true));
	require(run_shell("perfx-read check -i /tmp/own.data", true));
	return true;
}

static const struct actor {
	const char *name;
	bool (*turn)(void);
} actors[] = {
	{ "count_syscalls", count_syscalls },
	{ "count_syscalls_by_cpu", count_syscalls_by_cpu },
	{ "count_tasks", count_tasks },
	{ "count_driver_events", count_driver_events },
	{ "open_and_close", open_and_close },
	{ "kill_reader", kill_reader },
	{ "keep_mappings", keep_mappings },
	{ "spoil_control_page", spoil_control_page },
	{ "trigger_self", trigger_self },
	{ "emit_driver_events", emit_driver_events },
	{ "listen_to_driver", listen_to_driver },
	{ "free_ring_pages", free_ring_pages },
	{ "random_ioctls", random_ioctls },
	{ "random_filters", random_filters },
	{ "change_flight", change_flight },
	{ "read_flight", read_flight },
	{ "save_overwrite_rings", save_overwrite_rings },
	{ "fail_one_allocation", fail_one_allocation },
	{ "fail_each_allocation", fail_each_allocation },
	{ "unplug_cpu", unplug_cpu },
	{ "refuse_unload", refuse_unload },
	{ "reload_module", reload_module },
	{ "run_stock_perf", run_stock_perf },
	{ "run_recorder", run_recorder },
};

static void act(const char *name, time_t deadline)
{
	const struct actor *actor = actors;
	unsigned int done = 0, spare = SPARE_TURNS;

	while (strcmp(actor->name, name))
		require(++actor < actors + ARRAY_SIZE(actors));
	while (time(NULL) < deadline || (!done && spare--))
		done += actor->turn();
	printf("# %s: %u times\n", name, done);
	require(done);
}

int main(int argc, char **argv)
{
	const int count = argc - 3;
	bool failed = false;
	pid_t *pids;

	if (count < 1) {
		fputs("usage: stress SECONDS SEED ACTOR...\n", stderr);
		return 2;
	}
	setvbuf(stdout, NULL, _IOLBF, 0);
	printf("TAP version 13\n1..%d\n", count);
	pids = calloc(count, sizeof(*pids));
	require(pids);
	for (int i = 0; i < count; i++) {
		pids[i] = fork();
		require(pids[i] >= 0);
		if (!pids[i]) {
			srand48(strtol(argv[2], NULL, 0) * count + i);
			act(argv[3 + i], time(NULL) + strtol(argv[1], NULL, 0));
			_exit(0);
		}
	}
	for (int i = 0; i < count; i++) {
		int status;

		require(waitpid(pids[i], &status, 0) == pids[i]);
		if (WIFSIGNALED(status))
			printf("# %s: %s\n", argv[3 + i], strsignal(WTERMSIG(status)));
		printf("%sok %d %s\n", status ? "not " : "", i + 1, argv[3 + i]);
		failed |= status;
	}
	free(pids);
	return failed;
}
