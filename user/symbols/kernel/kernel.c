// SPDX-License-Identifier: GPL-2.0
/* The kernel's symbols, from a vmlinux or from kallsyms, and their effect on the kernel's maps. */
#include <errno.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/file.h"
#include "format/features.h"
#include "symbols/binary.h"
#include "symbols/elf/symtab.h"

#define LIVE_KALLSYMS "/proc/kallsyms"

static struct build_id running_kernel_id(void)
{
	struct build_id id = {};
	struct text notes = {};

	if (!read_file("/sys/kernel/notes", &notes))
		build_id_from_notes(notes.v, notes.n, &id);
	text_free(&notes);
	return id;
}

static bool is_running(const struct resolver *resolver, const struct build_id *id)
{
	struct build_id running = running_kernel_id();

	return !*resolver->places.root && build_id_matches(id, &running);
}

static bool may_use_kcore(const struct resolver *resolver, bool running)
{
	const char *kallsyms = resolver->options.kallsyms;
	int fd;

	if (kallsyms ? strcmp(kallsyms, LIVE_KALLSYMS) != 0 : !running)
		return false;
	fd = open_regular(KCORE);
	if (fd >= 0)
		close(fd);
	return fd >= 0;
}

/* Old recorders let the image's map start at 0, or run over the modules. */
static bool image_map_is_vague(const struct kernel *recorded)
{
	const struct map *map = kernel_image_map(recorded);
	const struct space *space = recorded->space;

	return !map || !map->start || map->end == UINT64_MAX ||
	       (map + 1 < space->maps.v + space->maps.n && map[1].start < map->end);
}

static char *cached_kallsyms(const struct resolver *resolver, const struct build_id *id)
{
	return xasprintf("%s/" KERNEL_NAME "/%s/kallsyms", resolver->places.cache,
			 build_id_name(id).hex);
}

/* If the header lists binaries at all, it lists those that have samples. */
static bool kernel_samples_are_likely(const struct machine *machine)
{
	struct cursor listed = feature_cursor(machine->rec, FEATURE_BUILD_ID);

	if (cursor_left(&listed))
		return machine->kernel.dso->build_id_in_header;
	vec_for_each(event, &machine->rec->events.list) {
		if (!(*event)->attr.exclude_kernel)
			return true;
	}
	return false;
}

void resolver_expect_kernel(struct resolver *resolver)
{
	const struct kernel *recorded = &resolver->machine->kernel;
	const struct symbol_options *options = &resolver->options;
	struct kernel_symbols *kernel = &resolver->kernel;
	const char *path = options->kallsyms;
	struct build_id id;
	char *cached;

	if (kernel->expected || !recorded->anchor_name || !recorded->dso)
		return;
	kernel->expected = true;
	if (kernel->image || options->vmlinux || *resolver->places.root ||
	    !kernel_samples_are_likely(resolver->machine))
		return;
	id = recorded->dso->build_id.size ? recorded->dso->build_id : running_kernel_id();
	cached = cached_kallsyms(resolver, &id);
	if (may_use_kcore(resolver, is_running(resolver, &id)))
		path = LIVE_KALLSYMS;
	kallsyms_read_ahead(&kernel->ahead, resolver->pool, path ?: cached, recorded->anchor_name);
	free(cached);
}

void kernel_symbols_prepare(struct resolver *resolver, struct binary *image)
{
	struct cursor release = feature_cursor(resolver->machine->rec, FEATURE_OSRELEASE);
	const struct kernel *recorded = &resolver->machine->kernel;
	const struct build_id *id = &image->provenance.id;
	struct kernel_symbols *kernel = &resolver->kernel;

	image->kernel = kernel;
	kernel->image = image;
	kernel->release = xstrdup(feature_string(&release));
	kernel->anchor_name = xstrdup(recorded->anchor_name ?: "");
	kernel->anchor_address = recorded->anchor_address;
	kernel->cache_id = id->size ? *id : running_kernel_id();
	kernel->is_running = is_running(resolver, &kernel->cache_id);
	kernel->may_use_kcore = may_use_kcore(resolver, kernel->is_running);
	image->provenance.problem = PROBLEM_MISSING;
	/* Not left to the task, since the very next look-up depends on whether there is one. */
	if (!resolver->options.kallsyms && !resolver->options.ignore_vmlinux)
		search_vmlinux(&resolver->places, resolver->options.vmlinux,
			       *kernel->release ? kernel->release : NULL, &image->provenance);
	kernel->maps_unsettled =
		image->provenance.debug || kernel->may_use_kcore || image_map_is_vague(recorded);
}

