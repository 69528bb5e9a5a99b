/* SPDX-License-Identifier: GPL-2.0 */
/* Finding the ELF files of a binary, in perf's places and order. Any thread may call these. */
#ifndef PERFX_SYMBOLS_SEARCH_H
#define PERFX_SYMBOLS_SEARCH_H

#include "symbols/provenance.h"

#define DEBUG_ROOT "/usr/lib/debug"
/*
 * perf's build-id cache, in the home or --symfs folder; an entry takes the id's first two digits,
 * then the rest.
 */
#define CACHE_FOLDER ".debug"
#define CACHE_ENTRY  ".build-id/%.2s/%s"
/* Where "perfx-read archive" keeps kallsyms, below a --symfs folder. */
#define ARCHIVED_KALLSYMS  CACHE_FOLDER "/kallsyms"
#define ARCHIVED_KERNEL_ID ARCHIVED_KALLSYMS ".id" /* the build id of its kernel, as text */

struct places {
	char *root; /* --symfs, or "" */
	char *cache; /* perf's build-id cache */
};

void places_init(struct places *places, const char *symfs, const char *cache);
void places_free(struct places *places);
/* Where a recorded path leads, and where the cache keeps a @file. The caller frees both. */
char *places_path(const struct places *places, const char *name);
char *places_cached(const struct places *places, const struct build_id *id, const char *file);

/*
 * Each fills in @found, whose ->id the caller has set from the recording. A file with another
 * build id is never taken. @name is the recorded path.
 */
void search_vdso(const struct places *places, const char *name, const char *release,
		 struct provenance *found);
void search_module(const struct places *places, const char *name, struct provenance *found);
/* This one takes over what open_mapped_file() gave. */
void search_program(const struct places *places, const char *name, struct image *mapped,
		    struct provenance *found);
/* Looks at @chosen alone, if it is not NULL. @release may be NULL. */
void search_vmlinux(const struct places *places, const char *chosen, const char *release,
		    struct provenance *found);
/* For a binary whose symbols came from a file without DWARF: one with, or NULL. */
struct image *search_dwarf(const struct places *places, const char *name,
			   const struct provenance *symbols, char **damaged);
/*
 * The file to which dwz moved the DWARF that @debug shares with others, or NULL. Sets @name to what
 * @debug calls it, or to NULL if it has none. @program is the path of the binary.
 */
struct image *search_supplement(const struct places *places, const struct image *debug,
				const char *program, const char **name);
/* Also if @release is empty, and so not known. */
bool is_running_release(const char *release);
/* A debug file from a debuginfod server, or NULL. */
struct image *search_remote_debug(const struct build_id *id);

#endif
