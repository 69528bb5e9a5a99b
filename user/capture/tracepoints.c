// SPDX-License-Identifier: GPL-2.0
#include "capture/tracepoints.h"

#include <errno.h>
#include <glob.h>
#include <mntent.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "capture/channel.h"
#include "capture/syntax.h"
#include "format/write.h"
#include "uapi/perfx_flight.h"

#define TRACEFS_USUAL	   "/sys/kernel/tracing"
#define WILDCARDS	   "*?"
#define TRACEFS_IN_DEBUGFS "/sys/kernel/debug/tracing"

static const char *given_debugfs;

void tracepoints_look_under(const char *debugfs)
{
	given_debugfs = debugfs;
}

char *tracefs_find(void)
{
	const struct mntent *mount;
	char *path = NULL;
	FILE *mounts;

	if (given_debugfs)
		return xasprintf("%s/tracing", given_debugfs);
	mounts = setmntent("/proc/mounts", "re");
	while (mounts && !path && (mount = getmntent(mounts))) {
		if (!strcmp(mount->mnt_type, "tracefs"))
			path = xstrdup(mount->mnt_dir);
	}
	if (mounts)
		endmntent(mounts);
	/* This one mounts itself when it is first entered. */
	if (!path && !access(TRACEFS_IN_DEBUGFS "/events", F_OK))
		path = xstrdup(TRACEFS_IN_DEBUGFS);
	return path;
}

static void add_matches(struct capture_events *events, const char *tracefs, const char *system,
			const char *name)
{
	char *pattern = xasprintf("%s/events/%s/%s/id", tracefs, system, name);
	glob_t found;

	if (!glob(pattern, 0, NULL, &found)) {
		for (size_t i = 0; i < found.gl_pathc; i++) {
			char *rest = found.gl_pathv[i] + strlen(tracefs) + strlen("/events/");
			const char *its_system = strsep(&rest, "/");
			char *full_name = xasprintf("%s:%s", its_system, strsep(&rest, "/"));

			capture_events_add(events, full_name, PERF_TYPE_TRACEPOINT, 0)->system =
				xstrdup(its_system);
		}
		globfree(&found);
	}
	free(pattern);
}

void tracepoints_name(struct capture_events *events, const char *system, const char *name)
{
	char *tracefs = tracefs_find();

	if (tracefs)
		add_matches(events, tracefs, system, name);
	free(tracefs);
}

static int load_format(struct capture_event *event, const char *tracefs, struct error *err)
{
	char *path = xasprintf("%s/events/%s/%s/format", tracefs, event->system,
			       event->name + strlen(event->system) + 1);
	const char *id = NULL;

	if (read_file(path, &event->format)) {
		error_set_errno(err, "cannot read %s", path);
		error_append(err, "; run as root");
	} else {
		id = sysfs_value(text_string(&event->format), "ID");
		if (id)
			event->spec.config = strtoull(id, NULL, 10);
		else
			error_set(err, "%s gives no ID", path);
	}
	free(path);
	return id ? 0 : -1;
}

/* NAMESPACES records take the same privilege, and need no tracefs to ask for. */
bool tracepoints_are_allowed(void)
{
	struct perf_event_attr attr = { PERF_TYPE_SOFTWARE,  sizeof(attr),
					PERF_COUNT_SW_DUMMY, .disabled = 1,
					.exclude_kernel = 1, .namespaces = 1 };
	int fd;

	if (!geteuid() || sysfs_number(0, "/proc/sys/kernel/perf_event_paranoid") < 0)
		return true;
	fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	return fd >= 0 && !close(fd);
}

static bool has_system(const char *tracefs, const char *system)
{
	char *path = tracefs ? xasprintf("%s/events/%s", tracefs, system) : NULL;
	bool found = path && !access(path, F_OK);

	free(path);
	return found;
}

static int explain_no_match(const char *tracefs, const char *system, const char *name,
			    struct error *err)
{
	error_set(err, "unknown event '%s:%s'", system, name);
	if (!tracefs)
		error_append(err, "; for tracepoints, first mount -t tracefs none " TRACEFS_USUAL);
	else if (access(tracefs, X_OK) && errno == EACCES)
		error_append(err, ", as far as can be told without access to %s; run as root",
			     tracefs);
	else
		error_append(err, "; --list shows the events");
	if (!has_system(tracefs, system) && module_is_loaded() && !strpbrk(name, WILDCARDS) &&
	    !strpbrk(system, WILDCARDS))
		error_append(err, "; to wait for a driver that is not loaded yet, add a *");
	return -1;
}

