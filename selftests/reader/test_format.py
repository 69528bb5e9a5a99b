# SPDX-License-Identifier: GPL-2.0
"""Byte orders, word sizes, old and new headers, directories and other recorders."""

import re

import pytest
from compare import assert_same_text
from kitchen_sink import kitchen_sink
from perfdata import Attr, F, R, Recording, S
from streams import (
    BASE,
    LIST_IPS,
    PID,
    WITH_ID,
    job,
    numbers,
    save,
    ticks,
    tracing_data,
    two_events,
)

SAMPLE_FIELDS = "comm,pid,tid,cpu,time,period,event,ip,dso"


def without_bytes(dump):
    return re.sub(r"(?m)^\.  [0-9a-f]{4}: .*\n", "", dump)


@pytest.mark.parametrize("mode", ["file", "pipe"])
def test_every_field_and_record_dumps_as_in_perf(lab, mode):
    lab.same("report -D", save(lab, getattr(kitchen_sink(), mode)()))


@pytest.mark.parametrize(
    "args",
    [
        f"script -F {SAMPLE_FIELDS} --show-task-events --show-lost-events",
        "report --stdio --no-branch-stack --no-children -g none",
        "report --stats",
        "buildid-list",
    ],
)
def test_big_endian_file_as_in_perf(lab, args):
    assert lab.same(args, save(lab, kitchen_sink(">").file())).strip()


@pytest.mark.parametrize("mode", ["file", "pipe"])
@pytest.mark.parametrize("args", ["report -D", "evlist -v"])
def test_big_endian_reads_as_perf_reads_its_twin(lab, mode, args):
    """perf forgets to swap several fields, so it judges by the little-endian twin."""

    def twin(order):
        rec = kitchen_sink(order)
        rec.attrs[1].flags += " precise_2"
        rec.ksymbol(0xFFFFFFFFC0000000, 64, "trampoline", kind=2, time=400)
        rec.bpf_event(2, 77, time=401)
        return save(lab, getattr(rec, mode)())

    expected = lab.perf(args, twin("<")).out
    assert_same_text(without_bytes(expected), without_bytes(lab.output(args, twin(">"))))


def test_big_endian_tracepoint_as_in_perf(lab):
    rec = ticks(">")
    rec.features[F.TRACING_DATA] = tracing_data(77, ">")
    assert "demo:tick: count=1002" in lab.same("script", save(lab, rec.file()))


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("long_size", [4, 8])
def test_feature_bitmap_of_either_word_size(lab, order, long_size):
    path = save(lab, job(order=order).file(long_size=long_size))
    assert "# hostname : host\n" in lab.same("report --header-only", path)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("size", [64, 72, 80, 96, 104])
def test_old_magic_and_attr_sizes(lab, order, size):
    rec = job(Attr(size=size, flags="mmap comm"), order=order)
    assert len(lab.same("script", save(lab, rec.file(magic=b"PERFFILE"))).splitlines()) == 6


def test_oldest_header(lab):
    rec = job(Attr(size=0, flags="mmap comm", sample_id_all=False))
    rec.features.clear()
    path = save(lab, rec.file(magic=b"PERFFILE", header_size=72))
    assert "/missing/job" in lab.same("script", path)


@pytest.mark.parametrize("mode", ["file", "pipe"])
@pytest.mark.parametrize("order", "<>")
def test_newer_recording_gets_one_notice(lab, mode, order):
    newer = Attr(WITH_ID | 1 << 30, ids=[1], size=400, future=b"\1", future_flags=[41])
    rec = job(newer, order=order)
    rec.records[3:3] = [rec.encode(40, bytes(24)), rec.encode(200, b"12345678")]
    rec.records.append(rec.encode(0x7FFF0000, b"12345678"))
    rec.features[40] = b"whatever"
    result = lab.read("script", save(lab, getattr(rec, mode)()))
    assert result.out == lab.perf("script", save(lab, job(Attr(WITH_ID)).file())).out
    assert result.status == 0
    [notice] = [line for line in result.err.splitlines() if "unknown" in line]
    assert "3 unknown records" in notice and "feature (40)" in notice and "3 unknown attr" in notice


@pytest.mark.parametrize("kind", [R.COMPRESSED, R.COMPRESSED2])
@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("chunk", [1, 37, 60000])
def test_records_span_compressed_payloads(lab, kind, order, chunk):
    rec = job(samples=50, order=order)
    rec.compress(first=1, chunk=chunk, kind=kind)
    result = lab.read(LIST_IPS, save(lab, rec.file()))
    assert (result.status, numbers(result)) == (0, list(range(50)))


def test_aux_trace_is_skipped_with_a_notice(lab):
    rec = job()
    rec.auxtrace(rec.records[2] * 3)
    rec.sample(pid=PID, ip=BASE + 6, time=2000)
    result = lab.read(LIST_IPS, save(lab, rec.file()))
    assert (result.status, numbers(result)) == (0, list(range(7)))
    assert "AUX trace" in result.err


@pytest.mark.parametrize("flags", ["", pytest.param("-z", marks=pytest.mark.native("vdso"))])
def test_threads_directory_as_in_perf(shared_lab, flags):
    shared_lab.compile("mix.c", "mix", "-O1 -g -pthread")
    path = shared_lab.record(f"threads{flags}", f"--threads {flags} -e cpu-clock:u ./mix")
    assert path.is_dir()
    assert "burn" in shared_lab.same("script --ns", path)
    shared_lab.same("report -D", path)


def test_simpleperf_ids_that_come_later(lab):
    rec = job(*two_events())
    rec.add(32774, rec.words([1, 1, 99]))
    rec.sample(1, id=99, pid=PID, ip=BASE + 6, time=2000)
    result = lab.read("script -F event,ip", save(lab, rec.file()))
    assert result.status == 0 and result.out.split()[-2:] == ["faults:", "400006"]


@pytest.mark.parametrize("form", ["inside", "own type", "split"])
def test_simpleperf_tracing_data(lab, form):
    rec = ticks()
    data = tracing_data(77)
    body = rec.pack("I", len(data)) + data + bytes(-(len(data) + 4) % 8)
    whole = rec.encode(R.TRACING_DATA if form == "inside" else 32777, body)
    pieces = [rec.encode(32772, whole[:40]), rec.encode(32772, whole[40:]), rec.encode(32773)]
    rec.records[:0] = pieces if form == "split" else [whole]
    assert "count=1002" in lab.output("script", save(lab, rec.file()))


def test_hiperf_names_without_padding(lab):
    rec = Recording(Attr(sample_id_all=False))
    rec.add(R.COMM, rec.pack("II", PID, PID) + b"ab\0")
    rec.sample(pid=PID, ip=BASE, time=1)
    assert lab.same("script -F comm,ip", save(lab, rec.file())).split() == ["ab", "400000"]


@pytest.mark.parametrize("mode", ["file", "pipe"])
@pytest.mark.parametrize(
    "first, second",
    [
        (S.IP | S.TID, S.IP | S.TID),
        (S.IP | S.TID | S.ID, S.IP | S.ID),
        (S.IP | S.ID, S.IP | S.ID | S.CPU),
        (WITH_ID, S.IP | S.ID),
    ],
)
def test_no_common_id_position_is_an_error(lab, mode, first, second):
    result = lab.read("script", save(lab, getattr(job(*two_events(first, second)), mode)()))
    assert (result.status, result.out) == (1, "")
    assert "no common id position" in result.err


def test_sample_before_any_attr_is_an_error(lab):
    result = lab.read("report", "-", stdin=job().pipe(attrs=False))
    assert result.status == 1 and "before any attr" in result.err
