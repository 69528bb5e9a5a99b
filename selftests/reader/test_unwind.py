# SPDX-License-Identifier: GPL-2.0
"""Stacks: unwound dumps, inlined frames, source lines and LBR call stacks."""

import re
import shutil
import struct

import pytest

from binaries import BASE, PID, addresses, mapped, put, save, tool
from compare import READ, WORKLOADS, assert_same_text
from dumps import CHAIN, DUMP, STACK, X86_BP, X86_IP, X86_SP, stacks, stopped_everywhere
from perfdata import CONTEXT_KERNEL, CONTEXT_USER, Attr, S

FRAMES = "script -F ip,sym,dso"
NAMES = "script -F ip,sym"
FP, LR, SP, PC = 29, 30, 31, 32


def recorded(lab, linker, size=8192):
    program = lab.compile("unwind.cpp", f"unwind-{linker}", f"-O2 -g -fuse-ld={linker}")
    options = f"-e cpu-clock:u -F 1000 --call-graph dwarf,{size}"
    return lab.record(f"unwind-{linker}-{size}.data", f"{options} {program}")


@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_real_stacks(shared_lab, linker):
    recording = recorded(shared_lab, linker)
    ours = stacks(shared_lab.output(f"{FRAMES} --no-inline", recording))
    theirs = stacks(shared_lab.perf(f"{FRAMES} --no-inline", recording).out)
    # perf loses its way in lld's stubs, which have no unwind data.
    for mine, reference in zip(ours, theirs, strict=True):
        assert mine == reference or (linker == "lld" and "@plt" in mine[0])

    def passes(*names):
        pattern = ".*".join(names)
        return any(re.search(pattern, " ".join(stack)) for stack in ours)

    assert passes("^handler", "raise", "interrupted", "main", "_start")
    assert passes(r"\[vdso\]", "clock_gettime", "ask_time", "main", "_start")
    assert passes("^slow_order", "sort_twice", "main", "_start")
    assert passes("^realigned", "main", "_start")


MANY_FRAMES = r"""
asm(".rept 120000; .cfi_startproc; ret; .cfi_endproc; .endr");
/* Its entry is longer than the usual ones. */
asm(".globl lengthy; .type lengthy, @function; lengthy: .cfi_startproc;"
    ".rept " PADDING "; nop; .cfi_same_value %rbx; .endr;"
    ".rept 201; push %rax; .cfi_adjust_cfa_offset 8; .endr;"
    "call spin; add $1608, %rsp; .cfi_adjust_cfa_offset -1608; ret;"
    ".cfi_endproc; .size lengthy, . - lengthy");
void lengthy(void);
long clock(void);
void spin(void) { while (clock() < 200000) for (volatile int i = 0; i < 99999; i++); }
int main(void) { lengthy(); }
"""


@pytest.mark.parametrize("padding", [0, 100000])
def test_large_table_is_read_by_entry(lab, padding):
    put(lab.folder / "many.c", f'#define PADDING "{padding}"' + MANY_FRAMES)
    program = lab.compile(lab.folder / "many.c", "many", "-O0")
    recording = lab.record("many.data", f"-e cpu-clock:u -F 1000 --call-graph dwarf {program}")
    found = stacks(lab.output(f"{NAMES} --no-inline", recording))
    in_spin = [" ".join(stack) for stack in found if "spin" in stack[0]]
    assert len(in_spin) > 20
    assert all(re.search(r"spin.*lengthy.*\bmain\b.*_start", stack) for stack in in_spin)


def test_more_large_tables_than_open_files(lab):
    put(lab.folder / "many.c", '#define PADDING "0"' + MANY_FRAMES.replace("200000", "20000"))
    program = lab.compile(lab.folder / "many.c", "many", "-O0 -Wl,--build-id=none")
    copies = [shutil.copy(program, lab.folder / f"copy{n}") for n in range(48)]
    put(lab.folder / "all.sh", "".join(f"{copy}\n" for copy in copies))
    recording = lab.record("many.data", "-e cpu-clock:u -F 1000 --call-graph dwarf sh all.sh")
    command = f"ulimit -n 40; exec {READ} {NAMES} --no-inline -i {recording}"
    result = lab.run("sh", "-c", command, PERFX_THREADS="2")
    assert result.status == 0 and result.out.count(" lengthy") > 200
    assert result.out == lab.output(f"{NAMES} --no-inline", recording)


def same_frames(lab, command, recording):
    """perf has the right number of frames at each address, but misnames some. Returns ours."""
    ours, theirs = lab.output(command, recording), lab.perf(command, recording).out
    bare = [re.sub(r"(?m)^(\t *\w+) .*", r"\1", text) for text in (theirs, ours)]
    assert_same_text(*bare)
    return ours


