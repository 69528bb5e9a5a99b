// SPDX-License-Identifier: GPL-2.0
/*
 * The names of header features, and the part of each that every version of perf writes. In a
 * layout, 4 and 8 are integers of that many bytes, "s" is a string, and brackets are a u32 that
 * says how often what is between them follows.
 */
#include "format/features.h"
#include "format/write.h"

static const struct {
	const char *name, *layout; /* NULL for a layout that this notation cannot express */
} shapes[FEATURE_END] = {
	[FEATURE_TRACING_DATA] = { "TRACING_DATA", NULL },
	[FEATURE_BUILD_ID] = { "BUILD_ID", NULL },
	[FEATURE_HOSTNAME] = { "HOSTNAME", "s" },
	[FEATURE_OSRELEASE] = { "OSRELEASE", "s" },
	[FEATURE_VERSION] = { "VERSION", "s" },
	[FEATURE_ARCH] = { "ARCH", "s" },
	[FEATURE_NRCPUS] = { "NRCPUS", "44" },
	[FEATURE_CPUDESC] = { "CPUDESC", "s" },
	[FEATURE_CPUID] = { "CPUID", "s" },
	[FEATURE_TOTAL_MEM] = { "TOTAL_MEM", "8" },
	[FEATURE_CMDLINE] = { "CMDLINE", "[s]" },
	[FEATURE_EVENT_DESC] = { "EVENT_DESC", NULL },
	[FEATURE_CPU_TOPOLOGY] = { "CPU_TOPOLOGY", "[s][s]" },
	[FEATURE_NUMA_TOPOLOGY] = { "NUMA_TOPOLOGY", "[488s]" },
	[FEATURE_BRANCH_STACK] = { "BRANCH_STACK", "" },
	[FEATURE_PMU_MAPPINGS] = { "PMU_MAPPINGS", "[4s]" },
	[FEATURE_GROUP_DESC] = { "GROUP_DESC", "[s44]" },
	[FEATURE_AUXTRACE] = { "AUXTRACE", NULL },
	[FEATURE_STAT] = { "STAT", "" },
	[FEATURE_CACHE] = { "CACHE", "4[4444sss]" },
	[FEATURE_SAMPLE_TIME] = { "SAMPLE_TIME", "88" },
	[FEATURE_MEM_TOPOLOGY] = { "MEM_TOPOLOGY", NULL },
	[FEATURE_CLOCKID] = { "CLOCKID", "8" },
	[FEATURE_DIR_FORMAT] = { "DIR_FORMAT", "8" },
	[FEATURE_BPF_PROG_INFO] = { "BPF_PROG_INFO", NULL },
	[FEATURE_BPF_BTF] = { "BPF_BTF", NULL },
	[FEATURE_COMPRESSED] = { "COMPRESSED", "44444" },
	[FEATURE_CPU_PMU_CAPS] = { "CPU_PMU_CAPS", "[ss]" },
	[FEATURE_CLOCK_DATA] = { "CLOCK_DATA", "4488" },
	[FEATURE_HYBRID_TOPOLOGY] = { "HYBRID_TOPOLOGY", "[ss]" },
	[FEATURE_PMU_CAPS] = { "PMU_CAPS", "[[ss]s]" },
};

#define LAYOUT_DEPTH 2

void feature_put_name(struct text *out, u32 feature)
{
	if (feature < FEATURE_END && shapes[feature].name)
		text_puts(out, shapes[feature].name);
	else
		text_u64(out, feature, 0);
}

static const char *closing_bracket(const char *at)
{
	for (int depth = 0; (depth += (*at == '[') - (*at == ']')); at++)
		continue;
	return at;
}

/* Reads one field, and appends it to @out unless that is NULL. Returns the value of a u32. */
static u32 copy_field(struct cursor *c, char code, struct text *out)
{
	const char *string = code == 's' ? feature_string(c) : NULL;
	u64 value = string ? 0 : code == '8' ? cursor_u64(c) : cursor_u32(c);

	if (out && string)
		emit_string(out, string);
	else if (out && code == '8')
		emit_u64(out, value);
	else if (out)
		emit_u32(out, value);
	return value;
}

static bool follow_layout(struct cursor c, const char *layout, struct text *out)
{
	struct {
		const char *start;
		u32 left;
	} loops[LAYOUT_DEPTH] = {};
	size_t depth = 0;

	for (const char *at = layout; *at && !c.failed; at++) {
		u32 value = *at == ']' ? 0 : copy_field(&c, *at, out);

		if (*at == '[' && !value) {
			at = closing_bracket(at);
		} else if (*at == '[') {
			loops[depth].start = at;
			loops[depth++].left = value;
		} else if (*at == ']' && depth) {
			if (--loops[depth - 1].left)
				at = loops[depth - 1].start;
			else
				depth--;
		}
	}
	return !c.failed;
}

static const char *layout_of(const struct recording *rec, u32 feature)
{
	if (feature >= FEATURE_END ||
	    (feature == FEATURE_CMDLINE && feature_is_one_string(rec, feature)))
		return NULL;
	return shapes[feature].layout;
}

/* Whether it opens with a count, a length or a version that is never 0. */
static bool is_never_zeros(const struct recording *rec, u32 feature)
{
	switch (feature) {
	case FEATURE_CACHE:
	case FEATURE_MEM_TOPOLOGY:
	case FEATURE_DIR_FORMAT:
	case FEATURE_CLOCK_DATA:
		return true;
	case FEATURE_COMPRESSED:
		/* "perf stat record" writes it as zeros, and compresses nothing. */
		return rec->counts[RECORD_COMPRESSED] || rec->counts[RECORD_COMPRESSED2];
	case FEATURE_NUMA_TOPOLOGY:
	case FEATURE_PMU_MAPPINGS:
	case FEATURE_GROUP_DESC:
	case FEATURE_CPU_PMU_CAPS:
	case FEATURE_HYBRID_TOPOLOGY:
	case FEATURE_PMU_CAPS:
		/* An empty list takes four bytes, but a pipe may pad it. */
		return !rec->is_pipe;
	default:
		return feature <= FEATURE_CPU_TOPOLOGY && feature != FEATURE_TOTAL_MEM;
	}
}

bool feature_fits_layout(const struct recording *rec, u32 feature)
{
	struct cursor c = feature_cursor(rec, feature);
	const char *layout = layout_of(rec, feature);

	/* perf leaves a feature empty when it cannot find the value. */
	if (!c.size)
		return true;
	/* A lost tail has wiped it. */
	if (is_never_zeros(rec, feature) && c.size >= sizeof(u64) && !c.data[0] &&
	    !memcmp(c.data, c.data + 1, c.size - 1))
		return false;
	return !layout || follow_layout(c, layout, NULL);
}

bool feature_emit_native(const struct recording *rec, u32 feature, struct text *out)
{
	struct cursor c = feature_cursor(rec, feature);
	const char *layout = layout_of(rec, feature);

	if (feature == FEATURE_CMDLINE && !layout) {
		emit_u32(out, 1);
		return follow_layout(c, "s", out);
	}
	if (!rec->swapped || feature == FEATURE_TRACING_DATA) {
		text_put(out, c.data, c.size);
		return true;
	}
	return layout && follow_layout(c, layout, out);
}
