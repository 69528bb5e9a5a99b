# SPDX-License-Identifier: GPL-2.0
"""--off-cpu, --wall and sched on recordings through the module, against the programs' clocks."""

import json
import re
from collections import Counter

import pytest
from compare import WORKLOADS, Lab
from guests import run_in_guest
from tracing import waits

FLAGS = "-D_GNU_SOURCE -O1 -fno-omit-frame-pointer -fno-optimize-sibling-calls -pthread"
KALLSYMS = "--kallsyms kallsyms"


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("waits"))
    program = lab.compile("waits.c", "waits", FLAGS)
    queue = lab.compile("queue.c", "queue", FLAGS)
    run_in_guest(
        WORKLOADS / "waits.sh",
        "all recorded",
        OUT=lab.folder,
        FILES=f"{program}:{program} {queue}:{queue}",
        VARS=f"WAITS={program} QUEUE={queue}",
        CPUS=2,
        WITH_PERF=0,
    )
    return lab


def total(rows, comm, state, preemptor=None, function=""):
    return sum(
        time
        for key, time in rows.items()
        if key[:2] == (comm, state) and preemptor in (None, key[2]) and function in key[3]
    )


@pytest.mark.parametrize("name", ["system", "task", "sched"])
def test_blocked_times_are_what_the_program_measured(guest, name):
    lines = (guest.folder / f"{name}.out").read_text().splitlines()
    measured = {comm: int(time) for comm, time in map(str.split, lines)}
    rows = waits(guest, f"{name}.data", KALLSYMS)
    lock = total(rows, "locker", "blocked", function="futex_wait")
    sleep = total(rows, "sleeper", "blocked", function="do_nanosleep")
    assert lock == pytest.approx(measured["locker"], rel=0.1)
    assert sleep == pytest.approx(measured["sleeper"], rel=0.1)
    assert lock > total(rows, "poller", "blocked", function="do_nanosleep") > 0


@pytest.mark.parametrize("name", ["system", "sched"])
@pytest.mark.parametrize(("one", "other"), [("spin_a", "spin_b"), ("spin_b", "spin_a")])
def test_spinners_are_preempted_by_each_other(guest, name, one, other):
    rows = waits(guest, f"{name}.data", KALLSYMS)
    # On a busy host, kernel threads can take any share, so compare among the program's threads.
    rivals = (one, "waits", "sleeper", "poller", "locker")
    by_rival = [total(rows, one, "preempted", rival, "spin") for rival in rivals]
    assert total(rows, one, "preempted", other, "spin") > max(by_rival)


def wall_rows(guest, name, options):
    report = guest.output(f"report --wall --json -g none {KALLSYMS} {options}", f"{name}.data")
    (table,) = json.loads(report)["tables"]
    return table["rows"]


@pytest.mark.parametrize("name", ["wall-system", "wall-task"])
def test_wall_times_add_up_to_the_lives_that_the_program_measured(guest, name):
    said = [line.split() for line in (guest.folder / f"{name}.out").read_text().splitlines()]
    rows = wall_rows(guest, name, "-s pid,comm")
    lives = Counter()
    for row in rows:
        lives[row["tid"]] += row["period"][0]
    threads = {row["tid"] for row in rows if row["comm"] in {comm for comm, _, _ in said}}
    found = [lives[tid] for tid in threads]
    # An emulated thread is slow to start and to exit, which its own clock does not see.
    assert sorted(found) == pytest.approx(sorted(int(life) for _, life, _ in said), rel=0.1)


@pytest.mark.parametrize("name", ["wall-system", "wall-task"])
def test_the_holder_is_named_as_the_waker(guest, name):
    rows = wall_rows(guest, name, "-c waiter -s waker_comm")
    assert rows[0]["waker_comm"] == "holder"


@pytest.mark.parametrize(
    "view", [f"timehist -w -n -M --state --no-call-graph {KALLSYMS}", "latency"]
)
def test_sched_prints_what_perf_prints(guest, view):
    assert "spin_a" in guest.same(f"sched {view}", "sched.data")


def test_script_prints_the_device_live(guest):
    assert re.search(r"spin_a +\d+ .* cpu-clock", (guest.folder / "live.out").read_text())
