// SPDX-License-Identifier: GPL-2.0
/* Lines of source files, for the field "srccode". */
#include "base/file.h"
#include "views/script/parts.h"

struct source_file {
	struct text text; /* with a NUL for each newline */
	VEC(size_t) starts;
};

struct source_lines {
	struct interner paths;
	VEC(struct source_file) files;
	struct table last_by_tid;
};

static void load(struct source_file *file, const char *path)
{
	if (read_file(path, &file->text))
		return;
	text_string(&file->text);
	for (size_t at = 0; at < file->text.n;) {
		char *end = memchr(file->text.v + at, '\n', file->text.n - at) ?:
				    file->text.v + file->text.n;

		vec_push(&file->starts, at);
		*end = '\0';
		at = end + 1 - file->text.v;
	}
}

static const struct source_file *file_at(struct source_lines *sources, const char *path, size_t len)
{
	u32 id = intern(&sources->paths, path, len);

	if (id == sources->files.n)
		load(vec_add(&sources->files), sources->paths.items.v[id].key);
	return &sources->files.v[id];
}

const char *source_line(struct script *script, const struct line *line, u32 *number, bool *repeated)
{
	struct resolver *resolver = script->session->resolver;
	const struct source_file *file;
	const char *srcline, *colon;
	struct location place;
	char *text;

	resolver_locate(resolver, line->thread, line->sample->cpumode, line->sample->ip, &place);
	if (!place.dso)
		return NULL;
	srcline = resolver_srcline(resolver, place.dso, place.addr, NULL, SRCLINE_FULL_PATH);
	colon = strrchr(srcline, ':');
	*number = colon ? strtoul(colon + 1, NULL, 10) : 0;
	if (!*number)
		return NULL;
	script->sources = script->sources ?: xcalloc(1, sizeof(*script->sources));
	file = file_at(script->sources, srcline, colon - srcline);
	if (*number > file->starts.n)
		return NULL;
	text = file->text.v + file->starts.v[*number - 1];
	*repeated = table_put(&script->sources->last_by_tid, (u32)line->thread->tid, text) == text;
	return text;
}

void source_lines_free(struct source_lines *sources)
{
	if (!sources)
		return;
	vec_for_each(file, &sources->files) {
		text_free(&file->text);
		vec_free(&file->starts);
	}
	vec_free(&sources->files);
	interner_free(&sources->paths);
	table_free(&sources->last_by_tid);
	free(sources);
}
