// SPDX-License-Identifier: GPL-2.0
/* A wrong value is refused when it is written, so that read() never meets one. */
#include <linux/log2.h>
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/string.h>

#include "attr.h"
#include "params.h"

#define SOFTWARE(name, alias, id)                                   \
	{                                                           \
		name, alias, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id \
	}
#define HARDWARE(name, alias, id)                                   \
	{                                                           \
		name, alias, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id \
	}

const struct perfx_named_event perfx_named_events[] = {
	SOFTWARE("cpu-clock", NULL, CPU_CLOCK),
	SOFTWARE("task-clock", NULL, TASK_CLOCK),
	SOFTWARE("page-faults", "faults", PAGE_FAULTS),
	SOFTWARE("context-switches", "cs", CONTEXT_SWITCHES),
	SOFTWARE("cpu-migrations", "migrations", CPU_MIGRATIONS),
	SOFTWARE("minor-faults", NULL, PAGE_FAULTS_MIN),
	SOFTWARE("major-faults", NULL, PAGE_FAULTS_MAJ),
	SOFTWARE("alignment-faults", NULL, ALIGNMENT_FAULTS),
	SOFTWARE("emulation-faults", NULL, EMULATION_FAULTS),
	HARDWARE("cycles", "cpu-cycles", CPU_CYCLES),
	HARDWARE("instructions", NULL, INSTRUCTIONS),
	HARDWARE("cache-references", NULL, CACHE_REFERENCES),
	HARDWARE("cache-misses", NULL, CACHE_MISSES),
	HARDWARE("branches", "branch-instructions", BRANCH_INSTRUCTIONS),
	HARDWARE("branch-misses", NULL, BRANCH_MISSES),
};

static const char *const abi_names[] = {
	[PERFX_ABI_CURRENT] = "current",
	[PERFX_ABI_3_11] = "3.11",
	[PERFX_ABI_2_6_37] = "2.6.37",
};

static enum perfx_abi chosen_abi;

/* Under the module's parameter lock. */
static struct perfx_stream_params stream = {
	.events = { &perfx_named_events[0] },
	.nr_events = 1,
	.freq = 1000,
	.ring_pages = 128,
};

static int set_abi(const char *value, const struct kernel_param *param)
{
	int index = sysfs_match_string(abi_names, value);

	if (index < 0)
		return index;
	WRITE_ONCE(chosen_abi, index);
	return 0;
}

static int get_abi(char *buffer, const struct kernel_param *param)
{
	return scnprintf(buffer, PAGE_SIZE, "%s\n", abi_names[chosen_abi]);
}

static bool is_word(const char *word, const char *text, size_t len)
{
	return word && strlen(word) == len && !strncmp(word, text, len);
}

static const struct perfx_named_event *find_event(const char *text, size_t len)
{
	const struct perfx_named_event *event;

	for (event = perfx_named_events; event < perfx_named_events + PERFX_NR_NAMED_EVENTS;
	     event++) {
		if (is_word(event->name, text, len) || is_word(event->alias, text, len))
			return event;
	}
	return NULL;
}

static int set_events(const char *value, const struct kernel_param *param)
{
	struct perfx_stream_params next = stream;
	size_t len;

	next.nr_events = 0;
	do {
		len = strcspn(value, ",\n");
		if (next.nr_events == ARRAY_SIZE(next.events))
			return -EINVAL;
		next.events[next.nr_events] = find_event(value, len);
		if (!next.events[next.nr_events++])
			return -EINVAL;
		value += len;
	} while (*value++ == ',');
	if (value[-1] && *value)
		return -EINVAL;

	stream = next;
	return 0;
}

static int get_events(char *buffer, const struct kernel_param *param)
{
	unsigned int i;
	int len = 0;

	for (i = 0; i < stream.nr_events; i++)
		len += scnprintf(buffer + len, PAGE_SIZE - len, "%s%c", stream.events[i]->name,
				 i + 1 < stream.nr_events ? ',' : '\n');
	return len;
}

