// SPDX-License-Identifier: GPL-2.0
#include "machine/kernel.h"

#include "format/features.h"

#define ENTRY_TRAMPOLINE "__entry_SYSCALL_64_trampoline"

/* Brings a range of the space up to date with the layers. */
static void repaint(struct kernel *kernel, u64 start, u64 end)
{
	space_cut(&kernel->space, start, end);
	for (int i = 0; i < KERNEL_LAYERS; i++) {
		const struct space *layer = &kernel->layers[i];

		for (const struct map *map = space_next(layer, start); map && map->start < end;
		     map = space_next(layer, map->end)) {
			struct map part = map_clip(map, start, end);

			space_overlay(&kernel->space, &part);
		}
	}
}

static void add_to_layer(struct kernel *kernel, enum kernel_layer layer, const struct map *map)
{
	space_overlay(&kernel->layers[layer], map);
	repaint(kernel, map->start, map->end);
}

void kernel_set_layer(struct kernel *kernel, enum kernel_layer layer, struct space maps)
{
	space_release(&kernel->layers[layer]);
	kernel->layers[layer] = maps;
	repaint(kernel, 0, UINT64_MAX);
}

/* The build-id table may have named the image already, perhaps by the path of its vmlinux. */
static struct dso *image_dso(const struct kernel *kernel, struct dsos *dsos)
{
	struct dso *found = NULL;

	if (kernel->guest_image)
		return kernel->guest_image;
	if (kernel->image.dso)
		return dsos->list.v[kernel->image.dso->index];
	vec_for_each(dso, &dsos->list) {
		if ((*dso)->kind == DSO_KERNEL && !(*dso)->guest_root &&
		    (!found || strcmp((*dso)->name, found->name) < 0))
			found = *dso;
	}
	return found ?: dsos_get(dsos, KERNEL_NAME, NULL);
}

/* A map that only repeats the last must not make a revision, whose symbols would be read again. */
static bool image_is_placed(const struct kernel *kernel, const struct map *map, const char *symbol)
{
	const struct dso *image = kernel_dso(kernel);

	return image && kernel->image.start == map->start && kernel->image.end == map->end &&
	       image->address == map->pgoff && image->symbol == symbol;
}

static struct dso *place_image(struct kernel *kernel, struct dsos *dsos,
			       const struct recording *rec, struct map map, const char *name)
{
	struct cursor release = feature_cursor(rec, FEATURE_OSRELEASE);
	const char *rest = starts_with(name, GUEST_KERNEL_PREFIX) ?
				   strchrnul(name, ']') + !!strchr(name, ']') :
				   name + strnlen(name, strlen(KERNEL_NAME));
	char *copy = xstrndup(rest, strcspn(rest, "]"));
	const char *symbol = intern_string(&dsos->names, copy);
	struct dso *dso = image_dso(kernel, dsos), *image;
	struct space layer = {};

	free(copy);
	if (!map.start && !map.end)
		map.end = UINT64_MAX;
	if (image_is_placed(kernel, &map, symbol))
		return dso;
	image = dso_edit(dsos, dso);
	image->kind = DSO_KERNEL;
	if (strstr(image->name, "vmlinux"))
		image->short_name = "[kernel.vmlinux]";
	image->symbol = symbol;
	image->address = map.pgoff;
	image->release = intern_string(&dsos->names, feature_string(&release));
	kernel->image =
		(struct map){ .start = map.start, .end = map.end, .dso = dso, .identity = true };
	space_overlay(&layer, &kernel->image);
	kernel_set_layer(kernel, LAYER_IMAGE, layer);
	return dso;
}

static struct dso *module_dso(const struct kernel *kernel, struct dsos *dsos, const char *name)
{
	struct dso *dso;

	if (!kernel->guest_image)
		return dsos_get_module(dsos, name);
	dso = dsos_add_module(dsos, name);
	dso->build_id = dsos_guest_build_id(dsos, kernel->guest_pid, name);
	dso->guest_root = kernel->guest_image->guest_root;
	dso->guest_kernel = kernel_dso(kernel);
	return dso;
}

static struct dso *place_module(struct kernel *kernel, struct dsos *dsos, struct map map,
				const char *name)
{
	const struct space *modules = &kernel->layers[LAYER_MODULES];
	const struct map *next = space_next(modules, map.start);
	struct dso *dso = module_dso(kernel, dsos, name);

	if (dso->latest->address != map.start)
		dso_edit(dsos, dso)->address = map.start;
	if (next && next->start <= map.start)
		next = space_next(modules, next->end);
	if (next && !next->pgoff)
		map.end = min(map.end, next->start);
	map.dso = dso;
	map.pgoff = 0;
	add_to_layer(kernel, LAYER_MODULES, &map);
	return dso;
}

