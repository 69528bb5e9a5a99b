# SPDX-License-Identifier: GPL-2.0
"""reader.py DIR [CASES [BASELINE]]: times perfx-read beside perf 6.12 and the latest perf.

With BASELINE, which is another perfx-read, it times the two beside each other instead.
"""

import hashlib
import os
import re
import statistics
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from compare import READ, Lab, settled, stock_perf
from perfdata import R, S, walk_range

TIME_LIMIT = 1800
# A command runs until it has taken this long in all, within the limits on the number of runs.
SECONDS_PER_COMMAND, MOST_RUNS = 15, 9
CORES = 2
BASELINE_RUNS, BASELINE_TIME_LIMIT = 41, 1.1
SCALE, SCALED_TIME_LIMIT = 10, 11
# Each copy of the records has address spaces of its own, whose frames fill a bounded cache.
SCALED_MEMORY_LIMIT, PIPED_MEMORY_LIMIT = 1.5, 1.2
SAMPLE_TYPE_AT, TIME, HOUR = 24, struct.Struct("<Q"), 3600 * 10**9
# Unwinders may differ at the outer end of a few stacks.
STACKS_THAT_MUST_AGREE = 0.99


class Case(NamedTuple):
    file: str
    command: str
    speedup: float
    memory_share: float | None = None


CASES = (
    Case("flat", "report --stdio", 15, 1 / 2),
    Case("flat", "script", 15, 1 / 2),
    Case("flat", "report -D", 15, 1 / 2),
    Case("stacks", "report --stdio --no-children", 15, 1 / 2),
    Case("stacks", "report --stdio", 50, 1 / 4),
    Case("stacks", "script", 15, 1 / 2),
    Case("dwarf", "script", 5),
    Case("zstd", "report --stdio", 10),
    Case("tiny", "report --stdio", 2),
)


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def bare(stack: str) -> str:
    """perf misnames some inlined frames, so only the address of each frame counts."""
    return re.sub(r"(?m)^(\t *\w+) .*", r"\1", stack)


class Bench:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.env = Lab(folder).env
        self.missed = 0

    def start(self, argv: list[str], out: int, **env: str) -> "subprocess.Popen[bytes]":
        return subprocess.Popen(
            ["timeout", str(TIME_LIMIT), *argv],
            cwd=self.folder,
            env=self.env | env,
            stdin=subprocess.DEVNULL,
            stdout=out,
            stderr=subprocess.DEVNULL,
        )

    def once(self, argv: list[str]) -> Cost:
        with tempfile.NamedTemporaryFile() as peak:
            begin = time.perf_counter()
            timed = ["/usr/bin/time", "-f", "%M", "-o", peak.name, *argv]
            status = self.start(timed, subprocess.DEVNULL).wait()
            seconds = time.perf_counter() - begin
            if status:
                sys.exit(f"bench: {' '.join(argv)} ended with status {status}")
            return Cost(seconds, int(peak.read()) / 1024)

    def costs(
        self, *commands: list[str], pick: Callable[[Iterable[float]], float] = statistics.median
    ) -> list[Cost]:
        """The cost of each. They take turns, so that a slow spell of the machine hits all."""
        runs: list[list[Cost]] = [[] for _ in commands]
        for _ in range(MOST_RUNS):
            for argv, own in zip(commands, runs):
                if sum(run.seconds for run in own) < SECONDS_PER_COMMAND:
                    own.append(self.once(argv))
        return [Cost(*map(pick, zip(*own))) for own in runs]

    def blocks(self, argv: list[str], **env: str) -> Iterator[bytes]:
        with self.start(argv, subprocess.PIPE, **env) as process:
            while process.stdout and (block := process.stdout.read(1 << 20)):
                yield block

    def digest(self, argv: list[str], **env: str) -> bytes:
        total = hashlib.sha1()
        for block in self.blocks(argv, **env):
            total.update(block)
        return total.digest()

    def text(self, argv: list[str]) -> str:
        return settled(b"".join(self.blocks(argv)).decode("latin-1"))

    def agrees(self, case: Case, ours: list[str], theirs: list[str]) -> bool:
        digests = {self.digest(ours, PERFX_THREADS=count) for count in ("1", "2", "8")}
        if len(digests) > 1:
            return False
        if case.file == "dwarf":
            mine, stock = (self.text(argv).split("\n\n") for argv in (ours, theirs))
            named = (re.sub(r"(\n.*\[unknown\].*)+$", "", stack) for stack in stock)
            same = sum(bare(stack).startswith(bare(start)) for stack, start in zip(mine, named))
            return len(mine) == len(stock) and same >= STACKS_THAT_MUST_AGREE * len(stock)
        if "--stdio" in case.command:
            return self.text(ours) == self.text(theirs)
        return digests == {self.digest(theirs)}

    def verdict(self, met: bool) -> str:
        self.missed += not met
        return "met" if met else "MISSED"

    def compare(self, case: Case) -> None:
        args = [*case.command.split(), "-i", f"{case.file}.data"]
        ours, old, new = ([tool, *args] for tool in (str(READ), stock_perf(), stock_perf("latest")))
        same = self.agrees(case, ours, old)
        mine, *peers = self.costs(ours, old, new)
        speedup = min(peer.seconds for peer in peers) / mine.seconds
        share = mine.megabytes / min(peer.megabytes for peer in peers)
        met = same and speedup >= case.speedup and share <= (case.memory_share or share)
        costs = "".join(f"{run.seconds:7.3f} s {run.megabytes:4.0f} MB" for run in (mine, *peers))
        print(
            f"{case.file:7}{case.command:29}{costs}{speedup:7.1f}x ({case.speedup:2}){share:6.2f}"
            f" ({case.memory_share or '-':>4})  {'same' if same else 'DIFFER':7}"
            f"{self.verdict(met)}",
            flush=True,
        )

    def compare_with_baseline(self, case: Case, baseline: Path) -> None:
        """Each pair of runs gives a ratio, so that a slow spell of the machine cancels out."""
        args = [*case.command.split(), "-i", f"{case.file}.data"]
        tools, pairs = [READ, baseline], []
        for _ in range(BASELINE_RUNS):
            tools.reverse()
            runs = {tool: self.once([str(tool), *args]) for tool in tools}
            pairs.append((runs[READ], runs[baseline]))
        seconds = statistics.median(new.seconds / old.seconds for new, old in pairs)
        memory = statistics.median(new.megabytes / old.megabytes for new, old in pairs)
        print(
            f"{case.file:7}{case.command:31}{seconds:.2f}x the time, {memory:.2f}x the memory  "
            f"{self.verdict(seconds <= BASELINE_TIME_LIMIT)}",
            flush=True,
        )

    def scale(self, name: str, command: str, as_pipe: bool) -> None:
        """Repeats a recording's records: more samples, and no more distinct keys."""
        data = (self.folder / f"{name}.data").read_bytes()
        feed = 'cat "$1" | "$0" $2 -i -' if as_pipe else 'exec "$0" $2 -i "$1"'
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            commands = []
            for times in (1, SCALE):
                with open(f"{scratch}/{times}.data", "wb") as copy:
                    copy.writelines(repeated(data, times, as_pipe))
                commands.append(["sh", "-c", feed, str(READ), copy.name, command])
            small, large = self.costs(*commands, pick=min)
        seconds, memory = large.seconds / small.seconds, large.megabytes / small.megabytes
        memory_limit = PIPED_MEMORY_LIMIT if as_pipe else SCALED_MEMORY_LIMIT
        met = seconds <= SCALED_TIME_LIMIT and memory <= memory_limit
        print(
            f"{name:7}{command + ', from a pipe' * as_pipe:29}{SCALE} times the samples: "
            f"{seconds:.1f}x the time, {memory:.2f}x the memory  {self.verdict(met)}",
            flush=True,
        )


