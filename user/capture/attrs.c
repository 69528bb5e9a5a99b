// SPDX-License-Identifier: GPL-2.0
/* From the request and a kernel's abilities to one attr for each event. */
#include <unistd.h>

#include "capture/arch.h"
#include "capture/channel.h"
#include "capture/syntax.h"

#define STACK_DUMP_USUAL 8192
/* Waking at a quarter, not at perf's half, leaves half as long again to get to a ring. */
#define WATERMARK_DIVISOR 4
#define LBR_CALLS                                                                                 \
	(PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK | PERF_SAMPLE_BRANCH_NO_CYCLES | \
	 PERF_SAMPLE_BRANCH_NO_FLAGS)
/* What only the hardware, or only a sample of its own, can tell. */
#define MEASURED_FIELDS                                                              \
	(PERF_SAMPLE_WEIGHT_TYPE | PERF_SAMPLE_TRANSACTION | PERF_SAMPLE_PHYS_ADDR | \
	 PERF_SAMPLE_DATA_PAGE_SIZE | PERF_SAMPLE_CODE_PAGE_SIZE)

static bool is_dummy(const struct perf_event_attr *attr)
{
	return is_software_event(attr, PERF_COUNT_SW_DUMMY);
}

static void set_rate(struct capture_event *event, const struct capture_request *request)
{
	struct perf_event_attr *attr = &event->attr;
	bool traces = attr->type == PERF_TYPE_TRACEPOINT || attr->type == PERF_TYPE_BREAKPOINT;

	if (attr->sample_period) {
		/* The event's own term stands. */
	} else if (request->period && !is_dummy(attr)) {
		attr->sample_period = request->period;
	} else if (is_dummy(attr) || event->is_driver || (traces && !request->frequency)) {
		attr->sample_period = 1;
	} else {
		attr->freq = 1;
		attr->sample_freq = request->frequency ?: request->usual_frequency;
	}
	if (request->no_samples && !is_dummy(attr)) {
		attr->freq = 0;
		attr->sample_period = 0;
	}
	/* Given PERIOD and a fixed period, the kernel samples every hit of a software event. */
	if (attr->freq || (traces && attr->sample_period == 1))
		attr->sample_type |= PERF_SAMPLE_PERIOD;
}

static int set_stack(struct capture_event *event, const struct capture_request *request,
		     u32 abilities, struct error *err)
{
	struct perf_event_attr *attr = &event->attr;
	enum stack_mode mode = event->stack.mode ?: request->stack.mode;

	if (mode != STACK_MODE_DWARF && event->stack.dump_size)
		return fail(err, "'%s': stack-size needs call-graph=dwarf", event->name);
	if (mode == STACK_MODE_UNSET && event->stack.max_depth)
		mode = STACK_MODE_FP;
	if (mode == STACK_MODE_UNSET || mode == STACK_MODE_NONE || is_dummy(attr))
		return 0;
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	attr->sample_max_stack = event->stack.max_depth ?: request->stack.max_depth;
	/* Newer kernels ask for the right to see the kernel, even of an event that leaves it out. */
	attr->exclude_callchain_kernel =
		request->only_user_stacks ||
		(!(abilities & CAN_SAMPLE_KERNEL) && !request->only_kernel_stacks);
	attr->exclude_callchain_user = request->only_kernel_stacks;
	if (mode == STACK_MODE_FP && ARCH_LINK_REGISTER && abilities & CAN_USER_STACK &&
	    !attr->exclude_callchain_user) {
		attr->sample_type |= PERF_SAMPLE_REGS_USER;
		attr->sample_regs_user |= ARCH_LINK_REGISTER;
	}
	if (mode == STACK_MODE_LBR && request->branch_filter)
		return fail(
			err,
			"--call-graph lbr takes the branch stack for itself; leave out -b and -j");
	if (mode == STACK_MODE_LBR) {
		attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
		attr->branch_sample_type =
			LBR_CALLS | (abilities & CAN_BUILD_ID ? PERF_SAMPLE_BRANCH_HW_INDEX : 0);
	}
	if (mode != STACK_MODE_DWARF)
		return 0;
	if (!ARCH_UNWIND_REGISTERS)
		return fail(err,
			    "--call-graph dwarf is not supported on this architecture; use -g");
	attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr->sample_regs_user |= ARCH_UNWIND_REGISTERS;
	attr->sample_stack_user = event->stack.dump_size	   ?:
					  request->stack.dump_size ?:
								     STACK_DUMP_USUAL;
	attr->exclude_callchain_user = 1;
	return 0;
}

/* An earlier try may have done it. */
static void mark_as_user(struct capture_event *event)
{
	char *name;

	if (ends_with(event->name, ":u") || ends_with(event->name, "/u"))
		return;
	name = xasprintf("%s%su", event->name, ends_with(event->name, "/") ? "" : ":");
	free(event->name);
	event->name = name;
}

