// SPDX-License-Identifier: GPL-2.0
#include "symbols/code.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "symbols/binary.h"
#include "symbols/demangle.h"
#include "symbols/elf/references.h"
#include "symbols/elf/symtab.h"
#include "symbols/jit/callees.h"
#include "symbols/kernel/kcore.h"

struct code_reader {
	struct symbols *symbols;
	struct image *kcore;
	bool tried_kcore;
	struct table references; /* by image */
	struct table callees; /* by jitdump */
	struct interner names;
};

struct code_reader *code_reader_new(struct symbols *symbols)
{
	return xmemdup(&(struct code_reader){ .symbols = symbols }, sizeof(struct code_reader));
}

void code_reader_free(struct code_reader *reader)
{
	table_for_each(slot, &reader->references) {
		references_free(slot->value);
		free(slot->value);
	}
	table_for_each(slot, &reader->callees) {
		vec_free((struct jit_callees *)slot->value);
		free(slot->value);
	}
	table_free(&reader->references);
	table_free(&reader->callees);
	interner_free(&reader->names);
	image_close(reader->kcore);
	free(reader);
}

/* Where some code lies in a file, and how much follows it there. */
struct extent {
	u64 offset, size;
};

static struct extent extent_in_segment(const struct image *image, u64 address)
{
	vec_for_each(segment, &image->segments) {
		const u64 into = address - segment->p_vaddr;

		if (into < segment->p_filesz)
			return (struct extent){ segment->p_offset + into,
						segment->p_filesz - into };
	}
	return (struct extent){};
}

/* As objdump does, this counts a module's addresses from the start of each section. */
static struct extent extent_in_module(const struct image *image, u64 offset, u64 *address)
{
	u64 *starts = lay_out_module(image);
	struct extent extent = {};

	for (size_t i = 0; i < image->sections.n && !extent.size; i++) {
		const GElf_Shdr *header = &image->sections.v[i].header;

		*address = offset - starts[i];
		if (starts[i] != NOT_PLACED && header->sh_type != SHT_NOBITS &&
		    *address < header->sh_size)
			extent = (struct extent){ header->sh_offset + *address,
						  header->sh_size - *address };
	}
	free(starts);
	return extent;
}

static int read_from_file(struct binary *binary, size_t size, struct code *code, struct error *err)
{
	const struct image *image = binary->provenance.code;
	struct extent extent = { code->start.offset, UINT64_MAX };

	code->image = image;
	code->machine = image->header.e_machine;
	code->address = source_link_address(binary, code->start.offset);
	code->origin = CODE_OF_PROGRAM;
	if (binary->kernel) {
		code->origin = CODE_OF_VMLINUX;
		extent = extent_in_segment(image, code->address);
	} else if (binary->dso->kind == DSO_MODULE) {
		code->origin = CODE_OF_MODULE;
		extent = extent_in_module(image, code->start.offset, &code->address);
	}
	size = min_t(u64, size, extent.size);
	size = extent.offset < image_size(image) ? min(size, image_size(image) - extent.offset) : 0;
	if (!size || !image_read(image, extent.offset, text_room(&code->bytes, size), size))
		return fail(err, "%s is cut, or has changed since it was opened; put it back",
			    image->path ?: binary->dso->name);
	code->bytes.n = size;
	code->is_unchecked = binary->provenance.is_unchecked;
	binary->gave_unchecked_code = code->is_unchecked;
	return 0;
}

static int read_from_kcore(struct code_reader *reader, size_t size, struct code *code,
			   struct error *err)
{
	const struct frame frame = describe(reader->symbols, &code->start, 0);
	const struct dso *owner = code->start.dso->host ?: code->start.dso;

	if (!reader->tried_kcore)
		reader->kcore = kcore_open(reader->symbols);
	reader->tried_kcore = true;
	if (reader->kcore && frame.symbol && kcore_has(reader->symbols, &frame) &&
	    kcore_read(reader->kcore, code->start.ip, text_room(&code->bytes, size), size)) {
		code->origin = CODE_OF_KCORE;
		code->machine = reader->kcore->header.e_machine;
		code->address = code->start.ip;
		code->bytes.n = size;
		return 0;
	}
	if (owner->kind == DSO_KSYMBOL)
		return fail(err, "the kernel generated it; annotate as root, while it is loaded");
	return fail(
		err,
		"its names are from kallsyms, which has no code; %s, or annotate as root on the recorded boot, with /proc/kcore and without --kallsyms",
		owner->kind == DSO_MODULE ? "cache its .ko file with 'perf buildid-cache -a'" :
					    "pass its vmlinux with -k");
}

static int read_from_jitdump(const struct jitdump *dump, size_t size, struct code *code,
			     struct error *err)
{
	const u64 offset = code->start.offset;
	const struct jit_code *function = dump ? jitdump_code_at(dump, offset) : NULL;

	if (!function)
		return fail(err, "its jitdump has no code there; 'perfx-read explain' says why");
	code->origin = CODE_OF_JITDUMP;
	code->machine = dump->header.machine;
	code->address = function->address + (offset - function->offset);
	text_put(&code->bytes, dump->bytes + offset,
		 min_t(u64, size, function->offset + function->size - offset));
	return 0;
}

struct location code_home(struct symbols *symbols, const struct location *at)
{
	struct location hosted = *at;
	const struct symbol *symbol;

	if (at->dso->kind != DSO_KSYMBOL || !at->dso->host)
		return *at;
	hosted.dso = at->dso->host;
	symbol = describe(symbols, &hosted, 0).symbol;
	return symbol && symbol->start == at->dso->address &&
			       !strcmp(symbol->raw_name, at->dso->symbol) ?
		       hosted :
		       *at;
}

