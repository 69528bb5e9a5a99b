// SPDX-License-Identifier: GPL-2.0
#include "views/tui/names.h"

#include <ctype.h>

#define LEVELS_TRIED 3
#define OPERATOR     "operator"

/* The length of what starts at @at, if its angle brackets are none: "operator<<", "->". */
static size_t operator_length(const char *at)
{
	if (starts_with(at, OPERATOR))
		return strlen(OPERATOR) + strspn(at + strlen(OPERATOR), "<>=-");
	return starts_with(at, "->") ? 2 : 0;
}

/* Rust's "<T as Trait>::f" starts with a bracket that holds no arguments. */
static bool follows_name(const char *name, const char *at)
{
	return at > name && (isalnum((u8)at[-1]) || strchr("_:]", at[-1]));
}

/* Keeps @kept levels of arguments. Fails if the brackets do not pair. */
static bool fold(struct text *out, const char *name, size_t kept)
{
	VEC(bool) open = {}; /* whether each bracket holds arguments */
	size_t depth = 0, size;
	bool pairs = true;

	for (const char *at = name; *at && pairs; at += size) {
		const bool was_shown = depth <= kept;

		size = operator_length(at) ?: 1;
		if (*at == '<') {
			vec_push(&open, follows_name(name, at));
			depth += open.v[open.n - 1];
		} else if (*at == '>') {
			pairs = open.n;
			depth -= pairs && open.v[--open.n];
		}
		if (was_shown || depth <= kept)
			text_put(out, at, size);
		if (was_shown && depth > kept && at[1] != '>')
			text_puts(out, terminal_is_ascii() ? "..." : "…");
	}
	pairs &= !open.n;
	vec_free(&open);
	return pairs;
}

/* The result may lie in @folded. */
static const char *fold_to_fit(struct text *folded, const char *name, int width)
{
	const char *shown = name;

	for (size_t kept = LEVELS_TRIED;
	     kept-- && strchr(name, '<') && columns_of(shown) > width;) {
		folded->n = 0;
		shown = fold(folded, name, kept) ? text_string(folded) : name;
	}
	return shown;
}

void strip_put_folded(struct strip *strip, enum ink ink, const char *name, int width)
{
	struct text folded = {};

	strip_put(strip, ink, fold_to_fit(&folded, name, width));
	text_free(&folded);
}

void strip_put_shortest(struct strip *strip, enum ink ink, const char *name, int width)
{
	struct text folded = {};
	const char *shown = fold_to_fit(&folded, name, width), *scope;
	const char *parameters = strchrnul(shown, '(');

	while (parameters - shown > width && (scope = strstr(shown, "::")) && scope < parameters)
		shown = scope + strlen("::");
	strip_put(strip, ink, shown);
	text_free(&folded);
}
