// SPDX-License-Identifier: GPL-2.0
/* The header features of a repaired file. */
#include "diagnose/repair.h"

#include "format/features.h"
#include "format/file-notes.h"
#include "trace/tracepoints.h"
#include "uapi/perfx_flight.h"

#define MADE_UP_SYSTEM "unknown"

static bool is_tracepoint(const struct event *event)
{
	return event->attr.type == PERF_TYPE_TRACEPOINT;
}

/* perf refuses a file that lacks the format of a tracepoint, so give each one without fields. */
static u32 make_up_tracing_data(struct text *out, const struct events *events)
{
	u32 count = 0;

	vec_for_each(event, &events->list)
		count += is_tracepoint(*event);
	out->n = 0;
	emit_tracing_start(out, PERFX_HEADER_PAGE, PERFX_HEADER_EVENT);
	emit_u32(out, 0); /* ftrace's own formats */
	emit_u32(out, 1); /* other systems */
	text_put(out, MADE_UP_SYSTEM, sizeof(MADE_UP_SYSTEM));
	emit_u32(out, count);
	vec_for_each(event, &events->list) {
		u64 id = (*event)->attr.config;
		char *format;

		if (!is_tracepoint(*event))
			continue;
		format = xasprintf(
			"name: tracepoint_%llu\nID: %llu\nformat:\n%s\n\nprint fmt: \"(format lost)\"\n",
			id, id, PERFX_COMMON_FIELDS);
		emit_block(out, format);
		free(format);
		(*event)->name = (*event)->name ?: xasprintf(MADE_UP_SYSTEM ":tracepoint_%llu", id);
	}
	emit_tracing_end(out, "");
	return count;
}

static void repair_tracing_data(struct recording *rec, struct text *body,
				struct repair_result *result)
{
	u64 faults_before = rec->faults.by_rule[RULE_CONTENT];
	struct tracepoints *tracepoints = NULL;
	bool needed = false, usable;

	tracepoints_update(&tracepoints, rec);
	usable = rec->faults.by_rule[RULE_CONTENT] == faults_before;
	vec_for_each(event, &rec->events.list) {
		needed |= is_tracepoint(*event);
		usable &= !is_tracepoint(*event) || (*event)->trace_format;
	}
	if (tracepoints)
		tracepoints_free(tracepoints);
	if (!needed)
		body->n = 0;
	else if (!usable)
		result->formats_made_up = make_up_tracing_data(body, &rec->events);
}

/* These are made anew, or describe how the input was stored. */
static bool is_copied(enum feature feature)
{
	return feature != FEATURE_BUILD_ID && feature != FEATURE_EVENT_DESC &&
	       feature != FEATURE_AUXTRACE && feature != FEATURE_DIR_FORMAT &&
	       feature != FEATURE_COMPRESSED;
}

static void emit_build_ids(struct text *out, const struct recording *rec)
{
	vec_for_each(entry, &rec->build_ids) {
		size_t start = out->n;

		emit_build_id(out, entry->cpumode, entry->id.bytes, entry->id.size, entry->path);
		memcpy(out->v + start + offsetof(struct build_id_record, pid), &entry->pid,
		       sizeof(entry->pid));
	}
}

void repair_features(struct recording *rec, struct write_features *features,
		     struct repair_result *result)
{
	for (enum feature feature = FEATURE_TRACING_DATA; feature < FEATURE_END; feature++) {
		struct text *body = &features->body[feature];

		if (!feature_present(rec, feature) || !is_copied(feature))
			continue;
		/* The writer leaves out what is empty, and these two say all by being there. */
		if (feature == FEATURE_BRANCH_STACK || feature == FEATURE_STAT)
			emit_u64(body, 0);
		else if (!feature_cursor(rec, feature).size ||
			 !feature_emit_native(rec, feature, body))
			body->n = 0;
	}
	emit_build_ids(&features->body[FEATURE_BUILD_ID], rec);
	vec_for_each(note, &rec->notes)
		emit_file_note(&features->body[FEATURE_FILE_NOTES], *note);
	repair_tracing_data(rec, &features->body[FEATURE_TRACING_DATA], result);
}
