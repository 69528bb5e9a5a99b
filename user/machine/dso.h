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

#define PERF_MAP_NAME "/tmp/perf-%d.map"

enum dso_kind {
	DSO_USER,
	DSO_VDSO,
	DSO_JIT, /* executable memory without a file, named "/tmp/perf-PID.map" */
	DSO_JITDUMP, /* code that a jitdump holds, at its offsets in there */
	DSO_ANON, /* other memory without a file */
	DSO_KERNEL,
	DSO_MODULE,
	DSO_KSYMBOL, /* one function that a KSYMBOL record announced */
};

/* What a dso's build id is known to be the id of. */
enum id_scope {
	ID_OF_PATH, /* of whatever was at its path when the recorder looked, if there is an id */
	ID_OF_SHARED_PATH, /* the same, and the header lists that path more than once */
	ID_OF_RIVAL, /* the header lists different ids for the path, so it may be another file's */
	ID_OF_MAPPING, /* of the very file; without an id, the recorder found it gone or changed */
};

/* The first map of a dso. It helps to tell the file that ran from others that have had its path. */
struct sighting {
	s32 pid, ppid; /* of the process; 0 until it is mapped */
	u64 start, end;
	u64 time; /* of the record */
	u64 passed; /* see recording_time_passed() */
	bool is_local; /* see recording_is_local() */
	bool is_first_hand; /* see recording_is_first_hand() */
	bool is_new; /* the process, or its program, started during the recording */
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
	bool build_id_is_borrowed; /* by a module, from an entry for a user's binary */
	enum id_scope id_scope;
	struct file_identity identity; /* tells apart files that had the same path */
	const struct file_note *note; /* or NULL */
	struct sighting first_map;

	const char *vdso_kind; /* VDSO_NAME or one of its like, whatever the vdso is shown as */

	/* Of generated code. */
	bool may_be_generated; /* see mapping_may_be_generated() */
	const struct dso *forked_from; /* the parent's perf map, for what its own does not list */
	const struct jitdump *dump; /* NULL for addresses that it gives to several functions */

	/* In kernel space. */
	const struct dso *host; /* the image or module that this is a part of, or NULL */
	const char *symbol; /* a KSYMBOL's name; or "_text", by which the image's place is known */
	u64 address; /* of that symbol, or of a module; 0 if addresses were hidden */
	u64 size; /* of a KSYMBOL */
	const char *release; /* of the image, or of the vdso's kernel; may be empty */
	const char *guest_root; /* of a guest's: where its files are, or ""; NULL on the host */
	const struct dso *guest_kernel; /* of a guest's module, if that was mapped */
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
	VEC(struct dso *) passing; /* not in that: see dsos_add_passing() */
	u32 passed; /* how many of those there have been */
	struct interner names;
	struct table by_name; /* from an interned name's address, to the newest of that name */
	struct table by_inode; /* from a hash of that and the identity */
	/* From a hash of that address and a machine, to what the header says. */
	struct table listed;
	struct table modules; /* from an interned short name's address */
	VEC(struct dso *) unsealed; /* revisions that the current record has made */
	struct hook before_revision; /* that changes what map_dso() gives */
	struct arena arena;
};

static inline bool dso_is_kernel_space(const struct dso *dso)
{
	return dso->kind >= DSO_KERNEL;
}

/* As "perf script" calls it: in kernel space, by the name under which perf first meets it. */
static inline const char *dso_script_name(const struct dso *dso)
{
	return !dso_is_kernel_space(dso) || dso->build_id_in_header ? dso->name : dso->short_name;
}

static inline bool dso_is_generated(const struct dso *dso)
{
	return dso->kind == DSO_JIT || dso->kind == DSO_JITDUMP;
}

/* Adds one that dsos_get() will not find. */
struct dso *dsos_add(struct dsos *dsos, const char *name, enum dso_kind kind);
/* The same for the perf map of @pid. It may be freed before the machine is, but never edited. */
struct dso *dsos_add_passing(struct dsos *dsos, s32 pid);
/* The same for a part of @host, with its names. */
struct dso *dsos_add_part(struct dsos *dsos, const struct dso *host, enum dso_kind kind);
/* Finds or adds one, of kind DSO_USER if it is new. @identity may be NULL. */
struct dso *dsos_get(struct dsos *dsos, const char *name, const struct file_identity *identity);
/* Whether the header has a build id for @name. */
bool dsos_are_listed(const struct dsos *dsos, const char *name);
/* "[JIT] tid 42" */
const char *dsos_jit_label(struct dsos *dsos, s32 pid);
/* What the header lists for a guest's binary; its size is 0 if nothing. */
struct build_id dsos_guest_build_id(const struct dsos *dsos, s32 pid, const char *name);
/* Adds a module that dsos_get_module() will not find. */
struct dso *dsos_add_module(struct dsos *dsos, const char *path);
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