static int set_freq(const char *value, const struct kernel_param *param)
{
	unsigned int freq;

	if (kstrtouint(value, 0, &freq) || !freq || freq > PERFX_MAX_FREQ)
		return -EINVAL;
	stream.freq = freq;
	return 0;
}

static int set_period(const char *value, const struct kernel_param *param)
{
	long period;

	if (kstrtol(value, 0, &period) || period < 0)
		return -EINVAL;
	stream.period = period;
	return 0;
}

static int set_ring_pages(const char *value, const struct kernel_param *param)
{
	unsigned int pages;

	if (kstrtouint(value, 0, &pages) || !is_power_of_2(pages) || pages > PERFX_MAX_RING_PAGES)
		return -EINVAL;
	stream.ring_pages = pages;
	return 0;
}

static const struct kernel_param_ops abi_ops = { .set = set_abi, .get = get_abi };
static const struct kernel_param_ops event_ops = { .set = set_events, .get = get_events };
static const struct kernel_param_ops freq_ops = { .set = set_freq, .get = param_get_uint };
static const struct kernel_param_ops period_ops = { .set = set_period, .get = param_get_ulong };
static const struct kernel_param_ops pages_ops = { .set = set_ring_pages, .get = param_get_uint };

module_param_cb(abi, &abi_ops, NULL, 0644);
MODULE_PARM_DESC(abi, "Kernel that new channels act like: current (default), 3.11 or 2.6.37");
module_param_cb(event, &event_ops, NULL, 0644);
MODULE_PARM_DESC(event, "Events that read() samples, separated by commas (default: cpu-clock)");
module_param_cb(freq, &freq_ops, &stream.freq, 0644);
MODULE_PARM_DESC(freq, "Samples a second on each CPU, for read() and flight (default: 1000)");
module_param_cb(period, &period_ops, &stream.period, 0644);
MODULE_PARM_DESC(period, "Events between samples, for read() and flight; 0 (default) uses freq");
module_param_named(callchain, stream.callchain, bool, 0644);
MODULE_PARM_DESC(callchain, "Whether read() and flight record callchains (default: no)");
module_param_cb(ring_pages, &pages_ops, &stream.ring_pages, 0644);
MODULE_PARM_DESC(ring_pages,
		 "Pages in each CPU's ring, for read() and flight; a power of two (default: 128)");

enum perfx_abi perfx_params_abi(void)
{
	return READ_ONCE(chosen_abi);
}

void perfx_params_stream(struct perfx_stream_params *params)
{
	kernel_param_lock(THIS_MODULE);
	*params = stream;
	kernel_param_unlock(THIS_MODULE);
}

const struct perfx_stream_params *perfx_params_locked(void)
{
	return &stream;
}

void perfx_params_attr(struct perf_event_attr *attr, const struct perfx_stream_params *params,
		       const struct perfx_named_event *event, enum perfx_abi abi)
{
	const bool modern = abi == PERFX_ABI_CURRENT;

	*attr = (struct perf_event_attr){
		/* A reader refuses an attr that is longer than it knows, and this one serves. */
		.size = PERF_ATTR_SIZE_VER0,
		.type = event->type,
		.config = event->config,
		.sample_period = params->period ?: params->freq,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD |
			       (modern ? PERF_SAMPLE_IDENTIFIER : PERF_SAMPLE_ID) |
			       (params->callchain ? PERF_SAMPLE_CALLCHAIN : 0),
		.read_format = PERF_FORMAT_ID,
		.disabled = 1,
		.freq = !params->period,
		.sample_id_all = abi != PERFX_ABI_2_6_37,
		.exclude_guest = abi != PERFX_ABI_2_6_37,
	};
	attr->context_switch =
		modern && perfx_attr_is_software(attr, PERF_COUNT_SW_CONTEXT_SWITCHES);
}
