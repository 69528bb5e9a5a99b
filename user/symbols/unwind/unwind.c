// SPDX-License-Identifier: GPL-2.0
#include "symbols/unwind/unwind.h"

#include <sys/mman.h>

#include "symbols/binary.h"
#include "symbols/go/program.h"
#include "symbols/jit/jitdump.h"
#include "symbols/unwind/cfi.h"

#define SKIP	   0xff
#define PREFETCHED 1024
#define ARM64_LR   30
#define ARM64_PC   32
/* Above these bits, arm64 keeps a return address's signature. */
#define ARM64_ADDRESS (BIT_ULL(48) - 1)
/* A frame pointer further than this from the stack pointer is taken to be something else. */
#define MAX_FRAME_SIZE		 0x4000
#define MAX_GENERATED_FRAME_SIZE 0x10000
/* How Python names the stubs by which it shows its functions, and where their prologue ends. */
#define PYTHON_PREFIX	"py::"
#define PYTHON_PROLOGUE 4

/*
 * The code to which a signal handler returns, and where the kernel left the interrupted registers.
 */
struct sigreturn {
	const char *code;
	u8 code_size;
	u16 regs_offset;
	u8 reg_count;
	const u8 *regs; /* their DWARF numbers; NULL if they are in that order */
};

/* Registers go by DWARF number. */
struct architecture {
	u16 machine;
	u8 word_size;
	u8 pc, sp, fp;
	u8 sampled_count;
	const u8 *sampled; /* for each bit of a sample's mask; NULL if it is the number itself */
	struct sigreturn sigreturn;
};

static const u8 x86_64_sampled[] = { 0,	   3,	 2,    1,    4, 5, 6,  7,  16, SKIP, SKIP, SKIP,
				     SKIP, SKIP, SKIP, SKIP, 8, 9, 10, 11, 12, 13,   14,   15 };
static const u8 x86_64_context[] = { 8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7, 16 };
static const u8 i386_sampled[] = { 0, 3, 1, 2, 6, 7, 5, 4, 8 };

static const struct architecture arch_x86_64 = {
	.machine = EM_X86_64,
	.word_size = 8,
	.pc = 16,
	.sp = 7,
	.fp = 6,
	.sampled_count = ARRAY_SIZE(x86_64_sampled),
	.sampled = x86_64_sampled,
	/* mov $15, %rax; syscall */
	.sigreturn = { "\x48\xc7\xc0\x0f\0\0\0\x0f\x05", 9, 40, ARRAY_SIZE(x86_64_context),
		       x86_64_context },
};

static const struct architecture arch_i386 = {
	.machine = EM_386,
	.word_size = 4,
	.pc = 8,
	.sp = 4,
	.fp = 5,
	.sampled_count = ARRAY_SIZE(i386_sampled),
	.sampled = i386_sampled,
};

static const struct architecture arch_arm64 = {
	.machine = EM_AARCH64,
	.word_size = 8,
	.pc = ARM64_PC,
	.sp = 31,
	.fp = 29,
	.sampled_count = CFI_REGISTERS,
	/* mov x8, #139; svc #0 */
	.sigreturn = { "\x68\x11\x80\xd2\x01\0\0\xd4", 8, 312, CFI_REGISTERS, NULL },
};

struct walk {
	struct symbols *symbols;
	const struct sample *sample;
	const struct architecture *arch;
	struct cpu_state state;
	u64 pc;
	bool interrupted; /* ->pc is where the thread stopped, not a return address */
	/* Of the instruction that ->pc stands for. */
	struct binary *binary; /* NULL without its code */
	struct cfi *cfi; /* likewise */
	const struct map *map;
	const struct dso *dso;
	u64 offset;
	const struct dso *generated; /* if it is such code */
	bool sp_is_unknown; /* on arm64, a frame pointer does not tell where the frame ends */
};

enum step {
	STEP_DONE,
	STEP_OUTERMOST,
	STEP_FAILED,
};

static const struct architecture *architecture_of(const char *name, const struct sample_regs *regs)
{
	bool narrow = regs->abi == PERF_SAMPLE_REGS_ABI_32;

	if (!name)
		name = regs->mask & BIT_ULL(ARM64_PC) ? "aarch64" : "x86_64";
	if (!strcmp(name, "x86_64") || (name[0] == 'i' && ends_with(name, "86")))
		return narrow ? &arch_i386 : &arch_x86_64;
	if (starts_with(name, "aarch64") || !strcmp(name, "arm64"))
		return narrow ? NULL : &arch_arm64;
	return NULL;
}

