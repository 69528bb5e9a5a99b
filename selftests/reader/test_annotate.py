# SPDX-License-Identifier: GPL-2.0
"""annotate: shares against perf, instructions against objdump, and sources against the truth."""

import json
import os
import random
import re
import shutil
from collections import Counter

import pytest
from binaries import (
    BASE,
    KERNEL_TEXT,
    MODULE_TEXT,
    PID,
    addresses,
    build_id,
    cache_entry,
    in_kernel,
    jit_compiled,
    mapped,
    put,
    sampled_at,
    save,
    tool,
)
from compare import WORKLOADS
from jitdump import Jitdump
from listings import disassembly, instructions, link_base, shares
from perfdata import F, Attr, Recording, S
from streams import WITH_ID

STEPS = WORKLOADS / "steps.c"
BUILDS = {
    "pie": "-O1 -g",
    "fixed": "-O2 -g -no-pie",
    "shifted": "-O1 -g -no-pie -Wl,-z,noseparate-code,-Ttext-segment=0x1234000",
    "no-lines": "-O1",
}
A_DAY = 86400


def sampled(lab, program, places):
    """A sample at each of these link-time addresses."""
    base = link_base(lab, program)
    return sampled_at(lab, program, [at - base for at in places], build_id(lab, program))


def everywhere(lab, program, function="walk"):
    return sampled(lab, program, disassembly(lab, program, function))


def scattered(lab, program, grouped=False):
    """Two events with uneven periods, at random instructions of three functions."""
    rec = Recording(Attr(WITH_ID, ids=[1], name="cpu-clock"), Attr(WITH_ID, ids=[2], name="faults"))
    if grouped:
        rec.features[F.GROUP_DESC] = rec.pack("I", 1) + rec.string("pair") + rec.pack("II", 0, 2)
    rec.comm(PID, "job", time=1)
    rec.mmap2(PID, BASE, 1 << 24, str(program), time=2)
    places = [at for name in ("walk", "twice", "main") for at in disassembly(lab, program, name)]
    chance, base = random.Random(1), link_base(lab, program)
    for _ in range(500):
        ip = BASE + chance.choice(places) - base
        rec.sample(chance.random() < 0.3, pid=PID, ip=ip, time=3, period=chance.randrange(1, 9999))
    return save(lab, rec)


def assert_as_perf(lab, options, recording):
    """Without its source, which is what perf's own annotate crashes on now and then."""
    theirs = lab.perf(f"annotate --stdio --no-source {options}", recording)
    ours = lab.output(f"annotate --stdio {options}", recording)
    assert theirs.status == 0 and all(shares(theirs.out) or [{}]), theirs.err
    assert shares(ours) == shares(theirs.out)
    titles = r"(?m)^.*Source code & Disassembly.*\n-+$"
    assert re.findall(titles, ours) == re.findall(titles, theirs.out)


@pytest.mark.parametrize("build", BUILDS)
def test_shares_are_perf_s(lab, build):
    assert_as_perf(lab, "", scattered(lab, lab.compile(STEPS, build, BUILDS[build])))


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize(
    "options",
    [
        "walk",
        "-s twice -n",
        "--show-total-period",
        "--percent-type local-hits",
        "--percent-type global-period",
        "--percent-limit 20",
        "--group",
        "-P -d steps",
    ],
)
def test_options_give_perf_s_shares(lab, options, grouped):
    assert_as_perf(lab, options, scattered(lab, lab.compile(STEPS, "steps"), grouped))


def test_shares_of_a_real_run_with_a_debug_link(lab):
    program = lab.compile(STEPS, "steps")
    tool(lab, "objcopy --only-keep-debug steps steps.debug")
    tool(lab, "objcopy --strip-all --add-gnu-debuglink=steps.debug steps")
    recording = lab.record("run.data", f"-e cpu-clock:u -g {program}")
    assert_as_perf(lab, "walk", recording)
    assert "/* own */" in lab.output("annotate walk", recording)


def test_global_share_of_one_function_is_of_all_samples(lab):
    recording = scattered(lab, lab.compile(STEPS, "steps"))
    whole = shares(lab.output("annotate --percent-type global-period", recording))
    assert shares(lab.output("annotate --percent-type global-period twice", recording))[0] in whole


def test_global_share_by_hits(lab):
    recording = scattered(lab, lab.compile(STEPS, "steps"))
    counts = shares(lab.output("annotate -e faults -n", recording))
    total = sum(int(count) for function in counts for count, in function.values())
    expected = [{at: [f"{100 * int(n) / total:.2f}"] for at, (n,) in f.items()} for f in counts]
    assert (
        shares(lab.output("annotate -e faults --percent-type global-hits", recording)) == expected
    )


