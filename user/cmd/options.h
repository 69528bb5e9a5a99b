/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Command lines as perf reads them: short options bundle, long ones may be abbreviated or negated
 * with "no-", and a value follows after "=" or as the next word.
 */
#ifndef PERFX_CMD_OPTIONS_H
#define PERFX_CMD_OPTIONS_H

#include "base/error.h"
#include "base/vec.h"

enum exit_status {
	EXIT_COMPLETE = 0,
	EXIT_UNUSABLE = 1,
	EXIT_USAGE = 2,
	EXIT_DAMAGED = 3,
	EXIT_GROWN = 4,
};

enum opt_kind {
	OPT_KIND_END,
	OPT_KIND_BOOL,
	OPT_KIND_COUNT,
	OPT_KIND_INT,
	OPT_KIND_U64,
	OPT_KIND_STRING,
	OPT_KIND_CALL,
	OPT_KIND_ALWAYS,
	OPT_KIND_IDLE,
	OPT_KIND_INCLUDE,
	OPT_KIND_REFUSED,
};

enum opt_value {
	OPT_VALUE_NONE,
	OPT_VALUE_REQUIRED,
	OPT_VALUE_ATTACHED, /* optional: only "-xVALUE" and "--name=VALUE" give one */
	OPT_VALUE_OPTIONAL, /* also the next word, unless it starts with "-" */
};

struct opt {
	enum opt_kind kind;
	enum opt_value takes;
	char letter;
	const char *name, *value_name, *help;
	void *target;
	bool *given; /* if not NULL, set when the option or its negation appears */
	const char
		*setting; /* if not NULL, the one of perf's configuration that gives its default */
	/* @value is NULL where there is none. Returns 0, or -1 with @err set. */
	int (*call)(void *target, const char *value, bool negated, struct error *err);
	const struct opt *include;
};

#define OPT_TARGET(type, pointer) _Generic(pointer, type * : (pointer))
#define OPT(kind_, takes_, letter_, name_, target_, value_name_, ...)                       \
	{                                                                                   \
		.kind = OPT_KIND_##kind_, .takes = OPT_VALUE_##takes_, .letter = (letter_), \
		.name = (name_), .target = (target_), .value_name = (value_name_),          \
		.help = __VA_ARGS__                                                         \
	}

/*
 * The last arguments are the help text and any further initializers, such as ".given = &seen".
 * A name that starts with "no-" is negated by leaving that out.
 */
#define OPT_BOOL(letter, name, to, ...) \
	OPT(BOOL, NONE, letter, name, OPT_TARGET(bool, to), NULL, __VA_ARGS__)
#define OPT_COUNT(letter, name, to, ...) \
	OPT(COUNT, NONE, letter, name, OPT_TARGET(int, to), NULL, __VA_ARGS__)
#define OPT_INT(letter, name, to, what, ...) \
	OPT(INT, REQUIRED, letter, name, OPT_TARGET(int, to), what, __VA_ARGS__)
#define OPT_U64(letter, name, to, what, ...) \
	OPT(U64, REQUIRED, letter, name, OPT_TARGET(u64, to), what, __VA_ARGS__)
#define OPT_STRING(letter, name, to, what, ...) \
	OPT(STRING, REQUIRED, letter, name, OPT_TARGET(const char *, to), what, __VA_ARGS__)
/* @takes is NONE, REQUIRED, ATTACHED or OPTIONAL. */
#define OPT_CALL(letter, name, takes, function, to, what, ...) \
	OPT(CALL, takes, letter, name, to, what, __VA_ARGS__, .call = (function))
/* For what is done anyway. It cannot be negated. */
#define OPT_ALWAYS(letter, name, ...) OPT(ALWAYS, NONE, letter, name, NULL, NULL, __VA_ARGS__)
/* For what tunes a part of perf that we do without. Its help says that it has no effect. */
#define OPT_IDLE(letter, name, takes, what, ...) \
	OPT(IDLE, takes, letter, name, NULL, what, __VA_ARGS__)
#define OPT_INCLUDE(table)                                   \
	{                                                    \
		.kind = OPT_KIND_INCLUDE, .include = (table) \
	}
/*
 * perf's options that we lack, as "x:long-name other-name y:". They still make abbreviations
 * ambiguous.
 */
#define OPT_REFUSED(list)                                \
	{                                                \
		.kind = OPT_KIND_REFUSED, .name = (list) \
	}
#define OPT_END()                    \
	{                            \
		.kind = OPT_KIND_END \
	}

struct usage {
	const char *synopsis; /* "perfx-read report [OPTION]..." */
	const char *summary;
	const char *examples; /* whole lines */
	void (*print_more)(void); /* if set, called after the options */
	bool takes_words; /* arguments other than options are allowed */
	bool stops_at_word; /* the first of them ends the options */
};

/* perf takes three letters or more for a subcommand's name. */
static inline bool word_abbreviates(const char *word, const char *name)
{
	return strlen(word) > 2 && starts_with(name, word);
}

/*
 * Applies the options in argv[1] on, moves the other words to the front of @argv, ends them with
 * NULL and returns their number. Exits after --help, and with EXIT_USAGE after a mistake.
 */
int options_parse(int argc, char **argv, const struct opt *options, const struct usage *usage);

#endif
