// SPDX-License-Identifier: GPL-2.0
#include "stream/kernel-fit.h"

#include "base/file.h"
#include "format/features.h"
#include "format/origin.h"
#include "symbols/elf/image.h"
#include "symbols/kernel/kernel.h"
#include "symbols/kernel/module-ids.h"

/* The worst that a record's addresses ask for. */
enum reach {
	REACH_NONE,
	REACH_MAPPED,
	REACH_UNMAPPED,
};

static enum reach reach_of(const struct kernel *kernel, u64 address)
{
	return space_find(&kernel->space, address) ? REACH_MAPPED : REACH_UNMAPPED;
}

/* An address without a mode can be the kernel's if it is not far below the kernel's first map. */
static enum reach reach_of_any(const struct kernel *kernel, u64 address)
{
	const struct map *first = space_next(&kernel->space, 0);

	if (!address || !first || address < first->start - first->start / 8)
		return REACH_NONE;
	return reach_of(kernel, address);
}

static enum reach reach_of_record(const struct kernel *kernel, const struct record *record)
{
	const struct sample_tail *tail = &record->tail;
	enum reach reach = reach_of_any(kernel, record->addr);
	bool in_kernel = false;

	if (record->type != PERF_RECORD_SAMPLE)
		return REACH_UNMAPPED;
	if (record->cpumode == PERF_RECORD_MISC_KERNEL)
		reach = max(reach, reach_of(kernel, record->ip));
	for (u64 i = 0; i < tail->branch_count; i++) {
		reach = max(reach, reach_of_any(kernel, tail->branches[i].from));
		reach = max(reach, reach_of_any(kernel, tail->branches[i].to));
	}
	/* The kernel's part of a callchain comes first. */
	for (u64 i = 0; i < tail->chain_len && tail->chain[i] != PERF_CONTEXT_USER; i++) {
		if (tail->chain[i] >= PERF_CONTEXT_MAX)
			in_kernel = tail->chain[i] == PERF_CONTEXT_KERNEL;
		else if (in_kernel)
			reach = max(reach, reach_of(kernel, tail->chain[i]));
	}
	return reach;
}

/* Old recorders let the image's map start at 0, or run over the modules. */
static bool image_map_is_vague(const struct kernel *kernel)
{
	const struct map *module = space_next(&kernel->layers[LAYER_MODULES], kernel->image.start);

	return !kernel->image.start || kernel->image.end == UINT64_MAX ||
	       (module && module->start < kernel->image.end);
}

static void add_range(struct space *layer, const struct dso *dso, u64 start, u64 end)
{
	space_overlay(layer,
		      &(struct map){ .start = start, .end = end, .dso = dso, .identity = true });
}

/* The image keeps .text; each other section passes for a binary, as "[kernel.kallsyms].init.text". */
static void add_sections(struct space *layer, struct dsos *dsos, const struct dso *image,
			 const struct kernel_extent *extent)
{
	vec_for_each(section, &extent->vmlinux->sections) {
		u64 start = section->header.sh_addr + extent->shift;
		struct dso *part;
		char *name;

		if (!(section->header.sh_flags & SHF_ALLOC) || !section->header.sh_addr)
			continue;
		if (!strcmp(section->name, ".text")) {
			add_range(layer, image, start, start + section->header.sh_size);
			continue;
		}
		name = xasprintf("%s%s", image->short_name, section->name);
		part = dsos_add(dsos, name, DSO_KERNEL);
		part->guest_root = image->guest_root;
		part->host = image;
		add_range(layer, part, start, start + section->header.sh_size);
		free(name);
	}
}

static bool is_loaded_at(const char *modules, const struct dso *module)
{
	const char *name = module->short_name;
	int length = (int)strlen(name) - 2;
	char *first = xasprintf("\n%.*s ", max(length, 0), name + !!*name);
	const char *line = strstr(modules, first);
	const char *address = line ? strstr(line, " 0x") : NULL;

	free(first);
	return address && strtoull(address, NULL, 16) == module->address &&
	       !module_is_rebuilt(module);
}

static bool modules_unmoved(const struct kernel *kernel)
{
	struct text modules = {};
	bool unmoved;

	text_putc(&modules, '\n');
	unmoved = !read_file("/proc/modules", &modules);
	space_for_each(map, &kernel->layers[LAYER_MODULES]) {
		if (unmoved && map_dso(map)->kind == DSO_MODULE)
			unmoved = is_loaded_at(text_string(&modules), map_dso(map));
	}
	text_free(&modules);
	return unmoved;
}

struct whole_kernel {
	struct space *layer;
	const struct space *modules;
};

/* A module's size includes its data, so since Linux 6.4 its map may reach over another's code. */
static void cut_unless_mapped(u64 start, u64 end, const char *owner, void *context)
{
	const struct whole_kernel *whole = context;
	const struct map *map = space_find(whole->modules, start);

	if (!map || strcmp(map_dso(map)->short_name, owner) != 0)
		space_cut(whole->layer, start, end);
}

