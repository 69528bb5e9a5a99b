/* SPDX-License-Identifier: GPL-2.0 */
/*
 * libperfx reads perf.data. libperfx(3) describes each call, and how long its results live.
 *
 * A reader makes one pass over one recording: by records, by samples, or as a tally. One thread may
 * use it at a time. Only the calls that take a reader can fail.
 */
#ifndef LIBPERFX_H
#define LIBPERFX_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A number that the recording does not have. */
#define PERFX_ABSENT UINT64_MAX

struct perfx_reader;
struct perfx_event;
struct perfx_record;
struct perfx_sample;
struct perfx_frame;
struct perfx_row;

/* From <linux/perf_event.h>. */
struct perf_branch_entry;
struct perf_event_attr;
struct perf_event_header;

/* Later releases may add to the end of each enum. */
enum perfx_error {
	PERFX_OK,
	PERFX_ERROR_USAGE,
	PERFX_ERROR_SYSTEM,
	PERFX_ERROR_MEMORY,
	PERFX_ERROR_FORMAT,
	PERFX_ERROR_DAMAGED,
};

enum perfx_number {
	PERFX_TIME,
	PERFX_PERIOD,
	PERFX_PID,
	PERFX_TID,
	PERFX_CPU,
	PERFX_ID,
	PERFX_STREAM_ID,
	PERFX_ADDR,
	PERFX_PHYS_ADDR,
	PERFX_DATA_SRC,
	PERFX_WEIGHT,
	PERFX_INS_LAT,
	PERFX_RETIRE_LAT,
	PERFX_TRANSACTION,
	PERFX_DATA_PAGE_SIZE,
	PERFX_CODE_PAGE_SIZE,
	PERFX_CGROUP_ID,
	PERFX_BRANCHES,
};

enum perfx_text {
	PERFX_COMM,
	PERFX_CGROUP,
	PERFX_STATE,
	PERFX_PREEMPTOR,
};

enum perfx_registers {
	PERFX_USER_REGISTERS,
	PERFX_INTERRUPT_REGISTERS,
};

enum perfx_kind {
	PERFX_KIND_UNSIGNED,
	PERFX_KIND_SIGNED,
	PERFX_KIND_STRING,
	PERFX_KIND_UNSIGNED_ARRAY,
	PERFX_KIND_SIGNED_ARRAY,
};

enum perfx_frame_flag {
	PERFX_FRAME_KERNEL = 1 << 0,
	PERFX_FRAME_GUEST = 1 << 1,
	PERFX_FRAME_INLINED = 1 << 2,
};

const char *perfx_version(void);

struct perfx_reader *perfx_new(void);
void perfx_free(struct perfx_reader *reader);
int perfx_set(struct perfx_reader *reader, const char *option, const char *value);
int perfx_open_path(struct perfx_reader *reader, const char *path);
int perfx_open_fd(struct perfx_reader *reader, int fd);
int perfx_open_memory(struct perfx_reader *reader, const void *data, size_t size);

enum perfx_error perfx_error_kind(const struct perfx_reader *reader);
const char *perfx_error_message(const struct perfx_reader *reader);
uint64_t perfx_error_offset(const struct perfx_reader *reader);
uint64_t perfx_lost(const struct perfx_reader *reader);
const char *perfx_notice(const struct perfx_reader *reader, size_t index);

const char *perfx_feature_name(const struct perfx_reader *reader, size_t index);
const char *perfx_feature_text(const struct perfx_reader *reader, const char *name);
const void *perfx_feature_bytes(const struct perfx_reader *reader, const char *name, size_t *size);

const struct perfx_event *perfx_event_at(const struct perfx_reader *reader, size_t index);
size_t perfx_event_index(const struct perfx_event *event);
const char *perfx_event_name(const struct perfx_event *event);
const struct perf_event_attr *perfx_event_attr(const struct perfx_event *event);
const char *perfx_event_field(const struct perfx_event *event, size_t field, enum perfx_kind *kind);

const struct perfx_record *perfx_next_record(struct perfx_reader *reader);
const struct perf_event_header *perfx_record_header(const struct perfx_record *record);
const char *perfx_record_name(const struct perfx_record *record);
uint64_t perfx_record_offset(const struct perfx_record *record);
const struct perfx_event *perfx_record_event(const struct perfx_record *record);

const struct perfx_sample *perfx_next_sample(struct perfx_reader *reader);
int perfx_sample_is_ready(const struct perfx_reader *reader);
const struct perfx_event *perfx_sample_event(const struct perfx_sample *sample);
uint64_t perfx_sample_number(const struct perfx_sample *sample, enum perfx_number which);
const char *perfx_sample_text(const struct perfx_sample *sample, enum perfx_text which);
const uint64_t *perfx_sample_registers(const struct perfx_sample *sample,
				       enum perfx_registers which, uint64_t *mask);
const void *perfx_sample_payload(const struct perfx_sample *sample, size_t *size);
size_t perfx_field_length(const struct perfx_sample *sample, size_t field);
uint64_t perfx_field_number(const struct perfx_sample *sample, size_t field, size_t item);
const char *perfx_field_string(const struct perfx_sample *sample, size_t field, size_t *length);

const struct perfx_frame *perfx_sample_frame(const struct perfx_sample *sample);
const struct perfx_frame *const *perfx_stack(struct perfx_reader *reader,
					     const struct perfx_sample *sample, size_t *depth);
uint64_t perfx_stack_id(struct perfx_reader *reader, const struct perfx_sample *sample);
const struct perf_branch_entry *perfx_branch(struct perfx_reader *reader,
					     const struct perfx_sample *sample, size_t index,
					     const struct perfx_frame **from,
					     const struct perfx_frame **to);

uint64_t perfx_frame_address(const struct perfx_frame *frame);
unsigned int perfx_frame_flags(const struct perfx_frame *frame);
const char *perfx_frame_symbol(const struct perfx_frame *frame, uint64_t *offset);
const char *perfx_frame_binary(const struct perfx_frame *frame, uint64_t *offset);
const char *perfx_source_line(struct perfx_reader *reader, const struct perfx_frame *frame,
			      uint32_t *line);

int perfx_tally(struct perfx_reader *reader, const char *keys);
const struct perfx_row *perfx_next_row(struct perfx_reader *reader);
const struct perfx_event *perfx_row_event(const struct perfx_row *row);
const char *perfx_row_key(const struct perfx_row *row, size_t index);
uint64_t perfx_row_samples(const struct perfx_row *row);
uint64_t perfx_row_period(const struct perfx_row *row);
const char *perfx_row_json(const struct perfx_row *row);

#ifdef __cplusplus
}
#endif

#endif
