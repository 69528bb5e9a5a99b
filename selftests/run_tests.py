# SPDX-License-Identifier: GPL-2.0
"""Run test suites, and end with one line of totals.

run_tests.py kselftest KERNEL   the kselftests, in one guest
run_tests.py test KERNEL        pytest, and then the same
run_tests.py test-all KERNEL... the kselftests on each kernel and in its special guests, and the
                                tests that crash it
"""

import os
import re
import subprocess
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple, TextIO
from xml.etree import ElementTree

BUILD = Path(os.environ.get("PERFX_BUILD", "build"))
RESULTS = BUILD / "results"
GUEST_SECONDS = 1800
CRASH_TESTS = "selftests/vm/test_crash.py"


class Special(NamedTuple):
    """A guest for tests that need a certain machine. Ordinary guests leave those tests out."""

    name: str
    kernel: str
    tests: str
    setting: str
    also_on: str = ""  # the kernels whose ordinary guests can run the tests too


SPECIALS = [
    Special("hybrid", "arm64", "device:pmu_*", "HYBRID=1", also_on="arm64*"),
    Special("icount", "arm64", "device:pmu_*", "ICOUNT=1", also_on="arm64*"),
    Special("kvm", "arm64", "device:kvm_*", "QEMU_ARGS=-M virt,virtualization=on"),
    # 6.12 counts absent CPUs only under a hypervisor that it knows, which the emulator is not.
    Special("many-cpus", "6.1", "device:many_cpus_*", "QEMU_ARGS=-smp 2,maxcpus=128"),
]


class Guest(NamedTuple):
    name: str
    kernel: str
    tests: list[str]
    settings: tuple[str, ...] = ()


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


def matching(tests: list[str], pattern: str) -> list[str]:
    """A pattern is COLLECTION or COLLECTION:PROGRAM, with the shell's wildcards."""
    return [test for test in tests if fnmatchcase(test, pattern + ("" if ":" in pattern else ":*"))]


def chosen(tests: list[str], patterns: list[str]) -> list[str]:
    for pattern in patterns:
        if not matching(tests, pattern):
            sys.exit(f"no kselftest matches '{pattern}'; there are: {' '.join(tests)}")
    return sorted({test for pattern in patterns or ["*"] for test in matching(tests, pattern)})


def ordinary(tests: list[str], kernel: str) -> list[str]:
    unfit = [special.tests for special in SPECIALS if not fnmatchcase(kernel, special.also_on)]
    return [test for test in tests if not any(fnmatchcase(test, pattern) for pattern in unfit)]


def plan_one(tests: list[str], patterns: list[str], kernel: str) -> Guest:
    """A program that is asked for by name runs in any guest, since the user sets that up."""
    tests = chosen(tests, patterns)
    named = [test for pattern in patterns if ":" in pattern for test in matching(tests, pattern)]
    return Guest(kernel, kernel, sorted({*ordinary(tests, kernel), *named}))


def plan_all(tests: list[str], patterns: list[str], kernels: list[str]) -> list[Guest]:
    tests = chosen(tests, patterns)
    guests = [Guest(kernel, kernel, ordinary(tests, kernel)) for kernel in kernels]
    guests += [
        Guest(special.name, special.kernel, matching(tests, special.tests), (special.setting,))
        for special in SPECIALS
        if special.kernel in kernels
    ]
    return [guest for guest in guests if guest.tests]