/* "SYSTEM:NAME" if it has wildcards, and only those that the module knows; else NULL. */
static char *watchable_pattern(const char *system, const char *name)
{
	char *pattern = xasprintf("%s:%s", system, name);

	if (*system && *name && strpbrk(pattern, WILDCARDS) && !strpbrk(pattern, "[\\") &&
	    strlen(pattern) < PERFX_PATTERN_SIZE)
		return pattern;
	free(pattern);
	return NULL;
}

/* Without the right to see tracepoints, a pattern may well be meant for those. */
static bool may_wait(const char *tracefs, const char *system)
{
	return !has_system(tracefs, system) && module_is_loaded() && !access(PERFX_DEVICE, R_OK);
}

static void add_awaited(struct capture_events *events, const char *system, const char *pattern)
{
	struct capture_event *event =
		capture_events_add(events, xstrdup(pattern), PERF_TYPE_TRACEPOINT, 0);

	event->system = xstrdup(system);
	event->is_driver = true;
	event->is_awaited = true;
}

int tracepoints_find(struct capture_events *events, const char *system, const char *name,
		     struct error *err)
{
	char *tracefs = tracefs_find();
	char *pattern = watchable_pattern(system, name);
	size_t first = events->n, first_driver;
	int ret = 0;

	if (tracefs && *system && *name)
		add_matches(events, tracefs, system, name);
	for (size_t i = first; i < events->n && !ret; i++)
		ret = load_format(&events->v[i], tracefs, err);
	first_driver = events->n;
	driver_events_find(events, system, name);
	if (events->n == first && pattern && may_wait(tracefs, system))
		add_awaited(events, system, pattern);
	if (events->n > first_driver)
		swap(events->v[first_driver].pattern, pattern);
	free(pattern);
	if (events->n == first)
		ret = explain_no_match(tracefs, system, name, err);
	free(tracefs);
	return ret;
}

static char *header_file(const char *tracefs, const char *name, const char *stand_in)
{
	char *text = tracefs ? sysfs_text("%s/events/%s", tracefs, name) : NULL;
	char *content = text ? xasprintf("%s\n", text) : xstrdup(stand_in);

	free(text);
	return content;
}

static bool same_system(const struct capture_event *event, const char *system)
{
	return event->format.n && !strcmp(event->system, system);
}

/* Whether no earlier event is of the same system or, with @exactly, is the same tracepoint. */
static bool comes_first(const struct capture_events *events, const struct capture_event *event,
			bool exactly)
{
	for (const struct capture_event *other = events->v; other < event; other++) {
		if (same_system(other, event->system) &&
		    (!exactly || other->spec.config == event->spec.config))
			return false;
	}
	return true;
}

static void emit_formats(struct text *out, const struct capture_events *events, const char *system)
{
	struct text formats = {};
	u32 count = 0;

	vec_for_each(event, events) {
		if (!same_system(event, system) || !comes_first(events, event, true))
			continue;
		emit_u64(&formats, event->format.n);
		text_put(&formats, event->format.v, event->format.n);
		count++;
	}
	emit_u32(out, count);
	text_put(out, formats.v, formats.n);
	text_free(&formats);
}

static void emit_systems(struct text *out, const struct capture_events *events)
{
	struct text systems = {};
	u32 count = 0;

	emit_formats(out, events, "ftrace");
	vec_for_each(event, events) {
		if (!event->format.n || same_system(event, "ftrace") ||
		    !comes_first(events, event, false))
			continue;
		text_put(&systems, event->system, strlen(event->system) + 1);
		emit_formats(&systems, events, event->system);
		count++;
	}
	emit_u32(out, count);
	text_put(out, systems.v, systems.n);
	text_free(&systems);
}

void tracing_data_describe(struct text *out, const struct capture_events *events)
{
	char *tracefs, *strings, *page, *entry;
	bool needed = false;

	vec_for_each(event, events)
		needed |= !!event->format.n;
	if (!needed)
		return;
	tracefs = tracefs_find();
	strings = tracefs ? sysfs_text("%s/printk_formats", tracefs) : NULL;
	page = header_file(tracefs, "header_page", PERFX_HEADER_PAGE);
	entry = header_file(tracefs, "header_event", PERFX_HEADER_EVENT);
	emit_tracing_start(out, page, entry);
	emit_systems(out, events);
	emit_tracing_end(out, strings ?: "");
	free(entry);
	free(page);
	free(strings);
	free(tracefs);
}
