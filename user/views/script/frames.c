// SPDX-License-Identifier: GPL-2.0
/* The text of addresses. Stacks mostly repeat earlier frames, so that of a frame is made once. */
#include "base/json.h"
#include "views/script/parts.h"

#define FIRST_SLOTS	(1 << 10)
#define ENTRY_BYTES_MAX (8 << 20)
#define UNKNOWN		"[unknown]"

enum frame_style {
	STYLE_SAMPLE,
	STYLE_LINK,
	STYLE_UNWOUND,
};

struct spot spot_anywhere(struct script *script, const struct thread *thread, u64 address)
{
	struct resolver *resolver = script->session->resolver;
	struct spot spot;

	resolver_locate_any(resolver, thread, address, &spot.location);
	spot.symbol = resolver_symbol(resolver, spot.location.dso, spot.location.addr);
	return spot;
}

u64 spot_offset(const struct spot *spot)
{
	return spot->location.addr - spot->symbol->start;
}

/* An offset means nothing where the symbols came from a list of addresses. */
static bool is_object_file(struct script *script, struct dso *dso)
{
	return dso && dso->kind != DSO_KSYMBOL &&
	       !strchr("kj", resolver_origin(script->session->resolver, dso));
}

const char *spot_binary(struct script *script, const struct spot *spot, bool with_offset)
{
	struct dso *dso = spot->location.dso;

	if (!dso)
		return NULL;
	if (!dso_is_kernel_space(dso))
		return dso->name;
	if (with_offset || script->options.kernel_path)
		return resolver_long_name(script->session->resolver, dso);
	/* perf uses the name under which it first met the binary. */
	return dso->build_id_in_header ? dso->name : dso->short_name;
}

void text_symbol(struct script *script, struct text *out, const struct spot *spot, bool with_offset)
{
	text_puts(out,
		  spot->symbol ? symbol_name(script->session->resolver, spot->symbol) : UNKNOWN);
	if (spot->symbol && with_offset) {
		text_puts(out, "+0x");
		text_hex(out, spot_offset(spot), 0);
	}
}

void text_binary(struct script *script, struct text *out, const struct spot *spot, u64 fields)
{
	bool with_offset = (fields & SHOW_DSOFF) && is_object_file(script, spot->location.dso);

	if (!(fields & SHOW_DSO))
		return;
	text_puts(out, " (");
	text_puts(out, resolver_shown(script->session->resolver,
				      spot_binary(script, spot, with_offset) ?: UNKNOWN));
	if (with_offset) {
		text_puts(out, "+0x");
		text_hex(out, spot->location.addr, 0);
	}
	text_putc(out, ')');
}

static void text_spot(struct script *script, struct text *out, const struct spot *spot, u64 ip,
		      u64 fields, const char *srcline)
{
	bool inlined = spot->symbol && spot->symbol->inlined;

	text_hex(out, ip, 16);
	if (fields & SHOW_SYM) {
		text_putc(out, ' ');
		text_symbol(script, out, spot, fields & SHOW_SYMOFF);
	}
	if (!inlined)
		text_binary(script, out, spot, fields);
	if (srcline) {
		text_puts(out, "\n  ");
		text_puts(out, srcline);
	}
	if (inlined)
		text_puts(out, " (inlined)");
}

/* Returns whether the stack ends here. */
static bool describe(struct script *script, const struct spot *spot, u64 ip, u64 fields,
		     enum frame_style style, const char *srcline)
{
	struct resolver *resolver = script->session->resolver;
	struct text *out = &script->scratch;

	if (!(fields & SHOW_SRCLINE) || !spot->location.dso)
		srcline = NULL;
	else if (!srcline)
		srcline = resolver_srcline(
			resolver, spot->location.dso, spot->location.addr, NULL,
			script->options.json ? 0 : SRCLINE_ELSE_SYMBOL | SRCLINE_ELSE_ADDRESS);
	if (script->options.json) {
		text_puts(out, style == STYLE_SAMPLE ? "" : "{");
		json_spot(script, out, spot, ip, fields, srcline);
		text_puts(out, style == STYLE_SAMPLE ? "" : "},");
	} else {
		text_putc(out, style == STYLE_SAMPLE ? ' ' : '\t');
		text_spot(script, out, spot, ip, fields, srcline);
		text_puts(out, style == STYLE_SAMPLE ? "" : "\n");
	}
	return spot->symbol && script->options.stop_at &&
	       names_have(&script->stop_at, symbol_name(resolver, spot->symbol));
}

static bool describe_with_inlines(struct script *script, struct spot spot, u64 ip, u64 fields,
				  enum frame_style style)
{
	const struct inline_frame *frames;
	size_t count = 0;

	if (style == STYLE_UNWOUND && script->options.inlines && spot.symbol)
		count = resolver_inlines(script->session->resolver, spot.location.dso,
					 spot.location.addr, spot.symbol, &frames);
	for (size_t i = 0; i < count; i++) {
		spot.symbol = frames[i].symbol;
		if (describe(script, &spot, ip, fields, style, frames[i].srcline))
			return true;
	}
	return !count && describe(script, &spot, ip, fields, style, NULL);
}

static inline struct frame_text *entry_at(const struct frame_cache *cache, u32 place)
{
	return (struct frame_text *)(cache->entries.v + place);
}