def test_inlined_frames_and_limits(shared_lab):
    recording = recorded(shared_lab, "bfd")
    assert "spin(long) (inlined)" in same_frames(shared_lab, FRAMES, recording)
    same_frames(shared_lab, f"{FRAMES} --max-stack 3", recording)
    shared_lab.same("report --stdio --children -g none --max-stack 4 --no-inline", recording)


def test_small_dump_ends_the_stack(shared_lab):
    found = stacks(shared_lab.same(f"{NAMES} --no-inline", recorded(shared_lab, "bfd", 512)))
    assert ["realigned(unsigned long)"] in found


def test_output_does_not_depend_on_threads(shared_lab):
    recording = recorded(shared_lab, "bfd")
    outputs = {shared_lab.read("script", recording, PERFX_THREADS=n).out for n in "128"}
    assert len(outputs) == 1 and "(inlined)" in outputs.pop()


def test_inlined_frames_at_every_address(shared_lab):
    recorded(shared_lab, "bfd")
    recording = stopped_everywhere(shared_lab, shared_lab.folder / "unwind-bfd", 3)
    ours = stacks(same_frames(shared_lab, NAMES, recording))
    assert sum(len(stack) - 1 for stack in ours) > 1000
    # The outermost is the symbol, and those inside it have the names that perf does not get wrong.
    symbols = stacks(shared_lab.same(f"{NAMES} --no-inline", recording))
    assert [stack[-1:] for stack in ours] == symbols
    theirs = stacks(shared_lab.perf(NAMES, recording).out)
    assert [stack[1:-1] for stack in ours] == [stack[1:-1] for stack in theirs]


def test_lines_of_a_function_inlined_into_itself(lab):
    source = """volatile int sink;
        static inline void walk(int n) { if (n > 0) {
            walk(n - 1);
            sink++;
            walk(n - 2); } }
        int main(int argc, char **argv) { walk(argc); }"""
    program = lab.compile(put(lab.folder / "walk.c", source), "walk", "-O3 -gdwarf-4")
    graph = "report --stdio --no-children -g folded,0,callee,address -S walk"
    text = lab.output(graph, stopped_everywhere(lab, program, 3))
    assert "walk walk.c:4;walk walk.c:3" in text


def test_source_lines(lab):
    program = lab.compile("names.c", "prog", "-O1 -gdwarf-4")
    rec, main = mapped(program), addresses(lab, program)
    without_lines = [main["_start"], main["frame_dummy"], 0x1030]
    for ip in [*range(main["private_step"], main["choose"], 2), *without_lines]:
        rec.sample(pid=PID, ip=BASE + ip, time=3)
    recording = save(lab, rec)
    assert "\n  names.c:" in lab.same(f"{NAMES},srcline", recording)
    assert f"{WORKLOADS}/names.c:" in lab.same(f"{NAMES},srcline --full-source-path", recording)
    lab.same("report --stdio --sort srcline", recording)
    lab.same("report --stdio --sort srcfile", recording)


@pytest.mark.parametrize("flags", ["-gdwarf-4", "-gz", "-gsplit-dwarf", "dwz", "no aranges"])
def test_forms_of_debug_data(lab, flags):
    command = f"{NAMES},srcline"
    plain = lab.output(command, stopped_everywhere(lab, lab.compile("names.c", "prog")))
    (lab.folder / "prog").rename(lab.folder / "twin")
    program = lab.compile("names.c", "prog", f"-O1 -g {flags if flags[0] == '-' else ''}")
    if flags == "dwz":
        tool(lab, "dwz -m common.debug -M common.debug prog twin")
    elif flags == "no aranges":
        tool(lab, "objcopy --remove-section .debug_aranges prog")
    assert "folded" in plain and lab.output(command, stopped_everywhere(lab, program)) == plain


def unwound(lab, program, ip, words, bp=0):
    attr = Attr(sample_type=DUMP, regs_user=X86_BP | X86_SP | X86_IP, stack_user=256)
    rec, dump = mapped(program, attr), struct.pack(f"<{len(words)}Q", *words).ljust(256, b"\0")
    rec.sample(pid=PID, ip=ip, time=3, regs_user=[bp, STACK, ip], stack_user=dump)
    return stacks(lab.output(f"{NAMES} --no-inline", save(lab, rec)))[0]


def test_code_without_eh_frame(lab):
    """A PLT stub, code with frame pointers alone, and code with .debug_frame alone."""
    for name, flags in (("fp", "-fno-omit-frame-pointer"), ("debug", "-g")):
        flags += " -O1 -fno-asynchronous-unwind-tables -Wl,--no-ld-generated-unwind-info"
        program = lab.compile("names.c", name, flags)
        at = {symbol: BASE + address for symbol, address in addresses(lab, program).items()}
        start, stub = at["_start"] + 0x21, BASE + 0x1030
        if name == "fp":
            words = [at["main"] + 9, 0, 0, start]
            assert unwound(lab, program, stub, words, bp=STACK + 16)[1:] == ["main", "_start"]
        else:
            assert unwound(lab, program, at["main"], [start]) == ["main", "_start"]