def test_summary_of_lines_is_perf_s(lab):
    recording = scattered(lab, lab.compile(STEPS, "steps"))
    summary = r"Sorted summary.*\n-+\n\n(?: +[\d.]+ steps\.c:\d+\n)+"
    theirs = lab.perf("annotate --stdio --no-source -l walk", recording).out
    ours = lab.output("annotate -l walk", recording)
    assert re.findall(summary, ours) == re.findall(summary, theirs) != []
    assert re.findall(r"// (\S+)", ours) == re.findall(r"// (\S+)", theirs)


def test_short_form_has_perf_s_shares_labels_and_arrows(lab):
    recording = scattered(lab, lab.compile(STEPS, "steps"))
    row = r"(?m)^ +([\d.]+) +(\w+:)? +(\xe2\x86.)? "
    theirs = lab.perf("annotate --stdio2 --no-source", recording).out
    ours = lab.output("annotate --stdio2", recording)
    assert re.findall(row, ours) == re.findall(row, theirs) != []
    assert ours.split("\n")[:2] == theirs.replace(" 1000 Hz,", "").split("\n")[:2]


def test_targets_are_named(lab):
    program = lab.compile(STEPS, "steps")
    theirs = disassembly(lab, program, "walk")
    ours = instructions(lab.output("annotate", everywhere(lab, program)))
    assert list(ours) == list(theirs)
    named = {at: text for at, text in theirs.items() if re.search("<(walk|twice|puts|total)", text)}
    assert len(named) > 5
    for at, text in named.items():
        assert ours[at].split()[-2:] == text.split()[-2:]


def test_call_through_the_got_is_named(lab):
    program = lab.compile(STEPS, "steps", "-O1 -fno-plt")
    assert re.search(r"callq +\*.*<puts>", lab.output("annotate", everywhere(lab, program)))


def test_syntax_and_bytes(lab):
    recording = everywhere(lab, lab.compile(STEPS, "steps"))
    assert "%rax" in lab.output("annotate -M att", recording)
    intel = lab.output("annotate -M Intel --asm-raw", recording)
    assert "qword ptr [rip" in intel and "%r" not in intel and re.search(r": c3 +ret\n", intel)


def assembled(lab, body, target="x86_64"):
    source = f".globl _start\n.type _start,%function\n_start:\n{body}\n.size _start,.-_start\n"
    put(
        lab.folder / "code.S",
        source + ".type helper,%function\nhelper: ret\n.size helper,.-helper\n",
    )
    flags = f"--target={target}-linux -nostdlib -static -fuse-ld=lld -Wl,--build-id=sha1"
    tool(lab, f"clang {flags} code.S -o code")
    return lab.folder / "code"


@pytest.mark.parametrize(
    ("target", "body"),
    [
        ("i386", "1: incl %eax\n pushl $7\n call helper\n loop 1b\n jne 1b\n ret"),
        ("aarch64", "1: add x0, x0, #1\n bl helper\n tbz w0, #3, 1b\n b.ne 1b\n cbz x0, 1b\n ret"),
    ],
)
def test_other_machines(lab, target, body):
    program = assembled(lab, body, target)
    theirs = disassembly(lab, program, "_start", "llvm-objdump")
    text = lab.output("annotate", sampled(lab, program, theirs))
    ours = instructions(text)
    assert list(ours) == list(theirs) == list(shares(text)[0])
    for at, line in theirs.items():
        assert ours[at][:2] == line[:2] and re.findall("<.*>", ours[at]) == re.findall("<.*>", line)


NEWER_X86 = """
vpcmpneqb 0x40(%rdi,%rsi,2), %zmm16, %k1
kmovq %k1, %rax
kortestd %k0, %k1
vpternlogd $0xfe, 0x1234(%rip), %ymm17, %ymm18
vpdpbusd (%rax), %zmm1, %zmm2
vgf2p8affineqb $3, 8(,%rax,4), %ymm1, %ymm2
gf2p8mulb 0x100(%rsp), %xmm9
vaddph %zmm1, %zmm2, %zmm3
tileloadd (%rax,%rbx,1), %tmm1
movdir64b (%rsi), %rdi
serialize
rdpid %rax
ud1 0x16(%eax), %eax
vzeroupper
call helper
"""


