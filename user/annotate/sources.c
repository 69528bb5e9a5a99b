// SPDX-License-Identifier: GPL-2.0
#include "annotate/sources.h"

#include <errno.h>

#include "symbols/code.h"
#include "symbols/elf/image.h"
#include "symbols/srcline.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BLANKS		" \t\r\f\v"
#define NAME_A_COPY	"name a copy of that build's source with --prefix and --prefix-strip"

enum problem_kind {
	SOURCE_UNREADABLE,
	SOURCE_DIFFERENT,
	SOURCE_NEWER,
	SOURCE_ON_TRUST,
	SOURCE_WITHOUT_LINES,
};

static __printf(4, 5) const char *note(struct sources *sources, const struct dso *dso,
				       enum problem_kind kind, const char *format, ...)
{
	const u64 key[] = { (uintptr_t)dso->binary, kind };
	const u32 id = intern(&sources->kinds, key, sizeof(key));
	const char *problem;
	struct text text = {};
	va_list args;

	if (kind == SOURCE_WITHOUT_LINES && id < sources->problems.n)
		return sources->problems.v[id].first;
	va_start(args, format);
	text_vprintf(&text, format, args);
	va_end(args);
	problem = arena_copy(&sources->arena, text.v, text.n);
	text_free(&text);
	if (id == sources->problems.n)
		vec_add(&sources->problems)->first = problem;
	else
		sources->problems.v[id].more++;
	return problem;
}

static const struct source_file *open_under(struct sources *sources, const char *folder,
					    const char *path)
{
	char *whole = xasprintf("%s%s%s", folder, *path == '/' ? "" : "/", path);
	const struct source_file *file = source_files_renew(&sources->files, whole);

	free(whole);
	return file;
}

/* The file's own name always stays. */
static const char *strip_folders(const char *path, int count)
{
	for (const char *slash; count-- > 0 && (slash = strchr(path + strspn(path, "/"), '/'));)
		path = slash;
	return path;
}

static const struct source_file *open_source(struct sources *sources, const char *path)
{
	const struct source_options *options = &sources->options;
	const struct source_file *file;

	if (options->prefix)
		return open_under(sources, options->prefix, strip_folders(path, options->strip));
	file = sources->symfs ? open_under(sources, sources->symfs, path) : NULL;
	return file && !file->errnum ? file : source_files_renew(&sources->files, path);
}

static u64 build_time(struct sources *sources, const struct dso *dso)
{
	u64 *time = table_get(&sources->build_times, (uintptr_t)dso->binary);

	if (!time) {
		time = arena_alloc(&sources->arena, sizeof(*time));
		*time = code_built_by(sources->symbols, dso);
		table_put(&sources->build_times, (uintptr_t)dso->binary, time);
	}
	return *time;
}

/* A fresh checkout is always newer than the binary, so --prefix is the user's word for it. */
static struct source_verdict judge(struct sources *sources, const struct dso *dso,
				   const struct source_file *file, const u8 *checksum)
{
	struct source_verdict verdict = {};

	if (file->errnum)
		verdict.problem = note(sources, dso, SOURCE_UNREADABLE,
				       "cannot read the source %s: %s; " NAME_A_COPY, file->path,
				       file->errnum == EINVAL ? "it is no regular file" :
								strerror(file->errnum));
	else if (checksum && memcmp(checksum, file->checksum, sizeof(file->checksum)) != 0)
		verdict.problem = note(
			sources, dso, SOURCE_DIFFERENT,
			"the source %s has changed since %s was built, and is not shown; rebuild and record again, or " NAME_A_COPY,
			file->path, dso->short_name);
	else if (checksum || file->modified <= build_time(sources, dso))
		verdict.file = file;
	else if (sources->options.prefix)
		verdict = (struct source_verdict){
			file,
			note(sources, dso, SOURCE_ON_TRUST,
			     "the source %s is newer than %s, and is right only if it is a copy of that build's",
			     file->path, dso->short_name)
		};
	else
		verdict.problem = note(
			sources, dso, SOURCE_NEWER,
			"the source %s is newer than %s, and is not shown; rebuild and record again, or if it is unchanged, add --prefix /",
			file->path, dso->short_name);
	return verdict;
}

struct source_verdict sources_find(struct sources *sources, const struct dso *dso,
				   const struct source_line *source)
{
	const uintptr_t binary = (uintptr_t)dso->binary;
	struct text *key = &sources->scratch;
	u32 id;

	key->n = 0;
	text_put(key, &binary, sizeof(binary));
	text_source_path(key, source);
	id = intern(&sources->asked, key->v, key->n);
	if (id == sources->verdicts.n)
		vec_push(&sources->verdicts,
			 judge(sources, dso,
			       open_source(sources, text_string(key) + sizeof(binary)),
			       source->checksum));
	return sources->verdicts.v[id];
}

const char *sources_lack_lines(struct sources *sources, const struct dso *dso)
{
	const struct image *debug =
		dso->kind == DSO_USER ? symbols_debug_files(sources->symbols, dso).own : NULL;

	if (dso->kind != DSO_USER || (debug && image_has_lines(debug)))
		return NULL;
	return note(
		sources, dso, SOURCE_WITHOUT_LINES,
		"%s has no source lines; build it with -g, install its debug package, or set DEBUGINFOD_URLS",
		dso->short_name);
}

void text_source_line(struct text *out, const char *line, bool with_indent)
{
	size_t size;

	line += starts_with(line, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
	line += with_indent ? 0 : strspn(line, BLANKS);
	for (size = strlen(line); size && strchr(BLANKS, line[size - 1]);)
		size--;
	text_put(out, line, size);
}

void sources_notices(struct sources *sources, void (*notice)(const char *line))
{
	vec_for_each(problem, &sources->problems) {
		sources->scratch.n = 0;
		text_puts(&sources->scratch, problem->first);
		if (problem->more)
			text_printf(&sources->scratch, " (and so for %zu more)", problem->more);
		notice(text_string(&sources->scratch));
	}
}

void sources_free(struct sources *sources)
{
	source_files_free(&sources->files);
	interner_free(&sources->asked);
	vec_free(&sources->verdicts);
	table_free(&sources->build_times);
	interner_free(&sources->kinds);
	vec_free(&sources->problems);
	text_free(&sources->scratch);
	arena_free(&sources->arena);
}
