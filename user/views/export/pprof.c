// SPDX-License-Identifier: GPL-2.0
/*
 * Processes load a binary at different addresses, but a profile wants each instruction once. So all
 * of a binary's addresses are moved into one of the maps that the recording has for it.
 */

#include "format/features.h"
#include "views/export/export.h"
#include "views/export/pprof-writer.h"
#include "symbols/provenance.h"
#include "symbols/srcline.h"

#define LABELS_MAX 4

struct binary_maps {
	struct map code; /* its largest; may be empty */
	u32 code_id, rest_id; /* of the mapping for that, and of one for any other address */
};

struct exporter {
	struct paths *paths;
	struct symbols *symbols;
	struct pprof *pprof;
	struct binary_maps *binaries; /* by the dso's index */
	VEC(u32) call_locations, locations;
	VEC(struct pprof_line) lines;
	struct interner places; /* numbered as their locations are, less 1 */
	struct interner files;
	struct text path;
};

static void choose_maps(struct exporter *ex, const struct machine *machine)
{
	vec_for_each(item, &machine->dsos.list) {
		const struct dso *dso = *item;

		ex->binaries[dso->index].code = (struct map){ .start = dso->largest_code.start,
							      .end = dso->largest_code.end,
							      .pgoff = dso->largest_code.pgoff };
	}
	space_for_each(map, &machine->kernel.space) {
		struct map *best = &ex->binaries[map_dso(map)->index].code;

		if (map->end - map->start > best->end - best->start)
			*best = *map;
	}
}

static u32 add_mapping(struct exporter *ex, const struct dso *dso, const struct map *map)
{
	const struct provenance *source = symbols_provenance(ex->symbols, dso);
	struct build_id_name id = build_id_name(dso->build_id.size ? &dso->build_id : &source->id);
	struct pprof_mapping mapping = {
		.start = map ? map->start : 0,
		.end = map ? map->end : UINT64_MAX,
		.offset = map ? map->pgoff : 0,
		.path = dso->name,
		.build_id = id.hex,
		/* Where these are false, pprof looks for the binary itself. */
		.has_functions = source->origin != ORIGIN_NONE,
		.has_lines = source->debug && !ex->paths->options.no_inline &&
			     image_section(source->debug, ".debug_line"),
	};

	return pprof_mapping(ex->pprof, &mapping);
}

/* Returns the mapping's id, and turns @address from one in the binary into one in that mapping. */
static u32 mapping_of(struct exporter *ex, const struct dso *dso, u64 *address)
{
	struct binary_maps *maps = &ex->binaries[dso->index];
	u64 moved = map_address(&maps->code, *address);

	if (moved < maps->code.start || moved >= maps->code.end) {
		maps->rest_id = maps->rest_id ?: add_mapping(ex, dso, NULL);
		return maps->rest_id;
	}
	*address = moved;
	maps->code_id = maps->code_id ?: add_mapping(ex, dso, &maps->code);
	return maps->code_id;
}

static void add_line(struct exporter *ex, const struct frame *frame)
{
	struct pprof_line *line = vec_add(&ex->lines);

	line->function = frame->name;
	line->linkage_name = frame->inlined ? frame->source->linkage_name : frame->symbol->raw_name;
	if (frame->source && frame->source->file) {
		ex->path.n = 0;
		text_source_path(&ex->path, frame->source);
		line->file = intern_string(&ex->files, text_string(&ex->path));
		line->line = frame->source->line;
	}
}

static u32 location_of(struct exporter *ex, u32 call)
{
	struct frame frame = paths_frame(ex->paths, call);
	const bool is_stackless = paths_frame_is_stackless(ex->paths, &frame);
	const u64 place[] = { (uintptr_t)frame.at.dso, frame.at.offset, is_stackless };
	size_t known = ex->places.items.n;
	u32 id = intern(&ex->places, place, sizeof(place)), mapping;
	u64 address = frame.at.offset;

	if (id < known)
		return id + 1;
	ex->lines.n = 0;
	for (bool more = frame.symbol; more; more = frame_step_out(&frame))
		add_line(ex, &frame);
	if (is_stackless)
		vec_push(&ex->lines, ((struct pprof_line){ STACKLESS, .linkage_name = STACKLESS }));
	mapping = frame.at.dso ? mapping_of(ex, frame.at.dso, &address) : 0;
	return pprof_location(ex->pprof, mapping, address, ex->lines.v, ex->lines.n);
}

