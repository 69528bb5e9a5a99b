/* SPDX-License-Identifier: GPL-2.0 */
/* A perf.data file, pipe or directory, read in the order it was written. */
#ifndef PERFX_FORMAT_RECORDING_H
#define PERFX_FORMAT_RECORDING_H

#include "base/cursor.h"
#include "base/error.h"
#include "base/identity.h"
#include "base/text.h"
#include "format/bounds.h"
#include "format/event.h"
#include "format/fault.h"
#include "format/member.h"
#include "format/record.h"

/* perf reads this much of one member of a directory before it turns to the next. */
#define MEMBER_TURN (2 << 20)

/* Ends the messages that ask for another input. The library leaves it out. */
#define WITH_OPTION " with -i"

struct build_id {
	u8 bytes[BUILD_ID_MAX];
	u8 size; /* 0 if there is none */
};

struct build_id_entry {
	struct build_id id;
	const char *path;
	s32 pid; /* HOST_KERNEL_PID, or a guest's */
	u8 cpumode;
};

struct recording {
	const char *path; /* as given */
	u32 dump_number; /* in a kernel log, as in "console.log@2"; 0 for the last */
	bool is_pipe; /* in pipe format, wherever it is stored */
	bool is_directory;
	bool is_live; /* reading may have to wait for the writer */
	bool swapped;
	u64 file_size; /* of all members; 0 if unknown */
	struct file_times times; /* of the first member */
	struct file_header header; /* in this machine's byte order; zero for a pipe */

	/* In a pipe, these fill up as their records are read. */
	struct events events;
	struct feature_data {
		bool present; /* and not malformed */
		u64 offset;
		struct text bytes;
	} features[FEATURE_BITS];
	VEC(struct build_id_entry) build_ids;
	VEC(const struct file_note *) notes;
	struct interner note_keys;
	const char *arch; /* "x86_64", or NULL */
	u32 cpus_available, cpus_online;
	VEC(s32) sockets; /* by CPU */

	u64 counts[RECORD_TOOL_END]; /* records read, by type; [0] counts them all */
	u64 unknown_records;
	u32 first_unknown_type;
	u64 bytes_read;
	bool has_ended;
	struct faults faults; /* what is intact is still read */
	struct error failure; /* why the records cannot be decoded at all; reading has ended */
	u64 skipped_records; /* damaged ones */

	/* Called before each read that may wait, so that output need not. */
	struct hook before_wait;
	/* Called before a record may change the events or the features, and when chunks run short. */
	struct hook before_change;
	/* If set, called whenever ->bytes_read has grown, and once ->has_ended. */
	void (*after_read)(const struct recording *rec);
	/* If set, compressed records are unpacked there. It must outlast the recording. */
	struct pool *pool;
	/* If set, the trace that follows an AUXTRACE record is appended here. */
	struct text *aux_trace;

	VEC(struct member *) members;
	struct member *current;
	size_t turn; /* its index */
	u64 turn_end;
	struct text joined; /* the pieces of a split record so far */
	struct chunks chunks;
	struct expansion expansion;
	struct chunk *spill, *held;
	size_t spill_used;
	struct arena arena;
};

/* "-" is standard input. @rec must not move, and is closed by the caller even if this fails. */
int recording_open(struct recording *rec, const char *path, struct error *err);
/* The same for a copy of @fd, which messages call @name. A regular file is read from its start. */
int recording_open_fd(struct recording *rec, int fd, const char *name, struct error *err);
/* The same for a second reading of @rec, which must not be live. */
int recording_reopen(struct recording *copy, const struct recording *rec, struct error *err);
void recording_close(struct recording *rec);
/* For the whole process: what to call before the members of a directory, which may be many, open. */
void recording_before_members(void (*prepare)(void));
/*
 * The next record of a known type; false at the end. It lasts until the next call, or for as long
 * as its chunk is held. Attrs, features, build ids and tracing data have already been taken into
 * @rec, and a COMPRESSED record is followed by those inside it.
 */
bool recording_next(struct recording *rec, struct stored_record *record);

/* The same for as long as a pipe starts with records that stand for a file's header. */
bool recording_next_of_header(struct recording *rec, struct stored_record *record);

/* Asks for glances, where the pool reads the file. There must be events. */
void recording_glance_ahead(struct recording *rec);
/* Says that the next call will be a while, so that the pool can prepare for it. */
void recording_look_ahead(struct recording *rec);

/*
 * For taking the samples that follow the sample @last without a call for each. They may be sought
 * from the end of @last up to the result. recording_pass_samples() steps over those that were taken.
 */
const u8 *recording_window(const struct recording *rec, const struct stored_record *last);
void recording_pass_samples(struct recording *rec, const struct stored_record *last, u64 count,
			    size_t size);

/* Whether recording_next() would hand out what lies at @at in a window as a sample, unchanged. */
static inline bool window_has_sample(const u8 *at, const u8 *end)
{
	const struct perf_event_header *header = (const void *)at;

	return (size_t)(end - at) >= sizeof(*header) && header->type == PERF_RECORD_SAMPLE &&
	       header->size && header->size % sizeof(u64) == 0 &&
	       (size_t)(end - at) >= header->size + sizeof(*header) && load_u64(at + header->size);
}

/* Notes why events_by_record() or sample_decode() refused a record. */
void recording_skip_undecodable(struct recording *rec, const struct stored_record *record);
/* Ends the reading, for the limit of this machine in errno. That is no fault of the recording. */
void recording_fail_errno(struct recording *rec, const char *what);

/* Appends, as words, what was skipped because it is unknown; nothing if there was none. */
void recording_describe_unknown(const struct recording *rec, struct text *out);

static inline bool recording_is_damaged(const struct recording *rec)
{
	return rec->faults.by_severity[SEVERITY_ERROR];
}

/*
 * Each takes an offset in the member that is being read, or FAULT_NO_OFFSET, then printf's
 * arguments.
 */
#define recording_fault(rec, rule, ...) \
	fault_add(&(rec)->faults, rule, (rec)->current->path, __VA_ARGS__)
#define recording_damaged(rec, ...) recording_fault(rec, RULE_CONTENT, __VA_ARGS__)
/* For a record that is left out. */
#define recording_skip(rec, rule, ...) \
	((rec)->skipped_records++, recording_fault(rec, rule, __VA_ARGS__))
/* For a fault that ends the reading. */
#define recording_fail(rec, rule, ...) \
	(error_set_at(&(rec)->failure, __VA_ARGS__), recording_fault(rec, rule, __VA_ARGS__))

#endif
