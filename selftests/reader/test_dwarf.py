# SPDX-License-Identifier: GPL-2.0
"""Our reader of DWARF, at every address, against LLVM's and binutils'."""

import re
import struct

import pytest
from binaries import BASE, PID, code_offsets, mapped, put, save, tool
from compare import WORKLOADS
from dumps import DUMP, STACK, X86_BP, X86_IP, X86_SP, stop_at, with_dumps
from perfdata import Attr

SOURCE = WORKLOADS / "unwind.cpp"
# With these, an address equals its offset in the file.
FLAT = "-pie -fPIE -pthread -Wl,-z,separate-code"
WORDS = 512


def places(lab, program, offsets):
    """For each offset, the file and line of every function there, innermost first."""
    rec = with_dumps(program)
    for offset in offsets:
        stop_at(rec, offset)
    samples = lab.output("script -F ip,sym,srcline", save(lab, rec)).strip("\n").split("\n\n")
    return [re.findall(r"(?m)^  (\S+:\d+)", sample) for sample in samples]


def places_by_llvm(lab, program, offsets):
    asked = [f"{offset:#x}" for offset in offsets]
    result = lab.run("llvm-symbolizer", "--functions=none", f"--obj={program}", *asked)
    answers = result.out.strip("\n").split("\n\n")
    # Its own --basenames leaves the folder on a name that the compiler wrote in full.
    return [re.findall(r"(?m)([^/\n]+:\d+):\d+$", answer) for answer in answers]


@pytest.mark.parametrize(
    "build",
    [
        "g++ -g",
        "g++ -gdwarf-2",
        "g++ -g -gdwarf64",
        "g++ -g -flto",
        "g++ -gdwarf-4 -ffunction-sections -Wl,--gc-sections",
        "clang++ -g -ffunction-sections",
        "clang++ -gdwarf-4",
    ],
)
def test_lines_and_inlined_calls(lab, build):
    tool(lab, f"{build} -O2 {FLAT} {SOURCE} -o program")
    program = lab.folder / "program"
    offsets = code_offsets(lab, program, 3)
    pairs = zip(places(lab, program, offsets), places_by_llvm(lab, program, offsets), strict=True)
    # The padding between functions has lines too, but never runs.
    known = [(ours, theirs) for ours, theirs in pairs if len(theirs) > 1]
    assert len(known) > 100 and [pair for pair in known if pair[0] != pair[1]] == []


def test_function_that_two_units_claim(lab):
    """The linker keeps the first one's code, and points the second one's lines at it too."""
    body = "__attribute__((noinline)) inline int twin(int n) { return 3 * n + 1; }\n"
    put(lab.folder / "first.cpp", body + "int main(int n, char **) { return twin(n); }\n")
    put(lab.folder / "second.cpp", "\n\n" + body + "int other(int n) { return twin(n); }\n")
    tool(lab, f"g++ -O1 -g {FLAT} first.cpp second.cpp -o program")
    address = int(re.search(r"(\w+) W _Z4twini", tool(lab, "nm program"))[1], 16)
    assert places(lab, lab.folder / "program", [address]) == [["first.cpp:1"]]


@pytest.mark.parametrize("section, at", [("line", 4), ("abbrev", 40), ("info", 60)])
def test_damaged_unit_has_a_notice(lab, section, at):
    program = lab.compile(SOURCE, "program", f"-O2 -g {FLAT}")
    start = re.search(rf"\.debug_{section} +PROGBITS +\w+ (\w+)", tool(lab, "readelf -SW program"))
    data, first = bytearray(program.read_bytes()), int(start[1], 16) + at
    data[first : first + 4000] = b"\xff" * 4000
    program.write_bytes(data)
    rec = with_dumps(program)
    for offset in code_offsets(lab, program, 16):
        stop_at(rec, offset)
    result = lab.read("script", save(lab, rec))
    assert result.status == 0 and " main+" in result.out and "unreadable DWARF" in result.err


def return_slots(lab):
    """From each address at which a rule starts, to the word of the stack that it returns to."""
    table = tool(lab, "readelf --debug-dump=frames-interp program")
    rules = re.findall(r"(?m)^0{8}(\w{8}) (rsp|rbp)\+(\d+) .* c-8 *$", table)
    slots = {int(at, 16): (int(size) + (base == "rbp") * 64) // 8 - 1 for at, base, size in rules}
    return {address: slot for address, slot in slots.items() if address and slot < WORDS - 1}


@pytest.mark.parametrize(
    "flags, change",
    [
        ("", ""),
        ("-fno-omit-frame-pointer", ""),
        ("-Wl,--no-eh-frame-hdr", ""),
        ("-g -fno-exceptions -fno-asynchronous-unwind-tables", ""),
        ("", "llvm-objcopy --strip-sections program"),
    ],
)
def test_unwind_rules(lab, flags, change):
    source = WORKLOADS / "mix.c" if "-fno-exceptions" in flags else SOURCE
    program = lab.compile(source, "program", f"-O2 {FLAT} {flags}")
    slots = return_slots(lab)
    if change:
        tool(lab, change)
    rec = mapped(program, Attr(DUMP, regs_user=X86_BP | X86_SP | X86_IP, stack_user=8 * WORDS))
    stack = struct.pack(f"<{WORDS}Q", *range(0x1001, 0x1001 + WORDS))
    for ip in (BASE + address for address in slots):
        rec.sample(pid=PID, ip=ip, time=3, regs_user=[STACK + 64, STACK, ip], stack_user=stack)
    callers = re.findall(r"(?m)^\t +1(\w{3})$", lab.output("script -F ip", save(lab, rec)))
    assert len(slots) > 20 and [int(caller, 16) for caller in callers] == list(slots.values())
