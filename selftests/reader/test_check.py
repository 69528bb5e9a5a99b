# SPDX-License-Identifier: GPL-2.0
"""perfx-read check: a file that breaks each rule, and files that keep them all."""

import re

import pytest
from compare import TOP
from kitchen_sink import kitchen_sink
from perfdata import Attr, F, R, S, walk
from streams import PID, WITH_ID, job, patched, save, ticks, two_events, unflushed

SAMPLE = 2  # the index of job()'s first one
ATTRS_AT, DATA_AT, DATA_SIZE_AT = 24, 40, 48


def offset_of(data, index):
    return list(walk(data))[index].offset


def edited(edit, *attrs, at=SAMPLE):
    """job() with one record replaced, and the offset of that record."""
    rec = job(*attrs)
    before = rec.file()
    rec.records[at] = edit(rec, rec.records[at])
    return rec.file(), offset_of(before, at)


def resized(change):
    def edit(rec, record):
        kind, misc = int.from_bytes(record[:4], "little"), int.from_bytes(record[4:6], "little")
        body = record[8:] + b"\1" * change if change > 0 else record[8:change]
        return rec.encode(kind, body, misc)

    return edit


def with_attrs(*attrs, event=0):
    data = job(*attrs).file()
    entry_size, attrs_at = (int.from_bytes(data[at : at + 8], "little") for at in (16, ATTRS_AT))
    return data, attrs_at + event * entry_size


def with_feature(feature, body):
    rec = job()
    rec.features[feature] = body
    data = rec.file()
    return data, data.rindex(body)


def appended(add, *attrs):
    rec = job(*attrs, samples=12)
    add(rec)
    data = rec.file()
    return data, offset_of(data, -1)


def cut_pipe():
    data = job().pipe()
    return data[:-3], offset_of(data, -1)


def attr_after_sample():
    rec = job(samples=1)
    rec.features.clear()
    del rec.records[:SAMPLE]
    return rec.pipe(attrs=False), 16


def unnamed_tracepoint():
    data = ticks().file()
    return data, int.from_bytes(data[ATTRS_AT : ATTRS_AT + 8], "little")


def from_hiperf(rec):
    rec.features[194] = bytes(8)
    rec.add(R.COMM, rec.pack("II", PID, PID) + b"ab\0")


GOOD = job().file()


def left_unflushed():
    rec = unflushed(65535)
    return rec.file(), rec.file().rindex(rec.records[-1])


ERRORS = {
    "header: size": lambda: (patched(GOOD, 8, "Q", 105), 8),
    "header: no event": lambda: (patched(GOOD, ATTRS_AT + 8, "Q", 0), 16),
    "header: data in the header": lambda: (patched(GOOD, DATA_AT, "Q", 8), DATA_AT),
    "header: attrs in the data": lambda: (patched(GOOD, ATTRS_AT + 8, "Q", 160), ATTRS_AT),
    "header: ids outside": lambda: (patched(GOOD, 112 + 136, "Q", 1 << 40), 112 + 136),
    "unfinished": lambda: (patched(GOOD, DATA_SIZE_AT, "Q", 0), DATA_SIZE_AT),
    "cut": cut_pipe,
    "feature: malformed": lambda: with_feature(F.CMDLINE, b"\xff\xff\xff\x7fjunk"),
    "feature: missing": lambda: (GOOD[:-8], GOOD.rindex(Attr(ids=[1]).encode()) - 8),
    "feature: no format": unnamed_tracepoint,
    "member": lambda: (with_feature(F.DIR_FORMAT, (1).to_bytes(8, "little"))[0], None),
    "limit": lambda: with_feature(F.NRCPUS, b"\xff\xff\xff\x7f" * 2),
    "framing": lambda: edited(lambda rec, record: patched(record, 6, "H", 4)),
    "record-size": lambda: edited(lambda rec, record: rec.encode(R.FORK, bytes(8))),
    "record-size: no NUL": lambda: edited(lambda rec, record: rec.encode(R.COMM, b"x" * 32)),
    "compression": lambda: edited(lambda rec, record: rec.encode(R.COMPRESSED, b"not zstd")),
    "attr-first": attr_after_sample,
    "id-position": lambda: with_attrs(*two_events(WITH_ID, S.IP | S.ID), event=1),
    "id-position: none": lambda: with_attrs(*two_events(S.IP, S.IP)),
    "id-position: trailers": lambda: with_attrs(
        two_events()[0], Attr(WITH_ID, ids=[2], sample_id_all=False), event=1
    ),
    "known-id: sample": lambda: appended(lambda rec: rec.sample(id=9), *two_events()),
    "known-id: trailer": lambda: appended(lambda rec: rec.comm(PID, "x", id=9), *two_events()),
    "known-id: index": lambda: appended(lambda rec: rec.id_index([(9, 0, 0, 0)])),
    "sample-size: short": lambda: edited(resized(-8)),
    "sample-size: long": lambda: edited(resized(8)),
    "sample-size: chain": lambda: edited(
        lambda rec, record: patched(record, 16, "Q", 1 << 61), Attr(S.IP | S.CALLCHAIN)
    ),
    "trailer: missing": lambda: edited(resized(-16), at=0),
    "trailer: long": lambda: edited(resized(16), at=1),
    "content": lambda: (with_feature(F.TRACING_DATA, b"no tracing data")[0], None),
    "alignment": lambda: edited(resized(4)),
    "attr: size": lambda: (patched(GOOD, 112 + 4, "I", 128), 112),
    "attr: read": lambda: with_attrs(Attr(S.IP | S.READ)),
    "unique-id": lambda: with_attrs(Attr(WITH_ID, ids=[1]), Attr(WITH_ID, ids=[1])),
}
REMARKS = {
    "round": lambda: appended(lambda rec: rec.sample(time=5)),
    "unknown": lambda: appended(lambda rec: rec.add(99)),
    "stray-text": lambda: (job().pipe() + b"all done\n", len(job().pipe())),
    "unflushed": left_unflushed,
    "dialect": lambda: appended(from_hiperf, Attr(sample_id_all=False)),
    "old: no trailers": lambda: with_attrs(Attr(sample_id_all=False)),
    "old: no IDENTIFIER": lambda: with_attrs(*(Attr(S.ID, ids=[n], flags="mmap") for n in (1, 2))),
    "old: magic": lambda: (job(Attr(size=72)).file(magic=b"PERFFILE"), 0),
}


