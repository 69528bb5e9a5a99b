// SPDX-License-Identifier: GPL-2.0
/*
 * The lists of a sample's calls and branches. Most calls recur, so their dicts are copied and not
 * built. Even that costs as much as a script's own work. So a copy that the script has neither
 * changed nor kept is given to it again.
 */
#include "symbols/srcline.h"
#include "views/handlers/parts.h"

#define KNOWN_CALLS (1 << 16)
#define UNKNOWN	    "[unknown]"

struct known_call {
	const struct dso *dso;
	u64 ip, offset;
	struct object *pattern; /* which no script sees */
	struct object *frame, *symbol; /* the last copy, and the dict in it if it has one */
	u64 versions; /* the sum of theirs, when they were new */
};

static struct object *py_binary(struct handlers *h, const struct dso *dso)
{
	return py_lasting_name(h, dso ? details_binary(&h->details, dso, h->options.kernel_path) :
					UNKNOWN);
}

/* In a callchain, perf passes the rest of a module's line in kallsyms too, after a NUL. */
static struct object *py_called_name(struct handlers *h, const struct frame *frame)
{
	const char *module = frame->at.dso->short_name;

	if (frame->inlined || frame->symbol->tag_width != strlen(module) + 1 || h->options.terminal)
		return py_lasting_name(h, frame->name);
	h->scratch.n = 0;
	text_printf(&h->scratch, "%s%c%s", frame->name, 0, module);
	return py_text(h->scratch.v, h->scratch.n);
}

static struct object *new_symbol(struct handlers *h, const struct frame *frame)
{
	struct object *dict = py_dict();

	py_set(dict, KEY("start"), py_u64(frame->symbol->start));
	py_set(dict, KEY("end"), py_u64(frame->symbol->end));
	py_set(dict, KEY("binding"), py_u64(frame_binding(frame)));
	py_set(dict, KEY("name"), py_called_name(h, frame));
	return dict;
}

/* Takes over @symbol, which is NULL if the frame has none. */
static struct object *new_frame(struct handlers *h, const struct frame *frame,
				struct object *symbol)
{
	struct object *dict = py_dict();

	py_set(dict, KEY("ip"), py_u64(frame->at.ip));
	if (symbol) {
		py_set(dict, KEY("sym"), symbol);
		py_set(dict, KEY("sym_off"), py_u64(frame_symbol_offset(frame)));
	}
	if (symbol && frame->source && frame->source->file) {
		h->scratch.n = 0;
		text_srcline(&h->scratch, frame, SRCLINE_OR_NOTHING);
		py_set(dict, KEY("sym_srcline"), py_name(h, h->scratch.v, h->scratch.n));
	}
	if (frame->at.dso)
		py_set(dict, KEY("dso"), py_binary(h, frame->at.dso));
	return dict;
}

static struct object *known_symbol(struct handlers *h, const struct frame *frame)
{
	struct object *dict = table_get(&h->symbols, (uintptr_t)frame->symbol);

	if (!dict) {
		dict = new_symbol(h, frame);
		table_put(&h->symbols, (uintptr_t)frame->symbol, dict);
	}
	return dict;
}

static struct object *new_pattern(struct handlers *h, const struct location *at)
{
	const struct frame frame = describe(h->stream->symbols, at, 0);

	return new_frame(h, &frame, frame.symbol ? py_hold(known_symbol(h, &frame)) : NULL);
}

/* Makes @frame a dict that a script may have, and returns the dict in it or NULL. */
static struct object *copy_symbol(struct object *frame)
{
	struct object *symbol = python.PyDict_GetItem(frame, KEY("sym"));

	if (symbol) {
		symbol = py_copy(symbol);
		py_set(frame, KEY("sym"), symbol);
	}
	return symbol;
}

static inline u64 versions_of(const struct known_call *known)
{
	return py_dict_head(known->frame)->version +
	       (known->symbol ? py_dict_head(known->symbol)->version : 0);
}

static inline bool is_as_new(const struct known_call *known)
{
	return py_dict_head(known->frame)->references == 1 &&
	       (!known->symbol || py_dict_head(known->symbol)->references == 2) &&
	       versions_of(known) == known->versions;
}

static void renew(struct handlers *h, struct known_call *known)
{
	py_drop(known->frame);
	py_drop(known->symbol);
	known->frame = py_copy(known->pattern);
	known->symbol = py_hold(copy_symbol(known->frame));
	known->versions = h->dicts_have_versions ? versions_of(known) : 0;
}

static inline struct known_call *place_of_call(const struct handlers *h,
					       const struct location *call)
{
	return &h->calls[hash_mix(0, call->ip) % KNOWN_CALLS];
}

