// SPDX-License-Identifier: GPL-2.0
#include "symbols/kallsyms-file.h"

#include "base/file.h"

static void parse_ahead(struct task *task)
{
	struct kallsyms_ahead *ahead = container_of(task, struct kallsyms_ahead, task);

	ahead->parsed = !read_file(ahead->path, &ahead->text);
	if (ahead->parsed)
		kallsyms_parse(&ahead->kallsyms, &ahead->text, ahead->anchor_name);
}

void kallsyms_read_ahead(struct kallsyms_ahead *ahead, struct pool *pool, const char *path,
			 const char *anchor_name)
{
	ahead->pool = pool;
	ahead->path = xstrdup(path);
	ahead->anchor_name = xstrdup(anchor_name);
	pool_submit(pool, &ahead->task, parse_ahead);
}

static bool has_ready(struct kallsyms_ahead *ahead, const char *path, const char *anchor_name)
{
	if (!ahead->pool)
		return false;
	/* The caller is a task, and pool_wait() might run one here that waits for it. */
	pool_cancel(ahead->pool, &ahead->task);
	return ahead->parsed && !strcmp(ahead->path, path) &&
	       !strcmp(ahead->anchor_name, anchor_name);
}

int kallsyms_read(struct kallsyms_ahead *ahead, const char *path, const char *anchor_name,
		  struct text *text, struct kallsyms *kallsyms)
{
	bool ready = has_ready(ahead, path, anchor_name);

	kallsyms_free(kallsyms);
	text->n = 0;
	if (ready) {
		swap(*text, ahead->text);
		swap(*kallsyms, ahead->kallsyms);
	}
	kallsyms_ahead_free(ahead);
	if (ready)
		return 0;
	if (read_file(path, text))
		return -1;
	kallsyms_parse(kallsyms, text, anchor_name);
	return 0;
}

void kallsyms_ahead_free(struct kallsyms_ahead *ahead)
{
	if (ahead->pool)
		pool_cancel(ahead->pool, &ahead->task);
	kallsyms_free(&ahead->kallsyms);
	text_free(&ahead->text);
	free(ahead->path);
	free(ahead->anchor_name);
	*ahead = (struct kallsyms_ahead){};
}
