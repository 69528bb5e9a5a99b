// SPDX-License-Identifier: GPL-2.0
#include "views/header/attr-text.h"

#include <endian.h>

#define NAME_AT(names, index) ((index) < ARRAY_SIZE(names) ? (names)[index] : NULL)

/* Bit-fields have no address, so the flags go by their place in the word after read_format. */
#define FLAGS_OFFSET   (offsetof(struct perf_event_attr, read_format) + sizeof(u64))
#define PRECISE_IP_BIT 15

static const char *const type_names[] = {
	[PERF_TYPE_HARDWARE] = "PERF_TYPE_HARDWARE", [PERF_TYPE_SOFTWARE] = "software",
	[PERF_TYPE_TRACEPOINT] = "tracepoint",	     [PERF_TYPE_HW_CACHE] = "PERF_TYPE_HW_CACHE",
	[PERF_TYPE_RAW] = "PERF_TYPE_RAW",	     [PERF_TYPE_BREAKPOINT] = "breakpoint",
};

static const char *const hardware_names[] = {
	"CPU_CYCLES",
	"INSTRUCTIONS",
	"CACHE_REFERENCES",
	"CACHE_MISSES",
	"BRANCH_INSTRUCTIONS",
	"BRANCH_MISSES",
	"BUS_CYCLES",
	"STALLED_CYCLES_FRONTEND",
	"STALLED_CYCLES_BACKEND",
	"REF_CPU_CYCLES",
};

static const char *const software_names[] = {
	"CPU_CLOCK",	    "TASK_CLOCK",      "PAGE_FAULTS",	  "CONTEXT_SWITCHES",
	"CPU_MIGRATIONS",   "PAGE_FAULTS_MIN", "PAGE_FAULTS_MAJ", "ALIGNMENT_FAULTS",
	"EMULATION_FAULTS", "DUMMY",	       "BPF_OUTPUT",	  "CGROUP_SWITCHES",
};

static const char *const cache_names[] = { "L1D", "L1I", "LL", "DTLB", "ITLB", "BPU", "NODE" };
static const char *const cache_operations[] = { "READ", "WRITE", "PREFETCH" };
static const char *const cache_results[] = { "ACCESS", "MISS" };

/* In perf's order, which is not that of the bits. perf leaves TRANSACTION out. */
#define SAMPLE_BIT(name)                  \
	{                                 \
		PERF_SAMPLE_##name, #name \
	}
static const struct sample_bit {
	u64 mask;
	const char *name;
} sample_bits[] = {
	SAMPLE_BIT(IP),
	SAMPLE_BIT(TID),
	SAMPLE_BIT(TIME),
	SAMPLE_BIT(ADDR),
	SAMPLE_BIT(READ),
	SAMPLE_BIT(CALLCHAIN),
	SAMPLE_BIT(ID),
	SAMPLE_BIT(CPU),
	SAMPLE_BIT(PERIOD),
	SAMPLE_BIT(STREAM_ID),
	SAMPLE_BIT(RAW),
	SAMPLE_BIT(BRANCH_STACK),
	SAMPLE_BIT(REGS_USER),
	SAMPLE_BIT(STACK_USER),
	SAMPLE_BIT(IDENTIFIER),
	SAMPLE_BIT(REGS_INTR),
	SAMPLE_BIT(DATA_SRC),
	SAMPLE_BIT(WEIGHT),
	SAMPLE_BIT(PHYS_ADDR),
	SAMPLE_BIT(AUX),
	SAMPLE_BIT(CGROUP),
	SAMPLE_BIT(DATA_PAGE_SIZE),
	SAMPLE_BIT(CODE_PAGE_SIZE),
	SAMPLE_BIT(WEIGHT_STRUCT),
};

/* These three name one bit after another, from the lowest. */
static const char read_format_names[] = "TOTAL_TIME_ENABLED TOTAL_TIME_RUNNING ID GROUP LOST";
static const char branch_type_names[] =
	"USER KERNEL HV ANY ANY_CALL ANY_RETURN IND_CALL ABORT_TX IN_TX NO_TX COND CALL_STACK "
	"IND_JUMP CALL NO_FLAGS NO_CYCLES TYPE_SAVE HW_INDEX PRIV_SAVE COUNTERS";
static const char flag_names[] =
	"disabled inherit pinned exclusive exclude_user exclude_kernel exclude_hv exclude_idle "
	"mmap comm freq inherit_stat enable_on_exec task watermark precise_ip mmap_data sample_id_all "
	"exclude_host exclude_guest exclude_callchain_kernel exclude_callchain_user mmap2 "
	"comm_exec use_clockid context_switch write_backward namespaces ksymbol bpf_event "
	"aux_output cgroup text_poke build_id inherit_thread remove_on_exec sigtrap";

struct attr_printer {
	struct text *out;
	const char *equals;
};

/* Returns the length of the next word, and moves @list past it. */
static int take_word(const char **list)
{
	size_t len = strcspn(*list, " ");

	*list += len + !!(*list)[len];
	return (int)len;
}

/* Starts a field, unless it is zero. */
static bool open_field(const struct attr_printer *to, const char *name, u64 value)
{
	if (value)
		text_printf(to->out, ", %s%s", name, to->equals);
	return value;
}

static void put_decimal(const struct attr_printer *to, const char *name, u64 value)
{
	if (open_field(to, name, value))
		text_u64(to->out, value, 0);
}

