// SPDX-License-Identifier: GPL-2.0
/*
 * The input is tracing data, then a payload for each of the tracepoints 1 to TRACEPOINTS, and then
 * a byte that picks the command. They go into a recording that is otherwise sound.
 */
#include "drive.h"
#include "format/write.h"

#define TRACEPOINTS 3

struct tracepoint_sample {
	struct perf_event_header header;
	u64 id, ip;
	u32 pid, tid;
	u64 time, cpu, period;
	u32 raw_size;
	u8 raw[68];
};

#define PAYLOAD_SIZE  sizeof(((struct tracepoint_sample *)NULL)->raw)
#define PAYLOADS_SIZE (TRACEPOINTS * PAYLOAD_SIZE)

static void put_attr(struct text *out, u64 id)
{
	struct {
		struct perf_event_header header;
		struct perf_event_attr attr;
		u64 id;
	} record = {
		.header = { .type = RECORD_ATTR, .size = sizeof(record) },
		.attr = {
			.type = PERF_TYPE_TRACEPOINT,
			.size = sizeof(record.attr),
			.config = id,
			.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
				       PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD |
				       PERF_SAMPLE_RAW,
			.sample_id_all = 1,
		},
		.id = id,
	};

	text_put(out, &record, sizeof(record));
}

static void put_samples(struct text *out, const u8 *payloads)
{
	for (u64 n = 0; n < 2ULL * TRACEPOINTS; n++) {
		struct tracepoint_sample sample = {
			.header = { PERF_RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL, sizeof(sample) },
			.id = 1 + n % TRACEPOINTS,
			.time = 1000 * (n + 1),
			.period = 1,
			.raw_size = PAYLOAD_SIZE,
		};

		memcpy(sample.raw, payloads + n % TRACEPOINTS * PAYLOAD_SIZE, PAYLOAD_SIZE);
		text_put(out, &sample, sizeof(sample));
	}
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	const struct pipe_header header = { FILE_MAGIC, sizeof(header) };
	struct tracing_data_record tracing = {
		.header = { .type = RECORD_TRACING_DATA, .size = sizeof(tracing) },
	};
	struct text out = {};

	if (size <= PAYLOADS_SIZE)
		return 0;
	tracing.size = size - PAYLOADS_SIZE - 1;
	text_put(&out, &header, sizeof(header));
	for (u64 id = 1; id <= TRACEPOINTS; id++)
		put_attr(&out, id);
	text_put(&out, &tracing, sizeof(tracing));
	text_put(&out, data, tracing.size);
	put_samples(&out, data + tracing.size);
	drive_file(data[size - 1], out.v, out.n);
	text_free(&out);
	return 0;
}
