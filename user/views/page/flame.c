// SPDX-License-Identifier: GPL-2.0
#include "views/page/flame.h"

#include "base/embed.h"
#include "base/json.h"

#define SHADES 32

static const struct kind_style {
	const char *name;
	u32 light, dark;
} kind_styles[FOLD_KINDS] = {
	[FOLD_TASK] = { "task", 0xd9dce1, 0xc0c5cd },
	[FOLD_USER] = { "user", 0xfbd568, 0xf29548 },
	[FOLD_KERNEL] = { "kernel", 0xb3d3f7, 0x7fa8e8 },
	[FOLD_INLINED] = { "inlined", 0xb4e6b0, 0x7cc992 },
};

EMBED(flame_page, "user/views/page/flame.html");
EMBED(flame_script, "user/views/page/flame.js");

const char *flame_kind_name(enum fold_kind kind)
{
	return kind_styles[kind].name;
}

u32 flame_blend(u32 from, u32 to, double share)
{
	u32 colour = 0;

	for (int shift = 0; shift < 24; shift += 8) {
		double a = from >> shift & 0xff, b = to >> shift & 0xff;

		colour |= (u32)(a + (b - a) * share) << shift;
	}
	return colour;
}

u32 flame_colour(const struct fold_frame *frame)
{
	const struct kind_style *style = &kind_styles[frame->kind];
	u64 shade = hash_bytes(frame->name, strlen(frame->name)) % SHADES;

	return flame_blend(style->light, style->dark, (double)shade / SHADES);
}

static void put_frames(struct text *json, const struct fold *fold)
{
	json_open(json, "kinds", '[');
	for (enum fold_kind kind = 0; kind < FOLD_KINDS; kind++) {
		json_open(json, NULL, '[');
		json_string(json, NULL, flame_kind_name(kind));
		json_u64(json, NULL, flame_colour(&(struct fold_frame){ "", "", kind }));
		json_close(json, ']');
	}
	json_close(json, ']');
	json_open(json, "frames", '[');
	vec_for_each(frame, &fold->frames) {
		json_open(json, NULL, '[');
		json_string(json, NULL, frame->name);
		json_string(json, NULL, frame->binary);
		json_u64(json, NULL, frame->kind);
		json_u64(json, NULL, flame_colour(frame));
		json_close(json, ']');
	}
	json_close(json, ']');
}

/* It takes a "<" to end a script element or open a comment, and JSON has them only in strings. */
static void put_description(struct text *out, const struct flame *flame)
{
	struct text json = {};

	json_open(&json, NULL, '{');
	json_string(&json, "title", flame->title);
	json_string(&json, "unit", flame->unit);
	json_bool(&json, "compares", flame->compares);
	json_bool(&json, "inverted", flame->inverted);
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

/* For each stack: the frames it keeps from the last one, the count and ids of the rest, weights. */
static void put_stacks(struct sink *sink, const struct flame *flame)
{
	const struct fold_stack *last = NULL;
	struct text *out = &sink->text;

	vec_for_each(stack, &flame->fold->stacks) {
		u32 kept = last ? fold_shared_depth(last, stack) : 0;

		put_number(out, kept);
		put_number(out, stack->depth - kept);
		for (u32 i = kept; i < stack->depth; i++)
			put_number(out, stack->frames[i]);
		put_number(out, stack->weight[FOLD_NEW]);
		if (flame->compares)
			put_number(out, stack->weight[FOLD_OLD]);
		last = stack;
		if (!sink_drain(sink))
			return;
	}
}

void flame_html(struct sink *sink, const struct flame *flame)
{
	struct text *out = &sink->text;

	text_puts(out, flame_page);
	text_puts(out, "<script id=\"description\" type=\"application/json\">");
	put_description(out, flame);
	text_puts(out, "</script>\n<script id=\"stacks\" type=\"text/plain\">");
	put_stacks(sink, flame);
	text_printf(out, "</script>\n<script>\n%s</script>\n", flame_script);
}
