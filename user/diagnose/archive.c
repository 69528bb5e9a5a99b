// SPDX-License-Identifier: GPL-2.0
#include "diagnose/archive.h"

#include "base/clock.h"
#include "base/file.h"
#include "format/file-notes.h"
#include "symbols/jit/dump-files.h"
#include "symbols/kernel/module-ids.h"
#include "symbols/search.h"

struct packing {
	struct symbols *symbols;
	struct tar *tar;
	struct interner names;
	struct table binaries; /* those already packed: several dsos may share one */
	const char *kallsyms;
	struct build_id kernel_id;
	struct archive_summary summary;
};

/* A recorded path must not lead out of the folder in which the archive is unpacked. */
static bool is_safe(const char *name)
{
	return *name && !starts_with(name, "../") && !strstr(name, "/../") &&
	       !ends_with(name, "/..") && !ends_with(name, "/") && strcmp(name, "..") != 0;
}

/* Fails if the name is unsafe or taken. */
static bool add_dated(struct packing *packing, const char *path, const void *data, size_t size,
		      u64 modified)
{
	const char *name = path + strspn(path, "/");
	size_t known = packing->names.items.n;

	if (!is_safe(name) || intern(&packing->names, name, strlen(name)) != known)
		return false;
	tar_add(packing->tar, name, data, size, modified);
	packing->summary.files++;
	packing->summary.bytes += size;
	return true;
}

static bool add(struct packing *packing, const char *path, const void *data, size_t size)
{
	return add_dated(packing, path, data, size, 0);
}

static bool add_image(struct packing *packing, const char *path, const struct image *image)
{
	struct text contents = {};
	bool added =
		image_read_all(image, &contents) && add_dated(packing, path, contents.v, contents.n,
							      timespec_ns(&image->opened.st_mtim));

	text_free(&contents);
	return added;
}

static bool add_under_id(struct packing *packing, const struct image *image,
			 const struct build_id *key, const char *file)
{
	struct build_id_name id = build_id_name(key);
	char *path;

	if (!key->size)
		return false;
	path = xasprintf(CACHE_FOLDER "/" CACHE_ENTRY "/%s", id.hex, id.hex + 2, file);
	/* If the name is taken, it is by the same file. */
	add_image(packing, path, image);
	free(path);
	return !image->is_lost;
}

static bool add_to_cache(struct packing *packing, const struct image *image, const char *file)
{
	return add_under_id(packing, image, &image->build_id, file);
}

static bool add_listing(struct packing *packing, const char *name, const char *path)
{
	struct text text = {};
	bool added = !read_file(path, &text) && add(packing, name, text.v, text.n);

	text_free(&text);
	return added;
}

static bool add_kallsyms(struct packing *packing)
{
	struct text ids = {};

	module_ids_read(packing->kallsyms, &ids);
	add(packing, ARCHIVED_KALLSYMS MODULE_IDS_SUFFIX, text_string(&ids), ids.n);
	text_free(&ids);
	if (packing->kernel_id.size)
		add(packing, ARCHIVED_KERNEL_ID, build_id_name(&packing->kernel_id).hex,
		    2UL * packing->kernel_id.size);
	return add_listing(packing, ARCHIVED_KALLSYMS, packing->kallsyms);
}

static bool add_debug(struct packing *packing, const struct dso *dso, const struct image *debug)
{
	char *path = xasprintf(DEBUG_ROOT "%s.debug", dso->name);
	bool added = add_to_cache(packing, debug, "debug") || add_image(packing, path, debug);

	free(path);
	return added;
}

/*
 * A debug file in the cache is preferred to a binary at its path, but not to a binary in the
 * cache. So binaries go to their paths, unless two builds had the same one.
 */
static bool add_code(struct packing *packing, const struct dso *dso, const struct image *code)
{
	if (dso->kind == DSO_VDSO)
		return dso->build_id.size ? add_to_cache(packing, code, "vdso") :
					    add_image(packing, dso->vdso_kind, code);
	return add_image(packing, dso->name, code) ||
	       (dso->note && add_under_id(packing, code, &dso->note->id, "elf")) ||
	       (dso->build_id.size && add_to_cache(packing, code, "elf"));
}

static void add_split(struct packing *packing, const struct dso *dso, const struct split_use *use)
{
	int folder = (int)(basename(dso->name) - dso->name);
	char *name;

	if (!use->built_as)
		name = xasprintf("%s.dwp", dso->name);
	else if (*use->built_as == '/' && is_safe(use->built_as))
		name = xstrdup(use->built_as);
	else
		name = xasprintf("%.*s%s", folder, dso->name,
				 is_safe(use->built_as) ? use->built_as : basename(use->built_as));
	add_listing(packing, name, use->path);
	free(name);
}

/* Several dsos may stand for one map or jitdump, and the recording may hold it already. */
static bool add_generated(struct packing *packing, const struct dso *dso)
{
	const struct dump_file *dump = dump_file_of(packing->symbols, dso->first_map.pid);
	const struct provenance *found = dso->kind == DSO_JITDUMP && dump ?
						 &dump->found :
						 symbols_provenance(packing->symbols, dso);
	const char *name = dso->name + strspn(dso->name, "/");

	return !found->problem &&
	       (found->is_saved ||
		intern_find(&packing->names, name, strlen(name)) != NOT_INTERNED ||
		add_listing(packing, dso->name, found->path));
}

static bool add_binary(struct packing *packing, const struct dso *dso)
{
	const struct provenance *found = symbols_provenance(packing->symbols, dso);
	struct debug_files debug = symbols_debug_files(packing->symbols, dso);
	bool added = false;

	for (size_t i = 0; i < debug.split_count; i++)
		add_split(packing, dso, &debug.split[i]);
	if (debug.shared)
		add_to_cache(packing, debug.shared, "debug");
	if (dso->kind == DSO_KERNEL && debug.own)
		return add_image(packing, "vmlinux", debug.own);
	if (dso_is_generated(dso)) {
		for (; dso; dso = dso->forked_from)
			added |= add_generated(packing, dso);
		return added;
	}
	if (dso_is_kernel_space(dso) && !debug.own) {
		/* A module's kallsyms has the kernel's symbols too; the reverse need not hold. */
		if (!found->problem && (!packing->kallsyms || dso->kind == DSO_MODULE))
			packing->kallsyms = found->path;
		return !found->problem;
	}
	if (found->code)
		added = add_code(packing, dso, found->code);
	if (debug.own && debug.own != found->code)
		added |= add_debug(packing, dso, debug.own);
	return added;
}

struct archive_summary archive_pack(const struct coverage *coverage, struct tar *tar)
{
	struct packing packing = { .symbols = coverage->stream->symbols, .tar = tar };

	vec_for_each(dso, &coverage->stream->machine.dsos.list) {
		if ((*dso)->kind == DSO_KERNEL && !(*dso)->guest_root)
			packing.kernel_id = (*dso)->build_id;
	}
	vec_for_each(counts, &coverage->binaries) {
		const struct dso *dso = counts->dso;

		if (!dso || dso->guest_root || dso->kind == DSO_ANON || dso->kind == DSO_KSYMBOL ||
		    table_put(&packing.binaries,
			      (uintptr_t)symbols_provenance(packing.symbols, dso), &packing))
			continue;
		if (!add_binary(&packing, dso) && (counts->samples || counts->unnamed_callers))
			packing.summary.incomplete++;
	}
	if (packing.kallsyms && !add_kallsyms(&packing))
		packing.summary.incomplete++;
	interner_free(&packing.names);
	table_free(&packing.binaries);
	return packing.summary;
}
