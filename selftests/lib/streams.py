# SPDX-License-Identifier: GPL-2.0
"""Small recordings for tests of the reader, and ways to see what was read from them."""

import struct
from pathlib import Path

from compare import Lab, Result
from perfdata import Attr, R, Recording, S

PID = 100
BASE = 0x400000
WITH_ID = S.IDENTIFIER | S.IP | S.TID | S.TIME | S.PERIOD
LIST_IPS = "script -F ip -G"


def job(*attrs: Attr, samples: int = 6, order: str = "<") -> Recording:
    """One process whose n-th sample is at BASE + n, with a round after every fourth."""
    rec = Recording(*(attrs or [Attr(name="cpu-clock", ids=[1])]), order=order)
    rec.comm(PID, "job", time=1)
    rec.mmap2(PID, BASE, 0x10000, "/missing/job", time=2)
    for n in range(samples):
        rec.sample(n % len(rec.attrs), pid=PID, ip=BASE + n, time=1000 + n)
        if n % 4 == 3:
            rec.round()
    return rec


def two_events(first: int = WITH_ID, second: int = WITH_ID) -> tuple[Attr, Attr]:
    return Attr(first, ids=[1], name="cpu-clock"), Attr(second, config=2, ids=[2], name="faults")


def save(lab: Lab, data: bytes, name: str = "test.data") -> Path:
    path = lab.folder / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(data)
    return path


def patched(data: bytes, at: int, layout: str, *values: int) -> bytes:
    new = struct.pack("<" + layout, *values)
    return data[:at] + new + data[at + len(new) :]


def numbers(result: Result) -> list[int]:
    """Which of job()'s samples the output of LIST_IPS shows."""
    return [int(word, 16) - BASE for word in result.out.split()]


def trace_format(name: str, tracepoint: int, fields: str, text: str) -> bytes:
    """`fields` is "DECLARATION:SIZE, ..."; they lie one after another, behind the common ones."""
    common = "unsigned short common_type:2, u8 common_flags:1, u8 common_preempt_count:1"
    lines, offset = "", 0
    for group in f"{common}, int common_pid:4", fields:
        for declaration, size in (field.split(":") for field in group.split(", ")):
            signed = int(declaration.startswith(("int", "long", "pid_t")))
            lines += f"\tfield:{declaration};\toffset:{offset};\tsize:{size};\tsigned:{signed};\n"
            offset += int(size)
        lines += "\n"
    return f"name: {name}\nID: {tracepoint}\nformat:\n{lines}print fmt: {text}\n".encode()


def tracing_file(
    system: str, formats: list[bytes], order: str = "<", strings: bytes = b""
) -> bytes:
    def block(width: str, data: bytes) -> bytes:
        return struct.pack(order + width, len(data)) + data

    page = b"\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n"
    data = b"\x17\x08Dtracing0.5\0" + struct.pack(order + "?BI", order == ">", 8, 4096)
    data += b"header_page\0" + block("Q", page) + b"header_event\0" + block("Q", b"")
    data += struct.pack(order + "II", 0, 1) + system.encode() + b"\0"
    data += struct.pack(order + "I", len(formats)) + b"".join(block("Q", one) for one in formats)
    return data + block("I", b"") + block("I", strings)


def tracing_data(tracepoint: int, order: str = "<") -> bytes:
    """The format of demo:tick, whose payload is 8 bytes of common fields and a u32."""
    tick = trace_format("tick", tracepoint, "u32 count:4", '"count=%u", REC->count')
    return tracing_file("demo", [tick], order)


def ticks(order: str = "<") -> Recording:
    """Three samples of demo:tick, with counts from 1000 on. It lacks the tracing data."""
    fields = WITH_ID | S.CPU | S.RAW
    rec = job(Attr(fields, type=2, config=77, period=1, ids=[1]), samples=0, order=order)
    for n in range(3):
        rec.sample(pid=PID, ip=BASE + n, time=10 + n, raw=rec.pack("HHII", 77, 0, PID, 1000 + n))
    return rec


def unflushed(size: int) -> Recording:
    """A block of samples of which the last COMPRESSED record, of `size` bytes, has only a part."""
    rec = job(samples=3000)
    first = len(rec.records) - 2500
    block = b"".join(rec.records[first:])
    del rec.records[first:]
    rec.compress()
    rec.add(R.COMPRESSED, ((len(block) << 3).to_bytes(3, "little") + block)[: size - 8])
    return rec
