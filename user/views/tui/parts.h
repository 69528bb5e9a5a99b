/* SPDX-License-Identifier: GPL-2.0 */
/* What the browser's pages share. */
#ifndef PERFX_VIEWS_TUI_PARTS_H
#define PERFX_VIEWS_TUI_PARTS_H

#include "views/report/cell.h"
#include "views/tui/browser.h"
#include "views/tui/dialog.h"
#include "views/tui/outline.h"

#define SHIFT_STEP 16 /* columns that a page moves sideways */

struct browser;

/* A page makes what it shows when it is drawn. It is drawn before each key. */
struct page {
	void (*draw)(struct browser *browser); /* all but the last line */
	bool (*take_key)(struct browser *browser, int key); /* false if it has no such key */
	void (*forget)(struct browser *browser); /* whatever it has made from the tally */
	const char *hint;
	const char *const *help; /* ends with NULL */
};

extern const struct page table_page, flame_page, code_page;

struct table_state {
	struct sheet sheet;
	struct hist *hist; /* NULL if no event has samples */
	struct widths widths;
	struct outline outline;
	bool is_listed;
	struct scroller scroller;
	u64 chosen; /* the id of the line that the cursor stays on, or 0 */
	int shift;
	bool hides_titles;
	char *sort; /* that the user has typed */
};

struct flame_state {
	struct sheet sheet;
	struct calltree tree;
	VEC(struct box {
		const struct graph_frame *frame; /* NULL for the root, and for a command */
		const char *name; /* of those */
		u64 id;
		u64 start;
		u64 period;
		u32 depth;
		size_t parent;
	})
	boxes; /* each before those below it */
	int columns; /* that they were made for; 0 if they are not made */
	u64 chosen;
	VEC(struct flame_zoom {
		u64 id;
		u64 period;
	})
	zooms;
	size_t top;
	bool is_inverted;
	char *text; /* that is looked for */
};

struct code_state {
	VEC(struct visit {
		struct frame frame;
		u64 place; /* in the function, of the cursor; NO_PLACE for the hottest */
	})
	visits; /* the one that is shown last */
	const struct page *from; /* NULL if the browser started here */
	struct event_columns columns;
	struct hot_code hot;
	bool has_hot;
	struct annotation annotation; /* if it has a ->function */
	struct scroller scroller;
	bool is_placed; /* the cursor is where the user has put it */
	int shift;
	char *text; /* that is looked for */
};

#define NO_PLACE UINT64_MAX

struct browser {
	struct browser_options options;
	struct screen *screen;
	struct stream *stream;
	struct extractor extractor;
	struct feed feed;
	struct focus focus;
	u32 event; /* the index of the one that is shown, or of its group's leader */
	bool shows_whole_names;
	bool is_over;

	const struct page *page;
	struct table_state table;
	struct flame_state flame;
	struct code_state code;

	struct canvas canvas;
	struct dialog dialog;
	void (*answer)(struct browser *browser, const char *text); /* to the prompt */
	struct text message; /* on the last line, until the next key */
	struct sink scratch;
};

/* browser.c */
__printf(2, 3) void browser_say(struct browser *browser, const char *format, ...);
/* For what is too long for that. Takes over @text. */
void browser_tell(struct browser *browser, const char *title, char *text);
/* @hint may be NULL. */
void browser_ask(struct browser *browser, const char *title, const char *hint,
		 void (*answer)(struct browser *browser, const char *text));
/* Replaces a text that was typed; an empty one becomes NULL. */
void keep_answer(char **to, const char *text);
/* For a change of the tally or of the focus. */
void browser_forget(struct browser *browser);
/* Builds @sheet if need be, and gives the histogram of the event that is shown, or NULL. */
struct hist *browser_hist(struct browser *browser, struct sheet *sheet);
/* Goes on to the next event that has samples, or with a @step of -1 back. */
void browser_switch_event(struct browser *browser, struct sheet *sheet, int step);
/* Fills the first line. */
void browser_draw_title(struct browser *browser, const struct sheet *sheet,
			const struct hist *hist);
/* As strip_put_folded(), unless the user wants whole names. */
void browser_put_name(const struct browser *browser, struct strip *strip, enum ink ink,
		      const char *name, int width);

/* table-draw.c */
void table_draw(struct browser *browser);
/* Builds and lists whatever is not. */
void table_prepare(struct browser *browser);
/* The function of a line, if it has one; or NULL. */
const struct frame *table_line_frame(const struct browser *browser,
				     const struct outline_line *line);
/* Its column of that key, or of one above it in a hierarchy; or NULL. */
const struct column *table_line_key(const struct browser *browser, const struct outline_line *line,
				    const char *name);

/* flame-page.c */
void flame_open(struct browser *browser);
void flame_free(struct flame_state *flame);

/* code-page.c: each says why, if it cannot. @hist gives the events. */
void code_open(struct browser *browser, const struct hist *hist, const struct frame *frame);
int code_open_first(struct browser *browser, struct error *err);
/* To the function before, or the page before. */
void code_go_back(struct browser *browser);
void code_free(struct code_state *code);

/* code-draw.c */
void code_draw(struct browser *browser);
/* Annotates the last visit's function, unless that is done. */
int code_prepare(struct browser *browser, struct error *err);
/* Gathers ->hot, unless that is done. */
void code_gather(struct browser *browser);
/* What a row shows after its amounts and its label. */
void code_row_text(const struct browser *browser, const struct annotated_row *row,
		   struct text *out);
/* How hot a row is, for going from one to the next. */
double code_row_heat(const struct browser *browser, const struct annotated_row *row);

#endif