static bool walk_init(struct walk *walk, struct symbols *symbols, const struct sample *sample)
{
	const struct sample_regs *regs = &sample->record->tail.user_regs;
	const struct architecture *arch = architecture_of(symbols->rec->arch, regs);
	const u64 *value = regs->values;

	if (!arch)
		return false;
	*walk = (struct walk){
		.symbols = symbols, .sample = sample, .arch = arch, .interrupted = true
	};
	walk->state.word_size = arch->word_size;
	for (u8 bit = 0; bit < arch->sampled_count; bit++) {
		u8 reg = arch->sampled ? arch->sampled[bit] : bit;

		if (!(regs->mask & BIT_ULL(bit)))
			continue;
		if (reg != SKIP)
			cpu_state_set(&walk->state, reg, load_u64(value));
		value++;
	}
	return true;
}

/*
 * A call may be a function's last instruction, so a return address stands for the byte before it.
 */
static u64 current_address(const struct walk *walk)
{
	return walk->pc - !walk->interrupted;
}

static bool has_code_for(const struct binary *binary, const struct architecture *arch)
{
	const struct image *code = binary->provenance.code;

	if (binary->dso->dump)
		return binary->dso->dump->header.machine == arch->machine;
	return code && code->header.e_machine == arch->machine;
}

static void enter_map(struct walk *walk, const struct map *map)
{
	const struct dso *dso = map ? map_dso(map) : NULL;
	struct binary *binary = dso ? binary_loaded(walk->symbols, dso) : NULL;

	walk->map = map;
	walk->dso = dso;
	walk->binary = binary && has_code_for(binary, walk->arch) ? binary : NULL;
	walk->cfi = walk->binary ? cfi_open(binary) : NULL;
	walk->generated = dso && dso_is_generated(dso) ? dso : NULL;
}

static const struct cfi_row *current_row(struct walk *walk)
{
	const struct space *space = walk->sample->user;
	const u64 address = current_address(walk);

	/* Most callers are in the same binary. Generated code may lie over any part of it. */
	if (!walk->map || address - walk->map->start >= walk->map->end - walk->map->start ||
	    space->generated)
		enter_map(walk, space_find(space, address));
	walk->offset = walk->map ? map_offset(walk->map, address) : address;
	return walk->cfi ? cfi_row_at(walk->cfi, walk->offset) : NULL;
}

static enum step return_to(struct walk *walk, u8 reg, bool interrupted)
{
	if (!cpu_state_get(&walk->state, reg, &walk->pc))
		return STEP_FAILED;
	if (walk->arch == &arch_arm64 && !space_find(walk->sample->user, walk->pc))
		walk->pc &= ARM64_ADDRESS;
	cpu_state_set(&walk->state, walk->arch->pc, walk->pc);
	walk->interrupted = interrupted;
	return walk->pc ? STEP_DONE : STEP_OUTERMOST;
}

static bool at_sigreturn(const struct walk *walk)
{
	const struct sigreturn *sigreturn = &walk->arch->sigreturn;

	return sigreturn->code && !walk->generated &&
	       cfi_code_is(walk->cfi, walk->offset + !walk->interrupted, sigreturn->code,
			   sigreturn->code_size);
}

/* Loads consecutive words from @address into registers. */
static bool restore(struct walk *walk, u64 address, const u8 *regs, u8 count)
{
	u64 value;

	for (u8 i = 0; i < count; i++) {
		if (!cpu_state_read(&walk->state, address + (u64)i * walk->arch->word_size, &value))
			return false;
		cpu_state_set(&walk->state, regs ? regs[i] : i, value);
	}
	return true;
}

static enum step step_over_signal(struct walk *walk, u64 sp)
{
	const struct sigreturn *sigreturn = &walk->arch->sigreturn;

	if (!restore(walk, sp + sigreturn->regs_offset, sigreturn->regs, sigreturn->reg_count))
		return STEP_FAILED;
	return return_to(walk, walk->arch->pc, true);
}

static bool in_plt(const struct walk *walk)
{
	vec_for_each(section, &walk->binary->provenance.code->sections) {
		if (walk->offset - section->header.sh_offset < section->header.sh_size &&
		    (starts_with(section->name, ".plt") || !strcmp(section->name, ".iplt")))
			return true;
	}
	return false;
}

/* lld describes no frames for its stubs; they have none of their own. */
static enum step step_out_of_stub(struct walk *walk, u64 sp)
{
	const struct architecture *arch = walk->arch;

