// SPDX-License-Identifier: GPL-2.0
#include "machine/dso.h"

#include <stdio.h>

#define FIRST_PASSING (1U << 30) /* an index beyond those of the list */
#define JIT_LABEL     "[JIT] tid %d"

struct listed_id {
	struct build_id id;
	enum id_scope scope;
};

static const char *base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash && slash[1] ? slash + 1 : path;
}

const char *dsos_jit_label(struct dsos *dsos, s32 pid)
{
	char label[32];

	snprintf(label, sizeof(label), JIT_LABEL, pid);
	return intern_string(&dsos->names, label);
}

static const char *short_name_of(struct dsos *dsos, const char *name)
{
	static const char prefix[] = "/tmp/perf-";
	char *end;
	long pid;

	if (!starts_with(name, prefix))
		return base_name(name);
	pid = strtol(name + strlen(prefix), &end, 10);
	if (end == name + strlen(prefix) || strcmp(end, ".map") != 0)
		return base_name(name);
	return dsos_jit_label(dsos, (s32)pid);
}

static struct dso *enlist(struct dsos *dsos, struct dso *dso)
{
	dso->latest = dso;
	dso->index = dsos->list.n;
	vec_push(&dsos->list, dso);
	return dso;
}

struct dso *dsos_add(struct dsos *dsos, const char *name, enum dso_kind kind)
{
	struct dso *dso = arena_alloc(&dsos->arena, sizeof(*dso));

	dso->name = intern_string(&dsos->names, name);
	dso->short_name = short_name_of(dsos, dso->name);
	dso->kind = kind;
	dso->release = "";
	return enlist(dsos, dso);
}

struct dso *dsos_add_passing(struct dsos *dsos, s32 pid)
{
	struct {
		struct dso dso;
		char name[sizeof(PERF_MAP_NAME) + PUT_NUMBER_MAX];
		char label[sizeof(JIT_LABEL) + PUT_NUMBER_MAX];
	} *own = xmalloc(sizeof(*own));

	snprintf(own->name, sizeof(own->name), PERF_MAP_NAME, pid);
	snprintf(own->label, sizeof(own->label), JIT_LABEL, pid);
	own->dso = (struct dso){ .latest = &own->dso,
				 .kind = DSO_JIT,
				 .index = FIRST_PASSING + dsos->passed++ % FIRST_PASSING,
				 .name = own->name,
				 .short_name = own->label };
	vec_push(&dsos->passing, &own->dso);
	return &own->dso;
}

struct dso *dsos_add_part(struct dsos *dsos, const struct dso *host, enum dso_kind kind)
{
	struct dso *dso = dsos_add(dsos, host->name, kind);

	dso->short_name = host->short_name;
	dso->build_id = host->build_id;
	dso->build_id_in_header = host->build_id_in_header;
	dso->host = host;
	return dso;
}

struct dso *dso_edit(struct dsos *dsos, struct dso *dso)
{
	struct dso *old = dso->latest, *new;

	if (!old->is_mapped)
		return old;
	hook_call(dsos->before_revision);
	/* Another thread may be setting ->binary, which comes before what is copied. */
	new = arena_alloc(&dsos->arena, sizeof(*new));
	memcpy(&new->kind, &old->kind, sizeof(*new) - offsetof(struct dso, kind));
	new->is_mapped = false;

	dso->latest = enlist(dsos, new);
	vec_push(&dsos->unsealed, new);
	return new;
}

bool dsos_seal(struct dsos *dsos)
{
	bool any = dsos->unsealed.n;

	vec_for_each(dso, &dsos->unsealed)
		(*dso)->is_mapped = true;
	dsos->unsealed.n = 0;
	return any;
}

void dso_set_build_id(struct dsos *dsos, struct dso *dso, const struct build_id *id)
{
	if (id->size && memcmp(id, &dso->latest->build_id, sizeof(*id)) != 0)
		dso_edit(dsos, dso)->build_id = *id;
}

/* Records made from /proc have no generation. */
static bool identities_match(const struct file_identity *a, const struct file_identity *b)
{
	return a->maj == b->maj && a->min == b->min && a->ino == b->ino &&
	       (!a->generation || !b->generation || a->generation == b->generation);
}

static u64 inode_key(u64 name, const struct file_identity *identity)
{
	return hash_mix(hash_mix(name, identity->ino), (u64)identity->maj << 32 | identity->min);
}

static u64 listed_key(const char *interned, s32 machine)
{
	return hash_mix((uintptr_t)interned, (u32)machine);
}

static const struct listed_id *find_listed(const struct dsos *dsos, s32 machine, const char *name)
{
	u32 index = intern_find(&dsos->names, name, strlen(name));

	if (index == NOT_INTERNED)
		return NULL;
	return table_get(&dsos->listed, listed_key(dsos->names.items.v[index].key, machine));
}

struct dso *dsos_get(struct dsos *dsos, const char *name, const struct file_identity *identity)
{
	u64 key = (uintptr_t)intern_string(&dsos->names, name);
	struct dso *dso = table_get(&dsos->by_name, key);
	bool known = identity_is_known(identity);

	if (dso && known && identity_is_known(&dso->latest->identity)) {
		dso = table_get(&dsos->by_inode, inode_key(key, identity));
		while (dso && !identities_match(&dso->latest->identity, identity))
			dso = dso->same_inode;
	}
	if (!dso) {
		const struct listed_id *listed = find_listed(dsos, HOST_KERNEL_PID, name);

		dso = dsos_add(dsos, name, DSO_USER);
		table_put(&dsos->by_name, key, dso);
		/* The header lists build ids by path alone. */
		if (listed) {
			dso->build_id = listed->id;
			dso->id_scope = listed->scope;
			dso->build_id_in_header = true;
		}
	}
	if (known && !identity_is_known(&dso->latest->identity)) {
		dso_edit(dsos, dso)->identity = *identity;
		dso->same_inode = table_put(&dsos->by_inode, inode_key(key, identity), dso);
	}
	return dso;
}

