// SPDX-License-Identifier: GPL-2.0
#include "annotate/decoder.h"

#include <elf.h>

#include "annotate/capstone.h"
#include "annotate/x86-length.h"

#define PLACES_KEPT (1 << 20)

struct decoder {
	struct capstone *capstone;
	struct code_reader *reader;
	struct text scratch;

	/* For decoder_fetch(). */
	struct interner places;
	VEC(struct sampled_instruction) known; /* by place */
	struct arena words;
	struct code code;
};

struct decoder *decoder_new(struct symbols *symbols, bool intel_syntax, struct error *err)
{
	struct capstone *capstone = capstone_load(intel_syntax, err);
	struct decoder *decoder;

	if (!capstone)
		return NULL;
	decoder = xcalloc(1, sizeof(*decoder));
	decoder->capstone = capstone;
	decoder->reader = code_reader_new(symbols);
	return decoder;
}

static void forget_places(struct decoder *decoder)
{
	interner_free(&decoder->places);
	vec_free(&decoder->known);
	arena_free(&decoder->words);
}

void decoder_free(struct decoder *decoder)
{
	if (!decoder)
		return;
	forget_places(decoder);
	capstone_free(decoder->capstone);
	code_reader_free(decoder->reader);
	text_free(&decoder->scratch);
	text_free(&decoder->code.bytes);
	free(decoder);
}

int decoder_read(struct decoder *decoder, const struct location *at, size_t size, struct code *code,
		 struct error *err)
{
	if (code_read(decoder->reader, at, size, code, err))
		return -1;
	if (capstone_knows(code->machine))
		return 0;
	return fail(
		err,
		"its code is for ELF machine %u, and only x86-64, i386 and arm64 are decoded; use --by-line",
		code->machine);
}

/* 0 if only capstone can tell. */
static u8 measure(u16 machine, const u8 *bytes, size_t size)
{
	if (machine == EM_AARCH64)
		return size >= sizeof(u32) ? sizeof(u32) : 0;
	return x86_regular_length(bytes, size, machine == EM_X86_64);
}

static struct instruction blank_at(const struct code *code, size_t from)
{
	return (struct instruction){ .address = code->address + from,
				     .bytes = (const u8 *)code->bytes.v + from };
}

struct instruction decoder_spell(struct decoder *decoder, const struct code *code, size_t from,
				 u8 size, struct arena *arena)
{
	struct instruction found = blank_at(code, from);
	struct text *words = &decoder->scratch;

	words->n = 0;
	for (u8 i = 0; i < size; i++)
		text_printf(words, "%s0x%02x", i ? ", " : "", found.bytes[i]);
	found.size = size;
	found.mnemonic = ".byte";
	found.operands = arena_copy(arena, words->v, words->n);
	return found;
}

static void name_target(struct decoder *decoder, const struct code *code, size_t from,
			struct instruction *to)
{
	if (code_relocated(decoder->reader, code, from, to->size, &to->target)) {
		to->aim = to->aim ?: AIM_OPERAND;
		to->target_address = 0;
	} else if (to->aim &&
		   !(to->aim == AIM_OPERAND && to->flow &&
		     code_pointee(decoder->reader, code, to->target_address, &to->target))) {
		to->target = code_target(decoder->reader, code, to->target_address);
	}
}

struct instruction decoder_decode(struct decoder *decoder, const struct code *code, size_t from,
				  struct arena *arena)
{
	struct instruction found = blank_at(code, from);
	const size_t left = code->bytes.n - from;
	const u8 length = measure(code->machine, found.bytes, left);

	/* The library takes some instructions that it does not know for shorter ones. */
	found.is_known = capstone_decode(decoder->capstone, code->machine, left, &found, arena) &&
			 (!length || length == found.size);
	if (!found.is_known)
		found = decoder_spell(decoder, code, from, length ?: 1, arena);
	found.is_measured = found.is_known || length;
	name_target(decoder, code, from, &found);
	return found;
}

void text_target(struct text *out, const struct code_target *target)
{
	text_puts(out, target->name);
	if (!target->beyond)
		return;
	text_puts(out, target->beyond < 0 ? "-0x" : "+0x");
	text_hex(out, target->beyond < 0 ? -(u64)target->beyond : (u64)target->beyond, 0);
}

void text_assembly(struct text *out, const struct instruction *instruction, int width)
{
	const bool has_address = instruction->target_address || !instruction->target.name;

	if (!*instruction->operands && !instruction->aim) {
		text_puts(out, instruction->mnemonic);
		return;
	}
	text_pad(out, instruction->mnemonic, -width);
	text_putc(out, ' ');
	text_puts(out, instruction->operands);
	if (!instruction->aim)
		return;
	if (instruction->aim == AIM_OPERAND)
		text_puts(out, "  # ");
	if (has_address)
		text_hex(out, instruction->target_address, 0);
	if (!instruction->target.name)
		return;
	text_puts(out, has_address ? " <" : "<");
	text_target(out, &instruction->target);
	text_putc(out, '>');
}

static void fetch(struct decoder *decoder, const struct location *at,
		  struct sampled_instruction *to)
{
	const struct code *code = &decoder->code;
	struct instruction found;
	struct error ignored;

	if (!at->dso || decoder_read(decoder, at, INSTRUCTION_MAX, &decoder->code, &ignored))
		return;
	found = decoder_decode(decoder, code, 0, &decoder->words);
	to->size = found.is_measured ? found.size : 0;
	memcpy(to->bytes, found.bytes, to->size);
	decoder->scratch.n = 0;
	text_assembly(&decoder->scratch, &found, 0);
	to->assembly = arena_copy(&decoder->words, decoder->scratch.v, decoder->scratch.n);
}

const struct sampled_instruction *decoder_fetch(struct decoder *decoder, const struct location *at)
{
	const u64 key[] = { (uintptr_t)at->dso, at->offset };
	u32 id;

	if (decoder->known.n == PLACES_KEPT)
		forget_places(decoder);
	id = intern(&decoder->places, key, sizeof(key));
	if (id == decoder->known.n)
		fetch(decoder, at, vec_add(&decoder->known));
	return &decoder->known.v[id];
}
