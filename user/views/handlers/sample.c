// SPDX-License-Identifier: GPL-2.0
/*
 * The dict of a sample. A script may change or keep it, so each sample has its own: a copy of one
 * that has all the keys in perf's order, and the values that do not vary.
 */
#include "format/data-source.h"
#include "symbols/elf/image.h"
#include "trace/fields.h"
#include "views/handlers/parts.h"

struct object *py_name(struct handlers *h, const char *name, size_t size)
{
	if (likely(!h->options.terminal))
		return py_text(name, size);
	h->escaped.n = 0;
	text_escape_controls(&h->escaped, name, size);
	text_escape_layout(&h->escaped, 0);
	return py_text(text_string(&h->escaped), h->escaped.n);
}

struct object *py_lasting_name(struct handlers *h, const char *name)
{
	struct object *known = table_get(&h->names, (uintptr_t)name);

	if (unlikely(!known)) {
		known = py_name(h, name, strlen(name));
		table_put(&h->names, (uintptr_t)name, known);
	}
	return py_hold(known);
}

struct object *py_comm(struct handlers *h, const struct sample *sample)
{
	if (sample->comm == sample->thread->placeholder)
		return py_text(sample->comm, strlen(sample->comm));
	return py_lasting_name(h, sample->comm);
}

struct object *py_build_id(struct handlers *h, const struct dso *dso)
{
	struct object *known = table_get(&h->build_ids, (uintptr_t)dso);

	if (unlikely(!known)) {
		const struct build_id_name id = build_id_name(details_build_id(&h->details, dso));

		known = py_text(id.hex, strlen(id.hex));
		table_put(&h->build_ids, (uintptr_t)dso, known);
	}
	return py_hold(known);
}

static void set_data_source(struct handlers *h, struct object *dict, u64 source)
{
	h->scratch.n = 0;
	text_data_source(&h->scratch, source);
	py_set(dict, KEY("datasrc"), py_u64(source));
	py_set(dict, KEY("datasrc_decode"),
	       py_text(h->scratch.v, min_t(size_t, h->scratch.n, DATA_SOURCE_MAX)));
}

static struct object *first_inner(struct handlers *h, const struct event *event)
{
	struct object *dict = py_build("{sKsKsisisisisisisisi}", "id", UINT64_MAX, "stream_id",
				       UINT64_MAX, "pid", 0, "tid", 0, "cpu", 0, "ip", 0, "time", 0,
				       "period", 0, "phys_addr", 0, "addr", 0);

	if (event->attr.read_format & PERF_FORMAT_TOTAL_TIME_ENABLED)
		py_set(dict, KEY("time_enabled"), py_u64(0));
	if (event->attr.read_format & PERF_FORMAT_TOTAL_TIME_RUNNING)
		py_set(dict, KEY("time_running"), py_u64(0));
	py_set(dict, KEY("values"), py_none());
	py_set(dict, KEY("weight"), py_u64(0));
	py_set(dict, KEY("ins_lat"), py_u64(0));
	py_set(dict, KEY("transaction"), py_u64(0));
	set_data_source(h, dict, NO_DATA_SOURCE);
	py_set(dict, KEY("cpumode"), py_u64(0));
	return dict;
}

static struct object *first_outer(struct handlers *h, struct event *event)
{
	return py_build("{sNsNszsysz szszszszszsz szszszssss}", "ev_name",
			py_name(h, event_name(event), strlen(event_name(event))), "attr",
			py_bytes(event->attr_bytes, ATTR_SIZE_KNOWN), "sample", NULL, "raw_buf", "",
			"comm", NULL, "dso", NULL, "dso_bid", NULL, "dso_map_start", NULL,
			"dso_map_end", NULL, "symbol", NULL, "symoff", NULL, "callchain", NULL,
			"brstack", NULL, "brstacksym", NULL, "iregs", "", "uregs", "");
}

struct event_objects *objects_of(struct handlers *h, struct event *event)
{
	const struct recording *rec = &h->stream->rec;
	struct event_objects *objects;

	vec_extend(&h->events, (size_t)event->index + 1);
	objects = &h->events.v[event->index];
	if (likely(objects->revision == rec->events.revision + 1))
		return objects;
	objects->revision = rec->events.revision + 1;
	register_names_init(&h->registers, rec->arch);
	py_drop(objects->outer);
	py_drop(objects->inner);
	objects->outer = first_outer(h, event);
	objects->inner = first_inner(h, event);
	h->scratch.n = 0;
	if (!objects->handler_name && text_tracepoint_name(&h->scratch, event, "__"))
		objects->handler_name = py_name(h, h->scratch.v, h->scratch.n);
	return objects;
}

static struct object *py_values(const struct record *record)
{
	struct object *list = py_list();

	for (u64 i = 0; record->tail.read.words && i < record->tail.read.count; i++) {
		const struct sample_value value = sample_read_value(record, i);

		py_append(list, py_build("(KKK)", value.id, value.value, value.lost));
	}
	if (!record->tail.read.words && !(record->event->attr.read_format & PERF_FORMAT_GROUP))
		py_append(list, py_build("(iii)", 0, 0, 0));
	return list;
}

