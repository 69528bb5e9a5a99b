# SPDX-License-Identifier: GPL-2.0
"""build/perfx: perf's command line, and what it hands to the real perf."""

import shlex
import shutil

import pytest
from binaries import build_id, cache_entry, put, swept
from compare import BUILD, stock_perf
from streams import job, save

FRONT = BUILD / "perfx"


@pytest.fixture
def perf(lab):
    """Runs perfx under perf's name, with a stand-in for the real perf behind it."""
    (lab.folder / "ours").mkdir()
    (lab.folder / "ours/perf").symlink_to(FRONT)
    put(lab.folder / "real/perf", '#!/bin/sh\nprintf "<%s>" "$@"\nexit 42\n').chmod(0o755)

    def run(args, folders="ours real", **env):
        path = ":".join(str(lab.folder / name) for name in folders.split())
        return lab.run(lab.folder / "ours/perf", *shlex.split(args), PATH=path, **env)

    return run


@pytest.mark.parametrize(
    "args", ["report --stdio", "--no-pager script", "-p evlist", "--debug verbose=1 report --stats"]
)
def test_reads_as_the_reader_does(lab, perf, args):
    save(lab, job().file(), "perf.data")
    words = args.split()
    command = next(n for n, word in enumerate(words) if word in ("report", "script", "evlist"))
    result = perf(args)
    assert (result.status, result.out) == (0, lab.output(" ".join(words[command:])))
    assert all("Warning:" in line for line in result.err.splitlines())


@pytest.mark.parametrize(
    "args",
    [
        "stat -e 'a b' -- true",
        "--no-pager trace ls",
        "probe -l",
        "report -i x --gtk",
        "script -s my.pl",
        "script record task-analyzer",
        "record --off-cpu -o x true",
        "sched replay",
        "mem record true",
        "version --build-options",
        "check feature libtraceevent",
        "check -q feature dwarf",
        "record -e '{cpu-clock,task-clock}:S' true",
        "record -e cpu-clock/no-inherit/ true",
        "record -e inst_retired.any true",
        "record -e inst_retired.any:pp true",
        "script -F +metric",
        "report -s type",
        "nonesuch",
    ],
)
def test_hands_over_what_it_lacks(lab, perf, args):
    save(lab, job().file(), "perf.data")
    result = perf(args)
    assert (result.status, result.err) == (42, "")
    assert result.out == "".join(f"<{word}>" for word in shlex.split(args))


def test_the_variable_names_the_real_perf(perf):
    result = perf("version --build-options", PERFX_PERF=stock_perf())
    assert result.status == 0 and "HAVE_DWARF_SUPPORT" in result.out


@pytest.mark.parametrize("how", [{"PERFX_PERF": ""}, {"folders": "ours"}])
@pytest.mark.parametrize("args", ["stat true", "script syscall-counts", "record --kcore true"])
def test_without_a_real_perf_it_says_what_to_install(perf, how, args):
    result = perf(args, **how)
    assert (result.status, result.out) == (2, "")
    assert "linux-perf" in result.err


def test_never_hands_over_to_itself(lab, perf):
    (lab.folder / "copy").mkdir()
    shutil.copy(FRONT, lab.folder / "copy/perf")
    put(lab.folder / "wrapper/perf", f'#!/bin/sh\nexec {FRONT} "$@"\n').chmod(0o755)
    assert perf("stat", folders="ours copy wrapper ours real").status == 42
    assert "linux-perf" in perf("stat", folders="ours copy wrapper").err
    for name in "ours", "copy", "absent":
        result = perf("stat", PERFX_PERF=str(lab.folder / name / "perf"))
        assert result.status == 1 and "PERFX_PERF" in result.err


def test_version_is_one_that_programs_can_parse(lab, perf):
    assert perf("--version").out == perf("version").out
    assert perf("--version").out.startswith("perf version 6.12.")
    assert lab.run(FRONT, "--version").out.startswith("perfx ")


@pytest.fixture
def built(lab):
    """A recording of a program, its report, and the program's build id."""
    program = lab.compile("mix.c", "app")
    swept(lab, program).rename(lab.folder / "perf.data")
    report = lab.output("report --stdio -s sym")
    assert "main" in report
    return program, report, build_id(lab, program)


def front(lab, args):
    result = lab.run(FRONT, *shlex.split(args), PERFX_PERF="")
    assert result.status == 0, result.err
    return result


def test_archive_is_unpacked_as_perf_documents(lab, built):
    program, report, _ = built
    front(lab, "archive")
    program.unlink()
    (lab.home / ".debug").mkdir()
    assert lab.run("tar", "-xf", "perf.data.tar.bz2", "-C", lab.home / ".debug").status == 0
    assert lab.same("report --stdio -s sym") == report


@pytest.mark.parametrize("layout", ["--cache-layout", "--no-cache-layout"])
@pytest.mark.parametrize("everything", ["", "--all"])
def test_archive_and_unpack(lab, built, layout, everything):
    program, report, identity = built
    front(lab, f"archive {layout} {everything} perf.data")
    program.unlink()
    if everything:
        kept = (lab.folder / "perf.data").read_bytes()
        refused = lab.run(FRONT, "archive", "--unpack")
        assert refused.status == 1 and "move that away" in refused.err
        (lab.folder / "perf.data").unlink()
    front(lab, "archive --unpack")
    assert not everything or (lab.folder / "perf.data").read_bytes() == kept
    assert (cache_entry(lab.home, identity) / "elf").is_file()
    assert lab.same("report --stdio -s sym") == report


def test_an_archive_of_nothing_is_refused(lab):
    put(lab.folder / "notes", "text")
    lab.run("tar", "-czf", "perf.tar.gz", "notes")
    result = lab.run(FRONT, "archive", "--unpack")
    assert result.status == 1 and "no file with a build id" in result.err


def test_archive_into_a_closed_pipe(lab, built):
    script = 'set -o pipefail; { sleep 0.2; true | "$0" archive -o -; } | true'
    assert lab.run("bash", "-c", script, FRONT) == (0, "", "")


def test_the_cache_can_be_elsewhere(lab, built):
    program, report, _ = built
    front(lab, "archive")
    program.unlink()
    front(lab, "--buildid-dir shelf archive --unpack perf.data.tar.bz2")
    assert front(lab, "--buildid-dir shelf report --stdio -s sym").out == report
    assert "main" not in front(lab, "report --stdio -s sym").out


def test_kernel_maps(lab):
    theirs, ours = (
        x.out.split() for x in (lab.perf("buildid-list -m"), lab.read("buildid-list -m"))
    )
    assert ours[0] == theirs[0]
    assert "[kernel.kallsyms]" in ours
