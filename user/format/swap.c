// SPDX-License-Identifier: GPL-2.0
/*
 * A layout is written as a string with one character for each field: 2, 4 and 8 are integers of
 * that many bytes, and "." is one byte that stays as it is. A "*" repeats what follows it for as
 * long as the record lasts. Fields that are not wholly there are left alone.
 */
#include "format/swap.h"

#include "base/cursor.h"
#include "format/record.h"

#define BYTES_8	    "........"
#define ATTR_LAYOUT "448888" BYTES_8 "44888844842244*8"

/* The widths of bit-fields in order of declaration. One-bit fields fill the rest of the word. */
static const u8 attr_flag_widths[] = { 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2 };
static const u8 branch_flag_widths[] = { 1, 1, 1, 1, 16, 4, 2, 4, 3, 31 };

static const char *const layouts[RECORD_TOOL_END] = {
	[PERF_RECORD_MMAP] = "44888",
	[PERF_RECORD_LOST] = "88",
	[PERF_RECORD_COMM] = "44",
	[PERF_RECORD_EXIT] = "44448",
	[PERF_RECORD_THROTTLE] = "888",
	[PERF_RECORD_UNTHROTTLE] = "888",
	[PERF_RECORD_FORK] = "44448",
	[PERF_RECORD_READ] = "44*8",
	[PERF_RECORD_MMAP2] = "44888448844",
	[PERF_RECORD_AUX] = "888",
	[PERF_RECORD_ITRACE_START] = "44",
	[PERF_RECORD_LOST_SAMPLES] = "8",
	[PERF_RECORD_SWITCH] = "",
	[PERF_RECORD_SWITCH_CPU_WIDE] = "44",
	[PERF_RECORD_NAMESPACES] = "44*8",
	[PERF_RECORD_KSYMBOL] = "8422",
	[PERF_RECORD_BPF_EVENT] = "224",
	[PERF_RECORD_CGROUP] = "8",
	[PERF_RECORD_TEXT_POKE] = "822",
	[PERF_RECORD_AUX_OUTPUT_HW_ID] = "8",
	[RECORD_CALLCHAIN_DEFERRED] = "*8",
	[RECORD_EVENT_TYPE] = "8",
	[RECORD_TRACING_DATA] = "4",
	[RECORD_BUILD_ID] = "4",
	[RECORD_ID_INDEX] = "*8",
	[RECORD_AUXTRACE_INFO] = "44*8",
	[RECORD_AUXTRACE] = "8884444",
	[RECORD_THREAD_MAP] = ("8*8" BYTES_8 BYTES_8),
	[RECORD_STAT_CONFIG] = "*8",
	[RECORD_STAT] = "844888",
	[RECORD_STAT_ROUND] = "88",
	[RECORD_TIME_CONV] = "88888",
	[RECORD_FEATURE] = "8",
	[RECORD_COMPRESSED2] = "8",
};

static const char mmap2_with_build_id[] = "44888" BYTES_8 BYTES_8 BYTES_8 "44";

/* Swaps the next integer where it lies and returns its value. */
static u64 flip(struct cursor *c, size_t width)
{
	u8 *at = (u8 *)cursor_bytes(c, width);

	if (!at)
		return 0;
	for (size_t i = 0; i < width / 2; i++)
		swap(at[i], at[width - 1 - i]);
	if (width == sizeof(u16))
		return load_u16(at);
	return width == sizeof(u32) ? load_u32(at) : load_u64(at);
}

static void flip_layout(struct cursor *c, const char *layout)
{
	const char *again = NULL;

	while (!c->failed && (*layout || again)) {
		if (!*layout)
			layout = again;
		if (*layout == '*')
			again = layout + 1;
		else if (*layout == '.')
			cursor_bytes(c, 1);
		else
			flip(c, *layout - '0');
		layout++;
	}
}

static void flip_words(struct cursor *c, u64 count)
{
	for (; count && !c->failed; count--)
		flip(c, sizeof(u64));
}

