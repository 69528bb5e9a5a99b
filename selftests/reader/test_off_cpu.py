# SPDX-License-Identifier: GPL-2.0
"""--off-cpu, on schedules whose waits are known exactly and on a real program."""

import pytest
from perfdata import F, Recording
from tracing import MS, Schedule, busy_schedule, json_lines, waits, write_kallsyms

SOURCES = ["tracepoint", "cs+wide", "cs+task", "cs"]
NAMES = {10: "locker", 11: "poller", 12: "spin_a", 13: "spin_b"}
PREEMPTED = "irqentry_exit_to_user_mode"
IN_USER = "0x0000000000400123"


def lock_polls_and_spinners(source):
    plan = Schedule(source, NAMES)
    plan.switch(1 * MS, 0, 10)
    plan.switch(2 * MS, 0, 11, "S", "futex_wait do_syscall_64")
    for n in range(20):
        plan.switch((3 + 2 * n) * MS, 0, 0, "S", "schedule_timeout do_nanosleep do_syscall_64")
        plan.switch((4 + 2 * n) * MS, 0, 11, "R")
    plan.switch(100 * MS, 0, 0, "S", "pipe_read")
    for time, to in ((200, 12), (204, 13), (211, 12), (214, 13), (220, 0)):
        plan.switch(time * MS, 1, to, "R+", PREEMPTED)
    plan.switch(902 * MS, 2, 10, "R")
    plan.switch(903 * MS, 2, 0, "S", "pipe_read")
    return plan


@pytest.mark.parametrize("name", ["a.data", "a.pipe"])
@pytest.mark.parametrize("source", SOURCES)
def test_each_wait_has_its_length_cause_and_function(lab, source, name):
    blocked, preempted = ("unknown", "unknown") if source == "cs" else ("blocked", "preempted")
    by_a, by_b = ("-", "-") if source in ("cs", "cs+task") else ("spin_a", "spin_b")
    recording = lock_polls_and_spinners(source).save(lab, name)
    assert list(waits(lab, recording, write_kallsyms(lab)).items()) == [
        (("locker", blocked, "-", "futex_wait"), 900 * MS),
        (("poller", blocked, "-", "do_nanosleep"), 20 * MS),
        (("spin_a", preempted, by_b, IN_USER), 7 * MS),
        (("spin_b", preempted, by_a, IN_USER), 3 * MS),
    ]
    notices = lab.read("report --off-cpu", recording).err
    assert ("cannot tell preempted from blocked" in notices) == (source == "cs")
    assert "4 waits left out" in notices and "dropped" not in notices


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--comms poller", {"poller": 20}),
        ("--tid 12,13", {"spin_a": 7, "spin_b": 3}),
        ("-C 1", {"spin_a": 7, "spin_b": 3}),
        ("-S futex_wait,do_nanosleep", {"locker": 900, "poller": 20}),
        ("--time 0.205,0.212", {"locker": 7, "spin_a": 6, "spin_b": 1}),
    ],
)
def test_filters(lab, options, expected):
    recording = lock_polls_and_spinners("tracepoint").save(lab, "a.data")
    args = f"--off-cpu {options} {write_kallsyms(lab)}"
    totals = dict.fromkeys(expected, 0)
    for wait in json_lines(lab.output(f"script --json {args}", recording)):
        totals[wait["comm"]] += wait["period"] // MS
    assert totals == expected
    report = lab.output(f"report -q -g none -F period,pid,comm,sym {args}", recording)
    assert (
        sum(int(row.split()[0]) for row in report.splitlines() if row[:1] == " ")
        == sum(totals.values()) * MS
    )


def test_stacks_start_at_the_function_that_waited(lab):
    recording = lock_polls_and_spinners("cs+wide").save(lab, "a.data")
    args = f"--off-cpu {write_kallsyms(lab)}"
    report = lab.output(f"report {args} -g folded,0,caller,period", recording)
    assert f"{900 * MS} 0x400123;do_syscall_64;futex_wait\n" in report
    assert "schedule" not in report
    children = lab.output(f"report {args} -q -g none --children --sort sym", recording)
    assert ["98.92%", "0.00%", "[k]", "do_syscall_64"] in map(str.split, children.splitlines())


