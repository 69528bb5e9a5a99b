// SPDX-License-Identifier: GPL-2.0
#include "fields/frame.h"

#include "base/json.h"
#include "symbols/srcline.h"

#define ORIGIN_WIDTH 3 /* " B " */

const struct frame *frame_of(struct cell cell)
{
	if (likely(cell.field->end == END_NONE))
		return &cell.hit->frame;
	return cell.field->end == END_FROM ? &cell.hit->branch->from : &cell.hit->branch->to;
}

static u64 shown_address(struct cell cell)
{
	return cell.field->end ? frame_of(cell)->at.offset : cell.hit->address;
}

/* perf shows the end of a branch by its offset, but tells it apart by its address in memory. */
static u64 distinct_address(struct cell cell)
{
	return cell.field->end ? frame_of(cell)->at.ip : cell.hit->address;
}

const char *frame_dso_name(const struct frame *frame, const struct field_style *style)
{
	const struct dso *dso = frame->at.dso;

	return !dso ? NULL : style->verbose ? dso->name : dso->short_name;
}

union value address_of_hit(struct extractor *with __maybe_unused, struct cell cell)
{
	return (union value){ .word = frame_of(cell)->at.ip };
}

union value dso_of_hit(struct extractor *with, struct cell cell)
{
	return (union value){ .name = extractor_share(with,
						      frame_dso_name(frame_of(cell), cell.style)) };
}

size_t dso_measure(struct cell cell)
{
	bool named = frame_of(cell)->name;
	size_t own = cell.value.name && (named || !cell.field->end) ? strlen(cell.value.name) : 0;

	return !named && cell.style->pads_unnamed ? max_t(size_t, own, ADDRESS_DIGITS) : own;
}

union value symbol_of_hit(struct extractor *with __maybe_unused, struct cell cell)
{
	return (union value){ .name = frame_of(cell)->name };
}

u64 symbol_hash(struct cell cell)
{
	const struct frame *frame = frame_of(cell);

	if (!frame->symbol)
		return distinct_address(cell);
	return hash_mix(frame->symbol->start, frame->inlined ?
						      hash_bytes(frame->name, strlen(frame->name)) :
						      frame->symbol->end);
}

/* Functions come first, by binary and address. Addresses are signed, so the kernel's lead. */
int symbol_identify(struct cell a, struct cell b)
{
	const struct frame *x = frame_of(a), *y = frame_of(b);
	int order = 0;

	if (!x->symbol || !y->symbol)
		return compare(!x->symbol, !y->symbol) ?:
			       compare((s64)distinct_address(a), (s64)distinct_address(b));
	if (!a.field->end && !a.style->keyed_by_binary)
		order = compare_names(frame_dso_name(x, a.style), frame_dso_name(y, a.style));
	order = order ?: compare((s64)x->symbol->start, (s64)y->symbol->start);
	order = order ?: compare(x->symbol->end, y->symbol->end);
	order = order ?: compare_names(y->name, x->name);
	return order ?: compare(x->inlined, y->inlined);
}

size_t symbol_measure(struct cell cell)
{
	const struct frame *frame = frame_of(cell);

	if (!frame->name)
		return LEVEL_WIDTH + ADDRESS_WIDTH;
	return LEVEL_WIDTH + strlen(frame->name) + (frame->inlined ? 0 : frame->symbol->tag_width) +
	       (cell.style->verbose ? ADDRESS_WIDTH + ORIGIN_WIDTH : 0);
}

void frame_text(struct text *out, const struct frame *frame, struct frame_look look, int width)
{
	const u64 address = look.address;
	size_t start = out->n;
	char *at;

	if (look.verbose)
		text_printf(out, "%-#*llx %c ", ADDRESS_WIDTH, address, frame_origin(frame));
	at = text_room(out, LEVEL_WIDTH + ADDRESS_WIDTH);
	at = put_bytes(at, (char[]){ '[', look.level, ']', ' ' }, LEVEL_WIDTH);
	if (!frame->name)
		at = put_hex_zeros(address ? put_literal(at, "0x") : at, address, ADDRESS_DIGITS);
	text_end(out, at);
	if (!frame->name)
		return;
	width -= (int)(out->n - start);
	if (frame->symbol->is_variable && !frame->inlined)
		text_printf(out, "%s+0x%llx", frame->name, frame_symbol_offset(frame));
	else
		text_put(out, frame->name,
			 strnlen(frame->name, width < 0 ? SIZE_MAX / 2 : (size_t)width));
	if (frame->inlined)
		text_puts(out, " (inlined)");
}

void symbol_text(struct text *out, struct cell cell, int width)
{
	const struct frame *frame = frame_of(cell);

	if (cell.style->of_intervals && !frame->at.ip) {
		text_pad(out, STACKLESS, -width);
		return;
	}
	frame_text(out, frame,
		   (struct frame_look){ shown_address(cell), location_level(&frame->at),
					cell.style->verbose },
		   width);
}

void frame_json(struct text *out, const struct frame *frame, u64 address)
{
	json_string(out, "symbol", frame->name);
	if (!frame->name)
		json_address(out, "address", address);
	else if (frame->inlined)
		json_bool(out, "inlined", true);
	json_bool(out, "kernel", frame->at.cpumode == PERF_RECORD_MISC_KERNEL);
}

void symbol_json(struct text *out, struct cell cell)
{
	if (cell.field->end)
		json_open(out, cell.field->name, '{');
	frame_json(out, frame_of(cell), shown_address(cell));
	if (cell.field->end)
		json_close(out, '}');
}

union value srcline_of_hit(struct extractor *with, struct cell cell)
{
	text_srcline(&with->scratch, frame_of(cell), SRCLINE_OR_SYMBOL);
	return (union value){ .name = extractor_keep(with) };
}
