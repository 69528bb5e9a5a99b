# SPDX-License-Identifier: GPL-2.0
"""--wall and the wakers, on made-up schedules and on a program that times itself."""

import gzip
import json
import os
import shutil
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import pytest
from compare import RECORD, Lab
from perfdata import CONTEXT_KERNEL, CONTEXT_USER, KERNEL, MISC_PREEMPT, Attr, F, Recording, S
from streams import job, save
from tracing import (
    MS,
    WAKING,
    add_kernel,
    address,
    busy_schedule,
    json_lines,
    tracing_data,
    write_kallsyms,
)

FIELDS = S.IDENTIFIER | S.IP | S.TID | S.TIME | S.CPU | S.PERIOD | S.CALLCHAIN
CODE, FUNCTIONS = 0x7000000, ["work", "unlock", "main"]
SAMPLING = 0x70657266785F6F6E
NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]


class Lives:
    """What `perfx-record --wall` writes for the threads of process 10. Times are in ms."""

    def __init__(self, lab, blind=False, scope="enable_on_exec inherit"):
        self.lab = lab
        self.rec = Recording(
            Attr(FIELDS, 1, 0, MS, flags="exclude_kernel" * blind, ids=[1], name="cpu-clock"),
            Attr(FIELDS, 1, 3, 1, flags=f"context_switch {scope}", ids=[2], name="cs"),
            Attr(FIELDS | S.RAW, 2, WAKING.id, 1, ids=[3], name=WAKING.name),
        )
        self.rec.features[F.TRACING_DATA] = tracing_data([WAKING])
        add_kernel(self.rec)
        start = 1000 * MS if "enable_on_exec" in scope else 0
        self.rec.thread_map({10: "main"})
        self.rec.comm(10, "main", exec=True, time=start)
        self.rec.mmap2(10, CODE, 0x1000, "//anon", time=start)
        lines = (f"{CODE + 16 * n:x} 10 {name}\n" for n, name in enumerate(FUNCTIONS))
        (lab.folder / "root/tmp").mkdir(parents=True)
        (lab.folder / "root/tmp/perf-10.map").write_text("".join(lines))

    def at(self, time, tid):
        return {"pid": 10, "tid": tid, "time": round((1000 + time) * MS), "cpu": tid % 4}

    def chain(self, kernel, user):
        inner = [CONTEXT_KERNEL, *map(address, kernel.split())] if kernel else []
        return [*inner, CONTEXT_USER, *(CODE + 16 * FUNCTIONS.index(f) + 4 for f in user.split())]

    def start(self, born, runs, tid, name):
        self.rec.fork(10, 10, tid=tid, time=self.at(born, tid)["time"])
        self.come(runs, tid)
        self.rec.comm(10, name, tid=tid, time=self.at(runs, tid)["time"])

    def come(self, time, tid):
        self.rec.switch(False, event=1, **self.at(time, tid))

    def go(self, time, tid, where="futex_wait", preempted=False):
        chain = self.chain(f"__schedule schedule {where}", "main")
        self.rec.sample(1, KERNEL, ip=chain[1], callchain=chain, **self.at(time, tid))
        self.rec.switch(True, event=1, misc=MISC_PREEMPT * preempted, **self.at(time, tid))

    def tick(self, times, tid):
        for time in times:
            self.rec.sample(
                ip=CODE + 4, callchain=self.chain("", "work main"), **self.at(time, tid)
            )

    def wake(self, time, tid, other, flags=0):
        raw = bytearray(WAKING.payload("<", "x", other, 120))
        raw[2] = flags
        chain = self.chain("pipe_read", "unlock main")
        self.rec.sample(
            2, KERNEL, ip=chain[1], callchain=chain, raw=bytes(raw), **self.at(time, tid)
        )

    def end(self, time, tid):
        self.rec.exit(10, **{k: v for k, v in self.at(time, tid).items() if k != "pid"})

    def mark(self, time, is_on):
        self.rec.event_update(SAMPLING, 1, self.rec.words([self.at(time, 10)["time"], is_on]))

    def notices(self):
        return self.lab.read(f"report --wall {self.options()}").err

    def options(self):
        path = save(self.lab, self.rec.file())
        return f"-i {path} {write_kallsyms(self.lab)} --symfs root"

    def times(self, keys, options="--wall"):
        return times(self.lab, keys, f"{self.options()} {options}", MS)


