# SPDX-License-Identifier: GPL-2.0
"""Damaged recordings: what is read from them, and what repair makes of them."""

import ctypes
import os
import random
import re
import signal
import subprocess
import time

import pytest
from compare import READ, TIME_LIMIT, stock_perf
from kitchen_sink import kitchen_sink
from perfdata import Attr, F, R, S, walk, walk_range
from streams import (
    BASE,
    LIST_IPS,
    PID,
    WITH_ID,
    job,
    numbers,
    patched,
    save,
    ticks,
    tracing_data,
    two_events,
    unflushed,
)

DATA_SIZE_AT = 48


class ZstdBuffer(ctypes.Structure):
    _fields_ = [("data", ctypes.c_char_p), ("size", ctypes.c_size_t), ("pos", ctypes.c_size_t)]


def unpack(packed):
    """As much as can be had from a zstd stream that has no end."""
    zstd = ctypes.CDLL("libzstd.so.1")
    zstd.ZSTD_createDStream.restype = ctypes.c_void_p
    stream = ctypes.c_void_p(zstd.ZSTD_createDStream())
    room = ctypes.create_string_buffer(1 << 20)
    out, source = ZstdBuffer(ctypes.addressof(room), len(room)), ZstdBuffer(packed, len(packed))
    zstd.ZSTD_decompressStream(stream, ctypes.byref(out), ctypes.byref(source))
    zstd.ZSTD_freeDStream(stream)
    return room[: out.pos]


def whole_samples(data, cut):
    """The addresses in the samples that lie wholly before the cut."""
    plain = packed = b""
    for kind, start, end in walk(data):
        if kind == R.SAMPLE and end <= cut:
            plain += data[start:end]
        elif kind == R.COMPRESSED:
            packed += data[start + 8 : min(end, cut)]
    plain += unpack(packed)
    starts = [span.offset for span in walk_range(plain, 0, len(plain)) if span.kind == R.SAMPLE]
    return sorted(int.from_bytes(plain[at + 8 : at + 16], "little") - BASE for at in starts)


def stock(lab, name, flags=""):
    lab.compile("mix.c", "mix", "-O1 -g -pthread")
    return lab.record(name, f"-g -m 4 -e cpu-clock:u -c 200000 {flags} ./mix")


@pytest.mark.parametrize("name, flags", [("cut.data", ""), ("cut.pipe", ""), ("cut-z.data", "-z")])
def test_cuts_at_200_offsets(lab, shared_lab, name, flags):
    data = stock(shared_lab, name, flags).read_bytes()
    spans = list(walk(data))
    is_pipe, rng = name.endswith(".pipe"), random.Random(name)
    boundaries = {span.end for span in spans}
    cuts = rng.sample(range(spans[0].end, spans[-1].end), 180)
    cuts += rng.choices(sorted(boundaries), k=15) + [len(data) - n for n in (1, 7, 8, 9, 100)]
    assert len(whole_samples(data, len(data))) > 100
    for cut in cuts:
        result = lab.read(LIST_IPS, "-", stdin=data[:cut])
        assert sorted(numbers(result)) == whole_samples(data, cut), cut
        if is_pipe and cut in boundaries:
            assert result.status == 0, (cut, result.err)
            continue
        assert result.status == 3, cut
        if cut < spans[-1].end:
            broken = next(span.offset for span in spans if span.end > cut)
            assert f"offset {broken:#x}: " in result.err, (cut, result.err)


def test_cut_before_the_records_leaves_nothing(lab):
    data = job().file()
    for cut in 5, 16, 103, 104, 200:
        result = lab.read("report", save(lab, data[:cut]))
        assert (result.status, result.out) == (1, "") and "cut off" in result.err


def test_compressed_pipe_cut_between_records(lab):
    rec = job(samples=40)
    rec.compress(chunk=100)
    del rec.records[-3:]
    result = lab.read(LIST_IPS, "-", stdin=rec.pipe())
    assert result.status == 3 and "compressed stream is cut off" in result.err
    assert numbers(result) == list(range(len(numbers(result)))) != []


def killed(rec, keep_features=False):
    data = rec.file()
    return patched(data, DATA_SIZE_AT, "Q", 0)[
        : None if keep_features else list(walk(data))[-1].end
    ]


