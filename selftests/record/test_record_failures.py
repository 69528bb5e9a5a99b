# SPDX-License-Identifier: GPL-2.0
"""Lost records, sudden ends and refusals."""

import re

import pytest

LOST = re.compile(r"PERF_RECORD_LOST lost (\d+)")


@pytest.mark.parametrize(("name", "calls"), [("last-loss", 5000), ("storm", 40000)])
def test_delivered_plus_lost_is_the_workloads_count(guest, name, calls):
    log = guest.log(name)
    delivered, lost = map(int, re.search(r"(\d+) samples, (\d+) lost", log).groups())
    others = sum(map(int, re.findall(r"lost (\d+) other records", log)))
    assert lost > 0
    assert delivered + lost == calls
    assert "to lose fewer, enlarge them (-m 8)" in log
    assert len(guest.call_numbers(name)) == delivered
    in_stream = LOST.findall(guest.perf("script --show-lost-events", name, warns=True))
    assert sum(map(int, in_stream)) == lost + others
    assert f"Total Lost Samples: {lost}\n" in guest.perf("report --stdio", name, warns=True)


def test_interrupt_leaves_a_complete_file(guest):
    assert guest.status("INT") == 0
    numbers = guest.call_numbers("INT")
    assert len(numbers) > 1000
    assert numbers == list(range(len(numbers)))
    assert "libc.so" in guest.perf("buildid-list", "INT")
    guest.same("script", "INT")


@pytest.mark.parametrize(("name", "status"), [("KILL", 137), ("full", 1)])
def test_all_that_was_written_is_readable(guest, name, status):
    assert guest.status(name) == status
    numbers = guest.call_numbers(name)
    assert len(numbers) > 1000
    assert numbers == list(range(len(numbers)))
    ours = guest.lab.read("script", guest.data(name))
    assert ours.out == guest.perf("script", name)
    assert ours.status == 3
    assert "covers what is intact" in ours.err


def test_full_disk_is_used_to_the_last_record(guest):
    assert guest.data("full").stat().st_size > (128 << 10) - 200
    assert guest.text("small.out") == "full.data\n"


def test_status_is_the_commands(guest):
    assert guest.status("exit-7") == 7


@pytest.mark.parametrize(
    ("name", "cause", "remedy"),
    [
        ("full", "No space left", "make room"),
        ("still-full", "No space left", "make room"),
        ("no-counter", "no such hardware counter", "-e cpu-clock"),
        ("no-cache", "no such hardware counter", "-e cpu-clock"),
        ("no-raw", "no such hardware counter", "-e cpu-clock"),
        ("pinned", "pinned", "not supported"),
        ("no-tracepoint", "unknown event 'sched:nonesuch'", "--list"),
        ("no-command", "cannot run './nonesuch'", "PATH"),
        ("no-permission", "no permission", "run as root"),
        ("no-module", "there is no /dev/perfx", "insmod perfx.ko"),
        ("driver-kernel", "a driver's event", "--backend=module"),
        ("old-dwarf", "lacks PERF_SAMPLE_STACK_USER", "use -g"),
    ],
)
def test_one_line_with_cause_and_remedy(guest, name, cause, remedy):
    assert guest.status(name) in (1, 2)
    (line,) = guest.log(name).splitlines()
    assert cause in line
    assert remedy in line


def test_refusals_leave_the_output_alone(guest):
    assert [path.name for path in guest.out.glob("kept*")] == ["kept.data"]
    assert guest.text("kept.data") == "earlier\n"


def test_falls_back_without_the_module(guest):
    assert "not loaded, so this records through perf_event_open" in guest.log("fallback")
    assert guest.count("comm", "fallback")["job"]
