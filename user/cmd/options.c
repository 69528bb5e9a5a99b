// SPDX-License-Identifier: GPL-2.0
#include "cmd/options.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>

#include "cmd/message.h"
#include "cmd/settings.h"

#define HELP_COLUMN 30

struct parser {
	VEC(struct opt) options; /* includes and lists of refusals expanded */
	struct arena names;
	const struct usage *usage;
	char **next;
};

struct match {
	const struct opt *opt;
	bool negated;
};

/* Of two options with one name the first counts, and so does the first with a letter. */
static void add_option(struct parser *parser, struct opt opt)
{
	vec_for_each(earlier, &parser->options) {
		if (opt.name && earlier->name && !strcmp(opt.name, earlier->name))
			return;
		if (opt.letter == earlier->letter)
			opt.letter = 0;
	}
	vec_push(&parser->options, opt);
}

static void add_refused(struct parser *parser, const char *list)
{
	char *rest = arena_strdup(&parser->names, list), *word;

	while ((word = strsep(&rest, " "))) {
		struct opt opt = { .kind = OPT_KIND_REFUSED };

		if (word[0] && word[1] == ':') {
			opt.letter = word[0];
			word += 2;
		}
		opt.name = *word ? word : NULL;
		add_option(parser, opt);
	}
}

static void add_options(struct parser *parser, const struct opt *opt)
{
	for (; opt->kind != OPT_KIND_END; opt++) {
		if (opt->kind == OPT_KIND_INCLUDE)
			add_options(parser, opt->include);
		else if (opt->kind == OPT_KIND_REFUSED)
			add_refused(parser, opt->name);
		else
			add_option(parser, *opt);
	}
}

static void print_option(const struct opt *opt)
{
	bool optional = opt->takes != OPT_VALUE_REQUIRED;
	int used;

	if (opt->letter)
		used = printf("  -%c%s", opt->letter, opt->name ? ", " : "");
	else
		used = printf("      ");
	if (opt->name)
		used += printf("--%s", opt->name);
	if (opt->takes != OPT_VALUE_NONE)
		used += printf(optional ? "[=%s]" : " %s", opt->value_name);
	if (used + 2 > HELP_COLUMN) {
		putchar('\n');
		used = 0;
	}
	printf("%*s%s%s\n", HELP_COLUMN - used, "", opt->kind == OPT_KIND_IDLE ? "no effect: " : "",
	       opt->help);
}

static __noreturn void help(const struct parser *parser)
{
	signal(SIGPIPE, SIG_IGN);
	printf("Usage: %s\n\n%s\n\nOptions:\n", parser->usage->synopsis, parser->usage->summary);
	vec_for_each(opt, &parser->options) {
		if (opt->kind != OPT_KIND_REFUSED && opt->help)
			print_option(opt);
	}
	print_option(&(struct opt){ .letter = 'h', .name = "help", .help = "show this text" });
	if (parser->usage->print_more)
		parser->usage->print_more();
	if (parser->usage->examples)
		printf("\nExamples:\n%s", parser->usage->examples);
	exit(finish_printing());
}

static int parse_number(const struct opt *opt, const char *value, struct error *err)
{
	int base = starts_with(value, "0x") ? 16 : 10;
	bool fits;
	char *end;

	errno = 0;
	if (opt->kind == OPT_KIND_INT) {
		long number = strtol(value, &end, base);

		fits = number >= INT_MIN && number <= INT_MAX;
		*(int *)opt->target = (int)number;
	} else {
		fits = !strchr(value, '-');
		*(u64 *)opt->target = strtoull(value, &end, base);
	}
	if (end == value || *end)
		return fail(err, "'%s' is not a whole number", value);
	return errno || !fits ? fail(err, "%s is out of range", value) : 0;
}

static int store(const struct opt *opt, const char *value, bool negated, struct error *err)
{
	switch (opt->kind) {
	case OPT_KIND_BOOL:
		*(bool *)opt->target = !negated;
		return 0;
	case OPT_KIND_COUNT:
		*(int *)opt->target = negated ? 0 : *(int *)opt->target + 1;
		return 0;
	case OPT_KIND_STRING:
		*(const char **)opt->target = value;
		return 0;
	case OPT_KIND_CALL:
		return opt->call(opt->target, value, negated, err);
	case OPT_KIND_ALWAYS:
		return negated ? fail(err, "it cannot be turned off") : 0;
	case OPT_KIND_IDLE:
		return 0;
	default:
		return parse_number(opt, value ?: "0", err);
	}
}

