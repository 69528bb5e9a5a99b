/* SPDX-License-Identifier: GPL-2.0 */
/* One record, as the reader hands it out. */
#ifndef PERFX_FORMAT_RECORD_H
#define PERFX_FORMAT_RECORD_H

#include "format/abi.h"

struct chunk;

struct stored_record {
	/*
	 * Aligned to 8 and in this machine's byte order. For a type with a struct in abi.h, the
	 * fixed part is all there, and so is a name (with its NUL) or an array that follows it.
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

static inline bool record_type_compressed(u32 type)
{
	return type == RECORD_COMPRESSED || type == RECORD_COMPRESSED2;
}

/* In a pipe, these describe the events and the machine, as a file's header does. */
static inline bool record_type_is_header(u32 type)
{
	return type == RECORD_ATTR || type == RECORD_EVENT_TYPE || type == RECORD_TRACING_DATA ||
	       type == RECORD_FEATURE || type == RECORD_EVENT_UPDATE;
}

/* @at need not be aligned. */
static inline struct perf_event_header record_header_at(const void *at, bool swapped)
{
	struct perf_event_header header;

	memcpy(&header, at, sizeof(header));
	if (unlikely(swapped))
		header = (struct perf_event_header){ __builtin_bswap32(header.type),
						     __builtin_bswap16(header.misc),
						     __builtin_bswap16(header.size) };
	return header;
}

/* "MMAP2", or NULL for an unknown type. */
const char *record_type_name(u32 type);
/* What every record of a known type has, with the header. */
size_t record_fixed_size(u32 type);
/* The same with the name or array that follows, unpadded; more than its size if that is cut off. */
u64 record_body_size(const struct perf_event_header *header);
/* Whether a record keeps the promise made for ->header. */
bool record_is_whole(const struct perf_event_header *header);

/* Whether an EVENT_UPDATE record has all of a struct perfx_code_record. */
bool code_record_is_whole(const struct perf_event_header *header);

#endif
