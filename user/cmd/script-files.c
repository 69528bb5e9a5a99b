// SPDX-License-Identifier: GPL-2.0
#include "cmd/script-files.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "cmd/message.h"
#include "cmd/options.h"
#include "views/script/dlfilter.h"

#define EXEC_PATH      "PERF_EXEC_PATH"
#define REPORT_SUFFIX  "-report"
#define SUMMARY_COLUMN 39
#define NO_PERL	       "Perl scripts are not supported; perfx runs those in Python"
#define GET_SCRIPTS                                               \
	"install perf (on Debian, linux-perf), or set " EXEC_PATH \
	" to the folder that has its scripts/"

/* Takes over @folder. */
static bool try_exec_path(char *folder)
{
	char *path = real_path(folder);

	if (path)
		setenv(EXEC_PATH, path, true);
	free(folder);
	free(path);
	return path;
}

/* Distributions keep them in either of these. */
static bool try_programs(const char *folder, int length)
{
	return try_exec_path(xasprintf("%.*s/../lib/perf-core", length, folder)) ||
	       try_exec_path(xasprintf("%.*s/../libexec/perf-core", length, folder));
}

const char *perf_exec_path(void)
{
	const char *set = getenv(EXEC_PATH), *perf = getenv("PERFX_PERF") ?: "";
	char *folders;

	if (set && *set)
		return set;
	folders = xasprintf("%.*s:%s:/usr/bin", (int)(basename(perf) - perf), perf,
			    getenv("PATH") ?: "");
	setenv(EXEC_PATH, "/usr/lib/perf-core", true);
	for (const char *at = folders; *(at += strspn(at, ":")); at += strcspn(at, ":")) {
		if (try_programs(at, (int)strcspn(at, ":")))
			break;
	}
	free(folders);
	return getenv(EXEC_PATH);
}

static bool is_language(const char *word, size_t length, const char *name, const char *extension)
{
	return (length == strlen(name) && !strncasecmp(word, name, length)) ||
	       (length == strlen(extension) && !strncasecmp(word, extension, length));
}

/* It exits for Perl. */
static bool is_python(const char *word, size_t length)
{
	if (is_language(word, length, "perl", "pl"))
		lacking(NO_PERL);
	return is_language(word, length, "python", "py");
}

void require_python(const char *language)
{
	if (!is_python(language, strlen(language)))
		usage_error("'%s' is no language of scripts; use python", language);
}

/* A bare name that is no file here is looked for among perf's. */
static char *here_or_in(const char *given, const char *folder, const char *here)
{
	char *theirs = xasprintf("%s/%s/%s", perf_exec_path(), folder, given);

	if (!strchr(given, '/') && access(given, F_OK) && !access(theirs, F_OK))
		return theirs;
	free(theirs);
	return xasprintf("%s%s", strchr(given, '/') || access(given, F_OK) ? "" : here, given);
}

char *script_find(const char *given)
{
	const char *colon = strchr(given, ':'), *dot = strrchr(basename(given), '.');
	struct stat st;
	char *path;

	if (colon && is_python(given, colon - given))
		given = colon + 1;
	else if (!dot || !is_python(dot + 1, strlen(dot + 1)))
		usage_error("'%s' does not end in .py; if it is in Python, give it as python:%s",
			    given, given);
	path = here_or_in(given, "scripts/python", "");
	if (access(path, R_OK) || stat(path, &st))
		message("cannot read the script %s: %m", path);
	else if (S_ISDIR(st.st_mode))
		message("the script %s is a folder", path);
	else
		return path;
	exit(EXIT_UNUSABLE);
}

char *dlfilter_find(const char *given)
{
	return here_or_in(given, "dlfilters", "./");
}

int list_languages(void)
{
	puts("Languages, as in -s LANGUAGE:FILE or as a file's extension:\n  python, py");
	return finish_printing();
}

static int by_text(const void *left, const void *right)
{
	return strcmp(((const struct interned *)left)->key, ((const struct interned *)right)->key);
}

/* Calls @take for those that end in @suffix, by name. Fails if the folder cannot be read. */
static int for_each_file(const char *folder, const char *suffix,
			 void (*take)(struct text *out, const char *path, bool in_detail),
			 struct text *out, bool in_detail)
{
	struct interner names = {};
	int failed = read_folder(folder, &names);

	vec_sort(&names.items, by_text);
	vec_for_each(name, &names.items) {
		char *path = xasprintf("%s/%s", folder, (const char *)name->key);

		if (has_extension(path, suffix))
			take(out, path, in_detail);
		free(path);
	}
	interner_free(&names);
	return failed;
}

