# SPDX-License-Identifier: GPL-2.0
"""Recordings that are long enough for several threads to share the work."""

import random
import subprocess

import pytest

from binaries import BASE, KERNEL_TEXT, MODULE_TEXT, PID, build_id, code_offsets, put, save
from compare import READ
from perfdata import CONTEXT_USER, KERNEL, Attr, R, Recording, S, walk
from streams import job

BPF_TEXT = 0xFFFFFFFFC0800000
KERNEL_CODE = [(KERNEL_TEXT, 0xF00), (MODULE_TEXT, 0xC00), (BPF_TEXT, 0x100)]
SAMPLES = 30000
KALLSYMS = "".join(
    [f"{KERNEL_TEXT:x} T _text\n"]
    + [f"{KERNEL_TEXT + 48 * i:x} T kernel_{i}\n" for i in range(1, 80)]
    + [f"{MODULE_TEXT + 80 * i:x} t module_{i}\t[my_mod]\n" for i in range(40)]
)


@pytest.fixture(scope="module")
def busy(shared_lab):
    """Samples all over two programs, the kernel and a module, while maps and symbols change."""
    rng = random.Random(1)
    programs = [shared_lab.compile("mix.c", f"mix{o}", f"-O{o} -g -pthread") for o in (0, 2)]
    offsets = [code_offsets(shared_lab, program) for program in programs]
    fields = S.IDENTIFIER | S.IP | S.TID | S.TIME | S.PERIOD
    rec = Recording(Attr(fields, ids=[1]), Attr(fields, config=2, ids=[2]))
    rec.mmap(-1, KERNEL_TEXT, 0x1000, "[kernel.kallsyms]_text", pgoff=KERNEL_TEXT, time=1)
    rec.mmap(-1, MODULE_TEXT, 0x1000, "/none/my-mod.ko", time=1)
    rec.comm(PID, "busy", time=1)
    # perf names a module's samples only once it has met one of the kernel's.
    rec.sample(pid=PID, ip=KERNEL_TEXT, time=2, period=1, misc=KERNEL)
    for i in range(SAMPLES):
        time, era = 10 + 10 * i, i // 7000
        if i % 7000 == 0:
            rec.mmap2(PID, BASE, 1 << 20, str(programs[era % 2]), time=time)
            if era:
                rec.ksymbol(BPF_TEXT, 0x100, f"bpf_prog_{era - 1}", flags=1, time=time)
            rec.ksymbol(BPF_TEXT, 0x100, f"bpf_prog_{era}", time=time)
        given = {"ip": BASE + rng.choice(offsets[era % 2])}
        if rng.random() < 0.4:
            start, size = rng.choice(KERNEL_CODE)
            given = {"ip": start + rng.randrange(size), "misc": KERNEL}
        rec.sample(i % 5 == 0, pid=PID, time=time + rng.choice([1] * 20 + [25]), period=1, **given)
        if i % 4000 == 3999:
            rec.round()
    put(shared_lab.folder / "busy.kallsyms", KALLSYMS)
    return save(shared_lab, rec, "busy.data")


def with_any_threads(lab, command, recording):
    outputs = {lab.read(command, recording, PERFX_THREADS=n)[:2] for n in "128"}
    assert [status for status, _ in outputs] == [0]
    return outputs.pop()[1]


@pytest.mark.parametrize(
    "command",
    [
        "script",
        "script --show-mmap-events",
        "script -F tid,ip,dso",
        "report --stdio -n",
        "report --stdio -n --sort dso",
    ],
)
def test_equals_perf(shared_lab, busy, command):
    command += " --kallsyms busy.kallsyms"
    assert with_any_threads(shared_lab, command, busy) == shared_lab.same(command, busy)


@pytest.mark.parametrize("command", ["script --json", "report --json", "report -v"])
def test_threads_change_nothing(shared_lab, busy, command):
    assert "module_7" in with_any_threads(shared_lab, command + " --kallsyms busy.kallsyms", busy)


def test_lines_of_one_function_stay_apart(shared_lab, busy):
    rows = with_any_threads(shared_lab, "report -q --sort sym,srcline --dsos mix0", busy)
    assert len({row.split()[-1] for row in rows.splitlines() if " main " in row}) > 3


@pytest.mark.parametrize("options, rows", [("", 20000), ("-t ;", 20000), ("-w 9,9,900", 3000)])
def test_long_tables(lab, options, rows):
    """Threads format a table in slices. The longest name is last; wide rows overfill a slice."""
    rec = job(samples=0)
    rec.comm(PID + 1, "a_much_longer_1", time=1)
    for i in range(rows):
        rec.sample(pid=PID + (i == rows - 1), ip=0x10000 + i, time=10 + i, period=rows - i)
    command = f"report --stdio --show-total-period --sort comm,sym {options}"
    recording = save(lab, rec)
    table = with_any_threads(lab, command, recording)
    assert table.count(" 0x00000") == rows
    assert table == lab.same(command, recording)


