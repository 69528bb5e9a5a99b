// SPDX-License-Identifier: GPL-2.0
/* The fields that few recordings have. */
#include <ctype.h>

#include "format/data-source.h"
#include "views/script/parts.h"

#define NUMBER_WIDTH	16
#define BYTES_PER_ROW	8
#define BPF_LABEL_WIDTH 17

void text_data_address(struct script *script, const struct line *line)
{
	struct frame frame;

	text_hex(script->out, line->record->addr, NUMBER_WIDTH);
	if (!line->plan->has_code_address || !(line->fields & (SHOW_SYM | SHOW_DSO)))
		return;
	frame = frame_anywhere(script, line, line->record->addr);
	if (line->fields & SHOW_SYM) {
		text_putc(script->out, ' ');
		text_symbol(script, script->out, &frame, line->fields & SHOW_SYMOFF);
	}
	text_binary(script, script->out, &frame, line->fields);
}

/* The column is as wide as the widest so far. */
static void text_source_of_data(struct script *script, const struct record *sample)
{
	u64 source = data_source_of(sample);
	struct text *out = script->out;
	size_t start = out->n;

	text_hex(out, source, NUMBER_WIDTH);
	text_putc(out, ' ');
	text_data_source(out, source);
	out->n = min(out->n, start + DATA_SOURCE_MAX);
	script->data_source_width = max(script->data_source_width, out->n - start);
	text_repeat(out, ' ', (int)(start + script->data_source_width - out->n));
}

void text_before_place(struct script *script, const struct line *line)
{
	const struct record *sample = line->record;
	const struct weights weights = weights_of(sample);
	struct text *out = script->out;

	if (line->fields & SHOW_TRACE)
		tracepoint_text(sample, false, out);
	if (line->fields & SHOW_ADDR)
		text_data_address(script, line);
	if (line->fields & SHOW_DATA_SRC)
		text_source_of_data(script, sample);
	if (line->fields & SHOW_WEIGHT)
		text_u64(out, weights.total, NUMBER_WIDTH);
	if (line->fields & SHOW_INS_LAT)
		text_u64(out, weights.instruction, NUMBER_WIDTH);
	if (line->fields & SHOW_RETIRE_LAT)
		text_u64(out, weights.retirement, NUMBER_WIDTH);
	if (line->fields & SHOW_CGROUP) {
		text_putc(out, ' ');
		sink_put_name(script->sink, out,
			      table_get(&script->stream->machine.cgroups, sample->tail.cgroup) ?:
				      "unknown");
	}
}

static void text_registers(struct script *script, const struct sample_regs *regs)
{
	struct text *out = script->out;

	if (!regs->values)
		return;
	text_puts(out, " ABI:");
	text_u64(out, regs->abi, 0);
	text_putc(out, ' ');
	text_register_values(out, &script->registers, regs);
}

static void text_branch_end(struct script *script, const struct line *line, u64 address,
			    bool is_source)
{
	u64 style = line->fields & SHOW_BRANCHES;
	struct frame frame = {};
	const struct map *map;

	style &= -style; /* of several, the first */
	if (style != SHOW_BRSTACK || (line->fields & SHOW_DSO))
		frame = frame_anywhere(script, line, address);
	map = space_find(sample_space(line->sample, frame.at.cpumode), address);
	if (style == SHOW_BRSTACKOFF && map)
		address += map->pgoff - map->start;
	if (style == SHOW_BRSTACKSYM) {
		text_symbol(script, script->out, &frame, true);
	} else {
		text_puts(script->out, is_source ? " 0x" : "0x");
		text_hex(script->out, address, 0);
	}
	text_binary(script, script->out, &frame, line->fields);
	text_putc(script->out, '/');
}

