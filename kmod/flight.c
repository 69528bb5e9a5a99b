// SPDX-License-Identifier: GPL-2.0
/*
 * Setting the flight recorder up, and its upkeep. kdump runs no code of ours, so all that its
 * reader needs has to be in memory beforehand: the events, and the names of the code.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": flight: " fmt

#include <linux/sizes.h>
#include <linux/slab.h>

#include "driver.h"
#include "dump.h"
#include "encode.h"
#include "formats.h"
#include "machine.h"
#include "peek.h"
#include "watch.h"

#define ABOUT_SIZE     SZ_512K
#define GAPS_ROOM      (PERFX_MAX_COUNTED * PERFX_NR_GAPS * sizeof(struct perfx_gap_record))
#define LEARN_INTERVAL (HZ / 5)
#define GAPS_INTERVAL  HZ
#define LEADER	       0 /* the handle of the dummy */

struct perfx_flight __rcu *perfx_flight;

/* Returns false if there is no room for it. */
static bool describe_event(struct perfx_flight *flight, const struct perfx_event *event,
			   const char *name)
{
	const struct perfx_driver_schema *schema = event->source ? &event->source->schema : NULL;
	struct perfx_flight_event *record = perfx_shelf_end(flight->about);
	const size_t name_size = strlen(name) + 1;
	const size_t format_size = schema ? perfx_format_text(NULL, 0, schema) + 1 : 0;
	const size_t size = round_up(sizeof(*record) + name_size + format_size, sizeof(u64));
	struct perf_event_attr attr = event->attr;

	lockdep_assert_held(&flight->channel->lock);
	if (size > PERFX_MAX_RECORD || size + GAPS_ROOM > perfx_shelf_left(flight->about))
		return false;

	attr.write_backward = 0;
	record->header = (struct perf_event_header){ .type = PERFX_RECORD_EVENT, .size = size };
	record->first_id = event->first_id;
	record->nr_ids = nr_cpu_ids;
	memcpy(record->attr, &attr, sizeof(record->attr));
	memcpy(record->text, name, name_size);
	if (schema)
		perfx_format_text(record->text + name_size, format_size, schema);
	perfx_shelf_commit(flight->about, size);
	return true;
}

/* A driver tends to crash in code that has never run before, so this cannot wait for samples. */
static void learn_driver(struct perfx_flight *flight, const struct perfx_event *event)
{
	/* Only an address to look up, so it does no harm if the driver is just going. */
	perfx_code_learn_module(&flight->code, (unsigned long)data_race(event->source->driver));
}

static bool on_driver_event(const struct perfx_event *event, void *context)
{
	struct perfx_flight *flight = context;
	char name[2 * PERFX_NAME_SIZE];

	perfx_schema_name(name, &event->source->schema);
	if (!describe_event(flight, event, name))
		return false;
	mutex_lock(&flight->code.lock);
	learn_driver(flight, event);
	mutex_unlock(&flight->code.lock);
	return true;
}

static void make_room_for_names(struct perfx_flight *flight)
{
	const struct perfx_shelf *shelf = flight->code.names.shelf;
	const struct perfx_event *event;
	unsigned long handle;

	if (perfx_shelf_left(shelf) > shelf->room / 8)
		return;
	perfx_names_forget(&flight->code.names);
	memset(flight->learnt, 0, perfx_flight_nr_rings() * sizeof(*flight->learnt));
	xa_for_each(&flight->channel->events, handle, event) {
		if (event->source)
			learn_driver(flight, event);
	}
}

static void sweep(struct perfx_code *code)
{
	struct perfx_flight *flight = container_of(code, struct perfx_flight, code);
	struct perfx_peek_cursor cursor;
	const struct perfx_ring *ring;
	struct perfx_peek peek;
	const void *record;
	unsigned int i;
	size_t size;

	make_room_for_names(flight);
	perfx_for_each_ring(flight->channel, i, ring) {
		perfx_ring_peek(ring, flight->learnt[i], &peek);
		flight->learnt[i] = peek.position;
		cursor = (struct perfx_peek_cursor){};
		while ((record = perfx_peek_next(ring, &peek, &cursor, &size)) &&
		       perfx_peek_is_intact(ring, &peek, &cursor)) {
			perfx_names_learn_record(&code->names, record, size, flight->callchain);
			cond_resched();
		}
	}
}

/* A ring gets its pages when its CPU first comes online. */
static int list_rings(struct perfx_flight *flight)
{
	struct perfx_ring *ring;
	unsigned int i;
	int err = 0;

	perfx_for_each_ring(flight->channel, i, ring) {
		/* Pairs with the release in perfx_ring_populate(). */
		if (smp_load_acquire(&ring->size) && !__test_and_set_bit(i, flight->listed))
			err = perfx_atlas_add_ring(&flight->atlas, ring);
	}
	return err;
}

