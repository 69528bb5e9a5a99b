# SPDX-License-Identifier: GPL-2.0
"""explain names the right cause, and archive lets another machine give the same report."""

import os
import re
import shutil
import tarfile
from pathlib import Path

import pytest

from binaries import (
    BASE,
    KERNEL_ID,
    KERNEL_TEXT,
    MODULE_TEXT,
    PID,
    addresses,
    in_kernel,
    jit_compiled,
    mapped,
    put,
    sampled_at,
    save,
    swept,
    tool,
)
from compare import Lab
from perfdata import CONTEXT_USER, Attr, Recording, S

KALLSYMS = f"{KERNEL_TEXT:x} T _text\n{MODULE_TEXT:x} t module_work\t[my_mod]\n"


def causes(lab, recording, options=""):
    """The label of the cause under each heading."""
    text = lab.output(f"explain {options}", recording)
    assert text.count("cause:") == text.count("remedy:")
    return dict(re.findall(r"(?m)^ +[\d.]+%? +(.*?)(?:: \d+ of .*)?\n +cause: +([^:\n]*)", text))


def run_of(lab, program, options=""):
    return lab.record(f"{program.name}.data", f"-N -e cpu-clock:u -F 1000 {options} {program}")


@pytest.mark.parametrize(
    "change, cause",
    [
        ("true", None),
        ("strip job", "stripped"),
        ("cp other job", "build id differs"),
        ("rm job", "missing"),
        ("cp home/.perfconfig job", "unknown format"),
    ],
)
def test_binary(lab, shared_lab, change, cause):
    program = Path(shutil.copy(shared_lab.compile("mix.c", "mix-fp", FP_FLAGS), lab.folder / "job"))
    shutil.copy(shared_lab.compile("names.c", "names"), lab.folder / "other")
    recording = run_of(lab, program)
    tool(lab, change)
    assert causes(lab, recording).get(str(program)) == cause
    if cause:
        assert "perfx-read explain" in lab.read("report", recording).err


def test_shares_agree_with_script(lab):
    program = lab.compile("names.c", "prog", "-O1 -s")
    recording = swept(lab, program)
    lines = lab.output("script -F ip,sym", recording).splitlines()
    unknown = sum("[unknown]" in line for line in lines)
    text = lab.output("explain", recording)
    assert f"Symbols: {unknown} of {len(lines)} samples" in text
    assert f"{100 * unknown / len(lines):.2f}%  {program}: {unknown} of its {len(lines)}" in text
    assert lab.output("explain -e cpu-clock:HG", recording) == text
    result = lab.read("explain -e cycles", recording)
    assert result.status == 1 and "no event 'cycles'" in result.err


def test_jit_map(lab):
    recording, name = jit_compiled(lab, os.getpid(), [BASE]), f"/tmp/perf-{os.getpid()}.map"
    assert causes(lab, recording) == {name: "no JIT map"}
    put(lab.folder / f"root{name}", f"{BASE + 16:x} 10 elsewhere\n")
    assert causes(lab, recording, "--symfs root") == {name: "incomplete JIT map"}


def test_kernel(lab):
    recording = in_kernel(lab, [KERNEL_TEXT, MODULE_TEXT, 0xFFFF888000000000])
    both = ("[kernel.kallsyms]", "[my_mod]")
    unmapped = {"[unknown]": "not mapped"}
    assert causes(lab, recording) == dict.fromkeys(both, "missing") | unmapped
    put(lab.folder / "zeros", "0 T _text\n0 t module_work\t[my_mod]\n")
    hidden = causes(lab, recording, "--kallsyms zeros")
    assert hidden == dict.fromkeys(both, "kallsyms hidden") | unmapped
    put(lab.folder / "kallsyms", KALLSYMS)
    assert causes(lab, recording, "--kallsyms kallsyms") == unmapped
    assert "read:   kallsyms" in lab.output("explain -v --kallsyms kallsyms", recording)


def test_fifo(lab):
    os.mkfifo(lab.folder / "fifo")
    recording = sampled_at(lab, lab.folder / "fifo", [0])
    assert list(causes(lab, recording).values()) == ["not a file"]


FP_FLAGS = "-O1 -g -pthread -fno-omit-frame-pointer"


@pytest.mark.parametrize("flags", [FP_FLAGS, "-O1 -g -pthread -fomit-frame-pointer"])
def test_frame_pointers(lab, flags):
    program = lab.compile("mix.c", "job", flags)
    cause = causes(lab, run_of(lab, program, "-g")).get(str(program))
    assert cause == (None if flags == FP_FLAGS else "no frame pointers")


def test_stacks_cut_off(lab):
    rec = mapped("/absent", Attr(sample_type=S.IP | S.TID | S.TIME | S.CALLCHAIN, max_stack=8))
    rec.sample(pid=PID, ip=BASE, time=3, callchain=[CONTEXT_USER] + [BASE] * 8)
    assert causes(lab, save(lab, rec))["deeper than 8 frames"] == "cut off"

    program = lab.compile("mix.c", "job", FP_FLAGS)
    recording = run_of(lab, program, "--call-graph dwarf,64")
    assert causes(lab, recording)["larger than the 64 bytes that were saved"] == "cut off"
    program.unlink()
    assert "there is no unwind data" in lab.output("explain", recording)