static void text_branch_flags(struct text *out, u64 flags)
{
	if (flags & BRANCH_PREDICTED)
		text_puts(out, "P/");
	else
		text_puts(out, flags & BRANCH_MISPREDICTED ? "M/" : "-/");
	text_puts(out, flags & BRANCH_IN_TRANSACTION ? "X/" : "-/");
	text_puts(out, flags & BRANCH_ABORTED ? "A/" : "-/");
	text_u64(out, BRANCH_CYCLES(flags), 0);
	text_putc(out, '/');
	text_puts(out, branch_kind_name(flags));
	text_putc(out, '/');
	text_puts(out, *branch_speculation_name(flags) ? branch_speculation_name(flags) : "-");
	text_putc(out, ' ');
}

static void text_branches(struct script *script, const struct line *line)
{
	for (u64 i = 0; i < line->record->tail.branch_count; i++) {
		const struct perf_branch_entry *branch = &line->record->tail.branches[i];

		text_branch_end(script, line, branch->from, true);
		text_branch_end(script, line, branch->to, false);
		text_branch_flags(script->out, load_u64(&branch->to + 1));
	}
}

static void text_bpf_row(struct text *out, const u8 *bytes, size_t offset, int count)
{
	text_pad(out, offset ? "" : "BPF output:", BPF_LABEL_WIDTH);
	text_printf(out, " %04zx:", offset);
	for (int i = 0; i < count; i++)
		text_end(out, put_hex_zeros(put_literal(text_room(out, PUT_NUMBER_MAX), " "),
					    bytes[i], 2));
	text_repeat(out, ' ', 3 * (BYTES_PER_ROW - count) + 2);
	for (int i = 0; i < count; i++)
		text_putc(out, isprint(bytes[i]) ? (char)bytes[i] : '.');
	text_repeat(out, ' ', BYTES_PER_ROW - count);
	text_putc(out, '\n');
}

static void text_bpf_output(struct text *out, const u8 *bytes, size_t size)
{
	size_t printable = 0, end;

	text_putc(out, '\n');
	for (size_t at = 0; at < size; at += BYTES_PER_ROW)
		text_bpf_row(out, bytes + at, at, (int)min_t(size_t, size - at, BYTES_PER_ROW));
	while (printable < size && isprint(bytes[printable]))
		printable++;
	for (end = printable; end < size && !bytes[end];)
		end++;
	if (end == size && printable < size)
		text_printf(out, "%*s \"%s\"\n", BPF_LABEL_WIDTH, "BPF string:", bytes);
}

void text_instruction(struct script *script, const struct line *line)
{
	const struct sampled_instruction *instruction = line_instruction(script, line);

	if (line->fields & SHOW_INSNLEN)
		text_printf(script->out, " ilen: %u", instruction->size);
	for (u8 i = 0; (line->fields & SHOW_INSN) && i < instruction->size; i++)
		text_printf(script->out, "%s %02x", i ? "" : " insn:", instruction->bytes[i]);
	if ((line->fields & SHOW_DISASM) && instruction->assembly) {
		text_puts(script->out, "\t\t");
		sink_put_name(script->sink, script->out, instruction->assembly);
	}
}

static void text_page(struct text *out, u64 size)
{
	text_putc(out, ' ');
	text_page_size(out, size);
}

void text_after_place(struct script *script, const struct line *line)
{
	const struct sample_tail *tail = &line->record->tail;

	if (line->fields & SHOW_IREGS)
		text_registers(script, &tail->intr_regs);
	if (line->fields & SHOW_UREGS)
		text_registers(script, &tail->user_regs);
	if (line->fields & SHOW_BRANCHES)
		text_branches(script, line);
	if (line->plan->is_bpf_output)
		text_bpf_output(script->out, tail->raw, tail->raw_size);
	if (line->fields & SHOW_INSTRUCTION)
		text_instruction(script, line);
	if (line->fields & SHOW_PHYS_ADDR)
		text_hex(script->out, tail->phys_addr, NUMBER_WIDTH);
	if (line->fields & SHOW_DATA_PAGE_SIZE)
		text_page(script->out, tail->data_page_size);
	if (line->fields & SHOW_CODE_PAGE_SIZE)
		text_page(script->out, tail->code_page_size);
}
