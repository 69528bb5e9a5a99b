# SPDX-License-Identifier: GPL-2.0
"""The harness must not call a bad run good."""

import runpy
import select
import subprocess
import sys
import time
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
RUNNER = HERE.parent / "run_tests.py"
count_tap = runpy.run_path(str(RUNNER))["count_tap"]

STARTED = "<13>[ 3.0] perfx-vm: started\n"


@pytest.mark.parametrize(
    "log, allowed, clean",
    [
        ("<4>[ 1.0] mtrr: inconsistent settings\n" + STARTED, "", True),
        ("<4>[ 1.0] WARNING: CPU: 0 PID: 1 at mm/slub.c\n" + STARTED, "", False),
        (STARTED + "<4>[ 4.0] perfx: loading out-of-tree module taints kernel.\n", "", True),
        (STARTED + "<6>[ 4.0] perfx: hello\n", "", True),
        (STARTED + "<4>[ 4.0] perfx: odd\n", "", False),
        (STARTED + "<4>[ 4.0] perfx: odd\n", "perfx: (odd|even)", True),
        (STARTED + "<12>[ 4.0] a warning written to /dev/kmsg\n", "", False),
        (STARTED + "<3>[ 4.0] BUG: KASAN: slab-use-after-free\n", "odd", False),
        (STARTED + "<6>[ 4.0] kmemleak: 2 new suspected memory leaks\n", "", False),
    ],
)
def test_kernel_log(tmp_path, log, allowed, clean):
    (tmp_path / "log").write_text(log)
    check = subprocess.run([HERE / "check-log", tmp_path / "log", allowed], capture_output=True)
    assert (check.returncode == 0) == clean
    assert bool(check.stdout) != clean


@pytest.mark.parametrize(
    "tap, expected",
    [
        ("# ok 1 a\n# ok 2 b\nok 1 program", (2, 0, 0)),
        ("# ok 1 a\n# not ok 2 b\nnot ok 1 program # exit=1", (1, 1, 0)),
        ("# ok 1 a\nnot ok 1 program # exit=139", (1, 1, 0)),
        ("# ok 1 a # SKIP needs root\nok 1 program", (0, 0, 1)),
        ("ok 1 quiet\nok 2 absent # SKIP\nnot ok 3 bad", (1, 1, 1)),
        ("# ok 1 a\n# not ok 2 b", (1, 1, 0)),
    ],
)
def test_tap_totals(tap, expected):
    totals = count_tap(tap.splitlines())
    assert (totals.passed, len(totals.failed), len(totals.skipped)) == expected


# Stands in for make. Each guest passes one case for each program, slowly.
FAKE_MAKE = """#!/bin/sh
shift 2
[ "$1 $2" = "kselftest-ready KERNEL=unbuilt" ] && exit 2
[ "$1" = kselftest-boot ] || exit 0
for test in $(echo "${3#VARS=TESTS=}" | tr , ' '); do
    echo "ok 1 ${2#KERNEL=} $test $6"
    sleep 0.05
done
[ "$2" != KERNEL=crashes ]
"""
PROGRAMS = "device:a_test device:kvm_test device:pmu_test format:b_test"


def run_suites(tmp_path, arguments, tests=""):
    """Returns how it ended, and the words of the guests' results."""
    make = tmp_path / "make"
    make.write_text(FAKE_MAKE)
    make.chmod(0o755)
    env = {"MAKE": make, "PERFX_BUILD": tmp_path, "PERFX_KSELFTESTS": PROGRAMS, "TESTS": tests}
    command = [sys.executable, RUNNER, *arguments.split()]
    run = subprocess.run(command, env=env, capture_output=True, text=True, timeout=60)
    return run, [line[5:].strip() for line in run.stdout.splitlines() if line.startswith("ok 1")]


