/* SPDX-License-Identifier: GPL-2.0 */
/* What the files of "script" share. */
#ifndef PERFX_VIEWS_SCRIPT_PARTS_H
#define PERFX_VIEWS_SCRIPT_PARTS_H

#include "annotate/decoder.h"
#include "annotate/source-files.h"
#include "symbols/unwind/callchain.h"
#include "views/dump/dump.h"
#include "views/script/counts.h"
#include "views/script/details.h"
#include "views/script/script.h"

/* Copies of known text may run over by this much, so both ends leave that much room. */
#define COPY_SLACK 64
#define LINE_ROOM  256 /* for that, and for the numbers of a line */
#define OPENINGS   64

/* The text for one address of a stack. */
struct frame_text {
	u64 ip;
	u64 context; /* the space's version or the binary, and all else that the text depends on */
	u64 offset; /* as the call has it */
	u32 size;
	bool ends_stack;
	char text[];
};

/* Emptied when it is full, so that a pipe needs no more memory for being long. */
struct frame_cache {
	u32 *slots; /* places in ->entries; 0 is free */
	u32 mask, count;
	u32 revisions; /* of the machine, for which the entries hold */
	struct text entries;
};

struct label_cache {
	u32 *recent; /* places in ->entries, by address; 0 is free */
	struct interner keys;
	VEC(u32) places; /* by the key's number */
	struct text entries, scratch;
};

/* The text of a number that seldom changes from one line to the next. */
struct known_number {
	u64 value;
	size_t size; /* 0 until there is one */
	char text[COPY_SLACK];
};

/* The columns before the time, which seldom differ between the samples of one thread. */
struct opening {
	const char *comm;
	s32 pid, tid, cpu;
	u32 style;
	struct text text;
};

/* What is worked out once for an event. */
struct event_plan {
	u64 fields;
	u64 generation; /* the script's, when this was worked out */
	u8 class;
	bool stacked; /* stacks lie between its lines, so they need not line up */
	bool wanted;
	bool is_branch_trace, is_bpf_output, has_code_address;
	struct text name; /* as printed */
	struct known_number period;
	struct event_file *file; /* NULL unless each event has one */
};

/* Each lane is one too, with caches of its own. */
struct script {
	struct stream *stream;
	struct sink *sink;
	struct text *out; /* the sink's */
	struct error *err;
	struct script_options options;
	struct interner stop_at, wanted_events;
	VEC(struct event_plan) plans;
	struct frame_cache frames;
	struct label_cache labels;
	struct opening openings[OPENINGS];
	struct known_number millisecond;
	struct count_table counts;
	struct callchain chain;
	VEC(struct lookup {
		u64 context;
		const u32 *slot;
	})
	lookups; /* one for each call */
	size_t events_met, name_width, data_source_width;
	bool started, chooses_events;
	struct event_switch event_switch;
	u64 generation; /* counts what may outdate a plan */
	u64 time_base;
	struct register_names registers;
	struct decoder *decoder; /* NULL unless a field needs it */
	struct source_files sources;
	struct table last_lines; /* of those, by tid */
	struct dumper dumper;
	struct handlers *handlers; /* if set, they get the samples, and none is printed */
	struct dlfilter *dlfilter;
	bool judges; /* the stream leaves the filtering to this */
	struct text scratch;
	VEC(struct script_lane *) lanes;
};

/* One sample, or the trailer of another record, on its way out. */
struct line {
	const struct record *record;
	const struct sample *sample; /* NULL for another record */
	const char *comm; /* NULL for a record of no thread */
	struct event_plan *plan;
	u64 fields;
};

static inline char *put_known(char *at, const char *text, size_t size)
{
	/* Most text is shorter than this, and then nothing depends on its length. */
	memcpy(at, text, COPY_SLACK);
	for (size_t i = COPY_SLACK; unlikely(i < size); i += COPY_SLACK)
		memcpy(at + i, text + i, COPY_SLACK);
	return at + size;
}

/* A count that its group's leader sampled has the leader's stack. */
static inline bool line_has_stack(const struct script *script, const struct line *line)
{
	return line->record->tail.chain && !script->options.hide_stacks;
}

/* The time to print for a line, which with --deltatime becomes the base for the next. */
static inline u64 script_time(struct script *script, u64 time)
{
	u64 base = script->time_base ?: time;

	if (script->options.origin == TIME_ABSOLUTE)
		return time;
	script->time_base = script->options.origin == TIME_FROM_FIRST ? base : time;
	return time - base;
}

static inline const struct sampled_instruction *line_instruction(const struct script *script,
								 const struct line *line)
{
	const struct location at = locate_sample(line->sample);

	return decoder_fetch(script->decoder, &at);
}

/* frames.c */
/* Describes an address that may be the user's or the kernel's. */
struct frame frame_anywhere(const struct script *script, const struct line *line, u64 address);
const char *frame_binary(const struct script *script, const struct frame *frame, bool with_offset);
/* "name+0x1f" or "[unknown]", and " (/bin/sh)". */
void text_symbol(const struct script *script, struct text *out, const struct frame *frame,
		 bool with_offset);
void text_binary(const struct script *script, struct text *out, const struct frame *frame,
		 u64 fields);
void text_place_slowly(struct script *script, const struct line *line);
void text_stack(struct script *script, const struct line *line);
void frames_forget(struct frame_cache *cache);

/* labels.c */
/* Ahead of text_sampled_place() for each of them. */
void labels_prefetch(struct label_cache *cache, const struct sample *samples, size_t count);
void text_sampled_place(struct script *script, const struct line *line);
void labels_free(struct label_cache *cache);

/* script.c */
/* Appends to ->out until that holds @limit bytes. Returns how many samples it has taken. */
size_t script_put_samples(struct script *script, const struct sample *samples, size_t count,
			  size_t limit);
void script_free_caches(struct script *script);

/* lanes.c */
extern const struct lane_ops script_lanes;
void script_free_lanes(struct script *script);

/* text.c */
void text_line_start(struct script *script, const struct line *line);
void text_sample(struct script *script, const struct line *line);
/* As "2024-05-01 12:00:00.000001". */
void text_time_of_day(struct script *script, struct text *out, u64 time);

/* extras.c: the fields on either side of the sampled address that few recordings have. */
void text_before_place(struct script *script, const struct line *line);
void text_after_place(struct script *script, const struct line *line);
void text_instruction(struct script *script, const struct line *line);
void text_data_address(struct script *script, const struct line *line);

/* json.c */
void json_frame(const struct script *script, struct text *out, const struct frame *frame,
		u64 fields);
void json_sample(struct script *script, const struct line *line);
void json_record(struct script *script, const struct line *line, const char *symbol);

/* source.c */
/* The sampled line of source, or NULL if it cannot be read. It lasts until the next call. */
const char *source_text(struct script *script, const struct line *line, u32 *number,
			bool *repeated);

#endif
