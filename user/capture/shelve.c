// SPDX-License-Identifier: GPL-2.0
#include "capture/shelve.h"

#include <ctype.h>
#include <fts.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "capture/cache.h"
#include "capture/synth.h"
#include "symbols/kernel/module-ids.h"
#include "symbols/search.h"

#define KALLSYMS "kallsyms"

/* From the hexadecimal digits that @text starts with. Empty if they are not a build id. */
static struct build_id id_from_text(const char *text)
{
	size_t digits = strspn(text, "0123456789abcdef");
	struct build_id id = {};

	if (digits % 2 || digits > 2UL * BUILD_ID_MAX || isalpha((u8)text[digits]))
		return id;
	for (; digits; digits -= 2, text += 2)
		id.bytes[id.size++] = strtoul((char[]){ text[0], text[1], '\0' }, NULL, 16);
	return id;
}

static struct build_id archived_kernel(const char *folder)
{
	char *path = xasprintf("%s/" ARCHIVED_KERNEL_ID, folder);
	struct text text = {};
	struct build_id id;

	read_file(path, &text);
	id = id_from_text(text_string(&text));
	text_free(&text);
	free(path);
	return id;
}

static struct build_id id_inside(const char *path)
{
	struct image *image = image_open(path);
	struct build_id id = image ? image->build_id : (struct build_id){};

	image_close(image);
	return id;
}

/* Cuts "NAME/ID/LEAF", as the cache has it, to NAME. Returns false for any other path. */
static bool take_place(struct cache_entry *entry, char *name, const FTSENT *file)
{
	size_t tail = file->fts_namelen + file->fts_parent->fts_namelen + 2;
	struct build_id id = id_from_text(file->fts_parent->fts_name);

	if (file->fts_level < 3 || id.size < sizeof(u64) || starts_with(name, CACHE_FOLDER "/"))
		return false;
	name[strlen(name) - tail] = '\0';
	entry->id = id;
	return true;
}

static void identify(struct cache_entry *entry, char *name, const char *folder, const FTSENT *file)
{
	if (take_place(entry, name, file))
		return;
	if (!strcmp(name, ARCHIVED_KALLSYMS) ||
	    !strcmp(name, ARCHIVED_KALLSYMS MODULE_IDS_SUFFIX)) {
		entry->name = KERNEL_FILE_NAME;
		entry->id = archived_kernel(folder);
		return;
	}
	entry->id = id_inside(file->fts_path);
	if (starts_with(name, CACHE_FOLDER "/"))
		entry->name = strcmp(entry->leaf, "vdso") != 0 ? "[archived]" : "[vdso]";
	else
		entry->leaf = starts_with(name, &DEBUG_ROOT[1]) ? "debug" : "elf";
}

static int shelve_file(const char *folder, const FTSENT *file, const char *cache,
		       struct shelved *count, struct error *err)
{
	char *name = xstrdup(file->fts_path + strlen(folder) + 1);
	struct cache_entry entry = { name, file->fts_name, .fd = open_regular(file->fts_path),
				     .size = file->fts_statp->st_size,
				     .modified = timespec_ns(&file->fts_statp->st_mtim) };
	int ret = 0;

	identify(&entry, name, folder, file);
	if (!entry.id.size)
		count->nameless += strcmp(name, ARCHIVED_KERNEL_ID) != 0;
	else if (entry.fd < 0 || cache_add(cache, &entry))
		ret = fail_errno(err, "cannot put %s into %s", name, cache);
	else
		count->files++;
	if (entry.fd >= 0)
		close(entry.fd);
	free(name);
	return ret;
}

int shelve_tree(const char *folder, const char *cache, struct shelved *count, struct error *err)
{
	FTS *tree = fts_open((char *[]){ (char *)folder, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
	const FTSENT *file;
	int ret = 0;

	if (!tree)
		return fail_errno(err, "cannot read %s", folder);
	image_setup();
	while (!ret && (file = fts_read(tree))) {
		if (file->fts_info == FTS_F)
			ret = shelve_file(folder, file, cache, count, err);
	}
	fts_close(tree);
	return ret;
}