static void set_rare_numbers(struct handlers *h, struct object *dict, const struct record *record)
{
	const struct sample_tail *tail = &record->tail;

	py_set(dict, KEY("stream_id"), py_u64(record->stream_id));
	py_set(dict, KEY("phys_addr"), py_u64(tail->phys_addr));
	py_set(dict, KEY("addr"), py_u64(record->addr));
	if (tail->read.format & PERF_FORMAT_TOTAL_TIME_ENABLED)
		py_set(dict, KEY("time_enabled"), py_u64(tail->read.time_enabled));
	if (tail->read.format & PERF_FORMAT_TOTAL_TIME_RUNNING)
		py_set(dict, KEY("time_running"), py_u64(tail->read.time_running));
	py_set(dict, KEY("weight"), py_u64(weights_of(record).total));
	py_set(dict, KEY("ins_lat"), py_u64(weights_of(record).instruction));
	py_set(dict, KEY("transaction"), py_u64(tail->transaction));
	if (event_has(record->event, PERF_SAMPLE_DATA_SRC))
		set_data_source(h, dict, tail->data_src);
}

struct place_keys {
	struct object *dso, *build_id, *start, *end, *symbol, *offset;
};

/* What is not known has no key. */
static void put_or_remove(struct object *dict, struct object *key, struct object *value)
{
	if (likely(value))
		py_set(dict, key, value);
	else if (python.PyDict_GetItem(dict, key))
		python.PyDict_DelItem(dict, key);
}

static void set_place(struct handlers *h, struct object *dict, const struct sample *sample,
		      const struct location *at, const struct place_keys *keys)
{
	const struct map *map =
		at->dso ? space_find(sample_space(sample, at->cpumode), at->ip) : NULL;
	const struct frame frame = describe(h->stream->symbols, at, 0);

	put_or_remove(dict, keys->dso, map ? py_lasting_name(h, dso_script_name(at->dso)) : NULL);
	put_or_remove(dict, keys->build_id, map ? py_build_id(h, at->dso) : NULL);
	put_or_remove(dict, keys->start, map ? py_u64(map->start) : NULL);
	put_or_remove(dict, keys->end, map ? py_u64(map->end) : NULL);
	put_or_remove(dict, keys->symbol, frame.symbol ? py_lasting_name(h, frame.name) : NULL);
	put_or_remove(dict, keys->offset,
		      frame.symbol ? py_u64(frame_symbol_offset(&frame)) : NULL);
}

static void set_data_place(struct handlers *h, struct object *dict, const struct sample *sample)
{
	const struct location at = locate_anywhere(sample, sample->record->addr);

	py_set(dict, KEY("addr_correlates_sym"), py_bool(true));
	set_place(h, dict, sample, &at,
		  &(struct place_keys){ KEY("addr_dso"), KEY("addr_dso_bid"),
					KEY("addr_dso_map_start"), KEY("addr_dso_map_end"),
					KEY("addr_symbol"), KEY("addr_symoff") });
}

static struct object *py_numbers(struct handlers *h, const struct sample *sample,
				 struct object *first)
{
	const u64 rare = PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_ADDR |
			 PERF_SAMPLE_READ | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT |
			 PERF_SAMPLE_TRANSACTION | PERF_SAMPLE_DATA_SRC;
	const struct record *record = sample->record;
	struct object *dict = py_copy(first);

	if (record->id != UINT64_MAX)
		py_set(dict, KEY("id"), py_u64(record->id));
	py_set(dict, KEY("pid"), py_u64((u32)record->pid));
	py_set(dict, KEY("tid"), py_u64((u32)record->tid));
	py_set(dict, KEY("cpu"), py_u64((u32)record->cpu));
	py_set(dict, KEY("ip"), py_u64(record->ip));
	py_set(dict, KEY("time"), py_u64(record->time));
	py_set(dict, KEY("period"), py_u64(record->period));
	py_set(dict, KEY("values"), py_values(record));
	py_set(dict, KEY("cpumode"), py_u64(record->cpumode));
	if (unlikely(event_has(record->event, rare) || record->tail.read.words))
		set_rare_numbers(h, dict, record);
	if (event_samples_code_address(record->event))
		set_data_place(h, dict, sample);
	return dict;
}

static void set_registers(struct handlers *h, struct object *dict, struct object *key,
			  const struct sample_regs *regs)
{
	if (likely(!regs->values))
		return;
	h->scratch.n = 0;
	text_register_values(&h->scratch, &h->registers, regs);
	py_set(dict, key, py_text(text_string(&h->scratch), h->scratch.n));
}

struct object *py_sample(struct handlers *h, const struct sample *sample, struct object *callchain)
{
	const struct event_objects *objects = objects_of(h, sample->record->event);
	const struct sample_tail *tail = &sample->record->tail;
	const struct location at = locate_sample(sample);
	struct object *dict = py_copy(objects->outer);

	py_set(dict, KEY("sample"), py_numbers(h, sample, objects->inner));
	if (tail->raw)
		py_set(dict, KEY("raw_buf"), py_bytes(tail->raw, tail->raw_size));
	py_set(dict, KEY("comm"), py_comm(h, sample));
	set_place(h, dict, sample, &at,
		  &(struct place_keys){ KEY("dso"), KEY("dso_bid"), KEY("dso_map_start"),
					KEY("dso_map_end"), KEY("symbol"), KEY("symoff") });
	py_set(dict, KEY("callchain"), callchain);
	set_branches(h, dict, sample);
	set_registers(h, dict, KEY("iregs"), &tail->intr_regs);
	set_registers(h, dict, KEY("uregs"), &tail->user_regs);
	return dict;
}
