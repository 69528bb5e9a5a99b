// SPDX-License-Identifier: GPL-2.0
/* Inlined frames and source lines in perf's words, worked out once for each address. */
#include "symbols/binary.h"
#include "symbols/demangle.h"
#include "symbols/dwarf/lines.h"
#include "symbols/elf/symtab.h"

const char *const no_srcline = "??:0";

struct position {
	struct source_frame innermost;
	size_t count; /* 0 without debug data */
	struct inline_frame frames[];
};

static void open_lines(struct task *task)
{
	struct binary *binary = container_of(task, struct binary, open_lines);
	const struct provenance *files = &binary->provenance;
	const struct image *local = files->debug ?: files->code;
	const struct places *places = &binary->resolver->places;

	binary->lines = local ? lines_open(places, local) : NULL;
	if (binary->lines || !local)
		return;
	binary->remote_debug = search_remote_debug(&files->id);
	if (binary->remote_debug)
		binary->lines = lines_open(places, binary->remote_debug);
}

void source_start(struct resolver *resolver, struct binary *binary)
{
	if (!binary->lines_started)
		pool_submit(resolver->pool, &binary->open_lines, open_lines);
	binary->lines_started = true;
}

static struct lines *lines_of(struct resolver *resolver, struct binary *binary)
{
	if (!binary->lines_ready) {
		source_start(resolver, binary);
		pool_wait(resolver->pool, &binary->open_lines);
		binary->lines_ready = true;
	}
	return binary->lines;
}

struct debug_files resolver_debug_files(struct resolver *resolver, struct dso *dso)
{
	struct binary *binary = binary_loaded(resolver, dso);
	const struct lines *lines = lines_of(resolver, binary);

	return (struct debug_files){ binary->remote_debug ?: binary->provenance.debug,
				     lines ? lines_supplement(lines) : NULL };
}

void source_free(struct resolver *resolver, struct binary *binary)
{
	pool_cancel(resolver->pool, &binary->open_lines);
	lines_free(binary->lines);
	image_close(binary->remote_debug);
	table_free(&binary->positions);
}

/* From a location's address to the one that the linker and DWARF know. */
static u64 link_address(const struct binary *binary, u64 addr)
{
	const struct image *code = binary->provenance.code ?: binary->provenance.debug;
	const struct section *text;

	if (binary->kind == DSO_KERNEL)
		return addr - binary->shift;
	if (!code || binary->kind == DSO_MODULE || image_address_of(code, addr, &addr))
		return addr;
	text = image_section(code, ".text");
	return text ? addr + text->header.sh_addr - text->header.sh_offset : addr;
}

/* Names in DWARF are many times repeated, and slow to demangle. */
static const char *function_name(struct resolver *resolver, const struct binary *binary,
				 const char *raw_name)
{
	const char *name;
	char *plain;

	if (!binary->table.demangles || !may_be_mangled(raw_name))
		return intern_string(&resolver->strings, raw_name);
	name = table_get(&resolver->demangled, (uintptr_t)raw_name);
	if (name)
		return name;
	plain = demangle(raw_name);
	name = intern_string(&resolver->strings, plain ?: raw_name);
	table_put(&resolver->demangled, (uintptr_t)raw_name, (void *)name);
	free(plain);
	return name;
}

/* As in perf, a function counts as inlined whenever its name is not the symbol's. */
static struct symbol *function_symbol(struct resolver *resolver, const struct binary *binary,
				      struct symbol *real, const char *raw_name)
{
	struct {
		const struct symbol *real;
		const char *name;
	} key = { real, NULL };
	struct symbol **slot;
	u32 index;

	if (!raw_name)
		return real;
	key.name = function_name(resolver, binary, raw_name);
	index = intern(&resolver->inlined, &key, sizeof(key));
	vec_extend(&resolver->by_inlined, index + 1);
	slot = &resolver->by_inlined.v[index];
	if (*slot)
		return *slot;
	if (real && !strcmp(key.name, symbol_name(resolver, real))) {
		*slot = real;
		return real;
	}
	*slot = arena_alloc(&resolver->arena, sizeof(**slot));
	**slot = (struct symbol){
		.start = real ? real->start : 0,
		.end = real ? real->end : 0,
		.raw_name = raw_name,
		.shown_name = key.name,
		.inlined = true,
	};
	return *slot;
}

