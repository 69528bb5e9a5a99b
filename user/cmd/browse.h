/* SPDX-License-Identifier: GPL-2.0 */
/* Whether a command opens the browser, and the terminal around it. */
#ifndef PERFX_CMD_BROWSE_H
#define PERFX_CMD_BROWSE_H

#include "cmd/input.h"
#include "views/tui/browser.h"

/* The rows that are there by then show, while the rest of a file is read. */
#define FIRST_ROWS_AFTER (60 * NSEC_PER_MSEC)

struct interface {
	bool tui, tui_given, stdio, stdio_given;
};

#define INTERFACE_OPTIONS(interface)                                              \
	OPT_BOOL(0, "stdio", &(interface)->stdio, "print text",                   \
		 .given = &(interface)->stdio_given),                             \
		OPT_BOOL(0, "tui", &(interface)->tui,                             \
			 "open the browser (the default of perfx on a terminal)", \
			 .given = &(interface)->tui_given)

/* For wants_browser(): the browser draws only trees. */
static inline const char *graph_text_option(enum graph_mode mode)
{
	return mode == GRAPH_FLAT ? "-g flat" : mode == GRAPH_FOLDED ? "-g folded" : NULL;
}

/* Makes it the default on a terminal, as it is in perf. */
void prefer_browser(void);
/*
 * @text_option, if not NULL, is one that was given and only prints text. @command names the setting
 * in the section "tui". Exits if the browser is asked for and cannot be had.
 */
bool wants_browser(const struct interface *interface, const char *command, const char *text_option);
/* @input is open. Afterwards it says so, if there were no samples to show. */
void run_browser(struct input *input, const struct browser_options *options, struct error *err);

#endif
