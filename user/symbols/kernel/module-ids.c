// SPDX-License-Identifier: GPL-2.0
#include "symbols/kernel/module-ids.h"

#include "base/file.h"
#include "symbols/elf/image.h"

#define NOTES_OF(module) "/sys/module/" module "/notes/.note.gnu.build-id"
#define ANY_BUILD	 "any"

static void list_loaded(struct text *list)
{
	struct interner modules = {};

	if (read_folder("/sys/module", &modules))
		shortage_note();
	vec_for_each(module, &modules.items) {
		char *path = xasprintf(NOTES_OF("%s"), (const char *)module->key);
		struct build_id id;

		if (!build_id_read_notes(path, &id))
			text_printf(list, "%s\n", build_id_name(&id).hex);
		free(path);
	}
	interner_free(&modules);
}

void module_ids_read(const char *kallsyms, struct text *list)
{
	char *path = xasprintf("%s" MODULE_IDS_SUFFIX, kallsyms);

	if (!strcmp(kallsyms, LIVE_KALLSYMS))
		list_loaded(list);
	else if (read_file(path, list))
		text_puts(list, ANY_BUILD "\n");
	free(path);
}

enum listed_build module_ids_find(const char *kallsyms, const struct dso *module)
{
	enum listed_build found = BUILD_OTHER;
	struct text list = {};

	if (!module->build_id.size)
		return BUILD_UNKNOWN;
	module_ids_read(kallsyms, &list);
	if (strcasestr(text_string(&list), build_id_name(&module->build_id).hex))
		found = BUILD_SAME;
	else if (strcasestr(text_string(&list), ANY_BUILD))
		found = BUILD_UNKNOWN;
	text_free(&list);
	return found;
}

bool module_is_rebuilt(const struct dso *module)
{
	const char *name = module->short_name;
	struct build_id loaded = {};
	char *notes;

	if (!module->build_id.size || strlen(name) < 2)
		return false;
	notes = xasprintf(NOTES_OF("%.*s"), (int)strlen(name) - 2, name + 1);
	build_id_read_notes(notes, &loaded);
	free(notes);
	return loaded.size && !build_id_matches(&loaded, &module->build_id);
}
