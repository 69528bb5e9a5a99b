// SPDX-License-Identifier: GPL-2.0
/* The parameter that starts and ends the flight recorder. All of this is under the parameter lock. */
#define pr_fmt(fmt) KBUILD_MODNAME ": flight: " fmt

#include <linux/ctype.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/parser.h> /* it needs the types from above */

#include "access.h"
#include "dump.h"

#define MAX_VALUE 1024
#define WILDCARDS "*?"

static char setting[MAX_VALUE];
/* At insmod, the parameters are set in any order, and before the module is ready. */
static bool ready;

static bool has_name(const struct perfx_named_event *event, const char *pattern)
{
	return match_wildcard(pattern, event->name) ||
	       (event->alias && match_wildcard(pattern, event->alias));
}

static unsigned long match_named_events(const char *item)
{
	char pattern[PERFX_PATTERN_SIZE];
	unsigned long named = 0;
	unsigned int i = 0;

	do {
		pattern[i] = tolower(item[i]);
	} while (item[i++]);
	for (i = 0; i < PERFX_NR_NAMED_EVENTS; i++)
		named |= has_name(&perfx_named_events[i], pattern) ? BIT(i) : 0;
	return named;
}

static bool could_match_driver_event(const char *item)
{
	const char *colon = strchr(item, ':');
	const char *c;

	for (c = item; *c; c++) {
		if (!(isascii(*c) && isalnum(*c)) && c != colon && !strchr("_" WILDCARDS, *c))
			return false;
	}
	return colon ? colon != item && colon[1] : !!strpbrk(item, WILDCARDS);
}

/* Returns what is wrong with @item, or NULL. */
static const char *plan_item(struct perfx_flight_plan *plan, const char *item)
{
	unsigned long named;

	if (strlen(item) >= PERFX_PATTERN_SIZE)
		return "is too long";
	named = match_named_events(item);
	plan->named |= named;
	if (!strpbrk(item, WILDCARDS))
		plan->required |= named;

	if (!could_match_driver_event(item))
		return named ? NULL : "is neither an event of event= nor a driver's SYSTEM:NAME";
	if (plan->nr_patterns == ARRAY_SIZE(plan->patterns))
		return "is one pattern too many";
	__assign_bit(plan->nr_patterns, plan->matched, named);
	plan->patterns[plan->nr_patterns++] = item;
	return NULL;
}

/* The plan points into @text. */
static int parse(struct perfx_flight_plan *plan, char *text)
{
	const char *item, *fault;

	if (!strcasecmp(text, "off"))
		return 0;
	while ((item = strsep(&text, ", \t\r\n"))) {
		fault = *item ? plan_item(plan, item) : NULL;
		if (fault) {
			pr_notice("'%.*s' %s\n", PERFX_PATTERN_SIZE, item, fault);
			return -EINVAL;
		}
	}
	return 0;
}

static void replace(struct perfx_flight *flight)
{
	flight = rcu_replace_pointer(perfx_flight, flight, true);
	if (!flight)
		return;
	synchronize_rcu();
	perfx_flight_put(flight);
}

/* The old recorder goes on unless the new one starts. */
static int follow(const struct perfx_flight_plan *plan)
{
	struct perfx_flight *flight = NULL;
	int err;

	if (plan->named || plan->nr_patterns) {
		err = perfx_check_access();
		if (err)
			return err;
		flight = perfx_flight_create(plan, perfx_params_locked());
		if (IS_ERR(flight))
			return PTR_ERR(flight);
	}
	replace(flight);
	return 0;
}

static int set_flight(const char *value, const struct kernel_param *param)
{
	struct {
		struct perfx_flight_plan plan;
		char text[MAX_VALUE];
		char items[MAX_VALUE];
	} *work = kzalloc(sizeof(*work), GFP_KERNEL);
	int err = -E2BIG;
	char *text;

	if (!work)
		return -ENOMEM;
	if (strscpy(work->text, value, MAX_VALUE) < 0)
		goto free;
	text = strim(work->text);
	strscpy(work->items, text, MAX_VALUE);
	err = parse(&work->plan, work->items);
	if (!err && ready)
		err = follow(&work->plan);
	if (!err)
		strscpy(setting, work->plan.named || work->plan.nr_patterns ? text : "", MAX_VALUE);
free:
	kfree(work);
	return err;
}

static int get_flight(char *buffer, const struct kernel_param *param)
{
	return scnprintf(buffer, PAGE_SIZE, "%s\n", setting);
}

static const struct kernel_param_ops flight_ops = { .set = set_flight, .get = get_flight };
module_param_cb(flight, &flight_ops, NULL, 0644);
MODULE_PARM_DESC(flight, "Events to keep the newest of, such as mydrv:*,cpu-clock; empty for none");

int perfx_flight_init(void)
{
	int err = perfx_dump_init();

	if (err)
		return err;
	kernel_param_lock(THIS_MODULE);
	ready = true;
	err = set_flight(setting, NULL);
	kernel_param_unlock(THIS_MODULE);
	if (err)
		perfx_flight_exit();
	return err;
}

/* sysfs has the parameter for a moment longer. */
void perfx_flight_exit(void)
{
	kernel_param_lock(THIS_MODULE);
	ready = false;
	replace(NULL);
	kernel_param_unlock(THIS_MODULE);
	perfx_dump_exit();
}
