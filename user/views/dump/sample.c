// SPDX-License-Identifier: GPL-2.0
/* The dump of a sample's fields. Whatever can repeat within a sample is formatted by hand. */
#include "views/dump/parts.h"

#define WORD_DIGITS 16

static char *put_word(char *at, u64 word)
{
	return put_hex_zeros(at, word, WORD_DIGITS);
}

/* Starts a numbered line, and leaves room to finish it. */
static char *open_entry(struct text *out, u64 index, u64 word)
{
	char *at = put_literal(text_room(out, DUMP_LINE_ROOM), "..... ");

	return put_word(put_literal(put_u64(at, index, 2), ": "), word);
}

static void put_entry(struct text *out, u64 index, u64 word)
{
	text_end(out, put_literal(open_entry(out, index, word), "\n"));
}

static void put_count_line(struct text *out, const char *label, u64 count)
{
	text_puts(out, label);
	text_u64(out, count, 0);
	text_putc(out, '\n');
}

static void put_hex_line(struct text *out, const char *label, u64 value)
{
	text_puts(out, label);
	text_hex(out, value, 0);
	text_putc(out, '\n');
}

static void put_summary(struct text *out, const struct record *sample)
{
	char *at = put_literal(text_room(out, DUMP_LINE_ROOM), "SAMPLE(IP, 0x");

	at = put_hex(at, sample->misc, 0);
	at = put_s64(put_literal(at, "): "), sample->pid, 0);
	at = put_s64(put_literal(at, "/"), sample->tid, 0);
	at = put_alt_hex(put_literal(at, ": "), sample->ip);
	at = put_u64(put_literal(at, " period: "), sample->period, 0);
	at = put_alt_hex(put_literal(at, " addr: "), sample->addr);
	text_end(out, put_literal(at, "\n"));
}

static bool branches_are_calls(const struct record *sample)
{
	return sample->event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK;
}

/* A stack of calls holds the innermost callee, and then each caller. */
static void put_calls(struct text *out, const struct sample_tail *tail, u64 first_index)
{
	if (tail->branch_count)
		put_entry(out, first_index, tail->branches[0].to);
	for (u64 i = 0; i < tail->branch_count; i++)
		put_entry(out, first_index + 1 + i, tail->branches[i].from);
}

/* The kernel's part of the chain, continued with the calls that the hardware saw. */
static void put_joined_chain(struct text *out, const struct sample_tail *tail)
{
	u64 user = 0;

	while (user < tail->chain_len && tail->chain[user] != PERF_CONTEXT_USER)
		user++;
	if (user == tail->chain_len || !tail->branch_count)
		return;
	put_count_line(out, "... LBR call chain: nr:", user + tail->branch_count + 2);
	for (u64 i = 0; i <= user; i++)
		put_entry(out, i, tail->chain[i]);
	put_calls(out, tail, user + 1);
}

static void put_chain(struct text *out, const struct record *sample)
{
	if (branches_are_calls(sample))
		put_joined_chain(out, &sample->tail);
	put_count_line(out, "... FP chain: nr:", sample->tail.chain_len);
	for (u64 i = 0; i < sample->tail.chain_len; i++)
		put_entry(out, i, sample->tail.chain[i]);
}

void dump_deferred_callchain(struct text *out, const struct record *record)
{
	const struct deferred_record *user = (const void *)record->stored.header;

	text_printf(out, "(IP, 0x%x): %d/%d: %#llx\n", record->misc, record->pid, record->tid,
		    user->cookie);
	put_count_line(out, "... FP chain: nr:", user->count);
	for (u64 i = 0; i < user->count; i++)
		put_entry(out, i, user->ips[i]);
}

static void put_branch(struct text *out, u64 index, const struct perf_branch_entry *branch)
{
	u64 flags = load_u64(&branch->to + 1);
	char *at = put_word(put_literal(open_entry(out, index, branch->from), " -> "), branch->to);

	at = put_literal(put_u64(put_literal(at, " "), BRANCH_CYCLES(flags), 0), " cycles ");
	*at++ = flags & BRANCH_MISPREDICTED ? 'M' : ' ';
	*at++ = flags & BRANCH_PREDICTED ? 'P' : ' ';
	*at++ = flags & BRANCH_ABORTED ? 'A' : ' ';
	*at++ = flags & BRANCH_IN_TRANSACTION ? 'T' : ' ';
	at = put_hex(put_literal(at, " "), BRANCH_RESERVED(flags), 0);
	at = stpcpy(put_literal(at, " "), branch_kind_name(flags));
	at = stpcpy(put_literal(at, " "), branch_speculation_name(flags));
	text_end(out, put_literal(at, "\n"));
}

static void put_branches(const struct dumper *dumper, const struct record *sample)
{
	const struct sample_tail *tail = &sample->tail;
	struct text *out = &dumper->out->text;

	if (branches_are_calls(sample)) {
		put_count_line(out, "... branch callstack: nr:", tail->branch_count + 1);
		put_calls(out, tail, 0);
	} else {
		put_count_line(out, "... branch stack: nr:", tail->branch_count);
		for (u64 i = 0; i < tail->branch_count; i++)
			put_branch(out, i, &tail->branches[i]);
	}
	if (!tail->branch_counters)
		return;
	text_printf(out,
		    "... branch stack counters: nr:%llu (counter width: %u max counter nr:%u)\n",
		    tail->branch_count, dumper->counter_width, dumper->counter_count);
	for (u64 i = 0; i < tail->branch_count; i++)
		put_entry(out, i, tail->branch_counters[i]);
}

