// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "base/utf8.h"
#include "views/page/flame.h"

#define PICTURE_WIDTH	1200
#define MARGIN		10
#define GRAPH_WIDTH	(PICTURE_WIDTH - 2 * MARGIN)
#define HEAD_HEIGHT	52
#define FOOT_HEIGHT	34
#define ROW_HEIGHT	16
#define LEGEND_STEP	190
#define CHARACTER_WIDTH 6.7
#define NARROWEST_BOX	0.2
#define SHORTEST_LABEL	3

#define COLOUR_UNCHANGED 0xeceef1
#define COLOUR_MORE	 0xf0594c
#define COLOUR_LESS	 0x4f8fe6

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

struct box {
	size_t first, end; /* the stacks that pass through it */
	u32 depth; /* 0 for the box of all stacks */
	u64 start, weight[FOLD_SIDES];
};

struct picture {
	const struct flame *flame;
	struct text *out;
	VEC(struct box) boxes; /* row by row */
	double pixels; /* for a weight of 1 */
	u64 largest_change;
	u32 rows;
};

/* The colour that lies @share (0 to 1) of the way between two others. */
static u32 flame_blend(u32 from, u32 to, double share)
{
	u32 colour = 0;

	for (int shift = 0; shift < 24; shift += 8) {
		double a = from >> shift & 0xff, b = to >> shift & 0xff;

		colour |= (u32)(a + (b - a) * share) << shift;
	}
	return colour;
}

/* 0xRRGGBB: a shade of the kind's colour that depends on the name alone. */
static u32 flame_colour(const struct fold_frame *frame)
{
	const struct kind_style *style = &kind_styles[frame->kind];
	u64 shade = hash_bytes(frame->name, strlen(frame->name)) % SHADES;

	return flame_blend(style->light, style->dark, (double)shade / SHADES);
}

static u64 change_in(const u64 *weight)
{
	return max(weight[FOLD_NEW], weight[FOLD_OLD]) - min(weight[FOLD_NEW], weight[FOLD_OLD]);
}

static void add_children(struct picture *picture, struct box parent)
{
	const struct fold_stack *stacks = picture->flame->fold->stacks.v;
	struct box child = { .end = parent.first,
			     .depth = parent.depth + 1,
			     .start = parent.start };

	/* The stack that ends in the parent sorts first. */
	if (child.end < parent.end && stacks[child.end].depth == parent.depth)
		child.end++;
	while (child.end < parent.end) {
		u32 frame = stacks[child.end].frames[parent.depth];

		child.first = child.end;
		child.start += child.weight[FOLD_NEW];
		memset(child.weight, 0, sizeof(child.weight));
		for (; child.end < parent.end && stacks[child.end].frames[parent.depth] == frame;
		     child.end++) {
			child.weight[FOLD_NEW] += stacks[child.end].weight[FOLD_NEW];
			child.weight[FOLD_OLD] += stacks[child.end].weight[FOLD_OLD];
		}
		if ((double)child.weight[FOLD_NEW] * picture->pixels >= NARROWEST_BOX)
			vec_push(&picture->boxes, child);
	}
}

static void lay_out(struct picture *picture)
{
	const struct fold *fold = picture->flame->fold;
	struct box *all = vec_add(&picture->boxes);

	all->end = fold->stacks.n;
	memcpy(all->weight, fold->total, sizeof(all->weight));
	picture->pixels = GRAPH_WIDTH / (double)max(fold->total[FOLD_NEW], 1ULL);
	picture->largest_change = 1;
	for (size_t i = 0; i < picture->boxes.n; i++) {
		struct box box = picture->boxes.v[i];

		picture->rows = box.depth + 1;
		picture->largest_change = max(picture->largest_change, change_in(box.weight));
		add_children(picture, box);
	}
}

/* Appends up to @limit characters. XML has no way to write controls, U+FFFE or U+FFFF. */
static void put_xml(struct text *out, const char *string, size_t limit)
{
	const u8 *at = (const u8 *)string, *end = at + strlen(string);

	for (; at < end && limit; limit--) {
		size_t len = *at < 0x80 ? 1 : utf8_length(at, end - at);

		if (limit == 1 && at + (len ?: 1) < end)
			text_puts(out, "&#x2026;");
		else if (!len || *at < ' ' ||
			 (len == 3 && *at == 0xef && at[1] == 0xbf && at[2] >= 0xbe))
			text_puts(out, "&#xfffd;");
		else if (strchr("<>&", *at))
			text_printf(out, "&#%d;", *at);
		else
			text_put(out, at, len);
		at += len ?: 1;
	}
}

static void put_amount(const struct picture *picture, u64 weight)
{
	struct text *out = picture->out;

	if (picture->flame->unit) {
		text_printf(out, "%llu ", weight);
		put_xml(out, picture->flame->unit, SIZE_MAX);
	} else if (weight >= NSEC_PER_SEC) {
		text_printf(out, "%.3f s", (double)weight / NSEC_PER_SEC);
	} else {
		text_printf(out, "%.3f ms", (double)weight / NSEC_PER_MSEC);
	}
}

