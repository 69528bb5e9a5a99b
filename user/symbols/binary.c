// SPDX-License-Identifier: GPL-2.0
#include "symbols/binary.h"

#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/file.h"
#include "symbols/elf/symtab.h"
#include "symbols/jit/perf-map.h"
#include "symbols/kernel/kernel.h"
#include "symbols/unwind/cfi.h"

static void read_program(struct binary *binary)
{
	const struct provenance *found = &binary->provenance;
	const struct image *code = found->code ?: found->debug;

	if (!code)
		return;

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
	if (!binary->provenance.debug) {
		kernel_symbols_for_module(binary);
		return;
	}
	symtab_read_module(&binary->table, binary->provenance.debug);
	symbol_table_index(&binary->table);
}

static void read_jit_map(struct binary *binary)
{
	char *rooted = xasprintf("%s%s", binary->symbols->places.root, binary->dso->name);
	struct provenance *found = &binary->provenance;
	const char *path = read_file(rooted, &binary->listing) ? binary->dso->name : rooted;

	if (path != rooted && read_file(path, &binary->listing)) {
		provenance_fail(found, path);
	} else {
		perf_map_parse(&binary->table, &binary->listing);
		provenance_set(found, binary->table.symbols.n ? PROBLEM_NONE : PROBLEM_FORMAT,
			       path);
		found->origin = binary->table.symbols.n ? ORIGIN_JIT_MAP : ORIGIN_NONE;
	}
	free(rooted);
}

/* Only a file on the recorded device tells: elsewhere, it may be a faithful copy. */
static bool was_replaced(const struct binary *binary)
{
	const struct dso_identity *was = &binary->dso->identity;
	time_t recorded_by = binary->symbols->recorded_by;
	int fd = was->ino ? open_regular(binary->dso->name) : -1;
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

static void read_announced(struct binary *binary)
{
	const struct dso *dso = binary->dso;

	symbol_table_add(&binary->table, dso->address, dso->size, dso->symbol)->shown_name =
		dso->symbol;
	symbol_table_index(&binary->table);
}

void binary_note_shortage(struct binary *binary)
{
	int errnum = shortage_take();

	if (errnum)
		binary->symbols->shortage = errnum;
}

static void load(struct task *task)
{
	struct binary *binary = container_of(task, struct binary, load);
	const struct places *places = &binary->symbols->places;

	switch (binary->dso->kind) {
	case DSO_USER:
		binary->provenance.replaced =
			!binary->provenance.id.size && !*places->root && was_replaced(binary);
		search_program(places, binary->dso->name, &binary->provenance);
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
		search_module(places, binary->dso->name, &binary->provenance);
		read_module(binary);
		break;
	case DSO_KERNEL:
		kernel_symbols_load(binary->kernel);
		break;
	case DSO_ANON:
		binary->provenance.problem = PROBLEM_NO_FILE;
		break;
	case DSO_KSYMBOL:
		read_announced(binary);
		break;
	}
	if (!provenance_detach(&binary->provenance)) {
		symbol_table_free(&binary->table);
		binary->provenance.origin = ORIGIN_NONE;
	}
	binary_note_shortage(binary);
}

static struct binary *binary_new(struct symbols *symbols, const struct dso *dso)
{
	struct binary *binary = arena_alloc(&symbols->arena, sizeof(*binary));
	const struct symbol_options *options = &symbols->options;

	binary->symbols = symbols;
	binary->dso = dso;
	binary->provenance.id = dso->build_id;
	binary->provenance.origin = ORIGIN_NONE;
	binary->table.demangles =
		dso_is_kernel_space(dso) ? options->demangle_kernel : !options->no_demangle;
	if (dso->kind == DSO_KERNEL)
		binary->kernel = kernel_symbols_new(binary);
	pthread_mutex_init(&binary->lock, NULL);
	pthread_mutex_init(&binary->cfi_lock, NULL);
	vec_push(&symbols->binaries, binary);
	return binary;
}

/* A recording can name one file under any number of inodes; it is loaded once. */
static struct binary *shared_binary(struct symbols *symbols, const struct dso *dso)
{
	struct {
		const char *name;
		struct build_id id;
	} __packed key = { dso->name, dso->build_id };
	u32 index = intern(&symbols->files, &key, sizeof(key));

	if (index == symbols->by_file.n)
		vec_push(&symbols->by_file, binary_new(symbols, dso));
	return symbols->by_file.v[index];
}

/* NOLINTNEXTLINE(misc-no-recursion): a host has none */
struct binary *binary_of(struct symbols *symbols, const struct dso *dso)
{
	struct binary *binary = __atomic_load_n(&dso->binary, __ATOMIC_ACQUIRE);

	if (binary)
		return binary;
	if (dso->kind == DSO_KERNEL && dso->host)
		binary = binary_of(symbols, dso->host);
	pthread_mutex_lock(&symbols->lock);
	if (!dso->binary) {
		if (!binary)
			binary = dso->kind == DSO_USER ? shared_binary(symbols, dso) :
							 binary_new(symbols, dso);
		/* To everything else the dso is constant; this only remembers the answer. */
		__atomic_store_n(&((struct dso *)dso)->binary, binary, __ATOMIC_RELEASE);
	}
	pthread_mutex_unlock(&symbols->lock);
	return dso->binary;
}

struct binary *binary_load(struct symbols *symbols, const struct dso *dso)
{
	struct binary *binary = binary_of(symbols, dso);

	pool_finish_once(symbols->pool, &binary->load, load);
	atomic_store_explicit(&binary->used, true, memory_order_release);
	return binary;
}

void symbols_start_reading(struct symbols *symbols, const struct dso *dso)
{
	pool_start_once(symbols->pool, &binary_of(symbols, dso)->load, load);
}

bool symbols_at_hand(struct symbols *symbols, const struct dso *dso)
{
	struct binary *binary = binary_of(symbols, dso);

	return binary->used || pool_try_once(symbols->pool, &binary->load, load);
}

void binary_free(struct binary *binary)
{
	cfi_free(binary->cfi);
	source_free(binary);
	kernel_symbols_free(binary->kernel);
	symbol_table_free(&binary->table);
	text_free(&binary->listing);
	image_close(binary->debugdata);
	provenance_free(&binary->provenance);
	arena_free(&binary->arena);
}
