// SPDX-License-Identifier: GPL-2.0
/* The register of other modules' events, and who listens to each. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/ctype.h>
#include <linux/log2.h>
#include <linux/rculist.h>
#include <linux/slab.h>

#include "attr.h"
#include "driver.h"
#include "perfx_driver.h"

static DEFINE_MUTEX(sources_lock); /* the sources, their listeners and the drivers' keys */
static DEFINE_XARRAY_ALLOC(sources);
static u32 next_id;
/* Called without that lock, which nests inside a channel's. */
static BLOCKING_NOTIFIER_HEAD(watchers);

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
	to->offset = PERFX_RAW_HEADER + field->offset;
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
	source->raw_size =
		round_up(sizeof(u32) + PERFX_RAW_HEADER + schema->payload_size, sizeof(u64)) -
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

	/*
	 * In a cycle, so that an id which a recorder has just listed does not change its meaning.
	 */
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
	if (IS_ERR(source))
		return PTR_ERR(source);
	blocking_notifier_call_chain(&watchers, source->schema.id, NULL);
	return 0;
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

void perfx_driver_notify(struct notifier_block *watcher)
{
	blocking_notifier_chain_register(&watchers, watcher);
}

void perfx_driver_unnotify(struct notifier_block *watcher)
{
	blocking_notifier_chain_unregister(&watchers, watcher);
}

int perfx_driver_connect(struct perfx_event *event, char *reason)
{
	struct perfx_source *source = NULL;

	mutex_lock(&sources_lock);
	if (event->attr.config <= PERFX_DRIVER_ID_MAX)
		source = xa_load(&sources, event->attr.config);
	if (source && source->driver) {
		event->source = source;
		perfx_emit_plan(event);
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
