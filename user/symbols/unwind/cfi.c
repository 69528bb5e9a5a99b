// SPDX-License-Identifier: GPL-2.0
#include "symbols/unwind/cfi.h"

#include "symbols/binary.h"
#include "symbols/elf/unpack.h"
#include "symbols/jit/jitdump.h"
#include "symbols/unwind/frame-table.h"

#define X86_64_FP 6
#define X86_64_SP 7
#define X86_64_PC 16
#define I386_PC	  8
#define ARM64_SP  31

/* Few of the functions of a large program ever run, so their entries are read one by one. */
#define FETCHED_FROM (2 << 20)
#define USUAL_ENTRY  256
#define ENTRY_MAX    (256 << 10) /* of a copy: damaged entries may all overlap */
#define HELD_OPEN    16 /* binaries; any further one is opened for each entry */

struct cfi {
	struct binary *binary;
	const struct provenance *files;
	u16 machine;
	struct text eh_contents, header_contents;
	struct frame_table eh_frame;
	struct image *fetched; /* if its .eh_frame is read by entry */
	const GElf_Shdr *eh_section; /* of that */
	struct memo entries; /* by offset there */
	struct task read_section; /* for a longer entry than is copied */
	/* Go, and C built without unwind tables, have .debug_frame instead. Opened when needed. */
	struct task open_debug_frame;
	struct text debug_contents;
	struct frame_table debug_frame;
	struct memo code_matches, rows; /* by file offset */
	struct shared_interner distinct_rows; /* a binary has few */
};

/* With room for any number of rules. */
union whole_row {
	struct cfi_row row;
	u8 room[sizeof(struct cfi_row) + CFI_REGISTERS * sizeof(struct cfi_rule)];
};

/* Stands in the table for an instruction without a row. */
static const struct cfi_row no_row;

/* The last of the registers that a walk follows. On x86 it holds the return address. */
static u8 last_register(u16 machine)
{
	return machine == EM_386 ? I386_PC : machine == EM_X86_64 ? X86_64_PC : ARM64_SP;
}

static struct frame_table empty_table(const struct cfi *cfi)
{
	return (struct frame_table){ .word_size =
					     cfi->machine == EM_386 ? sizeof(u32) : sizeof(u64),
				     .reg_count = last_register(cfi->machine) + 1 };
}

/* Without section headers, it may reach as far as its segment does. */
static void find_eh_frame(struct cfi *cfi, const struct image *code, struct cursor header)
{
	u64 address;

	if (!frame_header_target(header, code->frame_index.p_vaddr, cfi->eh_frame.word_size,
				 &address))
		return;
	vec_for_each(segment, &code->segments) {
		u64 skip = address - segment->p_vaddr;

		if (skip < segment->p_filesz && !cfi->eh_contents.n)
			image_append(code, segment->p_offset + skip, segment->p_filesz - skip,
				     &cfi->eh_contents);
	}
	cfi->eh_frame.address = address;
}

static bool read_entry_bytes(const struct cfi *cfi, u64 offset, void *to, size_t size)
{
	offset += cfi->eh_section->sh_offset;
	/* If the file has changed, the second finds out whether that matters. */
	return image_read(cfi->fetched, offset, to, size) ||
	       image_read(cfi->files->code, offset, to, size);
}

/* Returns 0 for an entry that does not fit. */
static u64 entry_size(const struct cfi *cfi, u64 offset, const void *start)
{
	struct cursor c = cursor_over(start, sizeof(u32), cfi->eh_frame.frames.swapped);
	const u64 size = sizeof(u32) + (u64)cursor_u32(&c);

	return size <= cfi->eh_section->sh_size - offset ? size : 0;
}

static void read_section(struct task *task)
{
	struct cfi *cfi = container_of(task, struct cfi, read_section);
	const u64 size = cfi->eh_section->sh_size;

	if (read_entry_bytes(cfi, 0, text_room(&cfi->eh_contents, size), size))
		cfi->eh_contents.n = size;
}

