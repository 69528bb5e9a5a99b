/* SPDX-License-Identifier: GPL-2.0 */
/* Reading the symbols of ELF files into tables. The names stay in the images. */
#ifndef PERFX_SYMBOLS_ELF_SYMTAB_H
#define PERFX_SYMBOLS_ELF_SYMTAB_H

#include "symbols/elf/image.h"
#include "symbols/table.h"

/* A symbol section with its strings. */
struct symtab {
	Elf_Data *entries;
	const char *strings;
	size_t strings_size;
};

/* False if @section, which may be NULL, is no usable symbol table. */
bool symtab_open(struct symtab *symtab, const struct image *image, const struct section *section);
/* Returns the name of entry @index, or NULL if there is no such entry. */
const char *symtab_entry(const struct symtab *symtab, size_t index, GElf_Sym *entry);

/*
 * Adds the symbols of @image at their offsets in @code, the file that was run, and tidies the
 * table.
 */
void symtab_read_program(struct symbol_table *table, const struct image *image,
			 const struct image *code);
/* Adds the functions of a kernel module at their offsets from its .text, and tidies the table. */
void symtab_read_module(struct symbol_table *table, const struct image *image);
/* Adds the symbols of a vmlinux at their link-time addresses plus @shift, and tidies the table. */
void symtab_read_kernel(struct symbol_table *table, const struct image *image, u64 shift);
/* Finds the link-time address of @name. */
bool symtab_address_of(const struct image *image, const char *name, u64 *address);
/* The file that the symbol table of @image names for one of its local symbols, or NULL. */
const char *symtab_source_file(const struct image *image, const struct symbol *symbol);

/* Names the stubs in the procedure linkage table of @code, and indexes the table. */
void plt_add_symbols(struct symbol_table *table, const struct image *code);

#define NOT_PLACED UINT64_MAX

/* For each section of a module, the offset at which its symbols start. The caller frees it. */
u64 *lay_out_module(const struct image *image);

#endif