/* Moves the kernel's own symbols to where they were in the recorded boot. */
static void relocate_kallsyms(struct kernel_symbols *kernel)
{
	struct symbol_table *table = &kernel->kallsyms.table;
	u64 shift = kernel->anchor_address - kernel->kallsyms.anchor;

	if (kernel->anchor_address && kernel->kallsyms.anchor && shift) {
		vec_for_each(symbol, &table->symbols) {
			/* Per-CPU variables are listed by offset. */
			if (!symbol->module && symbol->start > kernel->kallsyms.anchor / 2) {
				symbol->start += shift;
				symbol->end += shift;
			}
		}
	}
	symbols_index(table);
}

static bool read_kallsyms(struct kernel_symbols *kernel, const char *path)
{
	struct provenance *found = &kernel->image->provenance;

	if (kallsyms_read(&kernel->ahead, path, kernel->anchor_name, &kernel->text,
			  &kernel->kallsyms)) {
		if (found->problem != PROBLEM_HIDDEN)
			provenance_fail(found, path);
		return false;
	}
	if (!kernel->kallsyms.table.symbols.n) {
		provenance_set(found, kernel->kallsyms.hidden ? PROBLEM_HIDDEN : PROBLEM_FORMAT,
			       path);
		return false;
	}
	relocate_kallsyms(kernel);
	provenance_set(found, PROBLEM_NONE, path);
	found->origin = ORIGIN_KALLSYMS;
	return true;
}

static bool read_cached_kallsyms(struct kernel_symbols *kernel)
{
	const struct build_id *id = &kernel->cache_id;
	char *path = cached_kallsyms(kernel->image->resolver, id);
	bool done = id->size && read_kallsyms(kernel, path);

	/* In old caches the folder is the file itself. */
	if (id->size && !done && kernel->image->provenance.errnum == ENOTDIR) {
		*strrchr(path, '/') = '\0';
		done = read_kallsyms(kernel, path);
	}
	free(path);
	return done;
}

static void find_kallsyms(struct kernel_symbols *kernel)
{
	const char *root = kernel->image->resolver->places.root;
	struct utsname host;

	if (*root) {
		char *path = xasprintf("%s/" ARCHIVED_KALLSYMS, root);

		read_kallsyms(kernel, path);
		free(path);
		return;
	}
	/* The kernel takes far longer to print its symbols than we take to read a copy of them. */
	if (!kernel->may_use_kcore && (kernel->anchor_address || !kernel->is_running) &&
	    read_cached_kallsyms(kernel))
		kernel->is_stand_in = kernel->is_running;
	else if (!kernel->is_running || !read_kallsyms(kernel, LIVE_KALLSYMS))
		return;
	kernel->is_guess = !kernel->image->provenance.id.size && *kernel->release &&
			   !uname(&host) && strcmp(host.release, kernel->release) != 0;
}

static void read_vmlinux(struct kernel_symbols *kernel)
{
	struct binary *image = kernel->image;
	const struct image *vmlinux = image->provenance.debug;
	u64 linked;

	if (kernel->anchor_address && symtab_address_of(vmlinux, kernel->anchor_name, &linked))
		image->shift = kernel->anchor_address - linked;
	symtab_read_kernel(&image->table, vmlinux, image->shift);
	symbols_index(&image->table);
	image->provenance.problem = PROBLEM_NONE;
	image->provenance.origin = ORIGIN_VMLINUX;
}

void kernel_symbols_load(struct kernel_symbols *kernel)
{
	const struct symbol_options *options = &kernel->image->resolver->options;
	bool chosen = options->vmlinux && !options->ignore_vmlinux;
	struct provenance *found = &kernel->image->provenance;

	if (options->kallsyms) {
		read_kallsyms(kernel, options->kallsyms);
		return;
	}
	if (!found->debug && !chosen) {
		find_kallsyms(kernel);
		if (found->problem && !options->ignore_vmlinux)
			found->debug = search_remote_debug(&found->id);
	}
	if (found->debug)
		read_vmlinux(kernel);
}

