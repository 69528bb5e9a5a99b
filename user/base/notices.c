// SPDX-License-Identifier: GPL-2.0
#include "base/notices.h"

#include "base/text.h"

void notices_add(struct notices *notices, const char *format, ...)
{
	struct text line = {};
	va_list args;

	va_start(args, format);
	text_vprintf(&line, format, args);
	va_end(args);
	intern_string(&notices->lines, text_string(&line));
	text_free(&line);
}

void notices_take(struct notices *notices, char *line)
{
	if (line)
		intern_string(&notices->lines, line);
	free(line);
}

void notices_tell(struct notices *notices, void (*say)(const char *line))
{
	vec_for_each(line, &notices->lines.items)
		say(line->key);
	interner_free(&notices->lines);
	*notices = (struct notices){};
}
