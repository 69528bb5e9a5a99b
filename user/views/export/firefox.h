/* SPDX-License-Identifier: GPL-2.0 */
/* The Firefox Profiler's processed format, in version 48. The profiler upgrades it as it loads. */
#ifndef PERFX_VIEWS_EXPORT_FIREFOX_H
#define PERFX_VIEWS_EXPORT_FIREFOX_H

#include "aggregate/tracks.h"
#include "base/sink.h"

struct firefox_options {
	bool compresses, inlines;
};

void export_firefox(struct sink *sink, struct tracks *tracks,
		    const struct firefox_options *options);

#endif
