# SPDX-License-Identifier: GPL-2.0
"""Tracing data, and recordings of a schedule that a test lays out switch by switch."""

import json
import random
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from perfdata import (
    CONTEXT_KERNEL,
    CONTEXT_USER,
    KERNEL,
    MISC_PREEMPT,
    Attr,
    F,
    Recording,
    S,
    pack,
)

# compare needs pytest, which "make corpus" does without.
if TYPE_CHECKING:
    from compare import Lab

MS = 1_000_000
TEXT = 0xFFFFFFFF81000000
FUNCTIONS = (
    "_text __schedule schedule schedule_timeout futex_wait do_nanosleep pipe_read vfs_read "
    "irqentry_exit_to_user_mode do_syscall_64 _etext"
).split()
USER_IP = 0x400123
COMMON = (
    ("unsigned short common_type", 2),
    ("unsigned char common_flags", 1),
    ("unsigned char common_preempt_count", 1),
    ("int common_pid", 4),
)
STATES = {"R": 0, "S": 1, "D": 2, "X": 16, "I": 128, "R+": 256}
STATE_FLAGS = ", ".join(f'{{ {1 << n:#x}, "{letter}" }}' for n, letter in enumerate("SDTtXZPI"))


class Format(NamedTuple):
    """Fields are (declaration, size), and lie one after another."""

    name: str
    id: int
    fields: Sequence[tuple[str, int]]
    prints: str

    def text(self) -> bytes:
        lines, offset = [f"name: {self.name.split(':')[1]}", f"ID: {self.id}", "format:"], 0
        for group in (COMMON, self.fields):
            for declared, size in group:
                signed = int(declared.split()[0] in ("int", "long", "short", "pid_t"))
                lines.append(
                    f"\tfield:{declared};\toffset:{offset};\tsize:{size};\tsigned:{signed};"
                )
                offset += size
            lines.append("")
        return "\n".join([*lines, f"print fmt: {self.prints}", ""]).encode("latin-1")

    def payload(self, order: str, *values: int | str | bytes) -> bytes:
        """Values beyond the fields follow as they are."""
        data = pack(order, "HBBI", self.id, 0, 0, 0)
        for (_, size), value in zip(self.fields, values):
            if isinstance(value, int):
                data += pack(order, {1: "B", 2: "H", 4: "I", 8: "Q"}[size], value)
            else:
                data += (value.encode() if isinstance(value, str) else value).ljust(size, b"\0")
        return data + b"".join(v for v in values[len(self.fields) :] if isinstance(v, bytes))


def tracing_data(formats: Sequence[Format], order: str = "<", strings: bytes = b"") -> bytes:
    def block(data: bytes, size: str = "Q") -> bytes:
        return pack(order, size, len(data)) + data

    page = b"".join(
        f"\tfield: {declared};\toffset:{at};\tsize:{size};\tsigned:0;\n".encode()
        for declared, at, size in (("u64 timestamp", 0, 8), ("local_t commit", 8, 8))
    )
    data = b"\x17\x08Dtracing0.6\0" + pack(order, "BBI", order == ">", 8, 4096)
    data += b"header_page\0" + block(page) + b"header_event\0" + block(b"")
    data += pack(order, "II", 0, len(formats))
    for one in formats:
        data += one.name.split(":")[0].encode() + b"\0" + pack(order, "I", 1) + block(one.text())
    return data + block(b"", "I") + block(strings, "I") + block(b"")


def task_fields(prefix: str = "") -> list[tuple[str, int]]:
    return [(f"char {prefix}comm[16]", 16), (f"pid_t {prefix}pid", 4), (f"int {prefix}prio", 4)]


SWITCH = Format(
    "sched:sched_switch",
    300,
    [*task_fields("prev_"), ("long prev_state", 8), *task_fields("next_")],
    '"%s %s%s ==> %s", REC->prev_comm, (REC->prev_state & 255) ? '
    f'__print_flags(REC->prev_state & 255, "|", {STATE_FLAGS}) : "R", '
    'REC->prev_state & 256 ? "+" : "", REC->next_comm',
)
WAKING = Format("sched:sched_waking", 301, task_fields(), '"pid=%d", REC->pid')
MIGRATE = Format(
    "sched:sched_migrate_task",
    302,
    [*task_fields(), ("int orig_cpu", 4), ("int dest_cpu", 4)],
    '"pid=%d", REC->pid',
)
RUNTIME = Format(
    "sched:sched_stat_runtime", 303, [*task_fields(), ("u64 runtime", 8)], '"pid=%d", REC->pid'
)


def address(function: str) -> int:
    return TEXT + 0x100 * FUNCTIONS.index(function) + 0x10


def write_kallsyms(lab: "Lab") -> str:
    """Returns the options with which a reader finds these symbols, and none of this machine's."""
    lines = (f"{address(name) - 0x10:x} T {name}\n" for name in FUNCTIONS)
    (lab.folder / "kallsyms").write_text("".join(lines))
    return "--kallsyms kallsyms --symfs /nonexistent"


def add_kernel(rec: Recording) -> None:
    rec.mmap(-1, TEXT, 0x100 * len(FUNCTIONS), "[kernel.kallsyms]_text", pgoff=TEXT)


