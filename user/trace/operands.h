/* SPDX-License-Identifier: GPL-2.0 */
/* What a filter can ask about: an event's fields, typed as the kernel's own filters type them. */
#ifndef PERFX_TRACE_OPERANDS_H
#define PERFX_TRACE_OPERANDS_H

#include "base/error.h"
#include "base/text.h"
#include "format/event.h"
#include "uapi/perfx.h"

enum operand_kind {
	OPERAND_NUMBER,
	OPERAND_STRING,
	OPERAND_STRING_POINTER, /* the string is not in the RAW data */
	OPERAND_OTHER, /* an array or a struct */
};

struct operand {
	char *name;
	enum operand_kind kind;
	enum perfx_filter_source source; /* of a number or a string */
	u16 offset, size;
};

/* The first of a name is the one that counts. */
struct operands {
	struct operand *v;
	size_t n, cap;
};

/* Adds the fields in the text of a format, which may be damaged; the common ones last. */
void operands_add_format(struct operands *operands, const char *text, size_t size);
/* Adds the names of the task's command and, if @has_cpu, of the CPU. */
void operands_add_context(struct operands *operands, bool has_cpu);
/* Both, as far as the samples of a recorded event have the data. */
void operands_add_event(struct operands *operands, const struct event *event);
void operands_free(struct operands *operands);

const struct operand *operands_find(const struct operands *operands, const char *name, size_t len);
/* Appends the names, with a space before each. */
void operands_list(const struct operands *operands, struct error *err);

#endif
