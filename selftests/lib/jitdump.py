# SPDX-License-Identifier: GPL-2.0
"""Builds jitdumps and Go function tables byte by byte, without perfx's code."""

from collections.abc import Sequence

from perfdata import pack

LOAD, MOVE, LINES, CLOSE, UNWINDING = range(5)
V8_PADDING = 0xDEADBEEF


class Jitdump:
    """`parts` holds the header and each record; a test may edit them."""

    def __init__(self, pid: int, order: str = "<", cycles: bool = False, padding: int = 0) -> None:
        self.pid, self.order = pid, order
        self.parts = [pack(order, "IIIIIIQQ", 0x4A695444, 1, 40, 62, padding, pid, 0, cycles)]

    def add(self, kind: int, time: int, body: bytes) -> None:
        self.parts.append(pack(self.order, "IIQ", kind, 16 + len(body), time) + body)

    def load(self, time: int, address: int, size: int, name: str, code: bytes = b"") -> None:
        fields = (self.pid, self.pid, address, address, size, len(self.parts))
        body = pack(self.order, "IIQQQQ", *fields) + name.encode() + b"\0"
        self.add(LOAD, time, body + code.ljust(size, b"\x90"))

    def move(self, time: int, old: int, new: int, size: int) -> None:
        self.add(
            MOVE, time, pack(self.order, "IIQQQQQ", self.pid, self.pid, new, old, new, size, 0)
        )

    def lines(self, time: int, address: int, rows: Sequence[tuple[int, int, bytes]]) -> None:
        """Rows are (address, line, file), for the function that is loaded next."""
        body = pack(self.order, "QQ", address, len(rows))
        for start, line, file in rows:
            body += pack(self.order, "QII", start, line, 0) + file + b"\0"
        self.add(LINES, time, body)

    def unwinding(self, time: int, size: int, frame: int) -> None:
        """For the next function, of `size` bytes of x86-64: its frame is `frame` bytes."""
        cie = bytes(4) + b"\1zR\0\1\x78\x10\1\x1b" + bytes([0x0C, 7, frame, 0x90, 1, 0, 0])
        table = pack(self.order, "I", len(cie)) + cie
        to_code = -(size + -size % 8) - len(table) - 8
        table += pack(self.order, "IIIIII", 16, len(table) + 4, to_code, size, 0, 0)
        sizes = pack(self.order, "QQQ", len(table) + 20, 20, 0)
        self.add(UNWINDING, time, sizes + table + bytes(20))

    def encode(self) -> bytes:
        return b"".join(self.parts)


def go_table(magic: int = 0xFFFFFFF1) -> bytes:
    """The layout of Go 1.18 or 1.20, with one function of 32 bytes at 0x1000."""
    names, units, files = b"main.main\0\0\0", bytes(4), b"main.go\0"
    values = bytes([0, 2, 32, 0, 22, 32, 0, 0])
    index = pack("<", "III", 0, 12, 32) + pack("<", "IIIIIIIIIII", 0, 0, 0, 0, 1, 1, 4, 0, 0, 0, 0)
    parts = [names, units, files, values, index]
    offsets = [72 + sum(map(len, parts[:n])) for n in range(len(parts))]
    return pack("<", "IHBBQQQQQQQQ", magic, 0, 1, 8, 1, 1, 0x1000, *offsets) + b"".join(parts)
