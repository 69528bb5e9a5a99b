// SPDX-License-Identifier: GPL-2.0
#include "symbols/dwarf/lines.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hash.h"

#define MAX_NESTING 512
#define NO_CALLER   UINT32_MAX

/* A function's body, or one inlined copy of it. */
struct function {
	Dwarf_Die die;

	u32 caller;
	/* Of an inlined copy. The name is NULL until they are needed. */
	const char *name;
	u32 call_file, call_line;
};

struct range {
	u64 start, end;
	u64 reach; /* the highest end so far, once they are sorted */
	u64 owner;
};

struct ranges {
	struct range *v;
	size_t n, cap;
};

struct unit {
	Dwarf_Die die;
	Dwarf_Files *files;
	const char *folder;
	struct interner names; /* from a .dwo file */
	VEC(struct function) functions;
	struct ranges ranges; /* owned by indexes of functions */
};

struct lines {
	struct image *image, *supplement;
	Dwfl *relocator; /* for a kernel module; it owns ->dwarf then */
	Dwarf *dwarf, *shared_dwarf;
	u64 text_address;
	struct table units; /* by offset */
	/* For units that .debug_aranges omits, as clang's are; owned by their offsets. */
	struct ranges unit_ranges;
	bool units_listed;
};

/* libdw reads every section that it knows, though we have no use for the locations of variables. */
static bool is_unused(const char *name)
{
	static const char *const unused[] = { "debug_loc", "debug_loclists", "debug_macro",
					      "debug_macinfo", "debug_pubnames" };

	for (size_t i = 0; i < ARRAY_SIZE(unused); i++) {
		if (!strcmp(name, unused[i]))
			return true;
	}
	return false;
}

