# SPDX-License-Identifier: GPL-2.0
"""Files as people bring them, files that are something else, and the stated limits."""

import bz2
import gzip
import io
import lzma
import os
import struct
import subprocess
import tarfile
import zipfile

import pytest
from compare import READ, RECORD
from perfdata import ZSTD_FRAME, Attr, R, Recording, S
from streams import BASE, LIST_IPS, PID, WITH_ID, job, numbers, save


def zstd(data):
    return subprocess.run(["zstd", "-c"], input=data, capture_output=True, check=True).stdout


PACKERS = {"gzip": gzip.compress, "xz": lzma.compress, "zstd": zstd, "plain": bytes}
SKIPPED_FRAME = struct.pack("<II", 0x184D2A50, 1000) + bytes(1000)
COUNT = 9000  # more than one read brings


@pytest.fixture(scope="module")
def long_job():
    return job(samples=COUNT)


@pytest.mark.parametrize("packer", PACKERS)
@pytest.mark.parametrize("mode", ["file", "pipe"])
def test_copies_by_name_and_on_standard_input(lab, long_job, packer, mode):
    data = getattr(long_job, mode)()
    pack = PACKERS[packer]
    expected = lab.perf("script", save(lab, long_job.file())).out
    by_name = lab.read("script", save(lab, pack(data), "my 記録 é.data"))
    in_parts = lab.read("script", stdin=pack(data[:5000]) + pack(data[5000:]), TMPDIR="/missing")
    assert by_name[:2] == in_parts[:2] == (0, expected)
    assert len(expected.splitlines()) == COUNT


