// SPDX-License-Identifier: GPL-2.0
/* The inlined functions and source lines of a binary, worked out once for each offset. */
#include "symbols/binary.h"
#include "symbols/demangle.h"
#include "symbols/dwarf/lines.h"
#include "symbols/elf/symtab.h"

/* Stands in the table for an offset of which nothing is known. */
static struct source_line no_line;

static void open_lines(struct task *task)
{
	struct binary *binary = container_of(task, struct binary, open_lines);
	const struct provenance *files = &binary->provenance;
	const struct image *local = files->debug ?: files->code;
	const struct places *places = &binary->symbols->places;

	binary->lines = local ? lines_open(places, local) : NULL;
	if (local && !binary->lines)
		binary->remote_debug = search_remote_debug(&files->id);
	if (binary->remote_debug) {
		image_detach(binary->remote_debug);
		binary->lines = lines_open(places, binary->remote_debug);
	}
	binary_note_shortage(binary);
}

void source_start(struct binary *binary)
{
	if (!binary->lines_started)
		pool_start_once(binary->symbols->pool, &binary->open_lines, open_lines);
	binary->lines_started = true;
}

static struct lines *lines_of(struct binary *binary)
{
	if (unlikely(!binary->lines_open)) {
		pool_finish_once(binary->symbols->pool, &binary->open_lines, open_lines);
		binary->lines_open = true;
	}
	return binary->lines;
}

struct debug_files symbols_debug_files(struct symbols *symbols, const struct dso *dso)
{
	struct binary *binary = binary_loaded(symbols, dso);
	const struct lines *lines = lines_of(binary);

	return (struct debug_files){ binary->remote_debug ?: binary->provenance.debug,
				     lines ? lines_supplement(lines) : NULL };
}

void source_free(struct binary *binary)
{
	lines_free(binary->lines);
	image_close(binary->remote_debug);
	table_free(&binary->source_lines);
	table_free(&binary->demangled);
}

u64 source_link_address(const struct binary *binary, u64 offset)
{
	const struct image *code = binary->provenance.code ?: binary->provenance.debug;
	const struct section *text;

	if (binary->kernel)
		return offset - binary->shift;
	if (!code || binary->dso->kind == DSO_MODULE || image_address_of(code, offset, &offset))
		return offset;
	text = image_section(code, ".text");
	return text ? offset + text->header.sh_addr - text->header.sh_offset : offset;
}

/* Names in DWARF are many times repeated, and slow to demangle. */
static const char *function_name(struct binary *binary, const char *linkage_name)
{
	char *name, *plain;

	if (!binary->table.demangles || !may_be_mangled(linkage_name))
		return linkage_name;
	name = table_get(&binary->demangled, (uintptr_t)linkage_name);
	if (name)
		return name;
	plain = demangle(linkage_name);
	name = arena_strdup(&binary->arena, plain ?: linkage_name);
	table_put(&binary->demangled, (uintptr_t)linkage_name, name);
	free(plain);
	return name;
}

static struct source_line *find_lines(struct binary *binary, u64 offset,
				      const struct symbol *symbol)
{
	const struct image *debug = binary->provenance.debug;
	struct source_line *kept = &no_line;
	struct source_lines found = {};

	lines_at(binary->lines, source_link_address(binary, offset), &found);
	binary_note_shortage(binary);
	/* Code that was built without -g, in a binary that otherwise has lines. */
	if (!found.n && symbol && !symbol->is_plt && strcmp(symbol->raw_name, ".plt") != 0)
		vec_add(&found)->file = debug ? symtab_source_file(debug, symbol) : NULL;
	if (found.n)
		kept = arena_copy(&binary->arena, found.v, found.n * sizeof(*found.v));
	for (size_t i = 0; i + 1 < found.n; i++) {
		kept[i].function = function_name(binary, kept[i].linkage_name);
		kept[i].caller = &kept[i + 1];
	}
	vec_free(&found);
	return kept;
}

const struct source_line *source_at(struct binary *binary, u64 offset, const struct symbol *symbol)
{
	struct source_line *source;

	if (!lines_of(binary))
		return NULL;
	pthread_mutex_lock(&binary->lock);
	source = table_get(&binary->source_lines, offset);
	if (!source) {
		source = find_lines(binary, offset, symbol);
		table_put(&binary->source_lines, offset, source);
	}
	pthread_mutex_unlock(&binary->lock);
	return source == &no_line ? NULL : source;
}
