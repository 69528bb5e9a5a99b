// SPDX-License-Identifier: GPL-2.0
#include "aggregate/paths.h"

#include "format/event-choice.h"

/* A site's number is that of its frame, doubled, and with this bit for a return address. */
#define SITE_RETURNS 1

static int choose_event(struct paths *paths, struct error *err)
{
	const struct recording *rec = &paths->tally.session->rec;
	bool *has_samples = xcalloc(rec->events.list.n, sizeof(*has_samples));
	int best = 0;

	vec_for_each(row, &paths->tally.rows)
		has_samples[row->key.event] |= row->count != 0;
	vec_for_each(event, &rec->events.list) {
		int rank = has_samples[(*event)->index];

		/* An event that was asked for is chosen even if it has none. */
		if (paths->options.event)
			rank = event_is_meant(&rec->events, *event, paths->options.event) *
			       (1 + rank);
		paths->other_events += has_samples[(*event)->index];
		if (rank > best) {
			best = rank;
			paths->event = *event;
		}
	}
	if (paths->event)
		paths->other_events -= has_samples[paths->event->index];
	free(has_samples);
	return require_event(rec, paths->options.event, err);
}

int paths_read(struct paths *paths, struct session *session, const struct path_options *options,
	       struct error *err)
{
	struct tally_options counting = { .by = TALLY_STACK, .max_stack = options->max_stack };
	struct path first = {};

	if (options->split != SPLIT_NONE)
		counting.by |=
			options->split == SPLIT_COMM ? TALLY_COMM : TALLY_COMM | TALLY_THREAD;
	if (options->off_cpu)
		counting.by |= TALLY_CAUSE;
	*paths = (struct paths){ .options = *options };
	tally_init(&paths->tally, session, &counting);
	tally_read(&paths->tally);
	if (choose_event(paths, err))
		return -1;
	if (!paths->event)
		return fail(err, "%s has no samples%s", session->rec.path,
			    session->rec.counts[PERF_RECORD_SAMPLE] ? " that pass the filters" :
								      "");
	if (!paths_next(paths, &first))
		return fail(err, "%s has no samples of %s that pass the filters", session->rec.path,
			    event_name(paths->event));
	return 0;
}

void paths_free(struct paths *paths)
{
	tally_free(&paths->tally);
	vec_free(&paths->sites);
}

static bool row_counts(const struct paths *paths, const struct tally_row *row)
{
	struct resolver *resolver = paths->tally.session->resolver;

	return row->count && row->key.event == paths->event->index &&
	       !tally_filtered(&paths->tally, row,
			       resolver_symbol(resolver, row->key.dso, row->key.addr));
}

static void list_sites(struct paths *paths, const struct tally_row *row)
{
	struct stacks *stacks = &paths->tally.stacks;
	struct stack stack = {};
	u32 inner_level = 0;

	if (row->key.stack != NO_STACK)
		stack = stacks_get(stacks, row->key.stack);
	paths->sites.n = 0;
	for (size_t i = 0; i < stack.depth; i++) {
		const struct frame *frame = stacks_frame(stacks, stack.frames[i]);
		/* Each mode's part starts at an instruction, and the unwinder steps back itself. */
		bool returns = frame->level == inner_level && !frame->unwound && frame->addr;

		vec_push(&paths->sites, stack.frames[i] << 1 | (returns ? SITE_RETURNS : 0));
		inner_level = frame->level;
	}
	if (!stack.depth) {
		struct frame sampled = { row->key.dso, row->key.addr, row->ip, (u8)row->key.level,
					 false };

		vec_push(&paths->sites, intern(&stacks->frames, &sampled, sizeof(sampled)) << 1);
	}
}

bool paths_next(struct paths *paths, struct path *path)
{
	while (path->next_row < paths->tally.rows.n) {
		path->row = &paths->tally.rows.v[path->next_row++];
		if (!row_counts(paths, path->row))
			continue;
		list_sites(paths, path->row);
		path->wait = tally_detail(&paths->tally, path->row)->cause.state;
		path->sites = paths->sites.v;
		path->depth = paths->sites.n;
		return true;
	}
	return false;
}

struct site paths_site(const struct paths *paths, u32 number)
{
	const struct frame *frame = stacks_frame(&paths->tally.stacks, number >> 1);
	struct resolver *resolver = paths->tally.session->resolver;
	/* What follows a call may belong to another line, or even to another function. */
	struct site site = { .dso = frame->dso,
			     .addr = frame->addr - (number & SITE_RETURNS),
			     .in_kernel = frame->level == 'k' };

	site.symbol = resolver_symbol(resolver, site.dso, site.addr);
	if (site.symbol && !paths->options.no_inline)
		site.inline_count =
			resolver_inlines(resolver, site.dso, site.addr, site.symbol, &site.inlines);
	return site;
}

bool paths_measure_time(const struct paths *paths)
{
	const struct perf_event_attr *attr = &paths->event->attr;

	return paths->options.off_cpu ||
	       (attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_CPU_CLOCK ||
						     attr->config == PERF_COUNT_SW_TASK_CLOCK));
}
