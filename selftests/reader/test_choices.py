# SPDX-License-Identifier: GPL-2.0
"""Every command takes an event's name, and the filters, to mean the same."""

import json

import pytest
from perfdata import Attr, Recording
from streams import PID, WITH_ID, save

COMMANDS = ["report", "report --json", "script", "export", "explain", "archive -o a.tar.gz"]


@pytest.fixture
def mixed(lab):
    """Two processes of one name, at one address. Event n has n + 1 samples in the first."""
    names = [(0, "cpu-clock:u"), (2, "faults"), (0, "cpu-clock:k"), (1, "task-clock:u")]
    names += [(1, "task-clock")]
    attrs = [Attr(WITH_ID, config=c, ids=[i + 1], name=name) for i, (c, name) in enumerate(names)]
    rec = Recording(*attrs)
    for pid in PID, PID + 1:
        rec.comm(pid, "job", time=1)
    for event in range(len(attrs)):
        for pid in [PID] * (event + 1) + [PID + 1] * 10:
            rec.sample(event, pid=pid, ip=0x1000, time=2, period=1)
    return save(lab, rec.file())


@pytest.mark.parametrize(
    "name, meant",
    [
        ("cpu-clock:u", ["cpu-clock:u"]),
        ("cpu-clock", ["cpu-clock:u", "cpu-clock:k"]),
        ("page-faults", ["faults"]),
        ("task-clock", ["task-clock"]),
    ],
)
def test_names_of_events(lab, mixed, name, meant):
    tables = json.loads(lab.output(f"report --json -e {name}", mixed))["tables"]
    assert [table["events"][0]["name"] for table in tables] == meant
    assert lab.output(f"report -e {name}", mixed).count("# Samples") == len(meant)
    lines = lab.output(f"script -F event -e {name}", mixed).split()
    assert list(dict.fromkeys(lines)) == [f"{event}:" for event in meant]
    assert f"of {len(lines)} samples" in lab.output(f"explain -e {name}", mixed)
    assert lab.output(f"export -e {name}", mixed).split()[-1] == str(lines.count(lines[0]))


@pytest.mark.parametrize("command", COMMANDS)
def test_unknown_event_lists_the_others(lab, mixed, command):
    result = lab.read(f"{command} -e cpu", mixed)
    assert result.status == 1 and "no event 'cpu'; it has cpu-clock:u, faults," in result.err


@pytest.mark.parametrize("pid, samples", [(PID, 2), (PID + 1, 10)])
def test_json_filters_samples_where_perf_filters_rows(lab, mixed, pid, samples):
    options = f"-e faults --pid {pid}"
    (table,) = json.loads(lab.output(f"report --json {options}", mixed))["tables"]
    assert [row["period"] for row in table["rows"]] == [[samples]]
    assert table["events"][0]["period"] == 12
    assert lab.output(f"export {options}", mixed).split()[-1] == str(samples)
    assert "sort by what you filter by" in lab.read(f"report {options}", mixed).err
    assert "sort by" not in lab.read(f"report {options} --sort pid", mixed).err


def test_filters_that_leave_nothing(lab, mixed):
    assert "Samples: none pass the filters" in lab.output("explain --comms other", mixed)
    assert lab.read("archive -o a.tar.gz --comms other", mixed).status == 1
    assert not (lab.folder / "a.tar.gz").exists()


@pytest.mark.parametrize("options", ["--json", "--sort srcline"])
def test_share_without_symbols_counts_filtered_samples_too(lab, mixed, options):
    said = lab.read(f"report {options} --comms other", mixed).err
    assert "100% of the samples have no symbol" in said


@pytest.mark.parametrize("command", ["report", "export", "flamegraph"])
def test_missing_symbols_point_to_explain(lab, mixed, command):
    assert (
        "100% of the samples have no symbol; 'perfx-read explain'" in lab.read(command, mixed).err
    )


@pytest.mark.parametrize("command", ["report", "explain"])
def test_symfs_that_is_no_folder(lab, mixed, command):
    result = lab.read(f"{command} --symfs {mixed.name}", mixed)
    assert f"{mixed.name} is not a folder" in result.out + result.err