def test_data_size_0(lab):
    result = lab.read(LIST_IPS, save(lab, killed(job())))
    assert (result.status, numbers(result)) == (3, list(range(6)))
    assert "data size is 0" in result.err


def test_data_size_0_with_the_features_still_there(lab):
    rec = job(Attr(name="its own name"))
    result = lab.read("script", save(lab, killed(rec, keep_features=True)))
    assert (result.status, result.out) == (3, lab.perf("script", save(lab, rec.file())).out)
    assert "its own name" in result.out


def test_killed_perf_record(lab):
    spin = "while :; do :; done"
    command = [stock_perf(), "record", "-q", "-m", "2", "-e", "cpu-clock:u", "sh", "-c", spin]
    path, deadline = lab.folder / "perf.data", time.monotonic() + TIME_LIMIT
    with subprocess.Popen(command, cwd=lab.folder, env=lab.env, start_new_session=True) as perf:
        try:
            while perf.poll() is None and time.monotonic() < deadline:
                if path.exists() and path.stat().st_size > 40000:
                    break
                time.sleep(0.02)
            if perf.returncode:
                pytest.skip("this user may not record: lower kernel.perf_event_paranoid")
            growing = lab.read(LIST_IPS, path)
        finally:
            if perf.returncode is None:
                os.killpg(perf.pid, signal.SIGKILL)
    data = path.read_bytes()
    expected = whole_samples(patched(data, DATA_SIZE_AT, "Q", len(data)), len(data))
    result = lab.read(LIST_IPS, path)
    assert (result.status, sorted(numbers(result))) == (3, expected)
    assert growing.status == 3 and 100 < len(numbers(growing)) <= len(expected)
    assert lab.read("repair -o whole.data", path).status == 3
    assert lab.perf(LIST_IPS, "whole.data").out == result.out


@pytest.mark.parametrize("form", ["file", "pipe", "killed"])
@pytest.mark.parametrize("into_record", [0, 3, 8, 16, 32])
def test_zero_filled_tail(lab, form, into_record):
    rec = job(samples=12)
    data = killed(rec) if form == "killed" else getattr(rec, form)()
    start = data.index(rec.records[8]) + into_record
    result = lab.read(LIST_IPS, save(lab, data[:start].ljust(len(data), b"\0")))
    assert (result.status, numbers(result)) == (3, list(range(5)))
    assert f"offset {start - into_record:#x}: " in result.err


def test_sample_that_ends_in_zeros_of_its_own_survives(lab):
    data = job(Attr(S.IP | S.TID | S.TIME | S.CPU), samples=3).pipe()
    result = lab.read(LIST_IPS, save(lab, data + bytes(4096)))
    assert (result.status, numbers(result)) == (3, [0, 1, 2])


@pytest.mark.parametrize("filler", [b"\0", b"\xff", b"\x09\0"])
def test_reading_resumes_after_a_hole(lab, filler):
    rec = job(samples=12)
    rec.records[3:5] = [(filler * 80)[:80]]
    result = lab.read(LIST_IPS, save(lab, rec.file()))
    assert result.status == 3
    assert set(numbers(result)) >= {0, *range(4, 12)} and not {1, 2} & set(numbers(result))


def test_bad_records_cost_only_themselves(lab):
    rec = job(*two_events())
    rec.sample(id=9, time=1)
    rec.add(R.MMAP2, bytes(8))
    rec.sample(pid=PID, ip=BASE + 6, time=2000)
    result = lab.read(LIST_IPS, save(lab, rec.file()))
    assert (result.status, numbers(result)) == (3, list(range(7)))
    assert "id 9" in result.err and "MMAP2" in result.err


def test_missing_features_are_named(lab):
    data = job().file()
    result = lab.read(LIST_IPS, save(lab, data[:-250]))
    assert (result.status, numbers(result)) == (3, list(range(6)))
    assert "features are missing: ARCH, NRCPUS, EVENT_DESC" in result.err


def directory(lab):
    """Three members, which take job()'s 12 samples in turn."""
    rec = job(samples=12)
    samples = [record for record in rec.records if record[0] == R.SAMPLE]
    del rec.records[2:]
    rec.features[F.DIR_FORMAT] = rec.words([1])
    for n in range(3):
        save(lab, b"".join(samples[n::3]), f"threads/data.{n}")
    return save(lab, rec.file(), "threads/data").parent


