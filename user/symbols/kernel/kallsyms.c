// SPDX-License-Identifier: GPL-2.0
#include "symbols/kernel/kallsyms.h"

#include <elf.h>

#include "symbols/listing.h"

#define KALLSYMS_LINE_LENGTH 40 /* typical */
#define TRAMPOLINE	     "__entry_SYSCALL_64_trampoline"

/* Cuts " [module]" off the end of the line, and returns the module's number or 0. */
static u32 take_module(struct kallsyms *kallsyms, struct listing *line)
{
	char *name;
	u32 number;

	listing_trim_blanks(line);
	if (line->end[-1] != ']')
		return 0;
	name = memrchr(line->at, '[', line->end - line->at);
	if (!name || name == line->at || !is_blank(name[-1]))
		return 0;
	number = intern(&kallsyms->modules, name, line->end - name) + 1;
	line->end = name;
	listing_trim_blanks(line);
	return number;
}

static bool is_function(char type)
{
	return type == 't' || type == 'T' || type == 'w' || type == 'W';
}

static bool is_variable(char type)
{
	return type == 'd' || type == 'D' || type == 'b' || type == 'B';
}

static void take_kallsym(struct kallsyms *kallsyms, struct listing *line,
			 const char *reference_name)
{
	struct symbol *symbol;
	u64 address;
	u32 module;
	char type;

	if (!listing_take_hex(line, &address) || !line->at[0] || !is_blank(line->at[1]))
		return;
	type = *line->at++;
	listing_skip_blanks(line);
	module = take_module(kallsyms, line);
	if (!kallsyms->reference && reference_name && !module && !strcmp(line->at, reference_name))
		kallsyms->reference = address;
	/* ARM's mapping symbols and the copies of the entry code are left out. */
	if (!(is_function(type) || is_variable(type)) || !line->at[0] || line->at[0] == '$' ||
	    ((size_t)(line->end - line->at) == strlen(TRAMPOLINE) && !strcmp(line->at, TRAMPOLINE)))
		return;
	symbol = symbol_table_add(&kallsyms->table, address, 0, line->at);
	symbol->module = min_t(u32, module, UINT16_MAX);
	if (module)
		symbol->tag_width =
			min_t(size_t, kallsyms->modules.items.v[module - 1].len + 1, UINT8_MAX);
	symbol->is_variable = is_variable(type);
	symbol->binding = type == 'W' ? STB_WEAK : type < 'a' ? STB_GLOBAL : STB_LOCAL;
}

void kallsyms_parse(struct kallsyms *kallsyms, struct text *text, const char *reference_name)
{
	struct listing rest = listing_of(text), line;
	struct symbol_table *table = &kallsyms->table;

	vec_reserve(&table->symbols, text->n / KALLSYMS_LINE_LENGTH);
	while (listing_take_line(&rest, &line))
		take_kallsym(kallsyms, &line, reference_name);
	symbol_table_tidy(table);
	kallsyms->hidden = table->symbols.n == 1 && !table->symbols.v[0].start;
	if (kallsyms->hidden)
		table->symbols.n = 0;
}

void kallsyms_free(struct kallsyms *kallsyms)
{
	symbol_table_free(&kallsyms->table);
	interner_free(&kallsyms->modules);
	*kallsyms = (struct kallsyms){};
}
