# SPDX-License-Identifier: GPL-2.0
"""Files that -o names, and limits of the machine: nothing is lost, and the cause is named."""

import gzip
import os
import signal
import subprocess

import pytest

from binaries import BASE, PID, addresses, put
from compare import READ, TIME_LIMIT
from dumps import stopped_everywhere
from perfdata import F, Recording
from streams import job, save

WRITERS = ["export", "flamegraph", "archive", "repair"]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def as_folder(lab, members):
    """A recording as from 'perf record --threads', with one sample in each member."""
    rec = job(samples=0)
    for number in range(members):
        rec.sample(pid=100, ip=number, time=5, period=1)
        put(lab.folder / f"rec/data.{number}", rec.records.pop())
    rec.features[F.DIR_FORMAT] = rec.words([1])
    put(lab.folder / "rec/data", rec.file())


@pytest.mark.parametrize("command", WRITERS)
@pytest.mark.parametrize(
    "files",
    [
        "-i rec -o rec/data",
        "-i rec -o rec/../rec/data.1",
        "-i rec -o rec/data.7",
        "-i rec/data -o rec/data.7",
        "-i rec -o link-to-member",
        "-i test.data -o link",
        "-i link -o test.data",
        "-i - -o test.data <test.data",
    ],
)
def test_output_is_never_the_input(lab, command, files):
    as_folder(lab, 2)
    (lab.folder / "link").symlink_to(save(lab, job().pipe()))
    (lab.folder / "link-to-member").symlink_to("rec/data.0")
    before = contents(lab.folder)
    result = lab.run("sh", "-c", f'"$0" {command} {files}', READ)
    assert result.status in (1, 2) and "is a recording" in result.err
    assert contents(lab.folder) == before


@pytest.mark.parametrize("command", WRITERS[:-1])
@pytest.mark.parametrize(
    "line",
    [
        'cat test.data | "$0" {} -i - -o test.data',
        '"$0" {} -i test.data --kallsyms symbols -o symbols',
    ],
)
def test_output_is_no_other_input(lab, command, line):
    save(lab, job().pipe())
    put(lab.folder / "symbols", "ffffffff81000000 T _text\n")
    before = contents(lab.folder)
    result = lab.run("sh", "-c", line.format(command), READ)
    assert result.status in (1, 2) and "give -o another name" in result.err
    assert contents(lab.folder) == before


def test_output_named_by_a_descriptor_is_written_through_it(lab):
    """The link is like /dev/stdout."""
    (lab.folder / "link").symlink_to("/proc/self/fd/1")
    stacks = lab.output("export", save(lab, job().file()))
    line = (
        '{ echo before; for _ in 1 2; do "$0" export -i test.data -o link; done; echo after; } >log'
    )
    assert lab.run("sh", "-c", line, READ).status == 0
    assert (lab.folder / "log").read_text() == f"before\n{stacks}{stacks}after\n"
    assert lab.run("sh", "-c", '"$0" repair -i test.data -o link >log', READ).status == 2


@pytest.mark.parametrize("command", WRITERS)
def test_links_stay(lab, command):
    recording = save(lab, job().file())
    (lab.folder / "link").symlink_to("home/new")
    (lab.folder / "loop").symlink_to("loop")
    lab.output(f"{command} -o link", recording)
    assert (lab.home / "new").stat().st_size and (lab.folder / "link").is_symlink()
    assert lab.read(f"{command} -o loop", recording).status == 1
    assert (lab.folder / "loop").is_symlink()


@pytest.mark.parametrize("command", WRITERS)
def test_failed_write_keeps_the_older_output(lab, command):
    save(lab, job().file())
    put(lab.folder / "out", "earlier")
    before = contents(lab.folder)
    result = lab.run("prlimit", "--fsize=8", READ, command, "-i", "test.data", "-o", "out")
    assert result.status == 1 and "cannot write out: File too large" in result.err
    assert contents(lab.folder) == before


