// SPDX-License-Identifier: GPL-2.0
#include "symbols/elf/symtab.h"

#include <limits.h>

struct reading {
	struct symbol_table *table;
	const struct image *image, *code;
	/* Turns a symbol's value into its place in the table, or rejects the symbol. */
	bool (*place)(const struct reading *reading, size_t section, u64 *value);
	u64 shift;
	u64 *section_starts; /* in a module; NOT_PLACED for those that are not with .text */
};

bool symtab_open(struct symtab *symtab, const struct image *image, const struct section *section)
{
	const Elf_Data *strings;

	if (!section ||
	    (section->header.sh_type != SHT_SYMTAB && section->header.sh_type != SHT_DYNSYM))
		return false;
	strings = section_data(image_section_at(image, section->header.sh_link));
	symtab->entries = section_data(section);
	if (!strings || !symtab->entries)
		return false;
	symtab->strings = strings->d_buf;
	symtab->strings_size = strings->d_size;
	return !symtab->strings[symtab->strings_size - 1];
}

const char *symtab_entry(const struct symtab *symtab, size_t index, GElf_Sym *entry)
{
	if (index > INT_MAX || !gelf_getsym(symtab->entries, (int)index, entry))
		return NULL;
	return entry->st_name < symtab->strings_size ? symtab->strings + entry->st_name : "";
}

/* "$x", "$d.1" and the like only mark where ARM code and data alternate. */
static bool is_mapping_symbol(const struct image *image, const char *name)
{
	u16 machine = image->header.e_machine;

	if (name[0] != '$' || !name[1])
		return false;
	if (machine == EM_RISCV)
		return strchr("dx", name[1]);
	return (machine == EM_ARM || machine == EM_AARCH64) && strchr("adtx", name[1]) &&
	       (!name[2] || name[2] == '.');
}

static bool is_wanted(const struct image *image, const GElf_Sym *entry, const char *name)
{
	u8 visibility = GELF_ST_VISIBILITY(entry->st_other);
	const struct section *section;

	if (!entry->st_name || entry->st_shndx == SHN_UNDEF || entry->st_shndx >= SHN_LORESERVE ||
	    entry->st_shndx >= image->sections.n || is_mapping_symbol(image, name))
		return false;
	section = &image->sections.v[entry->st_shndx];
	if (!(section->header.sh_flags & SHF_ALLOC))
		return false;
	switch (GELF_ST_TYPE(entry->st_info)) {
	case STT_FUNC:
	case STT_GNU_IFUNC:
	case STT_OBJECT:
		return true;
	case STT_NOTYPE: /* an assembler's label */
		return visibility != STV_HIDDEN && visibility != STV_INTERNAL &&
		       (strstr(section->name, "text") || strstr(section->name, "data"));
	default:
		return false;
	}
}

/* On big-endian ppc64 a function's symbol names a descriptor, whose first word is its address. */
static void follow_descriptor(const struct image *code, GElf_Sym *entry)
{
	const struct section *section = image_section_at(code, entry->st_shndx);
	const Elf_Data *data;
	struct cursor word;

	if (!section || strcmp(section->name, ".opd") != 0)
		return;
	data = section_data(section);
	word = cursor_over(data ? data->d_buf : NULL, data ? data->d_size : 0,
			   __BYTE_ORDER__ != __ORDER_BIG_ENDIAN__);
	cursor_bytes(&word, entry->st_value - section->header.sh_addr);
	entry->st_value = cursor_u64(&word);
}

static void read_section(const struct reading *reading, const char *section_name)
{
	const struct image *image = reading->image;
	struct symtab symtab;
	u32 source_file = 0;
	const char *name;
	GElf_Sym entry;

	if (!symtab_open(&symtab, image, image_section(image, section_name)))
		return;
	/* With room for the stubs, of which there are about as many as undefined symbols. */
	vec_reserve(&reading->table->symbols,
		    reading->table->symbols.n + symtab.entries->d_size / sizeof(Elf32_Sym));
	for (size_t i = 1; (name = symtab_entry(&symtab, i, &entry)); i++) {
		u8 type = GELF_ST_TYPE(entry.st_info);
		struct symbol *symbol;
		u64 start;

		if (type == STT_FILE)
			source_file = i;
		if (!is_wanted(image, &entry, name))
			continue;
		if (image->header.e_machine == EM_PPC64 && image->header.e_type != ET_REL)
			follow_descriptor(reading->code, &entry);
		start = entry.st_value;
		/* The lowest bit says that the function is Thumb code. */
		if (image->header.e_machine == EM_ARM && type == STT_FUNC)
			start &= ~1ULL;
		if (!reading->place(reading, entry.st_shndx, &start))
			continue;
		symbol = symbol_table_add(reading->table, start, entry.st_size, name);
		symbol->binding = GELF_ST_BIND(entry.st_info);
		symbol->source_file = symbol->binding == STB_LOCAL ? source_file : 0;
		symbol->is_variable = type == STT_OBJECT;
		symbol->is_ifunc = type == STT_GNU_IFUNC;
	}
	symbol_table_tidy(reading->table);
}

