// SPDX-License-Identifier: GPL-2.0
/* The stubs through which a program calls other binaries have no symbols; relocations name them. */
#include <stdio.h>

#include "symbols/elf/symtab.h"

#define X86_STUB_SIZE	    16
#define X86_SHORT_STUB_SIZE 8
#define RELOCATIONS_AT_ONCE 2048

struct relocations {
	VEC(GElf_Rela) list;
	struct symtab symtab;
};

struct stubs {
	struct symbol_table *table; /* indexed, and left alone until the stubs are complete */
	struct symbol_table found;
	const struct image *code;
	bool is_x86;
};

struct stub_sizes {
	u64 header, entry;
};

static int by_target(const void *a, const void *b)
{
	return compare(((const GElf_Rela *)a)->r_offset, ((const GElf_Rela *)b)->r_offset);
}

static GElf_Rela take_relocation(struct cursor *c, u8 word, bool has_addend)
{
	GElf_Rela relocation = { .r_offset = cursor_word(c, word) };

	relocation.r_info = cursor_word(c, word);
	if (has_addend)
		relocation.r_addend = (s64)cursor_word(c, word);
	if (word == sizeof(u32))
		relocation.r_info = GELF_R_INFO((u64)ELF32_R_SYM(relocation.r_info),
						ELF32_R_TYPE(relocation.r_info));
	return relocation;
}

/* Most of a large program's relocations are of these kinds, and none has a stub. */
static bool is_for_data(const struct image *code, const GElf_Rela *relocation)
{
	const u32 type = GELF_R_TYPE(relocation->r_info);

	return code->header.e_machine == EM_X86_64 &&
	       (type == R_X86_64_RELATIVE || type == R_X86_64_64);
}

/* In pieces, since they can be megabytes. */
static void read_relocations(struct relocations *out, const struct image *code,
			     const struct section *section)
{
	const u8 word = image_word_size(code);
	u8 piece[RELOCATIONS_AT_ONCE * sizeof(Elf64_Rela)];
	struct cursor c = cursor_over(piece, 0, image_cursor(code, NULL).swapped);

	if (!section ||
	    (section->header.sh_type != SHT_REL && section->header.sh_type != SHT_RELA) ||
	    section->header.sh_size > SECTION_MAX ||
	    !symtab_open(&out->symtab, code, image_section_at(code, section->header.sh_link)))
		return;
	for (u64 at = 0; at < section->header.sh_size; at += sizeof(piece)) {
		c = cursor_over(piece, min_t(u64, section->header.sh_size - at, sizeof(piece)),
				c.swapped);
		if (!image_read(code, section->header.sh_offset + at, piece, c.size))
			return;
		while (cursor_left(&c)) {
			GElf_Rela relocation =
				take_relocation(&c, word, section->header.sh_type == SHT_RELA);

			if (!c.failed && !is_for_data(code, &relocation))
				vec_push(&out->list, relocation);
		}
	}
}

static const char *target_name(const struct relocations *relocations, const GElf_Rela *relocation)
{
	const char *name;
	GElf_Sym entry;

	name = symtab_entry(&relocations->symtab, GELF_R_SYM(relocation->r_info), &entry);
	return name && *name ? name : NULL;
}

/* A call to an indirect function in the same binary is relocated by the address of its resolver. */
static const char *ifunc_name(const struct stubs *stubs, const GElf_Rela *relocation)
{
	const struct symbol *symbol;
	u64 offset;

	if (stubs->code->header.e_machine != EM_X86_64 ||
	    GELF_R_TYPE(relocation->r_info) != R_X86_64_IRELATIVE ||
	    !image_offset_of(stubs->code, relocation->r_addend, &offset))
		return NULL;
	symbol = symbol_table_find(stubs->table, offset, &WHOLE_SPAN);
	return symbol && symbol->start == offset && symbol->is_ifunc ? symbol->raw_name : NULL;
}

static void add_stub(struct stubs *stubs, u64 offset, u64 size, const char *name)
{
	struct symbol *symbol;
	char label[32];

	if (!name) {
		snprintf(label, sizeof(label), "offset_%#llx", offset);
		name = arena_strdup(&stubs->table->names, label);
	}
	symbol = symbol_table_add(&stubs->found, offset, size, name);
	symbol->shown_name = NULL;
	symbol->is_plt = true;
}

static struct stub_sizes sizes_of(const struct stubs *stubs, const struct section *plt)
{
	u64 entry = plt->header.sh_entsize;

