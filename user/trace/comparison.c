// SPDX-License-Identifier: GPL-2.0
/* What each type of field can be compared with, and how. */
#include "trace/comparison.h"

#include <ctype.h>
#include <errno.h>

#include "trace/glob.h"

struct compiling {
	struct trace_filter *filter;
	const struct comparison *words;
	const struct operand *operand;
	struct perfx_filter_test *test;
	const char **fault;
	struct error *err;
};

static bool looks_like_number(const char *value)
{
	return isdigit((u8)*value) || *value == '-';
}

static bool has_suffix(const struct comparison *words, const char *suffix)
{
	return words->suffix_len == (int)strlen(suffix) && starts_with(words->suffix, suffix);
}

static int refuse_relation(const struct compiling *job, const char *what, const char *others)
{
	*job->fault = job->words->relation_at;
	return fail(job->err, "%s is %s, which takes %s", job->operand->name, what, others);
}

/* The kernel cuts a number to the field's size. That does no harm only if it fits. */
static int compile_number(const struct compiling *job)
{
	const struct operand *operand = job->operand;
	const char *value = job->words->value;
	bool is_cpu = operand->source == PERFX_FILTER_CPU, negative = *value == '-';
	unsigned int bits = is_cpu ? 31 : 8 * operand->size;
	u64 mask = UINT64_MAX >> (64 - bits), number;
	char *end;

	if (job->test->op == PERFX_FILTER_GLOB)
		return refuse_relation(job, "a number", "== != < <= > >= or &");
	if (job->test->op == PERFX_FILTER_ANY_BIT && is_cpu)
		return refuse_relation(job, "the CPU", "== != < <= > or >=");
	errno = 0;
	number = strtoull(value + negative, &end, 0);
	if (!isdigit((u8)value[negative]) || end != value + job->words->value_len)
		return fail(job->err, "%s needs a number, such as 10, -1, 0x1f or 017",
			    operand->name);
	if (negative && operand->source != PERFX_FILTER_SIGNED)
		return fail(job->err, "%s is unsigned", operand->name);
	if (errno || number > (negative ? mask / 2 + 1 : mask))
		return fail(job->err, "that does not fit in the %u bits of %s", bits,
			    operand->name);
	job->test->value = (negative ? -number : number) & mask;
	if (operand->source == PERFX_FILTER_SIGNED && job->test->value > mask / 2)
		text_s64(&job->filter->for_kernel, (s64)(job->test->value | ~mask), 0);
	else
		text_u64(&job->filter->for_kernel, job->test->value, 0);
	return 0;
}

/*
 * For "*a" and "*a*" the kernel searches the whole array, beyond the string's end. It takes a
 * pattern that starts with a digit literally. A backslash before an ordinary character avoids both.
 */
static void put_pattern(struct text *out, const char *pattern)
{
	size_t stars = strspn(pattern, "*");
	const char *rest = pattern + stars;

	text_put(out, pattern, stars);
	if (stars ? *rest && !strchr("?[\\", *rest) : isdigit((u8)*rest))
		text_putc(out, '\\');
	text_puts(out, rest);
}

static int store_string(const struct compiling *job, const char *string)
{
	struct perfx_filter_test *test = job->test;
	typeof(job->filter->data) *data = &job->filter->data;
	bool is_glob = test->op == PERFX_FILTER_GLOB;
	size_t words;

	test->length = is_glob ? glob_compile(string, NULL, 0) : strlen(string);
	words = is_glob ? (size_t)PERFX_GLOB_ROWS * PERFX_GLOB_WORDS(test->length) :
			  test->length / sizeof(u64) + 1;
	if (data->n + words > PERFX_MAX_FILTER_WORDS)
		return fail(job->err, "too many patterns and strings; %d short patterns fit",
			    PERFX_MAX_FILTER_WORDS / PERFX_GLOB_ROWS);
	test->value = data->n;
	vec_extend(data, data->n + words);
	if (is_glob)
		glob_compile(string, data->v + test->value, PERFX_GLOB_WORDS(test->length));
	else
		memcpy(data->v + test->value, string, test->length);
	return 0;
}