@pytest.mark.parametrize("packer", ["gzip", "xz", "zstd"])
@pytest.mark.parametrize("mode", ["file", "pipe"])
def test_cut_copy(lab, long_job, packer, mode):
    data = PACKERS[packer](getattr(long_job, mode)())
    result = lab.read(LIST_IPS, save(lab, data[: len(data) * 3 // 4]))
    assert result.status == 3 and f"the {packer} copy" in result.err
    assert numbers(result)[: COUNT // 4] == list(range(COUNT // 4))


def test_wrong_checksum_is_damage(lab):
    data = bytearray(gzip.compress(job().file()))
    data[-6] ^= 1
    assert lab.read("script", save(lab, data)).status == 3


def test_read_only_folder_is_left_alone(lab):
    path = save(lab, gzip.compress(job().file()), "locked/perf.data.gz")
    path.parent.chmod(0o555)
    assert numbers(lab.read(LIST_IPS, path)) == list(range(6))
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("text", [b"ok\n", b"12345678", "résultat: 42\n".encode() * 9000], ids=len)
@pytest.mark.parametrize("where", ["after", "between"])
def test_job_output_in_a_pipe(lab, text, where):
    rec = job(samples=12)
    rec.records.insert(len(rec.records) if where == "after" else 4, text)
    result = lab.read(LIST_IPS, "-", stdin=rec.pipe())
    assert (result.status, numbers(result)) == (0, list(range(12)))
    assert f"skipped {len(text)} bytes of text" in result.err


def test_banner_before_a_pipe(lab):
    result = lab.read(LIST_IPS, "-", stdin=b"Welcome!\n" + job().pipe())
    assert (result.status, numbers(result)) == (0, list(range(6)))


def tar():
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        archive.addfile(tarfile.TarInfo("perf.data"))
    return buffer.getvalue()


def zipped():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("perf.data", job().file())
    return buffer.getvalue()


@pytest.mark.parametrize(
    "make, what, remedy",
    [
        (bytes, "empty", "record again"),
        (lambda: gzip.compress(b""), "empty", "record again"),
        (lambda: bytes(9000), "all zeros", "copy or record"),
        (lambda: b"job 100 0.000001: 1000 cpu-clock: 400000\n" * 200, "text", "-i"),
        (lambda: b"# x\n", "text", "-i"),
        (tar, "tar archive", "unpack"),
        (lambda: lzma.compress(tar()), "tar archive", "unpack"),
        (lambda: bz2.compress(tar()), "bzip2 archive", "unpack"),
        (lambda: lzma.compress(lzma.compress(job().file())), "compressed twice", "unpack"),
        (lambda: zstd(zstd(job().file())), "compressed twice", "unpack"),
        (lambda: "# Samples: 1K\n".encode("utf-16"), "UTF-16 text", "-i"),
        (zipped, "zip archive", "unpack"),
        (lambda: RECORD.read_bytes()[:9000], "ELF", "perfx-record"),
        (lambda: bytes(range(256)), "not a perf recording", "-i"),
    ],
)
def test_something_else_is_named(lab, make, what, remedy):
    result = lab.read("report", save(lab, make()))
    assert (result.status, result.out) == (1, "")
    [line] = result.err.splitlines()
    assert what in line.split("test.data")[1] and remedy in line


@pytest.mark.parametrize("mode", ["file", "pipe"])
def test_too_many_events_are_refused(lab, mode):
    rec = Recording(Attr(WITH_ID, size=64), arch=None)
    rec.attrs *= 16385
    result = lab.read("report", save(lab, getattr(rec, mode)()))
    assert result.status == 1 and "beyond the limit" in result.err


def test_expansion_is_limited(lab):
    """Blocks of one repeated byte, inside AUX trace that claims to be endless."""
    rec = job()
    start = rec.encode(R.AUXTRACE, rec.words([1 << 60, 0, 0, 0, 0]))
    repeated = (128 << 10 << 3 | 2).to_bytes(3, "little") + b"x"
    raw = (len(start) << 3).to_bytes(3, "little") + start
    rec.add(R.COMPRESSED, ZSTD_FRAME + raw + repeated * 2000)
    result = lab.read(LIST_IPS, save(lab, rec.file()))
    assert (result.status, numbers(result)) == (3, list(range(6)))
    assert "beyond the limit" in result.err


def test_layers_share_the_limit_of_expansion(lab):
    """Each frame expands 3,000 times, and the copy of all of them over 100 times."""
    rec = job(samples=0)
    rec.sample(pid=PID, ip=BASE, time=0)
    frame = zstd(rec.records.pop() * 100_000)
    for _ in range(100):
        rec.add(R.COMPRESSED, frame + SKIPPED_FRAME)
    assert "SAMPLE events:   10000000" in lab.output("report --stats", save(lab, rec.pipe()))
    result = lab.read("report --stats", save(lab, lzma.compress(rec.pipe())))
    assert result.status == 3 and "beyond the limit" in result.err


def test_records_without_rounds_are_not_held_beyond_the_limit(lab):
    """800 MB of samples in a file of 300 KB, read with less memory than that."""
    rec = job(Attr(S.IP | S.TID | S.TIME | S.RAW), samples=0)
    rec.sample(pid=PID, ip=BASE, time=5, raw=bytes(4004))
    frame = zstd(rec.records.pop() * 1000)
    for _ in range(200):
        rec.add(R.COMPRESSED, frame + SKIPPED_FRAME)
    command = ["prlimit", f"--data={500 << 20}", READ, "report", "-nq", "-i", save(lab, rec.pipe())]
    result = lab.run(*command)
    assert result.status == 0 and result.out.split()[1] == "200000"


def test_expansion_of_a_copy_is_limited(lab):
    repeated = (128 << 10 << 3 | 2).to_bytes(3, "little") + b"\0"
    result = lab.read("check", save(lab, zstd(job().pipe()) + ZSTD_FRAME + repeated * 2000))
    assert result.status == 3 and "beyond the limit" in result.out


@pytest.mark.parametrize("args", ["report", "script -F ip,sym,srcline", "buildid-list", "explain"])
def test_fifo_named_by_a_recording_is_not_opened(lab, args):
    """Opening it would block until the time limit, for there is no writer."""
    fifo = lab.folder / "fifo"
    os.mkfifo(fifo)
    rec = job(samples=0)
    rec.mmap2(PID, BASE, 0x1000, str(fifo), time=3)
    rec.build_id(str(fifo), bytes(range(20)))
    rec.sample(pid=PID, ip=BASE, time=4)
    assert lab.output(args, save(lab, rec.file()))
