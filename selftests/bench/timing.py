# SPDX-License-Identifier: GPL-2.0
"""Running and timing the programs of the reader's benchmark."""

import hashlib
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from compare import Lab, settled

TIME_LIMIT = 1800
# A command runs until it has taken this long in all, within the limit on the number of runs.
SECONDS_PER_COMMAND, MOST_RUNS = 15, 9


class Cost(NamedTuple):
    seconds: float
    megabytes: float


class Run(NamedTuple):
    seconds: float
    first_thread: float  # its CPU time, from exec to exit


class Bench:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.env = Lab(folder).env
        self.missed = 0

    def run(self, argv: list[str], **env: str) -> Run:
        """With no wrapper, which would add a tenth to the shortest runs."""
        null, env = subprocess.DEVNULL, self.env | env
        with subprocess.Popen(
            argv, cwd=self.folder, env=env, stdin=null, stdout=null, stderr=null
        ) as job:
            begin = time.perf_counter()
            limit = threading.Timer(TIME_LIMIT, job.kill)
            limit.start()
            os.waitid(os.P_PID, job.pid, os.WEXITED | os.WNOWAIT)
            seconds = time.perf_counter() - begin
            limit.cancel()
            nanoseconds = int(Path(f"/proc/{job.pid}/schedstat").read_text().split()[0])
        if job.returncode:
            sys.exit(f"bench: {' '.join(argv)} ended with status {job.returncode}")
        return Run(seconds, nanoseconds / 1e9)

    def once(self, argv: list[str]) -> Cost:
        """A child of this program would start with our own peak of memory."""
        with tempfile.NamedTemporaryFile() as peak:
            timed = ["/usr/bin/time", "-f", "%M", "-o", peak.name, *argv]
            seconds = self.run(["timeout", str(TIME_LIMIT), *timed]).seconds
            return Cost(seconds, int(peak.read()) / 1024)

    def costs(self, *commands: list[str]) -> list[Cost]:
        """The cost of each. They take turns, so that a slow spell of the machine hits all."""
        firsts = [self.once(argv) for argv in commands]
        times: list[list[float]] = [[] for _ in commands]
        for _ in range(MOST_RUNS):
            for argv, first, own in zip(commands, firsts, times):
                if first.seconds + sum(own) < SECONDS_PER_COMMAND:
                    own.append(self.run(argv).seconds)
        return [
            Cost(statistics.median(own or [first.seconds]), first.megabytes)
            for first, own in zip(firsts, times)
        ]

    def blocks(self, argv: list[str], **env: str) -> Iterator[bytes]:
        with subprocess.Popen(
            ["timeout", str(TIME_LIMIT), *argv],
            cwd=self.folder,
            env=self.env | env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        ) as process:
            while process.stdout and (block := process.stdout.read(1 << 20)):
                yield block

    def digest(self, argv: list[str], **env: str) -> bytes:
        total = hashlib.sha1()
        for block in self.blocks(argv, **env):
            total.update(block)
        return total.digest()

    def text(self, argv: list[str]) -> str:
        return settled(b"".join(self.blocks(argv)).decode("latin-1"))

    def verdict(self, met: bool) -> str:
        self.missed += not met
        return "met" if met else "MISSED"