	if (arch == &arch_arm64)
		return return_to(walk, ARM64_LR, false);
	if (!restore(walk, sp, &arch->pc, 1))
		return STEP_FAILED;
	cpu_state_set(&walk->state, arch->sp, sp + arch->word_size);
	return return_to(walk, arch->pc, false);
}

static enum step step_by_frame_pointer(struct walk *walk, u64 sp)
{
	const struct architecture *arch = walk->arch;
	const u8 record[] = { arch->fp, arch->pc };
	u64 fp;

	if (!cpu_state_get(&walk->state, arch->fp, &fp))
		return STEP_FAILED;
	if (!fp)
		return STEP_OUTERMOST;
	if (fp - sp > MAX_FRAME_SIZE || !restore(walk, fp, record, ARRAY_SIZE(record)))
		return STEP_FAILED;
	cpu_state_set(&walk->state, arch->sp, fp + ARRAY_SIZE(record) * arch->word_size);
	return return_to(walk, arch->pc, false);
}

static bool holds_return_address(struct walk *walk, u64 slot)
{
	const struct map *map;
	u64 address;

	if (!cpu_state_read(&walk->state, slot, &address))
		return false;
	if (walk->arch == &arch_arm64)
		address &= ARM64_ADDRESS;
	map = space_find(walk->sample->user, address - 1);
	return map && (map->prot & PROT_EXEC);
}

/* On x86-64 they move the stack pointer by a word, and most builds leave the frame pointer. */
static bool in_python_stub(struct walk *walk, u64 sp, u64 fp, u64 *slot)
{
	struct location at = { .dso = walk->generated, .offset = walk->offset };
	struct frame frame;
	bool may_be_bare;

	if (walk->arch != &arch_x86_64 || fp == sp)
		return false;
	frame = describe(walk->symbols, &at, 0);
	if (!frame.name || !starts_with(frame.name, PYTHON_PREFIX))
		return false;
	may_be_bare = walk->interrupted && (frame_symbol_offset(&frame) <= PYTHON_PROLOGUE ||
					    !holds_return_address(walk, sp + sizeof(u64)));
	*slot = may_be_bare && holds_return_address(walk, sp) ? sp : sp + sizeof(u64);
	return true;
}

/* Generated code may keep anything in the frame pointer, so what that leads to is checked. */
static enum step step_out_of_generated(struct walk *walk, u64 sp)
{
	const struct architecture *arch = walk->arch;
	const u8 record[] = { arch->fp, arch->pc };
	u64 fp, slot;

	if (!cpu_state_get(&walk->state, arch->fp, &fp))
		return STEP_FAILED;
	if (in_python_stub(walk, sp, fp, &slot))
		return holds_return_address(walk, slot) ? step_out_of_stub(walk, slot) :
							  STEP_FAILED;
	if (fp - sp > MAX_GENERATED_FRAME_SIZE || fp % arch->word_size ||
	    !holds_return_address(walk, fp + arch->word_size) ||
	    !restore(walk, fp, record, ARRAY_SIZE(record)))
		return STEP_FAILED;
	cpu_state_set(&walk->state, arch->sp, fp + ARRAY_SIZE(record) * arch->word_size);
	walk->sp_is_unknown = arch == &arch_arm64;
	return return_to(walk, arch->pc, false);
}

/* The frame pointer points at where it is saved, and the row says how far up the frame that is. */
static void recover_sp(struct walk *walk, const struct cfi_row *row)
{
	const struct architecture *arch = walk->arch;
	u64 fp;

	walk->sp_is_unknown = false;
	if (row->frame.kind != RULE_REGISTER_PLUS || row->frame.base != arch->sp ||
	    !cpu_state_get(&walk->state, arch->fp, &fp))
		return;
	for (const struct cfi_rule *rule = row->rules; rule < row->rules + row->rule_count;
	     rule++) {
		if (rule->reg == arch->fp && rule->kind == RULE_SAVED_IN_FRAME)
			cpu_state_set(&walk->state, arch->sp,
				      fp - rule->offset - row->frame.offset);
	}
}

static enum step step(struct walk *walk)
{
	const struct cfi_row *row = current_row(walk);
	u64 sp, pc = walk->pc;
	enum step result;

