// SPDX-License-Identifier: GPL-2.0
#include "cmd/settings.h"

#include <ctype.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/list.h"
#include "cmd/message.h"

#define SYSTEM_FILE "/etc/perfconfig"

struct setting {
	const char *name, *value, *path;
};

static struct {
	VEC(struct setting) list; /* the last of a name counts */
	struct arena arena;
	bool is_read;
} settings;

static size_t measure_name(const char *at)
{
	size_t len = 0;

	while (isalnum((unsigned char)at[len]) || (at[len] && strchr("-_.", at[len])))
		len++;
	return len;
}

/* "[name]" or "[name "part"]". Returns what follows, or NULL. */
static const char *take_section(struct text *section, const char *at)
{
	const char *end = strchr(at, ']');
	size_t len = measure_name(++at);

	section->n = 0;
	text_put(section, at, len);
	at += len + strspn(at + len, " \t");
	if (!end || !len || (at != end && (end - at < 2 || *at != '"' || end[-1] != '"')))
		return NULL;
	if (at != end)
		text_printf(section, ".%.*s", (int)(end - at - 2), at + 1);
	return end + 1;
}

/* Outside quotes, a comment ends the value, and blanks count as one between words. */
static bool take_value(struct text *value, const char *at)
{
	static const char escaped[] = "tbn\\\"", meant[] = "\t\b\n\\\"";
	bool in_quotes = false, after_blank = false;

	for (; *at && (in_quotes || !strchr("#;", *at)); at++) {
		if (!in_quotes && isspace((unsigned char)*at)) {
			after_blank = value->n;
			continue;
		}
		text_repeat(value, ' ', after_blank);
		after_blank = false;
		if (*at == '\\' && (!at[1] || !strchr(escaped, at[1])))
			return false;
		if (*at == '\\')
			text_putc(value, meant[strchr(escaped, *++at) - escaped]);
		else if (*at == '"')
			in_quotes = !in_quotes;
		else
			text_putc(value, *at);
	}
	return !in_quotes;
}

static bool take_line(struct text *section, const char *at, const char *path)
{
	struct text name = {}, value = {};
	size_t len;
	bool good;

	if (*at == '[') {
		at = take_section(section, at);
		return at && take_line(section, at + strspn(at, " \t"), path);
	}
	if (!*at || *at == '#' || *at == ';')
		return true;
	len = measure_name(at);
	text_printf(&name, "%s.%.*s", text_string(section), (int)len, at);
	at += len + strspn(at + len, " \t");
	good = len && (!*at || (*at == '=' && take_value(&value, at + 1)));
	if (good)
		vec_push(&settings.list,
			 ((struct setting){
				 arena_strdup(&settings.arena, text_string(&name)),
				 *at ? arena_strdup(&settings.arena, text_string(&value)) : "true",
				 path }));
	text_free(&name);
	text_free(&value);
	return good;
}

static bool is_continued(const struct text *line)
{
	size_t backslashes = 0;

	while (backslashes < line->n && line->v[line->n - 1 - backslashes] == '\\')
		backslashes++;
	return backslashes % 2 && !strchr("#;", *line->v);
}

/* As in perf, one that is missing, or is no regular file, holds nothing. */
static void read_settings(const char *path)
{
	struct text section = {}, line = {};
	struct list lines = {};
	struct error err = {};

	if (list_read(&lines, path, &err) && !err.errnum)
		usage_error("%s", err.text);
	path = arena_strdup(&settings.arena, path);
	vec_for_each(part, &lines) {
		text_puts(&line, part->text);
		if (is_continued(&line) && part + 1 < lines.v + lines.n) {
			line.n--;
			continue;
		}
		if (!take_line(&section, text_string(&line), path))
			notice("%s: skipped '%s', which is neither a [section] nor NAME = VALUE",
			       path, line.v);
		line.n = 0;
	}
	list_free(&lines);
	text_free(&section);
	text_free(&line);
}

/* Returns -1 if it is neither. */
static int parse_truth(const char *value)
{
	static const char *const words[] = { "false", "true", "no", "yes", "off", "on" };
	char *end;
	long number = strtol(value, &end, 0);

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (!strcasecmp(value, words[i]))
			return i % 2;
	}
	return *end ? -1 : !!number;
}

/* Under sudo, HOME may be another user's, whose settings must not steer root. */
static void read_users(const char *home)
{
	char *path = xasprintf("%s/.perfconfig", home);
	struct stat st;

	if (!stat(path, &st) && st.st_uid && st.st_uid != geteuid())
		notice("%s is another user's, so it is not used", path);
	else
		read_settings(path);
	free(path);
}

static void read_all(void)
{
	const char *only = getenv("PERF_CONFIG"), *home = getenv("HOME");

	if (settings.is_read)
		return;
	settings.is_read = true;
	if (only) {
		read_settings(only);
		return;
	}
	if (parse_truth(getenv("PERF_CONFIG_NOSYSTEM") ?: "") != 1)
		read_settings(SYSTEM_FILE);
	if (home && *home && parse_truth(getenv("PERF_CONFIG_NOGLOBAL") ?: "") != 1)
		read_users(home);
}

static const struct setting *find(const char *name)
{
	read_all();
	for (size_t i = settings.list.n; i--;) {
		if (!strcasecmp(settings.list.v[i].name, name))
			return &settings.list.v[i];
	}
	return NULL;
}

const char *setting_text(const char *name)
{
	const struct setting *setting = find(name);

	return setting ? setting->value : NULL;
}

bool setting_is_on(const char *name, bool otherwise)
{
	const char *value = setting_text(name);
	int truth = value ? parse_truth(value) : otherwise;

	if (truth < 0)
		setting_refuse(name, "it is neither true nor false");
	return truth;
}

void setting_override(const char *name, const char *value)
{
	read_all();
	vec_push(&settings.list, ((struct setting){ name, value, "the command line" }));
}

void setting_refuse(const char *name, const char *reason)
{
	usage_error("%s: %s: %s", find(name)->path, name, reason);
}
