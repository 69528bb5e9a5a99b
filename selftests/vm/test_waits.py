# SPDX-License-Identifier: GPL-2.0
"""--off-cpu and sched on recordings through the module, against the program's own clocks."""

import re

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
    run_in_guest(
        WORKLOADS / "waits.sh",
        "all recorded",
        OUT=lab.folder,
        FILES=f"{program}:{program}",
        VARS=f"WAITS={program}",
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


@pytest.mark.parametrize(
    "view", [f"timehist -w -n -M --state --no-call-graph {KALLSYMS}", "latency"]
)
def test_sched_prints_what_perf_prints(guest, view):
    assert "spin_a" in guest.same(f"sched {view}", "sched.data")


def test_script_prints_the_device_live(guest):
    assert re.search(r"spin_a +\d+ .* cpu-clock", (guest.folder / "live.out").read_text())
