// SPDX-License-Identifier: GPL-2.0
/* Events that other modules register. They are written as tracepoints, with RAW data. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/ctype.h>
#include <linux/log2.h>
#include <linux/rculist.h>
#include <linux/slab.h>

#include "attr.h"
#include "compat.h"
#include "driver.h"
#include "perfx_driver.h"
#include "sample.h"
#include "scratch.h"

#define HEADER_SIZE sizeof(struct perfx_driver_header)

/* Our copy of a driver's event. It lives while the driver has it registered or a channel has it. */
struct perfx_source {
	struct list_head listeners;
	u32 raw_size; /* header, payload and padding: 4 short of a multiple of 8 */
	struct perfx_driver_event *driver; /* NULL once it is unregistered */
	struct perfx_driver_schema schema;
	/* 0xff for each payload byte in a field: a struct's padding may hold stale stack. */
	u8 mask[PERFX_MAX_PAYLOAD] __aligned(sizeof(u64));
};

static DEFINE_MUTEX(sources_lock); /* the sources, their listeners and the drivers' keys */
static DEFINE_XARRAY_ALLOC(sources);
static u32 next_id;

static bool copy_identifier(char *to, const char *name)
{
	const char *c;

	if (!name || isdigit(*name) || strscpy(to, name, PERFX_NAME_SIZE) <= 0)
		return false;
	for (c = name; *c; c++) {
		if (!isascii(*c) || (!isalnum(*c) && *c != '_'))
			return false;
	}
	return true;
}

/* These two return what is wrong, or NULL. */
static const char *copy_field(struct perfx_source *source, const struct perfx_field *field,
			      unsigned int *end)
{
	struct perfx_driver_schema *schema = &source->schema;
	struct perfx_driver_field *to = &schema->fields[schema->nr_fields];
	unsigned int i;

	if (!copy_identifier(to->name, field->name) || str_has_prefix(to->name, "common_"))
		return "a field's name is not a short identifier, or starts with common_";
	for (i = 0; i < schema->nr_fields; i++) {
		if (!strcmp(schema->fields[i].name, to->name))
			return "two fields have one name";
	}
	if ((unsigned int)field->type > PERFX_FIELD_STRING || !is_power_of_2(field->size) ||
	    field->size > (field->type == PERFX_FIELD_STRING ? sizeof(char) : sizeof(u64)))
		return "a field has an unknown type or size";
	if (!field->count || field->offset < *end ||
	    field->offset + (u64)field->size * field->count > schema->payload_size)
		return "fields overlap, are out of order or leave the payload";

	to->type = field->type;
	to->offset = HEADER_SIZE + field->offset;
	to->size = field->size;
	to->count = field->count;
	memset(source->mask + field->offset, 0xff, field->size * field->count);
	*end = field->offset + field->size * field->count;
	schema->nr_fields++;
	return NULL;
}

static const char *copy_schema(struct perfx_source *source, const struct perfx_driver_event *driver)
{
	struct perfx_driver_schema *schema = &source->schema;
	const char *fault = NULL;
	unsigned int end = 0;
	unsigned int i;

	if (!copy_identifier(schema->system, driver->system) ||
	    !copy_identifier(schema->name, driver->name))
		return "its name is not a short identifier";
	if (!driver->nr_fields || driver->nr_fields > PERFX_MAX_FIELDS)
		return "it has no fields, or too many";
	if (driver->payload_size > PERFX_MAX_PAYLOAD)
		return "its payload is too large";

	schema->payload_size = driver->payload_size;
	source->raw_size = round_up(sizeof(u32) + HEADER_SIZE + schema->payload_size, sizeof(u64)) -
			   sizeof(u32);
	for (i = 0; i < driver->nr_fields && !fault; i++)
		fault = copy_field(source, &driver->fields[i], &end);
	return fault;
}

static bool same_name(const struct perfx_driver_schema *a, const struct perfx_driver_schema *b)
{
	return !strcmp(a->system, b->system) && !strcmp(a->name, b->name);
}

static bool same_layout(const struct perfx_driver_schema *a, const struct perfx_driver_schema *b)
{
	return a->payload_size == b->payload_size &&
	       !memcmp(a->fields, b->fields, sizeof(a->fields));
}

/* Returns @source, an equal one that is still being recorded, or an ERR_PTR. */
static struct perfx_source *enrol(struct perfx_source *source)
{
	struct perfx_source *orphan = NULL;
	struct perfx_source *other;
	unsigned long id;
	int err;

	xa_for_each(&sources, id, other) {
		if (!same_name(&other->schema, &source->schema))
			continue;
		if (other->driver)
			return ERR_PTR(-EEXIST);
		if (same_layout(&other->schema, &source->schema))
			orphan = other;
	}
	if (orphan)
		return orphan;

	/* In a cycle, so that an id which a recorder has just listed does not change its meaning. */
	err = xa_alloc_cyclic(&sources, &source->schema.id, source,
			      XA_LIMIT(PERFX_DRIVER_ID_MIN, PERFX_DRIVER_ID_MAX), &next_id,
			      GFP_KERNEL);
	if (err < 0)
		return ERR_PTR(err == -EBUSY ? -ENOSPC : err);
	return source;
}

/* Brings the driver's key, and the source's existence, in line with who uses it. */
static void settle(struct perfx_source *source)
{
	bool listening = !list_empty(&source->listeners);

	lockdep_assert_held(&sources_lock);
	if (source->driver && listening) {
		static_branch_enable(&source->driver->listening);
	} else if (source->driver) {
		static_branch_disable(&source->driver->listening);
	} else if (!listening) {
		/* perfx_unregister() has waited for the last emitter. */
		xa_erase(&sources, source->schema.id);
		kfree(source);
	}
}

