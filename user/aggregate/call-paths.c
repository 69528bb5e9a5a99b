// SPDX-License-Identifier: GPL-2.0
#include "aggregate/call-paths.h"

#include "base/ledger.h"
#include "base/parallel.h"
#include "base/radix.h"
#include "symbols/history.h"
#include "symbols/srcline.h"

#define DEFAULT_PARENT "^sys_|^do_page_fault"
#define PLACE_BITS     24 /* of a call in its stack */
#define NAMED_AT_ONCE  256

struct naming {
	struct call_paths *paths;
	VEC(struct keyed) locations; /* in the order in which they are met */
};

struct named_locations {
	size_t first, count;
	struct frame frames[NAMED_AT_ONCE];
};

static const char *graph_srcline(const struct call_paths *paths, const struct frame *frame)
{
	enum graph_key key = paths->profile->view->graph.key;
	struct extractor *with = paths->tally->extractor;

	if (!frame->at.dso || key == GRAPH_BY_FUNCTION)
		return NULL;
	text_srcline(&with->scratch, frame,
		     key == GRAPH_BY_ADDRESS ? SRCLINE_OR_OFFSET : SRCLINE_OR_NOTHING);
	return extractor_keep(with);
}

/* An inlined function has no symbol of its own, and goes by its name. */
static u64 inlined_name(const struct call_paths *paths, const struct frame *frame)
{
	return frame->inlined ? (uintptr_t)extractor_share(paths->tally->extractor, frame->name) :
				0;
}

static u32 node_of(const struct call_paths *paths, const struct frame *frame, const char *srcline)
{
	enum graph_key key = paths->profile->view->graph.key;
	u64 words[] = { (uintptr_t)frame->at.dso, frame->at.ip };

	if (key == GRAPH_BY_SRCLINE && srcline) {
		words[0] = (uintptr_t)srcline;
		words[1] = 0;
	} else if (key != GRAPH_BY_ADDRESS && frame->symbol) {
		words[0] = inlined_name(paths, frame) ?: words[0];
		words[1] = frame->inlined ? 0 : frame->symbol->start;
	}
	return intern(&paths->profile->nodes, words, sizeof(words));
}

/* Frames that neither a row nor a graph tells apart become one, so that few paths are distinct. */
static void add_frame(struct call_paths *paths, const struct frame *frame,
		      const struct branch_mark *mark)
{
	const char *srcline = graph_srcline(paths, frame);
	bool exact = paths->needs & NEEDS_OFFSET;
	const u64 words[] = {
		node_of(paths, frame, srcline),
		(uintptr_t)frame->at.dso,
		frame->symbol ? (uintptr_t)frame->symbol : frame->at.ip,
		inlined_name(paths, frame),
		exact ? frame->at.offset : 0,
		/* A function that is inlined into itself has several lines at one address. */
		exact ? (uintptr_t)frame->source : (uintptr_t)srcline,
		(uintptr_t)mark,
	};
	u32 id = paths->first_frame + intern(&paths->frame_keys, words, sizeof(words));

	if (id == paths->profile->frames.n)
		vec_push(&paths->profile->frames,
			 ((struct graph_frame){ *frame, srcline, mark, words[0] }));
	vec_push(&paths->frame_ids, id);
}

/* Frames are met in the order shown, since the first of a function gives its row's address. */
static u32 shown_location(const struct call_paths *paths, struct stack stack, size_t place)
{
	return stack.locations[paths->profile->view->graph.callers_first ? stack.depth - 1 - place :
									   place];
}

void call_paths_meet(struct call_paths *paths, struct stack stack, size_t row)
{
	for (size_t i = 0; i < stack.depth; i++) {
		atomic_ullong *met = &paths->met[shown_location(paths, stack, i)];
		u64 known = atomic_load_explicit(met, memory_order_relaxed);
		const u64 own = ~((u64)row << PLACE_BITS | i);

		while (unlikely(own > known) && !atomic_compare_exchange_weak(met, &known, own))
			;
	}
}

static void describe_locations(void *context, void *slot, size_t index)
{
	const struct naming *job = context;
	const struct call_paths *paths = job->paths;
	const struct view *view = paths->profile->view;
	const bool by_line =
		needs_all(paths->needs, NEEDS_LINE) || view->graph.key != GRAPH_BY_FUNCTION;
	struct named_locations *named = slot;

	named->first = index * NAMED_AT_ONCE;
	named->count = min_t(size_t, job->locations.n - named->first, NAMED_AT_ONCE);
	for (size_t i = 0; i < named->count; i++) {
		const struct location *at = stacks_location(
			&paths->tally->stacks, job->locations.v[named->first + i].index);

		/* As in perf, only the calls from a stack dump show their inlined functions. */
		named->frames[i] =
			describe(paths->tally->stream->symbols, at,
				 (by_line ? DESCRIBE_LINE : 0) |
					 (view->inlines && at->unwound ? DESCRIBE_INLINES : 0));
	}
}

