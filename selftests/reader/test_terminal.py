# SPDX-License-Identifier: GPL-2.0
"""What only a terminal gets."""

import os
import pty
import re
import subprocess
from contextlib import suppress

import pytest
from compare import READ, TIME_LIMIT
from streams import BASE, PID, job, save

BAR = rb"\rReading \[#* *\] +\d+%"
RUSHING_CLOCK = """
#include <time.h>
int clock_gettime(clockid_t clock, struct timespec *now)
{
	static long seconds;
	*now = (struct timespec){ ++seconds };
	return 0;
}
"""


def drained(master):
    shown = b""
    with suppress(OSError), open(master, "rb", buffering=0) as terminal:
        while block := terminal.read(65536):
            shown += block
    return shown


@pytest.mark.parametrize("stdout", [None, subprocess.DEVNULL])
@pytest.mark.parametrize("command", ["report", "explain", "check", "archive -o long.tar.gz"])
@pytest.mark.native("preload")
def test_progress_bar_shows_and_is_wiped(lab, command, stdout):
    """With that clock, any read is a long one. The recording has no rounds."""
    (lab.folder / "clock.c").write_text(RUSHING_CLOCK)
    clock = lab.compile(lab.folder / "clock.c", "clock.so", "-shared -fPIC")
    rec = job(samples=1)
    rec.records += rec.records[-1:] * 30000
    master, slave = pty.openpty()
    subprocess.run(
        [READ, *command.split(), "-i", save(lab, rec.file())],
        cwd=lab.folder,
        env=lab.env | {"PAGER": "", "LD_PRELOAD": str(clock)},
        stdout=stdout or slave,
        stderr=slave,
        timeout=TIME_LIMIT,
        check=True,
    )
    os.close(slave)
    shown = drained(master)
    assert re.match(rb"(%s){2,}\r\x1b\[K" % BAR, shown) and shown.count(b"\x1b[K") == 1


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
