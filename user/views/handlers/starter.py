# SPDX-License-Identifier: GPL-2.0
"""Writes the script that `script -g python` gives. Names from the recording never become code."""

import keyword
import re

# A field's name, and the function of perf's module Core that spells its values, or "".
Field = tuple[str, str]

COMMON = (
    "event_name context common_cpu common_secs common_nsecs common_pid common_comm "
    "common_callchain"
).split()
TAKEN = {*COMMON, "perf_sample_dict", "show", "flag_str", "symbol_str"}

HEAD = '''\
# A start for a script. Run it with: perfx-read script -s perf-script.py
#
# Each tracepoint has a handler, named SYSTEM__EVENT, that gets its fields as arguments.
# Delete the handlers that you do not need, and the last argument where you do not use it.

import os
import sys

sys.path.append(os.environ["PERF_EXEC_PATH"] + "/scripts/python/Perf-Trace-Util/lib/Perf/Trace")

from perf_trace_context import *

try:
    from Core import *
except ImportError:  # It comes with perf. Without it, flags are shown as numbers.
    flag_str = symbol_str = lambda event, field, value: value


def trace_begin():
    print("in trace_begin")


def trace_end():
    print("in trace_end")


def pairs(values, between):
    return between.join(f"{name}={value}" for name, value in values)


def show_sample(perf_sample_dict):
    print("Sample: {" + pairs(sorted(perf_sample_dict["sample"].items()), ", ") + "}")


def show_calls(calls):
    for call in calls:
        line = f"\\t[{call['ip']:x}]"
        if "sym" in call:
            line += f" {call['sym']['name']}+{call['sym_off']:#x} ({call['dso']})"
        if "sym_srcline" in call:
            line += " " + call["sym_srcline"]
        print(line)
    print()


def show(event_name, cpu, secs, nsecs, pid, comm, perf_sample_dict, fields):
    print(f"{event_name:20} {cpu:5} {secs:05}.{nsecs:09} {pid:8} {comm:20}", pairs(fields, ", "))
    show_sample(perf_sample_dict)
    show_calls(perf_sample_dict["callchain"])


def process_event(param_dict):
    """Gets the samples of all events but tracepoints."""
    print(param_dict["ev_name"], param_dict["comm"], param_dict.get("symbol", "[unknown]"))
    show_sample(param_dict)
    show_calls(param_dict["callchain"])


def trace_unhandled(event_name, context, event_fields_dict, perf_sample_dict):
    """Gets those of the tracepoints that have no handler."""
    print(pairs(sorted(event_fields_dict.items()), " "))
    show_sample(perf_sample_dict)
'''


def identifier(name: str, taken: set[str]) -> str:
    word = re.sub(r"\W|^(?=\d|$)", "_", name, flags=re.ASCII)
    while word in taken or keyword.iskeyword(word) or word == "__debug__":
        word += "_"
    taken.add(word)
    return word


def handler(event: str, fields: list[Field], functions: set[str]) -> str:
    taken = set(TAKEN)
    words = [identifier(name, taken) for name, _ in fields]
    function = identifier(event, functions)
    lines = [f"def {function}(", f"    {', '.join(COMMON[:5])},", f"    {', '.join(COMMON[5:])},"]
    lines += [f"    {word}," for word in words] + ["    perf_sample_dict,", "):"]
    lines += [f"    show(event_name, {', '.join(COMMON[2:7])}, perf_sample_dict, ["]
    for (name, spell), word in zip(fields, words):
        value = f"{spell}(event_name, {name!a}, {word})" if spell else word
        lines += [f"        ({name!a}, {value}),"]
    lines += ["    ])"]
    if function != event:
        lines += ["", "", f"globals()[{event!a}] = {function}"]
    return "\n\n" + "\n".join(lines) + "\n"


def script(events: list[tuple[str, list[Field]]]) -> bytes:
    functions: set[str] = set()
    handlers = [handler(name, fields, functions) for name, fields in dict(events).items()]
    return "".join([HEAD, *handlers]).encode()
