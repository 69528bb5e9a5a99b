# SPDX-License-Identifier: GPL-2.0
"""Runs perfx-read and stock perf side by side."""

import difflib
import os
import re
import shlex
import subprocess
from collections import Counter
from functools import cache
from itertools import groupby, islice
from pathlib import Path
from typing import NamedTuple

import pytest

TOP = Path(__file__).resolve().parents[2]
BUILD = TOP / os.environ.get("PERFX_BUILD", "build")
READ = BUILD / "perfx-read"
RECORD = BUILD / "perfx-record"
WORKLOADS = TOP / "selftests/workloads"
TIME_LIMIT = 120
NO_MICROMAMBA = 4


class Result(NamedTuple):
    """Text is decoded as Latin-1, so that any bytes compare exactly."""

    status: int
    out: str
    err: str


@cache
def stock_perf(version: str = "6.12") -> str:
    command = [str(TOP / "scripts/get-perf"), version]
    return subprocess.check_output(command, text=True, timeout=900).strip()


def fetched(script: str) -> str:
    """The path of a program that one of our scripts takes from conda-forge."""
    found = subprocess.run(TOP / "scripts" / script, capture_output=True, text=True, timeout=900)
    if found.returncode == NO_MICROMAMBA:
        pytest.skip(found.stderr.strip())
    assert found.returncode == 0, found.stderr
    return found.stdout.strip()


def share(counts: Counter[str], pattern: str) -> float:
    """The part of all counts whose keys have a match for a regular expression."""
    return sum(n for key, n in counts.items() if re.search(pattern, key)) / counts.total()


def sort_equal_rows(text: str) -> str:
    """Under --children, perf orders rows of equal overhead by the addresses of its own objects."""
    rows = re.split(r"(?m)^(?= +\d+\.\d\d% |#)", re.sub(r"\n\n+(?=#|\Z)", "\n", text))
    rows = [row.rstrip("\n") + "\n" for row in rows]
    runs = groupby(rows, lambda row: row.split("%")[0])
    return "".join(row for _, run in runs for row in sorted(run))


def sort_tied_graph(graph: re.Match[str]) -> str:
    """So it does with branches of equal weight. Only a graph that has such ties is loosened."""
    weights = re.findall(r"(?m)(?:--|^ {11}|^)(\d[\d.]*%?)(?:--|$| )", graph[0])
    if len(set(weights)) == len(weights):
        return graph[0]
    return "".join(sorted(line.replace("|", " ") + "\n" for line in graph[0].split("\n")))


def settled(text: str) -> str:
    """Removes what perf picks at random, or takes from the machine that reads."""
    text = re.sub(r"(?m)^# \((Tip:|Cannot load tips).*", "# (Tip)", text)
    text = re.sub(r"/tmp/perf-vdso\.so-\w{6}", "[vdso]", text)
    text = re.sub(r"(\(tracepoint\), size[ :=]+\d+, config[ :=]+\w+) \(.*?\)", r"\1", text)
    text = re.sub(r"(?m)^( +\w+-\w+ [-r][-w][-x])[ps]", r"\1", text)
    if "# Samples: " in text:
        # perf never initialises the flag that marks a fractal graph's remainder as inlined.
        text = re.sub(r"(?m)(?<=--\[\.\.\.\]) \(inlined\)$", "", text)
        text = re.sub(r"(?m)(?:^(?: {11}|\d).*\n+)+", sort_tied_graph, text)
    return sort_equal_rows(text) if re.search(r"(?m)^# +Children", text) else text


def assert_same_text(theirs: str, ours: str) -> None:
    if theirs == ours:
        return
    a, b = theirs.split("\n"), ours.split("\n")
    first = next((i for i, (x, y) in enumerate(zip(a, b)) if x != y), min(len(a), len(b)))
    near = slice(max(first - 3, 0), first + 30)
    lines = difflib.unified_diff(a[near], b[near], "perf", "perfx-read", lineterm="")
    pytest.fail(f"outputs differ at line {first + 1}\n" + "\n".join(islice(lines, 60)), False)


