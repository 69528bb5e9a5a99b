// SPDX-License-Identifier: GPL-2.0
#include "trace/print-format.h"

#include <ctype.h>

#include "trace/declarations.h"

#define FIELD_MARK "REC->"
#define FLAGS_CALL "__print_flags("

static const char *print_format_of(const char *format)
{
	const char *at = strstr(format, "\n" PRINT_FORMAT);

	return at ? at + strlen("\n" PRINT_FORMAT) : "";
}

/* The comma or bracket that ends the argument at @at, or the end of the text. */
static const char *argument_end(const char *at)
{
	size_t depth = 0;

	for (char quote = 0; *at; at++) {
		if (quote && *at == '\\' && at[1])
			at++;
		else if (quote || *at == '"' || *at == '\'')
			quote = (char)(*at == quote ? 0 : quote ?: *at);
		else if (strchr("({", *at))
			depth++;
		else if (strchr(",)}", *at) && !depth)
			break;
		else if (strchr(")}", *at))
			depth--;
	}
	return at;
}

static const char *next_argument(const char *at)
{
	at = argument_end(at);
	return *at == ',' ? at + 1 : "";
}

static bool is_word_letter(char letter)
{
	return isalnum((u8)letter) || letter == '_';
}

/* Adds the argument's field if it is nothing but that, in casts or brackets. */
static void add_if_field(const char *at, struct interner *names)
{
	const char *end;

	at += strspn(at, " ");
	if (*at == '(') {
		while (*at && !starts_with(at, FIELD_MARK) &&
		       (is_word_letter(*at) || strchr(" *()", *at)))
			at++;
	}
	if (!starts_with(at, FIELD_MARK))
		return;
	at += strlen(FIELD_MARK);
	for (end = at; is_word_letter(*end);)
		end++;
	if (strchr(",\n", end[strspn(end, " )")]))
		intern(names, at, end - at);
}

void print_format_pointers(const char *format, struct interner *names)
{
	const char *at = print_format_of(format), *end = argument_end(at);
	const char *argument = next_argument(at);

	while (*argument && at < end && (at = memchr(at, '%', end - at))) {
		if (at[1] == 'p')
			add_if_field(argument, names);
		for (at++; *at && strchr("0123456789#+- .*hlLzZjt", *at); at++)
			argument = *at == '*' ? next_argument(argument) : argument;
		if (*at++ != '%')
			argument = next_argument(argument);
	}
}

static bool mentions(const char *at, const char *end, const char *field)
{
	while ((at = memmem(at, end - at, FIELD_MARK, strlen(FIELD_MARK)))) {
		at += strlen(FIELD_MARK);
		if (starts_with(at, field) && !is_word_letter(at[strlen(field)]))
			return true;
	}
	return false;
}

/* The call is __print_flags(VALUE, "|", { 1, "S" }, { 2, "D" }). */
bool print_format_flags(const char *format, const char *field,
			char letters[static TRACE_FLAG_BITS + 1])
{
	const char *at = print_format_of(format), *end;

	memset(letters, 0, TRACE_FLAG_BITS + 1);
	for (;; at = end) {
		at = strstr(at, FLAGS_CALL);
		if (!at)
			return false;
		at += strlen(FLAGS_CALL);
		end = argument_end(at);
		if (mentions(at, end, field))
			break;
	}
	for (at = next_argument(next_argument(at)); *at; at = next_argument(at)) {
		const char *pair = at + strspn(at, " {"), *name = next_argument(pair);
		const u32 mask = strtoul(pair + strspn(pair, "( "), NULL, 0);

		name += strspn(name, " ");
		if (mask && name[0] == '"' && name[1] != '"')
			letters[__builtin_ctz(mask)] = name[1];
	}
	return true;
}
