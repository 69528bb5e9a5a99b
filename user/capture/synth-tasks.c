// SPDX-License-Identifier: GPL-2.0
/* Tasks come and go while /proc is read. One that cannot be read is left out. */
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "capture/synth.h"
#include "format/write.h"

static void emit(const struct synth *synth, const void *fixed, size_t size, const char *name)
{
	emit_record(synth->out, fixed, size, name, &(struct write_trailer){ .attr = synth->first });
}

void synth_comm(const struct synth *synth, u32 pid, u32 tid, const char *name)
{
	struct comm_record record = { .header.type = PERF_RECORD_COMM, .pid = pid, .tid = tid };

	emit(synth, &record, sizeof(record), name);
}

void synth_scope(const struct synth *synth, const struct capture_scope *scope)
{
	struct thread_map_record record = { .header.type = RECORD_THREAD_MAP };
	const size_t entry_size = sizeof(struct thread_map_entry);

	record.count = min(scope->pids.n, (UINT16_MAX - sizeof(record)) / entry_size);
	record.header.size = sizeof(record) + record.count * entry_size;
	text_put(synth->out, &record, sizeof(record));
	for (size_t i = 0; i < record.count; i++)
		text_put(synth->out, &(struct thread_map_entry){ .tid = scope->pids.v[i] },
			 entry_size);
}

void synth_namespaces(const struct synth *synth, const struct write_trailer *trailer)
{
	static const char *const kinds[NR_NAMESPACES] = {
		[NET_NS_INDEX] = "net",	      [UTS_NS_INDEX] = "uts",	[IPC_NS_INDEX] = "ipc",
		[PID_NS_INDEX] = "pid",	      [USER_NS_INDEX] = "user", [MNT_NS_INDEX] = "mnt",
		[CGROUP_NS_INDEX] = "cgroup",
	};
	size_t size =
		sizeof(struct namespaces_record) + NR_NAMESPACES * sizeof(struct perf_ns_link_info);
	struct namespaces_record *record = xcalloc(1, size);

	record->header.type = PERF_RECORD_NAMESPACES;
	record->pid = trailer->pid;
	record->tid = trailer->tid;
	record->count = NR_NAMESPACES;
	for (size_t i = 0; i < NR_NAMESPACES; i++) {
		char *path = xasprintf("/proc/%u/ns/%s", trailer->tid, kinds[i]);
		struct stat st;

		if (!stat(path, &st))
			record->links[i] = (struct perf_ns_link_info){ st.st_dev, st.st_ino };
		free(path);
	}
	if (record->links[MNT_NS_INDEX].ino)
		emit_record(synth->out, record, size, NULL, trailer);
	free(record);
}

/* Reads a number, and steps over the character after it. */
static u64 take_number(char **at, int base)
{
	u64 value = strtoull(*at, at, base);

	*at += !!**at;
	return value;
}

/* "start-end rwxp offset major:minor inode path". Returns the path, or NULL. */
static const char *parse_map(char *line, struct mmap2_record *map)
{
	const char *mode;

	map->start = take_number(&line, 16);
	map->len = take_number(&line, 16) - map->start;
	mode = strsep(&line, " ");
	if (!line || strlen(mode) != strlen("rwxp"))
		return NULL;
	map->prot = (mode[0] == 'r' ? PROT_READ : 0) | (mode[1] == 'w' ? PROT_WRITE : 0) |
		    (mode[2] == 'x' ? PROT_EXEC : 0);
	map->flags = mode[3] == 's' ? MAP_SHARED : MAP_PRIVATE;
	map->pgoff = take_number(&line, 16);
	map->maj = take_number(&line, 16);
	map->min = take_number(&line, 16);
	map->ino = take_number(&line, 10);
	line += strspn(line, " ");
	return *line && !starts_with(line, "[anon:") ? line : "//anon";
}

