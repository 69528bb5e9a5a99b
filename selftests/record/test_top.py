# SPDX-License-Identifier: GPL-2.0
"""perfx top on programs that the tests start, through perf_event_open."""

import os
import re
import select
import signal
import subprocess
import time
from contextlib import contextmanager
from itertools import islice, takewhile
from pathlib import Path

import pytest
from binaries import put
from compare import BUILD, TIME_LIMIT
from terminal import Terminal

TOP = ["env", "--default-signal", BUILD / "perfx", "top", "--backend=kernel", "-e", "cpu-clock:u"]


@contextmanager
def running(*argv, **options):
    with subprocess.Popen(argv, stdin=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture
def program(lab):
    lab.record_ourselves("allowed.data", "-e cpu-clock:u true")
    return lab.compile("phases.c", "phases", "-O0 -g")


@pytest.fixture
def job(program):
    with running(program) as process:
        yield process


@contextmanager
def printing(lab, pid, options):
    """Gives top, and its tables."""

    def tables(lines):
        deadline, table = time.monotonic() + TIME_LIMIT, ""
        for line in takewhile(lambda _: time.monotonic() < deadline, lines):
            if "PerfTop" in line and table:
                yield table
                table = ""
            table += line
        yield table

    argv = [*TOP, "--stdio", "-p", str(pid), *options.split()]
    with running(*argv, env=lab.env, stdout=subprocess.PIPE, text=True) as top:
        yield top, tables(top.stdout)


def counts(table):
    rows = re.findall(r"(?m)^ +[\d.]+% +(\d+) .* (\w+)$", table)
    return {name: int(count) for count, name in rows}


def after_the_switch(job, tables):
    next(table for table in tables if counts(table).get("before", 0) > 500)
    job.send_signal(signal.SIGUSR1)
    next(table for table in tables if "after" in table)
    return [counts(table) for table in islice(tables, 6)]


def test_counts_decay_by_an_eighth(lab, job):
    with printing(lab, job.pid, "-n -d 0.5") as (_, tables):
        left = [table["before"] for table in after_the_switch(job, tables)]
    for earlier, later in zip(left, left[1:]):
        assert later == pytest.approx(earlier * 7 / 8, abs=2)


def test_zero_forgets_all(lab, job):
    with printing(lab, job.pid, "-n -d 0.5 -z") as (_, tables):
        assert not any("before" in table for table in after_the_switch(job, tables))


def test_heading_rows_and_the_end(lab, job):
    with printing(lab, job.pid, "-d 0.2 -F 500 -g -E 2 --sort comm,sym") as (top, tables):
        table = next(table for table in tables if "before" in table)
        assert re.search(rf"lost: 0/0 \[500Hz cpu-clock:u\], +\(target_pid: {job.pid}\)", table)
        assert len(re.findall(r"(?m)^ +[\d.]+% +[\d.]+% +phases ", table)) == 2
        assert re.search(r"main\n +before", table)
        job.kill()
        assert list(tables) and top.wait(TIME_LIMIT) == 0


def recorder_of(top):
    return int(Path(f"/proc/{top}/task/{top}/children").read_text())


def test_lost_records_are_counted(lab, job):
    with printing(lab, job.pid, "-d 0.2 -m 1") as (top, tables):
        next(table for table in tables if "before" in table)
        os.kill(recorder_of(top.pid), signal.SIGSTOP)
        list(islice(tables, 5))
        os.kill(recorder_of(top.pid), signal.SIGCONT)
        assert any(re.search(r"lost: [1-9]\d*/[1-9]\d\d", table) for table in tables)


@pytest.mark.parametrize("name", ["SIGKILL", "SIGTERM", "SIGINT"])
def test_recorder_ends_with_top(lab, job, name):
    with printing(lab, job.pid, "-d 0.2") as (top, tables):
        next(tables)
        recorder = os.pidfd_open(recorder_of(top.pid))
        top.send_signal(signal.Signals[name])
        assert select.select([recorder], [], [], TIME_LIMIT)[0]
        os.close(recorder)


def resident(pid):
    return int(re.search(r"RssAnon:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


def forks():
    return int(re.search(r"processes (\d+)", Path("/proc/stat").read_text())[1])


GENERATOR = """#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
int main(int argc, char **argv)
{
	char *code = mmap((void *)0x10000000, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char name[32];
	FILE *map;

	sprintf(name, "/tmp/perf-%d.map", getpid());
	if (argc > 1 && (map = fopen(name, "w")))
		fprintf(map, "%p 1000 %s\\n", code, argv[1]), fclose(map);
	/* dec %edi; jg .-2; ret */
	memcpy(code, "\\xff\\xcf\\x7f\\xfc\\xc3", 5);
	for (int i = 0; i < (argc > 1 ? 10000 : 1); i++)
		((void (*)(int))code)(500000);
	if (argc > 2)
		execv(*argv, (char *[]){ *argv, argv[2], NULL });
	return argc > 1 && unlink(name);
}
"""


@pytest.fixture
def generator(lab, program):
    """It runs generated code: briefly, or for a while under each name that it is given."""
    return lab.compile(put(lab.folder / "generator.c", GENERATOR), "generator", "-static")


def test_another_program_with_the_same_pid_has_its_own_perf_map(lab, generator):
    with running("sh", "-c", f"sleep 1; exec {generator} first second") as job:
        with printing(lab, job.pid, "-z -d 0.2") as (_, tables):
            names = re.findall(r"(?m)\] (first|second)$", "".join(tables))
    assert names[0] == "first" and names[-1] == "second"


def test_memory_is_flat_under_a_churn_of_processes(lab, program, generator):
    sizes = []
    with running(program, generator) as job:
        with printing(lab, job.pid, "-d 0.1 -g --sort pid,sym") as (top, tables):
            for _ in range(2):
                enough = forks() + 15000
                assert any(forks() > enough for _ in tables)
                sizes += [resident(top.pid) + resident(recorder_of(top.pid))]
    assert sizes[1] < sizes[0] + 3000


def test_in_the_browser(lab, job):
    with Terminal(lab, *TOP, "-p", str(job.pid), "-d", "0.5", "-g", size=(80, 24)) as terminal:
        terminal.shows(r"phases +\[\.\] before(.*\n)*.*lost: 0/0")
        terminal.answer("/", "before").press("a").shows(r"^before  phases(.*\n)*.*while \(!has_sw")
        terminal.press("q Escape z").shows(r"\[z\]")
        job.send_signal(signal.SIGUSR1)
        terminal.shows(r"\[\.\] after", without="before")
        terminal.press("g").shows(r"^\|main *\n\|after")
        job.kill()
        terminal.shows("ended")
        terminal.press("q q").ended()


@pytest.mark.parametrize(("options", "key"), [("--tui", "q"), ("--tui", "C-c"), ("--stdio", "q")])
def test_leaving(lab, job, options, key):
    with Terminal(lab, *TOP, "-p", str(job.pid), "-d", "0.5", options) as terminal:
        terminal.shows("before")
        terminal.press(key).ended()


def test_recorder_s_refusal_is_shown(lab, program):
    with Terminal(lab, *TOP, "-p", "4194303") as terminal:
        assert "there is no task 4194303" in terminal.ended(1)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("-d 0", "number of seconds"),
        ("-K -U", "nothing to show"),
        ("--children", "need -g"),
        ("--sort nonsense", "not supported"),
        ("-e nonsense:nonsense:nonsense", "nonsense"),
        ("-F 1 -c 1", "exclude each other"),
        ("word", "unexpected"),
    ],
)
def test_refusals(lab, options, words):
    result = lab.run(*TOP, "-p", "4194303", *options.split(), PERFX_PERF="")
    assert result.status == 2 and words in result.err
