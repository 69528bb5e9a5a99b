# SPDX-License-Identifier: GPL-2.0
"""Runs the drivers of libperfx, and puts their samples and the command's in one form."""

import json
import os
import re
import subprocess
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from compare import BUILD, TOP, Lab

Json = dict[str, Any]

OK, USAGE, SYSTEM, MEMORY, FORMAT, DAMAGED = range(6)
INLINED = 4
CHECKED = BUILD / "asan"
# Those that script --json gives as they are, and those that it gives in hex.
PLAIN = (
    "event comm time period pid tid cpu weight ins_lat retire_lat data_page_size code_page_size "
    "cgroup state preemptor sym symoff dso"
).split()
HEX = "ip dsoff addr phys_addr data_src".split()


def make(*words: str) -> None:
    environment = {name: value for name, value in os.environ.items() if name != "MAKEFLAGS"}
    jobs = f"-j{len(os.sched_getaffinity(0))}"
    subprocess.run(["make", "-s", jobs, *words], cwd=TOP, env=environment, check=True, timeout=1800)


@cache
def driver(name: str) -> Path:
    """It and the library are built with ASan, which also looks for leaks."""
    make("library-drivers", f"BUILD={os.path.relpath(CHECKED, TOP)}", "SANITIZE=address,undefined")
    return CHECKED / "selftests/library" / name


@cache
def python_path() -> Path:
    make("python", f"BUILD={os.path.relpath(BUILD, TOP)}")
    return BUILD / "python"


class Pass(NamedTuple):
    items: list[Json]
    end: Json


def walk(lab: Lab, *words: str, stdin: bytes | None = None) -> Pass:
    result = lab.run(driver("walk"), *words, stdin=stdin)
    assert (result.status, result.err) == (0, "")
    *items, end = [json.loads(line.encode("latin-1")) for line in result.out.split("\n")[:-1]]
    return Pass(items, end)


def _from_library(value: Any) -> Any:
    """The command gives U+FFFD for each stray byte; errors="replace" gives one for a run."""
    if not isinstance(value, str):
        return value
    text = value.encode("latin-1").decode(errors="surrogateescape")
    return re.sub("[\udc80-\udcff]", "\ufffd", text)


def _place(given: Json, is_ours: bool) -> Json:
    place = {key: given[key] for key in PLAIN + HEX if given.get(key) not in (None, -1)}
    if is_ours:
        place = {key: _from_library(value) for key, value in place.items()}
        place = {
            k: v - 2**64 if k in ("pid", "tid", "cpu") and v >> 63 else v for k, v in place.items()
        }
        return place | {"inlined": bool(given["flags"] & INLINED)}
    place |= {key: int(place[key], 16) for key in HEX if key in place}
    return place | {"inlined": given.get("inlined", False)}


def _field(value: Any) -> Any:
    """The command gives pointers in hex, and one number without a list."""
    if isinstance(value, list):
        return value
    if isinstance(value, int):
        return [value]
    return value


def _form(sample: Json, is_ours: bool) -> Json:
    form = _place(sample, is_ours)
    form["stack"] = [_place(frame, is_ours) for frame in sample.get("stack", ())]
    form["brstack"] = [
        (_place(b["from"], is_ours)["ip"], _place(b["to"], is_ours)["ip"], b["cycles"])
        for b in sample.get("brstack", ())
    ]
    return form


def assert_same_samples(lines: str, samples: list[Json]) -> None:
    """All that `script --json` printed must be in the library's samples, with the same values."""
    printed = [json.loads(line.encode("latin-1")) for line in lines.split("\n")[:-1]]
    assert len(samples) == len(printed)
    for number, (line, sample) in enumerate(zip(printed, samples)):
        theirs, ours = _form(line, False), _form(sample, True)
        for key in "stack", "brstack":
            if key not in line:
                del theirs[key]
        for key in "sym", "dso":
            if key in line:
                theirs.setdefault(key, None)
        theirs = {key: value for key, value in theirs.items() if value != 2**64 - 1}
        assert {key: ours.get(key) for key in theirs} == theirs, number
        for name, value in line.get("fields", {}).items():
            own = _from_library(sample["fields"][name])
            if isinstance(own, list) and isinstance(value, str):
                value = int(value, 16)
            assert (own or [0] if isinstance(value, int) else own) == _field(value), (number, name)