/* Compilers allocate bit-fields from one end of the word or the other, as the byte order goes. */
static void flip_bit_fields(struct cursor *c, const u8 *widths, size_t count)
{
	u64 word = flip(c, sizeof(u64)), mirrored = 0;

	if (c->failed)
		return;
	for (size_t i = 0, near = 0, width; near < 64; i++, near += width) {
		size_t far;
		u64 mask;

		width = i < count ? widths[i] : 1;
		far = 64 - near - width;
		mask = BIT_ULL(width) - 1;
		if (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)
			mirrored |= (word >> far & mask) << near;
		else
			mirrored |= (word >> near & mask) << far;
	}
	memcpy((u8 *)c->data + c->at - sizeof(word), &mirrored, sizeof(mirrored));
}

void swap_attr(void *attr, size_t size)
{
	struct cursor c = cursor_over(attr, size, false);

	flip_layout(&c, ATTR_LAYOUT);
	c = cursor_over(attr, size, false);
	cursor_bytes(&c, ATTR_FLAGS_AT);
	flip_bit_fields(&c, attr_flag_widths, ARRAY_SIZE(attr_flag_widths));
}

static void flip_attr_record(struct cursor *c)
{
	struct cursor peek = *c;
	void *attr;
	u32 size;

	peek.swapped = true;
	cursor_u32(&peek);
	size = min_t(size_t, cursor_u32(&peek) ?: PERF_ATTR_SIZE_VER0, cursor_left(c));
	attr = (void *)cursor_bytes(c, size);
	swap_attr(attr, size);
	flip_layout(c, "*8");
}

static void flip_cpu_map(struct cursor *c)
{
	enum {
		CPU_LIST,
		CPU_MASK,
		CPU_RANGE
	};

	switch (flip(c, sizeof(u16))) {
	case CPU_LIST:
		flip_layout(c, "*2");
		break;
	case CPU_MASK:
		flip(c, sizeof(u16));
		flip_layout(c, flip(c, sizeof(u16)) == sizeof(u32) ? "*4" : "....*8");
		break;
	case CPU_RANGE:
		flip_layout(c, "..22");
		break;
	default:
		break;
	}
}

static void flip_event_update(struct cursor *c)
{
	u64 type = flip(c, sizeof(u64));

	flip(c, sizeof(u64));
	if (type == EVENT_UPDATE_SCALE)
		flip(c, sizeof(double));
	else if (type == EVENT_UPDATE_CPUS)
		flip_cpu_map(c);
	else if (type == PERFX_UPDATE_GAP)
		flip_layout(c, "888");
	else if (type == PERFX_UPDATE_CODE)
		flip_layout(c, "88844");
	else if (type == EVENT_UPDATE_FORMATS || type == EVENT_UPDATE_SAMPLING)
		flip_layout(c, "88");
}

/* Each later version of this record added fields. */
static void flip_auxtrace_error(struct cursor *c)
{
	const size_t message_size = 64;
	u32 version;

	flip_layout(c, "44444");
	version = flip(c, sizeof(u32));
	flip_words(c, version ? 2 : 1);
	cursor_bytes(c, message_size);
	if (version >= 2)
		flip_layout(c, "44");
}

static void flip_read(struct cursor *c, u64 format)
{
	u64 times = __builtin_popcountll(
		format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
	u64 each = 1 + __builtin_popcountll(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST));
	u64 count = format & PERF_FORMAT_GROUP ? flip(c, sizeof(u64)) : 1;

	flip_words(c, times + count * each);
}

static void flip_branches(struct cursor *c, const struct event *event)
{
	u64 count = flip(c, sizeof(u64));

	flip_words(c, !!(event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX));
	for (u64 i = 0; i < count && !c->failed; i++) {
		flip_words(c, 2);
		flip_bit_fields(c, branch_flag_widths, ARRAY_SIZE(branch_flag_widths));
	}
	if (event_has_branch_counters(event))
		flip_words(c, count);
}

static void flip_regs(struct cursor *c, u64 mask)
{
	if (flip(c, sizeof(u64)))
		flip_words(c, __builtin_popcountll(mask));
}

