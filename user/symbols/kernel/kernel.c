// SPDX-License-Identifier: GPL-2.0
#include "symbols/kernel/kernel.h"

#include <errno.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/file.h"
#include "machine/kernel.h"
#include "symbols/binary.h"
#include "symbols/debuginfod.h"
#include "symbols/elf/symtab.h"
#include "symbols/kernel/kallsyms.h"
#include "symbols/kernel/module-ids.h"

#define GENERATED_MAX 8192 /* kallsyms gives no sizes, and the next such symbol can be far away */

/* The kernel's image and modules share kallsyms. Three tasks fill it in, each from those before. */
struct kernel_symbols {
	struct binary *image;

	struct task probe;
	struct build_id cache_id; /* the recording's, or else the running kernel's */
	bool is_running; /* the recording is taken to be of the running kernel */
	bool may_use_kcore, has_vmlinux;

	/* The image's load. Its binary takes over the table. */
	struct text text;
	struct kallsyms kallsyms;
	bool is_stand_in; /* kallsyms is a cached copy, whose modules may be of another boot */
	bool is_guess; /* the running kernel's, for a recording with another release */

	/* Only if a module needs it: the live list for a stand-in, and the cached one for that. */
	struct task read_other;
	struct text other_text;
	struct kallsyms other;
};

static bool may_use_kcore(const struct symbols *symbols, bool running)
{
	const char *kallsyms = symbols->options.kallsyms;
	int fd;

	if (kallsyms ? strcmp(kallsyms, LIVE_KALLSYMS) != 0 : !running)
		return false;
	fd = open_regular(KCORE);
	if (fd >= 0)
		close(fd);
	return fd >= 0;
}

static char *cached_kallsyms(const struct symbols *symbols, const struct build_id *id)
{
	return xasprintf("%s/" KERNEL_NAME "/%s/kallsyms", symbols->places.cache,
			 build_id_name(id).hex);
}

struct kernel_symbols *kernel_symbols_new(struct binary *image)
{
	return xmemdup(&(struct kernel_symbols){ .image = image }, sizeof(struct kernel_symbols));
}

static void probe_guest(struct kernel_symbols *kernel)
{
	const struct symbols *symbols = kernel->image->symbols;
	struct provenance *found = &kernel->image->provenance;

	found->problem = PROBLEM_MISSING;
	if (symbols->options.guest.vmlinux && !*kernel->image->dso->guest_root)
		search_vmlinux(&symbols->places, symbols->options.guest.vmlinux, NULL, found);
	kernel->has_vmlinux = found->debug;
	binary_note_shortage(kernel->image);
}

/* The quick part: which files there are to read. */
static void probe(struct task *task)
{
	struct kernel_symbols *kernel = container_of(task, struct kernel_symbols, probe);
	struct provenance *found = &kernel->image->provenance;
	const struct symbols *symbols = kernel->image->symbols;
	const char *release = kernel->image->dso->release;
	struct build_id running;

	if (kernel->image->dso->guest_root) {
		probe_guest(kernel);
		return;
	}
	build_id_read_notes(KERNEL_NOTES, &running);
	kernel->cache_id = found->id.size ? found->id : running;
	kernel->is_running =
		!*symbols->places.root && build_id_matches(&kernel->cache_id, &running);
	kernel->may_use_kcore = may_use_kcore(symbols, kernel->is_running);
	found->problem = PROBLEM_MISSING;
	if (!symbols->options.kallsyms && !symbols->options.ignore_vmlinux)
		search_vmlinux(&symbols->places, symbols->options.vmlinux,
			       *release ? release : NULL, found);
	kernel->has_vmlinux = found->debug;
	binary_note_shortage(kernel->image);
}

void kernel_symbols_use(struct symbols *symbols, const struct dso *image, bool prefetch)
{
	symbols->kernel = image;
	/* A download is not worth a guess. */
	if (prefetch && !remote_is_wanted())
		symbols_prefetch(symbols, image);
}

