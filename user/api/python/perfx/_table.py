# SPDX-License-Identifier: GPL-2.0
"""Choosing the columns of a table."""

from collections.abc import Callable, Sequence

from perfx import _native
from perfx._values import Event, Kind

Column = tuple[str] | tuple[str, str, int]

SAMPLE_COLUMNS = tuple("event time period pid tid cpu comm ip symbol dso kernel stack".split())
STACK_COLUMNS = tuple("stack depth ip symbol dso kernel inlined".split())
BATCH_ROWS = 1 << 18
BATCH_ROWS_MAX = 1 << 24

# PERF_SAMPLE_CPU and PERF_SAMPLE_CALLCHAIN
_OPTIONAL = {"cpu": 1 << 7, "stack": 1 << 5}

# Where events disagree on a field's sign, the column is signed.
_WIDER = {
    frozenset({Kind.UNSIGNED, Kind.SIGNED}): Kind.SIGNED,
    frozenset({Kind.UNSIGNED_ARRAY, Kind.SIGNED_ARRAY}): Kind.SIGNED_ARRAY,
}


def usual_columns(events: Sequence[Event]) -> list[str]:
    """Without those that would be all nulls, which pandas keeps as eight bytes each."""
    return [
        name
        for name in SAMPLE_COLUMNS
        if name not in _OPTIONAL or any(event.sample_type & _OPTIONAL[name] for event in events)
    ]


def _field_column(name: str, events: Sequence[Event], built_in: Sequence[str]) -> Column:
    key = name.removeprefix("fields.")
    kinds = frozenset(
        kind
        for event in events
        for field, kind in event.fields.items()
        if key in (field, f"{event.name}.{field}")
    )
    if not kinds:
        fields = sorted({field for event in events for field in event.fields} - set(built_in))
        raise ValueError(f"there is no column {name!r}; there are {' '.join([*built_in, *fields])}")
    if len(kinds) > 1 and kinds not in _WIDER:
        raise ValueError(f"events disagree on the type of {name!r}; write EVENT.{key}")
    return name, key, _WIDER.get(kinds, max(kinds))


class Table:
    """Columns for whatever takes an Arrow stream. Each use reads the recording, in batches."""

    def __init__(
        self,
        names: Sequence[str],
        events: Sequence[Event] | None,
        batch_rows: int,
        begin: Callable[[], _native.Reader],
        finish: Callable[[_native.Reader], None],
    ) -> None:
        """Without `events`, it is the table of stacks."""
        if not 1 <= batch_rows <= BATCH_ROWS_MAX:
            raise ValueError(f"batch_rows must be from 1 to {BATCH_ROWS_MAX}")
        if len(set(names)) < len(names):
            raise ValueError("a column is named twice")
        built_in = _native.columns(events is None)
        self.names = tuple(names)
        self._columns = tuple(
            (name,) if name in built_in else _field_column(name, events or (), built_in)
            for name in names
        )
        self._how = (events is None, batch_rows, begin, finish)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return _native.stream(self._columns, *self._how)

    def __repr__(self) -> str:
        return f"<perfx.Table of {', '.join(self.names)}>"
