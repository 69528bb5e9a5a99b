// SPDX-License-Identifier: GPL-2.0
#include "format/origin.h"

#include <errno.h>
#include <sys/utsname.h>

#include "format/features.h"

/* The recording's clock and the wall clock drift apart by less than one part in this many. */
#define DRIFT 1000

struct sample_times recording_sample_times(const struct recording *rec)
{
	struct cursor c = feature_cursor(rec, FEATURE_SAMPLE_TIME);
	u64 first = cursor_u64(&c), last = cursor_u64(&c);

	return (struct sample_times){ first, max(first, last) };
}

struct sample_times recording_find_sample_times(const struct recording *original)
{
	struct recording *rec = xmalloc(sizeof(*rec));
	struct sample_times times = {};
	struct stored_record stored;
	struct error ignored;
	bool is_open = !recording_reopen(rec, original, &ignored);

	errno = is_open ? 0 : ignored.errnum;
	shortage_note();
	while (is_open && recording_next(rec, &stored)) {
		const struct event *event = stored.header->type == PERF_RECORD_SAMPLE ?
						    events_by_record(&rec->events, stored.header) :
						    NULL;
		u64 time = event ? event_record_time(event, stored.header) : 0;

		if (!time || time == UINT64_MAX)
			continue;
		times.first = min(times.first ?: time, time);
		times.last = max(times.last, time);
	}
	recording_close(rec);
	free(rec);
	return times;
}

bool recording_is_local(const struct recording *rec)
{
	struct cursor c = feature_cursor(rec, FEATURE_HOSTNAME);
	struct utsname host;

	return !uname(&host) && *host.nodename && !strcmp(host.nodename, feature_string(&c));
}

bool recording_is_first_hand(const struct recording *rec)
{
	return feature_present(rec, FEATURE_CMDLINE) || recording_is_local(rec);
}

bool recording_is_by_recorder(const struct recording *rec)
{
	struct cursor c = feature_cursor(rec, FEATURE_VERSION);

	return starts_with(feature_string(&c), RECORDER_PREFIX);
}

bool recording_is_by_module(const struct recording *rec)
{
	struct cursor c = feature_cursor(rec, FEATURE_CMDLINE);

	return cursor_u32(&c) == 1 && !strcmp(feature_string(&c), MODULE_COMMAND);
}

/* A copy is written in less time than its samples span. */
bool recording_is_original(const struct recording *rec)
{
	struct sample_times samples = recording_sample_times(rec);
	const struct file_times *file = &rec->times;

	return !rec->is_pipe && samples.last && file->born && file->modified > file->born &&
	       file->modified - file->born + FILE_TIME_SLACK >= samples.last - samples.first &&
	       recording_is_local(rec);
}

/* The file was last written after its last sample. What has no time came before the first. */
u64 recording_time_passed(const struct recording *rec, struct sample_times samples, u64 time)
{
	u64 before_end = samples.last - min(time ?: samples.first, samples.last);

	if (rec->is_live || before_end >= rec->times.modified)
		return 0;
	return rec->times.modified - (before_end - before_end / DRIFT) + FILE_TIME_SLACK;
}