bool kernel_extent_is_plain(struct symbols *symbols, const struct dso *image)
{
	struct kernel_symbols *kernel = binary_of(symbols, image)->kernel;

	pool_finish_once(symbols->pool, &kernel->probe, probe);
	return !kernel->has_vmlinux && !kernel->may_use_kcore;
}

/* Moves the kernel's own symbols to where they were in the recorded boot. */
static void relocate_kallsyms(struct kernel_symbols *kernel)
{
	struct symbol_table *table = &kernel->image->table;
	u64 shift = kernel->image->dso->address - kernel->kallsyms.reference;

	swap(*table, kernel->kallsyms.table);
	if (kernel->image->dso->address && kernel->kallsyms.reference && shift) {
		vec_for_each(symbol, &table->symbols) {
			/* Per-CPU variables are listed by offset. */
			if (!symbol->module && symbol->start > kernel->kallsyms.reference / 2) {
				symbol->start += shift;
				symbol->end += shift;
			}
		}
	}
	symbol_table_index(table);
}

static bool read_kallsyms(struct kernel_symbols *kernel, const char *path)
{
	struct provenance *found = &kernel->image->provenance;

	kallsyms_free(&kernel->kallsyms);
	kernel->text.n = 0;
	if (read_file(path, &kernel->text)) {
		if (found->problem != PROBLEM_HIDDEN)
			provenance_fail(found, path);
		return false;
	}
	kallsyms_parse(&kernel->kallsyms, &kernel->text, kernel->image->dso->symbol);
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
	char *path = cached_kallsyms(kernel->image->symbols, id);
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
	const char *root = kernel->image->symbols->places.root;
	struct utsname host;

	if (*root) {
		char *path = xasprintf("%s/" ARCHIVED_KALLSYMS, root);

		read_kallsyms(kernel, path);
		free(path);
		return;
	}
	/* The kernel takes far longer to print its symbols than we take to read a copy of them. */
	if (!kernel->may_use_kcore && (kernel->image->dso->address || !kernel->is_running) &&
	    read_cached_kallsyms(kernel))
		kernel->is_stand_in = kernel->is_running;
	else if (!kernel->is_running || !read_kallsyms(kernel, LIVE_KALLSYMS))
		return;
	kernel->is_guess = !kernel->image->provenance.id.size && *kernel->image->dso->release &&
			   !uname(&host) && strcmp(host.release, kernel->image->dso->release) != 0;
}

static void read_vmlinux(struct kernel_symbols *kernel)
{
	struct binary *image = kernel->image;
	const struct image *vmlinux = image->provenance.debug;
	u64 linked;

	if (kernel->image->dso->address &&
	    symtab_address_of(vmlinux, kernel->image->dso->symbol, &linked))
		image->shift = kernel->image->dso->address - linked;
	symtab_read_kernel(&image->table, vmlinux, image->shift);
	symbol_table_index(&image->table);
	image->provenance.problem = PROBLEM_NONE;
	image->provenance.origin = ORIGIN_VMLINUX;
}

static void load_guest(struct kernel_symbols *kernel)
{
	const char *chosen = kernel->image->symbols->options.guest.kallsyms;
	const char *root = kernel->image->dso->guest_root;
	char *mounted = xasprintf("%s" LIVE_KALLSYMS, root);

	if (kernel->has_vmlinux)
		read_vmlinux(kernel);
	else if (*root || chosen)
		read_kallsyms(kernel, *root ? mounted : chosen);
	free(mounted);
}

