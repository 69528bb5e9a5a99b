# SPDX-License-Identifier: GPL-2.0
"""Debug data as toolchains write it now: packed, split, shared, or Go's own."""

import os
import re

import pytest
from binaries import BASE, PID, build_id, cache_entry, code_offsets, mapped, put, save, swept, tool
from compare import WORKLOADS, share
from perfdata import Attr, S

SPIN = WORKLOADS / "spin.c"
DUMPS = S.IP | S.TID | S.TIME | S.PERIOD | S.CALLCHAIN | S.REGS_USER | S.STACK_USER
GO = """package main

var sink int

//go:noinline
func leaf(n int) int { for i := 0; i < n; i++ { sink += i }; return sink }

//go:noinline
func middle() int { return leaf(1000000) + 1 }

func main() { for i := 0; i < 200; i++ { middle() } }
"""


def with_stacks(lab, program):
    """A stack of one frame at each of its instructions, so that inlined frames show."""
    rec = mapped(program, Attr(DUMPS, regs_user=0x180, stack_user=8))
    rec.build_id(str(program), build_id(lab, program))
    for offset in code_offsets(lab, program):
        ip = BASE + offset
        rec.sample(pid=PID, ip=ip, time=3, regs_user=[4096, ip], stack_user=bytes(8))
    return save(lab, rec)


def frames(lab, program):
    """Those of the samples in the workload's own source."""
    samples = lab.output("script -F ip,sym,srcline", with_stacks(lab, program)).split("\n\n")
    return "".join(sample for sample in samples if re.search(r"spin.c:[1-9]", sample))


def build(lab, name, flags="", compiler="gcc"):
    tool(lab, f"{compiler} -O2 -g -DNAME=outer_work {flags} -c {SPIN} -o {name}.o")
    tool(lab, f"gcc {name}.o -o {name}")
    return lab.folder / name


@pytest.fixture
def expected(lab):
    text = frames(lab, build(lab, "plain"))
    assert "inner_step" in text and "spin.c:" in text
    return text


@pytest.mark.parametrize("codec", ["zlib", "zlib-gnu", "zstd"])
def test_compressed_sections(lab, expected, codec):
    tool(lab, f"objcopy --compress-debug-sections={codec} plain packed")
    assert frames(lab, lab.folder / "packed") == expected


@pytest.mark.parametrize("place", ["cache", "debuglink"])
def test_symbol_table_here_and_dwarf_elsewhere(lab, expected, place):
    program = lab.folder / "plain"
    tool(lab, "objcopy --only-keep-debug plain plain.debug")
    tool(lab, "objcopy --strip-debug plain")
    entry = cache_entry(lab.home, build_id(lab, program))
    put(entry / "elf", program.read_bytes())
    if place == "cache":
        debug = (lab.folder / "plain.debug").replace(entry / "debug")
    else:
        debug = lab.folder / "plain.debug"
        tool(lab, "objcopy --add-gnu-debuglink=plain.debug plain")
    assert frames(lab, program) == expected
    os.truncate(debug, 2000)
    result = lab.read("script -F ip,sym,srcline", "made.data")
    assert "outer_work" in result.out and f"{debug.name} is cut" in result.err
    assert "cause:  unreadable DWARF" in lab.output("explain", "made.data")


@pytest.mark.parametrize(
    ("compiler", "version", "packer"),
    [
        ("gcc", 4, None),
        ("gcc", 5, None),
        ("gcc", 4, "dwp"),
        ("clang", 5, None),
        ("clang", 5, "llvm-dwp"),
    ],
)
def test_split_dwarf(lab, compiler, version, packer):
    flags = f"-gdwarf-{version}"
    whole = frames(lab, build(lab, "whole", flags, compiler))
    program = build(lab, "split", f"{flags} -gsplit-dwarf", compiler)
    if packer:
        if packer == "llvm-dwp":
            packer = tool(lab, "clang -print-prog-name=llvm-dwp").strip()
        tool(lab, f"{packer} -e split -o split.dwp")
        (lab.folder / "split.dwo").unlink()
    assert "inner_step" in whole and frames(lab, program) == whole
    lab.output("archive -o a.tar", "made.data")
    (lab.folder / "root").mkdir()
    tool(lab, "tar -xf a.tar -C root")
    assert "inner_step" in lab.output("script --symfs root", "made.data")
    if packer:
        os.truncate(lab.folder / "split.dwp", 300)
        assert "split.dwp is cut" in lab.output("explain", "made.data")


@pytest.mark.parametrize("substitute", ["none", "fifo", "other build"])
def test_missing_split_dwarf_is_explained(lab, substitute):
    program = build(lab, "split", "-gsplit-dwarf")
    (lab.folder / "split.dwo").unlink()
    if substitute == "fifo":
        os.mkfifo(lab.folder / "split.dwo")
    elif substitute == "other build":
        tool(lab, f"gcc -O2 -g -gsplit-dwarf -DNAME=other -Dinner_step=wrong -c {SPIN} -o split.o")
    text = frames(lab, program)
    assert "spin.c:" in text and "inner_step" not in text and "wrong" not in text
    assert "split DWARF is missing" in lab.read("script --inline", "made.data").err
    assert "cause:  split DWARF is missing" in lab.output("explain", "made.data")


