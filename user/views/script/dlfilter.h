/* SPDX-License-Identifier: GPL-2.0 */
/* A shared object that was written for perf's --dlfilter. One at a time, on one thread. */
#ifndef PERFX_VIEWS_SCRIPT_DLFILTER_H
#define PERFX_VIEWS_SCRIPT_DLFILTER_H

#include "stream/stream.h"

struct dlfilter_options {
	const char *path; /* as dlopen() takes it */
	VEC(char *) words; /* with a NULL after the ->n of them */
	bool kernel_path;
};

struct dlfilter;

/* Loads it and calls its start(). @flush is called before any of its code, which may print. */
struct dlfilter *dlfilter_open(const struct dlfilter_options *options, struct stream *stream,
			       struct hook flush, struct error *err);
/* Whether it wants to see the samples that the other filters reject. */
bool dlfilter_is_early(const struct dlfilter *filter);
/* Always false once the @err that it was opened with is set, as it is if the filter fails. */
bool dlfilter_keeps(struct dlfilter *filter, const struct sample *sample, bool early);
/* Calls its stop(), which may set that too. */
void dlfilter_close(struct dlfilter *filter);

/* Loads a file to ask it. Returns false if it is no filter. Either text may be empty. */
bool dlfilter_describe(const char *path, const char **summary, const char **details);

#endif
