// SPDX-License-Identifier: GPL-2.0
#include "trace/operands.h"

#include "trace/declarations.h"
#include "trace/formats.h"

static void add(struct operands *operands, const char *name, size_t len, struct operand operand)
{
	operand.name = xstrndup(name, len);
	vec_push(operands, operand);
}

static struct operand operand_of(const struct declaration *field)
{
	struct operand operand = { .kind = OPERAND_OTHER,
				   .offset = field->offset,
				   .size = field->size };
	const bool has_chars = strstr(field->type, "char");

	if (field->is_dynamic) {
		operand.source = field->is_relative ? PERFX_FILTER_REL_LOC : PERFX_FILTER_DATA_LOC;
		if (has_chars && field->size == sizeof(u32))
			operand.kind = OPERAND_STRING;
	} else if (has_chars && (field->is_array || !field->size) && !strchr(field->type, '*')) {
		operand.kind = OPERAND_STRING;
		operand.source = PERFX_FILTER_CHARS;
	} else if (!strcmp(field->type, "char *") || !strcmp(field->type, "const char *")) {
		operand.kind = OPERAND_STRING_POINTER;
	} else if (field->size <= sizeof(u64) && __builtin_popcount(field->size) == 1) {
		/* A short array too, such as the four bytes of an address. */
		operand.kind = OPERAND_NUMBER;
		operand.source = field->is_signed ? PERFX_FILTER_SIGNED : PERFX_FILTER_UNSIGNED;
	}
	return operand;
}

static void add_fields(struct operands *operands, const struct declarations *fields, bool common)
{
	vec_for_each(field, fields) {
		if (field->is_common == common)
			add(operands, field->name, strlen(field->name), operand_of(field));
	}
}

void operands_add_format(struct operands *operands, const char *text, size_t size)
{
	struct declarations fields = declarations_read(text, size);

	add_fields(operands, &fields, false);
	add_fields(operands, &fields, true);
	declarations_free(&fields);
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