class Schedule:
    """`source` is "tracepoint", "cs", "cs+wide" (SWITCH_CPU_WIDE) or "cs+task" (SWITCH)."""

    def __init__(self, source: str, names: dict[int, str], order: str = "<") -> None:
        self.source, self.names = source, {0: "swapper", **names}
        self.running = dict.fromkeys(range(4), 0)
        self.formats = [SWITCH, WAKING, MIGRATE, RUNTIME]
        fields = S.IDENTIFIER | S.IP | S.TID | S.TIME | S.CPU | S.PERIOD | S.CALLCHAIN
        if source == "tracepoint":
            attrs = [
                Attr(fields | S.RAW, 2, one.id, 1, ids=[one.id], name=one.name)
                for one in self.formats
            ]
        else:
            flags = {"cs": "", "cs+wide": "context_switch"}.get(
                source, "context_switch enable_on_exec"
            )
            attrs = [Attr(fields, 1, 3, 1, flags=flags, ids=[1], name="cs")]
        self.rec = Recording(*attrs, order=order)
        if source == "tracepoint":
            self.rec.features[F.TRACING_DATA] = tracing_data(self.formats, order)
        add_kernel(self.rec)
        for pid, name in names.items():
            self.rec.comm(pid, name)

    def task(self, pid: int) -> tuple[str, int, int]:
        return self.names[pid], pid, 100 + pid % 30

    def trace(
        self, event: Format, time: int, cpu: int, *values: int | str, chain: Sequence[int] = ()
    ) -> None:
        raw = event.payload(self.rec.order, *values)
        who = {"pid": self.running[cpu], "time": time, "cpu": cpu, "ip": address("__schedule")}
        self.rec.sample(self.formats.index(event), KERNEL, raw=raw, callchain=chain, **who)

    def switch(self, time: int, cpu: int, to: int, state: str = "S", where: str = "") -> None:
        """The CPU's task leaves in `state`, called from the kernel functions in `where`."""
        pid = self.running[cpu]
        stack = [address(name) for name in f"__schedule schedule {where}".split()]
        chain = [CONTEXT_KERNEL, *stack, CONTEXT_USER, USER_IP]
        wide, at = self.source != "cs+task", {"time": time, "cpu": cpu}
        if self.source == "tracepoint":
            self.trace(
                SWITCH, time, cpu, *self.task(pid), STATES[state], *self.task(to), chain=chain
            )
        elif pid or wide:
            self.rec.sample(0, KERNEL, ip=stack[0], pid=pid, callchain=chain, **at)
        if "+" in self.source and (pid or wide):
            misc = MISC_PREEMPT * state.startswith("R")
            self.rec.switch(True, (to, to) if wide else None, pid=pid, misc=misc, **at)
        if "+" in self.source and (to or wide):
            self.rec.switch(False, (pid, pid) if wide else None, pid=to, **at)
        self.running[cpu] = to

    def save(self, lab: "Lab", name: str) -> Path:
        path = lab.folder / name
        path.write_bytes(self.rec.pipe() if name.endswith(".pipe") else self.rec.file())
        return path


def busy_schedule(source: str, order: str = "<") -> Schedule:
    """Some hundred switches among seven tasks on three CPUs, the same for every source."""
    names = {10 + n: name for n, name in enumerate("a b b worker worker a-long-taskname c".split())}
    plan, dice, time = Schedule(source, names, order), random.Random(7), 1000 * MS
    for step in range(300):
        cpu = dice.randrange(3)
        to = dice.choice([0, *(pid for pid in names if pid not in plan.running.values())])
        moved, gaps = dice.random() < 0.1, [dice.randrange(1000, MS) for _ in range(2)]
        state, where = dice.choice([("S", "pipe_read vfs_read"), ("D", "vfs_read"), ("R+", "")])
        if to and source == "tracepoint":
            plan.trace(WAKING, time + gaps[0], cpu, *plan.task(to))
            plan.trace(RUNTIME, time + gaps[0], cpu, *plan.task(to), gaps[1])
            if moved:
                plan.trace(MIGRATE, time + gaps[0], cpu, *plan.task(to), (cpu + 1) % 3, cpu)
        time += sum(gaps)
        if to != plan.running[cpu]:
            plan.switch(time, cpu, to, state, where)
        if step % 50 == 0:
            plan.rec.round()
    return plan


def waits(lab: "Lab", recording: Path, options: str = "") -> dict[tuple[str, ...], int]:
    """Nanoseconds by (command, state, preemptor, function), from the report."""
    report = lab.output(
        f"report --off-cpu -q -g none -t | -F period,comm,state,preemptor,sym {options}", recording
    )
    rows = [[cell.strip() for cell in line.split("|")] for line in report.splitlines() if line]
    return {(*row[1:4], row[4].split()[-1]): int(row[0]) for row in rows}


def json_lines(text: str) -> list[dict[str, object]]:
    """From text as Lab gives it. Fails unless that is UTF-8 with one value on each line."""
    return [json.loads(line) for line in text.encode("latin-1").decode().splitlines()]