def load(data: bytes, at: int) -> int:
    return int.from_bytes(data[at : at + 8], "little")


def later_and_later(records: bytes, fields: int, times: int) -> Iterator[bytes]:
    """Copies of the records, each an hour after the last. All events have these `fields`."""
    in_sample = 1 + (fields & (S.IDENTIFIER | S.IP | S.TID)).bit_count()
    in_trailer = 1 + (fields & (S.IDENTIFIER | S.ID | S.STREAM_ID | S.CPU)).bit_count()
    places = [
        start + 8 * in_sample if kind == R.SAMPLE else end - 8 * in_trailer
        for kind, start, end in walk_range(records, 0, len(records))
        if kind < R.ATTR
    ]
    copy = bytearray(records)
    for _ in range(times):
        yield bytes(copy)
        for at in places:
            TIME.pack_into(copy, at, TIME.unpack_from(copy, at)[0] + HOUR)


def repeated(file: bytes, times: int, as_pipe: bool) -> Iterator[bytes]:
    entry, attrs, attrs_size, start, size = struct.unpack_from("<5Q", file, 16)
    end, grown = start + size, size * (times - 1)
    if as_pipe:
        yield file[:8] + struct.pack("<Q", 16)
        for at in range(attrs, attrs + attrs_size, entry):
            ids, ids_size = struct.unpack_from("<2Q", file, at + entry - 16)
            body = file[at : at + entry - 16] + file[ids : ids + ids_size]
            yield struct.pack("<IHH", 64, 0, 8 + len(body)) + body
    else:
        yield file[:48] + struct.pack("<Q", size + grown) + file[56:start]
    yield from later_and_later(file[start:end], load(file, attrs + SAMPLE_TYPE_AT), times)
    if not as_pipe:
        table = 16 * int.from_bytes(file[72:104], "little").bit_count()
        for offset, length in struct.iter_unpack("<2Q", file[end : end + table]):
            yield struct.pack("<2Q", offset + grown, length)
        yield file[end + table :]


def main() -> int:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
    bench = Bench(Path(sys.argv[1]).resolve())
    wanted = re.compile(sys.argv[2] if len(sys.argv) > 2 else "")
    cases = [case for case in CASES if wanted.search(f"{case.file} {case.command}")]
    if len(sys.argv) > 3:
        for case in cases:
            bench.compare_with_baseline(case, Path(sys.argv[3]).resolve())
        return 1 if bench.missed else 0
    version = subprocess.check_output([stock_perf("latest"), "version"], text=True).split()[-1]
    print(
        f"{f'On {len(os.sched_getaffinity(0))} cores':36}"
        f"{'perfx-read':>17}{'perf 6.12':>17}{'perf ' + version[:6]:>17}"
        f"{'speed (goal)':>13}{'memory':>13}  output"
    )
    for case in cases:
        bench.compare(case)
    if wanted.search("scale"):
        bench.scale("flat", "report --stdio", as_pipe=False)
        bench.scale("stacks", "report --stdio", as_pipe=False)
        bench.scale("stacks", "script", as_pipe=False)
        bench.scale("flat", "script", as_pipe=True)
    return 1 if bench.missed else 0


if __name__ == "__main__":
    sys.exit(main())
