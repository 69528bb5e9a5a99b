# SPDX-License-Identifier: GPL-2.0
"""sched timehist and sched latency. selftests/record has them on a real system-wide recording."""

import re

import pytest
from tracing import MS, Schedule, busy_schedule, write_kallsyms

VIEWS = [
    "timehist",
    "timehist -w -n --state",
    "timehist -w --no-call-graph",
    "timehist -M -V -w",
    "timehist --max-stack 1",
    "timehist -s",
    "timehist -s -M",
    "timehist -S --state",
    "timehist -S -w -p 10,13",
    "timehist -M -t 12",
    "timehist -S -C 0,2",
    "timehist -S -w --time 1.05,1.1",
    "timehist --time 1.2,",
    "timehist --show-prio -S --prio 110-112",
    "latency",
    "latency -p",
    "latency -s runtime",
    "latency -p -s switch,max",
    "lat -C 1",
]


def command(lab, view):
    return f"sched {view} " + (write_kallsyms(lab) if "timehist" in view else "")


@pytest.fixture(scope="module")
def busy(shared_lab):
    plan = busy_schedule("tracepoint")
    plan.rec.lost(3, time=1200 * MS, cpu=1)
    return plan.save(shared_lab, "sched-busy.data"), plan.save(shared_lab, "sched-busy.pipe")


def turns(text):
    """(task, wait, delay, run, the rest) for each line."""
    rows = [line.split() for line in text.splitlines() if re.match(r" +[\d.]+ \[", line)]
    return [(*row[2:6], " ".join(row[6:])) for row in rows]


def by_tid(text):
    """perf lists the tasks of a summary in the order of its hash tables."""

    def in_order(rows):
        lines = rows[0].splitlines(keepends=True)
        return "".join(sorted(lines, key=lambda line: int(re.search(r"\[(\d+)", line)[1])))

    return re.sub(r"(?m)(?:^ +\S+\[[\d/]+\] .*\n)+", in_order, text)


@pytest.mark.parametrize("view", VIEWS)
def test_prints_what_perf_prints(lab, busy, view):
    ours, theirs = lab.output(command(lab, view), busy[0]), lab.perf(command(lab, view), busy[0])
    assert len(ours.splitlines()) > 8
    assert ours.splitlines() == by_tid(theirs.out).splitlines()


@pytest.mark.parametrize("view", ["timehist -S -w -M -V -n --state", "latency"])
def test_pipe_gives_the_same_as_a_file(lab, busy, view):
    def table(text):
        return re.sub(r".*lost events \(.*", "", text)  # a pipe has more records

    piped = lab.read(command(lab, view), "-", stdin=busy[1].read_bytes())
    assert piped.status == 0
    assert table(piped.out) == table(lab.output(command(lab, view), busy[0]))


def test_big_endian_gives_the_same(lab):
    view = command(lab, "timehist -S -w -n --state")
    little, big = (
        busy_schedule("tracepoint", order).save(lab, f"{ord(order)}.data") for order in "<>"
    )
    assert lab.output(view, big) == lab.output(view, little)


@pytest.mark.parametrize("source", ["cs", "cs+wide", "cs+task"])
def test_without_the_tracepoint_times_are_the_same_or_unknown(lab, source):
    view = command(lab, "timehist")
    full = turns(lab.output(view, busy_schedule("tracepoint").save(lab, "full.data")))
    full = [turn for turn in full if source != "cs+task" or turn[0] != "<idle>"]
    got = turns(lab.output(view, busy_schedule(source).save(lab, "less.pipe")))
    assert [(turn[0], turn[4]) for turn in got] == [(turn[0], turn[4]) for turn in full]
    for column in (1, 3):
        expected = [turn[column].replace("0.000", "unknown") for turn in full]
        assert [turn[column].replace("0.000", "unknown") for turn in got] == expected
        assert sum(turn[column] != "unknown" for turn in got) > 0.9 * len(got)


