// SPDX-License-Identifier: GPL-2.0
#include "symbols/binary.h"

#include "base/lock.h"
#include "format/file-notes.h"
#include "symbols/debuginfod.h"
#include "symbols/elf/symtab.h"
#include "symbols/go/program.h"
#include "symbols/jit/jitdump.h"
#include "symbols/jit/perf-map.h"
#include "symbols/kernel/kernel.h"
#include "symbols/unwind/cfi.h"

/* The header may list every binary that was mapped. */
#define GUESSES_MAX 32

static void read_go(struct binary *binary, const struct image *code)
{
	struct provenance *found = &binary->provenance;

	if (go_read_program(&binary->go, &binary->table, code))
		found->problem = PROBLEM_NONE;
	if (!found->damaged &&
	    (!binary->go.release || binary->table.symbols.n < binary->go.count / 2))
		found->damaged = xstrdup(code->path);
}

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
	if (!found->debug && code->path && image_is_go(code))
		read_go(binary, code);
	symtab_read_program(&binary->table, found->debug ?: code, code);
	plt_add_symbols(&binary->table, code);
}

static void load_module(struct binary *binary)
{
	const struct dso *dso = binary->dso;
	struct places places = binary->symbols->places;

	if (dso->guest_root && *dso->guest_root)
		places.root = (char *)dso->guest_root;
	/* The host may have a module at the path of a guest's. */
	if (!dso->guest_root || *dso->guest_root || dso->build_id.size)
		search_module(&places, dso->name, &binary->provenance);
	else
		provenance_set(&binary->provenance, PROBLEM_MISSING, dso->name);
	if (!binary->provenance.debug) {
		kernel_symbols_for_module(binary);
		return;
	}
	symtab_read_module(&binary->table, binary->provenance.debug);
	symbol_table_index(&binary->table);
}

static void load_program(struct binary *binary)
{
	struct provenance *found = &binary->provenance;
	struct image *mapped = open_mapped_file(binary->symbols, binary->dso, binary->trust, found);

	/* Without an id, a debug file could be any build's. */
	if (mapped || binary->trust == TRUST_BUILD_ID || binary->trust == TRUST_PATH)
		search_program(&binary->symbols->places, binary->dso->name, mapped, found);
	read_program(binary);
}

static void read_jitdump(struct binary *binary)
{
	const struct jitdump *dump = binary->dso->dump;

	provenance_set(&binary->provenance, dump ? PROBLEM_NONE : PROBLEM_REUSED,
		       binary->dso->name);
	if (!dump)
		return;
	vec_for_each(code, &dump->codes) {
		if (*code->name)
			symbol_table_add(&binary->table, code->offset, code->size, code->name);
	}
	symbol_table_index(&binary->table);
	binary->provenance.origin = ORIGIN_JIT_MAP;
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

static void start_expected(struct binary *binary)
{
	if (binary->symbols->expected & PART_LINES)
		source_start(binary);
	if (binary->symbols->expected & PART_FRAMES)
		cfi_start(binary);
}

static void load(struct task *task)
{
	struct binary *binary = container_of(task, struct binary, load);
	const struct places *places = &binary->symbols->places;

	switch (binary->dso->kind) {
	case DSO_USER:
		load_program(binary);
		break;
	case DSO_VDSO:
		search_vdso(places, binary->dso->vdso_kind, binary->dso->release,
			    &binary->provenance);
		read_program(binary);
		break;
	case DSO_JIT:
		perf_map_load(binary);
		break;
	case DSO_JITDUMP:
		read_jitdump(binary);
		break;
	case DSO_MODULE:
		load_module(binary);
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
		binary->go.release = 0;
		binary->provenance.origin = ORIGIN_NONE;
	}
	binary_note_shortage(binary);
	if (binary->dso->kind == DSO_USER)
		start_expected(binary);
}

static struct binary *binary_new(struct symbols *symbols, const struct dso *dso)
{
	struct binary *binary = xcalloc(1, sizeof(*binary));
	const struct symbol_options *options = &symbols->options;

	binary->symbols = symbols;
	binary->dso = dso;
	binary->provenance.id = dso->build_id;
	binary->provenance.origin = ORIGIN_NONE;
	binary->table.demangles =
		dso_is_kernel_space(dso) ? options->demangle_kernel : !options->no_demangle;
	if (dso->kind == DSO_KERNEL)
		binary->kernel = kernel_symbols_new(binary);
	binary->place = symbols->binaries.n;
	vec_push(&symbols->binaries, binary);
	return binary;
}

/* A recording can name one file under any number of inodes; it is loaded once. */
static struct binary *shared_binary(struct symbols *symbols, const struct dso *dso)
{
	enum trust trust = trust_of(symbols, dso);
	struct {
		const char *name;
		const struct dso *owner; /* where a file is taken for one dso alone */
		struct build_id id;
		u8 trust;
	} __packed key = { dso->name, NULL, dso->build_id, trust };
	u32 index;

	if (trust == TRUST_CONTENTS)
		key.id = dso->note->id;
	if (trust == TRUST_INODE)
		key.owner = dso;
	index = intern(&symbols->files, &key, sizeof(key));
	if (index == symbols->by_file.n) {
		vec_push(&symbols->by_file, binary_new(symbols, dso));
		symbols->by_file.v[index]->trust = trust;
	}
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
	lock_patiently(&symbols->lock);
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

void symbols_expect(struct symbols *symbols, unsigned int parts)
{
	/* A download is not worth a guess, and one thread gains nothing by any. */
	if (!remote_is_wanted() && pool_threads(symbols->pool) > 1)
		symbols->expected = parts;
}

void symbols_guess(struct symbols *symbols, const struct dso *dso)
{
	if (symbols->expected && !__atomic_load_n(&dso->binary, __ATOMIC_RELAXED) &&
	    symbols->guesses < GUESSES_MAX) {
		symbols->guesses++;
		symbols_start_reading(symbols, dso);
	}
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
	symbol_table_free(&binary->later_table);
	text_free(&binary->listing);
	text_free(&binary->later_listing);
	image_close(binary->debugdata);
	provenance_free(&binary->provenance);
	free(binary);
}
