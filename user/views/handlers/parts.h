/* SPDX-License-Identifier: GPL-2.0 */
/* What the files of this folder share. Each function that gives an object gives a reference. */
#ifndef PERFX_VIEWS_HANDLERS_PARTS_H
#define PERFX_VIEWS_HANDLERS_PARTS_H

#include "format/cpu-names.h"
#include "symbols/unwind/callchain.h"
#include "views/handlers/handlers.h"
#include "views/handlers/python.h"
#include "views/script/details.h"

/* What is made once for an event. */
struct event_objects {
	u64 revision; /* one more than that of the events, when these were made */
	struct object *outer, *inner; /* the dicts of a sample, with what is the same in all */
	struct object *handler_name; /* "sched__sched_switch"; NULL unless it has a format */
	struct object *handler; /* the last that was found */
	long argument_count; /* of that */
	bool has_defined_names;
};

/* Most objects are never dropped, since they go with the interpreter. */
struct handlers {
	struct stream *stream;
	struct handler_options options;
	struct object *prelude, *globals, *context;
	void *paused; /* Python's state of this thread, while others may run */
	bool dicts_have_versions, has_ended;
	int status;

	const struct sample *sample; /* the one that a handler has been called for, or NULL */
	struct details details;
	struct register_names registers;
	VEC(struct event_objects) events;
	struct table names; /* by the address of their text */
	struct table build_ids; /* by the address of their dso */
	struct table symbols; /* their dicts, by their address */
	struct known_call *calls;
	struct callchain chain;
	struct text scratch, escaped;
	struct tables *tables; /* NULL unless the script exports to a database */
};

/* handlers.c */
/* What the script has under that name if it can be called, or NULL. It is only lent. */
struct object *handler_named(const struct handlers *h, struct object *name);
/* Takes over @arguments, a tuple. @handler may be NULL. */
void handler_call(struct handlers *h, struct object *handler, struct object *arguments);
#define call_handler(h, name, ...) \
	handler_call(h, handler_named(h, KEY(name)), py_build(__VA_ARGS__))

/* sample.c */
/* Text from the recording. The second takes a string that lasts as long as the stream. */
struct object *py_name(struct handlers *h, const char *name, size_t size);
struct object *py_lasting_name(struct handlers *h, const char *name);
struct object *py_comm(struct handlers *h, const struct sample *sample);
struct object *py_build_id(struct handlers *h, const struct dso *dso);
/* It lasts until the next call. */
struct event_objects *objects_of(struct handlers *h, struct event *event);
/* Takes over @callchain. */
struct object *py_sample(struct handlers *h, const struct sample *sample, struct object *callchain);

/* calls.c */
struct object *py_callchain(struct handlers *h, const struct sample *sample);
void set_branches(struct handlers *h, struct object *dict, const struct sample *sample);

/* tracepoint.c */
void handle_tracepoint(struct handlers *h, const struct sample *sample);

/* context.c: gives the prelude its functions. */
void context_offer(struct handlers *h);

/* tables.c */
void tables_begin(struct handlers *h);
void tables_sample(struct handlers *h, const struct sample *sample);
void tables_follow(struct handlers *h, const struct record *record);
void tables_switch(struct handlers *h, const struct record *record);
void tables_free(struct tables *tables);

/* The task that comes or goes on the other side of a SWITCH record; -1 if it does not tell. */
static inline struct switch_cpu_wide_record switch_partner(const struct record *record)
{
	if (record->type == PERF_RECORD_SWITCH_CPU_WIDE)
		return *(const struct switch_cpu_wide_record *)record->stored.header;
	return (struct switch_cpu_wide_record){ .next_prev_pid = -1, .next_prev_tid = -1 };
}

#endif
