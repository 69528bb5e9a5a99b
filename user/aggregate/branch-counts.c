// SPDX-License-Identifier: GPL-2.0
#include "aggregate/branch-counts.h"

#include "format/cpu-names.h"

#define ABORTS_NOTICED 0.1 /* percent */

u64 branch_kinds(u64 from, u64 to, u8 type, u8 new_type)
{
	u64 kinds = BIT_ULL(type == PERF_BR_EXTEND_ABI ? BY_NEW_TYPE + new_type : BY_TYPE + type);

	if (type == PERF_BR_UNKNOWN || !from)
		return 0;
	if (type == PERF_BR_COND)
		kinds |= BIT_ULL(to > from ? COND_FORWARD : COND_BACKWARD);
	if ((from ^ to) >> 12)
		kinds |= BIT_ULL((from ^ to) >> 21 ? CROSS_2M : CROSS_4K);
	return kinds;
}

const char *branch_statistic_name(enum branch_kind kind)
{
	static const char *const names[] = { "COND_FWD", "COND_BWD", "CROSS_4K", "CROSS_2M" };
	struct perf_branch_entry entry = { .type = min_t(u32, kind - BY_TYPE, PERF_BR_EXTEND_ABI),
					   .new_type = kind - BY_NEW_TYPE };

	return kind < BY_TYPE ? names[kind] : branch_kind_name(load_u64(&entry.to + 1));
}

void branch_counts_add(struct branch_counts *counts, const struct branch_mark *mark, u64 ip,
		       u64 samples)
{
	if (!mark)
		return;
	counts->branches += samples;
	counts->is_target = mark->source;
	counts->kinds |= branch_kinds(mark->source, ip, mark->type, mark->new_type);
	counts->predicted += mark->predicted * samples;
	counts->aborted += mark->aborted * samples;
	counts->cycles += mark->cycles * samples;
	counts->loops += mark->loops * samples;
	counts->loop_cycles += mark->loop_cycles * samples;
}

static void text_kinds(struct text *out, u64 kinds)
{
	for (; kinds; kinds &= kinds - 1)
		text_printf(out, " %s", branch_statistic_name(__builtin_ctzll(kinds)));
}

static void text_target(struct text *out, const struct branch_counts *counts)
{
	const u64 crossings = BIT_ULL(CROSS_4K) | BIT_ULL(CROSS_2M);
	const float aborted = (float)(100.0 * (double)counts->aborted / (double)counts->branches);

	text_kinds(out, counts->kinds & ~crossings & ~BIT_ULL(BY_TYPE + PERF_BR_COND));
	text_kinds(out, counts->kinds & crossings);
	if (counts->predicted < counts->branches)
		text_printf(out, " predicted:%.1f%%",
			    (float)(100.0 * (double)counts->predicted / (double)counts->branches));
	if (aborted >= ABORTS_NOTICED)
		text_printf(out, " abort:%.1f%%", aborted);
}

static void text_source(struct text *out, const struct branch_counts *counts)
{
	if (counts->cycles >= counts->branches)
		text_printf(out, " cycles:%llu", counts->cycles / counts->branches);
	if (counts->loops >= counts->branches)
		text_printf(out, " iter:%llu avg_cycles:%llu", counts->loops / counts->branches,
			    counts->loop_cycles / counts->loops);
}

void text_branch_counts(struct text *out, const struct branch_counts *counts)
{
	size_t start;

	text_putc(out, ' ');
	start = out->n;
	if (!counts->branches)
		text_puts(out, " calltrace");
	else if (counts->is_target)
		text_target(out, counts);
	else
		text_source(out, counts);
	if (out->n == start) {
		out->n--;
		return;
	}
	out->v[start] = '(';
	text_putc(out, ')');
}
