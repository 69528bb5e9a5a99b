// SPDX-License-Identifier: GPL-2.0
#include "symbols/unwind/cfi.h"

#include <dwarf.h>

#include "base/hash.h"
#include "symbols/binary.h"
#include "symbols/dwarf/data.h"
#include "symbols/elf/assemble.h"
#include "symbols/jit/jitdump.h"

#define X86_64_FP 6
#define X86_64_SP 7
#define X86_64_PC 16

struct cfi {
	const struct binary *binary;
	const struct provenance *files;
	u8 reg_count;
	struct image *code_image;
	Dwarf_CFI *eh_frame;
	/* Go, and C built without unwind tables, have .debug_frame instead. Opened when needed. */
	bool tried_debug_frame;
	struct image *debug_image;
	Dwarf *dwarf;
	struct table code_matches; /* by file offset */
	struct table rows; /* by file offset */
	struct arena arena;
};

/* Stands in the table for an instruction without a row. */
static struct cfi_row no_row;

struct cfi *cfi_new(const struct binary *binary, u8 reg_count)
{
	struct cfi *cfi = xcalloc(1, sizeof(*cfi));

	cfi->binary = binary;
	cfi->files = &binary->provenance;
	cfi->reg_count = reg_count;
	cfi->code_image = cfi->files->code ? image_reopen(cfi->files->code) : NULL;
	if (!cfi->code_image)
		return cfi;
	section_data(image_section(cfi->code_image, ".eh_frame"));
	cfi->eh_frame = dwarf_getcfi_elf(cfi->code_image->elf);
	if (!image_detach(cfi->code_image) && cfi->eh_frame) {
		dwarf_cfi_end(cfi->eh_frame);
		cfi->eh_frame = NULL;
	}
	return cfi;
}

void cfi_free(struct cfi *cfi)
{
	if (!cfi)
		return;
	if (cfi->eh_frame)
		dwarf_cfi_end(cfi->eh_frame);
	dwarf_end(cfi->dwarf);
	image_close(cfi->debug_image);
	image_close(cfi->code_image);
	table_free(&cfi->code_matches);
	table_free(&cfi->rows);
	arena_free(&cfi->arena);
	free(cfi);
}

static void open_debug_frame(struct cfi *cfi)
{
	const struct image *debug = cfi->files->debug ?: cfi->files->code;

	cfi->tried_debug_frame = true;
	if (image_section(debug, ".debug_frame") || image_section(debug, ".zdebug_frame"))
		cfi->debug_image = image_reopen(debug);
	if (!cfi->debug_image)
		return;
	cfi->dwarf = dwarf_of_image(cfi->debug_image);
	if (!image_detach(cfi->debug_image)) {
		dwarf_end(cfi->dwarf);
		cfi->dwarf = NULL;
	}
}

static Dwarf_CFI *debug_frame(struct cfi *cfi)
{
	if (!cfi->tried_debug_frame)
		open_debug_frame(cfi);
	return cfi->dwarf ? dwarf_getcfi(cfi->dwarf) : NULL;
}

static struct cfi_rule make_rule(struct cfi *cfi, u8 reg, const Dwarf_Op *ops, size_t count)
{
	struct cfi_rule rule = { .reg = reg, .count = count };

	if (count == 1 && ops->atom == DW_OP_bregx && ops->number < CFI_REGISTERS &&
	    reg == CFI_REGISTERS) {
		rule.kind = RULE_REGISTER_PLUS;
		rule.base = ops->number;
		rule.offset = ops->number2;
	} else if (count == 2 && ops[0].atom == DW_OP_call_frame_cfa &&
		   ops[1].atom == DW_OP_plus_uconst && reg != CFI_REGISTERS) {
		rule.kind = RULE_SAVED_IN_FRAME;
		rule.offset = ops[1].number;
	} else {
		rule.ops = arena_copy(&cfi->arena, ops, count * sizeof(*ops));
	}
	return rule;
}

static struct cfi_row *keep_row(struct cfi *cfi, const struct cfi_row *head,
				const struct cfi_rule *rules)
{
	struct cfi_row *row =
		arena_alloc(&cfi->arena, sizeof(*row) + head->rule_count * sizeof(*rules));

	*row = *head;
	memcpy(row->rules, rules, head->rule_count * sizeof(*rules));
	return row;
}

static struct cfi_row *make_row(struct cfi *cfi, Dwarf_Frame *frame)
{
	struct cfi_rule rules[CFI_REGISTERS];
	struct cfi_row head = {};
	int return_reg = dwarf_frame_info(frame, NULL, NULL, &head.is_signal_frame);
	Dwarf_Op spare[3], *ops;
	size_t count;

	if (return_reg < 0 || return_reg >= cfi->reg_count ||
	    dwarf_frame_cfa(frame, &ops, &count) || !count)
		return &no_row;
	head.frame = make_rule(cfi, CFI_REGISTERS, ops, count);
	head.return_reg = return_reg;
	for (u8 reg = 0; reg < cfi->reg_count; reg++) {
		if (dwarf_frame_register(frame, reg, spare, &ops, &count))
			continue;
		/* libdw also calls a register undefined if nothing mentions it, so let those be. */
		if (count)
			rules[head.rule_count++] = make_rule(cfi, reg, ops, count);
		else if (ops && reg == return_reg)
			head.is_outermost = true;
	}
	return keep_row(cfi, &head, rules);
}

/* NULL if @table, which may be NULL, has nothing for @address. */
static struct cfi_row *row_in(struct cfi *cfi, Dwarf_CFI *table, u64 address)
{
	Dwarf_Frame *frame;
	struct cfi_row *row;