static const void *long_entry(struct cfi *cfi, u64 offset)
{
	pool_finish_once(cfi->binary->symbols->pool, &cfi->read_section, read_section);
	return cfi->eh_contents.n ? memo_offer(&cfi->entries, offset, cfi->eh_contents.v + offset) :
				    NULL;
}

static const void *read_entry(struct cfi *cfi, u64 offset)
{
	const u64 left = cfi->eh_section->sh_size - offset;
	const void *entry = NULL;
	u8 usual[USUAL_ENTRY], *whole;
	u64 size;

	if (offset > cfi->eh_section->sh_size - sizeof(u32) ||
	    !read_entry_bytes(cfi, offset, usual, min_t(u64, left, sizeof(usual))))
		return NULL;
	size = entry_size(cfi, offset, usual);
	if (size <= sizeof(usual))
		return size ? memo_offer_copy(&cfi->entries, offset, usual, size) : NULL;
	if (size > ENTRY_MAX)
		return long_entry(cfi, offset);
	whole = xmalloc(size);
	if (read_entry_bytes(cfi, offset, whole, size) && entry_size(cfi, offset, whole) == size)
		entry = memo_offer_copy(&cfi->entries, offset, whole, size);
	free(whole);
	return entry;
}

static struct cursor fetch_entry(const struct frame_table *table, u64 offset)
{
	struct cfi *cfi = container_of(table, struct cfi, eh_frame);
	const void *entry = memo_get(&cfi->entries, offset) ?: read_entry(cfi, offset);

	if (!entry)
		binary_note_shortage(cfi->binary);
	return cursor_over(entry, entry ? entry_size(cfi, offset, entry) : 0,
			   table->frames.swapped);
}

static bool start_fetching(struct cfi *cfi, struct image *code, const GElf_Shdr *section,
			   struct cursor header)
{
	if (section->sh_size < FETCHED_FROM ||
	    section->sh_size > min_t(u64, image_size(code), SECTION_MAX) ||
	    section->sh_type == SHT_NOBITS || (section->sh_flags & SHF_COMPRESSED) ||
	    !frame_table_use_header(&cfi->eh_frame, header, code->frame_index.p_vaddr))
		return false;
	cfi->fetched = code;
	cfi->eh_section = section;
	cfi->eh_frame.frames = image_cursor(code, NULL);
	cfi->eh_frame.fetch = fetch_entry;
	if (cfi->binary->symbols->fetched_tables++ >= HELD_OPEN)
		image_detach(code);
	return true;
}

static void read_eh_frame(struct cfi *cfi, struct image *code)
{
	const struct section *section = image_section(code, ".eh_frame");
	struct cursor header;

	image_append(code, code->frame_index.p_offset, code->frame_index.p_filesz,
		     &cfi->header_contents);
	header = image_text_cursor(code, &cfi->header_contents);
	if (section) {
		cfi->eh_frame.address = section->header.sh_addr;
		if (start_fetching(cfi, code, &section->header, header))
			return;
		section_append(code, section, NULL, &cfi->eh_contents);
	} else {
		find_eh_frame(cfi, code, header);
	}
	cfi->eh_frame.frames = image_text_cursor(code, &cfi->eh_contents);
	if (image_detach(code))
		frame_table_index(&cfi->eh_frame, header, code->frame_index.p_vaddr);
}

static void open_frames(struct task *task)
{
	struct binary *binary = container_of(task, struct binary, open_frames);
	const struct provenance *files = &binary->provenance;
	struct image *code = files->code ? image_reopen(files->code) : NULL;
	struct cfi *cfi = xcalloc(1, sizeof(*cfi));

	cfi->binary = binary;
	cfi->files = files;
	cfi->machine =
		files->code ? files->code->header.e_machine : binary->dso->dump->header.machine;
	cfi->eh_frame = empty_table(cfi);
	if (code)
		read_eh_frame(cfi, code);
	if (!cfi->fetched)
		image_close(code);
	binary_note_shortage(binary);
	binary->cfi = cfi;
}