def test_lost_throttled_and_late(lab):
    rec = Recording()
    rec.lost(41, time=10)
    rec.throttle(time=20)
    for time in (30, 40, 50, 5):
        rec.sample(pid=PID, time=time)
        rec.round()
    text = lab.output("explain", save(lab, rec))
    for line in ("41  lost", "1  times throttled", "1  late"):
        assert f" {line}\n" in text


def unpacked(lab, recording, options=""):
    """Archives a recording, and returns another lab with the archive in syms/ and an empty home."""
    result = lab.read(f"archive {options}", recording)
    assert result.status == 0 and "--symfs" in result.err, result.err
    there = Lab(lab.folder / "there")
    (there.folder / "syms").mkdir()
    assert tool(there, f"tar -C syms -xf {recording}.tar.gz") == ""
    return there


@pytest.mark.parametrize(
    "name", ["run.data", pytest.param("run.pipe", marks=pytest.mark.native("vdso"))]
)
def test_archive_gives_the_same_report(lab, name):
    folder = lab.folder / ("a long name " * 9)
    folder.mkdir()
    lab.compile("mix.c", "job", "-O2 -g -pthread")
    shutil.copy(lab.folder / "job", lab.folder / "twin")
    tool(lab, "dwz -m common.debug -M ../common.debug job twin")
    tool(lab, f"objcopy --only-keep-debug job '{folder}/job.debug'")
    tool(lab, f"objcopy -g '--add-gnu-debuglink={folder}/job.debug' job '{folder}/job'")
    recording = lab.record(name, f"-N -e cpu-clock -F 1000 --call-graph dwarf '{folder}/job'")
    commands = ["report --stdio", "report --stdio --no-children -g none -s srcline", "script"]
    here = [lab.output(command, recording) for command in commands]
    assert "descend" in here[0] and "mix.c:" in here[1]
    there = unpacked(lab, recording)
    shutil.rmtree(folder)
    (lab.folder / "common.debug").unlink()
    assert [there.output(f"{command} --symfs syms", recording) for command in commands] == here
    assert "descend" in there.perf("script --symfs syms", recording).out


def test_archive_has_kallsyms(lab):
    put(lab.home / f".debug/[kernel.kallsyms]/{KERNEL_ID.hex()}/kallsyms", KALLSYMS)
    recording = in_kernel(lab, [KERNEL_TEXT, MODULE_TEXT])
    here = lab.output("report", recording)
    assert "module_work" in here
    assert unpacked(lab, recording).output("report --symfs syms", recording) == here


def test_archive_has_jit_maps(lab):
    recording = jit_compiled(lab, os.getpid(), [BASE])
    put(lab.folder / f"root/tmp/perf-{os.getpid()}.map", f"{BASE:x} 10 generated\n")
    there = unpacked(lab, recording, "--symfs root")
    assert "generated" in there.output("report --symfs syms", recording)


def test_archive_stays_inside_its_folder(lab):
    program = lab.compile("names.c", "prog")
    path = f"/../../..{program}"
    unpacked(lab, sampled_at(lab, path, [addresses(lab, program)["main"]]))
    with tarfile.open(lab.folder / "made.data.tar.gz") as archive:
        assert not any(".." in name.split("/") for name in archive.getnames())


def test_archive_failures_lose_nothing(lab):
    recording = swept(lab, lab.compile("names.c", "prog"))
    before = recording.read_bytes()
    refusals = {recording: "recording itself", "/dev/full": "No space", "a/b": "No such"}
    for output, why in refusals.items():
        result = lab.read(f"archive -o {output}", recording)
        assert result.status == 1 and why in result.err
    assert recording.read_bytes() == before


def test_rebuilt_binary_without_a_recorded_build_id(lab):
    program = lab.compile("mix.c", "mix", "-O1 -pthread")
    recording = lab.record("mix.pipe", f"-e cpu-clock:u -F 1000 {program}")
    assert str(program) not in causes(lab, recording)
    assert "not the file" not in lab.read("report", recording).err
    lab.compile("mix.c", "rebuilt", "-O2 -pthread").replace(program)
    assert "cause:  replaced" in lab.output("explain", recording)
    assert f"{program} is not the file that ran" in lab.read("report", recording).err


def test_damage_is_not_called_gapless(lab):
    rec = mapped("/none")
    for _ in range(4):
        rec.sample(pid=PID, ip=BASE, time=3)
    (lab.folder / "cut.pipe").write_bytes(rec.pipe()[:-9])
    result = lab.read("explain", "cut.pipe")
    assert result.status == 3 and "1  damaged places" in result.out and "no gaps" not in result.out
