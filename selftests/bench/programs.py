# SPDX-License-Identifier: GPL-2.0
"""Other people's programs on our reader: perf's script, a data frame, and a loop in C."""

import statistics
import subprocess
from pathlib import Path

from compare import BUILD, READ, TOP, stock_perf
from timing import MOST_RUNS, Bench

SCRIPT_GOAL, FRAME_GOAL, LOOP_LIMIT = 3, 10, 1.3
# The time that it takes to import a library, in part at its first use, is not the recording's.
LOAD = """
import time, pandas, perfx, polars
{load}(perfx.open("tiny.data"))
begin = time.perf_counter()
frame = {load}(perfx.open("flat.data"))
seconds = time.perf_counter() - begin
print(len(frame), frame["symbol"].count(), frame["period"].sum(), seconds)
"""
# Polars has no goal: it encodes each row's names anew, which takes as long as the reading.
LOADERS = {"pandas.DataFrame.from_arrow": FRAME_GOAL, "polars.DataFrame": 0}


def row(
    bench: Bench, title: str, seconds: tuple[float, float], ratio: str, checks: tuple[bool, bool]
) -> None:
    same, is_fast = checks
    print(
        f"{title:44}{seconds[0]:7.3f} s{seconds[1]:8.3f} s  {ratio:28}"
        f"{'same' if same else 'DIFFER':7}{bench.verdict(same and is_fast)}",
        flush=True,
    )


def totals_by_perf(bench: Bench) -> list[str]:
    """Of flat: its samples, those with a symbol, and their periods."""
    lines = bench.text(
        [stock_perf(), "script", "-F", "period,ip,sym", "-i", "flat.data"]
    ).splitlines()
    named = sum(not line.endswith(" [unknown]") for line in lines)
    return [str(len(lines)), str(named), str(sum(int(line.split()[0]) for line in lines))]


def stackcollapse(bench: Bench) -> None:
    bench.env["PERF_EXEC_PATH"] = str(Path(stock_perf()).parent / "root/usr/lib/perf-core")
    words = "script -i stacks.data -s stackcollapse.py".split()
    commands = [str(READ), *words], [stock_perf(), *words]
    same = bench.digest(commands[0]) == bench.digest(commands[1])
    ours, theirs = (cost.seconds for cost in bench.costs(*commands))
    ratio = f"{theirs / ours:.1f}x perf's speed ({SCRIPT_GOAL})"
    row(
        bench,
        "stacks stackcollapse.py",
        (ours, theirs),
        ratio,
        (same, theirs / ours >= SCRIPT_GOAL),
    )


def data_frame(bench: Bench) -> None:
    found = subprocess.run(TOP / "scripts/get-frames", stdout=subprocess.PIPE, text=True)
    if found.returncode:
        print(f"flat   into a data frame: there is no pandas  {bench.verdict(False)}")
        return
    bench.env["PYTHONPATH"] = str(BUILD / "python")
    totals = totals_by_perf(bench)
    for load, goal in LOADERS.items():
        command = [found.stdout.strip(), "-c", LOAD.format(load=load)]
        runs, peers = [], []
        for _ in range(MOST_RUNS):
            peers.append(bench.run([stock_perf(), "script", "-i", "flat.data"]).seconds)
            runs.append(bench.text(command).split())
        ours, theirs = statistics.median(float(run[3]) for run in runs), statistics.median(peers)
        ratio = f"{theirs / ours:.1f}x perf's speed ({goal or '-'})"
        title = f"flat   into {load.split('.')[0]}, and perf script"
        row(bench, title, (ours, theirs), ratio, (runs[0][:3] == totals, theirs / ours >= goal))


def loop(bench: Bench) -> None:
    program = [str(BUILD / "selftests/bench/loop"), "flat.data"]
    costs = bench.costs(program, [str(READ), "report", "--stdio", "-i", "flat.data"])
    ours, report = (cost.seconds for cost in costs)
    checks = bench.text(program).split() == totals_by_perf(bench), ours / report <= LOOP_LIMIT
    ratio = f"{ours / report:.2f}x its time ({LOOP_LIMIT})"
    row(bench, "flat   a loop in C, and our report", (ours, report), ratio, checks)


CASES = {
    "programs stacks stackcollapse.py": stackcollapse,
    "programs flat data frame": data_frame,
    "programs flat loop": loop,
}
