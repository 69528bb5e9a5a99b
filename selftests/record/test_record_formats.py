# SPDX-License-Identifier: GPL-2.0
"""Stock perf reads what the recorder writes, under every ABI, and perfx-read agrees with it."""

import re
import struct

import pytest
from guest_results import CALL, shares
from perfdata import R, walk

SPREADS = ["spread", "spread-pipe", "spread-zstd", "spread-zstd-pipe", "spread-kernel"]
ABIS = ["2.6.37", "3.11", "current"]


@pytest.mark.parametrize("name", SPREADS)
def test_two_sample_types_on_four_cpus(guest, name):
    assert guest.status(name) == 0
    stats = guest.stats(name)
    assert stats["FINISHED_ROUND"] >= 3
    assert (stats["FORK"], stats["EXIT"]) == (4, 5)
    assert f": {stats['SAMPLE']} samples, 0 lost" in guest.log(name)
    types = re.findall(r"sample_type: (\S+),", guest.perf("evlist -v", name))
    assert len(set(types)) == 2
    assert all("IDENTIFIER" in each and "CALLCHAIN" in each for each in types)
    switches = re.findall(r"(?m)^(\d+) .*PERF_RECORD_SWITCH", guest.perf("report -D", name))
    assert set(switches) == {"0", "1", "2", "3"}


@pytest.mark.parametrize("args", ["report --stdio", "script", "report -D", "report --tasks"])
@pytest.mark.parametrize("name", ["spread", "spread-pipe", "spread-zstd", "system"])
def test_readers_agree_without_a_warning(guest, name, args):
    guest.perf(args, name)
    guest.same(args, name)


def test_header(guest):
    header = guest.perf("report --header-only -I", "spread")
    for line in ["arch : x86_64", "nrcpus online : 4", "cpudesc : ", "total memory : ", "CPU 3: "]:
        assert f"# {line}" in header
    assert "-- ./job spread 5" in header
    assert re.search(r"sample duration : +[1-9]", header)


def test_build_ids_are_those_of_sampled_binaries(guest):
    job = guest.lab.folder / "jobs/job"
    own_id = re.search(r"Build ID: (\w+)", guest.lab.run("readelf", "-n", job).out)[1]
    listed = guest.perf("buildid-list", "spread")
    assert f"{own_id} {job}\n" in listed
    assert re.search(r"(?m)^\w{40} \[kernel.kallsyms\]$", listed)


def test_three_quarters_and_one_quarter(guest):
    found = shares(guest.same("report --stdio --no-children -g none -s sym", "split"))
    assert found["three_quarters"] == pytest.approx(75, abs=5)
    assert found["one_quarter"] == pytest.approx(25, abs=5)
    stacks = guest.same("script -F ip,sym", "split").split("\n\n")
    inside = [stack for stack in stacks if "quarter" in stack]
    assert len(inside) > 100
    assert all(" main\n" in stack for stack in inside)


def names_in_file_order(data):
    names = {}
    for span in walk(data):
        if span.kind == R.FORK:
            _, _, tid, parent = struct.unpack_from("<4I", data, span.offset + 8)
            names[tid] = names.get(parent)
        elif span.kind == R.COMM:
            (tid,) = struct.unpack_from("<I", data, span.offset + 12)
            names[tid] = data[span.offset + 16 : span.end].split(b"\0")[0].decode()
    return names


def test_exec_chain_across_cpus_needs_time_order(guest):
    announced = guest.announced("hops")
    expected = {announced[f"hop{i}"]: f"hop{i}" for i in range(7)}
    tasks = re.findall(r"(?m)^ +\d+ +(\d+) +-?\d+ \| *(\S+)", guest.same("report --tasks", "hops"))
    assert expected.items() <= {int(tid): name for tid, name in tasks}.items()
    naive = names_in_file_order(guest.data("hops").read_bytes())
    assert sum(naive[tid] != name for tid, name in expected.items()) >= 5


def assert_shared_by_both(report):
    found = shares(report)
    assert found["first"] > 25
    assert found["second"] > 25


@pytest.mark.parametrize("abi", ABIS)
def test_exec_at_the_same_address_in_a_file(guest, abi):
    assert_shared_by_both(guest.same("report --stdio -s dso", f"relay-{abi}"))


def as_file(pipe):
    """The one attr and the kernel's records of a pipe, under a file's header."""
    spans = list(walk(pipe))
    start = next(span.offset for span in spans if span.kind == R.ATTR) + 8
    attr = pipe[start : start + struct.unpack_from("<I", pipe, start + 4)[0]] + bytes(16)
    kept = [s for s in spans if s.kind < R.ATTR or s.kind == R.FINISHED_ROUND]
    records = b"".join(pipe[span.offset : span.end] for span in kept)
    sections = (104, len(attr), 104 + len(attr), len(records))
    return struct.pack("<8s6Q48x", b"PERFILE2", 104, len(attr), *sections) + attr + records


@pytest.mark.parametrize("abi", ABIS)
def test_exec_at_the_same_address_in_a_pipe(guest, lab, abi):
    pipe = guest.data(f"relay-{abi}-pipe").read_bytes()
    (lab.folder / "file").write_bytes(as_file(pipe))
    args = "report --stdio -q -n -s dso,comm"
    ours = lab.read(args, "-", stdin=pipe)
    assert ours.status == 0, ours.err
    # Only the pipe says that the vdso is another kernel's, and a row with no name is wider.
    assert ours.out.split() == lab.same(args, "file").split()
    assert_shared_by_both(lab.read("report --stdio -s dso", "-", stdin=pipe).out)


@pytest.mark.parametrize(
    ("abi", "size", "given_up"),
    [
        ("2.6.37", 72, {"sample_id_all", "IDENTIFIER", "MMAP2", "exec flag"}),
        ("3.11", 96, {"IDENTIFIER", "MMAP2", "exec flag"}),
        ("current", 112, set()),
    ],
)
def test_stepping_down(guest, abi, size, given_up):
    name = f"mixed-{abi}"
    features = ["sample_id_all", "IDENTIFIER", "MMAP2", "exec flag"]
    assert {each for each in features if each in guest.log(name)} == given_up
    attrs = guest.perf("evlist -v", name)
    types = set(re.findall(r"sample_type: (\S+),", attrs))
    assert attrs.count(f"size: {size},") == 2
    assert ("sample_id_all" in attrs) == ("sample_id_all" not in given_up)
    assert len(types) == (1 if given_up else 2)
    assert all(("ID" if given_up else "IDENTIFIER") in each.split("|") for each in types)
    assert bool(guest.stats(name)["MMAP2"]) == (not given_up)
    assert guest.count("event", name)[f"{CALL}:"] == 7
    guest.same("script", name)


def test_untimed_maps_precede_samples_of_other_cpus(guest):
    found = shares(guest.same("report --stdio -s dso", "moved"))
    assert found["first"] > 20
    assert "[unknown]" not in found


def test_module_parameter_is_discovered(guest):
    assert "giving up" in guest.log("by-parameter")
    assert "SWITCH records" in guest.log("by-parameter")
    stats = guest.stats("by-parameter")
    assert stats["SAMPLE"]
    assert not stats["MMAP2"] + stats["SWITCH_CPU_WIDE"]


def test_every_finished_recording_passes_the_check(guest):
    unfinished = {"kept", "KILL", "full"}
    recordings = [path for path in guest.out.glob("*.data") if path.stem not in unfinished]
    results = {path.name: guest.lab.read("check", path) for path in recordings}
    assert len(results) > 40
    assert not {name: result for name, result in results.items() if result.status}
