# SPDX-License-Identifier: GPL-2.0
"""perf record's options as wrappers use them, on programs that the tests start."""

import os
import re
import shlex
import signal
import subprocess
import time

import pytest
from compare import BUILD, TIME_LIMIT

FRONT = BUILD / "perfx"
SPIN = "sh -c 'while :; do :; done'"
SHORT = "awk 'BEGIN { for (i = 0; i < 3000000; i++) s += i }'"


def command(args):
    return [FRONT, "record", "--backend=kernel", *shlex.split(args)]


def record(lab, args):
    result = lab.run(*command(args), PERFX_PERF="")
    if "kernel.perf_event_paranoid" in result.err and result.status:
        pytest.skip("this user may not record: lower kernel.perf_event_paranoid")
    return result


def samples(lab, path="perf.data"):
    """The commands of the samples, as stock perf reads them."""
    result = lab.perf("script -G -F comm", path)
    assert result.status == 0, result.err
    return result.out.split()


def wait_until(condition):
    deadline = time.monotonic() + TIME_LIMIT
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def start(lab):
    assert record(lab, "-q -o probe true").status == 0
    started = []

    def begin(args):
        started.append(subprocess.Popen(command(f"-q {args}"), cwd=lab.folder, env=lab.env))
        return started[-1]

    yield begin
    for process in started:
        process.terminate()
        process.wait(TIME_LIMIT)


@pytest.mark.parametrize(
    "options",
    [
        "",
        "-e cycles",
        "'-F 999' -g",
        "--aio --affinity=node --mmap-flush=1K --threads=cpu --tail-synthesize",
        "--no-bpf-event --proc-map-timeout 2000 --synth=all -s",
        "--per-thread",
        "--synth=no -W --data-page-size --code-page-size",
        "-D 1",
        "-v",
    ],
)
def test_stock_perf_finds_the_samples(lab, options):
    result = record(lab, f"{options} -- {SHORT}")
    assert (result.status, result.out) == (0, "")
    count = int(
        re.search(r"Captured and wrote [\d.]+ MB perf.data \((\d+) samples\)", result.err)[1]
    )
    assert len(samples(lab)) == count > 0


@pytest.mark.parametrize(
    "options", ["-W", "-Iip,sp", "--user-regs=bp", "--intr-regs", "-s", "--all-cgroups"]
)
def test_attrs_are_perfs(lab, options):
    def wanted(path):
        text = lab.perf("evlist -v", path).out.splitlines()[0]
        fields = set(re.search(r"sample_type: (\S+),", text)[1].split("|")) - {"IDENTIFIER", "ID"}
        return fields, re.findall(
            r"(?:sample_regs_\w+|inherit_stat|cgroup|sample_freq }): \w+", text
        )

    theirs = lab.record("theirs", f"-e cpu-clock:u {options} true")
    assert record(lab, f"-e cpu-clock:u {options} true").status == 0
    assert wanted("perf.data") == wanted(theirs)


def test_cycles_fall_back_aloud(lab):
    result = record(lab, f"-e cycles -- {SHORT}")
    assert result.status == 0
    assert ("-clock" in lab.perf("evlist").out) == ("-clock instead" in result.err)


def test_no_samples(lab):
    assert record(lab, f"-n -- {SHORT}").status == 0
    assert not samples(lab)


def test_dry_run(lab):
    assert record(lab, "--dry-run -e cs touch ran").status == 0
    assert record(lab, "--dry-run -e nonesuch touch ran").status == 2
    assert [path.name for path in lab.folder.iterdir()] == ["home"]


def test_timestamp_in_the_name(lab):
    result = record(lab, f"--timestamp-filename -o out -- {SHORT}")
    (path,) = lab.folder.glob("out*")
    assert re.fullmatch(r"out\.\d{16}", path.name) and path.name in result.err
    assert samples(lab, path)


def test_most_bytes(lab):
    record(lab, f"--max-size=100K -e cpu-clock --call-graph dwarf,1024 -- {SPIN}")
    assert 100 << 10 <= (lab.folder / "perf.data").stat().st_size < 1 << 20
    assert samples(lab)


