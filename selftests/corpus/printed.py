# SPDX-License-Identifier: GPL-2.0
"""Turns what `perf script -D` prints into samples of the corpus's form.

It prints each record's dump, and then a line for each sample that the record stands for. This
file shares nothing with the code that makes the cases, and sees only their lists of events.
"""

import re
from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]

# perf's numbers, in order.
REGISTER_ABIS = ("none", "32-bit", "64-bit")
BRANCH_TYPES = ("", "COND", "UNCOND", "IND", "CALL", "IND_CALL", "RET", "SYSCALL", "SYSRET")
SPECULATIONS = ("", "SPEC_WRONG_PATH", "NON_SPEC_CORRECT_PATH", "SPEC_CORRECT_PATH")

# In the order of a line: what sample_type must have, the names for -F, and their text.
COLUMNS = (
    ("TID", "comm,pid,tid", r"(?P<comm>\S.*?) +(?P<pid>-?\d+)/(?P<tid>-?\d+) +"),
    ("CPU", "cpu", r"\[(?P<cpu>-?\d+)\] +"),
    ("", "misc", r"(?P<mode>[KU]) +"),
    ("TIME", "time", r"(?P<seconds>\d+)\.(?P<nanoseconds>\d{9}): +"),
    ("", "period,event", r"(?P<period>\d+) +(?P<event>\S+): *(?P<trace>\w+=\w+)? *"),
    ("CGROUP", "cgroup", r"(?P<cgroup_path>\S+) *"),
    ("IP", "ip,sym,dso,dsoff", r"(?P<ip>\w+) \S+ \((?P<binary>.*?)(\+(?P<offset>0x\w+))?\) *"),
)


def columns(events: list[Json]) -> list[tuple[str, str, str]]:
    """perf refuses a column that the first event lacks."""
    return [column for column in COLUMNS if column[0] in ("", *events[0]["sample_type"])]


def arguments(events: list[Json]) -> list[str]:
    words = ["script", "-D", "-G", "--ns", "-F", ",".join(names for _, names, _ in columns(events))]
    if "RAW" in events[0]["sample_type"]:
        # In one list with the others, the hyphen would make perf keep its default columns.
        words += ["-F", "trace:+trace" if ":" in events[0]["name"] else "sw:+bpf-output"]
    return words


def word(digits: str) -> str:
    return hex(int(digits, 16))


def count(digits: str) -> str:
    return str(int(digits, 16))


def below(dump: str, title: str) -> str:
    """The lines of four dots or more that follow a line of three."""
    found = re.search(rf"(?m)^\.\.\. {title}.*\n((?:\.{{4,}} .*\n)*)", dump)
    return found[1] if found else ""


def branch_stack(dump: str) -> list[Json]:
    entry = r": (\w+) -> (\w+) (\d+) cycles (.)(.)(.)(.) 0 (\w*) (\w*)"
    entries = [
        {"from": word(source), "to": word(target), "cycles": int(cycles)}
        | {name: int(on != " ") for name, on in zip(("mispred", "predicted", "abort", "in_tx"), on)}
        | {"type": BRANCH_TYPES.index(kind), "spec": SPECULATIONS.index(spec)}
        for source, target, cycles, *on, kind, spec in re.findall(entry, dump)
    ]
    for n, counters in enumerate(re.findall(r": (\w+)", below(dump, "branch stack counters"))):
        entries[n]["counters"] = word(counters)
    return entries


def registers(dump: str, kind: str) -> Json:
    abi = re.search(rf"{kind} regs: mask \w+ ABI (\S+)", dump)
    values = re.findall(r"0x\w+", below(dump, f"{kind} regs"))
    return {"abi": REGISTER_ABIS.index(abi[1]) if abi else 0, "values": list(map(word, values))}


def reading(dump: str) -> Json:
    out: Json = {f"time_{kind}": count(n) for kind, n in re.findall(r"\. time (\w+) (\w+)", dump)}
    out["values"] = [
        {"id": count(id_), "value": count(value)} | ({"lost": lost} if lost else {})
        for id_, value, lost in re.findall(r"id (\w+), value (\w+)(?:, lost (\d+))?", dump)
    ]
    return out


def page_size(text: str) -> str:
    return "0" if text == "N/A" else str(int(text[:-1]) << 10 * "BKMG".index(text[-1]))