/* Appends what follows "# @label" on a line. */
static void text_note(struct text *out, const char *script, const char *label)
{
	for (const char *at = script; *(at += strspn(at, " \t\r\n")); at += strcspn(at, "\n")) {
		const char *word = at + strspn(at, "# \t");

		if (*at == '#' && starts_with(word, label)) {
			word += strlen(label);
			word += strspn(word, " \t");
			text_put(out, word, strcspn(word, "\r\n"));
			return;
		}
	}
}

static void end_first_column(struct text *out, size_t start)
{
	text_repeat(out, ' ', max(SUMMARY_COLUMN - (int)(out->n - start), 1));
}

static void text_script(struct text *out, const char *path, bool in_detail __maybe_unused)
{
	const size_t start = out->n;
	struct text script = {};

	read_file(path, &script);
	text_printf(out, "  %.*s ", (int)(strlen(basename(path)) - strlen(REPORT_SUFFIX)),
		    basename(path));
	text_note(out, text_string(&script), "args:");
	end_first_column(out, start);
	text_note(out, text_string(&script), "description:");
	text_putc(out, '\n');
	text_free(&script);
}

int list_scripts(void)
{
	char *folder = xasprintf("%s/scripts/python/bin", perf_exec_path());
	struct text out = {};
	int failed;

	text_puts(&out, "List of available trace scripts:\n");
	failed = for_each_file(folder, REPORT_SUFFIX, text_script, &out, false);
	if (failed) {
		message("cannot read %s: %m; " GET_SCRIPTS, folder);
		out.n = 0;
	}
	free(folder);
	return print_whole(&out) ?: failed ? EXIT_UNUSABLE : EXIT_COMPLETE;
}

static void text_dlfilter(struct text *out, const char *path, bool in_detail)
{
	const char *summary, *details;
	const size_t start = out->n;

	if (!dlfilter_describe(path, &summary, &details))
		return;
	text_printf(out, "  %s", basename(path));
	end_first_column(out, start);
	text_printf(out, "%s\n", summary);
	while (in_detail && *details) {
		const int length = (int)strcspn(details, "\n");

		text_printf(out, "%*s%.*s\n", SUMMARY_COLUMN, "", length, details);
		details += length + !!details[length];
	}
}

int list_dlfilters(bool in_detail)
{
	char *folder = xasprintf("%s/dlfilters", perf_exec_path());
	struct text out = {};

	text_puts(&out, "List of available dlfilters:\n");
	for_each_file(".", ".so", text_dlfilter, &out, in_detail);
	for_each_file(folder, ".so", text_dlfilter, &out, in_detail);
	free(folder);
	return print_whole(&out);
}

static void text_shell_word(struct text *out, const char *word)
{
	text_puts(out, " '");
	for (; *word; word++) {
		if (*word == '\'')
			text_puts(out, "'\\'");
		text_putc(out, *word);
	}
	text_putc(out, '\'');
}

/* In the shell, "perf script" then stands for this command, without its last @count words. */
static void text_perf_function(struct text *out, int count)
{
	struct text line = {};

	if (read_file("/proc/self/cmdline", &line)) {
		message("cannot read /proc/self/cmdline: %m");
		exit(EXIT_UNUSABLE);
	}
	/* Each word ends in a NUL. */
	while (line.n && (line.v[line.n - 1] || count--))
		line.n--;
	text_puts(out, "perf() { [ \"$1\" = script ] || { command perf \"$@\"; return; }; ");
	text_puts(out, "shift; command");
	for (size_t at = 0; at < line.n; at += strlen(line.v + at) + 1)
		text_shell_word(out, line.v + at);
	text_puts(out, " \"$@\"; }; ");
}

void run_report_script(int count, char **words)
{
	char *path =
		xasprintf("%s/scripts/python/bin/%s" REPORT_SUFFIX, perf_exec_path(), words[1]);
	char *in_perl =
		xasprintf("%s/scripts/perl/bin/%s" REPORT_SUFFIX, perf_exec_path(), words[1]);
	VEC(char *) shell = {};
	struct text code = {};

	if (access(path, R_OK) && !access(in_perl, F_OK))
		lacking("%s: " NO_PERL, words[1]);
	if (access(path, R_OK))
		usage_error("there is no script '%s' in %s; -l lists them", words[1],
			    perf_exec_path());
	text_perf_function(&code, count);
	text_puts(&code, ". \"$0\"");
	vec_push(&shell, "sh");
	vec_push(&shell, "-c");
	vec_push(&shell, (char *)text_string(&code));
	vec_push(&shell, path);
	for (int i = 2; i <= count; i++)
		vec_push(&shell, words[i]);
	signal(SIGPIPE, SIG_DFL);
	execv("/bin/sh", shell.v);
	message("cannot run /bin/sh: %m");
	exit(EXIT_UNUSABLE);
}
