// SPDX-License-Identifier: GPL-2.0
#include "symbols/kernel/module-ids.h"

#include "base/file.h"
#include "symbols/elf/image.h"

void module_ids_add(struct text *list, const struct build_id *id)
{
	if (id->size)
		text_printf(list, "%s\n", build_id_name(id).hex);
}

bool module_ids_exclude(const char *kallsyms, const struct dso *module)
{
	char *path = xasprintf("%s" MODULE_IDS_SUFFIX, kallsyms);
	struct text list = {};
	const bool excludes = module->build_id.size && !read_file(path, &list) &&
			      !strstr(text_string(&list), build_id_name(&module->build_id).hex);

	text_free(&list);
	free(path);
	return excludes;
}

bool module_is_rebuilt(const struct dso *module)
{
	const char *name = module->short_name;
	struct build_id loaded = {};
	char *notes;

	if (!module->build_id.size || strlen(name) < 2)
		return false;
	notes = xasprintf("/sys/module/%.*s/notes/.note.gnu.build-id", (int)strlen(name) - 2,
			  name + 1);
	build_id_read_notes(notes, &loaded);
	free(notes);
	return loaded.size && !build_id_matches(&loaded, &module->build_id);
}
