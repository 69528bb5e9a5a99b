// SPDX-License-Identifier: GPL-2.0
#include "annotate/capstone.h"

#include <capstone/capstone.h>
#include <elf.h>

#include "base/library.h"

#define QUOTE(word)    #word
#define LIBRARY(major) "libcapstone.so." QUOTE(major)

static bool is_in_group(const cs_insn *decoded, u8 group)
{
	return memchr(decoded->detail->groups, group, decoded->detail->groups_count);
}

static void classify_x86(const cs_insn *decoded, struct instruction *to)
{
	const cs_x86 *x86 = &decoded->detail->x86;

	if (is_in_group(decoded, CS_GRP_CALL))
		to->flow = FLOW_CALL;
	else if (is_in_group(decoded, CS_GRP_RET))
		to->flow = FLOW_RETURN;
	else if (is_in_group(decoded, CS_GRP_JUMP) || is_in_group(decoded, CS_GRP_BRANCH_RELATIVE))
		to->flow = FLOW_JUMP;
	for (const cs_x86_op *op = x86->operands; op < x86->operands + x86->op_count; op++) {
		if (op->type == X86_OP_MEM && op->mem.base == X86_REG_RIP) {
			to->aim = AIM_OPERAND;
			to->target_address = decoded->address + decoded->size + op->mem.disp;
		} else if (op->type == X86_OP_IMM && x86->op_count == 1 &&
			   (to->flow == FLOW_CALL || to->flow == FLOW_JUMP)) {
			to->aim = AIM_DIRECT;
			to->target_address = op->imm;
		}
	}
}

static void classify_arm64(const cs_insn *decoded, struct instruction *to)
{
	const cs_arm64 *arm64 = &decoded->detail->arm64;
	const cs_arm64_op *last = arm64->op_count ? &arm64->operands[arm64->op_count - 1] : NULL;

	/* Releases of the library disagree on the groups of these. */
	if (decoded->id == ARM64_INS_BL || starts_with(decoded->mnemonic, "blr"))
		to->flow = FLOW_CALL;
	else if (starts_with(decoded->mnemonic, "ret"))
		to->flow = FLOW_RETURN;
	else if (is_in_group(decoded, CS_GRP_JUMP))
		to->flow = FLOW_JUMP;
	if (!last || last->type != ARM64_OP_IMM || (!to->flow && decoded->id != ARM64_INS_ADR))
		return;
	to->aim = to->flow ? AIM_DIRECT : AIM_OPERAND;
	to->target_address = last->imm;
}

static const struct instruction_set {
	u16 machine;
	cs_arch arch;
	cs_mode mode;
	void (*classify)(const cs_insn *decoded, struct instruction *to);
} sets[] = {
	{ EM_X86_64, CS_ARCH_X86, CS_MODE_64, classify_x86 },
	{ EM_386, CS_ARCH_X86, CS_MODE_32, classify_x86 },
	{ EM_AARCH64, CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, classify_arm64 },
};

struct capstone {
	typeof(cs_open) *cs_open;
	typeof(cs_option) *cs_option;
	typeof(cs_malloc) *cs_malloc;
	typeof(cs_disasm_iter) *cs_disasm_iter;
	typeof(cs_free) *cs_free;
	typeof(cs_close) *cs_close;
	struct engine {
		csh handle;
		cs_insn *decoded; /* NULL if the library was built without this set */
	} engines[ARRAY_SIZE(sets)];
};

static void start_engine(struct capstone *capstone, size_t index, bool intel_syntax)
{
	struct engine *engine = &capstone->engines[index];

	if (capstone->cs_open(sets[index].arch, sets[index].mode, &engine->handle))
		return;
	capstone->cs_option(engine->handle, CS_OPT_DETAIL, CS_OPT_ON);
	if (sets[index].arch == CS_ARCH_X86 && !intel_syntax)
		capstone->cs_option(engine->handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
	engine->decoded = capstone->cs_malloc(engine->handle);
}

struct capstone *capstone_load(bool intel_syntax, struct error *err)
{
	struct capstone *capstone = xcalloc(1, sizeof(*capstone));
	const struct import imports[] = {
		IMPORT(capstone, cs_open),	  IMPORT(capstone, cs_option),
		IMPORT(capstone, cs_malloc),	  IMPORT(capstone, cs_free),
		IMPORT(capstone, cs_disasm_iter), IMPORT(capstone, cs_close),
	};

	if (library_load(LIBRARY(CS_API_MAJOR), imports, ARRAY_SIZE(imports), err)) {
		error_append(err, "; install capstone, which decodes instructions");
		free(capstone);
		return NULL;
	}
	for (size_t i = 0; i < ARRAY_SIZE(sets); i++)
		start_engine(capstone, i, intel_syntax);
	return capstone;
}

void capstone_free(struct capstone *capstone)
{
	for (size_t i = 0; i < ARRAY_SIZE(sets); i++) {
		if (!capstone->engines[i].decoded)
			continue;
		capstone->cs_free(capstone->engines[i].decoded, 1);
		capstone->cs_close(&capstone->engines[i].handle);
	}
	free(capstone);
}

static size_t set_of(u16 machine)
{
	size_t index = 0;

	while (index < ARRAY_SIZE(sets) && sets[index].machine != machine)
		index++;
	return index;
}

bool capstone_knows(u16 machine)
{
	return set_of(machine) < ARRAY_SIZE(sets);
}

/* A direct target is the last operand. */
static size_t length_before_target(const char *operands)
{
	const char *blank = strrchr(operands, ' ');

	return blank ? blank + 1 - operands : 0;
}

bool capstone_decode(struct capstone *capstone, u16 machine, size_t size, struct instruction *to,
		     struct arena *arena)
{
	const size_t set = set_of(machine);
	const struct engine *engine = &capstone->engines[set];
	cs_insn *decoded = engine->decoded;
	uint64_t address = to->address;
	const u8 *bytes = to->bytes;

	if (!decoded || !capstone->cs_disasm_iter(engine->handle, &bytes, &size, &address, decoded))
		return false;
	sets[set].classify(decoded, to);
	to->size = decoded->size;
	to->mnemonic = arena_strdup(arena, decoded->mnemonic);
	to->operands = arena_copy(arena, decoded->op_str,
				  to->aim == AIM_DIRECT ? length_before_target(decoded->op_str) :
							  strlen(decoded->op_str));
	return true;
}
