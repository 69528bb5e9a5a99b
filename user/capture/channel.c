// SPDX-License-Identifier: GPL-2.0
#include "capture/channel.h"

#include <errno.h>
#include <unistd.h>

#include "capture/event-filter.h"
#include "capture/syntax.h"
#include "capture/watched.h"

#define RING_BYTES_USUAL (512 << 10)
/*
 * Only the module's rings skip mlock. Its events are cheaper, so a storm fills a ring sooner; and
 * samples with stack dumps are a hundred times the size.
 */
#define RING_BYTES_MODULE  (2 << 20)
#define RINGS_SHARE_OF_RAM 128 /* that those may take, all together */
#define RING_BYTES_DWARF   (4 << 20)

u32 channel_ring_pages(const struct channel *channel, bool overwrite)
{
	return channel->request->overwrite && !overwrite ? channel->sideband_pages :
							   channel->ring_pages;
}

int channel_add_ring(struct channel *channel, int fd, u32 cpu, bool overwrite, struct error *err)
{
	struct capture_ring *ring = vec_add(&channel->rings);
	u32 pages = channel_ring_pages(channel, overwrite);

	*ring = (struct capture_ring){ .fd = fd, .cpu = cpu, .overwrite = overwrite };
	if (!capture_ring_map(ring, pages))
		return 0;
	error_set_errno(err, "cannot map a ring of %u pages", pages);
	error_append(err, "; ask for fewer with -m%s",
		     err->errnum == EPERM ? ", or raise kernel.perf_event_mlock_kb" : "");
	return -1;
}

int channel_refusal(const struct capture_event *event, const char *reason, struct error *err)
{
	int errnum = errno;

	error_set(err, "cannot record '%s': ", event->name);
	err->errnum = errnum;
	if (errnum == ENXIO && is_hardware_event(&event->attr))
		error_append(err, "none of the chosen CPUs has this hardware counter; see "
				  "the lists in " PMU_DIRECTORY "/*/cpus");
	else if (errnum == ENOENT && is_hardware_event(&event->attr))
		error_append(err, "this machine has no such hardware counter "
				  "(most virtual machines have none); try -e cpu-clock");
	else if (errnum == EACCES || errnum == EPERM)
		error_append(err, "permission denied; run as root, or lower "
				  "kernel.perf_event_paranoid");
	else if (errnum == EMFILE)
		error_append(err, "too many open files; raise ulimit -n, or record less");
	else
		error_append(err, "%s", *reason ? reason : strerror(errnum));
	return -1;
}

int channel_run(struct channel *channel, u32 event, bool running, struct error *err)
{
	if (channel->backend->run(channel, event, running))
		return fail_errno(err, "cannot %s the events", running ? "start" : "stop");
	return 0;
}

void channel_close(struct channel *channel)
{
	vec_for_each(ring, &channel->rings)
		capture_ring_unmap(ring);
	if (channel->backend)
		channel->backend->close(channel);
	vec_free(&channel->rings);
	vec_free(&channel->wakers);
	vec_free(&channel->watches);
	text_free(&channel->copy);
	channel->backend = NULL;
}

static u32 module_ring_pages(void)
{
	const long each =
		sysconf(_SC_PHYS_PAGES) / RINGS_SHARE_OF_RAM / sysconf(_SC_NPROCESSORS_ONLN);
	u32 pages = RING_BYTES_MODULE / getpagesize();

	while (pages > each && pages > (u32)RING_BYTES_USUAL / getpagesize())
		pages /= 2;
	return pages;
}

static u32 choose_ring_pages(const struct capture_request *request,
			     const struct channel_backend *backend)
{
	bool dumps_stacks = request->stack.mode == STACK_MODE_DWARF;

	if (request->ring_pages)
		return request->ring_pages;
	vec_for_each(event, &request->events)
		dumps_stacks |= event->stack.mode == STACK_MODE_DWARF;
	if (backend == &module_backend && dumps_stacks)
		return RING_BYTES_DWARF / getpagesize();
	/* The size of an overwrite ring is how much history it keeps. */
	if (backend == &module_backend && !request->overwrite)
		return module_ring_pages();
	return RING_BYTES_USUAL / getpagesize();
}

static int open_with(struct channel *channel, const struct channel_backend *backend,
		     struct capture_request *request, u32 abilities, struct error *err)
{
	*channel = (struct channel){
		.backend = backend,
		.request = request,
		.scope = &request->scope,
		.ring_pages = choose_ring_pages(request, backend),
		.sideband_pages = RING_BYTES_USUAL / getpagesize(),
	};
	if (backend->open(channel, err) || attrs_configure(request, channel, abilities, err))
		return -1;
	for (size_t i = 0; i < request->events.n; i++) {
		request->events.v[i].ids.n = 0;
		if (backend->add(channel, &request->events, i, err) ||
		    event_filter_set(channel, &request->events, i, err))
			return -1;
	}
	return 0;
}

static void truncate_events(struct capture_events *events, size_t count)
{
	while (events->n > count) {
		struct capture_event *event = &events->v[--events->n];

		free(event->name);
		vec_free(&event->ids);
	}
}

/* Sets *@abilities to those that it opened with. */
static int open_best(struct channel *channel, const struct channel_backend *backend,
		     struct capture_request *request, u32 *abilities, struct error *err)
{
	size_t nr_requested = request->events.n;
	u32 most = CAN_EVERYTHING & ~backend->lacks;

