# SPDX-License-Identifier: GPL-2.0
"""Makes the flight recorder's logs and cores from the layouts in uapi/perfx_flight.h."""

import base64
import struct
import zlib
from collections.abc import Sequence

from perfdata import CONTEXT_KERNEL, KERNEL, padded

MARK = "perfx-flight1"
LINE_BYTES = 144
PAGE = 4096
SHEET = 32768
FIELDS = 0x10187
CALLCHAIN, RAW = 0x20, 0x400
FUNCTION, BLANK, MODULE = range(3)
TEXT, DRIVER = 0xFFFFFFFF81000000, 0xFFFFFFFFC0100000
BUILD_ID = bytes(range(1, 21))
CPUS = 2
CLOCK_ID, RX_ID = 1, 11
RX_FORMAT = (
    "name: rx\nID: 61440\nformat:\n"
    "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
    "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
    "\tfield:u32 seq;\toffset:8;\tsize:4;\tsigned:0;\n\n"
    'print fmt: "seq=%u", REC->seq\n'
)


def record(kind: int, body: bytes, misc: int = 0) -> bytes:
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def machine() -> bytes:
    layout = "<QQIII20s72s72s72s"
    names = b"6.12.0-test", b"x86_64", b"guest"
    body = struct.pack(layout, TEXT - 0x1000000, TEXT + 0x500, CPUS, CPUS, 20, BUILD_ID, *names)
    return record(0x70780001, body)


def stamp(started: int, elapsed: int) -> bytes:
    return record(0x70780003, struct.pack("<QQ", started, elapsed))


def event(first_id: int, name: str, text: str = "") -> bytes:
    kind, config, fields = (2, 61440, FIELDS | RAW) if text else (1, 0, FIELDS)
    attr = struct.pack("<IIQQQQQ16x", kind, 64, config, 1, fields | CALLCHAIN, 4, 1 << 18)
    strings = padded(f"{name}\0{text}" if text else name)
    return record(0x70780002, struct.pack("<QQ", first_id, CPUS) + attr + strings)


def code(name: str, start: int, size: int, since: int = 0, until: int = 0) -> bytes:
    kind = BLANK if not name else MODULE if name.startswith("[") else FUNCTION
    head = struct.pack("<QQQQQII", 0x70657266785F6364, 0, start, since, until, size, kind)
    return record(78, head + padded(name))


def sample(
    time: int, seq: int | None, frames: Sequence[int] = (DRIVER + 4,), cpu: int = 0, **task: object
) -> bytes:
    """An rx event, or without `seq` a clock's. `task` may have a name, a pid and a tid."""
    tid, name = task.get("tid", 7), str(task.get("name", "job"))
    first_id = CLOCK_ID if seq is None else RX_ID
    who = struct.pack("<II", task.get("pid", tid), tid)
    body = struct.pack("<QQ", first_id + cpu, frames[0]) + who + struct.pack("<QQQ", time, cpu, 1)
    body += struct.pack(f"<{len(frames) + 2}Q", len(frames) + 1, CONTEXT_KERNEL, *frames)
    if seq is not None:
        body += struct.pack("<IH2xiI", 12, 61440, tid, seq)
    return record(9, body + struct.pack("<16sQ", name.encode(), 0), KERNEL)


def about() -> list[bytes]:
    return [machine(), event(CLOCK_ID, "cpu-clock"), event(RX_ID, "net:rx", RX_FORMAT)]


def names() -> list[bytes]:
    return [code("[net]", DRIVER, PAGE), code("net_poll [net]", DRIVER, 64), code("idle", TEXT, 64)]


def pack(data: bytes) -> bytes:
    words = (data[at : at + 8] for at in range(0, len(data), 8))
    return b"".join(
        bytes([sum(1 << n for n, byte in enumerate(word) if byte), *filter(None, word)])
        for word in words
    )