/* libdw passes over a section that it has no memory for, so they are read here first. */
Dwarf *dwarf_of_image(struct image *image)
{
	vec_for_each(section, &image->sections) {
		const char *name = section->name + strspn(section->name, ".z");

		if (is_unused(name)) {
			section->header.sh_type = SHT_NOBITS;
			gelf_update_shdr(section->scn, &section->header);
		} else if (starts_with(name, "debug_")) {
			errno = 0;
			if ((section->header.sh_flags & SHF_COMPRESSED) &&
			    elf_compress(section->scn, 0, 0) < 0)
				shortage_note();
			section_data(section);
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
static void open_relocatable(struct lines *lines, const struct image *image)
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

	/* It wants a descriptor, and cannot unpack every kind of compressed module. */
	if (fd < 0)
		shortage_note();
	else if (image_read_all(image, &contents) && !write_all(fd, contents.v, contents.n))
		lines->relocator = dwfl_begin(&callbacks);
	text_free(&contents);
	module = dwfl_report_offline(lines->relocator, "", "", fd);
	if (!module && fd >= 0)
		close(fd);
	if (!module || dwfl_report_end(lines->relocator, NULL, NULL))
		return;
	lines->dwarf = dwfl_module_getdwarf(module, &bias);
	elf = dwfl_module_getelf(module, &bias);
	for (int i = 0; i < dwfl_module_relocations(module); i++) {
		const char *name = dwfl_module_relocation_info(module, i, &index);

		if (name && !strcmp(name, ".text") && gelf_getshdr(elf_getscn(elf, index), &text))
			lines->text_address = text.sh_addr;
	}
}

static void open_supplement(struct lines *lines, const struct places *places)
{
	lines->supplement = search_supplement(places, lines->image);
	if (lines->supplement)
		lines->shared_dwarf = dwarf_of_image(lines->supplement);
	if (lines->shared_dwarf)
		dwarf_setalt(lines->dwarf, lines->shared_dwarf);
}

struct lines *lines_open(const struct places *places, const struct image *image)
{
	struct lines *lines;

	if (!image->path ||
	    (!image_section(image, ".debug_line") && !image_section(image, ".zdebug_line")))
		return NULL;
	lines = xcalloc(1, sizeof(*lines));
	lines->image = image_reopen(image);
	if (lines->image && image->header.e_type == ET_REL)
		open_relocatable(lines, lines->image);
	else if (lines->image)
		lines->dwarf = dwarf_of_image(lines->image);
	if (lines->dwarf)
		open_supplement(lines, places);
	if (!lines->dwarf || !image_detach(lines->image) ||
	    (lines->supplement && !image_detach(lines->supplement))) {
		lines_free(lines);
		return NULL;
	}
	return lines;
}

const struct image *lines_supplement(const struct lines *lines)
{
	return lines->supplement;
}

void lines_free(struct lines *lines)
{
	if (!lines)
		return;
	table_for_each(slot, &lines->units) {
		struct unit *unit = slot->value;

		vec_free(&unit->functions);
		vec_free(&unit->ranges);
		interner_free(&unit->names);
		free(unit);
	}
	table_free(&lines->units);
	vec_free(&lines->unit_ranges);
	if (lines->relocator)
		dwfl_end(lines->relocator);
	else
		dwarf_end(lines->dwarf);
	dwarf_end(lines->shared_dwarf);
	image_close(lines->supplement);
	image_close(lines->image);
	free(lines);
}

/* Returns how many it added. The linker leaves the ranges of discarded code at 0. */
static size_t add_ranges(struct ranges *ranges, Dwarf_Die *die, u64 owner)
{
	size_t before = ranges->n;
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
		if (ranges->n > before && ranges->v[ranges->n - 1].end == start && start < end)
			ranges->v[ranges->n - 1].end = end;
		else if (start && start < end)
			vec_push(ranges, ((struct range){ start, end, 0, owner }));
	}
	return ranges->n - before;
}

static int by_start(const void *a, const void *b)
{
	return compare(((const struct range *)a)->start, ((const struct range *)b)->start);
}

static void sort_ranges(struct ranges *ranges)
{
	u64 reach = 0;

	vec_sort(ranges, by_start);
	vec_for_each(range, ranges) {
		reach = max(reach, range->end);
		range->reach = reach;
	}
}

/*
 * The shortest range around @address; of equal ones, that of the last owner, which is the
 * innermost.
 */
static const struct range *find_range(const struct ranges *ranges, u64 address)
{
	const struct range *best = NULL;
	size_t after = 0;

	for (size_t stride = ranges->n; stride; stride /= 2) {
		while (after + stride <= ranges->n &&
		       ranges->v[after + stride - 1].start <= address)
			after += stride;
	}
	while (after-- && ranges->v[after].reach > address) {
		const struct range *range = &ranges->v[after];
		int order = best ? compare(range->end - range->start, best->end - best->start) : -1;

		if (best && address - range->start >= best->end - best->start)
			break;
		if (range->end > address && (order < 0 || (!order && range->owner > best->owner)))
			best = range;
	}
	return best;
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_NESTING */
static void collect_functions(struct unit *unit, Dwarf_Die *parent, u32 enclosing, int depth)
{
	Dwarf_Die die;

	if (depth == MAX_NESTING || dwarf_child(parent, &die))
		return;
	do {
		int tag = dwarf_tag(&die);
		u32 inner = enclosing;
		size_t added;

		if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine ||
		    tag == DW_TAG_entry_point) {
			added = add_ranges(&unit->ranges, &die, unit->functions.n);
			if (added || tag == DW_TAG_inlined_subroutine) {
				struct function *function = vec_add(&unit->functions);

				function->die = die;

				function->caller =
					tag == DW_TAG_inlined_subroutine ? enclosing : NO_CALLER;
				inner = unit->functions.n - 1;
			}
		}
		collect_functions(unit, &die, inner, depth + 1);
	} while (!dwarf_siblingof(&die, &die));
}

static u64 number_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) ? 0 : value;
}

