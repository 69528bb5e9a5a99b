/* SPDX-License-Identifier: GPL-2.0 */
/* The functions of the keys that show a frame: the sampled one, or the ->end of a branch. */
#ifndef PERFX_FIELDS_FRAME_H
#define PERFX_FIELDS_FRAME_H

#include "fields/field.h"

#define ADDRESS_DIGITS 16
#define ADDRESS_WIDTH  (2 + ADDRESS_DIGITS)
#define LEVEL_WIDTH    4 /* "[k] " */

const struct frame *frame_of(struct cell cell);

union value address_of_hit(struct extractor *with, struct cell cell);

union value dso_of_hit(struct extractor *with, struct cell cell);
size_t dso_measure(struct cell cell);

union value symbol_of_hit(struct extractor *with, struct cell cell);
u64 symbol_hash(struct cell cell);
int symbol_identify(struct cell a, struct cell b);
size_t symbol_measure(struct cell cell);
void symbol_text(struct text *out, struct cell cell, int width);
void symbol_json(struct text *out, struct cell cell);

union value srcline_of_hit(struct extractor *with, struct cell cell);

#define DSO_KEY .of_hit = dso_of_hit, .measure = dso_measure, .absent = "[unknown]"
/* The rows of a key that has these are functions, or addresses without one. */
#define BY_FUNCTION .of_hit = symbol_of_hit, .hash = symbol_hash, .identify = symbol_identify
#define SYMBOL_KEY  BY_FUNCTION, .measure = symbol_measure, .text = symbol_text, .json = symbol_json

struct frame_look {
	u64 address; /* stands in for a name */
	char level;
	bool verbose;
};

/* "[k] name", cut to @width. */
void frame_text(struct text *out, const struct frame *frame, struct frame_look look, int width);
/* The members that say which function it is. @address stands in for a name. */
void frame_json(struct text *out, const struct frame *frame, u64 address);
/* NULL without a binary. */
const char *frame_dso_name(const struct frame *frame, const struct field_style *style);

#endif
