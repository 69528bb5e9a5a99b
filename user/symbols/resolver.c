// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/sink.h"
#include "symbols/binary.h"
#include "symbols/debuginfod.h"
#include "symbols/demangle.h"

/* perf cuts the names of PLT stubs here. */
#define PLT_NAME_MAX 1023

struct symbol_list {
	struct symbol *symbol;
	const struct symbol_list *older;
};

static int check_readable(const char *option, const char *path, struct error *err)
{
	int fd = path ? open_regular(path) : -1;

	if (fd >= 0)
		close(fd);
	else if (path && errno == EINVAL)
		return fail(err, "%s %s: not a regular file; save it to one first", option, path);
	else if (path)
		return fail_errno(err, "%s %s", option, path);
	return 0;
}

struct resolver *resolver_new(struct machine *machine, struct pool *pool,
			      const struct symbol_options *options, struct error *err)
{
	struct resolver *resolver;
	struct stat st;

	if (check_readable("--kallsyms", options->kallsyms, err) ||
	    check_readable("--vmlinux", options->vmlinux, err))
		return NULL;
	image_setup();
	resolver = xcalloc(1, sizeof(*resolver));
	resolver->machine = machine;
	resolver->pool = pool;
	resolver->options = *options;
	if (!machine->rec->is_live && !fstat(machine->rec->members.v[0]->fd, &st))
		resolver->recorded_by = st.st_mtime;
	places_init(&resolver->places, options->symfs);
	return resolver;
}

void resolver_free(struct resolver *resolver)
{
	if (!resolver)
		return;
	/*
	 * The newest first: the pool runs the oldest first, and there is no need for it to go on.
	 */
	while (resolver->binaries.n)
		binary_free(resolver, resolver->binaries.v[--resolver->binaries.n]);
	kernel_symbols_free(&resolver->kernel);
	places_free(&resolver->places);
	vec_free(&resolver->binaries);
	vec_free(&resolver->by_file);
	vec_free(&resolver->by_inlined);
	table_free(&resolver->announced);
	table_free(&resolver->demangled);
	text_free(&resolver->scratch);
	interner_free(&resolver->files);
	interner_free(&resolver->inlined);
	interner_free(&resolver->strings);
	arena_free(&resolver->arena);
	free(resolver);
}

/*
 * The kernel's symbols reach further than its recorded map, which covers the main text alone. Only
 * an address that needs more waits for them, so the moment does not depend on how fast they load.
 */
static const struct map *find_in_kernel(struct resolver *resolver, u64 ip)
{
	const struct kernel *kernel = &resolver->machine->kernel;
	const struct map *map = space_find(kernel->space, ip);
	bool adjust = !map;

	if (map && map->dso == kernel->dso) {
		binary_start(resolver, map->dso, map);
		adjust = resolver->kernel.maps_unsettled;
	}
	if (unlikely(adjust) && kernel_maps_adjust(resolver))
		map = space_find(kernel->space, ip);
	return map;
}

static inline void set_location(struct location *location, const struct map *map, u8 cpumode,
				u64 ip)
{
	static const char levels[] = "Hk.HHHHH"; /* by mode */

	*location = (struct location){ .map = map, .addr = ip, .level = levels[cpumode] };
	if (likely(map)) {
		location->dso = map->dso;
		location->addr = map_offset(map, ip);
	}
}

static inline const struct map *find_map(const struct resolver *resolver,
					 const struct thread *thread, u8 cpumode, u64 ip)
{
	if (unlikely(cpumode != PERF_RECORD_MISC_USER && cpumode != PERF_RECORD_MISC_KERNEL))
		return NULL;
	return space_find(machine_space(resolver->machine, thread, cpumode), ip);
}

bool resolver_try_locate(const struct resolver *resolver, const struct thread *thread, u8 cpumode,
			 u64 ip, struct location *location)
{
	const struct map *map = find_map(resolver, thread, cpumode, ip);

	set_location(location, map, cpumode, ip);
	if (unlikely(resolver->kernel.maps_unsettled && !resolver->kernel.maps_adjusted) &&
	    cpumode == PERF_RECORD_MISC_KERNEL)
		return false;
	if (likely(map))
		return map->dso->binary &&
		       (map->dso->kind != DSO_MODULE || map->dso->binary->ready);
	return cpumode != PERF_RECORD_MISC_KERNEL || resolver->kernel.maps_adjusted;
}

void resolver_locate(struct resolver *resolver, const struct thread *thread, u8 cpumode, u64 ip,
		     struct location *location)
{
	const struct map *map;

	if (likely(resolver_try_locate(resolver, thread, cpumode, ip, location)))
		return;
	map = cpumode == PERF_RECORD_MISC_KERNEL ? find_in_kernel(resolver, ip) : location->map;
	set_location(location, map, cpumode, ip);
	if (map)
		binary_start(resolver, map->dso, map);
}

void resolver_locate_any(struct resolver *resolver, const struct thread *thread, u64 ip,
			 struct location *location)
{
	resolver_locate(resolver, thread, PERF_RECORD_MISC_USER, ip, location);
	if (!location->map)
		resolver_locate(resolver, thread, PERF_RECORD_MISC_KERNEL, ip, location);
	/* perf goes on to try a guest's spaces, and reports the level of its last attempt. */
	if (!location->map)
		location->level = 'H';
}

