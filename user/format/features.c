// SPDX-License-Identifier: GPL-2.0
#include "format/features.h"

#include "format/bounds.h"
#include "format/file-notes.h"
#include "format/topology.h"

struct cursor feature_cursor(const struct recording *rec, enum feature feature)
{
	const struct feature_data *data = &rec->features[feature];
	struct cursor c = cursor_over(data->bytes.v, data->bytes.n, rec->swapped);

	c.failed = !data->present;
	return c;
}

const char *feature_string(struct cursor *c)
{
	u32 size = cursor_u32(c);
	const char *string = cursor_bytes(c, size);

	if (string && memchr(string, 0, size))
		return string;
	c->failed |= size != 0;
	return "";
}

bool feature_is_one_string(const struct recording *rec, enum feature feature)
{
	struct cursor c = feature_cursor(rec, feature);

	return *feature_string(&c) && !cursor_left(&c) &&
	       strlen((const char *)c.data + sizeof(u32)) + 1 + sizeof(u32) == c.size;
}

static void take_event_names(struct recording *rec, struct cursor *c)
{
	u32 count = cursor_u32(c), attr_size = cursor_u32(c);

	for (u32 i = 0; i < count && i < rec->events.list.n; i++) {
		struct event *event = rec->events.list.v[i];
		const char *name;
		u32 ids;

		cursor_bytes(c, attr_size);
		ids = cursor_u32(c);
		name = feature_string(c);
		cursor_array(c, ids, sizeof(u64));
		if (!c->failed && !event->name)
			event->name = xstrdup(name);
	}
}

static void take_groups(struct recording *rec, struct cursor *c)
{
	size_t events = rec->events.list.n;

	for (u32 groups = cursor_u32(c); groups && !c->failed; groups--) {
		const char *name = feature_string(c);
		u32 first = cursor_u32(c), members = cursor_u32(c);
		struct event *leader;

		c->failed |= first >= events || !members || members > events - first;
		for (u32 i = 0; i < members && !c->failed; i++) {
			const struct event *member = rec->events.list.v[first + i];

			c->failed = member->leader != member || member->members;
		}
		if (c->failed)
			return;
		leader = rec->events.list.v[first];
		leader->members = members;
		if (strcmp(name, "{anon_group}") != 0)
			leader->group_name = xstrdup(name);
		for (u32 i = 0; i < members; i++) {
			struct event *member = rec->events.list.v[first + i];

			leader->group_counts_branches |= event_has_branch_counters(member);
			member->leader = leader;
		}
	}
}

/* @c is over what follows the entry's header. The earliest recorders wrote no pid. */
static bool take_build_id(struct recording *rec, struct cursor c, u16 misc, bool has_pid)
{
	struct build_id_entry entry = { .cpumode = misc & PERF_RECORD_MISC_CPUMODE_MASK };
	const u8 *id;
	const char *path;
	size_t room;

	entry.pid = has_pid ? (s32)cursor_u32(&c) : HOST_KERNEL_PID;
	id = cursor_bytes(&c, ALIGN(BUILD_ID_MAX, sizeof(u64)));
	room = cursor_left(&c);
	path = cursor_bytes(&c, room);
	if (!id || !path)
		return false;
	entry.id.size = misc & RECORD_MISC_BUILD_ID_SIZE ?
				min_t(u8, id[BUILD_ID_MAX], BUILD_ID_MAX) :
				BUILD_ID_MAX;
	memcpy(entry.id.bytes, id, entry.id.size);
	entry.path = arena_copy(&rec->arena, path, strnlen(path, room));
	vec_push(&rec->build_ids, entry);
	return true;
}

static void take_build_ids(struct recording *rec, struct cursor *c)
{
	static const char kernel[] = "[kernel.kallsyms]";
	size_t old_name_at = sizeof(struct build_id_record) - sizeof(u32);
	bool has_pid = c->size < old_name_at + sizeof(kernel) ||
		       memcmp(c->data + old_name_at, kernel, sizeof(kernel) - 1) != 0;

	while (cursor_left(c)) {
		const void *body;
		u16 misc, size;

		cursor_u32(c);
		misc = cursor_u16(c);
		size = cursor_u16(c) - sizeof(struct perf_event_header);
		body = cursor_bytes(c, size);
		c->failed |=
			!take_build_id(rec, cursor_over(body, size, c->swapped), misc, has_pid);
	}
}

static void take_cpus(struct recording *rec, struct cursor *c, u64 offset)
{
	u32 available = cursor_u32(c), online = cursor_u32(c);

	if (max(available, online) > LIMIT_CPUS) {
		recording_fault(rec, RULE_LIMIT, offset,
				"%u CPUs are beyond the limit of %d, so that number is not used",
				max(available, online), LIMIT_CPUS);
		rec->features[FEATURE_NRCPUS].present = false;
		return;
	}
	rec->cpus_available = available;
	rec->cpus_online = online;
}

