# SPDX-License-Identifier: GPL-2.0
"""Reads perf.data.

for sample in perfx.open("perf.data"):
    print(sample.comm, sample.symbol)

polars.DataFrame(perfx.open("perf.data"))
"""

from perfx import _native
from perfx._recording import Recording, open
from perfx._table import Table
from perfx._values import Branch, DamageError, Error, Event, FormatError, Frame, Kind, Notice
from perfx._values import Record, Sample

__version__: str = _native.version

__all__ = [
    "Branch",
    "DamageError",
    "Error",
    "Event",
    "FormatError",
    "Frame",
    "Kind",
    "Notice",
    "Record",
    "Recording",
    "Sample",
    "Table",
    "open",
]
