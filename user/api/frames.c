// SPDX-License-Identifier: GPL-2.0
/* Stacks, branches and their frames. A location is named when it is first asked for. */
#include "api/samples.h"
#include "symbols/srcline.h"

/* The functions at one location, from the innermost. */
struct frame_run {
	const struct perfx_frame *first;
	size_t count; /* 0 until it is named */
};

struct frame_store {
	VEC(struct frame_run) runs; /* by the location's number */
	VEC(const struct perfx_frame *) stack;
	VEC(struct perfx_frame) scratch;
	struct interner stacks, paths;
};

static struct frame_store *store_of(struct perfx_reader *reader)
{
	reader->frames = reader->frames ?: xcalloc(1, sizeof(*reader->frames));
	return reader->frames;
}

/* As in "script", only the calls from a stack dump show their inlined functions. */
static void name_location(struct perfx_reader *reader, u32 id)
{
	const struct location *at =
		stacks_location_meanwhile(sample_pass_stacks(reader->samples), id);
	struct frame frame =
		describe(reader->stream.symbols, at,
			 at->unwound && reader->options.inlines ? DESCRIBE_INLINES : 0);
	struct frame_store *store = reader->frames;

	store->scratch.n = 0;
	do {
		vec_push(&store->scratch, (struct perfx_frame){ frame });
	} while (frame_step_out(&frame));
	store->runs.v[id] =
		(struct frame_run){ arena_copy(&reader->arena, store->scratch.v,
					       store->scratch.n * sizeof(*store->scratch.v)),
				    store->scratch.n };
}

/* Names them all, and makes room for their frames. */
static void name_locations(struct perfx_reader *reader, void *context)
{
	struct frame_store *store = store_of(reader);
	const struct stack *stack = context;
	size_t frames = 1;

	for (const u32 *id = stack->locations; id < stack->locations + stack->depth; id++) {
		vec_extend(&store->runs, (size_t)*id + 1);
		if (!store->runs.v[*id].count)
			name_location(reader, *id);
		frames += store->runs.v[*id].count;
	}
	vec_reserve(&store->stack, frames);
}

/* Without allocating. Returns false if that cannot be done. */
static bool list_frames(struct frame_store *store, struct stack stack)
{
	const struct perfx_frame **to = store->stack.v;
	size_t room = store->stack.cap;

	for (const u32 *id = stack.locations; id < stack.locations + stack.depth; id++) {
		struct frame_run run;

		if (unlikely(*id >= store->runs.n))
			return false;
		run = store->runs.v[*id];
		if (unlikely(!run.count || run.count > room))
			return false;
		room -= run.count;
		while (run.count--)
			*to++ = run.first++;
	}
	store->stack.n = store->stack.cap - room;
	return to;
}

static bool is_usable(const struct perfx_reader *reader)
{
	return reader->frames && reader->state != READER_BROKEN;
}

const struct perfx_frame *const *perfx_stack(struct perfx_reader *reader,
					     const struct perfx_sample *sample, size_t *depth)
{
	struct stack stack = { sample->calls, sample->depth };

	*depth = 0;
	if (!(is_usable(reader) && list_frames(reader->frames, stack)) &&
	    (reader_run(reader, name_locations, &stack) || !list_frames(reader->frames, stack)))
		return NULL;
	*depth = reader->frames->stack.n;
	return reader->frames->stack.v;
}

struct numbering {
	const struct perfx_sample *sample;
	u32 id;
};

static void number_stack(struct perfx_reader *reader, void *context)
{
	struct numbering *job = context;

	job->id = intern(&store_of(reader)->stacks, job->sample->calls,
			 job->sample->depth * sizeof(u32));
}

uint64_t perfx_stack_id(struct perfx_reader *reader, const struct perfx_sample *sample)
{
	struct numbering job = { sample, NOT_INTERNED };

	if (!sample->depth)
		return PERFX_ABSENT;
	if (is_usable(reader))
		job.id = intern_find(&reader->frames->stacks, sample->calls,
				     sample->depth * sizeof(u32));
	if (job.id == NOT_INTERNED && reader_run(reader, number_stack, &job))
		return PERFX_ABSENT;
	return job.id;
}

static bool is_named(const struct perfx_reader *reader, u32 id)
{
	return is_usable(reader) && id < reader->frames->runs.n && reader->frames->runs.v[id].count;
}

static void name_ends(struct perfx_reader *reader, void *context)
{
	const struct sample_branch *branch = context;
	const u32 ends[] = { branch->from, branch->to };

	for (size_t i = 0; i < ARRAY_SIZE(ends); i++) {
		vec_extend(&store_of(reader)->runs, (size_t)ends[i] + 1);
		if (!is_named(reader, ends[i]))
			name_location(reader, ends[i]);
	}
}

const struct perf_branch_entry *perfx_branch(struct perfx_reader *reader,
					     const struct perfx_sample *sample, size_t index,
					     const struct perfx_frame **from,
					     const struct perfx_frame **to)
{
	const struct sample_extras *extras = sample_extras(sample);
	const struct sample_branch *branch;

	if (!extras || index >= extras->branch_count)
		return NULL;
	branch = &extras->branches[index];
	if ((from || to) && !(is_named(reader, branch->from) && is_named(reader, branch->to)) &&
	    reader_run(reader, name_ends, (void *)branch))
		return NULL;
	if (from)
		*from = reader->frames->runs.v[branch->from].first;
	if (to)
		*to = reader->frames->runs.v[branch->to].first;
	return &branch->entry;
}

const struct perfx_frame *perfx_sample_frame(const struct perfx_sample *sample)
{
	return &sample->place;
}

uint64_t perfx_frame_address(const struct perfx_frame *frame)
{
	return frame->frame.at.ip;
}

unsigned int perfx_frame_flags(const struct perfx_frame *frame)
{
	return frame_flags(&frame->frame);
}

const char *perfx_frame_symbol(const struct perfx_frame *frame, uint64_t *offset)
{
	if (offset)
		*offset = frame->frame.symbol ? frame_symbol_offset(&frame->frame) : PERFX_ABSENT;
	return frame->frame.name;
}

const char *perfx_frame_binary(const struct perfx_frame *frame, uint64_t *offset)
{
	const struct location *at = &frame->frame.at;

	if (offset)
		*offset = at->dso ? at->offset : PERFX_ABSENT;
	return at->dso ? dso_script_name(at->dso) : NULL;
}

struct line_query {
	const struct frame *frame;
	const char *path;
	u32 line;
};

static void find_line(struct perfx_reader *reader, void *context)
{
	struct line_query *query = context;
	const struct source_line *source =
		query->frame->source ?:
			describe(reader->stream.symbols, &query->frame->at, DESCRIBE_LINE).source;

	query->path = intern_source_path(&store_of(reader)->paths, source, &query->line);
}

const char *perfx_source_line(struct perfx_reader *reader, const struct perfx_frame *frame,
			      uint32_t *line)
{
	struct line_query query = { .frame = &frame->frame };
	const int failed = reader_run(reader, find_line, &query);

	*line = failed ? 0 : query.line;
	return failed ? NULL : query.path;
}
