// SPDX-License-Identifier: GPL-2.0
#include "trace/declarations.h"

#include <ctype.h>

/* The number after @label in @line, or -1. */
static long labelled(const char *line, const char *label)
{
	const char *at = strstr(line, label);
	unsigned long value = at ? strtoul(at + strlen(label), NULL, 10) : ~0UL;

	return value <= UINT16_MAX ? (long)value : -1;
}

/* @line is cut up. */
static bool read_line(char *line, struct declaration *field)
{
	char *type = strsep(&line, ";"), *end = type + strlen(type), *name, *type_end;
	const long offset = line ? labelled(line, "offset:") : -1;
	const long size = line ? labelled(line, "size:") : -1;

	*field = (struct declaration){ .is_array = ends_with(type, "]") && strchr(type, '[') };
	if (field->is_array) {
		end = strchr(type, '[');
		if (!strcmp(end + 1 + strspn(end + 1, "0123456789"), "]"))
			field->count = strtoul(end + 1, NULL, 10);
	}
	for (name = end; name > type && (isalnum((u8)name[-1]) || name[-1] == '_');)
		name--;
	if (name == end || name == type || offset < 0 || size < 0)
		return false;
	/* The name moves up, so that the type can end even where a star touches it. */
	memmove(name + 1, name, end - name);
	field->is_signed = labelled(line, "signed:") > 0;
	end[1] = '\0';
	for (type_end = name; type_end > type && type_end[-1] == ' ';)
		type_end--;
	*type_end = '\0';
	field->type = type + strspn(type, " ");
	field->name = name + 1;
	field->offset = offset;
	field->size = size;
	field->is_common = starts_with(field->name, "common_");
	field->is_relative = starts_with(field->type, "__rel_loc");
	field->is_dynamic = field->is_relative || starts_with(field->type, "__data_loc");
	return true;
}

struct declarations declarations_read(const char *text, size_t size)
{
	struct declarations found = { .copy = xstrndup(text, size) };
	char *rest = found.copy, *line;

	while ((line = strsep(&rest, "\n")) && !starts_with(line, PRINT_FORMAT)) {
		struct declaration field;

		line += strspn(line, " \t");
		if (!starts_with(line, "field:") && !starts_with(line, "field special:"))
			continue;
		if (read_line(strchr(line, ':') + 1, &field))
			vec_push(&found, field);
		else
			found.is_damaged = true;
	}
	return found;
}

void declarations_free(struct declarations *declarations)
{
	free(declarations->copy);
	vec_free(declarations);
}
