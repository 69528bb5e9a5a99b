// SPDX-License-Identifier: GPL-2.0
/* Formatting samples on every thread. */
#include "views/script/parts.h"

/* These depend on earlier lines, on the machine, or on a library that serves one thread. */
#define ORDERED_FIELDS	(SHOW_TRACE | SHOW_DATA_SRC | SHOW_CGROUP | SHOW_SRCCODE | SHOW_INSTRUCTION)
#define PARCEL_TEXT_MAX (4 << 20)

struct script_lane {
	struct script script;
	struct sink sink; /* only says how to escape names */
};

static bool fit(void *context)
{
	const struct script *script = context;
	const struct script_options *options = &script->options;

	vec_for_each(event, &script->stream->rec.events.list) {
		if (options->fields.of[event_class(*event)].shown & ORDERED_FIELDS &
		    (options->json ? fields_possible(*event) : UINT64_MAX))
			return false;
		event_name(*event); /* which is made when it is first asked for */
	}
	return !options->dump && !options->file_of && options->origin == TIME_ABSOLUTE &&
	       !switch_is_given(&options->switching) && !script->handlers && !script->dlfilter;
}

static void *open_lane(void *context)
{
	struct script_lane *lane = xcalloc(1, sizeof(*lane));
	struct script *script = context, *copy = &lane->script;

	lane->sink.terminal = script->sink->terminal;
	copy->stream = script->stream;
	copy->sink = &lane->sink;
	copy->options = script->options;
	copy->stop_at = script->stop_at;
	copy->wanted_events = script->wanted_events;
	copy->chooses_events = script->chooses_events;
	copy->name_width = script->name_width;
	copy->registers = script->registers;
	copy->generation = script->generation;
	frames_forget(&copy->frames);
	vec_push(&script->lanes, lane);
	return copy;
}

static size_t put_samples(void *lane, const struct sample *samples, size_t count, struct text *out)
{
	struct script *script = lane;

	script->out = out;
	return script_put_samples(script, samples, count, PARCEL_TEXT_MAX);
}

static bool commit(void *context, struct text *out)
{
	struct sink *sink = ((struct script *)context)->sink;

	if (out->n < SINK_BATCH / 4) {
		text_put(&sink->text, out->v, out->n);
		return sink_drain(sink);
	}
	sink_flush(sink);
	swap(sink->text, *out);
	sink_flush(sink);
	swap(sink->text, *out);
	return !sink->errnum;
}

const struct lane_ops script_lanes = { fit, open_lane, put_samples, commit };

void script_free_lanes(struct script *script)
{
	vec_for_each(lane, &script->lanes) {
		script_free_caches(&(*lane)->script);
		free(*lane);
	}
	vec_free(&script->lanes);
}
