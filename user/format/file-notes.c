// SPDX-License-Identifier: GPL-2.0
#include "format/file-notes.h"

#include "format/features.h"
#include "format/write.h"

#define MAGIC	   "PERFXFN1"
#define MAGIC_SIZE (sizeof(MAGIC) - 1)

void emit_file_note(struct text *feature, const struct file_note *note)
{
	if (!feature->n)
		text_put(feature, MAGIC, MAGIC_SIZE);
	emit_u32(feature, note->kind);
	emit_u32(feature, note->identity.maj);
	emit_u32(feature, note->identity.min);
	emit_u64(feature, note->identity.ino);
	emit_u64(feature, note->identity.generation);
	emit_string(feature, note->path);
	emit_u64(feature, note->kind == NOTE_CONTENTS ? note->size : note->id.size);
	if (note->kind == NOTE_CONTENTS)
		text_put(feature, note->contents, note->size);
	else
		text_put(feature, note->id.bytes, note->id.size);
}

bool file_notes_present(const struct recording *rec)
{
	struct cursor c = feature_cursor(rec, FEATURE_FILE_NOTES);

	return !rec->is_pipe && cursor_left(&c) >= MAGIC_SIZE && !memcmp(c.data, MAGIC, MAGIC_SIZE);
}

static void put_key(struct text *key, const char *path, const struct file_identity *identity)
{
	text_put(key, identity, sizeof(*identity));
	text_puts(key, path);
}

static struct file_note take_note(struct cursor *c)
{
	struct file_note note = { .kind = cursor_u32(c) };

	note.identity.maj = cursor_u32(c);
	note.identity.min = cursor_u32(c);
	note.identity.ino = cursor_u64(c);
	note.identity.generation = cursor_u64(c);
	note.path = feature_string(c);
	note.size = cursor_u64(c);
	note.contents = cursor_bytes(c, note.size);
	if (note.contents && note.kind != NOTE_CONTENTS) {
		note.id.size = min_t(u64, note.size, BUILD_ID_MAX);
		memcpy(note.id.bytes, note.contents, note.id.size);
	}
	return note;
}

bool file_notes_take(struct recording *rec)
{
	struct cursor c = feature_cursor(rec, FEATURE_FILE_NOTES);
	struct text key = {};

	if (!file_notes_present(rec))
		return true;
	for (cursor_bytes(&c, MAGIC_SIZE); cursor_left(&c); key.n = 0) {
		struct file_note note = take_note(&c);

		put_key(&key, note.path, &note.identity);
		if (!c.failed && intern(&rec->note_keys, key.v, key.n) == rec->notes.n)
			vec_push(&rec->notes, arena_copy(&rec->arena, &note, sizeof(note)));
	}
	text_free(&key);
	return !c.failed;
}

const struct file_note *file_note_find(const struct recording *rec, const char *path,
				       const struct file_identity *identity)
{
	struct text key = {};
	u32 index;

	if (!rec->notes.n)
		return NULL;
	put_key(&key, path, identity);
	index = intern_find(&rec->note_keys, key.v, key.n);
	text_free(&key);
	return index == NOT_INTERNED ? NULL : rec->notes.v[index];
}