static void flip_stack(struct cursor *c)
{
	u64 size = flip(c, sizeof(u64));

	cursor_bytes(c, size);
	flip_words(c, size != 0);
}

static void flip_one_word_fields(struct cursor *c, u64 bits)
{
	flip_words(c, __builtin_popcountll(bits));
}

static void flip_sample_tail(struct cursor *c, const struct event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	u64 type = attr->sample_type;

	if (type & PERF_SAMPLE_READ)
		flip_read(c, attr->read_format);
	if (type & PERF_SAMPLE_CALLCHAIN)
		flip_words(c, flip(c, sizeof(u64)));
	if (type & PERF_SAMPLE_RAW)
		cursor_bytes(c, flip(c, sizeof(u32)));
	if (type & PERF_SAMPLE_BRANCH_STACK)
		flip_branches(c, event);
	if (type & PERF_SAMPLE_REGS_USER)
		flip_regs(c, attr->sample_regs_user);
	if (type & PERF_SAMPLE_STACK_USER)
		flip_stack(c);
	flip_words(c, !!(type & PERF_SAMPLE_WEIGHT_TYPE));
	flip_one_word_fields(c, type & (PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_TRANSACTION));
	if (type & PERF_SAMPLE_REGS_INTR)
		flip_regs(c, attr->sample_regs_intr);
	flip_one_word_fields(c, type & (PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_CGROUP |
					PERF_SAMPLE_DATA_PAGE_SIZE | PERF_SAMPLE_CODE_PAGE_SIZE));
	flip_words(c, !!(type & PERF_SAMPLE_AUX));
}

/* Up to @end, where @tid_at and @cpu_at hold two u32 each and every other word is a u64. */
static void flip_fixed(struct cursor *c, size_t end, size_t tid_at, size_t cpu_at)
{
	while (c->at < end && !c->failed)
		flip_layout(c, c->at == tid_at || c->at == cpu_at ? "44" : "8");
}

/* As events_by_record(), for a record whose id has not been swapped yet. */
static const struct event *event_of(struct perf_event_header *header, const struct events *events)
{
	struct cursor id = cursor_over(header, header->size, false), back;
	size_t at = events_id_offset(events, header);
	const struct event *event;

	id.failed = !at;
	cursor_bytes(&id, at);
	back = id;
	flip(&id, sizeof(u64));
	event = events_by_record(events, header);
	flip(&back, sizeof(u64));
	return event;
}

/* Swaps what depends on the event, and leaves @c over the rest. */
static void flip_event_fields(struct cursor *c, u32 type, const struct event *event)
{
	const struct layout *layout = &event->layout;
	struct cursor trailer = *c;

	if (type == PERF_RECORD_SAMPLE) {
		flip_fixed(c, layout->fixed_size, layout->in_sample[FIELD_TID],
			   layout->in_sample[FIELD_CPU]);
		flip_sample_tail(c, event);
		return;
	}
	c->size -= layout->trailer_size;
	trailer.at = c->size;
	flip_fixed(&trailer, trailer.size, trailer.size - layout->in_trailer[FIELD_TID],
		   trailer.size - layout->in_trailer[FIELD_CPU]);
}

void swap_record(struct perf_event_header *header, const struct events *events)
{
	struct cursor c = cursor_over(header, header->size, false);
	u32 type = header->type;

	if (!record_type_known(type))
		return;
	c.at = sizeof(*header);
	if (type < RECORD_TOOL_START) {
		const struct event *event = event_of(header, events);

		if (event)
			flip_event_fields(&c, type, event);
	}
	if (type == RECORD_ATTR)
		flip_attr_record(&c);
	else if (type == RECORD_CPU_MAP)
		flip_cpu_map(&c);
	else if (type == RECORD_EVENT_UPDATE)
		flip_event_update(&c);
	else if (type == RECORD_AUXTRACE_ERROR)
		flip_auxtrace_error(&c);
	else if (type == PERF_RECORD_MMAP2 && (header->misc & PERF_RECORD_MISC_MMAP_BUILD_ID))
		flip_layout(&c, mmap2_with_build_id);
	else if (layouts[type])
		flip_layout(&c, layouts[type]);
}
