# SPDX-License-Identifier: GPL-2.0
"""How the reader's time and memory grow with ten times the job."""

import random
import struct
import tempfile
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from compare import READ
from perfdata import CONTEXT_USER, Attr, R, Recording, S, walk_range
from timing import Bench

SCALE, TIME_LIMIT = 10, 11
SAMPLE_TYPE_AT, TIME, HOUR = 24, struct.Struct("<Q"), 3600 * 10**9
LARGE_FILE = 2 * 10**9
PROCESSES, STACKS = 20_000, 100_000
MAPS = 65_530 // SCALE  # the kernel's default limit for a process
ALIVE, RECORDS_IN_A_ROUND = 64, 20_000
PROGRAM, BASE, CODE_SIZE = "/bin/bash", 0x7F0000000000, 1 << 19
FIELDS = S.IP | S.TID | S.TIME | S.PERIOD

Maker = Callable[[Bench, int], Iterable[bytes]]


def load(data: bytes, at: int) -> int:
    return int.from_bytes(data[at : at + 8], "little")


def later_and_later(records: bytes, fields: int, times: int) -> Iterator[bytes]:
    """Copies of the records, each an hour after the last. All events have these `fields`."""
    in_sample = 1 + (fields & (S.IDENTIFIER | S.IP | S.TID)).bit_count()
    in_trailer = 1 + (fields & (S.IDENTIFIER | S.ID | S.STREAM_ID | S.CPU)).bit_count()
    places = [
        start + 8 * in_sample if kind == R.SAMPLE else end - 8 * in_trailer
        for kind, start, end in walk_range(records, 0, len(records))
        if kind < R.ATTR
    ]
    copy = bytearray(records)
    for _ in range(times):
        yield bytes(copy)
        for at in places:
            TIME.pack_into(copy, at, TIME.unpack_from(copy, at)[0] + HOUR)


def repeated(file: bytes, times: int, as_pipe: bool) -> Iterator[bytes]:
    entry, attrs, attrs_size, start, size = struct.unpack_from("<5Q", file, 16)
    end, grown = start + size, size * (times - 1)
    if as_pipe:
        yield file[:8] + struct.pack("<Q", 16)
        for at in range(attrs, attrs + attrs_size, entry):
            ids, ids_size = struct.unpack_from("<2Q", file, at + entry - 16)
            body = file[at : at + entry - 16] + file[ids : ids + ids_size]
            yield struct.pack("<IHH", 64, 0, 8 + len(body)) + body
    else:
        yield file[:48] + struct.pack("<Q", size + grown) + file[56:start]
    yield from later_and_later(file[start:end], load(file, attrs + SAMPLE_TYPE_AT), times)
    if not as_pipe:
        table = 16 * int.from_bytes(file[72:104], "little").bit_count()
        for offset, length in struct.iter_unpack("<2Q", file[end : end + table]):
            yield struct.pack("<2Q", offset + grown, length)
        yield file[end + table :]