/* Returns false if the feature is malformed. */
static bool take_effect(struct recording *rec, u32 feature, u64 offset)
{
	struct cursor c = feature_cursor(rec, feature);

	switch (feature) {
	case FEATURE_BUILD_ID:
		take_build_ids(rec, &c);
		break;
	case FEATURE_ARCH:
		rec->arch = arena_strdup(&rec->arena, feature_string(&c));
		break;
	case FEATURE_NRCPUS:
		take_cpus(rec, &c, offset);
		break;
	case FEATURE_CPU_TOPOLOGY:
		topology_take(rec);
		break;
	case FEATURE_EVENT_DESC:
		/* perf gives up at hiperf's command line, and names those events by their attrs. */
		if (!feature_is_one_string(rec, FEATURE_CMDLINE))
			take_event_names(rec, &c);
		break;
	case FEATURE_GROUP_DESC:
		take_groups(rec, &c);
		break;
	case FEATURE_FILE_NOTES:
		return file_notes_take(rec);
	default:
		break;
	}
	return !c.failed;
}

static void drop_malformed(struct recording *rec, u32 feature)
{
	struct text name = {};

	rec->features[feature].present = false;
	feature_put_name(&name, feature);
	recording_fault(rec, RULE_FEATURE, rec->features[feature].offset,
			"the header feature %s is malformed", text_string(&name));
	text_free(&name);
}

void feature_check_again(struct recording *rec, u32 feature)
{
	if (feature_present(rec, feature) && !feature_fits_layout(rec, feature))
		drop_malformed(rec, feature);
}

void feature_add(struct recording *rec, u64 feature, const void *data, size_t size, u64 offset)
{
	struct feature_data *kept;

	/* In a pipe, the first number that the recorder does not know marks the end. */
	if (feature >= FEATURE_BITS || (rec->is_pipe && feature >= FEATURE_END && !size))
		return;
	kept = &rec->features[feature];
	kept->present = true;
	kept->offset = offset;
	kept->bytes.n = 0;
	text_room(&kept->bytes, size);
	text_put(&kept->bytes, data, size);
	if (size && !(feature_fits_layout(rec, feature) && take_effect(rec, feature, offset)))
		drop_malformed(rec, feature);
}

void recording_add_attr(struct recording *rec, u64 offset, const void *attr, size_t size,
			struct cursor ids)
{
	struct event *event;

	if (rec->events.list.n == LIMIT_EVENTS) {
		recording_fail(rec, RULE_LIMIT, offset, "more than %d events are beyond the limit",
			       LIMIT_EVENTS);
		return;
	}
	event = events_add(&rec->events, attr, size);
	event->offset = offset;
	if (event->attr.type == ATTR_TYPE_LATE_TRACEPOINT)
		event->attr.type = PERF_TYPE_TRACEPOINT;
	while (cursor_left(&ids) >= sizeof(u64))
		events_add_id(&rec->events, event, cursor_u64(&ids));
}

static void take_attr(struct recording *rec, const struct stored_record *record)
{
	const struct perf_event_attr *attr = (const void *)(record->header + 1);
	struct cursor c = cursor_over(attr, record->header->size - sizeof(*record->header), false);
	u32 size = load_u32(&attr->size) ?: PERF_ATTR_SIZE_VER0;

	if (size >= PERF_ATTR_SIZE_VER0 && cursor_bytes(&c, size))
		recording_add_attr(rec, record->offset, attr, size, c);
	else
		recording_fault(rec, RULE_ATTR, record->offset,
				"an attr has the impossible size of %u bytes", size);
}

static void take_event_update(struct recording *rec, const struct event_update_record *update)
{
	struct event *event = events_by_id(&rec->events, update->id);

	if (!event)
		return;
	gaps_take(&event->gaps, update, update->header.size);
	if (update->type != EVENT_UPDATE_NAME)
		return;
	free(event->name);
	event->name = xstrndup(update->data, update->header.size - sizeof(*update));
}

void feature_add_record(struct recording *rec, const struct stored_record *record)
{
	const struct perf_event_header *header = record->header;
	const struct feature_record *feature = (const void *)header;

	switch (header->type) {
	case RECORD_ATTR:
		take_attr(rec, record);
		break;
	case RECORD_BUILD_ID:
		take_build_id(rec, cursor_over(header + 1, header->size - sizeof(*header), false),
			      header->misc, true);
		break;
	case RECORD_EVENT_UPDATE:
		take_event_update(rec, (const void *)header);
		break;
	case RECORD_FEATURE:
		feature_add(rec, feature->feature, feature->data, header->size - sizeof(*feature),
			    record->offset);
		break;
	default:
		break;
	}
}
