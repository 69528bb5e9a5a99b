/* SPDX-License-Identifier: GPL-2.0 */
/* Finding and reading the jitdumps that a recording's processes announce. */
#ifndef PERFX_SYMBOLS_JIT_DUMP_FILES_H
#define PERFX_SYMBOLS_JIT_DUMP_FILES_H

#include "symbols/jit/jitdump.h"
#include "symbols/provenance.h"
#include "symbols/symbols.h"

/* It lasts as long as the symbols. Only the stream's thread uses it. */
struct dump_file {
	const struct dso *dso; /* of the runtime's mapping of it */
	struct provenance found; /* its ->damaged is set if the file is cut or corrupt */

	bool is_corrupt;
	u64 used; /* bytes */
	VEC(struct dump_part *) parts;
};

struct dump_file *dump_file_open(struct symbols *symbols, const struct dso *dso);
/* What the file has that earlier calls did not give; NULL if that holds no event. */
struct jitdump *dump_file_read(struct symbols *symbols, struct dump_file *file);
/* The last one that process @pid announced, or NULL. */
const struct dump_file *dump_file_of(const struct symbols *symbols, s32 pid);
/* What is wrong with a damaged one, in a few words. */
const char *dump_file_damage(const struct dump_file *file);
/* What the user should hear, allocated; or NULL. */
char *dump_file_notice(const struct dump_file *file);
void dump_file_free(struct dump_file *file);

#endif
