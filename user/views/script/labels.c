// SPDX-License-Identifier: GPL-2.0
/*
 * The text of a sampled address. Such addresses hardly repeat, unlike the return addresses in
 * stacks, but they fall in few functions: so all but the numbers is made once for each function.
 *
 * Finding that text takes two loads from memory, which cost more than all the rest of a line. So a
 * line is first written with a gap, and gaps are filled in batches, in which those loads overlap.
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

static void describe(struct script *script, const struct spot *spot, struct label *label)
{
	struct text *out = &script->labels.scratch;
	u64 fields = label->key.fields;

	label->has_offset = spot->symbol && (fields & SHOW_SYMOFF);
	label->start = spot->symbol ? spot->symbol->start : 0;
	out->n = 0;
	if (script->options.json) {
		text_putc(out, '"');
		json_symbol(script, out, spot, fields);
		if (label->has_offset)
			json_key(out, "symoff");
	} else {
		label->has_offset &= !!(fields & SHOW_SYM);
		text_puts(out, fields & SHOW_SYM ? " " : "");
		if (fields & SHOW_SYM)
			text_symbol(script, out, spot, false);
		text_puts(out, label->has_offset ? "+0x" : "");
	}
	label->head_size = out->n;
	if (!script->options.json)
		text_binary(script, out, spot, fields);
	else if (fields & SHOW_DSO)
		json_string(out, "dso", spot_binary(script, spot, false));
	label->tail_size = out->n - label->head_size;
}

static u32 find_label(struct script *script, const struct gap *gap)
{
	u64 fields = gap->fields & LABEL_FIELDS;
	struct label_cache *cache = &script->labels;
	struct spot spot = { .location = { .dso = gap->dso, .addr = gap->addr } };
	struct span span = { 0, UINT64_MAX };
	struct label head, *label;
	u32 id;

	/* Naming an address waits for symbols that the output may not need. */
	if (fields & SHOW_SYM)
		spot.symbol =
			resolver_symbol_span(script->session->resolver, gap->dso, gap->addr, &span);
	head = (struct label){ .key = { gap->dso, span.first, span.last - span.first, fields } };
	id = intern(&cache->keys, &head.key, sizeof(head.key));
	if (id < cache->places.n)
		return cache->places.v[id];
	describe(script, &spot, &head);
	cache->entries.n = ALIGN(cache->entries.n, sizeof(u64));
	label = (struct label *)text_room(&cache->entries,
					  sizeof(head) + cache->scratch.n + COPY_SLACK);
	*label = head;
	memcpy(label->text, text_string(&cache->scratch), cache->scratch.n);
	vec_push(&cache->places, cache->entries.n);
	text_end(&cache->entries, label->text + cache->scratch.n);
	return cache->places.v[id];
}

static inline const struct label *label_at(const struct label_cache *cache, u32 place)
{
	return (const void *)(cache->entries.v + place);
}

static inline bool label_fits(const struct label *label, const struct gap *gap)
{
	return (label->key.dso == gap->dso) & (label->key.fields == (gap->fields & LABEL_FIELDS)) &
	       (gap->addr - label->key.first <= label->key.length);
}

static inline const struct label *label_of(struct script *script, const struct gap *gap,
					   u32 *recent)
{
	const struct label_cache *cache = &script->labels;
	/* Which way it is cannot be predicted, so make no branch of it. */
	const struct label *label =
		label_at(cache, recent[!label_fits(label_at(cache, recent[0]), gap)]);

	if (likely(label_fits(label, gap)))
		return label;
	recent[1] = recent[0];
	recent[0] = find_label(script, gap);
	return label_at(cache, recent[0]);
}

