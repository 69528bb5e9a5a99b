/* SPDX-License-Identifier: GPL-2.0 */
/* Which fields "script" prints for which events: the defaults, -F, and what a recording allows. */
#ifndef PERFX_VIEWS_SCRIPT_FIELDS_H
#define PERFX_VIEWS_SCRIPT_FIELDS_H

#include "format/recording.h"

enum script_field {
	SHOW_COMM = 1 << 0,
	SHOW_PID = 1 << 1,
	SHOW_TID = 1 << 2,
	SHOW_CPU = 1 << 3,
	SHOW_MISC = 1 << 4,
	SHOW_TOD = 1 << 5,
	SHOW_TIME = 1 << 6,
	SHOW_PERIOD = 1 << 7,
	SHOW_EVENT = 1 << 8,
	SHOW_TRACE = 1 << 9,
	SHOW_ADDR = 1 << 10,
	SHOW_DATA_SRC = 1 << 11,
	SHOW_WEIGHT = 1 << 12,
	SHOW_INS_LAT = 1 << 13,
	SHOW_RETIRE_LAT = 1 << 14,
	SHOW_CGROUP = 1 << 15,
	SHOW_IP = 1 << 16,
	SHOW_SYM = 1 << 17,
	SHOW_SYMOFF = 1 << 18,
	SHOW_DSO = 1 << 19,
	SHOW_DSOFF = 1 << 20,
	SHOW_SRCLINE = 1 << 21,
	SHOW_SRCCODE = 1 << 22,
	SHOW_IREGS = 1 << 23,
	SHOW_UREGS = 1 << 24,
	SHOW_BRSTACK = 1 << 25,
	SHOW_BRSTACKSYM = 1 << 26,
	SHOW_BRSTACKOFF = 1 << 27,
	SHOW_BPF_OUTPUT = 1 << 28,
	SHOW_PHYS_ADDR = 1 << 29,
	SHOW_DATA_PAGE_SIZE = 1 << 30,
};

/* An enum stops at 31 bits. */
#define SHOW_CODE_PAGE_SIZE BIT_ULL(31)
#define SHOW_BLANK	    BIT_ULL(32) /* stands for those that only AUX trace would fill */
#define SHOW_INSN	    BIT_ULL(33)
#define SHOW_INSNLEN	    BIT_ULL(34)
#define SHOW_DISASM	    BIT_ULL(35)

#define SHOW_INSTRUCTION (SHOW_INSN | SHOW_INSNLEN | SHOW_DISASM)
#define SHOW_BRANCHES	 (SHOW_BRSTACK | SHOW_BRSTACKSYM | SHOW_BRSTACKOFF)

/* Fields are chosen for each attr type that the kernel defines, and for all others together. */
#define EVENT_CLASSES (PERF_TYPE_MAX + 1)

struct field_choice {
	bool by_event; /* what the first event of a class lacks is still shown for the others */
	struct class_fields {
		u64 shown;
		u64 demanded; /* by name and for all classes, so their absence is an error */
		u64 declined;
		bool edited;
		bool required; /* -F gave this class its own list, so such events must exist */
		bool settled;
	} of[EVENT_CLASSES];
	bool flags; /* the column for a traced branch's kind */
	u64 types_seen; /* of attr in a pipe, by class */
	u64 sample_bits_seen;
};

static inline unsigned int event_class(const struct event *event)
{
	return min_t(u32, event->attr.type, PERF_TYPE_MAX);
}

/* perf's defaults, or with @everything all that needs no source files. */
void fields_init(struct field_choice *choice, bool everything);
/* One -F: "[TYPE:]a,b" replaces, "[TYPE:]+a,-b" edits. */
int fields_parse(struct field_choice *choice, const char *spec, struct error *err);
/* The fields for which this event's samples have the data. */
u64 fields_possible(const struct event *event);
/* For each event in turn: the first of a class drops the defaults that it lacks the data for. */
int fields_meet_event(struct field_choice *choice, struct event *event, struct error *err);
/* For each event after that, unless stacks are hidden: adds the fields that show them. */
void fields_meet_stacks(struct field_choice *choice, const struct event *event, bool in_pipe);
/* When the events are all known. */
int fields_check(const struct field_choice *choice, const struct recording *rec, struct error *err);

#endif
