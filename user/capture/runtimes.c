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

/* A process that generates code. */
struct runtime {
	s32 pid;
	struct runtime *parent; /* whose code it has inherited, or NULL */
	char *file; /* "perf-PID.map", by its own pid */
	uid_t owner;
	u64 started; /* at the earliest, by the wall clock */
	int folder, map; /* its /tmp, and what was last found there; -1 for none */
	u32 look_gap, rounds_left;
	bool has_exited, is_wanted;
};

static void replace_fd(int *slot, int fd)
{
	if (fd < 0)
		return;
	if (*slot >= 0)
		close(*slot);
	*slot = fd;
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
		replace_fd(&runtime->map, fd);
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
	runtime->map = -1;
	if (!look_at_process(runtime))
		runtime->folder =
			parent ? fcntl(parent->folder, F_DUPFD_CLOEXEC, 0) : open_path("/tmp");
	table_put(&runtimes->living, (u32)pid, runtime);
	vec_push(&runtimes->all, runtime);
	vec_push(&runtimes->watched, runtime);
	free(name);
	return runtime;
}

static void add_dump(struct runtimes *runtimes, const struct mapping *mapping, u64 looked)
{
	const struct file_identity *inode = &mapping->identity;
	char *key = xasprintf("%u %u %llu %llu %s", inode->maj, inode->min, inode->ino,
			      inode->generation, mapping->name);
	size_t known = runtimes->dump_keys.items.n;
	int fd = intern(&runtimes->dump_keys, key, strlen(key)) == known ?
			 open_mapping(mapping, looked) :
			 -1;

	if (fd >= 0)
		vec_push(&runtimes->dumps,
			 ((struct runtime_dump){ (s32)mapping->pid, fd, xstrdup(mapping->name),
						 *inode }));
	free(key);
}

bool runtimes_see_map(struct runtimes *runtimes, const struct mapping *mapping, u64 looked)
{
	bool is_dump = mapping_jitdump_pid(mapping);
	bool is_code = mapping_may_be_generated(mapping) ||
		       ((mapping->map.prot & PROT_EXEC) && mapping_has_no_file(mapping));

	if (is_dump)
		add_dump(runtimes, mapping, looked);
	if ((is_dump || is_code) && !table_get(&runtimes->living, mapping->pid))
		add_runtime(runtimes, (s32)mapping->pid, NULL);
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

/* Returns whether it needs another look. Its first thread may exit ahead of the others. */
static bool look_again(struct runtime *runtime)
{
	bool is_over = runtime->has_exited && !process_start_time(runtime->pid);

	if (!is_over && runtime->rounds_left--)
		return true;
	runtime->look_gap = min_t(u32, 2 * runtime->look_gap + 1, LOOK_GAP_MAX);
	runtime->rounds_left = runtime->look_gap - 1;
	if (!runtime->has_exited)
		look_at_process(runtime);
	look_for_map(runtime);
	if (is_over && runtime->folder >= 0) {
		close(runtime->folder);
		runtime->folder = -1;
	}
	return !is_over;
}

void runtimes_look_again(struct runtimes *runtimes)
{
	size_t kept = 0;

	vec_for_each(runtime, &runtimes->watched) {
		if (look_again(*runtime))
			runtimes->watched.v[kept++] = *runtime;
	}
	runtimes->watched.n = kept;
}

static void save(struct text *notes, int fd, struct file_note note,
		 const struct capture_request *request)
{
	struct text contents = {};

	if (!read_part(fd, 0, LIMIT_JIT_FILE - min_t(u64, notes->n, LIMIT_JIT_FILE), &contents)) {
		note.kind = NOTE_CONTENTS;
		note.contents = contents.v;
		note.size = contents.n;
		emit_file_note(notes, &note);
	} else if (errno == EFBIG) {
		request->note("%s is not saved: maps and jitdumps are beyond " LIMIT_JIT_FILE_TEXT
			      " in all",
			      note.path);
	}
	text_free(&contents);
}

void runtimes_save(struct runtimes *runtimes, const struct table *sampled, struct text *notes,
		   const struct capture_request *request)
{
	struct table wanted = {};

	/* Children come after their parents. */
	for (size_t i = runtimes->all.n; i--;) {
		struct runtime *runtime = runtimes->all.v[i];
		char *name;

		if (!runtime->is_wanted && !table_get(sampled, (u32)runtime->pid))
			continue;
		if (runtime->parent)
			runtime->parent->is_wanted = true;
		table_put(&wanted, (u32)runtime->pid, runtime);
		if (!runtime->has_exited)
			look_at_process(runtime);
		look_for_map(runtime);
		name = xasprintf(PERF_MAP_NAME, runtime->pid);
		if (runtime->map >= 0)
			save(notes, runtime->map, (struct file_note){ .path = name }, request);
		free(name);
	}
	vec_for_each(dump, &runtimes->dumps) {
		if (table_get(&wanted, (u32)dump->pid))
			save(notes, dump->fd,
			     (struct file_note){ .path = dump->path, .identity = dump->identity },
			     request);
	}
	table_free(&wanted);
}

void runtimes_free(struct runtimes *runtimes)
{
	vec_for_each(runtime, &runtimes->all) {
		if ((*runtime)->folder >= 0)
			close((*runtime)->folder);
		if ((*runtime)->map >= 0)
			close((*runtime)->map);
		free((*runtime)->file);
		free(*runtime);
	}
	vec_for_each(dump, &runtimes->dumps) {
		close(dump->fd);
		free(dump->path);
	}
	vec_free(&runtimes->all);
	vec_free(&runtimes->watched);
	vec_free(&runtimes->dumps);
	interner_free(&runtimes->dump_keys);
	table_free(&runtimes->living);
}
