// SPDX-License-Identifier: GPL-2.0
#include "base/list.h"

#include <ctype.h>

#include "base/file.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static void add_item(struct list *list, const char *text, size_t len)
{
	size_t start = 0, end = len;

	while (start < end && isspace((unsigned char)text[start]))
		start++;
	while (end > start && isspace((unsigned char)text[end - 1]))
		end--;
	if (start < end)
		vec_push(list,
			 ((struct list_item){ arena_copy(&list->arena, text + start, end - start),
					      arena_copy(&list->arena, text, len) }));
}

/* Files that were joined have a mark each. */
static void split(struct list *list, const char *at, const char *ends,
		  size_t (*measure)(const char *item))
{
	while (at && *at) {
		size_t len;

		at += starts_with(at, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
		len = measure ? measure(at) : strcspn(at, ends);
		add_item(list, at, len);
		at += len + !!at[len];
	}
}

void list_split(struct list *list, const char *text, const char *separators)
{
	char *ends = xasprintf("%s" LINE_ENDS, separators);

	split(list, text, ends, NULL);
	free(ends);
}

void list_split_by(struct list *list, const char *text, size_t (*measure)(const char *item))
{
	split(list, text, "", measure);
}

int list_read(struct list *list, const char *path, struct error *err)
{
	struct text text = {};
	int ret = 0;

	if (read_file(path, &text))
		ret = fail_errno(err, "cannot read the list of names in %s", path);
	else if (strlen(text_string(&text)) != text.n)
		ret = fail(err, "%s holds NUL bytes, as UTF-16 does; save it as UTF-8", path);
	else
		list_split(list, text.v, "");
	text_free(&text);
	return ret;
}

void list_free(struct list *list)
{
	arena_free(&list->arena);
	vec_free(list);
}
