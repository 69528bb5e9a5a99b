/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFX_VIEWS_TUI_NAMES_H
#define PERFX_VIEWS_TUI_NAMES_H

#include "views/tui/canvas.h"

/*
 * Appends @name. Until that fits in @width columns, it leaves out the arguments of its templates,
 * the innermost first. It may still be wider.
 */
void strip_put_folded(struct strip *strip, enum ink ink, const char *name, int width);
/* The same; and if it is still wider, from the function's own name on, without its scopes. */
void strip_put_shortest(struct strip *strip, enum ink ink, const char *name, int width);

#endif
