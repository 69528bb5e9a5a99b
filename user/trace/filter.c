// SPDX-License-Identifier: GPL-2.0
/*
 *	either     = both ["||" both]...
 *	both       = term ["&&" term]...
 *	term       = comparison | "!" term | "(" either ")"
 *	comparison = NAME ["." NAME] RELATION VALUE
 *
 * Each part becomes a run of tests that ends in a verdict. Joining two parts sends one verdict of
 * the first on to the second, and "!" exchanges the verdicts.
 */
#include "trace/filter.h"

#include <ctype.h>

#include "trace/comparison.h"

#define DEPTH_MAX	 64
#define SPACES		 " \t\n\v\f\r"
#define QUOTED_IN_ERRORS 200 /* bytes of the expression */

enum parser_mode {
	COMPILE,
	COMPILE_LOOSELY,
	CHECK,
};

struct parser {
	struct trace_filter *filter;
	const struct operands *operands;
	enum parser_mode mode;
	const char *at; /* after a failure, its place */
	struct error *err;
};

/* The longer spellings come first. */
static const struct relation relations[] = {
	{ "==", PERFX_FILTER_EQUAL, false },  { "!=", PERFX_FILTER_EQUAL, true },
	{ "<=", PERFX_FILTER_GREATER, true }, { ">=", PERFX_FILTER_LESS, true },
	{ "<", PERFX_FILTER_LESS, false },    { ">", PERFX_FILTER_GREATER, false },
	{ "&", PERFX_FILTER_ANY_BIT, false }, { "~", PERFX_FILTER_GLOB, false },
};

static void skip_spaces(struct parser *parser)
{
	parser->at += strspn(parser->at, SPACES);
}

static bool take(struct parser *parser, const char *token)
{
	skip_spaces(parser);
	if (!starts_with(parser->at, token))
		return false;
	parser->at += strlen(token);
	text_puts(&parser->filter->for_kernel, token);
	return true;
}

static int take_name(struct parser *parser)
{
	const char *start = parser->at;

	while (isalnum((u8)*parser->at) || *parser->at == '_')
		parser->at++;
	return (int)(parser->at - start);
}

static int read_relation(struct parser *parser, struct comparison *words)
{
	skip_spaces(parser);
	words->relation_at = parser->at;
	for (size_t i = 0; i < ARRAY_SIZE(relations) && !starts_with(parser->at, "&&"); i++) {
		if (!starts_with(parser->at, relations[i].spelling))
			continue;
		words->relation = &relations[i];
		parser->at += strlen(relations[i].spelling);
		return 0;
	}
	return fail(parser->err, "expected one of == != < <= > >= & ~");
}

static int read_value(struct parser *parser, struct comparison *words)
{
	const char *end;

	skip_spaces(parser);
	words->value = parser->at;
	if (is_quote(*parser->at) || starts_with(parser->at, "CPUS{")) {
		end = strchr(parser->at + 1, is_quote(*parser->at) ? *parser->at : '}');
		if (!end)
			return fail(parser->err, "this is never closed");
		end++;
	} else {
		end = parser->at + strcspn(parser->at, SPACES "()&|\"'=<>~");
	}
	if (end == parser->at)
		return fail(parser->err, "expected a value");
	words->value_len = (int)(end - parser->at);
	parser->at = end;
	return 0;
}

static int parse_comparison(struct parser *parser)
{
	struct trace_filter *filter = parser->filter;
	struct comparison words = { .name = parser->at };
	const struct operand *operand = NULL;
	const char *fault;

	if (filter->tests.n == PERFX_MAX_FILTER_TESTS)
		return fail(parser->err, "more than %d comparisons", PERFX_MAX_FILTER_TESTS);
	words.name_len = take_name(parser);
	if (!words.name_len)
		return fail(parser->err, "expected a field");
	if (parser->operands)
		operand = operands_find(parser->operands, words.name, words.name_len);
	if (!operand && parser->operands && parser->mode != COMPILE_LOOSELY) {
		parser->at = words.name;
		return fail(parser->err, "there is no field %.*s",
			    min(words.name_len, QUOTED_IN_ERRORS), words.name);
	}
	words.suffix = parser->at;
	if (*parser->at == '.') {
		parser->at++;
		words.suffix_len = 1 + take_name(parser);
	}
	if (read_relation(parser, &words) || read_value(parser, &words))
		return -1;
	if (!operand || parser->mode == CHECK) {
		*vec_add(&filter->tests) = (struct perfx_filter_test){
			.source = PERFX_FILTER_CPU,
			.if_true = PERFX_FILTER_DROP,
			.if_false = PERFX_FILTER_DROP,
		};
	} else if (comparison_compile(filter, &words, operand, &fault, parser->err)) {
		parser->at = fault;
		return -1;
	}
	return 0;
}

