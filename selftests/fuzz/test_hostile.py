# SPDX-License-Identifier: GPL-2.0
"""Short, seeded runs of what `make fuzz` and `make mutate` do at length."""

import os
import re
import subprocess
from itertools import product

import pytest
from compare import TOP, Lab
from hostile import fuzz, mutate, try_file
from perfdata import Attr, Recording, S
from seeds import COMMANDS, prepare

RUNS = {"file": 1500, "pipe": 1500, "tracing": 300, "symbols": 20000, "syntax": 20000}
RUNS |= {"filter": 20000, "flight": 3000, "dwarf": 10000}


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


@pytest.mark.parametrize("cpus", [[0, 2**32 - 1], [2**31 - 1, 2**31]])
def test_numbers_at_their_edges(arena, cpus):
    halves, words = [0, 2**31 - 1, 2**31, 2**32 - 1], [1, 2**63 - 1, 2**63, 2**64 - 2]
    rec = Recording(Attr(S.IP | S.TID | S.TIME | S.CPU | S.PERIOD))
    for word, pid, tid, cpu in product(words, halves, halves, cpus):
        rec.sample(pid=pid, tid=tid, cpu=cpu, time=word, ip=word, period=word)
        for out in True, False:
            rec.switch(out, other=(tid, pid), pid=pid, tid=tid, cpu=cpu, time=word)
    results = [try_file(arena[0], "edges.data", rec.file(), command) for command in COMMANDS]
    assert [problem for _, problem in results if problem] == []
    assert results[COMMANDS.index("report -i @ --symfs root -D")][0] == 0


def test_every_subcommand_is_reached(lab):
    listed = re.findall(r"(?m)^  ([a-z-]+)  ", lab.output("--help").split("Examples")[0])
    assert set(listed) - {"dump"} == {command.split()[0] for command in COMMANDS}
