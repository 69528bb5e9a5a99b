# SPDX-License-Identifier: GPL-2.0
"""report and diff, against perf on recordings of a real program and on exact streams."""

import json
import os
import pty
import re
import subprocess

import pytest
from compare import READ, assert_same_text, settled

FLAGS = "-O1 -g -fno-omit-frame-pointer -no-pie -pthread"
RECORDINGS = {
    "flat.data": "-e cpu-clock:u -F 2000 --sample-cpu",
    "again.data": "-e cpu-clock:u -F 1500",
    "stacks.data": "-e cpu-clock:u -F 2000 -g",
    "stacks.pipe": "-e cpu-clock:u -F 2000 -g",
    "modes.data": "-e cpu-clock -e page-faults -F 2000",
    "groups.data": "-e '{cpu-clock,page-faults}:u' -e '{task-clock,page-faults,minor-faults}:u'",
    "mixed.data": "-e cpu-clock/call-graph=fp/u -e page-faults/period=1,call-graph=no/u",
}


@pytest.fixture(scope="module")
def recorded(shared_lab):
    program = shared_lab.compile("mix.c", "report-mix", FLAGS)
    return lambda name: shared_lab.record(f"report-{name}", f"{RECORDINGS[name]} -- {program}")


def rows(text):
    return [line.split() for line in text.splitlines() if re.match(r" +\d+\.\d\d%", line)]


@pytest.mark.parametrize(
    "options",
    [
        "",
        "-n --show-total-period",
        "--sort pid",
        "--sort symbol",
        "--sort cpu,dso",
        "--sort +cpu",
        "--sort time,comm --time-quantum 10ms",
        "--sort time --ns",
        "--sort dso,srcline --dsos report-mix",
        "--sort dso,srcfile --dsos report-mix",
        "--sort sample,comm",
        "--sort symbol_size",
        "--sort sym,dso,symbol_size",
        "--fields sample,period,comm,sym",
        "--fields +period",
        "--fields overhead,overhead_children,comm",
        "--fields comm,overhead --sort comm",
        "-t ,",
        "-t '|' -n --sort comm,sym",
        "-w 12,6,9,10",
        "-w 0,20 -n",
        "-q",
        "-v",
        "--hierarchy",
        "--hierarchy --sort {comm,dso},sym -n",
        "--hierarchy --percent-limit 12",
        "--hierarchy -t ';'",
        "--hierarchy --comms first,report-mix",
        "--hierarchy --symbols burn,fault",
        "--percent-limit 5",
        "--comms first",
        "--comms 'first,second one' --percentage relative",
        "--dsos report-mix --symbols burn",
        "--symbol-filter ur",
        "--time 10%-60%",
        "-U",
        "--stdio-color always",
        "--header",
    ],
)
def test_histogram(shared_lab, recorded, options):
    assert re.search(
        r"(?m)^[^#\n]", shared_lab.same(f"report --stdio {options}", recorded("flat.data"))
    )


@pytest.mark.parametrize("option", ["--pid", "--tid"])
def test_task_filters(shared_lab, recorded, option):
    flat = recorded("flat.data")
    task = rows(shared_lab.output("report --sort pid --comms report-mix", flat))[0][1].split(":")[0]
    assert rows(shared_lab.same(f"report --stdio --sort pid,sym {option} {task}", flat))


@pytest.mark.parametrize("lines", ["srcline", "srcfile"])
@pytest.mark.parametrize("key", ["comm", "dso"])
def test_rows_of_lines_count_what_passes_the_filter(shared_lab, recorded, lines, key):
    """The threads share their lines, and the binaries share the row of unknown source."""
    flat = recorded("flat.data")
    table = shared_lab.output(f"report -q -t '|' --fields sample,{key}", flat)
    counts = re.findall(r"(?m)^ *(\d+) *\|([^,\n]+?) *$", table)
    assert len(counts) > 1
    for count, name in counts:
        text = shared_lab.output(f"report -n --sort {lines} --{key}s '{name}'", flat)
        assert sum(int(row[1]) for row in rows(text)) == int(count), name