def make(*arguments: str) -> "subprocess.Popen[str]":
    # The open descriptors include those of make's job server.
    return subprocess.Popen(
        [os.environ.get("MAKE", "make"), "-s", "--no-print-directory", *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        close_fds=False,
    )


def copied(lines: Iterable[str], files: list[TextIO]) -> Iterator[str]:
    for line in lines:
        for file in files:
            print(line, end="", file=file, flush=True)
        yield line


class Kselftests:
    """Runs guests. One alone prints as it goes; of several, each prints once it has ended."""

    def __init__(self, guests: list[Guest]) -> None:
        self.guests = guests
        self.jobs = min(len(guests), int(os.environ.get("JOBS") or 2))
        self.printing = threading.Lock()
        # Kernels share the folders of the tools, and guests share those of their kernel.
        self.building = threading.Lock()
        self.build_status: dict[str, int] = {}

    def build(self, kernel: str) -> int:
        with self.building:
            if kernel not in self.build_status:
                with make("kselftest-ready", f"KERNEL={kernel}") as build:
                    for line in build.stdout or []:
                        with self.printing:
                            print(line, end="", flush=True)
                self.build_status[kernel] = build.returncode
            return self.build_status[kernel]

    def boot(self, guest: Guest, files: list[TextIO]) -> Totals:
        with make(
            "kselftest-boot",
            f"KERNEL={guest.kernel}",
            f"VARS=TESTS={','.join(guest.tests)} {os.environ.get('VARS', '')}",
            f"LOG={RESULTS}/kselftest-{guest.name}.log",
            f"TIMEOUT={os.environ.get('TIMEOUT', GUEST_SECONDS)}",
            *guest.settings,
        ) as run:
            totals = count_tap(copied(run.stdout or [], files))
        totals.require_success(run.returncode, "the guest")
        return totals

    def run_one(self, guest: Guest) -> Totals:
        if self.build(guest.kernel):
            return Totals(failed=["the build failed"])
        tap, start = RESULTS / f"kselftest-{guest.name}.tap", time.monotonic()
        title = " ".join(["# kselftest on kernel", guest.kernel, *guest.settings])
        with tap.open("w") as file:
            files: list[TextIO] = [file, sys.stdout] if self.jobs == 1 else [file]
            for output in files:
                print(title, file=output, flush=True)
            totals = self.boot(guest, files)
        with self.printing:
            if self.jobs > 1:
                print(tap.read_text(), end="")
            print(f"# {guest.name} took {time.monotonic() - start:.0f} s", flush=True)
        return totals

    def run(self) -> Totals:
        totals = Totals()
        with ThreadPoolExecutor(max(self.jobs, 1)) as pool:
            for guest, result in zip(self.guests, pool.map(self.run_one, self.guests)):
                totals.add(result, f"kselftest:{guest.name}: ")
        totals.require_success(0, "kselftest")
        return totals


def run_pytest(kernel: str, tests: str = "selftests") -> Totals:
    report = RESULTS / f"pytest-{kernel}.xml"
    report.unlink(missing_ok=True)
    # Tests that call make must not inherit the variables of this make's command line.
    env = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    command = [sys.executable, "-m", "pytest", "-q", f"--junitxml={report}", tests]
    status = subprocess.call(command, env=env | {"KERNEL": kernel, "BUILD": str(BUILD)})
    totals = count_junit(report) if report.exists() else Totals()
    totals.require_success(status, "pytest")
    return totals


def main(target: str, *kernels: str) -> int:
    tests = os.environ["PERFX_KSELFTESTS"].split()
    patterns = os.environ.get("TESTS", "").split()
    if target == "test-all":
        guests = plan_all(tests, patterns, list(kernels))
    else:
        guests = [plan_one(tests, patterns, kernels[0])]

    RESULTS.mkdir(parents=True, exist_ok=True)
    totals = Totals()
    if target == "test":
        print(f"# pytest on kernel {kernels[0]}", flush=True)
        totals.add(run_pytest(kernels[0]), f"pytest:{kernels[0]}: ")
    totals.add(Kselftests(guests).run())
    for kernel in kernels if target == "test-all" and not patterns else ():
        print(f"# crashes of kernel {kernel}", flush=True)
        totals.add(run_pytest(kernel, CRASH_TESTS), f"crash:{kernel}: ")

    print()
    for name in totals.skipped:
        print("SKIPPED", name)
    for name in totals.failed:
        print("FAILED", name)
    print(f"{totals.passed} passed, {len(totals.failed)} failed, {len(totals.skipped)} skipped")
    return 1 if totals.failed else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
