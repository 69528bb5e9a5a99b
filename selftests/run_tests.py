# SPDX-License-Identifier: GPL-2.0
"""Run test suites, each named SUITE:KERNEL, and end with one line of totals."""

import os
import re
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

BUILD = Path(os.environ.get("PERFX_BUILD", "build"))
RESULTS = BUILD / "results"
GUEST_SECONDS = 1800

# The runner prints a line for each program, and before it that program's own lines behind "# ".
TAP_RESULT = re.compile(r"(?P<nested># )?(?P<failed>not )?ok \d+ (?P<name>.*)")


@dataclass
class Totals:
    passed: int = 0
    failed: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)

    def add(self, other: "Totals", prefix: str = "") -> None:
        self.passed += other.passed
        self.failed += [prefix + name for name in other.failed]
        self.skipped += [prefix + name for name in other.skipped]

    def require_success(self, status: int, what: str) -> None:
        """Count a run that went wrong outside its tests, or that had none, as one failure."""
        if status and not self.failed:
            self.failed.append(f"{what} ended with status {status}")
        elif self == Totals():
            self.failed.append(f"{what} ran no test")


def count_tap(lines: Iterable[str]) -> Totals:
    """Count each case once. A program counts itself only where its cases do not speak for it."""
    totals, program = Totals(), Totals()
    for result in filter(None, map(TAP_RESULT.match, lines)):
        name = result["name"].strip()
        speaks = result["nested"] or program == Totals()
        if result["failed"]:
            if result["nested"] or not program.failed:
                program.failed.append(name)
        elif speaks and "# SKIP" in name:
            program.skipped.append(name)
        elif speaks:
            program.passed += 1
        if not result["nested"]:
            totals.add(program)
            program = Totals()
    totals.add(program)
    return totals


def count_junit(path: Path) -> Totals:
    totals = Totals()
    for case in ElementTree.parse(path).iter("testcase"):
        name = f"{case.get('classname')}.{case.get('name')}"
        if case.find("failure") is not None or case.find("error") is not None:
            totals.failed.append(name)
        elif (skip := case.find("skipped")) is not None:
            totals.skipped.append(f"{name} # SKIP {skip.get('message')}")
        else:
            totals.passed += 1
    return totals


def echoed(lines: Iterable[str], copy: Path) -> Iterator[str]:
    with copy.open("w") as file:
        for line in lines:
            print(line, end="", flush=True)
            file.write(line)
            yield line


def run_kselftest(kernel: str) -> Totals:
    tests = ",".join(os.environ.get("TESTS", "").split())
    command = [
        os.environ.get("MAKE", "make"),
        "-s",
        "--no-print-directory",
        "vm-run",
        "SCRIPT=selftests/vm/kselftest.sh",
        f"KERNEL={kernel}",
        f"FILES={BUILD}/kselftest",
        f"VARS=TESTS={tests} {os.environ.get('VARS', '')}",
        f"LOG={RESULTS}/kselftest-{kernel}.log",
        f"TIMEOUT={os.environ.get('TIMEOUT', GUEST_SECONDS)}",
    ]
    # The open descriptors include those of make's job server.
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, errors="replace", close_fds=False
    ) as guest:
        totals = count_tap(echoed(guest.stdout or [], RESULTS / f"kselftest-{kernel}.tap"))
    totals.require_success(guest.returncode, "the guest")
    return totals


def run_pytest(kernel: str) -> Totals:
    report = RESULTS / f"pytest-{kernel}.xml"
    report.unlink(missing_ok=True)
    # Tests that call make must not inherit the variables of this make's command line.
    env = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    command = [sys.executable, "-m", "pytest", "-q", f"--junitxml={report}", "selftests"]
    status = subprocess.call(command, env=env | {"KERNEL": kernel, "BUILD": str(BUILD)})
    totals = count_junit(report) if report.exists() else Totals()
    totals.require_success(status, "pytest")
    return totals


SUITES: dict[str, Callable[[str], Totals]] = {
    "kselftest": run_kselftest,
    "pytest": run_pytest,
}


def main(runs: list[str]) -> int:
    RESULTS.mkdir(parents=True, exist_ok=True)
    totals = Totals()
    for run in runs:
        suite, kernel = run.split(":")
        print(f"# {suite} on kernel {kernel}", flush=True)
        totals.add(SUITES[suite](kernel), f"{run}: ")

    print()
    for name in totals.skipped:
        print("SKIPPED", name)
    for name in totals.failed:
        print("FAILED", name)
    print(f"{totals.passed} passed, {len(totals.failed)} failed, {len(totals.skipped)} skipped")
    return 1 if totals.failed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
