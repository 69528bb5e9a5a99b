/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kernel's address space. Its recorded maps overlap, since a module's size counts data that
 * lies elsewhere, and old recorders let the image run over everything. The rule: announced and
 * named code hides modules, modules hide the image, and a module ends where the next one starts.
 */
#ifndef PERFX_MACHINE_KERNEL_H
#define PERFX_MACHINE_KERNEL_H

#include "format/decode.h"
#include "machine/space.h"

#define KERNEL_NAME	    "[kernel.kallsyms]"
#define GUEST_KERNEL_PREFIX "[guest.kernel.kallsyms"

enum kernel_layer {
	LAYER_IMAGE,
	LAYER_MODULES,
	LAYER_NAMED, /* functions that perfx.ko has named */
	LAYER_ANNOUNCED, /* by KSYMBOL records */
	KERNEL_LAYERS,
};

struct kernel {
	struct space space; /* what shows of the layers */
	struct space layers[KERNEL_LAYERS];
	struct map image; /* as recorded; without a ->dso until then */
	struct dso *guest_image; /* NULL for the host */
	s32 guest_pid;
};

/* The image's dso, or NULL. */
static inline const struct dso *kernel_dso(const struct kernel *kernel)
{
	return kernel->image.dso ? map_dso(&kernel->image) : NULL;
}

/* Whether kallsyms' "[owner]" stands for code that the kernel has made, and not for a module. */
static inline bool kernel_owner_is_generated(const char *owner)
{
	return !strcmp(owner, "[bpf]") || starts_with(owner, "[__builtin__");
}

/* @map has its range and offset from the record; @id may have size 0. */
void kernel_add_map(struct kernel *kernel, struct dsos *dsos, const struct recording *rec,
		    struct map map, const char *name, const struct build_id *id);
void kernel_announce(struct kernel *kernel, struct dsos *dsos, u64 start, u32 len,
		     const char *name);
/* The same for a function of the module @owner, or with NULL of the image. Both are interned. */
void kernel_name(struct kernel *kernel, struct dsos *dsos, u64 start, u32 len, const char *name,
		 const char *owner);
/* Takes a module, or some of its named functions, away. */
void kernel_vacate(struct kernel *kernel, u64 start, u32 len);
void kernel_apply_ksymbol(struct kernel *kernel, struct dsos *dsos,
			  const struct ksymbol_record *record);
/* Takes over @maps in place of one layer. */
void kernel_set_layer(struct kernel *kernel, enum kernel_layer layer, struct space maps);
void kernel_free(struct kernel *kernel);

#endif