void cfi_start(struct binary *binary)
{
	if (binary->provenance.code)
		pool_start_once(binary->symbols->pool, &binary->open_frames, open_frames);
}

struct cfi *cfi_open(struct binary *binary)
{
	if (unlikely(!binary->cfi))
		pool_finish_once(binary->symbols->pool, &binary->open_frames, open_frames);
	return binary->cfi;
}

void cfi_free(struct cfi *cfi)
{
	if (!cfi)
		return;
	frame_table_free(&cfi->eh_frame);
	frame_table_free(&cfi->debug_frame);
	image_close(cfi->fetched);
	memo_free(&cfi->entries, NULL);
	text_free(&cfi->eh_contents);
	text_free(&cfi->header_contents);
	text_free(&cfi->debug_contents);
	memo_free(&cfi->code_matches, NULL);
	memo_free(&cfi->rows, NULL);
	shared_interner_free(&cfi->distinct_rows);
	free(cfi);
}

static const struct section *debug_frame_in(const struct image *image)
{
	return image_section(image, ".debug_frame") ?: image_section(image, ".zdebug_frame");
}

static void open_debug_frame(struct task *task)
{
	struct cfi *cfi = container_of(task, struct cfi, open_debug_frame);
	const struct image *debug = cfi->files->debug ?: cfi->files->code;
	struct image *copy = debug_frame_in(debug) ? image_reopen(debug) : NULL;

	if (copy && debug_frame_in(copy) &&
	    section_append(copy, debug_frame_in(copy), NULL, &cfi->debug_contents) &&
	    image_detach(copy)) {
		cfi->debug_frame = empty_table(cfi);
		cfi->debug_frame.frames = image_text_cursor(copy, &cfi->debug_contents);
		cfi->debug_frame.is_debug = true;
		frame_table_index(&cfi->debug_frame, (struct cursor){}, 0);
	}
	image_close(copy);
	binary_note_shortage(cfi->binary);
}

/* Go keeps a frame pointer, but its small functions have no frame, and would hide their caller. */
static bool go_row(const struct cfi *cfi, u64 address, struct cfi_row *row)
{
	static const struct cfi_rule rules[] = {
		{ .reg = X86_64_PC, .kind = RULE_SAVED_IN_FRAME, .offset = -sizeof(u64) },
		{ .reg = X86_64_FP, .kind = RULE_SAVED_IN_FRAME, .offset = -2 * sizeof(u64) },
	};
	const struct go_table *go = &cfi->binary->go;
	struct go_function function;
	u32 size;

	if (!go->release || cfi->machine != EM_X86_64 || !go_function_at(go, address, &function) ||
	    (function.switches_stack && !function.is_outermost) ||
	    !go_frame_size_at(go, &function, address, &size))
		return false;
	*row = (struct cfi_row){
		.frame = { .kind = RULE_REGISTER_PLUS,
			   .base = X86_64_SP,
			   .offset = size + sizeof(u64) },
		.rule_count = size ? 2 : 1,
		.return_reg = X86_64_PC,
		.is_outermost = function.is_outermost,
	};
	memcpy(row->rules, rules, sizeof(rules));
	return true;
}

/* Each function has a table of its own. */
static bool generated_row(const struct cfi *cfi, const struct jitdump *dump, u64 offset,
			  struct cfi_row *row)
{
	const struct jit_frames frames = jitdump_frames_at(dump, offset);
	struct frame_table table = empty_table(cfi);
	bool found;

	table.frames = cursor_over(frames.data, frames.size, dump->header.swapped);
	table.address = frames.offset;
	frame_table_index(&table, (struct cursor){}, 0);
	found = frame_table_row(&table, offset, row);
	frame_table_free(&table);
	return found;
}