static void move_image_map(struct kernel *recorded, u64 start, u64 end)
{
	const struct map *old = kernel_image_map(recorded);
	struct map map = { .start = start, .end = end, .dso = recorded->dso, .identity = true };

	if (old)
		space_remove(recorded->space, old);
	space_insert(recorded->space, &map);
}

static void fit_to_kallsyms(struct kernel *recorded, const struct symbol_table *table)
{
	size_t first = 0, end = table->symbols.n;

	while (first < end && table->symbols.v[first].module)
		first++;
	while (end > first && table->symbols.v[end - 1].module)
		end--;
	if (first < end)
		move_image_map(recorded, table->symbols.v[first].start,
			       table->symbols.v[end - 1].end);
}

/*
 * The image keeps .text; each other section passes for a binary, such as
 * "[kernel.kallsyms].init.text".
 */
static void fit_to_vmlinux(struct machine *machine, struct binary *image)
{
	vec_for_each(section, &image->provenance.debug->sections) {
		struct map map = { .start = section->header.sh_addr + image->shift,
				   .identity = true };
		char *name;

		map.end = map.start + section->header.sh_size;
		if (!(section->header.sh_flags & SHF_ALLOC) || !section->header.sh_addr ||
		    map.end <= map.start)
			continue;
		if (!strcmp(section->name, ".text")) {
			move_image_map(&machine->kernel, map.start, map.end);
			continue;
		}
		name = xasprintf("%s%s", machine->kernel.dso->short_name, section->name);
		map.dso = dsos_add(&machine->dsos, name, DSO_KERNEL);
		map.dso->binary = image;
		space_insert(machine->kernel.space, &map);
		free(name);
	}
}

static bool is_loaded_at(const char *modules, const struct map *map)
{
	const char *name = map->dso->short_name;
	int length = (int)strlen(name) - 2;
	char *first = xasprintf("\n%.*s ", max(length, 0), name + !!*name);
	const char *line = strstr(modules, first);
	const char *address = line ? strstr(line, " 0x") : NULL;

	free(first);
	return address && strtoull(address, NULL, 16) == map->start;
}

static bool modules_unmoved(const struct space *space)
{
	struct text modules = {};
	bool unmoved;

	text_putc(&modules, '\n');
	unmoved = !read_file("/proc/modules", &modules);
	vec_for_each(map, &space->maps) {
		if (unmoved && map->dso->kind == DSO_MODULE)
			unmoved = is_loaded_at(text_string(&modules), map);
	}
	text_free(&modules);
	return unmoved;
}

/*
 * Where it can read the memory of the very boot that was recorded, perf counts modules as kernel.
 */
static void fit_to_kcore(struct kernel_symbols *kernel, struct kernel *recorded)
{
	struct space *space = recorded->space;
	u64 start = UINT64_MAX, end = 0;

	if ((kernel->anchor_address && kernel->anchor_address != kernel->kallsyms.anchor) ||
	    !modules_unmoved(space))
		return;
	kernel->uses_kcore = true;
	vec_for_each(symbol, &kernel->kallsyms.table.symbols) {
		start = symbol->start > kernel->kallsyms.anchor / 2 ? min(start, symbol->start) :
								      start;
		end = max(end, symbol->end);
	}
	for (size_t i = space->maps.n; i--;) {
		if (!starts_with(space->maps.v[i].dso->short_name, "bpf_prog_"))
			space_remove(space, &space->maps.v[i]);
	}
	/* The image gets everything between the BPF programs. */
	for (size_t i = 0; start < end; i++) {
		const struct map *next = i < space->maps.n ? &space->maps.v[i] : NULL;
		struct map gap = { .start = start,
				   .end = next ? min(next->start, end) : end,
				   .dso = recorded->dso,
				   .identity = true };

		start = next ? max(start, next->end) : end;
		if (gap.start < gap.end) {
			space_insert(space, &gap);
			i++;
		}
	}
}

