# SPDX-License-Identifier: GPL-2.0
"""What a user waits for in the browser and the page, what top costs, and annotate beside perf's."""

import fcntl
import os
import pty
import re
import select
import signal
import statistics
import struct
import subprocess
import sys
import tempfile
import termios
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from browser import Browser, find_chromium
from compare import BUILD, READ, stock_perf
from listings import shares
from timing import Bench

ROUNDS, PATIENCE, WINDOW = 9, 60, (50, 160)
FIRST_SCREEN, ZOOM, TOP_SHARE, ANNOTATE_SPEEDUP = 0.3, 0.1, 0.5, 10
PAGE_OPENING = 2
TOP_SECONDS, TOP_ROUNDS = 12, 3
TOP_JOB = """
import argparse, ast, inspect
while True:
    compile(ast.unparse(ast.parse(inspect.getsource(argparse))), "argparse", "exec")
"""


@contextmanager
def on_terminal(bench: Bench, argv: list[str]) -> Iterator[tuple[int, int]]:
    """Gives the other end of its terminal, and its pid."""
    pid, terminal = pty.fork()
    if not pid:
        fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("HHHH", *WINDOW, 0, 0))
        os.chdir(bench.folder)
        os.execve(argv[0], argv, bench.env | {"TERM": "xterm"})
    try:
        yield terminal, pid
    finally:
        os.kill(pid, signal.SIGKILL)
        os.close(terminal)
        os.waitpid(pid, 0)


def until(terminal: int, pattern: bytes, patience: float = PATIENCE) -> bool:
    seen, deadline = b"", time.monotonic() + patience
    with suppress(OSError):
        while select.select([terminal], [], [], max(deadline - time.monotonic(), 0))[0]:
            seen = seen[-100:] + os.read(terminal, 1 << 16)
            if re.search(pattern, seen):
                return True
    return False


def wait_for(terminal: int, pattern: bytes, begin: float) -> float:
    if not until(terminal, pattern):
        sys.exit(f"bench: the browser never showed {pattern!r}")
    return time.perf_counter() - begin


def browse_once(bench: Bench) -> list[float]:
    begin = time.perf_counter()
    with on_terminal(bench, [str(READ), "report", "--tui", "-i", "stacks.data"]) as (terminal, _):
        times = [wait_for(terminal, rb"\d\.\d\d%", begin)]
        until(terminal, rb"(?!)", 2)
        for key, words in (b"t", rb"Thread:"), (b"d", rb"DSO:"):
            begin = time.perf_counter()
            os.write(terminal, key)
            times += [wait_for(terminal, words, begin)]
    return [times[0], max(times[1:])]


def measure_browser(bench: Bench) -> None:
    rounds = [browse_once(bench) for _ in range(ROUNDS)]
    for title, limit, times in zip(("first rows", "zoom"), (FIRST_SCREEN, ZOOM), zip(*rounds)):
        seconds = statistics.median(times)
        verdict = bench.verdict(seconds <= limit)
        print(f"{'stacks browser, ' + title:30}{seconds:7.3f} s ({limit} s)  {verdict}", flush=True)


def open_once(program: str, page: Path) -> float:
    """In a browser that has not seen it, until the graph and the table are on the screen."""
    with tempfile.TemporaryDirectory(dir=page.parent, ignore_cleanup_errors=True) as profile:
        with closing(Browser(program, Path(profile))) as browser:
            browser.open(page)
            milliseconds = browser.value("document.getElementById('row-0') && performance.now()")
            if browser.problems or not milliseconds:
                sys.exit(f"bench: the page did not open: {browser.problems}")
    return float(milliseconds) / 1000


def measure_page(bench: Bench) -> None:
    title = f"{'stacks page, opening':30}"
    if not (program := find_chromium()):
        print(f"{title}skipped: 'scripts/install-deps test-exports' installs Chromium")
        return
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder) / "stacks.html"
        bench.run([str(READ), "flamegraph", "-i", "stacks.data", "-o", str(page)])
        seconds = statistics.median(open_once(program, page) for _ in range(ROUNDS))
    verdict = bench.verdict(seconds <= PAGE_OPENING)
    print(f"{title}{seconds:7.3f} s ({PAGE_OPENING} s)  {verdict}", flush=True)


def cpu_seconds(pid: int) -> float:
    """Of its threads and its children, while they live."""
    total = 0.0
    for task in Path(f"/proc/{pid}/task").iterdir():
        total += int((task / "schedstat").read_text().split()[0]) / 1e9
        total += sum(cpu_seconds(int(child)) for child in (task / "children").read_text().split())
    return total


def watch(bench: Bench, tool: str, options: list[str]) -> float:
    """The job is one busy CPython, as perf top does not follow the children of a process."""
    with subprocess.Popen([sys.executable, "-c", TOP_JOB], env=bench.env) as job:
        argv = [tool, "top", "--stdio", "-e", "cpu-clock", "-p", str(job.pid), *options]
        try:
            with on_terminal(bench, argv) as (terminal, pid):
                end = time.monotonic() + TOP_SECONDS
                if not until(terminal, rb"_PyEval", TOP_SECONDS):
                    sys.exit(f"bench: {' '.join(argv)} showed nothing of its job")
                until(terminal, rb"(?!)", end - time.monotonic())
                return cpu_seconds(pid)
        finally:
            job.kill()


def measure_top(bench: Bench) -> None:
    tools = [str(BUILD / "perfx"), stock_perf(), stock_perf("latest")]
    for options in map(str.split, ("", "-g")):
        rounds = [[watch(bench, tool, options) for tool in tools] for _ in range(TOP_ROUNDS)]
        ours, *peers = (float(statistics.median(times)) for times in zip(*rounds))
        share = ours / min(peers)
        print(
            f"{' '.join(['CPU time of top', *options]):30}"
            f"{''.join(f'{seconds:7.3f} s{str():8}' for seconds in (ours, *peers))}"
            f"{share:8.2f} ({TOP_SHARE})  {bench.verdict(share <= TOP_SHARE)}",
            flush=True,
        )


def measure_annotate(bench: Bench) -> None:
    """perf's annotate may crash on the way, and then counts for the time that it has taken."""
    words = ["annotate", "--stdio", "-i", "clang.data"]
    (ours,) = bench.costs([str(READ), *words])
    mine, peers, same = shares(bench.text([str(READ), *words])), [], True
    known = {str(function) for function in mine}
    for version in "6.12", "latest":
        begin = time.perf_counter()
        text = b"".join(bench.blocks([stock_perf(version), *words]))
        seconds = time.perf_counter() - begin
        theirs = [function for function in shares(text.decode("latin-1")) if function]
        if version == "6.12":
            same = bool(theirs) and all(str(function) in known for function in theirs)
        peers += [(seconds, len(theirs))]
    speedup = min(seconds for seconds, _ in peers) / ours.seconds
    costs = "".join(f"{seconds:7.3f} s {count:4} fn" for seconds, count in peers)
    print(
        f"{'clang  annotate':30}{ours.seconds:7.3f} s {len(mine):4} fn{costs}{speedup:7.1f}x "
        f"({ANNOTATE_SPEEDUP:3}){'':15}{'same' if same else 'DIFFER':7}"
        f"{bench.verdict(same and speedup >= ANNOTATE_SPEEDUP)}",
        flush=True,
    )


CASES: dict[str, Callable[[Bench], None]] = {
    "clang annotate": measure_annotate,
    "stacks browser": measure_browser,
    "stacks page": measure_page,
    "top": measure_top,
}
