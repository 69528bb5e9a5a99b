// SPDX-License-Identifier: GPL-2.0
#include "symbols/jit/perf-map.h"

#include "symbols/listing.h"

void perf_map_parse(struct symbol_table *table, struct text *text)
{
	struct listing rest = listing_of(text), line;
	u64 start, size;

	while (listing_take_line(&rest, &line)) {
		if (listing_take_hex(&line, &start) && listing_take_hex(&line, &size) && *line.at)
			symbol_table_add(table, start, size, line.at)->shown_name = line.at;
	}
	symbol_table_index(table);
}