@pytest.mark.parametrize("packer", ["gzip", "gzip -k", "xz", "zstd --rm"])
def test_compressed_members(lab, packer):
    path = directory(lab)
    assert lab.run(*packer.split(), path / "data", path / "data.1").status == 0
    result = lab.read(LIST_IPS, path)
    assert (result.status, numbers(result)) == (0, list(range(12)))


def test_member_by_itself_points_to_its_folder(lab):
    assert "name its folder" in lab.read(LIST_IPS, directory(lab) / "data.1").err


def test_zeros_over_the_last_features(lab):
    rec = job()
    rec.compress()
    data = rec.file()
    assert data.endswith(rec.features[F.COMPRESSED])
    result = lab.read(LIST_IPS, save(lab, data[:-20] + bytes(20)))
    assert (result.status, numbers(result)) == (3, list(range(6)))
    assert "COMPRESSED is malformed" in result.err


def test_cut_members(lab):
    path = directory(lab)
    os.truncate(path / "data.0", 100)
    os.truncate(path / "data.2", 130)
    result = lab.read(LIST_IPS, path)
    assert (result.status, numbers(result)) == (3, [0, 1, 2, 3, 4, 5, 7, 8, 10])
    assert "data.0: offset 0x50: " in result.err and "data.2: offset 0x78: " in result.err


@pytest.mark.parametrize("as_fifo", [False, True])
def test_missing_member(lab, as_fifo):
    path = directory(lab)
    (path / "data.1").unlink()
    if as_fifo:
        os.mkfifo(path / "data.1")
    result = lab.read(LIST_IPS, path)
    assert (result.status, numbers(result)) == (3, [n for n in range(12) if n % 3 != 1])
    assert "missing" in result.err


@pytest.mark.parametrize("mode", ["file", "pipe"])
def test_file_shrinks_while_it_is_read(lab, mode):
    """Unread output holds the reader back, long before it reaches the place of the cut."""
    rec = job(samples=4)
    rec.records += rec.records[2:] * 40000
    path = save(lab, getattr(rec, mode)())
    command = [READ, "script", "-i", path]
    with subprocess.Popen(command, bufsize=0, stdout=-1, stderr=-1, env=lab.env) as reader:
        first = reader.stdout.read(1)
        os.truncate(path, path.stat().st_size - 1000 * len(b"".join(rec.records[2:7])))
        out, err = reader.communicate(timeout=TIME_LIMIT)
    assert reader.returncode == 3 and b"cut off" in err
    assert 4 * 39000 <= (first + out).count(b"\n") < 4 * 39100


def newer():
    rec = job(Attr(WITH_ID, size=152, future=b"\1", ids=[1], name="cpu-clock"))
    rec.add(90, bytes(8))
    rec.compress(first=2, chunk=50, kind=R.COMPRESSED2)
    rec.features[40] = b"whatever"
    return rec.file()


def late_attr():
    rec = job(two_events()[0])
    rec.attrs.append(two_events()[1])
    rec.add(R.ATTR, rec.attrs[1].encode() + rec.words([2]))
    rec.sample(1, pid=PID, ip=BASE + 6, time=2000)
    del rec.attrs[1]
    return rec.pipe()


def traced(order):
    rec = ticks(order)
    rec.features[F.TRACING_DATA] = tracing_data(77, order)
    return rec


def bad_id():
    rec = job(*two_events())
    rec.sample(id=9)
    return rec.file()


REPAIRS = {
    "killed": (3, lambda: killed(job(*two_events()))),
    "killed at once": (3, lambda: killed(job(samples=0))[:264]),
    "cut file": (3, lambda: job(samples=20).file()[:900]),
    "cut features": (3, lambda: job().file()[:-100]),
    "cut pipe": (3, lambda: job().pipe()[:-5]),
    "zero tail": (3, lambda: job(samples=20).file()[:800] + bytes(2000)),
    "unknown id": (3, bad_id),
    "whole": (0, lambda: job().file()),
    "newer": (0, newer),
    "late attr": (0, late_attr),
    "big-endian pipe": (0, lambda: kitchen_sink(">").pipe()),
    "tracepoint pipe": (0, lambda: traced("<").pipe()),
    "big-endian tracepoint": (0, lambda: traced(">").file()),
}


