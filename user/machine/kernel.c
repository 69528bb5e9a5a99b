// SPDX-License-Identifier: GPL-2.0
#include "machine/kernel.h"

#define ENTRY_TRAMPOLINE "__entry_SYSCALL_64_trampoline"

struct map *kernel_image_map(const struct kernel *kernel)
{
	vec_for_each(map, &kernel->space->maps) {
		if (map->dso == kernel->dso && map->identity)
			return map;
	}
	return NULL;
}

/* The build-id table may have named the image already, perhaps by the path of its vmlinux. */
static struct dso *image_dso(struct dsos *dsos)
{
	struct dso *found = NULL;

	vec_for_each(dso, &dsos->list) {
		if ((*dso)->kind == DSO_KERNEL && (!found || strcmp((*dso)->name, found->name) < 0))
			found = *dso;
	}
	found = found ?: dsos_get(dsos, KERNEL_NAME, NULL);
	found->kind = DSO_KERNEL;
	if (strstr(found->name, "vmlinux"))
		found->short_name = "[kernel.vmlinux]";
	return found;
}

static void place_image(struct kernel *kernel, struct dsos *dsos, struct map *map, const char *name)
{
	const char *anchor = name + strnlen(name, strlen(KERNEL_NAME));
	const struct map *old = kernel_image_map(kernel);

	if (old)
		space_remove(kernel->space, old);
	kernel->dso = kernel->dso ?: image_dso(dsos);
	kernel->anchor_name = arena_copy(&dsos->arena, anchor, strcspn(anchor, "]"));
	kernel->anchor_address = map->pgoff;
	map->dso = kernel->dso;
	map->identity = true;
	map->pgoff = 0;
	if (!map->start && !map->end)
		map->end = UINT64_MAX;
}

void kernel_add_map(struct kernel *kernel, struct dsos *dsos, struct map map, const char *name,
		    const struct build_id *id)
{
	map.prot = 0;
	map.flags = 0;
	/* The oldest recorders wrote "[kernel.kallsyms._text]". */
	if (!strncmp(name, KERNEL_NAME, strlen(KERNEL_NAME) - 1)) {
		place_image(kernel, dsos, &map, name);
	} else if (name[0] == '/' || name[0] == '[') {
		map.dso = dsos_get_module(dsos, name);
		map.pgoff = 0;
	} else if (kernel->dso && !strcmp(name, ENTRY_TRAMPOLINE)) {
		map.dso = kernel->dso;
	} else {
		return;
	}
	if (id->size)
		map.dso->build_id = *id;
	space_insert(kernel->space, &map);
}

void kernel_apply_ksymbol(struct kernel *kernel, struct dsos *dsos,
			  const struct ksymbol_record *record)
{
	const struct map *map = space_find(kernel->space, record->addr);
	struct map own = { .start = record->addr, .end = record->addr + record->len };
	struct ksymbol *symbol;

	if (record->flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER) {
		if (map && map->dso->kind == DSO_KSYMBOL)
			space_remove(kernel->space, map);
		return;
	}
	if (!map) {
		own.dso = dsos_add(dsos, record->name, DSO_KSYMBOL);
		own.dso->short_name = own.dso->name;
		if (starts_with(record->name, "bpf_trampoline_") ||
		    starts_with(record->name, "bpf_dispatcher_"))
			own.dso->name = "";
		space_insert(kernel->space, &own);
		map = &own;
	}
	symbol = vec_add(&kernel->ksymbols);
	*symbol = (struct ksymbol){ map->dso, map_offset(map, record->addr), record->len,
				    intern_string(&dsos->names, record->name) };
}