/* Where it can read the very boot that was recorded, perf counts all but BPF programs as kernel. */
static void add_whole_kernel(struct space *layer, struct machine *machine, struct symbols *symbols,
			     const struct kernel_extent *extent)
{
	struct kernel *kernel = &machine->kernel;
	struct dso *whole = dsos_add_part(&machine->dsos, kernel_dso(kernel), DSO_KERNEL);
	struct space programs = {};

	whole->is_kcore = true;
	add_range(layer, whole, extent->live_start, extent->live_end);
	/* Our recorder dates the maps of later modules. Before that, other code may have been there. */
	if (recording_is_by_recorder(machine->rec))
		kernel_module_code(symbols, kernel_dso(kernel), cut_unless_mapped,
				   &(struct whole_kernel){ layer, &kernel->layers[LAYER_MODULES] });
	space_for_each(map, &kernel->layers[LAYER_ANNOUNCED]) {
		if (starts_with(map_dso(map)->short_name, "bpf_prog_"))
			space_overlay(&programs, map);
	}
	kernel_set_layer(kernel, LAYER_ANNOUNCED, programs);
	kernel_set_layer(kernel, LAYER_MODULES, (struct space){});
}

static void announce_listed(u64 start, u64 end, const char *name, void *context)
{
	struct machine *machine = context;
	const struct map *known = space_next(&machine->kernel.layers[LAYER_ANNOUNCED], start);

	if (!known || known->start > start)
		kernel_announce(&machine->kernel, &machine->dsos, start,
				(known ? min(end, known->start) : end) - start, name);
}

static void fit_maps(struct kernel_fit *fit, struct machine *machine, struct symbols *symbols)
{
	struct kernel_extent extent = kernel_extent(symbols, fit->image);
	struct kernel *kernel = &machine->kernel;
	bool is_open_ended = kernel->image.start && kernel->image.end == UINT64_MAX;
	struct space layer = {};

	if (extent.vmlinux)
		add_sections(&layer, &machine->dsos, fit->image, &extent);
	else if (extent.is_live && modules_unmoved(kernel))
		add_whole_kernel(&layer, machine, symbols, &extent);
	else
		add_range(&layer, fit->image, extent.start, extent.end);
	if (fit->state == FIT_DEFERRED || !layer.root)
		space_overlay(&layer, &kernel->image);
	kernel_set_layer(kernel, LAYER_IMAGE, layer);
	/* That is the module's stream, which has no records of the code that is older than it. */
	if (is_open_ended && !extent.is_live)
		kernel_generated_code(symbols, fit->image, announce_listed, machine);
	fit->state = FIT_DONE;
}

void kernel_fit_now(struct kernel_fit *fit, struct machine *machine, struct symbols *symbols)
{
	if (fit->state != FIT_DONE)
		fit_maps(fit, machine, symbols);
}

void kernel_fit_guest(struct kernel *kernel, struct dsos *dsos, struct symbols *symbols)
{
	const struct dso *image = kernel_dso(kernel);
	struct kernel_extent extent = kernel_extent(symbols, image);
	struct space layer = {};

	if (extent.vmlinux)
		add_sections(&layer, dsos, image, &extent);
	else
		add_range(&layer, image, extent.start, extent.end);
	if (layer.root)
		kernel_set_layer(kernel, LAYER_IMAGE, layer);
}

void kernel_fit_bounds(const struct kernel_fit *fit, const struct machine *machine, u64 *first,
		       u64 *last)
{
	const struct map *image = &machine->kernel.image;

	*first = fit->state == FIT_DONE ? 0 : UINT64_MAX;
	*last = fit->state == FIT_DONE ? UINT64_MAX : 0;
	if (fit->state == FIT_DEFERRED && image->end > image->start) {
		*first = image->start;
		*last = image->end - 1;
	}
}

void kernel_fit_slowly(struct kernel_fit *fit, struct machine *machine, struct symbols *symbols,
		       const struct record *record)
{
	enum reach reach = reach_of_record(&machine->kernel, record);

	if (reach == REACH_NONE)
		return;
	if (fit->state == FIT_UNTRIED && !fit->is_eager && !image_map_is_vague(&machine->kernel) &&
	    kernel_extent_is_plain(symbols, fit->image))
		fit->state = FIT_DEFERRED;
	if (fit->state == FIT_UNTRIED || reach == REACH_UNMAPPED)
		fit_maps(fit, machine, symbols);
}

/* If the header lists binaries at all, it lists those that have samples. */
static bool kernel_samples_are_likely(const struct recording *rec, const struct dso *image)
{
	struct cursor listed = feature_cursor(rec, FEATURE_BUILD_ID);

	if (cursor_left(&listed))
		return image->build_id_in_header;
	vec_for_each(event, &rec->events.list) {
		if (!(*event)->attr.exclude_kernel)
			return true;
	}
	return false;
}

void kernel_fit_follow(struct kernel_fit *fit, const struct machine *machine,
		       struct symbols *symbols, bool prefetch)
{
	const struct dso *image = kernel_dso(&machine->kernel);

	if (image == fit->image)
		return;
	/* Only the first is worth a guess: a recording can ask for any number of revisions. */
	prefetch = prefetch && !fit->image && kernel_samples_are_likely(machine->rec, image);
	*fit = (struct kernel_fit){ image, FIT_UNTRIED, fit->is_eager };
	kernel_symbols_use(symbols, image, prefetch);
}