@pytest.mark.parametrize(
    ("target", "body"),
    [("x86_64", NEWER_X86), ("aarch64", "nop\n.inst 0x04a03000\n.inst 0x19010440\nbl helper")],
)
def test_decoding_keeps_in_step_after_what_capstone_does_not_know(lab, target, body):
    program = assembled(lab, body, target)
    theirs = disassembly(lab, program, "_start", "llvm-objdump")
    ours = instructions(lab.output("annotate", sampled(lab, program, [min(theirs)])))
    assert list(ours) == list(theirs)
    assert any(text.startswith(".byte 0x") for text in ours.values())
    assert ours[max(ours)].endswith("<helper>")


@pytest.mark.parametrize("data", ["0xe8", "0x06, 0x48, 0xb8"])
def test_data_among_code_does_not_swallow_a_sampled_instruction(lab, data):
    body = f"jmp .Lon\n.byte {data}\n.Lon: incq %rbx\n" + "nop\n" * 9 + "ret"
    program = assembled(lab, body)
    place = addresses(lab, program)["_start"] + 2 + data.count("0x")
    text = lab.output("annotate", sampled(lab, program, [place]))
    assert shares(text) == [{place: ["100.00"]}] and instructions(text)[place] == "incq %rbx"
    assert "call" not in text and "movabs" not in text


def test_jump_over_a_lock_prefix_counts_as_in_perf(lab):
    program = assembled(lab, "je .Lon\nlock\n.Lon: cmpxchg %ecx, (%rdi)\nret")
    start = addresses(lab, program)["_start"]
    text = lab.output("annotate", sampled(lab, program, [start + 2, start + 3]))
    assert shares(text) == [{start + 2: ["100.00"]}]


def line_of(words):
    return next(n for n, line in enumerate(STEPS.read_text().split("\n"), 1) if words in line)


def test_source_lines_stand_before_their_instructions(lab):
    program = lab.compile(STEPS, "steps")
    recording = everywhere(lab, program)
    text = lab.output("annotate", recording)
    assert re.search(rf": {line_of('own */')} +total = twice.*\n(.* : .*\n)*.*<twice>", text)
    assert "twice(i)" not in lab.output("annotate --no-source", recording)


def test_inlined_code_is_charged_to_its_line_and_to_its_caller_s(lab):
    program = lab.compile(STEPS, "steps")
    places = list(disassembly(lab, program, "walk"))
    own, total = Counter(), Counter()
    for at in places:
        lines = re.findall(r"steps\.c:(\d+)", tool(lab, f"addr2line -i -e steps {at:x}"))
        own[int(lines[0])] += 1
        total.update(map(int, lines))
    recording = sampled(lab, program, places)
    text = lab.output("annotate --by-line -n", recording)
    rows = re.findall(r"(?m)^ +(\d+) +(\d*) +: +(\d+)", text)
    assert {int(line): int(count) for count, _, line in rows} == total
    assert {int(line): int(count) for _, count, line in rows if count} == own
    assert total[line_of("adding")] == total[line_of("first call")] + total[line_of("second call")]
    assert re.search(r"steps\.c: add \(inlined\)\n.*adding", text)
    (function,) = json.loads(lab.output("annotate --json", recording))["functions"]
    assert {line["line"]: line["total"]["samples"][0] for line in function["lines"]} == total
    assert Counter(row["line"] for row in function["instructions"]) == own


def test_json_has_the_shares_of_the_text(lab):
    recording = scattered(lab, lab.compile(STEPS, "steps"), grouped=True)
    functions = json.loads(lab.output("annotate --json", recording))["functions"]
    printed = shares(lab.output("annotate -n", recording))
    for function, amounts in zip(functions, printed, strict=True):
        rows = [row for row in function["instructions"] if any(row["samples"])]
        assert {int(r["address"], 16): list(map(str, r["samples"])) for r in rows} == amounts
        assert [event["name"] for event in function["events"]] == ["cpu-clock", "faults"]
        assert sum(row["percent"][1] for row in rows) == pytest.approx(100, abs=0.01)
    assert sum(event["total_samples"] for event in functions[0]["events"]) == 500


def copied(lab, compiler="gcc", edit=lambda source: source):
    """A recording of a build from a source in the lab's own folder."""
    source = put(lab.folder / "src/steps.c", edit(STEPS.read_bytes()))
    tool(lab, f"{compiler} -O1 -g -gdwarf-5 {source} -o steps")
    return source, everywhere(lab, lab.folder / "steps")


def age(path, seconds):
    then = path.stat().st_mtime + seconds
    os.utime(path, (then, then))


