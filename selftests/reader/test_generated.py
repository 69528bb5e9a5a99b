# SPDX-License-Identifier: GPL-2.0
"""Generated code: jitdumps, perf maps in containers and workers, and stacks that pass through."""

import os
import re
import select
import shlex
import subprocess
import time

import pytest
from binaries import BASE, PID, put, save, tool
from compare import READ, RECORD, share
from containers import boxed, running
from jitdump import V8_PADDING, Jitdump
from perfdata import Attr, Recording, S, pack

EVENT = "-e cpu-clock:u -F 2000"
MONOTONIC = {"flags": "mmap comm task mmap2 comm_exec use_clockid", "clockid": 1}
UNKNOWN = "[unknown]"
STACK = 0x7FFE00000000
FIB = """console.log(process.pid)
function fib(n) {
  return n < 2 ? n : fib(n - 1) + fib(n - 2)
}
for (let i = 0; i < 8; i++) fib(32)
"""


def announced(lab, dump, attr=None, order="<"):
    """A process with memory for code at BASE, and a jitdump."""
    path = put(lab.folder / f"jit-{dump.pid}.dump", dump.encode())
    rec = Recording(attr or Attr(**MONOTONIC), order=order)
    rec.comm(PID, "job", time=1)
    rec.mmap2(PID, BASE, 1 << 20, "//anon", time=2, inode=(0, 0, 0, 0))
    rec.mmap2(PID, BASE - 4096, 4096, str(path), time=3)
    return rec


def named(lab, rec, samples, fields="ip,sym"):
    """Samples are (time, offset from BASE)."""
    for when, offset in samples:
        rec.sample(pid=PID, ip=BASE + offset, time=when)
    lines = lab.output(f"script -F {fields}", save(lab, rec)).splitlines()
    return [line.split()[-1] for line in lines]


def reusing(order="<", **options):
    dump = Jitdump(PID, order, **options)
    dump.load(10, BASE, 32, "first")
    dump.load(10, BASE + 64, 32, "steady")
    dump.load(20, BASE + 16, 32, "second")
    return dump


@pytest.mark.parametrize("order", "<>")
def test_address_is_used_twice(lab, order):
    rec = announced(lab, reusing(order), order=order)
    samples = [(9, 20), (10, 20), (19, 20), (20, 20), (21, 4), (22, 50), (23, 70)]
    assert named(lab, rec, samples) == [
        UNKNOWN,
        "first",
        "first",
        "second",
        "first",
        UNKNOWN,
        "steady",
    ]
    assert "[JIT] tid 7" in lab.output("report --sort dso", "made.data")


def test_without_the_clock_reused_addresses_have_no_name(lab):
    rec = announced(lab, reusing(), Attr())
    assert named(lab, rec, [(5, 4), (6, 20), (7, 40), (8, 70)]) == [
        "first",
        UNKNOWN,
        "second",
        "steady",
    ]
    advice = lab.output("explain", "made.data")
    assert "cause:  reused addresses" in advice and "-k monotonic" in advice


def test_times_in_cycles(lab):
    rec = announced(lab, reusing(cycles=True), Attr())
    rec.time_conv(shift=1, mult=20, zero=1000, mask=2**64 - 1)
    assert named(lab, rec, [(1199, 20), (1200, 20)]) == ["first", "second"]


def test_code_is_moved(lab):
    dump = reusing()
    dump.move(30, BASE + 64, BASE + 256, 32)
    dump.load(31, BASE + 64, 32, "successor")
    dump.move(40, BASE + 4096, BASE, 16)
    samples = [(29, 260), (30, 260), (32, 260), (33, 70), (41, 4)]
    assert named(lab, announced(lab, dump), samples) == [
        UNKNOWN,
        "steady",
        "steady",
        "successor",
        UNKNOWN,
    ]


def test_code_outlasts_mprotect_but_not_a_library_or_exec(lab):
    rec = announced(lab, reusing())
    rec.mmap2(PID, BASE, 1 << 20, "//anon", time=30, inode=(0, 0, 0, 0))
    rec.mmap2(PID, BASE + 64, 64, "/none", time=40)
    rec.comm(PID, "other", exec=True, time=50)
    samples = [(31, 70), (41, 70), (42, 20), (51, 20)]
    assert named(lab, rec, samples) == ["steady", UNKNOWN, "second", UNKNOWN]