static void apply(struct parser *parser, struct match match, const char *value)
{
	const struct opt *opt = match.opt;
	enum opt_value takes = match.negated ? OPT_VALUE_NONE : opt->takes;
	const char *word = *parser->next;
	struct error err = {};
	char name[64];

	if (opt->name && opt->letter)
		snprintf(name, sizeof(name), "--%s (-%c)", opt->name, opt->letter);
	else if (opt->name)
		snprintf(name, sizeof(name), "--%s", opt->name);
	else
		snprintf(name, sizeof(name), "-%c", opt->letter);
	if (opt->kind == OPT_KIND_REFUSED)
		lacking("perf's option %s is not supported; --help lists those that are", name);
	if (value && takes == OPT_VALUE_NONE)
		usage_error("%s takes no value", name);
	if (!value && word &&
	    (takes == OPT_VALUE_REQUIRED || (takes == OPT_VALUE_OPTIONAL && word[0] != '-')))
		value = *parser->next++;
	if (!value && takes == OPT_VALUE_REQUIRED)
		usage_error("%s needs a value", name);
	/* A callback that needs a value is not written to do without one. */
	if (match.negated && opt->kind == OPT_KIND_CALL && opt->takes == OPT_VALUE_REQUIRED)
		usage_error("%s cannot be negated", name);
	if (opt->given)
		*opt->given = true;
	if (store(opt, value, match.negated, &err))
		(err.is_lacking ? lacking : usage_error)("%s: %s", name, err.text);
}

static void apply_setting(const struct opt *opt)
{
	const char *value = opt->setting ? setting_text(opt->setting) : NULL;
	struct error err = {};

	if (value && store(opt, value,
			   opt->kind == OPT_KIND_BOOL && !setting_is_on(opt->setting, true), &err))
		setting_refuse(opt->setting, err.text);
}

static bool spells(const char *word, size_t len, const char *name, bool whole)
{
	return len && !strncmp(word, name, len) && (!whole || !name[len]);
}

static struct match match_long(const struct opt *opt, const char *word, size_t len, bool whole)
{
	if (!opt->name)
		return (struct match){};
	if (spells(word, len, opt->name, whole))
		return (struct match){ opt, false };
	if (starts_with(word, "no-") && spells(word + 3, len - 3, opt->name, whole))
		return (struct match){ opt, true };
	if (starts_with(opt->name, "no-") && spells(word, len, opt->name + 3, whole))
		return (struct match){ opt, true };
	return (struct match){};
}

static struct match find_long(const struct parser *parser, const char *word, size_t len)
{
	struct match found = {};

	/* An option's own name wins over the negation of another. */
	vec_for_each(opt, &parser->options) {
		struct match match = match_long(opt, word, len, true);

		if (match.opt && (!found.opt || (found.negated && !match.negated)))
			found = match;
	}
	if (found.opt)
		return found;
	vec_for_each(opt, &parser->options) {
		struct match match = match_long(opt, word, len, false);

		if (!match.opt)
			continue;
		if (!found.opt)
			found = match;
		else if (strcmp(found.opt->name, opt->name) != 0)
			usage_error("--%.*s is ambiguous: it could be --%s or --%s", (int)len, word,
				    found.opt->name, opt->name);
	}
	if (!found.opt)
		usage_error("unknown option --%.*s; --help lists the options", (int)len, word);
	return found;
}

static void parse_long(struct parser *parser, const char *word)
{
	size_t len = strcspn(word, "=");

	if (!strcmp(word, "help"))
		help(parser);
	apply(parser, find_long(parser, word, len), word[len] ? word + len + 1 : NULL);
}

static const struct opt *find_short(const struct parser *parser, char letter)
{
	vec_for_each(opt, &parser->options) {
		if (opt->letter == letter)
			return opt;
	}
	if (letter == 'h')
		help(parser);
	usage_error("unknown option -%c; --help lists the options", letter);
}

static void parse_short(struct parser *parser, const char *letters)
{
	while (*letters) {
		struct match match = { .opt = find_short(parser, *letters++) };

		if (match.opt->takes != OPT_VALUE_NONE && *letters) {
			apply(parser, match, letters);
			return;
		}
		apply(parser, match, NULL);
	}
}

int options_parse(int argc, char **argv, const struct opt *options, const struct usage *usage)
{
	struct parser parser = { .usage = usage, .next = argv + !!argc };
	bool ended = false;
	int words = 0;

	add_options(&parser, options);
	vec_for_each(opt, &parser.options)
		apply_setting(opt);
	while (*parser.next) {
		char *word = *parser.next++;

		if (ended || word[0] != '-' || !word[1]) {
			if (!usage->takes_words)
				usage_error("unexpected argument '%s'; usage: %s", word,
					    usage->synopsis);
			argv[words++] = word;
			ended |= usage->stops_at_word;
		} else if (!strcmp(word, "--")) {
			ended = true;
		} else if (word[1] == '-') {
			parse_long(&parser, word + 2);
		} else {
			parse_short(&parser, word + 1);
		}
	}
	argv[words] = NULL;
	vec_free(&parser.options);
	arena_free(&parser.names);
	return words;
}
