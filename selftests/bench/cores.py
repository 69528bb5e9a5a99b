# SPDX-License-Identifier: GPL-2.0
"""What would limit the reader on many cores."""

import statistics
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from compare import READ
from timing import Bench

ROUNDS = 21
# With so many, the first thread does only what no other can.
MANY_THREADS = 8
SPEEDUP_OF_TWO = 1.7


class Case(NamedTuple):
    file: str
    command: str
    serial_share: float


CASES = (
    Case("clang", "script", 0.1),
    Case("clang", "report --stdio", 0.1),
    Case("stacks", "script", 0.25),
    Case("stacks", "report --stdio", 0.25),
    Case("stacks", "report --stdio --no-children", 0.25),
)


def two_at_once(bench: Bench, argv: list[str]) -> float:
    """Two runs that share nothing show what a second core is worth on this machine just now."""
    with ThreadPoolExecutor(2) as pair:
        runs = pair.map(lambda _: bench.run(argv, PERFX_THREADS="1"), range(2))
        return statistics.mean(run.seconds for run in runs)


def measure(bench: Bench, case: Case) -> None:
    argv = [str(READ), *case.command.split(), "-i", f"{case.file}.data"]
    counts = (1, 2, MANY_THREADS)
    rounds, ceilings = [], []
    for _ in range(ROUNDS):
        rounds.append([bench.run(argv, PERFX_THREADS=str(n)) for n in counts])
        ceilings.append(2 * rounds[-1][0].seconds / two_at_once(bench, argv))
    serial = statistics.median(many.first_thread / one.first_thread for one, _, many in rounds)
    speedup = statistics.median(one.seconds / two.seconds for one, two, _ in rounds)
    print(
        f"{case.file:7}{case.command.replace(' --stdio', ''):23}"
        f"serial {serial:4.0%} ({case.serial_share:.0%}) "
        f"{bench.verdict(serial <= case.serial_share):7} two threads {speedup:.2f}x "
        f"({SPEEDUP_OF_TWO}) {bench.verdict(speedup >= SPEEDUP_OF_TWO):7}"
        f"two runs {statistics.median(ceilings):.2f}x",
        flush=True,
    )
