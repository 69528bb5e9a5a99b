// SPDX-License-Identifier: GPL-2.0
#include "machine/user-maps.h"

#include <stdio.h>
#include <sys/mman.h>

#include "format/features.h"
#include "format/file-notes.h"
#include "format/origin.h"

struct perf_map_name {
	char text[sizeof(PERF_MAP_NAME) + PUT_NUMBER_MAX];
};

static struct perf_map_name perf_map_name(s32 pid)
{
	struct perf_map_name name;

	snprintf(name.text, sizeof(name.text), PERF_MAP_NAME, pid);
	return name;
}

static void note_first_map(const struct machine *machine, const struct thread *thread,
			   struct dso *dso, const struct map *map, u64 time)
{
	const struct thread *leader = machine_find_thread(machine, thread->pid);

	dso->first_map = (struct sighting){
		.pid = thread->pid,
		.ppid = leader ? leader->ppid : -1,
		.start = map->start,
		.end = map->end,
		.time = time,
		.passed = recording_time_passed(machine->rec, recording_sample_times(machine->rec),
						time),
		.is_local = recording_is_local(machine->rec),
		.is_first_hand = recording_is_first_hand(machine->rec),
		.is_new = thread->process->is_new,
	};
	dso->note = file_note_find(machine->rec, dso->name, &dso->identity);
	if (dso->note && dso->note->kind != NOTE_CONTENTS) {
		bool has_id = dso->note->kind == NOTE_BUILD_ID && dso->note->id.size;

		dso->build_id = has_id ? dso->note->id : (struct build_id){};
		dso->id_scope = has_id ? ID_OF_MAPPING : ID_OF_PATH;
	}
}

static void place(const struct machine *machine, const struct thread *thread, struct dso *first,
		  struct map map, u64 time)
{
	struct dso *dso = first->latest;

	if (!dso->is_mapped && !dso->first_map.pid)
		note_first_map(machine, thread, dso, &map, time);
	dso->is_mapped = true;
	if ((map.prot & PROT_EXEC) &&
	    map.end - map.start > dso->largest_code.end - dso->largest_code.start) {
		dso->largest_code.start = map.start;
		dso->largest_code.end = map.end;
		dso->largest_code.pgoff = map.identity ? map.start : map.pgoff;
	}
	map.dso = first;
	space_overlay(&thread->process->space, &map);
}

static struct dso *dso_of_kind(struct machine *machine, const char *name,
			       const struct file_identity *identity, enum dso_kind kind)
{
	struct dso *dso = dsos_get(&machine->dsos, name, identity);

	if (dso->latest->kind == DSO_USER && !dso->latest->is_mapped)
		dso->latest->kind = kind;
	return dso;
}

static struct dso *perf_map_of(struct machine *machine, const struct thread *thread)
{
	struct process *process = thread->process;

	if (!machine->is_endless)
		return dso_of_kind(machine, perf_map_name(thread->pid).text, NULL, DSO_JIT);
	process->perf_map = process->perf_map ?: dsos_add_passing(&machine->dsos, thread->pid);
	return process->perf_map;
}

void user_add_generated(struct machine *machine, const struct thread *thread, struct map map,
			u64 time)
{
	map.identity = true;
	thread->process->has_jit = true;
	place(machine, thread, perf_map_of(machine, thread), map, time);
}

void user_adopt_generated(struct machine *machine, const struct thread *thread, u64 time)
{
	struct space inherited = space_share(&thread->process->space);
	struct table heirs = {};

	space_for_each(map, &inherited) {
		const struct dso *parent = map_dso(map);
		struct dso *own = table_get(&heirs, parent->index);

		if (parent->kind != DSO_JIT)
			continue;
		if (!own) {
			own = machine->is_endless ?
				      dsos_add_passing(&machine->dsos, thread->pid) :
				      dsos_add(&machine->dsos, perf_map_name(thread->pid).text,
					       DSO_JIT);
			own->forked_from = parent;
			table_put(&heirs, parent->index, own);
		}
		place(machine, thread, own, *map, time);
	}
	table_free(&heirs);
	space_release(&inherited);
}

/* A 64-bit kernel maps another vdso into a 32-bit process, and only there below 4 GiB. */
static const char *vdso_name(const struct machine *machine, const struct map *map)
{
	const char *arch = machine->rec->arch;

	if (map->start > UINT32_MAX || !arch || !(strstr(arch, "64") || !strcmp(arch, "s390x")))
		return VDSO_NAME;
	if (dsos_are_listed(&machine->dsos, VDSOX32_NAME) &&
	    !dsos_are_listed(&machine->dsos, VDSO32_NAME))
		return VDSOX32_NAME;
	return VDSO32_NAME;
}

/* perf tells which it is by the process's files, and so calls another machine's plainly. */
static void describe_vdso(struct machine *machine, struct dso *vdso)
{
	struct cursor release = feature_cursor(machine->rec, FEATURE_OSRELEASE);

	if (recording_is_first_hand(machine->rec))
		vdso->release = intern_string(&machine->dsos.names, feature_string(&release));
	vdso->vdso_kind = vdso->vdso_kind ?: vdso->name;
	if (vdso->build_id.size || recording_is_local(machine->rec))
		return;
	vdso->name = intern_string(&machine->dsos.names, VDSO_NAME);
	vdso->short_name = vdso->name;
}

static void add_vdso(struct machine *machine, const struct thread *thread,
		     const struct mapping *mapping, u64 time)
{
	struct map map = mapping->map;
	struct dso *dso = dso_of_kind(machine, vdso_name(machine, &map), NULL, DSO_VDSO);

	dso_set_build_id(&machine->dsos, dso, &mapping->id);
	if (!dso->latest->is_mapped)
		describe_vdso(machine, dso->latest);
	map.pgoff = 0;
	place(machine, thread, dso, map, time);
}

static void add_file(struct machine *machine, const struct thread *thread,
		     const struct mapping *mapping, u64 time)
{
	struct dso *dso = dsos_get(&machine->dsos, mapping->name, &mapping->identity);

	if (mapping->has_id_field && dso->latest->id_scope != ID_OF_MAPPING) {
		struct dso *exact = dso_edit(&machine->dsos, dso);

		exact->build_id = mapping->id;
		exact->id_scope = ID_OF_MAPPING;
	}
	if (!dso->latest->is_mapped)
		dso->latest->may_be_generated =
			starts_with(mapping->name, "/memfd:") || mapping_may_be_generated(mapping);
	if ((mapping->map.prot & PROT_EXEC) && !mapping_may_be_generated(mapping))
		space_cut_generated(&thread->process->space, mapping->map.start, mapping->map.end);
	place(machine, thread, dso, mapping->map, time);
}

void user_add_map(struct machine *machine, const struct thread *thread,
		  const struct mapping *mapping, u64 time)
{
	struct map map = mapping->map;

	if (!strcmp(mapping->name, VDSO_NAME)) {
		add_vdso(machine, thread, mapping, time);
	} else if (!mapping_has_no_file(mapping)) {
		add_file(machine, thread, mapping, time);
	} else if (map.prot & PROT_EXEC) {
		user_add_generated(machine, thread, map, time);
	} else {
		map.identity = true;
		place(machine, thread,
		      dso_of_kind(machine, mapping->name, &mapping->identity, DSO_ANON), map, time);
	}
}
