// SPDX-License-Identifier: GPL-2.0
/* The life of struct symbols, and what it can tell about the files that it has read. */
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/lock.h"
#include "format/origin.h"
#include "symbols/binary.h"
#include "symbols/debuginfod.h"
#include "symbols/jit/dump-files.h"
#include "symbols/jit/perf-map.h"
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

static int check_folder(const char *option, const char *path, struct error *err)
{
	struct stat st;

	if (path && stat(path, &st))
		return fail_errno(err, "%s %s", option, path);
	return path && !S_ISDIR(st.st_mode) ? fail(err, "%s %s: not a folder", option, path) : 0;
}

struct symbols *symbols_new(const struct recording *rec, struct pool *pool,
			    const struct symbol_options *options, struct error *err)
{
	struct symbols *symbols;

	if (check_readable("--kallsyms", options->kallsyms, err) ||
	    check_readable("--vmlinux", options->vmlinux, err) ||
	    check_readable("--guestkallsyms", options->guest.kallsyms, err) ||
	    check_readable("--guestvmlinux", options->guest.vmlinux, err) ||
	    check_readable("--guestmodules", options->guest.modules, err) ||
	    check_folder("--guestmount", options->guest.mount, err))
		return NULL;
	image_setup();
	symbols = xcalloc(1, sizeof(*symbols));
	symbols->rec = rec;
	symbols->pool = pool;
	symbols->options = *options;
	symbols->sample_times = recording_sample_times(rec);
	symbols->is_original = recording_is_original(rec);
	places_init(&symbols->places, options->symfs, options->cache);
	pthread_mutex_init(&symbols->lock, NULL);
	return symbols;
}

static struct binary *binary_at(struct symbols *symbols, size_t index)
{
	struct binary *binary;

	lock_patiently(&symbols->lock);
	binary = index < symbols->binaries.n ? symbols->binaries.v[index] : NULL;
	pthread_mutex_unlock(&symbols->lock);
	return binary;
}

static void stop_tasks_of(struct binary *binary)
{
	pool_cancel(binary->symbols->pool, &binary->load);
	pool_cancel(binary->symbols->pool, &binary->open_lines);
	pool_cancel(binary->symbols->pool, &binary->open_frames);
}

/* A module's task may be waiting for the kernel's, or adding that binary, so modules stop first. */
static void stop_tasks(struct symbols *symbols, bool of_kernel)
{
	struct binary *binary;

	for (size_t i = 0; (binary = binary_at(symbols, i)); i++) {
		if (!!binary->kernel == of_kernel)
			stop_tasks_of(binary);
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
	vec_for_each(file, &symbols->dumps)
		dump_file_free(*file);
	vec_free(&symbols->dumps);
	table_free(&symbols->dumps_by_pid);
	places_free(&symbols->places);
	vec_free(&symbols->binaries);
	vec_free(&symbols->by_file);
	interner_free(&symbols->files);
	free(symbols);
}

void symbols_forget(struct symbols *symbols, const struct dso *dso)
{
	struct binary *binary = dso->binary, *last;

	if (!binary)
		return;
	stop_tasks_of(binary);
	lock_patiently(&symbols->lock);
	last = symbols->binaries.v[--symbols->binaries.n];
	last->place = binary->place;
	symbols->binaries.v[last->place] = last;
	pthread_mutex_unlock(&symbols->lock);
	binary_free(binary);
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
	if (dso->guest_root)
		return found->debug ? found->debug->path : dso->name;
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

static char *binary_notice(const struct binary *binary)
{
	const struct provenance *found = &binary->provenance;
	const struct image *lost = provenance_lost_image(found);

	if (lost)
		return xasprintf(
			"%s changed while it was being read, so some of its names, lines or callers are missing",
			lost->path);
	if (binary->gave_contested_name)
		return xasprintf(
			"%s gives sampled addresses to several functions, and has no times, so names may be wrong; 'perfx-read explain' says more",
			binary->dso->name);
	if (binary->gave_unchecked_code)
		return xasprintf(
			"the recording has no build id for %s, so its code is right only if that is still the build that ran; record to a file, and without -B",
			binary->dso->name);
	if (binary->dso->kind == DSO_JIT && found->damaged)
		return xasprintf("%s has lines that are not \"START SIZE NAME\"; they were skipped",
				 found->damaged);
	if (binary->dso->kind == DSO_JIT)
		return jit_file_notice(found);
	if (found->problem == PROBLEM_REPLACED)
		return xasprintf(
			"%s is not the file that ran, so that has no names; 'perfx-read explain' says more",
			binary->dso->name);
	if (found->damaged && !found->debug && !binary->kernel)
		return xasprintf("%s is cut or corrupt, so some names are missing", found->damaged);
	return binary->kernel ? kernel_symbols_notice(binary->kernel) : NULL;
}

static char *gap_notice(struct binary *binary)
{
	const struct debug_gap *gap = source_gap_met(binary);
	struct text line = {};

	if (!gap)
		return NULL;
	text_debug_gap(&line, gap);
	text_puts(&line, "; some lines and inlined frames are missing");
	text_string(&line);
	return line.v;
}

void symbols_notices(struct symbols *symbols, struct notices *notices)
{
	struct binary *binary;

	if (symbols_symfs_is_bad(symbols))
		notices_take(notices, xasprintf("%s " BAD_SYMFS, symbols->places.root));
	for (size_t i = 0; (binary = binary_at(symbols, i)); i++) {
		if (binary->used)
			notices_take(notices, binary_notice(binary) ?: gap_notice(binary));
	}
	vec_for_each(file, &symbols->dumps)
		notices_take(notices, dump_file_notice(*file));
	if (remote_library_missing())
		notices_add(
			notices,
			"DEBUGINFOD_URLS is set, but libdebuginfod is not installed; nothing was fetched");
	if (symbols->cannot_unwind)
		notices_add(
			notices,
			"stack dumps of this architecture are not unwound; record with --call-graph fp");
}
