// SPDX-License-Identifier: GPL-2.0
#include "symbols/search.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/utsname.h>

#include "base/file.h"
#include "symbols/debuginfod.h"
#include "symbols/elf/contents.h"
#include "symbols/elf/vdso.h"

#define BUILD_ID_DEBUG_FILE DEBUG_ROOT "/.build-id/%.2s/%s.debug"

struct search {
	const struct places *places;
	struct provenance *found;
	enum symbol_origin code_origin;
	bool wants_dwarf; /* and neither symbols nor code */
	/* A debuglink's checksum, which stands in for the build id of a binary without one. */
	const u32 *checksum;
};

void places_init(struct places *places, const char *symfs, const char *cache)
{
	char *real = symfs ? real_path(symfs) : NULL;
	const char *home = symfs ?: getenv("HOME");

	places->root = xstrdup(!symfs || (real && !strcmp(real, "/")) ? "" : symfs);
	if (cache && !symfs)
		places->cache = xstrdup(cache);
	else
		places->cache = home ? xasprintf("%s/" CACHE_FOLDER, home) : xstrdup(CACHE_FOLDER);
	free(real);
}

void places_free(struct places *places)
{
	free(places->root);
	free(places->cache);
}

static char *path_under(const char *root, const char *name)
{
	return xasprintf("%s%s%s", root, *root && *name != '/' ? "/" : "", name);
}

char *places_path(const struct places *places, const char *name)
{
	return path_under(places->root, name);
}

char *places_cached(const struct places *places, const struct build_id *id, const char *file)
{
	struct build_id_name name = build_id_name(id);

	return xasprintf("%s/" CACHE_ENTRY "/%s", places->cache, name.hex, name.hex + 2, file);
}

static bool is_complete(const struct search *search)
{
	return (search->found->code || search->wants_dwarf) && search->found->debug;
}

static bool belongs(const struct search *search, const struct image *image)
{
	if (search->found->id.size)
		return build_id_matches(&search->found->id, &image->build_id);
	return !search->checksum || image_has_checksum(image, *search->checksum);
}

/* Keeps the first image with a symbol table and the first with code, and closes any other. */
static void offer(struct search *search, struct image *image, enum symbol_origin origin)
{
	struct provenance *found = search->found;

	if (image && belongs(search, image)) {
		if (!found->debug && (search->wants_dwarf ? image_has_lines(image) :
							    !!image_section(image, ".symtab"))) {
			found->debug = image;
			found->origin = origin;
		}
		if (!found->code && !search->wants_dwarf && image_has_code(image)) {
			found->code = image;
			search->code_origin = origin;
		}
	}
	if (image != found->debug && image != found->code)
		image_close(image);
}

static __printf(3, 4) void try(struct search *search, enum symbol_origin origin, const char *format,
			       ...)
{
	struct provenance *found = search->found;
	char path[PATH_MAX];
	struct image *image;
	va_list args;
	int length;

	if (is_complete(search))
		return;
	va_start(args, format);
	length = vsnprintf(path, sizeof(path), format, args);
	va_end(args);
	if (length <= 0 || length >= PATH_MAX)
		return;
	image = image_open(path);
	if (image ? !image->is_cut : errno != ENOEXEC) {
		offer(search, image, origin);
		return;
	}
	if (!found->damaged && origin != ORIGIN_VMLINUX)
		found->damaged = xstrdup(path);
	image_close(image);
}

static void try_cache(struct search *search, enum symbol_origin origin, const char *file)
{
	struct build_id_name id = build_id_name(&search->found->id);
	const char *cache = search->places->cache;

	if (!search->found->id.size)
		return;
	try(search, origin, "%s/" CACHE_ENTRY "/%s", cache, id.hex, id.hex + 2, file);
	/* In old caches the link is the file itself. */
	if (origin != ORIGIN_CACHE_DEBUG)
		try(search, origin, "%s/" CACHE_ENTRY, cache, id.hex, id.hex + 2);
}

static void try_build_id_folder(struct search *search, const char *root)
{
	struct build_id_name id = build_id_name(&search->found->id);

	if (search->found->id.size)
		try(search, ORIGIN_BUILD_ID_DEBUG, "%s" BUILD_ID_DEBUG_FILE, root, id.hex,
		    id.hex + 2);
}

static int folder_length(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? (int)(slash - path) : 0;
}

static void try_debuglink(struct search *search, const struct image *image, const char *root,
			  const char *program)
{
	struct cursor c = image_cursor(image, section_data(image_section(image, ".gnu_debuglink")));
	const char *name = cursor_string(&c), *slash = *root && *program != '/' ? "/" : "";
	int folder = folder_length(program);
	u32 checksum;

	cursor_bytes(&c, -c.at % sizeof(checksum));
	checksum = cursor_u32(&c);
	if (c.failed)
		return;
	search->checksum = &checksum;
	if (!strchr(name, '/') || !process_root_length(image->path))
		try(search, ORIGIN_DEBUGLINK, "%s", name);
	try(search, ORIGIN_DEBUGLINK, "%s%s%.*s/%s", root, slash, folder, program, name);
	try(search, ORIGIN_DEBUGLINK, "%s%s%.*s/.debug/%s", root, slash, folder, program, name);
	try(search, ORIGIN_DEBUGLINK, "%s" DEBUG_ROOT "%s%.*s/%s", root, slash, folder, program,
	    name);
	search->checksum = NULL;
}

