// SPDX-License-Identifier: GPL-2.0
/*
 * The text of a sampled address. Such addresses hardly repeat, unlike the return addresses in
 * stacks, but they fall in few functions: so all but the numbers is made once for each function.
 *
 * Finding that text takes two loads from memory, which cost more than all the rest of a line. So
 * they are begun for a whole batch of samples at once.
 */
#include "base/json.h"
#include "views/script/parts.h"

#define GRANULE_SHIFT 6
#define RECENT_SETS   (1 << 17)
#define RECENT_WAYS   2 /* where one function ends and the next starts */
#define LABEL_FIELDS  (SHOW_SYM | SHOW_SYMOFF | SHOW_DSO)
#define ADDRESS_WIDTH 16

struct label_key {
	const struct dso *dso;
	u64 first, length; /* less one */
	u64 fields;
};

struct place {
	struct location location;
	u64 fields;
};

/* For a range of addresses. The offset in the symbol goes between the two parts of the text. */
struct label {
	struct label_key key;
	u64 start;
	u32 head_size, tail_size;
	bool has_offset;
	char text[];
};

static void write_label(struct script *script, const struct frame *frame, struct label *label)
{
	struct text *out = &script->labels.scratch;
	u64 fields = label->key.fields;

	label->has_offset = frame->symbol && (fields & SHOW_SYMOFF);
	label->start = frame->symbol ? frame->symbol->start : 0;
	out->n = 0;
	if (script->options.json) {
		text_putc(out, '"');
		if (fields & SHOW_SYM)
			json_string(out, "sym", frame->name);
		if (label->has_offset)
			json_key(out, "symoff");
	} else if (fields & SHOW_SYM) {
		text_putc(out, ' ');
		text_symbol(script, out, frame, false);
		text_puts(out, label->has_offset ? "+0x" : "");
	}
	label->head_size = out->n;
	if (!script->options.json)
		text_binary(script, out, frame, fields);
	else if (fields & SHOW_DSO)
		json_string(out, "dso", frame_binary(script, frame, false));
	label->tail_size = out->n - label->head_size;
}

static u32 find_label(struct script *script, const struct place *place)
{
	u64 fields = place->fields & LABEL_FIELDS;
	struct label_cache *cache = &script->labels;
	struct symbols *symbols = script->stream->symbols;
	struct frame frame = { .at = place->location };
	struct span span = WHOLE_SPAN;
	struct label head, *label;
	u32 id;

	/* Naming an address waits for symbols that the output may not need. */
	if (fields & SHOW_SYM)
		symbol_span(symbols, &frame.at, &span);
	head = (struct label){ .key = { place->location.dso, span.first, span.last - span.first,
					fields } };
	id = intern(&cache->keys, &head.key, sizeof(head.key));
	if (id < cache->places.n)
		return cache->places.v[id];
	if (fields & SHOW_SYM)
		frame = describe(symbols, &frame.at, 0);
	write_label(script, &frame, &head);
	cache->entries.n = ALIGN(cache->entries.n, sizeof(u64));
	label = (struct label *)text_room(&cache->entries,
					  sizeof(head) + cache->scratch.n + COPY_SLACK);
	*label = head;
	memcpy(label->text, text_string(&cache->scratch), cache->scratch.n);
	vec_push(&cache->places, cache->entries.n);
	text_end(&cache->entries, label->text + cache->scratch.n);
	return cache->places.v[id];
}

static inline const struct label *label_at(const struct label_cache *cache, u32 at)
{
	return (const void *)(cache->entries.v + at);
}

static inline bool label_fits(const struct label *label, const struct place *place)
{
	return (label->key.dso == place->location.dso) &
	       (label->key.fields == (place->fields & LABEL_FIELDS)) &
	       (place->location.offset - label->key.first <= label->key.length);
}

static inline const struct label *label_of(struct script *script, const struct place *place,
					   u32 *recent)
{
	const struct label_cache *cache = &script->labels;
	/* Which way it is cannot be predicted, so make no branch of it. */
	const struct label *label =
		label_at(cache, recent[!label_fits(label_at(cache, recent[0]), place)]);

	if (likely(label_fits(label, place)))
		return label;
	recent[1] = recent[0];
	recent[0] = find_label(script, place);
	return label_at(cache, recent[0]);
}

static char *put_json_place(char *at, const struct label *label, const struct place *place)
{
	at = put_hex(put_literal(at, ",\"ip\":\"0x"), place->location.ip, 0);
	at = put_known(at, label->text, label->head_size);
	if (label->has_offset)
		at = put_u64(at, place->location.offset - label->start, 0);
	at = put_known(at, label->text + label->head_size, label->tail_size);
	if ((place->fields & SHOW_DSOFF) && place->location.dso)
		at = put_literal(
			put_hex(put_literal(at, ",\"dsoff\":\"0x"), place->location.offset, 0),
			"\"");
	return at;
}

static char *put_place(char *at, const struct label *label, const struct place *place)
{
	/* The digits end in the same column, and are overwritten beyond it. */
	memset(at, ' ', 1 + ADDRESS_WIDTH);
	at = put_hex(at + 1 + ADDRESS_WIDTH - hex_length(place->location.ip), place->location.ip,
		     0);
	at = put_known(at, label->text, label->head_size);
	if (label->has_offset)
		at = put_hex(at, place->location.offset - label->start, 0);
	return put_known(at, label->text + label->head_size, label->tail_size);
}

static void labels_init(struct label_cache *cache)
{
	static const struct label fits_nothing = { .key.fields = ~(u64)LABEL_FIELDS };

	cache->recent = xcalloc(RECENT_SETS, RECENT_WAYS * sizeof(*cache->recent));
	text_put(&cache->entries, &fits_nothing, sizeof(fits_nothing));
	text_room(&cache->entries, COPY_SLACK);
}

static inline u32 *set_of(const struct label_cache *cache, const struct sample *sample)
{
	u64 hash = (sample->offset >> GRANULE_SHIFT) + hash_mix(0, (uintptr_t)sample->dso);

	return cache->recent + hash % RECENT_SETS * RECENT_WAYS;
}

void labels_prefetch(struct label_cache *cache, const struct sample *samples, size_t count)
{
	if (!cache->recent)
		return;
	for (size_t i = 0; i < count; i++)
		__builtin_prefetch(set_of(cache, &samples[i]));
	for (size_t i = 0; i < count; i++) {
		const u32 *set = set_of(cache, &samples[i]);

		for (int way = 0; way < RECENT_WAYS; way++) {
			__builtin_prefetch(cache->entries.v + set[way]);
			__builtin_prefetch(cache->entries.v + set[way] + COPY_SLACK);
		}
	}
}

void text_sampled_place(struct script *script, const struct line *line)
{
	const struct place place = { locate_sample(line->sample), line->fields };
	const struct label *label;
	char *at;

	if (unlikely(line->fields &
		     (script->options.json ? SHOW_SRCLINE : SHOW_SRCLINE | SHOW_DSOFF))) {
		text_place_slowly(script, line);
		return;
	}
	if (unlikely(!script->labels.recent))
		labels_init(&script->labels);
	label = label_of(script, &place, set_of(&script->labels, line->sample));
	at = text_room(script->out, label->head_size + label->tail_size + LINE_ROOM);
	text_end(script->out, script->options.json ? put_json_place(at, label, &place) :
						     put_place(at, label, &place));
}

void labels_free(struct label_cache *cache)
{
	free(cache->recent);
	cache->recent = NULL;
	interner_free(&cache->keys);
	vec_free(&cache->places);
	text_free(&cache->entries);
	text_free(&cache->scratch);
}