def test_each_file_of_a_rotation_stands_alone(lab, start):
    recorder = start(f"-o out --switch-output=20K --no-buffering -- {SPIN}")
    wait_until(lambda: len(list(lab.folder.glob("out.*"))) >= 3)
    recorder.send_signal(signal.SIGINT)
    recorder.wait(TIME_LIMIT)
    times = []
    for path in sorted(lab.folder.glob("out.*"))[:3]:
        assert "sh" in samples(lab, path)
        assert "libc" in lab.same("report --stdio -s dso", path)
        assert lab.read("check", path).status == 0
        times += lab.output("script --ns -F time", path).split()
    assert times == sorted(set(times))


def test_rotation_on_a_signal_keeps_the_newest(lab, start):
    recorder = start("-o out --switch-output --switch-max-files=2 -- sh -c ': >up; exec sleep 100'")
    wait_until((lab.folder / "up").exists)
    seen = set()
    for count in range(1, 5):
        recorder.send_signal(signal.SIGUSR2)
        wait_until(lambda: seen.update(lab.folder.glob("out.2*")) or len(seen) == count)
    wait_until(lambda: sorted(lab.folder.glob("out.2*")) == sorted(seen)[-2:])


def test_each_file_of_a_rotation_tells_its_own_losses(lab):
    burst = f"kill -STOP $PPID; {SHORT}; {SHORT}; kill -CONT $PPID"
    switch = "kill -USR2 $PPID; until ls out.2* >/dev/null 2>&1; do sleep 0.05; done"
    script = shlex.quote(f"{burst}; {switch}; {burst}")
    result = record(lab, f"-o out -e cpu-clock -m 1 --switch-output -- sh -c {script}")
    total = int(re.search(r"lost (\d+) of", result.err)[1])
    reports = [lab.perf("report --stdio", path).out for path in lab.folder.glob("out.2*")]
    shares = [int(re.search(r"Total Lost Samples: (\d+)", text)[1]) for text in reports]
    assert len(shares) == 2 and all(shares) and sum(shares) == total


def test_control(lab, start):
    for name in "ctl", "ack", "go", "done":
        os.mkfifo(lab.folder / name)
    steps = "; ".join(f"read _ <go; ./{name} {SHORT[4:]}; echo >done" for name in "abc")
    for name in "abc":
        (lab.folder / name).symlink_to("/usr/bin/awk")
    recorder = start(f"-D -1 --control fifo:ctl,ack -- sh -c {shlex.quote(steps + '; sleep 100')}")
    for order in "ping\n", "enable\r\n", "disable":
        (lab.folder / "ctl").write_text(order)
        with open(lab.folder / "ack", "rb", buffering=0) as ack:
            assert ack.read(5) == b"ack\n\0"
        (lab.folder / "go").write_text("\n")
        (lab.folder / "done").read_text()
    (lab.folder / "ctl").write_text("stop\n")
    recorder.wait(TIME_LIMIT)
    assert set(samples(lab)) - {"sh"} == {"b"}


def test_configuration_chooses_the_kind_of_stack(lab):
    (lab.home / ".perfconfig").write_text("[call-graph]\nrecord-mode = dwarf\ndump-size = 512\n")
    assert record(lab, "-g true").status == 0
    assert "sample_stack_user: 512" in lab.perf("evlist -v").out


@pytest.mark.parametrize(
    ("args", "complaint"),
    [
        ("--switch-output=soon", "soon"),
        ("--switch-max-files=2", "needs --switch-output"),
        ("--switch-output -o -", "give -o a file"),
        ("--overwrite --max-size=1M", "exclude each other"),
        ("--overwrite --switch-output=1M", "exclude each other"),
        ("--dry-run --control bogus", "fifo:PATH"),
        ("--dry-run --switch-output -o -", "give -o a file"),
        ("--max-size=big", "big"),
        ("--control pipe:3", "fifo:PATH"),
        ("-u nobody-at-all", "no user"),
        ("-G web", "-e"),
        ("-e cs -G web", "add -a"),
        ("--synth=some", "some"),
        ("-j sideways", "sideways"),
        ("-Inonesuch", "nonesuch"),
    ],
)
def test_wrong_usage(lab, args, complaint):
    result = record(lab, f"{args} touch ran")
    assert result.status in (1, 2)
    assert complaint in result.err
    assert [path.name for path in lab.folder.iterdir()] == ["home"]
