# SPDX-License-Identifier: GPL-2.0
"""Checks a case, as it lies on disk, against stock perf or a program that prints as perf does."""

import json
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import printed
from printed import Json

TIME_LIMIT = 60
ABSENT = "(absent)"


class Reading(NamedTuple):
    status: int
    errors: str
    samples: list[Json]
    lost: Json


def load(folder: Path, name: str) -> Json:
    case: Json = json.loads((folder / f"{name}.json").read_text())
    return case


def run(program: str, arguments: list[str], recording: Path) -> "subprocess.CompletedProcess[str]":
    """With an empty home and an empty root for symbols, so that this machine plays no part."""
    with tempfile.TemporaryDirectory() as empty:
        return subprocess.run(
            [program, *arguments, "-i", str(recording)]
            + ["--symfs", empty] * (arguments[0] == "script"),
            env={"PATH": "/usr/bin:/bin", "HOME": empty, "LC_ALL": "C", "PERF_CONFIG": "/dev/null"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="latin-1",
            timeout=TIME_LIMIT,
            check=False,
        )


def read(program: str, folder: Path, case: Json) -> Reading:
    recording = folder / case["recording"]
    done = run(program, printed.arguments(case["events"]), recording)
    samples = list(printed.samples(done.stdout, case["events"]))
    build_ids = printed.build_ids(done.stdout)
    if not build_ids and any("build_id" in sample for sample in case["samples"]):
        build_ids = printed.build_ids(run(program, ["buildid-list"], recording).stdout)
    for sample in samples:
        if sample.get("binary") in build_ids:
            sample["build_id"] = build_ids[sample["binary"]]
    if not case["ordered"]:
        samples.sort(key=lambda sample: int(sample["time"]))
    return Reading(done.returncode, done.stderr, samples, printed.lost(done.stdout))


def differences(expected: list[Json], found: list[Json]) -> Iterator[str]:
    if len(expected) != len(found):
        yield f"expected {len(expected)} samples, found {len(found)}"
        return
    for n, (want, got) in enumerate(zip(expected, found)):
        for key in sorted(want.keys() | got.keys()):
            if (a := want.get(key, ABSENT)) != (b := got.get(key, ABSENT)):
                yield f"sample {n}: {key}: expected {a}, found {b}"


def without(samples: list[Json], keys: Json) -> list[Json]:
    return [{key: value for key, value in sample.items() if key not in keys} for sample in samples]


def as_perf_shows(case: Json) -> list[Json]:
    samples = without(case["samples"], case["perf"]["unchecked"])
    for key, wrong in case["perf"].get("differs", {}).items():
        for sample, value in zip(samples, wrong["shows"], strict=True):
            if key in sample:
                sample[key] = value
    return samples


def problems(folder: Path, case: Json, reading: Reading) -> Iterator[str]:
    """All that is not as the case says. What it says of perf's faults must be true too."""
    if refusal := case["perf"].get("refuses"):
        if not reading.status or refusal["says"] not in reading.errors:
            yield f"expected a refusal with '{refusal['says']}', found: {reading.errors.strip()}"
        twin = load(folder, refusal["same_samples_as"])
        if "refuses" in twin["perf"]:
            yield f"perf does not read {twin['name']} either"
        yield from differences(case["samples"], twin["samples"])
        if case["lost"] != twin["lost"]:
            yield f"lost: not as in {twin['name']}"
        return
    if reading.status:
        yield f"exit status {reading.status}: {reading.errors.strip()}"
        return
    for key, wrong in case["perf"].get("differs", {}).items():
        if wrong["shows"] == [sample.get(key) for sample in case["samples"]]:
            yield f"{key}: said to differ, but does not"
    yield from differences(as_perf_shows(case), reading.samples)
    if case["lost"] != reading.lost:
        yield f"lost: expected {case['lost']}, found {reading.lost}"


def check(perf: str, folder: Path, name: str) -> list[str]:
    case = load(folder, name)
    return list(problems(folder, case, read(perf, folder, case)))