def test_worker_has_the_code_from_before_its_fork(lab):
    rec = announced(lab, reusing())
    rec.fork(8, PID, time=15)
    rec.sample(pid=8, ip=BASE + 20, time=25)
    assert named(lab, rec, [(26, 20)]) == ["first", "second"]


@pytest.mark.parametrize("shift", [0, 0x40])
def test_source_lines(lab, shift):
    dump = Jitdump(PID, padding=V8_PADDING if shift else 0)
    start = BASE + shift
    dump.lines(
        10, BASE, [(start + 4, 3, b"a.js"), (start + 8, 5, b"\xff"), (start + 16, 9, b"b.js")]
    )
    dump.load(10, BASE, 32, "work")
    samples = [(11, 4), (12, 7), (13, 8), (14, 31)]
    lines = named(lab, announced(lab, dump), samples, "ip,srcline")[1::2]
    assert lines == ["a.js:3", "a.js:3", "a.js:5", "b.js:9"]


def stack_through(lab, dump, words, fp):
    """Unwinds a dump of `words`, from an instruction at BASE + 8."""
    kinds = S.IP | S.TID | S.TIME | S.PERIOD | S.CALLCHAIN | S.REGS_USER | S.STACK_USER
    rec = announced(lab, dump, Attr(kinds, regs_user=0x1C0, stack_user=128, **MONOTONIC))
    stack = pack("<", "Q" * len(words), *words).ljust(128, b"\0")
    rec.sample(pid=PID, ip=BASE + 8, time=20, regs_user=[fp, STACK, BASE + 8], stack_user=stack)
    return next(iter(lab.stacks(save(lab, rec))))


def callers(leaf="leaf"):
    dump = Jitdump(PID)
    dump.load(10, BASE + 64, 32, "caller")
    dump.load(10, BASE + 128, 32, "outer")
    dump.load(10, BASE, 11, leaf)
    return dump


def test_unwind_data_of_a_jitdump(lab):
    dump = callers()
    dump.unwinding(10, 11, frame=24)
    dump.load(10, BASE, 11, "frameless")
    words = [0, 0, BASE + 70, 0, BASE + 140]
    assert stack_through(lab, dump, words, fp=STACK + 24) == "frameless;caller;outer;"


def test_frame_pointer_that_leads_nowhere_is_not_followed(lab):
    assert stack_through(lab, callers(), [0, 0, 0x1234], fp=STACK + 8) == "leaf;"
    assert "PreserveFramePointer" in lab.output("explain", "made.data")


def test_python_s_stub_has_no_frame_pointer(lab):
    words = [0, BASE + 70, 0, BASE + 140]
    assert stack_through(lab, callers("py::f"), words, fp=STACK + 16) == "py::f;caller;outer;"


@pytest.mark.parametrize(
    ("damage", "names", "notice"),
    [
        (lambda parts: parts[:3] + [parts[3][:-9]], ["first", "steady"], "is cut"),
        (lambda parts: parts[:2] + [b"\1" * 4 + bytes(12)], ["first", UNKNOWN], "is corrupt"),
        (
            lambda parts: [parts[0], parts[1][:40] + b"\xff" * 8 + parts[1][48:], parts[2]],
            [UNKNOWN, "steady"],
            "is corrupt",
        ),
        (lambda parts: [b"no dump" * 9], [UNKNOWN, UNKNOWN], "is corrupt"),
        (lambda parts: [], [UNKNOWN, UNKNOWN], "is cut"),
    ],
)
def test_damaged_jitdump_costs_its_own_names(lab, damage, names, notice):
    dump = reusing()
    dump.parts = damage(dump.parts)
    assert named(lab, announced(lab, dump), [(11, 4), (12, 70), (21, 40)]) == [*names, UNKNOWN]
    assert f"jit-7.dump {notice}" in lab.read("report", "made.data").err
    assert "cause:  damaged jitdump" in lab.output("explain", "made.data")


