# SPDX-License-Identifier: GPL-2.0
"""What scenarios.sh left behind, seen through stock perf."""

import re
from collections import Counter
from pathlib import Path

from compare import Lab

CALL = "syscalls:sys_enter_getpgid"


class Guest:
    def __init__(self, lab: Lab, out: Path) -> None:
        self.lab = lab
        self.out = out
        self.kallsyms = f"--kallsyms {out / 'kallsyms'}"

    def text(self, file: str) -> str:
        return (self.out / file).read_text()

    def status(self, name: str) -> int:
        return int(self.text(f"{name}.status"))

    def log(self, name: str) -> str:
        return self.text(f"{name}.log")

    def data(self, name: str) -> Path:
        path = self.out / f"{name}.data"
        assert path.exists(), self.log(name)
        return path

    def announced(self, name: str) -> dict[str, int]:
        """The numbers that the job printed, by role."""
        return {k: int(v) for k, v in re.findall(r"(?m)^(\w+) (\d+)$", self.text(f"{name}.out"))}

    def perf(self, args: str, name: str, warns: bool = False) -> str:
        if args.startswith(("script", "report", "sched timehist")):
            args += f" {self.kallsyms}"
        result = self.lab.perf(args, self.data(name))
        assert result.status == 0, result.err
        assert warns or not result.err, result.err
        return result.out

    def same(self, args: str, name: str) -> str:
        return self.lab.same(f"{args} {self.kallsyms}", self.data(name))

    def rows(self, fields: str, name: str, warns: bool = False) -> list[list[str]]:
        """The words of each sample."""
        lines = self.perf(f"script -G -F {fields}", name, warns).splitlines()
        return [line.split() for line in lines]

    def count(self, field: str, name: str) -> Counter[str]:
        return Counter(" ".join(row) for row in self.rows(field, name))

    def stats(self, name: str) -> Counter[str]:
        """Records by type. perf's --stats cannot read a compressed pipe, but -D ends in them."""
        totals = self.perf("report -D", name, warns=True).split(" stats:")[1]
        return Counter({k: int(v) for k, v in re.findall(r"(\w+) events: +(\d+)", totals)})

    def call_numbers(self, name: str) -> list[int]:
        """Which of the job's numbered calls were sampled."""
        words = re.findall(r"pid: 0x(\w+)", self.perf("script -G", name, warns=True))
        return [~int(word, 16) & 0xFFFFFFFF for word in words]


def shares(report: str) -> dict[str, float]:
    """The first percentage of each row, by the row's last word."""
    return {k: float(v) for v, k in re.findall(r"(?m)^ +([\d.]+)%.* (\S+) *$", report)}