def times(lab, keys, options, unit=1):
    sort = keys.replace("tid", "pid")
    (table,) = json.loads(lab.output(f"report --json -g none -s {sort} {options}"))["tables"]
    found = Counter()
    for row in table["rows"]:
        found[tuple(row[key] for key in keys.split(","))] += row["period"][0]
    return {key: period / unit for key, period in found.items()}


@pytest.fixture
def simple(lab):
    lives = Lives(lab)
    lives.start(1, 3, 11, "worker")
    lives.go(2, 10)
    lives.tick(range(4, 14), 11)
    lives.go(13, 11, "pipe_read", preempted=True)
    lives.come(20, 11)
    lives.tick(range(21, 25), 11)
    lives.wake(24, 11, 10)
    lives.end(24.5, 11)
    lives.come(29, 10)
    lives.end(30, 10)
    return lives


def test_each_moment_has_its_state_and_function(simple):
    assert simple.times("comm,state,symbol") == {
        ("main", "blocked", "futex_wait"): 22,
        ("main", "runnable", "futex_wait"): 5,
        ("main", "running", None): 3,
        ("main", "runnable", None): 2,
        ("worker", "running", "work"): 14,
        ("worker", "running", None): 0.5,
        ("worker", "runnable", "pipe_read"): 7,
    }
    assert simple.times("tid") == {(10,): 30, (11,): 23.5}


def test_a_range_cuts_each_part(simple):
    assert simple.times("state", "--wall --tid 11 --time 1.0105,1.0225") == {
        ("running",): 5,
        ("runnable",): 7,
    }


def test_every_view_has_the_same_total(simple, lab):
    options = f"{simple.options()} --wall"
    folded = dict(line.rsplit(" ", 1) for line in lab.output(f"export {options}").splitlines())
    assert sum(map(int, folded.values())) == 53.5 * MS
    assert int(folded["worker;running;main;work"]) == 14 * MS
    assert sum(s["period"] for s in json_lines(lab.output(f"script --json {options}"))) == 53.5 * MS
    picture = lab.output(f"flamegraph --format svg -o - {options}")
    assert ">blocked" in picture and "Wall time in " in picture
    assert any(stack.endswith(";(no stack)") for stack in folded)
    assert not any("[unknown]" in stack for stack in folded)
    assert "explain" not in lab.read(f"export -o wall.pb {options}").err
    assert b"(no stack)" in gzip.decompress((lab.folder / "wall.pb").read_bytes())
    assert "--wall finds its events" in lab.read(f"flamegraph -e cs {options}").err
    assert "(no stack)" in lab.output(f"report {options}")


def test_a_wait_lasts_until_the_recorder_stops(lab):
    lives = Lives(lab, scope="")
    lives.come(5, 10)
    lives.go(6, 10)
    assert lives.times("state") == {("running",): 1}
    assert "does not say when it began or ended" in lives.notices()
    lives.rec.records.clear()
    lives.rec.thread_map({10: "main"})
    lives.mark(0, True)
    lives.come(5, 10)
    lives.go(6, 10)
    lives.mark(100, False)
    assert lives.times("state") == {("unknown",): 5, ("running",): 1, ("blocked",): 94}
    assert "does not say" not in lives.notices()


