/* SPDX-License-Identifier: GPL-2.0 */
/* One record, as the reader hands it out. */
#ifndef PERFX_FORMAT_RECORD_H
#define PERFX_FORMAT_RECORD_H

#include "format/abi.h"

struct chunk;

struct record {
	/*
	 * Aligned to 8 and in this machine's byte order. For a type with a struct in abi.h, the fixed
	 * part is all there, and a name that follows it ends in NUL within the record.
	 */
	const struct perf_event_header *header;
	struct chunk *chunk; /* holds it */
	const char *path; /* of the file, or of the member of a directory */
	u64 offset; /* in that file; for a record that was compressed, of the COMPRESSED record */
	bool was_compressed;
};

static inline bool record_type_known(u32 type)
{
	return (type && type < RECORD_KERNEL_END) ||
	       (type >= RECORD_TOOL_START && type < RECORD_TOOL_END);
}

/* "MMAP2", or NULL for an unknown type. */
const char *record_type_name(u32 type);
/* Whether a record keeps the promise made for ->header. */
bool record_is_whole(const struct perf_event_header *header);

#endif
