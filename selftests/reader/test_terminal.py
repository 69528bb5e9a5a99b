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

WIPE = rb"\r\x1b\[K"
BAR = WIPE + rb"Reading \[#* *\] +\d+%, \d s"
SLOW_CALL = """
#include <dlfcn.h>
int usleep(int);
long CALL(long a, long b, long c, long d)
{
	static int calls;
	if (WHEN && !calls++)
		usleep(1200000);
	return ((long (*)(long, long, long, long))dlsym(RTLD_NEXT, "CALL"))(a, b, c, d);
}
"""


def slowed(lab, command, rec, call, when="1", stdout=None):
    """What a terminal shows when one call takes over a second."""
    source = SLOW_CALL.replace("CALL", call).replace("WHEN", when)
    (lab.folder / "slow.c").write_text(source)
    library = lab.compile(lab.folder / "slow.c", "slow.so", "-D_GNU_SOURCE -shared -fPIC")
    master, slave = pty.openpty()
    subprocess.run(
        [READ, *command.split(), "-i", save(lab, rec.file())],
        cwd=lab.folder,
        env=lab.env | {"PAGER": "", "LD_PRELOAD": str(library), "PERFX_THREADS": "1"},
        stdout=stdout or slave,
        stderr=slave,
        timeout=TIME_LIMIT,
        check=True,
    )
    os.close(slave)
    return drained(master)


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
    rec = job(samples=1)
    rec.records += rec.records[-1:] * 30000
    shown = slowed(lab, command, rec, "pread64", "c > 100000 && d > 300000", stdout)
    # A notice wipes the line, which may then be drawn again below it.
    wiped = rb"(%sNaming.*? s)*%s(perfx-read: .*\n)*" % (WIPE, WIPE)
    progress = re.match(rb"(%s){2,}(%s)+" % (BAR, wiped), shown)
    assert progress and not re.search(rb"\x1b\[K|Naming and", shown[progress.end() :])


def test_no_progress_beside_a_pager_in_a_pipe(lab):
    rec = job(samples=1)
    rec.records += rec.records[-1:] * 30000
    master, slave = pty.openpty()
    pipeline = '"$0" script -i "$1" | { head -c1; echo started >&2; sleep 1.2; wc -l; }'
    done = subprocess.run(
        ["sh", "-c", pipeline, READ, save(lab, rec.file())],
        cwd=lab.folder,
        env=lab.env,
        stdout=subprocess.PIPE,
        stderr=slave,
        timeout=TIME_LIMIT,
        check=True,
    )
    os.close(slave)
    assert done.stdout.split() == [b"30001"]
    assert b"\x1b[K" not in drained(master).split(b"started")[1]


@pytest.mark.native("preload")
def test_progress_goes_on_after_the_reading(lab):
    rec = job(samples=0)
    rec.mmap2(PID, BASE, 1 << 20, str(lab.compile("names.c", "names")), time=3)
    rec.sample(pid=PID, ip=BASE + 0x1000, time=4)
    shown = slowed(lab, "report", rec, "elf_begin")
    assert re.match(rb"(%sNaming and sorting, \d s){2,}%s#" % (WIPE, WIPE), shown)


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