static int compile_string(const struct compiling *job)
{
	const struct comparison *words = job->words;
	struct text *out = &job->filter->for_kernel;
	bool quoted = is_quote(*words->value), is_glob = job->test->op == PERFX_FILTER_GLOB;
	const char *quote = *words->value == '\'' ? "'" : "\"";
	int len = words->value_len - 2 * quoted, failed;
	bool negated;
	char *string;

	if (!is_glob && job->test->op != PERFX_FILTER_EQUAL)
		return refuse_relation(job, "a string", "== != or ~");
	if (!quoted && looks_like_number(words->value))
		return fail(job->err, "%s is a string, so this needs quotes", job->operand->name);
	if (len > PERFX_MAX_FILTER_STRING)
		return fail(job->err, "a string can have %d bytes at most",
			    PERFX_MAX_FILTER_STRING);
	string = xstrndup(words->value + quoted, len);
	negated = is_glob && *string == '!';
	if (negated)
		swap(job->test->if_true, job->test->if_false);
	text_printf(out, "%s%s", quote, negated ? "!" : "");
	if (is_glob)
		put_pattern(out, string + negated);
	else
		text_puts(out, string);
	text_puts(out, quote);
	failed = store_string(job, string + negated);
	free(string);
	return failed;
}

/* The kernel judges these itself. A function's name runs up to a space. */
static int leave_to_kernel(const struct compiling *job, const char *what)
{
	job->filter->needs_kernel = what;
	text_printf(&job->filter->for_kernel, "%.*s ", job->words->value_len, job->words->value);
	return 0;
}

static int compile(const struct compiling *job)
{
	const struct comparison *words = job->words;
	enum operand_kind kind = job->operand->kind;
	bool is_user_string = has_suffix(words, ".ustring");

	if (has_suffix(words, ".function") && kind == OPERAND_NUMBER)
		return leave_to_kernel(job, ".function");
	if (words->suffix_len && !(is_user_string && kind == OPERAND_STRING_POINTER)) {
		*job->fault = words->suffix;
		return fail(job->err,
			    "only .ustring can follow a char pointer, and .function a number");
	}
	if (starts_with(words->value, "CPUS{"))
		return leave_to_kernel(job, "CPUS{}");
	if (kind == OPERAND_NUMBER)
		return compile_number(job);
	if (kind == OPERAND_STRING_POINTER)
		job->filter->needs_kernel =
			is_user_string ? ".ustring" : "a string behind a pointer";
	if (kind != OPERAND_OTHER)
		return compile_string(job);
	*job->fault = words->name;
	return fail(job->err, "%s is neither a number nor a string", job->operand->name);
}

int comparison_compile(struct trace_filter *filter, const struct comparison *comparison,
		       const struct operand *operand, const char **fault, struct error *err)
{
	const struct relation *relation = comparison->relation;
	struct perfx_filter_test *test = vec_add(&filter->tests);

	*test = (struct perfx_filter_test){
		.source = operand->source,
		.op = relation->op,
		.if_true = relation->negated ? PERFX_FILTER_DROP : PERFX_FILTER_KEEP,
		.if_false = relation->negated ? PERFX_FILTER_KEEP : PERFX_FILTER_DROP,
		.offset = operand->offset,
		.size = operand->size,
	};
	/* Older kernels lack this name. */
	text_printf(&filter->for_kernel, "%s%.*s %s ",
		    strcmp(operand->name, "common_cpu") ? operand->name : "CPU",
		    comparison->suffix_len, comparison->suffix, relation->spelling);
	*fault = comparison->value;
	return compile(&(struct compiling){ filter, comparison, operand, test, fault, err });
}