static void redirect(u8 *target, u8 on_keep, u8 on_drop)
{
	if (*target == PERFX_FILTER_KEEP)
		*target = on_keep;
	else if (*target == PERFX_FILTER_DROP)
		*target = on_drop;
}

/* Of the tests from @first on. */
static void redirect_verdicts(struct trace_filter *filter, size_t first, u8 on_keep, u8 on_drop)
{
	for (size_t i = first; i < filter->tests.n; i++) {
		redirect(&filter->tests.v[i].if_true, on_keep, on_drop);
		redirect(&filter->tests.v[i].if_false, on_keep, on_drop);
	}
}

/* NOLINTBEGIN(misc-no-recursion): the depth is bounded */
static int parse_either(struct parser *parser, int depth);

static int parse_term(struct parser *parser, int depth)
{
	size_t first = parser->filter->tests.n;

	if (depth > DEPTH_MAX)
		return fail(parser->err, "nested more than %d deep", DEPTH_MAX);
	if (take(parser, "!")) {
		if (parse_term(parser, depth + 1))
			return -1;
		redirect_verdicts(parser->filter, first, PERFX_FILTER_DROP, PERFX_FILTER_KEEP);
		return 0;
	}
	if (!take(parser, "("))
		return parse_comparison(parser);
	if (parse_either(parser, depth + 1))
		return -1;
	return take(parser, ")") ? 0 : fail(parser->err, "expected &&, || or )");
}

static int parse_both(struct parser *parser, int depth)
{
	struct trace_filter *filter = parser->filter;
	size_t first = filter->tests.n;

	while (!parse_term(parser, depth)) {
		if (!take(parser, "&&"))
			return 0;
		redirect_verdicts(filter, first, filter->tests.n, PERFX_FILTER_DROP);
	}
	return -1;
}

static int parse_either(struct parser *parser, int depth)
{
	struct trace_filter *filter = parser->filter;
	size_t first = filter->tests.n;

	while (!parse_both(parser, depth)) {
		if (!take(parser, "||"))
			return 0;
		redirect_verdicts(filter, first, PERFX_FILTER_KEEP, filter->tests.n);
	}
	return -1;
}

/* NOLINTEND(misc-no-recursion) */

static int parse(struct parser *parser, const char *expression, const char *owner,
		 struct error *err)
{
	struct error cause = {};

	*parser->filter = (struct trace_filter){};
	parser->at = expression;
	parser->err = &cause;
	if (!parse_either(parser, 0)) {
		if (!*parser->at)
			return 0;
		error_set(&cause, *parser->at == ')' ? "this closes nothing" : "expected && or ||");
	}
	trace_filter_free(parser->filter);
	error_set(err, "column %td of '%.*s%s': %s", parser->at - expression + 1, QUOTED_IN_ERRORS,
		  expression, strlen(expression) > QUOTED_IN_ERRORS ? "..." : "", cause.text);
	if (parser->operands) {
		error_append(err, "; the fields of %s are", owner);
		operands_list(parser->operands, err);
	}
	return -1;
}

int trace_filter_compile(struct trace_filter *filter, const char *expression,
			 const struct operands *operands, const char *owner, struct error *err)
{
	return parse(&(struct parser){ filter, operands, .mode = COMPILE }, expression, owner, err);
}

int trace_filter_compile_loosely(struct trace_filter *filter, const char *expression,
				 const struct operands *operands, const char *owner,
				 struct error *err)
{
	return parse(&(struct parser){ filter, operands, .mode = COMPILE_LOOSELY }, expression,
		     owner, err);
}

int trace_filter_check(const char *expression, const struct operands *operands, const char *owner,
		       struct error *err)
{
	struct trace_filter filter;
	int failed =
		parse(&(struct parser){ &filter, operands, .mode = CHECK }, expression, owner, err);

	trace_filter_free(&filter);
	return failed;
}

void trace_filter_free(struct trace_filter *filter)
{
	vec_free(&filter->tests);
	vec_free(&filter->data);
	text_free(&filter->for_kernel);
	filter->needs_kernel = NULL;
}

void trace_filter_join(char **expression, const char *more)
{
	char *joined = *expression ? xasprintf("(%s) && (%s)", *expression, more) : xstrdup(more);

	free(*expression);
	*expression = joined;
}
