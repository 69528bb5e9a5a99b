/* SPDX-License-Identifier: GPL-2.0 */
/* The binaries that a recording names. They last as long as the machine. */
#ifndef PERFX_MACHINE_DSO_H
#define PERFX_MACHINE_DSO_H

#include "format/recording.h"

enum dso_kind {
	DSO_USER,
	DSO_VDSO,
	DSO_JIT, /* executable memory without a file, named "/tmp/perf-PID.map" */
	DSO_ANON, /* other memory without a file */
	DSO_KERNEL,
	DSO_MODULE,
	DSO_KSYMBOL, /* code that a KSYMBOL record announced, outside the other kernel maps */
};

/* Tells apart files that had the same path. All zeros matches any. */
struct dso_identity {
	u32 maj, min;
	u64 ino, generation;
};

struct dso {
	const char *name; /* "/usr/lib/libc.so.6" */
	const char *short_name; /* "libc.so.6" */
	enum dso_kind kind;
	u32 index; /* in order of appearance */
	struct build_id build_id;
	bool build_id_in_header;
	struct dso_identity identity;
	struct dso *same_name;
	struct binary *binary; /* owned by symbols/ */
};

struct dsos {
	VEC(struct dso *) list;
	struct interner names;
	struct table by_name; /* from an interned name's address */
	struct table modules; /* from an interned short name's address */
	struct arena arena;
};

static inline bool dso_is_kernel_space(const struct dso *dso)
{
	return dso->kind >= DSO_KERNEL;
}

/* Adds one that dsos_get() will not find. */
struct dso *dsos_add(struct dsos *dsos, const char *name, enum dso_kind kind);
/* Finds or adds one, of kind DSO_USER if it is new. @identity may be NULL. */
struct dso *dsos_get(struct dsos *dsos, const char *name, const struct dso_identity *identity);
/* Finds a module by its short name, "[ext4]", or adds it. */
struct dso *dsos_get_module(struct dsos *dsos, const char *path);
void dsos_add_build_id(struct dsos *dsos, const struct build_id_entry *entry);
void dsos_free(struct dsos *dsos);

#endif
