// SPDX-License-Identifier: GPL-2.0
#include "capture/cache.h"

#include <sys/sendfile.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/draft.h"
#include "base/file.h"
#include "symbols/search.h"

#define CACHE_DIRECTORY_MODE 0755

static char *link_of(const char *cache, const struct build_id *id)
{
	struct build_id_name name = build_id_name(id);

	return xasprintf("%s/" CACHE_ENTRY, cache, name.hex, name.hex + 2);
}

bool cache_lacks(const char *cache, const struct build_id *id, const char *leaf, u64 size)
{
	char *link = link_of(cache, id), *path = xasprintf("%s/%s", link, leaf);
	struct image *image;
	struct stat st;
	bool lacks;

	/* In old caches the link is the file itself. */
	if (!stat(link, &st) && S_ISREG(st.st_mode)) {
		lacks = false;
	} else if (stat(path, &st) || (u64)st.st_size < size) {
		lacks = true;
	} else {
		image = st.st_nlink > 1 ? image_open(path) : NULL;
		lacks = image && !build_id_matches(id, &image->build_id);
		image_close(image);
	}
	free(path);
	free(link);
	return lacks;
}

static void make_parents(char *path)
{
	for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		mkdir(path, CACHE_DIRECTORY_MODE);
		*slash = '/';
	}
}

static int write_contents(int to, const struct cache_entry *entry)
{
	if (entry->fd < 0)
		return write_all(to, entry->data, entry->size);
	for (off_t at = 0; (u64)at < entry->size;) {
		if (sendfile(to, entry->fd, &at, entry->size - at) <= 0)
			return -1;
	}
	return 0;
}

/*
 * The file appears whole or not at all. Only its owner reads it, as kallsyms may be secret. A
 * binary stays executable, as perf's link to it would.
 */
static int store(const char *path, const struct cache_entry *entry)
{
	const bool runs = !strcmp(entry->leaf, "elf");
	struct draft draft;
	int ret = draft_open(&draft, path, runs ? 0700 : 0600) ?: write_contents(draft.fd, entry);

	if (!ret && entry->modified)
		futimens(draft.fd, (struct timespec[]){ { .tv_nsec = UTIME_OMIT },
							timespec_of(entry->modified) });
	ret = ret ?: draft_commit(&draft, NULL);
	draft_close(&draft);
	return ret;
}

int cache_add(const char *cache, const struct cache_entry *entry)
{
	struct build_id_name id = build_id_name(&entry->id);
	const char *name = entry->name + (entry->name[0] == '/');
	char *link = link_of(cache, &entry->id), *target = xasprintf("../../%s/%s", name, id.hex);
	bool is_new = access(link, F_OK);
	char *path = is_new ? xasprintf("%s/%s/%s/%s", cache, name, id.hex, entry->leaf) :
			      xasprintf("%s/%s", link, entry->leaf);
	int ret = -1;

	if (!strstr(entry->name, "/../")) {
		make_parents(path);
		ret = store(path, entry);
	}
	if (!ret && is_new) {
		make_parents(link);
		unlink(link); /* it may dangle */
		ret = symlink(target, link);
	}
	free(path);
	free(target);
	free(link);
	return ret;
}