static bool find_row(struct cfi *cfi, u64 offset, struct cfi_row *row)
{
	u64 address;

	if (cfi->binary->dso->dump)
		return generated_row(cfi, cfi->binary->dso->dump, offset, row);
	if (!image_address_of(cfi->files->code, offset, &address))
		return false;
	if (frame_table_row(&cfi->eh_frame, address, row))
		return true;
	pool_finish_once(cfi->binary->symbols->pool, &cfi->open_debug_frame, open_debug_frame);
	return frame_table_row(&cfi->debug_frame, address, row) || go_row(cfi, address, row);
}

static const struct cfi_row *make_row(struct cfi *cfi, u64 offset)
{
	union whole_row whole;
	struct cfi_row *row = &whole.row;
	bool returns = false;

	if (!find_row(cfi, offset, row))
		return &no_row;
	row->is_plain = true;
	for (u32 i = 0; i < row->rule_count; i++) {
		returns |= row->rules[i].reg == row->return_reg;
		row->is_plain &= row->rules[i].kind == RULE_SAVED_IN_FRAME;
	}
	/* A function cannot return to the very instruction that it is at. */
	row->is_outermost |= !returns && row->return_reg == last_register(cfi->machine);
	return (const void *)intern_shared(&cfi->distinct_rows, row,
					   sizeof(*row) + row->rule_count * sizeof(*row->rules))
		->key;
}

const struct cfi_row *cfi_row_at(struct cfi *cfi, u64 offset)
{
	const struct cfi_row *row = memo_get(&cfi->rows, offset);

	if (unlikely(!row))
		row = memo_offer(&cfi->rows, offset, make_row(cfi, offset));
	return row == &no_row ? NULL : row;
}

bool cfi_code_is(struct cfi *cfi, u64 offset, const void *code, u8 size)
{
	static const bool answers[] = { false, true };
	const bool *answer = memo_get(&cfi->code_matches, offset);
	u8 found[UINT8_MAX];

	if (!answer) {
		answer = memo_offer(&cfi->code_matches, offset,
				    &answers[image_read(cfi->files->code, offset, found, size) &&
					     !memcmp(found, code, size)]);
		binary_note_shortage(cfi->binary);
	}
	return *answer;
}

static __always_inline bool follow_rule(const struct cfi_rule *rule, struct cpu_state *state,
					const u64 *frame, u64 *value)
{
	if (rule->kind == RULE_SAVED_IN_FRAME && frame)
		return cpu_state_read(state, *frame + rule->offset, value);
	if (unlikely(rule->kind >= RULE_EXPRESSION))
		return expression_evaluate(rule, state, frame, value);
	if (rule->kind == RULE_FRAME_PLUS && frame)
		*value = *frame;
	else if (!cpu_state_get(state, rule->base, value))
		return false;
	*value += rule->offset;
	return true;
}

/* For nearly every frame of a 64-bit program. No rule refers to a register, so none need wait. */
static void apply_plainly(const struct cfi_row *row, struct cpu_state *state, u64 frame)
{
	const u64 depth = frame - state->stack_start, last = state->stack.size - sizeof(u64);
	const u8 *stack = state->stack.data;
	u64 known = state->known;

	for (const struct cfi_rule *rule = row->rules, *end = rule + row->rule_count; rule < end;
	     rule++) {
		if (likely(depth + rule->offset <= last)) {
			state->regs[rule->reg] = load_u64(stack + (depth + rule->offset));
			known |= BIT_ULL(rule->reg);
		} else {
			state->ran_out |= frame + rule->offset >= state->stack_start;
			known &= ~BIT_ULL(rule->reg);
		}
	}
	state->known = known;
}

bool cfi_apply(const struct cfi_row *row, struct cpu_state *state, u8 sp_reg)
{
	u64 frame, values[CFI_REGISTERS], found = 0;

	if (!follow_rule(&row->frame, state, NULL, &frame))
		return false;
	if (likely(row->is_plain && state->word_size == sizeof(u64) && !state->stack.swapped &&
		   state->stack.size >= sizeof(u64))) {
		cpu_state_set(state, sp_reg, frame);
		apply_plainly(row, state, frame);
		return true;
	}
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
