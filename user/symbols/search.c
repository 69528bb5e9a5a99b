// SPDX-License-Identifier: GPL-2.0
#include "symbols/search.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <zlib.h>

#include "symbols/debuginfod.h"

#define CHECKSUM_BLOCK	    (256 << 10)
#define BUILD_ID_DEBUG_FILE DEBUG_ROOT "/.build-id/%.2s/%s.debug"

struct search {
	const struct places *places;
	struct provenance *found;
	enum symbol_origin code_origin;
	/* A debuglink's checksum, which stands in for the build id of a binary without one. */
	const u32 *checksum;
};

void places_init(struct places *places, const char *symfs)
{
	char *real = symfs ? realpath(symfs, NULL) : NULL;
	const char *home = symfs ?: getenv("HOME");

	places->root = xstrdup(!symfs || (real && !strcmp(real, "/")) ? "" : symfs);
	places->cache = home ? xasprintf("%s/" CACHE_FOLDER, home) : xstrdup(CACHE_FOLDER);
	free(real);
}

void places_free(struct places *places)
{
	free(places->root);
	free(places->cache);
}

static bool is_complete(const struct search *search)
{
	return search->found->code && search->found->debug;
}

static bool has_checksum(const struct image *image, u32 checksum)
{
	size_t size = image_size(image), at = 0, step;
	u8 *block = xmalloc(CHECKSUM_BLOCK);
	u32 sum = 0;

	while ((step = min_t(size_t, size - at, CHECKSUM_BLOCK)) &&
	       image_read(image, at, block, step)) {
		sum = crc32_z(sum, block, step);
		at += step;
	}
	free(block);
	return at == size && sum == checksum;
}

static bool belongs(const struct search *search, const struct image *image)
{
	if (search->found->id.size)
		return build_id_matches(&search->found->id, &image->build_id);
	return !search->checksum || has_checksum(image, *search->checksum);
}

