/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What perfx-record knows of mapped files, and perf's format has no place for. It is a header
 * feature of our own, which perf passes over; format.rst has the layout.
 */
#ifndef PERFX_FORMAT_FILE_NOTES_H
#define PERFX_FORMAT_FILE_NOTES_H

#include "format/recording.h"

enum file_note_kind {
	/* ->id, which may be empty, holds in place of the one listed for its path. */
	NOTE_BUILD_ID = 1,
	/* It has no build id; ->id is that of its contents, under which the cache may have it. */
	NOTE_CHECKSUM,
	NOTE_CONTENTS, /* of a perf map or a jitdump */
};

struct file_note {
	enum file_note_kind kind;
	const char *path;
	struct file_identity identity; /* as in its MMAP2 records; zeros for a perf map */
	struct build_id id;
	const void *contents;
	u64 size;
};

void emit_file_note(struct text *feature, const struct file_note *note);
/* Whether the recording has that feature, as opposed to another recorder's with its number. */
bool file_notes_present(const struct recording *rec);
/* Fails if it is malformed. */
bool file_notes_take(struct recording *rec);
/* NULL if there is none. Any thread may ask. */
const struct file_note *file_note_find(const struct recording *rec, const char *path,
				       const struct file_identity *identity);

#endif
