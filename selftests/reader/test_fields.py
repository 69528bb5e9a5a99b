# SPDX-License-Identifier: GPL-2.0
"""The table of keys: every command that reads it knows every entry."""

import json
import re

import pytest
from binaries import addresses, put, sampled_at
from compare import TOP
from tracing import busy_schedule, write_kallsyms

SIZES = {"small": 8, "twin": 8, "large": 40}


@pytest.fixture
def sized(lab):
    """One sample in each function of SIZES, and one past them."""
    source = "".join(
        f"{name}: .skip {size}\n.size {name}, {size}\n" for name, size in SIZES.items()
    )
    library = lab.compile(put(lab.folder / "lib.s", source), "lib.so", "-shared -nostdlib")
    starts = [addresses(lab, library)[name] for name in SIZES]
    return sampled_at(lab, library, [*starts, starts[-1] + 64])


def json_rows(lab, options, recording):
    tables = json.loads(lab.output(f"report --json {options}", recording))["tables"]
    return [row for table in tables for row in table["rows"]]


def test_symbol_size_in_report(lab, sized):
    assert re.search(r"\[\.\] large +40 ", lab.same("report --stdio --sort sym,symbol_size", sized))


def test_symbol_size_in_json(lab, sized):
    rows = json_rows(lab, "--sort symbol_size", sized)
    assert [(row["symbol_size"], *row["samples"]) for row in rows] == [(8, 2), (None, 1), (40, 1)]


def test_symbol_size_in_diff(lab, sized):
    text = lab.same(f"diff --sort symbol_size {sized} {sized}")
    assert re.search(r"50\.00% +\+0\.00% +8\n", text)


def keys_in_help(lab, command):
    section = lab.output(f"{command} --help").split("Keys:\n")[1].split("\n\n")[0]
    return re.findall(r"(?m)^  ([a-z_]+)  +\S", section)


def test_every_key_has_help_and_a_manual_entry(lab):
    keys = keys_in_help(lab, "report")
    manual = (TOP / "Documentation/man/perfx-read-report.rst").read_text()
    assert {"cpu", "symbol_size", "overhead"} < set(keys)
    assert [key for key in keys if f"**{key}**" not in manual] == []


def test_diff_takes_the_keys_that_it_lists_and_no_others(lab, sized):
    listed = keys_in_help(lab, "diff")
    for key in keys_in_help(lab, "report"):
        assert lab.read(f"diff -s {key} {sized} {sized}").status == (0 if key in listed else 2), key


@pytest.fixture
def switches(lab):
    return busy_schedule("tracepoint").save(lab, "sched.data")


@pytest.mark.parametrize("keys", ["next_pid", "prev_state,sched_switch.next_prio", "comm,prio"])
def test_fields_of_tracepoints_are_keys_as_in_perf(lab, switches, keys):
    options = f"--no-children -g none --sort {keys} {write_kallsyms(lab)}"
    assert re.search(
        rf"# Overhead .*{re.split('[,.]', keys)[-1]}",
        lab.same(f"report --stdio {options}", switches),
    )


def test_fields_of_tracepoints_in_json(lab, switches):
    samples = map(
        json.loads, lab.output("script --json -e sched:sched_switch", switches).splitlines()
    )
    pids = [sample["fields"]["next_pid"] for sample in samples]
    rows = json_rows(lab, "--no-children -e sched:sched_switch --sort next_pid", switches)
    counted = {row["sched:sched_switch.next_pid"]: row["samples"][0] for row in rows}
    assert counted == {pid: pids.count(pid) for pid in pids}


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--sort no_such_field", "fields of a file's tracepoints"),
        ("--sort sched_waking.next_pid", "not supported"),
    ],
)
def test_refusals(lab, switches, options, words):
    result = lab.read(f"report {options}", switches)
    assert result.status == 2 and words in result.err
