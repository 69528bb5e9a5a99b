// SPDX-License-Identifier: GPL-2.0
/* --total-cycles: a row for each basic block. */
#include "views/report/report.h"

#include "views/report/cell.h"

static const struct {
	const char *title;
	int width;
} columns[] = {
	{ "Sampled Cycles%", 15 }, { "Sampled Cycles", 14 },	    { "Avg Cycles%", 11 },
	{ "Avg Cycles", 10 },	   { "[Program Block Range]", 70 }, { "Shared Object", 20 },
};

struct block_table {
	struct sink *out;
	const struct blocks *blocks;
	const char *gap;
	size_t column;
	struct text cell;
};

static void put_headings(struct text *text, const char *separator)
{
	text_puts(text, "# ");
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++) {
		text_puts(text, i ? separator ?: "  " : "");
		text_pad(text, columns[i].title, columns[i].width);
	}
	text_putc(text, '\n');
	if (separator)
		return;
	text_putc(text, '#');
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++) {
		text_repeat(text, ' ', i ? 2 : 1);
		text_repeat(text, '.', columns[i].width);
	}
	text_puts(text, "\n#\n");
}

static void end_cell(struct block_table *table)
{
	struct text *text = &table->out->text;
	size_t start = text->n;

	text_pad(text, text_string(&table->cell), columns[table->column++].width);
	sink_escape(table->out, text, start);
	table->cell.n = 0;
	table->column %= ARRAY_SIZE(columns);
	text_puts(text, table->column ? table->gap : "\n");
}

static void put_cycles(struct block_table *table, u64 cycles, u64 whole)
{
	text_printf(&table->cell, "%.2f%%", whole ? 100.0 * ((double)cycles / (double)whole) : 0);
	end_cell(table);
	if (cycles >= 1000000)
		text_printf(&table->cell, "%.1fM", (double)cycles / 1e6);
	else if (cycles >= 1000)
		text_printf(&table->cell, "%.1fK", (double)cycles / 1e3);
	else
		text_u64(&table->cell, cycles, 0);
	end_cell(table);
}

static int order_blocks(const void *left, const void *right)
{
	const struct block *a = *(const struct block *const *)left,
			   *b = *(const struct block *const *)right;

	return compare(b->cycles, a->cycles)		   ?:
		       strcmp(b->end.name, a->end.name)	   ?:
		       compare(a->start, b->start)	   ?:
		       compare(block_end(a), block_end(b)) ?:
							     compare(a, b);
}

void print_blocks(struct sink *out, const struct view *view, const struct blocks *blocks,
		  const struct event *event)
{
	struct block_table table = { out, blocks, .gap = view->separator ?: "  " };
	VEC(const struct block *) rows = {};
	u64 means = 0;

	vec_for_each(block, &blocks->list) {
		if (block->runs && block->event == event->index) {
			vec_push(&rows, block);
			means += block->cycles / block->runs;
		}
	}
	vec_sort(&rows, order_blocks);
	put_headings(&out->text, view->separator);
	for (size_t i = 0; i < rows.n && sink_drain(out); i++) {
		const struct block *block = rows.v[i];

		if (100.0 * (double)block->cycles < view->percent_limit * (double)blocks->cycles)
			break;
		text_puts(&out->text, view->separator ? "" : table.gap);
		put_cycles(&table, block->cycles, blocks->cycles);
		put_cycles(&table, block->cycles / block->runs, means);
		text_block_range(&table.cell, blocks, block);
		end_cell(&table);
		text_puts(&table.cell, block->end.at.dso->short_name);
		end_cell(&table);
	}
	text_free(&table.cell);
	vec_free(&rows);
}
