// SPDX-License-Identifier: GPL-2.0
/* The input is read as kallsyms and as a JIT map. Every symbol must then be found again. */
#include "drive.h"
#include "symbols/demangle.h"
#include "symbols/jit/perf-map.h"
#include "symbols/kernel/kallsyms.h"

static void look_up_all(const struct symbol_table *table)
{
	vec_for_each(symbol, &table->symbols) {
		const struct symbol *found = symbol_table_find(table, symbol->start, &WHOLE_SPAN);

		if (symbol->start < symbol->end && (!found || found->start != symbol->start))
			abort();
		symbol_table_find(table, symbol->end, &WHOLE_SPAN);
		free(demangle(symbol->raw_name));
	}
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct symbol_table map = {};
	struct kallsyms kallsyms = {};
	struct text text = {};

	text_put(&text, data, size);
	kallsyms_parse(&kallsyms, &text, "_text");
	symbol_table_index(&kallsyms.table);
	look_up_all(&kallsyms.table);
	kallsyms_free(&kallsyms);

	text.n = 0;
	text_put(&text, data, size);
	perf_map_parse(&map, &text);
	look_up_all(&map);
	symbol_table_free(&map);
	text_free(&text);
	return 0;
}
