/* SPDX-License-Identifier: GPL-2.0 */
/* What the recorder learns from records on their way out, so that it never reads its output. */
#ifndef PERFX_CAPTURE_SUMMARY_H
#define PERFX_CAPTURE_SUMMARY_H

#include "capture/mapped.h"
#include "capture/runtimes.h"
#include "format/event.h"

struct summary_map {
	u64 start, len;
	const struct mapped_file *file;
};

/* One that has started, or called exec. */
struct summary_task {
	u32 pid, tid;
	u64 time;
};

struct summary {
	struct events events;
	u64 samples, throttles;
	u64 first_time, last_time; /* of samples; 0 if there were none */
	u64 newest_time; /* of any record */

	bool wants_tasks;
	VEC(struct summary_task) new_tasks; /* the caller empties it */

	bool wants_children;
	struct number_list children; /* the processes that have started; the caller prunes it */

	bool wants_hits; /* the rest is kept only for build ids */
	bool has_header; /* for ids and notes; a pipe has none */
	struct table pages; /* that hold a sampled address, in whichever process */
	struct table processes; /* that were sampled, by pid */
	u64 last_page;
	u32 last_pid;
	struct interner maps; /* of struct summary_map: code in user space */
	VEC(u64) sorted_pages;
	struct mapped_files files;
	struct runtimes runtimes;
};

/* The events must be open. */
void summary_init(struct summary *summary, const struct capture_request *request, bool is_pipe);
void summary_add_event(struct summary *summary, const struct capture_event *opened);
/* Takes note of whole records, and returns the sum of the LOST ones. See mapped_files_see(). */
u64 summary_records(struct summary *summary, char *records, size_t size);
/* Whether a sample or its stack fell in the range. Processes are not told apart. */
bool summary_was_hit(struct summary *summary, u64 start, u64 len);
void summary_free(struct summary *summary);

/*
 * Without trailers a reader has only file order to go by, and a task's samples on one CPU may
 * need its maps from another. This reorders the rings' records that follow one another in
 * @records from @start on, and end at each of @ends, into one stream, as near to time order as
 * can be told.
 */
void interleave_untimed(const struct events *events, struct text *records, size_t start,
			const size_t *ends, size_t nr_ends);

#endif