def test_source_that_is_newer_than_the_binary_is_not_shown(lab):
    source, recording = copied(lab)
    put(source, "edited\n" * 40)
    age(source, A_DAY)
    for options in "", "--by-line", "--json", "--stdio2":
        result = lab.read(f"annotate {options}", recording)
        assert result.status == 0 and "edited" not in result.out and "steps.c" in result.out
        assert re.search(r"steps\.c is newer than steps.*rebuild.*--prefix /", result.err)
    trusting = lab.read("annotate --prefix /", recording)
    assert "edited" in trusting.out and "right only if" in trusting.err


def test_copy_of_the_binary_does_not_vouch_for_a_later_source(lab):
    source, recording = copied(lab)
    age(lab.folder / "steps", -A_DAY)
    program = lab.folder / "steps"
    put(cache_entry(lab.home, build_id(lab, program)) / "elf", program.read_bytes())
    assert f"{source} is newer" in lab.read("annotate", recording).err


def test_recorder_s_copy_and_an_archive_keep_the_time_of_the_build(lab):
    source, _ = copied(lab)
    age(source, -3 * A_DAY)
    age(lab.folder / "steps", -2 * A_DAY)
    recording = lab.record_ourselves("run.data", "-e cpu-clock:u ./steps")
    lab.output("archive -o files.tar.gz", recording)
    (lab.folder / "steps").unlink()
    tool(lab, "tar -xf files.tar.gz --one-top-level=root")
    for is_shown in True, False:
        for options in "", "--symfs root":
            assert ("/* own */" in lab.output(f"annotate walk {options}", recording)) == is_shown
        age(source, 2 * A_DAY)


def test_archive_keeps_the_order_within_a_second(lab):
    source, _ = copied(lab)
    second = int(source.stat().st_mtime - A_DAY) * 10**9
    os.utime(lab.folder / "steps", ns=(second, second + 500))
    recording = lab.record_ourselves("run.data", "-e cpu-clock:u ./steps")
    lab.output("archive -o files.tar.gz", recording)
    tool(lab, "tar -xf files.tar.gz --one-top-level=root")
    for written, is_shown in (499, True), (501, False):
        os.utime(source, ns=(second, second + written))
        assert ("/* own */" in lab.output("annotate walk --symfs root", recording)) == is_shown


def test_checksum_decides_where_the_compiler_gave_one(lab):
    source, recording = copied(lab, "clang")
    age(source, A_DAY)
    assert "/* own */" in lab.output("annotate", recording)
    put(source, "edited\n" * 40)
    age(source, -A_DAY)
    result = lab.read("annotate --prefix /", recording)
    assert "edited" not in result.out and "has changed since steps was built" in result.err


def test_moved_source_is_found_by_a_prefix(lab):
    source, recording = copied(lab)
    source.parent.rename(lab.folder / "moved")
    result = lab.read("annotate", recording)
    assert result.status == 0 and f"/* steps.c:{line_of('own */')} */" in result.out
    assert f"cannot read the source {source}" in result.err and "--prefix" in result.err
    strip = len(source.parent.parts) - 1
    found = lab.read(f"annotate --prefix moved --prefix-strip {strip}", recording)
    assert "/* own */" in found.out and not found.err


