/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The binaries that a recording names. They last as long as the machine.
 *
 * Once a dso is mapped, what its symbols depend on never changes, so any thread may read that. What
 * a later record adds, such as a build id in a pipe, goes into a new revision.
 */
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
	DSO_KSYMBOL, /* one function that a KSYMBOL record announced */
};

/* Tells apart files that had the same path. All zeros matches any. */
struct dso_identity {
	u32 maj, min;
	u64 ino, generation;
};

struct dso {
	/* Maps and tables hold a dso's first revision. This leads from that to the current one. */
	struct dso *latest;
	struct binary *binary; /* owned by symbols/ */
	enum dso_kind kind;
	u32 index; /* in order of appearance */
	const char *name; /* "/usr/lib/libc.so.6" */
	const char *short_name; /* "libc.so.6" */
	struct build_id build_id;
	bool build_id_in_header;
	struct dso_identity identity;

	/* In kernel space. */
	const struct dso *host; /* the image or module that this is a part of, or NULL */
	const char *symbol; /* a KSYMBOL's name; or "_text", by which the image's place is known */
	u64 address; /* of that symbol, or of a module; 0 if addresses were hidden */
	u64 size; /* of a KSYMBOL */
	const char *release; /* of the image; may be empty */
	bool is_kcore; /* the image, standing for the modules too */

	/* For the machine's thread alone. */
	bool is_mapped;
	struct {
		u64 start, end, pgoff;
	} largest_code; /* of its executable maps, in any process */
	struct dso *same_inode;
};

struct dsos {
	VEC(struct dso *) list; /* every revision */
	struct interner names;
	struct table by_name; /* from an interned name's address, to the newest of that name */
	struct table by_inode; /* from a hash of that and the identity */
	struct table modules; /* from an interned short name's address */
	VEC(struct dso *) unsealed; /* revisions that the current record has made */
	struct arena arena;
};

static inline bool dso_is_kernel_space(const struct dso *dso)
{
	return dso->kind >= DSO_KERNEL;
}

/* Adds one that dsos_get() will not find. */
struct dso *dsos_add(struct dsos *dsos, const char *name, enum dso_kind kind);
/* The same for a part of @host, with its names. */
struct dso *dsos_add_part(struct dsos *dsos, const struct dso *host, enum dso_kind kind);
/* Finds or adds one, of kind DSO_USER if it is new. @identity may be NULL. */
struct dso *dsos_get(struct dsos *dsos, const char *name, const struct dso_identity *identity);
/* Finds a module by its short name, "[ext4]", or adds it. */
struct dso *dsos_get_module(struct dsos *dsos, const char *path);

/* The current revision of one of those, or a new one if that may no longer be changed. */
struct dso *dso_edit(struct dsos *dsos, struct dso *dso);
/* Ends a record's changes. Returns whether they made a revision. */
bool dsos_seal(struct dsos *dsos);
void dso_set_build_id(struct dsos *dsos, struct dso *dso, const struct build_id *id);
void dsos_add_build_id(struct dsos *dsos, const struct build_id_entry *entry);
void dsos_free(struct dsos *dsos);

#endif
