// SPDX-License-Identifier: GPL-2.0
#include "symbols/binary.h"

#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/file.h"
#include "symbols/unwind/cfi.h"
#include "symbols/elf/symtab.h"

static void read_program(struct binary *binary)
{
	const struct provenance *found = &binary->provenance;
	const struct image *code = found->code ?: found->debug;

	if (!code)
		return;
	symbols_pick_as_perf(&binary->table);
	/* MiniDebugInfo holds the functions that the dynamic symbol table lacks. */
	if (!found->debug)
		binary->debugdata = image_of_debugdata(code);
	if (binary->debugdata) {
		symtab_read_program(&binary->table, binary->debugdata, code);
		binary->provenance.problem = PROBLEM_NONE;
	}
	symtab_read_program(&binary->table, found->debug ?: code, code);
	plt_add_symbols(&binary->table, code);
}

static void read_module(struct binary *binary)
{
	if (!binary->provenance.debug)
		return;
	symtab_read_module(&binary->table, binary->provenance.debug);
	symbols_index(&binary->table);
}

static void read_jit_map(struct binary *binary)
{
	char *rooted = xasprintf("%s%s", binary->resolver->places.root, binary->name);
	struct provenance *found = &binary->provenance;
	const char *path = read_file(rooted, &binary->listing) ? binary->name : rooted;

	if (path != rooted && read_file(path, &binary->listing)) {
		provenance_fail(found, path);
	} else {
		jit_map_parse(&binary->table, &binary->listing);
		provenance_set(found, binary->table.symbols.n ? PROBLEM_NONE : PROBLEM_FORMAT,
			       path);
		found->origin = binary->table.symbols.n ? ORIGIN_JIT_MAP : ORIGIN_NONE;
	}
	free(rooted);
}

/* Only a file on the recorded device tells: elsewhere, it may be a faithful copy. */
static bool was_replaced(const struct binary *binary)
{
	const struct dso_identity *was = &binary->identity;
	time_t recorded_by = binary->resolver->recorded_by;
	int fd = was->ino ? open_regular(binary->name) : -1;
	bool replaced = false;
	long generation = 0;
	struct stat st;

	if (fd < 0)
		return false;
	if (!fstat(fd, &st) && st.st_dev == makedev(was->maj, was->min))
		replaced = st.st_ino != was->ino || (recorded_by && st.st_mtime > recorded_by) ||
			   (was->generation && !ioctl(fd, FS_IOC_GETVERSION, &generation) &&
			    (u32)generation != (u32)was->generation);
	close(fd);
	return replaced;
}

static void load(struct task *task)
{
	struct binary *binary = container_of(task, struct binary, load);
	const struct places *places = &binary->resolver->places;

	switch (binary->kind) {
	case DSO_USER:
		binary->provenance.replaced =
			!binary->provenance.id.size && !*places->root && was_replaced(binary);
		search_program(places, binary->name, &binary->provenance);
		read_program(binary);
		break;
	case DSO_VDSO:
		search_vdso(places, &binary->provenance);
		read_program(binary);
		break;
	case DSO_JIT:
		read_jit_map(binary);
		break;
	case DSO_MODULE:
		search_module(places, binary->name, &binary->provenance);
		read_module(binary);
		break;
	case DSO_KERNEL:
		kernel_symbols_load(binary->kernel);
		break;
	case DSO_ANON:
		binary->provenance.problem = PROBLEM_NO_FILE;
		break;
	case DSO_KSYMBOL:
		break;
	}
}

static struct binary *binary_new(struct resolver *resolver, const struct dso *dso)
{
	struct binary *binary = arena_alloc(&resolver->arena, sizeof(*binary));
	const struct symbol_options *options = &resolver->options;

	binary->resolver = resolver;
	binary->name = dso->name;
	binary->kind = dso->kind;
	binary->identity = dso->identity;
	binary->provenance.id = dso->build_id;
	binary->provenance.origin = ORIGIN_NONE;
	binary->table.demangles =
		dso_is_kernel_space(dso) ? options->demangle_kernel : !options->no_demangle;
	vec_push(&resolver->binaries, binary);
	return binary;
}

/* A recording can name one file under any number of inodes; it is loaded once. */
static struct binary **shared_binary(struct resolver *resolver, const struct dso *dso)
{
	struct {
		const char *name;
		struct build_id id;
	} __packed key = { dso->name, dso->build_id };
	u32 index = intern(&resolver->files, &key, sizeof(key));

	vec_extend(&resolver->by_file, index + 1);
	return &resolver->by_file.v[index];
}

struct binary *binary_start(struct resolver *resolver, struct dso *dso, const struct map *map)
{
	struct binary **shared, *binary;

	if (dso->binary)
		return dso->binary;
	shared = dso->kind == DSO_USER ? shared_binary(resolver, dso) : NULL;
	if (shared && *shared) {
		dso->binary = *shared;
		return dso->binary;
	}
	binary = binary_new(resolver, dso);
	dso->binary = binary;
	if (shared)
		*shared = binary;
	if (map)
		binary->module_start = map->start;
	if (dso == resolver->machine->kernel.dso)
		kernel_symbols_prepare(resolver, binary);
	if (dso->kind != DSO_KERNEL || binary->kernel)
		pool_submit(resolver->pool, &binary->load, load);
	return binary;
}

struct binary *binary_finish(struct resolver *resolver, struct dso *dso)
{
	struct binary *binary = binary_start(resolver, dso, NULL);

	pool_wait(resolver->pool, &binary->load);
	if (!binary->ready && binary->kind == DSO_MODULE && !binary->provenance.debug)
		kernel_symbols_for_module(resolver, binary, dso->short_name);
	binary->ready = true;
	return binary;
}

void binary_free(struct resolver *resolver, struct binary *binary)
{
	pool_cancel(resolver->pool, &binary->load);
	cfi_free(binary->cfi);
	source_free(resolver, binary);
	symbols_free(&binary->table);
	text_free(&binary->listing);
	image_close(binary->debugdata);
	provenance_free(&binary->provenance);
}
