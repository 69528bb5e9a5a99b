# SPDX-License-Identifier: GPL-2.0
"""Short, seeded runs of what `make fuzz` and `make mutate` do at length."""

import os
import re
import subprocess

import pytest
from compare import TOP, Lab
from hostile import fuzz, mutate
from seeds import COMMANDS, prepare

RUNS = {"file": 1500, "pipe": 1500, "tracing": 300, "symbols": 20000, "syntax": 20000}


@pytest.fixture(scope="module")
def arena(tmp_path_factory):
    jobs = len(os.sched_getaffinity(0))
    # Spelled as make spells it, or the files of header dependencies would name other targets.
    build = os.environ.get("PERFX_BUILD", "build")
    subprocess.run(["make", "-s", f"-j{jobs}", "fuzz-build", f"BUILD={build}"], cwd=TOP, check=True)
    lab = Lab(tmp_path_factory.mktemp("hostile"))
    return lab, prepare(lab, [])


@pytest.mark.parametrize("target", RUNS)
def test_fuzz_target(arena, target):
    done = fuzz(arena[0], target, "-seed=1", f"-runs={RUNS[target]}", "-timeout=120")
    assert done.returncode == 0, done.stderr[-6000:]
    assert int(re.search(r"Done (\d+) runs", done.stderr)[1]) >= RUNS[target]


def test_mutated_copies(arena):
    statuses, failures = mutate(arena[0], range(4 * len(COMMANDS)), arena[1])
    assert failures == 0
    assert statuses[0] and statuses[3]


def test_every_subcommand_is_reached(lab):
    listed = re.findall(r"(?m)^  ([a-z-]+)  ", lab.output("--help").split("Examples")[0])
    assert set(listed) - {"dump"} == {command.split()[0] for command in COMMANDS}
