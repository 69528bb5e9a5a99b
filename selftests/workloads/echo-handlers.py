# SPDX-License-Identifier: GPL-2.0
"""A script for perf that prints all that its handlers get, one value on each line."""

import sys
from typing import Any, Callable


def show(label: str, value: Any) -> None:
    if label.endswith(".values"):
        # perf leaves the third of each unset, unless the recording counts losses.
        value = [(each[0], each[1]) for each in value]
    if isinstance(value, dict) and value and ".callchain" not in label and ".brstack" not in label:
        for key, item in value.items():
            show(f"{label}.{key}", item)
    elif isinstance(value, list) and value and isinstance(value[0], dict):
        for item in value:
            print(label, item)
    else:
        print(label, ascii(value))


def process_event(sample: Any) -> None:
    show("event", sample)


def trace_unhandled(name: str, context: Any, fields: Any, sample: Any) -> None:
    show(name, fields)
    show("event", sample)


def echo(name: str) -> Callable[..., None]:
    return lambda *arguments: print(name, arguments)


NAMES = "trace_begin trace_end context_switch throttle unthrottle stat__interval stat__task-clock"
TABLES = "evsel machine thread comm comm_thread dso symbol sample call_path context_switch"

globals().update({name: echo(name) for name in NAMES.split()})
globals().update({f"{name}_table": echo(name) for name in TABLES.split()})
perf_db_export_mode = perf_db_export_callchains = "tables" in sys.argv