static void put_weight(const struct picture *picture, const u64 *weight)
{
	struct text *out = picture->out;

	if (picture->flame->compares) {
		put_amount(picture, weight[FOLD_OLD]);
		text_puts(out, " &#x2192; ");
	}
	put_amount(picture, weight[FOLD_NEW]);
	if (picture->flame->compares) {
		text_puts(out, weight[FOLD_NEW] < weight[FOLD_OLD] ? " (-" : " (+");
		put_amount(picture, change_in(weight));
		text_putc(out, ')');
	} else {
		text_printf(out, " (%.2f%%)",
			    100 * (double)weight[FOLD_NEW] * picture->pixels / GRAPH_WIDTH);
	}
}

static u32 box_colour(const struct picture *picture, const struct box *box,
		      const struct fold_frame *frame)
{
	if (!picture->flame->compares)
		return frame ? flame_colour(frame) : COLOUR_UNCHANGED;
	return flame_blend(COLOUR_UNCHANGED,
			   box->weight[FOLD_NEW] > box->weight[FOLD_OLD] ? COLOUR_MORE :
									   COLOUR_LESS,
			   (double)change_in(box->weight) / (double)picture->largest_change);
}

static void put_box(const struct picture *picture, const struct box *box)
{
	const struct fold *fold = picture->flame->fold;
	const struct fold_frame *frame =
		box->depth ? &fold->frames.v[fold->stacks.v[box->first].frames[box->depth - 1]] :
			     NULL;
	u32 row = picture->flame->inverted ? box->depth : picture->rows - 1 - box->depth;
	double x = MARGIN + (double)box->start * picture->pixels;
	double width = (double)box->weight[FOLD_NEW] * picture->pixels;
	size_t room = (size_t)(fmax(width - 5, 0) / CHARACTER_WIDTH);
	const char *name = frame ? frame->name : "all";
	u32 y = HEAD_HEIGHT + row * ROW_HEIGHT;
	struct text *out = picture->out;

	text_puts(out, "<g><title>");
	put_xml(out, name, SIZE_MAX);
	if (frame) {
		text_printf(out, "\n%s%s", kind_styles[frame->kind].name,
			    *frame->binary ? ", " : "");
		put_xml(out, frame->binary, SIZE_MAX);
	}
	text_putc(out, '\n');
	put_weight(picture, box->weight);
	text_printf(
		out,
		"</title><rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\" fill=\"#%06x\"/>",
		x, y, width > 2 ? width - 1 : width, ROW_HEIGHT - 1,
		box_colour(picture, box, frame));
	if (room >= SHORTEST_LABEL) {
		text_printf(out, "<text x=\"%.2f\" y=\"%u\">", x + 3, y + ROW_HEIGHT - 5);
		put_xml(out, name, room);
		text_puts(out, "</text>");
	}
	text_puts(out, "</g>\n");
}

/* @amount, unless 0, goes before the label. */
static void put_swatch(const struct picture *picture, u32 place, u32 colour, u64 amount,
		       const char *label)
{
	u32 x = MARGIN + place * LEGEND_STEP, y = HEAD_HEIGHT + picture->rows * ROW_HEIGHT + MARGIN;

	text_printf(
		picture->out,
		"<rect x=\"%u\" y=\"%u\" width=\"11\" height=\"11\" fill=\"#%06x\"/><text x=\"%u\" y=\"%u\">",
		x, y, colour, x + 16, y + 10);
	if (amount)
		put_amount(picture, amount);
	text_printf(picture->out, "%s</text>\n", label);
}

static void put_legend(const struct picture *picture)
{
	if (picture->flame->compares) {
		put_swatch(picture, 0, COLOUR_LESS, picture->largest_change, " less");
		put_swatch(picture, 2, COLOUR_UNCHANGED, 0, "unchanged");
		put_swatch(picture, 4, COLOUR_MORE, picture->largest_change, " more");
		return;
	}
	for (enum fold_kind kind = 0; kind < FOLD_KINDS; kind++)
		put_swatch(picture, kind, flame_colour(&(struct fold_frame){ "", "", kind }), 0,
			   kind_styles[kind].name);
}

static void put_head(const struct picture *picture)
{
	u32 height = HEAD_HEIGHT + picture->rows * ROW_HEIGHT + FOOT_HEIGHT;
	struct text *out = picture->out;

	text_printf(
		out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" viewBox=\"0 0 %d %u\""
		" font-family=\"DejaVu Sans Mono, monospace\" font-size=\"11\" fill=\"#11151a\">\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
		"<text x=\"%d\" y=\"22\" font-size=\"15\" font-weight=\"bold\">",
		PICTURE_WIDTH, height, PICTURE_WIDTH, height, MARGIN);
	put_xml(out, picture->flame->title, SIZE_MAX);
	text_printf(out, "</text>\n<text x=\"%d\" y=\"40\">", MARGIN);
	put_weight(picture, picture->flame->fold->total);
	text_puts(out, "</text>\n");
}

void flame_svg(struct sink *sink, const struct flame *flame)
{
	struct picture picture = { .flame = flame, .out = &sink->text };

	lay_out(&picture);
	put_head(&picture);
	vec_for_each(box, &picture.boxes) {
		put_box(&picture, box);
		sink_drain(sink);
	}
	put_legend(&picture);
	text_puts(&sink->text, "</svg>\n");
	vec_free(&picture.boxes);
}
