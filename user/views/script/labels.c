// SPDX-License-Identifier: GPL-2.0
/*
 * The text of a sampled address. Such addresses hardly repeat, unlike the return addresses in
 * stacks, but they fall in few functions: so all but the numbers is made once for each function.
 *
 * Finding that text takes two loads from memory, which cost more than all the rest of a line. So a
 * line is first written without it, and such places are filled in batches, in which those loads overlap.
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

static u32 find_label(struct script *script, const struct pending_place *place)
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

static inline bool label_fits(const struct label *label, const struct pending_place *place)
{
	return (label->key.dso == place->location.dso) &
	       (label->key.fields == (place->fields & LABEL_FIELDS)) &
	       (place->location.offset - label->key.first <= label->key.length);
}

static inline const struct label *label_of(struct script *script, const struct pending_place *place,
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

static char *put_json_place(char *at, const struct label *label, const struct pending_place *place)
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

static char *put_place(char *at, const struct label *label, const struct pending_place *place)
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

static void prefetch_labels(const struct label_cache *cache, const struct pending_place *places,
			    size_t count, u32 **sets)
{
	for (size_t i = 0; i < count; i++) {
		u64 hash = (places[i].location.offset >> GRANULE_SHIFT) +
			   hash_mix(0, (uintptr_t)places[i].location.dso);

		sets[i] = cache->recent + hash % RECENT_SETS * RECENT_WAYS;
		__builtin_prefetch(sets[i]);
	}
	for (size_t i = 0; i < count; i++) {
		for (int way = 0; way < RECENT_WAYS; way++) {
			const char *label = cache->entries.v + sets[i][way];

			__builtin_prefetch(label);
			__builtin_prefetch(label + COPY_SLACK);
		}
	}
}

void fill_places(struct script *script, struct text *text, const struct pending_places *places,
		 struct sink *out)
{
	u32 *sets[LOOKUP_BATCH];
	size_t done = 0;

	if (!script->labels.recent)
		labels_init(&script->labels);
	text_room(text, COPY_SLACK);
	for (size_t i = 0; i < places->n; i++) {
		const struct pending_place *place = &places->v[i];
		size_t before = place->at - done;
		const struct label *label;
		char *at;

		if (i % LOOKUP_BATCH == 0) {
			prefetch_labels(&script->labels, place,
					min_t(size_t, places->n - i, LOOKUP_BATCH), sets);
			sink_drain(out);
		}
		label = label_of(script, place, sets[i % LOOKUP_BATCH]);
		at = text_room(&out->text,
			       before + label->head_size + label->tail_size + LINE_ROOM);
		at = put_known(at, text->v + done, before);
		text_end(&out->text, script->options.json ? put_json_place(at, label, place) :
							    put_place(at, label, place));
		done = place->at;
	}
	text_put(&out->text, text->v + done, text->n - done);
}

void text_sampled_place(struct script *script, const struct line *line)
{
	struct pending_place *place;

	/* Gaps are filled only in the shared output. */
	if (unlikely(script->options.file_of ||
		     (line->fields &
		      (script->options.json ? SHOW_SRCLINE : SHOW_SRCLINE | SHOW_DSOFF)))) {
		text_place_slowly(script, line);
		return;
	}
	vec_reserve(&script->pending, script->pending.n + 1);
	place = &script->pending.v[script->pending.n++];
	place->at = script->out->n;
	place->fields = line->fields;
	place->location = locate_sample(line->sample);
	if (likely(line->fields & SHOW_SYM))
		symbols_prefetch(script->stream->symbols, place->location.dso);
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
