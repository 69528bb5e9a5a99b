// SPDX-License-Identifier: GPL-2.0
#include "capture/runtimes.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "capture/mapped.h"
#include "format/file-notes.h"
#include "format/origin.h"

/* Most processes with generated code write no map, so looks get rarer, down to one in this many rounds. */
#define LOOK_GAP_MAX 32

/* A map or a jitdump. It is read, and closed, when its process has gone. */
struct runtime_file {
	char *path;
	struct file_identity identity;
	int fd; /* or -1 */
	struct text contents;
};

/* A process that generates code. */
struct runtime {
	s32 pid;
	struct runtime *parent; /* whose code it has inherited, or NULL */
	char *file; /* "perf-PID.map", by its own pid */
	uid_t owner;
	u64 started; /* at the earliest, by the wall clock */
	int folder; /* its /tmp, or -1 */
	VEC(struct runtime_file) files; /* its map, then its jitdumps */
	u32 look_gap, rounds_left;
	bool has_exited, has_children, is_wanted;
};

static void close_fd(int *slot)
{
	if (*slot >= 0)
		close(*slot);
	*slot = -1;
}

static void replace_fd(int *slot, int fd)
{
	close_fd(slot);
	*slot = fd;
}

/* What is closed here is opened again at the next look, if the process is still there. */
static void spare_descriptors(struct runtime *runtime)
{
	if (runtime->folder >= 0 && !descriptor_is_spare(runtime->folder))
		close_fd(&runtime->folder);
	if (runtime->files.n && runtime->files.v[0].fd >= 0 &&
	    !descriptor_is_spare(runtime->files.v[0].fd))
		close_fd(&runtime->files.v[0].fd);
}

/* Anyone may write to /tmp, and a map of that name may be left from an earlier process. */
static bool is_its_map(const struct runtime *runtime, int fd)
{
	struct stat st;

	return !fstat(fd, &st) && timespec_ns(&st.st_mtim) + FILE_TIME_SLACK >= runtime->started &&
	       (st.st_uid == runtime->owner || (!st.st_uid && st.st_nlink == 1));
}

static void look_for_map(struct runtime *runtime)
{
	int fd = runtime->folder < 0 ? -1 : open_regular_in(runtime->folder, runtime->file);

	if (fd >= 0 && is_its_map(runtime, fd))
		replace_fd(&runtime->files.v[0].fd, fd);
	else if (fd >= 0)
		close(fd);
}

/* Returns false if the process is gone. */
static bool look_at_process(struct runtime *runtime)
{
	char *path = perf_map_of_process(runtime->pid), *slash = path ? strrchr(path, '/') : NULL;
	int folder = -1;
	struct stat st;

	if (slash) {
		*slash = '\0';
		folder = open_path(path);
	}
	if (folder >= 0) {
		free(runtime->file);
		runtime->file = xstrdup(slash + 1);
		replace_fd(&runtime->folder, folder);
		path[process_root_length(path) - strlen("/root")] = '\0';
		if (!stat(path, &st))
			runtime->owner = st.st_uid;
	}
	free(path);
	return folder >= 0;
}

static struct runtime *add_runtime(struct runtimes *runtimes, s32 pid, struct runtime *parent)
{
	struct runtime *runtime = xcalloc(1, sizeof(*runtime));
	char *name = xasprintf(PERF_MAP_NAME, pid);

	runtime->pid = pid;
	runtime->parent = parent;
	runtime->file = xstrdup(strrchr(name, '/') + 1);
	runtime->owner = parent ? parent->owner : geteuid();
	runtime->started = process_start_time(pid) ?: runtimes->began;
	runtime->folder = -1;
	vec_push(&runtime->files, ((struct runtime_file){ .path = name, .fd = -1 }));
	if (parent)
		parent->has_children = true;
	if (!look_at_process(runtime))
		runtime->folder =
			parent ? fcntl(parent->folder, F_DUPFD_CLOEXEC, 0) : open_path("/tmp");
	table_put(&runtimes->living, (u32)pid, runtime);
	vec_push(&runtimes->all, runtime);
	vec_push(&runtimes->watched, runtime);
	spare_descriptors(runtime);
	return runtime;
}

static void add_dump(struct runtimes *runtimes, struct runtime *runtime,
		     const struct mapping *mapping, u64 looked)
{
	const struct file_identity *inode = &mapping->identity;
	char *key = xasprintf("%u %u %llu %llu %s", inode->maj, inode->min, inode->ino,
			      inode->generation, mapping->name);
	size_t known = runtimes->dump_keys.items.n;
	int fd = intern(&runtimes->dump_keys, key, strlen(key)) == known ?
			 open_mapping(mapping, looked) :
			 -1;

	if (fd >= 0 && !descriptor_is_spare(fd)) {
		runtimes->is_short = true;
		close(fd);
	} else if (fd >= 0) {
		vec_push(&runtime->files,
			 ((struct runtime_file){ xstrdup(mapping->name), *inode, .fd = fd }));
	}
	free(key);
}

