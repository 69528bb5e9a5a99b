// SPDX-License-Identifier: GPL-2.0
#include "symbols/jit/perf-map.h"

#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "format/file-notes.h"
#include "format/origin.h"
#include "symbols/binary.h"
#include "symbols/listing.h"

static void mark_contested(struct symbol_table *table)
{
	struct symbol *furthest = NULL;

	vec_for_each(symbol, &table->symbols) {
		if (furthest && symbol->start < furthest->end &&
		    (furthest->is_contested || strcmp(symbol->raw_name, furthest->raw_name) != 0)) {
			symbol->is_contested = true;
			furthest->is_contested = true;
		}
		if (!furthest || symbol->end >= furthest->end)
			furthest = symbol;
	}
}

size_t perf_map_parse(struct symbol_table *table, struct text *text)
{
	struct listing rest = listing_of(text), line;
	size_t skipped = 0;
	u64 start, size;

	while (listing_take_line(&rest, &line)) {
		if (line.at == line.end)
			continue;
		if (listing_take_hex(&line, &start) && listing_take_hex(&line, &size) && *line.at)
			symbol_table_add(table, start, size, line.at)->shown_name = line.at;
		else
			skipped++;
	}
	symbol_table_index(table);
	mark_contested(table);
	return skipped;
}

int read_jit_file(const char *path, u64 offset, struct text *into)
{
	int fd = open_regular(path), ret, errnum;

	if (fd < 0)
		return -1;
	ret = read_part(fd, offset, LIMIT_JIT_FILE, into);
	errnum = errno;
	close(fd);
	errno = errnum;
	return ret;
}

char *jit_file_notice(const struct provenance *found)
{
	if (found->problem == PROBLEM_UNREADABLE && found->errnum == EFBIG)
		return xasprintf("%s is beyond the limit of " LIMIT_JIT_FILE_TEXT
				 ", so the code that it lists has no names",
				 found->path);
	if (found->problem == PROBLEM_STALE || found->problem == PROBLEM_REPLACED)
		return xasprintf("%s is from another process than the recorded one; not using it",
				 found->path);
	return NULL;
}

/* All zeros if there is no such regular file. */
static struct file_times times_of(const char *path, struct stat *st)
{
	int fd = path ? open_regular(path) : -1;
	struct file_times times = {};

	*st = (struct stat){};
	if (fd < 0)
		return times;
	fstat(fd, st);
	times = file_times(fd);
	close(fd);
	return times;
}

static bool exists(const char *path)
{
	struct stat st;

	times_of(path, &st);
	return st.st_mode;
}

bool perf_map_exists(const struct symbols *symbols, s32 pid)
{
	char *name = xasprintf(PERF_MAP_NAME, pid), *rooted = places_path(&symbols->places, name);
	char *live = recording_is_local(symbols->rec) ? perf_map_of_process(pid) : NULL;
	bool found = file_note_find(symbols->rec, name, &(struct file_identity){}) ||
		     exists(name) || exists(live) || (*symbols->places.root && exists(rooted));

	free(live);
	free(rooted);
	free(name);
	return found;
}

struct map_place {
	char *path;
	bool is_certain; /* the user vouches for it, or the recorded process is still there */
	bool is_stale;
};

/* Nothing removes a map when its process ends, and pids come round again. */
static struct map_place place_on_host(const struct symbols *symbols, const struct dso *dso)
{
	const struct sighting *map = &dso->first_map;
	u64 started = map->is_local ? process_start_time(map->pid) : 0;
	bool is_live = started && (!map->passed || started <= map->passed);
	char *own = is_live ? perf_map_of_process(map->pid) : NULL;
	struct stat ours, theirs;
	u64 written = times_of(dso->name, &ours).modified + FILE_TIME_SLACK;
	bool is_stale;

	if (own &&
	    (times_of(own, &theirs).modified || errno != EACCES || !ends_with(own, dso->name)) &&
	    (theirs.st_dev != ours.st_dev || theirs.st_ino != ours.st_ino ||
	     !ends_with(own, dso->name)))
		return (struct map_place){ own, true, false };
	free(own);
	if (is_live)
		is_stale = written < started;
	else
		is_stale =
			(started && written >= started) ||
			(symbols->is_original && map->is_new && written < symbols->rec->times.born);
	return (struct map_place){ xstrdup(dso->name), is_live, ours.st_mode && is_stale };
}

static struct map_place place_of(const struct symbols *symbols, const struct dso *dso)
{
	char *rooted = places_path(&symbols->places, dso->name);

	if (symbols->options.symfs && exists(rooted))
		return (struct map_place){ rooted, true, false };
	free(rooted);
	return place_on_host(symbols, dso);
}

/* What the process went on to write may name code that had run by then, or its successor. */
static void use_saved(struct binary *binary, const struct file_note *saved, bool is_certain)
{
	struct text *file = &binary->later_listing;
	bool continues;

	swap(*file, binary->listing);
	continues = file->n >= saved->size && saved->size &&
		    !memcmp(file->v, saved->contents, saved->size);
	if (continues ? file->n > saved->size : is_certain)
		perf_map_parse(&binary->later_table, file);
	else
		text_free(file);
	text_put(&binary->listing, saved->contents, saved->size);
	provenance_set(&binary->provenance, PROBLEM_NONE, binary->dso->name);
	binary->provenance.is_saved = true;
}

void perf_map_load(struct binary *binary)
{
	struct map_place place = place_of(binary->symbols, binary->dso);
	struct provenance *found = &binary->provenance;

	provenance_set(found, place.is_stale ? PROBLEM_STALE : PROBLEM_NONE, place.path);
	if (!place.is_stale && read_jit_file(place.path, 0, &binary->listing))
		provenance_fail(found, place.path);
	if (binary->dso->note)
		use_saved(binary, binary->dso->note, place.is_certain);
	free(place.path);
	if (found->problem)
		return;
	if (perf_map_parse(&binary->table, &binary->listing))
		found->damaged = xstrdup(found->path);
	if (binary->table.symbols.n || binary->later_table.symbols.n)
		found->origin = ORIGIN_JIT_MAP;
	else
		found->problem = PROBLEM_FORMAT;
}
