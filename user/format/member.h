/* SPDX-License-Identifier: GPL-2.0 */
/* One sequence of records: a pipe, a file's data section, or a member of a directory. */
#ifndef PERFX_FORMAT_MEMBER_H
#define PERFX_FORMAT_MEMBER_H

#include "base/error.h"
#include "base/text.h"
#include "format/abi.h"
#include "format/buffer.h"

/* As a member's ->end: wherever the input ends. */
#define MEMBER_OPEN_END INT64_MAX

struct pool;
struct recording;

struct member {
	struct recording *rec;
	struct buffer buffer;
	char *path;
	int fd;
	bool seekable, is_copy;
	u64 size; /* when it was opened; 0 if it is not seekable */
	u64 position, end; /* the part of the file still to be read */
	struct read_ahead *ahead;
	struct unwrapper *unwrapper; /* fills ->buffer from ->packed */
	struct buffer packed;
	struct unpacker *unpacker; /* from the first COMPRESSED record on */
	bool zeros_follow; /* what lies beyond ->end has been wiped */
	bool finished;
};

/* The N of "data.N" or of a compressed copy such as "data.N.gz"; otherwise -1. */
long member_number(const char *name);
/* Whether it is "data", or a compressed copy of that. */
bool member_is_header(const char *name);
/* Takes over @fd, and appends to @rec->members. */
struct member *member_add(struct recording *rec, const char *path, int fd);
/* If the member is a gzip, xz or zstd copy, makes its buffer yield the original. */
void member_unwrap(struct member *member);
/* Where the member cannot be read at will, goes on with a temporary copy that can. */
int member_make_seekable(struct member *member, struct error *err);
/* Goes on with the temporary file @fd, of @size bytes, which it takes over. */
void member_replace(struct member *member, int fd, u64 size);
/* Has @pool do the reading from here on, where that is possible and pays. */
void member_read_ahead(struct member *member, struct pool *pool);
/* Restarts the buffer of a seekable member. */
void member_seek(struct member *member, u64 offset, u64 end);
/* Replaces the contents of @into. Returns false if the section is not wholly in the file. */
bool member_read_section(const struct member *member, struct file_section section,
			 struct text *into);
/* Once the buffer has run dry: notes a fault and returns true if that was not the input's end. */
bool member_check_source(struct member *member);
void member_close(struct member *member);

#endif
