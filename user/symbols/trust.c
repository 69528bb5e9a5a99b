// SPDX-License-Identifier: GPL-2.0
#include "symbols/trust.h"

#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "format/file-notes.h"
#include "symbols/binary.h"
#include "symbols/elf/contents.h"

/* The path as the process sees it, the mapping, the program, and the path as its parent sees it. */
#define LIVE_PATHS (ROUTES + 1)
/* How far the clock of samples may be from the time since boot, and a recorder's end from its last. */
#define BOOT_CLOCK_SLACK (2 * NSEC_PER_SEC)

#define DELETED " (deleted)"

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

static void find_sample_times(struct task *task)
{
	struct symbols *symbols = container_of(task, struct symbols, find_sample_times);

	symbols->found_sample_times = recording_find_sample_times(symbols->rec);
}

/* @time is by the wall clock. One in the future is from another machine's, and says nothing. */
static bool is_after_mapping(struct symbols *symbols, const struct dso *dso, u64 time)
{
	const struct recording *rec = symbols->rec;
	const struct sighting *map = &dso->first_map;

	if (!map->passed || time > clock_ns(CLOCK_REALTIME))
		return false;
	if (time > map->passed || symbols->sample_times.last || time < rec->times.born)
		return time > map->passed;
	pool_finish_once(symbols->pool, &symbols->find_sample_times, find_sample_times);
	return time > (recording_time_passed(rec, symbols->found_sample_times, map->time) ?: time);
}

/* The time of modification can be set back. The other cannot, but a link changes it too. */
static bool may_have_changed(struct symbols *symbols, const struct dso *dso, int fd)
{
	struct file_times times = file_times(fd);

	return is_after_mapping(symbols, dso, times.modified) ||
	       (times.links == 1 && is_after_mapping(symbols, dso, times.changed));
}

static bool is_on_same_device(int fd, const struct dso *dso)
{
	struct stat st;

	return has_inode(dso) && !fstat(fd, &st) &&
	       st.st_dev == makedev(dso->identity.maj, dso->identity.min);
}

/*
 * A copy of a recording does not say when it was made. But samples count their time from the boot, so
 * if that is this one, a file shows whether it came to its path, or into perf's cache, by their end.
 */
static bool came_while_recorded(const struct symbols *symbols, const struct dso *dso,
				const struct file_times *file)
{
	u64 boot = clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_MONOTONIC);
	const struct sample_times *samples = &symbols->sample_times;
	u64 mapped = dso->first_map.time ?: samples->first;

	return samples->last && file->born >= boot &&
	       file->changed + BOOT_CLOCK_SLACK >= boot + mapped &&
	       file->changed <= boot + samples->last + BOOT_CLOCK_SLACK;
}

/*
 * perf reads ids when the recording ends, from whatever is at each path by then. @fd is what is
 * there now. If that was there then too, but is not what was mapped, the id proves nothing.
 */
static bool discredits_id(struct symbols *symbols, const struct dso *dso, int fd)
{
	struct file_times times = file_times(fd);
	bool is_same = is_same_inode(fd, dso), was_there;

	if (!is_same && dso->id_scope == ID_OF_SHARED_PATH && is_on_same_device(fd, dso))
		return true;
	was_there = max(times.born, times.modified) <= symbols->rec->times.modified &&
		    (symbols->is_original || came_while_recorded(symbols, dso, &times));
	return was_there && (!is_same || is_after_mapping(symbols, dso, times.modified)) &&
	       file_has_build_id(fd, &dso->build_id);
}

/* Whether what is at its path now shows that only the inode can be trusted. */
static bool path_raises_doubt(struct symbols *symbols, const struct dso *dso)
{
	int fd = open_regular(dso->name);
	bool doubted;

	if (fd < 0)
		return false;
	doubted = dso->build_id.size ? discredits_id(symbols, dso, fd) : is_on_same_device(fd, dso);
	close(fd);
	return doubted;
}

static enum trust trust_by_file(struct symbols *symbols, const struct dso *dso)
{
	const struct sighting *map = &dso->first_map;

	if (dso->build_id.size)
		return map->is_local && path_raises_doubt(symbols, dso) ? TRUST_INODE :
									  TRUST_BUILD_ID;
	return map->is_first_hand || path_raises_doubt(symbols, dso) ? TRUST_INODE : TRUST_PATH;
}