	*abilities = most;
	if (!open_with(channel, backend, request, most, err))
		return 0;
	/* Probing costs a channel for each ability, so it waits for a refusal that calls for it. */
	if (err->errnum != EINVAL && err->errnum != E2BIG && err->errnum != ENOENT &&
	    err->errnum != EACCES && err->errnum != EOPNOTSUPP)
		return -1;
	channel_close(channel);
	*abilities = abilities_probe(backend, request) & most;
	if (*abilities == most)
		return -1;
	truncate_events(&request->events, nr_requested);
	return open_with(channel, backend, request, *abilities, err);
}

/* Only the module records drivers' events, or acts like an older kernel. */
static bool needs_module(const struct capture_request *request)
{
	vec_for_each(event, &request->events) {
		if (event->is_driver)
			return true;
	}
	return request->backend == BACKEND_MODULE || request->abi_given || module_acts_old();
}

/* What the open module does less well than the kernel would, or NULL. */
static const char *module_weakness(const struct channel *channel)
{
	if (channel->backend->loss(channel, PERFX_ALL, PERFX_ALL).probe_outages)
		return "it would see no maps while kernel.ftrace_enabled or "
		       "/sys/kernel/debug/kprobes/enabled is 0";
	if (channel->request->namespaces)
		return "it has no NAMESPACES records";
	vec_for_each(event, &channel->request->events) {
		if (event->names_guests && !event->attr.exclude_guest)
			return "it cannot see where a guest was running";
	}
	return NULL;
}

/* The module gives the better reasons, unless it never got as far as to judge the request. */
static bool tells_more(const struct error *module, const struct error *kernel)
{
	if (module->errnum == EPERM)
		return kernel->errnum == EACCES || kernel->errnum == EPERM;
	return module->errnum && module->errnum != EOPNOTSUPP;
}

/* The module if it delivers all that was asked; else the kernel; else the module after all. */
static int open_either(struct channel *channel, struct capture_request *request, u32 *abilities,
		       struct error *err)
{
	size_t nr_requested = request->events.n;
	const char *weakness = NULL;
	struct error refusal = {};

	if (!open_best(channel, &module_backend, request, abilities, &refusal)) {
		weakness = module_weakness(channel);
		if (!weakness)
			return 0;
	}
	channel_close(channel);
	truncate_events(&request->events, nr_requested);
	if (!open_best(channel, &kernel_backend, request, abilities, err)) {
		/* What follows the semicolon is a remedy. */
		*strchrnul(refusal.text, ';') = '\0';
		request->note(
			"the module cannot do this, so this records through perf_event_open: %s",
			weakness ?: refusal.text);
		return 0;
	}
	if (!weakness) {
		if (tells_more(&refusal, err))
			*err = refusal;
		return -1;
	}
	channel_close(channel);
	truncate_events(&request->events, nr_requested);
	return open_best(channel, &module_backend, request, abilities, err);
}

static int open_chosen(struct channel *channel, struct capture_request *request, u32 *abilities,
		       struct error *err)
{
	if (request->backend != BACKEND_KERNEL && needs_module(request))
		return open_best(channel, &module_backend, request, abilities, err);
	if (request->backend != BACKEND_KERNEL && module_is_loaded())
		return open_either(channel, request, abilities, err);
	return open_best(channel, &kernel_backend, request, abilities, err);
}

/* Returns the clock that has taken the place of each event of cycles, or NULL if there was none. */
static const char *replace_cycles(struct capture_request *request)
{
	const bool on_cpus = request->scope.kind == PERFX_SCOPE_SYSTEM || request->scope.cpus.n;
	const char *clock = NULL;

	vec_for_each(event, &request->events) {
		struct perf_event_attr *spec = &event->spec;

		if (spec->type != PERF_TYPE_HARDWARE || spec->config != PERF_COUNT_HW_CPU_CYCLES)
			continue;
		clock = on_cpus ? "cpu-clock" : "task-clock";
		counter_find(clock, spec);
		spec->precise_ip = 0;
		event->wants_best_precision = false;
		free(event->name);
		event->name = xasprintf("%s%s", clock,
					spec->exclude_kernel ? ":u" :
					spec->exclude_user   ? ":k" :
							       "");
	}
	return clock;
}

void channel_tell_events(const struct channel *channel)
{
	const struct capture_request *request = channel->request;

	vec_for_each(event, &request->events) {
		const struct perf_event_attr *attr = &event->attr;

		request->note(
			"opened '%s' through %s: type %u, config %#llx, %s %llu, sample_type %#llx",
			event->name,
			channel->backend == &module_backend ? "the module" : "perf_event_open",
			attr->type, attr->config, attr->freq ? "frequency" : "period",
			attr->sample_period, attr->sample_type);
	}
}

int channel_open(struct channel *channel, struct capture_request *request, struct error *err)
{
	const size_t nr_requested = request->events.n;
	const char *clock = NULL;
	u32 abilities;

	if (request->backend != BACKEND_KERNEL && !request->expects_no_module &&
	    !needs_module(request) && !module_is_loaded())
		request->note("perfx.ko is not loaded, so this records through perf_event_open");
	while (open_chosen(channel, request, &abilities, err)) {
		/* A clock has no branches either, and its refusal would hide the cause. */
		if (clock || (err->errnum != ENOENT && err->errnum != ENXIO) ||
		    request->branch_filter)
			return -1;
		channel_close(channel);
		truncate_events(&request->events, nr_requested);
		clock = replace_cycles(request);
		if (!clock)
			return -1;
	}
	if (clock && !request->guesses_event)
		request->note("there is no counter of cycles here, so this records %s instead",
			      clock);
	if (request->verbose)
		channel_tell_events(channel);
	attrs_note_losses(request, abilities);
	return watched_start(channel, request, err);
}
