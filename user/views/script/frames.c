// SPDX-License-Identifier: GPL-2.0
/* The text of addresses. Stacks mostly repeat earlier frames, so that of a frame is made once. */
#include "base/json.h"
#include "symbols/provenance.h"
#include "symbols/srcline.h"
#include "views/script/parts.h"

#define FIRST_SLOTS	(1 << 10)
#define ENTRY_BYTES_MAX (8 << 20)
#define FEW_ENTRY_BYTES (64 << 10)
#define UNKNOWN		"[unknown]"

enum frame_style {
	STYLE_SAMPLE,
	STYLE_CALL,
	STYLE_UNWOUND,
};

struct frame frame_anywhere(const struct script *script, const struct line *line, u64 address)
{
	struct location at = locate_anywhere(line->sample, address);

	return describe(script->stream->symbols, &at, 0);
}

/* An offset means nothing where the symbols came from a list of addresses. */
static bool is_object_file(const struct script *script, const struct dso *dso)
{
	enum symbol_origin origin;

	if (!dso || (dso->kind == DSO_KSYMBOL && !dso->host))
		return false;
	origin = symbols_provenance(script->stream->symbols, dso)->origin;
	return origin != ORIGIN_KALLSYMS && origin != ORIGIN_JIT_MAP;
}

const char *frame_binary(const struct script *script, const struct frame *frame, bool with_offset)
{
	const struct dso *dso = frame->at.dso;

	if (!dso)
		return NULL;
	if (dso_is_kernel_space(dso) && (with_offset || script->options.kernel_path))
		return symbols_long_name(script->stream->symbols, dso);
	return dso_script_name(dso);
}

void text_symbol(const struct script *script, struct text *out, const struct frame *frame,
		 bool with_offset)
{
	sink_put_name(script->sink, out, frame->name ?: UNKNOWN);
	if (frame->name && with_offset) {
		text_puts(out, "+0x");
		text_hex(out, frame_symbol_offset(frame), 0);
	}
}

void text_binary(const struct script *script, struct text *out, const struct frame *frame,
		 u64 fields)
{
	bool with_offset = (fields & SHOW_DSOFF) && is_object_file(script, frame->at.dso);

	if (!(fields & SHOW_DSO))
		return;
	text_puts(out, " (");
	sink_put_name(script->sink, out, frame_binary(script, frame, with_offset) ?: UNKNOWN);
	if (with_offset) {
		text_puts(out, "+0x");
		text_hex(out, frame->at.offset, 0);
	}
	text_putc(out, ')');
}

static void text_frame(const struct script *script, struct text *out, const struct frame *frame,
		       u64 fields)
{
	text_hex(out, frame->at.ip, 16);
	if (fields & SHOW_SYM) {
		text_putc(out, ' ');
		text_symbol(script, out, frame, fields & SHOW_SYMOFF);
	}
	if (!frame->inlined)
		text_binary(script, out, frame, fields);
	if ((fields & SHOW_SRCLINE) && frame->at.dso) {
		size_t start;

		text_puts(out, "\n  ");
		start = out->n;
		text_srcline(out, frame, SRCLINE_OR_ADDRESS);
		sink_escape(script->sink, out, start);
	}
	if (frame->inlined)
		text_puts(out, " (inlined)");
}

/* Appends one frame to ->scratch. Returns whether the stack ends there. */
static bool add_frame(struct script *script, const struct frame *frame, u64 fields,
		      enum frame_style style)
{
	struct text *out = &script->scratch;

	if (script->options.json) {
		text_puts(out, style == STYLE_SAMPLE ? "" : "{");
		json_frame(script, out, frame, fields);
		text_puts(out, style == STYLE_SAMPLE ? "" : "},");
	} else {
		text_putc(out, style == STYLE_SAMPLE ? ' ' : '\t');
		text_frame(script, out, frame, fields);
		text_puts(out, style == STYLE_SAMPLE ? "" : "\n");
	}
	return frame->name && script->options.stop_at && names_have(&script->stop_at, frame->name);
}

static inline struct frame_text *entry_at(const struct frame_cache *cache, u32 place)
{
	return (struct frame_text *)(cache->entries.v + place);
}