static inline u32 *find_slot(const struct frame_cache *cache, u64 ip, u64 context)
{
	for (u32 at = hash_mix(ip, context);; at++) {
		u32 *slot = &cache->slots[at & cache->mask];
		const struct frame_text *entry = entry_at(cache, *slot);

		if (!*slot || (entry->ip == ip && entry->context == context))
			return slot;
	}
}

void frames_forget(struct frame_cache *cache)
{
	free(cache->slots);
	cache->slots = xcalloc(FIRST_SLOTS, sizeof(*cache->slots));
	cache->mask = FIRST_SLOTS - 1;
	cache->count = 0;
	/* No entry may start at 0. */
	cache->entries.n = 0;
	text_repeat(&cache->entries, 0, sizeof(struct frame_text));
}

static void grow_slots(struct frame_cache *cache)
{
	u32 *old = cache->slots, size = cache->mask + 1;

	cache->slots = xcalloc(2 * (size_t)size, sizeof(*cache->slots));
	cache->mask = 2 * size - 1;
	for (u32 i = 0; i < size; i++) {
		const struct frame_text *entry = entry_at(cache, old[i]);

		if (old[i])
			*find_slot(cache, entry->ip, entry->context) = old[i];
	}
	free(old);
}

static const struct frame_text *remember(struct frame_cache *cache, const struct frame_text *head,
					 const char *text)
{
	size_t size = ALIGN(offsetof(struct frame_text, text) + head->size, sizeof(u64));
	struct frame_text *entry;

	if (cache->entries.n > ENTRY_BYTES_MAX)
		frames_forget(cache);
	if (++cache->count > cache->mask / 4)
		grow_slots(cache);
	entry = (struct frame_text *)text_room(&cache->entries, size + COPY_SLACK);
	*entry = *head;
	memcpy(entry->text, text, head->size);
	*find_slot(cache, head->ip, head->context) = cache->entries.n;
	cache->entries.n += size;
	return entry;
}

static const struct frame_text *make_frame(struct script *script, const struct line *line,
					   struct link link, enum frame_style style, u64 context)
{
	const struct session *session = script->session;
	struct frame_text head = { .ip = link.ip, .context = context };
	struct spot spot = {};

	resolver_locate(session->resolver, line->thread, link.cpumode, link.ip, &spot.location);
	/* Naming an address waits for symbols that the output may not need. */
	if ((line->fields & SHOW_SYM) || style == STYLE_UNWOUND || script->options.stop_at)
		spot.symbol =
			resolver_symbol(session->resolver, spot.location.dso, spot.location.addr);
	script->scratch.n = 0;
	head.ends_stack = describe_with_inlines(script, spot, link.ip, line->fields, style);
	head.size = script->scratch.n;
	return remember(&script->frames, &head, script->scratch.v);
}

static inline u64 context_of(const struct script *script, const struct line *line, u8 cpumode,
			     enum frame_style style)
{
	const struct space *space = machine_space(&script->session->machine, line->thread, cpumode);

	return space->version << 8 | line->plan->class << 5 | style << 3 | cpumode;
}

static inline const struct frame_text *frame_of(struct script *script, const struct line *line,
						struct link link, enum frame_style style,
						u64 context)
{
	u32 place = *find_slot(&script->frames, link.ip, context);

	if (likely(place))
		return entry_at(&script->frames, place);
	return make_frame(script, line, link, style, context);
}

static inline void put_frame(struct text *out, const struct frame_text *frame)
{
	text_end(out,
		 put_known(text_room(out, frame->size + COPY_SLACK), frame->text, frame->size));
}

void text_place_slowly(struct script *script, const struct line *line)
{
	const struct link link = { .ip = line->sample->ip, .cpumode = line->sample->cpumode };

	if (script->options.json)
		json_key(script->out, NULL);
	put_frame(script->out, frame_of(script, line, link, STYLE_SAMPLE,
					context_of(script, line, link.cpumode, STYLE_SAMPLE)));
}

static inline enum frame_style style_of(const struct link *link)
{
	return link->unwound ? STYLE_UNWOUND : STYLE_LINK;
}

/* Asks for all the slots, then for all the entries, so that the waits for memory overlap. */
static void prefetch_frames(struct script *script, const struct line *line)
{
	const struct frame_cache *cache = &script->frames;
	const struct chain *chain = &script->chain;
	struct lookup *lookups;

	vec_reserve(&script->lookups, chain->n);
	lookups = script->lookups.v;
	for (size_t i = 0; i < chain->n; i++) {
		const struct link *link = &chain->v[i];

		lookups[i].context = context_of(script, line, link->cpumode, style_of(link));
		lookups[i].slot =
			&cache->slots[hash_mix(link->ip, lookups[i].context) & cache->mask];
		__builtin_prefetch(lookups[i].slot);
	}
	for (size_t i = 0; i < chain->n; i++) {
		const struct frame_text *entry = entry_at(cache, *lookups[i].slot);

		__builtin_prefetch(entry);
		__builtin_prefetch(entry->text + COPY_SLACK - 1);
	}
}

void text_stack(struct script *script, const struct line *line)
{
	resolver_chain(script->session->resolver, line->thread, line->sample,
		       script->options.max_stack, false, &script->chain);
	prefetch_frames(script, line);
	for (size_t i = 0; i < script->chain.n; i++) {
		const struct link *link = &script->chain.v[i];
		const struct frame_text *frame =
			frame_of(script, line, *link, style_of(link), script->lookups.v[i].context);

		put_frame(script->out, frame);
		if (unlikely(frame->ends_stack))
			break;
	}
}
