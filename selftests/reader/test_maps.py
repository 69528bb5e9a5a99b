# SPDX-License-Identifier: GPL-2.0
"""Address spaces through forks, exits and overlaps, and at sizes that servers reach."""

import random
import re

import pytest

from binaries import BASE, KERNEL_TEXT, MODULE_TEXT, PID, put, save
from compare import READ
from perfdata import KERNEL, Attr, Recording, S
from streams import WITH_ID

PAGE = 0x1000
BINARIES = "script -F ip,dso"


def binaries(text):
    return re.findall(r"\((.*)\)", text)


@pytest.mark.parametrize("seed", range(3))
def test_random_forks_and_overlaps(lab, seed):
    rng, rec, pages, truth = random.Random(seed), Recording(), {PID: {}}, []
    rec.comm(PID, "job", time=1)
    for time in range(2, 3000):
        pid, page, dice = rng.choice(list(pages)), rng.randrange(60), rng.random()
        if dice < 0.01:
            rec.fork(100 + time, pid, time=time)
            pages[100 + time] = dict(pages[pid])
        elif dice < 0.4:
            count = rng.choice([1, 2, 3, 30])
            rec.mmap2(pid, BASE + page * PAGE, count * PAGE, f"/lib{time}", time=time)
            pages[pid] |= {page + i: f"/lib{time}" for i in range(count)}
        else:
            rec.sample(pid=pid, ip=BASE + page * PAGE, time=time)
            truth.append(pages[pid].get(page, "[unknown]"))
    assert binaries(lab.output(BINARIES, save(lab, rec))) == truth


def test_maps_at_falling_addresses(lab):
    rec, places = Recording(), range(20000, 0, -1)
    for i in places:
        rec.mmap2(PID, BASE + 2 * i * PAGE, PAGE, f"/lib{i % 7}", time=1)
    for i in places[::100]:
        rec.sample(pid=PID, ip=BASE + 2 * i * PAGE, time=2)
    assert binaries(lab.same(BINARIES, save(lab, rec))) == [f"/lib{i % 7}" for i in places[::100]]


@pytest.mark.parametrize("command", ["report -qn --sort dso", "export -n"])
@pytest.mark.native("memory")
def test_forks_share_their_maps(lab, command):
    """Copies would be 10 million maps, which do not fit in the limit."""
    rec = Recording()
    rec.comm(PID, "server", time=1)
    for i in range(2000):
        rec.mmap2(PID, BASE + i * PAGE, PAGE, "/lib", pgoff=i * PAGE, time=2)
    for child in range(1000, 6000):
        rec.fork(child, PID, time=3)
        rec.mmap2(child, BASE + child % 2000 * PAGE, PAGE, "/own", time=3)
        rec.sample(pid=child, ip=BASE + (child + 1) % 2000 * PAGE, time=3, period=1)
    argv = [READ, *command.split(), "-i", save(lab, rec)]
    result = lab.run("prlimit", f"--data={128 << 20}", *argv, PERFX_THREADS="1")
    assert result.status == 0 and "5000" in result.out.split() and "own" not in result.out


def test_maps_outlast_an_exit_for_1024_more(lab):
    """A task is still sampled while it exits, but memory must not grow with every process."""
    rec = Recording()
    for pid in range(1000, 2025):
        rec.mmap2(pid, BASE, PAGE, f"/lib{pid}", time=pid)
        rec.exit(pid, time=pid)
    for pid in 1000, 1001:
        rec.sample(pid=pid, ip=BASE, time=3000, period=pid)
    rows = lab.output("report -q --sort dso", save(lab, rec))
    assert rows.split()[1::2] == ["lib1001", "[unknown]"]


@pytest.mark.parametrize("exits_again", [False, True])
def test_task_that_runs_after_its_exit_keeps_its_maps(lab, exits_again):
    """So it looks when a thread calls exec, or when a tid is used again and the FORK is lost."""
    rec = Recording()
    rec.comm(PID, "old", time=1)
    rec.exit(PID, time=2)
    rec.comm(PID, "new", exec=True, time=3)
    rec.mmap2(PID, BASE, PAGE, "/program", time=3)
    for pid in range(1000, 2500):
        rec.fork(pid, 1, time=pid)
        rec.exit(pid, time=pid)
        if exits_again and pid == 1900:
            rec.exit(PID, time=pid)
    rec.sample(pid=PID, ip=BASE, time=3000, period=1)
    assert "program" in lab.same("report --stdio --sort dso", save(lab, rec))


