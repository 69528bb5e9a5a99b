// SPDX-License-Identifier: GPL-2.0
/* Lines of source files, for the field "srccode". */
#include "base/file.h"
#include "symbols/srcline.h"
#include "views/script/parts.h"

struct source_file {
	struct text text; /* with a NUL for each newline */
	VEC(size_t) starts;
};

struct source_files {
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

static const struct source_file *file_at(struct source_files *sources, const char *path, size_t len)
{
	u32 id = intern(&sources->paths, path, len);

	if (id == sources->files.n)
		load(vec_add(&sources->files), sources->paths.items.v[id].key);
	return &sources->files.v[id];
}

const char *source_text(struct script *script, const struct line *line, u32 *number, bool *repeated)
{
	struct location at = locate_sample(line->sample);
	const struct source_line *source =
		describe(script->stream->symbols, &at, DESCRIBE_LINE).source;
	const struct source_file *file;
	char *text;

	if (!source || !source->file || !source->line)
		return NULL;
	*number = source->line;
	script->sources = script->sources ?: xcalloc(1, sizeof(*script->sources));
	script->scratch.n = 0;
	text_source_path(&script->scratch, source);
	file = file_at(script->sources, script->scratch.v, script->scratch.n);
	if (*number > file->starts.n)
		return NULL;
	text = file->text.v + file->starts.v[*number - 1];
	*repeated = table_put(&script->sources->last_by_tid, (u32)line->sample->thread->tid,
			      text) == text;
	return text;
}

void source_files_free(struct source_files *sources)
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