def test_a_pause_of_the_events_is_unknown(lab):
    lives = Lives(lab)
    lives.come(0, 10)
    lives.go(2, 10)
    lives.mark(3, False)
    lives.mark(50, True)
    lives.come(60, 10)
    lives.end(61, 10)
    lives.mark(70, False)
    assert lives.times("state") == {("running",): 3, ("unknown",): 58}


def test_a_thread_that_execs_lives_on_as_its_leader(lab):
    lives = Lives(lab)
    lives.start(1, 1, 11, "execer")
    lives.end(5, 10)
    lives.rec.comm(10, "next", exec=True, time=1006 * MS)
    lives.go(8, 10)
    lives.come(20, 10)
    lives.end(21, 10)
    assert lives.times("comm,state") == {
        ("main", "running"): 5,
        ("execer", "running"): 5,
        ("next", "running"): 3,
        ("next", "blocked"): 12,
    }


def test_children_that_are_not_followed_have_no_time(lab):
    lives = Lives(lab, scope="enable_on_exec")
    lives.rec.fork(10, 10, tid=11, time=1001 * MS)
    lives.go(2, 10)
    lives.come(9, 10)
    lives.end(10, 10)
    assert lives.times("tid,state") == {(10, "running"): 3, (10, "blocked"): 7}
    assert "1 of 1 blocked waits have no wake-up" in lives.notices()


def test_steps_of_time_are_refused(simple, lab):
    result = lab.read(f"report --wall -s time,state {simple.options()}")
    assert result.status == 2 and "a wait spans many steps" in result.err


@pytest.mark.parametrize("how", ["", "-k monotonic_raw", "-e page-faults,cs"])
def test_a_process_that_sleeps_throughout(lab, how):
    with subprocess.Popen(["sleep", "60"]) as sleeper:
        try:
            lab.record_ourselves("a.data", f"--wall {how} -p {sleeper.pid} -- sleep 0.3")
        finally:
            sleeper.kill()
    (length,) = times(lab, "tid", "--wall -i a.data", MS).values()
    assert 300 <= length < 60000


def test_time_in_an_unsampled_kernel_goes_to_no_function(lab):
    lives = Lives(lab, blind=True)
    lives.come(0, 10)
    lives.tick([1, 2, 12, 13], 10)
    lives.end(13, 10)
    assert lives.times("state,symbol") == {("running", "work"): 4, ("running", None): 9}


def test_a_loss_is_unknown_time(lab):
    lives = Lives(lab)
    lives.go(2, 10)
    lives.rec.lost(7, event=1, **lives.at(50, 10))
    lives.tick([51, 52], 10)
    lives.end(52, 10)
    assert lives.times("state") == {("running",): 3, ("unknown",): 49}
    assert "0.049 s are unknown" in lab.read(f"report --wall {lives.options()}").err


def test_a_wait_that_outlasts_the_recording_counts(lab):
    lives = Lives(lab)
    lives.start(0, 0, 11, "worker")
    lives.go(2, 10)
    lives.tick(range(1, 11), 11)
    assert lives.times("tid,state") == {(10, "running"): 2, (10, "blocked"): 8, (11, "running"): 10}


@pytest.mark.parametrize("name", ["a.data", "a.pipe"])
@pytest.mark.parametrize("source", ["tracepoint", "cs", "cs+wide"])
def test_on_whole_cpus_each_task_has_the_whole_recording(lab, source, name):
    path = busy_schedule(source).save(lab, name)
    stamps = [sample["time"] for sample in json_lines(lab.output("script --json", path))]
    assert list(times(lab, "tid", f"--wall -i {path}").values()) == [stamps[-1] - stamps[0]] * 7
    waits, wall = (times(lab, "state", f"{view} -i {path}") for view in ("--off-cpu", "--wall"))
    assert sum(waits.values()) <= sum(wall.values()) - wall["running",] < 1.2 * sum(waits.values())


