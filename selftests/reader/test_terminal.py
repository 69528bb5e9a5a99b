# SPDX-License-Identifier: GPL-2.0
"""What only a terminal gets."""

import os
import pty
import re
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest
from compare import READ, TIME_LIMIT
from streams import BASE, PID, job, save

BAR = rb"\rReading \[#* *\] +\d+%"


@pytest.fixture(scope="module")
def long_recording(shared_lab):
    """Without rounds, so that nothing is printed before all is read."""
    rec = job(samples=1)
    rec.records += rec.records[-1:] * 1_000_000
    return save(shared_lab, rec.file(), "long.data")


def drained(master):
    shown = b""
    with suppress(OSError), open(master, "rb", buffering=0) as terminal:
        while block := terminal.read(65536):
            shown += block
    return shown


def has_read(pid, size):
    return int(Path(f"/proc/{pid}/io").read_text().split()[1]) > size


def paused_run(lab, command, recording, stdout):
    """What the terminal shows of a run that is held up early on, until a bar is due."""
    master, slave = pty.openpty()
    argv = [READ, *command.split(), "-i", recording]
    env = lab.env | {"PAGER": ""}
    with subprocess.Popen(argv, cwd=lab.folder, env=env, stdout=stdout or slave, stderr=slave) as run:
        os.close(slave)
        deadline = time.monotonic() + TIME_LIMIT
        # It runs only in short steps, so that it cannot finish unseen.
        while not has_read(run.pid, 1 << 20) and time.monotonic() < deadline:
            os.kill(run.pid, signal.SIGCONT)
            time.sleep(0.001)
            os.kill(run.pid, signal.SIGSTOP)
        missed = has_read(run.pid, recording.stat().st_size - (1 << 20))
        time.sleep(0.6)
        os.kill(run.pid, signal.SIGCONT)
        shown = drained(master)
    return None if missed else shown


@pytest.mark.parametrize("stdout", [None, subprocess.DEVNULL])
@pytest.mark.parametrize("command", ["report", "explain", "check", "archive -o long.tar.gz"])
def test_progress_bar_shows_and_is_wiped(shared_lab, long_recording, command, stdout):
    runs = (paused_run(shared_lab, command, long_recording, stdout) for _ in range(10))
    shown = next(run for run in runs if run is not None)
    assert re.match(rb"(%s)+\r\x1b\[K" % BAR, shown) and shown.count(b"\x1b[K") == 1


@pytest.mark.parametrize("command", ["report", "script", "diff test.data test.data"])
def test_control_characters_in_names(lab, command):
    rec = job(samples=0)
    rec.comm(PID, b"a\n\x1b\x9b\xc2\x9b\xc4\x9b", time=3)
    rec.mmap2(PID, BASE, 4096, "/b\tc\nd", time=3)
    rec.sample(pid=PID, ip=BASE, time=4, period=1)
    save(lab, rec.file(), "perf.data")
    save(lab, rec.file())
    master, slave = pty.openpty()
    argv = [READ, *command.split(), *["--sort", "comm,dso"] * command.startswith("diff")]
    streams = {"stdin": subprocess.DEVNULL, "stdout": slave}
    subprocess.run(argv, cwd=lab.folder, env=lab.env | {"PAGER": ""}, timeout=60, **streams)
    os.close(slave)
    shown = drained(master).decode()
    assert r"a\x0a\x1b\x9b\xc2\x9b" + "\u011b" in shown and r"b\x09c\x0ad" in shown
