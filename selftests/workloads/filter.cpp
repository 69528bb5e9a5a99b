// SPDX-License-Identifier: GPL-2.0
/* For --dlfilter: prints what it can learn, and keeps every other sample. Needs perf's header. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern "C" {
#include <perf/perf_dlfilter.h>
struct perf_dlfilter_fns perf_dlfilter_fns;
}

static const char *failing = "";

int start(void **data, void *ctx)
{
	static int count;
	int words;
	char **word = perf_dlfilter_fns.args(ctx, &words);

	*data = &count;
	for (int i = 0; i < words; i++)
		printf("word %s\n", failing = word[i]);
	return -!strcmp(failing, "start");
}

static void print_place(const char *what, const struct perf_dlfilter_al *place)
{
	if (place)
		printf("%s %s+%x %llx %llx-%llx %s %u %u %u\n", what, place->sym ?: "?",
		       place->symoff, place->addr, place->sym_start, place->sym_end,
		       place->dso ?: "?", place->sym_binding, place->is_kernel_ip,
		       place->buildid_size);
}

int filter_event_early(void *data, const struct perf_dlfilter_sample *sample, void *ctx)
{
	const struct perf_dlfilter_al *place = perf_dlfilter_fns.resolve_ip(ctx);

	printf("early %llu %s %d\n", sample->time, place->comm, !!place->filtered);
	if (!strcmp(failing, "exit") && *(int *)data == 2)
		exit(0);
	return strcmp(failing, "early") ? 0 : -6;
}

int filter_event(void *data, const struct perf_dlfilter_sample *sample, void *ctx)
{
	struct perf_dlfilter_al other = { .size = sizeof(other) };
	unsigned int code = 0, size, line = 0;
	const char *file = perf_dlfilter_fns.srcline(ctx, &line);
	int *count = (int *)data;

	printf("%u %s %d/%d %d %llu %llu %llx %llx %llx %llx %u %x %u %llu %d %d\n", sample->size,
	       sample->event, sample->pid, sample->tid, sample->cpu, sample->time, sample->period,
	       sample->ip, sample->addr, sample->id, sample->data_src, sample->cpumode,
	       sample->misc, sample->raw_size, sample->raw_callchain_nr, sample->machine_pid,
	       sample->vcpu);
	print_place("ip", perf_dlfilter_fns.resolve_ip(ctx));
	print_place("addr", perf_dlfilter_fns.resolve_addr(ctx));
	perf_dlfilter_fns.resolve_address(ctx, sample->ip + 1, &other);
	print_place("next", &other);
	perf_dlfilter_fns.al_cleanup(ctx, &other);
	printf("code %d", perf_dlfilter_fns.object_code(ctx, sample->ip, &code, sizeof(code)));
	perf_dlfilter_fns.insn(ctx, &size);
	printf(" %x %u %s:%u %llu\n", code, size, line ? file : "?", line,
	       perf_dlfilter_fns.attr(ctx)->config);
	return strcmp(failing, "event") ? (*count)++ % 2 : -5;
}

int stop(void *data, void *ctx)
{
	printf("stop %d %d\n", *(int *)data, !perf_dlfilter_fns.resolve_ip(ctx));
	return 0;
}

const char *filter_description(const char **long_description)
{
	*long_description = "at length";
	return "Keeps every other sample";
}