static void add_path(struct exporter *ex, const struct path *path)
{
	enum path_split split = ex->paths->options.split;
	const struct tally_row *row = path->row;
	struct pprof_label labels[LABELS_MAX];
	size_t count = 0;

	ex->locations.n = 0;
	for (size_t i = 0; i < path->depth; i++) {
		u32 *location;

		vec_extend(&ex->call_locations, (size_t)path->calls[i] + 1);
		location = &ex->call_locations.v[path->calls[i]];
		*location = *location ?: location_of(ex, path->calls[i]);
		vec_push(&ex->locations, *location);
	}
	if (split != SPLIT_NONE)
		labels[count++] = (struct pprof_label){ .key = "comm", .string = path->comm };
	if (split == SPLIT_PID || split == SPLIT_TID)
		labels[count++] = (struct pprof_label){ .key = "pid", .number = row->thread->pid };
	if (split == SPLIT_TID)
		labels[count++] = (struct pprof_label){ .key = "tid", .number = row->thread->tid };
	if (path->wait)
		labels[count++] = (struct pprof_label){ .key = "wait", .string = path->wait };
	pprof_sample(ex->pprof, &(struct pprof_sample){ ex->locations.v, ex->locations.n,
							row->count, row->period, labels, count });
}

/* pprof names a profile after its first mapping: make that the heaviest program. */
static void add_main_program(struct exporter *ex, size_t binary_count)
{
	u64 *periods = xcalloc(binary_count, sizeof(*periods));
	const struct tally_row *best = NULL;
	struct path path = {};

	while (paths_next(ex->paths, &path)) {
		const struct dso *dso = path.row->key.dso;

		if (!dso || dso->kind != DSO_USER || strstr(dso->short_name, ".so"))
			continue;
		periods[dso->index] += path.row->period;
		if (!best || periods[dso->index] > periods[best->key.dso->index])
			best = path.row;
	}
	if (best)
		mapping_of(ex, best->key.dso, &(u64){ best->offset });
	free(periods);
}

static void add_timing(struct exporter *ex)
{
	const struct recording *rec = &ex->paths->tally.stream->rec;
	struct cursor times = feature_cursor(rec, FEATURE_SAMPLE_TIME);
	struct cursor clocks = feature_cursor(rec, FEATURE_CLOCK_DATA);
	const struct perf_event_attr *attr = &ex->paths->event->attr;
	u64 first = cursor_u64(&times), last = cursor_u64(&times);
	u64 wall, clock, period = attr->sample_period;

	cursor_array(&clocks, 2, sizeof(u32)); /* the version and the clock's id */
	wall = cursor_u64(&clocks);
	clock = cursor_u64(&clocks);
	if (ex->paths->options.off_cpu)
		period = 0;
	else if (attr->freq && period)
		period = paths_measure_time(ex->paths) ? NSEC_PER_SEC / period : 0;
	pprof_timing(ex->pprof, wall && first ? wall + (first - clock) : 0,
		     last > first ? last - first : 0, period);
}

static const char *time_type(const struct paths *paths)
{
	if (!paths->options.off_cpu)
		return "cpu";
	return strcmp(event_name(paths->event), "wall") != 0 ? "off_cpu" : "wall";
}

void export_pprof(struct sink *sink, struct paths *paths)
{
	struct stream *stream = paths->tally.stream;
	struct exporter ex = { .paths = paths, .symbols = stream->symbols };
	const struct machine *machine = &stream->machine;
	struct path path = {};

	if (paths_measure_time(paths))
		ex.pprof = pprof_begin(sink, time_type(paths), "nanoseconds");
	else
		ex.pprof = pprof_begin(sink, event_name(paths->event), "count");
	ex.binaries = xcalloc(machine->dsos.list.n, sizeof(*ex.binaries));
	choose_maps(&ex, machine);
	add_timing(&ex);
	add_main_program(&ex, machine->dsos.list.n);
	while (!sink->errnum && paths_next(paths, &path))
		add_path(&ex, &path);
	pprof_end(ex.pprof);
	free(ex.binaries);
	vec_free(&ex.call_locations);
	vec_free(&ex.locations);
	vec_free(&ex.lines);
	interner_free(&ex.places);
	interner_free(&ex.files);
	text_free(&ex.path);
}
