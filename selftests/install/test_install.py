# SPDX-License-Identifier: GPL-2.0
"""make install and uninstall, and what they put in place."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from streams import job

TOP = Path(__file__).resolve().parents[2]


def make(target, root):
    build = os.environ.get("BUILD", "build")
    command = ["make", "-s", target, f"BUILD={build}", f"DESTDIR={root}", "PREFIX=/opt/x"]
    subprocess.run(command, cwd=TOP, check=True)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    root = tmp_path_factory.mktemp("a root")
    make("install", root)
    return root / "opt/x"


@pytest.mark.parametrize("tool", ["perfx", "perfx-read", "perfx-record"])
def test_tool_runs_and_has_a_man_page(prefix, tool):
    version = subprocess.check_output([prefix / "bin" / tool, "--version"], cwd="/", text=True)
    assert version.startswith(f"{tool} ")
    assert ".SH NAME" in (prefix / f"share/man/man1/{tool}.1").read_text()


@pytest.mark.parametrize(
    "name, words, printed",
    [
        ("hot-functions", ["job.data", "job"], "       1  cpu-clock  ? (job)\n" * 6),
        ("records", [], "HOSTNAME: host\n"),
        ("stacks", ["job.data"], "job;0x400000 "),
    ],
)
def test_example_builds_against_the_installed_library(tmp_path, prefix, name, words, printed):
    (tmp_path / "root").symlink_to(prefix.parents[1])
    found = {"PKG_CONFIG_PATH": "root/opt/x/lib/pkgconfig", "PKG_CONFIG_SYSROOT_DIR": "root"}
    build = f"cc -Wall -Wextra -Werror root/opt/x/share/doc/perfx/examples/{name}.c"
    build += " $(pkg-config --cflags --libs libperfx)"
    subprocess.run(build, shell=True, cwd=tmp_path, env=os.environ | found, check=True)
    (tmp_path / "job.data").write_bytes(job().file())
    with (tmp_path / "job.data").open() as data:
        environment = {"LD_LIBRARY_PATH": "root/opt/x/lib"}
        out = subprocess.check_output(
            ["./a.out", *words], cwd=tmp_path, env=environment, stdin=data
        )
    assert out.decode().startswith(printed)


@pytest.mark.parametrize("compiler", ["gcc -xc -std=c99", "g++ -xc++"])
def test_library_header_stands_alone(prefix, compiler):
    header = prefix / "include/perfx/libperfx.h"
    subprocess.run([*compiler.split(), "-fsyntax-only", "-pedantic-errors", header], check=True)


def test_each_call_has_an_entry_that_says_how_long_its_result_lives(prefix):
    header = (prefix / "include/perfx/libperfx.h").read_text()
    calls = dict(reversed(call) for call in re.findall(r"(?m)^\w.*?(\*?)(perfx_\w+)\(", header))
    page = (TOP / "Documentation/man/libperfx.rst").read_text()
    entries = re.findall(r"(?m)^``(.*)``\n((?:    .*\n|\n)+)", page)
    described = {name: text for head, text in entries for name in re.findall(r"(\w+)\(", head)}
    assert len(calls) > 40 and described.keys() == calls.keys()
    for name, is_pointer in calls.items():
        assert not is_pointer or re.search(r"\b[Ll]ives?\b", described[name]), name
        assert (prefix / f"share/man/man3/{name}.3").read_text().count(name)
    declared = re.findall(r"(?m)^\w[^;{]*\);", header)
    assert [line for line in declared if " ".join(line[:-1].split()) not in page] == []


def test_nothing_takes_the_place_of_perf(prefix):
    assert not list(prefix.rglob("perf"))


def test_uapi_header_stands_alone(prefix):
    source = "#include <perfx/perfx.h>\nstruct perfx_info info = { .size = sizeof(info) };"
    command = ["gcc", "-fsyntax-only", "-Werror", "-I", prefix / "include", "-xc", "-"]
    assert subprocess.run(command, input=source, text=True).returncode == 0
    assert (prefix / "include/perfx/perfx_driver.h").is_file()


@pytest.mark.parametrize(
    "line, offered",
    [
        ("perfx-read rep", "report"),
        ("perfx-read --sor", "--sort"),
        ("perfx-read --vers", "--version"),
        ("perfx-read report --no-ch", "--no-children"),
        ("perfx-read sched time", "timehist"),
        ("perfx-read script -i x --fie", "--fields"),
        ("perfx rec", "record"),
        ("perfx --no-pager sta", "stat"),
        ("perfx --build", "--buildid-dir"),
        ("perfx --buildid-dir x record --switch-o", "--switch-output"),
        ("perfx sched ma", "map"),
        ("perfx-record -a --back", "--backend"),
        ("perfx-record -", "-g"),
        ("perfx-record -- ls --back", None),
        ("perfx-read report -i rep", None),
    ],
)
def test_completion(prefix, line, offered):
    script = """
        . "$0/share/bash-completion/completions/$1"
        PATH=$0/bin:$PATH COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _perfx "$1" "${!#}"
        echo "${COMPREPLY[@]}"
    """
    words = subprocess.check_output(["bash", "-c", script, prefix, *line.split()], text=True)
    assert offered in words.split() if offered else not words.split()


def test_uninstall_removes_only_our_files(tmp_path):
    make("install", tmp_path)
    other = tmp_path / "opt/x/bin/other"
    other.touch()
    make("uninstall", tmp_path)
    assert [path for path in tmp_path.rglob("*") if not path.is_dir()] == [other]
