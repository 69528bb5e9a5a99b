# SPDX-License-Identifier: GPL-2.0
"""A value for each optional field of a sample: what the writer is given, and what the JSON says.

Every u64 becomes a string, in hex if it is an address or a set of bits. Most are odd and above
2**53, so that a reader which passes them through a double cannot get them back.
"""

from collections.abc import Callable, Sequence
from typing import Any

from perfdata import BRANCH_COUNTERS, BRANCH_HW_INDEX, CONTEXT_USER, Attr, Read, S

Json = dict[str, Any]

BIG = 2**53 + 1
CGROUPS = {BIG + 0x40: "/", BIG + 0x42: "/user.slice", BIG + 0x44: "/system.slice/job.service"}
BRANCH_FLAGS = ("mispred", "predicted", "in_tx", "abort", "cycles", "type", "spec")
# Recording.sample() writes these into every READ.
TIME_ENABLED, TIME_RUNNING, READ_LOST = 11, 7, 3

WORDS: dict[str, tuple[Callable[[int], str], tuple[int, ...]]] = {
    "addr": (hex, (0xFFFF888012345679, 0, 0x7FFC00001238)),
    "stream_id": (str, (BIG + 0x70, BIG + 0x72, BIG + 0x74)),
    "weight": (str, (BIG + 300, 0, 2**32 + 2)),
    "data_src": (hex, (0x68100142, 0x5080021, 0x1E05080021)),
    "transaction": (hex, (0xFF_0000_0006, 0, 0x12)),
    "phys_addr": (hex, (0xF_1234_5679, 0, 0x1238)),
    "cgroup": (str, tuple(CGROUPS)),
    "data_page_size": (str, (4 << 10, 0, 1 << 30)),
    "code_page_size": (str, (2 << 20, 0, 4 << 10)),
}


def registers(mask: int, first: int, abi: int) -> list[int]:
    return [(first + 2 * n) % 2 ** (32 * abi) for n in range(mask.bit_count())] if abi else []


def chosen(attr: Attr, ip: int, n: int) -> Json:
    """Arguments for Recording.sample(). Fields of variable size are long, empty, short, long..."""
    turn = n % 3
    abi = (2, 0, 1)[turn]
    branches = [
        (ip - 0x10, ip - 8, 1, 0, 0, 1, 300, 4, 1),
        (ip - 0x30, ip - 0x20, 0, 1, 1, 0, 65535, 1, 3),
        (0xFFFFFFFF81000101, ip - 0x40, 0, 0, 0, 0, 0, 8, 0),
    ]
    values = {name: words[turn] for name, (_, words) in WORDS.items()} | {
        "callchain": [CONTEXT_USER, ip, ip + 0x101, ip + 0x202][: (4, 0, 2)[turn]],
        "raw": (bytes(range(0x81, 0x95)), bytes(4), bytes(range(0xA1, 0xA6)))[turn],
        "branch_stack": branches[: (3, 0, 1)[turn]],
        "regs_user": registers(attr.regs_user, 0xFEDCBA9876543211, abi),
        "regs_intr": registers(attr.regs_intr, 0x89ABCDEF01234567, abi),
        "stack_user": bytes(range(0x20, 0x20 + attr.stack_user)) if abi else b"",
        "weight_struct": ((70000, 2, 3), (0, 0, 0), (2**32 - 1, 0xFFFE, 0xFFFD))[turn],
        "aux": bytes(range(0xC0, 0xC0 + (16, 0, 8)[turn])),
    }
    given = {name: value for name, value in values.items() if attr.sample_type & S[name.upper()]}
    if given.get("stack_user"):
        given["stack_used"] = attr.stack_user >> turn
    return given | {"regs_abi": abi, "hw_index": 5 + n}


def branch_stack(attr: Attr, entries: Sequence[Sequence[int]]) -> list[Json]:
    return [
        {"from": hex(source), "to": hex(target)}
        | dict(zip(BRANCH_FLAGS, flags, strict=True))
        | ({"counters": hex(n)} if attr.branch_sample_type & BRANCH_COUNTERS else {})
        for n, (source, target, *flags) in enumerate(entries, 1)
    ]


def reading(attr: Attr, counts: Sequence[tuple[int, int]]) -> Json:
    form, out = attr.read_format, Json()
    if form & Read.ENABLED:
        out["time_enabled"] = str(TIME_ENABLED)
    if form & Read.RUNNING:
        out["time_running"] = str(TIME_RUNNING)
    lost = {"lost": str(READ_LOST)} if form & Read.LOST else {}
    return out | {"values": [{"id": str(id_), "value": str(n)} | lost for n, id_ in counts]}


def described(attr: Attr, given: Json) -> Json:
    """The same arguments, as keys of an expected sample."""
    out: Json = {name: form(given[name]) for name, (form, _) in WORDS.items() if name in given}
    if "cgroup" in given:
        out["cgroup_path"] = CGROUPS[given["cgroup"]]
    if "read" in given:
        out["read"] = reading(attr, given["read"])
    if "callchain" in given:
        out["callchain"] = [hex(word) for word in given["callchain"]]
    if "raw" in given:
        out["raw"] = (given["raw"] + bytes(-(len(given["raw"]) + 4) % 8)).hex()
    if "branch_stack" in given:
        out["branch_stack"] = branch_stack(attr, given["branch_stack"])
        if attr.branch_sample_type & BRANCH_HW_INDEX:
            out["hw_index"] = str(given["hw_index"])
    for name in "regs_user", "regs_intr":
        if name in given:
            out[name] = {"abi": given["regs_abi"], "values": [hex(word) for word in given[name]]}
    if "stack_user" in given:
        out["stack_user"] = given["stack_user"][: given.get("stack_used")].hex()
    if "weight_struct" in given:
        out["weight_struct"] = list(given["weight_struct"])
    if "aux" in given:
        out["aux"] = given["aux"].hex()
    return out