@pytest.mark.parametrize("death", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("command", WRITERS)
def test_signal_leaves_no_draft(lab, command, death):
    rec = job(samples=1)
    rec.records += rec.records[-1:] * 100000
    put(lab.folder / "out", "earlier")
    before = contents(lab.folder)
    argv = ["env", "--default-signal", READ, command, "-i", "-", "-o", "out"]
    with subprocess.Popen(argv, cwd=lab.folder, env=lab.env, stdin=subprocess.PIPE) as reader:
        # More than a pipe holds, so the command is at work when this returns.
        reader.stdin.write(rec.pipe())
        reader.stdin.flush()
        reader.send_signal(death)
        assert reader.wait(TIME_LIMIT) == -death
    assert contents(lab.folder) == before


def limited(lab, limit, command, threads="1"):
    return lab.run("prlimit", limit, READ, *command.split(), PERFX_THREADS=threads)


def assert_whole_or_refused(results, whole, cause):
    """The limits go from too low to enough."""
    for result in results:
        if result.status:
            assert result.status == 1 and cause in result.err.lower(), result.err
            assert "damage" not in result.err
        else:
            assert result.out == whole
    assert results[0].status and not results[-1].status


@pytest.mark.parametrize("command", ["report -qn", "script", "check"])
def test_too_few_descriptors_for_the_members(lab, command):
    as_folder(lab, 40)
    command += " -i rec"
    results = [limited(lab, f"--nofile={count}", command) for count in (8, 30, 43, 44, 45, 64)]
    assert_whole_or_refused(results, lab.output(command), "too many open files")


@pytest.mark.parametrize("threads", "14")
def test_too_few_descriptors_for_the_binaries(lab, threads):
    source = put(lab.folder / "lib.s", "work: .skip 8\n.size work, 8\n")
    library, rec = lab.compile(source, "lib.so", "-shared -nostdlib"), Recording()
    offset = addresses(lab, library)["work"]
    for i in range(100):
        os.link(library, lab.folder / f"{i}.so")
        rec.mmap2(PID, BASE + (i << 20), 1 << 20, f"{lab.folder}/{i}.so", time=1)
        rec.sample(pid=PID, ip=BASE + (i << 20) + offset, time=2, period=1)
    command = f"report -q -i {save(lab, rec.file())}"
    whole = lab.output(command)
    assert whole.count("work") == 100
    results = [limited(lab, f"--nofile={count}", command, threads) for count in (4, 5, 6, 8, 32)]
    assert_whole_or_refused(results, whole, "too many open files")


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.native("memory")
def test_too_little_memory(lab, pack):
    """Without rounds, all 16 MB must be held."""
    rec = job(samples=1)
    rec.records += rec.records[-1:] * 400000
    command = f"script -F ip -i {save(lab, pack(rec.pipe()))}"
    results = [limited(lab, f"--data={size << 20}", command) for size in (2, 4, 8, 16, 256)]
    assert_whole_or_refused(results, lab.output(command), "memory")


@pytest.mark.native("memory")
def test_too_little_memory_for_debug_data(shared_lab):
    program = shared_lab.compile("unwind.cpp", "unwind-bfd", "-O2 -g -fuse-ld=bfd")
    command = f"script -F +srcline -i {stopped_everywhere(shared_lab, program, 40)}"
    sizes = [*range(1 << 20, 8 << 20, 1 << 15), 1 << 28]
    results = [limited(shared_lab, f"--data={size}", command) for size in sizes]
    assert_whole_or_refused(results, shared_lab.output(command), "memory")


def test_no_room_for_a_temporary_copy(lab):
    """A file that comes through a pipe has its header features at the end."""
    rec = job(samples=1)
    rec.records += rec.records[-1:] * 10000
    data, whole = rec.file(), lab.output("report", save(lab, rec.file()))
    assert lab.read("report -i -", stdin=data, TMPDIR="/nonexistent")[:2] == (0, whole)
    argv = [READ, "report", "-i", "-"]
    results = [lab.run("prlimit", f"--fsize={size}", *argv, stdin=data) for size in (4096, 1 << 20)]
    assert_whole_or_refused(results, whole, "too large")
