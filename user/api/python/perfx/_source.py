# SPDX-License-Identifier: GPL-2.0
"""Where a recording's bytes come from, so that each pass can open them again."""

import io
import os
import stat
import weakref
from typing import IO

from perfx._native import Reader
from perfx._values import Error

Input = str | os.PathLike[str] | bytes | bytearray | memoryview | int | IO[bytes]


def _descriptor(file: IO[bytes]) -> int | None:
    """That of a plain file or pipe. One that unpacks, or lies in an archive, has another's."""
    raw = file.raw if isinstance(file, io.BufferedReader | io.BufferedRandom) else file
    return raw.fileno() if isinstance(raw, io.FileIO) else None


class Source:
    def __init__(self, given: Input) -> None:
        self.name = "the input"
        self._path: bytes | None = None
        self._fd: int | None = None
        self._data = b""
        if isinstance(given, str | os.PathLike):
            self.name = os.fspath(given)
            if self.name == "-":
                self._own(0)
            else:
                self._path = os.fsencode(os.path.join(os.getcwd(), self.name))
        elif isinstance(given, bytes | bytearray | memoryview):
            self._data = bytes(given)
        elif isinstance(given, int):
            self._own(given)
        elif isinstance(given, io.TextIOBase) or not hasattr(given, "read"):
            raise TypeError("a recording is a path, bytes, a descriptor or a binary file")
        elif (fd := _descriptor(given)) is not None:
            self._own(fd)
        else:
            self._data = given.read()
        self._identity = self._identify()
        self.is_live = bool(self._identity) and self._identity[0] not in (
            stat.S_IFREG,
            stat.S_IFDIR,
        )

    def _own(self, fd: int) -> None:
        self._fd = os.dup(fd)
        self._release = weakref.finalize(self, os.close, self._fd)

    def _identify(self) -> tuple[int, ...]:
        """Empty for memory, and for a path that names no file by itself, such as "log@2"."""
        place = self._path if self._fd is None else self._fd
        if place is None or not os.path.exists(place):
            return ()
        found = os.stat(place)
        return stat.S_IFMT(found.st_mode), found.st_ino, found.st_size, found.st_mtime_ns

    def open(self, reader: Reader) -> bool:
        if self._path is not None:
            return reader.open_path(self._path)
        return reader.open_memory(self._data) if self._fd is None else reader.open_fd(self._fd)

    def check_again(self) -> None:
        if self.is_live:
            raise ValueError(f"{self.name} is a pipe, which can be read once; save it to a file")
        if self._identify() != self._identity:
            raise Error(f"{self.name} has changed since it was opened; open it again")

    def close(self) -> None:
        self._data = b""
        if self._fd is not None:
            self._release()