	switch (stubs->code->header.e_machine) {
	case EM_ARM:
		return (struct stub_sizes){ 20, 12 };
	case EM_AARCH64:
	case EM_RISCV:
		return (struct stub_sizes){ 32, 16 };
	default:
		if (stubs->is_x86 && entry != X86_SHORT_STUB_SIZE && entry != X86_STUB_SIZE)
			entry = plt->header.sh_addralign == X86_SHORT_STUB_SIZE ?
					X86_SHORT_STUB_SIZE :
					X86_STUB_SIZE;
		return (struct stub_sizes){ entry, entry };
	}
}

/* The address of the slot that an x86-64 stub jumps through, or 0. */
static u64 jump_slot(const u8 *stub, size_t size, u64 address)
{
	static const u8 indirect_jump[] = { 0xff, 0x25 };
	const u8 *jump = memmem(stub, size, indirect_jump, sizeof(indirect_jump));
	struct cursor c = cursor_over(stub, size, __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__);
	s32 distance;

	if (!jump)
		return 0;
	cursor_bytes(&c, jump - stub + sizeof(indirect_jump));
	distance = (s32)cursor_u32(&c);
	return c.failed ? 0 : address + c.at + distance;
}

/* Stubs for functions whose address is also taken share the slot of that address. */
static void add_got_stubs(struct stubs *stubs)
{
	const struct section *plt = image_section(stubs->code, ".plt.got");
	const Elf_Data *data = section_data(plt);
	struct relocations relocations = {};
	u64 size = data ? plt->header.sh_entsize : 0;

	if (!size)
		return;
	/* perf finds their names only where addresses equal file offsets. */
	if (stubs->code->header.e_machine == EM_X86_64 &&
	    plt->header.sh_addr == plt->header.sh_offset)
		read_relocations(&relocations, stubs->code,
				 image_section(stubs->code, ".rela.dyn"));
	vec_sort(&relocations.list, by_target);
	for (u64 at = 0; size <= data->d_size - at; at += size) {
		GElf_Rela key = { .r_offset = jump_slot((const u8 *)data->d_buf + at, size,
							plt->header.sh_addr + at) };
		const GElf_Rela *found = NULL;

		if (relocations.list.n)
			found = bsearch(&key, relocations.list.v, relocations.list.n, sizeof(key),
					by_target);
		add_stub(stubs, plt->header.sh_offset + at, size,
			 found ? target_name(&relocations, found) : NULL);
	}
	vec_free(&relocations.list);
}

static void add_lazy_stubs(struct stubs *stubs, const struct section *plt)
{
	/* With indirect branch tracking, calls go through a second table. */
	const struct section *second =
		stubs->is_x86 ? image_section(stubs->code, ".plt.sec") : NULL;
	struct stub_sizes sizes = sizes_of(stubs, second ?: plt);
	struct relocations relocations = {};
	u64 offset;

	if (!sizes.entry)
		return;
	read_relocations(&relocations, stubs->code,
			 image_section(stubs->code, ".rela.plt") ?:
				 image_section(stubs->code, ".rel.plt"));
	if (second)
		sizes.header = plt->header.sh_size;
	else if (relocations.list.n * sizes.entry == plt->header.sh_size)
		sizes.header = 0;
	if (sizes.header)
		symbol_table_add(&stubs->found, plt->header.sh_offset, sizes.header, ".plt");
	/* Indirect functions are listed last, wherever their stubs are. */
	if (stubs->is_x86)
		vec_sort(&relocations.list, by_target);
	offset = second ? second->header.sh_offset : plt->header.sh_offset + sizes.header;
	vec_for_each(relocation, &relocations.list) {
		add_stub(stubs, offset, sizes.entry,
			 target_name(&relocations, relocation) ?: ifunc_name(stubs, relocation));
		offset += sizes.entry;
	}
	vec_free(&relocations.list);
}

void plt_add_symbols(struct symbol_table *table, const struct image *code)
{
	const struct section *plt = image_section(code, ".plt");
	struct stubs stubs = {
		.table = table,
		.code = code,
		.is_x86 = code->header.e_machine == EM_X86_64 || code->header.e_machine == EM_386,
	};
	struct symbol *before;

	symbol_table_index(table);
	if (!plt || !table->symbols.n)
		return;
	/* _init has no size, so it has been stretched over the stubs. */
	before = symbol_table_find(table, plt->header.sh_offset, &WHOLE_SPAN);
	if (before && before->start < plt->header.sh_offset)
		before->end = plt->header.sh_offset;
	add_lazy_stubs(&stubs, plt);
	if (stubs.is_x86)
		add_got_stubs(&stubs);
	vec_for_each(stub, &stubs.found.symbols)
		vec_push(&table->symbols, *stub);
	symbol_table_free(&stubs.found);
	symbol_table_index(table);
}
