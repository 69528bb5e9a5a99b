# SPDX-License-Identifier: GPL-2.0
"""A frame has its true name, whatever else is asked, and whenever."""

import json
import random
import re
import subprocess

import pytest

from binaries import BASE, PID, addresses, build_id, code_offsets, mapped, put, save, tool
from compare import READ, TIME_LIMIT
from dumps import stacks, stop_at, stopped_everywhere, with_dumps
from perfdata import S

# Static functions have no linkage name, which is where addr2line goes by what it last looked up.
NESTED = """
volatile long sink;
#define INLINE static inline __attribute__((always_inline))
INLINE void inner() { asm volatile("in_inner: pause"); sink++; }
INLINE void middle() { asm volatile("in_middle: pause"); inner(); sink--; }
void outer() { asm volatile("in_outer: pause"); middle(); sink = 0; }
"""
SECOND = 10**9
FRAMES = "script -F time,ip,sym,srcline"


def test_static_inlined_functions_have_their_own_names(lab):
    library = lab.compile(put(lab.folder / "a.cpp", NESTED), "a.so", "-O1 -g -shared -fPIC")
    places = addresses(lab, library)
    tool(lab, f"objcopy -w --strip-symbol=in_* {library}")
    truth = {
        "in_inner": ["inner (inlined)", "middle (inlined)", "outer()"],
        "in_middle": ["middle (inlined)", "outer()"],
        "in_outer": ["outer()"],
    }
    for order in sorted(truth), sorted(truth, reverse=True):
        rec = with_dumps(library)
        for label in order * 2:
            stop_at(rec, places[label])
        found = stacks(lab.output("script -F ip,sym", save(lab, rec)))
        assert found == [truth[label] for label in order * 2]


def test_function_with_two_names_is_one_row(lab):
    """As with malloc, the symbol table prefers another name than the debug data has."""
    source = """volatile int sink;
        static inline void step(void) { sink++; }
        void __impl_allocate(void) { step(); sink = 0; }
        void allocate(void) __attribute__((alias("__impl_allocate")));"""
    library = lab.compile(put(lab.folder / "a.c", source), "a.so", "-O1 -g -shared -fPIC")
    rows = lab.output("report -q -g none --sort sym", stopped_everywhere(lab, library, 1))
    assert re.findall(r"\S*(?:allocate|step).*\S|allocate", rows) == ["allocate", "step (inlined)"]


@pytest.mark.parametrize("seed", range(4))
def test_frames_do_not_depend_on_filters_order_or_threads(shared_lab, seed):
    rng = random.Random(seed)
    program = shared_lab.compile("unwind.cpp", "unwind-bfd", "-O2 -g -fuse-ld=bfd")
    offsets = rng.sample(code_offsets(shared_lab, program, 1), 300)
    known = {}

    def check(options, threads):
        rec = with_dumps(program, S.CPU)
        for number, offset in enumerate(offsets, 1):
            stop_at(rec, offset, number * SECOND, number % 3)
        result = shared_lab.read(
            f"{FRAMES} {options}", save(shared_lab, rec), PERFX_THREADS=threads
        )
        samples = re.findall(r"(?m)^ *(\d+)\.0+: *\n((?:.+\n)*)", result.out)
        assert result.status == 0 and samples
        for number, frames in samples:
            assert known.setdefault(offsets[int(number) - 1], frames) == frames

    check("", "1")
    assert len(known) == len(offsets) and "(inlined)" in "".join(known.values())
    for _ in range(6):
        rng.shuffle(offsets)
        start = rng.randrange(1, 290)
        filters = [f"--time {start},{start + 9}", f"-C {start % 3}", f"--dsos {program.name}", ""]
        check(rng.choice(filters), rng.choice("128"))


def library_of(lab, name, prefix, count):
    source = "".join(f"{prefix}{i}: .skip 64\n.size {prefix}{i}, 64\n" for i in range(count))
    return lab.compile(put(lab.folder / f"{name}.s", source), name, "-shared -nostdlib")


@pytest.mark.parametrize("count", [0, 10, 3000], ids=["emptied", "smaller", "rebuilt"])
def test_library_overwritten_during_the_read(lab, count):
    library = library_of(lab, "lib.so", "old_", 3000)
    successor = library_of(lab, "new.so", "new_", count).read_bytes() if count else b""
    rec, start = mapped(library), addresses(lab, library)["old_0"]
    rec.sample(pid=PID, ip=BASE + start, time=3)
    rec.records += rec.records[-1:] * 9999
    for _ in range(3):
        rec.round()
    head = rec.pipe()
    for i in range(3000):
        rec.sample(pid=PID, ip=BASE + start + 64 * i, time=4)
    put(lab.folder / "head", head)
    put(lab.folder / "tail", rec.pipe()[len(head) :])

    feed = '{ cat head; read -r _; cat tail; } | timeout "$1" "$0" script -F ip,sym -i -'
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    argv = ["sh", "-c", feed, READ, str(TIME_LIMIT)]
    with subprocess.Popen(argv, cwd=lab.folder, env=lab.env, **pipes) as reader:
        assert reader.stdout.readline().endswith(b" old_0\n")
        library.write_bytes(successor)
        names = reader.communicate(b"\n")[0].decode().split()[1::2]
    assert reader.returncode == 0 and names[-3000:] == [f"old_{i}" for i in range(3000)]


def test_address_filter_counts_that_address_only(lab):
    library = library_of(lab, "lib.so", "f", 1)
    rec, ip = mapped(library), BASE + addresses(lab, library)["f0"]
    rec.build_id(str(library), build_id(lab, library))
    for step in 0, 1, 1, 2, 2, 2:
        rec.sample(pid=PID, ip=ip + 16 * step, time=3, period=1)
    rec.records += rec.records[-6:] * 19999
    recording = save(lab, rec)
    for step, threads in enumerate("128"):
        text = lab.read(
            f"report --json -S {ip + 16 * step:#x}", recording, PERFX_THREADS=threads
        ).out
        (table,) = json.loads(text)["tables"]
        assert [row["samples"] for row in table["rows"]] == [[20000 * (step + 1)]]
