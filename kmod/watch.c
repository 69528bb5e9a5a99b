// SPDX-License-Identifier: GPL-2.0
/*
 * A rule is listed before the register is searched, and an event is in the register before the
 * rules are. So one side sees the other, and if both do, the second finds the event added.
 */
#include <linux/slab.h>
#include <linux/parser.h> /* it needs the types from above */

#include "attr.h"
#include "driver.h"
#include "watch.h"

void perfx_schema_name(char name[2 * PERFX_NAME_SIZE], const struct perfx_driver_schema *schema)
{
	snprintf(name, 2 * PERFX_NAME_SIZE, "%s:%s", schema->system, schema->name);
}

static bool has_event(struct perfx_channel *channel, u32 id)
{
	const struct perfx_event *event;
	unsigned long handle;

	xa_for_each(&channel->events, handle, event) {
		if (event->from_driver && event->attr.config == id)
			return true;
	}
	return false;
}

static struct perfx_add_event request_of(const struct perfx_watch_rule *rule)
{
	return (struct perfx_add_event){
		.flags = PERFX_EVENT_DRIVER | PERFX_EVENT_MEMBER,
		.leader = rule->leader,
	};
}

static void count_miss(struct perfx_channel *channel)
{
	WRITE_ONCE(channel->missed_events, channel->missed_events + 1);
}

/* Returns whether @rule matches. */
static bool offer(struct perfx_channel *channel, const struct perfx_watch_rule *rule,
		  const struct perfx_driver_schema *schema)
{
	struct perfx_add_event request = request_of(rule);
	struct perf_event_attr attr = rule->attr;
	char name[2 * PERFX_NAME_SIZE];
	int err = -ENOSPC;

	perfx_schema_name(name, schema);
	if (!match_wildcard(rule->pattern, name))
		return false;
	if (has_event(channel, schema->id))
		return true;

	attr.config = schema->id;
	if (channel->nr_watched < PERFX_MAX_WATCHED)
		err = perfx_event_add_watched(channel, &attr, &request, rule);
	/* With ENOENT, the driver has just gone. */
	if (err && err != -ENOENT)
		count_miss(channel);
	channel->nr_watched += !err;
	if (!err && rule->added &&
	    !rule->added(xa_load(&channel->events, request.handle), rule->context))
		count_miss(channel);
	return true;
}

static void offer_to_all(struct perfx_channel *channel, struct perfx_driver_schema *schema)
{
	const struct perfx_watch_rule *rule;

	if (perfx_driver_describe(schema))
		return;
	list_for_each_entry(rule, &channel->watches, link) {
		if (offer(channel, rule, schema))
			return;
	}
}

static int on_registration(struct notifier_block *watcher, unsigned long id, void *unused)
{
	struct perfx_channel *channel = container_of(watcher, struct perfx_channel, watcher);
	struct perfx_driver_schema *schema;

	if (list_empty(&channel->watches))
		return NOTIFY_DONE;

	schema = kzalloc(sizeof(*schema), GFP_KERNEL);
	mutex_lock(&channel->lock);
	if (schema) {
		schema->id = id;
		offer_to_all(channel, schema);
	} else {
		count_miss(channel);
	}
	mutex_unlock(&channel->lock);
	kfree(schema);
	return NOTIFY_OK;
}

static int check_rule(struct perfx_channel *channel, const struct perfx_watch_rule *rule,
		      char *reason)
{
	const struct perf_event_attr *attr = &rule->attr;
	struct perfx_add_event request = request_of(rule);
	int err;

	if (channel->nr_watches == PERFX_MAX_WATCHES)
		return perfx_refuse(reason, -ENOSPC, "pattern: a channel holds at most %d",
				    PERFX_MAX_WATCHES);
	if (!memchr(rule->pattern, '\0', sizeof(rule->pattern)))
		return perfx_refuse(reason, -EINVAL, "pattern: it has no NUL");
	/* Attaching probes could hold the driver up for long. */
	if (attr->task || attr->comm || attr->context_switch || perfx_attr_needs_kprobes(attr))
		return perfx_refuse(reason, -EINVAL, "task: a watched event has no side band");
	err = perfx_event_check(channel, attr, &request);
	return err ? perfx_refuse(reason, err, "%s", request.reason) : 0;
}

int perfx_watch_add(struct perfx_channel *channel, const struct perfx_watch_rule *rule,
		    char *reason)
{
	struct perfx_driver_schema *schema;
	struct perfx_watch_rule *copy;
	int matches = 0;
	int err;

	lockdep_assert_held(&channel->lock);
	err = check_rule(channel, rule, reason);
	if (err)
		return err;
	copy = kmemdup(rule, sizeof(*rule), GFP_KERNEL_ACCOUNT);
	schema = kzalloc(sizeof(*schema), GFP_KERNEL);
	if (!copy || !schema) {
		kfree(schema);
		kfree(copy);
		return perfx_refuse(reason, -ENOMEM, "pattern: out of memory");
	}

	copy->number = channel->nr_watches++;
	list_add_tail(&copy->link, &channel->watches);
	for (; !perfx_driver_describe(schema); schema->id++)
		matches += offer(channel, copy, schema);
	kfree(schema);
	return matches;
}

int perfx_watch_describe(struct perfx_channel *channel, struct perfx_watched *request)
{
	const struct perfx_event *event = xa_load(&channel->events, request->handle);

	if (request->reserved)
		return -EINVAL;
	if (!event || !event->watch)
		return -ENOENT;
	request->watch = event->watch->number;
	request->first_id = event->first_id;
	request->schema = event->source->schema;
	request->schema.size = sizeof(request->schema);
	return 0;
}

void perfx_watches_init(struct perfx_channel *channel)
{
	INIT_LIST_HEAD(&channel->watches);
	channel->watcher.notifier_call = on_registration;
	perfx_driver_notify(&channel->watcher);
}

void perfx_watches_stop(struct perfx_channel *channel)
{
	perfx_driver_unnotify(&channel->watcher);
}

void perfx_watches_exit(struct perfx_channel *channel)
{
	struct perfx_watch_rule *rule, *next;

	perfx_watches_stop(channel);
	list_for_each_entry_safe(rule, next, &channel->watches, link)
		kfree(rule);
}