static void add_location(struct call_paths *paths, u32 id, struct frame frame)
{
	struct frame_list *list = &paths->lists.v[id];

	if (frame.at.cpumode != PERF_RECORD_MISC_KERNEL)
		frame.at.cpumode = PERF_RECORD_MISC_USER;
	if (paths->profile->view->hide_unresolved && !frame.symbol)
		return;
	list->first = paths->frame_ids.n;
	do {
		add_frame(paths, &frame, stacks_mark(&paths->tally->stacks, id));
	} while (frame_step_out(&frame));
	list->count = paths->frame_ids.n - list->first;
	for (u32 i = 0; paths->profile->view->graph.callers_first && i < list->count / 2; i++)
		swap(paths->frame_ids.v[list->first + i],
		     paths->frame_ids.v[paths->frame_ids.n - 1 - i]);
}

static bool add_locations(void *context, void *slot)
{
	const struct named_locations *named = slot;
	const struct naming *job = context;

	for (size_t i = 0; i < named->count; i++)
		add_location(job->paths, job->locations.v[named->first + i].index,
			     named->frames[i]);
	return true;
}

void call_paths_name(struct call_paths *paths)
{
	struct naming job = { .paths = paths };

	for (size_t id = 0; id < paths->lists.n; id++) {
		if (paths->met[id])
			vec_push(&job.locations, ((struct keyed){ ~paths->met[id], id }));
	}
	sort_by_key(job.locations.v, job.locations.n);
	pipeline_run(paths->tally->stream->pool,
		     &(struct pipeline){ &job, DIV_ROUND_UP(job.locations.n, NAMED_AT_ONCE),
					 sizeof(struct named_locations), describe_locations,
					 .use = add_locations });
	vec_free(&job.locations);
}

static bool matches(const regex_t *regex, const char *name)
{
	const int code = regex ? regexec(regex, name, 0, NULL, 0) : REG_NOMATCH;

	if (code == REG_ESPACE)
		out_of_memory();
	return !code;
}

/* Finds the parent, and drops what comes before the last function whose callees are ignored. */
static void match_frames(const struct call_paths *paths, struct call_path *path)
{
	u32 first = 0;

	for (u32 i = 0; i < path->length; i++) {
		const struct frame *frame = &paths->profile->frames.v[path->frames[i]].frame;

		if (!frame->name)
			continue;
		if (!path->parent && matches(paths->parent, frame->name)) {
			path->parent = frame->name;
		} else if (matches(paths->callees, frame->name)) {
			path->top = frame;
			first = i;
		}
	}
	path->frames += first;
	path->length -= first;
}

struct call_path call_path_of(const struct call_paths *paths, struct stack stack,
			      struct arena *arena)
{
	const struct frame_list *lists = paths->lists.v;
	const u32 *ids = paths->frame_ids.v;
	struct call_path path = {};
	u32 *to;

	for (size_t i = 0; i < stack.depth; i++)
		path.length += lists[stack.locations[i]].count;
	to = arena_alloc(arena, path.length * sizeof(*to));
	path.frames = to;
	for (size_t i = 0; i < stack.depth; i++) {
		const struct frame_list list = lists[shown_location(paths, stack, i)];

		for (u32 k = 0; k < list.count; k++)
			*to++ = ids[list.first + k];
	}
	if (paths->parent || paths->callees)
		match_frames(paths, &path);
	return path;
}

static void free_regex(void *regex)
{
	if (regex)
		regfree(regex);
	free(regex);
}

static int compile(regex_t **compiled, const char *pattern, struct error *err)
{
	regex_t *regex = xmalloc(sizeof(*regex));
	int code = regcomp(regex, pattern, REG_EXTENDED | REG_NOSUB);
	char reason[128];

	if (code == REG_ESPACE)
		out_of_memory();
	if (!code) {
		ledger_own(regex, free_regex);
		*compiled = regex;
		return 0;
	}
	regerror(code, regex, reason, sizeof(reason));
	free(regex);
	return fail(err, "'%s' is not a regular expression: %s", pattern, reason);
}

int call_paths_init(struct call_paths *paths, struct profile *profile, const struct tally *tally,
		    struct error *err)
{
	const struct view *view = profile->view;

	*paths = (struct call_paths){
		.profile = profile,
		.tally = tally,
		.needs = view->needs,
		.first_frame = profile->frames.n,
		.met = xcalloc(tally->stacks.locations.items.n, sizeof(*paths->met)),
	};
	vec_extend(&paths->lists, tally->stacks.locations.items.n);
	if (needs_all(view->needs, NEEDS_PARENT) &&
	    compile(&paths->parent, view->parent ?: DEFAULT_PARENT, err))
		return -1;
	if (view->ignore_callees)
		return compile(&paths->callees, view->ignore_callees, err);
	return 0;
}

void call_paths_free(struct call_paths *paths)
{
	free_regex(paths->parent);
	free_regex(paths->callees);
	interner_free(&paths->frame_keys);
	vec_free(&paths->lists);
	vec_free(&paths->frame_ids);
	free(paths->met);
}
