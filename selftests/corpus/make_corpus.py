# SPDX-License-Identifier: GPL-2.0
"""make_corpus.py PERF FOLDER: write the corpus, and check every case against that perf."""

import json
import sys
from collections import Counter
from pathlib import Path

import judge
import layouts
import old_abis
import ordering
from case import PERF_VERSION, SCHEMA
from values import Json

GROUPS = {"layout": layouts.cases, "old-abi": old_abis.cases, "order": ordering.cases}
INDEX = "index.json"


def text(document: Json) -> bytes:
    return (json.dumps(document, indent=1) + "\n").encode()


def verdict(perf: Json) -> str:
    faults = [fault for fault in ("refuses", "differs") if fault in perf]
    return faults[0] if faults else "partial" if perf["unchecked"] else "agrees"


def contents() -> dict[str, bytes]:
    """Every file of the corpus, by its path."""
    files: dict[str, bytes] = {}
    entries = []
    for group, cases in GROUPS.items():
        for case in cases():
            expected, path = case.expected(), f"{case.name}.json"
            assert path not in files, f"two cases are called {case.name}"
            files |= case.files() | {path: text(expected)}
            entries.append(
                {"name": case.name, "group": group, "recording": case.path(), "expected": path}
                | {"perf": verdict(expected["perf"]), "about": case.about}
            )
    return files | {INDEX: text({"schema": SCHEMA, "cases": entries})}


def write(folder: Path, files: dict[str, bytes]) -> None:
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def publish(perf: str, folder: Path, files: dict[str, bytes]) -> int:
    """The index is written last, so only a corpus that has passed has one."""
    (folder / INDEX).unlink(missing_ok=True)
    write(folder, {name: data for name, data in files.items() if name != INDEX})
    entries, failed = json.loads(files[INDEX])["cases"], 0
    for entry in entries:
        problems = judge.check(perf, folder, entry["name"])
        failed += bool(problems)
        for problem in problems:
            print(f"{entry['name']}: {problem}", file=sys.stderr)
    if failed:
        print(f"corpus: {failed} of {len(entries)} cases failed against perf", file=sys.stderr)
        return 1

    write(folder, {INDEX: files[INDEX]})
    groups, verdicts = (Counter(entry[key] for entry in entries) for key in ("group", "perf"))
    print(f"{folder}: {len(entries)} cases:", ", ".join(f"{n} {g}" for g, n in groups.items()))
    print(
        f"perf {PERF_VERSION} confirms {verdicts['agrees']} in full and {verdicts['partial']} in "
        f"the fields it prints, is wrong on {verdicts['differs']} and refuses {verdicts['refuses']}"
    )
    return 0


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    sys.exit(publish(sys.argv[1], Path(sys.argv[2]), contents()))
