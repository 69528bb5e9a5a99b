# SPDX-License-Identifier: GPL-2.0
"""annotate and top on a running kernel and its modules."""

import json
import os
import re
import shutil

import pytest
from binaries import tool
from compare import BUILD, WORKLOADS, Lab
from guests import run_in_guest
from listings import shares


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    if os.environ.get("KERNEL", "").startswith("arm64"):
        pytest.skip("the guest is given this machine's objdump and capstone")
    lab = Lab(tmp_path_factory.mktemp("live"))
    library = re.findall(r"=> (\S*libcapstone.so.\d+)", tool(lab, "/sbin/ldconfig -p"))[0]
    files = [f"{path}:{path}" for path in (library, shutil.which("objdump"))]
    run_in_guest(
        WORKLOADS / "live.sh",
        "all done",
        OUT=lab.folder,
        FILES=" ".join([*files, f"{BUILD / 'perfx'}:/usr/bin/perfx"]),
        CPUS=2,
        KASLR=1,
    )
    return lab.folder


def test_kernel_functions_have_perf_s_shares(guest):
    ours, theirs = (shares((guest / f"kernel.{whose}").read_text()) for whose in ("ours", "perf"))
    assert ours == theirs and len(ours) == 3 and all(ours)


def test_module_from_memory_and_from_its_file(guest):
    def read(state):
        (function,) = json.loads((guest / f"module.{state}").read_text())["functions"]
        rows = function["instructions"]
        called = {row["target"]["symbol"] for row in rows if "target" in row}
        assert {"kstrtoint", "example_receive"} <= called
        return function["events"], {row["offset"] for row in rows if row["samples"][0]}, rows[0]

    running, unloaded = read("running"), read("unloaded")
    assert running[0] == unloaded[0] and running[1] & unloaded[1]
    assert running[2]["address"].startswith("0xffff") and "example.c" in unloaded[2]["file"]


@pytest.mark.parametrize("backend", ["module", "kernel"])
def test_top_sees_the_whole_system(guest, backend):
    tables = (guest / f"top.{backend}").read_text()
    assert re.search(r"PerfTop: +[1-9]\d* irqs/sec.* \[200Hz .*\(all\)", tables)
    assert re.search(r"vfs_read\n.*read_zero", tables)
