// SPDX-License-Identifier: GPL-2.0
/* The one place where a location gets its names. */
#include "symbols/binary.h"
#include "symbols/demangle.h"

/* perf cuts the names of PLT stubs here. */
#define PLT_NAME_MAX 1023

/* Threads that race to do this all arrive at the same text. */
static const char *demangle_symbol(struct binary *binary, struct symbol *symbol)
{
	bool as_stored = symbol->is_plt && binary->symbols->options.no_demangle;
	char *plain = as_stored ? NULL : demangle(symbol->raw_name), *stub = NULL;
	const char *name, *known = NULL;

	if (symbol->is_plt) {
		stub = xasprintf("%s@plt", plain ?: symbol->raw_name);
		stub[strnlen(stub, PLT_NAME_MAX)] = '\0';
	}
	name = stub ?: plain;
	name = name ? memo_copy(&binary->demangled, name, strlen(name)) : symbol->raw_name;
	if (!__atomic_compare_exchange_n(&symbol->shown_name, &known, name, false, __ATOMIC_ACQ_REL,
					 __ATOMIC_ACQUIRE))
		name = known;
	free(plain);
	free(stub);
	return name;
}

/* A forked process runs its parent's code until it generates its own. */
static struct symbol *other_generated_symbol(const struct binary *binary, u64 address,
					     struct span *span)
{
	struct symbol *symbol = symbol_table_find(&binary->later_table, address, span);

	while (!symbol && binary->dso->forked_from) {
		binary = binary_loaded(binary->symbols, binary->dso->forked_from);
		symbol = symbol_table_find(&binary->table, address, span) ?:
				 symbol_table_find(&binary->later_table, address, span);
	}
	return symbol;
}

static struct symbol *symbol_at(const struct binary *binary, const struct location *at,
				struct span *span)
{
	struct symbol *symbol = symbol_table_find(&binary->table, at->offset, span);

	/* The kernel's table is kallsyms, with the symbols of modules in it. */
	if (unlikely(symbol && symbol->module) && binary->kernel && !at->dso->is_kcore)
		return NULL;
	if (unlikely(!symbol) && at->dso->kind == DSO_JIT)
		return other_generated_symbol(binary, at->offset, span);
	return symbol;
}

/* The outermost function is the symbol's, by whatever name the debug data knows it. */
static void name_function(struct frame *frame)
{
	const char *outermost = __atomic_load_n(&frame->symbol->shown_name, __ATOMIC_RELAXED);

	frame->has_outer = frame->source->caller;
	frame->inlined = frame->has_outer && strcmp(frame->source->function, outermost) != 0;
	frame->name = frame->inlined ? frame->source->function : outermost;
}

bool frame_step_out(struct frame *frame)
{
	if (!frame->has_outer)
		return false;
	frame->source = frame->source->caller;
	name_function(frame);
	return true;
}

struct frame describe(struct symbols *symbols, const struct location *at, unsigned int wanted)
{
	struct frame frame = { .at = *at };
	struct binary *binary;
	struct symbol *symbol;

	if (!at->dso)
		return frame;
	binary = binary_loaded(symbols, at->dso);
	symbol = symbol_at(binary, at, &WHOLE_SPAN);
	frame.symbol = symbol;
	if (symbol)
		frame.name = __atomic_load_n(&symbol->shown_name, __ATOMIC_ACQUIRE) ?:
				     demangle_symbol(binary, symbol);
	if (unlikely(symbol && symbol->is_contested))
		binary->gave_contested_name = true;
	if (!symbol)
		wanted &= ~DESCRIBE_INLINES;
	if (wanted)
		frame.source = source_at(binary, at->offset, symbol, wanted & DESCRIBE_INLINES);
	if ((wanted & DESCRIBE_INLINES) && symbol && frame.source)
		name_function(&frame);
	return frame;
}

bool symbol_span(struct symbols *symbols, const struct location *at, struct span *span)
{
	return at->dso && symbol_at(binary_loaded(symbols, at->dso), at, span);
}