/* Keeps the first image with a symbol table and the first with code, and closes any other. */
static void offer(struct search *search, struct image *image, enum symbol_origin origin)
{
	struct provenance *found = search->found;

	if (image && belongs(search, image)) {
		if (!found->debug && image_section(image, ".symtab")) {
			found->debug = image;
			found->origin = origin;
		}
		if (!found->code && image_has_code(image)) {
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
	char path[PATH_MAX];
	va_list args;
	int length;

	if (is_complete(search))
		return;
	va_start(args, format);
	length = vsnprintf(path, sizeof(path), format, args);
	va_end(args);
	if (length > 0 && length < PATH_MAX)
		offer(search, image_open(path), origin);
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

static void try_build_id_folder(struct search *search)
{
	struct build_id_name id = build_id_name(&search->found->id);

	if (search->found->id.size)
		try(search, ORIGIN_BUILD_ID_DEBUG, "%s" BUILD_ID_DEBUG_FILE, search->places->root,
		    id.hex, id.hex + 2);
}

static int folder_length(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? (int)(slash - path) : 0;
}

static void try_debuglink(struct search *search, const struct image *image)
{
	const Elf_Data *link = section_data(image_section(image, ".gnu_debuglink"));
	bool big = image->header.e_ident[EI_DATA] == ELFDATA2MSB;
	const char *root = search->places->root, *path = image->path, *name;
	int folder = folder_length(path), skip = min_t(int, folder, strlen(root));
	struct cursor c;
	u32 checksum;

	if (!link)
		return;
	c = cursor_over(link->d_buf, link->d_size, big != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__));
	name = cursor_string(&c);
	cursor_bytes(&c, -c.at % sizeof(checksum));
	checksum = cursor_u32(&c);
	if (c.failed)
		return;
	search->checksum = &checksum;
	try(search, ORIGIN_DEBUGLINK, "%s", name);
	try(search, ORIGIN_DEBUGLINK, "%.*s/%s", folder, path, name);
	try(search, ORIGIN_DEBUGLINK, "%.*s/.debug/%s", folder, path, name);
	try(search, ORIGIN_DEBUGLINK, "%s" DEBUG_ROOT "%.*s/%s", root, folder - skip, path + skip,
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

struct image *search_supplement(const struct places *places, const struct image *debug)
{
	const Elf_Data *link = section_data(image_section(debug, ".gnu_debugaltlink"));
	struct cursor c = cursor_over(link ? link->d_buf : NULL, link ? link->d_size : 0, false);
	const char *name = cursor_string(&c), *hex;
	struct build_id id = { .size = min_t(size_t, cursor_left(&c), BUILD_ID_MAX) };
	struct build_id_name id_name;
	struct image *image;
	char *real;

	if (!id.size || !debug->path)
		return NULL;
	memcpy(id.bytes, c.data + c.at, id.size);
	id_name = build_id_name(&id);
	hex = id_name.hex;
	/* A relative name starts from the file itself, not from a link to it. */
	real = name[0] == '/' ? NULL : realpath(debug->path, NULL);
	image = open_by_id(&id, real ? xasprintf("%.*s/%s", folder_length(real), real, name) :
				       xasprintf("%s%s", places->root, name));
	free(real);
	image = image ?:
			open_by_id(&id, xasprintf("%s/" CACHE_ENTRY "/debug", places->cache, hex,
						  hex + 2));
	image = image ?:
			open_by_id(&id,
				   xasprintf("%s" BUILD_ID_DEBUG_FILE, places->root, hex, hex + 2));
	return image ?: search_remote_debug(&id);
}

/*
 * Opens the file that the recording or the user named, and notes what is wrong with it, if
 * anything.
 */
static struct image *open_named(struct search *search, const char *root, const char *name)
{
	char *path = xasprintf("%s%s%s", root, *root && *name != '/' ? "/" : "", name);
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

void search_program(const struct places *places, const char *name, struct provenance *found)
{
	struct search search = { .places = places, .found = found };
	struct image *named = open_named(&search, places->root, name);
	const char *root = places->root;
	int folder = folder_length(name);

	if (named && !found->id.size)
		found->id = named->build_id;
	if (named)
		try_debuglink(&search, named);
	try_cache(&search, ORIGIN_CACHE, "elf");
	try_cache(&search, ORIGIN_CACHE_DEBUG, "debug");
	try(&search, ORIGIN_FEDORA_DEBUG, "%s" DEBUG_ROOT "%s.debug", root, name);
	try(&search, ORIGIN_UBUNTU_DEBUG, "%s" DEBUG_ROOT "%s", root, name);
	try_build_id_folder(&search);
	offer(&search, named, ORIGIN_PATH);
	try(&search, ORIGIN_OPENEMBEDDED_DEBUG, "%s%.*s/.debug%s", root, folder, name,
	    name + folder);
	if (starts_with(name, "/usr/lib/"))
		try(&search, ORIGIN_UNMERGED_USR_DEBUG, "%s" DEBUG_ROOT "%s", root,
		    name + strlen("/usr"));
	if (!found->code)
		offer(&search, open_by_id(&found->id, remote_fetch(&found->id, REMOTE_EXECUTABLE)),
		      ORIGIN_CACHE);
	if (!found->debug)
		offer(&search, search_remote_debug(&found->id), ORIGIN_CACHE_DEBUG);
	conclude(&search);
}

void search_vdso(const struct places *places, struct provenance *found)
{
	struct search search = { .places = places, .found = found };

	found->problem = PROBLEM_MISSING;
	try_cache(&search, ORIGIN_CACHE, "vdso");
	try_build_id_folder(&search);
	/* With nothing to tell kernels apart by, this one's is the best guess. */
	if (!found->id.size && !*places->root)
		offer(&search, image_of_own_vdso(), ORIGIN_PATH);
	else if (!found->id.size)
		try(&search, ORIGIN_PATH, "%s/[vdso]", places->root);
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
