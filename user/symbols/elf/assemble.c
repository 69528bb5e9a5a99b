// SPDX-License-Identifier: GPL-2.0
#include "symbols/elf/assemble.h"

/* Stores a header of this machine's byte order at @offset, in that of the file. */
static void put_header(struct text *file, size_t offset, const GElf_Ehdr *like, Elf_Type type,
		       void *header, size_t size)
{
	Elf_Data from = {
		.d_buf = header, .d_type = type, .d_size = size, .d_version = EV_CURRENT
	};
	Elf_Data to = from;

	vec_extend(file, offset + size);
	to.d_buf = file->v + offset;
	if (like->e_ident[EI_CLASS] == ELFCLASS32)
		elf32_xlatetof(&to, &from, like->e_ident[EI_DATA]);
	else
		elf64_xlatetof(&to, &from, like->e_ident[EI_DATA]);
}

static void put_section_header(struct text *file, const GElf_Ehdr *like, size_t index,
			       GElf_Shdr wide)
{
	Elf32_Shdr narrow = { wide.sh_name,	 wide.sh_type,	 wide.sh_flags, wide.sh_addr,
			      wide.sh_offset,	 wide.sh_size,	 wide.sh_link,	wide.sh_info,
			      wide.sh_addralign, wide.sh_entsize };
	bool is_narrow = like->e_ident[EI_CLASS] == ELFCLASS32;
	size_t size = is_narrow ? sizeof(narrow) : sizeof(wide);

	put_header(file, like->e_shoff + index * size, like, ELF_T_SHDR,
		   is_narrow ? (void *)&narrow : &wide, size);
}

static void put_file_header(struct text *file, GElf_Ehdr wide)
{
	Elf32_Ehdr narrow = {
		.e_type = wide.e_type,
		.e_machine = wide.e_machine,
		.e_version = wide.e_version,
		.e_shoff = wide.e_shoff,
		.e_shentsize = sizeof(Elf32_Shdr),
		.e_shnum = wide.e_shnum,
		.e_shstrndx = wide.e_shstrndx,
	};

	memcpy(narrow.e_ident, wide.e_ident, EI_NIDENT);
	if (wide.e_ident[EI_CLASS] == ELFCLASS32)
		put_header(file, 0, &wide, ELF_T_EHDR, &narrow, sizeof(narrow));
	else
		put_header(file, 0, &wide, ELF_T_EHDR, &wide, sizeof(wide));
}

/* Each section starts with one byte of the file, and then is pointed at its piece. */
struct image *image_assemble(const GElf_Ehdr *like, const struct piece *pieces, size_t count)
{
	GElf_Ehdr header = {
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, like->e_ident[EI_CLASS],
			     like->e_ident[EI_DATA], EV_CURRENT },
		.e_type = ET_EXEC,
		.e_machine = like->e_machine,
		.e_version = EV_CURRENT,
		.e_shoff = sizeof(header),
		.e_shentsize = sizeof(GElf_Shdr),
		.e_shnum = count + 2,
		.e_shstrndx = count + 1,
	};
	size_t names = header.e_shoff + header.e_shnum * sizeof(GElf_Shdr);
	struct text file = {};
	struct image *image;

	vec_extend(&file, names + 1);
	put_file_header(&file, header);
	for (size_t i = 0; i < count; i++) {
		put_section_header(
			&file, &header, i + 1,
			(GElf_Shdr){ .sh_name = file.n - names,
				     .sh_type = pieces[i].size ? SHT_PROGBITS : SHT_NOBITS,
				     .sh_addr = pieces[i].address,
				     .sh_size = 1 });
		text_put(&file, pieces[i].name, strlen(pieces[i].name) + 1);
	}
	put_section_header(&file, &header, count + 1,
			   (GElf_Shdr){ .sh_type = SHT_STRTAB,
					.sh_offset = names,
					.sh_size = file.n - names });
	image = image_of_memory(file);
	for (size_t i = 0; image && i < count; i++) {
		const struct section *section = image_section_at(image, i + 1);
		/* libdw takes some sections raw, and others converted. */
		Elf_Data *both[] = { section ? elf_rawdata(section->scn, NULL) : NULL,
				     section_data(section) };

		for (size_t j = 0; j < ARRAY_SIZE(both) && both[j]; j++) {
			both[j]->d_buf = (void *)pieces[i].data;
			both[j]->d_size = pieces[i].size;
		}
	}
	return image;
}

bool image_read_unpacked(struct image *image, struct text *into)
{
	if (!image_read_all(image, into))
		return false;
	vec_for_each(section, &image->sections) {
		const Elf_Data *data;
		GElf_Shdr moved;

		if (!(section->header.sh_flags & SHF_COMPRESSED))
			continue;
		data = section_unpacked(image, section);
		if (!data)
			return false;
		vec_extend(into, ALIGN(into->n, sizeof(u64)));
		moved = section->header;
		moved.sh_offset = into->n;
		text_put(into, data->d_buf, data->d_size);
		put_section_header(into, &image->header, section - image->sections.v, moved);
	}
	return true;
}