static void put_registers(const struct dumper *dumper, const char *label,
			  const struct sample_regs *regs)
{
	static const char *const abis[] = { " ABI none\n", " ABI 32-bit\n", " ABI 64-bit\n" };
	struct text *out = &dumper->out->text;
	const u64 *value = regs->values;

	if (!value)
		return;
	text_puts(out, label);
	text_hex(out, regs->mask, 0);
	text_puts(out, regs->abi < ARRAY_SIZE(abis) ? abis[regs->abi] : " ABI unknown\n");
	for (u64 mask = regs->mask; mask; mask &= mask - 1) {
		char *at;

		text_puts(out, ".... ");
		text_pad(out, dumper->registers.of[__builtin_ctzll(mask)], -5);
		at = put_word(put_literal(text_room(out, DUMP_LINE_ROOM), " 0x"), *value++);
		text_end(out, put_literal(at, "\n"));
	}
}

static void put_weight(struct text *out, const struct record *sample)
{
	u64 weight = sample->tail.weight;

	if (!event_has(sample->event, PERF_SAMPLE_WEIGHT_STRUCT)) {
		put_count_line(out, "... weight: ", weight);
		return;
	}
	text_puts(out, "... weight: ");
	text_u64(out, (u32)weight, 0);
	text_puts(out, ",0x");
	text_hex(out, (u16)(weight >> 32), 0);
	put_hex_line(out, ",0x", weight >> 48);
}

static void put_page_size(struct text *out, const char *label, u64 size)
{
	text_puts(out, label);
	text_page_size(out, size);
	text_putc(out, '\n');
}

static void put_word_line(struct text *out, const char *label, u64 word)
{
	text_end(out,
		 put_literal(put_word(stpcpy(text_room(out, DUMP_LINE_ROOM), label), word), "\n"));
}

static void put_counter_values(struct text *out, const struct record *sample)
{
	u64 format = sample->event->attr.read_format;

	text_puts(out, "... sample_read:\n");
	if (format & PERF_FORMAT_TOTAL_TIME_ENABLED)
		put_word_line(out, "...... time enabled ", sample->tail.read.time_enabled);
	if (format & PERF_FORMAT_TOTAL_TIME_RUNNING)
		put_word_line(out, "...... time running ", sample->tail.read.time_running);
	if (format & PERF_FORMAT_GROUP)
		put_count_line(out, ".... group nr ", sample->tail.read.count);
	for (u64 i = 0; i < sample->tail.read.count; i++) {
		struct sample_value value = sample_read_value(sample, i);
		char *at = put_literal(text_room(out, DUMP_LINE_ROOM), "..... id ");

		at = put_word(put_literal(put_word(at, value.id), ", value "), value.value);
		if (format & PERF_FORMAT_LOST)
			at = put_u64(put_literal(at, ", lost "), value.lost, 0);
		text_end(out, put_literal(at, "\n"));
	}
}

static void put_tail(const struct dumper *dumper, const struct record *sample)
{
	const struct sample_tail *tail = &sample->tail;
	struct text *out = &dumper->out->text;
	u64 type = sample->event->attr.sample_type;

	if (type & PERF_SAMPLE_CALLCHAIN)
		put_chain(out, sample);
	if (type & PERF_SAMPLE_BRANCH_STACK)
		put_branches(dumper, sample);
	put_registers(dumper, "... user regs: mask 0x", &tail->user_regs);
	put_registers(dumper, "... intr regs: mask 0x", &tail->intr_regs);
	if (type & PERF_SAMPLE_STACK_USER) {
		text_puts(out, "... ustack: size ");
		text_u64(out, tail->stack_size, 0);
		put_hex_line(out, ", offset 0x", tail->stack_offset);
	}
	if (type & PERF_SAMPLE_WEIGHT_TYPE)
		put_weight(out, sample);
	if (type & PERF_SAMPLE_DATA_SRC)
		put_hex_line(out, " . data_src: 0x", tail->data_src);
	if (type & PERF_SAMPLE_PHYS_ADDR)
		put_hex_line(out, " .. phys_addr: 0x", tail->phys_addr);
	if (type & PERF_SAMPLE_DATA_PAGE_SIZE)
		put_page_size(out, " .. data page size: ", tail->data_page_size);
	if (type & PERF_SAMPLE_CODE_PAGE_SIZE)
		put_page_size(out, " .. code page size: ", tail->code_page_size);
	if (type & PERF_SAMPLE_TRANSACTION)
		put_hex_line(out, "... transaction: ", tail->transaction);
	if (type & PERF_SAMPLE_READ)
		put_counter_values(out, sample);
}

void dump_sample(const struct dumper *dumper, const struct record *sample)
{
	put_summary(&dumper->out->text, sample);
	if (sample->event->layout.has_tail)
		put_tail(dumper, sample);
}

void dump_counter_value(struct text *out, const struct record *record)
{
	static const struct {
		u64 bit;
		const char *label;
	} extras[] = {
		{ PERF_FORMAT_TOTAL_TIME_ENABLED, "... time enabled : " },
		{ PERF_FORMAT_TOTAL_TIME_RUNNING, "... time running : " },
		{ PERF_FORMAT_ID, "... id           : " },
		{ PERF_FORMAT_LOST, "... lost         : " },
	};
	struct cursor body = record_body(record->stored.header);
	s32 pid = (s32)cursor_u32(&body), tid = (s32)cursor_u32(&body);

	text_printf(out, ": %d %d %s %llu\n", pid, tid, event_name(record->event),
		    cursor_u64(&body));
	for (size_t i = 0; i < ARRAY_SIZE(extras); i++)
		if (record->event->attr.read_format & extras[i].bit)
			put_count_line(out, extras[i].label, cursor_u64(&body));
}
