/* SPDX-License-Identifier: GPL-2.0 */
/* Where and when a recording was made, for comparing it with the files that are here now. */
#ifndef PERFX_FORMAT_ORIGIN_H
#define PERFX_FORMAT_ORIGIN_H

#include "format/recording.h"

/* File systems stamp files by a clock that lags by a tick. */
#define FILE_TIME_SLACK (20 * NSEC_PER_MSEC)
/* The command line of what the module records with no recorder. */
#define MODULE_COMMAND "perfx.ko"
/* How perfx-record's version starts. */
#define RECORDER_PREFIX "perfx-"

/* Whether it was made on a machine of this one's name. */
bool recording_is_local(const struct recording *rec);
/* Whether a recorder made it. What is converted from other data has made-up inodes and releases. */
bool recording_is_first_hand(const struct recording *rec);
bool recording_is_by_recorder(const struct recording *rec);
bool recording_is_by_module(const struct recording *rec);
/* Whether it is local and the recorder's own file, so that its times are those of the recording. */
bool recording_is_original(const struct recording *rec);

struct sample_times {
	u64 first, last; /* 0 if they are not known */
};

/* As the header has them. */
struct sample_times recording_sample_times(const struct recording *rec);
/* By reading a recording that is not live once more. It notes a shortage; see error.h. */
struct sample_times recording_find_sample_times(const struct recording *original);
/* When a record's @time had passed at the latest, in ns since the epoch; 0 if nothing tells. */
u64 recording_time_passed(const struct recording *rec, struct sample_times samples, u64 time);

#endif
