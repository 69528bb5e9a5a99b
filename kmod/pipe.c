// SPDX-License-Identifier: GPL-2.0
#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include "arch.h"
#include "pipe.h"

/* These belong to the perf tool, so the kernel's headers lack them. */
#define PIPE_MAGIC	   0x32454c4946524550ULL /* "PERFILE2" */
#define UPDATE_NAME	   2
#define MISC_BUILD_ID_SIZE BIT(15)
#define KERNEL_NAME	   "[kernel.kallsyms]"
#define KERNEL_PID	   (-1)

enum tool_record {
	RECORD_ATTR = 64,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68,
	RECORD_FEATURE = 80,
};

enum feature {
	FEATURE_HOSTNAME = 3,
	FEATURE_OSRELEASE = 4,
	FEATURE_ARCH = 6,
	FEATURE_NRCPUS = 7,
	FEATURE_CMDLINE = 11,
};

ssize_t perfx_stage_read(struct perfx_stage *stage, char __user *to, size_t count)
{
	ssize_t result = 0;
	size_t done = 0;
	size_t size;

	while (done < count && !(done && signal_pending(current))) {
		if (stage->sent == stage->staged) {
			result = stage->next(stage);
			if (result <= 0)
				break;
			WRITE_ONCE(stage->staged, result);
			WRITE_ONCE(stage->sent, 0);
		}

		/* End at a record if we can, so that a killed cat leaves none cut in two. */
		size = stage->staged - stage->sent;
		if (done && size > count - done)
			break;
		size = min(size, count - done);
		if (copy_to_user(to + done, (void *)stage->record + stage->sent, size))
			return done ?: -EFAULT;
		WRITE_ONCE(stage->sent, stage->sent + size);
		done += size;
		cond_resched();
	}
	return done ?: result;
}

bool perfx_pipe_fits_cpus(void)
{
	return sizeof(struct perf_event_header) + PERF_ATTR_SIZE_VER0 +
		       num_possible_cpus() * sizeof(u64) <=
	       PERFX_MAX_RECORD;
}

/* Pads what was stored from @record to @end, and gives it its header. */
static size_t finish(void *record, u32 type, u16 misc, void *end)
{
	const size_t size = round_up(end - record, sizeof(u64));

	memset(end, 0, record + size - end);
	perfx_put_header(record, type, misc, size);
	return size;
}

static void *put_text(void *to, const char *text)
{
	return memcpy(to, text, strlen(text) + 1) + strlen(text) + 1;
}

size_t perfx_pipe_header(void *to)
{
	const u64 header[] = { PIPE_MAGIC, 2 * sizeof(u64) };

	memcpy(to, header, sizeof(header));
	return sizeof(header);
}

size_t perfx_pipe_attr(void *to, const void *attr, u64 first_id)
{
	u64 *at = (u64 *)to + 1;
	unsigned int cpu;

	memcpy(at, attr, PERF_ATTR_SIZE_VER0);
	at += PERF_ATTR_SIZE_VER0 / sizeof(u64);
	for_each_possible_cpu(cpu)
		*at++ = first_id + cpu;
	return finish(to, RECORD_ATTR, 0, at);
}

size_t perfx_pipe_event_name(void *to, u64 id, const char *name)
{
	u64 *words = to;

	words[1] = UPDATE_NAME;
	words[2] = id;
	return finish(to, PERFX_RECORD_EVENT_UPDATE, 0, put_text(words + 3, name));
}

/* With @as_list, the text is the one entry of a list. */
static size_t put_text_feature(u64 *to, enum feature feature, const char *text, bool as_list)
{
	u32 *at = (u32 *)(to + 2);

	to[1] = feature;
	if (as_list)
		*at++ = 1;
	*at++ = round_up(strlen(text) + 1, sizeof(u64));
	strscpy_pad((char *)at, text, at[-1]);
	return finish(to, RECORD_FEATURE, 0, (void *)at + at[-1]);
}

static size_t put_cpus(u64 *to, const struct perfx_flight_machine *machine)
{
	to[1] = FEATURE_NRCPUS;
	return finish(to, RECORD_FEATURE, 0,
		      perfx_put_pair(to + 2, machine->nr_cpus, machine->nr_online));
}

static size_t put_build_id(u64 *to, const struct perfx_flight_machine *machine)
{
	struct {
		s32 pid;
		u8 id[PERFX_BUILD_ID_SIZE];
		u8 size;
		u8 reserved[3];
	} body = { .pid = KERNEL_PID, .size = machine->build_id_size };

	if (!body.size)
		return 0;
	memcpy(body.id, machine->build_id, sizeof(body.id));
	memcpy(to + 1, &body, sizeof(body));
	return finish(to, RECORD_BUILD_ID, PERF_RECORD_MISC_KERNEL | MISC_BUILD_ID_SIZE,
		      put_text((void *)(to + 1) + sizeof(body), KERNEL_NAME));
}

size_t perfx_pipe_machine(void *to, const struct perfx_flight_machine *machine)
{
	void *at = to;

	at += put_text_feature(at, FEATURE_HOSTNAME, machine->host, false);
	at += put_text_feature(at, FEATURE_OSRELEASE, machine->release, false);
	at += put_text_feature(at, FEATURE_ARCH, machine->arch, false);
	at += put_cpus(at, machine);
	at += put_text_feature(at, FEATURE_CMDLINE, KBUILD_MODNAME ".ko", true);
	at += put_build_id(at, machine);
	return at - to;
}

size_t perfx_pipe_tracing_data(void *to, size_t size)
{
	return finish(to, RECORD_TRACING_DATA, 0, perfx_put_pair((u64 *)to + 1, size, 0));
}

size_t perfx_pipe_round(void *to)
{
	return finish(to, RECORD_FINISHED_ROUND, 0, (u64 *)to + 1);
}

/* Time 0 has a reader apply the record on arrival. */
static size_t put_map(void *to, const struct perfx_event *event, const char *name,
		      struct perfx_mapping mapping, u64 time)
{
	const struct perfx_origin origin = { .time = time };
	const struct perfx_note note = {
		.type = PERF_RECORD_MMAP,
		.misc = PERF_RECORD_MISC_KERNEL,
		.pid = KERNEL_PID,
		.mapping = mapping,
		.name = name,
		.name_len = strlen(name),
	};

	return perfx_encode_note(to, event, &origin, &note);
}

/*
 * The kernel's bounds and _text are not exported, so one map covers all its code. A reader finds
 * the KASLR shift from the symbol in the name, whose address is the offset: any function serves.
 */
size_t perfx_pipe_kernel_map(void *to, const struct perfx_event *event)
{
	const unsigned long start = perfx_arch_kernel_start();
	const struct perfx_mapping mapping = {
		.start = start,
		.len = ULONG_MAX - start,
		.pgoff = (unsigned long)schedule,
	};

	return put_map(to, event, KERNEL_NAME PERFX_KERNEL_ANCHOR, mapping, 0);
}

size_t perfx_pipe_code(void *to, const struct perfx_event *event,
		       const struct perfx_code_record *code)
{
	const struct perfx_mapping mapping = { .start = code->start, .len = code->len };

	if (code->kind == PERFX_CODE_MODULE)
		return put_map(to, event, code->name, mapping, code->since);
	memcpy(to, code, code->size);
	return code->size;
}
