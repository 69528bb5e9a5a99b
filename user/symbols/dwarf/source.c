// SPDX-License-Identifier: GPL-2.0
/* The inlined functions and source lines of a binary, worked out once for each offset. */
#include "symbols/binary.h"
#include "symbols/demangle.h"
#include "symbols/dwarf/lines.h"
#include "symbols/elf/symtab.h"
#include "symbols/jit/jitdump.h"

/* Stands in the table for an offset of which nothing is known. */
static const struct source_line no_line;

static const struct image *find_separate_debug(struct binary *binary)
{
	const struct provenance *files = &binary->provenance;
	char *damaged = NULL;

	if (binary->dso->kind == DSO_USER)
		binary->separate_debug =
			search_dwarf(&binary->symbols->places, binary->dso->name, files, &damaged);
	else
		binary->separate_debug = search_remote_debug(&files->id);
	if (binary->separate_debug)
		image_detach(binary->separate_debug);
	if (!damaged && files->damaged && files->debug)
		damaged = xstrdup(files->damaged);
	binary->gap =
		(struct debug_gap){ damaged && !binary->separate_debug ? GAP_DAMAGED : GAP_NONE,
				    damaged };
	return binary->separate_debug;
}

static void open_lines(struct task *task)
{
	struct binary *binary = container_of(task, struct binary, open_lines);
	const struct provenance *files = &binary->provenance;
	const struct image *debug = files->debug ?: files->code;
	const struct places *places = &binary->symbols->places;

	if (debug && !image_has_lines(debug))
		debug = find_separate_debug(binary);
	if (debug && image_has_lines(debug)) {
		char *program = files->root ? xasprintf("%s%s", files->root, binary->dso->name) :
					      places_path(places, binary->dso->name);

		binary->lines = lines_open(places, binary->symbols->pool, debug, program);
		free(program);
	}
	binary_note_shortage(binary);
}

void source_start(struct binary *binary)
{
	pool_start_once(binary->symbols->pool, &binary->open_lines, open_lines);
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
	struct debug_files files = { .own = binary->separate_debug ?: binary->provenance.debug };

	if (lines) {
		files.shared = lines_data(lines)->supplement;
		files.split = lines_split_files(lines)->used.v;
		files.split_count = lines_split_files(lines)->used.n;
	}
	return files;
}

const struct debug_gap *symbols_debug_gap(struct symbols *symbols, const struct location *at)
{
	struct binary *binary = at->dso ? binary_loaded(symbols, at->dso) : NULL;
	const struct debug_gap *gap;

	if (!binary || !lines_of(binary))
		return binary && binary->gap.kind ? &binary->gap : NULL;
	gap = lines_gap_at(binary->lines, source_link_address(binary, at->offset));
	binary_note_shortage(binary);
	return gap;
}

const struct debug_gap *source_gap_met(struct binary *binary)
{
	if (!binary->lines_open)
		return NULL;
	if (binary->lines)
		return lines_gap_met(binary->lines);
	return binary->gap.kind ? &binary->gap : NULL;
}

void text_debug_gap(struct text *out, const struct debug_gap *gap)
{
	if (gap->kind == GAP_SPLIT_MISSING)
		text_printf(
			out,
			"split DWARF is missing: no .dwo or .dwp file of this build has the unit %s",
			gap->path);
	else if (gap->kind == GAP_SHARED_MISSING)
		text_printf(
			out,
			"shared DWARF is missing: dwz moved it to %s, which is absent or another build's",
			gap->path);
	else
		text_printf(
			out,
			"unreadable DWARF: %s is cut, corrupt, beyond a limit, or newer than DWARF 5",
			gap->path);
}

void source_free(struct binary *binary)
{
	lines_free(binary->lines);
	image_close(binary->separate_debug);
	free(binary->gap.path);
	memo_free(&binary->source_lines, NULL);
	memo_free(&binary->inlined_lines, NULL);
	memo_free(&binary->demangled, NULL);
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
	const u64 key = (uintptr_t)linkage_name;
	const char *name;
	char *plain;

	if (!binary->table.demangles || !may_be_mangled(linkage_name))
		return linkage_name;
	name = memo_get(&binary->demangled, key);
	if (name)
		return name;
	plain = demangle(linkage_name);
	name = plain ? memo_offer_copy(&binary->demangled, key, plain, strlen(plain)) :
		       memo_offer(&binary->demangled, key, linkage_name);
	free(plain);
	return name;
}

/* Go's table and jitdumps have lines of their own. */
static bool has_own_lines(const struct binary *binary)
{
	return binary->go.release || binary->dso->dump;
}

static void find_own_line(const struct binary *binary, u64 offset, struct source_lines *found)
{
	u64 address = source_link_address(binary, offset);
	struct source_line source = {};
	struct go_function function;

	if (binary->dso->dump)
		source.file = jitdump_line_at(binary->dso->dump, offset, &source.line);
	else if (go_function_at(&binary->go, address, &function))
		source.file = go_line_at(&binary->go, &function, address, &source.line);
	if (source.file)
		vec_push(found, source);
}

static const struct source_line *find_lines(struct binary *binary, struct memo *memo, u64 offset,
					    const struct symbol *symbol)
{
	const struct image *debug = binary->provenance.debug;
	struct source_lines found = {};
	struct source_line *kept;

	if (binary->lines)
		lines_at(binary->lines, source_link_address(binary, offset),
			 memo == &binary->inlined_lines, &found);
	if (!found.n && has_own_lines(binary))
		find_own_line(binary, offset, &found);
	binary_note_shortage(binary);
	/* Code that was built without -g, in a binary that otherwise has lines. */
	if (!found.n && binary->lines && lines_data(binary->lines)->is_usable && symbol &&
	    !symbol->is_plt && strcmp(symbol->raw_name, ".plt") != 0)
		vec_add(&found)->file = debug ? symtab_source_file(debug, symbol) : NULL;
	if (!found.n)
		return &no_line;
	kept = memo_copy(memo, found.v, found.n * sizeof(*found.v));
	for (size_t i = 0; i + 1 < found.n; i++) {
		kept[i].function = function_name(binary, kept[i].linkage_name);
		kept[i].caller = &kept[i + 1];
	}
	vec_free(&found);
	return kept;
}

const struct source_line *source_at(struct binary *binary, u64 offset, const struct symbol *symbol,
				    bool inlines)
{
	struct memo *memo = inlines ? &binary->inlined_lines : &binary->source_lines;
	const struct source_line *source;

	if (!lines_of(binary) && !has_own_lines(binary))
		return NULL;
	source = memo_get(memo, offset) ?:
			 memo_offer(memo, offset, find_lines(binary, memo, offset, symbol));
	return source == &no_line ? NULL : source;
}
