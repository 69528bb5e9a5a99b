// SPDX-License-Identifier: GPL-2.0
/* The pass over samples: a consumer of the stream that makes them, and hands them out one by one. */
#include "api/samples.h"

#include "aggregate/functions.h"

struct sample_lane {
	struct sample_pass *pass;
	struct function_cache functions;
	struct stack_walker walker;
};

struct sample_pass {
	struct perfx_reader *reader;
	struct consumer consumer;
	struct stacks stacks;
	struct shared_interner
		placeholders; /* the names of threads without one, which die with them */
	struct sample_lane *own;
	VEC(struct text) blocks; /* the first ->filled are in use */
	size_t filled, handed_out;
	bool is_read;
};

static void put_branches(struct sample_lane *lane, const struct sample *sample, struct text *out)
{
	const struct sample_tail *tail = &sample->record->tail;

	for (u64 i = 0; i < tail->branch_count; i++) {
		const struct location from = locate_anywhere(sample, tail->branches[i].from);
		const struct location to = locate_anywhere(sample, tail->branches[i].to);
		const struct sample_branch branch = {
			tail->branches[i], stacks_number_location(&lane->pass->stacks, &from),
			stacks_number_location(&lane->pass->stacks, &to)
		};

		text_put(out, &branch, sizeof(branch));
	}
}

static u64 mask_of(const struct sample_regs *regs)
{
	return regs->values ? regs->mask : 0;
}

static void put_extras(struct sample_lane *lane, const struct sample *sample, struct text *out)
{
	const struct record *record = sample->record;
	const struct sample_tail *tail = &record->tail;
	struct sample_extras extras = {
		.addr = record->addr,
		.stream_id = record->stream_id,
		.phys_addr = tail->phys_addr,
		.data_src = tail->data_src,
		.weight = tail->weight,
		.transaction = tail->transaction,
		.data_page_size = tail->data_page_size,
		.code_page_size = tail->code_page_size,
		.cgroup_id = tail->cgroup,
		.register_masks = { mask_of(&tail->user_regs), mask_of(&tail->intr_regs) },
		.branch_count = tail->branch_count,
		.payload_size = tail->raw ? tail->raw_size : 0,
	};

	if (event_has(record->event, PERF_SAMPLE_CGROUP))
		extras.cgroup =
			table_get(&lane->pass->reader->stream.machine.cgroups, tail->cgroup);
	if (sample->wait)
		extras.wait = *sample->wait;
	text_put(out, &extras, sizeof(extras));
	put_branches(lane, sample, out);
	text_put(out, tail->user_regs.values,
		 sizeof(u64) * __builtin_popcountll(mask_of(&tail->user_regs)));
	text_put(out, tail->intr_regs.values,
		 sizeof(u64) * __builtin_popcountll(mask_of(&tail->intr_regs)));
	text_put(out, tail->raw, extras.payload_size);
	text_repeat(out, 0, (int)(-out->n % sizeof(u64)));
}

/* Appends what follows the sample at @start. */
static void put_rest(struct sample_lane *lane, const struct sample *sample, struct text *out,
		     size_t start)
{
	struct stack stack = {};
	struct perfx_sample *made;

	if (sample->record->tail.chain && lane->pass->stacks.max_stack)
		stack = stacks_walk(&lane->walker, sample);
	text_put(out, stack.locations, stack.depth * sizeof(u32));
	text_repeat(out, 0, (int)(-out->n % sizeof(u64)));
	if (((struct perfx_sample *)(out->v + start))->has_extras)
		put_extras(lane, sample, out);
	made = (struct perfx_sample *)(out->v + start);
	made->depth = stack.depth;
	made->size = out->n - start;
}

static const char *lasting_comm(struct sample_pass *pass, const struct sample *sample)
{
	if (likely(sample->comm != sample->thread->placeholder))
		return sample->comm;
	return (const char *)intern_shared(&pass->placeholders, sample->comm,
					   strlen(sample->comm) + 1)
		->key;
}

static __always_inline void put_sample(struct sample_lane *lane, const struct sample *sample,
				       struct function_set *set, struct text *out)
{
	const struct record *record = sample->record;
	const struct perfx_event *event = lane->pass->reader->events.v[record->event->index];
	struct function_name function = {};
	struct perfx_sample *made;

	if (unlikely(!event->is_wanted))
		return;
	if (likely(sample->dso))
		function = function_name(&lane->functions, set, sample->dso, sample->offset);
	made = (struct perfx_sample *)text_room(out, sizeof(*made));
	made->place.frame =
		(struct frame){ locate_sample(sample), function.symbol, .name = function.name };
	made->event = event;
	made->comm = lasting_comm(lane->pass, sample);
	made->time = record->time;
	made->period = record->period;
	made->id = record->id;
	made->pid = record->pid;
	made->tid = record->tid;
	made->cpu = record->cpu;
	made->size = sizeof(*made);
	made->depth = 0;
	made->has_extras = event->has_extras;
	out->n += sizeof(*made);
	if (record->tail.chain || event->has_extras)
		put_rest(lane, sample, out, out->n - sizeof(*made));
}

