# SPDX-License-Identifier: GPL-2.0
"""diff --json and --fail-above."""

import json
import random

import pytest
from perfdata import Attr, Recording, S
from streams import job, save

GROWN = 4


def profile(lab, name, period=250000, lost=0, **counts):
    rec = Recording(Attr(S.IP | S.TID | S.TIME | S.PERIOD, name="cpu-clock"))
    for pid, (comm, count) in enumerate(counts.items(), 1):
        rec.comm(pid, comm)
        for _ in range(count):
            rec.sample(pid=pid, ip=0x1000, time=1000 + len(rec.records), period=period)
    if lost:
        rec.lost(lost, time=1)
    return save(lab, rec.file(), name).name


def gate(lab, old, new, options="--fail-above 10"):
    paths = profile(lab, "old.data", **old), profile(lab, "new.data", **new)
    return lab.read(f"diff -s comm {options} {paths[0]} {paths[1]}")


@pytest.mark.parametrize(
    "new, named",
    [
        ({"a": 3000, "b": 1000}, []),
        ({"a": 3000, "b": 1390}, []),
        ({"a": 3000, "b": 1410}, ["the total", "b"]),
        ({"a": 3300, "b": 1300}, ["the total"]),
        ({"a": 2000, "b": 2000}, ["b"]),
        ({"a": 3000, "c": 1000}, ["c"]),
        ({"a": 1000}, []),
        ({"a": 6000, "b": 2000, "period": 125000}, []),
    ],
)
def test_it_names_what_has_grown(lab, new, named):
    result = gate(lab, {"a": 3000, "b": 1000}, new)
    assert result.status == (GROWN if named else 0)
    assert [line.split(": ")[-1] for line in result.err.splitlines() if "grown" in line] == named
    assert result.out == lab.output("diff -s comm old.data new.data")


def test_few_samples_prove_nothing_and_it_says_so(lab):
    result = gate(lab, {"a": 20}, {"a": 30})
    assert result.status == 0 and "so few samples" in result.err


@pytest.mark.parametrize("options", ["0", "0%", "0 -b", "0 -q --json"])
def test_a_recording_passes_against_itself(lab, options):
    assert gate(lab, {"a": 500, "b": 1}, {"a": 500, "b": 1}, f"--fail-above {options}").status == 0


def test_chance_passes_and_a_slowdown_fails(lab):
    dice = random.Random(5)

    def run(slower):
        return {
            name: round(dice.gauss(mean, mean**0.5))
            for name, mean in {"a": 3000, "b": 1000 + slower}.items()
        }

    assert {gate(lab, run(0), run(0), "--fail-above 0").status for _ in range(5)} == {0}
    assert {gate(lab, run(0), run(600)).status for _ in range(5)} == {GROWN}


def test_filters_choose_what_is_judged(lab):
    old, new = {"a": 3000, "b": 1000}, {"a": 3000, "b": 1200}
    assert [
        gate(lab, old, new, f"--fail-above 10 {words}").status for words in ("", "-C a", "-C b")
    ] == [0, 0, GROWN]


def test_json(lab):
    result = gate(lab, {"a": 3000, "b": 1000}, {"a": 3000, "c": 900}, "--json --fail-above 10")
    document = json.loads(result.out)
    (table,) = document["tables"]
    rows = {row.pop("comm"): row for row in table["rows"]}
    assert (result.status, document["fails"], table["total"]["fails"]) == (GROWN, True, False)
    assert [recording["path"] for recording in document["recordings"]] == ["old.data", "new.data"]
    assert (table["total"]["growth"], rows["b"]["growth"]) == ([0, -2.5], [0, -25])
    assert rows["c"] == {
        "samples": [0, 900],
        "period": [0, 900 * 250000],
        "overhead": [0, 23.0769],
        "growth": [0, 22.5],
        "noise": [0, 2.25],
        "fails": True,
    }
    assert "fails" not in lab.output("diff --json old.data new.data")


def test_nothing_in_common_is_no_pass(lab):
    other = save(lab, job(Attr(config=2, name="faults")).file())
    for new in other, profile(lab, "empty.data"):
        result = lab.read(f"diff --fail-above 10 {profile(lab, 'old.data', a=9)} {new}")
        assert result.status == 1 and "no event in common" in result.err


def test_each_recording_must_be_judged(lab):
    old, empty = profile(lab, "old.data", a=9), profile(lab, "empty.data")
    result = lab.read(f"diff -q --fail-above 10 {old} {old} {empty}")
    assert result.status == 1 and "empty.data have samples of no event" in result.err


@pytest.mark.parametrize("old, new, status", [(0, 10, 0), (0, 11, 3), (200, 0, 3)])
def test_loss_is_no_pass(lab, old, new, status):
    result = gate(lab, {"a": 1000, "lost": old}, {"a": 1000, "lost": new}, "--json --fail-above 10")
    assert (result.status, json.loads(result.out)["fails"]) == (status, bool(status))
    assert (f"{'old' if old else 'new'}.data has lost" in result.err) == bool(status)


def test_exact_counts_have_no_noise(lab):
    result = gate(lab, {"a": 100, "period": 1}, {"a": 111, "period": 1})
    assert result.status == GROWN and "(noise: 0.00%)" in result.err


def test_growth_from_nothing(lab):
    result = gate(lab, {"a": 0}, {"a": 100}, "--json --fail-above 10")
    assert result.status == GROWN and "grown from nothing: a" in result.err
    assert json.loads(result.out)["tables"][0]["total"]["fails"]


def test_damage_is_no_pass(lab):
    paths = save(lab, job().pipe()), save(lab, job().pipe()[:-3], "cut")
    result = lab.read(f"diff --json --fail-above 10 {paths[0]} {paths[1]}")
    document = json.loads(result.out)
    assert result.status == 3 and document["fails"]
    assert [recording["damaged"] for recording in document["recordings"]] == [False, True]


@pytest.mark.parametrize(
    "options",
    [
        "--fail-above x",
        "--fail-above -1",
        "--fail-above nan",
        "--fail-above 1,5",
        "--json -t ,",
        "--json --stream",
    ],
)
def test_refusals(lab, options):
    assert gate(lab, {"a": 1}, {"a": 1}, options)[:2] == (2, "")
