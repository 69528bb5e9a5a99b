/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The one splitter for the lists that people type or save. Line ends of any kind separate items. A
 * byte order mark, blanks around an item and empty items mean nothing.
 */
#ifndef PERFX_BASE_LIST_H
#define PERFX_BASE_LIST_H

#include "base/error.h"
#include "base/vec.h"

#define LIST_OF_NAMES ","
#define LIST_OF_WORDS ", \t" /* whose items hold no blanks */
#define LINE_ENDS     "\r\n"

/* Zero it. Each of the functions appends. */
struct list {
	struct list_item {
		char *text;
		const char *with_blanks; /* for names, which may really begin or end with one */
	} * v;
	size_t n, cap;
	struct arena arena;
};

/* @text may be NULL. */
void list_split(struct list *list, const char *text, const char *separators);
/* For items that can hold a separator. @measure gives the length of the one that starts at @item. */
void list_split_by(struct list *list, const char *text, size_t (*measure)(const char *item));
/* An item for each line of a file. */
int list_read(struct list *list, const char *path, struct error *err);
void list_free(struct list *list);

#endif
