/* SPDX-License-Identifier: GPL-2.0 */
/* A binary is its content, not its path: telling the file that ran from others. */
#ifndef PERFX_SYMBOLS_TRUST_H
#define PERFX_SYMBOLS_TRUST_H

#include "symbols/provenance.h"

struct dso;
struct symbols;

/* By what a file is taken for the one that a dso stands for. */
enum trust {
	TRUST_BUILD_ID,
	TRUST_CONTENTS, /* of a file without a build id, as perfx-record has summed them up */
	TRUST_INODE, /* and by not having been written to since it was mapped */
	TRUST_PATH, /* the user vouches for it, or there is nothing else to go by */
};

/* It may look at the file at the dso's path. Any thread may ask. */
enum trust trust_of(struct symbols *symbols, const struct dso *dso);
/*
 * Opens the file that ran: at its path, or through a process that is still there. Gives NULL if it
 * is not found. Sets the id and the problem in @found either way.
 */
struct image *open_mapped_file(struct symbols *symbols, const struct dso *dso, enum trust trust,
			       struct provenance *found);
/* The same for a file that is known by its inode alone, and may have grown. Gives a path or NULL. */
char *find_mapped_inode(const struct dso *dso);

#endif