def log_lines(blocks: Sequence[bytes], dump: int = 0x1234) -> list[str]:
    """A dump with one block for each entry."""
    parts = []
    for packed in map(pack, blocks):
        pieces = [packed[at : at + LINE_BYTES] for at in range(0, len(packed), LINE_BYTES)]
        parts += [(n + 1, len(pieces), piece) for n, piece in enumerate(pieces)]
    texts = (
        f"{dump:08x} {n + 1}/{len(parts)} {part}/{of} {base64.b64encode(data).decode().strip('=')}"
        for n, (part, of, data) in enumerate(parts)
    )
    return [f"{MARK} {text} {zlib.crc32(text.encode()):08x}" for text in texts]


def announcement(count: int) -> str:
    """What precedes a dump with `count` records from the rings."""
    return f"perfx: the newest {count} records follow; read them with 'perfx-read script -i LOG'"


class Memory:
    """A machine's, from address 0, in which pages are handed out backward."""

    def __init__(self, pages: int = 64, started: int = 1) -> None:
        self.data = bytearray(pages * PAGE)
        self.free = len(self.data)
        self.words: list[int] = []
        self.started = started

    def store(self, data: bytes) -> list[int]:
        addresses = []
        for at in range(0, len(data), PAGE):
            self.free -= PAGE
            self.data[self.free : self.free + len(data[at : at + PAGE])] = data[at : at + PAGE]
            addresses.append(self.free)
        return addresses

    def add_shelf(self, records: Sequence[bytes]) -> None:
        used = b"".join(records)
        pages = self.store(struct.pack("<II", len(used), len(used)) + used)
        self.words += [0, len(pages), 0, 0, 0, 0, 0, 0, *pages]

    def add_ring(
        self, cpu: int, records: Sequence[bytes], open_one: int | None = None, lost: int = 0
    ) -> None:
        """Two pages. The record at the index `open_one` was never finished."""
        ring, head, published, claim = bytearray(2 * PAGE), 0, None, 0
        for index, each in enumerate(records):
            if index == open_one:
                published, claim = head, len(each) << 32 | (head - len(each)) % 2**32
                each = b"\xee" * len(each)
            head -= len(each)
            for n, byte in enumerate(each):
                ring[(head + n) % len(ring)] = byte
        nest = published is not None
        claims = 0, claim, *[0] * 6
        state = struct.pack("<qqqQ8Q", head, published if nest else head, lost, nest, *claims)
        at = self.store(state)[0]
        self.words += [1, 2, cpu, at, at + 8, at + 24, at + 32, at + 16, *self.store(bytes(ring))]

    def add_atlas(self, address: int = SHEET) -> None:
        head = b"perfx-flight1-at" + struct.pack("<QQIIQ", address, self.started, PAGE, 8, 0)
        sheet = head + struct.pack(f"<{len(self.words) + 1}Q", len(self.words), *self.words)
        self.data[address : address + len(sheet)] = sheet

    def core(self, ranges: Sequence[tuple[int, int]] = ()) -> bytes:
        """An ELF core with a segment for each range, or one for all."""
        ranges = ranges or [(0, len(self.data))]
        head = b"\x7fELF\2\1\1" + bytes(9)
        head += struct.pack("<HHIQQQIHHHHHH", 4, 62, 1, 0, 64, 0, 0, 64, 56, len(ranges), 0, 0, 0)
        offset = 64 + 56 * len(ranges)
        for start, end in ranges:
            head += struct.pack("<IIQQQQQQ", 1, 7, offset, 0, start, end - start, end - start, 0)
            offset += end - start
        return head + b"".join(self.data[start:end] for start, end in ranges)


def machine_memory(count: int = 3, pages: int = 64) -> Memory:
    """With `count` packets on CPU 0."""
    memory = Memory(pages)
    memory.add_shelf(about() + names())
    memory.add_ring(0, [sample(1000 + seq, seq) for seq in range(count)])
    return memory
