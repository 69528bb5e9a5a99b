/* SPDX-License-Identifier: GPL-2.0 */
/* The source that a binary was built from, where nothing says that it has changed since. */
#ifndef PERFX_ANNOTATE_SOURCES_H
#define PERFX_ANNOTATE_SOURCES_H

#include "annotate/source-files.h"

struct source_options {
	const char *prefix; /* goes before each path; or NULL */
	int strip; /* how many of a path's folders go first */
};

/* Set the first three, and zero the rest. */
struct sources {
	struct symbols *symbols;
	const char *symfs;
	struct source_options options;

	struct source_files files;
	struct interner asked; /* a binary, and a path as its debug data has it */
	VEC(struct source_verdict {
		const struct source_file *file; /* NULL if it is not to be shown */
		const char *problem; /* with its remedy; or NULL */
	})
	verdicts;
	struct table build_times; /* by binary */
	struct interner kinds; /* a binary, and a kind of problem */
	VEC(struct source_problem {
		const char *first;
		size_t more; /* files of that binary which have it too */
	})
	problems;
	struct text scratch;
	struct arena arena;
};

/* Of the file of @source, which is a line in @dso. */
struct source_verdict sources_find(struct sources *sources, const struct dso *dso,
				   const struct source_line *source);
/* For a function without lines: the problem, if no function of @dso has any; or NULL. */
const char *sources_lack_lines(struct sources *sources, const struct dso *dso);
/* Appends a line without the blanks around it, if @with_indent only those at its end. */
void text_source_line(struct text *out, const char *line, bool with_indent);
/* Calls @notice for each kind of problem that each binary has had. */
void sources_notices(struct sources *sources, void (*notice)(const char *line));
void sources_free(struct sources *sources);

#endif