	if (dwarf_cfi_addrframe(table, address, &frame))
		return NULL;
	row = make_row(cfi, frame);
	free(frame);
	return row;
}

/* Go keeps a frame pointer, but its small functions have no frame, and would hide their caller. */
static struct cfi_row *go_row(struct cfi *cfi, u64 address)
{
	static const struct cfi_rule rules[] = {
		{ .reg = X86_64_PC, .kind = RULE_SAVED_IN_FRAME, .offset = -sizeof(u64) },
		{ .reg = X86_64_FP, .kind = RULE_SAVED_IN_FRAME, .offset = -2 * sizeof(u64) },
	};
	struct cfi_row head = { .return_reg = X86_64_PC };
	const struct go_table *go = &cfi->binary->go;
	struct go_function function;
	u32 size;

	if (!go->release || cfi->files->code->header.e_machine != EM_X86_64 ||
	    !go_function_at(go, address, &function) ||
	    (function.switches_stack && !function.is_outermost) ||
	    !go_frame_size_at(go, &function, address, &size))
		return NULL;
	head.frame = (struct cfi_rule){ .reg = CFI_REGISTERS,
					.kind = RULE_REGISTER_PLUS,
					.base = X86_64_SP,
					.offset = size + sizeof(u64) };
	head.is_outermost = function.is_outermost;
	head.rule_count = size ? 2 : 1;
	return keep_row(cfi, &head, rules);
}

/* Each function has a table of its own. */
static struct cfi_row *generated_row(struct cfi *cfi, const struct jitdump *dump, u64 offset)
{
	struct jit_frames frames = jitdump_frames_at(dump, offset);
	bool is_big = dump->header.swapped != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
	GElf_Ehdr like = { .e_machine = dump->header.machine };
	struct cfi_row *row = NULL;
	struct image *image;
	Dwarf_CFI *table;

	if (!frames.size)
		return NULL;
	like.e_ident[EI_CLASS] = like.e_machine == EM_386 ? ELFCLASS32 : ELFCLASS64;
	like.e_ident[EI_DATA] = is_big ? ELFDATA2MSB : ELFDATA2LSB;
	image = image_assemble(
		&like, &(struct piece){ ".eh_frame", frames.data, frames.size, frames.offset }, 1);
	table = image ? dwarf_getcfi_elf(image->elf) : NULL;
	if (table) {
		row = row_in(cfi, table, offset);
		dwarf_cfi_end(table);
	}
	image_close(image);
	return row;
}

static struct cfi_row *find_row(struct cfi *cfi, u64 offset)
{
	u64 address;

	if (cfi->binary->dso->dump)
		return generated_row(cfi, cfi->binary->dso->dump, offset);
	if (!image_address_of(cfi->files->code, offset, &address))
		return NULL;
	return row_in(cfi, cfi->eh_frame, address)	      ?:
		       row_in(cfi, debug_frame(cfi), address) ?:
								go_row(cfi, address);
}

const struct cfi_row *cfi_row_at(struct cfi *cfi, u64 offset)
{
	struct cfi_row *row = table_get(&cfi->rows, offset);

	if (unlikely(!row)) {
		row = find_row(cfi, offset) ?: &no_row;
		table_put(&cfi->rows, offset, row);
	}
	return row == &no_row ? NULL : row;
}

bool cfi_code_is(struct cfi *cfi, u64 offset, const void *code, u8 size)
{
	static bool answers[] = { false, true };
	bool *answer = table_get(&cfi->code_matches, offset);
	u8 found[UINT8_MAX];

	if (!answer) {
		answer = &answers[image_read(cfi->files->code, offset, found, size) &&
				  !memcmp(found, code, size)];
		table_put(&cfi->code_matches, offset, answer);
	}
	return *answer;
}

bool cpu_state_read(struct cpu_state *state, u64 address, u64 *value)
{
	struct cursor word =
		cursor_over(state->stack.data, state->stack.size, state->stack.swapped);

	cursor_bytes(&word, address - state->stack_start);
	*value = cursor_word(&word, state->word_size);
	state->ran_out |= word.failed && address >= state->stack_start;
	return !word.failed;
}

static bool follow_rule(const struct cfi_rule *rule, struct cpu_state *state, const u64 *frame,
			u64 *value)
{
	if (rule->kind == RULE_SAVED_IN_FRAME && frame)
		return cpu_state_read(state, *frame + rule->offset, value);
	if (rule->kind == RULE_EXPRESSION)
		return expression_evaluate(rule->ops, rule->count, state, frame, value);
	if (!cpu_state_get(state, rule->base, value))
		return false;
	*value += rule->offset;
	return true;
}

bool cfi_apply(const struct cfi_row *row, struct cpu_state *state, u8 sp_reg)
{
	u64 frame, values[CFI_REGISTERS], found = 0;

	if (!follow_rule(&row->frame, state, NULL, &frame))
		return false;
	/* Every rule refers to the callee's registers, so none may change until all are known. */
	for (u8 i = 0; i < row->rule_count; i++) {
		if (follow_rule(&row->rules[i], state, &frame, &values[i]))
			found |= BIT_ULL(i);
	}
	cpu_state_set(state, sp_reg, frame);
	for (u8 i = 0; i < row->rule_count; i++) {
		if (found & BIT_ULL(i))
			cpu_state_set(state, row->rules[i].reg, values[i]);
		else
			state->known &= ~BIT_ULL(row->rules[i].reg);
	}
	return true;
}