int code_read(struct code_reader *reader, const struct location *at, size_t size, struct code *code,
	      struct error *err)
{
	struct binary *binary;

	*code = (struct code){ .bytes = code->bytes, .start = code_home(reader->symbols, at) };
	code->bytes.n = 0;
	binary = binary_loaded(reader->symbols, code->start.dso);
	if (at->dso->kind == DSO_JITDUMP)
		return read_from_jitdump(at->dso->dump, size, code, err);
	if (at->dso->kind == DSO_JIT)
		return fail(
			err,
			"a perf map has no code; have the runtime write a jitdump (node --perf-prof, python -X perf_jit), and record with -k monotonic");
	/* A module's or the kernel's file counts only if the names are from it. */
	if (binary->provenance.code && (binary->provenance.debug || !dso_is_kernel_space(at->dso)))
		return read_from_file(binary, size, code, err);
	if (dso_is_kernel_space(at->dso) && !binary->provenance.debug)
		return read_from_kcore(reader, size, code, err);
	return fail(
		err,
		"%s is missing or another build, and a debug file has no code; put the recorded build back, or under a folder that you pass with --symfs",
		at->dso->name);
}

static struct code_target target_at(struct code_reader *reader, const struct dso *dso, u64 offset)
{
	const struct frame frame =
		describe(reader->symbols, &(struct location){ .dso = dso, .offset = offset }, 0);

	return (struct code_target){ frame, frame.name,
				     frame.symbol ? (s64)frame_symbol_offset(&frame) : 0 };
}

static bool find_callee(struct code_reader *reader, const struct jitdump *dump, u64 address,
			u64 *offset)
{
	struct jit_callees *callees = table_get(&reader->callees, (uintptr_t)dump);

	if (!callees) {
		callees = xcalloc(1, sizeof(*callees));
		jit_callees_read(callees, dump);
		table_put(&reader->callees, (uintptr_t)dump, callees);
	}
	return jit_callees_find(callees, address, offset);
}

static bool is_in_same_function(const struct jitdump *dump, u64 offset, u64 other)
{
	return jitdump_code_at(dump, offset) == jitdump_code_at(dump, other);
}

struct code_target code_target(struct code_reader *reader, const struct code *code, u64 address)
{
	const struct dso *dso = code->start.dso;
	u64 offset = code->start.offset + (address - code->address);
	struct code_target target;

	if (code->origin == CODE_OF_PROGRAM && code->image->segments.n &&
	    !image_offset_of(code->image, address, &offset))
		return (struct code_target){};
	if (code->origin == CODE_OF_JITDUMP &&
	    !is_in_same_function(dso->dump, code->start.offset, offset) &&
	    !find_callee(reader, dso->dump, address, &offset))
		return (struct code_target){};
	target = target_at(reader, dso, offset);
	if (!target.name && code->origin == CODE_OF_KCORE)
		target = target_at(reader, reader->symbols->kernel, address);
	target.frame.at.ip = code->start.ip + (address - code->address);
	return target;
}

static const struct references *references_of(struct code_reader *reader, const struct image *image)
{
	struct references *references = table_get(&reader->references, (uintptr_t)image);

	if (!references) {
		references = xcalloc(1, sizeof(*references));
		references_read(references, image);
		table_put(&reader->references, (uintptr_t)image, references);
	}
	return references;
}

static struct code_target follow(struct code_reader *reader, const struct code *code,
				 const struct reference *reference, u64 further)
{
	const s64 addend = (s64)(reference->addend + further);
	struct code_target target = { .name = reference->name, .beyond = addend };
	char *plain;

	if (!reference->name)
		return target_at(reader, code->start.dso, addend);
	plain = code->start.dso->binary->table.demangles ? demangle(reference->name) : NULL;
	if (plain)
		target.name = intern_string(&reader->names, plain);
	free(plain);
	return target;
}

bool code_pointee(struct code_reader *reader, const struct code *code, u64 address,
		  struct code_target *target)
{
	const struct reference *reference =
		code->origin == CODE_OF_PROGRAM ?
			references_find(references_of(reader, code->image), address, 1) :
			NULL;

	if (reference)
		*target = follow(reader, code, reference, 0);
	return reference;
}

bool code_relocated(struct code_reader *reader, const struct code *code, size_t from, size_t size,
		    struct code_target *target)
{
	const u64 place = code->start.offset + from;
	const struct reference *reference =
		code->origin == CODE_OF_MODULE ?
			references_find(references_of(reader, code->image), place, size) :
			NULL;

	if (reference)
		*target = follow(reader, code, reference,
				 reference->is_relative ? place + size - reference->place : 0);
	return reference;
}

static u64 modified(const struct image *image)
{
	return image && image->opened.st_ino ? timespec_ns(&image->opened.st_mtim) : UINT64_MAX;
}

/* A copy may be younger than the original, so the oldest file of that build counts. */
u64 code_built_by(struct symbols *symbols, const struct dso *dso)
{
	const struct provenance *found = symbols_provenance(symbols, dso);
	const struct recording *rec = symbols->rec;
	char *path = places_path(&symbols->places, dso->name);
	const int fd = found->id.size ? open_regular(path) : -1;
	u64 time = min(modified(found->code), modified(found->debug));

	if (fd >= 0 && file_has_build_id(fd, &found->id))
		time = min(time, file_times(fd).modified);
	if (fd >= 0)
		close(fd);
	free(path);
	return rec->is_live || !rec->times.modified ? time : min(time, rec->times.modified);
}