def assert_named(result, case, offset, severity):
    place = "" if offset is None else f": offset {offset:#x}".replace("0x0", "0")
    line = rf"(?m)^\S+\.data{place}: {severity}: .+ \[{case.split(':')[0]}\]$"
    assert re.search(line, result.out), result


@pytest.mark.parametrize("case", ERRORS)
def test_violation_is_named_with_its_offset(lab, case):
    data, offset = ERRORS[case]()
    result = lab.read("check", save(lab, data))
    assert_named(result, case, offset, "error")
    assert result.status == 3 and ": not valid: " in result.out


@pytest.mark.parametrize("case", REMARKS)
def test_remark_leaves_it_valid(lab, case):
    data, offset = REMARKS[case]()
    path, is_old = save(lab, data), case.startswith("old")
    result = lab.read("check", path)
    assert_named(result, case, offset, "note" if is_old else "warning")
    assert result.status == 0 and (not is_old or "old but valid" in result.out)
    assert lab.read("check --strict", path).status == (0 if is_old else 3)


def test_every_rule_has_a_case_and_is_documented():
    rules = set(re.findall(r'\] = \{ "([a-z-]+)"', (TOP / "user/format/fault.c").read_text()))
    assert rules == {case.split(":")[0] for case in ERRORS | REMARKS}
    manual = (TOP / "Documentation/man/perfx-read-check.rst").read_text()
    assert rules == set(re.findall(r"(?m)^``([a-z][a-z-]*)``$", manual))


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("mode", ["file", "pipe"])
def test_every_field_and_record_is_valid(lab, order, mode):
    output = lab.output("check", save(lab, getattr(kitchen_sink(order), mode)()))
    assert set(re.findall(r"\[(.*)\]", output)) <= {"round"}
    assert re.search(r": valid: \d+ records, 6 samples", output)


@pytest.mark.parametrize(
    "name, flags",
    [
        ("check.data", "-g -z -e cpu-clock:u -e page-faults:u --switch-events"),
        ("check.pipe", "-s --call-graph dwarf,512 -e '{cpu-clock:u,page-faults:u}'"),
    ],
)
def test_stock_recordings_are_valid(shared_lab, name, flags):
    shared_lab.compile("mix.c", "mix", "-O1 -g -pthread")
    path = shared_lab.record(name, f"{flags} ./mix")
    assert ": valid: " in shared_lab.output("check", path)


def test_long_lists_are_cut_short(lab):
    rec = job(*two_events())
    for _ in range(500):
        rec.sample(id=9)
    lines = lab.read("check", save(lab, rec.file())).out.splitlines()
    assert len(lines) == 22 and "480 more" in lines[-2] and "500 errors" in lines[-1]


def test_something_else_is_not_judged(lab):
    result = lab.read("check", save(lab, b"some words that are no recording\n"))
    assert (result.status, result.out) == (1, "")
