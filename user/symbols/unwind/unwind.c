// SPDX-License-Identifier: GPL-2.0
#include "symbols/unwind/unwind.h"

#include "symbols/binary.h"
#include "symbols/unwind/cfi.h"

#define SKIP	 0xff
#define ARM64_LR 30
#define ARM64_PC 32
/* Above these bits, arm64 keeps a return address's signature. */
#define ARM64_ADDRESS (BIT_ULL(48) - 1)
/* A frame pointer further than this from the stack pointer is taken to be something else. */
#define MAX_FRAME_SIZE 0x4000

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
	u8 word_size, reg_count;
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
	.reg_count = 17,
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
	.reg_count = 9,
	.pc = 8,
	.sp = 4,
	.fp = 5,
	.sampled_count = ARRAY_SIZE(i386_sampled),
	.sampled = i386_sampled,
};

static const struct architecture arch_arm64 = {
	.machine = EM_AARCH64,
	.word_size = 8,
	.reg_count = 32,
	.pc = ARM64_PC,
	.sp = 31,
	.fp = 29,
	.sampled_count = CFI_REGISTERS,
	/* mov x8, #139; svc #0 */
	.sigreturn = { "\x68\x11\x80\xd2\x01\0\0\xd4", 8, 312, CFI_REGISTERS, NULL },
};

struct walk {
	struct resolver *resolver;
	const struct thread *thread;
	const struct architecture *arch;
	struct cpu_state state;
	u64 pc;
	bool interrupted; /* ->pc is where the thread stopped, not a return address */
	/* Of the instruction that ->pc stands for. */
	const struct image *code;
	u64 offset;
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

static bool walk_init(struct walk *walk, struct resolver *resolver, const struct thread *thread,
		      const struct record *sample)
{
	const struct sample_regs *regs = &sample->tail.user_regs;
	const struct architecture *arch = architecture_of(resolver->machine->rec->arch, regs);
	const u64 *value = regs->values;

	if (!arch)
		return false;
	*walk = (struct walk){
		.resolver = resolver, .thread = thread, .arch = arch, .interrupted = true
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

static struct cfi *cfi_of(struct binary *binary, const struct architecture *arch)
{
	const struct image *code = binary->provenance.code;

	if (!code || code->header.e_machine != arch->machine)
		return NULL;
	if (unlikely(!binary->cfi))
		binary->cfi = cfi_new(&binary->provenance, arch->reg_count);
	return binary->cfi;
}

static const struct cfi_row *current_row(struct walk *walk)
{
	struct location location;
	struct binary *binary;

	walk->code = NULL;
	resolver_locate(walk->resolver, walk->thread, PERF_RECORD_MISC_USER, current_address(walk),
			&location);
	if (!location.dso)
		return NULL;
	binary = binary_loaded(walk->resolver, location.dso);
	if (!cfi_of(binary, walk->arch))
		return NULL;
	/* Inlined frames are likely to be asked for next. */
	if (unlikely(!binary->lines_started) && walk->state.stack.size)
		source_start(walk->resolver, binary);
	walk->code = binary->provenance.code;
	walk->offset = location.addr;
	return cfi_row_at(binary->cfi, location.addr);
}

static enum step return_to(struct walk *walk, u8 reg, bool interrupted)
{
	if (!cpu_state_get(&walk->state, reg, &walk->pc))
		return STEP_FAILED;
	if (walk->arch == &arch_arm64 && !space_find(walk->thread->space, walk->pc))
		walk->pc &= ARM64_ADDRESS;
	cpu_state_set(&walk->state, walk->arch->pc, walk->pc);
	walk->interrupted = interrupted;
	return walk->pc ? STEP_DONE : STEP_OUTERMOST;
}

static bool at_sigreturn(const struct walk *walk)
{
	const struct sigreturn *sigreturn = &walk->arch->sigreturn;
	const u8 *code =
		image_bytes(walk->code, walk->offset + !walk->interrupted, sigreturn->code_size);

	return sigreturn->code && code && !memcmp(code, sigreturn->code, sigreturn->code_size);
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
	vec_for_each(section, &walk->code->sections) {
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

static enum step step(struct walk *walk)
{
	const struct cfi_row *row = current_row(walk);
	u64 sp, pc = walk->pc;
	enum step result;

	walk->state.ran_out = false;
	if (!walk->code || !cpu_state_get(&walk->state, walk->arch->sp, &sp))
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

void unwind_stack(struct resolver *resolver, const struct thread *thread,
		  const struct record *sample, u32 max_stack, struct chain *chain)
{
	enum step result = STEP_DONE;
	struct walk walk;

	if (!walk_init(&walk, resolver, thread, sample)) {
		resolver->cannot_unwind = true;
		return;
	}
	if (!cpu_state_get(&walk.state, walk.arch->pc, &walk.pc) || !walk.pc)
		return;
	cpu_state_get(&walk.state, walk.arch->sp, &walk.state.stack_start);
	/* perf does not read the last word of the dump. */
	walk.state.stack = cursor_over(sample->tail.stack, sample->tail.stack_size - 1,
				       resolver->machine->rec->swapped);
	/* Each call takes a word of the stack at least, whatever wrong unwind data may say. */
	max_stack = min_t(u64, max_stack, sample->tail.stack_size / walk.arch->word_size + 2);
	for (u32 depth = 0; depth < max_stack && result == STEP_DONE; depth++) {
		vec_push(chain,
			 ((struct link){ current_address(&walk), PERF_RECORD_MISC_USER, true }));
		result = step(&walk);
	}
	if (result == STEP_FAILED)
		chain->end = walk.state.ran_out ? CHAIN_DUMP_TOO_SMALL : CHAIN_NO_UNWIND_DATA;
	else
		chain->end = result == STEP_DONE ? CHAIN_DEPTH_LIMIT : CHAIN_COMPLETE;
}

u64 unwind_leaf_caller(struct resolver *resolver, const struct thread *thread,
		       const struct record *sample, u64 pc)
{
	struct walk walk;

	if (!walk_init(&walk, resolver, thread, sample) || walk.arch != &arch_arm64)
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

bool resolver_omits_frame_pointer(struct resolver *resolver, struct dso *dso, u64 addr)
{
	static const struct architecture *const all[] = { &arch_x86_64, &arch_i386, &arch_arm64 };

	for (size_t i = 0; i < ARRAY_SIZE(all); i++) {
		struct cfi *cfi = cfi_of(binary_loaded(resolver, dso), all[i]);
		const struct cfi_row *row = cfi ? cfi_row_at(cfi, addr) : NULL;

		if (row)
			return row_omits_frame_pointer(row, all[i]);
	}
	return false;
}
