// SPDX-License-Identifier: GPL-2.0
#include "stream/time-ranges.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>

#include "format/features.h"
#include "format/origin.h"

static int find_span(const struct recording *rec, struct time_range *span, struct error *err)
{
	struct cursor c = feature_cursor(rec, FEATURE_SAMPLE_TIME);
	struct sample_times found;

	span->start = cursor_u64(&c);
	span->end = cursor_u64(&c);
	if (span->start || span->end)
		return 0;
	if (rec->is_live)
		return fail(
			err,
			"this --time needs the first and last sample's times, which a pipe does not give; save it to a file, or give absolute seconds");
	found = recording_find_sample_times(rec);
	*span = (struct time_range){ found.first, found.last };
	errno = shortage_take();
	if (errno)
		return fail_errno(err, "cannot read %s for its times", rec->path);
	return span->end ? 0 : fail(err, "--time cannot be used: no sample has a time");
}

/* An empty number is 0. */
static bool take_seconds(const char **at, u64 *time)
{
	*time = 0;
	for (; isdigit(**at); ++*at) {
		if (__builtin_mul_overflow(*time, 10, time) ||
		    __builtin_add_overflow(*time, (**at - '0') * NSEC_PER_SEC, time))
			return false;
	}
	if (**at != '.')
		return true;
	++*at;
	for (u64 unit = NSEC_PER_SEC / 10; unit && isdigit(**at); unit /= 10)
		*time += (*(*at)++ - '0') * unit;
	return true;
}

static bool take_char(const char **at, char c)
{
	if (**at != c)
		return false;
	++*at;
	return true;
}

static const char *skip_blanks(const char *at)
{
	return at + strspn(at, " \t\r\n");
}

static bool parse_seconds(struct time_ranges *ranges, const char *at, u64 origin)
{
	while (*(at = skip_blanks(at))) {
		struct time_range range = {};

		if (!take_seconds(&at, &range.start))
			return false;
		if (take_char(&at, ',')) {
			at = skip_blanks(at);
			if (!take_seconds(&at, &range.end))
				return false;
		}
		if ((*at && !isspace(*at)) || (range.end && range.end < range.start))
			return false;
		range.start += origin;
		range.end += range.end ? origin : 0;
		if (ranges->n && ranges->v[ranges->n - 1].end >= range.start)
			return false;
		vec_push(ranges, range);
	}
	return ranges->n;
}

static bool take_share(const char **at, double *share)
{
	char *end;

	*share = strtod(*at, &end) / 100;
	if (end == *at)
		return false;
	*at = end;
	return take_char(at, '%');
}

/* "20%-30%", "10%/3", or "10%" for the first slice. */
static bool take_shares(const char **at, double *from, double *to)
{
	double slice = 1;
	char *end;

	if (!take_share(at, from))
		return false;
	if (take_char(at, '-'))
		return take_share(at, to);
	if (take_char(at, '/')) {
		slice = (double)strtol(*at, &end, 10);
		*at = end;
	}
	*to = *from * slice;
	*from *= slice - 1;
	return *to > 0;
}

static u64 time_at_share(const struct time_range *span, double share)
{
	double time = (double)span->start + round(share * (double)(span->end - span->start));

	return time < (double)UINT64_MAX ? (u64)time : UINT64_MAX;
}

static bool parse_shares(struct time_ranges *ranges, const char *at, const struct time_range *span)
{
	do {
		struct time_range range;
		double from, to;

		if (!take_shares(&at, &from, &to) || !(from >= 0 && from <= to && to <= 1))
			return false;
		range = (struct time_range){ time_at_share(span, from), time_at_share(span, to) };
		/* Neighbouring slices must not share a sample. */
		if (range.end > range.start && range.end != span->end)
			range.end--;
		vec_push(ranges, range);
	} while (take_char(&at, ',') && *skip_blanks(at));
	return !*skip_blanks(at);
}

int time_ranges_parse(struct time_ranges *ranges, const char *spec, bool relative,
		      const struct recording *rec, struct error *err)
{
	bool shares = strchr(spec, '%');
	struct time_range span = {};

	if ((shares || relative) && find_span(rec, &span, err))
		return -1;
	if (shares ? parse_shares(ranges, spec, &span) : parse_seconds(ranges, spec, span.start))
		return 0;
	return fail(
		err,
		"bad --time '%s'; give START,STOP in seconds (several in order, with spaces between), or shares such as 10%%-40%% or 10%%/2",
		spec);
}