static void take_ksymbols(struct resolver *resolver)
{
	const struct kernel *kernel = &resolver->machine->kernel;

	while (resolver->ksymbols_seen < kernel->ksymbols.n) {
		const struct ksymbol *record = &kernel->ksymbols.v[resolver->ksymbols_seen++];
		struct symbol *symbol = arena_alloc(&resolver->arena, sizeof(*symbol));
		u64 key = (uintptr_t)record->dso;
		struct symbol_list *list = table_get(&resolver->announced, key);

		symbol->start = record->start;
		symbol->end = record->start + record->size;
		symbol->raw_name = record->name;
		symbol->shown_name = record->name;
		table_put(&resolver->announced, key,
			  arena_copy(&resolver->arena, &(struct symbol_list){ symbol, list },
				     sizeof(*list)));
	}
}

static struct symbol *find_announced(struct resolver *resolver, const struct dso *dso, u64 addr,
				     struct span *span)
{
	take_ksymbols(resolver);
	for (const struct symbol_list *item = table_get(&resolver->announced, (uintptr_t)dso); item;
	     item = item->older) {
		if (span_cut(span, addr, item->symbol->start, item->symbol->end))
			return item->symbol;
	}
	return NULL;
}

static struct symbol *find_in_kallsyms(const struct kernel_symbols *kernel, u64 addr,
				       struct span *span)
{
	struct symbol *symbol = symbols_find_span(&kernel->kallsyms.table, addr, span);

	return symbol && (!symbol->module || kernel->uses_kcore) ? symbol : NULL;
}

struct symbol *resolver_symbol_span(struct resolver *resolver, struct dso *dso, u64 addr,
				    struct span *span)
{
	const struct binary *binary;
	struct symbol *symbol;

	*span = WHOLE_SPAN;
	if (!dso)
		return NULL;
	binary = binary_loaded(resolver, dso);
	symbol = symbols_find_span(&binary->table, addr, span);
	if (!symbol && binary->kernel)
		symbol = find_in_kallsyms(binary->kernel, addr, span);
	if (!symbol && dso_is_kernel_space(dso))
		symbol = find_announced(resolver, dso, addr, span);
	return symbol;
}

struct symbol *resolver_symbol(struct resolver *resolver, struct dso *dso, u64 addr)
{
	struct span span;

	return resolver_symbol_span(resolver, dso, addr, &span);
}

bool resolver_function_span(const struct resolver *resolver, const struct dso *dso, u64 addr,
			    struct span *span)
{
	struct binary *binary = dso->binary;
	const struct symbol_table *table = &binary->table;
	const struct symbol *symbol;

	/* A module may get its symbols later, on the resolver's thread. */
	if (binary->kind == DSO_MODULE)
		return false;
	if (!pool_help(resolver->pool, &binary->load)) {
		*span = (struct span){ addr, addr };
		return false;
	}
	if (binary->kernel && !table->symbols.n)
		table = &binary->kernel->kallsyms.table;
	symbol = symbols_find_sole(table, addr, span);
	return symbol && !symbol->module;
}

static const char *demangled_name(struct resolver *resolver, struct symbol *symbol)
{
	char *plain, *stub = NULL;

	if (likely(symbol->shown_name))
		return symbol->shown_name;
	plain = symbol->is_plt && resolver->options.no_demangle ? NULL : demangle(symbol->raw_name);
	if (symbol->is_plt) {
		stub = xasprintf("%s@plt", plain ?: symbol->raw_name);
		stub[strnlen(stub, PLT_NAME_MAX)] = '\0';
	}
	symbol->shown_name =
		stub || plain ? arena_strdup(&resolver->arena, stub ?: plain) : symbol->raw_name;
	free(plain);
	free(stub);
	return symbol->shown_name;
}

const char *resolver_shown(struct resolver *resolver, const char *name)
{
	return resolver->machine->escapes_names ? escape_layout(&resolver->strings, name) : name;
}

const char *symbol_name(struct resolver *resolver, struct symbol *symbol)
{
	return resolver_shown(resolver, demangled_name(resolver, symbol));
}

const struct provenance *resolver_provenance(struct resolver *resolver, struct dso *dso)
{
	return &binary_loaded(resolver, dso)->provenance;
}

char resolver_origin(struct resolver *resolver, struct dso *dso)
{
	return (char)(dso ? resolver_provenance(resolver, dso)->origin : ORIGIN_NONE);
}

const char *resolver_long_name(struct resolver *resolver, struct dso *dso)
{
	const struct provenance *found;

	if (dso->kind != DSO_KERNEL)
		return dso->name;
	found = resolver_provenance(resolver, dso);
	if (found->debug)
		return resolver->options.vmlinux ?: found->debug->path;
	if (resolver->kernel.uses_kcore)
		return KCORE;
	return found->origin == ORIGIN_KALLSYMS ? KERNEL_NAME : dso->name;
}

static void notice_of(void (*notice)(const char *line), const char *subject, const char *text)
{
	char *line = xasprintf("%s %s", subject, text);

	notice(line);
	free(line);
}

bool resolver_symfs_is_bad(const struct resolver *resolver)
{
	struct stat st;

	return *resolver->places.root && (stat(resolver->places.root, &st) || !S_ISDIR(st.st_mode));
}

void resolver_notices(struct resolver *resolver, void (*notice)(const char *line))
{
	if (resolver_symfs_is_bad(resolver))
		notice_of(notice, resolver->places.root, BAD_SYMFS);
	vec_for_each(binary, &resolver->binaries) {
		if ((*binary)->ready && (*binary)->provenance.replaced)
			notice_of(
				notice, (*binary)->name,
				"has changed since the recording, which has no build id for it; its names may be wrong");
	}
	kernel_symbols_notices(resolver, notice);
	if (remote_library_missing())
		notice("DEBUGINFOD_URLS is set, but libdebuginfod is not installed; nothing was fetched");
	if (resolver->cannot_unwind)
		notice("stack dumps of this architecture are not unwound; record with --call-graph fp");
}
