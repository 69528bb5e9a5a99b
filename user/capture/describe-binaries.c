// SPDX-License-Identifier: GPL-2.0
/*
 * Build ids, and perf's cache of binaries:
 *
 *	CACHE/usr/bin/true/ID/elf
 *	CACHE/.build-id/I/D -> ../../usr/bin/true/ID
 *
 * The cache is a convenience, so failing to fill it is not an error.
 */
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/draft.h"
#include "base/file.h"
#include "capture/describe.h"
#include "symbols/elf/image.h"
#include "symbols/search.h"

#define VDSO_NAME	     "[vdso]"
#define CACHE_DIRECTORY_MODE 0755

struct id_list {
	struct text *out;
	struct summary *summary;
	const char *cache; /* NULL to leave it alone */
	bool everything; /* not just what was sampled */
};

/* A binary, and how the cache gets its content: from ->source if it is not NULL, else ->image. */
struct cache_entry {
	const char *name, *leaf;
	const struct build_id *id;
	const char *source;
	const struct image *image;
};

static void make_parents(char *path)
{
	for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		mkdir(path, CACHE_DIRECTORY_MODE);
		*slash = '/';
	}
}

/* The file appears whole or not at all. Only its owner reads it, as kallsyms may be secret. */
static int store_copy(const char *path, const void *data, size_t size)
{
	struct draft draft;
	int ret = draft_open(&draft, path, 0600)	  ?:
			  write_all(draft.fd, data, size) ?:
							    draft_commit(&draft, NULL);

	draft_close(&draft);
	return ret;
}

static int store(const struct cache_entry *entry, const char *path)
{
	struct text content = {};
	int ret;

	if (entry->source && !linkat(AT_FDCWD, entry->source, AT_FDCWD, path, AT_SYMLINK_FOLLOW))
		return 0;
	ret = entry->source ? read_file(entry->source, &content) :
			      -!image_read_all(entry->image, &content);
	ret = ret ?: store_copy(path, content.v, content.n);
	text_free(&content);
	return ret;
}

static void add_to_cache(const char *cache, const struct cache_entry *entry)
{
	struct build_id_name id = build_id_name(entry->id);
	const char *name = entry->name + (entry->name[0] == '/');
	char *link = xasprintf("%s/.build-id/%.2s/%s", cache, id.hex, id.hex + 2);
	char *target = xasprintf("../../%s/%s", name, id.hex);
	char *path = xasprintf("%s/%s/%s/%s", cache, name, id.hex, entry->leaf);

	if (access(link, F_OK)) {
		make_parents(path);
		make_parents(link);
		unlink(link); /* it may dangle */
		if (!store(entry, path) && symlink(target, link))
			unlink(path);
	}
	free(path);
	free(target);
	free(link);
}

static void add_entry(const struct id_list *list, u16 cpumode, const struct cache_entry *entry)
{
	if (!entry->id->size)
		return;
	emit_build_id(list->out, cpumode, entry->id->bytes, entry->id->size, entry->name);
	if (list->cache && entry->leaf)
		add_to_cache(list->cache, entry);
}

static void add_user_binary(const struct id_list *list, const char *path)
{
	struct cache_entry entry = { .name = path, .leaf = "elf", .source = path };
	struct image *image = NULL;

	if (!strcmp(path, VDSO_NAME)) {
		entry = (struct cache_entry){ .name = path, .leaf = "vdso" };
		image = image_of_own_vdso();
	} else if (path[0] == '/' && !strstr(path, "/../")) {
		image = image_open(path);
	}
	if (!image)
		return;
	entry.id = &image->build_id;
	entry.image = image;
	add_entry(list, PERF_RECORD_MISC_USER, &entry);
	image_close(image);
}

static void add_user_binaries(const struct id_list *list)
{
	struct interner done = {};

	vec_for_each(item, &list->summary->maps.items) {
		const struct summary_map *map = item->key;
		size_t known = done.items.n;

		if ((list->everything || summary_was_hit(list->summary, map->start, map->len)) &&
		    intern(&done, map->path, strlen(map->path)) == known)
			add_user_binary(list, map->path);
	}
	interner_free(&done);
}

static void add_kernel_binary(const struct id_list *list, const char *notes_path,
			      struct cache_entry entry)
{
	struct build_id id = {};
	struct text notes = {};

	if (!read_file(notes_path, &notes))
		build_id_from_notes(notes.v, notes.n, &id);
	entry.id = &id;
	add_entry(list, PERF_RECORD_MISC_KERNEL, &entry);
	text_free(&notes);
}

static void add_kernel_binaries(const struct id_list *list, const struct running_kernel *kernel)
{
	if (kernel->len)
		add_kernel_binary(list, "/sys/kernel/notes",
				  (struct cache_entry){ .name = KERNEL_FILE_NAME,
							.leaf = "kallsyms",
							.source = "/proc/kallsyms" });
	vec_for_each(module, &kernel->modules) {
		char *notes = xasprintf("/sys/module/%s/notes/.note.gnu.build-id", module->name);

		/* The installed file may not be the loaded one; kallsyms has the symbols anyway. */
		if (list->everything || summary_was_hit(list->summary, module->start, module->len))
			add_kernel_binary(list, notes,
					  (struct cache_entry){ .name = module->path });
		free(notes);
	}
}

void describe_build_ids(struct write_features *features, const struct capture_request *request,
			struct summary *summary, const struct running_kernel *kernel)
{
	struct id_list list = {
		.out = &features->body[FEATURE_BUILD_ID],
		.summary = summary,
		/* What a stack dump runs through is known only to the unwinder. */
		.everything = request->all_build_ids ||
			      events_have(&summary->events, PERF_SAMPLE_STACK_USER),
	};
	struct places places;

	image_setup();
	places_init(&places, NULL);
	list.cache = request->no_build_id_cache || !getenv("HOME") ? NULL : places.cache;
	list.out->n = 0;
	add_kernel_binaries(&list, kernel);
	add_user_binaries(&list);
	places_free(&places);
}