def test_cpu_filter(shared_lab, recorded):
    flat = recorded("flat.data")
    cpu = int(rows(shared_lab.output("report --sort cpu", flat))[0][1])
    assert len(rows(shared_lab.same(f"report --stdio --sort cpu -C {cpu}", flat))) == 1


@pytest.mark.parametrize("options", ["", "--show-cpu-utilization", "--group", "--group -n -t ,"])
def test_two_events(shared_lab, recorded, options):
    shared_lab.same(f"report --stdio {options}", recorded("modes.data"))


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--no-children",
        "-g none",
        "--sort sym",
        "--no-children --sort sym -g graph,0.5,callee",
        "--no-children -G",
        "-g graph,2,caller,function,period",
        "-g graph,0.5,2,callee,count",
        "--no-children -g fractal,5,callee",
        "--no-children -g fractal,20,caller,count",
        "--no-children -g flat",
        "--no-children -g flat,1,2,caller",
        "--no-children -g folded,0.5,caller,period",
        "--no-children -g folded -t ,",
        "--max-stack 3",
        "--no-children --max-stack 2",
        "--percent-limit 10",
        "--no-children -g none --sort parent -p 'descend|worker'",
        "--no-children -g none --sort comm,sym -p ^worker -x",
        "--no-children --ignore-callees descend",
        "--no-children --stdio-color always",
    ],
)
def test_call_graph(shared_lab, recorded, options):
    shared_lab.same(f"report --stdio {options}", recorded("stacks.data"))


@pytest.mark.parametrize("fill", ["251", "255"])
def test_remainder_of_a_fractal_graph_is_not_inlined(shared_lab, recorded, fill):
    """perf marks it or not by what malloc() leaves in memory, which the tunables choose."""
    args, stacks = "report --stdio --no-children -g fractal,20,caller", recorded("stacks.data")
    tunables = f"glibc.malloc.tcache_count=0:glibc.malloc.perturb={fill}"
    theirs = shared_lab.perf(args, stacks, GLIBC_TUNABLES=tunables).out
    ours = shared_lab.output(args, stacks)
    assert set(re.findall(r"\[\.\.\.\].*", ours)) == {"[...]"}
    assert_same_text(settled(theirs), settled(ours))


@pytest.mark.parametrize("key", ["address", "srcline"])
def test_call_graph_by_line(shared_lab, recorded, key):
    """Two frames stay out of libc, for whose DWARF 5 perf's addr2line names the wrong file."""
    options = f"--no-children -g graph,2,callee,{key} --max-stack 2 --comms report-mix -S burn"
    assert "mix.c:" in shared_lab.same(f"report --stdio {options}", recorded("stacks.data"))


@pytest.mark.native("vdso")
def test_pipe_has_graphs_but_no_children(shared_lab, recorded):
    text = shared_lab.same("report --stdio", recorded("stacks.pipe"))
    assert "Children" not in text and "descend" in text


def test_recursion_is_charged_once(shared_lab, recorded):
    table = rows(shared_lab.output("report -g none --sort sym", recorded("stacks.data")))
    children = {row[-1]: float(row[0][:-1]) for row in table}
    assert 10 < children["descend"] <= children["main"] <= 100


def test_event_without_callchains_has_no_callers(shared_lab, recorded):
    """perf lends it the other event's last callchain."""
    text = shared_lab.output("report -g none --sort sym", recorded("mixed.data"))
    faults = rows(text.split("page-faults")[1])
    assert faults and all(row[0] == row[1] for row in faults)


def test_hierarchy_keeps_names_in_graphs(shared_lab, recorded):
    """perf shows addresses there."""
    assert "--descend" in shared_lab.output("report --hierarchy -G", recorded("stacks.data"))