@pytest.mark.parametrize(
    ("source", "second", "last"),
    [
        ("cs", ("unknown", "unknown", "2.000", "? next: unknown"), ("3.000", "unknown", "4.000")),
        ("cs+wide", ("unknown", "unknown", "2.000", "R next: b[11]"), ("3.000", "3.000", "4.000")),
    ],
)
def test_columns_that_the_data_cannot_fill_are_unknown(lab, source, second, last):
    plan = Schedule(source, {10: "a", 11: "b"})
    for time, to, state in ((1, 10, "R"), (3, 11, "R+"), (6, 10, "S"), (10, 0, "S")):
        plan.switch(time * MS, 0, to, state)
    plan.rec.exit(10, time=11 * MS)
    text = lab.output("sched timehist -S -n --state --no-call-graph", plan.save(lab, "a.data"))
    assert turns(text)[1] == ("a[10]", *second)
    assert turns(text)[3][1:4] == last
    assert re.search(r"a\[10\] +-1 +2 +6\.000 ", text)


def test_loss_makes_a_wait_unknown(lab):
    plan = Schedule("cs+wide", {10: "a"})
    plan.switch(1 * MS, 0, 10)
    plan.switch(2 * MS, 0, 0)
    plan.rec.lost(8, time=50 * MS, cpu=0)
    plan.switch(51 * MS, 0, 10)
    plan.switch(52 * MS, 0, 0)
    text = lab.output("sched timehist --no-call-graph", plan.save(lab, "a.data"))
    assert "lost 8 events on cpu 0" in text
    assert turns(text)[-1] == ("a[10]", "unknown", "unknown", "1.000", "")


@pytest.mark.parametrize(
    ("args", "status", "words"),
    [
        ("sched latency", 1, "needs sched:sched_switch"),
        ("sched timehist --show-prio", 1, "priorities need"),
        ("sched timehist -w", 1, "-w needs"),
        ("sched timehist --time '1,2 3,4'", 1, "one range"),
        ("sched timehist -s -w", 2, "excludes"),
        ("sched timehist --prio 140", 2, "0 to 139"),
        ("sched latency -s speed", 2, "'speed'"),
        ("sched replay", 2, "'sched replay'"),
        ("sched", 2, "timehist, latency, map or script"),
    ],
)
def test_refusals(lab, args, status, words):
    result = lab.read(args, Schedule("cs", {}).save(lab, "a.data"))
    assert (result.status, result.out) == (status, "")
    assert words in result.err and result.err.count("\n") == 1


@pytest.mark.parametrize("has_records", [True, False])
@pytest.mark.parametrize("told_by", ["thread map", "id index", "attr"])
def test_sleep_of_a_chosen_task_is_no_run_time(lab, has_records, told_by):
    """On one task, sched_switch shows it leave and never come back."""
    plan = Schedule("tracepoint", {10: "sleeper"})
    flags = " context_switch" * has_records + " enable_on_exec" * (told_by == "attr")
    plan.rec.attrs[0].flags += flags
    if told_by == "thread map":
        plan.rec.thread_map({10: "sleeper"})
    elif told_by == "id index":
        plan.rec.id_index([(plan.formats[0].id, 0, 0, 10)])
    for time in 1000 * MS, 1100 * MS, 1200 * MS:
        plan.running[0] = 10
        if has_records:
            plan.rec.switch(False, pid=10, time=time - MS, cpu=0)
        plan.switch(time, 0, 0, "D")
        if has_records:
            plan.rec.switch(True, pid=10, time=time, cpu=0)
    text = lab.output(
        "sched timehist --state --show-prio --no-call-graph", plan.save(lab, "a.data")
    )
    waited, ran = ("99.000", "1.000") if has_records else ("unknown", "unknown")
    assert text.split()[-6:] == ["sleeper[10]", "110", waited, "unknown", ran, "D"]