static void add_call(struct handlers *h, struct object *list, const struct location *at)
{
	struct known_call *known = place_of_call(h, at);

	if (unlikely(known->ip != at->ip || known->dso != at->dso || known->offset != at->offset ||
		     !known->pattern)) {
		py_drop(known->pattern);
		known->dso = at->dso;
		known->ip = at->ip;
		known->offset = at->offset;
		known->pattern = new_pattern(h, at);
		renew(h, known);
	} else if (unlikely(!h->dicts_have_versions || !is_as_new(known))) {
		renew(h, known);
	}
	if (unlikely(python.PyList_Append(list, known->frame)))
		out_of_memory();
}

/* A sampled address seldom recurs. */
static void add_sampled_call(struct handlers *h, struct object *list, const struct location *at)
{
	struct object *frame = new_pattern(h, at);

	copy_symbol(frame);
	py_append(list, frame);
}

static void prefetch_calls(const struct handlers *h)
{
	vec_for_each(call, &h->chain)
		__builtin_prefetch(place_of_call(h, call));
	vec_for_each(call, &h->chain) {
		__builtin_prefetch(place_of_call(h, call)->frame);
		__builtin_prefetch(place_of_call(h, call)->symbol);
	}
}

static void add_inlined_calls(struct handlers *h, struct object *list, const struct location *at)
{
	struct frame frame = describe(h->stream->symbols, at, DESCRIBE_INLINES);

	do {
		py_append(list, new_frame(h, &frame, frame.symbol ? new_symbol(h, &frame) : NULL));
	} while (frame_step_out(&frame));
}

struct object *py_callchain(struct handlers *h, const struct sample *sample)
{
	struct object *list = py_list();

	if (!sample->record->tail.chain || h->options.hide_stacks)
		return list;
	h->calls = h->calls ?: xcalloc(KNOWN_CALLS, sizeof(*h->calls));
	callchain_of(h->stream->symbols, sample, h->options.max_stack, false, &h->chain);
	prefetch_calls(h);
	vec_for_each(call, &h->chain) {
		const struct location at = locate_call(sample, call);

		if (call->unwound && h->options.inlines)
			add_inlined_calls(h, list, &at);
		else if (call == h->chain.v)
			add_sampled_call(h, list, &at);
		else
			add_call(h, list, &at);
	}
	return list;
}

static struct object *py_function(struct handlers *h, const struct location *at)
{
	const struct frame frame = describe(h->stream->symbols, at, 0);

	if (!frame.symbol)
		return py_lasting_name(h, UNKNOWN);
	h->scratch.n = 0;
	text_puts(&h->scratch, frame.name);
	text_puts(&h->scratch, "+0x");
	text_hex(&h->scratch, frame_symbol_offset(&frame), 0);
	return py_name(h, h->scratch.v, h->scratch.n);
}

static struct object *py_branch(struct handlers *h, const struct location *ends, u64 flags)
{
	struct object *dict = py_dict();

	py_set(dict, KEY("from"), py_u64(ends[0].ip));
	py_set(dict, KEY("to"), py_u64(ends[1].ip));
	py_set(dict, KEY("mispred"), py_bool(flags & BRANCH_MISPREDICTED));
	py_set(dict, KEY("predicted"), py_bool(flags & BRANCH_PREDICTED));
	py_set(dict, KEY("in_tx"), py_bool(flags & BRANCH_IN_TRANSACTION));
	py_set(dict, KEY("abort"), py_bool(flags & BRANCH_ABORTED));
	py_set(dict, KEY("cycles"), py_u64(BRANCH_CYCLES(flags)));
	py_set(dict, KEY("from_dsoname"), py_binary(h, ends[0].dso));
	py_set(dict, KEY("to_dsoname"), py_binary(h, ends[1].dso));
	return dict;
}

static struct object *py_named_branch(struct handlers *h, const struct location *ends, u64 flags)
{
	const char *prediction = flags & BRANCH_PREDICTED ? "P" : "-";
	struct object *dict = py_dict();

	py_set(dict, KEY("from"), py_function(h, &ends[0]));
	py_set(dict, KEY("to"), py_function(h, &ends[1]));
	py_set(dict, KEY("pred"), py_text(flags & BRANCH_MISPREDICTED ? "M" : prediction, 1));
	py_set(dict, KEY("in_tx"), py_text(flags & BRANCH_IN_TRANSACTION ? "X" : "-", 1));
	py_set(dict, KEY("abort"), py_text(flags & BRANCH_ABORTED ? "A" : "-", 1));
	return dict;
}

void set_branches(struct handlers *h, struct object *dict, const struct sample *sample)
{
	const struct sample_tail *tail = &sample->record->tail;
	struct object *plain = py_list(), *named = py_list();

	for (u64 i = 0; i < tail->branch_count; i++) {
		const struct perf_branch_entry *branch = &tail->branches[i];
		const struct location ends[] = { locate_anywhere(sample, branch->from),
						 locate_anywhere(sample, branch->to) };
		const u64 flags = load_u64(&branch->to + 1);

		py_append(plain, py_branch(h, ends, flags));
		py_append(named, py_named_branch(h, ends, flags));
	}
	py_set(dict, KEY("brstack"), plain);
	py_set(dict, KEY("brstacksym"), named);
}