@pytest.mark.parametrize(
    "options",
    ["", "--no-group", "--group-sort-idx 1", "--group --group-sort-idx 2 -n", "--hierarchy"],
)
def test_groups(shared_lab, recorded, options):
    shared_lab.same(f"report --stdio {options}", recorded("groups.data"))


def test_group_without_that_event_sorts_by_its_first(shared_lab, recorded):
    report = shared_lab.output("report --json --group-sort-idx 2", recorded("groups.data"))
    for table, member in zip(json.loads(report)["tables"], (0, 2), strict=True):
        periods = [row["period"][member] for row in table["rows"]]
        assert len(set(periods)) > 1 and periods == sorted(periods, reverse=True)


@pytest.mark.parametrize(
    "options",
    [
        "",
        "-c delta",
        "-c ratio",
        "-c delta-abs -p",
        "-b",
        "-o 0",
        "-t ,",
        "-c ratio -p -t ,",
        "-q",
        "-s comm",
        "-d report-mix --percentage relative",
        "report-stacks.data",
    ],
)
def test_diff(shared_lab, recorded, options):
    recorded("stacks.data")
    shared_lab.same(f"diff {recorded('flat.data')} {recorded('again.data')} {options}")


def test_diff_of_filtered_lines_has_shares_of_all_samples(shared_lab, recorded):
    flat = recorded("flat.data")
    shares = [
        sorted(row[0] for row in rows(shared_lab.output(f"{command} -s dso,srcline -d report-mix")))
        for command in (f"report -i {flat}", f"diff {flat} {flat}")
    ]
    assert shares[0] and shares[0] == shares[1]


def test_json_totals_equal_the_text(shared_lab, recorded):
    stacks = recorded("stacks.data")
    (table,) = json.loads(shared_lab.output("report --json", stacks))["tables"]
    text = shared_lab.output("report -g none -n", stacks)
    period = int(re.search(r"approx.\): (\d+)", text)[1])
    assert table["events"][0]["period"] == sum(row["period"][0] for row in table["rows"]) == period
    assert sorted(row["samples"][0] for row in table["rows"]) == sorted(
        int(r[2]) for r in rows(text)
    )
    top = next(row for row in table["rows"] if row["symbol"] == "main")
    assert top["graph"][0]["frames"][0]["symbol"] == "main"


@pytest.mark.parametrize(
    "options, status, cause",
    [
        ("--sort nonsense", 2, "'nonsense' is not supported"),
        ("--sort symbol_from", 2, "branch stacks"),
        ("--gtk", 2, "--gtk is not supported"),
        ("--s", 2, "ambiguous"),
        ("-g graph,sideways", 2, "'sideways'"),
        ("--hierarchy -F comm", 2, "cannot be used together"),
        ("--percent-limit many", 2, "not a percentage"),
        ("-w a", 2, "list of widths"),
        ("-g", 1, "record with -g"),
        ("--group-sort-idx 1", 1, "add --group"),
    ],
)
def test_refusals(shared_lab, recorded, options, status, cause):
    result = shared_lab.read(f"report {options}", recorded("flat.data"))
    assert (result.status, result.err.count("\n")) == (status, 1) and cause in result.err


def test_output_does_not_depend_on_threads(shared_lab, recorded):
    runs = {shared_lab.read("report", recorded("stacks.data"), PERFX_THREADS=n) for n in "128"}
    assert len(runs) == 1 and runs.pop().status == 0


def test_terminal_gets_colours_and_a_pager(shared_lab, recorded):
    master, slave = pty.openpty()
    env = shared_lab.env | {"TERM": "xterm", "PAGER": "sed s/^/paged:/"}
    command = [READ, "report", "--sort", "dso", "-i", recorded("flat.data")]
    subprocess.run(command, stdout=slave, env=env, timeout=60, check=True)
    os.close(slave)
    assert re.search(rb"paged: +\x1b\[31m +\d+\.\d\d%\x1b\[m", os.read(master, 1 << 16))
    os.close(master)