static void learn(struct perfx_pulse *pulse)
{
	struct perfx_flight *flight = container_of(pulse, struct perfx_flight, learner);

	/* The mutex would be kept for a waiter even if its CPU were stuck by then. */
	if (!mutex_trylock(&flight->code.lock))
		return;
	if (list_rings(flight))
		pr_notice("no memory to list a new CPU's ring, so a vmcore will lack it\n");
	sweep(&flight->code);
	mutex_unlock(&flight->code.lock);
}

static void note_gap(struct perfx_shelf *about, const struct perfx_gap_record *gap)
{
	struct perfx_gap_record *known;
	u32 offset;

	for (offset = 0; offset < about->used; offset += known->size) {
		known = (void *)about->records + offset;
		if (known->type == gap->type && known->id == gap->id && known->kind == gap->kind)
			break;
	}
	memcpy(about->records + offset, gap, sizeof(*gap));
	if (offset == about->used)
		perfx_shelf_commit(about, sizeof(*gap));
}

/* Apart from learn(), since it takes the channel's lock, whose holder may be stuck. */
static void look_for_gaps(struct perfx_pulse *pulse)
{
	struct perfx_flight *flight = container_of(pulse, struct perfx_flight, gap_finder);
	struct perfx_gap_record gap;

	perfx_gaps_update(&flight->gaps, flight->channel);
	while (perfx_gaps_next(&flight->gaps, flight->channel, &gap)) {
		mutex_lock(&flight->channel->lock);
		note_gap(flight->about, &gap);
		mutex_unlock(&flight->channel->lock);
	}
}

static void plan_attr(struct perf_event_attr *attr, const struct perfx_stream_params *params,
		      const struct perfx_named_event *event)
{
	perfx_params_attr(attr, params, event, PERFX_ABI_CURRENT);
	attr->write_backward = 1;
}

static int add_event(struct perfx_flight *flight, const struct perfx_stream_params *params,
		     const struct perfx_named_event *event, bool required)
{
	struct perfx_channel *channel = flight->channel;
	struct perfx_add_event request = { .flags = channel->nr_events ? PERFX_EVENT_MEMBER : 0 };
	struct perf_event_attr attr;
	int err;

	plan_attr(&attr, params, event);
	err = perfx_event_add(channel, &attr, &request);
	if (err == -ENOENT && !required)
		return 0;
	if (err) {
		pr_notice("cannot record %s: %s\n", event->name, request.reason);
		return err;
	}
	flight->gaps.events[request.handle].name = event->name;
	describe_event(flight, xa_load(&channel->events, request.handle), event->name);
	return 0;
}

static int add_pattern(struct perfx_flight *flight, const struct perfx_stream_params *params,
		       const char *pattern, bool has_matched)
{
	static const struct perfx_named_event tracepoint = { .type = PERF_TYPE_TRACEPOINT };
	struct perfx_watch_rule rule = { .leader = LEADER,
					 .added = on_driver_event,
					 .context = flight };
	char reason[PERFX_REASON_SIZE];
	int matches;

	plan_attr(&rule.attr, params, &tracepoint);
	rule.attr.freq = 0;
	rule.attr.sample_period = 1;
	rule.attr.sample_type |= PERF_SAMPLE_RAW;
	strscpy(rule.pattern, pattern, sizeof(rule.pattern));

	matches = perfx_watch_add(flight->channel, &rule, reason);
	if (matches < 0)
		pr_notice("cannot record %s: %s\n", pattern, reason);
	else if (!matches && !has_matched)
		pr_notice("waiting for a driver to register %s\n", pattern);
	return min(matches, 0);
}

static int add_events(struct perfx_flight *flight, const struct perfx_flight_plan *plan,
		      const struct perfx_stream_params *params)
{
	static const struct perfx_named_event dummy = { "dummy", NULL, PERF_TYPE_SOFTWARE,
							PERF_COUNT_SW_DUMMY };
	int err = add_event(flight, params, &dummy, true);
	unsigned int i;

	flight->leader = xa_load(&flight->channel->events, LEADER);
	for_each_set_bit(i, &plan->named, PERFX_NR_NAMED_EVENTS)
		err = err   ?:
			      add_event(flight, params, &perfx_named_events[i],
					plan->required & BIT(i));
	for (i = 0; i < plan->nr_patterns; i++)
		err = err   ?:
			      add_pattern(flight, params, plan->patterns[i],
					  test_bit(i, plan->matched));
	return err;
}