/* A C++ function with internal linkage has only its bare name. */
static void read_inlined(struct function *function)
{
	Dwarf_Die *die = &function->die;
	Dwarf_Attribute attribute;

	if (function->name)
		return;
	function->name = dwarf_formstring(
		dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute) ?:
			dwarf_attr_integrate(die, DW_AT_MIPS_linkage_name, &attribute));
	function->name = function->name ?: dwarf_diename(die) ?: "??";
	function->call_file = number_of(die, DW_AT_call_file);
	function->call_line = number_of(die, DW_AT_call_line);
}

/* libdw maps a .dwo file, which a rebuild may overwrite, so take all that is needed at once. */
static void copy_split_functions(struct unit *unit)
{
	vec_for_each(function, &unit->functions) {
		if (function->caller == NO_CALLER)
			continue;
		read_inlined(function);
		function->name = intern_string(&unit->names, function->name);
	}
}

static struct unit *unit_new(Dwarf_Die *die)
{
	struct unit *unit = xcalloc(1, sizeof(*unit));
	Dwarf_Attribute attribute;
	Dwarf_Die split = {};
	u8 type = 0;

	unit->die = *die;
	unit->folder = dwarf_formstring(dwarf_attr(die, DW_AT_comp_dir, &attribute));
	/* With -gsplit-dwarf, the functions are in a .dwo file. */
	errno = 0;
	dwarf_cu_info(die->cu, NULL, &type, NULL, &split, NULL, NULL, NULL);
	if (type == DW_UT_skeleton && split.addr)
		die = &split;
	else if (type == DW_UT_skeleton)
		shortage_note();
	if (dwarf_getsrcfiles(&unit->die, &unit->files, NULL))
		unit->files = NULL;
	collect_functions(unit, die, NO_CALLER, 0);
	if (die == &split)
		copy_split_functions(unit);
	sort_ranges(&unit->ranges);
	return unit;
}

static bool find_unlisted_unit(struct lines *lines, u64 address, Dwarf_Die *die)
{
	const struct range *range;

	if (!lines->units_listed) {
		for (Dwarf_CU *cu = NULL;
		     !dwarf_get_units(lines->dwarf, cu, &cu, NULL, NULL, die, NULL);) {
			if (die->addr)
				add_ranges(&lines->unit_ranges, die, dwarf_dieoffset(die));
		}
		sort_ranges(&lines->unit_ranges);
		lines->units_listed = true;
	}
	range = find_range(&lines->unit_ranges, address);
	return range && dwarf_offdie(lines->dwarf, range->owner, die);
}

static struct unit *unit_at(struct lines *lines, u64 address)
{
	struct unit *unit;
	Dwarf_Die die;

	if (!dwarf_addrdie(lines->dwarf, address, &die) &&
	    !find_unlisted_unit(lines, address, &die))
		return NULL;
	unit = table_get(&lines->units, dwarf_dieoffset(&die));
	if (!unit) {
		unit = unit_new(&die);
		table_put(&lines->units, dwarf_dieoffset(&die), unit);
	}
	return unit;
}

void lines_at(struct lines *lines, u64 address, struct source_lines *found)
{
	struct source_line frame = {};
	const struct range *range;
	struct function *function;
	struct unit *unit;
	Dwarf_Line *row;
	int line = 0;

	address += lines->text_address;
	unit = unit_at(lines, address);
	if (!unit)
		return;
	row = dwarf_getsrc_die(&unit->die, address);
	range = find_range(&unit->ranges, address);
	function = range ? &unit->functions.v[range->owner] : NULL;
	if (!row && !function)
		return;
	frame.folder = unit->folder;
	if (row && !dwarf_lineno(row, &line))
		frame.file = dwarf_linesrc(row, NULL, NULL);
	frame.line = line;
	for (; function && function->caller != NO_CALLER;
	     function = &unit->functions.v[function->caller]) {
		read_inlined(function);
		frame.linkage_name = function->name;
		vec_push(found, frame);
		frame.file = dwarf_filesrc(unit->files, function->call_file, NULL, NULL);
		frame.line = function->call_line;
	}
	frame.linkage_name = NULL;
	vec_push(found, frame);
}
