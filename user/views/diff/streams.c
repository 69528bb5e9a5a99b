// SPDX-License-Identifier: GPL-2.0
/* diff --stream: the branch histories that two recordings spent the most on, side by side. */
#include "views/diff/diff.h"

#include "views/report/callgraph.h"

#define HOTTEST 5
#define WIDTH	35
#define RULE	"--------------------------"

struct hot_stream {
	const char *labels; /* each with its NUL */
	size_t size;
	u64 period, count, cycles;
};

struct hot_streams {
	VEC(struct hot_stream) list;
	struct interner labels;
	u64 period;
};

static void add_walk(struct hot_streams *streams, const struct profile *profile,
		     const struct walk *walk, struct text *labels)
{
	struct hot_stream *stream;
	u64 cycles = 0;
	u32 id;

	labels->n = 0;
	for (u32 i = 0; i < walk->length; i++) {
		const struct graph_frame *frame = &profile->frames.v[walk->frames[i]];

		text_graph_label(labels, frame);
		text_putc(labels, '\0');
		cycles += frame->mark ? frame->mark->cycles : 0;
	}
	id = intern(&streams->labels, text_string(labels), labels->n);
	if (id == streams->list.n)
		vec_push(&streams->list, ((struct hot_stream){ streams->labels.items.v[id].key,
							       .size = labels->n }));
	stream = &streams->list.v[id];
	stream->period += walk->period;
	stream->count += walk->count;
	stream->cycles += cycles * walk->count;
	streams->period += walk->period;
}

static int order_by_period(const void *a, const void *b, void *context __maybe_unused)
{
	return compare(((const struct hot_stream *)b)->period,
		       ((const struct hot_stream *)a)->period);
}

static void find_hottest(struct hot_streams *streams, const struct profile *profile,
			 const struct hist *hist)
{
	struct text labels = {};

	vec_for_each(row, &hist->root->children) {
		for (size_t i = 0; !(*row)->filtered && i < (*row)->parts.n; i++)
			add_walk(streams, profile, &profile->walks.v[(*row)->parts.v[i].walk],
				 &labels);
	}
	text_free(&labels);
	sort_stable(streams->list.v, streams->list.n, sizeof(*streams->list.v), order_by_period,
		    NULL);
	streams->list.n = min_t(size_t, streams->list.n, HOTTEST);
}

static const struct hot_stream *find_same(const struct hot_streams *streams,
					  const struct hot_stream *stream)
{
	vec_for_each(other, &streams->list) {
		if (other->size == stream->size &&
		    !memcmp(other->labels, stream->labels, stream->size))
			return other;
	}
	return NULL;
}

/* @right is NULL for a line with one column. */
static void put_line(struct sink *out, const char *left, const char *right)
{
	for (int side = 0; side <= !!right; side++) {
		size_t start;

		text_puts(&out->text, side ? "\t" : "");
		start = out->text.n;
		text_pad(&out->text, side ? right : left, WIDTH);
		sink_escape(out, &out->text, start);
	}
	text_putc(&out->text, '\n');
}

static char *word_totals(const struct hot_streams *streams, const struct hot_stream *stream)
{
	if (!stream)
		return NULL;
	return xasprintf("cycles: %llu, hits: %.2f%%", stream->cycles / stream->count,
			 streams->period ? (double)stream->period / (double)streams->period * 100 :
					   0);
}

/* One of the two may be NULL. */
static void put_stream(struct sink *out, const struct hot_streams *sides,
		       const struct hot_stream *old, const struct hot_stream *new)
{
	char *left = word_totals(&sides[0], old), *right = word_totals(&sides[1], new);
	const struct hot_stream *either = old ?: new;

	put_line(out, left ?: "", right);
	put_line(out, !old ? "" : new ? RULE "-" : RULE, new ? RULE : NULL);
	for (const char *label = either->labels; label < either->labels + either->size;
	     label += strlen(label) + 1)
		put_line(out, old ? label : "", new ? label : NULL);
	free(left);
	free(right);
}

static void put_streams(struct sink *out, const struct hot_streams *sides)
{
	int number = 0;

	text_puts(&out->text, "[ Matched hot streams ]\n");
	vec_for_each(old, &sides[0].list) {
		if (!find_same(&sides[1], old))
			continue;
		text_printf(&out->text, "\nhot chain pair %d:\n", ++number);
		put_stream(out, sides, old, find_same(&sides[1], old));
	}
	for (int side = 0; side < 2; side++) {
		text_printf(&out->text, "\n[ Hot streams in %s perf data only ]\n",
			    side ? "new" : "old");
		number = 0;
		vec_for_each(stream, &sides[side].list) {
			if (find_same(&sides[!side], stream))
				continue;
			text_printf(&out->text, "\nhot chain %d:\n", ++number);
			put_stream(out, sides, side ? NULL : stream, side ? stream : NULL);
		}
	}
}

void print_streams(struct sink *out, const struct profile *profile)
{
	vec_for_each(base, &profile->recordings.v[0]) {
		const struct hist *other = hist_like(&profile->recordings.v[1], base->event);
		struct hot_streams sides[2] = {};

		if (!other)
			continue;
		find_hottest(&sides[0], profile, base);
		find_hottest(&sides[1], profile, other);
		put_streams(out, sides);
		for (size_t i = 0; i < ARRAY_SIZE(sides); i++) {
			vec_free(&sides[i].list);
			interner_free(&sides[i].labels);
		}
	}
}