class Lab:
    """A folder to work in, with a home of its own, and so a build-id cache of its own.

    Arguments are one string, split as a shell would; `recording` becomes `-i`.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.home = folder / "home"
        self.home.mkdir(parents=True, exist_ok=True)
        (self.home / ".perfconfig").write_text("[core]\naddr2line-timeout = 30000\n")
        self.env = {"PATH": "/usr/bin:/bin", "HOME": str(self.home), "TZ": "UTC", "LC_ALL": "C"}

    def peaks(self, command: str, *parts: bytes, **env: str) -> list[int]:
        """The reader's peak of memory, in KB, after each part that a pipe has brought it."""
        found = []
        with subprocess.Popen(
            [READ, command, "-i", "-"],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            env=self.env | env,
        ) as reader:
            assert reader.stdin
            for part in parts:
                reader.stdin.write(part)
                with open(f"/proc/{reader.pid}/status") as status:
                    found += [int(line.split()[1]) for line in status if line.startswith("VmHWM")]
        assert reader.returncode == 0
        return found

    def run(self, *argv: str | Path, stdin: bytes | None = None, **env: str) -> Result:
        done = subprocess.run(
            argv,
            cwd=self.folder,
            env=self.env | env,
            input=stdin,
            stdin=subprocess.DEVNULL if stdin is None else None,
            capture_output=True,
            timeout=TIME_LIMIT,
            check=False,
        )
        return Result(done.returncode, done.stdout.decode("latin-1"), done.stderr.decode("latin-1"))

    @staticmethod
    def words(args: str, recording: Path | str | None) -> list[str]:
        words = shlex.split(args)
        at = 1 if words[:1] == ["sched"] else len(words)
        return words[:at] + (["-i", str(recording)] if recording else []) + words[at:]

    def read(
        self, args: str, recording: Path | str | None = None, stdin: bytes | None = None, **env: str
    ) -> Result:
        return self.run(READ, *self.words(args, recording), stdin=stdin, **env)

    def perf(
        self, args: str, recording: Path | str | None = None, stdin: bytes | None = None, **env: str
    ) -> Result:
        return self.run(stock_perf(), *self.words(args, recording), stdin=stdin, **env)

    def output(self, args: str, recording: Path | str | None = None) -> str:
        """What perfx-read prints, having succeeded."""
        result = self.read(args, recording)
        assert result.status == 0, result.err
        return result.out

    def same(self, args: str, recording: Path | str | None = None) -> str:
        """Asserts that both succeed and print the same, and returns that."""
        theirs, ours = self.perf(args, recording), self.output(args, recording)
        assert theirs.status == 0 and theirs.out, theirs.err
        assert_same_text(settled(theirs.out), settled(ours))
        return ours

    def compile(self, source: Path | str, name: str, flags: str = "-O1 -g") -> Path:
        """Builds a file of selftests/workloads, or any path, unless `name` is built already."""
        program = self.folder / name
        if not program.exists():
            compiler = "g++" if str(source).endswith(".cpp") else "gcc"
            result = self.run(compiler, WORKLOADS / source, *shlex.split(flags), "-o", program)
            assert result.status == 0, result.err
        return program

    def _recorded(self, name: str, result: Result) -> Path:
        """Checks how a recorder ended, and saves what it wrote to a pipe."""
        path = self.folder / name
        if result.status and "perf_event_paranoid" in result.err:
            path.unlink(missing_ok=True)
            pytest.skip("this user may not record: lower kernel.perf_event_paranoid")
        assert result.status == 0, result.err
        if name.endswith(".pipe"):
            path.write_bytes(result.out.encode("latin-1"))
        return path

    def record_ourselves(self, name: str, args: str) -> Path:
        """Records with perfx-record, through perf_event_open."""
        output = "-" if name.endswith(".pipe") else name
        result = self.run(RECORD, "--backend=kernel", "-q", "-o", output, *shlex.split(args))
        return self._recorded(name, result)

    def names(self, recording: Path | str, options: str = "") -> Counter[str]:
        """How many samples each function has."""
        lines = self.output(f"script -G -F ip,sym {options}", recording).splitlines()
        return Counter(line.split(None, 1)[1] for line in lines)

    def stacks(self, recording: Path | str, options: str = "") -> Counter[str]:
        """How many samples each stack has, as "leaf;caller;"."""
        samples = self.output(f"script -F ip,sym {options}", recording).strip("\n").split("\n\n")
        return Counter(
            "".join(f"{x};" for x in re.findall(r"(?m)^\s+\w+ (.*)", s)) for s in samples
        )

    def record(self, name: str, args: str) -> Path:
        """Records with stock perf, unless `name` is there already. `*.pipe` is in pipe format."""
        path = self.folder / name
        if path.exists():
            return path
        piped = name.endswith(".pipe")
        # perf asks for the kernel's frames even of such an event, and newer kernels refuse a user.
        if os.geteuid() and re.search(r":u .*(-g |--call-graph )", args):
            args = f"--user-callchains {args}"
        result = self.perf(f"record -q -o {'-' if piped else shlex.quote(name)} {args}")
        return self._recorded(name, result)
