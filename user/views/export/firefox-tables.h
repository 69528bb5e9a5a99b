/* SPDX-License-Identifier: GPL-2.0 */
/* The tables in which each thread of that format has its strings, functions, frames and stacks. */
#ifndef PERFX_VIEWS_EXPORT_FIREFOX_TABLES_H
#define PERFX_VIEWS_EXPORT_FIREFOX_TABLES_H

#include "aggregate/tracks.h"

#define NO_INDEX UINT32_MAX /* null */

enum category {
	CATEGORY_OTHER, /* the format takes the grey one for its default */
	CATEGORY_USER,
	CATEGORY_KERNEL,
	CATEGORY_GENERATED,
	CATEGORY_BLOCKED,
	CATEGORY_RUNNABLE,
	CATEGORY_EVENT,
	CATEGORIES,
};

/* Each row is its own key in an interner, so all its members are u32. */
struct resource_row {
	u32 library, name;
};

struct function_row {
	u32 name, resource, file;
};

struct symbol_row {
	u32 library, address, name, size;
};

struct frame_row {
	u32 address, depth, category, function, symbol, line;
};

struct stack_row {
	u32 frame, prefix, category;
};

/* Set the first two, and zero the rest. */
struct firefox_tables {
	struct tracks *tracks;
	bool inlines;
	struct interner libraries; /* pointers to dsos; these alone are for all threads */
	struct interner strings, resources, functions, symbols, frames, stacks;

	/* What has been worked out, if its ->thread is the current one. */
	u32 thread;
	VEC(struct known_path {
		u32 thread;
		u32 stack;
	})
	paths;
	VEC(struct known_frames {
		u32 thread;
		u32 first;
		u32 count;
	})
	calls;
	VEC(u32) call_frames; /* innermost first */
	struct text scratch;
};

/* Empties all but the libraries. Call it before the first thread too. */
void firefox_next_thread(struct firefox_tables *tables);
void firefox_tables_free(struct firefox_tables *tables);
u32 firefox_string(struct firefox_tables *tables, const char *string);
/* NO_INDEX if it has none. @with_state ends that of a wait in a frame for its state. */
u32 firefox_stack(struct firefox_tables *tables, const struct moment *moment, bool with_state);
enum category category_of_state(const char *state);

#endif
