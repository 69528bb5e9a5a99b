// SPDX-License-Identifier: GPL-2.0
#include "cmd/hand-over.h"

#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/text.h"
#include "cmd/message.h"
#include "cmd/options.h"

/*
 * A copy of perfx, or a script that calls one, looks like any perf. So this variable has a digest of
 * the arguments, and the files that have already had those.
 */
#define TRIED "PERFX_TRIED"

const char perfs_commands[] =
	"bench buildid-cache c2c check config daemon ftrace inject iostat kallsyms kmem kvm kwork lock probe stat test timechart trace";

static struct {
	VEC(char *) words;
	struct sigaction pipe, size;
} first;

bool is_perfs_alone(const char *command)
{
	for (const char *at = perfs_commands; *at; at += strspn(at, " ")) {
		size_t len = strcspn(at, " ");

		if (strlen(command) == len && !strncmp(at, command, len))
			return true;
		at += len;
	}
	return false;
}

void hand_over_prepare(char *const *argv)
{
	do {
		vec_push(&first.words, *argv);
	} while (*argv++);
	sigaction(SIGPIPE, NULL, &first.pipe);
	sigaction(SIGXFSZ, NULL, &first.size);
}

void hand_over_restore_signals(void)
{
	sigaction(SIGPIPE, &first.pipe, NULL);
	sigaction(SIGXFSZ, &first.size, NULL);
}

static void begin_tried(struct text *tried)
{
	const char *earlier = getenv(TRIED);
	u64 digest = 0;

	for (char *const *word = first.words.v + 1; *word; word++)
		digest = hash_mix(digest, hash_bytes(*word, strlen(*word)));
	text_printf(tried, "%llx ", digest);
	if (earlier && starts_with(earlier, text_string(tried)))
		text_puts(tried, earlier + tried->n);
}

/* Returns false if it is no file, or was there already. */
static bool add_tried(struct text *tried, const char *path)
{
	size_t end = tried->n;
	struct stat st;

	if (stat(path, &st) || !S_ISREG(st.st_mode))
		return false;
	text_printf(tried, "<%llx:%llx>", (u64)st.st_dev, (u64)st.st_ino);
	if (!memmem(tried->v, end, tried->v + end, tried->n - end))
		return true;
	tried->n = end;
	return false;
}

static void try_file(struct text *tried, const char *path)
{
	if (!add_tried(tried, path))
		return;
	setenv(TRIED, text_string(tried), 1);
	first.words.v[0] = (char *)path;
	hand_over_restore_signals();
	execv(path, first.words.v);
	unsetenv(TRIED);
}

static void try_path(struct text *tried, const char *name)
{
	for (const char *at = getenv("PATH") ?: "/usr/bin:/bin"; at;
	     at = strchr(at, ':') ? strchr(at, ':') + 1 : NULL) {
		int len = (int)strcspn(at, ":");
		char *path = xasprintf("%.*s%s/%s", len, at, len ? "" : ".", name);

		try_file(tried, path);
		free(path);
	}
}

void hand_over(void)
{
	const char *named = getenv("PERFX_PERF");
	struct text tried = {};

	if (named && !*named)
		return;
	begin_tried(&tried);
	add_tried(&tried, "/proc/self/exe");
	if (named && strchr(named, '/'))
		try_file(&tried, named);
	else
		try_path(&tried, named ?: "perf");
	text_free(&tried);
	if (!named)
		return;
	message("PERFX_PERF is '%s', which cannot be run or is perfx itself; name the real perf there",
		named);
	exit(EXIT_UNUSABLE);
}
