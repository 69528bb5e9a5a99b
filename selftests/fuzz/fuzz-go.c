// SPDX-License-Identifier: GPL-2.0
/* The input is read as a Go function table, in both byte orders. */
#include "drive.h"
#include "symbols/go/pclntab.h"

static void look_up(const struct go_table *table, u64 address, size_t size)
{
	struct go_function function;
	const char *file;
	u32 number;

	if (!go_function_at(table, address, &function))
		return;
	file = go_line_at(table, &function, address, &number);
	go_frame_size_at(table, &function, address, &number);
	if (address < function.start || address >= function.end || strlen(function.name) >= size ||
	    (file && strlen(file) >= size))
		abort();
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	for (int swapped = 0; swapped < 2; swapped++) {
		struct go_function function;
		struct go_table table;

		if (!go_table_parse(&table, cursor_over(data, size, swapped)))
			continue;
		for (u64 i = 0; i < table.count; i++) {
			if (!go_function_number(&table, i, &function))
				continue;
			look_up(&table, function.start, size);
			look_up(&table, function.end - 1, size);
		}
	}
	return 0;
}
