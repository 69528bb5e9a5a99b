// SPDX-License-Identifier: GPL-2.0
/* KSYMBOL records for the code that the kernel has generated: BPF programs and trampolines. */
#include <errno.h>
#include <linux/bpf.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "capture/synth.h"
#include "capture/tracepoints.h"

#define BPF_FUNCTIONS_MAX 256 /* in a program */

struct generated {
	u64 start;
	u64 len; /* 0 where only kallsyms knows of it */
	u16 type;
	char *name;
};

struct generated_list {
	struct generated *v;
	size_t n, cap;
};

static int call_bpf(enum bpf_cmd command, union bpf_attr *attr)
{
	return (int)syscall(SYS_bpf, command, attr, sizeof(*attr));
}

/* The names are those that kallsyms would have without type information. */
static void add_program(struct generated_list *list, u32 id)
{
	union bpf_attr attr = { .prog_id = id };
	int fd = call_bpf(BPF_PROG_GET_FD_BY_ID, &attr);
	u8 tags[BPF_FUNCTIONS_MAX][BPF_TAG_SIZE] = {};
	u64 starts[BPF_FUNCTIONS_MAX] = {};
	u32 lengths[BPF_FUNCTIONS_MAX] = {};
	struct bpf_prog_info info = {
		.nr_jited_ksyms = BPF_FUNCTIONS_MAX,
		.nr_jited_func_lens = BPF_FUNCTIONS_MAX,
		.nr_prog_tags = BPF_FUNCTIONS_MAX,
		.jited_ksyms = (uintptr_t)starts,
		.jited_func_lens = (uintptr_t)lengths,
		.prog_tags = (uintptr_t)tags,
	};

	if (fd < 0)
		return;
	memset(&attr, 0, sizeof(attr));
	attr.info.bpf_fd = fd;
	attr.info.info_len = sizeof(info);
	attr.info.info = (uintptr_t)&info;
	call_bpf(BPF_OBJ_GET_INFO_BY_FD, &attr);
	close(fd);

	for (u32 i = 0; i < BPF_FUNCTIONS_MAX && starts[i] && lengths[i]; i++) {
		struct text name = {};

		text_puts(&name, "bpf_prog_");
		for (u32 byte = 0; byte < BPF_TAG_SIZE; byte++)
			text_printf(&name, "%02x", tags[i][byte]);
		if (i || info.name[0])
			text_printf(&name, "_%.*s", BPF_OBJ_NAME_LEN, i ? "F" : info.name);
		*vec_add(list) =
			(struct generated){ starts[i], lengths[i], PERF_RECORD_KSYMBOL_TYPE_BPF,
					    xstrdup(text_string(&name)) };
		text_free(&name);
	}
}

/* Returns whether there may be any, seen or not. */
static bool add_programs(struct generated_list *list)
{
	union bpf_attr attr = {};

	while (!call_bpf(BPF_PROG_GET_NEXT_ID, &attr)) {
		add_program(list, attr.next_id);
		attr.start_id = attr.next_id;
		attr.next_id = 0;
	}
	return attr.start_id || (errno != ENOENT && errno != ENOSYS);
}

/* Whether ftrace hooks a function for anyone but the module, whose trampolines hardly run. */
static bool ftrace_is_busy(void)
{
	char *tracefs = tracefs_find();
	char *path = tracefs ? xasprintf("%s/enabled_functions", tracefs) : NULL;
	FILE *hooked = path ? fopen(path, "re") : NULL;
	size_t capacity = 0;
	char *line = NULL;
	bool busy = false;

	while (hooked && !busy && getline(&line, &capacity, hooked) > 0)
		busy = !starts_with(line, "perf_event_mmap ") &&
		       !starts_with(line, "perf_event_ksymbol ") && !strstr(line, "[perfx]");
	if (hooked)
		fclose(hooked);
	free(line);
	free(path);
	free(tracefs);
	return busy;
}

/* Lines are "address type name\t[owner]". */
static void add_from_kallsyms(struct generated_list *list)
{
	FILE *kallsyms = fopen("/proc/kallsyms", "re");
	size_t capacity = 0;
	char *line = NULL;

	while (kallsyms && getline(&line, &capacity, kallsyms) > 0) {
		char *owner = line;
		const char *name = strrchr(strsep(&owner, "\t"), ' ');
		bool is_bpf = owner && starts_with(owner, "[bpf]");

		if (!name || !(is_bpf || (owner && starts_with(owner, "[__builtin__"))))
			continue;
		*vec_add(list) = (struct generated){
			.start = strtoull(line, NULL, 16),
			.type = is_bpf ? PERF_RECORD_KSYMBOL_TYPE_BPF :
					 PERF_RECORD_KSYMBOL_TYPE_OOL,
			.name = xstrdup(name + 1),
		};
	}
	free(line);
	if (kallsyms)
		fclose(kallsyms);
}

/* At one address, the entry that has a length comes first. */
static int by_start(const void *a, const void *b)
{
	const struct generated *x = a, *y = b;

	return compare(x->start, y->start) ?: compare(y->len, x->len);
}

static void emit_symbol(const struct synth *synth, const struct generated *code,
			const struct generated *next)
{
	u64 end = ALIGN(code->start + 1, (u64)getpagesize());
	struct ksymbol_record record = {
		.header.type = PERF_RECORD_KSYMBOL,
		.addr = code->start,
		.len = code->len ?: (next ? min(end, next->start) : end) - code->start,
		.type = code->type,
	};

	if (code->start)
		emit_record(synth->out, &record, sizeof(record), code->name,
			    &(struct write_trailer){ .attr = synth->first });
}

void synth_generated_code(const struct synth *synth)
{
	struct generated_list list = {};

	/* These come last in kallsyms, which is slow to read. */
	if (add_programs(&list) || ftrace_is_busy())
		add_from_kallsyms(&list);
	vec_sort(&list, by_start);
	for (size_t i = 0; i < list.n; i++) {
		struct generated *code = &list.v[i], *next = i + 1 < list.n ? code + 1 : NULL;

		/* kallsyms has the better name. */
		if (next && next->start == code->start)
			next->len = code->len;
		else
			emit_symbol(synth, code, next);
		free(code->name);
	}
	vec_free(&list);
}