@pytest.mark.parametrize("cause", ["too large", "not a file", "no jitdump"])
def test_jitdump_that_cannot_be_read(lab, cause):
    rec, path = announced(lab, reusing()), lab.folder / "jit-7.dump"
    if cause == "too large":
        os.truncate(path, 2 << 30)
    else:
        path.unlink()
    if cause == "not a file":
        os.mkfifo(path)
    assert named(lab, rec, [(11, 4)]) == [UNKNOWN]
    assert f"cause:  {cause}" in lab.output("explain", "made.data")
    assert ("beyond the limit" in lab.read("report", "made.data").err) == (cause == "too large")


def test_damaged_and_huge_perf_maps(lab):
    path = put(lab.folder / f"root/tmp/perf-{PID}.map", f"{BASE:x} 10 whole\n\0\1junk\n{BASE:x}")
    rec = Recording()
    rec.mmap2(PID, BASE, 4096, "//anon", time=1)
    rec.sample(pid=PID, ip=BASE, time=2)
    result = lab.read("script -F ip,sym --symfs root", save(lab, rec))
    assert "whole" in result.out and "they were skipped" in result.err
    os.truncate(path, 2 << 30)
    assert "beyond the limit" in lab.read("script --symfs root", "made.data").err


def test_perf_map_that_reuses_an_address_is_called_out(lab):
    lines = [(BASE, "early"), (BASE + 64, "steady"), (BASE + 64, "steady"), (BASE + 8, "late")]
    put(lab.folder / f"root/tmp/perf-{PID}.map", "".join(f"{a:x} 20 {n}\n" for a, n in lines))
    rec = Recording()
    rec.mmap2(PID, BASE, 4096, "//anon", time=1)
    rec.sample(pid=PID, ip=BASE + 64, time=2)
    assert "may be wrong" not in lab.read("report --symfs root", save(lab, rec)).err
    rec.sample(pid=PID, ip=BASE + 16, time=3)
    assert "names may be wrong" in lab.read("report --symfs root", save(lab, rec)).err
    assert re.search(
        r"50.00% .*\n +cause:  reused", lab.output("explain --symfs root", "made.data")
    )


def test_jitdump_is_written_anew_after_exec(lab):
    rec = announced(lab, reusing())
    rec.comm(PID, "again", exec=True, time=5)
    rec.mmap2(PID, BASE - 4096, 4096, str(lab.folder / "jit-7.dump"), time=6)
    assert named(lab, rec, [(11, 4)]) == ["first"]


def test_archive_has_the_jitdump(lab):
    named(lab, announced(lab, reusing()), [(11, 4)])
    lab.output("archive -o a.tar", "made.data")
    (lab.folder / "jit-7.dump").unlink()
    (lab.folder / "root").mkdir()
    tool(lab, "tar -xf a.tar -C root")
    assert set(lab.names("made.data", "--symfs root")) == {"first"}


