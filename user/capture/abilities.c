// SPDX-License-Identifier: GPL-2.0
/* Finds out how old a kernel is the way perf does: by asking for things and being refused. */
#include <time.h>
#include <unistd.h>

#include "capture/channel.h"
#include "capture/syntax.h"

#define PROBE_STACK_SIZE 64

static void ask_for(struct perf_event_attr *attr, u32 ability)
{
	attr->exclude_kernel = ability != CAN_SAMPLE_KERNEL;
	attr->sample_id_all = ability == CAN_TRAILERS;
	attr->mmap2 = ability == CAN_MMAP2;
	attr->namespaces = ability == CAN_NAMESPACES;
	attr->build_id = ability == CAN_BUILD_ID;
	attr->ksymbol = ability == CAN_KSYMBOL;
	attr->exclude_guest = ability == CAN_EXCLUDE_GUEST;
	attr->comm_exec = ability == CAN_EXEC_FLAG;
	attr->context_switch = ability == CAN_SWITCH;
	attr->write_backward = ability == CAN_BACKWARD;
	attr->sample_max_stack = ability == CAN_MAX_STACK;
	attr->read_format = ability == CAN_COUNT_LOSS ? PERF_FORMAT_LOST : 0;
	if (ability == CAN_USER_STACK) {
		attr->sample_type = PERF_SAMPLE_STACK_USER;
		attr->sample_stack_user = PROBE_STACK_SIZE;
	} else if (ability == CAN_IDENTIFIER) {
		attr->sample_type = PERF_SAMPLE_IDENTIFIER;
	} else if (ability == CAN_DUMMY) {
		attr->config = PERF_COUNT_SW_DUMMY;
	} else if (ability == CAN_CLOCK) {
		attr->use_clockid = 1;
		attr->clockid = CLOCK_MONOTONIC;
	}
}

/* The event is on this thread and never runs. */
static bool accepts(const struct channel_backend *backend, const struct capture_request *request,
		    const struct perf_event_attr *attr)
{
	u32 self = getpid();
	struct capture_scope scope = { .kind = PERFX_SCOPE_THREADS,
				       .pids = { .v = &self, .n = 1 },
				       .cpus = request->scope.cpus };
	struct channel channel = { .backend = backend, .request = request, .scope = &scope };
	struct capture_events events = {};
	struct capture_event *event = capture_events_add(&events, xstrdup("probe"), 0, 0);
	struct error ignored;
	bool works;

	event->attr = *attr;
	event->attr.disabled = 1;
	event->attr.enable_on_exec = 0;
	works = !backend->open(&channel, &ignored) && !backend->add(&channel, &events, 0, &ignored);
	channel_close(&channel);
	capture_events_free(&events);
	return works;
}

/* @ability may be 0. */
static bool offers(const struct channel_backend *backend, const struct capture_request *request,
		   u32 ability)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = abilities_attr_size(CAN_EVERYTHING),
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = NSEC_PER_SEC,
	};

	ask_for(&attr, ability);
	return accepts(backend, request, &attr);
}

static bool fit_precision(const struct channel *channel, const struct capture_event *event,
			  struct perf_event_attr *attr)
{
	attr->precise_ip = event->wants_best_precision ? PRECISION_MAX : event->spec.precise_ip;
	while (!accepts(channel->backend, channel->request, attr)) {
		if (!event->wants_best_precision || !attr->precise_ip)
			return false;
		attr->precise_ip--;
	}
	return true;
}

void abilities_fit_event(const struct channel *channel, struct capture_event *event)
{
	struct perf_event_attr attr = event->attr;
	bool fits;

	if (!is_hardware_event(&attr) && !event->wants_best_precision)
		return;
	fits = fit_precision(channel, event, &attr);
	if (!fits && attr.exclude_guest && !event->names_guests) {
		attr.exclude_guest = 0;
		fits = fit_precision(channel, event, &attr);
	}
	if (!fits)
		return;
	event->attr.precise_ip = attr.precise_ip;
	event->attr.exclude_guest = attr.exclude_guest;
}

u32 abilities_probe(const struct channel_backend *backend, const struct capture_request *request)
{
	u32 abilities = CAN_EVERYTHING;

	if (!offers(backend, request, 0))
		return abilities;
	for (u32 ability = 1; ability & CAN_EVERYTHING; ability <<= 1) {
		if (!offers(backend, request, ability))
			abilities &= ~ability;
	}
	return abilities;
}

u32 abilities_attr_size(u32 abilities)
{
	if (abilities & CAN_MAX_STACK)
		return PERF_ATTR_SIZE_VER5;
	return abilities & CAN_USER_STACK ? PERF_ATTR_SIZE_VER3 : PERF_ATTR_SIZE_VER1;
}