/* Takes over @path, which may be NULL. */
static struct image *open_by_id(const struct build_id *id, char *path)
{
	struct image *image = path ? image_open(path) : NULL;

	free(path);
	if (!image || build_id_matches(id, &image->build_id))
		return image;
	image_close(image);
	return NULL;
}

struct image *search_remote_debug(const struct build_id *id)
{
	return open_by_id(id, remote_fetch(id, REMOTE_DEBUG));
}

/* A relative name starts from the file itself, not from a link to it. */
static char *path_from(const struct places *places, const char *file, const char *name)
{
	int root = (int)process_root_length(file);
	char *real, *path;

	if (*name == '/')
		return root ? xasprintf("%.*s%s", root, file, name) : places_path(places, name);
	real = root ? xstrdup(file) : real_path(file);
	path = real ? xasprintf("%.*s/%s", folder_length(real), real, name) : NULL;
	free(real);
	return path;
}

/* DWARF 5 has a section for this, in both files, where GNU has one for the link and a build id. */
static const char *supplement_link(const struct image *image, bool in_supplement,
				   struct build_id *id)
{
	const struct section *standard = image_section(image, ".debug_sup");
	struct cursor c = image_cursor(
		image, section_data(standard ?: image_section(image, ".gnu_debugaltlink")));
	const char *name;

	if (standard) {
		cursor_u16(&c); /* its version */
		if (!!cursor_u8(&c) != in_supplement)
			return NULL;
	}
	name = cursor_string(&c);
	if (standard)
		cursor_varint(&c); /* the length of the rest */
	*id = (struct build_id){ .size = min_t(size_t, cursor_left(&c), BUILD_ID_MAX) };
	if (!id->size)
		return NULL;
	memcpy(id->bytes, c.data + c.at, id->size);
	return name;
}

/* Takes over @path, which may be NULL. */
static struct image *open_supplement(const struct build_id *id, char *path)
{
	struct image *image = path ? image_open(path) : NULL;
	struct build_id own;

	free(path);
	if (image && !image->build_id.size && supplement_link(image, true, &own))
		image->build_id = own;
	if (!image || build_id_matches(id, &image->build_id))
		return image;
	image_close(image);
	return NULL;
}

struct image *search_supplement(const struct places *places, const struct image *debug,
				const char *program, const char **name)
{
	struct build_id_name hex;
	struct image *image;
	struct build_id id;

	*name = debug->path ? supplement_link(debug, false, &id) : NULL;
	if (!*name)
		return NULL;
	hex = build_id_name(&id);
	image = open_supplement(&id, path_from(places, debug->path, *name));
	/* @debug may be the cache's copy of the program. */
	image = image ?: open_supplement(&id, path_from(places, program, *name));
	image = image ?: open_supplement(&id, places_cached(places, &id, "debug"));
	image = image ?:
			open_supplement(&id, xasprintf("%s" BUILD_ID_DEBUG_FILE, places->root,
						       hex.hex, hex.hex + 2));
	return image ?: search_remote_debug(&id);
}

/*
 * Opens the file that the recording or the user named, and notes what is wrong with it, if
 * anything.
 */
static struct image *open_named(struct search *search, const char *root, const char *name)
{
	char *path = path_under(root, name);
	struct provenance *found = search->found;
	struct image *image = image_open(path);

	if (image) {
		provenance_set(found, belongs(search, image) ? PROBLEM_STRIPPED : PROBLEM_BUILD_ID,
			       path);
		found->found_id = image->build_id;
	} else {
		provenance_fail(found, path);
	}
	free(path);
	return image;
}

static void conclude(struct search *search)
{
	struct provenance *found = search->found;

	if (found->debug) {
		found->problem = PROBLEM_NONE;
	} else if (found->code) {
		found->origin = search->code_origin;
		provenance_set(found, PROBLEM_STRIPPED, found->path ?: found->code->path);
	}
}

static void try_before_path(struct search *search, const char *root, const char *name)
{
	try_cache(search, ORIGIN_CACHE, "elf");
	try_cache(search, ORIGIN_CACHE_DEBUG, "debug");
	try(search, ORIGIN_FEDORA_DEBUG, "%s" DEBUG_ROOT "%s.debug", root, name);
	try(search, ORIGIN_UBUNTU_DEBUG, "%s" DEBUG_ROOT "%s", root, name);
	try_build_id_folder(search, root);
	if (root != search->places->root)
		try_build_id_folder(search, search->places->root);
}