@pytest.fixture
def arm64(lab):
    """The program, and where its functions are in memory."""
    flags = "--target=aarch64-linux-gnu -nostdlib -static-pie -fuse-ld=lld -Wl,-z,separate-code"
    tool(lab, f"clang {flags} {WORKLOADS}/arm64.S -o arm64")
    program = lab.folder / "arm64"
    return program, {name: BASE + address for name, address in addresses(lab, program).items()}


def arm64_stack(lab, program, regs, words):
    attr = Attr(sample_type=DUMP, regs_user=(1 << 33) - 1, stack_user=1024)
    rec = mapped(program, attr, "aarch64")
    dump = b"".join(struct.pack("<Q", words.get(at, 0)) for at in range(STACK, STACK + 1024, 8))
    values = [regs.get(number, 0) for number in range(33)]
    rec.sample(pid=PID, ip=regs[PC], time=3, regs_user=values, stack_user=dump)
    return stacks(lab.output(NAMES, save(lab, rec)))[0]


def arm64_callers(at, sp):
    """The registers in leaf(), and the frames of its callers from `sp` on."""
    signature, fp = 0x3A << 48, sp + 96
    regs = {PC: at["leaf"], LR: at["plain_frame"] + 8, SP: sp, FP: fp}
    return regs, {sp: at["signed_frame"] + 16, fp + 8: at["_start"] + 4 | signature}


def test_arm64(lab, arm64):
    program, at = arm64
    found = arm64_stack(lab, program, *arm64_callers(at, STACK))
    assert found == ["leaf", "plain_frame", "signed_frame", "_start"]


def test_arm64_signal_frame(lab, arm64):
    program, at = arm64
    interrupted, words = arm64_callers(at, STACK + 640)
    # After siginfo, the start of ucontext and the fault address.
    words |= {STACK + 128 + 176 + 8 + 8 * number: value for number, value in interrupted.items()}
    found = arm64_stack(lab, program, {PC: at["leaf"], LR: at["sigreturn"] + 4, SP: STACK}, words)
    assert found == ["leaf", "sigreturn", "leaf", "plain_frame", "signed_frame", "_start"]


def test_arm64_leaf_caller_comes_from_the_link_register(lab, arm64):
    program, at = arm64
    rec = mapped(program, Attr(sample_type=CHAIN | S.REGS_USER, regs_user=1 << LR), "aarch64")
    for ip in (at["leaf"], at["signed_frame"] + 12):
        chain = [CONTEXT_USER, ip, at["_start"] + 4]
        rec.sample(pid=PID, ip=ip, time=3, callchain=chain, regs_user=[at["plain_frame"] + 8])
    found = stacks(lab.output(NAMES, save(lab, rec)))
    assert found == [["leaf", "plain_frame", "_start"], ["signed_frame", "_start"]]


def test_other_architectures_get_a_notice(lab):
    rec = mapped("/absent", Attr(sample_type=DUMP, regs_user=3, stack_user=8), "riscv64")
    rec.sample(pid=PID, ip=BASE, time=3, regs_user=[BASE, 0], stack_user=bytes(8))
    result = lab.read(NAMES, save(lab, rec))
    assert result.status == 0 and "not unwound" in result.err


def test_lbr_call_stack(lab):
    program = lab.compile("names.c", "prog")
    at = {name: BASE + address for name, address in addresses(lab, program).items()}
    user_calls = 1 << 0 | 1 << 11
    rec = mapped(program, Attr(sample_type=CHAIN | S.BRANCH_STACK, branch_sample_type=user_calls))
    calls = [(at["step"] + 4, at["private_step"]), (at["main"] + 4, at["step"])]
    for kernel in ([], [CONTEXT_KERNEL, 0xFFFFFFFF81000010]):
        chain = [*kernel, CONTEXT_USER, at["private_step"] + 4, at["_start"]]
        rec.sample(pid=PID, ip=at["private_step"] + 4, time=3, callchain=chain, branch_stack=calls)
    found = stacks(lab.same(f"{NAMES} --symfs / --kallsyms {program}", save(lab, rec)))
    assert found[0] == found[1][1:] == ["private_step", "public_step", "main"]


def test_markers_in_a_callchain(lab):
    rec = mapped("/absent", Attr(sample_type=CHAIN))
    hypervisor, guest = 2**64 - 32, 2**64 - 2048
    for chain in ([BASE, 0, BASE + 1], [hypervisor, BASE], [CONTEXT_USER, BASE, guest, BASE], []):
        rec.sample(pid=PID, ip=BASE, time=3, callchain=chain)
    recording = save(lab, rec)
    assert "(/absent)" in lab.same(FRAMES, recording)
    lab.same(f"{FRAMES} --max-stack 1", recording)
