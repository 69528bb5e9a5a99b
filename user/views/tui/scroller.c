// SPDX-License-Identifier: GPL-2.0
#include "views/tui/scroller.h"

#include "views/tui/curses.h"

static size_t less(size_t value, size_t by)
{
	return value - min(value, by);
}

void scroller_fit(struct scroller *scroller, size_t count, int height)
{
	scroller->count = count;
	scroller->height = max(height, 1);
	scroller->cursor = min(scroller->cursor, less(count, 1));
	scroller->top = min(scroller->top, less(count, scroller->height));
	scroller->top = min(scroller->top, scroller->cursor);
	scroller->top = max(scroller->top, less(scroller->cursor + 1, scroller->height));
}

bool scroller_take_key(struct scroller *scroller, int key)
{
	switch (key) {
	case K_UP:
		scroller->cursor = less(scroller->cursor, 1);
		break;
	case K_DOWN:
		scroller->cursor++;
		break;
	case K_PAGE_UP:
		scroller->cursor = less(scroller->cursor, scroller->height);
		scroller->top = less(scroller->top, scroller->height);
		break;
	case K_PAGE_DOWN:
	case ' ':
		scroller->cursor += scroller->height;
		scroller->top += scroller->height;
		break;
	case K_HOME:
		scroller->cursor = 0;
		break;
	case K_END:
		scroller->cursor = scroller->count;
		break;
	default:
		return false;
	}
	scroller_fit(scroller, scroller->count, (int)scroller->height);
	return true;
}

void scroller_jump(struct scroller *scroller, size_t row)
{
	scroller->cursor = row;
	if (row - scroller->top >= scroller->height)
		scroller->top = less(row, scroller->height / 2);
}
