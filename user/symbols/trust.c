// SPDX-License-Identifier: GPL-2.0
#include "symbols/trust.h"

#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "format/file-notes.h"
#include "symbols/binary.h"

/* The path as the process sees it, the mapping, the program, and the path as its parent sees it. */
#define LIVE_PATHS (ROUTES + 1)

static bool has_inode(const struct dso *dso)
{
	return dso->identity.ino && dso->id_scope != ID_OF_MAPPING;
}

/* A disk may have had another number before a reboot; other devices are too alike for that. */
static bool is_same_inode(int fd, const struct dso *dso)
{
	enum file_match match = has_inode(dso) ? file_match(fd, &dso->identity) : FILE_OTHER;

	return match == FILE_SAME || (match == FILE_SAME_NUMBER && dso->identity.maj);
}

/* A time in the future is from another machine's clock, and says nothing. */
static bool was_written_since(int fd, const struct dso *dso)
{
	u64 modified = file_times(fd).modified;

	return dso->first_map.passed && modified > dso->first_map.passed &&
	       modified <= clock_ns(CLOCK_REALTIME);
}

static bool is_on_same_device(int fd, const struct dso *dso)
{
	struct stat st;

	return has_inode(dso) && !fstat(fd, &st) &&
	       st.st_dev == makedev(dso->identity.maj, dso->identity.min);
}

static bool has_listed_id(const struct dso *dso)
{
	struct image *image = image_open(dso->name);
	bool has = image && build_id_matches(&image->build_id, &dso->build_id);

	image_close(image);
	return has;
}

/*
 * perf reads ids when the recording ends, from whatever is at each path by then. @fd is what is
 * there now. If that was there then too, but is not what was mapped, the id proves nothing.
 */
static bool discredits_id(const struct symbols *symbols, const struct dso *dso, int fd)
{
	struct file_times times = file_times(fd);
	bool was_there = max(times.born, times.modified) <= symbols->rec->times.modified;
	bool is_same = is_same_inode(fd, dso);

	if (!is_same && dso->id_scope == ID_OF_SHARED_PATH && is_on_same_device(fd, dso))
		return true;
	return symbols->is_original && was_there && (!is_same || was_written_since(fd, dso)) &&
	       has_listed_id(dso);
}

static enum trust trust_by_file(const struct symbols *symbols, const struct dso *dso)
{
	bool doubted;
	int fd = dso->build_id.size && !dso->first_map.is_local ? -1 : open_regular(dso->name);

	if (dso->build_id.size)
		doubted = fd >= 0 && discredits_id(symbols, dso, fd);
	else
		doubted = dso->first_map.is_first_hand || (fd >= 0 && is_on_same_device(fd, dso));
	if (fd >= 0)
		close(fd);
	return doubted ? TRUST_INODE : dso->build_id.size ? TRUST_BUILD_ID : TRUST_PATH;
}

static enum trust trust_by_recording(const struct symbols *symbols, const struct dso *dso)
{
	if (dso->id_scope == ID_OF_MAPPING)
		return dso->build_id.size ? TRUST_BUILD_ID : TRUST_INODE;
	if (dso->id_scope == ID_OF_RIVAL || dso->note)
		return TRUST_INODE;
	if (!has_inode(dso) || dso->identity.generation == GENERATION_INJECTED)
		return dso->build_id.size ? TRUST_BUILD_ID : TRUST_PATH;
	return trust_by_file(symbols, dso);
}

enum trust trust_of(const struct symbols *symbols, const struct dso *dso)
{
	enum trust trust = trust_by_recording(symbols, dso);

	/* A copy under --symfs has an inode of its own. */
	return trust == TRUST_INODE && symbols->options.symfs ? TRUST_PATH : trust;
}

/* NULL if there is no such way. */
static char *live_path(const struct dso *dso, int way)
{
	const struct sighting *map = &dso->first_map;
	s32 pid = way < ROUTES ? map->pid : map->ppid;

	if (pid <= 0)
		return NULL;
	return route_path(way < ROUTES ? way : ROUTE_ROOT, pid, dso->name, map->start, map->end);
}

char *find_mapped_inode(const struct dso *dso)
{
	for (int way = -1; way < LIVE_PATHS; way++) {
		char *path = way < 0 ? xstrdup(dso->name) : live_path(dso, way);
		int fd = path ? open_regular(path) : -1;
		bool found = fd >= 0 && is_same_inode(fd, dso);

		if (fd >= 0)
			close(fd);
		if (found)
			return path;
		free(path);
	}
	return NULL;
}

static bool is_trusted(const struct image *image, const struct dso *dso, enum trust trust)
{
	if (trust == TRUST_BUILD_ID)
		return build_id_matches(&dso->build_id, &image->build_id);
	return trust == TRUST_PATH || (image->fd >= 0 && is_same_inode(image->fd, dso) &&
				       !was_written_since(image->fd, dso));
}

/* Takes over @path, which may be NULL. */
static struct image *open_trusted(char *path, const struct dso *dso, enum trust trust)
{
	struct image *image = path ? image_open(path) : NULL;

	free(path);
	if (!image || is_trusted(image, dso, trust))
		return image;
	image_close(image);
	return NULL;
}

static struct image *open_at_path(const struct places *places, const struct dso *dso,
				  enum trust trust, struct provenance *found)
{
	char *path = places_path(places, dso->name);
	struct image *image = image_open(path);

	if (!image) {
		provenance_fail(found, path);
	} else if (is_trusted(image, dso, trust)) {
		provenance_set(found, PROBLEM_STRIPPED, path);
	} else {
		provenance_set(found, trust == TRUST_INODE ? PROBLEM_REPLACED : PROBLEM_BUILD_ID,
			       path);
		found->found_id = image->build_id;
		image_close(image);
		image = NULL;
	}
	free(path);
	return image;
}

static struct image *open_through_process(const struct dso *dso, enum trust trust,
					  struct provenance *found)
{
	for (int way = 0; way < LIVE_PATHS; way++) {
		struct image *image = open_trusted(live_path(dso, way), dso, trust);

		if (!image)
			continue;
		found->root = xasprintf("/proc/%d/root",
					way < ROUTES ? dso->first_map.pid : dso->first_map.ppid);
		return image;
	}
	return NULL;
}

static struct image *open_cached(const struct places *places, const struct build_id *id,
				 const struct dso *dso, enum trust trust)
{
	return id->size ? open_trusted(places_cached(places, id, "elf"), dso, trust) : NULL;
}

struct image *open_mapped_file(const struct symbols *symbols, const struct dso *dso,
			       enum trust trust, struct provenance *found)
{
	const struct places *places = &symbols->places;
	struct image *image = NULL;

	if (dso->note && dso->note->kind == NOTE_COPY)
		image = open_cached(places, &dso->note->id, dso, TRUST_PATH);
	if (!image) {
		image = open_at_path(places, dso, trust, found);
		found->is_unchecked = image && trust == TRUST_PATH && !symbols->options.symfs &&
				      dso->identity.generation != GENERATION_INJECTED;
	}
	if (!image && trust != TRUST_PATH && !*places->root)
		image = open_through_process(dso, trust, found);
	/* perf fills its cache with links, which keep a replaced file's inode. */
	if (!image && trust == TRUST_INODE)
		image = open_cached(places, &dso->build_id, dso, trust);
	if (trust != TRUST_BUILD_ID)
		found->id = image ? image->build_id : (struct build_id){};
	if (image && found->problem != PROBLEM_STRIPPED)
		provenance_set(found, PROBLEM_STRIPPED, dso->name);
	return image;
}
