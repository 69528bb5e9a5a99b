// SPDX-License-Identifier: GPL-2.0
#include "aggregate/call-paths.h"

#include "symbols/history.h"
#include "symbols/srcline.h"

#define DEFAULT_PARENT "^sys_|^do_page_fault"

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

static void add_location(struct call_paths *paths, u32 id)
{
	const struct location *at = stacks_location(&paths->tally->stacks, id);
	const struct view *view = paths->profile->view;
	unsigned int wanted = 0;
	struct frame frame;

	if (needs_all(paths->needs, NEEDS_LINE) || view->graph.key != GRAPH_BY_FUNCTION)
		wanted |= DESCRIBE_LINE;
	/* As in perf, only the calls from a stack dump show their inlined functions. */
	if (view->inlines && at->unwound)
		wanted |= DESCRIBE_INLINES;
	frame = describe(paths->tally->stream->symbols, at, wanted);
	if (frame.at.cpumode != PERF_RECORD_MISC_KERNEL)
		frame.at.cpumode = PERF_RECORD_MISC_USER;
	if (view->hide_unresolved && !frame.symbol)
		return;
	do {
		add_frame(paths, &frame, stacks_mark(&paths->tally->stacks, id));
	} while (frame_step_out(&frame));
}

static inline const struct frame_list *frames_of(struct call_paths *paths, u32 location)
{
	struct frame_list *list = &paths->lists.v[location];

	if (unlikely(!list->known)) {
		list->first = paths->frame_ids.n;
		add_location(paths, location);
		list->count = paths->frame_ids.n - list->first;
		list->known = true;
	}
	return list;
}

/* Finds the parent, and drops what comes before the last function whose callees are ignored. */
static u32 match_frames(const struct call_paths *paths, struct call_path *path)
{
	u32 first = 0;

	for (u32 i = 0; i < paths->scratch.n; i++) {
		const struct frame *frame = &paths->profile->frames.v[paths->scratch.v[i]].frame;

		if (!frame->name)
			continue;
		if (paths->wants_parent && !path->parent &&
		    !regexec(&paths->parent, frame->name, 0, NULL, 0)) {
			path->parent = frame->name;
		} else if (paths->wants_callees &&
			   !regexec(&paths->callees, frame->name, 0, NULL, 0)) {
			path->top = frame;
			first = i;
		}
	}
	return first;
}

struct call_path call_path_of(struct call_paths *paths, struct stack stack)
{
	bool callers_first = paths->profile->view->graph.callers_first;
	struct call_path path = {};
	u32 first = 0;

	paths->scratch.n = 0;
	vec_reserve(&paths->scratch, 1);
	/* Frames are met in the order shown, since the first of a function gives its row's address. */
	for (size_t i = 0; i < stack.depth; i++) {
		const struct frame_list *list =
			frames_of(paths, stack.locations[callers_first ? stack.depth - 1 - i : i]);

		for (u32 k = 0; k < list->count; k++)
			vec_push(&paths->scratch,
				 paths->frame_ids.v[list->first +
						    (callers_first ? list->count - 1 - k : k)]);
	}
	if (paths->wants_parent || paths->wants_callees)
		first = match_frames(paths, &path);
	path.length = paths->scratch.n - first;
	path.frames = arena_copy(&paths->profile->arena, paths->scratch.v + first,
				 path.length * sizeof(u32));
	return path;
}

static int compile(regex_t *regex, bool *compiled, const char *pattern, struct error *err)
{
	int code = regcomp(regex, pattern, REG_EXTENDED | REG_NOSUB);
	char reason[128];

	*compiled = !code;
	if (!code)
		return 0;
	regerror(code, regex, reason, sizeof(reason));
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
	};
	vec_extend(&paths->lists, tally->stacks.locations.items.n);
	if (needs_all(view->needs, NEEDS_PARENT) &&
	    compile(&paths->parent, &paths->wants_parent, view->parent ?: DEFAULT_PARENT, err))
		return -1;
	if (view->ignore_callees)
		return compile(&paths->callees, &paths->wants_callees, view->ignore_callees, err);
	return 0;
}

void call_paths_free(struct call_paths *paths)
{
	if (paths->wants_parent)
		regfree(&paths->parent);
	if (paths->wants_callees)
		regfree(&paths->callees);
	interner_free(&paths->frame_keys);
	vec_free(&paths->lists);
	vec_free(&paths->frame_ids);
	vec_free(&paths->scratch);
}