void kernel_symbols_load(struct kernel_symbols *kernel)
{
	const struct symbol_options *options = &kernel->image->symbols->options;
	bool chosen = options->vmlinux && !options->ignore_vmlinux;
	struct provenance *found = &kernel->image->provenance;

	pool_finish_once(kernel->image->symbols->pool, &kernel->probe, probe);
	if (kernel->image->dso->guest_root) {
		load_guest(kernel);
		return;
	}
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

struct kernel_extent kernel_extent(struct symbols *symbols, const struct dso *image)
{
	const struct binary *binary = binary_loaded(symbols, image);
	const struct kernel_symbols *kernel = binary->kernel;
	struct kernel_extent extent = { .vmlinux = binary->provenance.debug,
					.shift = binary->shift };
	u64 reference = kernel->kallsyms.reference;

	if (extent.vmlinux || !binary->table.symbols.n)
		return extent;
	extent.is_live = kernel->may_use_kcore && (!image->address || image->address == reference);
	extent.start = UINT64_MAX;
	extent.live_start = UINT64_MAX;
	vec_for_each(symbol, &binary->table.symbols) {
		/* Per-CPU variables are listed by offset. */
		if (symbol->start <= reference / 2)
			continue;
		extent.live_start = min(extent.live_start, symbol->start);
		extent.live_end = max(extent.live_end, symbol->end);
		if (!symbol->module) {
			extent.start = min(extent.start, symbol->start);
			extent.end = symbol->end;
		}
	}
	return extent;
}

bool kernel_symbols_are_sure(struct symbols *symbols, const struct dso *image)
{
	const struct binary *binary = binary_loaded(symbols, image);
	const struct symbol_options *options = &symbols->options;

	return binary->table.symbols.n &&
	       (image->build_id.size || options->kallsyms || options->vmlinux);
}

void kernel_generated_code(struct symbols *symbols, const struct dso *image,
			   void (*visit)(u64 start, u64 end, const char *name, void *context),
			   void *context)
{
	static const char *const owners[] = { "[bpf]", "[__builtin__ftrace]" };
	const struct binary *binary = binary_loaded(symbols, image);
	const struct kernel_symbols *kernel = binary->kernel;

	if (kernel->is_stand_in || image->address != kernel->kallsyms.reference)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(owners); i++) {
		u32 index = intern_find(&kernel->kallsyms.modules, owners[i], strlen(owners[i]));

		if (index == NOT_INTERNED)
			continue;
		vec_for_each(symbol, &binary->table.symbols) {
			if (symbol->module == index + 1)
				visit(symbol->start,
				      min(symbol->end, symbol->start + GENERATED_MAX),
				      symbol->raw_name, context);
		}
	}
}

void kernel_module_code(struct symbols *symbols, const struct dso *image,
			void (*visit)(u64 start, u64 end, const char *owner, void *context),
			void *context)
{
	const struct binary *binary = binary_loaded(symbols, image);
	const struct interner *owners = &binary->kernel->kallsyms.modules;

	vec_for_each(symbol, &binary->table.symbols) {
		const char *owner = symbol->module ? owners->items.v[symbol->module - 1].key : NULL;

		if (owner && !symbol->is_variable && !kernel_owner_is_generated(owner))
			visit(symbol->start, symbol->end, owner, context);
	}
}

static void read_other(struct task *task)
{
	struct kernel_symbols *kernel = container_of(task, struct kernel_symbols, read_other);
	char *cached = cached_kallsyms(kernel->image->symbols, &kernel->cache_id);

	if (!read_file(kernel->is_stand_in ? LIVE_KALLSYMS : cached, &kernel->other_text))
		kallsyms_parse(&kernel->other, &kernel->other_text, kernel->image->dso->symbol);
	binary_note_shortage(kernel->image);
	free(cached);
}

static const struct kallsyms *other_kallsyms(struct kernel_symbols *kernel)
{
	pool_finish_once(kernel->image->symbols->pool, &kernel->read_other, read_other);
	return &kernel->other;
}

static bool modules_need_live_kallsyms(struct kernel_symbols *kernel)
{
	u64 recorded = kernel->image->dso->address;

	/* After a reboot, the copy is likelier to be of the recorded boot. */
	return kernel->is_stand_in && (other_kallsyms(kernel)->reference == recorded ||
				       kernel->kallsyms.reference != recorded);
}

/* Whether module number @module of @table was loaded at @address: its code starts in that page. */
static bool starts_at(const struct symbol_table *table, u32 module, u64 address)
{
	u64 first = UINT64_MAX;

	vec_for_each(symbol, &table->symbols) {
		if (symbol->module == module && !symbol->is_variable)
			first = min(first, symbol->start);
	}
	return first - address < (u64)getpagesize();
}

