// SPDX-License-Identifier: GPL-2.0
#include "symbols/dwarf/data.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "symbols/elf/assemble.h"

/*
 * libdw reads every section that it knows, though we have no use for the locations of variables.
 * It would also follow a link to dwz's file, whatever is at that path.
 */
static bool is_unused(const char *name)
{
	static const char *const unused[] = {
		"debug_loc",	 "debug_loclists", "debug_macro",
		"debug_macinfo", "debug_pubnames", "gnu_debugaltlink"
	};

	for (size_t i = 0; i < ARRAY_SIZE(unused); i++) {
		if (!strcmp(name, unused[i]))
			return true;
	}
	return false;
}

/* libdw passes over a section that it cannot read or unpack, so they are read here first. */
Dwarf *dwarf_of_image(struct image *image)
{
	vec_for_each(section, &image->sections) {
		const char *name = section->name + strspn(section->name, ".z");

		if (is_unused(name)) {
			section->header.sh_type = SHT_NOBITS;
			gelf_update_shdr(section->scn, &section->header);
		} else if (starts_with(name, "debug_") && section->header.sh_size &&
			   section->header.sh_type != SHT_NOBITS &&
			   !section_unpacked(image, section)) {
			return NULL;
		}
	}
	return dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
}

static int no_separate_debug(Dwfl_Module *module __maybe_unused, void **data __maybe_unused,
			     const char *name __maybe_unused, Dwarf_Addr base __maybe_unused,
			     const char *file __maybe_unused, const char *link __maybe_unused,
			     GElf_Word checksum __maybe_unused, char **path __maybe_unused)
{
	return -1;
}

/* The DWARF of an object file is all relocations, which libdwfl applies to a layout of its own. */
static void open_relocatable(struct debug_data *data)
{
	static const Dwfl_Callbacks callbacks = {
		.find_debuginfo = no_separate_debug,
		.section_address = dwfl_offline_section_address,
	};
	int fd = memfd_create("module", MFD_CLOEXEC);
	struct text contents = {};
	Dwfl_Module *module;
	Dwarf_Addr bias;
	GElf_Shdr text;
	GElf_Word index;
	Elf *elf;

	/* It wants a descriptor, and cannot unpack every kind of compressed module or section. */
	if (fd < 0)
		shortage_note();
	else if (image_read_unpacked(data->image, &contents) &&
		 !write_all(fd, contents.v, contents.n))
		data->relocator = dwfl_begin(&callbacks);
	text_free(&contents);
	module = dwfl_report_offline(data->relocator, "", "", fd);
	if (!module && fd >= 0)
		close(fd);
	if (!module || dwfl_report_end(data->relocator, NULL, NULL))
		return;
	data->dwarf = dwfl_module_getdwarf(module, &bias);
	elf = dwfl_module_getelf(module, &bias);
	for (int i = 0; i < dwfl_module_relocations(module); i++) {
		const char *name = dwfl_module_relocation_info(module, i, &index);

		if (name && !strcmp(name, ".text") && gelf_getshdr(elf_getscn(elf, index), &text))
			data->text_address = text.sh_addr;
	}
}

static void open_supplement(struct debug_data *data, const struct places *places,
			    const char *program)
{
	const char *name;

	data->supplement = search_supplement(places, data->image, program, &name);
	if (data->supplement)
		data->shared_dwarf = dwarf_of_image(data->supplement);
	if (data->supplement && (!image_detach(data->supplement) || !data->shared_dwarf))
		data->gap = (struct debug_gap){ GAP_DAMAGED, xstrdup(data->supplement->path) };
	else if (name && !data->supplement)
		data->gap = (struct debug_gap){ GAP_SHARED_MISSING, xstrdup(name) };
}

static void end_dwarf(struct debug_data *data)
{
	if (data->relocator)
		dwfl_end(data->relocator);
	else
		dwarf_end(data->dwarf);
	data->relocator = NULL;
	data->dwarf = NULL;
}

static bool has_first_unit(Dwarf *dwarf)
{
	Dwarf_Die die;
	Dwarf_CU *cu;
	int result = dwarf_get_units(dwarf, NULL, &cu, NULL, NULL, &die, NULL);

	return result > 0 || (!result && die.addr);
}

void debug_data_open(struct debug_data *data, const struct places *places,
		     const struct image *image, const char *program)
{
	data->image = image_reopen(image);
	if (!data->image)
		return;
	open_supplement(data, places, program);
	if (image->header.e_type == ET_REL)
		open_relocatable(data);
	else
		data->dwarf = dwarf_of_image(data->image);
	if (data->dwarf && data->shared_dwarf && !data->gap.kind)
		dwarf_setalt(data->dwarf, data->shared_dwarf);
	if (image_detach(data->image) && data->dwarf && has_first_unit(data->dwarf))
		return;
	end_dwarf(data);
	free(data->gap.path);
	data->gap = (struct debug_gap){ GAP_DAMAGED, xstrdup(image->path) };
}

void debug_data_close(struct debug_data *data)
{
	end_dwarf(data);
	dwarf_end(data->shared_dwarf);
	image_close(data->supplement);
	image_close(data->image);
	free(data->gap.path);
}