static bool place_in_program(const struct reading *reading, size_t section, u64 *value)
{
	const GElf_Shdr *header = &reading->image->sections.v[section].header;

	if (image_offset_of(reading->code, *value, value))
		return true;
	/* The files that JIT compilers write have no segments. */
	if (header->sh_type == SHT_NOBITS && section < reading->code->sections.n)
		header = &reading->code->sections.v[section].header;
	*value += header->sh_offset - header->sh_addr;
	return true;
}

void symtab_read_program(struct symbol_table *table, const struct image *image,
			 const struct image *code)
{
	struct reading reading = {
		.table = table, .image = image, .code = code, .place = place_in_program
	};

	read_section(&reading, ".symtab");
	read_section(&reading, ".dynsym");
}

static bool place_in_module(const struct reading *reading, size_t section, u64 *value)
{
	*value += reading->section_starts[section];
	return reading->section_starts[section] != NOT_PLACED;
}

/*
 * A recording has only the address of a module's first code section. The kernel packs the others
 * after it, up to the init and exit sections, whose places depend on how it was configured.
 */
u64 *lay_out_module(const struct image *image)
{
	u64 *starts = xcalloc(image->sections.n + 1, sizeof(*starts)), next = 0;
	bool known = true;

	for (size_t i = 0; i < image->sections.n; i++) {
		const struct section *section = &image->sections.v[i];
		bool is_text = !strcmp(section->name, ".text");

		starts[i] = NOT_PLACED;
		if (!(section->header.sh_flags & SHF_EXECINSTR))
			continue;
		if (starts_with(section->name, ".init") || starts_with(section->name, ".exit"))
			known = false;
		if (!known && !is_text)
			continue;
		starts[i] = is_text ? 0 : ALIGN(next, section->header.sh_addralign ?: 1);
		next = starts[i] + section->header.sh_size;
	}
	return starts;
}

void symtab_read_module(struct symbol_table *table, const struct image *image)
{
	struct reading reading = {
		.table = table,
		.image = image,
		.code = image,
		.place = place_in_module,
		.section_starts = lay_out_module(image),
	};

	read_section(&reading, ".symtab");
	free(reading.section_starts);
}

static bool place_in_kernel(const struct reading *reading, size_t section, u64 *value)
{
	*value += reading->shift;
	/* Per-CPU variables are linked at 0. */
	return reading->image->sections.v[section].header.sh_addr;
}

void symtab_read_kernel(struct symbol_table *table, const struct image *image, u64 shift)
{
	struct reading reading = {
		.table = table,
		.image = image,
		.code = image,
		.place = place_in_kernel,
		.shift = shift,
	};

	read_section(&reading, ".symtab");
}

bool symtab_address_of(const struct image *image, const char *name, u64 *address)
{
	struct symtab symtab;
	const char *found;
	GElf_Sym entry;

	if (!symtab_open(&symtab, image, image_section(image, ".symtab")))
		return false;
	for (size_t i = 1; (found = symtab_entry(&symtab, i, &entry)); i++) {
		if (!strcmp(found, name)) {
			*address = entry.st_value;
			return true;
		}
	}
	return false;
}

const char *symtab_source_file(const struct image *image, const struct symbol *symbol)
{
	struct symtab symtab;
	const char *name;
	GElf_Sym entry;

	if (!symbol->source_file || !symtab_open(&symtab, image, image_section(image, ".symtab")))
		return NULL;
	name = symtab_entry(&symtab, symbol->source_file, &entry);
	return name && *name ? name : NULL;
}
