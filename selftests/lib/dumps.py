# SPDX-License-Identifier: GPL-2.0
"""Recordings with stack dumps, which is where inlined frames show."""

import re
from pathlib import Path

from binaries import BASE, PID, code_offsets, mapped, save
from compare import Lab
from perfdata import Attr, Recording, S

CHAIN = S.IP | S.TID | S.TIME | S.PERIOD | S.CALLCHAIN
DUMP = CHAIN | S.REGS_USER | S.STACK_USER
STACK = 0x7FFD00000000
X86_BP, X86_SP, X86_IP = 1 << 6, 1 << 7, 1 << 8


def stacks(text: str) -> list[list[str]]:
    """The names of each sample's frames in the output of script, innermost first."""
    samples = [sample for sample in text.split("\n\n") if sample.strip()]
    return [re.findall(r"(?m)^\t *[0-9a-f]+ (.*)", sample) for sample in samples]


def with_dumps(program: Path, more_fields: int = 0) -> Recording:
    return mapped(program, Attr(DUMP | more_fields, regs_user=X86_SP | X86_IP, stack_user=8))


def stop_at(rec: Recording, offset: int, time: int = 3, cpu: int = 0) -> None:
    """Adds a sample whose stack has one frame."""
    ip = BASE + offset
    rec.sample(
        pid=PID, ip=ip, time=time, cpu=cpu, period=1, regs_user=[STACK, ip], stack_user=bytes(8)
    )


def stopped_everywhere(lab: Lab, program: Path, step: int = 4) -> Path:
    rec = with_dumps(program)
    for offset in code_offsets(lab, program, step):
        stop_at(rec, offset)
    return save(lab, rec, f"{program.name}.data")
