// SPDX-License-Identifier: GPL-2.0
/* The life of struct symbols, and what it can tell about the files that it has read. */
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "symbols/binary.h"
#include "symbols/debuginfod.h"
#include "symbols/kernel/kernel.h"

static int check_readable(const char *option, const char *path, struct error *err)
{
	int fd = path ? open_regular(path) : -1;

	if (fd >= 0)
		close(fd);
	else if (path && errno == EINVAL)
		return fail(err, "%s %s: not a regular file; save it to one first", option, path);
	else if (path)
		return fail_errno(err, "%s %s", option, path);
	return 0;
}

struct symbols *symbols_new(const struct recording *rec, struct pool *pool,
			    const struct symbol_options *options, struct error *err)
{
	struct symbols *symbols;
	struct stat st;

	if (check_readable("--kallsyms", options->kallsyms, err) ||
	    check_readable("--vmlinux", options->vmlinux, err))
		return NULL;
	image_setup();
	symbols = xcalloc(1, sizeof(*symbols));
	symbols->rec = rec;
	symbols->pool = pool;
	symbols->options = *options;
	if (!rec->is_live && !fstat(rec->members.v[0]->fd, &st))
		symbols->recorded_by = st.st_mtime;
	places_init(&symbols->places, options->symfs);
	pthread_mutex_init(&symbols->lock, NULL);
	return symbols;
}

static struct binary *binary_at(struct symbols *symbols, size_t index)
{
	struct binary *binary;

	pthread_mutex_lock(&symbols->lock);
	binary = index < symbols->binaries.n ? symbols->binaries.v[index] : NULL;
	pthread_mutex_unlock(&symbols->lock);
	return binary;
}

/* A module's task may be waiting for the kernel's, or adding that binary, so modules stop first. */
static void stop_tasks(struct symbols *symbols, bool of_kernel)
{
	struct binary *binary;

	for (size_t i = 0; (binary = binary_at(symbols, i)); i++) {
		if (!!binary->kernel != of_kernel)
			continue;
		pool_cancel(symbols->pool, &binary->load);
		pool_cancel(symbols->pool, &binary->open_lines);
	}
}

void symbols_free(struct symbols *symbols)
{
	if (!symbols)
		return;
	stop_tasks(symbols, false);
	stop_tasks(symbols, true);
	vec_for_each(binary, &symbols->binaries)
		binary_free(*binary);
	places_free(&symbols->places);
	vec_free(&symbols->binaries);
	vec_free(&symbols->by_file);
	interner_free(&symbols->files);
	arena_free(&symbols->arena);
	free(symbols);
}

const struct provenance *symbols_provenance(struct symbols *symbols, const struct dso *dso)
{
	return &binary_loaded(symbols, dso->host ?: dso)->provenance;
}

char frame_origin(const struct frame *frame)
{
	const struct dso *dso = frame->at.dso;

	return (char)(dso ? symbols_provenance(dso->binary->symbols, dso)->origin : ORIGIN_NONE);
}

const char *symbols_long_name(struct symbols *symbols, const struct dso *dso)
{
	const struct provenance *found;

	if (dso->kind == DSO_KSYMBOL && dso->host)
		dso = dso->host;
	if (dso->kind != DSO_KERNEL)
		return dso->name;
	found = symbols_provenance(symbols, dso);
	if (found->debug)
		return symbols->options.vmlinux ?: found->debug->path;
	if (dso->is_kcore)
		return KCORE;
	return found->origin == ORIGIN_KALLSYMS ? KERNEL_NAME : dso->name;
}

bool symbols_symfs_is_bad(const struct symbols *symbols)
{
	struct stat st;

	return *symbols->places.root && (stat(symbols->places.root, &st) || !S_ISDIR(st.st_mode));
}

int symbols_shortage(struct symbols *symbols)
{
	return symbols->shortage;
}

/* Takes over @line, which may be NULL. */
static void say(void (*notice)(const char *line), char *line)
{
	if (line)
		notice(line);
	free(line);
}

static char *binary_notice(const struct binary *binary)
{
	const struct provenance *found = &binary->provenance;
	const struct image *lost = provenance_lost_image(found);

	if (lost)
		return xasprintf(
			"%s changed while it was being read, so some of its names, lines or callers are missing",
			lost->path);
	if (found->replaced)
		return xasprintf(
			"%s has changed since the recording, which has no build id for it; its names may be wrong",
			binary->dso->name);
	return binary->kernel ? kernel_symbols_notice(binary->kernel) : NULL;
}

void symbols_notices(struct symbols *symbols, void (*notice)(const char *line))
{
	const struct binary *binary;

	if (symbols_symfs_is_bad(symbols))
		say(notice, xasprintf("%s " BAD_SYMFS, symbols->places.root));
	for (size_t i = 0; (binary = binary_at(symbols, i)); i++) {
		if (binary->used)
			say(notice, binary_notice(binary));
	}
	if (remote_library_missing())
		notice("DEBUGINFOD_URLS is set, but libdebuginfod is not installed; nothing was fetched");
	if (symbols->cannot_unwind)
		notice("stack dumps of this architecture are not unwound; record with --call-graph fp");
}