/* The list at @path may have another load of the module than the recorded one. */
static bool lists_recorded_load(const char *path, const struct symbol_table *table, u32 module,
				const struct binary *binary)
{
	const struct dso *dso = binary->dso;
	const char *cache = binary->symbols->places.cache;

	if (!strcmp(path, LIVE_KALLSYMS))
		return !module_is_rebuilt(dso) && starts_at(table, module, dso->address);
	return module_ids_find(path, dso) != BUILD_OTHER &&
	       (!starts_with(path, cache) || starts_at(table, module, dso->address));
}

static void take_module(struct binary *module, struct kernel_symbols *kernel, const char *path,
			bool from_other)
{
	const struct kallsyms *list = from_other ? other_kallsyms(kernel) : &kernel->kallsyms;
	const struct symbol_table *table = from_other ? &list->table : &kernel->image->table;
	const struct dso *dso = module->dso;
	u32 index = intern_find(&list->modules, dso->short_name, strlen(dso->short_name));

	if (index == NOT_INTERNED || !lists_recorded_load(path, table, index + 1, module))
		return;
	vec_for_each(symbol, &table->symbols) {
		struct symbol own;

		if (symbol->module != index + 1 || symbol->start < dso->address)
			continue;
		own = *symbol;
		own.start -= dso->address;
		own.end -= dso->address;
		vec_push(&module->table.symbols, own);
	}
	symbol_table_index(&module->table);
	if (module->table.symbols.n)
		provenance_set(&module->provenance, PROBLEM_NONE, path);
}

/* The module may have been rebuilt before it went, so the copy must vouch for its build. */
static void take_unloaded_module(struct binary *module, struct kernel_symbols *kernel)
{
	char *cached = cached_kallsyms(module->symbols, &kernel->cache_id);

	if (module_ids_find(cached, module->dso) == BUILD_SAME)
		take_module(module, kernel, cached, !kernel->is_stand_in);
	free(cached);
}

void kernel_symbols_for_module(struct binary *module)
{
	const struct dso *dso = module->dso;
	const struct dso *image_dso = dso->guest_root ? dso->guest_kernel : module->symbols->kernel;
	const struct binary *image = image_dso ? binary_loaded(module->symbols, image_dso) : NULL;
	const char *path;
	bool live;

	if (!image)
		return;
	if (image->provenance.problem == PROBLEM_HIDDEN)
		provenance_set(&module->provenance, PROBLEM_HIDDEN, image->provenance.path);
	live = modules_need_live_kallsyms(image->kernel);
	path = live ? LIVE_KALLSYMS : image->provenance.path;
	take_module(module, image->kernel, path, live);
	if (!module->table.symbols.n && path && !strcmp(path, LIVE_KALLSYMS))
		take_unloaded_module(module, image->kernel);
}

char *kernel_symbols_notice(const struct kernel_symbols *kernel)
{
	const struct symbol_options *options = &kernel->image->symbols->options;
	const struct provenance *found = &kernel->image->provenance;

	if (kernel->image->dso->guest_root)
		return found->problem && found->path ?
			       xasprintf(
				       "%s does not have the symbols of the recorded guest's kernel",
				       found->path) :
			       NULL;
	if (found->problem == PROBLEM_HIDDEN)
		return xasprintf(
			"every address in %s is zero, so the kernel has no symbols; as root, or with kernel.kptr_restrict=0, copy /proc/kallsyms and pass it with --kallsyms",
			found->path);
	if (kernel->is_guess)
		return xasprintf(
			"kernel symbols are this machine's, but the recording is of Linux %s; pass its symbols with --kallsyms or -k",
			kernel->image->dso->release);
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

void kernel_symbols_free(struct kernel_symbols *kernel)
{
	if (!kernel)
		return;
	kallsyms_free(&kernel->kallsyms);
	kallsyms_free(&kernel->other);
	text_free(&kernel->text);
	text_free(&kernel->other_text);
	free(kernel);
}
