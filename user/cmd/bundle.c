// SPDX-License-Identifier: GPL-2.0
#include "cmd/bundle.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/draft.h"
#include "base/file.h"
#include "format/abi.h"

#define INNER	     "perf.symbols.tar.bz2"
#define OPEN_FOLDERS 16

/* @fd, unless it is -1, becomes tar's descriptor @as. */
static int run_tar(const char *const *words, int fd, int as, struct error *err)
{
	posix_spawn_file_actions_t actions;
	int status;
	pid_t pid;

	posix_spawn_file_actions_init(&actions);
	if (fd >= 0)
		posix_spawn_file_actions_adddup2(&actions, fd, as);
	status = posix_spawnp(&pid, "tar", &actions, NULL, (char *const *)words, environ);
	posix_spawn_file_actions_destroy(&actions);
	if (status)
		return fail(err, "cannot run tar: %s", strerror(status));
	if (waitpid(pid, &status, 0) < 0)
		return fail_errno(err, "cannot wait for tar");
	return status ? fail(err, "tar has failed; it says why above") : 0;
}

#define TAR(...) ((const char *const[]){ "tar", "--force-local", __VA_ARGS__, NULL })

static char *make_folder(struct error *err)
{
	char *path = xasprintf("%s/perfx-XXXXXX", getenv("TMPDIR") ?: "/tmp");

	if (mkdtemp(path))
		return path;
	error_set_errno(err, "cannot make a folder like %s", path);
	free(path);
	return NULL;
}

static int remove_one(const char *path, const struct stat *st __maybe_unused,
		      int kind __maybe_unused, struct FTW *place __maybe_unused)
{
	remove(path);
	return 0;
}

static void remove_folder(char *path)
{
	if (path)
		nftw(path, remove_one, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
	free(path);
}

static int pack_with(const char *recording, const char *cache, const char *spare, int out,
		     struct error *err)
{
	char *inner = xasprintf("%s/" INNER, spare), *real = realpath(recording, NULL);
	char *folder = real ? folder_of(real) : NULL;
	int ret = real ? run_tar(TAR("-cjf", inner, "-C", cache, "."), -1, 0, err) :
			 fail_errno(err, "cannot read %s", recording);

	if (!ret)
		ret = run_tar(
			TAR("-cjf", "-", "-C", spare, INNER, "-C", folder, "--", basename(real)),
			out, STDOUT_FILENO, err);
	free(folder);
	free(real);
	free(inner);
	return ret;
}

int bundle_pack(int archive, const char *recording, int out, struct shelved *count,
		struct error *err)
{
	char *tree = make_folder(err), *cache = tree ? make_folder(err) : NULL;
	int ret = -1;

	lseek(archive, 0, SEEK_SET);
	if (cache && !run_tar(TAR("-xzf", "-", "-C", tree), archive, STDIN_FILENO, err) &&
	    !shelve_tree(tree, cache, count, err))
		ret = recording ?
			      pack_with(recording, cache, tree, out, err) :
			      run_tar(TAR("-cjf", "-", "-C", cache, "."), out, STDOUT_FILENO, err);
	remove_folder(cache);
	remove_folder(tree);
	return ret;
}

static int copy_here(int from, const char *name, struct error *err)
{
	struct draft draft;
	struct stat st;
	int ret = 0;

	if (!lstat(name, &st))
		return fail(
			err,
			"the archive has the recording %s, and so has this folder; move that away",
			name);
	if (draft_open(&draft, name, 0600) || copy_file(draft.fd, from) ||
	    draft_commit(&draft, NULL))
		ret = fail_errno(err, "cannot write %s", name);
	draft_close(&draft);
	return ret;
}

static int unpack(const char *archive, const char *cache, bool is_outer, struct shelved *count,
		  struct error *err);

static int take_file(const char *folder, const char *name, const char *cache, struct shelved *count,
		     struct error *err)
{
	char *path = xasprintf("%s/%s", folder, name);
	struct stat st;
	int fd = !lstat(path, &st) && S_ISREG(st.st_mode) ? open_regular(path) : -1, ret = 0;
	u64 magic = 0;

	if (fd >= 0 && pread(fd, &magic, sizeof(magic), 0) > 0) {
		if (magic == FILE_MAGIC || magic == __builtin_bswap64(FILE_MAGIC))
			ret = copy_here(fd, name, err) ?: unlink(path);
		else if (!strcmp(name, INNER))
			ret = unpack(path, cache, false, count, err) ?: unlink(path);
	}
	if (fd >= 0)
		close(fd);
	free(path);
	return ret;
}

static int unpack(const char *archive, const char *cache, bool is_outer, struct shelved *count,
		  struct error *err)
{
	char *tree = make_folder(err);
	int ret = tree ? run_tar(TAR("--no-same-owner", "--no-same-permissions", "-xf", archive,
				     "-C", tree),
				 -1, 0, err) :
			 -1;
	DIR *top = !ret && is_outer ? opendir(tree) : NULL;
	const struct dirent *entry;

	while (top && !ret && (entry = readdir(top)))
		ret = take_file(tree, entry->d_name, cache, count, err);
	if (top)
		closedir(top);
	if (!ret)
		ret = shelve_tree(tree, cache, count, err);
	remove_folder(tree);
	return ret;
}

int bundle_unpack(const char *archive, const char *cache, struct shelved *count, struct error *err)
{
	if (access(archive, R_OK))
		return fail_errno(err, "cannot read %s", archive);
	return unpack(archive, cache, true, count, err);
}
