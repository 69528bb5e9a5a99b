// SPDX-License-Identifier: GPL-2.0
/* Writes the page. script/profile.js reads what is written here. */
#include "views/page/flame.h"

#include "base/embed.h"
#include "base/json.h"
#include "views/page/bundle.h"

EMBED(flame_page, "user/views/page/flame.html");
EMBED(flame_style, "user/views/page/flame.css");

static void put_frames(struct text *json, const struct fold *fold)
{
	json_open(json, "frames", '[');
	vec_for_each(frame, &fold->frames) {
		json_open(json, NULL, '[');
		json_string(json, NULL, frame->name);
		json_string(json, NULL, frame->binary);
		json_u64(json, NULL, frame->kind);
		json_close(json, ']');
	}
	json_close(json, ']');
}

static void put_events(struct text *json, const struct flame *flame)
{
	json_open(json, "events", '[');
	vec_for_each(event, &flame->breakdown->events) {
		const char *unit = event->measures_time ? NULL : event->name;

		json_open(json, NULL, '{');
		json_string(json, "name", event->name);
		json_string(json, "unit", flame->counts_samples ? "samples" : unit);
		json_bool(json, "timed", !event->lacks_times);
		json_open(json, "samples", '[');
		for (int side = 0; side < FOLD_SIDES; side++)
			json_u64(json, NULL, event->samples[side]);
		json_close(json, ']');
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void put_threads(struct text *json, const struct breakdown *breakdown)
{
	json_open(json, "threads", '[');
	vec_for_each(thread, &breakdown->threads) {
		json_open(json, NULL, '[');
		json_string(json, NULL, thread->comm);
		json_s64(json, NULL, thread->pid);
		json_s64(json, NULL, thread->tid);
		json_close(json, ']');
	}
	json_close(json, ']');
}

static void put_time(struct text *json, const struct breakdown *breakdown)
{
	json_open(json, "time", '{');
	json_address(json, "start", breakdown->start[FOLD_NEW]);
	json_u64(json, "step", breakdown->step);
	json_u64(json, "slices", breakdown->slices);
	json_bool(json, "coarsened", breakdown->is_coarsened);
	json_close(json, '}');
}

/* It takes a "<" to end a script element or open a comment, and JSON has them only in strings. */
static void put_description(struct text *out, const struct flame *flame)
{
	struct text json = {};

	json_open(&json, NULL, '{');
	json_string(&json, "title", flame->title);
	json_bool(&json, "compares", flame->compares);
	json_bool(&json, "inverted", flame->inverted);
	json_bool(&json, "incomplete", flame->is_incomplete);
	json_open(&json, "notices", '[');
	vec_for_each(line, &flame->notices->lines.items)
		json_string(&json, NULL, line->key);
	json_close(&json, ']');
	put_time(&json, flame->breakdown);
	put_events(&json, flame);
	put_threads(&json, flame->breakdown);
	put_frames(&json, flame->fold);
	json_close(&json, '}');
	vec_for_each(c, &json) {
		if (*c == '<')
			text_puts(out, "\\u003c");
		else
			text_putc(out, *c);
	}
	text_free(&json);
}

/* Five bits a character, lowest first: "?" to "^" end a number, and "_" to "~" continue it. */
static void put_number(struct text *out, u64 value)
{
	for (; value >= 32; value >>= 5)
		text_putc(out, (char)('_' + (value & 31)));
	text_putc(out, (char)('?' + value));
}

static u32 kept_frames(const struct fold *fold, const struct fold_stack *stack)
{
	return stack == fold->stacks.v ? 0 : fold_shared_depth(stack - 1, stack);
}

/*
 * How many stacks there are, and nodes in their tree. Then for each stack: how many frames it keeps
 * of the last one, and the count and ids of the rest.
 */
static void put_stacks(struct sink *sink, const struct fold *fold)
{
	struct text *out = &sink->text;
	u64 nodes = 1;

	vec_for_each(stack, &fold->stacks)
		nodes += stack->depth - kept_frames(fold, stack);
	put_number(out, fold->stacks.n);
	put_number(out, nodes);
	vec_for_each(stack, &fold->stacks) {
		u32 kept = kept_frames(fold, stack);

		put_number(out, kept);
		put_number(out, stack->depth - kept);
		for (u32 i = kept; i < stack->depth; i++)
			put_number(out, stack->frames[i]);
		if (!sink_drain(sink))
			return;
	}
}

static u64 common_divisor(u64 a, u64 b)
{
	while (b) {
		a %= b;
		swap(a, b);
	}
	return a;
}

/*
 * How many portions there are, and a divisor of all weights, which is often the period. Then for
 * each: its stack less the last one's, its thread, first slice, count of slices, and weight.
 */
static void put_track(struct sink *sink, const struct portion *portions, size_t first, size_t end)
{
	struct text *out = &sink->text;
	u64 divisor = 0;

	for (size_t i = first; i < end; i++)
		divisor = common_divisor(portions[i].weight, divisor);
	put_number(out, end - first);
	put_number(out, divisor);
	for (size_t i = first; i < end && sink_drain(sink); i++) {
		put_number(out, portions[i].stack - (i > first ? portions[i - 1].stack : 0));
		put_number(out, portions[i].thread);
		put_number(out, portions[i].first);
		put_number(out, portions[i].slices);
		put_number(out, portions[i].weight / (divisor ?: 1));
	}
}

static void put_tracks(struct sink *sink, const struct breakdown *breakdown)
{
	size_t end = 0;

	for (u32 track = 0; track < breakdown->events.n * FOLD_SIDES; track++) {
		size_t first = end;

		while (end < breakdown->portions.n && breakdown->portions.v[end].track == track)
			end++;
		put_track(sink, breakdown->portions.v, first, end);
	}
}

void flame_html(struct sink *sink, const struct flame *flame)
{
	const char *head_end = strstr(flame_page, "</head>");
	struct text *out = &sink->text;

	text_put(out, flame_page, head_end - flame_page);
	text_printf(out, "<style>\n%s</style>\n%s", flame_style, head_end);
	text_puts(out, "<script id=\"description\" type=\"application/json\">");
	put_description(out, flame);
	text_puts(out, "</script>\n<script id=\"numbers\" type=\"text/plain\">");
	put_stacks(sink, flame->fold);
	put_tracks(sink, flame->breakdown);
	text_puts(out, "</script>\n<script type=\"module\">\n");
	put_page_script(out);
	text_puts(out, "</script>\n");
}