@pytest.mark.parametrize("flags", ["", "--dwarf-5", "--relative"])
def test_dwarf_shared_by_dwz(lab, expected, flags):
    program = build(lab, "one")
    build(lab, "two")
    tool(lab, f"dwz {flags} -m {lab.folder}/shared.debug one two")
    put(cache_entry(lab.home, build_id(lab, program)) / "elf", program.read_bytes())
    assert frames(lab, program) == expected
    (lab.folder / "shared.debug").unlink()
    assert "cause:  shared DWARF is missing" in lab.output("explain", "made.data")


def build_go(lab, name, flags):
    put(lab.folder / "main.go", GO)
    tool(lab, f"go build {flags} -o {name} main.go")
    return lab.folder / name


@pytest.mark.parametrize("mode", ["", "-buildmode=pie"])
def test_stripped_go_program(lab, mode):
    program = build_go(lab, "stripped", f"{mode} -ldflags='-s -w'")
    recording = lab.record_ourselves("a.data", f"-e cpu-clock:u --call-graph dwarf,2048 {program}")
    program.unlink()
    assert share(lab.stacks(recording), r"^main\.leaf;main\.middle;main\.main;runtime\.main;") > 0.8
    assert re.search(
        r"\d%  main.go:6\b", lab.output("report --no-children -g none -s srcline", recording)
    )


def test_go_is_not_blamed_for_frame_pointers(lab):
    recording = lab.record("a.data", f"-e cpu-clock:u -g {build_go(lab, 'whole', '')}")
    assert "no frame pointers" not in lab.output("explain", recording)


def test_go_table_agrees_with_the_symbol_table(lab):
    program = build_go(lab, "whole", "-ldflags=-B=0x0123456789abcdef")
    offsets = code_offsets(lab, program, step=101)
    tool(lab, "objcopy --strip-all whole stripped")
    names = []
    for path in program, lab.folder / "stripped":
        rec = mapped(path)
        for offset in offsets:
            rec.sample(pid=PID, ip=BASE + offset, time=3)
        text = lab.output("script -F ip,sym", save(lab, rec)).replace(".abi0", "")
        names.append([line.split(None, 1)[1] for line in text.splitlines()])
    pairs = [(a, b) for a, b in zip(*names) if re.fullmatch(r"\w+\.[\w.()*]+", a)]
    assert len(pairs) > len(offsets) / 2 and all(a == b for a, b in pairs)


def test_damaged_go_table_has_a_notice(lab):
    program = build_go(lab, "stripped", "-ldflags='-s -w -B=0x0123456789abcdef'")
    offset = re.findall(r"\.gopclntab +\w+ +\w+ (\w+)", tool(lab, "readelf -SW stripped"))[0]
    with open(program, "r+b") as file:
        file.seek(int(offset, 16))
        file.write(b"junk")
    result = lab.read("report", swept(lab, program))
    assert result.status == 0 and f"{program} is cut or corrupt" in result.err


@pytest.mark.parametrize(("width", "demangled"), [(20, True), (600, True), (700, False)])
def test_long_cxx_names(lab, width, demangled):
    name = "_Z4workI" + f"100{'A' * 100}" * width + "Evv"
    source = f'int f(void) __asm__("{name}"); int f(void) {{ return 1; }} int main(void) {{}}'
    put(lab.folder / "long.c", source)
    names = lab.names(swept(lab, lab.compile(lab.folder / "long.c", "long")))
    plain = f"void work<{', '.join(['A' * 100] * width)}>()"
    assert (plain in names, name in names) == (demangled, not demangled)


@pytest.mark.parametrize(
    ("recorder", "name"),
    [
        ("record", "a.data"),
        pytest.param("record", "a.pipe", marks=pytest.mark.native("vdso")),
        ("record_ourselves", "a.data"),
    ],
)
def test_32_bit_vdso(lab, recorder, name):
    if not os.path.exists("/usr/lib32/libc.so.6"):
        pytest.skip("needs a 32-bit C library, from Debian's libc6-i386")
    source = """int clock_gettime(int, void *); void _exit(int);
        void _start(void) {
            long t[4]; for (int i = 0; i < 3000000; i++) clock_gettime(1, t); _exit(0); }"""
    flags = "-w -O1 -m32 -nostdlib /usr/lib32/libc.so.6"
    program = lab.compile(put(lab.folder / "clock.c", source), "clock", flags)
    recording = getattr(lab, recorder)(name, f"-e cpu-clock:u --call-graph dwarf,1024 {program}")
    assert all("clock_gettime" in name for name in lab.names(recording) if "vdso" in name)
    assert "[vdso32]" in lab.output("report -s dso -g none", recording)
    assert share(lab.stacks(recording), "clock_gettime.*;_start;") > 0.8
