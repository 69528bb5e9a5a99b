# SPDX-License-Identifier: GPL-2.0
"""Guests that panic, oops and hang on purpose. A test passes only on the events it recovers."""

import json
import os
import re
import socket
import subprocess
from collections import Counter

import pytest
from compare import BUILD, TOP, Lab
from guests import TIME_LIMIT, guest_command

CRASHES = TOP / "selftests/vm/crashes.sh"
KERNEL = os.environ.get("KERNEL", "6.1")
# What the dump itself must not cause.
FAULTS = r"WARNING:|UBSAN|BUG: (KASAN|sleeping|scheduling|using|spinlock)|Invalid wait context"


def command(lab, scenario, flight, **settings):
    settings |= {"VARS": f"CRASH={scenario}", "LOG": lab.folder / "log", "MODULE_ARGS": flight}
    return guest_command(CRASHES, WITH_PERF=0, KASLR=1, CPUS=2, TIMEOUT=300, **settings)


def crash(lab, scenario, flight):
    """Returns the log."""
    done = subprocess.run(
        command(lab, scenario, flight), capture_output=True, timeout=TIME_LIMIT, check=False
    )
    assert (lab.folder / "log").exists(), done.stderr
    log = (lab.folder / "log").read_text(errors="replace")
    assert "Kernel panic - not syncing" in log, log[-3000:]
    assert not re.search(FAULTS, log[log.index("the newest") :])
    return log


def numbers(text, field="seq"):
    return [int(number) for number in re.findall(rf": {field}=(\d+)", text)]


def test_panic_leaves_the_last_packets(lab):
    log = crash(lab, "packets", "flight=example:rx")
    result = lab.read("script", "log")
    assert (result.status, numbers(result.out), result.err) == (0, [0, 1, 2, 3, 4], "")
    assert "example:rx: seq=0 len=64 queue=0 flags=0x0\n" in result.out
    assert log.index("Kernel panic - not syncing: sysrq") < log.index("perfx-flight1")
    assert "Kernel panic - not syncing: sysrq" in log.rsplit("perfx-flight1", 1)[1]
    assert set(lab.names("log")) == {"example_receive"}

    lab.output("repair -o perf.data", "log")
    assert lab.same("script", "perf.data") == result.out


def test_budget_is_shared_among_cpus_and_events(lab):
    log = crash(lab, "budget", "flight=example:rx,sick:probe,cpu-clock callchain=1 freq=50")
    lines = [line for line in log.splitlines(True) if "perfx-flight1" in line]
    assert 16000 < sum(map(len, lines)) < 24 * 1024
    out = lab.output("script", "log")
    heads = re.findall(r"(?m)^ *(\S+) +\d+ \[(\d+)\] .*? ([\w:-]+): ", out)
    counts = Counter((int(cpu), event) for _, cpu, event in heads)
    assert counts[0, "cpu-clock"] > 1 and counts[1, "cpu-clock"] > 1
    assert numbers(out) == [*range(2000 - counts[0, "example:rx"], 2000), 0, 1]
    assert counts[0, "example:rx"] > 1
    senders = [comm for comm, cpu, event in heads if (cpu, event) == ("001", "example:rx")]
    assert senders == ["last"] * 2
    assert re.search(r"sick:probe: number=42\n.* sick_probe\+\w+ \(\[perfx_sick\]\)", out)
    assert re.search(r" example_burst\+.*\n.* param_attr_store\+", out)


def test_oops_is_dumped_and_so_is_the_record_that_a_later_one_leaves_open(lab):
    log = crash(lab, "oopses", "flight=sick:step")
    assert log.count("the newest") == 2
    assert numbers(lab.output("script", "log@1"), "number") == [0, 1, 2]
    result = lab.read("script", "log")
    assert (result.status, numbers(result.out, "number")) == (0, [0, 1, 2] * 2)
    assert "holds 2 dumps" in result.err and "1 records were left unfinished" in result.err