@pytest.mark.parametrize("command", [BINARIES, "report -q --sort dso"])
def test_threads_keep_the_maps_when_their_leader_has_exited(lab, command):
    rec = Recording()
    rec.mmap2(PID, BASE, PAGE, "/program", time=1)
    rec.fork(PID, PID, tid=PID + 1, time=2)
    rec.exit(PID, time=3)
    rec.fork(PID, PID, ptid=PID + 1, tid=PID + 2, time=4)
    rec.sample(pid=PID, tid=PID + 2, ip=BASE, time=5, period=1)
    assert "program" in lab.output(command, save(lab, rec))


@pytest.mark.parametrize("step", [1, -1])
def test_overlapping_kernel_maps_in_either_order(lab, step):
    rec = Recording()
    maps = [
        (KERNEL_TEXT, 2**64 - 1 - KERNEL_TEXT, "[kernel.kallsyms]_text", KERNEL_TEXT),
        (MODULE_TEXT, 4 * PAGE, "[first]"),
        (MODULE_TEXT + 2 * PAGE, PAGE, "[second]"),
    ]
    for arguments in maps[::step]:
        rec.mmap(-1, *arguments, time=1)
    for ip in KERNEL_TEXT, MODULE_TEXT + PAGE, MODULE_TEXT + 2 * PAGE:
        rec.sample(pid=PID, ip=ip, time=2, misc=KERNEL)
    found = binaries(lab.output(f"{BINARIES} --symfs {lab.home}", save(lab, rec)))
    assert found == ["[kernel.kallsyms]", "[first]", "[second]"]


@pytest.mark.native("memory")
def test_repeated_kernel_map_reads_symbols_once(lab):
    """A table for each of the maps would not fit in the limit."""
    rec = Recording()
    for time in range(1, 400, 2):
        rec.mmap(-1, KERNEL_TEXT, 1 << 24, "[kernel.kallsyms]_text", KERNEL_TEXT, time=time)
        rec.sample(pid=PID, ip=KERNEL_TEXT + 0x18, time=time + 1, misc=KERNEL)
    names = ["_text", *(f"function_{i}" for i in range(1, 50000))]
    lines = (f"{KERNEL_TEXT + 0x10 * i:x} T {name}\n" for i, name in enumerate(names))
    table = put(lab.folder / "kallsyms", "".join(lines))
    argv = [READ, "script", "-F", "ip,sym", "--kallsyms", table, "-i", save(lab, rec)]
    result = lab.run("prlimit", f"--data={128 << 20}", *argv, PERFX_THREADS="1")
    assert result.status == 0 and result.out.split()[1::2] == ["function_1"] * 200


def test_group_of_many_events(lab):
    events = range(100)
    rec = Recording(*(Attr(WITH_ID, type=4, config=i, ids=[i + 1], name=f"r{i:x}") for i in events))
    rec.comm(PID, "job", time=1)
    for event in events:
        for row in range(event % 5, 20):
            rec.sample(event, pid=PID, ip=PAGE + row, time=2, period=1 + row + event)
    assert lab.same("report --stdio -q --group", save(lab, rec)).count("[.]") == 20


@pytest.mark.parametrize("threads", "128")
@pytest.mark.parametrize("command", ["report", "script"])
def test_waiting_samples_keep_few_maps_of_exited_processes(lab, command, threads):
    """With one sample for many maps, a batch for the workers would be long in filling."""
    rec = Recording(Attr(S.IP | S.TID))
    start = rec.pipe()
    rec.fork(7, 1)
    for n in range(100):
        rec.mmap2(7, BASE + n * PAGE, PAGE, f"/missing/{n}")
    rec.sample(pid=7, ip=BASE)
    rec.exit(7)
    lap = b"".join(rec.records)
    peaks = lab.peaks(command, start + lap * 1000, lap * 9000, PERFX_THREADS=threads)
    assert peaks[1] < 2 * peaks[0]


@pytest.mark.parametrize("command", ["report --stdio", "script", "explain"])
def test_a_program_that_the_header_lists_as_a_kernel_has_no_names(lab, command):
    rec = Recording()
    rec.build_id("/missing/job", b"\1" * 20, KERNEL)
    rec.mmap2(PID, BASE, PAGE, "/missing/job", time=1)
    rec.sample(pid=PID, ip=BASE + 8, time=2)
    path = save(lab, rec)
    assert "job" in lab.output(command, path)
    assert lab.output("script -F ip,sym", path).split() == [f"{BASE + 8:x}", "[unknown]"]
