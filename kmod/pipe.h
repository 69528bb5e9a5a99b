/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The records that the perf tool puts in a pipe-mode stream, and handing such a stream to a reader.
 * Each perfx_pipe_*() stores into PERFX_MAX_RECORD bytes at @to, and returns the size.
 */
#ifndef PERFX_PIPE_H
#define PERFX_PIPE_H

#include "encode.h"

/* One record at a time waits here, so any buffer size works. */
struct perfx_stage {
	/* Stores into @record, and returns the size, 0 at the end, or an error. */
	ssize_t (*next)(struct perfx_stage *stage);
	size_t staged;
	size_t sent;
	u64 record[PERFX_MAX_RECORD / sizeof(u64)];
};

/* The caller serializes this. */
ssize_t perfx_stage_read(struct perfx_stage *stage, char __user *to, size_t count);

/* Whether an ATTR record has room for an id from each CPU. */
bool perfx_pipe_fits_cpus(void);

size_t perfx_pipe_header(void *to);
/* @attr has PERF_ATTR_SIZE_VER0 bytes. */
size_t perfx_pipe_attr(void *to, const void *attr, u64 first_id);
size_t perfx_pipe_event_name(void *to, u64 id, const char *name);
/* Its features and the kernel's build id: several records at once. */
size_t perfx_pipe_machine(void *to, const struct perfx_flight_machine *machine);
/* @size bytes of tracing data are to follow. */
size_t perfx_pipe_tracing_data(void *to, size_t size);
size_t perfx_pipe_round(void *to);
/* These two are laid out for @event. */
size_t perfx_pipe_kernel_map(void *to, const struct perfx_event *event);
size_t perfx_pipe_code(void *to, const struct perfx_event *event,
		       const struct perfx_code_record *code);

#endif /* PERFX_PIPE_H */
