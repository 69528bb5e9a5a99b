# SPDX-License-Identifier: GPL-2.0
"""latency, on requests whose durations are known."""

import json
import random
from pathlib import Path

import pytest
from perfdata import KERNEL, Attr, F, Recording, S
from streams import save
from tracing import MS, Format, json_lines, tracing_data

SUBMIT = Format("drv:submit", 71, [("int tag", 4), ("char dev[8]", 8), ("void * rq", 8)], '"x"')
DONE = Format("drv:done", 72, [("long id", 8), ("char dev[8]", 8), ("unsigned long rq", 8)], '"x"')
BOTH = "--from drv:submit --to drv:done"


class Requests:
    def __init__(self, order="<"):
        fields = S.IDENTIFIER | S.TID | S.TIME | S.CPU | S.RAW
        attrs = (Attr(fields, 2, one.id, 1, ids=[one.id], name=one.name) for one in (SUBMIT, DONE))
        self.rec = Recording(*attrs, order=order)
        self.rec.features[F.TRACING_DATA] = tracing_data([SUBMIT, DONE], order)
        self.rec.comm(1, "app")

    def add(self, event, time, tid=1, tag=0, dev="sda", cpu=0):
        raw = event.payload(self.rec.order, tag, dev, 0xFFFF888000000000 + tag)
        self.rec.sample([SUBMIT, DONE].index(event), KERNEL, pid=tid, time=time, cpu=cpu, raw=raw)

    def result(self, lab, options=BOTH, form="file"):
        return json.loads(
            lab.output(f"latency --json {options}", save(lab, getattr(self.rec, form)()))
        )


def unpaired(result):
    return {kind: found["count"] for kind, found in result["unpaired"].items() if found["count"]}


def overlapping(order="<"):
    """Requests of 1 to 1000 microseconds, which another thread completes, in no order."""
    requests, lengths = Requests(order), list(range(1, 1001))
    random.Random(3).shuffle(lengths)
    for tag, length in enumerate(lengths):
        requests.add(SUBMIT, MS + 5000 * tag, tag=tag - 500)
        requests.add(DONE, MS + 5000 * tag + 1000 * length, tid=2, tag=tag - 500)
    return requests


@pytest.mark.parametrize("order, form", [("<", "file"), (">", "file"), ("<", "pipe")])
@pytest.mark.parametrize("by", ["tag=id", "rq", "dev,tag=id"])
def test_percentiles_are_exact(lab, by, order, form):
    result = overlapping(order).result(lab, f"{BOTH} --by {by}", form)
    figures = [result[key] for key in "count min p50 p90 p95 p99 p99.9 max mean".split()]
    assert figures == [1000, 1000, 500000, 900000, 950000, 990000, 999000, 1000000, 500500]
    assert [pair["duration"] for pair in result["slowest"]] == [
        1000 * n for n in range(1000, 995, -1)
    ]
    for bucket in result["histogram"]:
        assert bucket["count"] == sum(
            bucket["from"] <= 1000 * n < bucket["below"] for n in range(1, 1001)
        )
    assert sum(bucket["count"] for bucket in result["histogram"]) == 1000 and not unpaired(result)


def test_a_range_selects_its_pair(lab):
    slowest = overlapping().result(lab, f"{BOTH} --by rq")["slowest"][0]
    samples = json_lines(lab.output(f"script --json --time {slowest['range']}", "test.data"))
    ends = [s for s in samples if int(str(s["fields"]["rq"]), 0) == int(slowest["key"], 16)]
    assert [s["time"] - slowest["time"] for s in ends] == [0, MS]
    assert f"1.00 ms  --time {slowest['range']}  app 1" in lab.output(
        f"latency {BOTH} --by rq", "test.data"
    )


def test_by_thread_with_each_kind_of_leftover(lab):
    requests = Requests()
    for event, time, tid in [
        (DONE, 10, 1),
        (SUBMIT, 20, 1),
        (SUBMIT, 25, 2),
        (SUBMIT, 30, 1),
        (DONE, 37, 1),
        (DONE, 45, 2),
        (SUBMIT, 50, 3),
    ]:
        requests.add(event, time, tid)
    requests.rec.fork(3, 1, time=60)
    requests.add(DONE, 70, 3)
    result = requests.result(lab)
    assert [(pair["tid"], pair["duration"]) for pair in result["slowest"]] == [(2, 20), (1, 7)]
    assert unpaired(result) == {"without_start": 2, "without_end": 1, "restarted": 1}
    assert result["unpaired"]["restarted"]["first"][0]["time"] == 20
    assert "Unpaired: 4\n  2 ended without a start\n    at 0.000000010  app 1\n" in lab.output(
        f"latency {BOTH}", "test.data"
    )


def test_each_cpu_has_its_own_idle_task(lab):
    requests = Requests()
    for event, time, cpu in (SUBMIT, 10, 0), (SUBMIT, 11, 1), (DONE, 15, 0), (DONE, 31, 1):
        requests.add(event, time, tid=0, cpu=cpu)
    assert [pair["duration"] for pair in requests.result(lab)["slowest"]] == [20, 5]


def test_a_loss_makes_no_slow_pair(lab):
    requests = Requests()
    requests.add(SUBMIT, 10)
    requests.rec.lost(2, time=900)
    for event, time in (DONE, 1000), (SUBMIT, 1010), (DONE, 1013):
        requests.add(event, time)
    result = requests.result(lab)
    assert (result["max"], result["lost_records"], unpaired(result)) == (3, 2, {"across_loss": 1})


def test_an_event_with_itself_gives_its_intervals(lab):
    result = overlapping().result(lab, "--from drv:submit --to drv:submit")
    assert (result["count"], result["min"], result["max"]) == (999, 5000, 5000)


def test_filters_and_no_pairs(lab):
    assert overlapping().result(lab, f"{BOTH} --by tag=id --filter 'rq & 1'")["count"] == 500
    result = overlapping().result(lab)
    assert (result["count"], result["p50"], result["histogram"]) == (0, None, [])
    path = save(lab, overlapping().rec.file())
    assert "must let both" in lab.read(f"latency {BOTH} --filter 'tag > 0'", path).err


@pytest.mark.parametrize(
    "options, status, message",
    [
        ("--from drv:submit", 2, "--from and --to"),
        ("--from drv:submit --to drv:gone", 1, "no event 'drv:gone'"),
        (f"{BOTH} --by tag", 1, "drv:done has no 'tag'"),
        (f"{BOTH} --by ,", 1, "needs a field"),
        (f"{BOTH} -n -1", 2, "negative"),
    ],
)
def test_refusals(lab, options, status, message):
    result = lab.read(f"latency {options}", save(lab, overlapping().rec.file()))
    assert (result.status, result.out) == (status, "") and message in result.err


@pytest.mark.native("preload")
def test_real_sleeps(lab):
    enter, leave = (f"syscalls:sys_{end}_clock_nanosleep" for end in ("enter", "exit"))
    if not list(Path("/sys/kernel/tracing/events/syscalls").glob("sys_enter_clock_nanosleep")):
        pytest.skip("this user cannot see the tracepoints of system calls")
    program = lab.compile("queue.c", "queue", "-O1 -pthread")
    path = lab.record_ourselves("a.data", f"-e {enter},{leave} {program}")
    result = json.loads(lab.output(f"latency --json --from {enter} --to {leave}", path))
    took = {pair["comm"]: pair["duration"] for pair in result["slowest"]}
    assert result["count"] == 2 and took["sleeper"] >= 400 * MS and took["holder"] >= 300 * MS
