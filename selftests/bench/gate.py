# SPDX-License-Identifier: GPL-2.0
"""How often diff --fail-above is right about real runs of a program."""

import tempfile
from pathlib import Path

from compare import Lab
from timing import Bench

PAIRS, PLANTED, LIMIT, GROWN = 20, 15, 10, 4


def verdicts(bench: Bench) -> None:
    passed = failed = 0
    with tempfile.TemporaryDirectory() as folder:
        lab = Lab(Path(folder))
        program = lab.compile("stages.c", "stages")
        for _ in range(PAIRS):
            for name, more in ("same", 0), ("old", 0), ("slower", PLANTED):
                lab.record_ourselves(name, f"{program} {more}")
            passed += lab.read(f"diff --fail-above {LIMIT} old same").status == 0
            slower = lab.read(f"diff --fail-above {LIMIT} old slower")
            failed += slower.status == GROWN and "] emit" in slower.err
    print(
        f"gate: of {PAIRS} pairs, {passed} unchanged pass and {failed} with {PLANTED}% more work "
        f"fail  {bench.verdict(passed == failed == PAIRS)}",
        flush=True,
    )


CASES = {"gate": verdicts}