static void set_places(struct capture_event *event, const struct capture_request *request,
		       u32 abilities)
{
	struct perf_event_attr *attr = &event->attr;

	if (!event->names_guests)
		attr->exclude_guest = !!(abilities & CAN_EXCLUDE_GUEST);
	if (request->only_user || request->only_kernel) {
		attr->exclude_kernel = request->only_user;
		attr->exclude_user = request->only_kernel;
	}
	if (!(abilities & CAN_SAMPLE_KERNEL) && !attr->exclude_kernel && !attr->exclude_user) {
		mark_as_user(event);
		attr->exclude_kernel = 1;
		attr->exclude_hv = 1;
	}
}

static void set_delivery(struct perf_event_attr *attr, const struct channel *channel)
{
	const struct capture_request *request = channel->request;

	attr->use_clockid = request->use_clock;
	attr->clockid = request->clock;
	attr->write_backward = request->overwrite && !is_dummy(attr);
	if (request->no_buffering) {
		attr->wakeup_events = 1;
	} else if (!request->overwrite) {
		attr->watermark = 1;
		attr->wakeup_watermark = channel->ring_pages * (getpagesize() / WATERMARK_DIVISOR);
	}
}

static void set_measures(struct perf_event_attr *attr, const struct channel *channel, u32 abilities)
{
	const struct capture_request *request = channel->request;

	if (request->thread_counts || request->running_times)
		attr->read_format |=
			PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	if (is_dummy(attr)) {
		attr->sample_type &= ~MEASURED_FIELDS;
		return;
	}
	attr->inherit_stat = request->thread_counts;
	attr->branch_sample_type = request->branch_filter;
	attr->sample_regs_user = request->user_registers;
	attr->sample_regs_intr = request->interrupt_registers;
	attr->sample_type |= (request->branch_filter ? PERF_SAMPLE_BRANCH_STACK : 0) |
			     (request->user_registers ? PERF_SAMPLE_REGS_USER : 0) |
			     (request->interrupt_registers ? PERF_SAMPLE_REGS_INTR : 0);
	if ((attr->sample_type & PERF_SAMPLE_ADDR) && channel->backend == &kernel_backend)
		attr->sample_type |= PERF_SAMPLE_DATA_SRC;
	/* Latencies came with Linux 5.12, as build ids in maps did. */
	if ((attr->sample_type & PERF_SAMPLE_WEIGHT) && (abilities & CAN_BUILD_ID))
		attr->sample_type ^= PERF_SAMPLE_WEIGHT_TYPE;
}

static int configure_event(struct capture_event *event, bool leads, const struct channel *channel,
			   u32 abilities, struct error *err)
{
	const struct capture_request *request = channel->request;
	struct perf_event_attr *attr = &event->attr;

	*attr = event->spec;
	attr->size = abilities_attr_size(abilities);
	attr->sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	if (attr->type == PERF_TYPE_TRACEPOINT)
		attr->sample_type |= PERF_SAMPLE_RAW | PERF_SAMPLE_CPU;
	if (request->scope.kind == PERFX_SCOPE_SYSTEM || request->scope.cpus.n)
		attr->sample_type |= PERF_SAMPLE_CPU;
	attr->sample_id_all = !!(abilities & CAN_TRAILERS);
	attr->read_format = PERF_FORMAT_ID | (abilities & CAN_COUNT_LOSS ? PERF_FORMAT_LOST : 0);
	attr->inherit = !request->no_inherit && request->scope.kind != PERFX_SCOPE_SYSTEM;
	attr->disabled = leads;
	attr->enable_on_exec = leads && request->follow_command && !request->delay_ms;
	/* Only the kernel's own events have groups in which these two mean something. */
	attr->pinned &= leads;
	attr->exclusive &= leads;
	set_rate(event, request);
	/* The module writes one sample for a hit that outweighs several periods. */
	if (event->filter && channel->backend == &module_backend)
		attr->sample_type |= PERF_SAMPLE_PERIOD;
	set_places(event, request, abilities);
	set_delivery(attr, channel);
	attr->sample_type = (attr->sample_type | request->more_fields) & ~request->fewer_fields;
	set_measures(attr, channel, abilities);
	return set_stack(event, request, abilities, err);
}

/*
 * Side band rides on the first event, unless it has to outlive overwritten samples, start sooner
 * than they do, or come from more CPUs; or unless that event may get no counter.
 */