/* The waits for the cache of functions overlap. */
static size_t put_samples(void *context, const struct sample *samples, size_t count,
			  struct text *out)
{
	struct function_set *sets[TIMELINE_BATCH];
	struct sample_lane *lane = context;

	for (size_t i = 0; i < count; i++) {
		sets[i] = function_set_of(&lane->functions, samples[i].dso, samples[i].offset);
		__builtin_prefetch(sets[i]);
		__builtin_prefetch(function_names_of(&lane->functions, sets[i]));
	}
	for (size_t i = 0; i < count; i++)
		put_sample(lane, &samples[i], sets[i], out);
	return count;
}

static void *open_lane(void *context)
{
	struct sample_lane *lane = xcalloc(1, sizeof(*lane));

	lane->pass = context;
	lane->walker.stacks = &lane->pass->stacks;
	function_cache_init(&lane->functions, lane->pass->stacks.symbols, true);
	return lane;
}

/* A lane would keep a live sample until its parcel is full, and cannot look up a cgroup. */
static bool fits_lanes(void *context)
{
	const struct recording *rec = &((struct sample_pass *)context)->reader->stream.rec;

	return !rec->is_live && !events_have(&rec->events, PERF_SAMPLE_CGROUP);
}

static struct text *new_block(struct sample_pass *pass)
{
	vec_extend(&pass->blocks, pass->filled + 1);
	pass->blocks.v[pass->filled].n = 0;
	pass->reader->stream.ends_step = true;
	return &pass->blocks.v[pass->filled++];
}

static bool take_block(void *pass, struct text *out)
{
	struct text *block = new_block(pass);

	swap(*block, *out);
	return true;
}

static bool take_samples(void *context, const struct sample *samples, size_t count)
{
	struct sample_pass *pass = context;

	pass->own = pass->own ?: open_lane(pass);
	put_samples(pass->own, samples, count,
		    pass->filled ? &pass->blocks.v[pass->filled - 1] : new_block(pass));
	return true;
}

static bool start(void *context)
{
	struct perfx_reader *reader = ((struct sample_pass *)context)->reader;

	reader_meet_header(reader);
	return true;
}

static bool after_record(void *context, const struct record *record)
{
	struct perfx_reader *reader = ((struct sample_pass *)context)->reader;

	if (record->type == RECORD_ATTR)
		stream_leave_lanes(&reader->stream);
	reader_follow_header(reader, record->type);
	return true;
}

static void begin(struct perfx_reader *reader)
{
	static const struct lane_ops lanes = { fits_lanes, open_lane, put_samples, take_block };
	struct sample_pass *pass = xcalloc(1, sizeof(*pass));
	struct stream *stream = &reader->stream;

	pass->reader = reader;
	pass->stacks.symbols = stream->symbols;
	pass->stacks.max_stack = reader->options.max_stack;
	pass->consumer = (struct consumer){ .context = pass,
					    .start = start,
					    .samples = take_samples,
					    .after = after_record,
					    .lanes = &lanes,
					    .drops = FILTERED_ANYHOW };
	reader->samples = pass;
	reader->state = READER_AT_SAMPLES;
	symbols_expect(stream->symbols, reader->options.max_stack ?
						callchain_parts(&stream->rec, false) :
						PART_SYMBOLS);
	stream_begin(stream, &pass->consumer);
}

static void take_next_block(struct perfx_reader *reader, void *context __maybe_unused)
{
	struct sample_pass *pass;

	if (!reader_may_read(reader, READER_AT_SAMPLES))
		return;
	if (!reader->samples)
		begin(reader);
	pass = reader->samples;
	while (reader->next == reader->end) {
		if (pass->handed_out < pass->filled) {
			const struct text *block = &pass->blocks.v[pass->handed_out++];

			reader->next = block->v;
			reader->end = block->n ? block->v + block->n : block->v;
		} else if (!pass->is_read) {
			pass->handed_out = 0;
			pass->filled = 0;
			pass->is_read = !stream_step(&reader->stream);
		} else {
			if (!reader->has_ended)
				reader_conclude(reader);
			reader_tell_verdict(reader);
			return;
		}
	}
}

const struct perfx_sample *perfx_next_sample(struct perfx_reader *reader)
{
	const struct perfx_sample *sample;

	if (unlikely(reader->next == reader->end) &&
	    (reader_run(reader, take_next_block, NULL) || reader->next == reader->end))
		return NULL;
	sample = (const void *)reader->next;
	reader->next += sample->size;
	/* Another CPU may have written them. */
	__builtin_prefetch(reader->next + 8 * sizeof(*sample));
	__builtin_prefetch(reader->next + 8 * sizeof(*sample) + CACHE_LINE);
	return sample;
}

int perfx_sample_is_ready(const struct perfx_reader *reader)
{
	return reader->next != reader->end;
}

struct stacks *sample_pass_stacks(struct sample_pass *pass)
{
	return &pass->stacks;
}