static void put_mask(const struct attr_printer *to, const char *name, u64 value)
{
	if (open_field(to, name, value))
		text_printf(to->out, "%#llx", value);
}

static void put_bit_names(const struct attr_printer *to, const char *name, u64 value,
			  const char *names)
{
	const char *bar = "";

	if (!open_field(to, name, value))
		return;
	for (; *names; value >>= 1) {
		const char *word = names;
		int len = take_word(&names);

		if (value & 1) {
			text_printf(to->out, "%s%.*s", bar, len, word);
			bar = "|";
		}
	}
}

static void put_sample_type(const struct attr_printer *to, u64 value)
{
	const char *bar = "";

	if (!open_field(to, "sample_type", value))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(sample_bits); i++) {
		if (value & sample_bits[i].mask) {
			text_printf(to->out, "%s%s", bar, sample_bits[i].name);
			bar = "|";
		}
	}
}

/* The compiler hands out bit-fields from the low end on little-endian machines only. */
static bool flag_at(const struct perf_event_attr *attr, unsigned int bit)
{
	u64 flags = load_u64((const u8 *)attr + FLAGS_OFFSET);

	return flags >> (htole16(1) == 1 ? bit : 63 - bit) & 1;
}

static void put_flags(const struct attr_printer *to, const struct perf_event_attr *attr)
{
	const char *names = flag_names;

	for (unsigned int bit = 0; *names; bit++) {
		const char *word = names;
		int len = take_word(&names);
		unsigned int value = flag_at(attr, bit);

		if (bit == PRECISE_IP_BIT) {
			value = attr->precise_ip;
			bit++;
		}
		if (value)
			text_printf(to->out, ", %.*s%s%u", len, word, to->equals, value);
	}
}

static void put_cache_config(struct text *out, u64 config)
{
	const char *cache = NAME_AT(cache_names, config & 0xff);
	const char *operation = NAME_AT(cache_operations, config >> 8 & 0xff);
	const char *result = NAME_AT(cache_results, config >> 16 & 0xff);

	if (cache && operation && result)
		text_printf(
			out,
			" (PERF_COUNT_HW_CACHE_RESULT_%s | PERF_COUNT_HW_CACHE_OP_%s | PERF_COUNT_HW_CACHE_%s)",
			result, operation, cache);
}

static void put_identity(const struct attr_printer *to, const struct perf_event_attr *attr,
			 const struct attr_style *style)
{
	const char *type = NAME_AT(type_names, attr->type);

	if (style->pmu && (!type || attr->type == PERF_TYPE_RAW))
		type = style->pmu;
	text_printf(to->out, "type%s%u", to->equals, attr->type);
	if (type)
		text_printf(to->out, " (%s)", type);
	put_decimal(to, "size", attr->size);
	text_printf(to->out, ", config%s%#llx", to->equals, attr->config);

	if (attr->type == PERF_TYPE_HARDWARE && attr->config < ARRAY_SIZE(hardware_names))
		text_printf(to->out, " (PERF_COUNT_HW_%s)", hardware_names[attr->config]);
	else if (attr->type == PERF_TYPE_SOFTWARE && attr->config < ARRAY_SIZE(software_names))
		text_printf(to->out, " (PERF_COUNT_SW_%s)", software_names[attr->config]);
	else if (attr->type == PERF_TYPE_HW_CACHE)
		put_cache_config(to->out, attr->config);
	else if (attr->type == PERF_TYPE_TRACEPOINT && style->tracepoint)
		text_printf(to->out, " (%s)", style->tracepoint);
}

void attr_text(struct text *out, const struct perf_event_attr *attr, const struct attr_style *style)
{
	const struct attr_printer to = { out, style->equals };

	put_identity(&to, attr, style);
	put_decimal(&to, "{ sample_period, sample_freq }", attr->sample_period);
	put_sample_type(&to, attr->sample_type);
	put_bit_names(&to, "read_format", attr->read_format, read_format_names);
	put_flags(&to, attr);
	put_decimal(&to, "{ wakeup_events, wakeup_watermark }", attr->wakeup_events);
	put_decimal(&to, "bp_type", attr->bp_type);
	put_mask(&to, "{ bp_addr, config1 }", attr->config1);
	put_mask(&to, "{ bp_len, config2 }", attr->config2);
	put_bit_names(&to, "branch_sample_type", attr->branch_sample_type, branch_type_names);
	put_mask(&to, "sample_regs_user", attr->sample_regs_user);
	put_decimal(&to, "sample_stack_user", attr->sample_stack_user);
	if (open_field(&to, "clockid", attr->clockid))
		text_s64(out, attr->clockid, 0);
	put_mask(&to, "sample_regs_intr", attr->sample_regs_intr);
	put_decimal(&to, "aux_watermark", attr->aux_watermark);
	put_decimal(&to, "sample_max_stack", attr->sample_max_stack);
	put_decimal(&to, "aux_sample_size", attr->aux_sample_size);
	put_decimal(&to, "sig_data", attr->sig_data);
}

void group_text(struct text *out, const struct events *events, const struct event *leader)
{
	text_puts(out, leader->group_name ?: "");
	for (u32 i = 0; i < leader->members; i++)
		text_printf(out, "%c%s", i ? ',' : '{',
			    event_name(events->list.v[leader->index + i]));
	text_putc(out, '}');
}
