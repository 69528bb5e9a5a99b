# SPDX-License-Identifier: GPL-2.0
"""reader.py DIR [CASES [BASELINE]]: times perfx-read beside perf 6.12 and the latest perf.

With BASELINE, which is another perfx-read, it times the two beside each other instead.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import cores
import gate
import growth
import peers
import programs
import screens
from compare import stock_perf
from timing import Bench

CORES = 2


def print_heading() -> None:
    version = subprocess.check_output([stock_perf("latest"), "version"], text=True).split()[-1]
    print(
        f"{f'On {len(os.sched_getaffinity(0))} cores':30}"
        f"{'perfx-read':>17}{'perf 6.12':>17}{'perf ' + version[:6]:>17}"
        f"{'speed (goal)':>14}{'memory':>13}  output"
    )


def main() -> int:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
    bench = Bench(Path(sys.argv[1]).resolve())
    wanted = re.compile(sys.argv[2] if len(sys.argv) > 2 else "").search
    cases = [case for case in peers.CASES if wanted(f"{case.file} {case.command}")]
    if len(sys.argv) > 3:
        for case in cases:
            peers.compare_with_baseline(bench, case, Path(sys.argv[3]).resolve())
        return 1 if bench.missed else 0
    if cases:
        print_heading()
    for case in cases:
        peers.compare(bench, case)
    for title, measure in (programs.CASES | gate.CASES | screens.CASES).items():
        if wanted(title):
            measure(bench)
    for shared in cores.CASES:
        if wanted(f"cores {shared.file} {shared.command}"):
            cores.measure(bench, shared)
    for larger in growth.CASES:
        if wanted(f"growth {larger.title}"):
            growth.measure(bench, larger)
    return 1 if bench.missed else 0


if __name__ == "__main__":
    sys.exit(main())