@pytest.mark.parametrize("view", ["--wall", "--off-cpu"])
def test_a_queue_is_blamed_on_the_holder(lab, view):
    lives = Lives(lab)
    for tid in 11, 12, 13:
        lives.start(0, 0, tid, "waiter")
        lives.go(tid - 10, tid)
    for time, tid in (100, 10), (101, 11), (102, 12):
        lives.wake(time, tid, tid + 1)
        lives.come(time, tid + 1)
    blamed = lives.times("waker,waker_comm", f"{view} -c waiter")
    assert blamed["main: unlock < main", "main"] == 3 * 99 and not any(
        k[1] == "waiter" for k in blamed
    )


def test_a_waker_that_waited_elsewhere_keeps_the_blame(lab):
    lives = Lives(lab)
    lives.start(0, 0, 11, "holder")
    lives.start(0, 0, 12, "bystander")
    lives.go(1, 10)
    lives.go(2, 11, "do_nanosleep")
    lives.wake(99, 12, 11, flags=8)
    lives.come(99, 11)
    lives.wake(100, 11, 10)
    lives.come(100, 10)
    blocked = {k[:2]: ms for k, ms in lives.times("comm,waker,state").items() if k[2] == "blocked"}
    assert blocked == {
        ("main", "holder: unlock < main"): 99,
        ("holder", "[interrupt]: pipe_read"): 97,
    }


@pytest.mark.parametrize(
    "words, status, message",
    [
        ("report --wall", 1, "perfx-record --wall"),
        ("report --wall --off-cpu", 2, "one of"),
        ("report --wall -e cpu-clock", 2, "--wall finds"),
        ("report -s waker", 2, "--off-cpu or --wall"),
    ],
)
def test_refusals(lab, words, status, message):
    result = lab.read(words, save(lab, job().file()))
    assert (result.status, result.out) == (status, "") and message in result.err


def record_queue(lab, *prefix):
    """Returns what the threads say of themselves: their names, lives and times on the CPU."""
    lab.compile("queue.c", "queue", "-O1 -g -pthread -fno-omit-frame-pointer")
    shutil.copy(RECORD, lab.folder)
    result = lab.run(*prefix, "./perfx-record", "--backend=kernel", "--wall", "./queue")
    if result.status and "perf_event_paranoid" in result.err:
        pytest.skip("this user may not record: lower kernel.perf_event_paranoid")
    assert result.status == 0, result.err
    return [
        (name, int(life), int(ran)) for name, life, ran in map(str.split, result.out.splitlines())
    ]


@pytest.mark.native("preload")
@pytest.mark.parametrize("prefix", [[], NOBODY])
def test_a_program_agrees_with_its_own_clocks(prefix):
    if prefix and os.geteuid():
        pytest.skip("only root can record as another user")
    with tempfile.TemporaryDirectory() as folder:
        lab = Lab(Path(folder))
        for path in lab.folder, lab.home:
            path.chmod(0o777)
        said = record_queue(lab, *prefix)
        lives, parts = times(lab, "tid", "--wall"), times(lab, "comm,state,symbol", "--wall")
    assert sorted(ns for _, ns in sorted(lives.items())[1:]) == pytest.approx(
        sorted(life for _, life, _ in said), rel=0.02
    )
    assert (
        parts["spinner", "running", "spin"]
        > 250 * MS
        < 1.5 * parts["holder", "running", "hold_for_long"]
    )
    slept = sum(ns for key, ns in parts.items() if key[:2] == ("sleeper", "blocked"))
    assert 400 * MS <= slept * 1.01 and slept <= {name: life for name, life, _ in said}["sleeper"]


@pytest.mark.native("preload")
def test_a_program_has_its_holder_named(lab):
    record_queue(lab)
    if "sched_waking" not in lab.output("evlist"):
        pytest.skip("this user may not record tracepoints")
    blamed = times(lab, "waker_comm", "--wall -c waiter")
    assert blamed["holder",] > 0.9 * sum(blamed.values())
