// SPDX-License-Identifier: GPL-2.0
#include "symbols/listing.h"

#include <elf.h>

#define BYTE_ORDER_MARK	     "\xef\xbb\xbf"
#define KALLSYMS_LINE_LENGTH 40 /* typical */
#define TRAMPOLINE	     "__entry_SYSCALL_64_trampoline"

/* What is left of a line, which ends in NUL. */
struct line {
	char *at, *end;
};

/* Each digit's value plus one. */
static const u8 hex_digits[256] = {
	['0'] = 1,  ['1'] = 2,	['2'] = 3,  ['3'] = 4,	['4'] = 5,  ['5'] = 6,
	['6'] = 7,  ['7'] = 8,	['8'] = 9,  ['9'] = 10, ['a'] = 11, ['b'] = 12,
	['c'] = 13, ['d'] = 14, ['e'] = 15, ['f'] = 16, ['A'] = 11, ['B'] = 12,
	['C'] = 13, ['D'] = 14, ['E'] = 15, ['F'] = 16,
};

static bool is_blank(char c)
{
	return c == ' ' || c == '\t';
}

static void skip_blanks(struct line *line)
{
	while (is_blank(*line->at))
		line->at++;
}

static void trim_blanks(struct line *line)
{
	while (line->end > line->at && is_blank(line->end[-1]))
		*--line->end = '\0';
}

static struct line whole_text(struct text *text)
{
	const char *start = text_string(text);

	return (struct line){
		text->v + (starts_with(start, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0),
		text->v + text->n,
	};
}

static bool take_line(struct line *rest, struct line *line)
{
	if (rest->at >= rest->end)
		return false;
	line->at = rest->at;
	line->end = memchr(rest->at, '\n', rest->end - rest->at) ?: rest->end;
	rest->at = line->end + (line->end < rest->end);
	while (line->end > line->at && line->end[-1] == '\r')
		line->end--;
	*line->end = '\0';
	skip_blanks(line);
	return true;
}

/* A number and the blanks after it. */
static bool take_hex(struct line *line, u64 *number)
{
	char *first = line->at, *at;
	u64 value = 0, lost = 0;
	u8 digit;

	if (first[0] == '0' && (first[1] == 'x' || first[1] == 'X'))
		first += 2;
	for (at = first; (digit = hex_digits[(u8)*at]); at++) {
		lost |= value >> 60;
		value = value << 4 | (digit - 1);
	}
	if (at == first || lost || !is_blank(*at))
		return false;
	*number = value;
	line->at = at;
	skip_blanks(line);
	return true;
}

/* Cuts " [module]" off the end of the line, and returns the module's number or 0. */
static u32 take_module(struct kallsyms *kallsyms, struct line *line)
{
	char *name;
	u32 number;

	trim_blanks(line);
	if (line->end[-1] != ']')
		return 0;
	name = memrchr(line->at, '[', line->end - line->at);
	if (!name || name == line->at || !is_blank(name[-1]))
		return 0;
	number = intern(&kallsyms->modules, name, line->end - name) + 1;
	line->end = name;
	trim_blanks(line);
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

static void take_kallsym(struct kallsyms *kallsyms, struct line *line, const char *anchor_name)
{
	struct symbol *symbol;
	u64 address;
	u32 module;
	char type;

	if (!take_hex(line, &address) || !line->at[0] || !is_blank(line->at[1]))
		return;
	type = *line->at++;
	skip_blanks(line);
	module = take_module(kallsyms, line);
	if (!kallsyms->anchor && anchor_name && !module && !strcmp(line->at, anchor_name))
		kallsyms->anchor = address;
	/* ARM's mapping symbols and the copies of the entry code are left out. */
	if (!(is_function(type) || is_variable(type)) || !line->at[0] || line->at[0] == '$' ||
	    ((size_t)(line->end - line->at) == strlen(TRAMPOLINE) && !strcmp(line->at, TRAMPOLINE)))
		return;
	symbol = symbols_add(&kallsyms->table, address, 0, line->at);
	symbol->module = min_t(u32, module, UINT16_MAX);
	if (module)
		symbol->tag_width =
			min_t(size_t, kallsyms->modules.items.v[module - 1].len + 1, UINT8_MAX);
	symbol->is_variable = is_variable(type);
	symbol->binding = type == 'W' ? STB_WEAK : type < 'a' ? STB_GLOBAL : STB_LOCAL;
}

void kallsyms_parse(struct kallsyms *kallsyms, struct text *text, const char *anchor_name)
{
	struct line rest = whole_text(text), line;
	struct symbol_table *table = &kallsyms->table;

	vec_reserve(&table->symbols, text->n / KALLSYMS_LINE_LENGTH);
	while (take_line(&rest, &line))
		take_kallsym(kallsyms, &line, anchor_name);
	symbols_tidy(table);
	kallsyms->hidden = table->symbols.n == 1 && !table->symbols.v[0].start;
	if (kallsyms->hidden)
		table->symbols.n = 0;
}

void kallsyms_free(struct kallsyms *kallsyms)
{
	symbols_free(&kallsyms->table);
	interner_free(&kallsyms->modules);
	*kallsyms = (struct kallsyms){};
}

void jit_map_parse(struct symbol_table *table, struct text *text)
{
	struct line rest = whole_text(text), line;
	u64 start, size;

	while (take_line(&rest, &line)) {
		if (take_hex(&line, &start) && take_hex(&line, &size) && *line.at)
			symbols_add(table, start, size, line.at)->shown_name = line.at;
	}
	symbols_index(table);
}
