/* SPDX-License-Identifier: GPL-2.0 */
/* Things for a test to do. A failure of one ends the test. */
#ifndef DEVICE_SYSTEM_H
#define DEVICE_SYSTEM_H

#include <linux/types.h>
#include <stdbool.h>
#include <sys/types.h>
#include <time.h>

#define NSEC_PER_MSEC 1000000ULL
#define NSEC_PER_SEC  1000000000ULL
#define NOBODY	      65534

/* Of the tracepoint's RAW data: after the common header and the call's number. */
#define MARKER_ARGUMENT_OFFSET 16

void die(const char *what) __attribute__((noreturn));

/* These two return false if the file cannot be opened, or refuses. */
bool read_text(const char *path, char *text, size_t size);
bool write_text(const char *path, const char *text);
bool set_parameter(const char *module, const char *name, const char *value);

/* From ../modules, unless it is loaded. */
void load_module(const char *name);
/* Returns 0 or a negative errno. */
int unload_module(const char *name);

int nr_cpus(void);
void pin_to(int cpu);
__u64 clock_ns(clockid_t clock);
/* Spends this much of the thread's CPU time, nearly all of it in user mode. */
void spin(unsigned int ms);
/* Faults in @count new pages, and returns the first. */
char *touch_pages(size_t count);
/* Makes the system call of marker_attr() with the arguments 0 to @count - 1. */
void call_marker(unsigned int count);

/* A process that waits to be released, then runs a function and exits with its result. */
struct child {
	pid_t pid;
	int gate;
};

struct child child_start(int (*run)(void *), void *data);
/* Releases it, and returns its wait status. */
int child_finish(const struct child *child);
/* For child_start(): executes a NULL-ended argv. */
int run_program(void *argv);

#endif