def copies(name: str, as_pipe: bool = False, size: int = 0) -> Maker:
    """More samples, and no more distinct keys. With `size`, the larger file has that at least."""

    def make(bench: Bench, times: int) -> Iterable[bytes]:
        data = (bench.folder / f"{name}.data").read_bytes()
        return repeated(data, times * (size // SCALE // len(data) + 1), as_pipe)

    return make


def processes(_: Bench, times: int) -> Iterable[bytes]:
    """Short ones, of which few are alive at once."""
    rec, rng = Recording(Attr(FIELDS)), random.Random(1)
    for pid in range(2, 2 + PROCESSES * times):
        rec.fork(pid, 1, time=10 * pid)
        rec.comm(pid, f"job{pid % 8}", time=10 * pid + 1)
        base = BASE + (rng.randrange(1 << 16) << 24)
        for part in range(4):
            rec.mmap2(pid, base + (part << 20), CODE_SIZE, PROGRAM, time=10 * pid + 2)
        for _step in range(8):
            rec.sample(pid=pid, ip=base + 64 * rng.randrange(4096), time=10 * pid + 3, period=1)
        if pid > ALIVE:
            rec.exit(pid - ALIVE + 1, time=10 * pid + 4)
        if pid % (RECORDS_IN_A_ROUND // 16) == 0:
            rec.round()
    return [rec.file()]


def maps(_: Bench, times: int) -> Iterable[bytes]:
    """One process keeps them all, and is sampled in any."""
    rec, rng = Recording(Attr(FIELDS)), random.Random(1)
    places = rng.sample(range(MAPS * times), MAPS * times)
    for time, place in enumerate(places, 1):
        rec.mmap2(2, BASE + place * CODE_SIZE, CODE_SIZE, PROGRAM, time=time)
        for _step in range(8):
            ip = BASE + places[rng.randrange(time)] * CODE_SIZE + 64 * rng.randrange(4096)
            rec.sample(pid=2, ip=ip, time=time, period=1)
        if time % (RECORDS_IN_A_ROUND // 8) == 0:
            rec.round()
    return [rec.file()]


def stacks(_: Bench, times: int) -> Iterable[bytes]:
    """No two samples have the same."""
    rec, rng = Recording(Attr(FIELDS | S.CALLCHAIN)), random.Random(1)
    calls = range(BASE, BASE + CODE_SIZE, 64)
    rec.mmap2(2, BASE, CODE_SIZE, PROGRAM, time=1)
    for time in range(2, 2 + STACKS * times):
        chain = rng.choices(calls, k=20)
        rec.sample(pid=2, ip=chain[0], callchain=[CONTEXT_USER, *chain], time=time, period=1)
        if time % RECORDS_IN_A_ROUND == 0:
            rec.round()
    return [rec.file()]


class Growth(NamedTuple):
    title: str
    make: Maker
    memory_limits: dict[str, float]  # by command
    as_pipe: bool = False


# What is not alive, or not kept, may only fill caches that have a bound.
BOUNDED = 1.5
REPORT = "report --stdio"
CASES = (
    Growth("samples: flat", copies("flat"), {REPORT: BOUNDED}),
    Growth("samples: flat, piped", copies("flat", True), {"script": 1.2}, as_pipe=True),
    Growth(
        "samples: stacks, 2 GB",
        copies("stacks", size=LARGE_FILE),
        {REPORT: BOUNDED, "script": BOUNDED},
    ),
    Growth("processes", processes, {REPORT: BOUNDED, "script": BOUNDED}),
    Growth("maps", maps, {REPORT: SCALE, "script": SCALE}),
    Growth("distinct stacks", stacks, {REPORT: SCALE, "script": BOUNDED}),
)


def measure(bench: Bench, case: Growth) -> None:
    feed = 'cat "$1" | "$0" $2 -i -' if case.as_pipe else 'exec "$0" $2 -i "$1"'
    with tempfile.TemporaryDirectory(dir=bench.folder) as scratch:
        paths = {times: f"{scratch}/{times}.data" for times in (1, SCALE)}
        for times, path in paths.items():
            with open(path, "wb") as file:
                file.writelines(case.make(bench, times))
        for command, limit in case.memory_limits.items():
            runs = (["sh", "-c", feed, str(READ), path, command] for path in paths.values())
            small, large = bench.costs(*runs)
            seconds, memory = large.seconds / small.seconds, large.megabytes / small.megabytes
            print(
                f"{case.title:23}{command.split()[0]:7}{large.seconds:7.3f} s "
                f"{large.megabytes:4.0f} MB  time {seconds:4.1f}x ({TIME_LIMIT})  "
                f"memory {memory:4.2f}x ({limit})  "
                f"{bench.verdict(seconds <= TIME_LIMIT and memory <= limit)}",
                flush=True,
            )
