/* SPDX-License-Identifier: GPL-2.0 */
/* The small text files of /proc and /sys, and lists of numbers. */
#ifndef PERFX_CAPTURE_SYSFS_H
#define PERFX_CAPTURE_SYSFS_H

#include "base/error.h"
#include "base/text.h"

struct number_list {
	u32 *v;
	size_t n, cap;
};

/* The file's text without trailing white space, for the caller to free; NULL if unreadable. */
__printf(1, 2) char *sysfs_text(const char *path_format, ...);
/* The number that the file starts with, or @fallback. */
__printf(2, 3) s64 sysfs_number(s64 fallback, const char *path_format, ...);
/* In lines of "key: value", the start of that value; NULL if it or @lines is missing. */
const char *sysfs_value(const char *lines, const char *key);
/* The entries of a directory that are @prefix and a number, in ascending order. */
__printf(3, 4) void sysfs_numbered(struct number_list *list, const char *prefix,
				   const char *path_format, ...);
/* @which is "online", "present" or "possible". The list is never left empty. */
void sysfs_cpus(struct number_list *cpus, const char *which);

/* All of @text is one number, in decimal or after "0x". */
bool number_parse(const char *text, u64 *value);
/* Adds "1,4-6" to a list, which stays sorted and without repeats. */
int number_list_parse(struct number_list *list, const char *text, struct error *err);
/* Sorts it and drops repeats, as number_list_has() needs. */
void number_list_tidy(struct number_list *list);
bool number_list_has(const struct number_list *list, u32 number);

#endif