@pytest.mark.parametrize(
    "options", ["--comms busy -S main", "--dsos mix2", "--time 10%-60%", "--deltatime"]
)
def test_filters_and_fields_with_a_memory(shared_lab, busy, options):
    command = f"script --kallsyms busy.kallsyms {options}"
    assert with_any_threads(shared_lab, command, busy).count("\n") > 200


def churn(processes):
    """Each process has its own map and two samples; one in a hundred has a name of its own."""
    rec = job(samples=0)
    for pid in range(2000, 2000 + processes):
        rec.fork(pid, PID, time=10 * pid)
        rec.sample(pid=pid, ip=BASE, time=10 * pid + 1, period=1)
        rec.comm(pid, f"job{pid if pid % 100 == 0 else 0}", time=10 * pid + 2)
        rec.mmap2(pid, BASE, 4096, f"/missing/{pid % 7}", time=10 * pid + 3)
        rec.sample(pid=pid, ip=BASE, time=10 * pid + 4, period=1)
        rec.exit(pid, PID, time=10 * pid + 5)
        if pid % 500 == 0:
            rec.round()
    return rec


@pytest.mark.parametrize(
    "command", ["script", "report --stdio -n --sort comm,dso", "report --stdio -n --sort pid,comm"]
)
def test_samples_outlast_their_processes(lab, command):
    recording = save(lab, churn(14000))
    assert with_any_threads(lab, command, recording) == lab.same(command, recording)


def test_samples_without_a_time_long_after_their_exit(lab):
    rec = job(Attr(S.IP | S.TID | S.PERIOD), samples=0)
    rec.comm(PID, "job")
    for tid in range(2000, 8000):
        rec.fork(tid, PID)
        rec.exit(tid, PID)
    rec.sample(pid=2000, ip=BASE, period=1)
    assert "100.00%  job" in lab.read("report --stdio --sort comm", save(lab, rec)).out


def test_pipe_that_changes_under_the_workers(lab):
    """An event is renamed, and a binary turns out to be another build, between many samples."""
    program = lab.compile("mix.c", "mix", "-O1 -g -pthread")
    offsets, rec = code_offsets(lab, program), job(samples=0)
    rec.mmap2(PID, BASE, 1 << 20, str(program), time=3)
    for i in range(SAMPLES):
        rec.sample(pid=PID, ip=BASE + offsets[i % len(offsets)], time=10 + i, period=1)
        if i % 5000 == 4999:
            rec.round()
        if i == 12000:
            other = bytes(byte ^ 1 for byte in build_id(lab, program))
            rec.mmap2(PID, BASE, 1 << 20, str(program), time=10 + i, build_id=other)
        if i == 22000:
            rec.event_update(2, 1, b"renamed\0")
    put(lab.folder / "changing.pipe", rec.pipe())
    lines = with_any_threads(lab, "script", "changing.pipe").splitlines()
    assert len(lines) == SAMPLES and "renamed:" in lines[-1] and "cpu-clock:" in lines[0]
    assert [" main+" in "".join(part) for part in (lines[:12000], lines[12001:])] == [True, False]


@pytest.mark.parametrize("command", ["script", "report -g graph,0"])
def test_more_text_than_a_worker_holds(lab, command):
    """What is left is printed in its turn."""
    name = "n" * 1000
    rec = job(Attr(S.IP | S.TID | S.TIME | S.PERIOD | S.CALLCHAIN), samples=0)
    put(lab.folder / "long.c", f"void {name * 4}(void) {{}}\nint main(void) {{}}\n")
    program = lab.compile(lab.folder / "long.c", "long")
    rec.mmap2(PID, BASE, 1 << 20, str(program), time=3)
    rng, offsets = random.Random(1), code_offsets(lab, program, 1)[-20:]
    for time in range(4, 800):
        chain = [BASE + offset for offset in rng.choices(offsets, k=30)]
        rec.sample(pid=PID, ip=chain[0], callchain=[CONTEXT_USER, *chain], time=time, period=1)
    assert with_any_threads(lab, command, save(lab, rec)).count(name) > 2000


