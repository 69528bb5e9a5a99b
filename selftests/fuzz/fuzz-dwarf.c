// SPDX-License-Identifier: GPL-2.0
/* The input is read as an ELF file, for its lines, its inlined calls and its frames. */
#include "drive.h"
#include "symbols/dwarf/lines.h"
#include "symbols/unwind/frame-table.h"

#define ADDRESSES 64

static void describe_at(struct lines *lines, u64 address, size_t size)
{
	struct source_lines found = {};

	lines_at(lines, address, true, &found);
	vec_for_each(line, &found) {
		if ((line->file && strlen(line->file) > 2048 * size) ||
		    (line->linkage_name && strlen(line->linkage_name) > 1024 * size))
			abort();
	}
	vec_free(&found);
}

static void unwind_at(const struct frame_table *table, u64 address)
{
	static const u64 stack[32] = { 8, 16, 24 };
	struct cfi_row *row = xmalloc(sizeof(*row) + CFI_REGISTERS * sizeof(*row->rules));
	struct cpu_state state = { .known = UINT32_MAX,
				   .stack = cursor_over(stack, sizeof(stack), false),
				   .word_size = sizeof(u64) };

	if (frame_table_row(table, address, row))
		cfi_apply(row, &state, 0);
	free(row);
}

static struct cursor contents(const struct image *image, const struct section *section,
			      struct text *into)
{
	if (section)
		section_append(image, section, NULL, into);
	return image_text_cursor(image, into);
}

static void unwind_in(const struct image *image, const GElf_Shdr *code, const char *name)
{
	const struct section *section = image_section(image, name);
	struct text frames = {}, header = {};
	struct frame_table table = { contents(image, section, &frames),
				     section ? section->header.sh_addr : 0,
				     starts_with(name, ".debug"), image_word_size(image),
				     .reg_count = CFI_REGISTERS };

	frame_table_index(&table, contents(image, image_section(image, ".eh_frame_hdr"), &header),
			  image->frame_index.p_vaddr);
	for (u64 i = 0; i < ADDRESSES; i++)
		unwind_at(&table, code->sh_addr + i * code->sh_size / ADDRESSES);
	frame_table_free(&table);
	text_free(&frames);
	text_free(&header);
}

static void look_into(struct image *image, const GElf_Shdr *code, size_t size)
{
	struct pool *pool = pool_new(1);
	struct places places;
	struct lines *lines;

	places_init(&places, "/nonexistent", NULL);
	image->path = xstrdup("/nonexistent/program");
	lines = lines_open(&places, pool, image, image->path);
	for (u64 i = 0; i < ADDRESSES; i++)
		describe_at(lines, code->sh_addr + i * code->sh_size / ADDRESSES, size);
	lines_free(lines);
	places_free(&places);
	pool_free(pool);
	unwind_in(image, code, ".eh_frame");
	unwind_in(image, code, ".debug_frame");
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	const struct section *code;
	struct text memory = {};
	struct image *image;

	image_setup();
	text_put(&memory, data, size);
	image = image_of_memory(memory);
	code = image ? image_section(image, ".text") : NULL;
	/* An object file is libdwfl's to relocate. */
	if (code && image->header.e_type != ET_REL)
		look_into(image, &code->header, size);
	image_close(image);
	return 0;
}
