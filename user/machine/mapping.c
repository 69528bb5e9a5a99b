// SPDX-License-Identifier: GPL-2.0
#include "machine/mapping.h"

#include <ctype.h>
#include <sys/mman.h>

struct mapping mapping_of(const struct perf_event_header *header)
{
	const struct mmap_record *old = (const void *)header;
	const struct mmap2_record *new = (const void *)header;
	struct mapping mapping = { .pid = old->pid, .tid = old->tid, .name = old->filename };

	mapping.map.start = old->start;
	mapping.map.end = old->start + min(old->len, UINT64_MAX - old->start);
	mapping.map.pgoff = old->pgoff;
	mapping.map.prot = header->misc & PERF_RECORD_MISC_MMAP_DATA ? 0 : PROT_EXEC;
	if (header->type != PERF_RECORD_MMAP2)
		return mapping;
	mapping.name = new->filename;
	mapping.map.prot = new->prot;
	mapping.map.flags = new->flags;
	mapping.identity =
		(struct file_identity){ new->maj, new->min, new->ino, new->ino_generation };
	mapping.has_id_field = header->misc & PERF_RECORD_MISC_MMAP_BUILD_ID;
	if (mapping.has_id_field) {
		mapping.id.size = min_t(u8, new->build_id_size, BUILD_ID_MAX);
		memcpy(mapping.id.bytes, new->build_id, mapping.id.size);
	}
	return mapping;
}

bool mapping_has_no_file(const struct mapping *mapping)
{
	const char *name = mapping->name;

	return !strcmp(name, "//anon") || !strcmp(name, "[heap]") ||
	       starts_with(name, "/dev/zero") || starts_with(name, "/anon_hugepage") ||
	       starts_with(name, "[stack") || starts_with(name, "/SYSV") ||
	       (mapping->map.flags & MAP_HUGETLB);
}

bool mapping_may_be_generated(const struct mapping *mapping)
{
	const char *name = mapping->name;

	return (mapping->map.prot & PROT_EXEC) && !mapping->id.size &&
	       (starts_with(name, "/memfd:") || starts_with(name, "[anon") ||
		((mapping->map.flags & MAP_SHARED) && ends_with(name, " (deleted)")));
}

s32 mapping_jitdump_pid(const struct mapping *mapping)
{
	static const char prefix[] = "/jit-";
	const char *file = strrchr(mapping->name, '/');
	char *end;
	long pid;

	if (!file || !starts_with(file, prefix) || !isdigit(file[strlen(prefix)]))
		return 0;
	pid = strtol(file + strlen(prefix), &end, 10);
	return pid <= INT32_MAX && (!strcmp(end, ".dump") || !strcmp(end, ".dump (deleted)")) ?
		       (s32)pid :
		       0;
}
