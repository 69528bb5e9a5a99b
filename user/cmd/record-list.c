// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "capture/syntax.h"
#include "capture/tracepoints.h"
#include "cmd/message.h"
#include "cmd/options.h"
#include "cmd/record.h"

struct event_listing {
	char *const *patterns;
	size_t shown;
};

static bool matches(const struct event_listing *listing, const char *name)
{
	for (char *const *pattern = listing->patterns; pattern && *pattern; pattern++) {
		if (strstr(name, *pattern) || !fnmatch(*pattern, name, 0))
			return true;
	}
	return !listing->patterns;
}

static void show(struct event_listing *listing, const char *name, const char *alias,
		 const char *kind)
{
	char *names;

	if (!matches(listing, name) && !(alias && matches(listing, alias)))
		return;
	names = alias ? xasprintf("%s OR %s", name, alias) : xstrdup(name);
	printf("  %-50s [%s]\n", names, kind);
	listing->shown++;
	free(names);
}

static bool machine_has(const struct perf_event_attr *counter)
{
	struct perf_event_attr attr = *counter;
	int fd;

	attr.disabled = 1;
	attr.exclude_kernel = 1;
	fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	return fd >= 0 && !close(fd);
}

static void show_counter(const char *name, const char *alias, const struct perf_event_attr *attr,
			 void *listing)
{
	if (attr->type == PERF_TYPE_SOFTWARE)
		show(listing, name, alias, "Software event");
	else if (machine_has(attr))
		show(listing, name, alias,
		     attr->type == PERF_TYPE_HARDWARE ? "Hardware event" : "Hardware cache event");
}

static void show_pmu_event(const char *name, void *listing)
{
	show(listing, name, NULL, "Kernel PMU event");
}

int record_list(char *const *patterns)
{
	struct event_listing listing = { .patterns = patterns };
	struct capture_events events = {};

	signal(SIGPIPE, SIG_IGN);
	counter_list(show_counter, &listing);
	pmu_list(show_pmu_event, &listing);
	show(&listing, "mem:ADDRESS[/LENGTH][:rwx]", NULL, "Hardware breakpoint");
	driver_events_find(&events, "*", "*");
	tracepoints_name(&events, "*", "*");
	vec_for_each(event, &events)
		show(&listing, event->name, NULL,
		     event->is_driver ? "Driver event" : "Tracepoint event");
	capture_events_free(&events);
	if (listing.shown)
		return finish_printing();
	message("no event matches; tracepoints need root and tracefs, driver events the module");
	return EXIT_UNUSABLE;
}