bool kernel_maps_adjust(struct resolver *resolver)
{
	struct kernel *recorded = &resolver->machine->kernel;
	struct kernel_symbols *kernel = &resolver->kernel;

	if (!kernel->image || kernel->maps_adjusted)
		return false;
	kernel->maps_adjusted = true;
	binary_loaded(resolver, recorded->dso);
	if (kernel->image->provenance.debug) {
		fit_to_vmlinux(resolver->machine, kernel->image);
	} else if (kernel->kallsyms.table.symbols.n) {
		fit_to_kallsyms(recorded, &kernel->kallsyms.table);
		if (kernel->may_use_kcore)
			fit_to_kcore(kernel, recorded);
	}
	return true;
}

static const struct kallsyms *module_kallsyms(struct kernel_symbols *kernel)
{
	if (!kernel->is_stand_in)
		return &kernel->kallsyms;
	if (!kernel->live_text.v && !read_file(LIVE_KALLSYMS, &kernel->live_text))
		kallsyms_parse(&kernel->live, &kernel->live_text, kernel->anchor_name);
	/* After a reboot, the copy is likelier to be of the recorded boot. */
	if (kernel->live.anchor != kernel->anchor_address &&
	    kernel->kallsyms.anchor == kernel->anchor_address)
		return &kernel->kallsyms;
	return &kernel->live;
}

void kernel_symbols_for_module(struct resolver *resolver, struct binary *module, const char *name)
{
	struct kernel_symbols *kernel = &resolver->kernel;
	struct dso *image = resolver->machine->kernel.dso;
	const struct kallsyms *kallsyms;
	u32 index;

	if (!image)
		return;
	if (binary_loaded(resolver, image)->provenance.problem == PROBLEM_HIDDEN)
		provenance_set(&module->provenance, PROBLEM_HIDDEN, kernel->image->provenance.path);
	kallsyms = module_kallsyms(kernel);
	index = intern_find(&kallsyms->modules, name, strlen(name));
	if (index == NOT_INTERNED)
		return;
	vec_for_each(symbol, &kallsyms->table.symbols) {
		struct symbol own = *symbol;

		if (own.module != index + 1 || own.start < module->module_start)
			continue;
		own.start -= module->module_start;
		own.end -= module->module_start;
		vec_push(&module->table.symbols, own);
	}
	symbols_index(&module->table);
	if (module->table.symbols.n)
		provenance_set(&module->provenance, PROBLEM_NONE,
			       kallsyms == &kernel->live ? LIVE_KALLSYMS :
							   kernel->image->provenance.path);
}

static char *kernel_notice(const struct resolver *resolver)
{
	const struct symbol_options *options = &resolver->options;
	const struct provenance *found = &resolver->kernel.image->provenance;

	if (found->problem == PROBLEM_HIDDEN)
		return xasprintf(
			"every address in %s is zero, so the kernel has no symbols; as root, or with kernel.kptr_restrict=0, copy /proc/kallsyms and pass it with --kallsyms",
			found->path);
	if (resolver->kernel.is_guess)
		return xasprintf(
			"kernel symbols are this machine's, but the recording is of Linux %s; pass its symbols with --kallsyms or -k",
			resolver->kernel.release);
	if (!found->problem || !found->path || (!options->kallsyms && !options->vmlinux))
		return NULL;
	if (found->problem == PROBLEM_BUILD_ID)
		return xasprintf(
			"%s is not the recorded kernel, whose build id is %s; not using it",
			found->path, build_id_name(&found->id).hex);
	return xasprintf("%s has no kernel symbols; %s", found->path,
			 options->kallsyms ?
				 "--kallsyms takes a plain, unpacked copy of /proc/kallsyms" :
				 "-k takes an unstripped vmlinux");
}

void kernel_symbols_notices(const struct resolver *resolver, void (*notice)(const char *line))
{
	const struct binary *image = resolver->kernel.image;
	char *line = image && image->ready ? kernel_notice(resolver) : NULL;

	if (line)
		notice(line);
	free(line);
}

void kernel_symbols_free(struct kernel_symbols *kernel)
{
	kallsyms_free(&kernel->kallsyms);
	kallsyms_ahead_free(&kernel->ahead);
	kallsyms_free(&kernel->live);
	text_free(&kernel->text);
	text_free(&kernel->live_text);
	free(kernel->anchor_name);
	free(kernel->release);
}
