// SPDX-License-Identifier: GPL-2.0
#include "annotate/decoder.h"

#include <capstone/capstone.h>
#include <dlfcn.h>

#include "symbols/elf/image.h"
#include "symbols/provenance.h"

#define QUOTE(word)    #word
#define LIBRARY(major) "libcapstone.so." QUOTE(major)
#define PLACES_KEPT    (1 << 20)

static const struct instruction_set {
	u16 machine;
	cs_arch arch;
	cs_mode mode;
} sets[] = {
	{ EM_X86_64, CS_ARCH_X86, CS_MODE_64 },
	{ EM_386, CS_ARCH_X86, CS_MODE_32 },
};

struct decoder {
	struct symbols *symbols;
	typeof(cs_open) *open;
	typeof(cs_close) *close;
	typeof(cs_disasm) *disasm;
	typeof(cs_free) *free;
	csh handles[ARRAY_SIZE(sets)];
	struct interner places;
	VEC(struct instruction) known; /* by place */
};

struct decoder *decoder_new(struct symbols *symbols, struct error *err)
{
	void *library = dlopen(LIBRARY(CS_API_MAJOR), RTLD_NOW);
	struct decoder *decoder;

	if (!library) {
		error_set(err, "instructions cannot be decoded: %s; install capstone", dlerror());
		return NULL;
	}
	decoder = xcalloc(1, sizeof(*decoder));
	decoder->symbols = symbols;
	decoder->open = dlsym(library, "cs_open");
	decoder->close = dlsym(library, "cs_close");
	decoder->disasm = dlsym(library, "cs_disasm");
	decoder->free = dlsym(library, "cs_free");
	for (size_t i = 0; i < ARRAY_SIZE(sets); i++)
		decoder->open(sets[i].arch, sets[i].mode, &decoder->handles[i]);
	return decoder;
}

void decoder_free(struct decoder *decoder)
{
	if (!decoder)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(sets); i++)
		decoder->close(&decoder->handles[i]);
	interner_free(&decoder->places);
	vec_free(&decoder->known);
	free(decoder);
}

static u8 measure(const struct decoder *decoder, u16 machine, const u8 *code, size_t size)
{
	cs_insn *decoded;
	u8 length;

	if (machine == EM_AARCH64)
		return size >= sizeof(u32) ? sizeof(u32) : 0;
	for (size_t i = 0; i < ARRAY_SIZE(sets); i++) {
		if (sets[i].machine != machine ||
		    !decoder->disasm(decoder->handles[i], code, size, 0, 1, &decoded))
			continue;
		length = decoded->size;
		decoder->free(decoded, 1);
		return length;
	}
	return 0;
}

/* The kernel patches its code, so its files do not tell what ran. */
static void read_instruction(const struct decoder *decoder, const struct location *at,
			     struct instruction *to)
{
	const struct image *image;
	size_t size;

	if (!at->dso || dso_is_kernel_space(at->dso))
		return;
	image = symbols_provenance(decoder->symbols, at->dso)->code;
	if (!image || !image_has_code(image) || at->offset >= image_size(image))
		return;
	size = min_t(size_t, image_size(image) - at->offset, INSTRUCTION_MAX);
	if (image_read(image, at->offset, to->bytes, size))
		to->size = measure(decoder, image->header.e_machine, to->bytes, size);
}

const struct instruction *decoder_fetch(struct decoder *decoder, const struct location *at)
{
	const u64 key[] = { (uintptr_t)at->dso, at->offset };
	u32 id;

	if (decoder->known.n == PLACES_KEPT) {
		interner_free(&decoder->places);
		decoder->known.n = 0;
	}
	id = intern(&decoder->places, key, sizeof(key));
	if (id == decoder->known.n)
		read_instruction(decoder, at, vec_add(&decoder->known));
	return &decoder->known.v[id];
}