static bool wants_tracker(const struct capture_request *request)
{
	const struct perf_event_attr *first = &request->events.v[0].spec;

	if (is_hardware_event(first) && (first->pinned || pmu_is_hybrid()))
		return true;
	return request->overwrite || request->delay_ms || request->toggles_ms.n ||
	       request->control || request->scope.cpus.n ||
	       request->scope.kind == PERFX_SCOPE_SYSTEM;
}

static void add_tracker(struct capture_events *events)
{
	struct capture_event *tracker = capture_events_add(events, xstrdup("dummy:u"),
							   PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);

	tracker->spec.exclude_kernel = 1;
	tracker->spec.exclude_hv = 1;
}

static void ask_for_sideband(struct perf_event_attr *attr, const struct capture_request *request,
			     u32 abilities)
{
	attr->task = 1;
	attr->comm = 1;
	attr->comm_exec = !!(abilities & CAN_EXEC_FLAG);
	attr->mmap = 1;
	attr->mmap2 = !!(abilities & CAN_MMAP2);
	/* Without these two, the recorder fills in what it can see itself. */
	attr->namespaces = request->namespaces && (abilities & CAN_NAMESPACES);
	attr->cgroup = request->cgroups;
	attr->build_id = request->build_ids_in_maps && (abilities & CAN_BUILD_ID);
	vec_for_each(event, &request->events)
		attr->ksymbol |= !event->attr.exclude_kernel && (abilities & CAN_KSYMBOL);
	/* Unwinders find a library's start by its first mapping, which is not executable. */
	vec_for_each(event, &request->events)
		attr->mmap_data |=
			!!(event->attr.sample_type & (PERF_SAMPLE_ADDR | PERF_SAMPLE_STACK_USER));
}

static void start_early(struct perf_event_attr *attr, const struct capture_request *request)
{
	attr->disabled = request->follow_command;
	attr->enable_on_exec = request->follow_command;
	attr->exclude_kernel = 1;
	attr->exclude_user = 0;
}

bool attrs_track_early(const struct capture_events *events)
{
	const struct perf_event_attr *last = &events->v[events->n - 1].attr;

	return is_dummy(last) && last->task && !last->disabled;
}

/* The event whose lifetime and ring SWITCH records share, or NULL if none are wanted. */
static struct capture_event *switch_carrier(const struct capture_request *request)
{
	vec_for_each(event, &request->events) {
		if (is_software_event(&event->attr, PERF_COUNT_SW_CONTEXT_SWITCHES))
			return event;
	}
	return request->switch_records || request->needs_arrivals ? request->events.v : NULL;
}

/* Without IDENTIFIER, a reader can find the id only if it is in the same place in every sample. */
static void unify_layouts(struct capture_events *events)
{
	struct perf_event_attr all = { .sample_type = PERF_SAMPLE_ID };

	vec_for_each(event, events) {
		all.sample_type |= event->attr.sample_type;
		all.sample_regs_user |= event->attr.sample_regs_user;
		all.sample_stack_user = max(all.sample_stack_user, event->attr.sample_stack_user);
	}
	vec_for_each(event, events) {
		event->attr.sample_type = all.sample_type;
		event->attr.sample_regs_user = all.sample_regs_user;
		event->attr.sample_stack_user = all.sample_stack_user;
	}
}

static void add_ids(struct capture_events *events, u32 abilities)
{
	if (events->n == 1 && !events->v->pattern)
		return;
	if (!(abilities & CAN_IDENTIFIER)) {
		unify_layouts(events);
		return;
	}
	vec_for_each(event, events)
		event->attr.sample_type |= PERF_SAMPLE_IDENTIFIER;
}

/* Later matches of a pattern are like its event, but for the side band. */
static void plan_watch(struct capture_event *event)
{
	struct perf_event_attr *attr = &event->watched_attr;

	*attr = event->attr;
	attr->task = 0;
	attr->comm = 0;
	attr->comm_exec = 0;
	attr->mmap = 0;
	attr->mmap2 = 0;
	attr->mmap_data = 0;
	attr->ksymbol = 0;
	attr->cgroup = 0;
	attr->context_switch = 0;
	attr->disabled = 0;
	attr->enable_on_exec = 0;
	if (!event->is_awaited)
		return;
	event->attr.type = PERF_TYPE_SOFTWARE;
	event->attr.config = PERF_COUNT_SW_DUMMY;
}

