// SPDX-License-Identifier: GPL-2.0
#include "trace/operands.h"

#include <ctype.h>

#include "trace/formats.h"

static void add(struct operands *operands, const char *name, size_t len, struct operand operand)
{
	operand.name = xstrndup(name, len);
	vec_push(operands, operand);
}

/* The number after @label in @line, or -1. */
static long labelled(const char *line, const char *label)
{
	const char *at = strstr(line, label);
	unsigned long value = at ? strtoul(at + strlen(label), NULL, 10) : ~0UL;

	return value <= UINT16_MAX ? (long)value : -1;
}

/* @type is the declaration up to the name. */
static void classify(struct operand *operand, const char *type, bool is_array, bool is_signed)
{
	bool has_chars = strstr(type, "char"), is_relative = starts_with(type, "__rel_loc");

	operand->kind = OPERAND_OTHER;
	if (is_relative || starts_with(type, "__data_loc")) {
		operand->source = is_relative ? PERFX_FILTER_REL_LOC : PERFX_FILTER_DATA_LOC;
		if (has_chars && operand->size == sizeof(u32))
			operand->kind = OPERAND_STRING;
	} else if (has_chars && (is_array || !operand->size) && !strchr(type, '*')) {
		operand->kind = OPERAND_STRING;
		operand->source = PERFX_FILTER_CHARS;
	} else if (!strcmp(type, "char *") || !strcmp(type, "const char *")) {
		operand->kind = OPERAND_STRING_POINTER;
	} else if (operand->size <= sizeof(u64) && __builtin_popcount(operand->size) == 1) {
		/* A short array too, such as the four bytes of an address. */
		operand->kind = OPERAND_NUMBER;
		operand->source = is_signed ? PERFX_FILTER_SIGNED : PERFX_FILTER_UNSIGNED;
	}
}

/* @line is "TYPE NAME[COUNT]; offset:N; size:N; signed:N;", and is cut up. */
static void add_field(struct operands *operands, char *line, bool common)
{
	char *type = strsep(&line, ";"), *end = type + strlen(type), *name, *type_end;
	long offset = line ? labelled(line, "offset:") : -1;
	long size = line ? labelled(line, "size:") : -1;
	bool is_array = ends_with(type, "]") && strchr(type, '[');
	struct operand *operand;

	if (is_array)
		end = strrchr(type, '[');
	for (name = end; name > type && (isalnum((u8)name[-1]) || name[-1] == '_');)
		name--;
	if (name == end || offset < 0 || size < 0 || starts_with(name, "common_") != common)
		return;
	add(operands, name, end - name, (struct operand){ .offset = offset, .size = size });
	operand = &operands->v[operands->n - 1];
	for (type_end = name; type_end > type && type_end[-1] == ' ';)
		type_end--;
	*type_end = '\0';
	classify(operand, type + strspn(type, " "), is_array, labelled(line, "signed:") > 0);
}

static void add_fields(struct operands *operands, const char *text, size_t size, bool common)
{
	char *copy = xstrndup(text, size), *rest = copy, *line;

	while ((line = strsep(&rest, "\n")) && !starts_with(line, "print fmt:")) {
		line += strspn(line, " \t");
		if (starts_with(line, "field:"))
			add_field(operands, line + strlen("field:"), common);
	}
	free(copy);
}

void operands_add_format(struct operands *operands, const char *text, size_t size)
{
	add_fields(operands, text, size, false);
	add_fields(operands, text, size, true);
}

void operands_add_context(struct operands *operands, bool has_cpu)
{
	static const char *const commands[] = { "comm", "COMM" };
	static const char *const cpus[] = { "cpu", "CPU", "common_cpu" };

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		add(operands, commands[i], strlen(commands[i]),
		    (struct operand){ .kind = OPERAND_STRING, .source = PERFX_FILTER_COMM });
	for (size_t i = 0; has_cpu && i < ARRAY_SIZE(cpus); i++)
		add(operands, cpus[i], strlen(cpus[i]),
		    (struct operand){ .kind = OPERAND_NUMBER, .source = PERFX_FILTER_CPU });
}

void operands_add_event(struct operands *operands, const struct event *event)
{
	const struct trace_format *format = event->trace_format;

	if (format && event_has(event, PERF_SAMPLE_RAW))
		operands_add_format(operands, format->text, format->size);
	operands_add_context(operands, event_has(event, PERF_SAMPLE_CPU));
}

void operands_free(struct operands *operands)
{
	vec_for_each(operand, operands)
		free(operand->name);
	vec_free(operands);
}

const struct operand *operands_find(const struct operands *operands, const char *name, size_t len)
{
	vec_for_each(operand, operands) {
		if (!strncmp(operand->name, name, len) && !operand->name[len])
			return operand;
	}
	return NULL;
}

void operands_list(const struct operands *operands, struct error *err)
{
	vec_for_each(operand, operands) {
		if (strlen(err->text) + strlen(operand->name) + sizeof("  ...") >
		    sizeof(err->text)) {
			error_append(err, " ...");
			return;
		}
		if (operands_find(operands, operand->name, strlen(operand->name)) == operand)
			error_append(err, " %s", operand->name);
	}
}