bool runtimes_see_map(struct runtimes *runtimes, const struct mapping *mapping, u64 looked)
{
	bool is_dump = mapping_jitdump_pid(mapping);
	bool is_code = mapping_may_be_generated(mapping) ||
		       ((mapping->map.prot & PROT_EXEC) && mapping_has_no_file(mapping));
	struct runtime *runtime = table_get(&runtimes->living, mapping->pid);

	if ((is_dump || is_code) && !runtime)
		runtime = add_runtime(runtimes, (s32)mapping->pid, NULL);
	if (is_dump)
		add_dump(runtimes, runtime, mapping, looked);
	return is_dump;
}

void runtimes_see_task(struct runtimes *runtimes, const struct task_record *task)
{
	struct runtime *runtime;

	if (task->pid != task->tid || (task->header.misc & PERF_RECORD_MISC_FORK_EXEC))
		return;
	if (task->header.type == PERF_RECORD_EXIT) {
		runtime = table_remove(&runtimes->living, task->pid);
		if (runtime)
			runtime->has_exited = true;
		return;
	}
	runtime = table_get(&runtimes->living, task->ppid);
	if (runtime && !table_get(&runtimes->living, task->pid))
		add_runtime(runtimes, (s32)task->pid, runtime);
}

/* Fails beyond the limit, of which @used bytes are taken. */
static bool read_held(struct runtimes *runtimes, int fd, u64 used, struct text *into)
{
	if (!read_part(fd, 0, LIMIT_JIT_FILE - min_t(u64, used, LIMIT_JIT_FILE), into))
		return true;
	runtimes->is_short |= errno == EFBIG;
	text_free(into);
	return false;
}

static void let_go(struct runtimes *runtimes, struct runtime *runtime, const struct table *sampled)
{
	bool may_be_wanted = runtime->has_children || table_get(sampled, (u32)runtime->pid);

	close_fd(&runtime->folder);
	vec_for_each(file, &runtime->files) {
		if (file->fd >= 0 && may_be_wanted &&
		    read_held(runtimes, file->fd, runtimes->held_bytes, &file->contents))
			runtimes->held_bytes += file->contents.n;
		close_fd(&file->fd);
	}
}

static void look(struct runtime *runtime)
{
	if (!runtime->has_exited)
		look_at_process(runtime);
	look_for_map(runtime);
}

void runtimes_look_again(struct runtimes *runtimes, const struct table *sampled)
{
	size_t kept = 0;

	vec_for_each(each, &runtimes->watched) {
		struct runtime *runtime = *each;
		/* Its first thread may exit ahead of the others. */
		bool is_over = runtime->has_exited && !process_start_time(runtime->pid);

		if (is_over || !runtime->rounds_left--) {
			runtime->look_gap = min_t(u32, 2 * runtime->look_gap + 1, LOOK_GAP_MAX);
			runtime->rounds_left = runtime->look_gap - 1;
			runtimes->is_short |=
				is_over && runtime->folder < 0 && runtime->files.v[0].fd < 0;
			look(runtime);
		}
		if (is_over)
			let_go(runtimes, runtime, sampled);
		spare_descriptors(runtime);
		if (!is_over)
			runtimes->watched.v[kept++] = runtime;
	}
	runtimes->watched.n = kept;
}

static void save(struct runtimes *runtimes, const struct runtime_file *file, struct text *notes)
{
	struct file_note note = { NOTE_CONTENTS, file->path, .identity = file->identity };
	struct text now = {};
	const struct text *contents = file->fd < 0 ? &file->contents : &now;

	if (file->fd >= 0)
		read_held(runtimes, file->fd, notes->n, &now);
	note.contents = contents->v;
	note.size = contents->n;
	if (note.size)
		emit_file_note(notes, &note);
	text_free(&now);
}

void runtimes_save(struct runtimes *runtimes, const struct table *sampled, struct text *notes,
		   const struct capture_request *request)
{
	/* Children come after their parents. */
	for (size_t i = runtimes->all.n; i--;) {
		struct runtime *runtime = runtimes->all.v[i];

		if (!runtime->is_wanted && !table_get(sampled, (u32)runtime->pid))
			continue;
		if (runtime->parent)
			runtime->parent->is_wanted = true;
		look(runtime);
		vec_for_each(file, &runtime->files)
			save(runtimes, file, notes);
		spare_descriptors(runtime);
	}
	if (runtimes->is_short)
		request->note(
			"some perf maps or jitdumps are not saved: they are over " LIMIT_JIT_FILE_TEXT
			" in all, or ulimit -n is too low");
}

void runtimes_free(struct runtimes *runtimes)
{
	vec_for_each(runtime, &runtimes->all) {
		close_fd(&(*runtime)->folder);
		vec_for_each(file, &(*runtime)->files) {
			close_fd(&file->fd);
			text_free(&file->contents);
			free(file->path);
		}
		vec_free(&(*runtime)->files);
		free((*runtime)->file);
		free(*runtime);
	}
	vec_free(&runtimes->all);
	vec_free(&runtimes->watched);
	interner_free(&runtimes->dump_keys);
	table_free(&runtimes->living);
}