int perfx_register(struct perfx_driver_event *driver)
{
	struct perfx_source *copy = kzalloc(sizeof(*copy), GFP_KERNEL);
	struct perfx_source *source;
	const char *fault;

	if (!copy)
		return -ENOMEM;
	INIT_LIST_HEAD(&copy->listeners);
	fault = copy_schema(copy, driver);
	if (fault) {
		pr_err("cannot register %s:%s: %s\n", driver->system, driver->name, fault);
		kfree(copy);
		return -EINVAL;
	}

	mutex_lock(&sources_lock);
	source = enrol(copy);
	if (!IS_ERR(source)) {
		source->driver = driver;
		rcu_assign_pointer(driver->source, source);
		settle(source);
	}
	mutex_unlock(&sources_lock);

	if (source != copy)
		kfree(copy);
	return PTR_ERR_OR_ZERO(source);
}
EXPORT_SYMBOL_GPL(perfx_register);

void perfx_unregister(struct perfx_driver_event *driver)
{
	struct perfx_source *source;

	mutex_lock(&sources_lock);
	source = rcu_replace_pointer(driver->source, NULL, lockdep_is_held(&sources_lock));
	if (source) {
		static_branch_disable(&driver->listening);
		synchronize_rcu();
		source->driver = NULL;
		settle(source);
	}
	mutex_unlock(&sources_lock);
}
EXPORT_SYMBOL_GPL(perfx_unregister);

int perfx_driver_describe(struct perfx_driver_schema *schema)
{
	const struct perfx_source *source;
	u32 size = schema->size;
	int err = -ENOENT;
	unsigned long id;

	mutex_lock(&sources_lock);
	xa_for_each_start(&sources, id, source, schema->id) {
		if (source->driver) {
			*schema = source->schema;
			schema->size = size;
			err = 0;
			break;
		}
	}
	mutex_unlock(&sources_lock);
	return err;
}

int perfx_driver_connect(struct perfx_event *event, char *reason)
{
	struct perfx_source *source = NULL;

	mutex_lock(&sources_lock);
	if (event->attr.config <= PERFX_DRIVER_ID_MAX)
		source = xa_load(&sources, event->attr.config);
	if (source && source->driver) {
		event->source = source;
		list_add_tail_rcu(&event->source_link, &source->listeners);
		settle(source);
	}
	mutex_unlock(&sources_lock);

	if (!event->source)
		return perfx_refuse(reason, -ENOENT, "config: no loaded driver has event %llu",
				    event->attr.config);
	return 0;
}

void perfx_driver_disconnect(struct perfx_event *event)
{
	if (!event->source)
		return;

	mutex_lock(&sources_lock);
	list_del_rcu(&event->source_link);
	settle(event->source);
	mutex_unlock(&sources_lock);
}

static __always_inline void build_raw(void *raw, const struct perfx_source *source,
				      const u8 *payload, size_t size)
{
	u8 *to = raw + HEADER_SIZE;
	size_t i;

	put_unaligned(0, (u64 *)(raw + source->raw_size - sizeof(u64)));
	*(struct perfx_driver_header *)raw = (struct perfx_driver_header){
		.common_type = source->schema.id,
		.common_pid = current->pid,
	};
	for (i = 0; i < round_down(size, sizeof(u64)); i += sizeof(u64))
		*(u64 *)(to + i) = get_unaligned((const u64 *)(payload + i)) &
				   *(const u64 *)(source->mask + i);
	for (; i < size; i++)
		to[i] = payload[i] & source->mask[i];
}

static __always_inline bool period_has_passed(const struct perfx_event *event)
{
	u64 rest;

	if (likely(event->attr.sample_period == 1))
		return true;
	div64_u64_rem(this_cpu_inc_return(event->cpu->hits), event->attr.sample_period, &rest);
	return !rest;
}

/* Inline, so that the registers are those of __perfx_emit()'s caller. */
static __always_inline void take_sample(const struct perfx_event *event,
					struct perfx_sample *sample)
{
	struct perfx_origin origin;

	perfx_origin_init(&origin, event, current, event->channel->clock());
	sample->period = event->attr.sample_period;
	if (likely(event->plain)) {
		perfx_write_sample(event, &origin, sample);
	} else {
		struct pt_regs regs = {};

		perf_fetch_caller_regs(&regs);
		perfx_sample_with_stacks(event, &origin, sample, &regs);
	}
}

void __perfx_emit(struct perfx_driver_event *driver, const void *payload, size_t size)
{
	const size_t room = round_up(HEADER_SIZE + size, sizeof(u64)) + sizeof(u64);
	const struct perfx_source *source;
	const struct perfx_event *event;
	struct perfx_sample sample;
	void *raw;

	rcu_read_lock_sched();
	source = rcu_dereference_sched(driver->source);
	if (unlikely(!source) || WARN_ON_ONCE(size != source->schema.payload_size))
		goto unlock;

	raw = perfx_scratch_get(room);
	if (likely(raw))
		build_raw(raw, source, payload, size);
	sample.misc = PERF_RECORD_MISC_KERNEL;
	sample.ip = _RET_IP_;
	sample.addr = 0;
	sample.raw = raw;
	sample.raw_size = source->raw_size;

	list_for_each_entry_rcu(event, &source->listeners, source_link, true) {
		if (!perfx_event_is_running(event) || !perfx_event_covers_cpu(event) ||
		    !perfx_event_covers_task(event, current) || !period_has_passed(event))
			continue;
		if (likely(raw))
			take_sample(event, &sample);
		else
			perfx_lose_sample(event);
	}
	if (likely(raw))
		perfx_scratch_put(room);
unlock:
	rcu_read_unlock_sched();
}
EXPORT_SYMBOL_GPL(__perfx_emit);
