/* SPDX-License-Identifier: GPL-2.0 */
/* Where a binary's symbols came from, or why it has none. */
#ifndef PERFX_SYMBOLS_PROVENANCE_H
#define PERFX_SYMBOLS_PROVENANCE_H

#include "symbols/elf/image.h"

enum symbol_problem {
	PROBLEM_NONE,
	PROBLEM_MISSING, /* there is no file at ->path */
	PROBLEM_UNREADABLE, /* see ->errnum */
	PROBLEM_SPECIAL_FILE, /* ->path is a FIFO, a device or a folder */
	PROBLEM_FORMAT, /* ->path is not ELF, or has no line that could be parsed */
	PROBLEM_BUILD_ID, /* ->path has ->found_id */
	PROBLEM_REPLACED, /* ->path is not the file that ran, and no build id says which one did */
	PROBLEM_STALE, /* ->path is the perf map of another process with that pid */
	PROBLEM_REUSED, /* a jitdump without usable times gives these addresses to several functions */
	PROBLEM_STRIPPED, /* at most the exported functions have names */
	PROBLEM_HIDDEN, /* the addresses in kallsyms are all zero */
	PROBLEM_CHANGED, /* ->path was written to while it was being read */
	PROBLEM_NO_FILE, /* memory that no file backs */
};

/* The letters are the ones that "perf report -v" shows. */
enum symbol_origin {
	ORIGIN_NONE = '!',
	ORIGIN_KALLSYMS = 'k',
	ORIGIN_VMLINUX = 'v',
	ORIGIN_JIT_MAP = 'j',
	ORIGIN_DEBUGLINK = 'l',
	ORIGIN_CACHE = 'B',
	ORIGIN_CACHE_DEBUG = 'D',
	ORIGIN_FEDORA_DEBUG = 'f',
	ORIGIN_UBUNTU_DEBUG = 'u',
	ORIGIN_UNMERGED_USR_DEBUG = 'x',
	ORIGIN_OPENEMBEDDED_DEBUG = 'o',
	ORIGIN_BUILD_ID_DEBUG = 'b',
	ORIGIN_PATH = 'd',
	ORIGIN_MODULE = 'K',
	ORIGIN_PACKED_MODULE = 'm',
};

struct provenance {
	enum symbol_problem problem;
	enum symbol_origin origin;
	int errnum;
	char *path; /* the file that the problem is about, or the listing that was read; or NULL */
	struct build_id id; /* from the recording, or else from the file at the recorded path */
	struct build_id found_id;
	bool is_unchecked; /* only its path says that ->code is the file that ran */
	bool is_saved; /* the listing is the recording's own copy */
	char *root; /* "/proc/PID/root", if the file was found only in there; or NULL */
	char *damaged; /* a file that would have had names, but is cut or corrupt; or NULL */
	/* The files in use. Either may be NULL, and they may be the same. */
	struct image *code, *debug;
};

/* Records that @path could not be opened or read, by errno. */
void provenance_fail(struct provenance *provenance, const char *path);
void provenance_set(struct provenance *provenance, enum symbol_problem problem, const char *path);
/* Detaches the images. Returns false, with the problem set, if what was read cannot be trusted. */
bool provenance_detach(struct provenance *provenance);
/* One of them whose file has changed since it was opened, or NULL. */
const struct image *provenance_lost_image(const struct provenance *provenance);
void provenance_free(struct provenance *provenance);

#endif