void kernel_add_map(struct kernel *kernel, struct dsos *dsos, const struct recording *rec,
		    struct map map, const char *name, const struct build_id *id)
{
	struct dso *dso;

	map.prot = 0;
	map.flags = 0;
	/* The oldest recorders wrote "[kernel.kallsyms._text]". */
	if (!strncmp(name, KERNEL_NAME, strlen(KERNEL_NAME) - 1) ||
	    (kernel->guest_image && starts_with(name, GUEST_KERNEL_PREFIX))) {
		dso = place_image(kernel, dsos, rec, map, name);
	} else if (name[0] == '/' || name[0] == '[') {
		dso = place_module(kernel, dsos, map, name);
	} else {
		map.dso = kernel->image.dso;
		if (map.dso && !strcmp(name, ENTRY_TRAMPOLINE))
			add_to_layer(kernel, LAYER_MODULES, &map);
		return;
	}
	dso_set_build_id(dsos, dso, id);
	dso->latest->is_mapped = true;
}

/* As in perf, a function inside another map shows as part of that binary. @host may be NULL. */
static struct map function_map(struct dsos *dsos, const struct map *host, u64 start, u32 len,
			       const char *name)
{
	struct map map = { .start = start, .end = start + len };
	struct dso *dso;

	if (host) {
		dso = dsos_add_part(dsos, map_dso(host), DSO_KSYMBOL);
		map.pgoff = map_offset(host, start);
	} else {
		dso = dsos_add(dsos, name, DSO_KSYMBOL);
		dso->short_name = dso->name;
		if (starts_with(name, "bpf_trampoline_") || starts_with(name, "bpf_dispatcher_"))
			dso->name = "";
	}
	dso->symbol = intern_string(&dsos->names, name);
	dso->address = map.pgoff;
	dso->size = len;
	map.dso = dso;
	return map;
}

void kernel_announce(struct kernel *kernel, struct dsos *dsos, u64 start, u32 len, const char *name)
{
	const struct map *host = space_find(&kernel->layers[LAYER_MODULES], start) ?:
					 space_find(&kernel->layers[LAYER_IMAGE], start);
	struct map map = function_map(dsos, host, start, len, name);

	add_to_layer(kernel, LAYER_ANNOUNCED, &map);
}

void kernel_name(struct kernel *kernel, struct dsos *dsos, u64 start, u32 len, const char *name,
		 const char *owner)
{
	const struct map *module = space_find(&kernel->layers[LAYER_MODULES], start);
	const struct map *host = space_find(&kernel->layers[LAYER_IMAGE], start);
	struct map map = { .start = start, .end = start + len };

	if (!owner) {
		host = host ?: kernel->image.dso ? &kernel->image : NULL;
	} else if (kernel_owner_is_generated(owner)) {
		host = NULL;
	} else if (module && !strcmp(map_dso(module)->short_name, owner)) {
		host = module;
	} else if (!host || !map_dso(host)->is_kcore) {
		/* A module's init code lies apart from its map, or the map's record is lost. */
		map.dso = dsos_get_module(dsos, owner);
		host = &map;
	}
	map = function_map(dsos, host, start, len, name);
	add_to_layer(kernel, LAYER_NAMED, &map);
}

void kernel_vacate(struct kernel *kernel, u64 start, u32 len)
{
	const struct map *image = space_find(&kernel->layers[LAYER_IMAGE], start);

	/* The running kernel's symbols are those of whatever is there now. */
	if (image && map_dso(image)->is_kcore &&
	    start - kernel->image.start >= kernel->image.end - kernel->image.start)
		space_cut(&kernel->layers[LAYER_IMAGE], start, start + len);
	space_cut(&kernel->layers[LAYER_MODULES], start, start + len);
	space_cut(&kernel->layers[LAYER_NAMED], start, start + len);
	repaint(kernel, start, start + len);
}

static void withdraw(struct kernel *kernel, u64 address)
{
	struct space *announced = &kernel->layers[LAYER_ANNOUNCED];
	const struct map *found = space_find(announced, address);
	struct map map;

	if (!found)
		return;
	map = *found;
	space_cut(announced, map.start, map.end);
	repaint(kernel, map.start, map.end);
}

void kernel_apply_ksymbol(struct kernel *kernel, struct dsos *dsos,
			  const struct ksymbol_record *record)
{
	if (record->flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER)
		withdraw(kernel, record->addr);
	else
		kernel_announce(kernel, dsos, record->addr, record->len, record->name);
}

void kernel_free(struct kernel *kernel)
{
	space_release(&kernel->space);
	for (int i = 0; i < KERNEL_LAYERS; i++)
		space_release(&kernel->layers[i]);
}
