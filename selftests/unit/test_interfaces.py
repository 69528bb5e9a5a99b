# SPDX-License-Identifier: GPL-2.0
"""Runs the programs of this folder, which 'make unit' builds."""

import os
import random

import pytest
from binaries import BASE, PID, mapped, put, save
from compare import BUILD
from dumps import CHAIN, stopped_everywhere
from perfdata import CONTEXT_USER, Attr, S


def output(lab, program, *args):
    result = lab.run(BUILD / "unit" / program, *args)
    assert result.status == 0, result.err
    return result.out


def test_spaces_share_nodes_but_not_changes(lab):
    assert output(lab, "space") == "20000 steps\n"


def test_numbers_equal_those_of_printf(lab):
    assert output(lab, "numbers") == "10000 rounds\n"


@pytest.mark.parametrize("threads", [1, 2, 5, 64])
def test_threads_share_work(lab, threads):
    assert output(lab, "sharing", str(threads)) == "100 parts, 5000 keys\n"


OLD = {"cpu,cpuacct/a/cpu.cfs_quota_us": "300000\n", "cpu,cpuacct/a/cpu.cfs_period_us": "100000\n"}


@pytest.mark.parametrize(
    "membership, files, cpus",
    [
        ("0::/a/b\n", {"a/b/cpu.max": "max 100000\n"}, -1),
        ("0::/a/b\n", {"a/b/cpu.max": "150000 100000\n"}, 2),
        ("0::/a/b\n", {"a/b/cpu.max": "800000 100000\n", "a/cpu.max": "1000 100000\n"}, 1),
        ("0::/\n", {"cpu.max": "400000 100000\n"}, 4),
        ("0::/docker/unseen\n", {"cpu.max": "400000 100000\n"}, 4),
        ("5:memory:/b\n4:cpu,cpuacct:/a\n0::/\n", OLD, 3),
        ("4:cpu,cpuacct:/a\n", OLD | {"cpu,cpuacct/a/cpu.cfs_quota_us": "-1\n"}, -1),
        ("4:cpuset:/a\n", {name.replace("cpu,cpuacct", "cpuset"): OLD[name] for name in OLD}, -1),
    ],
)
def test_quota_of_cgroups(lab, membership, files, cpus):
    for name, text in files.items():
        put(lab.folder / "cgroup" / name, text)
    assert output(lab, "cpus", membership, lab.folder / "cgroup") == f"{cpus}\n"


def test_usable_cpus_follow_the_affinity_mask(lab):
    cpu = str(min(os.sched_getaffinity(0)))
    assert lab.run("taskset", "-c", cpu, BUILD / "unit" / "cpus").out == "1\n"


def test_tallies_merge_and_decay(lab):
    rng, rec, keys = random.Random(1), mapped("/missing", Attr(CHAIN | S.CPU)), []
    for time in range(3, 3000):
        ip, caller, cpu, tid = (rng.randrange(6) for _ in range(4))
        chain = [CONTEXT_USER, BASE + ip, BASE + 16 + caller]
        rec.sample(
            pid=PID, tid=PID + tid, ip=BASE + ip, callchain=chain, cpu=cpu, time=time, period=time
        )
        keys.append((ip, caller, cpu, tid))
    rows = set(keys)
    lasting = sum(keys.count(row) > 1 for row in rows)
    before, _, after, *_ = output(lab, "tally", save(lab, rec)).split()
    assert int(before) == len(rows)
    assert int(after) - lasting == pytest.approx((len(rows) - lasting) / 2, rel=0.2)


def test_any_threads_may_describe_in_any_order(shared_lab):
    program = shared_lab.compile("unwind.cpp", "unwind-bfd", "-O2 -g -fuse-ld=bfd")
    recording = stopped_everywhere(shared_lab, program, 3)
    (frames,) = {output(shared_lab, "describe", recording, threads) for threads in "1248"}
    assert sum(line.count(";") > 1 for line in frames.splitlines()) > 500