static const char *keep_text(struct resolver *resolver)
{
	const char *kept = intern_string(&resolver->strings, text_string(&resolver->scratch));

	resolver->scratch.n = 0;
	return kept;
}

static const char *line_text(struct resolver *resolver, const struct source_frame *frame,
			     bool full_path)
{
	struct text *text = &resolver->scratch;
	const char *slash;

	if (!frame->file)
		return intern_string(&resolver->strings, no_srcline);
	slash = strrchr(frame->file, '/');
	if (!full_path) {
		text_puts(text, slash ? slash + 1 : frame->file);
	} else {
		if (frame->file[0] != '/' && frame->folder)
			text_printf(text, "%s/", frame->folder);
		text_puts(text, frame->file);
	}
	text_putc(text, ':');
	text_u64(text, frame->line, 0);
	return keep_text(resolver);
}

static struct position *find_position(struct resolver *resolver, struct binary *binary, u64 addr,
				      struct symbol *symbol)
{
	const struct image *debug = binary->provenance.debug;
	u64 address = link_address(binary, addr);
	struct source_frames frames = {};
	struct position *position;

	lines_at(binary->lines, address, symbol ? address - (addr - symbol->start) : 0,
		 symbol ? symbol->raw_name : NULL, &frames);
	/* Code that was built without -g, in a binary that otherwise has lines. */
	if (!frames.n && symbol && !symbol->is_plt && strcmp(symbol->raw_name, ".plt") != 0)
		vec_add(&frames)->file = debug ? symtab_source_file(debug, symbol) : NULL;
	position = arena_alloc(&resolver->arena,
			       sizeof(*position) + frames.n * sizeof(*position->frames));
	vec_for_each(frame, &frames) {
		position->frames[position->count++] = (struct inline_frame){
			function_symbol(resolver, binary, symbol, frame->function),
			line_text(resolver, frame, resolver->options.full_source_path),
		};
	}
	if (frames.n)
		position->innermost = frames.v[0];
	vec_free(&frames);
	return position;
}

static const struct position *position_at(struct resolver *resolver, struct dso *dso, u64 addr)
{
	struct binary *binary = binary_loaded(resolver, dso);
	struct position *position = table_get(&binary->positions, addr);

	if (position)
		return position;
	if (!lines_of(resolver, binary))
		return NULL;
	position = find_position(resolver, binary, addr, resolver_symbol(resolver, dso, addr));
	table_put(&binary->positions, addr, position);
	return position;
}

size_t resolver_inlines(struct resolver *resolver, struct dso *dso, u64 addr, struct symbol *symbol,
			const struct inline_frame **frames)
{
	const struct position *position = dso && symbol ? position_at(resolver, dso, addr) : NULL;

	*frames = position ? position->frames : NULL;
	return position ? position->count : 0;
}

const char *resolver_srcline(struct resolver *resolver, struct dso *dso, u64 addr,
			     struct symbol *symbol, unsigned int flags)
{
	const struct position *position = dso ? position_at(resolver, dso, addr) : NULL;

	if (position && position->count)
		return flags & SRCLINE_FULL_PATH ? line_text(resolver, &position->innermost, true) :
						   position->frames[0].srcline;
	if (dso && symbol && flags & (SRCLINE_ELSE_SYMBOL | SRCLINE_ELSE_ADDRESS))
		text_printf(&resolver->scratch, "%s+%llu",
			    flags & SRCLINE_ELSE_SYMBOL ? symbol_name(resolver, symbol) : "",
			    addr - symbol->start);
	else if (dso && flags & SRCLINE_ELSE_ADDRESS)
		text_printf(&resolver->scratch, "%s[%llx]", dso->short_name,
			    link_address(dso->binary, addr));
	else
		return no_srcline;
	return keep_text(resolver);
}
