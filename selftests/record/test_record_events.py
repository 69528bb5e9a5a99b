# SPDX-License-Identifier: GPL-2.0
"""Events, fields, groups, drivers and the flight recorder."""

import re
from collections import Counter

from guest_results import CALL


def test_address_cpu_and_clock(guest):
    start = guest.announced("fields")["pages"]
    addresses = [int(row[0], 16) for row in guest.rows("addr", "fields")]
    assert [a for a in addresses if start <= a < start + 20 * 4096] == [
        start + 4096 * i for i in range(20)
    ]
    attr = guest.perf("evlist -v", "fields")
    assert "sample_type: IP|TID|TIME|ADDR|CPU|IDENTIFIER" in attr
    assert "clockid: 1" in attr
    assert "clockid: monotonic (1)" in guest.perf("report --header-only", "fields")


def test_user_and_kernel_modifiers(guest):
    user, kernel = (guest.rows("ip", name) for name in ("split", "kernel-only"))
    assert {int(row[0], 16) >> 63 for row in user} == {0}
    assert {int(row[0], 16) >> 63 for row in kernel} == {1}


def test_period_of_a_tracepoint(guest):
    # Linux 5.10 also samples the very first hit, twice, for perf_event_open as for the module.
    numbers = [number for number in guest.call_numbers("every-tenth") if number]
    assert len(numbers) == 100
    assert {b - a for a, b in zip(numbers, numbers[1:])} == {10}


def test_tracepoint_pattern(guest):
    assert guest.count("event", "glob") == {f"{CALL}:": 5, "syscalls:sys_exit_getpgid:": 5}
    assert "pid: 0xffffffff" in guest.same("script", "glob")


def test_dwarf_stacks_without_frame_pointers(guest):
    stacks = guest.same("script -F ip,sym --no-inline", "dwarf").split("\n\n")
    inside = [stack.split()[1::2][:3] for stack in stacks if "three_quarters" in stack]
    assert len(inside) > 3
    assert all(frames == ["three_quarters", "burn", "main"] for frames in inside)


def test_delay_holds_back_samples_but_not_names(guest):
    stats = guest.stats("delayed")
    assert not stats["SAMPLE"]
    assert stats["MMAP2"] >= 3


def test_groups_sort_by_the_chosen_event(guest):
    report = guest.same("report --stdio --group --group-sort-idx 2 -s comm,sym", "groups")
    tables = report.split("# Samples: ")[1:]
    assert "{ page-faults/period=1/, cpu-clock/freq=999/ }" in tables[0]
    assert f"{{ cs/period=1/, task-clock/freq=999/, {CALL} }}" in tables[1]
    for table, column in zip(tables, (0, 2), strict=True):
        rows = [re.findall(r"([\d.]+)%", line) for line in table.splitlines() if "%" in line]
        values = [float(row[column]) for row in rows]
        assert values[0] > 0
        assert values == sorted(values, reverse=True)


def test_sched_is_read_by_perf_sched(guest):
    history = guest.perf("sched timehist -w --no-call-graph", "sched")
    waits = [float(w) for w in re.findall(r"\] +job\[\d+\] +([\d.]+) ", history)]
    assert sum(wait >= 90 for wait in waits) >= 4
    assert "awakened: job[" in history
    assert "job:(5)" in guest.perf("sched latency", "sched")


def side_band(guest, name, tasks):
    """The records of the job's tasks, from its exec on, without their times."""
    script = guest.perf("script -G -F tid --show-task-events --show-mmap-events", name)
    lines = [" ".join(line.split()) for line in script.splitlines() if "PERF_RECORD" in line]
    first = next(i for i, line in enumerate(lines) if "COMM exec: job:" in line)
    return Counter(line for line in lines[first:] if int(line.split()[0]) in tasks)


def test_same_side_band_as_perf_record(guest):
    tasks = set(guest.announced("beside").values())
    ours = side_band(guest, "beside", tasks)
    assert ours == side_band(guest, "beside-perf", tasks)
    kinds = Counter(re.search(r"PERF_RECORD_([A-Z2]+)", line)[1] for line in ours.elements())
    assert (kinds["FORK"], kinds["EXIT"], kinds["COMM"]) == (3, 4, 3)
    assert kinds["MMAP2"] >= 8


def test_same_calls_and_user_frames_as_perf_record(guest):
    def samples(name):
        script = guest.perf("script -F trace:tid,ip,sym,dso,trace", name)
        return Counter(re.sub(r"(?m)^\tffff.*\n", "", script).strip().split("\n\n"))

    ours = samples("beside")
    assert ours.total() == 140
    assert all(" main " in sample for sample in ours)
    assert ours == samples("beside-perf")


def test_flight_recorder_saves_the_newest_on_a_signal(guest):
    numbers = guest.call_numbers("flight-signal")
    assert 20 < len(numbers) < 100
    assert numbers == list(range(3000 - len(numbers), 3000))
    assert set(guest.count("comm", "flight-signal")) == {"job"}
    assert "libc.so" in guest.same("script -F comm,ip,sym,dso", "flight-signal")


def test_flight_recorder_adds_the_newest_at_the_end(guest):
    earlier = guest.call_numbers("flight-signal")
    assert guest.call_numbers("flight") == earlier + list(range(2000 - len(earlier), 2000))
    assert guest.count("comm", "flight") == {"job": len(earlier), "after-exec": len(earlier)}


def test_list(guest):
    kinds = dict(re.findall(r"(?m)^  (\S+).* \[(\w+) event\]$", guest.text("list.out")))
    assert kinds["example:rx"] == "Driver"
    assert kinds["sched:sched_switch"] == "Tracepoint"
    assert kinds["cpu-clock"] == "Software"
    assert "cpu-cycles" not in kinds


def test_driver_events_share_the_timeline(guest):
    script = guest.same("script -G", "driver")
    received = re.findall(r"example:rx: (seq=\d+ len=\d+ queue=\d flags=\w+)", script)
    assert received == [
        f"seq={i} len={64 + i} queue={i % 4} flags={0x80 if i == 69 else 0:#x}" for i in range(70)
    ]
    assert "example:tick: device=eth0 budget=-6 packets={18,18,17,17}" in script
    before, *_, after = script.split("example:")
    assert "three_quarters" in before
    assert "three_quarters" in after
    assert "example_receive" in guest.same("script", "driver")


def test_driver_events_in_a_pipe(guest):
    assert guest.same("script", "driver-pipe").count("example:rx: seq=") == 3


def test_driver_unloads_during_a_recording(guest):
    assert guest.status("unload") == 0
    assert guest.same("script", "unload").count("example:rx: seq=") == 2


def test_last_event_before_a_lull_is_printed_live(guest):
    assert "example:tick: device=eth0 budget=63" in guest.text("live-early.out")


def test_cat_into_the_reader_is_live(guest):
    assert re.search(r"after-exec +\d+ .* cpu-clock", guest.text("cat-early.out"))
