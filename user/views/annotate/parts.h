/* SPDX-License-Identifier: GPL-2.0 */
/* What the files of this folder share. */
#ifndef PERFX_VIEWS_ANNOTATE_PARTS_H
#define PERFX_VIEWS_ANNOTATE_PARTS_H

#include "views/annotate/annotate.h"
#include "views/report/title.h"

struct annotate_printer {
	struct sink *out;
	struct text *text; /* its text */
	struct annotator *annotator;
	const struct annotate_options *options;
	struct title title; /* of the events that are being shown */
};

/* text.c */
void print_instructions(const struct annotate_printer *p, const struct annotation *annotation);
void print_lines(const struct annotate_printer *p, const struct annotation *annotation);

/* json.c: one object. @instructions may be NULL, and then @problem says why, or is NULL too. */
void json_annotation(const struct annotate_printer *p, const struct annotation *instructions,
		     const char *problem, const struct annotation *lines);

#endif
