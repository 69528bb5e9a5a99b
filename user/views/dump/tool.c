// SPDX-License-Identifier: GPL-2.0
/* The dump of the records that the recording tool writes itself. */
#include "views/dump/parts.h"
#include "views/ranges.h"

enum cpu_map_kind {
	CPU_MAP_LIST,
	CPU_MAP_MASK,
	CPU_MAP_RANGE,
};

enum stat_setting {
	STAT_AGGREGATION,
	STAT_INTERVAL,
	STAT_SCALE,
	STAT_SETTINGS,
};

#define ANY_CPU		       (-1)
#define STAT_ROUND_FINAL       1
#define GUEST_INDEX_ENTRY_SIZE (2 * sizeof(u64))

static void add_cpu_list(struct ranges *cpus, struct cursor *body)
{
	for (u16 left = cursor_u16(body); left && cursor_left(body); left--) {
		u16 cpu = cursor_u16(body);
		int number = cpu == UINT16_MAX ? ANY_CPU : cpu;

		ranges_add(cpus, number, number);
	}
}

static void add_cpu_mask(struct ranges *cpus, struct cursor *body)
{
	u16 words = cursor_u16(body);
	bool narrow = cursor_u16(body) == sizeof(u32);

	if (!narrow)
		cursor_u32(body);
	for (u64 i = 0; i < words && cursor_left(body); i++)
		ranges_add_bits(cpus, i * (narrow ? 32 : 64),
				narrow ? cursor_u32(body) : cursor_u64(body));
}

static void add_cpu_range(struct ranges *cpus, struct cursor *body)
{
	const u8 *has_any = cursor_bytes(body, sizeof(u16));
	u16 first = cursor_u16(body), last = cursor_u16(body);

	if (has_any && *has_any)
		ranges_add(cpus, ANY_CPU, ANY_CPU);
	if (first <= last)
		ranges_add(cpus, first, last);
}

static void put_cpu_map(struct text *out, struct cursor *body, const char *failure)
{
	struct ranges cpus = { .out = out };
	u16 kind = cursor_u16(body);

	if (kind == CPU_MAP_LIST)
		add_cpu_list(&cpus, body);
	else if (kind == CPU_MAP_MASK)
		add_cpu_mask(&cpus, body);
	else if (kind == CPU_MAP_RANGE)
		add_cpu_range(&cpus, body);
	ranges_end(&cpus);
	text_printf(out, "%s\n", cpus.started ? "" : failure);
}

static void put_thread_map(struct text *out, struct cursor *body)
{
	u64 count = cursor_u64(body);

	text_printf(out, " nr: %d thread%s: ", (int)count, count > 1 ? "s" : "");
	for (u64 i = 0; i < count && cursor_left(body); i++) {
		text_printf(out, "%s%d", i ? ", " : "", (int)cursor_u64(body));
		cursor_bytes(body, THREAD_NAME_SIZE);
	}
	text_putc(out, '\n');
}

static void put_event_update(struct text *out, struct cursor *body)
{
	u64 kind = cursor_u64(body), bits;
	double scale;

	text_printf(out, "\n... id:    %llu\n... ", cursor_u64(body));
	switch (kind) {
	case EVENT_UPDATE_UNIT:
	case EVENT_UPDATE_NAME:
		text_puts(out, kind == EVENT_UPDATE_UNIT ? "unit:  " : "name:  ");
		text_rest_line(out, body);
		break;
	case EVENT_UPDATE_SCALE:
		bits = cursor_u64(body);
		memcpy(&scale, &bits, sizeof(scale));
		text_printf(out, "scale: %f\n", scale);
		break;
	case EVENT_UPDATE_CPUS:
		put_cpu_map(out, body, "failed to get cpus");
		break;
	default:
		text_puts(out, "unknown type\n");
	}
}

/* A second table, with the guest of each id, may follow the first. */
static void put_id_index(struct text *out, struct cursor *body)
{
	u64 count = cursor_u64(body);
	struct cursor guests = *body;
	bool has_guests;

	cursor_array(&guests, count, sizeof(struct id_index_entry));
	has_guests = !guests.failed && cursor_left(&guests) >= count * GUEST_INDEX_ENTRY_SIZE;
	text_printf(out, " nr: %llu\n", count);
	for (; count && cursor_left(body); count--) {
		u64 id = cursor_u64(body), index = cursor_u64(body);
		s64 cpu = (s64)cursor_u64(body), tid = (s64)cursor_u64(body);

		text_printf(out, " ... id: %llu  idx: %llu  cpu: %lld  tid: %lld", id, index, cpu,
			    tid);
		if (has_guests) {
			text_printf(out, "  machine_pid: %lld", (s64)cursor_u64(&guests));
			text_printf(out, "  vcpu: %llu", cursor_u64(&guests));
		}
		text_putc(out, '\n');
	}
}