static enum trust trust_by_recording(struct symbols *symbols, const struct dso *dso)
{
	if (dso->id_scope == ID_OF_MAPPING)
		return dso->build_id.size ? TRUST_BUILD_ID : TRUST_INODE;
	if (dso->note && dso->note->kind == NOTE_CHECKSUM)
		return TRUST_CONTENTS;
	if (dso->id_scope == ID_OF_RIVAL || dso->note)
		return TRUST_INODE;
	if (!has_inode(dso) || dso->identity.generation == GENERATION_INJECTED)
		return dso->build_id.size ? TRUST_BUILD_ID : TRUST_PATH;
	return trust_by_file(symbols, dso);
}

enum trust trust_of(struct symbols *symbols, const struct dso *dso)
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

static bool is_trusted(struct symbols *symbols, const struct image *image, const struct dso *dso,
		       enum trust trust)
{
	struct build_id contents;

	switch (trust) {
	case TRUST_BUILD_ID:
		return build_id_matches(&dso->build_id, &image->build_id);
	case TRUST_CONTENTS:
		contents = image_contents_id(image);
		return build_id_matches(&dso->note->id, &contents);
	case TRUST_INODE:
		return image->fd >= 0 && is_same_inode(image->fd, dso) &&
		       !may_have_changed(symbols, dso, image->fd);
	default:
		return true;
	}
}

/* Takes over @path, which may be NULL. */
static struct image *open_trusted(struct symbols *symbols, char *path, const struct dso *dso,
				  enum trust trust)
{
	struct image *image = path ? image_open(path) : NULL;

	free(path);
	if (!image || is_trusted(symbols, image, dso, trust))
		return image;
	image_close(image);
	return NULL;
}

static struct image *open_at_path(struct symbols *symbols, const struct dso *dso, enum trust trust,
				  struct provenance *found)
{
	char *path = places_path(&symbols->places, dso->name);
	struct image *image = image_open(path);

	/* It may have been put back. */
	if (!image && ends_with(path, DELETED) &&
	    (trust == TRUST_BUILD_ID || trust == TRUST_CONTENTS)) {
		path[strlen(path) - strlen(DELETED)] = '\0';
		image = image_open(path);
	}
	if (!image) {
		provenance_fail(found, path);
	} else if (is_trusted(symbols, image, dso, trust)) {
		provenance_set(found, PROBLEM_STRIPPED, path);
	} else {
		provenance_set(found, trust == TRUST_BUILD_ID ? PROBLEM_BUILD_ID : PROBLEM_REPLACED,
			       path);
		found->found_id = image->build_id;
		image_close(image);
		image = NULL;
	}
	free(path);
	return image;
}

static struct image *open_through_process(struct symbols *symbols, const struct dso *dso,
					  enum trust trust, struct provenance *found)
{
	for (int way = 0; way < LIVE_PATHS; way++) {
		struct image *image = open_trusted(symbols, live_path(dso, way), dso, trust);

		if (!image)
			continue;
		found->root = xasprintf("/proc/%d/root",
					way < ROUTES ? dso->first_map.pid : dso->first_map.ppid);
		return image;
	}
	return NULL;
}

static struct image *open_cached(struct symbols *symbols, const struct build_id *id,
				 const struct dso *dso, enum trust trust)
{
	return id->size ? open_trusted(symbols, places_cached(&symbols->places, id, "elf"), dso,
				       trust) :
			  NULL;
}

struct image *open_mapped_file(struct symbols *symbols, const struct dso *dso, enum trust trust,
			       struct provenance *found)
{
	const struct places *places = &symbols->places;
	struct image *image = NULL;

	if (trust == TRUST_CONTENTS)
		image = open_cached(symbols, &dso->note->id, dso, TRUST_PATH);
	if (!image) {
		image = open_at_path(symbols, dso, trust, found);
		found->is_unchecked = image && trust == TRUST_PATH && !symbols->options.symfs &&
				      dso->identity.generation != GENERATION_INJECTED;
	}
	if (!image && trust != TRUST_PATH && !*places->root)
		image = open_through_process(symbols, dso, trust, found);
	/* perf fills its cache with links, which keep a replaced file's inode. */
	if (!image && trust == TRUST_INODE)
		image = open_cached(symbols, &dso->build_id, dso, trust);
	if (trust != TRUST_BUILD_ID)
		found->id = image ? image->build_id : (struct build_id){};
	if (image && found->problem != PROBLEM_STRIPPED)
		provenance_set(found, PROBLEM_STRIPPED, dso->name);
	return image;
}