bool dsos_are_listed(const struct dsos *dsos, const char *name)
{
	return find_listed(dsos, HOST_KERNEL_PID, name);
}

struct build_id dsos_guest_build_id(const struct dsos *dsos, s32 pid, const char *name)
{
	const struct listed_id *listed = find_listed(dsos, pid, name);

	return listed ? listed->id : (struct build_id){};
}

/* The length of the name in "NAME.ko", with or without a compression suffix; 0 for other files. */
static size_t module_stem(const char *file)
{
	static const char *const suffixes[] = { ".ko", ".ko.gz", ".ko.xz", ".ko.zst" };

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		if (ends_with(file, suffixes[i]))
			return strlen(file) - strlen(suffixes[i]);
	}
	return 0;
}

static bool is_module(const char *path)
{
	static const char *const others[] = {
		"[kernel.kallsyms]", "[guest.kernel.kallsyms", "[vdso]", "[vdso32]", "[vdsox32]",
		"[vsyscall]"
	};
	const char *file = base_name(path);

	for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
		if (starts_with(file, others[i]))
			return false;
	}
	return file[0] == '[' || module_stem(file);
}

static const char *module_name(struct dsos *dsos, const char *path)
{
	const char *file = base_name(path), *name;
	size_t stem = module_stem(file);
	char *copy;

	if (file[0] == '[' || !strchr(path, '.'))
		return intern_string(&dsos->names, file);
	copy = stem ? xasprintf("[%.*s]", (int)stem, file) : xstrdup(file);
	for (char *dash = copy; (dash = strchr(dash, '-'));)
		*dash = '_';
	name = intern_string(&dsos->names, copy);
	free(copy);
	return name;
}

static void make_module(struct dsos *dsos, struct dso *dso)
{
	const char *name = module_name(dsos, dso->name);

	if (dso->latest->kind != DSO_MODULE) {
		struct dso *module = dso_edit(dsos, dso);

		module->kind = DSO_MODULE;
		module->short_name = name;
	}
	if (!table_get(&dsos->modules, (uintptr_t)name))
		table_put(&dsos->modules, (uintptr_t)name, dso);
}

struct dso *dsos_add_module(struct dsos *dsos, const char *path)
{
	struct dso *dso = dsos_add(dsos, path, DSO_MODULE);

	dso->short_name = module_name(dsos, path);
	return dso;
}

struct dso *dsos_get_module(struct dsos *dsos, const char *path)
{
	struct dso *dso = table_get(&dsos->modules, (uintptr_t)module_name(dsos, path));

	if (dso)
		return dso;
	dso = dsos_get(dsos, path, NULL);
	/* "perf kvm record" has listed modules as binaries of user space. */
	if (dso->latest->kind == DSO_USER && dso->latest->build_id_in_header) {
		struct build_id id = dso->latest->build_id;

		dso = dsos_add(dsos, path, DSO_USER);
		dso->build_id = id;
		dso->build_id_is_borrowed = true;
	}
	make_module(dsos, dso);
	return dso;
}

static enum id_scope list_id(struct dsos *dsos, const struct build_id_entry *entry)
{
	u64 key = listed_key(intern_string(&dsos->names, entry->path), entry->pid);
	struct listed_id *listed = table_get(&dsos->listed, key);
	const struct build_id *id = &entry->id;

	if (!listed) {
		listed = arena_alloc(&dsos->arena, sizeof(*listed));
		table_put(&dsos->listed, key, listed);
	} else if (listed->scope != ID_OF_RIVAL) {
		listed->scope =
			memcmp(id, &listed->id, sizeof(*id)) ? ID_OF_RIVAL : ID_OF_SHARED_PATH;
	}
	listed->id = *id;
	return listed->scope;
}

void dsos_add_build_id(struct dsos *dsos, const struct build_id_entry *entry)
{
	bool in_kernel = entry->cpumode == PERF_RECORD_MISC_KERNEL ||
			 entry->cpumode == PERF_RECORD_MISC_GUEST_KERNEL;
	enum id_scope scope;
	struct dso *dso;

	if (!in_kernel && entry->cpumode != PERF_RECORD_MISC_USER &&
	    entry->cpumode != PERF_RECORD_MISC_GUEST_USER)
		return;
	scope = list_id(dsos, entry);
	if (entry->pid != HOST_KERNEL_PID)
		return;
	dso = dsos_get(dsos, entry->path, NULL);
	if (dso->latest->id_scope == ID_OF_MAPPING)
		return;
	/* In a pipe, an entry follows the map of the file that it is for. */
	if (!dso->latest->first_map.pid && !dso->latest->is_mapped)
		dso->latest->id_scope = scope;
	dso_set_build_id(dsos, dso, &entry->id);
	if (!dso->latest->build_id_in_header)
		dso_edit(dsos, dso)->build_id_in_header = true;
	if (in_kernel && is_module(entry->path))
		make_module(dsos, dso);
	else if (in_kernel && dso->latest->kind != DSO_KERNEL)
		dso_edit(dsos, dso)->kind = DSO_KERNEL;
}

void dsos_free(struct dsos *dsos)
{
	vec_for_each(dso, &dsos->passing)
		free(*dso);
	vec_free(&dsos->passing);
	vec_free(&dsos->list);
	vec_free(&dsos->unsealed);
	interner_free(&dsos->names);
	table_free(&dsos->by_name);
	table_free(&dsos->by_inode);
	table_free(&dsos->listed);
	table_free(&dsos->modules);
	arena_free(&dsos->arena);
}