	walk->state.ran_out = false;
	if (unlikely(walk->sp_is_unknown) && row)
		recover_sp(walk, row);
	if (!cpu_state_get(&walk->state, walk->arch->sp, &sp))
		return STEP_FAILED;
	if (unlikely(walk->generated) && !row)
		return step_out_of_generated(walk, sp);
	if (!walk->binary)
		return STEP_FAILED;
	/*
	 * What arm64's vdso says of its signal frame, if anything, leaves out the interrupted
	 * function.
	 */
	if ((!row || walk->arch == &arch_arm64) && at_sigreturn(walk))
		return step_over_signal(walk, sp);
	if (!row)
		return in_plt(walk) ? step_out_of_stub(walk, sp) : step_by_frame_pointer(walk, sp);
	if (row->is_outermost)
		return STEP_OUTERMOST;
	if (!cfi_apply(row, &walk->state, walk->arch->sp))
		return STEP_FAILED;
	result = return_to(walk, row->return_reg, row->is_signal_frame);
	if (result == STEP_DONE && walk->pc == pc && walk->state.regs[walk->arch->sp] == sp)
		return STEP_FAILED;
	return result;
}

void unwind_stack(struct symbols *symbols, const struct sample *sample, u32 max_stack,
		  struct callchain *chain)
{
	const struct sample_tail *tail = &sample->record->tail;
	enum step result = STEP_DONE;
	struct walk walk;

	if (!walk_init(&walk, symbols, sample)) {
		symbols->cannot_unwind = true;
		return;
	}
	if (!cpu_state_get(&walk.state, walk.arch->pc, &walk.pc) || !walk.pc)
		return;
	cpu_state_get(&walk.state, walk.arch->sp, &walk.state.stack_start);
	/* perf does not read the last word of the dump. */
	walk.state.stack = cursor_over(tail->stack, tail->stack_size - 1, symbols->rec->swapped);
	/* The dump has waited for a round, and left the cache. */
	for (size_t at = 0; at < min_t(u64, tail->stack_size, PREFETCHED); at += CACHE_LINE)
		__builtin_prefetch(tail->stack + at);
	/* Each call takes a word of the stack at least, whatever wrong unwind data may say. */
	max_stack = min_t(u64, max_stack, tail->stack_size / walk.arch->word_size + 2);
	for (u32 depth = 0; depth < max_stack && result == STEP_DONE; depth++) {
		const u64 ip = current_address(&walk);

		result = step(&walk);
		vec_push(chain, ((struct location){ walk.dso, walk.offset, ip,
						    PERF_RECORD_MISC_USER, .unwound = true }));
	}
	if (result == STEP_FAILED)
		chain->end = walk.state.ran_out ? CHAIN_DUMP_TOO_SMALL : CHAIN_NO_UNWIND_DATA;
	else
		chain->end = result == STEP_DONE ? CHAIN_DEPTH_LIMIT : CHAIN_COMPLETE;
}

u64 unwind_leaf_caller(struct symbols *symbols, const struct sample *sample, u64 pc)
{
	struct walk walk;

	if (!walk_init(&walk, symbols, sample) || walk.arch != &arch_arm64)
		return 0;
	/*
	 * With no stack to read, the step succeeds only if the return address is still in its
	 * register.
	 */
	walk.pc = pc;
	cpu_state_set(&walk.state, walk.arch->sp, 0);
	return step(&walk) == STEP_DONE ? current_address(&walk) : 0;
}

static bool row_omits_frame_pointer(const struct cfi_row *row, const struct architecture *arch)
{
	bool saved = false, saves_return = false;

	if (row->is_outermost || row->frame.kind != RULE_REGISTER_PLUS ||
	    row->frame.base != arch->sp)
		return false;
	for (u8 i = 0; i < row->rule_count; i++) {
		saved |= row->rules[i].reg == arch->fp;
		saves_return |= row->rules[i].reg == row->return_reg;
	}
	/* On arm64, frames are described from the stack pointer either way. */
	if (arch == &arch_arm64)
		return saves_return && !saved;
	/* Beyond the return address, and the frame pointer that a prologue has just pushed. */
	return row->frame.offset > (u64)arch->word_size * (1 + saved);
}

bool omits_frame_pointer(struct symbols *symbols, const struct location *at)
{
	static const struct architecture *const all[] = { &arch_x86_64, &arch_i386, &arch_arm64 };
	struct binary *binary = binary_loaded(symbols, at->dso);

	/* Go keeps one, but describes its frames from the stack pointer. */
	if (binary->provenance.code && image_is_go(binary->provenance.code))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(all); i++) {
		const struct cfi_row *row = has_code_for(binary, all[i]) ?
						    cfi_row_at(cfi_open(binary), at->offset) :
						    NULL;

		if (row)
			return row_omits_frame_pointer(row, all[i]);
	}
	return false;
}
