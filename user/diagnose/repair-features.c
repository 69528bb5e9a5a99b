// SPDX-License-Identifier: GPL-2.0
/* The header features of a repaired file. */
#include "diagnose/repair.h"

#include <unistd.h>

#include "format/features.h"
#include "format/file-notes.h"
#include "trace/tracepoints.h"

#define TRACING_START  "\027\010\104tracing0.5"
#define MADE_UP_SYSTEM "unknown"

static const char page_format[] = "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
				  "\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n"
				  "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
				  "\tfield: char data;\toffset:16;\tsize:4080;\tsigned:1;\n";

/* The fields that open the payload of every tracepoint. */
static const char common_fields[] =
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
	"\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"
	"\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n"
	"\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n";

static void emit_name(struct text *out, const char *name)
{
	text_put(out, name, strlen(name) + 1);
}

static void emit_block(struct text *out, const char *text)
{
	emit_u64(out, strlen(text));
	text_puts(out, text);
}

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
	emit_name(out, TRACING_START);
	text_putc(out, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
	text_putc(out, sizeof(u64));
	emit_u32(out, sysconf(_SC_PAGESIZE));
	emit_name(out, "header_page");
	emit_block(out, page_format);
	emit_name(out, "header_event");
	emit_block(out, "");
	emit_u32(out, 0); /* ftrace's own formats */
	emit_u32(out, 1); /* other systems */
	emit_name(out, MADE_UP_SYSTEM);
	emit_u32(out, count);
	vec_for_each(event, &events->list) {
		u64 id = (*event)->attr.config;
		char *format;

		if (!is_tracepoint(*event))
			continue;
		format = xasprintf(
			"name: tracepoint_%llu\nID: %llu\nformat:\n%s\n\nprint fmt: \"(format lost)\"\n",
			id, id, common_fields);
		emit_block(out, format);
		free(format);
		(*event)->name = (*event)->name ?: xasprintf(MADE_UP_SYSTEM ":tracepoint_%llu", id);
	}
	emit_u32(out, 0); /* kallsyms */
	emit_u32(out, 0); /* constant strings */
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