@pytest.mark.parametrize(
    "arguments, tests, expected",
    [
        ("kselftest 6.1", "", ["6.1 device:a_test", "6.1 format:b_test"]),
        ("kselftest arm64", "device", ["arm64 device:a_test", "arm64 device:pmu_test"]),
        ("kselftest 6.1", "device:kvm_* format", ["6.1 device:kvm_test", "6.1 format:b_test"]),
        ("test-all 6.1", "device", ["6.1 device:a_test"]),
        (
            "test-all 6.12 arm64",
            "device:pmu_* device:kvm_test",
            [
                "arm64 device:kvm_test QEMU_ARGS=-M virt,virtualization=on",
                "arm64 device:pmu_test",
                "arm64 device:pmu_test HYBRID=1",
                "arm64 device:pmu_test ICOUNT=1",
            ],
        ),
    ],
)
def test_each_program_runs_where_it_can(tmp_path, arguments, tests, expected):
    run, results = run_suites(tmp_path, arguments, tests)
    assert run.returncode == 0 and sorted(results) == expected
    assert run.stdout.endswith(f"{len(expected)} passed, 0 failed, 0 skipped\n")


def test_guests_side_by_side_print_in_one_piece(tmp_path):
    _, results = run_suites(tmp_path, "test-all one two three")
    kernels = [result.split()[0] for result in results]
    assert len(kernels) == 6 and kernels[::2] == kernels[1::2]


@pytest.mark.parametrize(
    "arguments, tests, complaint",
    [
        ("test-all unbuilt 6.1", "", "FAILED kselftest:unbuilt: the build failed"),
        ("test-all crashes 6.1", "", "FAILED kselftest:crashes: the guest ended with status 1"),
        ("test-all 6.1", "device:kvm_test", "FAILED kselftest ran no test"),
        ("kselftest 6.1", "format device:typo", "no kselftest matches 'device:typo'"),
    ],
)
def test_run_that_goes_wrong_outside_the_tests_fails(tmp_path, arguments, tests, complaint):
    run, _ = run_suites(tmp_path, arguments, tests)
    assert run.returncode == 1 and complaint in run.stdout + run.stderr


def boot_command(tmp_path, script, *options):
    (tmp_path / "script").write_text(script)
    command = [HERE / "run", "--load", "0", "--perf", "0", "--cpus", "1", *options]
    return [*command, tmp_path / "script"]


def boot(tmp_path, script, *options):
    return subprocess.run(boot_command(tmp_path, script, *options), capture_output=True, text=True)


def test_slow_host_gets_the_last_lines(tmp_path):
    """The output overfills the pipe, so its end is still in the guest when the script exits."""
    command = boot_command(tmp_path, "seq 1500")
    with subprocess.Popen(command, stdout=subprocess.PIPE, pipesize=4096, text=True) as guest:
        select.select([guest.stdout], [], [])
        time.sleep(2)
        assert guest.stdout.read().split() == [str(n) for n in range(1, 1501)]
    assert guest.returncode == 0


def test_failing_script_still_gives_its_files(tmp_path):
    out = tmp_path / "out dir"
    run = boot(tmp_path, 'echo "$A" | tee /out/a; exit 7', "--out", out, "--env", "A=it's $x")
    assert run.returncode and "failed with status 7" in run.stderr
    assert run.stdout == (out / "a").read_text() == "it's $x\n"


def test_guest_that_stops_early_fails(tmp_path):
    run = boot(tmp_path, "reboot -f")
    assert run.returncode and "stopped before the script ended" in run.stderr


def test_time_limit(tmp_path):
    run = boot(tmp_path, "sleep 1000", "--timeout", "1")
    assert run.returncode and "stopped after 1 s" in run.stderr


@pytest.mark.parametrize("options, threads", [((), "single"), (("--parallel", "1"), "multi")])
def test_cpus_take_turns_unless_asked_and_lockups_panic(tmp_path, monkeypatch, options, threads):
    qemu = tmp_path / "qemu"
    qemu.write_text('#!/bin/sh\necho "$@"\n')
    qemu.chmod(0o755)
    monkeypatch.setenv("QEMU", str(qemu))
    arguments = boot(tmp_path, "true", *options).stdout.split()
    assert arguments[1] in ("kvm", f"tcg,thread={threads}")
    assert "softlockup_panic=1" in arguments
