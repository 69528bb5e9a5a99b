# SPDX-License-Identifier: GPL-2.0
"""A recording, and its passes."""

import json
import os
import threading
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

from perfx._native import Reader
from perfx._source import Input, Source
from perfx._table import BATCH_ROWS, STACK_COLUMNS, Table, usual_columns
from perfx._values import Branch, DamageError, Event, FormatError, Frame, Kind, Notice
from perfx._values import Record, Sample

Item = str | int | os.PathLike[str]
Option = Item | Iterable[Item] | None

_LISTS = "cpu pid tid comms dsos symbols".split()
_PATHS = "symfs kallsyms vmlinux buildid-dir guestmount guestkallsyms".split()

# enum perfx_error
_OK, _USAGE, _SYSTEM, _MEMORY, _FORMAT, _DAMAGED = range(6)


def _spell(value: Item | Iterable[Item]) -> bytes:
    if isinstance(value, bool):
        return b"yes" if value else b"no"
    if isinstance(value, str | os.PathLike):
        return os.fsencode(value)
    if isinstance(value, int):
        return b"%d" % value
    if isinstance(value, bytes) or not isinstance(value, Iterable):
        raise TypeError(f"an option is text, a number, a path or a list of those, not {value!r}")
    items = [_spell(item) for item in value]
    if not items or any(b"," in item for item in items):
        raise ValueError("a list must have items, without commas; for others use 'file://PATH'")
    return b",".join(items)


def _settings(name: str, value: Item | Iterable[Item]) -> list[tuple[str, bytes]]:
    is_list = isinstance(value, Iterable) and not isinstance(value, str | bytes)
    if isinstance(value, Iterable) and is_list and name == "filter":
        return [(name, _spell(item)) for item in value]
    if is_list and name not in _LISTS:
        raise TypeError(f"{name} takes one value, not a list")
    # Files are read when they are needed, by when the folder may have changed.
    return [(name, os.path.join(os.getcwdb() if name in _PATHS else b"", _spell(value)))]


class Recording:
    """See `open()`. Each loop, tally or table is a pass of its own, and a pipe allows one."""

    events: list[Event]
    features: dict[str, str | bytes]
    """The header, by names such as "hostname": text where it is one value, and else bytes."""
    lost: int
    """How many records the recorder lost. This and `notices` are known once a pass has ended."""
    notices: list[str]

    def __init__(self, source: Input, lines: bool, strict: bool, options: dict[str, Option]):
        self._lines, self._strict = lines, strict
        self._options = [
            setting
            for name, value in options.items()
            if value is not None
            for setting in _settings(name.replace("_", "-"), value)
        ]
        self._source = Source(source)
        self._lock = threading.Lock()
        self._is_closed = False
        self.lost, self.notices = 0, []
        self._unused: Reader | None = self._open()

    def _open(self) -> Reader:
        reader = Reader(Sample, Frame, Branch, self._lines)
        is_set = all(reader.set(*option) for option in self._options)
        if not is_set or not self._source.open(reader):
            self._check(reader)
        self._take_header(reader)
        return reader

    def _take_header(self, reader: Reader) -> None:
        events, features = reader.header()
        self.events = [
            Event(name, kind, config, bits, {field: Kind(of) for field, of in fields.items()})
            for name, kind, config, bits, fields in events
        ]
        self.features = {name.lower(): value for name, value in features.items()}

    def _check(self, reader: Reader) -> None:
        kind, message, offset, errnum, _, _ = reader.outcome()
        place = "" if offset is None else f"offset {offset:#x}: "
        if kind == _USAGE:
            raise ValueError(message)
        if kind == _SYSTEM:
            raise OSError(errnum, message)
        if kind == _MEMORY:
            raise MemoryError(message)
        if kind == _DAMAGED and self._strict:
            remedy = "; open it with strict=False to make do with what is intact"
            raise DamageError(f"{self._source.name}: {place}{message}{remedy}", offset)
        if kind not in (_OK, _DAMAGED):
            raise FormatError(place + message, offset)

    def _begin(self) -> Reader:
        with self._lock:
            reader, self._unused = self._unused, None
        if self._is_closed:
            raise ValueError("the recording is closed")
        if reader:
            return reader
        self._source.check_again()
        return self._open()

    def _finish(self, reader: Reader) -> None:
        try:
            known = self.notices
            *_, self.lost, self.notices = reader.outcome()
            self._check(reader)
            self._take_header(reader)
            for line in self.notices:
                if line not in known:
                    warnings.warn(line, Notice, stacklevel=3)
        finally:
            reader.close()

    def __iter__(self) -> Iterator[Sample]:
        """The samples, in time order."""
        reader = self._begin()
        take = reader.next_sample
        while (sample := take()) is not None:
            yield sample
        self._finish(reader)

    def records(self) -> Iterator[Record]:
        """Every record, in the order in which they were written."""
        reader = self._begin()
        while record := reader.next_record(self._source.is_live):
            yield Record(*record)
        self._finish(reader)

    def tally(self, *keys: str) -> list[dict[str, Any]]:
        """The rows of a report by these sort keys: for each event in turn, the largest first."""
        reader = self._begin()
        if not reader.tally(",".join(keys or ("comm", "dso", "symbol"))):
            if reader.outcome()[0] == _USAGE:
                self._unused = reader
            self._check(reader)
        rows = [json.loads(row) for row in iter(reader.next_row, None)]
        self._finish(reader)
        return rows

    def columns(self, *names: str, batch_rows: int = BATCH_ROWS) -> Table:
        """A row for each sample. A name may also be that of a tracepoint's field."""
        chosen = names or usual_columns(self.events)
        return Table(chosen, self.events, batch_rows, self._begin, self._finish)

    def stacks(self, *names: str, batch_rows: int = BATCH_ROWS) -> Table:
        """A row for each frame of each distinct stack, to be joined by the column "stack"."""
        return Table(names or STACK_COLUMNS, None, batch_rows, self._begin, self._finish)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.columns().__arrow_c_stream__(requested_schema)

    def close(self) -> None:
        """No further pass can begin. Those that have begun may go on."""
        self._is_closed = True
        self._unused = None
        self._source.close()

    def __enter__(self) -> "Recording":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<perfx.Recording {self._source.name!r}>"


def open(
    source: Input = "perf.data", *, lines: bool = False, strict: bool = True, **options: Option
) -> Recording:
    """Opens a recording: a path, a descriptor, a binary file, or its bytes.

    The options are those of perfx_set() in libperfx(3), with "_" for "-": for example
    `comms=["nginx"]`, `time="10%-20%"` or `symfs="root"`. With `lines`, frames have their source
    lines. Unless `strict`, damage is a warning and not a `DamageError`.
    """
    return Recording(source, lines, strict, options)