def test_every_view_has_the_same_total(lab):
    recording = busy_schedule("tracepoint").save(lab, "a.data")
    total = sum(waits(lab, recording).values())
    folded = lab.output("export --format=folded --off-cpu", recording).splitlines()
    assert sum(int(line.split()[-1]) for line in folded) == total > 1000 * MS
    assert (
        sum(w["period"] for w in json_lines(lab.output("script --json --off-cpu", recording)))
        == total
    )
    assert sum(waits(lab, busy_schedule("cs+task").save(lab, "b.data")).values()) == total


@pytest.mark.parametrize("source", SOURCES)
def test_lost_records_do_not_become_a_long_wait(lab, source):
    """The task runs on CPU 1 from 5 to 90, unseen, and is on CPU 0 before that loss is told."""
    plan = Schedule(source, NAMES)
    plan.switch(1 * MS, 0, 10)
    plan.switch(2 * MS, 0, 0, "S", "futex_wait")
    plan.switch(3 * MS, 1, 11)
    plan.switch(4 * MS, 1, 0, "S", "do_nanosleep")
    plan.rec.round()
    plan.switch(95 * MS, 0, 10, "R")
    plan.switch(96 * MS, 0, 0, "S", "pipe_read")
    plan.rec.round()
    plan.rec.lost(6, time=97 * MS, cpu=1)
    plan.rec.round()
    for time, to in ((100, 10), (101, 0), (103, 10), (104, 0)):
        plan.switch(time * MS, 0, to, "S", "vfs_read")
    recording = plan.save(lab, "a.pipe")
    assert [(k[3], v) for k, v in waits(lab, recording, write_kallsyms(lab)).items()] == [
        ("vfs_read", 2 * MS)
    ]
    assert "2 waits dropped" in lab.read("report --off-cpu", recording).err


def test_a_reused_tid_does_not_end_a_wait(lab):
    plan = Schedule("tracepoint", NAMES)
    plan.switch(1 * MS, 0, 10)
    plan.switch(2 * MS, 0, 11, "X")
    plan.rec.fork(10, 11, time=50 * MS)
    for time, to in ((51, 10), (52, 11)):
        plan.switch(time * MS, 0, to)
    assert list(waits(lab, plan.save(lab, "a.data")).values()) == [MS]


def test_old_kernels_do_not_flag_preemption(lab):
    plan = lock_polls_and_spinners("cs+wide")
    plan.rec.features[F.OSRELEASE] = plan.rec.string("4.14.0")
    assert {key[1] for key in waits(lab, plan.save(lab, "a.data"))} == {"unknown"}


def test_recordings_that_cannot_show_waits_are_refused(lab):
    per_task = lock_polls_and_spinners("cs")
    per_task.rec.id_index([(1, 0, 0, 10)])
    per_task.rec.records.insert(0, per_task.rec.records.pop())
    (lab.folder / "none.pipe").write_bytes(Recording().pipe())
    for recording, words in (
        (per_task.save(lab, "a.data"), "ran again"),
        ("none.pipe", "has none"),
    ):
        result = lab.read("report --off-cpu", recording)
        assert result.status == 1 and words in result.err and "--switch-events" in result.err
    assert "need --off-cpu" in lab.read("report --sort state", "a.data").err


def test_a_lock_wait_outweighs_many_polls(lab):
    program = lab.compile("waits.c", "waits", "-D_GNU_SOURCE -O1 -fno-omit-frame-pointer -pthread")
    recording = lab.record("a.data", f"-g -e cs -c 1 --switch-events -- {program}")
    ours = json_lines(lab.output("script --json --off-cpu -c locker,poller", recording))
    lock, polls = (
        [wait for wait in ours if wait["comm"] == comm and wait["state"] == "blocked"]
        for comm in ("locker", "poller")
    )
    longest = max(lock, key=lambda wait: wait["period"])
    assert len(polls) > 5 * len(lock)
    assert longest["period"] > sum(wait["period"] for wait in polls)
    if longest["sym"] is None:
        pytest.skip("this user may not see the kernel's symbols")
    assert "futex" in longest["sym"]
    assert "do_nanosleep" in {wait["sym"] for wait in polls}
