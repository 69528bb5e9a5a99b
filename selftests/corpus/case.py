# SPDX-License-Identifier: GPL-2.0
"""A recording, and the samples that a reader must find in it.

Nothing here replays records. Whoever adds a sample says which task and which map it is of.
"""

from collections import Counter
from typing import Any, NamedTuple

from perfdata import KERNEL, USER, Attr, F, Read, Recording, S
from values import CGROUPS, Json, chosen, described

SCHEMA = 1
PERF_VERSION = "6.12"
CPUS = 4
ARCHES = {"<": "x86_64", ">": "s390x"}
# 104 days of uptime. From here on, a double cannot tell neighbouring nanoseconds apart.
EPOCH = 2**53

BASIC = S.IP | S.TID | S.TIME | S.PERIOD
USUAL = BASIC | S.CPU
EVENTS = {"cpu-clock": 0, "task-clock": 1, "page-faults": 2, "dummy": 9, "bpf-output": 10}

UNPRINTED = {
    "id": "perf prints only the event that it finds by it",
    "stream_id": "perf does not print it",
    "cgroup": "perf prints only the path that it finds by it, which is 'cgroup_path'",
    "hw_index": "perf does not print it",
    "aux": "perf does not print it",
    "raw": "perf prints it only for bpf-output events; a tracepoint's shows in 'trace'",
}


class Task(NamedTuple):
    pid: int
    tid: int
    comm: str


class Map(NamedTuple):
    path: str
    start: int
    size: int = 0x4000
    pgoff: int = 0
    build_id: bytes = b""


JOB = Task(100, 100, "job")
WORKER = Task(100, 101, "worker")
PROGRAM = Map("/corpus/job", 0x400000, pgoff=0x1000)
LIBRARY = Map("/corpus/libone.so", 0x7F0000010000, pgoff=0x26000)
VMLINUX = Map("[kernel.kallsyms]", 0xFFFFFFFF81000000, 0x1000000, 0xFFFFFFFF81000000)
NOWHERE = Map("", 0x10000)


def event(fields: int = USUAL, name: str = "cpu-clock", **members: Any) -> Attr:
    """A software event with an id for each CPU, and the members that its fields call for."""
    config = EVENTS[name]
    usual: Json = {"config": config, "ids": [10 * (config + 1) + cpu for cpu in range(CPUS)]}
    for bit, member, value in (
        (S.READ, "read_format", Read.ID),
        (S.BRANCH_STACK, "branch_sample_type", 1 << 3),
        (S.REGS_USER, "regs_user", 0b1_0000_1011),
        (S.REGS_INTR, "regs_intr", 0b110),
        (S.STACK_USER, "stack_user", 32),
        (S.AUX, "aux_sample_size", 16),
    ):
        if fields & bit:
            usual[member] = value
    return Attr(fields, name=name, **usual | members)