@pytest.mark.parametrize("odd", [False, True])
def test_file_that_is_read_ahead_and_cut(lab, odd):
    rec = job(samples=0)
    for time in range(10, 60010):
        rec.sample(pid=PID, ip=BASE, time=time, period=1)
        if odd and time == 30000:
            rec.add(R.FINISHED_ROUND, b"odd")
    data = rec.file()
    _, start, _ = [span for span in walk(data) if span.kind == R.SAMPLE][50000]
    put(lab.folder / "cut", data[: start + 12])
    (result,) = {lab.read("report -nq", "cut", PERFX_THREADS=n) for n in "128"}
    assert result.status == 3 and result.out.split()[1] == "50000"


def disorderly(seed, damaged):
    """Rings that take turns, with ties, and with payloads that look like records."""
    rng, fields = random.Random(seed), S.IDENTIFIER | S.IP | S.TID | S.TIME | S.PERIOD
    tails = [0, S.CALLCHAIN, S.STACK_USER]
    rec = job(*(Attr(fields | tail, ids=[i + 1]) for i, tail in enumerate(tails)), samples=0)
    rec.sample(pid=PID + 9, ip=BASE, time=5, period=1)
    decoys = rec.records.pop() * 150
    for start in range(10**6, 7 * 10**6, 10**6):
        for ring in range(4):
            time, pid = start, PID + ring
            for _ in range(rng.choice([10, 3000])):
                time += rng.choice([0, 0, 1, 300])
                event, chance = rng.choices(range(3), [60, 30, 1])[0], rng.random()
                chain = [CONTEXT_USER, *rng.choices(range(BASE, BASE + 9), k=3)]
                given = {"ip": BASE + rng.randrange(99), "callchain": chain, "stack_user": decoys}
                if chance < 0.002:
                    rec.comm(pid, f"job{time}", time=time)
                elif chance < 0.004:
                    given["misc"] = rng.randrange(6)
                elif chance < 0.0041:
                    rec.thread_map({PID: "job"})
                late = rng.choice([0, 7]) if damaged and chance > 0.999 else time
                rec.sample(event, pid=pid, time=late, period=1, **given)
                if damaged and 0.998 < chance < 0.999:
                    whole = rec.records.pop()
                    rec.add(R.SAMPLE, rng.choice([whole[8:-8], b"\x63" + whole[9:]]), 2)
        rec.round()
    return rec


@pytest.mark.parametrize("seed, damaged", [(1, False), (2, True), (3, True)])
@pytest.mark.parametrize(
    "command", ["script -F comm,tid,time,ip --ns", "report -n --sort comm,sym"]
)
def test_what_workers_note_while_they_read(lab, seed, damaged, command):
    recording = save(lab, disorderly(seed, damaged))
    (result,) = {lab.read(command, recording, PERFX_THREADS=n) for n in "128"}
    assert result.status == 3 * damaged and result.out.count("job") > 20


def test_failed_write_ends_a_long_script(shared_lab, busy):
    result = shared_lab.run("sh", "-c", '"$0" script -i "$1" >/dev/full', READ, busy)
    assert result.status == 1 and "No space left" in result.err


def in_rounds(counts):
    """Each round has two payloads, and enough runs for a second thread to unpack ahead."""
    rec = job(samples=0)
    for number, count in enumerate(counts):
        for time in range(8, 0, -1):
            rec.sample(pid=PID, ip=BASE + number, time=10 * (number + 1) + time, period=1)
        runs = b"".join(rec.records.pop(-n) * count for n in range(8, 0, -1))
        packed = subprocess.run(["zstd"], input=runs, capture_output=True, check=True).stdout
        rec.add(R.COMPRESSED, packed[: len(packed) // 2])
        rec.add(R.COMPRESSED, packed[len(packed) // 2 :])
        rec.round()
    return rec


ROUNDS = [3, 2, 5000, 1, 40000, 7, 3000, 2000]  # the fifth is too large to finish ahead


def samples_by_round(report):
    rows = sorted((row.split()[-1], int(row.split()[1])) for row in report.splitlines() if row)
    return [count // 8 for _, count in rows]


def test_compressed_rounds(lab):
    report = with_any_threads(lab, "report -nq", save(lab, in_rounds(ROUNDS)))
    assert samples_by_round(report) == ROUNDS


@pytest.mark.parametrize("damage", ["cut", "spoiled"])
def test_damage_in_rounds_that_are_unpacked_ahead(lab, damage):
    data = in_rounds(ROUNDS).file()
    _, start, _ = [span for span in walk(data) if span.kind == R.COMPRESSED][6]
    put(lab.folder / "bad", data[: start + 9] + (b"\xff" + data[start + 10 :]) * (damage != "cut"))
    (result,) = {lab.read("report -nq", "bad", PERFX_THREADS=n) for n in "128"}
    assert result.status == 3 and samples_by_round(result.out) == ROUNDS[:3]