static void try_after_path(struct search *search, const char *root, const char *name)
{
	int folder = folder_length(name);

	try(search, ORIGIN_OPENEMBEDDED_DEBUG, "%s%.*s/.debug%s", root, folder, name,
	    name + folder);
	if (starts_with(name, "/usr/lib/"))
		try(search, ORIGIN_UNMERGED_USR_DEBUG, "%s" DEBUG_ROOT "%s", root,
		    name + strlen("/usr"));
}

void search_program(const struct places *places, const char *name, struct image *mapped,
		    struct provenance *found)
{
	struct search search = { .places = places, .found = found };
	const char *root = found->root ?: places->root;

	if (mapped)
		try_debuglink(&search, mapped, root, name);
	try_before_path(&search, root, name);
	offer(&search, mapped, ORIGIN_PATH);
	try_after_path(&search, root, name);
	if (!mapped && found->code && !found->debug)
		try_debuglink(&search, found->code, root, name);
	if (!found->code)
		offer(&search, open_by_id(&found->id, remote_fetch(&found->id, REMOTE_EXECUTABLE)),
		      ORIGIN_CACHE);
	if (!found->debug)
		offer(&search, search_remote_debug(&found->id), ORIGIN_CACHE_DEBUG);
	conclude(&search);
}

struct image *search_dwarf(const struct places *places, const char *name,
			   const struct provenance *symbols, char **damaged)
{
	struct provenance found = { .id = symbols->id };
	struct search search = { .places = places, .found = &found, .wants_dwarf = true };
	const char *root = symbols->root ?: places->root;
	struct image *code = symbols->code && image_section(symbols->code, ".gnu_debuglink") ?
				     image_reopen(symbols->code) :
				     NULL;

	if (code && code->path)
		try_debuglink(&search, code, root, name);
	image_close(code);
	/* The symbols are known to be right, and a file that is merely well placed is not. */
	if (found.id.size) {
		try_before_path(&search, root, name);
		try(&search, ORIGIN_PATH, "%s%s", root, name);
		try_after_path(&search, root, name);
	}
	*damaged = found.damaged;
	return found.debug ?: search_remote_debug(&found.id);
}

bool is_running_release(const char *release)
{
	struct utsname host;

	return !*release || (!uname(&host) && !strcmp(host.release, release));
}

void search_vdso(const struct places *places, const char *name, const char *release,
		 struct provenance *found)
{
	struct search search = { .places = places, .found = found };

	found->problem = PROBLEM_MISSING;
	try_cache(&search, ORIGIN_CACHE, "vdso");
	try_build_id_folder(&search, places->root);
	if (!found->id.size && *places->root)
		try(&search, ORIGIN_PATH, "%s/%s", places->root, name);
	else if (!found->id.size && is_running_release(release))
		offer(&search, image_of_running_vdso(name), ORIGIN_PATH);
	conclude(&search);
}

void search_module(const struct places *places, const char *name, struct provenance *found)
{
	struct search search = { .places = places, .found = found };
	struct image *named = open_named(&search, places->root, name);

	found->origin =
		ends_with(name, ".ko") || name[0] == '[' ? ORIGIN_MODULE : ORIGIN_PACKED_MODULE;
	if (named && !found->id.size)
		found->id = named->build_id;
	try_cache(&search, ORIGIN_CACHE, "elf");
	try_cache(&search, ORIGIN_CACHE_DEBUG, "debug");
	offer(&search, named, found->origin);
	conclude(&search);
}

static void try_installed_kernels(struct search *search, const char *release)
{
	static const char *const patterns[][2] = {
		{ "/boot/vmlinux-", "" },
		{ DEBUG_ROOT "/boot/vmlinux-", "" },
		{ "/lib/modules/", "/build/vmlinux" },
		{ DEBUG_ROOT "/lib/modules/", "/vmlinux" },
		{ DEBUG_ROOT "/boot/vmlinux-", ".debug" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(patterns) && !search->found->debug; i++)
		try(search, ORIGIN_VMLINUX, "%s%s%s", patterns[i][0], release, patterns[i][1]);
}

void search_vmlinux(const struct places *places, const char *chosen, const char *release,
		    struct provenance *found)
{
	struct search search = { .places = places, .found = found };
	const char *root = places->root;

	if (chosen) {
		offer(&search, open_named(&search, chosen[0] == '/' ? "" : root, chosen),
		      ORIGIN_VMLINUX);
	} else {
		try_cache(&search, ORIGIN_VMLINUX, "elf");
		try(&search, ORIGIN_VMLINUX, "%s%svmlinux", root, *root ? "/" : "");
		try(&search, ORIGIN_VMLINUX, "/boot/vmlinux");
		if (!*root && release)
			try_installed_kernels(&search, release);
	}
	if (found->debug)
		found->problem = PROBLEM_NONE;
}
