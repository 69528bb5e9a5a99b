/* SPDX-License-Identifier: GPL-2.0 */
/* The header features of a recording. */
#ifndef PERFX_CAPTURE_DESCRIBE_H
#define PERFX_CAPTURE_DESCRIBE_H

#include "capture/synth.h"
#include "capture/summary.h"
#include "format/write.h"

/* These two give what is known at the start. */
void describe_host(struct write_features *features);
void describe_request(struct write_features *features, const struct capture_request *request,
		      const struct write_plan *plan);

/* These replace what an earlier call gave. */
void describe_events(struct write_features *features, const struct capture_request *request,
		     const struct write_plan *plan);
void describe_sample_times(struct write_features *features, const struct summary *summary);
/* Also keeps the binaries in perf's build-id cache, and maps and jitdumps in the file notes. */
void describe_build_ids(struct write_features *features, const struct capture_request *request,
			struct summary *summary, const struct running_kernel *kernel);

#endif
