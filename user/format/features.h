/* SPDX-License-Identifier: GPL-2.0 */
/* Header features. All are kept as bytes; those that decoding depends on also take effect. */
#ifndef PERFX_FORMAT_FEATURES_H
#define PERFX_FORMAT_FEATURES_H

#include "format/recording.h"

/* @offset is where it was found. */
void feature_add(struct recording *rec, u64 feature, const void *data, size_t size, u64 offset);
void recording_add_attr(struct recording *rec, u64 offset, const void *attr, size_t size,
			struct cursor ids);
/* For a feature that the records since have made wrong. */
void feature_check_again(struct recording *rec, u32 feature);
/* Takes in the tool records that stand for a file's header. Others are left alone. */
void feature_add_record(struct recording *rec, const struct stored_record *record);

static inline bool feature_present(const struct recording *rec, enum feature feature)
{
	return rec->features[feature].present;
}

/* Whether the recording has it, and it is neither perf 6.12's nor ours. */
bool feature_is_unknown(const struct recording *rec, u32 feature);

/* Over the feature's bytes; failed from the start if the recording lacks it. */
struct cursor feature_cursor(const struct recording *rec, enum feature feature);
/* A length, then that many bytes with a NUL among them. Gives "" and fails the cursor otherwise. */
const char *feature_string(struct cursor *c);
/*
 * Whether it holds one string without padding. hiperf writes that where perf has a list of words.
 */
bool feature_is_one_string(const struct recording *rec, enum feature feature);

/* "HOSTNAME", or the number of a feature that has no name. */
void feature_put_name(struct text *out, u32 feature);
bool feature_fits_layout(const struct recording *rec, u32 feature);
/*
 * Appends the feature as perf would write it on this machine. Returns false if that cannot be done.
 */
bool feature_emit_native(const struct recording *rec, u32 feature, struct text *out);

#endif