def from_dump(stored: str, dump: str, fields: list[str]) -> Json:
    """`stored` is the record's bytes in hex."""
    out = Json()
    for key, pattern, form in (
        ("data_src", r"data_src: (\w+)", word),
        ("phys_addr", r"phys_addr: (\w+)", word),
        ("transaction", r"transaction: (\w+)", word),
        ("weight", r"weight: (\d+)\n", lambda text: text),
        ("data_page_size", r"data page size: (\S+)", page_size),
        ("code_page_size", r"code page size: (\S+)", page_size),
    ):
        if found := re.search(pattern, dump):
            out[key] = form(found[1])
    if found := re.search(r"period: (\d+) addr: (\w+)", dump):
        if "ADDR" in fields:
            out["addr"] = word(found[2])
        if "READ" in fields and "PERIOD" in fields:
            out["record_period"] = found[1]
    if found := re.search(r"weight: (\d+),(\w+),(\w+)", dump):
        out["weight_struct"] = [int(part, 0) for part in found.groups()]
    if found := re.search(r"ustack: size (\d+), offset (\w+)", dump):
        # The offset is that of the size, which the data follows.
        out["stack_user"] = stored[2 * (int(found[2], 16) + 8) :][: 2 * int(found[1])]
    if "FP chain" in dump:
        out["callchain"] = list(map(word, re.findall(r": (\w+)", below(dump, "FP chain"))))
    if "branch stack" in dump:
        out["branch_stack"] = branch_stack(dump)
    if "sample_read" in dump:
        out["read"] = reading(dump)
    for kind in "user", "intr":
        if f"REGS_{kind.upper()}" in fields:
            out[f"regs_{kind}"] = registers(dump, kind)
    if "BPF output:" in dump:
        out["raw"] = hex_bytes(dump.split("BPF output:")[1])
    return out


def hex_bytes(text: str) -> str:
    rows = re.findall(r"(?m)^\.? +[0-9a-f]{4}: {1,2}((?:[0-9a-f]{2} )+)", text)
    return "".join(rows).replace(" ", "")


def from_line(line: Json, events: list[Json]) -> Json:
    """perf prints a column for all events alike, so one that this event lacks is left out."""
    # It adds modifiers to the name of an event that the recording does not name.
    names = [event["name"] for event in events]
    event = names.index(line["event"] if line["event"] in names else line["event"].split(":")[0])
    fields = events[event]["sample_type"]
    mode = {"K": "kernel", "U": "user"}[line["mode"]]
    out = {"event": event, "period": line["period"], "mode": mode}
    if "TID" in fields:
        comm = None if line["comm"] == ":" + line["tid"] else line["comm"]
        out |= {"pid": int(line["pid"]), "tid": int(line["tid"]), "comm": comm}
    if "CPU" in fields:
        out["cpu"] = int(line["cpu"])
    if "TIME" in fields:
        out["time"] = str(int(line["seconds"] + line["nanoseconds"]))
    if "IP" in fields:
        out["ip"] = word(line["ip"])
    if "IP" in fields and "TID" in fields:
        out["binary"] = None if line["binary"] == "[unknown]" else line["binary"]
        out["offset"] = line["offset"]
    return out | {key: line[key] for key in ("cgroup_path", "trace") if line.get(key)}


def samples(text: str, events: list[Json]) -> Iterator[Json]:
    pattern = re.compile("(?m)^ *" + "".join(column[2] for column in columns(events)) + "$")
    for record in re.split(r"(?m)^\S+ \[\w+\]: event: \d+$", text):
        stored, _, dump = record.partition("PERF_RECORD_SAMPLE(")
        for line in pattern.finditer(dump):
            sample = from_line(line.groupdict(), events)
            fields = events[sample["event"]]["sample_type"]
            yield sample | from_dump(hex_bytes(stored), dump, fields)


def lost(text: str) -> Json:
    patterns = {"records": r"_LOST: .*lost:(\d+)", "samples": r"_LOST_SAMPLES: .*:(\d+)"}
    return {key: str(sum(map(int, re.findall(form, text)))) for key, form in patterns.items()}


def build_ids(text: str) -> dict[str, str]:
    """By path, from the dumps of MMAP2 records and from the lines of `perf buildid-list`."""
    found = re.findall(r"_MMAP2 .* <(\w+)>\]: \S+ (.*)", text)
    found += re.findall(r"(?m)^([0-9a-f]{32,40}) +(/.*)", text)
    return {path: build_id for build_id, path in found}