static inline u32 *find_slot(const struct frame_cache *cache, u64 ip, u64 context, u64 offset)
{
	for (u32 at = hash_mix(ip, context);; at++) {
		u32 *slot = &cache->slots[at & cache->mask];
		const struct frame_text *entry = entry_at(cache, *slot);

		if (!*slot ||
		    (entry->ip == ip && entry->context == context && entry->offset == offset))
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
			*find_slot(cache, entry->ip, entry->context, entry->offset) = old[i];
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
	/* Pages cost nothing until they are used, but each copy that growing makes does. */
	if (cache->entries.n > FEW_ENTRY_BYTES)
		vec_reserve(&cache->entries, ENTRY_BYTES_MAX + FEW_ENTRY_BYTES);
	entry = (struct frame_text *)text_room(&cache->entries, size + COPY_SLACK);
	*entry = *head;
	memcpy(entry->text, text, head->size);
	*find_slot(cache, head->ip, head->context, head->offset) = cache->entries.n;
	cache->entries.n += size;
	return entry;
}

static const struct frame_text *make_frame(struct script *script, const struct line *line,
					   const struct location *call, enum frame_style style,
					   u64 context)
{
	struct frame_text head = { .ip = call->ip, .context = context, .offset = call->offset };
	struct frame frame = { .at = locate_call(line->sample, call) };
	unsigned int wanted = line->fields & SHOW_SRCLINE ? DESCRIBE_LINE : 0;

	/* As in perf, only the calls from a stack dump show their inlined functions. */
	if (style == STYLE_UNWOUND && script->options.inlines)
		wanted |= DESCRIBE_INLINES;
	/* Describing an address waits for symbols that the output may not need. */
	if (wanted || (line->fields & SHOW_SYM) || script->options.stop_at)
		frame = describe(script->stream->symbols, &frame.at, wanted);
	script->scratch.n = 0;
	do {
		head.ends_stack = add_frame(script, &frame, line->fields, style);
	} while (!head.ends_stack && frame_step_out(&frame));
	head.size = script->scratch.n;
	return remember(&script->frames, &head, script->scratch.v);
}

/* An unwound call is located already, so its text outlasts changes to the space. */
static inline u64 context_of(const struct line *line, const struct location *call,
			     enum frame_style style)
{
	u64 source = call->dso ? call->dso->index + 1 : 0;

	if (style != STYLE_UNWOUND)
		source = sample_space(line->sample, call->cpumode)->version;
	return source << 8 | line->plan->class << 5 | style << 3 | call->cpumode;
}

static inline const struct frame_text *frame_of(struct script *script, const struct line *line,
						const struct location *call, enum frame_style style,
						u64 context)
{
	u32 place = *find_slot(&script->frames, call->ip, context, call->offset);

	if (likely(place))
		return entry_at(&script->frames, place);
	return make_frame(script, line, call, style, context);
}

static inline void put_frame(struct text *out, const struct frame_text *frame)
{
	text_end(out,
		 put_known(text_room(out, frame->size + COPY_SLACK), frame->text, frame->size));
}

void text_place_slowly(struct script *script, const struct line *line)
{
	const struct location sampled = { .ip = line->record->ip,
					  .cpumode = line->record->cpumode };

	if (script->options.json)
		json_key(script->out, NULL);
	put_frame(script->out, frame_of(script, line, &sampled, STYLE_SAMPLE,
					context_of(line, &sampled, STYLE_SAMPLE)));
}

static inline enum frame_style style_of(const struct location *call)
{
	return call->unwound ? STYLE_UNWOUND : STYLE_CALL;
}

/* Asks for all the slots, then for all the entries, so that the waits for memory overlap. */
static void prefetch_frames(struct script *script, const struct line *line)
{
	const struct frame_cache cache = script->frames;
	const struct location *calls = script->chain.v;
	size_t depth = script->chain.n;
	struct lookup *lookups;
	u64 context = 0;

	vec_reserve(&script->lookups, depth);
	lookups = script->lookups.v;
	for (size_t i = 0; i < depth; i++) {
		const struct location *call = &calls[i];

		if (!i || call->unwound || !is_same_mode(call, call - 1))
			context = context_of(line, call, style_of(call));
		lookups[i].context = context;
		lookups[i].slot = &cache.slots[hash_mix(call->ip, context) & cache.mask];
		__builtin_prefetch(lookups[i].slot);
	}
	for (size_t i = 0; i < depth; i++) {
		const struct frame_text *entry = entry_at(&cache, *lookups[i].slot);

		__builtin_prefetch(entry);
		__builtin_prefetch(entry->text + COPY_SLACK - 1);
	}
}

void text_stack(struct script *script, const struct line *line)
{
	callchain_of(script->stream->symbols, line->sample, script->options.max_stack, false,
		     &script->chain);
	prefetch_frames(script, line);
	for (size_t i = 0; i < script->chain.n; i++) {
		const struct location *call = &script->chain.v[i];
		const struct frame_text *frame =
			frame_of(script, line, call, style_of(call), script->lookups.v[i].context);

		put_frame(script->out, frame);
		if (unlikely(frame->ends_stack))
			break;
	}
}
