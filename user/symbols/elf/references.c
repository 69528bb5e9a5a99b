// SPDX-License-Identifier: GPL-2.0
#include "symbols/elf/references.h"

#include <limits.h>

#include "symbols/elf/symtab.h"

struct gathering {
	struct references *references;
	const struct image *image;
	const u64 *section_starts; /* of a module */
	const struct section *tables[2]; /* of a program: its GOTs */
};

static bool is_relative(const struct image *image, u32 type)
{
	if (image->header.e_machine == EM_X86_64)
		return type == R_X86_64_PC32 || type == R_X86_64_PLT32;
	return image->header.e_machine == EM_386 && (type == R_386_PC32 || type == R_386_PLT32);
}

/* Without addends, as on i386, the code itself has them. */
static s64 addend_in_place(const struct image *image, const struct section *code, u64 offset)
{
	struct cursor c = cursor_ahead(image_cursor(image, section_data(code)), offset);

	return (s32)cursor_u32(&c);
}

static void add_to_module(const struct gathering *job, const struct section *list,
			  const struct symtab *symtab, GElf_Rela relocation)
{
	const struct image *image = job->image;
	const struct section *code = &image->sections.v[list->header.sh_info];
	struct reference found = {
		.place = job->section_starts[list->header.sh_info] + relocation.r_offset,
		.addend = list->header.sh_type == SHT_RELA ?
				  relocation.r_addend :
				  addend_in_place(image, code, relocation.r_offset),
		.is_relative = is_relative(image, GELF_R_TYPE(relocation.r_info)),
	};
	GElf_Sym symbol;
	const char *name = symtab_entry(symtab, GELF_R_SYM(relocation.r_info), &symbol);

	if (!name)
		return;
	if (symbol.st_shndx >= image->sections.n ||
	    job->section_starts[symbol.st_shndx] == NOT_PLACED) {
		if (!*name && symbol.st_shndx < image->sections.n)
			name = image->sections.v[symbol.st_shndx].name;
		found.name = arena_strdup(&job->references->names, name);
	} else {
		found.addend = (s64)(job->section_starts[symbol.st_shndx] + symbol.st_value +
				     found.addend);
	}
	vec_push(&job->references->list, found);
}

static bool section_covers(const struct section *section, u64 address)
{
	return section && address - section->header.sh_addr < section->header.sh_size;
}

/* Pointers elsewhere are variables, which the program may have changed. */
static void add_to_program(const struct gathering *job, const struct symtab *symtab,
			   GElf_Rela relocation)
{
	const bool is_own = job->image->header.e_machine == EM_X86_64 &&
			    GELF_R_TYPE(relocation.r_info) == R_X86_64_RELATIVE;
	struct reference found = { .place = relocation.r_offset };
	const char *name;
	GElf_Sym symbol;

	if (!section_covers(job->tables[0], found.place) &&
	    !section_covers(job->tables[1], found.place))
		return;
	name = symtab_entry(symtab, GELF_R_SYM(relocation.r_info), &symbol);
	if (name && *name)
		found.name = arena_strdup(&job->references->names, name);
	else if (!is_own || !image_offset_of(job->image, relocation.r_addend, (u64 *)&found.addend))
		return;
	vec_push(&job->references->list, found);
}

static bool take_relocation(Elf_Data *data, bool has_addend, int index, GElf_Rela *to)
{
	GElf_Rel plain;

	if (has_addend)
		return gelf_getrela(data, index, to);
	if (!gelf_getrel(data, index, &plain))
		return false;
	*to = (GElf_Rela){ .r_offset = plain.r_offset, .r_info = plain.r_info };
	return true;
}

static void read_list(const struct gathering *job, const struct section *list)
{
	const bool has_addends = list->header.sh_type == SHT_RELA;
	const size_t code = list->header.sh_info;
	GElf_Rela relocation;
	struct symtab symtab;
	Elf_Data *data;

	if (!has_addends && list->header.sh_type != SHT_REL)
		return;
	if (job->section_starts ?
		    code >= job->image->sections.n || job->section_starts[code] == NOT_PLACED :
		    !(list->header.sh_flags & SHF_ALLOC))
		return;
	data = section_data(list);
	if (!data ||
	    !symtab_open(&symtab, job->image, image_section_at(job->image, list->header.sh_link)))
		return;
	for (int i = 0; i < INT_MAX && take_relocation(data, has_addends, i, &relocation); i++) {
		if (job->section_starts)
			add_to_module(job, list, &symtab, relocation);
		else
			add_to_program(job, &symtab, relocation);
	}
}

static int by_place(const void *a, const void *b)
{
	return compare(((const struct reference *)a)->place, ((const struct reference *)b)->place);
}

void references_read(struct references *references, const struct image *image)
{
	struct image *copy = image_reopen(image);
	struct gathering job = { .references = references, .image = copy };
	u64 *starts;

	if (!copy)
		return;
	starts = copy->header.e_type == ET_REL ? lay_out_module(copy) : NULL;
	job.section_starts = starts;
	job.tables[0] = image_section(copy, ".got");
	job.tables[1] = image_section(copy, ".got.plt");
	vec_for_each(section, &copy->sections)
		read_list(&job, section);
	if (!image_detach(copy))
		references->list.n = 0;
	vec_sort(&references->list, by_place);
	free(starts);
	image_close(copy);
}

void references_free(struct references *references)
{
	vec_free(&references->list);
	arena_free(&references->names);
}

const struct reference *references_find(const struct references *references, u64 place, u64 size)
{
	const struct reference *list = references->list.v;
	size_t low = 0, high = references->list.n;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (list[middle].place < place)
			low = middle + 1;
		else
			high = middle;
	}
	return low < references->list.n && list[low].place - place < size ? &list[low] : NULL;
}