static void emit_map(const struct synth *synth, u32 pid, char *line)
{
	struct mmap2_record map = { .header.misc = PERF_RECORD_MISC_USER, .pid = pid, .tid = pid };
	const char *path = parse_map(line, &map);

	if (!path)
		return;
	if (!(map.prot & PROT_EXEC)) {
		if (!synth->tracker->mmap_data || !(map.prot & PROT_READ))
			return;
		map.header.misc |= PERF_RECORD_MISC_MMAP_DATA;
	}
	/* An MMAP record is the first part of an MMAP2 record. */
	map.header.type = synth->tracker->mmap2 ? PERF_RECORD_MMAP2 : PERF_RECORD_MMAP;
	emit(synth, &map, synth->tracker->mmap2 ? sizeof(map) : sizeof(struct mmap_record), path);
}

/* A leader that has exited ahead of its threads shows no maps, so ask each thread in turn. */
static void emit_maps(const struct synth *synth, u32 pid, const struct number_list *threads)
{
	bool found = false;

	for (size_t i = 0; i < threads->n && !found; i++) {
		char *maps = sysfs_text("/proc/%u/task/%u/maps", pid, threads->v[i]);

		found = maps && *maps;
		for (char *rest = maps; found && rest;)
			emit_map(synth, pid, strsep(&rest, "\n"));
		free(maps);
	}
}

static void emit_thread(const struct synth *synth, u32 pid, u32 tid, u32 parent)
{
	char *name = sysfs_text("/proc/%u/task/%u/comm", pid, tid);
	struct task_record birth = {
		/* With this flag, readers do not copy the parent's maps. */
		.header = { .type = PERF_RECORD_FORK, .misc = PERF_RECORD_MISC_FORK_EXEC },
		.pid = pid,
		.tid = tid,
		.ppid = parent,
		.ptid = parent,
	};

	if (!name)
		return;
	/* Kernel threads show longer names than any COMM record has. */
	name[strnlen(name, TASK_NAME_SIZE - 1)] = '\0';
	emit(synth, &birth, sizeof(birth), NULL);
	synth_comm(synth, pid, tid, name);
	free(name);
}

static u32 status_number(u32 task, const char *key)
{
	char *status = sysfs_text("/proc/%u/status", task);
	u32 number = strtoul(sysfs_value(status, key) ?: "0", NULL, 10);

	free(status);
	return number;
}

/* @chosen limits the threads other than the leader, unless it is NULL. */
static void emit_process(const struct synth *synth, u32 pid, const struct number_list *chosen)
{
	struct number_list threads = {};

	sysfs_numbered(&threads, "", "/proc/%u/task", pid);
	emit_thread(synth, pid, pid, status_number(pid, "PPid"));
	if (!synth->no_maps)
		emit_maps(synth, pid, &threads);
	vec_for_each(tid, &threads) {
		if (*tid != pid && (!chosen || number_list_has(chosen, *tid)))
			emit_thread(synth, pid, *tid, pid);
	}
	vec_free(&threads);
}

void find_processes_of(struct number_list *pids, u32 uid)
{
	struct number_list all = {};

	sysfs_numbered(&all, "", "/proc");
	vec_for_each(pid, &all) {
		char *path = xasprintf("/proc/%u", *pid);
		struct stat st;

		if (!stat(path, &st) && st.st_uid == uid && *pid != (u32)getpid())
			vec_push(pids, *pid);
		free(path);
	}
	vec_free(&all);
}

static bool proc_is_ours(void)
{
	char link[16] = "";

	return readlink("/proc/self", link, sizeof(link) - 1) > 0 &&
	       strtol(link, NULL, 10) == getpid();
}

bool synth_tasks(const struct synth *synth, const struct capture_scope *scope)
{
	struct number_list processes = {};

	if (!proc_is_ours())
		return false;
	if (scope->kind == PERFX_SCOPE_SYSTEM)
		sysfs_numbered(&processes, "", "/proc");
	vec_for_each(task, &scope->pids)
		vec_push(&processes, status_number(*task, "Tgid"));
	number_list_tidy(&processes);
	vec_for_each(pid, &processes)
		emit_process(synth, *pid, scope->kind == PERFX_SCOPE_THREADS ? &scope->pids : NULL);
	vec_free(&processes);
	return true;
}
