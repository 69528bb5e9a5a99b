# SPDX-License-Identifier: GPL-2.0
"""The reader beside perf, or beside an earlier build of itself."""

import re
import statistics
from pathlib import Path
from typing import NamedTuple

from compare import READ, stock_perf
from timing import Bench

BASELINE_RUNS, BASELINE_TIME_LIMIT = 41, 1.1
# Unwinders may differ at the outer end of a few stacks, and perf misnames some inlined frames.
SHARE_THAT_MUST_AGREE = 0.99
WITH_DUMPS = ("clang", "python", "jvm", "dwarf")
SELF = "report --stdio --no-children -g none"
SRCLINE = f"{SELF} --sort srcline"


class Case(NamedTuple):
    file: str
    command: str
    speedup: float
    memory_share: float
    # perf 6.12 skips some of its DWARF, so it is no peer. This shows that the latest does not.
    proof: str = ""

    def arguments(self) -> list[str]:
        return [*self.command.split(), "-i", f"{self.file}.data"]

    def title(self) -> str:
        return f"{self.file:7}{self.command.replace(SELF, 'report').replace(' --stdio', ''):23}"


CASES = (
    Case("clang", "script", 8, 0.5),
    Case("clang", "report --stdio", 12, 0.5),
    Case("python", "script", 10, 0.5),
    Case("python", "script --no-inline", 8, 0.5),
    Case("python", SRCLINE, 3, 0.5),
    Case("jvm", "script --no-inline", 6, 0.5),
    Case("jvm", "script", 15, 0.75, r"Klass::.* \(inlined\)"),
    Case("jvm", SRCLINE, 3, 0.75, r"\.hpp:[1-9]"),
    Case("flat", "report --stdio", 20, 0.5),
    Case("flat", "script", 20, 0.5),
    Case("flat", "report -D", 30, 0.5),
    Case("stacks", "report --stdio --no-children", 25, 0.5),
    Case("stacks", "report --stdio", 100, 0.25),
    Case("stacks", "script", 25, 0.5),
    Case("dwarf", "script", 12, 0.5),
    Case("zstd", "report --stdio", 12, 0.6),
    Case("tiny", "report --stdio", 3, 0.7),
)


def addresses(stack: str) -> list[str]:
    """Once each, however many functions are inlined there."""
    found = re.findall(r"(?m)^\t *(\w+) ", stack)
    return [address for i, address in enumerate(found) if not i or address != found[i - 1]]


def stacks_agree(ours: str, theirs: str) -> bool:
    mine, stock = ours.split("\n\n"), theirs.split("\n\n")
    named = (addresses(re.sub(r"(\n.*\[unknown\].*)+$", "", stack)) for stack in stock)
    same = sum(addresses(stack)[: len(start)] == start for stack, start in zip(mine, named))
    return len(mine) == len(stock) and same >= SHARE_THAT_MUST_AGREE * len(stock)


def shares(table: str) -> dict[str, float]:
    found: dict[str, float] = {}
    for share, row in re.findall(r"(?m)^ +([\d.]+)% +(.*)", table):
        key = " ".join(row.split())
        found[key] = found.get(key, 0) + float(share)
    return found


def tables_agree(ours: str, theirs: str) -> bool:
    mine, stock = shares(ours), shares(theirs)
    common = sum(min(share, mine.get(row, 0)) for row, share in stock.items())
    return bool(stock) and common >= SHARE_THAT_MUST_AGREE * sum(stock.values())


def agrees(bench: Bench, case: Case) -> bool:
    ours = [str(READ), *case.arguments()]
    theirs = [stock_perf("latest") if case.proof else stock_perf(), *case.arguments()]
    digests = {bench.digest(ours, PERFX_THREADS=count) for count in ("1", "2", "8")}
    if len(digests) > 1:
        return False
    if case.file not in WITH_DUMPS and "--stdio" not in case.command:
        return digests == {bench.digest(theirs)}
    if case.file in WITH_DUMPS and case.command == "report --stdio":
        return agrees(bench, case._replace(command=SELF))
    mine = bench.text(ours)
    if case.file not in WITH_DUMPS:
        return mine == bench.text(theirs)
    if case.command == SRCLINE:  # perf 6.12 has no file for some lines of code built with LTO
        theirs[0] = stock_perf("latest")
    stock = bench.text(theirs)
    check = stacks_agree if case.command.startswith("script") else tables_agree
    return all(re.search(case.proof, text) for text in (mine, stock)) and check(mine, stock)


def compare(bench: Bench, case: Case) -> None:
    same = agrees(bench, case)
    tools = [str(READ), *[stock_perf()] * (not case.proof), stock_perf("latest")]
    mine, *peers = bench.costs(*([tool, *case.arguments()] for tool in tools))
    speedup = min(peer.seconds for peer in peers) / mine.seconds
    share = mine.megabytes / min(peer.megabytes for peer in peers)
    costs = [f"{run.seconds:7.3f} s {run.megabytes:4.0f} MB" for run in (mine, *peers)]
    met = same and speedup >= case.speedup and share <= case.memory_share
    print(
        f"{case.title()}{costs[0]}{''.join(costs[1:]):>34}{speedup:7.1f}x ({case.speedup:3})"
        f"{share:6.2f} ({case.memory_share:4})  {'same' if same else 'DIFFER':7}"
        f"{bench.verdict(met)}",
        flush=True,
    )


def compare_with_baseline(bench: Bench, case: Case, baseline: Path) -> None:
    """Each pair of runs gives a ratio, so that a slow spell of the machine cancels out."""
    tools, pairs = [READ, baseline], []
    for _ in range(BASELINE_RUNS):
        tools.reverse()
        runs = {tool: bench.once([str(tool), *case.arguments()]) for tool in tools}
        pairs.append((runs[READ], runs[baseline]))
    seconds = statistics.median(new.seconds / old.seconds for new, old in pairs)
    memory = statistics.median(new.megabytes / old.megabytes for new, old in pairs)
    print(
        f"{case.title()}{seconds:.2f}x the time, {memory:.2f}x the memory  "
        f"{bench.verdict(seconds <= BASELINE_TIME_LIMIT)}",
        flush=True,
    )
