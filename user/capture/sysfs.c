// SPDX-License-Identifier: GPL-2.0
#include "capture/sysfs.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/list.h"

/* Above the kernel's limits on pids and on CPUs. */
#define NUMBER_LIST_MAX (1U << 22)

#define format_path(path, format)                            \
	do {                                                 \
		va_list args;                                \
		va_start(args, format);                      \
		vsnprintf(path, sizeof(path), format, args); \
		va_end(args);                                \
	} while (0)

char *sysfs_text(const char *path_format, ...)
{
	struct text text = {};
	char path[PATH_MAX], *copy = NULL;

	format_path(path, path_format);
	if (!read_file(path, &text)) {
		while (text.n && isspace((unsigned char)text.v[text.n - 1]))
			text.n--;
		copy = xstrdup(text_string(&text));
	}
	text_free(&text);
	return copy;
}

s64 sysfs_number(s64 fallback, const char *path_format, ...)
{
	char path[PATH_MAX], *text, *end;
	s64 value;

	format_path(path, path_format);
	text = sysfs_text("%s", path);
	if (!text)
		return fallback;
	value = strtoll(text, &end, 10);
	if (end == text)
		value = fallback;
	free(text);
	return value;
}

const char *sysfs_value(const char *lines, const char *key)
{
	for (const char *line = lines; line; line = strchr(line, '\n')) {
		const char *after;

		line += *line == '\n';
		if (!starts_with(line, key))
			continue;
		after = line + strlen(key);
		after += strspn(after, " \t");
		if (*after == ':')
			return after + 1 + strspn(after + 1, " \t");
	}
	return NULL;
}

static int ascending(const void *a, const void *b)
{
	return compare(*(const u32 *)a, *(const u32 *)b);
}

void number_list_tidy(struct number_list *list)
{
	size_t kept = 0;

	vec_sort(list, ascending);
	vec_for_each(number, list) {
		if (!kept || list->v[kept - 1] != *number)
			list->v[kept++] = *number;
	}
	list->n = kept;
}

void sysfs_numbered(struct number_list *list, const char *prefix, const char *path_format, ...)
{
	const struct dirent *entry;
	char path[PATH_MAX];
	u64 number;
	DIR *dir;

	format_path(path, path_format);
	dir = opendir(path);
	if (!dir)
		return;
	while ((entry = readdir(dir))) {
		if (starts_with(entry->d_name, prefix) &&
		    number_parse(entry->d_name + strlen(prefix), &number))
			vec_push(list, number);
	}
	closedir(dir);
	number_list_tidy(list);
}

void sysfs_cpus(struct number_list *cpus, const char *which)
{
	char *text = sysfs_text("/sys/devices/system/cpu/%s", which);
	struct error ignored;

	if (!text || number_list_parse(cpus, text, &ignored)) {
		long count = max(sysconf(_SC_NPROCESSORS_CONF), 1L);

		for (cpus->n = 0; (long)cpus->n < count;)
			vec_push(cpus, cpus->n);
	}
	free(text);
}

bool number_parse(const char *text, u64 *value)
{
	char *end;

	text += strspn(text, " "); /* as in "-F 99" given as one word */
	if (!isdigit((unsigned char)*text))
		return false;
	errno = 0;
	*value = strtoull(text, &end, starts_with(text, "0x") ? 16 : 10);
	return !*end && !errno;
}

static bool add_range(struct number_list *list, char *range)
{
	const char *first_text = strsep(&range, "-");
	u64 first, last;

	if (!number_parse(first_text, &first) || !number_parse(range ?: first_text, &last) ||
	    first > last || last > NUMBER_LIST_MAX || list->n > NUMBER_LIST_MAX)
		return false;
	while (first <= last)
		vec_push(list, first++);
	return true;
}

int number_list_parse(struct number_list *list, const char *text, struct error *err)
{
	struct list ranges = {};
	bool good;

	list_split(&ranges, text, LIST_OF_WORDS);
	good = ranges.n;
	vec_for_each(range, &ranges)
		good = good && add_range(list, range->text);
	list_free(&ranges);
	number_list_tidy(list);
	return good ? 0 : fail(err, "'%s' is not a list of numbers such as 1,4-6", text);
}

bool number_list_has(const struct number_list *list, u32 number)
{
	return list->n && bsearch(&number, list->v, list->n, sizeof(number), ascending);
}
