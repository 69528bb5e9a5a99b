/* SPDX-License-Identifier: GPL-2.0 */
/* Actors, each a process that does one thing to the module again and again, and their tools. */
#ifndef STRESS_H
#define STRESS_H

#include "selftests/format/ring.h"
#include "uapi/perfx.h"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define MAX_CPUS	  64

#define DRIVER_MODULE	 "perfx_example"
#define DRIVER_EMIT	 "/sys/module/" DRIVER_MODULE "/parameters/emit"
#define FLIGHT_PARAMETER "/sys/module/perfx/parameters/flight"
#define NO_DRIVER_EVENT	 0xffffffffU

#define CLOCK_PERIOD_NS 20000000 /* a faster timer starves an emulated debug kernel */

/* End the actor, and fail the run, unless @condition holds. */
#define require(condition) ((condition) ? (void)0 : give_up(__FILE__, __LINE__, #condition))
__attribute__((noreturn)) void give_up(const char *file, int line, const char *what);

unsigned int random_below(unsigned int limit);
void random_pause(unsigned int most_ms);
/* Replaces some words of @object, or none, by awkward values. */
void mutate(void *object, size_t size);
/* Fills in all but the size and the handle. The program is often valid, and lasts until the next. */
void random_program(struct perfx_set_filter *request);
/* Returns whether the kernel took all of @text. */
bool write_file(const char *path, const char *text);
/* Returns whether @command succeeded. Its output is shown only if it fails and @must_work. */
bool run_shell(const char *command, bool must_work);
/* No CPU goes or comes until the result is closed. */
int hold_off_hotplug(void);

struct channel {
	int fd;
	unsigned int nr_rings;
	struct ring rings[MAX_CPUS];
};

/*
 * Open a channel with a ring on each CPU. It follows the calling thread, or else every task.
 * Returns 0 or a negative errno; in both cases call channel_close().
 */
int channel_open(struct channel *channel, bool own_thread, unsigned int pages);
/* Add a running event. Returns 0 or a negative errno. */
int channel_add(const struct channel *channel, const struct perf_event_attr *attr, __u32 flags);
/* Add samples with stacks and all side band, so that every part of the module has work. */
int channel_add_busy_events(const struct channel *channel);
void channel_stop(const struct channel *channel);
void channel_close_descriptors(struct channel *channel);
void channel_close(struct channel *channel);

struct perf_event_attr event_attr(__u32 type, __u64 config);
/* @name is "system/event". Returns 0 if this kernel has no such tracepoint. */
__u64 tracepoint_id(const char *name);
__u32 driver_event_id(const char *name);

/* One turn of each actor. It returns whether it got to do its thing. */
bool count_syscalls(void);
bool count_syscalls_by_cpu(void);
bool count_tasks(void);
bool count_driver_events(void);
bool open_and_close(void);
bool kill_reader(void);
bool keep_mappings(void);
bool spoil_control_page(void);
bool trigger_self(void);
bool emit_driver_events(void);
bool listen_to_driver(void);
bool free_ring_pages(void);
bool random_ioctls(void);
bool random_filters(void);
bool change_flight(void);
bool read_flight(void);
bool save_overwrite_rings(void);
bool fail_one_allocation(void);
bool fail_each_allocation(void);

#endif