def test_jitdump_grows_under_a_live_pipe(lab):
    dump = reusing()
    later = dump.parts.pop()
    rec = announced(lab, dump)
    rec.sample(pid=PID, ip=BASE + 20, time=11)
    rec.round()
    rec.round()
    start = rec.pipe()
    rec.sample(pid=PID, ip=BASE + 20, time=21)
    rec.round()
    command = [READ, "script", "-F", "ip,sym", "-i", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as reader:
        reader.stdin.write(start)
        reader.stdin.flush()
        assert select.select([reader.stdout], [], [], 60)[0]
        assert reader.stdout.readline().split()[1] == b"first"
        with open(lab.folder / "jit-7.dump", "ab") as file:
            file.write(later)
        assert reader.communicate(rec.pipe()[len(start) :], 60)[0].split()[1] == b"second"


@pytest.fixture
def jit(lab):
    if os.uname().machine != "x86_64":
        pytest.skip("the workload generates x86-64 code")
    return lab.compile("jit.c", "jit", "-O1 -D_GNU_SOURCE -static")


@pytest.mark.parametrize(
    "steps", ["one two", "memfd one two", "dump one =two", "memfd dump one =two", "one fork two"]
)
def test_code_of_a_container_that_has_gone(lab, jit, steps):
    command = boxed(lab, f"exec {jit} tmp {steps}")
    recording = lab.record_ourselves("a.data", f"{EVENT} -k monotonic {command}")
    names = lab.names(recording)
    assert share(names, "^one$") > 0.3 and share(names, "^two$") > 0.3
    assert lab.perf("report --stdio", recording).status == 0


def test_worker_s_own_map_wins_and_its_parent_s_fills_in(lab, jit):
    command = boxed(lab, f"exec {jit} tmp early fork own again")
    names = lab.names(lab.record_ourselves("a.data", f"{EVENT} {command}"))
    assert share(names, "^early$") > 0.5 and share(names, "^own$") > 0.2


@pytest.mark.parametrize("kind", ["", "dump"])
def test_perf_s_recording_of_a_live_container(lab, jit, kind):
    with running(lab, f"exec {jit} tmp {kind} work{' again' * 200}", "jit") as pid:
        recording = lab.record("a.data", f"{EVENT} -p {pid} sleep 0.2")
        assert share(lab.names(recording), "^work$") > 0.9
    assert "perfx-record" in lab.output("explain", recording)


def test_map_of_an_earlier_process_is_not_used(lab, jit):
    recording = lab.record("a.data", f"{EVENT} {jit} work")
    path = re.findall(r"/tmp/perf-\d+.map", lab.output("script", recording))[0]
    try:
        assert "work" in lab.names(recording)
        os.utime(path, (time.time() - 60,) * 2)
        assert "work" not in lab.names(recording)
        assert "cause:  stale JIT map" in lab.output("explain", recording)
        assert "work" in lab.names(recording, "--symfs /")
    finally:
        os.unlink(path)


def test_more_processes_than_descriptors(lab, jit):
    loop = "mount -t tmpfs none /tmp; for i in $(seq 30); do ./jit work & sleep 0.06; done; wait"
    limited = ["sh", "-c", 'ulimit -n 48; exec "$@"', "sh", RECORD, "--backend=kernel", "-oa.data"]
    result = lab.run(*limited, *shlex.split(f"{EVENT} {boxed(lab, loop)}"))
    assert result.status == 0 and "cannot" not in result.err
    assert share(lab.names("a.data"), "^work$") > 0.8 or "ulimit -n is too low" in result.err


def test_stack_dump_through_generated_code(lab, jit):
    command = boxed(lab, f"exec {jit} tmp work")
    recording = lab.record_ourselves("a.data", f"{EVENT} --call-graph dwarf,1024 {command}")
    assert share(lab.stacks(recording), "^work;enter;main;") > 0.9


def run_node(lab, name, options, flag):
    tool(lab, "node --version")
    put(lab.folder / "fib.js", FIB)
    command = f"sh -c 'exec node {flag} fib.js >pid'"
    recording = lab.record_ourselves(name, f"{EVENT} {options} {command}")
    tool(lab, f"rm -f /tmp/perf-{int((lab.folder / 'pid').read_text())}.map")
    return recording


def test_diff_pairs_node_s_functions_and_stacks_pass_through(lab):
    for name in "ab":
        run_node(lab, f"{name}.data", "--call-graph dwarf,16384 -F 500", "--perf-basic-prof")
    [row] = [row for row in lab.output("diff a.data b.data").splitlines() if "*fib" in row]
    assert re.match(r" +[\d.]+% +([-+][\d.]+% +)?\[JIT\] ", row)
    stacks = lab.stacks("a.data", "--no-inline")
    assert share(stacks, r"^JS:.fib.*node::Start") > 0.9 * share(stacks, r"^JS:.fib") > 0.2


def test_node_s_jitdump_agrees_with_perf_inject(lab):
    recording = run_node(lab, "a.data", "-k monotonic", "--perf-prof")
    assert lab.perf("inject -j -o b.data", recording).status == 0
    ours, theirs = lab.names(recording), lab.names("b.data")
    fibs = {name: count for name, count in theirs.items() if "fib " in name}
    assert fibs and {name: ours[name] for name in fibs} == fibs
    for each, least in (recording, sum(fibs.values()) / 2), ("b.data", 0):
        assert len(re.findall(r"(?m):[234]$", lab.output("script -F ip,srcline", each))) > least
