// SPDX-License-Identifier: GPL-2.0
#include "symbols/dwarf/sections.h"

#include <elfutils/libdwfl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "base/ledger.h"

#define LENGTH_IS_LONG 0xffffffff

static const char *const kinds[DEBUG_SECTIONS] = {
	[DEBUG_INFO] = "info",
	[DEBUG_LINE] = "line",
	[DEBUG_STR] = "str",
	[DEBUG_RNGLISTS] = "rnglists",
	[DEBUG_RANGES] = "ranges",
	[DEBUG_ABBREV] = "abbrev",
	[DEBUG_STR_OFFSETS] = "str_offsets",
	[DEBUG_ADDR] = "addr",
	[DEBUG_ARANGES] = "aranges",
	[DEBUG_LINE_STR] = "line_str",
	[DEBUG_CU_INDEX] = "cu_index",
};

struct reading {
	struct debug_sections *sections;
	const struct image *image;
	struct pool *pool;
	bool is_split;
	atomic_bool failed;
};

struct cursor take_table(struct cursor *section, u8 *offset_size)
{
	u32 length = cursor_u32(section);

	*offset_size = length == LENGTH_IS_LONG ? sizeof(u64) : sizeof(u32);
	return cursor_part(section, length == LENGTH_IS_LONG ? cursor_u64(section) : length);
}

/* A section in a group holds a type that the linker may drop. */
static bool is_section(const struct section *section, enum debug_section which, bool is_split)
{
	const char *kind = debug_section_kind(section);

	return kind && starts_with(kind, kinds[which]) && !(section->header.sh_flags & SHF_GROUP) &&
	       !strcmp(kind + strlen(kinds[which]),
		       is_split && which != DEBUG_CU_INDEX ? ".dwo" : "");
}

static void read_section(size_t which, void *context)
{
	struct reading *reading = context;
	struct text *contents = &reading->sections->contents[which];

	vec_for_each(section, &reading->image->sections) {
		if (!is_section(section, which, reading->is_split))
			continue;
		if (!section_append(reading->image, section, reading->pool, contents))
			reading->failed = true;
		/* In a .dwo file, each type unit may have a section of its own, of the same name. */
		if (!reading->is_split || which != DEBUG_INFO || reading->failed ||
		    contents->n > SECTION_MAX)
			break;
	}
	reading->sections->of[which] = image_text_cursor(reading->image, contents);
}

static int no_separate_debug(Dwfl_Module *module __maybe_unused, void **data __maybe_unused,
			     const char *name __maybe_unused, Dwarf_Addr base __maybe_unused,
			     const char *file __maybe_unused, const char *link __maybe_unused,
			     GElf_Word checksum __maybe_unused, char **path __maybe_unused)
{
	return -1;
}

static bool copy_relocated(struct debug_sections *sections, const struct image *image,
			   Dwfl_Module *module)
{
	Dwarf_Addr bias;
	Elf *elf = dwarf_getelf(dwfl_module_getdwarf(module, &bias));
	GElf_Word index;
	GElf_Shdr text;

	if (!elf)
		return false;
	for (int i = 0; i < dwfl_module_relocations(module); i++) {
		const char *name = dwfl_module_relocation_info(module, i, &index);

		if (name && !strcmp(name, ".text") && gelf_getshdr(elf_getscn(elf, index), &text))
			sections->text_address = text.sh_addr;
	}
	for (size_t i = 0; i < image->sections.n; i++) {
		for (enum debug_section which = 0; which < DEBUG_SECTIONS; which++) {
			struct text *contents = &sections->contents[which];
			const Elf_Data *data = is_section(&image->sections.v[i], which, false) ?
						       elf_getdata(elf_getscn(elf, i), NULL) :
						       NULL;

			if (data && data->d_buf && !contents->n)
				text_put(contents, data->d_buf, data->d_size);
			sections->of[which] = image_text_cursor(image, contents);
		}
	}
	return true;
}

static void end_relocator(void *relocator)
{
	ledger_forget(relocator);
	dwfl_end(relocator);
}

/* The DWARF of an object file is all relocations, which libdwfl applies to a layout of its own. */
static bool read_relocated(struct debug_sections *sections, const struct image *image)
{
	static const Dwfl_Callbacks callbacks = {
		.find_debuginfo = no_separate_debug,
		.section_address = dwfl_offline_section_address,
	};
	int fd = ledger_own_fd(memfd_create("module", MFD_CLOEXEC));
	struct text contents = {};
	Dwfl *relocator = NULL;
	Dwfl_Module *module;
	bool done;

	/* It wants a descriptor, and cannot unpack every kind of compressed module or section. */
	if (fd < 0)
		shortage_note();
	else if (image_append_unpacked(image, &contents) && !write_all(fd, contents.v, contents.n))
		relocator = dwfl_begin(&callbacks);
	ledger_own(relocator, end_relocator);
	text_free(&contents);
	module = dwfl_report_offline(relocator, "", "", fd);
	if (module)
		ledger_forget_fd(fd);
	else if (fd >= 0)
		close(fd);
	done = module && !dwfl_report_end(relocator, NULL, NULL) &&
	       copy_relocated(sections, image, module);
	end_relocator(relocator);
	return done;
}

/* The file to which dwz moves shared entries is an object file without any. */
static bool has_relocations(const struct image *image)
{
	vec_for_each(section, &image->sections) {
		if (section->header.sh_type == SHT_RELA || section->header.sh_type == SHT_REL)
			return image->header.e_type == ET_REL;
	}
	return false;
}

bool debug_sections_read(struct debug_sections *sections, const struct image *image,
			 struct pool *pool)
{
	struct reading reading = { .sections = sections, .image = image, .pool = pool };

	if (has_relocations(image))
		return read_relocated(sections, image);
	pool_for(pool, DEBUG_SECTIONS, read_section, &reading);
	return !reading.failed;
}

bool debug_sections_read_split(struct debug_sections *sections, const struct image *image)
{
	struct reading reading = { sections, image, .is_split = true };

	for (enum debug_section which = 0; which < DEBUG_SECTIONS; which++) {
		if (which != DEBUG_LINE)
			read_section(which, &reading);
	}
	return !reading.failed;
}

void debug_sections_free(struct debug_sections *sections)
{
	for (enum debug_section which = 0; which < DEBUG_SECTIONS; which++)
		text_free(&sections->contents[which]);
	*sections = (struct debug_sections){};
}