static void put_auxtrace(struct text *out, struct cursor *body)
{
	u64 size = cursor_u64(body), offset = cursor_u64(body), reference = cursor_u64(body);
	u32 index = cursor_u32(body), tid = cursor_u32(body), cpu = cursor_u32(body);

	text_printf(out, " size: %#llx  offset: %#llx  ref: %#llx  idx: %u  tid: %d  cpu: %d\n",
		    size, offset, reference, index, (int)tid, (int)cpu);
}

static void put_stat_config(struct text *out, struct cursor *body)
{
	u64 settings[STAT_SETTINGS] = {};

	for (u64 left = cursor_u64(body); left && cursor_left(body); left--) {
		u64 setting = cursor_u64(body), value = cursor_u64(body);

		if (setting < STAT_SETTINGS)
			settings[setting] = value;
	}
	text_printf(out, "\n... aggr_mode %d\n... scale     %d\n... interval  %u\n",
		    (int)settings[STAT_AGGREGATION], !!settings[STAT_SCALE],
		    (u32)settings[STAT_INTERVAL]);
}

static void put_stat(struct text *out, struct cursor *body)
{
	u64 id = cursor_u64(body);
	int cpu = (int)cursor_u32(body), thread = (int)cursor_u32(body);
	u64 value = cursor_u64(body), enabled = cursor_u64(body), running = cursor_u64(body);

	text_printf(out, "\n... id %llu, cpu %d, thread %d\n", id, cpu, thread);
	text_printf(out, "... value %llu, enabled %llu, running %llu\n", value, enabled, running);
}

static void put_stat_round(struct text *out, struct cursor *body)
{
	bool final = cursor_u64(body) == STAT_ROUND_FINAL;

	text_printf(out, "\n... time %llu, type %s\n", cursor_u64(body),
		    final ? "FINAL" : "INTERVAL");
}

/* The spelling is perf's. */
static void put_time_conv(struct text *out, struct cursor *body)
{
	text_printf(out, "\n... Time Shift      %llu\n", cursor_u64(body));
	text_printf(out, "... Time Muliplier  %llu\n", cursor_u64(body));
	text_printf(out, "... Time Zero       %llu\n", cursor_u64(body));
	if (!cursor_left(body))
		return;
	text_printf(out, "... Time Cycles     %llu\n", cursor_u64(body));
	text_printf(out, "... Time Mask       %#llx\n", cursor_u64(body));
	text_printf(out, "... Cap Time Zero   %u\n", cursor_u8(body));
	text_printf(out, "... Cap Time Short  %u\n", cursor_u8(body));
}

void dump_tool_record(struct text *out, const struct perf_event_header *record)
{
	struct cursor body = record_body(record);

	switch (record->type) {
	case RECORD_ATTR:
	case RECORD_EVENT_TYPE:
	case RECORD_TRACING_DATA:
	case RECORD_BUILD_ID:
	case RECORD_FEATURE:
		return;
	case RECORD_EVENT_UPDATE:
		put_event_update(out, &body);
		return;
	case RECORD_ID_INDEX:
		put_id_index(out, &body);
		return;
	case RECORD_AUXTRACE_INFO:
		text_printf(out, " type: %u\n", cursor_u32(&body));
		return;
	case RECORD_AUXTRACE:
		put_auxtrace(out, &body);
		return;
	case RECORD_THREAD_MAP:
		put_thread_map(out, &body);
		break;
	case RECORD_CPU_MAP:
		text_puts(out, ": ");
		put_cpu_map(out, &body, "failed to get cpumap from event");
		break;
	case RECORD_STAT_CONFIG:
		put_stat_config(out, &body);
		break;
	case RECORD_STAT:
		put_stat(out, &body);
		break;
	case RECORD_STAT_ROUND:
		put_stat_round(out, &body);
		break;
	case RECORD_TIME_CONV:
		put_time_conv(out, &body);
		break;
	default:
		break;
	}
	text_puts(out, DUMP_UNHANDLED);
}
