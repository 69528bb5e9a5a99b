// SPDX-License-Identifier: GPL-2.0
#include "symbols/go/program.h"

#define HEADER_FIXED	 8 /* the bytes ahead of the header's words */
#define MODULE_TEXT_WORD 22 /* in the runtime's description of a module */

bool image_is_go(const struct image *code)
{
	return image_section(code, ".gopclntab") || image_section(code, ".go.buildinfo") ||
	       image_section(code, ".note.go.buildid");
}

/* In position-independent code, some linkers leave a pointer to the relocation alone. */
static u64 relocated(const struct image *code, u64 address)
{
	vec_for_each(section, &code->sections) {
		Elf_Data *data = section->header.sh_type == SHT_RELA ? section_data(section) : NULL;
		GElf_Rela entry;

		for (int i = 0; data && gelf_getrela(data, i, &entry); i++) {
			if (entry.r_offset == address && !GELF_R_SYM(entry.r_info))
				return entry.r_addend;
		}
	}
	return 0;
}

static u64 pointer_in(const struct image *code, const struct section *section, u64 offset)
{
	if (!section)
		return 0;
	return cursor_word_at(image_cursor(code, section_data(section)), offset, image_word_size(code)) ?:
		       relocated(code, section->header.sh_addr + offset);
}

/* C code may come first in .text. From Go 1.26 on, only the module says where Go's begins. */
static bool find_text(struct go_table *go, const struct image *code, const struct section *section,
		      u64 offset)
{
	if (go->release < 18)
		return true;
	go->text = pointer_in(code, section,
			      offset + HEADER_FIXED + GO_TEXT_WORD * (u64)go->word_size);
	go->text = go->text ?:
			      pointer_in(code, image_section(code, ".go.module"),
					 MODULE_TEXT_WORD * (u64)go->word_size);
	return go->text;
}

static bool is_code(const struct image *code, const struct go_function *function)
{
	vec_for_each(segment, &code->segments) {
		if ((segment->p_flags & PF_X) && function->start >= segment->p_vaddr &&
		    function->end - segment->p_vaddr <= segment->p_filesz)
			return true;
	}
	return false;
}

/* A program may carry other programs as data, so the table must fit this one's code. */
static bool take_table(struct go_table *go, const struct image *code, const struct section *section,
		       struct cursor bytes)
{
	struct go_function first, last;
	struct go_table found;

	if (!go_table_parse(&found, bytes) || found.word_size != image_word_size(code) ||
	    !find_text(&found, code, section, bytes.at) || !go_function_number(&found, 0, &first) ||
	    !go_function_number(&found, found.count - 1, &last) || !is_code(code, &first) ||
	    !is_code(code, &last))
		return false;
	*go = found;
	return true;
}

/* An external linker merges the table's section into the one whose name it starts with. */
static bool find_table(struct go_table *go, const struct image *code)
{
	const struct section *section =
		image_section(code, ".gopclntab") ?: image_section(code, ".data.rel.ro.gopclntab");
	struct cursor bytes;

	if (section)
		return take_table(go, code, section, image_cursor(code, section_data(section)));
	section = image_section(code, ".data.rel.ro");
	for (bytes = image_cursor(code, section_data(section)); cursor_left(&bytes);
	     cursor_u32(&bytes)) {
		if (take_table(go, code, section, bytes))
			return true;
	}
	return false;
}

bool go_read_program(struct go_table *go, struct symbol_table *table, const struct image *code)
{
	struct go_function function;
	u64 offset, reached = 0;

	if (!find_table(go, code))
		return false;
	for (u64 i = 0; i < go->count; i++) {
		struct symbol *symbol;

		/* A damaged address would stretch the function before it over others. */
		if (!go_function_number(go, i, &function) || function.start < reached ||
		    !is_code(code, &function) || !image_offset_of(code, function.start, &offset) ||
		    (i + 1 < go->count && !go_function_number(go, i + 1, &(struct go_function){})))
			continue;
		symbol = symbol_table_add(table, offset, function.end - function.start,
					  function.name);
		symbol->shown_name = function.name;
		symbol->binding = STB_GLOBAL;
		reached = function.end;
	}
	return true;
}