@pytest.mark.parametrize("case", REPAIRS)
def test_perf_reads_from_the_repair_what_we_read_from_the_original(lab, case):
    status, make = REPAIRS[case]
    data = make()
    path = save(lab, data)
    result = lab.read("repair -o out.data", path)
    assert result.status == status, result.err
    assert path.read_bytes() == data
    args = "script -F comm,tid,time,ip,sym,dso" + ",trace" * ("tracepoint" in case)
    theirs = lab.perf(args, "out.data")
    assert (theirs.status, theirs.out) == (0, lab.read(args, path).out)
    assert lab.read("check", "out.data").status == 0


def test_repair_keeps_names_build_ids_and_header(lab):
    save(lab, kitchen_sink("<").file(), "twin.data")
    lab.output("repair -o out.data", save(lab, kitchen_sink(">").pipe()))
    for args in "buildid-list", "evlist -v", "report --header-only":
        theirs, twin = (lab.perf(args, name).out for name in ("out.data", "twin.data"))
        varying = r"(?m)^# (captured on|data|feat).*"
        assert re.sub(varying, "", theirs) == re.sub(varying, "", twin) != ""


def test_repair_stands_in_for_lost_tracepoint_formats(lab):
    result = lab.read("repair -o out.data", save(lab, killed(traced("<"))))
    assert result.status == 3 and "formats of 1 tracepoint" in result.err
    assert lab.same("script", "out.data").count("unknown:tracepoint_77") == 3


def test_repair_keeps_aux_trace(lab):
    rec = job()
    rec.auxtrace(b"the trace bytes.")
    rec.auxtrace(b"those cut short.")
    assert lab.read("repair -o out.data", save(lab, rec.pipe()[:-1])).status == 3
    data = (lab.folder / "out.data").read_bytes()
    assert rec.records[-2] in data and b"those" not in data


def test_repair_joins_a_directory(lab):
    lab.output("repair -o out.data", directory(lab))
    assert numbers(lab.perf(LIST_IPS, "out.data")) == list(range(12))


@pytest.mark.parametrize("output", ["in.old", "link", "hard", "in", ".", "-"])
def test_repair_never_changes_its_input(lab, output):
    data = killed(job())
    path = save(lab, data, "in.old")
    (lab.folder / "link").symlink_to(path)
    (lab.folder / "hard").hardlink_to(path)
    save(lab, b"something else", "in")
    assert lab.read(f"repair -o {output}", path).status == 2
    assert path.read_bytes() == data


def test_repair_adds_no_member_to_its_input(lab):
    path = directory(lab)
    assert lab.read(f"repair -o {path}/data.3", path).status == 2
    assert not (path / "data.3").exists()


def test_repair_beyond_the_file_size_limit_leaves_nothing(lab):
    path = save(lab, job(samples=100).file())
    result = lab.run("prlimit", "--fsize=1000", READ, "repair", "-i", path, "-o", "out")
    assert result.status == 1 and "File too large" in result.err
    assert not list(lab.folder.glob("out*"))


def test_repair_keeps_what_was_at_the_output(lab):
    output = save(lab, b"precious", "out.data")
    assert lab.read("repair -o out.data", save(lab, job().pipe(attrs=False))).status == 1
    assert output.read_bytes() == b"precious"
    lab.output("repair -o out.data", save(lab, job().file()))
    assert (lab.folder / "out.data.old").read_bytes() == b"precious"
    assert len(list(lab.folder.glob("out.data*"))) == 2


@pytest.mark.parametrize("mode", ["file", "pipe"])
def test_block_that_perf_left_unflushed_is_a_loss(lab, mode):
    rec = unflushed(65535)
    rec.round()
    path = save(lab, getattr(rec, mode)())
    result = lab.read(LIST_IPS, path)
    assert result.status == 0 and "perf record -z did not write the end" in result.err
    assert len(result.out.split()) >= 500
    assert "no gaps" not in lab.output("explain", path)
    assert "[unflushed]" in lab.output("check", path)


def test_compressed_stream_that_was_cut_stays_damaged(lab):
    full = unflushed(65535)
    for data in unflushed(60000).file(), full.pipe(), full.file()[:-30000]:
        assert lab.read(LIST_IPS, save(lab, data)).status == 3