static int allocate(struct perfx_flight *flight, const struct perfx_flight_plan *plan,
		    const struct perfx_stream_params *params)
{
	struct perfx_channel *channel = flight->channel;
	int err = 0;

	flight->about = perfx_shelf_create(ABOUT_SIZE);
	flight->learnt =
		kcalloc(perfx_flight_nr_rings(), sizeof(*flight->learnt), GFP_KERNEL_ACCOUNT);
	flight->listed = bitmap_zalloc(perfx_flight_nr_rings(), GFP_KERNEL_ACCOUNT);
	flight->dump = perfx_dump_create();
	if (!flight->about || !flight->learnt || !flight->listed || !flight->dump)
		return -ENOMEM;
	perfx_machine_describe(perfx_shelf_end(flight->about));
	perfx_shelf_commit(flight->about, sizeof(struct perfx_flight_machine));

	mutex_lock(&channel->lock);
	channel->mode = PERFX_MODE_FLIGHT;
	if (plan->nr_patterns)
		err = perfx_channel_add_rings(channel, PERFX_SET_DRIVERS, params->ring_pages,
					      PERFX_RING_OVERWRITE);
	if (plan->named && !err)
		err = perfx_channel_add_rings(channel, PERFX_SET_KERNEL, params->ring_pages,
					      PERFX_RING_OVERWRITE);
	mutex_unlock(&channel->lock);

	flight->code.sweep = sweep;
	err = err ?: perfx_code_init(&flight->code);
	err = err ?: perfx_atlas_add_shelf(&flight->atlas, flight->about);
	err = err ?: perfx_atlas_add_shelf(&flight->atlas, flight->code.names.shelf);
	err = err ?: perfx_atlas_add_shelf(&flight->atlas, perfx_dump_names(flight->dump));
	return err ?: list_rings(flight);
}

static int start(struct perfx_flight *flight, const struct perfx_flight_plan *plan,
		 const struct perfx_stream_params *params)
{
	int err = allocate(flight, plan, params);

	if (err) {
		pr_notice("out of memory; lower ring_pages\n");
		return err;
	}
	mutex_lock(&flight->channel->lock);
	err = add_events(flight, plan, params) ?:
						 perfx_events_run(flight->channel, PERFX_ALL, true);
	mutex_unlock(&flight->channel->lock);
	if (err)
		return err;

	flight->started = local_clock();
	perfx_atlas_publish(&flight->atlas);
	perfx_pulse_start(&flight->learner, learn, LEARN_INTERVAL);
	perfx_pulse_start(&flight->gap_finder, look_for_gaps, GAPS_INTERVAL);
	return 0;
}

/* Accepts one that is only partly set up. */
static void destroy(struct kref *ref)
{
	struct perfx_flight *flight = container_of(ref, struct perfx_flight, ref);

	/* After these, nothing calls us: no work, no driver that registers, no module that comes. */
	perfx_pulse_stop(&flight->learner);
	perfx_pulse_stop(&flight->gap_finder);
	perfx_watches_stop(flight->channel);
	perfx_atlas_free(&flight->atlas);
	perfx_code_exit(&flight->code);

	perfx_channel_put(flight->channel);
	perfx_dump_destroy(flight->dump);
	bitmap_free(flight->listed);
	kfree(flight->learnt);
	vfree(flight->about);
	kvfree(flight);
}

struct perfx_flight *perfx_flight_create(const struct perfx_flight_plan *plan,
					 const struct perfx_stream_params *params)
{
	struct perfx_channel *channel = perfx_channel_create(&init_pid_ns, PERFX_ABI_CURRENT);
	struct perfx_flight *flight;
	int err;

	if (IS_ERR(channel))
		return ERR_CAST(channel);
	flight = kvzalloc(sizeof(*flight), GFP_KERNEL_ACCOUNT);
	if (!flight) {
		perfx_channel_put(channel);
		return ERR_PTR(-ENOMEM);
	}

	kref_init(&flight->ref);
	flight->channel = channel;
	flight->callchain = params->callchain;
	err = start(flight, plan, params);
	if (err) {
		perfx_flight_put(flight);
		return ERR_PTR(err);
	}
	return flight;
}

/* The parameter drops its reference a grace period after the pointer. */
struct perfx_flight *perfx_flight_get(void)
{
	struct perfx_flight *flight;

	rcu_read_lock();
	flight = rcu_dereference(perfx_flight);
	if (flight)
		kref_get(&flight->ref);
	rcu_read_unlock();
	return flight;
}

void perfx_flight_put(struct perfx_flight *flight)
{
	kref_put(&flight->ref, destroy);
}
