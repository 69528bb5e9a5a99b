# SPDX-License-Identifier: GPL-2.0
"""Lists and names as people save and type them, and readers that leave early."""

import os
import subprocess

import pytest
from compare import READ, RECORD
from perfdata import Recording
from streams import save

BOM = b"\xef\xbb\xbf"


@pytest.fixture
def three(lab):
    rec = Recording()
    for pid, name in (7, "nginx"), (8, "redis"), (9, "other"), (10, "cut off "):
        rec.comm(pid, name, time=1)
        rec.sample(pid=pid, ip=16, time=2, period=1)
    return save(lab, rec.file(), "perf.data")


def pids(lab, recording, options):
    return [int(word) for word in lab.output(f"script -F pid {options}", recording).split()]


@pytest.mark.parametrize(
    "saved",
    [
        b"nginx\r\nredis\r\n",
        b"nginx\rredis",
        BOM + b"nginx\nredis\n",
        BOM + b"nginx\r\n" + BOM + b"redis\r\n",
        b"\n  nginx\t\n\n\nredis  \n \n",
    ],
)
def test_saved_list(lab, three, saved):
    (lab.folder / "names").write_bytes(saved)
    assert pids(lab, three, "--comms file://names") == [7, 8]


def test_list_in_utf16_is_refused(lab, three):
    (lab.folder / "names").write_text("nginx\r\n", encoding="utf-16")
    result = lab.read("script --comms file://names", three)
    assert result.status == 1 and "save it as UTF-8" in result.err


@pytest.mark.parametrize("typed", ["7,8,", ",7,,8", "7, 8", "7 8", "7\n8\n", "7-8\r"])
def test_typed_numbers(lab, three, typed):
    assert pids(lab, three, f"--pid '{typed}'") == [7, 8]


@pytest.mark.parametrize("typed", ["", ",", "7,x"])
def test_list_without_numbers_is_refused(lab, three, typed):
    assert "give numbers" in lab.read(f"script --pid '{typed}'", three).err


def test_a_name_may_end_in_a_blank(lab, three):
    assert pids(lab, three, "--comms 'cut off , nginx,'") == [7, 10]


@pytest.mark.parametrize(
    "clean, typed",
    [
        ("script -F comm,pid", "script -F 'COMM, Pid,\r'"),
        ("script -F +pid,-period", "script -F ', +pid, -period'"),
        ("report -s comm,pid", "report -s 'Comm, pid,\r'"),
        ("report -H -s {comm,pid},dso", "report -H -s '{comm, pid,}, dso,'"),
        ("report -c nginx", "report -c nginx,"),
        ("report -g none", "report -g ' None,'"),
    ],
)
def test_typed_words(lab, three, clean, typed):
    assert lab.output(typed, three) == lab.output(clean, three)


@pytest.mark.parametrize(
    "command, name", [("flamegraph", "a.svg"), ("export", "a.pb.gz"), ("export", "a.pprof")]
)
def test_extension_in_capitals(lab, three, command, name):
    for each in name, name.upper():
        lab.output(f"{command} -o {each}", three)
    assert (lab.folder / name).read_bytes() == (lab.folder / name.upper()).read_bytes()


@pytest.mark.parametrize(
    "program, words",
    [
        *((READ, words) for words in ["--help", "--version", "report --help", "report", "dump"]),
        *((READ, words) for words in ["script", "evlist", "check", "explain", "export"]),
        *((READ, f"{command} -o -") for command in ["flamegraph", "archive"]),
        (READ, "diff perf.data perf.data"),
        (READ, "buildid-list -i /bin/sh"),
        *((RECORD, words) for words in ["--help", "--version", "--list"]),
    ],
)
def test_closed_pipe_is_no_failure(lab, three, program, words):
    reading, writing = os.pipe()
    os.close(reading)
    argv = [program, *words.split()]
    quiet = {"stdin": subprocess.DEVNULL, "stderr": subprocess.PIPE, "timeout": 60}
    done = subprocess.run(argv, cwd=lab.folder, stdout=writing, **quiet)
    os.close(writing)
    assert done.returncode == 0 and b"pipe" not in done.stderr, done.stderr
    with open("/dev/full", "wb") as full:
        done = subprocess.run(argv, cwd=lab.folder, stdout=full, **quiet)
    assert done.returncode == 1 and b"No space left" in done.stderr