def test_sample_that_dies_before_it_reaches_the_ring_is_counted_as_lost(lab):
    crash(lab, "oopses", "flight=sick:step callchain=1")
    result = lab.read("script", "log")
    assert (result.status, numbers(result.out, "number")) == (0, [0, 1, 2] * 2)
    assert "lost 1 records" in result.err and " -m" not in result.err


def test_oops_is_not_charged_with_a_sample_that_an_earlier_one_killed(lab):
    assert "[#2]" in crash(lab, "late_flight", "flight=sick:step")
    result = lab.read("script", "log")
    assert (result.status, numbers(result.out, "number")) == (0, [0, 1, 2])
    assert "lost" not in result.err


def test_small_dump_prefers_the_cpu_that_crashed_and_tells_what_it_lacks(lab):
    crash(lab, "crowded", "flight=example:*,sick:*,cpu-clock,page-faults,cs callchain=1 freq=50")
    result = lab.read("script", "log")
    assert re.search(r"\[001\] .* example:", result.out)
    assert re.search("records on a CPU are missing: .* raise dump_bytes", result.err)


def test_ring_goes_on_after_its_writer_has_died(lab):
    crash(lab, "revived", "flight=sick:step,example:rx ring_pages=8")
    second = lab.read("script", "log@2")
    assert (second.status, numbers(second.out, "number")) == (0, [0, 1, 2] * 2)
    assert "lost 1 records" in second.err and "unfinished" not in second.err
    lab.output("repair -o perf.data", "log@2")
    assert lab.read("check", "perf.data").status == 0
    assert numbers(lab.read("script", "log").out)[-100:] == list(range(4900, 5000))


def dump_memory(path, core):
    with socket.socket(socket.AF_UNIX) as monitor:
        monitor.settimeout(300)
        monitor.connect(str(path))
        replies = (reply for reply in map(json.loads, monitor.makefile()) if "event" not in reply)
        next(replies)
        dump = {"paging": False, "protocol": f"file:{core}"}
        for name, arguments in ("qmp_capabilities", {}), ("dump-guest-memory", dump), ("quit", {}):
            monitor.sendall(json.dumps({"execute": name, "arguments": arguments}).encode())
            assert name == "quit" or "return" in next(replies)
        list(replies)


@pytest.fixture(scope="module")
def hung(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("hung"))
    monitor = lab.folder / "qmp"
    flight = "flight=example:rx,cpu-clock callchain=1 freq=50 ring_pages=256"
    qemu = f"-qmp unix:{monitor},server=on,wait=off"
    words = command(lab, "hung", flight, MEMORY=768, QEMU_ARGS=qemu)
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as guest:
        assert any(b"ready for the dump" in line for line in guest.stdout)
        dump_memory(monitor, lab.folder / "vmcore")
    yield lab
    (lab.folder / "vmcore").unlink()


def test_core_of_a_hung_guest_has_the_whole_rings(hung):
    result = hung.read("script", "vmcore")
    assert (result.status, numbers(result.out)) == (0, list(range(3000))), result.err
    assert re.search(r" example_hang\+.*\n.* param_attr_store\+", result.out)


def test_names_are_still_noted_while_a_cpu_hangs(hung):
    assert re.search(r" s_(show|next)\n", hung.output("script -C 0 -F ip,sym", "vmcore"))


def test_the_manual_leads_to_the_line_that_hangs(hung):
    out = hung.output("script -C 1 -G -F event,ip,sym,symoff,dso", "vmcore")
    last = Counter(line.split()[2] for line in out.splitlines()[-50:])
    place = last.most_common(1)[0][0]
    assert place.startswith("example_reset+")
    tool = "addr2line"
    if KERNEL.startswith("arm64"):
        tool = subprocess.check_output([TOP / "scripts/get-cross", "addr2line"], text=True).strip()
    found = hung.run(tool, "-e", BUILD / f"vm/{KERNEL}/perfx_example.ko", place).out
    source = (TOP / "kmod/example/example.c").read_text().splitlines()
    line = int(re.search(r"example\.c:(\d+)", found)[1])
    assert "the line that hangs" in source[line - 1] + source[line]
