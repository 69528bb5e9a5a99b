// SPDX-License-Identifier: GPL-2.0
/* The build ids of a recording, the copies in the cache, and the notes on its files. */
#include "base/file.h"
#include "capture/describe.h"
#include "format/file-notes.h"
#include "symbols/elf/image.h"
#include "symbols/kernel/module-ids.h"

#define KALLSYMS_TRIES 3

struct id_list {
	struct text *ids, *notes;
	struct summary *summary;
	bool everything; /* not just what was sampled */
};

static void list_id(const struct id_list *list, u16 cpumode, const struct build_id *id,
		    const char *name)
{
	if (id->size)
		emit_build_id(list->ids, cpumode, id->bytes, id->size, name);
}

/* The list has one id for a path. A note says where that is not the id of an inode, or seems not to be. */
static void add_file(const struct id_list *list, const struct mapped_file *file)
{
	struct build_id kept = mapped_file_keep(&list->summary->files, file);
	struct file_note note = { .path = file->path, .identity = file->identity, .id = file->id };

	if (file->first == file)
		list_id(list, PERF_RECORD_MISC_USER, &file->id, file->path);
	if (kept.size && !file->id.size) {
		note.kind = NOTE_CHECKSUM;
		note.id = kept;
	} else if (file->goes_by_inode && file->state != MAPPED_VDSO &&
		   (file->id.size || file->first->id.size) &&
		   (file->first != file || !mapped_file_is_in_place(file))) {
		note.kind = NOTE_BUILD_ID;
	}
	if (note.kind)
		emit_file_note(list->notes, &note);
}

static void add_user_binaries(const struct id_list *list)
{
	struct table done = {};

	vec_for_each(item, &list->summary->maps.items) {
		const struct summary_map *map = item->key;

		if ((list->everything || summary_was_hit(list->summary, map->start, map->len)) &&
		    !table_put(&done, (uintptr_t)map->file, &done))
			add_file(list, map->file);
	}
	table_free(&done);
}

/* If a module changes meanwhile, the copy may have either build; @ids then vouches for none. */
static int read_kallsyms(struct text *kallsyms, struct text *ids)
{
	for (int tries = KALLSYMS_TRIES; tries; tries--) {
		struct text later = {};
		bool is_steady;

		kallsyms->n = 0;
		module_ids_read(LIVE_KALLSYMS, ids);
		if (read_file(LIVE_KALLSYMS, kallsyms))
			return -1;
		module_ids_read(LIVE_KALLSYMS, &later);
		is_steady = !strcmp(text_string(ids), text_string(&later));
		text_free(&later);
		if (is_steady)
			break;
		ids->n = 0;
	}
	return 0;
}

static void cache_kallsyms(const char *cache, const struct build_id *id)
{
	struct text kallsyms = {}, ids = {};

	if (!read_kallsyms(&kallsyms, &ids)) {
		const struct cache_entry list = {
			KERNEL_FILE_NAME, "kallsyms" MODULE_IDS_SUFFIX, *id, -1, ids.v,
			.size = ids.n
		};
		const struct cache_entry copy = { KERNEL_FILE_NAME, "kallsyms",	       *id, -1,
						  kallsyms.v,	    .size = kallsyms.n };

		/* A new copy must not come to lie beside an older list. */
		if (!cache_add(cache, &list))
			cache_add(cache, &copy);
	}
	text_free(&ids);
	text_free(&kallsyms);
}

static void add_kernel(const struct id_list *list)
{
	const char *cache = list->summary->files.cache;
	struct build_id id;

	build_id_read_notes(KERNEL_NOTES, &id);
	list_id(list, PERF_RECORD_MISC_KERNEL, &id, KERNEL_FILE_NAME);
	if (id.size && cache && cache_lacks(cache, &id, "kallsyms", 0))
		cache_kallsyms(cache, &id);
}

/* The list has the first build at a path. The maps of later ones have their own ids. */
static void add_module(const struct id_list *list, const struct running_kernel *kernel,
		       const struct running_module *module)
{
	bool is_wanted = list->everything;

	vec_for_each(load, &kernel->modules) {
		if (strcmp(load->path, module->path) != 0)
			continue;
		if (load < module)
			return;
		is_wanted = is_wanted || summary_was_hit(list->summary, load->start, load->len);
	}
	if (is_wanted)
		list_id(list, PERF_RECORD_MISC_KERNEL, &module->id, module->path);
}

void describe_build_ids(struct write_features *features, const struct capture_request *request,
			struct summary *summary, const struct running_kernel *kernel)
{
	struct id_list list = {
		.ids = &features->body[FEATURE_BUILD_ID],
		.notes = &features->body[FEATURE_FILE_NOTES],
		.summary = summary,
		/* What a stack dump or the branches run through is known only to the reader. */
		.everything = request->all_build_ids ||
			      events_have(&summary->events,
					  PERF_SAMPLE_STACK_USER | PERF_SAMPLE_BRANCH_STACK),
	};

	list.ids->n = 0;
	list.notes->n = 0;
	if (kernel->len && summary->has_header)
		add_kernel(&list);
	vec_for_each(module, &kernel->modules)
		add_module(&list, kernel, module);
	add_user_binaries(&list);
	if (summary->files.cache_errnum)
		request->note(
			"cannot copy binaries to %s: %s; their names will be lost if they change or go",
			summary->files.cache, strerror(summary->files.cache_errnum));
	runtimes_save(&summary->runtimes, &summary->processes, list.notes, request);
}
