// SPDX-License-Identifier: GPL-2.0
#include "capture/rotation.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "capture/syntax.h"

#define STAMP_STEP (10 * NSEC_PER_MSEC)

static __printf(1, 2) void say_nothing(const char *format __maybe_unused, ...)
{
}

static int open_trigger(struct rotation *rotation, struct capture_request *main, struct error *err)
{
	struct capture_request *request = &rotation->trigger_request;

	*request = (struct capture_request){
		.scope = main->scope,
		.follow_command = main->follow_command,
		.no_inherit = main->no_inherit,
		.period = 1,
		.backend = main->backend,
		.note = say_nothing,
	};
	swap(request->events, main->rotation.events);
	if (channel_open(&rotation->trigger, request, err))
		return -1;
	if (!request->follow_command &&
	    rotation->trigger.backend->run(&rotation->trigger, PERFX_ALL, true))
		return fail_errno(err, "cannot start the events of --switch-output-event");
	return 0;
}

static void set_deadline(struct rotation *rotation)
{
	const u64 seconds = rotation->request->rotation.seconds;

	rotation->deadline = seconds ? clock_ns(CLOCK_MONOTONIC) + seconds * NSEC_PER_SEC : 0;
}

int rotation_start(struct rotation *rotation, struct capture_request *request, struct error *err)
{
	rotation->request = request;
	set_deadline(rotation);
	return request->rotation.events.n ? open_trigger(rotation, request, err) : 0;
}

static bool is_triggered(struct rotation *rotation)
{
	const struct perf_event_header *header;
	struct text *taken = &rotation->taken;

	taken->n = 0;
	vec_for_each(ring, &rotation->trigger.rings)
		capture_ring_take(ring, taken);
	for (size_t at = 0; at < taken->n; at += header->size ?: taken->n) {
		header = (const void *)(taken->v + at);
		if (header->type == PERF_RECORD_SAMPLE)
			return true;
	}
	return false;
}

bool rotation_is_due(struct rotation *rotation, u64 bytes)
{
	const u64 most = rotation->request->rotation.bytes;

	if (!is_triggered(rotation) && !rotation->is_asked && !(most && bytes >= most) &&
	    !(rotation->deadline && clock_ns(CLOCK_MONOTONIC) >= rotation->deadline))
		return false;
	rotation->is_asked = false;
	set_deadline(rotation);
	return true;
}

/* As "perf.data.2025010215040599", to a hundredth of a second. */
static char *stamped_name(const char *path, u64 time)
{
	const time_t seconds = (time_t)(time / NSEC_PER_SEC);
	struct tm local = {};
	char date[32];

	localtime_r(&seconds, &local);
	strftime(date, sizeof(date), "%Y%m%d%H%M%S", &local);
	return xasprintf("%s.%s%02llu", path, date, time % NSEC_PER_SEC / STAMP_STEP);
}

int rotation_file_away(struct rotation *rotation, const char *path, struct error *err)
{
	const struct capture_request *request = rotation->request;
	char *name = NULL;

	for (u64 time = clock_ns(CLOCK_REALTIME); !name || !access(name, F_OK);
	     time += STAMP_STEP) {
		free(name);
		name = stamped_name(path, time);
	}
	if (rename(path, name)) {
		error_set_errno(err, "cannot rename %s to %s", path, name);
		free(name);
		return -1;
	}
	if (request->on_stamped)
		request->on_stamped(name);
	vec_push(&rotation->files, name);
	if (rotation->files.n > (size_t)request->rotation.most_files) {
		if (request->rotation.most_files)
			unlink(*rotation->files.v);
		free(*rotation->files.v);
		memmove(rotation->files.v, rotation->files.v + 1,
			--rotation->files.n * sizeof(name));
	}
	return 0;
}

void rotation_free(struct rotation *rotation)
{
	channel_close(&rotation->trigger);
	capture_events_free(&rotation->trigger_request.events);
	vec_for_each(name, &rotation->files)
		free(*name);
	vec_free(&rotation->files);
	text_free(&rotation->taken);
}
