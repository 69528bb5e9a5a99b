// SPDX-License-Identifier: GPL-2.0
/*
 * The client library brings in curl and TLS, which take longer to load than a small report takes.
 */
#include "symbols/debuginfod.h"

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include "base/ledger.h"

#define LIBRARY "libdebuginfod.so.1"

typedef int (*find_function)(void *client, const unsigned char *id, int size, char **path);

static struct {
	pthread_mutex_t lock; /* guards the rest; a client serves one request at a time */
	bool tried, missing;
	void *client;
	find_function find[REMOTE_EXECUTABLE + 1];
} remote = { .lock = PTHREAD_MUTEX_INITIALIZER };

static void connect_client(void)
{
	void *library = dlopen(LIBRARY, RTLD_NOW);
	void *(*begin)(void) = library ? dlsym(library, "debuginfod_begin") : NULL;

	remote.tried = true;
	remote.missing = !begin;
	if (!begin)
		return;
	remote.find[REMOTE_DEBUG] = dlsym(library, "debuginfod_find_debuginfo");
	remote.find[REMOTE_EXECUTABLE] = dlsym(library, "debuginfod_find_executable");
	remote.client = begin();
}

bool remote_is_wanted(void)
{
	const char *urls = getenv("DEBUGINFOD_URLS");

	return urls && *urls;
}

char *remote_fetch(const struct build_id *id, enum remote_file which)
{
	char *path = NULL;
	int fd = -1;

	if (!remote_is_wanted() || !id->size)
		return NULL;
	pthread_mutex_lock(&remote.lock);
	if (!remote.tried)
		connect_client();
	if (remote.client && remote.find[which])
		fd = remote.find[which](remote.client, id->bytes, id->size, &path);
	pthread_mutex_unlock(&remote.lock);
	if (fd < 0)
		return NULL;
	close(fd);
	ledger_own(path, NULL);
	return path;
}

bool remote_library_missing(void)
{
	bool missing;

	pthread_mutex_lock(&remote.lock);
	missing = remote.missing;
	pthread_mutex_unlock(&remote.lock);
	return missing;
}
