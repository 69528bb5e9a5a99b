// SPDX-License-Identifier: GPL-2.0
#include "machine/dso.h"

#include <stdio.h>

static const char *base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash && slash[1] ? slash + 1 : path;
}

static const char *short_name_of(struct dsos *dsos, const char *name)
{
	static const char prefix[] = "/tmp/perf-";
	char label[32], *end;
	long pid;

	if (!starts_with(name, prefix))
		return base_name(name);
	pid = strtol(name + strlen(prefix), &end, 10);
	if (end == name + strlen(prefix) || strcmp(end, ".map") != 0)
		return base_name(name);
	snprintf(label, sizeof(label), "[JIT] tid %d", (int)pid);
	return intern_string(&dsos->names, label);
}

struct dso *dsos_add(struct dsos *dsos, const char *name, enum dso_kind kind)
{
	struct dso *dso = arena_alloc(&dsos->arena, sizeof(*dso));

	dso->name = intern_string(&dsos->names, name);
	dso->short_name = short_name_of(dsos, dso->name);
	dso->kind = kind;
	dso->index = dsos->list.n;
	vec_push(&dsos->list, dso);
	return dso;
}

static bool identity_known(const struct dso_identity *id)
{
	return id && (id->maj || id->min || id->ino || id->generation);
}

/* Records made from /proc have no generation. */
static bool identities_match(const struct dso_identity *a, const struct dso_identity *b)
{
	if (!identity_known(a) || !identity_known(b))
		return true;
	return a->maj == b->maj && a->min == b->min && a->ino == b->ino &&
	       (!a->generation || !b->generation || a->generation == b->generation);
}

struct dso *dsos_get(struct dsos *dsos, const char *name, const struct dso_identity *identity)
{
	u64 key = (uintptr_t)intern_string(&dsos->names, name);
	struct dso *first = table_get(&dsos->by_name, key), *dso = first;

	while (dso && !identities_match(&dso->identity, identity))
		dso = dso->same_name;
	if (!dso) {
		dso = dsos_add(dsos, name, DSO_USER);
		dso->same_name = first;
		table_put(&dsos->by_name, key, dso);
		/* The header lists build ids by path alone. */
		if (first && first->build_id_in_header) {
			dso->build_id = first->build_id;
			dso->build_id_in_header = true;
		}
	}
	if (identity_known(identity) && !identity_known(&dso->identity))
		dso->identity = *identity;
	return dso;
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
	dso->kind = DSO_MODULE;
	dso->short_name = module_name(dsos, dso->name);
	if (!table_get(&dsos->modules, (uintptr_t)dso->short_name))
		table_put(&dsos->modules, (uintptr_t)dso->short_name, dso);
}

struct dso *dsos_get_module(struct dsos *dsos, const char *path)
{
	struct dso *dso = table_get(&dsos->modules, (uintptr_t)module_name(dsos, path));

	if (!dso) {
		dso = dsos_get(dsos, path, NULL);
		make_module(dsos, dso);
	}
	return dso;
}

void dsos_add_build_id(struct dsos *dsos, const struct build_id_entry *entry)
{
	bool in_kernel = entry->cpumode == PERF_RECORD_MISC_KERNEL ||
			 entry->cpumode == PERF_RECORD_MISC_GUEST_KERNEL;
	struct dso *dso;

	if (entry->pid != HOST_KERNEL_PID ||
	    (!in_kernel && entry->cpumode != PERF_RECORD_MISC_USER &&
	     entry->cpumode != PERF_RECORD_MISC_GUEST_USER))
		return;
	dso = dsos_get(dsos, entry->path, NULL);
	dso->build_id = entry->id;
	dso->build_id_in_header = true;
	if (in_kernel && is_module(entry->path))
		make_module(dsos, dso);
	else if (in_kernel)
		dso->kind = DSO_KERNEL;
}

void dsos_free(struct dsos *dsos)
{
	vec_free(&dsos->list);
	interner_free(&dsos->names);
	table_free(&dsos->by_name);
	table_free(&dsos->modules);
	arena_free(&dsos->arena);
}