def test_source_as_windows_saves_it(lab):
    _, recording = copied(lab)
    plain = lab.output("annotate --by-line", recording)
    _, recording = copied(lab, edit=lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"))
    assert lab.output("annotate --by-line", recording) == plain


def test_source_that_is_a_fifo_is_not_opened(lab):
    source, recording = copied(lab)
    source.unlink()
    os.mkfifo(source)
    assert "no regular file" in lab.read("annotate", recording).err


@pytest.mark.parametrize("fate", ["deleted", "rebuilt"])
@pytest.mark.parametrize("symbol", ["", "walk"])
def test_another_build_is_never_shown(lab, fate, symbol):
    program = lab.compile(STEPS, "steps")
    recording = everywhere(lab, program)
    program.unlink()
    if fate == "rebuilt":
        lab.compile(STEPS, "steps", "-O0 -g")
    result = lab.read(f"annotate {symbol}", recording)
    assert (result.status, result.out) == (1, "") and "--symfs" in result.err
    assert ("missing" if fate == "deleted" else "build id differs") in result.err


def with_debug_file_alone(lab, flags):
    program = lab.compile(STEPS, "steps", flags)
    recording = everywhere(lab, program)
    debug = put(cache_entry(lab.home, build_id(lab, program)) / "debug", b"")
    tool(lab, f"objcopy --only-keep-debug steps {debug}")
    program.unlink()
    lab.compile(STEPS, "steps", "-O0 -g")
    return recording


def test_debug_file_alone_gives_lines_but_no_code(lab):
    recording = with_debug_file_alone(lab, "-O1 -g -Wl,-z,noseparate-code")
    result = lab.read("annotate walk", recording)
    assert (result.status, result.out) == (1, "") and "a debug file has no code" in result.err
    (function,) = json.loads(lab.read("annotate --json", recording).out)["functions"]
    assert "instructions" not in function and "no code" in function["error"] and function["lines"]


def test_debug_file_that_cannot_place_its_symbols(lab):
    result = lab.read("annotate walk", with_debug_file_alone(lab, "-O1 -g -Wl,-z,separate-code"))
    assert (result.status, result.out) == (1, "") and "steps is gone or another build" in result.err


def test_two_builds_of_one_name_stay_apart(lab):
    rec, expected = mapped("/unused"), []
    for n, operation in enumerate(["incq %rax", "decq %rax"]):
        program = assembled(lab, f"{operation}\nret")
        offset = addresses(lab, program)["_start"] - link_base(lab, program)
        copy = put(lab.folder / f"{n}/code", program.read_bytes())
        rec.build_id(str(copy), build_id(lab, copy))
        rec.mmap2(PID, BASE, 1 << 24, str(copy), time=10 * n + 3)
        rec.sample(pid=PID, ip=BASE + offset, time=10 * n + 4)
        expected += [operation]
    text = lab.output("annotate _start", save(lab, rec))
    assert re.findall(r"100\.00 : +\w+: (\w+) +(.*)", text) == [tuple(x.split()) for x in expected]


def test_vmlinux_at_another_address_with_a_patched_instruction(lab):
    body = "_text: nop\nwork: call *hook(%rip)\ncall _text\nret\n.size work,.-work\n.data\nhook:"
    put(lab.folder / "k.S", f".globl _text\n.type work,%function\n{body} .quad 0\n")
    tool(lab, "gcc -nostdlib -static -Wl,-Ttext=0xffffffff81000000,-e_text,--build-id k.S -o image")
    ips = [KERNEL_TEXT + 2, KERNEL_TEXT + 7, KERNEL_TEXT + 7, KERNEL_TEXT + 7]
    recording = in_kernel(lab, ips, build_id(lab, lab.folder / "image"))
    text = lab.output("annotate -k image work", recording)
    assert shares(text) == [{0xFFFFFFFF81000001: ["25.00"], 0xFFFFFFFF81000007: ["75.00"]}]
    assert re.search(r"<hook>  # the kernel had patched this\n.*<_text>\n", text)


def test_kernel_of_which_there_are_only_names(lab):
    put(lab.folder / "names", f"{KERNEL_TEXT:x} T _text\n{KERNEL_TEXT + 256:x} T _etext\n")
    result = lab.read("annotate --kallsyms names", in_kernel(lab, [KERNEL_TEXT + 1]))
    assert result.status == 1 and "pass its vmlinux with -k" in result.err


@pytest.mark.parametrize("flags", ["", "-m32", "--target=aarch64-linux"])
def test_module_s_calls_are_named_by_its_relocations(lab, flags):
    source = """int printk(int); int counter;
    __attribute__((noinline, section(".text.cold"))) static int rare(int n) { return n * counter; }
    int work(int n) { return printk(n) + rare(n + counter); }"""
    put(lab.folder / "m.c", source)
    tool(lab, f"clang {flags} -O1 -g -fno-pie -c m.c -o m.o")
    tool(lab, "ld.lld -r --build-id=sha1 m.o -o my_mod.ko")
    module = lab.folder / "my_mod.ko"
    recording = in_kernel(lab, [MODULE_TEXT], module=module, module_id=build_id(lab, module))
    text = lab.output("annotate work", recording)
    assert list(instructions(text)) == list(disassembly(lab, module, "work", "llvm-objdump"))
    assert re.findall(r": (?:call|bl)\w* +(.*)", text) == ["<printk>", "<rare>"]
    assert "<counter>" in text and "printk(n) + rare" in text


def test_jitdump(lab):
    script = put(lab.folder / "a.js", "let n\nn++\n")
    dump = Jitdump(PID)
    dump.load(5, BASE + 0x100, 4, "steady")
    dump.load(5, BASE + 0x200, 4, "early")
    dump.load(6, BASE + 0x200, 4, "late")
    dump.lines(7, BASE, [(BASE, 2, bytes(script))])
    dump.load(7, BASE, 16, "hot", bytes.fromhex("48ffc0 e8f8000000 e8f3010000 ebf1"))
    dump.load(20, BASE, 4, "next", bytes.fromhex("48ffc8"))
    rec = Recording(Attr(flags="mmap comm task mmap2 use_clockid", clockid=1))
    rec.mmap2(PID, BASE, 1 << 20, "//anon", time=2, inode=(0, 0, 0, 0))
    rec.mmap2(
        PID, BASE - 4096, 4096, str(put(lab.folder / f"jit-{PID}.dump", dump.encode())), time=3
    )
    for time, offset in (8, 0), (9, 3), (21, 0):
        rec.sample(pid=PID, ip=BASE + offset, time=time)
    text = lab.output("annotate hot", save(lab, rec))
    assert shares(text) == [{BASE: ["50.00"], BASE + 3: ["50.00"]}] and "n++" in text
    assert list(instructions(text).values())[:4] == [
        "incq %rax",
        f"callq {BASE + 0x100:x} <steady>",
        f"callq {BASE + 0x200:x}",
        f"jmp {BASE:x} <hot>",
    ]
    assert lab.output("script -F disasm", "made.data").split()[-2:] == ["decq", "%rax"]


def test_perf_map_has_no_code(lab):
    put(lab.folder / f"root/tmp/perf-{PID}.map", f"{BASE:x} 20 generated\n")
    result = lab.read("annotate --symfs root", jit_compiled(lab, PID, [BASE]))
    assert result.status == 1 and "have the runtime write a jitdump" in result.err


def test_script_shows_the_same_instructions(lab):
    recording = everywhere(lab, lab.compile(STEPS, "steps"))
    expected = [*instructions(lab.output("annotate", recording)).values()]
    lines = lab.output("script -F ip,disasm", recording).splitlines()
    assert [" ".join(line.split("\t\t")[1].split()) for line in lines] == expected
    samples = map(json.loads, lab.output("script --json -F ip,disasm", recording).splitlines())
    assert [" ".join(sample["disasm"].split()) for sample in samples] == expected


def test_cxx_function_by_any_of_its_names(lab):
    put(lab.folder / "a.cpp", "namespace n { int f(int x) { return x; } }\nint main() {}\n")
    recording = everywhere(lab, lab.compile(lab.folder / "a.cpp", "a"), "_ZN1n1fEi")
    for name in "n::f", "n::f(int)", "_ZN1n1fEi":
        assert "<n::f(int)>:" in lab.output(f"annotate '{name}'", recording)
    result = lab.read("annotate F", recording)
    assert result.status == 1 and "there is 'n::f(int)'" in result.err


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("-M motorola", "neither att nor intel"),
        ("--percent-type local", "none of local-period"),
        ("--prefix-strip 2", "needs --prefix"),
        ("--prefix nowhere", "not a folder"),
        ("-n --show-total-period", "exclude each other"),
        ("--by-line --stdio2", "shows no instructions"),
        ("--json -l", "leave out"),
        ("one two", "unexpected argument 'two'"),
        ("--tui", "not a terminal"),
        ("--data-type", "not supported"),
    ],
)
def test_refusals(lab, options, words):
    result = lab.read(f"annotate {options}")
    assert result.status == 2 and words in result.err


@pytest.mark.native("preload")
def test_libraries_are_loaded_only_when_needed(lab):
    recording = everywhere(lab, lab.compile(STEPS, "steps"))
    for command, wanted in ("report", []), ("script", []), ("annotate", ["capstone"]):
        loaded = lab.read(command, recording, LD_DEBUG="files").err
        assert sorted(set(re.findall("capstone|ncurses|tinfo", loaded))) == wanted


def test_needs_no_other_program(lab):
    recording = everywhere(lab, lab.compile(STEPS, "steps"))
    assert shutil.which("objdump") and shares(lab.read("annotate", recording, PATH="").out)


def test_samples_without_periods_or_times(lab):
    program = lab.compile(STEPS, "steps")
    start = addresses(lab, program)["walk"]
    rec = mapped(program, Attr(S.IP | S.TID))
    rec.sample(pid=PID, ip=BASE + start)
    result = lab.read("annotate", save(lab, rec))
    assert shares(result.out) == [{start: ["100.00"]}]
    assert "no build id" in result.err
    assert "no build id" in lab.read("script -F disasm", "made.data").err
