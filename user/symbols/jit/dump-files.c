// SPDX-License-Identifier: GPL-2.0
#include "symbols/jit/dump-files.h"

#include "format/file-notes.h"
#include "symbols/binary.h"
#include "symbols/jit/perf-map.h"

struct dump_part {
	struct text bytes; /* empty if they are the recording's */
	struct jitdump dump;
};

struct dump_file *dump_file_open(struct symbols *symbols, const struct dso *dso)
{
	struct dump_file *file = xcalloc(1, sizeof(*file));

	file->dso = dso;
	vec_push(&symbols->dumps, file);
	table_put(&symbols->dumps_by_pid, (u32)dso->first_map.pid, file);
	return file;
}

const struct dump_file *dump_file_of(const struct symbols *symbols, s32 pid)
{
	return table_get(&symbols->dumps_by_pid, (u32)pid);
}

/* Every container has a "jit-1.dump", so on the recorded machine only the inode will do. */
static void read_bytes(const struct symbols *symbols, struct dump_file *file, struct text *into)
{
	const struct dso *dso = file->dso;
	bool by_path = symbols->options.symfs || !dso->first_map.is_local || !dso->identity.ino;
	char *inode = symbols->options.symfs ? NULL : find_mapped_inode(dso);
	char *path = inode ?: places_path(&symbols->places, dso->name);

	if (read_jit_file(path, file->used, into)) {
		if (!file->parts.n)
			provenance_fail(&file->found, path);
	} else if (inode || by_path) {
		provenance_set(&file->found, PROBLEM_NONE, path);
	} else {
		into->n = 0;
		if (!file->parts.n)
			provenance_set(&file->found, PROBLEM_REPLACED, path);
	}
	free(path);
}

/* A runtime that outlives the recording may write what it had buffered only then. */
static bool prefers_saved(const struct file_note *note, const struct text *bytes)
{
	return note && note->kind == NOTE_CONTENTS &&
	       (bytes->n <= note->size || memcmp(bytes->v, note->contents, note->size) != 0);
}

static void parse_part(struct dump_file *file, struct dump_part *part)
{
	const struct file_note *note = file->dso->note;

	if (file->parts.n)
		part->dump.header = file->parts.v[0]->dump.header;
	if (!file->parts.n && prefers_saved(note, &part->bytes)) {
		text_free(&part->bytes);
		provenance_set(&file->found, PROBLEM_NONE, file->dso->name);
		file->found.is_saved = true;
		jitdump_parse(&part->dump, note->contents, note->size);
	} else if (!file->found.problem && (part->bytes.n || !file->parts.n)) {
		jitdump_parse(&part->dump, part->bytes.v, part->bytes.n);
	} else {
		return;
	}
	file->is_corrupt |= part->dump.is_corrupt;
	free(file->found.damaged);
	file->found.damaged =
		file->is_corrupt || part->dump.is_cut ? xstrdup(file->found.path) : NULL;
}

struct jitdump *dump_file_read(struct symbols *symbols, struct dump_file *file)
{
	struct dump_part *part = xcalloc(1, sizeof(*part));

	read_bytes(symbols, file, &part->bytes);
	parse_part(file, part);
	if (!part->dump.events.n) {
		text_free(&part->bytes);
		free(part);
		return NULL;
	}
	file->used += part->dump.used;
	vec_push(&file->parts, part);
	return &part->dump;
}

const char *dump_file_damage(const struct dump_file *file)
{
	return file->is_corrupt ? "corrupt" : "cut, corrupt or still being written";
}

char *dump_file_notice(const struct dump_file *file)
{
	const struct provenance *found = &file->found;

	if (found->damaged)
		return xasprintf("the jitdump %s is %s, so some generated code has no names",
				 found->damaged, dump_file_damage(file));
	return jit_file_notice(found);
}

void dump_file_free(struct dump_file *file)
{
	vec_for_each(part, &file->parts) {
		jitdump_free(&(*part)->dump);
		text_free(&(*part)->bytes);
		free(*part);
	}
	vec_free(&file->parts);
	provenance_free(&file->found);
	free(file);
}