/* What the user named is refused, where what the recorder chose is given up. */
static const char *missing_for(const struct perf_event_attr *attr,
			       const struct capture_request *request, u32 abilities)
{
	if (attr->write_backward && !(abilities & CAN_BACKWARD))
		return "write_backward; leave out --overwrite";
	if (attr->use_clockid && !(abilities & CAN_CLOCK))
		return "use_clockid; leave out -k";
	if (attr->sample_stack_user && !(abilities & CAN_USER_STACK))
		return "PERF_SAMPLE_STACK_USER; use -g in place of --call-graph dwarf";
	if (attr->sample_max_stack && !(abilities & CAN_MAX_STACK))
		return "sample_max_stack; leave out the stack's depth";
	if (request->switch_records && !(abilities & CAN_SWITCH))
		return "SWITCH records; leave out --switch-events";
	if (request->more_fields & PERF_SAMPLE_IDENTIFIER && !(abilities & CAN_IDENTIFIER))
		return "PERF_SAMPLE_IDENTIFIER; leave out --sample-identifier";
	if (request->build_ids_in_maps && !(abilities & CAN_MMAP2))
		return "MMAP2 records; leave out --buildid-mmap";
	if (request->namespaces && !(abilities & CAN_EXEC_FLAG))
		return "NAMESPACES records; leave out --namespaces";
	if ((request->delay_ms || request->toggles_ms.n || request->control) &&
	    !(abilities & CAN_DUMMY))
		return "the dummy event; leave out --delay and --control";
	return NULL;
}

int attrs_configure(struct capture_request *request, const struct channel *channel, u32 abilities,
		    struct error *err)
{
	struct capture_events *events = &request->events;
	bool tracked = wants_tracker(request) && abilities & CAN_DUMMY;
	bool can_watch = abilities & CAN_DUMMY && abilities & CAN_IDENTIFIER;
	struct capture_event *carrier;

	if (tracked)
		add_tracker(events);
	for (size_t i = 0; i < events->n; i++) {
		struct capture_event *event = &events->v[i];
		const char *missing;

		if (configure_event(event, event->leader == i, channel, abilities, err))
			return -1;
		missing = missing_for(&event->attr, request, abilities);
		if (event->is_awaited && !can_watch)
			missing =
				"the dummy event or PERF_SAMPLE_IDENTIFIER; load the driver first";
		if (!can_watch) {
			free(event->pattern);
			event->pattern = NULL;
		}
		if (missing)
			return fail(err, "this kernel interface lacks %s", missing);
		abilities_fit_event(channel, event);
		if (event->attr.sample_stack_user >= (u64)channel->ring_pages * getpagesize())
			return fail(err, "a stack dump of %u bytes does not fit the ring; raise -m",
				    event->attr.sample_stack_user);
	}
	ask_for_sideband(&events->v[tracked ? events->n - 1 : 0].attr, request, abilities);
	if (tracked)
		start_early(&events->v[events->n - 1].attr, request);
	carrier = switch_carrier(request);
	if (carrier && abilities & CAN_SWITCH) {
		carrier->attr.context_switch = 1;
		carrier->attr.sample_type |= PERF_SAMPLE_CPU;
	}
	add_ids(events, abilities);
	vec_for_each(event, events) {
		if (event->pattern)
			plan_watch(event);
	}
	return 0;
}

static void note_precision(const struct capture_request *request, const struct capture_event *event)
{
	if (request->guesses_event)
		return;
	if (event->wants_best_precision && !event->attr.precise_ip)
		request->note(
			"'%s' has precision 0, the best that its PMU offers, so samples may skid",
			event->name);
	else if (event->attr.precise_ip && is_hardware_event(&event->attr) &&
		 !pmu_states_precision())
		request->note(
			"'%s' was accepted with precision %u, but this PMU promises none, so samples may skid",
			event->name, (unsigned int)event->attr.precise_ip);
}

void attrs_note_losses(const struct capture_request *request, u32 abilities)
{
	const struct {
		u32 ability;
		bool wanted;
		const char *text;
	} losses[] = {
		{ CAN_TRAILERS, true, "sample_id_all (names and maps have no time)" },
		{ CAN_IDENTIFIER, true, "PERF_SAMPLE_IDENTIFIER (events share one sample type)" },
		{ CAN_MMAP2, true, "MMAP2 (maps are MMAP records)" },
		{ CAN_EXEC_FLAG, true, "the exec flag of COMM" },
		{ CAN_SWITCH, switch_carrier(request), "SWITCH records" },
	};
	struct text list = {};

	for (size_t i = 0; i < ARRAY_SIZE(losses); i++) {
		if (losses[i].wanted && !(abilities & losses[i].ability))
			text_printf(&list, "%s%s", list.n ? ", " : "", losses[i].text);
	}
	if (list.n)
		request->note("old kernel interface; giving up %s", text_string(&list));
	if (request->namespaces && !(abilities & CAN_NAMESPACES))
		request->note(
			"namespaces are read from /proc at each fork and exec, so a later change, or a very short task, has no record");
	if (!(abilities & CAN_SAMPLE_KERNEL))
		request->note("kernel.perf_event_paranoid allows sampling user space only");
	vec_for_each(event, &request->events)
		note_precision(request, event);
	text_free(&list);
}