static char *put_json_place(char *at, const struct label *label, const struct gap *gap)
{
	at = put_hex_fast(put_literal(at, ",\"ip\":\"0x"), gap->ip);
	at = put_known(at, label->text, label->head_size);
	if (label->has_offset)
		at = put_u64(at, gap->addr - label->start, 0);
	at = put_known(at, label->text + label->head_size, label->tail_size);
	if ((gap->fields & SHOW_DSOFF) && gap->dso)
		at = put_literal(put_hex_fast(put_literal(at, ",\"dsoff\":\"0x"), gap->addr), "\"");
	return at;
}

static char *put_place(char *at, const struct label *label, const struct gap *gap)
{
	/* The digits end in the same column, and are overwritten beyond it. */
	memset(at, ' ', 1 + ADDRESS_WIDTH);
	at = put_hex_fast(at + 1 + ADDRESS_WIDTH - hex_length(gap->ip), gap->ip);
	at = put_known(at, label->text, label->head_size);
	if (label->has_offset)
		at = put_hex_fast(at, gap->addr - label->start);
	return put_known(at, label->text + label->head_size, label->tail_size);
}

static void labels_init(struct label_cache *cache)
{
	static const struct label fits_nothing = { .key.fields = ~(u64)LABEL_FIELDS };

	cache->recent = xcalloc(RECENT_SETS, RECENT_WAYS * sizeof(*cache->recent));
	text_put(&cache->entries, &fits_nothing, sizeof(fits_nothing));
	text_room(&cache->entries, COPY_SLACK);
}

static void prefetch_labels(const struct label_cache *cache, const struct gap *gaps, size_t count,
			    u32 **sets)
{
	for (size_t i = 0; i < count; i++) {
		u64 hash = (gaps[i].addr >> GRANULE_SHIFT) + hash_mix(0, (uintptr_t)gaps[i].dso);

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

void fill_gaps(struct script *script, struct text *text, const struct gaps *gaps, struct sink *out)
{
	u32 *sets[LOOKUP_BATCH];
	size_t done = 0;

	if (!script->labels.recent)
		labels_init(&script->labels);
	text_room(text, COPY_SLACK);
	for (size_t i = 0; i < gaps->n; i++) {
		const struct gap *gap = &gaps->v[i];
		size_t before = gap->at - done;
		const struct label *label;
		char *at;

		if (i % LOOKUP_BATCH == 0) {
			prefetch_labels(&script->labels, gap,
					min_t(size_t, gaps->n - i, LOOKUP_BATCH), sets);
			sink_drain(out);
		}
		label = label_of(script, gap, sets[i % LOOKUP_BATCH]);
		at = text_room(&out->text,
			       before + label->head_size + label->tail_size + LINE_ROOM);
		at = put_known(at, text->v + done, before);
		text_end(&out->text, script->options.json ? put_json_place(at, label, gap) :
							    put_place(at, label, gap));
		done = gap->at;
	}
	text_put(&out->text, text->v + done, text->n - done);
}

static void locate_slowly(struct script *script, const struct line *line, struct location *place)
{
	struct resolver *resolver = script->session->resolver;

	relay_claim(script);
	resolver_locate(resolver, line->thread, line->sample->cpumode, line->sample->ip, place);
	/* A module may need the kernel's symbols, and only this thread can start to load them. */
	if ((line->fields & SHOW_SYM) && place->dso && place->dso->kind == DSO_MODULE)
		resolver_provenance(resolver, place->dso);
}

void text_sampled_place(struct script *script, const struct line *line)
{
	const struct record *sample = line->sample;
	struct location place;

	if (unlikely(line->fields &
		     (script->options.json ? SHOW_SRCLINE : SHOW_SRCLINE | SHOW_DSOFF))) {
		text_place_slowly(script, line);
		return;
	}
	if (unlikely(!resolver_try_locate(script->session->resolver, line->thread, sample->cpumode,
					  sample->ip, &place)))
		locate_slowly(script, line, &place);
	vec_push(&script->gaps,
		 ((struct gap){ script->out->n, place.dso, place.addr, sample->ip, line->fields }));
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