class Case:
    """Times are nanoseconds after EPOCH. Time None makes a record that the tool has made up."""

    def __init__(self, name: str, about: str, trap: str, *attrs: Attr, order: str = "<") -> None:
        self.name, self.about, self.trap = name, about, trap
        self.attrs = list(attrs) or [event()]
        # Records go to `rec`, which is `main` until thread() is called.
        self.rec = self.main = Recording(*self.attrs, order=order, arch=ARCHES[order])
        self.threads: list[Recording] = []
        self.piped = False
        self.header: Json = {}  # arguments for Recording.file()
        self.ordered = True
        self.lost = {"records": 0, "samples": 0}
        self.perf: Json = {}
        self._samples: list[tuple[int, Json]] = []
        self._counts: Counter[int] = Counter()
        self._written = 0

    def thread(self) -> None:
        """Starts the next data.N of a directory."""
        self.main.features[F.DIR_FORMAT] = self.main.words([1])
        self.rec = Recording(*self.attrs, order=self.main.order)
        self.threads.append(self.rec)

    def trailer(self, time: int | None, cpu: int = 0, event: int = 0) -> Json:
        if time is None:
            return {"id": 0}
        return {"time": EPOCH + time, "cpu": cpu, "event": event, "id": self.attrs[event].ids[cpu]}

    def _zero_trailer(self, time: int | None) -> None:
        """The writer repeats a record's pid and tid in its trailer, where the tool leaves zeros."""
        attr = self.attrs[0]
        if time is None and attr.sample_id_all:
            fields = S.TID | S.TIME | S.ID | S.STREAM_ID | S.CPU | S.IDENTIFIER
            size = 8 * (attr.sample_type & fields).bit_count()
            record = self.rec.records[-1]
            self.rec.records[-1] = record[: len(record) - size] + bytes(size)

    def comm(self, task: Task, time: int | None, exec: bool = False, **where: int) -> None:
        self.rec.comm(task.pid, task.comm, exec, tid=task.tid, **self.trailer(time, **where))
        self._zero_trailer(time)

    def map(self, task: Task, what: Map, time: int | None, old: bool = False, **where: int) -> None:
        """MMAP2, unless `old` is set or the first event does not ask for that."""
        place = task.pid, what.start, what.size, what.path, what.pgoff
        ids: Json = self.trailer(time, **where) | {"tid": task.tid}
        if old or "mmap2" not in self.attrs[0].flags.split():
            self.rec.mmap(*place, **ids)
        else:
            self.rec.mmap2(*place, build_id=what.build_id, **ids)
        self._zero_trailer(time)

    def map_kernel(self, anchor: str = "_text") -> None:
        self.rec.mmap(-1, VMLINUX.start, VMLINUX.size, VMLINUX.path + anchor, VMLINUX.pgoff, tid=0)
        self._zero_trailer(None)

    def fork(
        self, child: Task, parent: Task, time: int | None, misc: int = 0, cpu: int = 0
    ) -> None:
        ids = self.trailer(time, cpu)
        self.rec.fork(child.pid, parent.pid, parent.tid, tid=child.tid, misc=misc, **ids)
        self._zero_trailer(time)

    def exit(self, task: Task, time: int, cpu: int = 0) -> None:
        self.rec.exit(task.pid, tid=task.tid, **self.trailer(time, cpu))

    def lose(self, count: int, time: int, cpu: int = 0) -> None:
        self.rec.lost(count, **self.trailer(time, cpu))
        self.lost["records"] += count

    def lose_samples(self, count: int, time: int, cpu: int = 0) -> None:
        self.rec.lost_samples(count, **self.trailer(time, cpu))
        self.lost["samples"] += count

    def start(self) -> "Case":
        """JOB runs PROGRAM with LIBRARY, and has started WORKER. That takes until time 9."""
        self.comm(JOB, 1, exec="comm_exec" in self.attrs[0].flags.split())
        self.map(JOB, PROGRAM, 2)
        self.map(JOB, LIBRARY, 3)
        self.fork(WORKER, JOB, 4)
        self.comm(WORKER, 5)
        if any(attr.sample_type & S.CGROUP for attr in self.attrs):
            for cgroup, path in CGROUPS.items():
                self.rec.cgroup(cgroup, path, **self.trailer(6))
        return self

    def run(self, count: int = 4) -> "Case":
        """Samples in time order from time 101 on, of each event, thread, binary and CPU in turn."""
        for n in range(count):
            task, place = (WORKER, JOB)[n % 2], (PROGRAM, LIBRARY, LIBRARY)[n % 3]
            self.sample(101 + 2 * n, task, place, cpu=(n + 1) % CPUS, event=n % len(self.attrs))
        return self

    def sample(
        self,
        time: int,
        task: Task = JOB,
        place: Map = PROGRAM,
        at: int | None = None,
        cpu: int = 0,
        event: int = 0,
        counted: dict[int, int] | None = None,
        **given: Any,
    ) -> Json:
        """A sample `at` bytes into `place`. Returns what is expected of it.

        With READ, `counted` says how far each event's counter has moved on this CPU.
        """
        attr, n = self.attrs[event], self._written
        self._written += 1
        at = 0x101 + 0x10 * n if at is None else at
        ip, fields, kernel = place.start + at, attr.sample_type, place == VMLINUX
        period = given.pop("period", 2001 + n) if fields & S.PERIOD else attr.period
        periods = {event: period}
        given = chosen(attr, ip, n) | given
        if fields & S.READ:
            members = range(len(self.attrs)) if attr.read_format & Read.GROUP else [event]
            periods = counted or {member: 3001 + 100 * member + n for member in members}
            ids = {self.attrs[member].ids[cpu]: moved for member, moved in periods.items()}
            self._counts.update(ids)
            given["read"] = [(self._counts[id_], id_) for id_ in ids]
        who = self.trailer(time, cpu, event) | {"pid": task.pid, "tid": task.tid}
        self.rec.sample(misc=KERNEL if kernel else USER, ip=ip, period=period, **who, **given)

        out: Json = {"event": event, "period": str(period), "mode": "kernel" if kernel else "user"}
        if fields & S.TID:
            out |= task._asdict()
        if fields & S.CPU:
            out["cpu"] = cpu
        if fields & S.TIME:
            out["time"] = str(who["time"])
        if fields & S.IP:
            out["ip"] = hex(ip)
        if fields & S.IP and fields & S.TID:
            out["binary"] = place.path or None
            out["offset"] = hex(place.pgoff + at) if place.path else None
            if place.build_id:
                out["build_id"] = place.build_id.hex()
        if fields & (S.ID | S.IDENTIFIER):
            out["id"] = str(who["id"])
        if fields & S.READ and fields & S.PERIOD:
            out["record_period"] = str(period)
        out |= described(attr, given)
        for member, moved in periods.items():
            if moved:
                out = out | {"event": member, "period": str(moved)}
                self._samples.append((time, out))
        return out

    def perf_shows(self, key: str, values: list[Any], why: str) -> None:
        """perf is wrong about a key, and has these values instead, one for each sample."""
        self.perf.setdefault("differs", {})[key] = {"why": why, "shows": values}

    def perf_refuses(self, says: str, twin: str, why: str) -> None:
        """perf gives up. It does read the case `twin`, which has the same samples."""
        self.perf["refuses"] = {"why": why, "says": says, "same_samples_as": twin}

    def path(self) -> str:
        return self.name + (".pipe" if self.piped else ".dir" if self.threads else ".data")

    def files(self) -> dict[str, bytes]:
        if self.piped:
            return {self.path(): self.main.pipe()}
        if not self.threads:
            return {self.path(): self.main.file(**self.header)}
        members = {f"data.{n}": b"".join(rec.records) for n, rec in enumerate(self.threads)}
        members["data"] = self.main.file()
        return {f"{self.path()}/{name}": data for name, data in members.items()}

    def samples(self) -> list[Json]:
        """The sort is stable, so ties stay in the order of the file."""
        return [sample for _, sample in sorted(self._samples, key=lambda pair: pair[0])]

    def expected(self) -> Json:
        samples = self.samples()
        keys = {key for sample in samples for key in sample}
        unchecked = {key: why for key, why in UNPRINTED.items() if key in keys}
        if all(self.attrs[s["event"]].name == "bpf-output" for s in samples if "raw" in s):
            unchecked.pop("raw", None)
        if "refuses" in self.perf:
            unchecked = dict.fromkeys(sorted(keys), "perf refuses this recording")
        checked = keys - unchecked.keys() - self.perf.get("differs", {}).keys()
        return {
            "schema": SCHEMA,
            "name": self.name,
            "about": self.about,
            "trap": self.trap,
            "recording": self.path(),
            "container": "pipe" if self.piped else "directory" if self.threads else "file",
            "byte_order": "little" if self.main.order == "<" else "big",
            "events": [
                {
                    "name": attr.name,
                    "sample_type": [bit.name for bit in S if attr.sample_type & bit],
                    "ids": [str(id_) for id_ in attr.ids],
                }
                for attr in self.attrs
            ],
            "perf": {"version": PERF_VERSION, "agrees": sorted(checked), "unchecked": unchecked}
            | self.perf,
            "lost": {kind: str(count) for kind, count in self.lost.items()},
            "ordered": self.ordered,
            "samples": samples,
        }
