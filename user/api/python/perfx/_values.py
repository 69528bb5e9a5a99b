# SPDX-License-Identifier: GPL-2.0
"""What a recording gives. None stands for whatever it does not have.

Later releases may add attributes, so take them by name. The native module fills these in by place.
"""

import enum
from dataclasses import dataclass
from typing import Any, NamedTuple


class Frame(NamedTuple):
    """One function that was running. `file` and `line` need `lines=True`."""

    ip: int
    symbol: str | None
    dso: str | None
    symoff: int | None
    dsoff: int | None
    kernel: bool
    inlined: bool
    file: str | None
    line: int | None


class Branch(NamedTuple):
    source: Frame
    target: Frame
    predicted: bool | None
    cycles: int


@dataclass(slots=True)
class Sample:
    """One sample. `time` is in nanoseconds, and `stack` starts with the innermost frame."""

    event: str
    time: int | None
    period: int
    pid: int | None
    tid: int | None
    cpu: int | None
    comm: str
    frame: Frame
    stack: tuple[Frame, ...]
    fields: dict[str, Any]
    id: int | None
    branches: tuple[Branch, ...] = ()
    payload: bytes | None = None
    stream_id: int | None = None
    addr: int | None = None
    phys_addr: int | None = None
    data_src: int | None = None
    weight: int | None = None
    ins_lat: int | None = None
    retire_lat: int | None = None
    transaction: int | None = None
    data_page_size: int | None = None
    code_page_size: int | None = None
    cgroup_id: int | None = None
    cgroup: str | None = None
    state: str | None = None
    preemptor: str | None = None
    uregs: dict[int, int] | None = None
    iregs: dict[int, int] | None = None

    @property
    def ip(self) -> int:
        return self.frame.ip

    @property
    def symbol(self) -> str | None:
        return self.frame.symbol

    @property
    def dso(self) -> str | None:
        return self.frame.dso


class Record(NamedTuple):
    """A record as it was written, but in this machine's byte order. `data` has its header too."""

    type: int
    name: str
    offset: int
    event: str | None
    data: bytes


class Kind(enum.IntEnum):
    """Of a tracepoint's field."""

    UNSIGNED = 0
    SIGNED = 1
    STRING = 2
    UNSIGNED_ARRAY = 3
    SIGNED_ARRAY = 4


class Event(NamedTuple):
    """`type`, `config` and `sample_type` are as in struct perf_event_attr."""

    name: str
    type: int
    config: int
    sample_type: int
    fields: dict[str, Kind]


class Error(Exception):
    """A fault of a recording, at `offset` in it if that is known."""

    def __init__(self, message: str, offset: int | None = None) -> None:
        super().__init__(message)
        self.offset = offset


class FormatError(Error):
    """It is no recording, or cannot be decoded any further."""


class DamageError(Error):
    """Raised after all that is intact has been given."""


class Notice(UserWarning):
    """What the command would say on standard error, such as that records were lost."""
